//! Reads CloudWatch Logs and CloudTrail, under the caller's credentials. Both can hold secrets, so no function depends on
//! this crate.

use aws_sdk_cloudtrail::types::{LookupAttribute, LookupAttributeKey};
use aws_smithy_types::DateTime;
use deploywatch_aws::Session;
use deploywatch_aws::failure::Called;
use deploywatch_core::kinds::{Read, caller};
use deploywatch_core::{Fault, Logs, ReadError, Report, Time};

/// The most pages that one search reads. CloudTrail answers two calls a second, and a page of logs can be empty.
const MAX_PAGES: usize = 10;

/// Who began the deployment of `report`, if CloudTrail shows that. `session` is in the deployment's account and region.
pub async fn caller(session: &Session, report: &Report) -> Read<Option<String>> {
    const ACTION: &str = "cloudtrail:LookupEvents";
    let Some(began) = report.started_at else { return Ok(None) };
    let (window, instant) = (caller::window(began), |time: &Time| DateTime::from_millis(time.millis()));
    // A lookup takes one condition. By the service's name, it would return every read that a waiter has made.
    let writes =
        LookupAttribute::builder().attribute_key(LookupAttributeKey::ReadOnly).attribute_value("false").build();
    let writes = writes.map_err(|error| ReadError::new(Fault::Refused, ACTION, &error.to_string()))?;
    let call = aws_sdk_cloudtrail::Client::new(&session.config).lookup_events().lookup_attributes(writes);
    let mut pages = call.start_time(instant(window.start())).end_time(instant(window.end())).into_paginator().send();
    let mut starts = Vec::new();
    for _ in 0..MAX_PAGES {
        let Some(page) = pages.next().await else { break };
        let records = page.read(ACTION)?.events.into_iter().flatten().filter_map(|event| event.cloud_trail_event);
        starts.extend(records.filter_map(|record| caller::of_start(&serde_json::from_str(&record).ok()?, report)));
    }
    Ok(caller::nearest(starts.into_iter(), began))
}

/// The last `count` messages that were logged between two times, the oldest first.
pub async fn last_messages(
    session: &Session,
    logs: &Logs,
    (from, to): (Time, Time),
    count: usize,
) -> Read<Vec<String>> {
    let call = aws_sdk_cloudwatchlogs::Client::new(&session.config).filter_log_events().log_group_name(&logs.group);
    let call = call.set_log_stream_names(logs.stream.clone().map(|stream| vec![stream])).start_from_head(false);
    let mut pages = call.start_time(from.millis()).end_time(to.millis()).into_paginator().send();
    let mut events = Vec::new();
    for _ in 0..MAX_PAGES {
        let Some(page) = pages.next().await else { break };
        events.extend(page.read("logs:FilterLogEvents")?.events.into_iter().flatten());
        if events.len() >= count {
            break;
        }
    }
    // Within one millisecond, only the ids give the order.
    events.sort_by(|one, other| (one.timestamp, &one.event_id).cmp(&(other.timestamp, &other.event_id)));
    Ok(events.split_off(events.len().saturating_sub(count)).into_iter().filter_map(|event| event.message).collect())
}
