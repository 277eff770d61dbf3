//! A release: one verdict over the resources that one deploy touches. Those resources are its *members*.
//!
//! A release is a waiter whose resource has the kind `release`, and whose question has a [`Definition`]. A look at it
//! judges nothing in AWS. It lists resources to find the members, registers ordinary waiters for them, and composes the
//! release's verdict from their answers. So each member is judged exactly as if it had been named.
//!
//! Start at [`Tracker`], which is what one look remembers for the next.

mod definition;
mod member;
mod member_question;
mod membership;
mod question;
mod row;
mod runner;
mod tracker;
mod verdict;

pub(crate) use definition::check_pattern;
pub use definition::{Definition, Listing, ListingRequest, MAX_MEMBERS, Pattern};
pub use member::Waiters;
pub use question::ask;
pub use row::{MemberRow, Outcome};
pub use runner::{HEARTBEAT, Runner};
pub use tracker::{Step, Tracker};
