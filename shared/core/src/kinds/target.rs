//! Parses the names and ARNs that users and events give, by the naming rules of each kind.

use super::{ArnAccount, Written};
use crate::model::{Arn, InvalidTarget, Kind, Place, Resource};
use crate::text::quote;

/// What a user's name or ARN says about a resource.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Target {
    pub kind: Kind,
    /// The name, as in [`Resource::name`].
    pub name: String,
    /// The region, if an ARN gave one.
    pub region: Option<String>,
    /// The account, if an ARN gave one. A stack set's ARN does not: it names the management account even when a
    /// delegated administrator owns the set.
    pub account: Option<String>,
    /// The id of one stack or stack set, which tells it from others that had the same name.
    pub identity: Option<String>,
}

impl Target {
    /// Parses and checks a name or an ARN.
    pub fn parse(kind: Kind, text: &str) -> Result<Self, InvalidTarget> {
        let naming = &kind.spec().naming;
        let invalid = || (naming.invalid)(kind, quote(text));
        let arn = Arn::parse(text);
        let written = match &arn {
            Some(arn) if Kind::of(arn) == Some(kind) => {
                Written::Arn { whole: text, path: arn.resource.split_once('/').ok_or_else(invalid)?.1 }
            }
            Some(_) => return Err(invalid()),
            None => Written::Name(text),
        };
        let (name, identity) = (naming.split)(written).ok_or_else(invalid)?;
        let spelled = |text: &str, more: &str| text.chars().all(|c| c.is_ascii_alphanumeric() || more.contains(c));
        let identity_fits = identity.is_none_or(|identity| identity.len() <= 512 && spelled(identity, "-:/"));
        if !(1..=naming.max_length).contains(&name.len()) || !spelled(name, naming.punctuation) || !identity_fits {
            return Err(invalid());
        }
        let place = arn.map(|arn| Place::new(arn.account, arn.region)).transpose()?;
        Ok(Self {
            kind,
            name: name.into(),
            region: place.as_ref().map(|place| place.region.clone()),
            account: place.filter(|_| naming.arn_account == ArnAccount::Owner).map(|place| place.account),
            identity: identity.map(Into::into),
        })
    }

    /// The target's own account and region, or else those of `home`.
    pub fn place(&self, home: &Place) -> Place {
        Place {
            account: self.account.clone().unwrap_or_else(|| home.account.clone()),
            region: self.region.clone().unwrap_or_else(|| home.region.clone()),
        }
    }

    /// The resource that this target names in `place`.
    pub fn at(&self, place: Place) -> Resource {
        Resource { place, kind: self.kind, name: self.name.clone() }
    }
}

impl Resource {
    /// Checks a resource that a client sent.
    pub fn validate(&self) -> Result<(), InvalidTarget> {
        Place::new(&self.place.account, &self.place.region)?;
        if Target::parse(self.kind, &self.name)?.name == self.name {
            Ok(())
        } else {
            Err(InvalidTarget::Name(self.kind, quote(&self.name)))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_arn_and_a_name_are_one_resource() {
        for (kind, service, path, name) in [
            (Kind::Pack, "config", "conformance-pack/base/conformance-pack-7hq2", "base"),
            (Kind::OrgPack, "config", "organization-conformance-pack/cis-level-1-k3v9", "cis-level-1"),
            (Kind::Stack, "cloudformation", "stack/billing/5b7e", "billing"),
            (Kind::StackSet, "cloudformation", "stackset/network:8d2c", "network"),
        ] {
            let target = Target::parse(kind, &format!("arn:aws-cn:{service}:cn-north-1:210987654321:{path}")).unwrap();
            assert_eq!(target.name, name);
            assert_eq!(target.region.as_deref(), Some("cn-north-1"));
            assert_eq!(target.account.is_some(), kind != Kind::StackSet);
        }
    }

    #[test]
    fn what_cannot_be_a_name_is_refused() {
        let stack = "arn:aws:cloudformation:eu-west-1:210987654321:stack/billing/5b7e";
        for (kind, text) in [
            (Kind::Pack, stack),
            (Kind::Stack, ""),
            (Kind::Stack, "a b"),
            (Kind::Stack, &"x".repeat(129)),
            (Kind::Certificate, "example.com"),
            (Kind::Certificate, "arn:aws:acm:eu-west-1:210987654321:certificate/"),
            (Kind::Stack, "arn:aws:cloudformation:example.com/:210987654321:stack/billing/5b7e"),
        ] {
            assert!(Target::parse(kind, text).is_err(), "{text}");
        }
    }
}
