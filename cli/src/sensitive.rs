//! The texts that Terraform marks sensitive. Errors and progress come from many places, so they are known process-wide.

use std::sync::{LazyLock, PoisonError, RwLock};

use deploywatch_core::Report;
use deploywatch_terraform::Sensitive;

static KNOWN: LazyLock<RwLock<Sensitive>> = LazyLock::new(RwLock::default);

pub fn set(sensitive: Sensitive) {
    *KNOWN.write().unwrap_or_else(PoisonError::into_inner) = sensitive;
}

pub fn hide(text: &str) -> String {
    KNOWN.read().unwrap_or_else(PoisonError::into_inner).hide(text)
}

pub fn hide_in(report: &mut Report) -> Result<(), String> {
    let hidden = KNOWN.read().unwrap_or_else(PoisonError::into_inner).hide_in(report);
    hidden.map_err(|_| "the report is not shown, because its sensitive names could not be hidden".into())
}
