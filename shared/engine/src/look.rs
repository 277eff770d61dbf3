//! One look: claim the resource's schedule, read AWS, store the results, and set the next timer.

use std::collections::BTreeMap;
use std::time::Duration;

use async_trait::async_trait;
use deploywatch_core::kinds::{Listed, Observation, Records, Scope};
use deploywatch_core::track::{self, Change, LEASE, Ledger, Look, LookEnd, LookTimer, Schedule, Turn};
use deploywatch_core::waiter::{Ask, Waiter};
use deploywatch_core::{Deployment, Exit, Hint, Kind, News, Report, Resource};

use crate::records::{OutboxEntry, WaiterRecord};
use crate::{ApiProvider, Engine, Error, Item, Key, Stored, Work, each, read};

/// How early a timer may arrive. SQS delays by whole seconds, so the look sleeps for the rest.
const EARLY: Duration = Duration::from_secs(1);
/// The most deployments in one transaction. With their timelines, their signals and the ledger, they fit DynamoDB's limit of 4 MB.
const CHANGES_AT_ONCE: usize = 7;
/// How many of a child's latest records are searched for the operation that its parent began.
const RECORDS_OF_CHILD: usize = 3;

#[async_trait]
impl Records for Engine {
    /// The records only save calls, so if they cannot be loaded, there are none and the child is read from AWS.
    async fn latest(&self, resource: &Resource) -> Vec<Deployment> {
        let Ok(Some(ledger)) = self.table.load::<Ledger>(&Key::ledger(resource)).await else { return Vec::new() };
        let keys: Vec<String> = ledger.record.latest_keys().take(RECORDS_OF_CHILD).cloned().collect();
        self.load_deployments(resource, keys)
            .await
            .map(|(stored, _)| stored.into_values().collect())
            .unwrap_or_default()
    }
}

impl Engine {
    pub(crate) async fn look(&self, timer: &LookTimer, provider: &dyn ApiProvider) -> Result<Work, Error> {
        let resource = &timer.resource;
        tokio::time::sleep(timer.due.since(self.table.now()).min(EARLY)).await;
        // The ledger is read before the claim, so that any look that claims later makes this version old. Otherwise a
        // look that lost its lease could open a deployment on an idle schedule, and no look would ever close it.
        let ledger = self.table.load::<Ledger>(&Key::ledger(resource)).await;
        let claim = |schedule: &mut Schedule, now| Some((schedule.claim(timer.sequence, now)?, schedule.clone()));
        let claimed = self.table.update(&Key::schedule(resource), &Schedule::new(resource.clone()), claim).await?;
        let Some((claim, schedule)) = claimed else { return Ok(Work::default()) };
        // The listing only saves calls, so if it cannot be loaded, the look reads its resource as it would alone.
        let (listing, listing_calls) = self.shared_listing(&schedule, provider).await.unwrap_or_default();
        let (now, listing_work) = (self.table.now(), Work { calls: listing_calls, ..Work::default() });
        let known = ledger.as_ref().ok().and_then(Option::as_ref);
        if let Some(next) = known.and_then(|known| listing.next_look(&schedule, &known.record, now)) {
            self.count_look(resource).await;
            let end = LookEnd { next: Some(next), calls: schedule.calls, ..LookEnd::default() };
            self.reschedule(resource, |schedule, now| schedule.end_look(claim, &end, now)).await?;
            return Ok(Work { looks: 1, ..listing_work });
        }
        let listed = listing.entry(&resource.name, now).cloned();
        match self.turn(&schedule, claim).await {
            Turn::Booked(turn) if turn.since(self.table.now()) <= EARLY => {
                tokio::time::sleep(turn.since(self.table.now())).await;
            }
            later => return self.reschedule(resource, |s, _| s.defer(claim, later)).await.map(|()| listing_work),
        }
        let outcome = tokio::select! {
            biased;
            outcome = async { self.run_look(schedule, ledger?, listed, provider).await } => outcome,
            never = self.hold(resource, claim) => never,
        };
        match outcome {
            Ok((end, work)) => {
                self.reschedule(resource, |schedule, now| schedule.end_look(claim, &end, now)).await?;
                Ok(work + listing_work)
            }
            Err(error) => {
                tracing::warn!(%resource, %error, "a look could not store its result");
                self.reschedule(resource, |schedule, now| schedule.stall(claim, now)).await?;
                Ok(Work { looks: 1, failed_looks: 1, unstored_looks: 1, ..listing_work })
            }
        }
    }

    /// Renews the lease for as long as this future is polled.
    async fn hold<T>(&self, resource: &Resource, claim: u64) -> T {
        loop {
            tokio::time::sleep(LEASE / 3).await;
            let renew = |schedule: &mut Schedule, now| {
                schedule.renew(claim, now);
                None
            };
            if let Err(error) = self.reschedule(resource, renew).await {
                tracing::warn!(%resource, %error, "a lease could not be renewed");
            }
        }
    }

    async fn run_look(
        &self,
        schedule: Schedule,
        before: Option<Stored<Ledger>>,
        listed: Option<Listed>,
        provider: &dyn ApiProvider,
    ) -> Result<(LookEnd, Work), Error> {
        if schedule.resource.kind == Kind::Release {
            return self.look_at_releases(schedule, provider).await;
        }
        let Schedule { resource, hints, last_request, waiters: ids, .. } = schedule;
        let before = before.unwrap_or(Stored { version: 0, record: Ledger::default() });
        let records = each(&ids, |id| async move { self.table.load::<WaiterRecord>(&Key::waiter(id)).await }).await;
        let records = records.into_iter().collect::<Result<Vec<_>, _>>()?.into_iter().flatten();
        let records: Vec<Stored<WaiterRecord>> =
            records.filter(|stored| stored.record.waiter.answer.is_none()).collect();
        let mut waiters: Vec<Waiter> = records.iter().map(|stored| stored.record.waiter.clone()).collect();

        let mut ledger = before.record.clone();
        let label_tags = self.policy.label_tags.clone();
        let scope = Scope { label_tags, listed, ..ledger.scope(&resource, hints.as_ref(), &waiters) };
        let apis = provider.apis(&resource.place);
        let reader = read::reader(&*apis, &*self.table.clock).with_records(self);
        let result = reader.observe(&resource, &scope, &mut ledger.memo).await;
        let result = result.map_err(|error| error.with_denial_remedy(provider.denial_remedy(&resource.place)));
        if let Err(error) = &result {
            tracing::warn!(%resource, %error, "a read failed");
        }
        if reader.was_throttled() {
            self.slow_down(&resource).await;
        }
        let work = Work { looks: 1, failed_looks: result.is_err().into(), calls: reader.calls(), ..Work::default() };

        let seen = result.as_ref().ok().and_then(Observation::seen);
        let (stored, versions) = self.load_deployments(&resource, track::deployments_to_load(&scope, seen)).await?;
        let (began, ended, slow_after) = (reader.now, self.table.now(), self.policy.slow_after.clone());
        let look = Look { resource, began, ended, calls: work.calls, hints, last_request, scope, slow_after };
        let mut conclusion = track::apply_look(&look, &result, &mut ledger, stored, &mut waiters);
        self.withhold_outputs(&mut conclusion.changes, &mut waiters).await?;
        // A look that leaves the resource idle must write, so that the write of a look that lost its lease fails.
        if ledger != before.record || !conclusion.changes.is_empty() || conclusion.next.is_none() {
            self.record(&look.resource, before, &ledger, &conclusion.changes, versions).await?;
        }
        let waiting = self.answer(records, waiters).await?;

        if let Some(owner) = seen.and_then(|seen| seen.owner.clone()).filter(|_| look.hints.is_some()) {
            // A failure here is ignored, because the owner's own looks find the change later.
            self.hint(vec![Hint::new(owner, News::Hasten, look.began, true)]).await;
        }
        let answered = ids.into_iter().filter(|id| !waiting.contains(id)).collect();
        let calls = reader.calls_to_busiest_api();
        Ok((LookEnd { answered, hints_spent: conclusion.hints_spent, next: conclusion.next, calls }, work))
    }

    async fn load_deployments(
        &self,
        resource: &Resource,
        keys: impl IntoIterator<Item = String>,
    ) -> Result<(BTreeMap<String, Deployment>, BTreeMap<String, u64>), Error> {
        let keys = keys.into_iter().map(|key| Key::deployment(resource, &resource.deployment_id(&key)));
        let (mut stored, mut versions) = (BTreeMap::new(), BTreeMap::new());
        for loaded in each(keys, |key| async move { self.table.load::<Deployment>(&key).await }).await {
            if let Some(Stored { version, record }) = loaded? {
                versions.insert(record.key.clone(), version);
                stored.insert(record.key.clone(), record);
            }
        }
        Ok((stored, versions))
    }

    /// Writes each deployment in one transaction with its signal and the ledger. The ledger's version rejects the write
    /// if this look has lost its lease.
    async fn record(
        &self,
        resource: &Resource,
        mut interim: Stored<Ledger>,
        ledger: &Ledger,
        changes: &[Change],
        mut versions: BTreeMap<String, u64>,
    ) -> Result<(), Error> {
        // Operation keys depend on the memo, so the memo must be stored with the first deployment that uses them.
        interim.record.memo.clone_from(&ledger.memo);
        let mut rest = changes;
        loop {
            let (batch, later) = rest.split_at(rest.len().min(CHANGES_AT_ONCE));
            let mut items = BTreeMap::new();
            for change @ Change { deployment, signal, slow_signal } in batch {
                interim.record.note(change);
                let read = versions.get(&deployment.key).copied().unwrap_or(0);
                items.extend(
                    self.table.deployment_items(read, deployment).into_iter().map(|item| (item.key.clone(), item)),
                );
                for report in signal.then_some(&deployment.report).into_iter().chain(slow_signal) {
                    let signal = self.signal_item(resource, deployment, report);
                    items.insert(signal.key.clone(), signal);
                }
            }
            let fence = if later.is_empty() { ledger } else { &interim.record };
            let fence = self.table.item(Key::ledger(resource), interim.version, fence);
            let written = batch.iter().filter_map(|Change { deployment, .. }| {
                Some((deployment.key.clone(), items.get(&Key::deployment(resource, &deployment.report.id))?.version))
            });
            versions.extend(written);
            self.table.store.commit(items.into_values().chain([fence]).collect()).await?;
            for report in batch.iter().map(|change| &change.deployment.report) {
                tracing::info!(%resource, id = report.id, state = %report.state, "a deployment moved");
            }
            if later.is_empty() {
                return Ok(());
            }
            interim.version += 1;
            rest = later;
        }
    }

    pub(crate) fn signal_item(&self, resource: &Resource, deployment: &Deployment, report: &Report) -> Item {
        let entry = OutboxEntry::signal(report.clone(), self.table.now());
        self.table.item(Key::signal(resource, deployment, &report.signal_id), 0, &entry)
    }

    /// Writes the waiters that changed, and returns the ids of those that still wait.
    async fn answer(&self, records: Vec<Stored<WaiterRecord>>, waiters: Vec<Waiter>) -> Result<Vec<String>, Error> {
        let save = |(Stored { version, record }, waiter): (Stored<WaiterRecord>, Waiter)| async move {
            let waiting = waiter.answer.is_none().then(|| waiter.id.clone());
            if waiter == record.waiter {
                return Ok(waiting);
            }
            match self.table.save(Key::waiter(&waiter.id), version, &WaiterRecord { waiter, ..record }).await {
                Err(Error::Refused(why)) => self.end_unstorable(Stored { version, record }, &why).await.map(|()| None),
                saved => saved.map(|()| waiting),
            }
        };
        each(records.into_iter().zip(waiters), save).await.into_iter().filter_map(Result::transpose).collect()
    }

    /// Ends a waiter that the table refuses to store, for instance because it is too large. The same write would be
    /// refused at every look, which would stall the looks for the resource's other waiters too.
    async fn end_unstorable(&self, Stored { version, record }: Stored<WaiterRecord>, why: &str) -> Result<(), Error> {
        let Waiter { id, ask, registered, .. } = record.waiter;
        tracing::warn!(resource = %ask.resource, id, why, "a waiter is ended, because it cannot be stored");
        let mut waiter = Waiter::new(&id, Ask::new(ask.resource), registered);
        let error = format!("the service cannot store this waiter: {why}");
        waiter.end(waiter.unanswered(Exit::CannotObserve, &error, self.table.now()));
        self.table.save(Key::waiter(&id), version, &WaiterRecord { waiter, calls_back: record.calls_back }).await
    }
}
