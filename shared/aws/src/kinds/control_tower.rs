//! Control Tower operations, on the SDK.

use async_trait::async_trait;
use aws_sdk_controltower::types::ControlOperationFilter;
use deploywatch_core::kinds::control_tower::{self, Baseline, Baselines, Control, Family, TowerOperation};
use deploywatch_core::kinds::{Page, Read};

use super::{at, filled, page, raw};
use crate::accounts::Clients;
use crate::failure::Called;

const PAGE: i32 = 100;

/// AWS does not document which of these errors it returns for an id that belongs to one of the other two APIs.
fn unknown_id(code: &str, _: &str) -> bool {
    matches!(code, "ResourceNotFoundException" | "ValidationException")
}

/// The fields that every family has. The SDK has four types with them and no trait in common.
macro_rules! operation {
    ($source:ident, $family:expr, $id:expr) => {
        TowerOperation {
            family: $family,
            id: $id,
            operation_type: raw($source.operation_type).unwrap_or_default(),
            status: raw($source.status).unwrap_or_default(),
            message: filled($source.status_message),
            started: at($source.start_time),
            ended: at($source.end_time),
            control: None,
            target: None,
        }
    };
}

#[async_trait]
impl control_tower::Api for Clients {
    async fn operation(&self, family: Family, id: &str) -> Read<Option<TowerOperation>> {
        let client = client!(self, aws_sdk_controltower).await?;
        Ok(match family {
            Family::Control => {
                let output = client.get_control_operation().operation_identifier(id).send().await;
                let output = output.unless("controltower:GetControlOperation", unknown_id)?;
                output.and_then(|output| output.control_operation).map(|found| TowerOperation {
                    control: filled(found.control_identifier),
                    target: filled(found.target_identifier),
                    ..operation!(found, family, id.into())
                })
            }
            Family::LandingZone => {
                let output = client.get_landing_zone_operation().operation_identifier(id).send().await;
                let output = output.unless("controltower:GetLandingZoneOperation", unknown_id)?;
                output.and_then(|output| output.operation_details).map(|found| operation!(found, family, id.into()))
            }
            Family::Baseline => {
                let output = client.get_baseline_operation().operation_identifier(id).send().await;
                let output = output.unless("controltower:GetBaselineOperation", unknown_id)?;
                output.and_then(|output| output.baseline_operation).map(|found| operation!(found, family, id.into()))
            }
        })
    }

    async fn control_operations(&self, of: Option<Control<'_>>, token: Option<String>) -> Read<Page<TowerOperation>> {
        let filter = of.map(|Control { control, target }| {
            ControlOperationFilter::builder().control_identifiers(control).target_identifiers(target).build()
        });
        let call = client!(self, aws_sdk_controltower).await?.list_control_operations().set_filter(filter);
        let output = call.max_results(PAGE).set_next_token(token).send().await;
        let output = output.read("controltower:ListControlOperations")?;
        Ok(page(Some(output.control_operations), output.next_token, |found| TowerOperation {
            control: filled(found.control_identifier),
            target: filled(found.target_identifier),
            ..operation!(found, Family::Control, found.operation_identifier.unwrap_or_default())
        }))
    }

    async fn landing_zone_operations(&self, token: Option<String>) -> Read<Page<String>> {
        let call = client!(self, aws_sdk_controltower).await?.list_landing_zone_operations().max_results(PAGE);
        let output = call.set_next_token(token).send().await.read("controltower:ListLandingZoneOperations")?;
        let ids = output.landing_zone_operations.into_iter().filter_map(|each| filled(each.operation_identifier));
        Ok(Page { items: ids.collect(), next: filled(output.next_token) })
    }

    async fn baselines(&self, which: Baselines, token: Option<String>) -> Read<Page<Baseline>> {
        let call = client!(self, aws_sdk_controltower).await?.list_enabled_baselines().max_results(PAGE);
        let call = call.include_children(which == Baselines::WithAccounts);
        let output = call.set_next_token(token).send().await.read("controltower:ListEnabledBaselines")?;
        Ok(page(Some(output.enabled_baselines), output.next_token, |baseline| Baseline {
            status: raw(baseline.status_summary().and_then(|summary| summary.status())).unwrap_or_default(),
            last_operation: baseline.status_summary.and_then(|summary| filled(summary.last_operation_identifier)),
            arn: baseline.arn,
            parent: filled(baseline.parent_identifier),
            target: baseline.target_identifier,
        }))
    }
}

#[test]
fn every_status_that_the_sdk_knows_is_listed() {
    use aws_sdk_controltower::types::{BaselineOperationStatus, ControlOperationStatus, LandingZoneOperationStatus};
    for values in
        [ControlOperationStatus::values(), LandingZoneOperationStatus::values(), BaselineOperationStatus::values()]
    {
        super::assert_lists(&control_tower::TOWER_OPERATION, values);
    }
    super::assert_lists(&control_tower::ENABLED_BASELINE, aws_sdk_controltower::types::EnablementStatus::values());
}
