//! Answers Step Functions tasks and CloudFormation custom resources.
//!
//! A task token or a response URL lets its holder forge the answer. So no type here has `Debug`, no error
//! quotes one, and they are stored in a table that clients cannot read.

mod custom_resource;
mod task;

use deploywatch_aws::Session;
use deploywatch_core::waiter::Answer;
use deploywatch_engine::{Error, Key, Record, Table};
use serde::{Deserialize, Serialize};

pub use custom_resource::{Origins, Reply, Response};
pub use task::Outcome;

/// Where a waiter's answer is to go.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Callback {
    Task { token: String },
    CustomResource(Reply),
}

impl Record for Callback {}

/// Stores callbacks, and sends their answers.
pub struct Callbacks {
    pub vault: Table,
    pub origins: Origins,
    pub session: Session,
}

impl Callbacks {
    /// Stores a waiter's callback. Storing the same one again does no harm.
    pub async fn keep(&self, waiter: &str, callback: &Callback) -> Result<(), Error> {
        match self.vault.save(Key::callback(waiter), 0, callback).await {
            Err(Error::Conflict) => Ok(()),
            saved => saved,
        }
    }

    pub async fn answer(&self, waiter: &str, answer: &Answer) -> Result<(), Error> {
        let answer = &mut answer.clone();
        self.vault.restore_outputs(waiter, &mut answer.report).await?;
        let stored = self.vault.load::<Callback>(&Key::callback(waiter)).await?;
        match stored.ok_or_else(|| Error::Gone(format!("the callback of waiter {waiter} has expired")))?.record {
            Callback::Task { token } => task::send(&self.session, &token, Outcome::of(answer)).await,
            Callback::CustomResource(reply) => reply.send(&self.origins, &Response::of(answer)).await,
        }
    }
}
