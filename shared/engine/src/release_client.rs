//! What a client does for a release besides waiting: it reports on `run`'s command, and reads the members' answers.

use deploywatch_core::State;
use deploywatch_core::release::{HEARTBEAT, Tracker};
use deploywatch_core::waiter::{Answer, Registration, Waiter};
use tokio::sync::Notify;

use crate::{Client, Error, Key};

impl Client {
    /// Registers the release of a `run`, and waits until its command may start. The error is the answer of a release
    /// that ended before then.
    pub async fn prepare_release(
        &self,
        registration: &Registration,
        progress: &(dyn Fn(&Waiter) + Sync),
    ) -> Result<(), Box<Answer>> {
        let ready = Notify::new();
        let progress = |waiter: &Waiter| match &waiter.progress {
            Some(report) if report.state != State::Pending => ready.notify_one(),
            _ => progress(waiter),
        };
        tokio::select! {
            biased;
            answer = self.wait(registration, &progress) => Err(answer.into()),
            () = ready.notified() => Ok(()),
        }
    }

    /// Waits for the release of a `run`, and meanwhile keeps sending `registration`. That tells the engine that the
    /// runner is alive, and how its command ended once the registration says so.
    pub async fn wait_as_runner(&self, registration: &Registration, progress: &(dyn Fn(&Waiter) + Sync)) -> Answer {
        let heartbeat = async {
            loop {
                let pause =
                    if self.registrar.register(registration).await.is_ok() { HEARTBEAT } else { HEARTBEAT / 10 };
                tokio::time::sleep(pause).await;
            }
        };
        tokio::select! {
            biased;
            never = heartbeat => never,
            answer = self.wait(registration, progress) => answer,
        }
    }

    /// The answers of a release's members, as they stand now.
    pub async fn members(&self, release: &str) -> Result<Vec<Answer>, Error> {
        let tracker = self.table.load::<Tracker>(&Key::tracker(release)).await?;
        let Some((tracker, waiter)) = tracker.zip(self.table.waiter(release).await?) else { return Ok(Vec::new()) };
        let waiters = self.table.member_waiters(release, &tracker.record).await?;
        Ok(tracker.record.answers(&waiter, &waiters, self.table.now()))
    }
}
