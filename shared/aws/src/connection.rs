//! A connection that can wait: to the deployed service, or to an engine in this process.

use std::sync::Arc;
use std::time::Duration;

use deploywatch_core::waiter::{Ask, Question, Registration};
use deploywatch_core::{Arn, Place, Report, Time};
use deploywatch_engine::{ApiProvider, Client, Clock, Error};

use crate::failure::plumbing;
use crate::retry::persist;
use crate::{Accounts, Identity, Service, Session};

pub struct Connection {
    pub identity: Identity,
    /// The credentials' account, and the session's region.
    pub home: Place,
    pub accounts: Arc<Accounts>,
    pub service: Option<Service>,
    pub client: Client,
}

/// How a connection reaches what it watches.
#[derive(Clone, Copy, Debug, Default)]
pub struct Route<'a> {
    /// The name or ARN of a deployed service's stack. Without one, AWS is read in process.
    pub service: Option<&'a str>,
    /// The ARN of a role that is assumed only to reach the service. Targets stay in the session's account.
    pub service_role: Option<&'a str>,
    /// The name of the role to assume, in process, in a target's account.
    pub member_role: Option<&'a str>,
}

impl Connection {
    /// Opens a connection. `patience` is how long to retry while AWS is throttling or cannot be reached.
    pub async fn open(session: Session, route: Route<'_>, patience: Duration) -> Result<Self, Error> {
        let Route { service, service_role, member_role } = route;
        let identity = persist(patience, || session.identity()).await.map_err(|error| plumbing(&error))?;
        let home = Place::new(&identity.account, session.region().unwrap_or_default());
        let home = home.map_err(|error| Error::Refused(error.to_string()))?;
        let accounts = Arc::new(Accounts::new(&session, &home.account, member_role));
        let clock = Arc::new(identity.clock);
        let service = match (service, service_role) {
            (Some(stack), None) => Some(Service::find(&session, stack, &home.account, patience).await?),
            (Some(stack), Some(role)) => {
                let hub = Arn::parse(role)
                    .ok_or_else(|| Error::Refused(format!("the service role {role:?} is not an ARN")))?;
                Some(Service::find(&session.assume(role, None).await, stack, hub.account, patience).await?)
            }
            (None, _) => None,
        };
        let client = match &service {
            Some(service) => service.client(clock),
            None => deploywatch_engine::in_process(accounts.clone(), clock),
        };
        Ok(Self { identity, home, accounts, service, client })
    }

    /// The present time on AWS's clock.
    pub fn now(&self) -> Time {
        self.identity.clock.now()
    }

    /// Parses a question that is asked at `now`. It gets a warning if its `--since` time may come from this machine's
    /// skewed clock.
    pub fn ask(&self, question: &Question, now: Time) -> Result<Ask, String> {
        let mut ask = question.ask(&self.home, now)?;
        ask.warnings.extend(question.clock_warning(self.identity.clock.0));
        Ok(ask)
    }

    pub fn registration(ask: Ask) -> Registration {
        Registration { id: uuid::Uuid::new_v4().to_string(), ask: Ask { reads_own_outputs: true, ..ask } }
    }

    /// Reads the outputs that the service has left out of `report`, with the caller's own credentials.
    pub async fn read_outputs(&self, report: &mut Report) {
        let apis = self.accounts.apis(&report.resource().place);
        deploywatch_engine::read_outputs(&*apis, &self.identity.clock, report).await;
    }
}
