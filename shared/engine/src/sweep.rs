//! The sweep: restarts the looks at resources whose timer message was lost.

use std::time::Duration;

use deploywatch_core::track::Schedule;

use crate::records::LOOKS;
use crate::{Engine, Entry, Error, Work, each};

/// A timer that is later than this is taken to be lost.
const TIMER_LOST_AFTER: Duration = Duration::from_secs(15);
/// The most schedules of each index shard that one sweep restarts. The oldest come first, so a backlog drains over
/// several sweeps.
const MAX_PER_SHARD: usize = 500;

impl Engine {
    pub(crate) async fn sweep(&self) -> Result<Work, Error> {
        let limit = self.table.now() - TIMER_LOST_AFTER;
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
            let overdue = schedule.filter(|schedule| schedule.expected().is_some_and(|expected| expected <= limit));
            // The sequence number is kept. If the first timer was only late, whichever of the two arrives second is
            // ignored.
            let Some(timer) = overdue.and_then(|schedule| schedule.timer()) else { return Ok(Work::default()) };
            tracing::warn!(resource = %timer.resource, "a look is overdue");
            self.send_timer(timer).await.map(|()| Work { overdue: 1, ..Work::default() })
        };
        let restarted = each(self.table.due(LOOKS, limit, MAX_PER_SHARD).await?, restart).await;
        restarted.into_iter().try_fold(Work::default(), |sum, one| {
            let Work { overdue, unreadable, .. } = one?;
            Ok(Work { overdue: sum.overdue + overdue, unreadable: sum.unreadable + unreadable, ..sum })
        })
    }
}
