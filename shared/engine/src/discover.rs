//! Lists the kinds that only CloudTrail would announce, for accounts that have no trail.

use deploywatch_core::kinds::{Discovery, Reader};
use deploywatch_core::survey::{self, Sighting, Watermark};
use deploywatch_core::{Fault, Kind, Place};

use crate::{ApiProvider, Engine, Error, Key, Work};

impl Engine {
    pub(crate) async fn discover(&self, place: &Place, provider: &dyn ApiProvider) -> Result<Work, Error> {
        let apis = provider.apis(place);
        let reader = crate::read::reader(&*apis, &*self.table.clock);
        for &kind in self.policy.kinds.iter().filter(|kind| kind.rules().discovery == Discovery::Listing) {
            match kind.watch().list(&reader).await {
                Ok(listing) => self.survey(place, kind, &listing, &reader).await?,
                // Only the management account and delegated administrators have organization packs.
                Err(error) if error.fault == Fault::OrganizationDenied => {}
                // The watermark stays, so the next survey makes up for this one.
                Err(error) => tracing::warn!(place.account, place.region, %error, "a listing failed"),
            }
        }
        Ok(Work { calls: reader.calls(), ..Work::default() })
    }

    async fn survey(&self, place: &Place, kind: Kind, listing: &[Sighting], reader: &Reader<'_>) -> Result<(), Error> {
        let key = Key::watermark(place, kind);
        let last = self.table.load::<Watermark>(&key).await?;
        let (next, hints) = survey::compare(last.as_ref().map(|last| &last.record), place, kind, listing, reader.now);
        if let Some((_, error)) = self.hint(hints).await.pop_first() {
            return Err(error);
        }
        match self.table.save(key, last.map_or(0, |last| last.version), &next).await {
            // Another survey ran beside this one, and found the same.
            Err(Error::Conflict) => Ok(()),
            saved => saved,
        }
    }
}
