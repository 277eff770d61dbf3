//! Names from release 27e3374 that have since been replaced. Programs that use them must keep compiling, and nothing
//! in this workspace calls them.

#![allow(deprecated, missing_docs)]

mod cloud;

use std::ops::Deref;
use std::sync::Arc;

use cloud::FromCloud;
pub use cloud::{Cloud, Clouds};
use deploywatch_core::kinds::Apis;
use deploywatch_core::{InstanceGroup, Kind, Place};

use crate::{ApiProvider, Client, Clock, Engine, Error, Read, Wake, Work};
// Rust has no alias for a trait, and a re-export cannot be marked as deprecated.
pub use crate::{Registrar as Desk, Sender as Courier};

#[deprecated(note = "use `WaiterRecord`")]
pub type Seat = crate::records::WaiterRecord;
#[deprecated(note = "use `OutboxEntry`")]
pub type Owed = crate::records::OutboxEntry;
#[deprecated(note = "use `Payload`")]
pub type Letter = crate::records::Payload;

struct FromClouds<C>(C);

impl<C: Deref<Target: Clouds> + Send + Sync> ApiProvider for FromClouds<C> {
    fn apis(&self, place: &Place) -> Arc<dyn Apis> {
        Arc::new(FromCloud(self.0.at(place)))
    }
}

impl Engine {
    #[deprecated(note = "use `on_wake`")]
    pub async fn wake(&self, wake: &Wake, clouds: &dyn Clouds) -> Result<Work, Error> {
        self.on_wake(wake, &FromClouds(clouds)).await
    }
}

#[deprecated(note = "use `in_process`")]
pub fn local(clouds: Arc<dyn Clouds>, clock: Arc<dyn Clock>) -> Client {
    crate::in_process(Arc::new(FromClouds(clouds)), clock)
}

#[deprecated(note = "use `first_names`")]
pub async fn names(cloud: &dyn Cloud, kind: Kind) -> Read<Vec<String>> {
    crate::first_names(&FromCloud(cloud), kind).await
}

#[deprecated(note = "use `instance_groups`")]
pub async fn instances_of(cloud: &dyn Cloud, set: &str, clock: &dyn Clock) -> Read<Option<(Vec<InstanceGroup>, bool)>> {
    crate::instance_groups(&FromCloud(cloud), set, clock).await
}
