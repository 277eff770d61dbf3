//! Checks a stack set's write-only `StackInstancesGroup` against its real instances, as (target, region) pairs.

use std::collections::BTreeMap;

use deploywatch_core::InstanceGroup;
use serde_json::Value;

use crate::path::Path;
use crate::{Finding, FindingKind, Invalid, value};

pub const TYPE: &str = "AWS::CloudFormation::StackSet";
pub const PROPERTY: &str = "StackInstancesGroup";
const MAX_FINDINGS: usize = 100;

type Overrides = BTreeMap<String, String>;

/// What was declared, flattened.
#[derive(Debug, Default)]
pub struct Declared {
    pairs: BTreeMap<(String, String), Overrides>,
    /// Why the declaration may have more pairs than are visible, such as an unresolved function.
    open: Option<&'static str>,
    /// Whether an account filter narrows an organizational unit, which the pairs do not show.
    filtered: bool,
}

impl Declared {
    /// Reads the declaration from a stack set's properties, a template, or the bare list.
    pub fn new(document: Value) -> Result<Self, Invalid> {
        let groups = if document.is_array() {
            Some(document)
        } else {
            crate::properties(TYPE, document)?.get_mut(PROPERTY).map(Value::take)
        };
        let groups = groups.ok_or_else(|| Invalid(format!("it declares no {PROPERTY}")))?;
        let mut declared = Self::default();
        for group in declared.members(Some(&groups)) {
            let target = |key: &str| group.get("DeploymentTargets").and_then(|targets| targets.get(key));
            let units = target("OrganizationalUnitIds");
            if ["Regions", "DeploymentTargets"].iter().any(|key| group.get(key).is_none())
                && group.as_object().is_none_or(|g| g.len() > 1 || g.contains_key("Regions"))
            {
                return Err(Invalid(format!("each member of {PROPERTY} needs DeploymentTargets and Regions")));
            }
            declared.filtered |= units.is_some() && target("Accounts").or(target("AccountsUrl")).is_some();
            if units.or(target("Accounts")).is_none() {
                declared.open = Some("a group's targets are in a file or a reference");
            }
            let pair = |each: &Value| {
                value::text(each.get("ParameterKey")?)
                    .zip(each.get("ParameterValue").map(|v| value::text(v).unwrap_or("****".into())))
            };
            let overrides: Overrides =
                declared.members(group.get("ParameterOverrides")).iter().filter_map(pair).collect();
            let regions = declared.texts(group.get("Regions"));
            for target in declared.texts(units.or(target("Accounts"))) {
                declared
                    .pairs
                    .extend(regions.iter().map(|region| ((target.clone(), region.clone()), overrides.clone())));
            }
        }
        Ok(declared)
    }

    fn members<'v>(&mut self, list: Option<&'v Value>) -> &'v [Value] {
        if list.is_some_and(|list| !list.is_array()) {
            self.open = Some("a list in the declaration is an unresolved reference");
        }
        list.and_then(Value::as_array).map_or(&[], Vec::as_slice)
    }

    fn texts(&mut self, list: Option<&Value>) -> Vec<String> {
        let members = self.members(list);
        if members.iter().any(Value::is_object) {
            self.open = Some("a member is an unresolved reference");
        }
        // YAML takes an unquoted account id for a number.
        members
            .iter()
            .filter_map(|member| member.as_u64().map(|id| format!("{id:012}")).or(value::text(member)))
            .collect()
    }

    /// How many facts [`Self::compare`] checks: each pair of target and region, or else that there is no instance.
    pub fn checked(&self) -> usize {
        self.pairs.len().max(self.open.is_none().into())
    }

    /// `overrides_known` is false if the real overrides could not be read.
    pub fn compare(&self, real: &[InstanceGroup], overrides_known: bool) -> Vec<Finding> {
        let mut pairs = BTreeMap::new();
        for group in real {
            let overrides: Overrides = group
                .parameter_overrides
                .iter()
                .map(|o| (o.parameter_key.clone(), o.parameter_value.clone()))
                .collect();
            for target in
                group.deployment_targets.accounts.iter().chain(&group.deployment_targets.organizational_unit_ids)
            {
                pairs.extend(group.regions.iter().map(|region| ((target.clone(), region.clone()), overrides.clone())));
            }
        }
        let path = Path::default().key(PROPERTY);
        let drift = |(target, region): &(String, String), what: &str| {
            Finding::new(&path, FindingKind::Drift, None, &format!("{target} in {region} {what}"))
        };
        let unverifiable = |why: &str| Finding::new(&path, FindingKind::Unverifiable, Some("instances"), why);
        let same = |ours: &Overrides, theirs: &Overrides| {
            let masked = |text: &String| text.starts_with("****");
            ours.keys().eq(theirs.keys())
                && ours.values().zip(theirs.values()).all(|(one, other)| one == other || masked(one) || masked(other))
        };
        let missing = self.pairs.iter().filter_map(|(pair, ours)| match pairs.get(pair) {
            None => Some(drift(pair, "is declared, but has no instance")),
            Some(theirs) => {
                (overrides_known && !same(ours, theirs)).then(|| drift(pair, "has other parameter overrides"))
            }
        });
        let extra = pairs
            .keys()
            .filter(|pair| self.open.is_none() && !self.pairs.contains_key(pair))
            .map(|pair| drift(pair, "has instances, but is not declared"));
        let doubts = [
            self.open,
            self.filtered.then_some("which of a unit's accounts were chosen cannot be read back"),
            (!overrides_known && self.pairs.values().any(|ours| !ours.is_empty()))
                .then_some("the parameter overrides could not be read"),
        ];
        missing.chain(extra).take(MAX_FINDINGS).chain(doubts.into_iter().flatten().map(unverifiable)).collect()
    }
}
