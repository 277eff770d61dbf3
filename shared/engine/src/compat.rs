//! Names from release 27e3374 that have since been replaced. Programs that use them must keep compiling, and nothing
//! in this workspace calls them.

#![allow(deprecated, missing_docs)]

// Rust has no alias for a trait, and a re-export cannot be marked as deprecated.
pub use crate::{Registrar as Desk, Sender as Courier};

#[deprecated(note = "use `WaiterRecord`")]
pub type Seat = crate::records::WaiterRecord;
#[deprecated(note = "use `OutboxEntry`")]
pub type Owed = crate::records::OutboxEntry;
#[deprecated(note = "use `Payload`")]
pub type Letter = crate::records::Payload;
