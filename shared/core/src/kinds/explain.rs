//! How one kind explains a resource that belongs to another, such as the ECS service on which a stack hangs.

use serde::{Deserialize, Serialize};

use super::Read;
use crate::model::{Cause, Time, Warning, pace};

/// A resource that another one created or updated.
#[derive(Clone, Copy, Debug)]
pub struct OwnedResource<'a> {
    /// What its owner calls it. For a stack's resource, that is the path of logical ids.
    pub place: &'a str,
    /// AWS's id of the resource.
    pub physical_id: &'a str,
    /// When the owner began to work on it.
    pub began: Time,
    /// When the owner gave up on it, if it has.
    pub ended: Option<Time>,
    /// What earlier looks found.
    pub earlier: &'a [Cause],
}

/// What is wrong with a [`OwnedResource`]. It has no state, so it cannot change a verdict.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Explanation {
    /// The problems, the most telling first. If AWS has deleted the evidence, they include the earlier ones.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub causes: Vec<Cause>,
    /// The details that could not be read.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<Warning>,
}

/// The latest explanation of something. It is stored, because a rollback deletes the evidence.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Findings {
    #[serde(flatten)]
    pub found: Explanation,
    pub read_at: Option<Time>,
    last_read: LastRead,
}

/// When the last read was made, compared with the end of what it explains.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum LastRead {
    #[default]
    WhileRunning,
    /// The read after the end failed with a temporary error, so it is repeated.
    FailedAfterEnd,
    AfterEnd,
}

impl Findings {
    /// Whether the resource has ended since the last read. A rollback may then be about to delete the evidence.
    pub(crate) fn needs_last_read(&self, has_ended: bool) -> bool {
        has_ended && self.last_read == LastRead::WhileRunning
    }

    /// Whether the look at `now` should read again. `is_urgent` says that a report is about to be given.
    pub fn is_due(&self, has_ended: bool, is_urgent: bool, now: Time) -> bool {
        let is_old = self.read_at.is_none_or(|read_at| now.since(read_at) >= pace::FINDINGS_REFRESH);
        match has_ended {
            true => self.needs_last_read(has_ended) || (is_old && self.last_read == LastRead::FailedAfterEnd),
            false => is_old || is_urgent,
        }
    }

    /// Takes the result of a read about `subject`. A failed read erases nothing.
    pub fn update(&mut self, read: Read<Explanation>, subject: &str, has_ended: bool, now: Time) {
        self.read_at = Some(now);
        self.last_read = match &read {
            _ if !has_ended => LastRead::WhileRunning,
            Err(error) if error.fault.is_temporary() => LastRead::FailedAfterEnd,
            _ => LastRead::AfterEnd,
        };
        match read {
            Ok(found) => self.found = found,
            Err(error) => {
                self.found.warnings = vec![Warning::NotExamined { what: subject.into(), why: error.in_short() }]
            }
        }
    }
}
