//! What the service tracks without being asked.

use std::collections::BTreeSet;

use super::SlowAfter;
use crate::kinds::NamedBy;
use crate::model::{Hint, InvalidTarget, Kind, News, Place};
use crate::text;

/// Which deployments the service tracks and signals without a waiter, and which accounts it serves.
#[derive(Clone, Debug)]
pub struct Policy {
    pub kinds: BTreeSet<Kind>,
    /// Name patterns in which `*` matches anything. A pattern that begins with `!` excludes names.
    pub names: Vec<String>,
    /// The accounts that are served, or `None` for any account whose role can be assumed.
    pub accounts: Option<BTreeSet<String>>,
    /// The keys of the tags that become labels.
    pub label_tags: Vec<String>,
    /// When a running deployment gets a slow signal.
    pub slow_after: SlowAfter,
}

impl Default for Policy {
    fn default() -> Self {
        Self {
            kinds: Kind::ALL.into(),
            names: Vec::new(),
            accounts: None,
            label_tags: Vec::new(),
            slow_after: SlowAfter::default(),
        }
    }
}

impl Policy {
    /// Parses the three comma-separated lists of the template's parameters. Unknown kinds are skipped.
    pub fn parse(kinds: &str, names: &str, accounts: Option<&str>) -> Result<Self, InvalidTarget> {
        Ok(Self {
            kinds: Self::kinds(kinds).0,
            names: text::items(names).map(Into::into).collect(),
            accounts: accounts.map(|list| text::items(list).map(Place::account).collect()).transpose()?,
            ..Self::default()
        })
    }

    /// Parses the parameter `TrackedKinds`, in which `all` stands for every kind. It also returns the names that this
    /// version does not know, which a later version may have set before a rollback.
    pub fn kinds(list: &str) -> (BTreeSet<Kind>, Vec<&str>) {
        let (mut kinds, mut unknown) = (BTreeSet::new(), Vec::new());
        for item in text::items(list) {
            match item.parse() {
                Ok(kind) => _ = kinds.insert(kind),
                Err(_) if item == "all" => kinds.extend(Kind::ALL),
                Err(_) => unknown.push(item),
            }
        }
        (kinds, unknown)
    }

    /// Whether the service may read resources in `account`.
    pub fn serves(&self, account: &str) -> bool {
        self.accounts.as_ref().is_none_or(|accounts| accounts.contains(account))
    }

    /// Filters a hint. One from an account that is not served is dropped. One about an untracked resource is weakened,
    /// so that it only helps those who wait for that resource.
    pub fn admit(&self, mut hint: Hint) -> Option<Hint> {
        let resource = &hint.resource;
        let unnamed = resource.kind.spec().naming.named_by == NamedBy::Aws;
        if !self.kinds.contains(&resource.kind) || !(unnamed || text::admits(&self.names, &resource.name)) {
            hint.news = News::Hasten;
        }
        self.serves(&hint.resource.place.account).then_some(hint)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::kinds::Target;
    use crate::model::Time;

    fn news(policy: &Policy, kind: Kind, name: &str, account: &str) -> Option<News> {
        let resource = Target::parse(kind, name).unwrap().at(Place::new(account, "us-east-1").unwrap());
        policy.admit(Hint::new(resource, News::Began, Time::EPOCH, true)).map(|h| h.news)
    }

    #[test]
    fn only_what_is_tracked_opens_a_deployment() {
        let policy =
            Policy::parse("stack, request", "prod-*, *-eu-*-db, !*-tmp, de?-app", Some("111122223333")).unwrap();
        for (kind, name, wanted) in [
            (Kind::Stack, "prod-app", News::Began),
            (Kind::Stack, "a-eu-1-db", News::Began),
            (Kind::Request, "5b7e", News::Began),
            (Kind::Stack, "a-eu-db", News::Hasten),
            (Kind::Stack, "prod-tmp", News::Hasten),
            (Kind::Stack, "dev-app", News::Hasten),
            (Kind::Pack, "prod-app", News::Hasten),
        ] {
            assert_eq!(news(&policy, kind, name, "111122223333"), Some(wanted), "{name}");
        }
        assert_eq!(news(&policy, Kind::Stack, "prod-app", "999999999999"), None);
    }

    #[test]
    fn all_is_every_kind_and_a_later_versions_kind_is_skipped() {
        assert_eq!(Policy::kinds("all"), (Kind::ALL.into(), vec![]));
        assert_eq!(Policy::kinds("stack, time-machine"), ([Kind::Stack].into(), vec!["time-machine"]));
        assert_eq!(Policy::parse("time-machine,pack", "", None).unwrap().kinds, [Kind::Pack].into());
    }
}
