//! Lists the kinds that only CloudTrail would announce, for accounts that have no trail.

use deploywatch_core::judge::org_pack::Put;
use deploywatch_core::survey::{self, Sighting, Watermark};
use deploywatch_core::{Fault, Kind, Place, Verb, status};

use crate::{ApiProvider, Engine, Error, Key, Read, Work};
use deploywatch_core::kinds::Reader;

impl Engine {
    pub(crate) async fn discover(&self, place: &Place, provider: &dyn ApiProvider) -> Result<Work, Error> {
        let apis = provider.apis(place);
        let reader = crate::read::reader(&*apis, &*self.table.clock);
        for &kind in &self.policy.kinds {
            match list(&reader, kind).await {
                Ok(Some(listing)) => self.survey(place, kind, &listing, &reader).await?,
                Ok(None) => {}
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

/// `None` for the kinds whose own events are durable.
async fn list(reader: &Reader<'_>, kind: Kind) -> Read<Option<Vec<Sighting>>> {
    let apis = reader.apis;
    Ok(Some(match kind {
        Kind::Stack | Kind::StackSet => return Ok(None),
        Kind::Certificate => reader.all(|token| apis.certificate().list(token)).await?,
        Kind::Request => reader.all(|token| apis.request().list(token)).await?,
        Kind::OrgPack => {
            let puts = reader.all(|token| apis.org_pack().puts(None, token)).await?;
            // A delete leaves the time of the last Put as it is, so only the status shows one that fails.
            let mut deletes = match puts.is_empty() {
                true => Vec::new(),
                false => reader.all(|token| apis.org_pack().summaries(token)).await?,
            };
            deletes.retain(|summary| summary.deleting);
            let sighting = |put: Put| {
                let delete = deletes.iter().find(|delete| delete.name == put.name && delete.at >= put.at);
                delete.cloned().unwrap_or(Sighting { name: put.name, at: put.at, deleting: false })
            };
            puts.into_iter().map(sighting).collect()
        }
        Kind::Pack => {
            let packs = reader.all(|token| apis.pack().statuses(None, token)).await?;
            let deleting = |state: &str| status::PACK.read(state).verb == Verb::Delete;
            packs
                .into_iter()
                .map(|p| Sighting { deleting: deleting(&p.state), name: p.name, at: p.requested })
                .collect()
        }
    }))
}
