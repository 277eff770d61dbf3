//! Loads the listing that the looks of a crowd share, and makes the next one when it is due.

use deploywatch_core::track::{Budget, Schedule, SharedListing};
use deploywatch_core::{Hint, News, Resource};

use crate::{ApiProvider, Engine, Error, Key, Stored, read};

impl Engine {
    /// The shared listing if the schedule's look is one of a crowd, and the number of calls that were made for it.
    pub(crate) async fn shared_listing(
        &self,
        schedule: &Schedule,
        provider: &dyn ApiProvider,
    ) -> Result<(SharedListing, u32), Error> {
        let resource = &schedule.resource;
        if !resource.kind.rules().lists_running || !self.is_crowded(resource).await? {
            return Ok(Default::default());
        }
        let (key, now) = (Key::shared_listing(resource), self.table.now());
        let stored = self.table.load::<SharedListing>(&key).await?;
        let (version, mut listing) = stored.map(|Stored { version, record }| (version, record)).unwrap_or_default();
        if !listing.is_due(now) {
            return Ok((listing, 0));
        }
        listing.claim(now);
        match self.table.save(key.clone(), version, &listing).await {
            // Another look is making the next listing.
            Err(Error::Conflict) => return Ok((listing, 0)),
            claimed => claimed?,
        }

        let apis = provider.apis(&resource.place);
        let reader = read::reader(&*apis, &*self.table.clock);
        let result = resource.kind.watch().list_running(&reader).await;
        if let Err(error) = &result {
            tracing::warn!(%resource, %error, "the running operations could not be listed, so each is read on its own");
        }
        let changed = listing.take(result, reader.calls(), reader.now);
        self.table.save(key, version + 1, &listing).await?;
        // A failure here is ignored, because each resource's next look finds its change in the listing.
        let hint = |name: String| {
            let resource = Resource { name, ..resource.clone() };
            Hint::new(resource, News::Hasten, reader.now, false)
        };
        self.hint(changed.into_iter().filter(|name| *name != resource.name).map(hint).collect()).await;
        Ok((listing, reader.calls()))
    }

    async fn is_crowded(&self, resource: &Resource) -> Result<bool, Error> {
        let budget = self.table.load::<Budget>(&Key::budget(resource)).await?;
        Ok(budget.is_some_and(|stored| stored.record.is_crowded(self.table.now())))
    }

    /// Counts a look that made no call, so that the crowd lasts for as long as its looks do.
    pub(crate) async fn count_look(&self, resource: &Resource) {
        // A failure is ignored, because it can only end the crowd early.
        _ = self.table.update(&Key::budget(resource), &Budget::default(), Budget::count_look).await;
    }
}
