//! Finds recorded deployments: by resource, by time, and by id.
//!
//! A deployment's key begins with its resource. So its *outline* is stored under its id too, when it is first recorded and
//! when it has ended. The index lists the outlines of each resource by time.

use std::collections::BTreeMap;
use std::time::Duration;

use deploywatch_core::{AccountNames, Deployment, MemberRow, Place, Report, Resource, Time};

use crate::records::{Brief, DEPLOYMENTS, OUTLINES, Outline, StoredNames};
use crate::{Client, Entry, Error, Index, Item, Key, Span, Table};

/// The most rows in one page of a listing. DynamoDB ends a page at about so many anyway.
const LARGEST_PAGE: usize = 2000;
/// A record without an outline is searched for in the last day first, and then in ever longer times.
const SEARCHED: [Duration; 3] = [Duration::from_secs(86_400), Duration::from_secs(10 * 86_400), Duration::MAX];

/// The result of [`Client::list`].
#[derive(Clone, Debug, Default)]
pub struct Listing {
    /// The deployments, the newest first.
    pub briefs: Vec<Brief>,
    /// How many rows in the same span of time were left out, because this version cannot read them.
    pub unreadable: usize,
}

/// The index lane of one resource's outlines.
fn lane_of(resource: &Resource) -> String {
    format!("{OUTLINES}#{resource}")
}

impl Table {
    /// The items that replace version `read` of a deployment's record.
    pub fn deployment_items(&self, read: u64, deployment: &Deployment) -> Vec<Item> {
        let outline = Outline::of(&deployment.report);
        let mut items = vec![self.item(Key::deployment(&outline.resource, &outline.id), read, deployment)];
        if read == 0 || outline.state.is_final() {
            // Each write has a key of its own, so that it needs no read and cannot conflict.
            let sort = format!("{}#{}#{read}", outline.id, deployment.opened.millis());
            let item = self.item(Key { sort, ..Key::outlines(&outline.id) }, 0, &outline);
            let index =
                Index { lane: lane_of(&outline.resource), at: deployment.began(), brief: Some(item.body.clone()) };
            items.push(Item { index: Some(index), ..item });
        }
        items
    }

    /// The names that discovery has stored. They are a detail, so there are none if they cannot be loaded.
    pub async fn account_names(&self) -> Option<AccountNames> {
        Some(self.load::<StoredNames>(&Key::account_names()).await.ok()??.record.names)
    }
}

impl Client {
    pub async fn deployment(&self, resource: &Resource, id: &str) -> Result<Option<Deployment>, Error> {
        Ok(self.table.load(&Key::deployment(resource, id)).await?.map(|stored| stored.record))
    }

    /// The records of these members of a release. A member on which nothing was deployed has none.
    pub async fn member_records(&self, members: &[MemberRow]) -> Result<Vec<Deployment>, Error> {
        let load = |member: &MemberRow| {
            let place = Place { account: member.account.clone(), region: member.region.clone() };
            let (resource, id) =
                (Resource { place, kind: member.kind, name: member.target.clone() }, member.id.clone());
            async move { self.deployment(&resource, &id).await }
        };
        crate::each(members, load).await.into_iter().filter_map(Result::transpose).collect()
    }

    /// The deployments whose id begins with `prefix`, each as its whole id and its resource.
    pub async fn with_id(&self, prefix: &str) -> Result<BTreeMap<String, Resource>, Error> {
        let Key { partition, sort } = Key::outlines(prefix);
        let outlines: Vec<Outline> = self.table.load_all(&partition, &sort).await?;
        let mut found: BTreeMap<String, Resource> = outlines.into_iter().map(|each| (each.id, each.resource)).collect();
        // Format 1 allows a record without an outline.
        for age in SEARCHED {
            if found.is_empty() {
                let listing =
                    self.list(self.table.now() - age, Time::MAX, 2, &|brief| brief.id.starts_with(prefix)).await?;
                found.extend(listing.briefs.iter().map(|brief| (brief.id.clone(), brief.resource())));
            }
        }
        Ok(found)
    }

    /// The report on the latest deployment of `report`'s resource, which may be `report` itself.
    pub async fn latest_beside(&self, report: &Report) -> Result<Report, Error> {
        let resource = report.resource();
        let later = match self
            .outlines(&resource, Time::MAX, 1)
            .await?
            .pop()
            .filter(|newest| newest.started_at > report.started_at)
        {
            Some(newest) => self.deployment(&resource, &newest.id).await?,
            None => None,
        };
        Ok(later.map_or(report.clone(), |later| later.report))
    }

    /// The latest deployments of a resource that began at or before `to`, the newest first. It reads `limit` entries of
    /// the index, of which a deployment has up to two.
    pub async fn outlines(&self, resource: &Resource, to: Time, limit: usize) -> Result<Vec<Outline>, Error> {
        let span = Span { lane: lane_of(resource), from: Time::EPOCH, to, newest_first: true, after: None, limit };
        let entries = self.table.store.entries(&span).await?;
        let mut outlines: Vec<Outline> =
            entries.iter().filter_map(|each| serde_json::from_str(each.index.brief.as_ref()?).ok()).collect();
        // A release's start can change until it has ended, so its two entries need not be neighbours.
        outlines.sort_by_key(|each| (each.id.clone(), !each.state.is_final()));
        outlines.dedup_by(|later, first| later.id == first.id);
        outlines.sort_by_key(|each| std::cmp::Reverse(each.started_at));
        Ok(outlines)
    }

    /// A resource's recorded deployments, the newest first.
    pub async fn history(&self, resource: &Resource) -> Result<Vec<Deployment>, Error> {
        let Key { partition, sort } = Key::deployment(resource, "");
        let mut deployments: Vec<Deployment> = self.table.load_all(&partition, &sort).await?;
        deployments.sort_by_key(|deployment| std::cmp::Reverse((deployment.report.started_at, deployment.opened)));
        Ok(deployments)
    }

    /// The newest `limit` deployments that began between two times and that `wanted` accepts.
    pub async fn list(
        &self,
        from: Time,
        to: Time,
        limit: usize,
        wanted: &(dyn Fn(&Brief) -> bool + Sync),
    ) -> Result<Listing, Error> {
        let shard = |span: Span| async move {
            let mut span = Span { limit: limit.clamp(span.limit, LARGEST_PAGE), ..span };
            let (mut found, mut unreadable): (Vec<Brief>, Vec<Time>) = Default::default();
            loop {
                let mut entries = self.table.store.entries(&span).await?;
                for Entry { index, .. } in &entries {
                    match serde_json::from_str(index.brief.as_deref().unwrap_or_default()) {
                        Ok(brief) => found.extend(Some(brief).filter(wanted)),
                        Err(_) => unreadable.push(index.at),
                    }
                }
                if entries.len() < span.limit || found.len() >= limit {
                    return Ok::<_, Error>((found, unreadable));
                }
                span.after = entries.pop();
            }
        };
        let shards = futures::future::try_join_all(Table::spans(DEPLOYMENTS, from, to, true).map(shard)).await?;
        let (briefs, unreadable): (Vec<_>, Vec<_>) = shards.into_iter().unzip();
        let mut briefs = briefs.concat();
        briefs.sort_by(|one, other| (other.started_at, &other.id).cmp(&(one.started_at, &one.id)));
        briefs.truncate(limit);
        let oldest = briefs.last().filter(|_| briefs.len() == limit).and_then(|brief| brief.started_at);
        Ok(Listing { unreadable: unreadable.concat().into_iter().filter(|at| Some(*at) >= oldest).count(), briefs })
    }
}
