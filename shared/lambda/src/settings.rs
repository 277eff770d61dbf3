//! The environment that the template gives every function.

use std::sync::Arc;
use std::time::Duration;

use deploywatch_aws::{DynamoStore, Login, Queue, Session};
use deploywatch_core::track::{Policy, SlowAfter};
use deploywatch_core::{Place, text};
use deploywatch_engine::{Engine, SystemClock, Table};
use lambda_runtime::{Error, tracing};

use crate::telemetry;

pub fn optional(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}

pub fn required(name: &str) -> Result<String, Error> {
    optional(name).ok_or_else(|| format!("the environment variable {name} is not set").into())
}

pub struct Context {
    pub session: Session,
    /// Where the service runs.
    pub home: Place,
    pub table: Table,
}

impl Context {
    pub async fn load() -> Result<Self, Error> {
        telemetry::start_logging();
        let session = Session::load(&Login::default()).await?;
        let home = Place::new(&required("HOME_ACCOUNT")?, session.region().unwrap_or_default())?;
        let mut table =
            Table::new(Arc::new(DynamoStore::new(&session, &required("SERVICE")?)), Arc::new(SystemClock(0)));
        table.retention = Duration::from_secs(u64::from(required("RETENTION_DAYS")?.parse::<u32>()?) * 86_400);
        Ok(Self { session, home, table })
    }

    /// The table of secrets: callbacks, and the outputs for the gate's waiters. They expire soon after their wait does.
    pub fn vault(&self) -> Result<Table, Error> {
        let store = Arc::new(DynamoStore::new(&self.session, &required("CALLBACK_TABLE")?));
        Ok(Table { store, retention: Duration::ZERO, ..self.table.clone() })
    }

    pub fn timers(&self) -> Result<Queue, Error> {
        Ok(Queue::new(&self.session, &required("TIMER_QUEUE")?))
    }

    pub fn engine(&self, timers: Queue) -> Result<Engine, Error> {
        // With an organization and no account list, any account is served. The policies of the bus and the role then
        // admit only the organization's.
        let accounts = match (optional("MEMBER_ACCOUNTS"), optional("ORGANIZATION_ID")) {
            (None, Some(_)) => None,
            (members, _) => Some(format!("{},{}", self.home.account, members.unwrap_or_default())),
        };
        let (kinds, names) =
            (optional("TRACKED_KINDS").unwrap_or_default(), optional("TRACKED_NAMES").unwrap_or_default());
        for kind in Policy::kinds(&kinds).1 {
            tracing::warn!(kind, "TrackedKinds names a kind that this version does not know, so it is not tracked");
        }
        let policy = Policy::parse(&kinds, &names, accounts.as_deref())?;
        let slow_after = SlowAfter::parse(&optional("SLOW_AFTER").unwrap_or_default())?;
        let label_tags = text::items(&optional("LABEL_TAGS").unwrap_or_default()).map(Into::into).collect();
        let policy = Policy { slow_after, label_tags, ..policy };
        Ok(Engine { table: self.table.clone(), timer: Arc::new(timers), policy, outputs_vault: None })
    }
}
