//! The two short forms of a deployment that the table's index holds. Both are part of the stored format.

use deploywatch_core::{Kind, Labels, Place, Report, Resource, State, Targets, Time, Verb, labels, text};
use serde::{Deserialize, Serialize};

/// The most children that a row names.
const MAX_CHILDREN: usize = 200;

/// One row of `deploywatch list`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Brief {
    /// See [`Report::id`].
    pub id: String,
    /// See [`Report::kind`].
    pub kind: Kind,
    /// See [`Report::target`].
    pub target: String,
    /// See [`Report::account`].
    pub account: String,
    /// See [`Report::region`].
    pub region: String,
    /// See [`Report::state`].
    pub state: State,
    /// See [`Report::operation`].
    pub operation: Verb,
    /// See [`Report::started_at`].
    pub started_at: Option<Time>,
    /// See [`Report::settled_at`].
    pub settled_at: Option<Time>,
    /// See [`Report::summary`].
    pub summary: String,
    /// See [`Report::labels`].
    #[serde(default, skip_serializing_if = "Labels::is_empty")]
    pub labels: Labels,
    /// See [`Details::failed_labels`](deploywatch_core::Details::failed_labels).
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub failed_labels: Vec<String>,
    /// See [`Details::failed_accounts`](deploywatch_core::Details::failed_accounts).
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub failed_accounts: Vec<String>,
    /// See [`Details::targets`](deploywatch_core::Details::targets).
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub targets: Option<Targets>,
    /// The beginning of the root cause, or else of the first finding.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cause: Option<String>,
    /// See [`Report::deployed`].
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub deployed: Option<String>,
    /// The [`Report::parts_recorded_apart`], each as `KIND/NAME`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub children: Vec<String>,
    /// Whether it is recorded without signals. It is then a nested stack, or it was found long after its end.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub unsignalled: bool,
}

impl Brief {
    pub fn of(report: &Report) -> Self {
        Self {
            id: report.id.clone(),
            kind: report.kind,
            target: report.target.clone(),
            account: report.account.clone(),
            region: report.region.clone(),
            state: report.state,
            operation: report.operation,
            started_at: report.started_at,
            settled_at: report.settled_at,
            summary: text::cut(&report.summary, 200).into(),
            labels: report.labels.clone(),
            failed_labels: report.details.failed_labels.clone(),
            failed_accounts: report.details.failed_accounts.clone(),
            targets: report.details.targets,
            cause: report.details.first_problem().map(|cause| text::cut(&cause.to_string(), 200).into()),
            deployed: report.deployed().map(Into::into),
            children: report
                .parts_recorded_apart()
                .take(MAX_CHILDREN)
                .map(|(kind, name)| format!("{kind}/{name}"))
                .collect(),
            unsignalled: false,
        }
    }

    /// What a later success must have deployed, to make up for this row's failure.
    pub fn subject(&self) -> Resource {
        Resource { name: self.deployed.as_ref().unwrap_or(&self.target).clone(), ..self.resource() }
    }

    /// The resource that the row is about.
    pub fn resource(&self) -> Resource {
        let place = Place { account: self.account.clone(), region: self.region.clone() };
        Resource { place, kind: self.kind, name: self.target.clone() }
    }
}

/// Enough of a deployment to find its record, and to compare it with others of its resource.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Outline {
    /// See [`Report::id`].
    pub id: String,
    pub resource: Resource,
    pub state: State,
    pub operation: Verb,
    pub started_at: Option<Time>,
    pub settled_at: Option<Time>,
    /// The label `commit`.
    pub commit: Option<String>,
}

impl Outline {
    pub fn of(report: &Report) -> Self {
        let Report { state, operation, started_at, settled_at, .. } = *report;
        let commit = report.labels.get(labels::COMMIT).cloned();
        Self { id: report.id.clone(), resource: report.resource(), state, operation, started_at, settled_at, commit }
    }
}
