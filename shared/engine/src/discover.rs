//! Discovery: lists the kinds whose events can be missing, for example in an account without a CloudTrail trail.

use deploywatch_core::track::discovery::{self, ListingOutcome, ListingPauses, Watermark};
use deploywatch_core::{Fault, Kind, Place, Time};

use crate::records::StoredNames;
use crate::{ApiProvider, Engine, Error, Key, Work, each};

/// Each place has a turn to read the accounts' names once a day, and skips it if they are younger than this.
const NAMES_FRESH: std::time::Duration = std::time::Duration::from_secs(23 * 3600);

/// What became of one kind's listing.
struct Listed {
    outcome: ListingOutcome,
    calls: u32,
    /// See [`ListingPauses::empty_from`].
    empty_from: Option<Time>,
}

impl Engine {
    /// The kinds are listed side by side, so that a service which does not answer delays no other.
    pub(crate) async fn discover(&self, place: &Place, provider: &dyn ApiProvider) -> Result<Work, Error> {
        let (key, now) = (Key::listing_pauses(place), self.table.now());
        let stored = self.table.load::<ListingPauses>(&key).await?;
        let (version, before) = stored.map(|stored| (stored.version, stored.record)).unwrap_or_default();
        let due: Vec<Kind> = self.policy.kinds.iter().copied().filter(|kind| before.is_due(*kind, now)).collect();
        let listed = each(&due, |kind| self.list(place, *kind, before.empty_from(*kind, now), provider)).await;

        let (mut pauses, mut work) = (before.clone(), Work::default());
        for (kind, result) in due.into_iter().zip(listed) {
            let Listed { outcome, calls, empty_from } = result?;
            pauses.set_empty_from(kind, empty_from);
            pauses.note(kind, outcome, calls, now);
            work.calls += calls;
            work.failed_listings += u32::from(outcome == ListingOutcome::Blocked);
        }
        work.calls += self.take_inventory(place, &mut pauses, provider).await?;
        if pauses.takes_turn_for_names(now) {
            self.refresh_account_names(place, provider).await?;
        }
        if pauses != before {
            unless_conflict(self.table.save(key, version, &pauses).await)?;
        }
        Ok(work)
    }

    /// Stores the names of the organization's accounts for messages and for clients, unless another place has just done
    /// so. Only the management account and delegated administrators may read them.
    async fn refresh_account_names(&self, place: &Place, provider: &dyn ApiProvider) -> Result<(), Error> {
        let (key, read_at) = (Key::account_names(), self.table.now());
        let stored = self.table.load::<StoredNames>(&key).await?;
        if stored.as_ref().is_some_and(|stored| read_at.since(stored.record.read_at) < NAMES_FRESH) {
            return Ok(());
        }
        let Ok((_, names)) = crate::organization(&*provider.apis(place)).await else { return Ok(()) };
        let version = stored.map_or(0, |stored| stored.version);
        unless_conflict(self.table.save(key, version, &StoredNames { names, read_at }).await)
    }

    /// Lists one kind, and gives a hint for each new deployment. `empty_from` is set if the last listing was empty.
    async fn list(
        &self,
        place: &Place,
        kind: Kind,
        empty_from: Option<Time>,
        provider: &dyn ApiProvider,
    ) -> Result<Listed, Error> {
        let key = Key::watermark(place, kind);
        let mut stored = if empty_from.is_some() { None } else { self.table.load::<Watermark>(&key).await? };
        let apis = provider.apis(place);
        let reader = crate::read::reader(&*apis, &*self.table.clock);
        let from = empty_from.unwrap_or(Watermark::new_from(stored.as_ref().map(|last| &last.record), reader.now));
        let listing = match kind.watch().discover(&reader, from).await {
            Ok(listing) => listing,
            // The watermark is not moved, so the next listing finds what this one missed.
            Err(error) => {
                let outcome = ListingOutcome::of_error(&error, empty_from.is_some() || stored.is_some());
                // Only the management account and delegated administrators may list organization-wide resources, so
                // that denial is normal.
                if error.fault != Fault::OrganizationDenied {
                    let error = error.with_denial_remedy(provider.denial_remedy(place));
                    tracing::warn!(place.account, place.region, %error, "a listing failed");
                }
                return Ok(Listed { outcome, calls: reader.calls(), empty_from });
            }
        };
        let outcome = if listing.is_empty() { ListingOutcome::Empty } else { ListingOutcome::Listed };
        if empty_from.is_some() {
            if listing.is_empty() {
                return Ok(Listed { outcome, calls: reader.calls(), empty_from });
            }
            stored = self.table.load(&key).await?;
        }
        let (version, last) = stored.map_or((0, None), |last| (last.version, Some(last.record)));
        let (next, hints) = discovery::compare(last.as_ref(), place, kind, &listing, reader.now);
        // The hints are stored before the watermark, so that a failure between the two loses no deployment.
        if let Some((_, error)) = self.hint(hints).await.pop_first() {
            return Err(error);
        }
        let kept = last.filter(|last| next.adds_nothing_to(last));
        if kept.is_none() {
            unless_conflict(self.table.save(key, version, &next).await)?;
        }
        let empty_from = listing.is_empty().then(|| Watermark::new_from(Some(&kept.unwrap_or(next)), reader.now));
        Ok(Listed { outcome, calls: reader.calls(), empty_from })
    }
}

/// A conflict means that another discovery ran at the same time. It found the same deployments.
fn unless_conflict(saved: Result<(), Error>) -> Result<(), Error> {
    if matches!(saved, Err(Error::Conflict)) { Ok(()) } else { saved }
}
