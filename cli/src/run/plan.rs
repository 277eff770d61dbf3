//! What `run` does for a Terraform plan, before its command and after it.

use std::sync::Arc;

use deploywatch_aws::Connection;
use deploywatch_core::waiter::Definition;
use deploywatch_terraform::{Apply, Caller, Ending};

use crate::child::Ended;
use crate::destination::Destination;
use crate::stop::Stop;
use crate::terraform::{self, Tainted};

pub struct PlanRun {
    apply: Apply,
    /// It is known once [`Self::connect`] has run.
    caller: Caller,
    /// Whether the providers get other credentials than the command's environment has.
    changes_credentials: bool,
}

impl PlanRun {
    pub fn new(apply: Apply, changes_credentials: bool) -> Self {
        Self { apply, caller: Caller::default(), changes_credentials }
    }

    /// Connects, and refuses a plan that would replace a healthy resource for its taint, unless `allowed` has its address.
    pub async fn connect(&mut self, destination: &Destination, allowed: &[String]) -> Result<Arc<Connection>, Stop> {
        let (connection, mut caller) = terraform::connect(&destination.global, &self.apply, Some(destination)).await?;
        caller.own.account.take_if(|_| self.changes_credentials);
        let (healthy, unread): (Vec<Tainted>, Vec<Tainted>) =
            terraform::read_tainted(&connection, &self.apply, &caller, allowed)
                .await
                .into_iter()
                .partition(|each| each.error.is_none());
        if !healthy.is_empty() {
            let refusal = |each: &Tainted| format!("{}: {}. {}.", each.member.address, Tainted::PROBLEM, each.remedy());
            return Err(healthy.iter().map(refusal).collect::<Vec<_>>().join(" ").into());
        }
        if let Some(Tainted { member, error: Some(error) }) = unread.first() {
            return Err(Stop::CannotObserve(format!(
                "{} is tainted, and its health cannot be read: {error}. Give --allow-replace with its address to replace it",
                member.address
            )));
        }
        self.caller = caller;
        Ok(connection)
    }

    pub fn release_before(&self) -> Definition {
        self.apply.release_before(&self.caller)
    }

    /// Reads the state, unless the user has interrupted the command and so wants to exit.
    pub async fn release_after(&mut self, ended: &Ended) -> Definition {
        if ended.signal.is_some() {
            return self.release_before();
        }
        let error = terraform::read_states(&mut self.apply).await;
        let ending = if ended.failure().is_some() { Ending::Failed } else { Ending::Succeeded };
        self.apply.release_after(&self.caller, ending, error)
    }
}
