//! The world, as the engine's read calls see it.

use std::sync::{Arc, RwLock};
use std::time::Instant;

use async_trait::async_trait;
use deploywatch_core::status::Vocabulary;
use deploywatch_core::{Kind, Place, Resource, Time};
use deploywatch_engine::Read;

use super::{Deploy, World};

/// Decides whether each call fails, and how stale its answer is.
#[async_trait]
pub trait CallModel: Send + Sync {
    /// The moment that a call to this API shows, or why it fails. Only an `eventual` API may show an earlier one.
    async fn moment(&self, api: &'static str, eventual: bool) -> Read<Time>;

    /// Is told each status that a call was answered with.
    fn served(&self, _vocabulary: &Vocabulary, _status: &str) {}
}

pub struct View {
    pub world: Arc<RwLock<World>>,
    pub place: Place,
    pub call_model: Arc<dyn CallModel>,
}

/// One account and region of the world, at one moment.
pub(crate) struct Scene<'a> {
    pub world: &'a World,
    pub place: &'a Place,
    pub at: Time,
}

impl<'a> Scene<'a> {
    pub(crate) fn resource(&self, kind: Kind, name: &str) -> Resource {
        Resource { place: self.place.clone(), kind, name: name.into() }
    }

    pub(crate) fn living(&self, kind: Kind, name: &str) -> &'a [Deploy] {
        self.world.living(&self.resource(kind, name), self.at)
    }

    /// The named resource's deploys, or every resource's.
    pub(crate) fn all(&self, kind: Kind, name: Option<&str>) -> Vec<&'a [Deploy]> {
        match name {
            Some(name) => vec![self.living(kind, name)],
            None => {
                self.world.resources(self.place, kind).map(|resource| self.world.living(resource, self.at)).collect()
            }
        }
    }
}

impl View {
    pub(crate) async fn see<T>(
        &self,
        api: &'static str,
        eventual: bool,
        show: impl FnOnce(&Scene<'_>) -> T,
    ) -> Read<T> {
        let at = self.call_model.moment(api, eventual).await?;
        let (world, start) = (self.world.read().unwrap(), Instant::now());
        let shown = show(&Scene { world: &world, place: &self.place, at });
        *world.busy.lock().unwrap() += start.elapsed();
        Ok(shown)
    }

    pub(crate) fn served<'a>(&self, vocabulary: &Vocabulary, statuses: impl IntoIterator<Item = &'a String>) {
        statuses.into_iter().for_each(|status| self.call_model.served(vocabulary, status));
    }
}
