//! Works out the parameters of a create or an update. A parameter that the user leaves out keeps its value.

use std::collections::{BTreeMap, BTreeSet};

use aws_sdk_cloudformation::types::Parameter;
use deploywatch_core::{Kind, Policy, text};

use crate::Error;

pub type Values = BTreeMap<String, String>;

const TRACKED_KINDS: &str = "TrackedKinds";

/// The parameters to send.
#[derive(Debug, Default, PartialEq)]
pub struct Plan {
    pub values: Values,
    /// What differs from the deployed values, and what the user should know about them.
    pub notes: Vec<String>,
}

impl Plan {
    /// `known` are the names that the template declares, and `previous` the deployed values.
    pub fn new(known: &BTreeSet<String>, given: &Values, previous: &Values) -> Result<Self, Error> {
        if let Some(name) = given.keys().find(|name| !known.contains(*name)) {
            let suggestion = text::suggest(name, known.iter().map(String::as_str));
            return Err(Error::Input(format!("the template has no parameter {name:?}{suggestion}")));
        }
        // After a rollback the stack can have a later version's parameters, and CloudFormation refuses unknown ones.
        let (values, dropped): (Values, Values) =
            previous.clone().into_iter().partition(|(name, _)| known.contains(name));
        let notes = dropped.keys().map(|name| format!("{name} is dropped, because this version has no such parameter"));
        let mut plan = Self { values, notes: notes.collect() };
        for (name, value) in given {
            match plan.values.insert(name.clone(), value.clone()) {
                Some(old) if old == *value => {}
                Some(old) => plan.notes.push(format!("{name} changes from {old:?} to {value:?}")),
                None => plan.notes.push(format!("{name} is set to {value:?}")),
            }
        }
        if !given.contains_key(TRACKED_KINDS) {
            plan.keep_tracked_kinds();
        }
        Ok(plan)
    }

    /// An upgrade does not add kinds to the list, because subscribers may not expect their signals.
    fn keep_tracked_kinds(&mut self) {
        let Some(list) = self.values.get_mut(TRACKED_KINDS) else { return };
        let (kinds, unknown) = Policy::kinds(list);
        let names = |tracked: bool| -> Vec<&str> {
            Kind::ALL.into_iter().filter(|kind| kinds.contains(kind) == tracked).map(Kind::as_str).collect()
        };
        if !unknown.is_empty() {
            self.notes.push(format!("{TRACKED_KINDS} loses {}, which this version does not know", unknown.join(", ")));
            *list = names(true).join(",");
        }
        if !names(false).is_empty() {
            let left_out = names(false).join(", ");
            self.notes.push(format!("{TRACKED_KINDS} leaves out {left_out}; set it to all to track every kind"));
        }
    }
}

pub(crate) fn to_sdk(values: &Values) -> Vec<Parameter> {
    values.iter().map(|(name, value)| Parameter::builder().parameter_key(name).parameter_value(value).build()).collect()
}

pub(crate) fn from_sdk(parameters: Option<Vec<Parameter>>) -> Values {
    let pair = |parameter: Parameter| Some((parameter.parameter_key?, parameter.parameter_value.unwrap_or_default()));
    parameters.into_iter().flatten().filter_map(pair).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::template;

    fn values(pairs: &[(&str, &str)]) -> Values {
        pairs.iter().map(|(name, value)| ((*name).into(), (*value).into())).collect()
    }

    fn plan(given: &[(&str, &str)], previous: &[(&str, &str)]) -> Result<Plan, Error> {
        Plan::new(&template::parameter_names(template::SERVICE)?, &values(given), &values(previous))
    }

    #[test]
    fn a_rollback_passes_on_only_what_its_template_knows() {
        let later = [("Later", "1"), ("TrackedKinds", "stack,time-machine"), ("RetentionDays", "30")];
        let plan = plan(&[("TrackedNames", "prod-*")], &later).unwrap();
        assert_eq!(
            plan.values,
            values(&[("TrackedKinds", "stack"), ("RetentionDays", "30"), ("TrackedNames", "prod-*")])
        );
        assert!(plan.notes[0].starts_with("Later is dropped") && plan.notes[2].contains("loses time-machine"));
    }

    #[test]
    fn an_upgrade_keeps_its_kinds_and_says_which_are_left_out() {
        let released = [("TrackedKinds", "pack,org-pack,stack,stack-set,certificate,request")];
        let kept = plan(&[], &released).unwrap();
        assert_eq!(kept.values, values(&released));
        assert!(kept.notes[0].starts_with("TrackedKinds leaves out org-rule"), "{kept:?}");
        assert_eq!(plan(&[], &[("TrackedKinds", "all")]).unwrap().notes, [""; 0]);
    }

    #[test]
    fn a_mistyped_name_is_refused() {
        let error = plan(&[("RetentionDay", "30")], &[]).unwrap_err().to_string();
        assert!(error.contains("no parameter \"RetentionDay\"") && error.contains("RetentionDays"), "{error}");
    }
}
