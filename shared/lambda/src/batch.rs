//! Partial batch responses, so that one bad message does not make SQS deliver the others again.

use aws_lambda_events::sqs::{SqsBatchResponse, SqsEvent};

/// Each message's id and body.
pub fn messages(event: SqsEvent) -> Vec<(String, String)> {
    event
        .records
        .into_iter()
        .map(|record| (record.message_id.unwrap_or_default(), record.body.unwrap_or_default()))
        .collect()
}

/// Asks for these messages to be delivered again.
pub fn failures(ids: impl IntoIterator<Item = String>) -> SqsBatchResponse {
    let mut response = SqsBatchResponse::default();
    ids.into_iter().for_each(|id| response.add_failure(id));
    response
}
