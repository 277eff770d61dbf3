//! Organization conformance packs.

use deploywatch_core::kinds::rollout::Row;
use deploywatch_core::kinds::{Apis, Sighting};
use deploywatch_core::{Kind, Resource, Verb};
use serde_json::{Value, json};

use super::Simulator;
use super::protocol::{Call, Refusal, Served, epoch, listing};
use crate::world::Deploy;

fn row(row: Row, name: &str) -> Value {
    json!({"AccountId": row.account, "OrganizationConformancePackName": name, "ConformancePackName": format!("OrgConformsPack-{name}-k1"),
        "Status": row.status, "ErrorCode": row.code, "ErrorMessage": row.message, "LastUpdateTime": epoch(row.updated)})
}

pub async fn serve(simulator: &Simulator, call: &Call) -> Served {
    let view = simulator.view(&call.place);
    let input = &call.input;
    let names = [&input["OrganizationConformancePackNames"][0], &input["OrganizationConformancePackName"]];
    let name = names.into_iter().find_map(Value::as_str);
    let absent = || Refusal::new("NoSuchOrganizationConformancePackException", "no such pack");
    match (call.action.as_str(), name) {
        ("DescribeOrganizationConformancePacks", _) => {
            let puts = Some(view.org_pack().puts(name, call.token()).await?)
                .filter(|page| name.is_none() || !page.items.is_empty());
            listing("OrganizationConformancePacks", puts.ok_or_else(absent)?, |put| {
                let sent = simulator.state().puts.get(&put.name).cloned().unwrap_or_default();
                json!({"OrganizationConformancePackName": put.name, "OrganizationConformancePackArn": put.arn, "LastUpdateTime": epoch(put.at),
                    "ExcludedAccounts": sent.get("ExcludedAccounts").cloned().unwrap_or(json!(put.excluded)),
                    "ConformancePackInputParameters": sent["ConformancePackInputParameters"],
                    "DeliveryS3Bucket": sent["DeliveryS3Bucket"], "DeliveryS3KeyPrefix": sent["DeliveryS3KeyPrefix"]})
            })
        }
        ("DescribeOrganizationConformancePackStatuses", Some(name)) => Ok(
            json!({"OrganizationConformancePackStatuses": [row(view.org_pack().summary(name).await?.ok_or_else(absent)?, name)]}),
        ),
        ("DescribeOrganizationConformancePackStatuses", None) => {
            let mut statuses = Vec::new();
            for Sighting { name, .. } in view.org_pack().summaries(None).await?.items {
                statuses.extend(view.org_pack().summary(&name).await?.map(|summary| row(summary, &name)));
            }
            Ok(json!({"OrganizationConformancePackStatuses": statuses}))
        }
        ("GetOrganizationConformancePackDetailedStatus", Some(name)) => {
            let mut rows = view.org_pack().rows(name, input["Filters"]["AccountId"].as_str(), call.token()).await?;
            rows.items.retain(|row| input["Filters"]["Status"].as_str().is_none_or(|status| status == row.status));
            listing("OrganizationConformancePackDetailedStatuses", rows, |each| row(each, name))
        }
        ("PutOrganizationConformancePack", Some(name)) => {
            let verb = if idle(simulator, call, name)? { Verb::Update } else { Verb::Create };
            let organization = simulator.world.read().unwrap().organization;
            simulator.begin(Deploy { verb, size: organization, ..simulator.scripted(call, Kind::OrgPack, name, name) });
            simulator.state().puts.insert(name.into(), input.clone());
            Ok(json!({"OrganizationConformancePackArn": view.org_pack().puts(Some(name), None).await?.items[0].arn}))
        }
        ("DeleteOrganizationConformancePack", Some(name)) => {
            idle(simulator, call, name)?.then_some(()).ok_or_else(absent)?;
            simulator.begin(Deploy::at(&call.place, Kind::OrgPack, name).lasting(1).then(Verb::Delete));
            Ok(json!({}))
        }
        ("ListTagsForResource", _) => Ok(json!({"Tags": []})),
        _ => Err(Refusal::unknown(call)),
    }
}

/// Whether the pack exists. A write while it is busy is refused.
fn idle(simulator: &Simulator, call: &Call, name: &str) -> Result<bool, Refusal> {
    let resource = Resource { place: call.place.clone(), kind: Kind::OrgPack, name: name.into() };
    match simulator.world.read().unwrap().living(&resource, call.at).last() {
        Some(last) if !last.is_over(call.at) => {
            Err(Refusal::new("ResourceInUseException", "an operation is in progress"))
        }
        last => Ok(last.is_some()),
    }
}
