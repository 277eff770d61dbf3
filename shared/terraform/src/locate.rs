//! Finds the name, the account and the region of a resource in a plan.
//!
//! A healthy resource of the same name in the caller's account proves nothing. So the caller's account is used only for a
//! resource that has no ARN, and whose provider has the caller's credentials.

use std::collections::BTreeMap;

use deploywatch_core::kinds::Target;
use deploywatch_core::waiter::WhyUnlocated;
use deploywatch_core::{Arn, Place};

use crate::Unit;
use crate::configuration::{Login, Provider, Setting};
use crate::object::Object;
use crate::types::MemberType;

/// Where a set of credentials leads, as far as that is known.
#[derive(Clone, Debug, Default)]
pub struct Environment {
    pub account: Option<String>,
    pub region: Option<String>,
}

/// What the command's providers find, if they set nothing but a profile.
#[derive(Clone, Debug, Default)]
pub struct Caller {
    pub own: Environment,
    pub profiles: BTreeMap<String, Environment>,
}

impl Caller {
    fn environment(&self, login: &Login) -> Option<&Environment> {
        login.profile.as_ref().map_or(Some(&self.own), |profile| self.profiles.get(profile))
    }

    /// The account in which `login` ends.
    pub fn account_of(&self, login: &Login) -> Option<String> {
        match login.roles.last() {
            Some(role) => Place::account(Arn::parse(&role.arn)?.account).ok(),
            None => self.environment(login)?.account.clone(),
        }
    }

    fn region_of(&self, provider: &Provider) -> Option<String> {
        match &provider.region {
            Setting::Constant(region) => Some(region.clone()),
            Setting::Unset => self.environment(provider.login.as_ref().unwrap_or(&Login::default()))?.region.clone(),
            Setting::Computed(_) => None,
        }
    }
}

/// The one value that all of `values` have.
pub(crate) fn agreed<T: PartialEq>(mut values: impl Iterator<Item = Option<T>>) -> Option<T> {
    let first = values.next()?;
    values.all(|value| value == first).then_some(first)?
}

/// One resource of a unit, with the values that describe it best.
#[derive(Clone, Copy)]
pub(crate) struct Described<'a> {
    pub unit: &'a Unit,
    /// Its address in its unit.
    pub address: &'a str,
    /// The full name of its provider.
    pub provider: &'a str,
    pub object: &'a Object,
}

impl<'a> Described<'a> {
    pub fn provider_key(&self) -> Option<&'a String> {
        self.unit.plan.configuration.block(self.address)?.provider_key.as_ref()
    }

    /// Whether the resource's block sets this attribute.
    pub fn sets(&self, attribute: &str) -> bool {
        self.unit.plan.configuration.block(self.address).is_none_or(|block| block.attributes.contains_key(attribute))
    }

    pub fn providers(&self) -> Vec<&'a Provider> {
        self.unit.plan.configuration.providers_of(self.address, self.provider)
    }

    /// The account of its provider's credentials, by the provider's settings.
    pub fn provider_account(&self, caller: &Caller) -> Option<String> {
        agreed(self.providers().iter().map(|provider| caller.account_of(provider.login.as_ref()?)))
    }

    pub fn place(&self, provider_account: Option<String>, caller: &Caller) -> Result<Place, WhyUnlocated> {
        let account = self.object.account.clone().or(provider_account).ok_or(WhyUnlocated::Account)?;
        let region =
            self.object.region.clone().or_else(|| agreed(self.providers().iter().map(|each| caller.region_of(each))));
        region.and_then(|region| Place::new(&account, &region).ok()).ok_or(WhyUnlocated::Region)
    }

    /// The target's name. The error is [`WhyUnlocated::NotCreated`] if only the apply gives it.
    pub fn name(&self, row: &MemberType) -> Result<String, WhyUnlocated> {
        let name = self.object.name.as_deref().ok_or(WhyUnlocated::NotCreated)?;
        let name = match &row.cluster {
            Some(attribute) => {
                let cluster = self.object.cluster.as_deref().or((!self.sets(attribute)).then_some("default"));
                format!(
                    "{}/{name}",
                    cluster.and_then(|cluster| cluster.rsplit('/').next()).ok_or(WhyUnlocated::NotCreated)?
                )
            }
            None => format!("{}{name}", row.name_prefix),
        };
        Target::parse(row.kind, &name).map(|target| target.name).map_err(|_| WhyUnlocated::Name)
    }
}
