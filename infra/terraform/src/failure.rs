//! The provider's error type, which Terraform shows as a diagnostic.

use std::fmt::Display;

use deploywatch_core::text;

/// Why a step failed, in words that are safe to show.
pub struct Failure {
    pub summary: String,
    pub detail: String,
}

impl<E: Display> From<E> for Failure {
    fn from(error: E) -> Self {
        Self { summary: text::line(&error.to_string()), detail: String::new() }
    }
}

pub type Step<T> = Result<T, Failure>;
