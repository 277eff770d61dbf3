//! One batch from the inbox. Hints on one resource are merged into one write.

use std::collections::BTreeMap;

use aws_lambda_events::sqs::{SqsBatchResponse, SqsEvent};
use deploywatch_aws::Queue;
use deploywatch_core::{Hint, Place, Resource};
use deploywatch_engine::{Engine, Error};
use deploywatch_events::{Malformed, Message};
use deploywatch_lambda::{count, failures, messages};
use futures::future::{OptionFuture, join_all};
use tokio::sync::Mutex;

pub struct Inbox {
    pub engine: Engine,
    pub home: Place,
    pub dead_letters: Queue,
}

fn hints(message: &Result<Message, Malformed>) -> &[Hint] {
    if let Ok(Message::Hints(hints)) = message { hints } else { &[] }
}

fn awaited(message: &Result<Message, Malformed>) -> Option<&Resource> {
    if let Ok(Message::Register(registration)) = message { Some(&registration.ask.resource) } else { None }
}

impl Inbox {
    pub async fn handle_batch(&self, batch: SqsEvent) -> SqsBatchResponse {
        let batch = messages(batch);
        let decoded: Vec<_> = batch.iter().map(|(_, body)| deploywatch_events::decode(body, &self.home)).collect();
        let hinted = self.engine.hint(decoded.iter().flat_map(hints).cloned().collect());
        // Waiters on one resource are registered one at a time, because their conditional writes would conflict.
        let turns: BTreeMap<_, Mutex<()>> =
            decoded.iter().filter_map(awaited).map(|one| (one, Mutex::new(()))).collect();
        let others = join_all(batch.iter().zip(&decoded).map(|((id, body), message)| {
            let turn = awaited(message).and_then(|resource| turns.get(resource));
            async move {
                let _held = OptionFuture::from(turn.map(Mutex::lock)).await;
                self.handle(id, body, message).await
            }
        }));
        let (unhinted, results) = tokio::join!(hinted, others);
        count(&[("Malformed", decoded.iter().filter(|message| message.is_err()).count())]);

        let failed = batch.into_iter().zip(&decoded).zip(results).filter_map(|(((id, _), message), result)| {
            let error = result
                .err()
                .or_else(|| hints(message).iter().find_map(|hint| unhinted.get(&hint.resource).cloned()))?;
            tracing::warn!(id, %error, "a message will be tried again");
            Some(id)
        });
        failures(failed)
    }

    async fn handle(&self, id: &str, body: &str, message: &Result<Message, Malformed>) -> Result<(), Error> {
        match message {
            Ok(Message::Hints(_)) => Ok(()),
            Ok(Message::Heartbeat(place)) => self.engine.heartbeat(place.clone()).await,
            Ok(Message::Register(registration)) => self.engine.register(registration, false).await,
            Ok(Message::SignalTest(sample)) => self.engine.send_sample(sample).await,
            Err(why) => {
                tracing::warn!(id, %why, "a malformed message is moved to the dead-letter queue");
                self.dead_letters.dead_letter(body, &why.to_string()).await
            }
        }
    }
}
