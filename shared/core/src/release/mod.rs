//! A release: one verdict over the resources that one deploy touches. Those resources are its *members*.
//!
//! A release is a waiter whose resource has the kind `release`, and whose question has a [`Definition`](crate::waiter::Definition). A look at it
//! judges nothing in AWS. It lists resources to find the members, registers ordinary waiters for them, and composes the
//! release's verdict from their answers. So each member is judged exactly as if it had been named.
//!
//! Start at [`Tracker`], which is what one look remembers for the next.

mod listing;
mod member;
mod member_question;
mod membership;
mod plan;
mod row;
mod runner;
mod tracker;
mod verdict;

pub use listing::{Listing, ListingRequest};
pub use member::Waiters;
pub use runner::{HEARTBEAT, Runner};
pub use tracker::{Step, Tracker};
