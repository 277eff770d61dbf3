//! One contract, for the store in memory and for DynamoDB.

use aws_config::{BehaviorVersion, Region, SdkConfig};
use aws_credential_types::Credentials;
use aws_credential_types::provider::SharedCredentialsProvider;
use deploywatch_aws::{DynamoStore, Session};
use deploywatch_engine::{Error, Index, Item, Key, MemoryStore, Span, Store};
use deploywatch_tests::bed::SERVICE;

use crate::common::*;

/// The SDK in this process, at a loopback endpoint.
pub fn session(url: &str) -> Session {
    let keys = SharedCredentialsProvider::new(Credentials::new("test", "test", None, None, "test"));
    let config = SdkConfig::builder().behavior_version(BehaviorVersion::latest()).region(Region::new(REGION));
    Session { config: config.endpoint_url(url).credentials_provider(keys).build(), usual_region: None }
}

pub fn block_on<T>(work: impl Future<Output = T>) -> T {
    tokio::runtime::Runtime::new().unwrap().block_on(work)
}

fn item(sort: &str, version: u64, moment: Option<i64>) -> Item {
    Item {
        key: Key { partition: "contract".into(), sort: sort.into() },
        version,
        format: 1,
        body: format!("é \u{1} {version}"),
        index: moment.map(|at| Index {
            lane: "contract#0".into(),
            at: Time::from_millis(at),
            brief: Some(sort.into()),
        }),
        fresh: false,
        expires: Time::MAX,
    }
}

async fn contract(store: &dyn Store) {
    let version = async |sort: &str| store.get(&item(sort, 0, None).key).await.unwrap().map(|found| found.version);
    assert_eq!(version("a").await, None);
    assert_eq!(store.commit(vec![item("a", 2, None)]).await, Err(Error::Conflict), "a version cannot be skipped");
    let whole = Item { fresh: true, ..item("a", 1, Some(5)) };
    store.commit(vec![whole.clone()]).await.unwrap();
    assert_eq!(store.get(&whole.key).await.unwrap(), Some(whole.clone()));
    assert_eq!(store.commit(vec![whole]).await, Err(Error::Conflict), "a second writer loses");

    assert_eq!(store.commit(vec![item("b", 1, None), item("a", 3, None)]).await, Err(Error::Conflict));
    assert_eq!(version("b").await, None, "a transaction writes all or nothing");
    store.commit(vec![item("b", 1, None), item("a", 2, None)]).await.unwrap();
    let racers = (0..12).map(|racer| {
        store.commit([item("a", 3, None)].into_iter().chain((racer % 2 == 0).then(|| item("b", 2, None))).collect())
    });
    assert_eq!(futures::future::join_all(racers).await.iter().filter(|raced| raced.is_ok()).count(), 1);

    store.commit((1..=5).map(|n| item(&format!("n#{n}"), 1, Some(n * 10))).collect()).await.unwrap();
    let sorts: Vec<String> =
        store.query("contract", "n#").await.unwrap().into_iter().map(|found| found.key.sort).collect();
    assert_eq!(sorts, ["n#1", "n#2", "n#3", "n#4", "n#5"]);
    for (newest_first, wanted) in [(false, "n#1 n#2 | n#3 n#4 | "), (true, "n#4 n#3 | n#2 n#1 | ")] {
        // The first item left the index when it was written without an index entry.
        let mut span = Span {
            lane: "contract#0".into(),
            from: Time::EPOCH,
            to: Time::from_millis(40),
            newest_first,
            after: None,
            limit: 2,
        };
        let mut pages = Vec::new();
        for _ in 0..3 {
            let mut entries = store.entries(&span).await.unwrap();
            pages.push(entries.iter().map(|entry| entry.index.brief.clone().unwrap()).collect::<Vec<_>>().join(" "));
            span.after = entries.pop();
        }
        assert_eq!(pages.join(" | "), wanted);
    }
}

#[test]
fn memory_keeps_the_contract() {
    block_on(contract(&MemoryStore::default()));
}

#[test]
fn dynamodb_keeps_the_contract() {
    let url = &Bed::shared().api.url;
    block_on(async { contract(&DynamoStore::new(&session(url), SERVICE)).await });
}
