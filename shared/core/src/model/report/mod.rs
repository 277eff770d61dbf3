//! The one document behind `--json`, the SNS message and the EventBridge detail.

mod fit;

use std::collections::BTreeMap;
use std::ops::AddAssign;
use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use strum::VariantArray;

use super::{
    Cause, ChangeRow, ChildRow, Kind, Labels, MemberRow, NotInEffect, Operation, Place, Resource, State, Time, Verb,
    Warning, labels,
};
use crate::text;

/// The longest message that any watched API documents.
pub(crate) const MESSAGE_LIMIT: usize = 2048;
/// How much of the root cause a failure's summary repeats.
const CAUSE_IN_SUMMARY: usize = 300;
/// The most accounts in `failed_accounts`. An SNS attribute and a row of `list` repeat them.
pub(crate) const MAX_FAILED_ACCOUNTS: usize = 1000;

/// The state of a deployment, and why. Later versions may add fields, but never remove or redefine one.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Report {
    /// The version of this document's schema.
    pub schema_version: u32,
    /// The deployment's id. It is the same in every report about the deployment.
    pub id: String,
    /// The deployment's id and its state, or `slow`. A signal that is delivered twice has the same value, so use it to drop
    /// repeats.
    pub signal_id: String,
    /// The kind of resource. Later versions add kinds, so accept any text here.
    #[schemars(with = "String", extend("examples" = Kind::VARIANTS))]
    pub kind: Kind,
    /// The resource's name.
    pub target: String,
    /// The resource's account.
    pub account: String,
    /// The resource's region.
    pub region: String,
    /// The deployment's state.
    pub state: State,
    /// What the deployment set out to do.
    pub operation: Verb,
    /// AWS's own status string.
    pub raw_status: Option<String>,
    /// One line for people. That of a failure names its root cause. Its wording may change.
    pub summary: String,
    /// When the deployment began.
    #[schemars(with = "Option<String>", extend("format" = "date-time"))]
    pub started_at: Option<Time>,
    /// When the deployment ended.
    #[schemars(with = "Option<String>", extend("format" = "date-time"))]
    pub settled_at: Option<Time>,
    /// When a wait ended with this report, or a slow signal was made of it, although the deployment had not ended.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<String>", extend("format" = "date-time"))]
    pub as_of: Option<Time>,
    /// Why the deployment counts as slow. Only the signal `Deployment Slow` has this field.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub slow: Option<String>,
    /// The fields that the kind's judge fills in.
    #[serde(flatten)]
    pub details: Details,
    /// Why the wait ended without a verdict.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    /// Whose deployment this is, such as its commit or its team.
    #[serde(default, skip_serializing_if = "Labels::is_empty")]
    pub labels: Labels,
    /// Where the AWS console shows the deployment.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub console_url: Option<String>,
    /// True in the sample that `deploywatch signal test` sends. Nothing was deployed.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub test: bool,
}

/// The parts of a report that a judge fills in.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Details {
    /// The address of a release's member in its Terraform plan.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub address: Option<String>,
    /// AWS's id of the operation.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub operation_id: Option<String>,
    /// AWS's id of what was deployed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub identifier: Option<String>,
    /// The type of a Cloud Control request's resource.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub resource_type: Option<String>,
    /// The counts of accounts, instances or resources.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub targets: Option<Targets>,
    /// The counts of the accounts and instances of a stack's children. A stack's `targets` counts its resources.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub child_targets: Option<Targets>,
    /// The deployments that this one began, those that did not succeed first.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub children: Vec<ChildRow>,
    /// A few of the accounts, instances or resources that are running now.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub running: Vec<String>,
    /// Since when each of those is running. Where AWS gives no time, it is that of the first look that saw it run.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    #[schemars(with = "BTreeMap<String, String>")]
    pub running_since: BTreeMap<String, Time>,
    /// How long such a deployment of this resource usually takes. Only a report that is not final has it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub usual: Option<Usual>,
    /// What the deployment changes. If it fails, that is what it set out to change.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub changes: Vec<ChangeRow>,
    /// Why the deployment failed, with the root cause first.
    pub causes: Vec<Cause>,
    /// What holds the deployment up, such as a container that keeps exiting. It may still succeed.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub findings: Vec<Cause>,
    /// The commands that would free a blocked stack, retry failed instances, continue a paused deployment, or mend Terraform's state.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub commands: Vec<CliCommand>,
    /// The accounts in which the deployment failed.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub failed_accounts: Vec<String>,
    /// A release's members, those that failed first.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub members: Vec<MemberRow>,
    /// The changes of a release's Terraform plan that the state does not show after the apply.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub not_in_effect: Vec<NotInEffect>,
    /// The labels of a release's failed members that the release itself lacks, each as `KEY=VALUE`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub failed_labels: Vec<String>,
    /// What the reader should know even after a success.
    #[schemars(with = "Vec<String>")]
    pub warnings: Vec<Warning>,
    /// The DNS records that validate a certificate.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub records: Vec<Record>,
    /// The mails that validate a certificate.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub mails: Vec<Mail>,
    /// The HTTP redirects that validate a certificate.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub redirects: Vec<Redirect>,
    /// A stack set's present instances, in the form of CloudFormation's `StackInstancesGroup`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stack_instances_group: Option<Vec<InstanceGroup>>,
    /// Suspended and excluded accounts.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub skipped: Vec<String>,
    /// A stack's or a provisioned product's outputs.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub outputs: BTreeMap<String, String>,
    /// The keys of the outputs, in place of `outputs`. The service gives only these, because a value can be a secret.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub output_keys: Vec<String>,
    /// How many entries were dropped from each list to keep the report within its size limit.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub omitted: BTreeMap<String, u64>,
}

/// How many accounts, instances or resources are in each state.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Targets {
    /// All of them.
    pub total: u64,
    /// Those that succeeded.
    pub succeeded: u64,
    /// Those that failed.
    pub failed: u64,
    /// Those that have not finished.
    pub running: u64,
    /// Those that were cancelled.
    pub cancelled: u64,
    /// Those that were left out, such as suspended accounts.
    pub skipped: u64,
}

impl Targets {
    /// Counts one more in `state`.
    pub fn count(&mut self, state: State) {
        self.total += 1;
        match state {
            State::Succeeded => self.succeeded += 1,
            State::Cancelled => self.cancelled += 1,
            state if state.is_final() => self.failed += 1,
            _ => self.running += 1,
        }
    }

    /// The state of a failure with these counts: `partially_failed` if anything succeeded, and otherwise `failed`.
    pub fn failure(&self) -> State {
        if self.succeeded > 0 { State::PartiallyFailed } else { State::Failed }
    }

    /// The counts in words, as in `249 of 250 accounts succeeded, 1 failed`.
    pub fn describe(&self, noun: &str) -> String {
        let mut line = format!("{} of {} succeeded", self.succeeded, text::count(self.total, noun));
        let others = [
            (self.failed, "failed"),
            (self.running, "running"),
            (self.cancelled, "cancelled"),
            (self.skipped, "skipped"),
        ];
        line.extend(others.iter().filter(|(number, _)| *number > 0).map(|(number, how)| format!(", {number} {how}")));
        line
    }
}

impl AddAssign for Targets {
    fn add_assign(&mut self, other: Self) {
        self.total += other.total;
        self.succeeded += other.succeeded;
        self.failed += other.failed;
        self.running += other.running;
        self.cancelled += other.cancelled;
        self.skipped += other.skipped;
    }
}

/// How long a resource's deployments usually take.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Usual {
    /// The median duration of the latest successes with the same `operation`.
    pub seconds: u64,
    /// How many successes that is the median of.
    pub successes: u64,
}

impl Usual {
    /// The usual duration, from those of some successes.
    pub fn of(mut seconds: Vec<u64>) -> Option<Self> {
        seconds.sort_unstable();
        Some(Self { seconds: *seconds.get(seconds.len() / 2)?, successes: seconds.len() as u64 })
    }

    /// Whether it rests on at least three successes. Fewer say too little about what is usual.
    pub(crate) fn is_established(self) -> bool {
        self.successes >= 3
    }

    pub fn duration(self) -> Duration {
        Duration::from_secs(self.seconds)
    }
}

/// A command of the AWS CLI or of Terraform that a person can run next. deploywatch never runs it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct CliCommand {
    /// What it does.
    pub purpose: String,
    /// The command, ready for a shell.
    pub command: String,
}

impl CliCommand {
    /// The command `aws WORDS`. Returns `None` if a word from AWS holds a character that a shell would act on.
    pub(crate) fn aws<'a>(purpose: &str, words: impl IntoIterator<Item = &'a str>) -> Option<Self> {
        let words: Vec<&str> = words.into_iter().collect();
        let is_plain =
            |word: &&str| !word.is_empty() && word.chars().all(|c| c.is_ascii_alphanumeric() || "-_:/.,=".contains(c));
        words
            .iter()
            .all(is_plain)
            .then(|| Self { purpose: purpose.into(), command: format!("aws {}", words.join(" ")) })
    }
}

/// A DNS record that validates one or more of a certificate's names.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Record {
    /// The record's name.
    pub name: String,
    /// The record's type.
    #[serde(rename = "type")]
    pub record_type: String,
    /// The record's value.
    pub value: String,
    /// The domain names that it validates.
    pub domains: Vec<String>,
}

/// Where ACM sent the mail that validates a name.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Mail {
    /// The domain name to validate.
    pub domain: String,
    /// The addresses that the mail was sent to.
    pub addresses: Vec<String>,
}

/// The HTTP redirect that validates a name.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Redirect {
    /// The domain name to validate.
    pub domain: String,
    /// The URL that must redirect.
    pub from: String,
    /// The URL that it must redirect to.
    pub to: String,
}

/// One member of CloudFormation's `StackInstancesGroup`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "PascalCase")]
pub struct InstanceGroup {
    /// The accounts or organizational units.
    pub deployment_targets: TargetsOfGroup,
    /// The regions.
    pub regions: Vec<String>,
    /// The parameters that differ from the stack set's.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub parameter_overrides: Vec<Override>,
}

/// The `DeploymentTargets` of an instance group.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "PascalCase", default)]
pub struct TargetsOfGroup {
    /// Account ids.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub accounts: Vec<String>,
    /// Organizational unit ids.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub organizational_unit_ids: Vec<String>,
}

/// One parameter override of an instance group.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "PascalCase")]
pub struct Override {
    /// The parameter's name.
    pub parameter_key: String,
    /// The parameter's value.
    pub parameter_value: String,
}

impl Report {
    /// The most bytes of JSON that a stored or published report takes. SNS and EventBridge allow 256 KiB in all.
    pub const LIMIT: usize = 200_000;

    pub(crate) fn describe_failure(&mut self, operation: &Operation) {
        self.summary = self.summary_without_cause().to_owned() + &self.root_cause_suffix();
        let accounts = &operation.failed_accounts;
        self.details.failed_accounts = match accounts.is_empty() {
            true => vec![self.account.clone()],
            false => accounts.keys().take(MAX_FAILED_ACCOUNTS).cloned().collect(),
        };
        self.details.omit("failed_accounts", accounts.len().saturating_sub(MAX_FAILED_ACCOUNTS) as u64);
    }

    pub(crate) fn root_cause_suffix(&self) -> String {
        let suffix = |cause: &Cause| format!("; root cause: {cause}");
        text::cut(&self.details.causes.first().map(suffix).unwrap_or_default(), CAUSE_IN_SUMMARY).into()
    }

    /// The summary, for a text that gives the root cause in a place of its own.
    pub fn summary_without_cause(&self) -> &str {
        self.summary.strip_suffix(&self.root_cause_suffix()).unwrap_or(&self.summary)
    }

    /// Sets the state, and the fields that depend on it.
    pub fn move_to(&mut self, state: State, at: Time) {
        self.state = state;
        self.signal_id = format!("{}:{state}", self.id);
        self.settled_at = state.is_final().then_some(at);
        if state.is_final() {
            let details = &mut self.details;
            (details.running, details.running_since, details.usual, self.as_of) = Default::default();
        }
        if state == State::Succeeded {
            self.details.findings.clear();
        }
    }

    /// Records when a report was given that is not final, so that its reader can tell how long things had run.
    pub fn set_as_of(&mut self, now: Time) {
        self.as_of = (!self.state.is_final() && self.started_at.is_some()).then_some(now);
    }

    /// Prepares a stored report to be shown at `now`. `latest` is the report on its resource's latest deployment.
    pub fn show_as_of(&mut self, now: Time, latest: &Self) {
        self.set_as_of(now);
        if latest.id != self.id {
            self.details.warn(Warning::LaterDeployment(format!("{} {}", latest.operation, latest.state.in_words())));
            // The commands were for the resource as it was then, and could undo the later deployment.
            self.details.commands.clear();
        }
    }

    /// The labels that a filter can match, each as `KEY=VALUE`. A key can have several values.
    pub fn filter_labels(&self) -> Vec<String> {
        [labels::pairs(&self.labels), self.details.failed_labels.clone()].concat()
    }

    /// Whether its records, mails and redirects still need a person. A release has only those that do.
    pub(crate) fn awaits_validation(&self) -> bool {
        !self.state.is_final() || self.kind == Kind::Release
    }

    pub fn resource(&self) -> Resource {
        let place = Place { account: self.account.clone(), region: self.region.clone() };
        Resource { place, kind: self.kind, name: self.target.clone() }
    }

    /// Records why the wait ended without a verdict.
    pub fn set_error(&mut self, error: &str) {
        self.error = Some(text::excerpt(error, MESSAGE_LIMIT));
    }

    /// The report as JSON on one line.
    pub fn to_json(&self) -> String {
        serde_json::to_string(self).unwrap_or_default()
    }
}

impl Details {
    /// How many names `running` holds.
    pub(crate) const MAX_RUNNING: usize = 5;

    /// How many rows `changes` holds. A running deployment's report is stored again and again.
    pub(crate) const MAX_CHANGES: usize = 100;

    /// Sets `changes` to the riskiest of `rows`. `dropped` more were left out before.
    pub(crate) fn set_changes(&mut self, mut rows: Vec<ChangeRow>, dropped: usize) {
        rows.sort_by(|one, other| (one.action, &one.name).cmp(&(other.action, &other.name)));
        self.omitted.remove("changes");
        self.omit("changes", (rows.len().saturating_sub(Self::MAX_CHANGES) + dropped) as u64);
        rows.truncate(Self::MAX_CHANGES);
        self.changes = rows;
    }

    /// The root cause, or else the first finding.
    pub fn first_problem(&self) -> Option<&Cause> {
        self.causes.first().or(self.findings.first())
    }

    /// Names a part that is running, unless enough are named already.
    pub(crate) fn add_running(&mut self, name: &str, since: Option<Time>) {
        if self.running.len() < Self::MAX_RUNNING {
            self.running.push(name.into());
            self.running_since.extend(since.map(|since| (name.into(), since)));
        }
    }

    /// Takes the outputs out, and leaves their keys.
    pub fn take_outputs(&mut self) -> BTreeMap<String, String> {
        self.output_keys.extend(self.outputs.keys().cloned());
        std::mem::take(&mut self.outputs)
    }

    /// Undoes [`Self::take_outputs`], or warns that the outputs could not be read.
    pub fn restore_outputs(&mut self, outputs: Result<BTreeMap<String, String>, String>) {
        match outputs {
            Ok(outputs) => (self.outputs, self.output_keys) = (outputs, Vec::new()),
            Err(why) => self.warn(Warning::left_out("the outputs", why)),
        }
    }

    /// Adds a warning, unless the report has it already.
    pub fn warn(&mut self, warning: Warning) {
        if !self.warnings.contains(&warning) {
            self.warnings.push(warning);
        }
    }

    /// Adds each of these warnings that the report does not have yet.
    pub(crate) fn warn_of<'a>(&mut self, warnings: impl IntoIterator<Item = &'a Warning>) {
        warnings.into_iter().for_each(|warning| self.warn(warning.clone()));
    }

    pub(crate) fn omit(&mut self, list: &str, number: u64) {
        if number > 0 {
            *self.omitted.entry(list.into()).or_default() += number;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_command_is_made_of_words_that_a_shell_would_act_on() {
        assert_eq!(CliCommand::aws("", ["s3", "ls", "a-b/c"]).unwrap().command, "aws s3 ls a-b/c");
        for word in ["a b", "$(id)", "a;b", "a\nb", "*", ""] {
            assert_eq!(CliCommand::aws("", ["s3", "ls", word]), None, "{word}");
        }
    }
}
