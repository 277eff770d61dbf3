//! What each resource of a plan asks of its target, by the plan and by the state after the apply.

use std::collections::{BTreeMap, BTreeSet};

use deploywatch_core::kinds::{Delete, Select};
use deploywatch_core::waiter::{Expected, WhyUnlocated};
use deploywatch_core::{CliCommand, Kind, Place, Resource};

use crate::locate::{Caller, Described, agreed};
use crate::object::Object;
use crate::plan::{Action, Change};
use crate::state::StateResource;
use crate::types::{ImportBy, MemberType, Part};
use crate::{Apply, Unit};

/// How the command ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    Succeeded,
    Failed,
}

/// What one resource of a plan asks of its target. A replacement asks twice: of the old target, and of the new one.
pub(crate) struct Demand<'a> {
    pub resource: Described<'a>,
    pub row: &'static MemberType,
    pub action: Action,
    pub expected: Expected,
    /// The resource in the state after the command.
    state: Option<&'a StateResource>,
}

/// A demand, and its target if that is known.
pub(crate) type Located<'a> = (Demand<'a>, Result<Resource, WhyUnlocated>);

fn has_same_name(one: &Object, other: &Object) -> bool {
    (&one.name, &one.cluster) == (&other.name, &other.cluster)
}

/// What the plan asks of the target of a resource that it deletes.
fn of_delete(row: &MemberType) -> Option<Expected> {
    match row.part {
        Some(Part::Instance | Part::Instances) => Some(Expected::Operation),
        Some(Part::Validation) => None,
        None => (row.kind.rules().delete != Delete::OfAnother).then_some(Expected::Delete),
    }
}

/// The values of a resource that exists after the apply. The state overrules the plan, unless it still has the resource
/// that a failed command was to replace.
fn kept<'a>(change: &'a Change, state: Option<&'a StateResource>, ending: Option<Ending>) -> Option<&'a Object> {
    let is_old = |object: &&Object| {
        let is_replaced = matches!(change.action, Action::Replace | Action::ReplaceTainted);
        is_replaced
            && ending == Some(Ending::Failed)
            && change.before.as_ref().is_some_and(|old| has_same_name(old, object))
    };
    let planned = match (&change.after, change.action) {
        (Some(after), Action::Update) if after.name.is_none() => change.before.as_ref(),
        (after, _) => after.as_ref(),
    };
    state.and_then(|state| state.object.as_ref()).filter(|object| object.name.is_some() && !is_old(object)).or(planned)
}

fn demands_of<'a>(unit: &'a Unit, change: &'a Change, ending: Option<Ending>) -> Vec<Demand<'a>> {
    let Some(row) = MemberType::of(&change.resource_type) else { return Vec::new() };
    let state = unit.state.as_ref().and_then(|state| state.0.get(&change.address));
    let (created, kept) = (row.create.unwrap_or(Expected::Operation), kept(change, state, ending));
    // Where the target is an operation's id, an update that leaves the old id began no operation.
    let has_old_operation = row.kind.rules().select == Select::Always
        && kept.zip(change.before.as_ref()).is_some_and(|(new, old)| new.name.is_none() || has_same_name(new, old));
    let (of_old, of_kept) = match change.action {
        Action::None => (None, None),
        Action::NoOp => (None, (!row.only_if_changed).then_some(Expected::Healthy)),
        Action::Update => (None, (!has_old_operation).then_some(Expected::Healthy)),
        Action::Create => (None, Some(created)),
        Action::Delete => (of_delete(row), None),
        Action::Replace | Action::ReplaceTainted => (of_delete(row), Some(created)),
    };
    let demand = |(expected, object): (Expected, &'a Object)| {
        let resource = Described { unit, address: &change.address, provider: &change.provider, object };
        Demand { resource, row, action: change.action, expected, state }
    };
    [of_old.zip(change.before.as_ref()), of_kept.zip(kept)].into_iter().flatten().map(demand).collect()
}

/// A resource that only the state has was created by an apply that planned again.
fn demand_of_unplanned<'a>(unit: &'a Unit, state: &'a StateResource) -> Option<Demand<'a>> {
    let row = MemberType::of(&state.resource_type).filter(|_| !unit.plan.known.contains(&state.address))?;
    let resource =
        Described { unit, address: &state.address, provider: &state.provider, object: state.object.as_ref()? };
    let expected = row.create.unwrap_or(Expected::Operation);
    Some(Demand { resource, row, action: Action::Create, expected, state: Some(state) })
}

impl Demand<'_> {
    pub fn address(&self) -> String {
        self.resource.unit.address(self.resource.address)
    }

    /// The command that puts a resource whose operation succeeded back into the state of a failed apply.
    pub fn remedy(&self, target: &Resource) -> Option<CliCommand> {
        let Described { unit, address, object, .. } = self.resource;
        let is_created = matches!(self.action, Action::Create | Action::Replace | Action::ReplaceTainted);
        let (purpose, words) = match (self.state, self.row.import) {
            _ if unit.state.is_none() || self.expected == Expected::Delete => return None,
            (Some(state), _) if state.is_tainted => (
                "It succeeded, and Terraform has tainted it. Keep the next apply from replacing it",
                vec!["untaint".into(), address.into()],
            ),
            (None, ImportBy::Name) if is_created && self.row.part.is_none() => {
                let call_as = if object.is_delegated_admin { ",DELEGATED_ADMIN" } else { "" };
                let region =
                    if self.resource.sets("region") { format!("@{}", target.place.region) } else { String::new() };
                let id = format!("{}{call_as}{region}", target.name);
                ("It succeeded, and Terraform's state lacks it. Import it", vec!["import".into(), address.into(), id])
            }
            (None, ImportBy::Id) if is_created => (
                "It succeeded, and Terraform's state lacks it. Import it, with its id in place of ID",
                vec!["import".into(), address.into(), "ID".into()],
            ),
            _ => return None,
        };
        let command = unit.program.for_shell(&words.iter().map(String::as_str).collect::<Vec<_>>());
        Some(CliCommand { purpose: purpose.into(), command })
    }
}

/// Finds the place of each demand in one unit.
struct Places<'a> {
    caller: &'a Caller,
    /// The providers that have a resource in another account than their settings suggest. A plan does not show a
    /// `dynamic "assume_role"` block, nor a role that Terragrunt assumes.
    contradicted: BTreeSet<Option<&'a String>>,
    /// The resources that stand for a whole target, by its kind and name.
    wholes: BTreeMap<(Kind, String), Vec<Described<'a>>>,
}

impl<'a> Places<'a> {
    fn new(demands: &[Demand<'a>], caller: &'a Caller) -> Self {
        let (mut contradicted, mut wholes) = (BTreeSet::new(), BTreeMap::<_, Vec<_>>::new());
        for Demand { resource, row, .. } in demands {
            if resource.object.account.is_some() && resource.object.account != resource.provider_account(caller) {
                contradicted.insert(resource.provider_key());
            }
            if let (None, Ok(name)) = (row.part, resource.name(row)) {
                wholes.entry((row.kind, name)).or_default().push(*resource);
            }
        }
        Self { caller, contradicted, wholes }
    }

    fn own(&self, resource: &Described<'_>) -> Result<Place, WhyUnlocated> {
        let account =
            resource.provider_account(self.caller).filter(|_| !self.contradicted.contains(&resource.provider_key()));
        resource.place(account, self.caller)
    }

    /// For a part, the resources that can stand for its target: those of its name, provider and region.
    fn wholes_of(&self, Demand { resource, row, .. }: &Demand<'_>, name: &str) -> Vec<&Described<'a>> {
        let is_same =
            |own: Option<&String>, other: Option<&String>| own.zip(other).is_none_or(|(own, other)| own == other);
        let may_be_whole = |whole: &&Described<'_>| {
            is_same(resource.provider_key(), whole.provider_key())
                && is_same(resource.object.region.as_ref(), whole.object.region.as_ref())
        };
        let named = self.wholes.get(&(row.kind, name.into())).filter(|_| row.part.is_some());
        named.into_iter().flatten().filter(may_be_whole).collect()
    }

    /// An instance is where its stack set is, if the plan has that.
    fn target(&self, demand: &Demand<'_>) -> Result<Resource, WhyUnlocated> {
        let name = demand.resource.name(demand.row)?;
        let place = agreed(self.wholes_of(demand, &name).into_iter().map(|whole| self.own(whole).ok()));
        Ok(Resource { place: place.map_or_else(|| self.own(&demand.resource), Ok)?, kind: demand.row.kind, name })
    }
}

impl Apply {
    /// Every demand that the user has not excluded. `ending` is `None` before the command.
    pub(crate) fn demands<'a>(&'a self, caller: &'a Caller, ending: Option<Ending>) -> Vec<Located<'a>> {
        let mut all = Vec::new();
        for unit in &self.units {
            let mut demands: Vec<Demand<'_>> =
                unit.plan.changes.iter().flat_map(|each| demands_of(unit, each, ending)).collect();
            let states = unit.state.iter().flat_map(|state| state.0.values());
            demands.extend(states.filter_map(|state| demand_of_unplanned(unit, state)));
            let places = Places::new(&demands, caller);
            let is_excluded =
                |resource: &Described<'_>, name: Option<&str>| self.excludes(&unit.address(resource.address), name);
            // A part is left out together with the resource that stands for its target.
            let is_wanted = |demand: &Demand<'_>| {
                let name = demand.resource.name(demand.row).ok();
                let wholes = name.iter().flat_map(|name| places.wholes_of(demand, name));
                let is_excluded = wholes.chain([&demand.resource]).any(|each| is_excluded(each, name.as_deref()));
                !demand.resource.object.is_left_out && !is_excluded
            };
            all.extend(demands.into_iter().filter(is_wanted).map(|demand| {
                let target = places.target(&demand);
                (demand, target)
            }));
        }
        all
    }
}
