//! A deployed service, as its clients find it: the template names the table and the queues after the stack.

use std::sync::Arc;
use std::time::Duration;

use deploywatch_core::kinds::Target;
use deploywatch_core::{Kind, Place};
use deploywatch_engine::{Client, Clock, Error, Table};

use crate::failure::plumbing;
use crate::retry::persist;
use crate::{DynamoStore, Queue, Session};

#[derive(Clone, Debug)]
pub struct Service {
    pub name: String,
    /// The service's account and region.
    pub place: Place,
    pub inbox: Queue,
    session: Session,
}

impl Service {
    /// `stack` is the name or the ARN of the service's stack, and `account` is the session's. A name is looked
    /// for in the session's region, and then in the one that the environment gives.
    pub async fn find(session: &Session, stack: &str, account: &str, patience: Duration) -> Result<Self, Error> {
        let target =
            Target::parse(Kind::Stack, stack).map_err(|error| Error::Refused(format!("the service: {error}")))?;
        if let Some(hub) = target.account.filter(|hub| hub != account) {
            return Err(Error::Refused(format!(
                "the service is in account {hub}, not {account}: give a service role there"
            )));
        }
        let mut regions: Vec<&str> = match &target.region {
            Some(region) => vec![region],
            None => session.region().into_iter().chain(session.usual_region.as_deref()).collect(),
        };
        regions.dedup();
        let (name, inbox) = (target.name.clone(), format!("{}-inbox", target.name));
        for &region in &regions {
            let (session, place) =
                (session.in_region(region), Place { account: account.into(), region: region.into() });
            if let Some(inbox) = persist(patience, || Queue::named(&session, &inbox)).await.map_err(|e| plumbing(&e))? {
                return Ok(Self { name, place, inbox, session });
            }
        }
        Err(Error::Refused(format!(
            "there is no service {name} in {}: no queue is named {inbox}",
            regions.join(" or ")
        )))
    }

    /// The session that reaches the service, in the service's region.
    pub fn session(&self) -> &Session {
        &self.session
    }

    /// One of the service's queues. `role` is `timers`, `inbox-dead` or `timers-dead`.
    pub async fn queue(&self, role: &str) -> Result<Queue, Error> {
        let name = format!("{}-{role}", self.name);
        let queue = Queue::named(&self.session, &name).await.map_err(|error| plumbing(&error))?;
        queue.ok_or_else(|| Error::Refused(format!("no queue is named {name}")))
    }

    pub fn client(&self, clock: Arc<dyn Clock>) -> Client {
        Client::new(
            Table::new(Arc::new(DynamoStore::new(&self.session, &self.name)), clock),
            Arc::new(self.inbox.clone()),
        )
    }
}
