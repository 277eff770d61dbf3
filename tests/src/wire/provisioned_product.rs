//! Service Catalog. Somebody other than the caller has provisioned every product.

use deploywatch_core::kinds::provisioned_product::{Api, Record};
use deploywatch_engine::Page;
use serde_json::{Value, json};

use super::Simulator;
use super::protocol::{Call, Refusal, Served, epoch};

fn record(record: Record) -> Value {
    let errors = record.errors.into_iter().map(|(code, text)| json!({"Code": code, "Description": text}));
    json!({"RecordId": record.id, "ProvisioningArtifactId": record.artifact, "ProvisionedProductId": record.product_id,
        "ProvisionedProductName": record.product_name, "RecordType": record.record_type, "Status": record.status,
        "CreatedTime": epoch(record.created), "UpdatedTime": epoch(record.updated),
        "ProvisionedProductType": if record.is_of_stack_set { "CFN_STACKSET" } else { "CFN_STACK" },
        "RecordErrors": errors.collect::<Value>()})
}

fn listing<T>(name: &str, page: Page<T>, show: impl FnMut(T) -> Value) -> Value {
    json!({name: page.items.into_iter().map(show).collect::<Value>(), "NextPageToken": page.next})
}

pub async fn serve(simulator: &Simulator, call: &Call) -> Served {
    let (view, token) = (simulator.view(&call.place), call.token());
    let absent = || Refusal::new("ResourceNotFoundException", "It was not found.");
    let sees_account = call.input["AccessLevelFilter"]["Key"] == "Account";
    match call.action.as_str() {
        "DescribeProvisionedProduct" => {
            let found = view.product(&[call.text("Id"), call.text("Name")].concat()).await?.ok_or_else(absent)?;
            Ok(json!({"ProvisionedProductDetail": {"Id": found.id, "Name": found.name, "Status": found.status,
                "CreatedTime": epoch(found.created), "LastProvisioningRecordId": found.last_record}}))
        }
        "ScanProvisionedProducts" | "ListRecordHistory" if !sees_account => Ok(json!({})),
        "ScanProvisionedProducts" => {
            Ok(listing("ProvisionedProducts", view.product_names(token).await?, |name| json!({"Name": name})))
        }
        "ListRecordHistory" => Ok(listing(
            "RecordDetails",
            view.records(call.input["SearchFilter"]["Value"].as_str(), token).await?,
            record,
        )),
        "DescribeRecord" => {
            let (found, outputs) = view.record(call.text("Id"), token).await?.ok_or_else(absent)?;
            let mut answer =
                listing("RecordOutputs", outputs, |(key, value)| json!({"OutputKey": key, "OutputValue": value}));
            answer["RecordDetail"] = record(found);
            Ok(answer)
        }
        "ListStackInstancesForProvisionedProduct" => Ok(listing(
            "StackInstances",
            view.instances(call.text("ProvisionedProductId"), token).await?,
            |each| json!({"Account": each.account, "Region": each.region, "StackInstanceStatus": each.status}),
        )),
        _ => Err(Refusal::unknown(call)),
    }
}
