//! What a call to AWS returns.

use crate::model::ReadError;

/// The result of a read. That a resource does not exist is a successful read, and no error.
pub type Read<T> = Result<T, ReadError>;

/// One page of a listing.
#[derive(Clone, Debug)]
pub struct Page<T> {
    pub items: Vec<T>,
    /// The token of the next page, if there is one.
    pub next: Option<String>,
}

impl<T> Default for Page<T> {
    fn default() -> Self {
        Self { items: Vec::new(), next: None }
    }
}
