use async_trait::async_trait;
use deploywatch_aws::Publisher;
use deploywatch_callback::Callbacks;
use deploywatch_core::Report;
use deploywatch_core::prose::notice::Context;
use deploywatch_core::waiter::Answer;
use deploywatch_engine::{Error, Sender, Table};

pub struct Channels {
    pub publisher: Publisher,
    pub callbacks: Callbacks,
    /// The table that has the accounts' names.
    pub table: Table,
    /// The service's name and region.
    pub service: (String, String),
}

#[async_trait]
impl Sender for Channels {
    async fn to_topic(&self, report: &Report) -> Result<(), Error> {
        let names = self.table.account_names().await.unwrap_or_default();
        self.publisher.to_topic(report, &Context { names, service: Some(self.service.clone()) }).await
    }

    async fn to_bus(&self, report: &Report) -> Result<(), Error> {
        self.publisher.to_bus(report).await
    }

    async fn call_back(&self, waiter: &str, answer: &Answer) -> Result<(), Error> {
        self.callbacks.answer(waiter, answer).await
    }
}
