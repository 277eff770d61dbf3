//! Names from release 27e3374 that have since been replaced. Programs that use them must keep compiling, and nothing
//! in this workspace calls them.

#[deprecated(note = "use `MAX_BYTES`")]
pub const MOST_BYTES: usize = crate::document::MAX_BYTES;
