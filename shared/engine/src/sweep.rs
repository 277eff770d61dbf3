//! The sweep: restarts the looks whose timer message was lost, or whose function was killed.

use deploywatch_core::track::Schedule;

use crate::records::LOOKS;
use crate::{Engine, Entry, Error, Work, each};

/// The most schedules of each index shard that one sweep restarts. The oldest come first, so a backlog drains over
/// several sweeps.
const MAX_PER_SHARD: usize = 500;

impl Engine {
    pub(crate) async fn sweep(&self) -> Result<Work, Error> {
        let now = self.table.now();
        let restart = |entry: Entry| async move {
            // The index can be stale, so the item itself is checked.
            let schedule = match self.table.load::<Schedule>(&entry.key).await {
                // After a rollback, a schedule can be of a kind that this version does not know.
                Err(Error::Refused(why)) => {
                    tracing::warn!(
                        resource = entry.key.partition,
                        why,
                        "the sweep skips a schedule that it cannot read"
                    );
                    return Ok(Work { unreadable: 1, ..Work::default() });
                }
                loaded => loaded?.map(|stored| stored.record),
            };
            // A look that has just begun may be killed in a moment. It gets a spare timer too, so that it need not wait
            // for the next sweep.
            let Some((timer, schedule)) = schedule.and_then(|schedule| Some((schedule.spare_timer(now)?, schedule)))
            else {
                return Ok(Work::default());
            };
            if schedule.is_stuck(now) {
                tracing::warn!(resource = %timer.resource, "a look is overdue");
            }
            self.send_timer(timer).await.map(|()| Work { overdue: schedule.is_stuck(now).into(), ..Work::default() })
        };
        let restarted = each(self.table.due(LOOKS, now, MAX_PER_SHARD).await?, restart).await;
        restarted.into_iter().try_fold(Work::default(), |sum, one| Ok(sum + one?))
    }
}
