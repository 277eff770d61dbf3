//! Keeps the outputs of stacks and provisioned products out of the table that clients read, and out of signals.
//!
//! CloudFormation does not mask a secret in an output. So the service's reports have only the outputs' keys. The CLI and
//! the provider read the values with their own credentials. For the gate's waiters, a look stores them in the vault,
//! which is the table that only the service's functions can read.

use std::collections::BTreeMap;

use deploywatch_core::kinds::Apis;
use deploywatch_core::track::Change;
use deploywatch_core::waiter::Waiter;
use deploywatch_core::{Report, pace};
use serde::{Deserialize, Serialize};

use crate::{Clock, Engine, Error, Key, Record, Table, persist, read};

/// The outputs of one waiter's answer. They can be secrets, so this does not implement `Debug`.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
struct Outputs(BTreeMap<String, String>);

impl Record for Outputs {}

impl Engine {
    /// Takes the outputs out of all that a look is about to store.
    pub(crate) async fn withhold_outputs(&self, changes: &mut [Change], waiters: &mut [Waiter]) -> Result<(), Error> {
        let Some(vault) = &self.outputs_vault else { return Ok(()) };
        let deployments = changes.iter_mut().map(|change| &mut change.deployment.report);
        let progress = waiters.iter_mut().filter_map(|waiter| waiter.progress.as_mut());
        deployments.chain(progress).for_each(|report| _ = report.details.take_outputs());
        for Waiter { id, ask, answer, .. } in waiters {
            let outputs = answer.as_mut().map(|answer| answer.report.details.take_outputs()).unwrap_or_default();
            if !outputs.is_empty() && !ask.reads_own_outputs {
                // The probe cannot read the vault. So if an earlier look has stored outputs and then failed, they stay.
                match vault.save(Key::outputs(id), 0, &Outputs(outputs)).await {
                    Ok(()) | Err(Error::Conflict) => {}
                    Err(error) => return Err(error),
                }
            }
        }
        Ok(())
    }
}

impl Table {
    /// Puts the outputs that this vault holds for a waiter back into the report of its answer.
    pub async fn restore_outputs(&self, waiter: &str, report: &mut Report) -> Result<(), Error> {
        if !report.details.output_keys.is_empty() {
            let stored = self.load::<Outputs>(&Key::outputs(waiter)).await?.map(|stored| stored.record.0);
            report.details.restore_outputs(stored.ok_or_else(|| "the service no longer has them".into()));
        }
        Ok(())
    }
}

/// Reads from AWS the outputs that the service has left out of `report`.
pub async fn read_outputs(apis: &dyn Apis, clock: &dyn Clock, report: &mut Report) {
    let give_up = clock.now() + pace::OUTPUTS_LAG;
    while !report.details.output_keys.is_empty() {
        let shown: &Report = report;
        let read = || async { shown.kind.watch().outputs(&read::reader(apis, clock), shown).await };
        let outputs = match persist(pace::OUTPUTS_LAG, read).await {
            // This read can be staler than the service's was.
            Ok(None) if clock.now() < give_up => {
                tokio::time::sleep(pace::SPACING).await;
                continue;
            }
            Ok(outputs) => outputs.ok_or_else(|| "AWS shows those of another operation".into()),
            Err(error) => Err(error.to_string()),
        };
        return report.details.restore_outputs(outputs);
    }
}
