//! Structured logs and embedded metrics.

use std::io::Write;

use deploywatch_engine::{Clock, SystemClock};
use lambda_runtime::tracing::subscriber::{self, EnvFilter};
use serde_json::{Map, Value, json};

/// Starts JSON logging. The level is fixed, because at lower levels the runtime and the SDK log whole payloads,
/// including task tokens.
pub(crate) fn start_logging() {
    let filter = EnvFilter::new("warn,deploywatch=info");
    subscriber::fmt().json().flatten_event(true).with_span_list(false).with_env_filter(filter).init();
}

/// Emits the counts that are not zero. CloudWatch charges for a metric only in the hours in which it has values.
pub fn count(counts: &[(&str, usize)]) {
    measure(&counts.iter().copied().filter(|(_, count)| *count > 0).collect::<Vec<_>>());
}

/// Emits values, also zeros, in CloudWatch's embedded metric format, which needs a log line of its own.
pub fn measure(counts: &[(&str, usize)]) {
    if counts.is_empty() {
        return;
    }
    let metrics: Vec<Value> = counts.iter().map(|(name, _)| json!({"Name": name, "Unit": "Count"})).collect();
    let directive = json!({"Namespace": "deploywatch", "Dimensions": [["Service"]], "Metrics": metrics});
    let mut line: Map<String, Value> = counts.iter().map(|(name, count)| ((*name).into(), json!(count))).collect();
    line.insert("Service".into(), json!(crate::optional("SERVICE")));
    line.insert("_aws".into(), json!({"Timestamp": SystemClock(0).now().millis(), "CloudWatchMetrics": [directive]}));
    let _ = writeln!(std::io::stdout(), "{}", Value::Object(line));
}
