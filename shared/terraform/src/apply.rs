//! One apply: the plan of each of its units, and after the command their states.

use std::collections::BTreeSet;

use deploywatch_commands::terraform::Program;
use deploywatch_core::waiter::{Definition, Expected, Origin, StateCheck, WhyUnlocated};
use deploywatch_core::{NotInEffect, Place, Resource, text};

use crate::configuration::Login;
use crate::demands::{Ending, Located};
use crate::locate::{Caller, Described};
use crate::object::Object;
use crate::plan::{Action, AwsccChange, Change};
use crate::types::KindRow;
use crate::{Plan, Sensitive, State};

/// The most changes in `not_in_effect`. They travel in one message with the members.
const MAX_NOT_IN_EFFECT: usize = 100;

/// One root module. Only Terragrunt applies several at once.
#[derive(Debug)]
pub struct Unit {
    /// Its folder among several units, and otherwise empty.
    pub name: String,
    pub program: Program,
    pub plan: Plan,
    /// Its state after the command, once that has been read.
    pub state: Option<State>,
}

impl Unit {
    /// The address as deploywatch shows it, which begins with the unit's folder.
    pub(crate) fn address(&self, own: &str) -> String {
        if self.name.is_empty() { own.into() } else { format!("{}/{own}", self.name) }
    }

    /// Each resource of the plan that deploywatch watches or checks, before its change if it exists already.
    fn resources(&self) -> impl Iterator<Item = (&Change, Described<'_>)> {
        self.plan.changes.iter().filter_map(|change| {
            let object = change.before.as_ref().or(change.after.as_ref())?;
            Some((change, Described { unit: self, address: &change.address, provider: &change.provider, object }))
        })
    }
}

#[derive(Debug)]
pub struct Apply {
    pub units: Vec<Unit>,
    /// The patterns of the names and addresses to leave out.
    pub excluded: Vec<String>,
}

/// A member whose present state matters before the apply.
#[derive(Debug)]
pub struct Checked {
    pub address: String,
    pub target: Result<Resource, WhyUnlocated>,
    pub rules: &'static KindRow,
    /// The command that takes a taint away from it.
    pub untaint: String,
}

/// An `awscc` resource that the plan updates or replaces.
pub struct AwsccResource {
    pub address: String,
    /// Terraform's name of its type.
    pub resource_type: String,
    pub identifier: String,
    pub place: Result<Place, WhyUnlocated>,
    pub change: AwsccChange,
    /// The attributes that its block computes from other values. If the plan does not know one, it may really change.
    pub computed: BTreeSet<String>,
}

impl Apply {
    pub(crate) fn excludes(&self, address: &str, name: Option<&str>) -> bool {
        let is_match = |pattern: &String| [address].into_iter().chain(name).any(|own| text::matches(pattern, own));
        self.excluded.iter().any(is_match)
    }

    /// The release before the command. The members whose targets only the apply gives join later.
    pub fn release_before(&self, caller: &Caller) -> Definition {
        Definition {
            patterns: self.members(caller, None).0,
            origin: Origin::Plan(StateCheck::default()),
            ..Definition::default()
        }
    }

    /// The release after the command. `error` says why a unit has no state.
    pub fn release_after(&self, caller: &Caller, ending: Ending, error: Option<String>) -> Definition {
        let (patterns, unlocated) = self.members(caller, Some(ending));
        // A failed command leaves many changes unmade, which says nothing of AWS.
        let mut not_in_effect = if ending == Ending::Succeeded { self.not_in_effect() } else { Vec::new() };
        not_in_effect.sort_by_key(|change| !change.decides);
        let omitted = not_in_effect.drain(not_in_effect.len().min(MAX_NOT_IN_EFFECT)..).count() as u64;
        let origin = Origin::Plan(StateCheck { error, unlocated, not_in_effect, omitted });
        Definition { patterns, origin, ..Definition::default() }
    }

    fn not_in_effect(&self) -> Vec<NotInEffect> {
        let of_change = |unit: &Unit, change: &Change| {
            let (update, state) = (change.update.as_ref()?, unit.state.as_ref()?.0.get(&change.address)?);
            let address = Some(unit.address(&change.address)).filter(|address| !self.excludes(address, None))?;
            Some(update.not_in_effect(&address, &change.resource_type, &state.values()))
        };
        let changes = self.units.iter().flat_map(|unit| unit.plan.changes.iter().map(move |change| (unit, change)));
        changes.filter_map(|(unit, change)| of_change(unit, change)).flatten().collect()
    }

    fn checked((demand, target): &Located<'_>) -> Option<Checked> {
        let Described { unit, address, .. } = demand.resource;
        let untaint = unit.program.for_shell(&["untaint", address]);
        Some(Checked {
            address: demand.address(),
            target: target.clone(),
            rules: KindRow::of(demand.row.kind)?,
            untaint,
        })
    }

    /// The members that the plan replaces under the same name only because they are tainted, and that are costly to replace.
    pub fn tainted(&self, caller: &Caller) -> Vec<Checked> {
        let demands = self.demands(caller, None);
        let pairs = demands.iter().zip(demands.iter().skip(1));
        let same_name = pairs.filter(|((old, _), (new, _))| {
            // A name that is not known yet may turn out the same.
            let is_renamed = new.resource.name(new.row).is_ok_and(|name| Ok(name) != old.resource.name(old.row));
            let is_pair = old.expected == Expected::Delete && old.address() == new.address();
            is_pair && old.action == Action::ReplaceTainted && !is_renamed
        });
        same_name.filter_map(|(old, _)| Self::checked(old)).filter(|each| each.rules.is_costly_to_replace).collect()
    }

    /// The members that the plan updates, of the kinds that can refuse an update.
    pub fn updated(&self, caller: &Caller) -> Vec<Checked> {
        self.demands(caller, None)
            .iter()
            .filter(|(demand, _)| demand.action == Action::Update)
            .filter_map(Self::checked)
            .collect()
    }

    pub fn awscc(&self, caller: &Caller) -> Vec<AwsccResource> {
        let checked = |(change, resource): (&Change, Described<'_>)| {
            let block = resource.unit.plan.configuration.block(&change.address);
            let attributes = block.into_iter().flat_map(|block| &block.attributes);
            Some(AwsccResource {
                change: serde_json::from_str(change.awscc.as_ref()?).ok()?,
                address: resource.unit.address(&change.address),
                resource_type: change.resource_type.clone(),
                identifier: resource.object.id.clone()?,
                place: resource.place(resource.provider_account(caller), caller),
                computed: attributes.filter(|(_, is_constant)| !**is_constant).map(|(name, _)| name.clone()).collect(),
            })
        };
        self.units.iter().flat_map(Unit::resources).filter_map(checked).collect()
    }

    /// The profiles and roles that the providers of the watched resources give as constants.
    pub fn logins(&self) -> BTreeSet<Login> {
        let providers = self.units.iter().flat_map(Unit::resources).flat_map(|(_, resource)| resource.providers());
        providers.filter_map(|provider| provider.login.clone()).filter(|login| *login != Login::default()).collect()
    }

    /// A region that the plan deploys to, for a caller whose environment has none.
    pub fn any_region(&self) -> Option<String> {
        let mut resources = self.units.iter().flat_map(Unit::resources);
        let any = Place::unknown().account;
        resources.find_map(|(_, each)| each.place(Some(any.clone()), &Caller::default()).ok()).map(|place| place.region)
    }

    /// What Terraform marks sensitive in the watched resources, by the plans and by the states that have been read.
    pub fn sensitive(&self) -> Sensitive {
        let (mut texts, mut addresses) = (BTreeSet::<&String>::new(), BTreeSet::new());
        for unit in &self.units {
            let planned =
                unit.plan.changes.iter().flat_map(|each| [(&each.address, &each.before), (&each.address, &each.after)]);
            let applied = unit.state.iter().flat_map(|state| &state.0).map(|(address, each)| (address, &each.object));
            for (address, object) in planned.chain(applied) {
                if let Some(Object { sensitive, .. }) = object {
                    texts.extend(sensitive);
                    addresses.insert(address);
                }
            }
        }
        Sensitive::new(&texts, &addresses)
    }
}
