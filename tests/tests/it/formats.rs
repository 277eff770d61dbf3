//! What a release stored must open, whole, in every later one. The files in `tests/fixtures/formats` never change.

use std::sync::Arc;

use deploywatch_callback::Callback;
use deploywatch_core::Time;
use deploywatch_core::survey::Watermark;
use deploywatch_core::track::{Budget, Deployment, Ledger, Schedule};
use deploywatch_engine::records::{OutboxEntry, WaiterRecord};
use deploywatch_engine::{Error, Item, Key, MemoryStore, Record, Store, SystemClock, Table};
use deploywatch_tests::bed::root;
use serde_json::Value;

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

#[tokio::test]
async fn every_item_of_format_1_opens_whole() {
    let items = std::fs::read_to_string(root().join("tests/fixtures/formats/1.jsonl")).unwrap();
    for item in items.lines().map(|line| serde_json::from_str::<Value>(line).unwrap()) {
        let body = &item["body"];
        let now = match item["record"].as_str().unwrap() {
            "schedule" => reopened::<Schedule>(1, body).await,
            "ledger" => reopened::<Ledger>(1, body).await,
            "deployment" => reopened::<Deployment>(1, body).await,
            "signal" | "callback" => reopened::<OutboxEntry>(1, body).await,
            "waiter" => reopened::<WaiterRecord>(1, body).await,
            "survey" => reopened::<Watermark>(1, body).await,
            "budget" => reopened::<Budget>(1, body).await,
            "vault" => reopened::<Callback>(1, body).await,
            other => panic!("no record is called {other}"),
        };
        assert!(now.as_ref().is_ok_and(|now| holds(now, body)), "{item}\nbecame {now:?}");
    }
    assert!(items.lines().count() > 30);
}

#[tokio::test]
async fn an_item_of_a_later_format_is_refused() {
    let refused = reopened::<Budget>(u32::MAX, &serde_json::json!({})).await.unwrap_err();
    assert!(refused.to_string().contains("needs an upgrade"), "{refused}");
}
