//! One look at a release: read its members' waiters, list what its patterns match, store the result, and register the
//! waiters that are needed next. [`Tracker`] makes the decisions.

use std::time::Duration;

use deploywatch_core::release::{Listing, ListingRequest, Runner, Step, Tracker, Waiters};
use deploywatch_core::track::{Change, LookEnd, Schedule};
use deploywatch_core::waiter::{Ask, Definition, Registration, Waiter};
use deploywatch_core::{Deployment, Fault, Place, ReadError, Time, pace};

use crate::records::WaiterRecord;
use crate::register::unserved;
use crate::{ApiProvider, Engine, Error, Key, Read, Stored, Table, Work, client, each, read};

/// Once a member's waiter is this old, each look at the release checks that the waiter is still being served.
const CHECK_AFTER: Duration = Duration::from_secs(20);

impl Table {
    /// The waiters that the tracker of the release with this id needs.
    pub(crate) async fn member_waiters(&self, release: &str, tracker: &Tracker) -> Result<Waiters, Error> {
        let loaded = each(tracker.waiter_ids(release), |id| async move { self.waiter(&id).await }).await;
        let waiters = loaded.into_iter().filter_map(Result::transpose);
        waiters.map(|waiter| waiter.map(|waiter| (waiter.id.clone(), waiter))).collect()
    }
}

impl Engine {
    /// Stores what a runner says by registering its release again.
    pub(crate) async fn hear_runner(&self, release: &Waiter, again: &Ask) -> Result<(), Error> {
        // An invalid message is dropped. The release then fails, because its runner seems silent.
        if again.validate().is_err() {
            return Ok(());
        }
        let hear = |runner: &mut Runner, now| runner.hear(&release.ask, again, now);
        self.table.update(&Key::runner(&release.id), &Runner::default(), hear).await
    }

    /// Looks at every release that has the schedule's name.
    pub(crate) async fn look_at_releases(
        &self,
        schedule: Schedule,
        provider: &dyn ApiProvider,
    ) -> Result<(LookEnd, Work), Error> {
        let (mut end, mut work) = (LookEnd { hints_spent: true, ..LookEnd::default() }, Work::default());
        for id in schedule.waiters {
            let stored = self.table.load::<WaiterRecord>(&Key::waiter(&id)).await?;
            let next = match stored.filter(|stored| stored.record.waiter.answer.is_none()) {
                Some(stored) => self.look_at_release(stored, provider, &mut work).await?,
                None => None,
            };
            end.next = end.next.into_iter().chain(next).min();
            end.answered.extend(next.is_none().then_some(id));
        }
        Ok((LookEnd { calls: work.calls, ..end }, Work { looks: 1, ..work }))
    }

    /// Returns when to look again, or `None` if the release has ended.
    async fn look_at_release(
        &self,
        stored: Stored<WaiterRecord>,
        provider: &dyn ApiProvider,
        work: &mut Work,
    ) -> Result<Option<Time>, Error> {
        let (now, mut release) = (self.table.now(), stored.record.waiter.clone());
        let before = self.table.load::<Tracker>(&Key::tracker(&release.id)).await?;
        let mut tracker = before.as_ref().map_or_else(|| Tracker::new(&release.ask), |before| before.record.clone());
        let runner = self.table.load::<Runner>(&Key::runner(&release.id)).await?;
        let runner = runner.map(|stored| stored.record).unwrap_or_default();
        let mut waiters = self.table.member_waiters(&release.id, &tracker).await?;
        self.check_members(&mut waiters, &mut tracker).await?;
        tracker.take_news(&mut release, &waiters, &runner, now);

        if let Some((request, definition)) = tracker.listing_due(&release, now).zip(release.ask.release.as_deref()) {
            let (listing, calls) = self.list_members(definition, request, provider).await;
            if let Err(error) = &listing {
                tracing::warn!(resource = %release.ask.resource, %error, "a read failed");
            }
            (work.calls, work.failed_looks) = (work.calls + calls, work.failed_looks.max(listing.is_err().into()));
            tracker.take_listing(&release, listing, calls, now);
        }
        let Step { open, next } = tracker.step(&mut release, &waiters, now);
        self.store_release(stored, release, before, &tracker).await?;

        // The waiters are registered only after the tracker that names them is stored. If this look dies in between, the
        // next one finds them missing.
        let missing: Vec<&Registration> = open.iter().filter(|each| !waiters.contains_key(&each.id)).collect();
        each(missing, |registration| self.register(registration, false))
            .await
            .into_iter()
            .collect::<Result<(), _>>()?;
        Ok(next)
    }

    /// Does for the members' waiters what a client does for its own. One that its resource's schedule has lost is
    /// dropped from `waiters`, so that it is registered again. One whose look is long overdue ends the release.
    async fn check_members(&self, waiters: &mut Waiters, tracker: &mut Tracker) -> Result<(), Error> {
        let now = self.table.now();
        let old =
            waiters.values().filter(|waiter| waiter.answer.is_none() && now.since(waiter.registered) >= CHECK_AFTER);
        let check = |waiter: Waiter| async move {
            let schedule = self.table.load::<Schedule>(&Key::schedule(&waiter.ask.resource)).await?;
            Ok::<_, Error>((waiter, schedule.map(|stored| stored.record)))
        };
        for checked in each(old.cloned().collect::<Vec<_>>(), check).await {
            match checked? {
                (waiter, Some(schedule)) if schedule.waiters.contains(&waiter.id) => {
                    if client::overdue(&waiter, Some(&schedule), now) >= pace::OVERDUE {
                        tracker.give_up(client::OVERDUE);
                    }
                }
                (waiter, _) => _ = waiters.remove(&waiter.id),
            }
        }
        Ok(())
    }

    /// Makes a release's listings, and counts their calls.
    async fn list_members(
        &self,
        definition: &Definition,
        request: ListingRequest,
        provider: &dyn ApiProvider,
    ) -> (Read<Listing>, u32) {
        let list = |(place, kind): (Place, _)| async move {
            let place = &place;
            let apis = provider.apis(place);
            let reader = read::reader(&*apis, &*self.table.clock);
            let unserved = || ReadError::new(Fault::Refused, "listing", &unserved(&place.account));
            let allowed = self.policy.serves(&place.account).then_some(&reader).ok_or_else(unserved);
            let found = definition.find(allowed, place, kind, request).await;
            (found.map_err(|error| error.with_denial_remedy(provider.denial_remedy(place))), reader.calls())
        };
        let (listings, calls): (Vec<Read<Listing>>, Vec<u32>) = each(
            definition.listings(request).into_iter().map(|(place, kind)| (place.clone(), kind)).collect::<Vec<_>>(),
            list,
        )
        .await
        .into_iter()
        .unzip();
        (listings.into_iter().collect(), calls.into_iter().sum())
    }

    /// Writes the tracker and the release's waiter, and for a named release its record and its signal, in one
    /// transaction. The tracker's version rejects the write if another look has written meanwhile.
    async fn store_release(
        &self,
        Stored { version, record }: Stored<WaiterRecord>,
        release: Waiter,
        before: Option<Stored<Tracker>>,
        tracker: &Tracker,
    ) -> Result<(), Error> {
        let (table, resource) = (&self.table, &release.ask.resource);
        let has_moved = release != record.waiter;
        if !has_moved && before.as_ref().is_some_and(|before| before.record == *tracker) {
            return Ok(());
        }
        let mut items = vec![table.item(Key::tracker(&release.id), before.map_or(0, |before| before.version), tracker)];
        if has_moved && release.ask.announce {
            let key = Key::deployment(resource, &resource.deployment_id(&release.id));
            let stored = table.load::<Deployment>(&key).await?;
            let change = Deployment::of_release(stored.as_ref().map(|stored| &stored.record), &release, table.now());
            if let Some(Change { deployment, signal, .. }) = change {
                items.extend(table.deployment_items(stored.map_or(0, |stored| stored.version), &deployment));
                items.extend(signal.then(|| self.signal_item(resource, &deployment, &deployment.report)));
            }
        }
        if has_moved {
            items.push(table.item(Key::waiter(&release.id), version, &WaiterRecord { waiter: release, ..record }));
        }
        table.store.commit(items).await
    }
}
