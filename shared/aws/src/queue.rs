//! The SQS queues: the inbox, the timers, and their dead-letter queues.

use std::time::Duration;

use async_trait::async_trait;
use aws_sdk_sqs::Client;
use aws_sdk_sqs::types::{MessageAttributeValue, QueueAttributeName};
use deploywatch_core::pace;
use deploywatch_core::waiter::Registration;
use deploywatch_engine::{Error, Read, Registrar, Timer, Wake};

use crate::Session;
use crate::failure::Called;

/// The longest delay that SQS allows, in seconds.
const LONGEST_DELAY: u64 = 900;
/// A message that is being moved stays hidden for this many seconds.
const MOVING: i32 = 60;
const SEND: &str = "sqs:SendMessage";

#[derive(Clone, Debug)]
pub struct Queue {
    client: Client,
    url: String,
}

impl Queue {
    pub fn new(session: &Session, url: &str) -> Self {
        Self { client: Client::new(&session.config), url: url.into() }
    }

    /// Finds a queue by name. Returns `None` if there is none.
    pub async fn named(session: &Session, name: &str) -> Read<Option<Self>> {
        let client = Client::new(&session.config);
        let absent = |code: &str, _: &str| code.ends_with("NonExistentQueue") || code == "QueueDoesNotExist";
        let found = client.get_queue_url().queue_name(name).send().await.unless("sqs:GetQueueUrl", absent);
        Ok(found?.and_then(|found| found.queue_url).map(|url| Self { client, url }))
    }

    pub fn url(&self) -> &str {
        &self.url
    }

    /// Another queue, on the same client.
    #[must_use]
    pub fn beside(&self, url: &str) -> Self {
        Self { client: self.client.clone(), url: url.into() }
    }

    pub async fn post(&self, body: &str, delay: Duration) -> Result<(), Error> {
        let delay = i32::try_from(pace::queue_seconds(delay).min(LONGEST_DELAY)).ok();
        self.client
            .send_message()
            .queue_url(&self.url)
            .message_body(body)
            .set_delay_seconds(delay)
            .send()
            .await
            .done(SEND)
            .map(drop)
    }

    /// Sends a message to this dead-letter queue, with the reason as an attribute.
    pub async fn dead_letter(&self, body: &str, reason: &str) -> Result<(), Error> {
        let reason = MessageAttributeValue::builder().data_type("String").string_value(reason).build();
        let reason = reason.map_err(|error| Error::Refused(error.to_string()))?;
        let call =
            self.client.send_message().queue_url(&self.url).message_body(body).message_attributes("reason", reason);
        call.send().await.done(SEND).map(drop)
    }

    /// The approximate number of messages in the queue.
    pub async fn depth(&self) -> Result<u64, Error> {
        let name = QueueAttributeName::ApproximateNumberOfMessages;
        let call = self.client.get_queue_attributes().queue_url(&self.url).attribute_names(name.clone());
        let attributes = call.send().await.done("sqs:GetQueueAttributes")?.attributes.unwrap_or_default();
        Ok(attributes.get(&name).and_then(|depth| depth.parse().ok()).unwrap_or(0))
    }

    /// Moves the messages that `movable` accepts, each sent before it is deleted. Returns how many moved and how many stay.
    pub async fn move_to(&self, other: &Self, movable: impl Fn(&str) -> bool) -> Result<(u64, u64), Error> {
        // The number of moves is limited, because a message that still fails comes back to this queue.
        let most = self.depth().await? + 10;
        let (mut moved, mut staying) = (0, Vec::new());
        while moved + (staying.len() as u64) < most {
            let call = self
                .client
                .receive_message()
                .queue_url(&self.url)
                .max_number_of_messages(10)
                .visibility_timeout(MOVING);
            let messages =
                call.wait_time_seconds(1).send().await.done("sqs:ReceiveMessage")?.messages.unwrap_or_default();
            if messages.is_empty() {
                break;
            }
            for message in messages {
                let Some(body) = message.body.filter(|body| movable(body)) else {
                    staying.push(message.receipt_handle);
                    continue;
                };
                other.post(&body, Duration::ZERO).await?;
                let call = self.client.delete_message().queue_url(&self.url).set_receipt_handle(message.receipt_handle);
                call.send().await.done("sqs:DeleteMessage")?;
                moved += 1;
            }
        }
        for receipt in &staying {
            let call = self.client.change_message_visibility().queue_url(&self.url).set_receipt_handle(receipt.clone());
            call.visibility_timeout(0).send().await.done("sqs:ChangeMessageVisibility")?;
        }
        Ok((moved, staying.len() as u64))
    }
}

#[async_trait]
impl Timer for Queue {
    async fn send(&self, wake: &Wake, delay: Duration) -> Result<(), Error> {
        self.post(&serde_json::to_string(wake).unwrap_or_default(), delay).await
    }
}

#[async_trait]
impl Registrar for Queue {
    async fn register(&self, registration: &Registration) -> Result<(), Error> {
        self.post(&deploywatch_events::encode(registration), Duration::ZERO).await
    }
}
