//! Handles one batch of timer messages. They run concurrently, so that an unreachable account delays no other.

use aws_lambda_events::sqs::{SqsBatchResponse, SqsEvent};
use deploywatch_engine::{ApiProvider, Engine, Error, Wake, Work};
use deploywatch_lambda::{count, failures, messages};
use futures::future::join_all;

pub async fn handle(engine: &Engine, provider: &dyn ApiProvider, batch: SqsEvent) -> SqsBatchResponse {
    let wake = |(id, body): (String, String)| async move {
        let work = match serde_json::from_str::<Wake>(&body) {
            Ok(wake) => engine.on_wake(&wake, provider).await,
            Err(_) => Err(Error::Refused("this version cannot read the timer message".into())),
        };
        work.inspect_err(|error| tracing::warn!(id, %error, "a message will be tried again")).map_err(|_| id)
    };
    let results = join_all(messages(batch).into_iter().map(wake)).await;
    let sum = |part: fn(&Work) -> u32| results.iter().flatten().map(|work| part(work) as usize).sum();
    count(&[
        ("Looks", sum(|work| work.looks)),
        ("FailedLooks", sum(|work| work.failed_looks)),
        ("UnstoredLooks", sum(|work| work.unstored_looks)),
        ("FailedListings", sum(|work| work.failed_listings)),
        ("UnreadableSchedules", sum(|work| work.unreadable)),
        ("ReadCalls", sum(|work| work.calls)),
        ("OverdueLooks", sum(|work| work.overdue)),
    ]);
    failures(results.into_iter().filter_map(Result::err))
}
