//! The rules by which two different scalars mean the same.

use std::net::IpAddr;

use deploywatch_core::{Arn, Time, parse_duration};
use ipnet::IpNet;
use serde_json::Value;

use super::{Comparer, Mode, Spot, TYPE_RULE};
use crate::rules::Rule;
use crate::{Finding, value};

/// The suffixes of property names whose values are keywords of the service, which it accepts in any letter case.
const KEYWORDS: [&str; 19] = [
    "Action",
    "Algorithm",
    "ProtocolVersion",
    "Type",
    "Types",
    "Protocol",
    "Mode",
    "Status",
    "State",
    "Engine",
    "EngineName",
    "Strategy",
    "Format",
    "Window",
    "DayOfWeek",
    "Frequency",
    "Level",
    "Class",
    "Tenancy",
];
/// Properties with these names hold the user's own text, which must match exactly.
const FREE_TEXT: [&str; 9] = ["Value", "Values", "Description", "Comment", "Content", "Text", "Body", "Prefix", "Key"];

pub(crate) fn is_version(name: &str, desired: &Value) -> bool {
    let numbered =
        |text: String| text.split('.').next().is_some_and(|major| major.parse::<u32>().is_ok()) && !text.contains('x');
    name.ends_with("Version") && value::text(desired).is_some_and(numbered)
}

fn same_number(one: &str, other: &str) -> bool {
    match (one.parse::<i128>(), other.parse::<i128>()) {
        (Ok(one), Ok(other)) => one == other,
        _ => one.parse::<f64>().is_ok_and(|one| other.parse() == Ok(one)),
    }
}

/// The seconds of `rate(60 minutes)` or `PT1H`.
fn period(text: &str) -> Option<u64> {
    let rate = text.strip_prefix("rate(").and_then(|rate| rate.strip_suffix(')'));
    Some(parse_duration(rate.or(text.starts_with('P').then_some(text))?).ok()?.as_secs())
}

/// A CIDR block without its host bits, or an address.
fn network(text: &str) -> Option<IpNet> {
    text.parse().or_else(|_| text.parse::<IpAddr>().map(IpNet::from)).ok().as_ref().map(IpNet::trunc)
}

/// The number of an IP protocol that is given by its name or by its number.
fn protocol_number(text: &str) -> Option<i32> {
    let names = [("all", -1), ("icmp", 1), ("tcp", 6), ("udp", 17), ("icmpv6", 58)];
    names.iter().find(|(name, _)| name.eq_ignore_ascii_case(text)).map(|(_, number)| *number).or(text.parse().ok())
}

/// A DNS name without its last dot, and with the asterisk that Route 53 reads back in octal.
fn dotless(text: &str) -> String {
    text.strip_suffix('.').unwrap_or(text).replace(r"\052", "*")
}

/// One spelling for all the texts that the general rules can find equivalent. It only pairs the members of lists, so
/// different values may share a spelling.
pub(crate) fn canonical(text: &str) -> String {
    let parsed = (text.parse::<f64>().ok().map(|number| number.to_string()))
        .or_else(|| network(text).map(|network| network.to_string()))
        .or_else(|| period(text).map(|seconds| format!("{seconds}s")))
        .or_else(|| text.parse::<Time>().ok().map(|time| time.to_string()));
    parsed.unwrap_or_else(|| match Arn::parse(text) {
        Some(arn) if arn.resource == "root" => canonical(arn.account),
        Some(arn) => canonical(arn.resource.trim_end_matches(":*").rsplit(['/', ':']).next().unwrap_or_default()),
        None => dotless(text.trim()).to_lowercase(),
    })
}

impl Comparer<'_> {
    pub(super) fn scalar(&self, spot: &Spot<'_>, desired: &Value, actual: &Value) -> Vec<Finding> {
        let differs = || spot.drift(&format!("{} is declared, but it is {}", spot.show(desired), spot.show(actual)));
        let Some((ours, theirs)) = value::text(desired).zip(value::text(actual)) else { return differs() };
        let typed = |is: fn(&Value) -> bool| is(desired) || is(actual);
        // Two strings are never compared as numbers, because the version 1.10 is not 1.1.
        if ours == theirs
            || (typed(Value::is_number) && same_number(&ours, &theirs))
            || (typed(Value::is_boolean) && ours.eq_ignore_ascii_case(&theirs))
        {
            return spot.equivalent("as-text", "it is the same value, in another type or notation");
        }
        if spot.mode == Mode::Policy && super::policy::same_resource(&ours, &theirs) {
            return spot.equivalent("policy", "API Gateway spells out its own ARN");
        }
        if let Some((_, why)) = self.schema.rules.at(&spot.path).find(|(rule, _)| self.excuses(rule, &ours, &theirs)) {
            return spot.equivalent(TYPE_RULE, why);
        }
        // Inside a document, a map or a tag, we do not know what a string means, so no further rule applies.
        if spot.mode != Mode::Model || spot.in_tags || !spot.named {
            return differs();
        }
        let name = spot.path.name();
        let alias = |text: &str| text.starts_with("alias/") || text.contains(":alias/");
        match self.rule(spot, desired, &ours, &theirs) {
            Some((rule, reason)) => spot.equivalent(rule, reason),
            None if alias(&ours) && !alias(&theirs) && theirs.contains(":key/") => {
                spot.unverifiable("alias", "a key's alias is declared, and its ARN is read back")
            }
            None if name.ends_with("Version") && ours.eq_ignore_ascii_case("LATEST") && is_version(name, actual) => {
                spot.unverifiable("latest", "AWS reads back the version that was the latest")
            }
            None => differs(),
        }
    }

    fn excuses(&self, rule: &Rule, ours: &str, theirs: &str) -> bool {
        let (words, read) = (ours.split_whitespace(), theirs.split_whitespace());
        let both = |spell: &dyn Fn(&str) -> String| spell(ours) == spell(theirs);
        match rule {
            Rule::AnyCase => both(&|text| text.trim_end_matches('.').replace('_', "").to_ascii_lowercase()),
            Rule::Trimmed => ours.trim() == theirs.trim(),
            Rule::OptionalPrefix(prefix) => both(&|text| text.strip_prefix(prefix).unwrap_or(text).into()),
            Rule::OptionalSuffix(suffix) => both(&|text| text.strip_suffix(suffix).unwrap_or(text).into()),
            Rule::Synonyms(all) => {
                [ours, theirs].iter().all(|text| all.iter().any(|word| word.eq_ignore_ascii_case(text)))
            }
            Rule::Times1024(unit) => both(&|text| {
                let number =
                    text.to_lowercase().strip_suffix(&unit.to_lowercase()).and_then(|n| n.trim().parse::<f64>().ok());
                number.map_or_else(|| text.into(), |number| (number * 1024.0).to_string())
            }),
            Rule::Inserts(added) => words.eq(read.filter(|word| word != added)),
            Rule::FirstWords(count) => words.take(*count).eq(read.take(*count)),
            Rule::RoundedDown(step) => {
                let rounded = ours.parse::<i64>().ok().and_then(|ours| ours.checked_sub(ours.checked_rem(*step)?));
                rounded.is_some_and(|rounded| theirs.parse() == Ok(rounded))
            }
            Rule::OwnAccountAs(word) => theirs == word && self.context.account.as_deref() == Some(ours),
            _ => false,
        }
    }

    fn rule(&self, spot: &Spot<'_>, desired: &Value, ours: &str, theirs: &str) -> Option<(&'static str, &'static str)> {
        let name = spot.path.name();
        let any_case = ours.eq_ignore_ascii_case(theirs);
        if ours.trim_end_matches(['\r', '\n']) == theirs.trim_end_matches(['\r', '\n']) && !name.starts_with("Value") {
            return Some(("newline", "only a last line break differs"));
        } else if ours.trim() == theirs && !name.starts_with("Value") {
            return Some(("trimmed", "AWS removes the white space around it"));
        } else if FREE_TEXT.contains(&name) {
            return None;
        }
        let both = |parse: &dyn Fn(&str) -> Option<String>| parse(ours).is_some_and(|ours| Some(ours) == parse(theirs));
        // Services differ in how they join a keyword's words: `RSA_2048`, `RSA-2048`, `renderingFailure`.
        let words = |text: &str| text.replace(['_', '-'], "").to_ascii_lowercase();
        let same_words = ours.starts_with(char::is_alphabetic) && words(ours) == words(theirs);
        let choices = spot.node.choices().filter(|choice| words(choice) == words(ours)).count();
        let is_fixed_name =
            self.schema.create_only.cover(&spot.path) && ["Name", "Identifier"].iter().any(|end| name.ends_with(end));
        let is_address = ["Url", "Uri", "Location"].iter().any(|ending| name.ends_with(ending));
        let is_host = ["Domain", "Dns", "DNS", "Host"].iter().any(|word| name.contains(word));
        let is_header = ["Headers", "HeaderName", "HeaderNames"].iter().any(|ending| name.ends_with(ending));
        let says_lower_case =
            |about: &Value| about.as_str().is_some_and(|about| about.contains("as a lowercase string"));
        Some(if same_words && (choices == 1 || KEYWORDS.iter().any(|ending| name.ends_with(ending))) {
            ("keyword", "it is the same keyword, in another case")
        } else if ours.to_lowercase() == theirs
            && (self.schema.identifier.cover(&spot.path)
                || is_fixed_name
                || spot.node.values("description").any(says_lower_case))
        {
            ("identifier", "AWS stores this identifier in lower case")
        } else if name.ends_with("Protocol") && both(&|text| protocol_number(text).map(|number| number.to_string())) {
            ("protocol", "it is the same IP protocol, by its name and by its number")
        } else if is_address && ours.split_once("://").is_some_and(|(_, rest)| rest == theirs) {
            ("scheme", "AWS reads the address back without its scheme")
        } else if is_address
            && ours.strip_prefix("s3://").is_some_and(|rest| theirs.strip_prefix("s3n://") == Some(rest))
        {
            ("scheme", "EMR reads an S3 address back with the scheme s3n")
        } else if any_case && is_header {
            ("header", "the names of HTTP headers have no case")
        } else if ours.contains('.')
            && !ours.contains(' ')
            && (is_host || name.ends_with("Name"))
            && dotless(ours) == dotless(theirs)
            || (is_host && ours.contains('.') && dotless(ours).eq_ignore_ascii_case(&dotless(theirs)))
        {
            ("host-name", "it is the same DNS name")
        } else if is_version(name, desired) && ours.split('.').zip(theirs.split('.')).all(|(one, other)| one == other) {
            ("version", "one gives more components of the same version")
        } else if self.names(ours, theirs) || self.names(theirs, ours) {
            ("arn", "one value is the ARN of what the other names")
        } else if both(&|text| period(text).map(|seconds| seconds.to_string())) {
            ("period", "it is the same period, in another unit")
        } else if both(&|text| text.parse::<Time>().ok().map(|time| time.to_string())) {
            ("instant", "it is the same instant")
        } else if both(&|text| network(text).map(|network| network.to_string())) {
            ("network", "it is the same network")
        } else {
            return None;
        })
    }

    /// Whether `long` is the ARN of the resource that is named `short` in this account and region.
    fn names(&self, short: &str, long: &str) -> bool {
        let Some(arn) = Arn::parse(long) else { return false };
        if Arn::parse(short).is_some() {
            // CloudWatch Logs appends `:*` to a log group's ARN.
            return long.strip_suffix(":*") == Some(short) && arn.service == "logs";
        }
        let here = |own: &str, known: &Option<String>| {
            own.is_empty() || own == "aws" || known.as_ref().is_none_or(|known| known == own)
        };
        // The part before the name must be only the ARN's resource type: `b` does not name `function:a:b`.
        let is_type = |rest: &str| {
            rest.is_empty()
                || rest.strip_suffix(['/', ':']).is_some_and(|kind| !kind.contains([':', '/']) || arn.service == "iam")
        };
        let named = arn.resource.strip_suffix(short).is_some_and(is_type)
            && here(arn.account, &self.context.account)
            && here(arn.region, &self.context.region);
        !short.is_empty() && (named || (arn.resource == "root" && arn.account == short))
    }
}
