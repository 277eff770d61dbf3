//! One engine, two homes: a client of the deployed service, or of an engine in process.

use std::sync::Arc;
use std::time::Duration;

use deploywatch_core::{Ask, Place, Registration, Time};
use deploywatch_engine::{Client, Clock, Error, persist};

use crate::failure::plumbing;
use crate::{Accounts, Identity, Service, Session};

pub struct Connection {
    pub identity: Identity,
    /// The credentials' account, and the session's region.
    pub home: Place,
    pub accounts: Arc<Accounts>,
    pub service: Option<Service>,
    pub client: Client,
}

impl Connection {
    /// `patience` is how long to go on while AWS is throttling or cannot be reached.
    pub async fn open(
        session: Session,
        service: Option<&str>,
        member_role: Option<&str>,
        patience: Duration,
    ) -> Result<Self, Error> {
        let identity = persist(patience, || session.identity()).await.map_err(|error| plumbing(&error))?;
        let home = Place::new(&identity.account, session.region().unwrap_or_default());
        let home = home.map_err(|error| Error::Refused(error.to_string()))?;
        let accounts = Arc::new(Accounts::new(&session, &home.account, member_role));
        let clock = Arc::new(identity.clock);
        let service = match service {
            Some(stack) => Some(Service::find(&session, stack, &home.account, patience).await?),
            None => None,
        };
        let client = match &service {
            Some(service) => service.client(clock),
            None => deploywatch_engine::local(accounts.clone(), clock),
        };
        Ok(Self { identity, home, accounts, service, client })
    }

    /// By AWS's clock.
    pub fn now(&self) -> Time {
        self.identity.clock.now()
    }

    pub fn registration(ask: Ask) -> Registration {
        Registration { id: uuid::Uuid::new_v4().to_string(), ask }
    }
}
