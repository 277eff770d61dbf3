//! Stack sets, on the SDK.

use async_trait::async_trait;
use aws_sdk_cloudformation::types::{
    self, OperationResultFilter, OperationResultFilterName, PermissionModels, StackSetOperationStatusDetails,
    StackSetStatus,
};
use deploywatch_core::Override;
use deploywatch_core::kinds::stack_set::{self, CallAs, Instance, Pair, SetOperation, StackSet};
use deploywatch_core::kinds::{Page, Read};

use super::{filled, page, raw};
use crate::accounts::Clients;
use crate::failure::Called;
use crate::instance_counts::InstanceCounts;
use crate::time;

const PAGE: i32 = 100;

fn absent(code: &str, _: &str) -> bool {
    matches!(code, "StackSetNotFoundException" | "OperationNotFoundException" | "StackInstanceNotFoundException")
}

fn call_as(by: CallAs) -> types::CallAs {
    match by {
        CallAs::Own => types::CallAs::SelfValue,
        CallAs::DelegatedAdmin => types::CallAs::DelegatedAdmin,
    }
}

fn failures(details: Option<StackSetOperationStatusDetails>) -> Option<u64> {
    details?.failed_stack_instances_count?.try_into().ok()
}

/// The accounts that an operation is limited to. The other filters name accounts to leave out, or to add to the units.
fn only_accounts(targets: types::DeploymentTargets) -> Vec<String> {
    let is_limit = targets.account_filter_type.is_none_or(|filter| filter == types::AccountFilterType::Intersection);
    targets.accounts.filter(|_| is_limit).unwrap_or_default()
}

/// The SDK has two types with these fields and no trait in common.
macro_rules! operation {
    ($source:ident) => {
        SetOperation {
            id: $source.operation_id.unwrap_or_default(),
            action: raw($source.action).unwrap_or_default(),
            status: raw($source.status).unwrap_or_default(),
            reason: filled($source.status_reason),
            created: $source.creation_timestamp.as_ref().map(time).unwrap_or_default(),
            ended: $source.end_timestamp.as_ref().map(time),
            failed_count: failures($source.status_details),
            ..SetOperation::default()
        }
    };
}

#[async_trait]
impl stack_set::Api for Clients {
    async fn list(&self, by: CallAs, token: Option<String>) -> Read<Page<String>> {
        let call = client!(self, aws_sdk_cloudformation).await?.list_stack_sets().call_as(call_as(by));
        let call = call.status(StackSetStatus::Active).max_results(PAGE).set_next_token(token);
        let output = call.send().await.read("cloudformation:ListStackSets")?;
        Ok(page(output.summaries, output.next_token, |set| set.stack_set_name.unwrap_or_default()))
    }

    async fn describe(&self, set: &str, by: CallAs) -> Read<Option<StackSet>> {
        let client = client!(self, aws_sdk_cloudformation).await?;
        let call = client.describe_stack_set().stack_set_name(set).call_as(call_as(by));
        let found =
            call.send().await.unless("cloudformation:DescribeStackSet", absent)?.and_then(|output| output.stack_set);
        Ok(found.map(|found| StackSet {
            id: filled(found.stack_set_id).unwrap_or_else(|| set.into()),
            deleted: found.status == Some(StackSetStatus::Deleted),
            service_managed: found.permission_model == Some(PermissionModels::ServiceManaged),
        }))
    }

    async fn operations(&self, set: &str, by: CallAs, token: Option<String>) -> Read<Page<SetOperation>> {
        let client = client!(self, aws_sdk_cloudformation).await?;
        let call = client.list_stack_set_operations().stack_set_name(set).call_as(call_as(by)).max_results(PAGE);
        let output =
            call.set_next_token(token).send().await.of_owner("cloudformation:ListStackSetOperations", absent)?;
        Ok(page(output.summaries, output.next_token, |summary| operation!(summary)))
    }

    async fn operation(&self, set: &str, by: CallAs, id: &str) -> Read<Option<SetOperation>> {
        let client = client!(self, aws_sdk_cloudformation).await?;
        let call = client.describe_stack_set_operation().stack_set_name(set).call_as(call_as(by)).operation_id(id);
        let counts = InstanceCounts::default();
        let output = call.customize().interceptor(counts.clone()).send().await;
        let described = output
            .unless("cloudformation:DescribeStackSetOperation", absent)?
            .and_then(|output| output.stack_set_operation);
        Ok(described.map(|described| SetOperation {
            skipped_count: counts.skipped(),
            succeeded_count: counts.succeeded(),
            total_count: counts.total(),
            accounts: described.deployment_targets.map(only_accounts).unwrap_or_default(),
            retains_stacks: described.retain_stacks,
            ..operation!(described)
        }))
    }

    async fn results(
        &self,
        set: &str,
        by: CallAs,
        id: &str,
        status: Option<&str>,
        token: Option<String>,
    ) -> Read<Page<Instance>> {
        let filter = OperationResultFilter::builder().name(OperationResultFilterName::OperationResultStatus);
        let filters = status.map(|status| vec![filter.values(status).build()]);
        let client = client!(self, aws_sdk_cloudformation).await?;
        let call = client.list_stack_set_operation_results().stack_set_name(set).call_as(call_as(by)).operation_id(id);
        let output = call.set_filters(filters).max_results(PAGE).set_next_token(token).send().await;
        let output = output.of_owner("cloudformation:ListStackSetOperationResults", absent)?;
        Ok(page(output.summaries, output.next_token, |result| Instance {
            account: result.account.unwrap_or_default(),
            region: result.region.unwrap_or_default(),
            status: raw(result.status).unwrap_or_default(),
            reason: filled(result.status_reason)
                .or(result.account_gate_result.and_then(|gate| filled(gate.status_reason))),
            organizational_unit: filled(result.organizational_unit_id),
            last_operation: None,
        }))
    }

    async fn instances(&self, set: &str, by: CallAs, token: Option<String>) -> Read<Page<Instance>> {
        let client = client!(self, aws_sdk_cloudformation).await?;
        let call = client.list_stack_instances().stack_set_name(set).call_as(call_as(by)).max_results(PAGE);
        let output = call.set_next_token(token).send().await.of_owner("cloudformation:ListStackInstances", absent)?;
        Ok(page(output.summaries, output.next_token, |instance| {
            // Old instances have no `DetailedStatus`, so theirs is derived from `Status`.
            let coarse =
                raw(instance.status).map(|status| if status == "CURRENT" { "SUCCEEDED".into() } else { status });
            Instance {
                account: instance.account.unwrap_or_default(),
                region: instance.region.unwrap_or_default(),
                status: raw(instance.stack_instance_status.and_then(|status| status.detailed_status))
                    .or(coarse)
                    .unwrap_or_default(),
                reason: filled(instance.status_reason),
                organizational_unit: filled(instance.organizational_unit_id),
                last_operation: filled(instance.last_operation_id),
            }
        }))
    }

    async fn targets(&self, set: &str, by: CallAs, token: Option<String>) -> Read<Page<Pair>> {
        let client = client!(self, aws_sdk_cloudformation).await?;
        let call = client.list_stack_set_auto_deployment_targets().stack_set_name(set).call_as(call_as(by));
        let output = call.max_results(PAGE).set_next_token(token).send().await;
        let output = output.of_owner("cloudformation:ListStackSetAutoDeploymentTargets", absent)?;
        let Page { items, next } = page(output.summaries, output.next_token, |target| {
            let unit = filled(target.organizational_unit_id);
            target.regions.into_iter().flatten().filter_map(move |region| Some((unit.clone()?, region)))
        });
        Ok(Page { items: items.into_iter().flatten().collect(), next })
    }

    async fn overrides(&self, set: &str, by: CallAs, account: &str, region: &str) -> Read<Vec<Override>> {
        let client = client!(self, aws_sdk_cloudformation).await?;
        let call = client.describe_stack_instance().stack_set_name(set).call_as(call_as(by));
        let output = call.stack_instance_account(account).stack_instance_region(region).send().await;
        let instance =
            output.unless("cloudformation:DescribeStackInstance", absent)?.and_then(|output| output.stack_instance);
        let parameters = instance.and_then(|instance| instance.parameter_overrides).into_iter().flatten();
        Ok(parameters
            .filter_map(|p| Some(Override { parameter_key: p.parameter_key?, parameter_value: p.parameter_value? }))
            .collect())
    }
}

#[test]
fn every_status_that_the_sdk_knows_is_listed() {
    super::assert_lists(
        &deploywatch_core::kinds::stack_set::STACK_SET_OPERATION,
        aws_sdk_cloudformation::types::StackSetOperationStatus::values(),
    );
    super::assert_lists(
        &deploywatch_core::kinds::stack_set::STACK_SET_RESULT,
        aws_sdk_cloudformation::types::StackSetOperationResultStatus::values(),
    );
    super::assert_lists(
        &deploywatch_core::kinds::stack_set::STACK_INSTANCE,
        aws_sdk_cloudformation::types::StackInstanceDetailedStatus::values(),
    );
}
