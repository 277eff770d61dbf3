//! Discovery: lists the kinds for which some events come only through CloudTrail, so that accounts without a trail are
//! covered too.

use deploywatch_core::kinds::Discovery;
use deploywatch_core::survey::{self, Watermark};
use deploywatch_core::{Fault, Hint, Place};

use crate::{ApiProvider, Engine, Error, Key, Work};

impl Engine {
    pub(crate) async fn discover(&self, place: &Place, provider: &dyn ApiProvider) -> Result<Work, Error> {
        let apis = provider.apis(place);
        let reader = crate::read::reader(&*apis, &*self.table.clock);
        let mut failed_listings = 0;
        for &kind in self.policy.kinds.iter().filter(|kind| kind.rules().discovery == Discovery::Listing) {
            let last = self.table.load::<Watermark>(&Key::watermark(place, kind)).await?;
            let (version, last) = last.map_or((0, None), |last| (last.version, Some(last.record)));
            if last.as_ref().is_some_and(|last| !last.is_due(reader.now)) {
                continue;
            }
            let calls_before = reader.calls();
            match kind.watch().list(&reader).await {
                Ok(listing) => {
                    let (next, hints) = survey::compare(last.as_ref(), place, kind, &listing, reader.now);
                    let next = next.with_calls(reader.calls() - calls_before);
                    self.record_survey(Key::watermark(place, kind), version, &next, hints).await?;
                }
                // Only the management account and delegated administrators may list organization-wide resources, so
                // this denial is normal.
                Err(error) if error.fault == Fault::OrganizationDenied => {}
                // The watermark is not moved, so the next listing finds what this one missed.
                Err(error) => {
                    let error = error.with_denial_remedy(provider.denial_remedy(place));
                    tracing::warn!(place.account, place.region, %error, "a listing failed");
                    failed_listings += 1;
                }
            }
        }
        Ok(Work { calls: reader.calls(), failed_listings, ..Work::default() })
    }

    /// The hints are stored before the watermark, so that a failure between the two loses no deployment.
    async fn record_survey(&self, key: Key, version: u64, next: &Watermark, hints: Vec<Hint>) -> Result<(), Error> {
        if let Some((_, error)) = self.hint(hints).await.pop_first() {
            return Err(error);
        }
        match self.table.save(key, version, next).await {
            // Another discovery ran at the same time, and found the same deployments.
            Err(Error::Conflict) => Ok(()),
            saved => saved,
        }
    }
}
