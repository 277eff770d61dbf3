//! Scripted deployments, and what AWS would show of them at any moment.

mod children;
mod deploy;
mod events;
mod view;

use std::collections::BTreeMap;
use std::sync::Mutex;
use std::time::Duration;

pub use children::Children;
pub use deploy::{Course, Deploy, Method, NAME_IS_TAKEN, UNIT, account};
use deploywatch_core::{Kind, Place, Resource, Time};
use deploywatch_engine::Page;
pub use events::{envelope, events};
pub(crate) use view::Scene;
pub use view::{CallModel, View};

/// The account that ministack gives its root key.
pub const HOME: &str = "000000000000";
pub const REGION: &str = "us-east-1";

pub fn home() -> Place {
    Place { account: HOME.into(), region: REGION.into() }
}

#[derive(Debug)]
pub struct World {
    /// Each resource's deploys, oldest first.
    histories: BTreeMap<Resource, Vec<Deploy>>,
    serial: u64,
    /// How many member accounts there are. An organization pack excludes those beyond its size.
    pub organization: u32,
    /// The real time that answering calls has taken, which a benchmark must not count.
    pub busy: Mutex<Duration>,
}

impl Default for World {
    fn default() -> Self {
        Self { histories: BTreeMap::new(), serial: 0, organization: 300, busy: Mutex::default() }
    }
}

impl World {
    /// A resource's deploys must be added in order, and must not overlap.
    pub fn add(&mut self, mut deploy: Deploy) -> Deploy {
        self.serial += 1;
        deploy.serial = self.serial;
        let history = self.histories.entry(deploy.resource.clone()).or_default();
        deploy.incarnation =
            history.last().filter(|last| !last.removes()).map_or(deploy.serial, |last| last.incarnation);
        history.push(deploy.clone());
        deploy.child_deploys().into_iter().for_each(|child| _ = self.add(child));
        deploy
    }

    /// The children of a deploy that has been added, as [`Self::add`] has numbered them.
    pub fn children(&self, parent: &Deploy) -> Vec<Deploy> {
        parent.child_deploys().iter().flat_map(|child| self.history(&child.resource, Time::MAX)).cloned().collect()
    }

    /// The events of a deploy that has been added, and those of its children.
    pub fn events(&self, deploy: &Deploy) -> Vec<(Time, serde_json::Value)> {
        [deploy].into_iter().chain(&self.children(deploy)).flat_map(events).collect()
    }

    /// The deploys that have begun by `at`.
    pub fn history(&self, resource: &Resource, at: Time) -> &[Deploy] {
        let history = self.histories.get(resource).map_or(&[][..], Vec::as_slice);
        &history[..history.partition_point(|deploy| deploy.began <= at)]
    }

    /// The deploys since the create of the resource that has the name at `at`. There are none if it does not exist.
    pub fn living(&self, resource: &Resource, at: Time) -> &[Deploy] {
        let history = self.history(resource, at);
        match history.last().filter(|last| !(last.removes() && last.is_over(at))) {
            Some(last) => &history[history.partition_point(|deploy| deploy.incarnation < last.incarnation)..],
            None => &[],
        }
    }

    /// Whether any resource of this kind is ever deleted.
    pub(crate) fn has_delete(&self, kind: Kind) -> bool {
        self.histories.values().flatten().any(|deploy| deploy.resource.kind == kind && deploy.removes())
    }

    pub(crate) fn resources(&self, place: &Place, kind: Kind) -> impl Iterator<Item = &Resource> {
        let first = Resource { place: place.clone(), kind, name: String::new() };
        self.histories
            .range(first..)
            .map(|(resource, _)| resource)
            .take_while(move |r| r.kind == kind && r.place == *place)
    }
}

/// One page of `total` items, which are made only as they are needed.
pub(crate) fn page<T>(total: usize, size: usize, token: Option<&str>, item: impl FnMut(usize) -> T) -> Page<T> {
    let start = token.map_or(0, |token| token.parse().unwrap());
    let end = total.min(start + size);
    Page { items: (start..end).map(item).collect(), next: (end < total).then(|| end.to_string()) }
}

pub(crate) fn page_of<T: Clone>(all: &[T], size: usize, token: Option<&str>) -> Page<T> {
    page(all.len(), size, token, |index| all[index].clone())
}
