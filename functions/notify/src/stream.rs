//! One batch from the table's stream, or the minute's sweep.

use aws_lambda_events::streams::{DynamoDbBatchItemFailure, DynamoDbEventResponse};
use deploywatch_engine::{Backlog, Delivery, Error, Key, Outbox};
use deploywatch_lambda::{count, measure};
use futures::future::join_all;
use serde_json::Value;

pub async fn handle(outbox: &Outbox, event: Value) -> Result<DynamoDbEventResponse, lambda_runtime::Error> {
    let mut response = DynamoDbEventResponse::default();
    let Some(records) = event.get("Records").and_then(Value::as_array) else {
        report(&outbox.sweep().await?);
        // These are emitted even when they are zero, so that their absence tells the alarms that this function is dead.
        let Backlog { oldest, given_up } = outbox.table.backlog().await?;
        let seconds = usize::try_from(oldest.as_secs()).unwrap_or(usize::MAX);
        measure(&[("OldestUndeliveredSeconds", seconds), ("GivenUpDeliveries", given_up)]);
        return Ok(response);
    };
    let results = join_all(records.iter().map(|record| deliver(outbox, record))).await;
    report(&results);
    // If a channel refuses a delivery, the stream record still succeeds. The sweep retries the entry, and a failed
    // record would block its shard.
    for (record, _) in records.iter().zip(&results).filter(|(_, result)| result.is_err()) {
        let mut failure = DynamoDbBatchItemFailure::default();
        failure.item_identifier = record.pointer("/dynamodb/SequenceNumber").and_then(Value::as_str).map(Into::into);
        response.batch_item_failures.push(failure);
    }
    Ok(response)
}

/// Delivers the entry that a stream record names. Only the key is used, because the item in the table says which
/// channels are left.
async fn deliver(outbox: &Outbox, record: &Value) -> Result<Delivery, Error> {
    let text = |name: &str| Some(record.pointer(&format!("/dynamodb/Keys/{name}/S"))?.as_str()?.to_owned());
    match text("pk").zip(text("sk")).filter(|_| record.pointer("/dynamodb/NewImage/fresh").is_some()) {
        Some((partition, sort)) => outbox.deliver(&Key { partition, sort }).await,
        None => Ok(Delivery::Nothing),
    }
}

fn report(results: &[Result<Delivery, Error>]) {
    for error in results.iter().filter_map(|result| result.as_ref().err()) {
        tracing::warn!(%error, "the delivery of a signal or callback will be tried again");
    }
    let number = |delivery: Delivery| results.iter().filter(|result| **result == Ok(delivery)).count();
    count(&[
        ("Delivered", number(Delivery::Made)),
        ("Postponed", number(Delivery::Postponed)),
        ("GivenUp", number(Delivery::GivenUp)),
        ("Discarded", number(Delivery::Discarded)),
    ]);
}
