//! A waiter's question as people write it: in flags, a file of targets, a template or a state machine.

mod release;
mod setting;

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

pub use release::release_ask;
use serde_json::{Map, Value};
pub use setting::Setting;

use super::{Ask, Deciding, Pick, Tolerance, Until, check_pattern};
use crate::kinds::{Select, StackSets, Target};
use crate::model::{
    Arn, Kind, Labels, Place, Resource, Since, Time, Warning, describe_duration, labels, parse_duration,
};

/// A waiter's settings as text, before they are parsed into an [`Ask`]. `docs/reference/settings.md` describes each.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Question {
    /// The kind's name. It may be left out when the target is an ARN.
    pub kind: Option<String>,
    /// The resource's name or ARN. For a release, it can be several names and patterns, separated by spaces.
    pub target: String,
    /// The account to read, if not the caller's.
    pub account: Option<String>,
    /// The region to read, if not the caller's.
    pub region: Option<String>,
    /// `--since`: a time, or an age such as `10m`.
    pub since: Option<String>,
    /// `--operation`: an operation id or a client request token.
    pub operation: Option<String>,
    /// Confirms that the running or latest operation is meant, where a selector is required.
    pub latest: bool,
    /// `--for delete`.
    pub for_delete: bool,
    /// `--allow-unchanged`.
    pub allow_unchanged: bool,
    /// `--until`.
    pub until: Option<String>,
    /// `--timeout`.
    pub timeout: Option<String>,
    /// `--grace`.
    pub grace: Option<String>,
    /// `--fail-fast`.
    pub fail_fast: bool,
    /// `--max-failed`: a count or a percentage.
    pub max_failed: Option<String>,
    /// `--ignore-account`.
    pub ignore_accounts: Vec<String>,
    /// `--require-change`: makes `run` fail if nothing was deployed, which it otherwise allows.
    pub require_change: bool,
    /// `--quiet-for`.
    pub quiet_for: Option<String>,
    /// `--tag`: the tags that the members of a release must have.
    pub tags: BTreeMap<String, String>,
    /// `--release`: the release's name.
    pub release: Option<String>,
    /// Whether the target belongs to a release although nothing else says so, as a stack from `--from` does.
    pub is_member: bool,
    /// Whether the target is only the namesake of another, in a place that `run`'s command may deploy to. It counts only
    /// if an operation begins on it.
    pub is_namesake: bool,
    /// `--call-as`.
    pub call_as: Option<String>,
    /// `--label`.
    pub labels: Labels,
    /// Warnings about what was assumed while the settings were read.
    pub warnings: Vec<Warning>,
}

fn scalar(key: &str, value: &Value) -> Result<String, String> {
    match value {
        Value::String(text) => Ok(text.trim().into()),
        // YAML takes an unquoted account id for a number, and drops its leading zeros.
        Value::Number(number) if key.contains("account") => Ok(format!("{:0>12}", number.to_string())),
        Value::Number(_) | Value::Bool(_) => Ok(value.to_string()),
        _ => Err(format!("{key} must be text")),
    }
}

/// Reads a map, or a list of `KEY=VALUE`. `what` names one entry.
fn pairs(what: &str, value: &Value) -> Result<BTreeMap<String, String>, String> {
    let text = |value: &Value| scalar(&format!("a {what}"), value);
    match value {
        Value::Object(map) => map.iter().map(|(key, value)| Ok((key.clone(), text(value)?))).collect(),
        Value::Array(list) => labels::parse_pairs(what, list.iter().map(text).collect::<Result<Vec<_>, _>>()?),
        _ => labels::parse_pairs(what, [text(value)?]),
    }
}

/// A warning for each account id that [`scalar`] pads: a number with too few digits may also be a typing error.
fn padding_warnings(value: &Value) -> Vec<Warning> {
    match value {
        Value::Array(accounts) => accounts.iter().flat_map(padding_warnings).take(3).collect(),
        Value::Number(number) if number.to_string().len() < 12 => {
            vec![Warning::PaddedAccount(number.to_string())]
        }
        _ => Vec::new(),
    }
}

impl Question {
    /// Overrides the settings that `fields` names. Keys may be in any letter case, and values may be strings, because
    /// CloudFormation sends every value as one.
    pub fn with(mut self, fields: &Map<String, Value>) -> Result<Self, String> {
        for (written, value) in fields.iter().filter(|(_, value)| !value.is_null() && *value != "") {
            let setting = Setting::named(written)?;
            let key = setting.key();
            let word = || scalar(key, value);
            let switch = || word()?.to_lowercase().parse::<bool>().map_err(|_| format!("{key} must be true or false"));
            if key.contains("account") {
                self.warnings.extend(padding_warnings(value));
            }
            match setting {
                Setting::Kind => self.kind = Some(word()?),
                Setting::Target => self.target = word()?,
                Setting::Account => self.account = Some(word()?),
                Setting::Region => self.region = Some(word()?),
                Setting::Since => self.since = Some(word()?),
                Setting::Operation => self.operation = Some(word()?),
                Setting::Latest => self.latest = switch()?,
                Setting::For if word()? == "delete" => self.for_delete = true,
                Setting::For => return Err("the setting `for` takes only the value delete".into()),
                Setting::AllowUnchanged => (self.allow_unchanged, self.require_change) = (switch()?, !switch()?),
                Setting::RequireChange => self.require_change = switch()?,
                Setting::QuietFor => self.quiet_for = Some(word()?),
                Setting::Until => self.until = Some(word()?),
                Setting::Timeout => self.timeout = Some(word()?),
                Setting::Grace => self.grace = Some(word()?),
                Setting::FailFast => self.fail_fast = switch()?,
                Setting::Tags => self.tags.extend(pairs("tag", value)?),
                Setting::Release => self.release = Some(word()?),
                Setting::Labels => self.labels.extend(pairs("label", value)?),
                Setting::MaxFailed => self.max_failed = Some(word()?),
                Setting::CallAs => self.call_as = Some(word()?),
                Setting::IgnoreAccounts => {
                    self.ignore_accounts = match value {
                        Value::Array(accounts) => accounts.iter().map(|a| scalar(key, a)).collect::<Result<_, _>>()?,
                        _ => word()?.split(',').map(|account| account.trim().into()).collect(),
                    }
                }
            }
        }
        Ok(self)
    }

    /// Whether the question says which operation it means. Without that, an earlier deploy could answer it.
    pub fn has_selector(&self) -> bool {
        let unique = self.parse_target().is_ok_and(|target| target.kind.rules().select == Select::Always);
        self.since.is_some() || self.operation.is_some() || self.latest || self.for_delete || unique
    }

    /// Whether the question is about a release, as a pattern, a tag or a release's name makes it.
    pub fn is_release(&self) -> bool {
        self.target.contains(['*', '!']) || !self.tags.is_empty() || self.release.is_some() || self.is_member
    }

    /// The names and patterns in `target`. There is at least one.
    pub(crate) fn words(&self) -> Vec<&str> {
        match self.is_release() && !self.target.trim().is_empty() {
            true => self.target.split_whitespace().collect(),
            false => vec![&self.target],
        }
    }

    /// The target, with the account and region that were given beside it. For a release it is the first target, and its
    /// name can be a pattern.
    pub fn parse_target(&self) -> Result<Target, String> {
        self.parse_word(self.words().first().copied().unwrap_or_default())
    }

    pub(crate) fn parse_word(&self, word: &str) -> Result<Target, String> {
        let kind = match (&self.kind, Arn::parse(word).as_ref().and_then(Kind::of)) {
            _ if word.is_empty() => return Err("a target is needed".into()),
            (Some(kind), _) => kind.parse::<Kind>().map_err(|error| error.to_string())?,
            (None, Some(kind)) => kind,
            (None, None) => {
                return Err(match Arn::parse(word) {
                    Some(_) => format!(
                        "deploywatch cannot watch what this ARN names. It takes the ARNs of {}",
                        Kind::names("and", |spec| spec.naming.arn.is_some())
                    ),
                    None => "a kind is needed, because the target is not an ARN".into(),
                });
            }
        };
        let mut target = if word.contains(['*', '!']) {
            check_pattern(kind, word.strip_prefix('!').unwrap_or(word))?;
            Target { kind, name: word.into(), region: None, account: None, identity: None }
        } else {
            Target::parse(kind, word).map_err(|error| error.to_string())?
        };
        let account = self.account.as_deref().map(Place::account).transpose().map_err(|error| error.to_string())?;
        let region = self.region.as_deref().map(Place::region).transpose().map_err(|error| error.to_string())?;
        for (own, given) in [(&mut target.account, account), (&mut target.region, region)] {
            if let Some((own, given)) = own.as_ref().zip(given.as_ref()).filter(|(own, given)| own != given) {
                return Err(format!("the ARN is in {own}, but {given} was given"));
            }
            *own = own.take().or(given);
        }
        Ok(target)
    }

    /// Parses and checks the settings. The target is taken to be in `home` unless the question says otherwise.
    pub fn ask(&self, home: &Place, now: Time) -> Result<Ask, String> {
        let target = self.parse_target()?;
        if self.is_release() {
            return release_ask(std::slice::from_ref(self), &target.place(home), now);
        }
        let ask = Ask {
            identity: target.identity.clone(),
            has_existed: Arn::parse(&self.target).is_some(),
            ..self.settings_for(target.at(target.place(home)), now)?
        };
        ask.validate().map(|()| ask)
    }

    /// Parses the settings that do not say which resource is meant.
    pub(crate) fn settings_for(&self, resource: Resource, now: Time) -> Result<Ask, String> {
        let duration =
            |text: &Option<String>| text.as_deref().map(parse_duration).transpose().map_err(|e| e.to_string());
        let mut ask = Ask { labels: self.labels.clone(), asked: Some(now), ..Ask::new(resource) };
        ask.pick = match (&self.since, &self.operation, self.latest) {
            (None, None, _) => Pick::Current,
            (Some(since), None, false) => Pick::Since(Time::parse_since(since, now).map_err(|e| e.to_string())?),
            (None, Some(operation), false) => Pick::Operation(operation.clone()),
            _ => return Err("give only one of since, operation and latest".into()),
        };
        ask.until = match self.until.as_deref() {
            None | Some("settled") => Until::Settled,
            Some("records-ready") => Until::RecordsReady,
            Some(_) => return Err("the setting `until` takes records-ready or settled".into()),
        };
        (ask.for_delete, ask.fail_fast) = (self.for_delete, self.fail_fast);
        ask.allow_unchanged = self.allow_unchanged && !self.require_change;
        ask.require_change = self.require_change;
        if let Some(Since::Age(_) | Since::Midnight(_)) = self.since_form() {
            ask.deciding = Deciding::Last;
        }
        ask.stack_sets = match self.call_as.as_deref().map(str::to_lowercase).as_deref() {
            None => StackSets::All,
            Some("self") => StackSets::Own,
            Some(_) => return Err("the setting `call_as` takes only the value self".into()),
        };
        ask.quiet_for = duration(&self.quiet_for)?;
        ask.warnings.clone_from(&self.warnings);
        if let Some(Since::Midnight(midnight)) = self.since_form() {
            ask.warnings.push(Warning::SinceIsDate(midnight));
        }
        ask.grace = duration(&self.grace)?.unwrap_or(ask.grace);
        ask.deadline = duration(&self.timeout)?.map(|timeout| now + timeout);
        let ignored = self.ignore_accounts.iter().map(|account| Place::account(account.trim()));
        ask.tolerance = Tolerance {
            max_failed: self.max_failed.as_deref().map(str::parse).transpose()?,
            ignored_accounts: ignored.collect::<Result<BTreeSet<_>, _>>().map_err(|error| error.to_string())?,
        };
        Ok(ask)
    }

    fn since_form(&self) -> Option<Since> {
        self.since.as_deref()?.parse().ok()
    }

    /// A warning if `--since` is a time and AWS's clock is `aws_ahead` milliseconds ahead of the caller's. An age needs
    /// none, because it is counted on AWS's clock. A time may have been read from either clock.
    pub fn clock_warning(&self, aws_ahead: i64) -> Option<Warning> {
        let Some(Since::Instant(_)) = self.since_form().filter(|_| aws_ahead != 0) else { return None };
        let skew = describe_duration(Duration::from_millis(aws_ahead.unsigned_abs().saturating_add(500)));
        let (side, risk) =
            if aws_ahead > 0 { ("behind", "include an earlier deploy") } else { ("ahead of", "miss the deploy") };
        Some(Warning::SkewedClock { skew: format!("{skew} {side}"), risk })
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn ask(fields: Value) -> Result<Ask, String> {
        let home = Place::new("111122223333", "us-east-1").unwrap();
        Question::default().with(fields.as_object().unwrap())?.ask(&home, Time::EPOCH)
    }

    #[test]
    fn cloudformations_spelling_means_the_same() {
        let plain =
            json!({"kind": "org-pack", "target": "cis", "fail_fast": true, "max_failed": 2, "ignore_accounts": [12]});
        let cloudformation = json!({"Kind": "org-pack", "Target": "cis", "FailFast": "true", "MaxFailed": "2", "IgnoreAccounts": ["000000000012"]});
        let mut plain = ask(plain).unwrap();
        assert!(
            plain.warnings.pop().unwrap().text().contains("12 has fewer than 12 digits, and was taken as 000000000012")
        );
        assert_eq!(plain, ask(cloudformation).unwrap());
    }

    #[test]
    fn a_date_is_midnight_utc_and_says_so() {
        let ask = ask(json!({"kind": "stack", "target": "a", "since": "2026-03-02"})).unwrap();
        assert_eq!(ask.pick, Pick::Since("2026-03-02T00:00:00Z".parse().unwrap()));
        assert!(ask.warnings[0].text().contains("midnight UTC"));
    }

    #[test]
    fn only_a_time_on_a_skewed_clock_draws_a_warning() {
        let warning =
            |since: &str, ahead| Question { since: Some(since.into()), ..Question::default() }.clock_warning(ahead);
        assert!(warning("1772449200", 59_800).unwrap().text().contains("1m behind AWS's"));
        assert!(warning("2026-03-02T11:00:00Z", -3000).unwrap().text().contains("3s ahead of AWS's"));
        assert_eq!((warning("10m", 60_000), warning("1772449200", 0)), (None, None));
    }

    #[test]
    fn the_new_settings_reach_the_question() {
        let fields = json!({"Kind": "stack-set", "Target": "a", "QuietFor": "2s", "AllowUnchanged": true, "RequireChange": "true"});
        let ask = ask(fields).unwrap();
        assert_eq!((ask.quiet_for, ask.allow_unchanged), (Some(Duration::from_secs(2)), false));
    }

    #[test]
    fn a_slip_is_an_error_that_names_the_cure() {
        let arn = "arn:aws:cloudformation:eu-west-1:210987654321:stack/billing/5b7e";
        for (fields, wanted) in [
            (json!({"kind": "stack", "target": "a", "sinse": "5m"}), "did you mean since?"),
            (json!({"kind": "stackset", "target": "a"}), "did you mean stack-set?"),
            (json!({"target": arn, "region": "us-east-1"}), "the ARN is in eu-west-1"),
            (json!({"target": arn, "since": "5m", "operation": "x"}), "only one of"),
            (
                json!({"kind": "pack", "target": "a", "max_failed": "1"}),
                "tolerating failed accounts applies only to org-pack",
            ),
            (json!({"target": "billing"}), "a kind is needed"),
        ] {
            assert!(ask(fields).unwrap_err().contains(wanted), "{wanted}");
        }
    }
}
