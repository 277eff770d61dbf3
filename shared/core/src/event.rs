//! What all EventBridge events share.

use serde_json::Value;

use crate::{Hint, Kind, News, Place, Target, Time};

/// A message that no retry will make sense of.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Malformed(String);

pub fn malformed(why: &str) -> Malformed {
    Malformed(why.into())
}

pub type Hints = Result<Vec<Hint>, Malformed>;

pub struct Event<'a> {
    /// The detail type, or the API call's name if it comes from CloudTrail.
    pub name: &'a str,
    pub place: Place,
    pub at: Time,
    /// Where the service runs.
    pub home: &'a Place,
    document: &'a Value,
}

/// Keys are matched in any case: how CloudTrail spells some of them is not documented.
fn find<'a>(value: &'a Value, path: &[&str]) -> Option<&'a Value> {
    path.iter().try_fold(value, |value, key| {
        value.as_object()?.iter().find(|(name, _)| name.eq_ignore_ascii_case(key)).map(|(_, value)| value)
    })
}

fn text<'a>(value: &'a Value, path: &[&str]) -> Option<&'a str> {
    find(value, path)?.as_str().filter(|text| !text.is_empty())
}

impl<'a> Event<'a> {
    pub fn open(document: &'a Value, home: &'a Place) -> Result<Self, Malformed> {
        let field =
            |path: &[&str]| text(document, path).ok_or_else(|| Malformed(format!("it has no {}", path.join("."))));
        let name = match field(&["detail-type"])? {
            "AWS API Call via CloudTrail" => field(&["detail", "eventName"])?,
            detail_type => detail_type,
        };
        let place = Place::new(field(&["account"])?, field(&["region"])?);
        let at = field(&["detail", "eventTime"]).or_else(|_| field(&["time"]))?.parse();
        Ok(Self {
            name,
            place: place.map_err(|_| malformed("its account or region is not valid"))?,
            at: at.map_err(|_| malformed("its time is not valid"))?,
            home,
            document,
        })
    }

    /// A field of the detail.
    pub fn text(&self, path: &[&str]) -> Option<&'a str> {
        text(find(self.document, &["detail"])?, path)
    }

    pub(crate) fn first_resource(&self) -> Option<&'a str> {
        self.document.get("resources")?.get(0)?.as_str()
    }

    /// The target that the event names, which must lie where the event came from.
    pub(crate) fn target(&self, kind: Kind, name: Option<&str>) -> Result<Target, Malformed> {
        let target = name.and_then(|name| Target::parse(kind, name).ok());
        let here = |own: &Option<String>, place: &String| own.as_ref().is_none_or(|own| own == place);
        target
            .filter(|target| here(&target.account, &self.place.account) && here(&target.region, &self.place.region))
            .ok_or_else(|| Malformed(format!("it names no {kind} in its own account and region")))
    }

    /// The hint in a Config call named `Put{noun}` or `Delete{noun}`.
    pub(crate) fn put_or_delete(&self, kind: Kind, noun: &str) -> Hints {
        let news = match self.name.strip_suffix(noun) {
            Some("Put") => News::Began,
            Some("Delete") => News::Deleting,
            _ => return Ok(Vec::new()),
        };
        // CloudTrail drops the parameters of a request with a large template, but the response still has the ARN.
        let name = self.text(&["requestParameters", &format!("{noun}Name")]);
        self.hint(kind, name.or(self.text(&["responseElements", &format!("{noun}Arn")])), news, None)
    }

    pub(crate) fn hint(&self, kind: Kind, name: Option<&str>, news: News, id: Option<&str>) -> Hints {
        let resource = self.target(kind, name)?.at(self.place.clone());
        let id = id.filter(|id| id.len() <= 128).map(Into::into);
        Ok(vec![Hint { resource, news, at: self.at, id, pushed: true }.unless_part()])
    }
}
