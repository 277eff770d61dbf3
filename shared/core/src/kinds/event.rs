//! The envelope of an EventBridge event, and helpers with which each kind decodes its own events.

use serde_json::Value;

use super::{Target, caller};
use crate::model::{Hint, Kind, News, Place, Time};

/// A message that cannot be decoded. Retrying it cannot help.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Malformed(String);

/// Makes a [`Malformed`]. `why` must not quote the message, which can hold secrets.
pub fn malformed(why: &str) -> Malformed {
    Malformed(why.into())
}

/// The hints that one event gives. The list is empty if the event is of no interest.
pub type EventHints = Result<Vec<Hint>, Malformed>;

/// An EventBridge event whose envelope has been checked.
pub struct Event<'a> {
    /// The detail type, or the API call's name if it comes from CloudTrail.
    pub name: &'a str,
    /// The account and region that the event came from.
    pub place: Place,
    /// When the event happened, on AWS's clock.
    pub at: Time,
    /// The account and region in which the service runs.
    pub home: &'a Place,
    document: &'a Value,
}

/// Follows `path` into a JSON document. Keys match in any letter case, because AWS does not document how CloudTrail
/// spells some of them.
fn find<'a>(value: &'a Value, path: &[&str]) -> Option<&'a Value> {
    path.iter().try_fold(value, |value, key| {
        value.as_object()?.iter().find(|(name, _)| name.eq_ignore_ascii_case(key)).map(|(_, value)| value)
    })
}

pub(super) fn text<'a>(value: &'a Value, path: &[&str]) -> Option<&'a str> {
    find(value, path)?.as_str().filter(|text| !text.is_empty())
}

impl<'a> Event<'a> {
    /// Reads the envelope of `document`.
    pub fn open(document: &'a Value, home: &'a Place) -> Result<Self, Malformed> {
        let field = |path: &[&str]| {
            text(document, path).ok_or_else(|| Malformed(format!("the event has no {}", path.join("."))))
        };
        let name = match field(&["detail-type"])? {
            "AWS API Call via CloudTrail" => field(&["detail", "eventName"])?,
            detail_type => detail_type,
        };
        let place = Place::new(field(&["account"])?, field(&["region"])?);
        let at = field(&["detail", "eventTime"]).or_else(|_| field(&["time"]))?.parse();
        Ok(Self {
            name,
            place: place.map_err(|_| malformed("the event's account or region is not valid"))?,
            at: at.map_err(|_| malformed("the message's time is not valid"))?,
            home,
            document,
        })
    }

    /// The string at `path` in the event's `detail`.
    pub fn text(&self, path: &[&str]) -> Option<&'a str> {
        text(find(self.document, &["detail"])?, path)
    }

    pub(crate) fn first_resource(&self) -> Option<&'a str> {
        self.document.get("resources")?.get(0)?.as_str()
    }

    /// Parses the name or ARN in an event. An ARN must be in the account and region that the event came from.
    pub(crate) fn target(&self, kind: Kind, name: Option<&str>) -> Result<Target, Malformed> {
        let target = name.and_then(|name| Target::parse(kind, name).ok());
        let here = |own: &Option<String>, place: &String| own.as_ref().is_none_or(|own| own == place);
        target
            .filter(|target| here(&target.account, &self.place.account) && here(&target.region, &self.place.region))
            .ok_or_else(|| Malformed(format!("the event names no {kind} in its own account and region")))
    }

    /// The hint in a Config call named `Put{noun}` or `Delete{noun}`.
    pub(crate) fn put_or_delete(&self, kind: Kind, noun: &str) -> EventHints {
        let news = match self.name.strip_suffix(noun) {
            Some("Put") => News::Began,
            Some("Delete") => News::Deleting,
            _ => return Ok(Vec::new()),
        };
        // CloudTrail drops the parameters of a request with a large template, but the response still has the ARN.
        let name = self.text(&["requestParameters", &format!("{noun}Name")]);
        self.hint(kind, name.or(self.text(&["responseElements", &format!("{noun}Arn")])), news, None)
    }

    /// The hint about one resource. An operation `id` that AWS would refuse is left out.
    pub(crate) fn hint(&self, kind: Kind, name: Option<&str>, news: News, id: Option<&str>) -> EventHints {
        let resource = self.target(kind, name)?.at(self.place.clone());
        let id = id.filter(|id| (kind.spec().naming.check_operation_id)(id).is_ok()).map(Into::into);
        let call = find(self.document, &["detail"]).filter(|_| kind.start_calls().any(|call| call == self.name));
        Ok(vec![
            Hint { resource, news, at: self.at, id, pushed: true, caller: call.and_then(caller::of) }.unless_part(),
        ])
    }
}

impl Hint {
    /// Weakens a hint about a member account's copy of an organization pack, which is not a deployment of its own.
    #[must_use]
    pub(crate) fn unless_part(mut self) -> Self {
        if self.resource.kind.spec().naming.is_part(&self.resource.name) {
            self.news = News::Hasten;
        }
        self
    }
}
