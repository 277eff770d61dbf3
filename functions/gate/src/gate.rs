//! What the gate's four kinds of caller share: checking a question, registering its waiter, and waiting for it.

use std::sync::Arc;
use std::time::Duration;

use deploywatch_callback::{Callback, Callbacks};
use deploywatch_core::waiter::{Answer, Ask, Question, Registration};
use deploywatch_core::{Place, Time, text};
use deploywatch_engine::Error::Gone;
use deploywatch_engine::{Client, Engine};
use lambda_runtime::Error;
use serde_json::{Map, Value};

pub type Fields = Map<String, Value>;

pub struct Gate {
    pub engine: Engine,
    pub callbacks: Callbacks,
    pub home: Place,
    /// The name of the Lambda function that runs this code.
    pub function: String,
}

/// Removes a field, however its key is spelled.
pub fn remove_field(fields: &mut Fields, key: &str) -> Option<Value> {
    let written = fields.keys().find(|written| text::folded(written) == text::folded(key))?.clone();
    fields.remove(&written)
}

impl Gate {
    pub fn now(&self) -> Time {
        self.engine.table.now()
    }

    /// Parses a question. One that does not say which operation it means is refused, because an earlier deploy could
    /// answer it.
    pub fn ask(&self, question: &Question) -> Result<Ask, String> {
        let ask = question.ask(&self.home, self.now())?;
        let problem = "a gate needs a selector, so that it cannot pass on an earlier deploy: give since, operation or for, or set latest to true if an earlier deploy may count";
        question.has_selector().then_some(ask).ok_or_else(|| problem.into())
    }

    /// The waiter's id is derived from the caller's request id, so that a repeated invocation registers no second
    /// waiter.
    pub fn registration(ask: Ask, request: &str) -> Registration {
        Registration { id: ask.resource.deployment_id(request), ask }
    }

    /// Registers a waiter. Its callback is stored first, because the answer may come at once.
    pub async fn register(&self, registration: &Registration, callback: &Callback) -> Result<(), Error> {
        self.callbacks.keep(&registration.id, callback).await?;
        Ok(self.engine.register(registration, true).await?)
    }

    /// The answer, if it comes within `patience`.
    pub async fn wait(&self, registration: &Registration, patience: Duration) -> Option<Answer> {
        let client = Client::new(self.engine.table.clone(), Arc::new(self.engine.clone()));
        tokio::time::timeout(patience, client.wait(registration, &|_| {})).await.ok()
    }

    /// Finds a waiter that an earlier invocation registered.
    pub async fn resume(&self, id: &str) -> Result<(Registration, Option<String>), deploywatch_engine::Error> {
        let waiter = self
            .engine
            .table
            .waiter(id)
            .await?
            .ok_or_else(|| Gone("there is no such waiter: its id is wrong, or its record has expired".into()))?;
        Ok((Registration { id: waiter.id, ask: waiter.ask }, waiter.progress.map(|report| report.summary)))
    }
}
