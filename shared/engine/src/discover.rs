//! Discovery: lists the kinds whose events can be missing, for example in an account without a CloudTrail trail.

use deploywatch_core::survey::{self, ListingOutcome, ListingPauses, Watermark};
use deploywatch_core::{Fault, Kind, Place};

use crate::{ApiProvider, Engine, Error, Key, Work, each};

impl Engine {
    /// The kinds are listed side by side, so that a service which does not answer delays no other.
    pub(crate) async fn discover(&self, place: &Place, provider: &dyn ApiProvider) -> Result<Work, Error> {
        let (key, now) = (Key::listing_pauses(place), self.table.now());
        let stored = self.table.load::<ListingPauses>(&key).await?;
        let (version, before) = stored.map(|stored| (stored.version, stored.record)).unwrap_or_default();
        let due: Vec<Kind> = self.policy.kinds.iter().copied().filter(|kind| before.is_due(*kind, now)).collect();
        let listed = each(&due, |kind| self.list(place, *kind, provider)).await;

        let (mut pauses, mut work) = (before.clone(), Work::default());
        for (kind, result) in due.into_iter().zip(listed) {
            let (outcome, calls) = result?;
            pauses.note(kind, outcome, calls, now);
            work.calls += calls;
            work.failed_listings += u32::from(outcome == ListingOutcome::Blocked);
        }
        if pauses != before {
            unless_conflict(self.table.save(key, version, &pauses).await)?;
        }
        Ok(work)
    }

    /// Lists one kind, and gives a hint for each new deployment. It returns how that ended, and the number of calls.
    async fn list(
        &self,
        place: &Place,
        kind: Kind,
        provider: &dyn ApiProvider,
    ) -> Result<(ListingOutcome, u32), Error> {
        let key = Key::watermark(place, kind);
        let last = self.table.load::<Watermark>(&key).await?;
        let (version, last) = last.map_or((0, None), |last| (last.version, Some(last.record)));
        let apis = provider.apis(place);
        let reader = crate::read::reader(&*apis, &*self.table.clock);
        let listing = match kind.watch().discover(&reader, Watermark::new_from(last.as_ref(), reader.now)).await {
            Ok(listing) => listing,
            // The watermark is not moved, so the next listing finds what this one missed.
            Err(error) => {
                let outcome = ListingOutcome::of_error(&error, last.is_some());
                // Only the management account and delegated administrators may list organization-wide resources, so
                // that denial is normal.
                if error.fault != Fault::OrganizationDenied {
                    let error = error.with_denial_remedy(provider.denial_remedy(place));
                    tracing::warn!(place.account, place.region, %error, "a listing failed");
                }
                return Ok((outcome, reader.calls()));
            }
        };
        let (next, hints) = survey::compare(last.as_ref(), place, kind, &listing, reader.now);
        // The hints are stored before the watermark, so that a failure between the two loses no deployment.
        if let Some((_, error)) = self.hint(hints).await.pop_first() {
            return Err(error);
        }
        if last.is_none_or(|last| !next.adds_nothing_to(&last)) {
            unless_conflict(self.table.save(key, version, &next).await)?;
        }
        Ok((if listing.is_empty() { ListingOutcome::Empty } else { ListingOutcome::Listed }, reader.calls()))
    }
}

/// A conflict means that another discovery ran at the same time. It found the same deployments.
fn unless_conflict(saved: Result<(), Error>) -> Result<(), Error> {
    if matches!(saved, Err(Error::Conflict)) { Ok(()) } else { saved }
}
