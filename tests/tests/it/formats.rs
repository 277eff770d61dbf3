//! What a release stored must open, whole, in every later one. The files in `tests/fixtures/formats` never change.

use std::collections::BTreeSet;
use std::sync::Arc;

use deploywatch_callback::Callback;
use deploywatch_core::Deployment;
use deploywatch_core::release::{Runner, Tracker};
use deploywatch_core::track::discovery::{ListingPauses, Watermark};
use deploywatch_core::track::{Budget, Ledger, Schedule, SharedListing};
use deploywatch_engine::records::{Heartbeat, OutboxEntry, WaiterRecord};
use deploywatch_engine::{Error, Item, Key, MemoryStore, Record, Store, SystemClock, Table};

use crate::common::*;

/// Stores `body`, reads it as an `R`, and returns what would be written back.
async fn reopened<R: Record>(format: u32, body: &Value) -> Result<Value, Error> {
    let (store, key) = (Arc::new(MemoryStore::default()), Key { partition: "any".into(), sort: "any".into() });
    let body = body.to_string();
    let item = Item { key: key.clone(), version: 1, format, body, index: None, fresh: false, expires: Time::MAX };
    store.commit(vec![item]).await?;
    let stored = Table::new(store, Arc::new(SystemClock(0))).load::<R>(&key).await?;
    Ok(serde_json::to_value(stored.unwrap().record).unwrap())
}

/// Fields may have been added since, and none lost or changed.
fn holds(now: &Value, then: &Value) -> bool {
    match (now, then) {
        (Value::Object(now), Value::Object(then)) => {
            then.iter().all(|(name, then)| now.get(name).is_some_and(|now| holds(now, then)))
        }
        (Value::Array(now), Value::Array(then)) => {
            now.len() == then.len() && now.iter().zip(then).all(|(now, then)| holds(now, then))
        }
        _ => now == then,
    }
}

fn fixture(name: &str) -> Vec<Value> {
    let items = std::fs::read_to_string(root().join("tests/fixtures/formats").join(name)).unwrap();
    items.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// `1.jsonl` was written by commit 27e3374, and `1-f29f370.jsonl` by that commit.
#[tokio::test]
async fn every_item_of_format_1_opens_whole() {
    let items = [fixture("1.jsonl"), fixture("1-f29f370.jsonl")].concat();
    for item in &items {
        let body = &item["body"];
        let now = match item["record"].as_str().unwrap() {
            "schedule" => reopened::<Schedule>(1, body).await,
            "ledger" => reopened::<Ledger>(1, body).await,
            "deployment" => reopened::<Deployment>(1, body).await,
            "signal" | "callback" => reopened::<OutboxEntry>(1, body).await,
            "waiter" => reopened::<WaiterRecord>(1, body).await,
            "tracker" => reopened::<Tracker>(1, body).await,
            "runner" => reopened::<Runner>(1, body).await,
            "survey" => reopened::<Watermark>(1, body).await,
            "pauses" => reopened::<ListingPauses>(1, body).await,
            "heartbeat" => reopened::<Heartbeat>(1, body).await,
            "budget" => reopened::<Budget>(1, body).await,
            "crowd" => reopened::<SharedListing>(1, body).await,
            "vault" => reopened::<Callback>(1, body).await,
            other => panic!("no record is called {other}"),
        };
        assert!(now.as_ref().is_ok_and(|now| holds(now, body)), "{item}\nbecame {now:?}");
    }
    let records: BTreeSet<_> = items.iter().map(|item| item["record"].as_str()).collect();
    let memo_fields: BTreeSet<_> =
        items.iter().filter_map(|item| item["body"]["memo"].as_object()).flat_map(|memo| memo.keys()).collect();
    assert_eq!((records.len(), memo_fields.len()), (14, 12));
}

#[tokio::test]
async fn an_item_of_a_later_format_is_refused() {
    let refused = reopened::<Budget>(u32::MAX, &serde_json::json!({})).await.unwrap_err();
    assert!(refused.to_string().contains("needs an upgrade"), "{refused}");
}
