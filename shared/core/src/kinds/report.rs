//! Makes the report on an operation that a kind has judged.

use super::{History, codedeploy, links};
use crate::model::{Details, End, Kind, Labels, MESSAGE_LIMIT, Nature, Operation, Report, Resource, State, Time};
use crate::text::{self, redact};

fn summary(Resource { place, .. }: &Resource, operation: &Operation) -> String {
    match (&operation.end, operation.nature) {
        (End::Unconfirmed { reason, .. }, _) => (*reason).into(),
        (End::Unknown | End::At(_), Nature::Unchanged) => {
            format!("nothing was deployed in {} {}, and {}", place.account, place.region, operation.summary)
        }
        _ => operation.summary.clone(),
    }
}

impl Report {
    pub fn of(resource: &Resource, operation: &Operation, now: Time) -> Self {
        let mut report = Self {
            schema_version: 1,
            id: resource.deployment_id(&operation.key),
            signal_id: String::new(),
            kind: resource.kind,
            target: resource.name.clone(),
            account: resource.place.account.clone(),
            region: resource.place.region.clone(),
            state: operation.state,
            operation: operation.verb,
            raw_status: operation.raw_status.as_deref().map(|status| text::cut(status, 128).into()),
            summary: text::excerpt(&summary(resource, operation), MESSAGE_LIMIT),
            started_at: Some(operation.began),
            settled_at: None,
            as_of: None,
            slow: None,
            details: operation.details.clone(),
            error: None,
            labels: Labels::new(),
            console_url: None,
            test: false,
        };
        // Only lists are shortened later, so these strings are limited here. A very long one would push the causes out
        // of the report.
        let Details { identifier, operation_id, resource_type, stack_instances_group, .. } = &mut report.details;
        for name in [identifier, operation_id, resource_type].into_iter().flatten() {
            *name = text::excerpt(name, MESSAGE_LIMIT);
        }
        for each in stack_instances_group.iter_mut().flatten().flat_map(|group| &mut group.parameter_overrides) {
            each.parameter_value = redact::urls(&each.parameter_value).into();
        }
        report.move_to(operation.state, operation.ended().unwrap_or(now));
        report.console_url = links::console_link(&report);
        report.details.failed_accounts.clear();
        if matches!(report.state, State::Failed | State::PartiallyFailed) {
            report.describe_failure(operation);
        }
        report
    }

    /// What the deployment deploys, if its target is only the token of one operation. Such a kind names that in its first
    /// change. A later deployment of the same thing has another token.
    pub fn deployed(&self) -> Option<&str> {
        let first = self.details.changes.first().filter(|_| self.kind.rules().history == History::Token);
        first.map(|change| change.name.as_str())
    }

    /// The deployments that are a part of this one, and can also have a record of their own. Each is a kind and a name.
    pub fn parts_recorded_apart(&self) -> impl Iterator<Item = (Kind, &str)> {
        let children = self.details.children.iter().map(|child| (child.kind, child.target.as_str()));
        let id =
            self.details.operation_id.as_deref().filter(|id| self.kind == Kind::EcsService && codedeploy::is_id(id));
        children.chain(id.map(|id| (Kind::CodeDeploy, id)))
    }

    /// A report on a resource for which no operation was found.
    pub fn without_operation(resource: &Resource, state: State, summary: &str, now: Time) -> Self {
        let nothing = Operation { key: "none".into(), state, summary: summary.into(), ..Operation::default() };
        Self { started_at: None, console_url: None, ..Self::of(resource, &nothing, now) }
    }
}
