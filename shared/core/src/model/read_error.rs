//! A failed read of AWS. It never changes a deployment's state: a failed deployment is data, and this is an error.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::{Time, pace};

/// The class of a failed read, which says whether trying again can help.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Fault {
    Throttled,
    /// A server error or a dropped connection.
    Transient,
    /// `OrganizationAccessDeniedException`, which Config also throws for a while after a first Put.
    OrganizationDenied,
    /// A denial, dead credentials, or a request that AWS will never accept.
    Refused,
}

impl Fault {
    /// Whether trying again can help.
    pub fn is_temporary(self) -> bool {
        matches!(self, Self::Throttled | Self::Transient)
    }

    /// How long a waiter keeps trying while reads fail this way. `None` means until its timeout.
    pub fn patience(self) -> Option<Duration> {
        match self {
            Self::Throttled | Self::Transient => None,
            Self::OrganizationDenied => Some(pace::NEW_ORGANIZATION_ACCESS),
            Self::Refused => Some(pace::NEW_PERMISSIONS),
        }
    }
}

/// The error code with which AWS answered.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ErrorCode {
    /// The call itself was refused. If the answer had no code, this is its status, as in `HTTP 500`.
    OfCall(String),
    /// STS refused to give credentials for the call.
    OfCredentials(String),
}

/// One failed call.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[error("{action} failed: {message}")]
pub struct ReadError {
    /// The class of the failure.
    pub fault: Fault,
    /// The IAM action of the call.
    pub action: String,
    /// AWS's code, if AWS answered. An error that an earlier version stored lacks it, and is only ever shown.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub code: Option<ErrorCode>,
    /// What went wrong, for people. It includes the code.
    pub message: String,
}

impl ReadError {
    /// The error of a call to `action` that has no error code from AWS.
    pub fn new(fault: Fault, action: &str, message: &str) -> Self {
        Self { fault, action: action.into(), code: None, message: crate::text::excerpt(message, 1500) }
    }

    /// The error with which AWS answered a call to `action`.
    pub fn from_aws(fault: Fault, action: &str, code: ErrorCode, message: Option<&str>) -> Self {
        let message = message.map(|message| format!(": {message}")).unwrap_or_default();
        let message = match &code {
            ErrorCode::OfCall(code) => format!("{code}{message}"),
            ErrorCode::OfCredentials(code) => format!("no credentials: {code}{message}"),
        };
        Self { code: Some(code), ..Self::new(fault, action, &message) }
    }

    /// Since when reads have failed with this error's fault. `earlier` is the previous error, with its own such time.
    pub(crate) fn failing_since(&self, earlier: Option<&(Self, Time)>, now: Time) -> Time {
        earlier.filter(|(earlier, _)| earlier.fault == self.fault).map_or(now, |(_, since)| *since)
    }

    /// Whether AWS refused the call for lack of a permission.
    pub fn is_denial(&self) -> bool {
        let Some(ErrorCode::OfCall(code) | ErrorCode::OfCredentials(code)) = &self.code else { return false };
        self.fault == Fault::Refused && code.contains("AccessDenied")
    }

    /// Whether the account's role could not be assumed, so that no call at all can be made there.
    pub fn lacks_credentials(&self) -> bool {
        matches!(self.code, Some(ErrorCode::OfCredentials(_))) || self.action == "sts:AssumeRole"
    }

    /// The error for a warning. A denial names only its action, so that those of many resources are one warning.
    pub fn in_short(&self) -> String {
        if self.is_denial() { format!("{} is denied", self.action) } else { self.to_string() }
    }

    /// Appends `remedy` to the message, if the error is a denial.
    #[must_use]
    pub fn with_denial_remedy(mut self, remedy: Option<&str>) -> Self {
        if let Some(remedy) = remedy.filter(|_| self.is_denial()) {
            self.message = format!("{}. {remedy}", self.message.trim_end_matches('.'));
        }
        self
    }

    /// Whether AWS answered with this error code.
    pub fn has_code(&self, code: &str) -> bool {
        matches!(&self.code, Some(ErrorCode::OfCall(own)) if own == code)
    }
}
