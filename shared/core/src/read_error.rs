//! A failed look. It is an error, where a failed deployment is data: it changes no state.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::pace;

/// Whether trying again can help.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Fault {
    /// The call quota is spent.
    Throttled,
    /// A server error or a dropped connection.
    Transient,
    /// `OrganizationAccessDeniedException`, which Config also throws for a while after a first Put.
    OrganizationDenied,
    /// A denial, dead credentials, or a request that AWS will never accept.
    Refused,
}

impl Fault {
    pub fn passes(self) -> bool {
        matches!(self, Self::Throttled | Self::Transient)
    }

    /// How long a waiter puts up with it. `None`: as long as the wait lasts.
    pub fn patience(self) -> Option<Duration> {
        match self {
            Self::Throttled | Self::Transient => None,
            Self::OrganizationDenied => Some(pace::NEW_ORGANIZATION_ACCESS),
            Self::Refused => Some(pace::NEW_PERMISSIONS),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[error("{action} failed: {message}")]
pub struct ReadError {
    pub fault: Fault,
    /// The IAM action of the call.
    pub action: String,
    /// AWS's code and message.
    pub message: String,
}

impl ReadError {
    pub fn new(fault: Fault, action: &str, message: &str) -> Self {
        Self { fault, action: action.into(), message: crate::text::cut(message, 1500).into() }
    }

    /// Whether AWS answered with this error code, which the message begins with.
    pub fn has_code(&self, code: &str) -> bool {
        self.message.split(':').next() == Some(code)
    }
}
