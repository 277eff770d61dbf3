//! The client that waits. It registers a waiter, and then polls that waiter's item in the table. It cannot write a
//! verdict.

use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use deploywatch_core::track::Schedule;
use deploywatch_core::waiter::{Answer, Registration, Waiter};
use deploywatch_core::{Exit, Fault, ReadError, Time, pace};

use crate::records::WaiterRecord;
use crate::{Engine, Error, Key, Table};

pub(crate) const OVERDUE: &str = "the service's next read of AWS is 3 minutes overdue: run `deploywatch doctor`";
/// How often the client checks that looks are still being made. Progress mentions a look that is this late.
const CHECKUP: Duration = Duration::from_secs(4);
/// How often a registration is sent again while the waiter has not appeared in the table.
const REGISTER_AGAIN: Duration = Duration::from_secs(20);
/// How long after the deadline the client waits for a look that began before it.
const LAST_LOOK: Duration = Duration::from_secs(3);

/// Where a client sends its registration: the service's inbox, or an engine in the same process.
#[async_trait]
pub trait Registrar: Send + Sync {
    /// Sends a registration. It may be sent more than once.
    async fn register(&self, registration: &Registration) -> Result<(), Error>;
}

#[async_trait]
impl Registrar for Engine {
    async fn register(&self, registration: &Registration) -> Result<(), Error> {
        Engine::register(self, registration, false).await
    }
}

/// Waits for deployments, and reads their history.
#[derive(Clone)]
pub struct Client {
    /// The table that the engine writes.
    pub table: Table,
    /// Where registrations are sent.
    pub registrar: Arc<dyn Registrar>,
    /// The pause between two reads of the waiter's item.
    pub pause: Duration,
}

/// How long overdue the look that `waiter` needs is.
pub(crate) fn overdue(waiter: &Waiter, schedule: Option<&Schedule>, now: Time) -> Duration {
    let age = now.since(waiter.registered);
    schedule
        .filter(|schedule| schedule.waiters.contains(&waiter.id))
        .map_or(age, |schedule| schedule.overdue(now).min(age))
}

/// Whether the service is still looking at the waiter's resource.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Health {
    OnTime,
    Late,
    /// The look is so late that the wait ends.
    Overdue,
}

/// Reports progress with a problem of the service itself, as opposed to a failed read of AWS.
fn show_trouble(waiter: &Waiter, problem: &str, now: Time, progress: &(dyn Fn(&Waiter) + Sync)) {
    let mut shown = waiter.clone();
    shown.set_trouble(ReadError::new(Fault::Transient, "asking the service", problem), now);
    progress(&shown);
}

impl Table {
    pub async fn waiter(&self, id: &str) -> Result<Option<Waiter>, Error> {
        Ok(self.load::<WaiterRecord>(&Key::waiter(id)).await?.map(|stored| stored.record.waiter))
    }
}

impl Client {
    /// A client that reads `table` and registers through `registrar`.
    pub fn new(table: Table, registrar: Arc<dyn Registrar>) -> Self {
        Self { table, registrar, pause: Duration::from_millis(250) }
    }

    /// Waits for the answer. It cannot fail: trouble ends in an answer without a verdict. `progress` is called at each
    /// change.
    pub async fn wait(&self, registration: &Registration, progress: &(dyn Fn(&Waiter) + Sync)) -> Answer {
        let start = self.table.now();
        let mut waiter = Waiter::new(&registration.id, registration.ask.clone(), start);
        let mut trouble = None;
        let limit = registration.ask.deadline.map_or(Duration::MAX, |deadline| deadline.since(start) + LAST_LOOK);
        let ended = tokio::time::timeout(limit, self.follow(registration, &mut waiter, &mut trouble, progress)).await;
        let now = self.table.now();
        match (ended, trouble) {
            (Ok(Ok(answer)), _) => answer,
            (Ok(Err(error)), _) | (Err(_), Some((error, _))) => {
                waiter.unanswered(Exit::CannotObserve, &error.to_string(), now)
            }
            (Err(_), None) => waiter.timed_out(now),
        }
    }

    async fn follow(
        &self,
        registration: &Registration,
        waiter: &mut Waiter,
        trouble: &mut Option<(Error, Time)>,
        progress: &(dyn Fn(&Waiter) + Sync),
    ) -> Result<Answer, Error> {
        let (mut checked, mut registered): (Option<Time>, Option<Time>) = (None, None);
        let (mut version, mut health) = (0, Health::OnTime);
        loop {
            let now = self.table.now();
            let step = async {
                let mut found = None;
                if checked.is_none_or(|checked| now.since(checked) >= CHECKUP) {
                    found = Some(self.check_up(registration, waiter, &mut registered, now).await?);
                    checked = Some(now);
                }
                // The waiter is read after the schedule, because the last look may have answered it in between.
                Ok((self.table.load::<WaiterRecord>(&Key::waiter(&registration.id)).await?, found))
            };
            match step.await {
                Ok((stored, found)) => {
                    let before = (trouble.take().is_some(), health);
                    health = found.unwrap_or(health);
                    if let Some(stored) = stored.filter(|stored| stored.version != version) {
                        (version, *waiter, health) = (stored.version, stored.record.waiter, Health::OnTime);
                        let reports = waiter.progress.iter_mut().chain(waiter.answer.as_mut().map(|a| &mut a.report));
                        reports.for_each(|report| registration.ask.secrets.remove_from(report));
                        if let Some(answer) = waiter.answer.take() {
                            return Ok(answer);
                        }
                        progress(waiter);
                    } else if before != (false, health) {
                        match health {
                            Health::OnTime => progress(waiter),
                            Health::Late => {
                                show_trouble(waiter, "the service's next read of AWS is late", now, progress)
                            }
                            Health::Overdue => return Err(Error::Unavailable(OVERDUE.into())),
                        }
                    }
                }
                Err(error @ Error::Refused(_)) => return Err(error),
                Err(error) => {
                    show_trouble(waiter, &error.to_string(), now, progress);
                    let since = trouble.take().map_or(now, |(_, since)| since);
                    // Without the table, the client cannot even tell whether the service's looks are overdue.
                    if now.since(since) >= pace::OVERDUE {
                        return Err(Error::Unavailable(format!(
                            "the service has been unreachable for 3 minutes: {error}"
                        )));
                    }
                    *trouble = Some((error, since));
                    tokio::time::sleep(pace::backoff(now.since(since), true)).await;
                }
            }
            tokio::time::sleep(self.pause).await;
        }
    }

    /// Registers the waiter unless the schedule lists it, and says whether looks are still being made.
    async fn check_up(
        &self,
        registration: &Registration,
        waiter: &Waiter,
        registered: &mut Option<Time>,
        now: Time,
    ) -> Result<Health, Error> {
        let schedule = self.table.load::<Schedule>(&Key::schedule(&registration.ask.resource)).await?;
        let schedule =
            schedule.map(|stored| stored.record).filter(|schedule| schedule.waiters.contains(&registration.id));
        if schedule.is_none() && registered.is_none_or(|registered| now.since(registered) >= REGISTER_AGAIN) {
            self.registrar.register(registration).await?;
            *registered = Some(now);
        }
        // A look that holds its lease may only be a long one.
        let is_looking = schedule.as_ref().is_some_and(|schedule| schedule.expected() > Some(now));
        Ok(match overdue(waiter, schedule.as_ref(), now) {
            late if late >= pace::OVERDUE => Health::Overdue,
            late if late >= CHECKUP && !is_looking => Health::Late,
            _ => Health::OnTime,
        })
    }
}
