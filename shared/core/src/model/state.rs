//! The one state machine that every service's statuses map to.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use strum::{EnumCount, VariantArray};

/// The state of a deployment.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[derive(strum::Display, EnumCount, strum::IntoStaticStr, VariantArray)]
#[strum(serialize_all = "snake_case")]
pub enum State {
    /// It is not visible yet, is queued, or is a change set that has not been executed.
    #[default]
    Pending,
    /// It is running. A status that this version does not know also maps to this state.
    InProgress,
    /// It waits for a person, for example to publish DNS records.
    ActionRequired,
    /// It is certain to fail, and is still running.
    RollingBack,
    /// It did what was asked.
    Succeeded,
    /// It failed, and no account or instance succeeded.
    Failed,
    /// Some accounts or instances succeeded, and some failed.
    PartiallyFailed,
    /// It was stopped.
    Cancelled,
    /// A later operation replaced it before its result was seen.
    Superseded,
    /// No matching operation appeared within the grace period.
    NotFound,
    /// It had not ended after four days.
    Expired,
}

impl State {
    pub const ALL: [Self; Self::COUNT] = *Self::VARIANTS.first_chunk().unwrap();

    /// Whether the state can no longer change.
    pub fn is_final(self) -> bool {
        !matches!(self, Self::Pending | Self::InProgress | Self::ActionRequired | Self::RollingBack)
    }

    /// Whether the deployment failed, wholly or in part, or never ended.
    pub fn is_failure(self) -> bool {
        matches!(self, Self::Failed | Self::PartiallyFailed | Self::Expired)
    }

    /// The state after a read showed `seen`. Reads can be stale, so moves backwards are ignored.
    #[must_use]
    pub fn advance(self, seen: Self) -> Self {
        match (self, seen) {
            (settled, _) if settled.is_final() => settled,
            (Self::RollingBack, Self::InProgress | Self::ActionRequired | Self::Succeeded) | (_, Self::Pending) => self,
            (_, seen) => seen,
        }
    }

    /// The exit that a wait ends with in this state. It is `None` for a success, because a state alone is no pass.
    pub fn failure_exit(self) -> Option<Exit> {
        Some(match self {
            Self::Succeeded => return None,
            Self::Failed => Exit::Failed,
            Self::PartiallyFailed => Exit::PartiallyFailed,
            Self::Cancelled | Self::Superseded => Exit::Cancelled,
            Self::NotFound => Exit::NotFound,
            Self::Expired | Self::Pending | Self::InProgress | Self::ActionRequired | Self::RollingBack => {
                Exit::Unsettled
            }
        })
    }

    pub fn as_str(self) -> &'static str {
        self.into()
    }

    /// The state's name in text for people, as in `partially failed`.
    pub fn in_words(self) -> String {
        self.as_str().replace('_', " ")
    }
}

/// What an operation set out to do.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Verb {
    /// Create the resource.
    Create,
    /// Change the resource.
    Update,
    /// Delete the resource.
    Delete,
    /// Import resources into a stack, or a certificate into ACM.
    Import,
    /// Renew a certificate.
    Renew,
    /// There was no operation, or AWS does not say what it was.
    #[default]
    None,
}

/// How a wait ended. Ordered from best to worst: among several targets, the greatest decides.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Exit {
    /// The wait passed. Only `pass::decide` gives this.
    Success,
    /// The resource differs from the desired state, or a change of a Terraform plan did not take effect.
    Drifted,
    /// The deployment had not ended when the wait did.
    Unsettled,
    /// AWS or the service could not be read.
    CannotObserve,
    /// No matching operation was found.
    NotFound,
    /// The deployment was cancelled or superseded.
    Cancelled,
    /// Some accounts or instances failed.
    PartiallyFailed,
    Failed,
}

impl Exit {
    /// The exit code for bad usage or input. No wait ends with it.
    pub const USAGE: u8 = 2;

    /// Whether the wait passed.
    pub fn is_pass(self) -> bool {
        self == Self::Success
    }

    /// Whether the deployment failed, wholly or in some accounts.
    pub fn is_failure(self) -> bool {
        matches!(self, Self::Failed | Self::PartiallyFailed)
    }

    /// The process's exit code.
    pub fn code(self) -> u8 {
        match self {
            Self::Success => 0,
            Self::Failed => 1,
            Self::PartiallyFailed => 3,
            Self::Cancelled => 4,
            Self::NotFound => 5,
            Self::Unsettled => 6,
            Self::CannotObserve => 7,
            Self::Drifted => 8,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::State::*;

    #[test]
    fn a_final_state_never_changes() {
        for settled in [Succeeded, Failed, PartiallyFailed, Cancelled, Superseded, NotFound, Expired] {
            for seen in [Pending, InProgress, RollingBack, Succeeded, Failed] {
                assert_eq!(settled.advance(seen), settled);
            }
        }
    }

    #[test]
    fn a_rollback_cannot_succeed_or_resume() {
        assert_eq!(RollingBack.advance(Succeeded), RollingBack);
        assert_eq!(RollingBack.advance(InProgress), RollingBack);
        assert_eq!(RollingBack.advance(Failed), Failed);
    }

    #[test]
    fn a_stale_pending_is_ignored() {
        assert_eq!(InProgress.advance(Pending), InProgress);
        assert_eq!(ActionRequired.advance(InProgress), InProgress);
    }
}
