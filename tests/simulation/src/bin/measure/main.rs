//! Measures what needs no sockets: calls, lag and billed requests in virtual time, and how the work grows with size.

#![allow(clippy::unwrap_used, clippy::indexing_slicing)]

mod service;
mod sizes;

fn main() {
    // A process's peak memory only rises, so the sizes, whose memory is measured, run first.
    sizes::measure();
    service::measure();
}
