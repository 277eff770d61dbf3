//! `redrive`: retries the messages and deliveries that the service gave up on, once their cause is fixed.

use std::time::Duration;

use deploywatch_core::prose::Tone;
use deploywatch_core::text::count;
use deploywatch_engine::{Timer, Wake};
use serde_json::json;

use crate::args::Global;
use crate::stop::Stop;
use crate::{connect, output};

pub async fn redrive(global: &Global) -> Result<u8, Stop> {
    let connection = connect::to_service(global, "redrive").await?;
    let service = connection.service.as_ref().ok_or("redrive needs a service")?;
    let timers = service.queue("timers").await?;
    // A malformed message would only fail again, so it stays in the dead-letter queue.
    let is_message = |body: &str| deploywatch_events::decode(body, &connection.home).is_ok();
    let events = service.queue("inbox-dead").await?.move_to(&service.inbox, is_message).await?;
    let alarms =
        service.queue("timers-dead").await?.move_to(&timers, |body| serde_json::from_str::<Wake>(body).is_ok()).await?;
    let revived = connection.client.table.given_up().await?.len() as u64;
    if revived > 0 {
        timers.send(&Wake::Redrive, Duration::ZERO).await?;
    }

    let (replayed, malformed) = (events.0 + alarms.0, events.1 + alarms.1);
    if global.json {
        output::json(&json!({"schema_version": 1, "replayed": replayed, "malformed": malformed, "revived": revived}));
    } else {
        let done =
            format!("replayed {}; {} will be tried again", count(replayed, "dead letter"), count(revived, "signal"));
        let left = (malformed > 0).then(|| {
            format!(
                "left {} in the dead-letter queues: read them there, then purge",
                count(malformed, "malformed message")
            )
        });
        output::lines(
            &[(Tone::Good, done)].into_iter().chain(left.map(|left| (Tone::Warning, left))).collect::<Vec<_>>(),
        );
    }
    Ok(0)
}
