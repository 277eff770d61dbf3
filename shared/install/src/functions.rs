//! The service's deployed Lambda functions.

use std::time::Duration;

use aws_sdk_lambda::Client;
use aws_sdk_lambda::operation::get_function_configuration::GetFunctionConfigurationOutput as Configuration;
use aws_sdk_lambda::types::LastUpdateStatus;
use deploywatch_aws::failure::Called;
use deploywatch_core::{Fault, ReadError};
use deploywatch_engine::Read;

use crate::Site;
use crate::bucket::UPLOAD_TIME;
use crate::code::{Code, Zip};

/// The functions that a queue or the table's stream triggers.
const TRIGGERED: [&str; 3] = ["ingest", "probe", "notify"];
const UPDATE_TIME: Duration = Duration::from_secs(300);

pub struct Functions {
    client: Client,
    service: String,
}

impl Site {
    pub fn functions(&self) -> Functions {
        let client = Client::new(&self.session.with_attempt_timeout(UPLOAD_TIME).config);
        Functions { client, service: self.name.clone() }
    }
}

impl Functions {
    fn name(&self, function: &str) -> String {
        format!("{}-{function}", self.service)
    }

    async fn configuration(&self, function: &str) -> Read<Configuration> {
        let call = self.client.get_function_configuration().function_name(self.name(function));
        call.send().await.read("lambda:GetFunctionConfiguration")
    }

    /// The zips that differ from what their function runs. CloudFormation does not notice code that was updated behind
    /// its back.
    pub async fn outdated<'a>(&self, code: &'a Code) -> Read<Vec<&'a Zip>> {
        let mut outdated = Vec::new();
        for zip in &code.zips {
            if self.configuration(zip.function).await?.code_sha256 != Some(zip.code_sha256()) {
                outdated.push(zip);
            }
        }
        Ok(outdated)
    }

    /// Replaces a function's code, and waits until the function has it.
    pub async fn update(&self, zip: &Zip) -> Read<()> {
        const ACTION: &str = "lambda:UpdateFunctionCode";
        let call = self.client.update_function_code().function_name(self.name(zip.function));
        call.zip_file(zip.bytes.clone().into()).send().await.read(ACTION)?;
        let start = tokio::time::Instant::now();
        while start.elapsed() < UPDATE_TIME {
            let found = self.configuration(zip.function).await?;
            match found.last_update_status {
                Some(LastUpdateStatus::Successful) if found.code_sha256 == Some(zip.code_sha256()) => return Ok(()),
                Some(LastUpdateStatus::Failed) => {
                    return Err(ReadError::new(
                        Fault::Refused,
                        ACTION,
                        found.last_update_status_reason().unwrap_or_default(),
                    ));
                }
                _ => tokio::time::sleep(Duration::from_secs(1)).await,
            }
        }
        Err(ReadError::new(Fault::Transient, ACTION, "the function does not have the new code after 5 minutes"))
    }

    /// Why a function's trigger, which is its event source mapping, is not working. Returns `None` if it is enabled.
    pub async fn trigger_problem(&self, function: &str) -> Read<Option<String>> {
        let name = self.name(function);
        let pages = self.client.list_event_source_mappings().function_name(&name).into_paginator().items().send();
        let mappings = pages.try_collect().await.read("lambda:ListEventSourceMappings")?;
        let states: Vec<&str> = mappings.iter().filter_map(|mapping| mapping.state()).collect();
        Ok(match states.first() {
            _ if states.contains(&"Enabled") => None,
            Some(state) => Some(format!("the trigger of the function {name} is {}", state.to_lowercase())),
            None => Some(format!("the function {name} has no trigger")),
        })
    }

    /// Why each trigger that is not working is not.
    pub async fn trigger_problems(&self) -> Read<Vec<String>> {
        let problems = futures::future::try_join_all(TRIGGERED.map(|function| self.trigger_problem(function))).await?;
        Ok(problems.into_iter().flatten().collect())
    }

    /// How many copies of functions without reserved concurrency the account may run at once in this region.
    pub async fn quota(&self) -> Read<Option<i32>> {
        let settings = self.client.get_account_settings().send().await.read("lambda:GetAccountSettings")?;
        Ok(settings
            .account_limit
            .map(|limit| limit.unreserved_concurrent_executions.unwrap_or(limit.concurrent_executions)))
    }
}

/// A warning if the account's `quota` is less than a busy service can use.
pub fn quota_warning(quota: i32, probe_concurrency: Option<&str>) -> Option<String> {
    /// The template's default for `ProbeConcurrency`, and its smaller allowed values.
    const PROBES: [i32; 6] = [50, 25, 10, 5, 3, 2];
    // Up to ten copies of ingest run beside those of probe. As many again are allowed for notify and the gate.
    let needed = |probes: i32| probes.saturating_add(2 * probes.min(10));
    let in_use = needed(probe_concurrency.and_then(|number| number.parse().ok()).unwrap_or(PROBES[0]));
    let fitting = PROBES.into_iter().find(|probes| needed(*probes) <= quota);
    let other_remedy =
        fitting.map(|probes| format!(", or give --parameters ProbeConcurrency={probes}")).unwrap_or_default();
    (quota < in_use).then(|| {
        format!(
            "This account may run only {quota} Lambda invocations at once, and a busy service can use {in_use}. A throttled service answers late. Raise the quota \"Concurrent executions\"{other_remedy}."
        )
    })
}

#[cfg(test)]
mod tests {
    use super::quota_warning;

    #[test]
    fn a_small_quota_draws_a_warning_that_its_own_advice_clears() {
        let warning = quota_warning(10, None).unwrap();
        assert!(warning.contains("only 10 Lambda invocations at once, and a busy service can use 70"));
        assert!(warning.ends_with("ProbeConcurrency=3."), "{warning}");
        assert_eq!((quota_warning(1000, None), quota_warning(10, Some("3"))), (None, None));
    }
}
