//! Makes one member of a release from all the resources of a plan that have one target.

use std::collections::BTreeMap;

use deploywatch_core::Resource;
use deploywatch_core::kinds::Select;
use deploywatch_core::waiter::{Expected, Pattern, Planned, Unlocated, Until, WhyUnlocated};

use crate::demands::{Demand, Ending};
use crate::types::Part;
use crate::{Apply, Caller};

/// The settings of the one member that several resources on one target make.
fn planned(target: &Resource, demands: &[&Demand<'_>], ending: Option<Ending>) -> Option<Planned> {
    // A resource that stays overrules one that is deleted under the same name, and both overrule their parts.
    let lead = demands.iter().min_by_key(|each| (each.row.part.is_some(), each.expected == Expected::Delete))?;
    let others = demands.iter().map(|each| each.expected).filter(|expected| *expected != Expected::Delete);
    let expected = others.fold(lead.expected, Expected::max);
    let is_validated = demands.iter().any(|each| each.row.part == Some(Part::Validation));
    let ends_at_records = target.kind.rules().has_records && !is_validated && expected != Expected::Delete;
    Some(Planned {
        address: lead.address(),
        expected,
        until: if ends_at_records { Until::RecordsReady } else { Until::Settled },
        remedy: lead.remedy(target).filter(|_| ending == Some(Ending::Failed)),
    })
}

impl Apply {
    /// The members whose targets are known, and the others.
    pub(crate) fn members(&self, caller: &Caller, ending: Option<Ending>) -> (Vec<Pattern>, Vec<Unlocated>) {
        let demands = self.demands(caller, ending);
        let (mut by_target, mut unlocated) = (BTreeMap::<&Resource, Vec<&Demand<'_>>>::new(), BTreeMap::new());
        for (demand, target) in &demands {
            match target {
                Ok(target) => by_target.entry(target).or_default().push(demand),
                Err(why) => {
                    let (address, name) = (demand.address(), demand.resource.name(demand.row).ok());
                    let is_unread = *why == WhyUnlocated::NotCreated && demand.resource.unit.state.is_none();
                    let why = if is_unread { WhyUnlocated::Name } else { why.clone() };
                    // The instances of one stack set are one member, wherever that set is.
                    let key = name
                        .clone()
                        .filter(|_| demand.row.kind.rules().select == Select::Grouped)
                        .unwrap_or(address.clone());
                    unlocated.entry(key).or_insert(Unlocated { address, kind: demand.row.kind, name, why });
                }
            }
        }
        let pattern = |(target, demands): (&Resource, Vec<&Demand<'_>>)| Pattern {
            resource: target.clone(),
            identity: None,
            has_existed: false,
            planned: planned(target, &demands, ending),
        };
        (by_target.into_iter().map(pattern).collect(), unlocated.into_values().collect())
    }
}
