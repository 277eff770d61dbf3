//! Discovery: lists the kinds that have no event except through CloudTrail, so that accounts without a trail are
//! covered too.

use deploywatch_core::kinds::{Discovery, Reader};
use deploywatch_core::survey::{self, Sighting, Watermark};
use deploywatch_core::{Fault, Kind, Place};

use crate::{ApiProvider, Engine, Error, Key, Work};

impl Engine {
    pub(crate) async fn discover(&self, place: &Place, provider: &dyn ApiProvider) -> Result<Work, Error> {
        let apis = provider.apis(place);
        let reader = crate::read::reader(&*apis, &*self.table.clock);
        let mut failed_listings = 0;
        for &kind in self.policy.kinds.iter().filter(|kind| kind.rules().discovery == Discovery::Listing) {
            match kind.watch().list(&reader).await {
                Ok(listing) => self.survey(place, kind, &listing, &reader).await?,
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

    async fn survey(&self, place: &Place, kind: Kind, listing: &[Sighting], reader: &Reader<'_>) -> Result<(), Error> {
        let key = Key::watermark(place, kind);
        let last = self.table.load::<Watermark>(&key).await?;
        let (next, hints) = survey::compare(last.as_ref().map(|last| &last.record), place, kind, listing, reader.now);
        if let Some((_, error)) = self.hint(hints).await.pop_first() {
            return Err(error);
        }
        match self.table.save(key, last.map_or(0, |last| last.version), &next).await {
            // Another discovery ran at the same time, and found the same deployments.
            Err(Error::Conflict) => Ok(()),
            saved => saved,
        }
    }
}
