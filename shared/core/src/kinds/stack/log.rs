//! What is remembered of a stack's event log, so that a look reads only what is new.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::io::{BufReader, Read};

use base64::prelude::{BASE64_STANDARD, Engine};
use flate2::Compression;
use flate2::read::{DeflateDecoder, DeflateEncoder};
use serde::{Deserialize, Serialize};

use super::statuses::{STACK, STACK_RESOURCE};
use crate::kinds::{CheckedProperty, Hook, Scope, codedeploy};
use crate::model::{Arn, Kind, SKEW, State, Time};
use crate::text;

/// The type of a stack's own events, and of a nested stack as its parent's resource.
pub const STACK_TYPE: &str = "AWS::CloudFormation::Stack";

/// The most bytes of logs in the memo. Larger ones are compressed. They are only a cache, so any that are still too
/// large are dropped and read again.
const MAX_BYTES: usize = 150_000;

/// One event from `DescribeStackEvents`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct StackEvent {
    /// `EventId`.
    pub id: String,
    /// `Timestamp`.
    pub at: Time,
    /// `ResourceStatus`.
    pub status: String,
    /// `LogicalResourceId`, or `None` if the event is about the stack itself.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub resource: Option<String>,
    /// `PhysicalResourceId`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub physical_id: Option<String>,
    /// `ResourceType`. It is `None` for the stack itself, and in logs that the first version stored.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub resource_type: Option<String>,
    /// `ResourceStatusReason`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// `OperationId`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub operation_id: Option<String>,
    /// `ClientRequestToken`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub token: Option<String>,
    /// The hook that the event reports on.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub hook: Option<Hook>,
    /// What [`Self::needed_property`] takes from `ResourceProperties`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub property: Option<String>,
}

/// Whether a resource of this type is a custom resource.
pub(super) fn is_custom(resource_type: &str) -> bool {
    resource_type.starts_with("Custom::") || resource_type == "AWS::CloudFormation::CustomResource"
}

impl StackEvent {
    /// The one value of `ResourceProperties` that a report needs: a custom resource's `ServiceToken`, or a
    /// [`CheckedProperty`]. The others can hold secrets, and are dropped.
    pub fn needed_property(resource_type: &str, properties: &str) -> Option<String> {
        let checked = CheckedProperty::of(resource_type).map(|row| row.property.as_str());
        let pointer = checked.or(is_custom(resource_type).then_some("/ServiceToken"))?;
        let properties: serde_json::Value = serde_json::from_str(properties).ok()?;
        // The event masks a `NoEcho` parameter, and leaves a dynamic reference unresolved.
        let is_known = |value: &&str| !value.contains("****") && !value.contains("{{resolve:");
        properties.pointer(pointer)?.as_str().filter(is_known).map(|value| text::cut(value, 2048).into())
    }

    /// The id of the CodeDeploy deployment that shifts a Lambda alias, if the event names it.
    pub(crate) fn codedeploy_id(&self) -> Option<&str> {
        let rest = self.reason.as_deref()?.strip_prefix("CodeDeploy deployment started: ")?;
        rest.split(|c: char| !c.is_ascii_alphanumeric() && c != '-').next().filter(|id| codedeploy::is_id(id))
    }

    /// Whether the event is about a resource that can be the operation's child, or a nested stack that can hold one.
    fn may_have_child(&self) -> bool {
        let has_child =
            |name: &str| Kind::of_cloudformation_type(name).is_some() || CheckedProperty::of(name).is_some();
        self.nested_stack().is_some() || self.resource_type.as_deref().is_some_and(has_child)
    }

    /// Whether the event says that an update makes a new resource. The second phrase is that of a custom resource.
    pub(crate) fn announces_replacement(&self) -> bool {
        let phrases = [
            "Requested update requires the creation of a new",
            "Requested update required the provider to create a new",
        ];
        self.reason.as_deref().is_some_and(|reason| phrases.iter().any(|phrase| reason.starts_with(phrase)))
    }

    pub(crate) fn is_own(&self) -> bool {
        self.resource.is_none() && !self.status.is_empty()
    }

    /// Whether this is the stack's own event, with a status that can begin an operation.
    pub(crate) fn can_begin(&self) -> bool {
        self.is_own()
            && matches!(
                self.status.as_str(),
                "REVIEW_IN_PROGRESS"
                    | "CREATE_IN_PROGRESS"
                    | "UPDATE_IN_PROGRESS"
                    | "IMPORT_IN_PROGRESS"
                    | "DELETE_IN_PROGRESS"
            )
    }

    /// The state of the resource that the event is about. CloudFormation reports a cancelled resource as failed, so
    /// the reason must tell the two apart.
    pub(crate) fn state(&self) -> State {
        let cancellations = ["Resource creation cancelled", "Resource update cancelled", "Resource import cancelled"];
        let reason = self.reason.as_deref().unwrap_or_default();
        match STACK_RESOURCE.read(&self.status).state {
            State::Failed if cancellations.iter().any(|phrase| reason.starts_with(phrase)) => State::Cancelled,
            state => state,
        }
    }

    /// The id of the nested stack that the event is about. A custom resource can return any physical id, even a
    /// stack's, so the type is checked too.
    pub(crate) fn nested_stack(&self) -> Option<&str> {
        let is_stack = |id: &&str| Arn::parse(id).is_some_and(|arn| Kind::of(&arn) == Some(Kind::Stack));
        self.physical_id
            .as_deref()
            .filter(is_stack)
            .filter(|_| self.resource_type.as_deref().is_none_or(|t| t == STACK_TYPE))
    }

    pub(crate) fn ends(&self) -> bool {
        self.is_own() && STACK.read(&self.status).state.is_final()
    }

    pub(crate) fn is_called(&self, name: &str) -> bool {
        self.operation_id.as_deref() == Some(name) || self.token.as_deref() == Some(name)
    }

    /// Whether this event was made up from `DescribeStacks` while the log could not be read. What came just before it
    /// is then unknown.
    pub(crate) fn is_guess(&self) -> bool {
        self.id.is_empty() && self.reason.as_deref() == Some("User Initiated")
    }

    /// What makes the event unique. The id is not enough, because the two events of one hook run can share it.
    fn identity(&self) -> (&str, Option<&str>) {
        (&self.id, self.hook.as_ref().map(|hook| hook.status.as_str()))
    }

    /// Whether the event could explain a failure, or name a resource that was replaced or left behind.
    fn is_notable(&self) -> bool {
        self.is_own()
            || self.announces_replacement()
            || self.hook.as_ref().is_some_and(Hook::failed)
            || matches!(STACK_RESOURCE.read(&self.status).state, State::Failed | State::Cancelled)
    }
}

/// A part of one stack's event log without gaps, oldest first, that ends with the newest event read.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Log {
    /// The events, oldest first.
    pub events: Vec<StackEvent>,
    /// Whether the log goes back to the stack's first event.
    pub whole: bool,
    /// Operation ids and tokens that were searched for in the whole log and not found, so that no look searches again.
    pub searched: BTreeSet<String>,
}

/// What the looks at a stack name remember.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Memo {
    /// The logs by stack id, because several stacks can have had the name.
    pub logs: BTreeMap<String, Log>,
    /// Between two looks, large logs are here and not in `logs`: as JSON, compressed with Deflate, in Base64.
    #[serde(skip_serializing_if = "Option::is_none")]
    compressed_logs: Option<String>,
    /// The id of the stack that had the name at the last look.
    pub current: Option<String>,
    /// The id of its root stack, if it is a nested stack.
    pub root: Option<String>,
    /// The start times of operations that were taken from `DescribeStacks` while the log could not be read.
    pub guessed: Vec<Time>,
    /// Since when every read of the log has failed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub log_failing_since: Option<Time>,
    /// The stack id and the start time of the last delete that was seen running.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub last_delete: Option<(String, Time)>,
}

impl Memo {
    /// Ends a look. It compresses or drops the logs if they would make the stored memo too large.
    pub fn bound(&mut self) {
        let json = serde_json::to_vec(&self.logs).unwrap_or_default();
        if json.len() > MAX_BYTES {
            let mut compressed = Vec::new();
            let read = DeflateEncoder::new(json.as_slice(), Compression::default()).read_to_end(&mut compressed);
            let text = read.ok().map(|_| BASE64_STANDARD.encode(compressed));
            self.compressed_logs = text.filter(|text| text.len() <= MAX_BYTES);
            self.logs.values_mut().for_each(|log| *log = Log::default());
        }
    }

    /// Begins a look. It restores the logs that [`Self::bound`] compressed.
    pub(crate) fn decompress(&mut self) {
        let compressed = self.compressed_logs.take().and_then(|text| BASE64_STANDARD.decode(text).ok());
        let parse =
            |bytes: Vec<u8>| serde_json::from_reader(BufReader::new(DeflateDecoder::new(bytes.as_slice()))).ok();
        if let Some(logs) = compressed.and_then(parse) {
            self.logs = logs;
        }
    }
}

impl Log {
    /// The index before which the log is not needed. That is the end of an operation which is not the latest, which
    /// ended before `reach`, and which is older than every operation in `names`.
    fn boundary(&self, reach: Option<Time>, names: &BTreeSet<String>) -> Option<usize> {
        let latest = self.events.iter().rposition(StackEvent::can_begin)?;
        let named = self.events.iter().position(|event| names.iter().any(|name| event.is_called(name)));
        let before = self.events.get(..named.map_or(latest, |named| named.min(latest)))?;
        // A failure event can be followed by its rollback, so it ends an operation only if a new operation begins next.
        let mut begun = true;
        before.iter().rposition(|event| {
            let is_boundary = begun && event.ends() && reach.is_none_or(|reach| event.at < reach);
            begun = if event.is_own() { event.can_begin() } else { begun };
            is_boundary
        })
    }

    /// Whether the log holds the latest operation, every operation that ended after `reach`, and every one in `names`.
    pub(crate) fn suffices(&self, reach: Option<Time>, names: &BTreeSet<String>) -> bool {
        let known = |name: &String| self.searched.contains(name) || self.events.iter().any(|e| e.is_called(name));
        self.whole || (self.boundary(reach, names).is_some() && names.iter().all(known))
    }

    /// When the stack was created, if that was so late that an earlier stack with the same name could still have
    /// existed at the start of `scope`.
    pub(crate) fn made_late(&self, scope: &Scope) -> Option<Time> {
        let created = self.events.first().filter(|_| self.whole)?.at;
        (created > scope.begun_from? + SKEW).then_some(created)
    }

    /// Whether an earlier stack with the same name could hold an operation that `scope` asks about.
    pub(crate) fn leaves_room(&self, scope: &Scope) -> bool {
        let lacks = |name: &String| !self.events.iter().any(|event| event.is_called(name));
        self.made_late(scope).is_some() || scope.names.iter().any(lacks)
    }

    /// Adds a page of older events to the front. The page is newest first, as AWS sends it.
    pub(crate) fn prepend(&mut self, page: Vec<StackEvent>) {
        let cut = |mut event: StackEvent| {
            // The log is stored, and the physical id of a wait condition's handle is a presigned URL.
            let hook_message = event.hook.as_mut().and_then(|hook| hook.message.as_mut());
            for text in event.reason.iter_mut().chain(&mut event.physical_id).chain(hook_message) {
                *text = text::excerpt(text, 2048);
            }
            event
        };
        self.events.splice(..0, page.into_iter().rev().map(cut));
    }

    /// Joins this freshly read log to the cached log `known`, if the two overlap. Returns whether they did.
    pub fn join(&mut self, known: &Self) -> bool {
        let fresh: HashSet<_> = self.events.iter().map(StackEvent::identity).collect();
        let Some(overlap) = known.events.iter().position(|event| fresh.contains(&event.identity())) else {
            return false;
        };
        // A stale read can end earlier than the cached log, whose newer events are then kept.
        let after = known.events.iter().rposition(|event| fresh.contains(&event.identity())).unwrap_or(overlap);
        self.events.extend(known.events.iter().skip(after + 1).cloned());
        self.events.splice(..0, known.events.iter().take(overlap).cloned());
        self.whole |= known.whole;
        self.searched.extend(known.searched.iter().cloned());
        true
    }

    /// Drops the events that no later look needs. It keeps the notable ones, and each resource's last event in each
    /// phase. Unless that is a success without a child, it keeps the resource's earlier events too, which have its id and
    /// its start.
    pub fn compact(&mut self, reach: Option<Time>, names: &BTreeSet<String>) {
        if let Some(boundary) = self.boundary(reach, names) {
            self.events.drain(..boundary);
            self.whole = false;
        }
        self.searched.clone_from(names);
        let mut has_succeeded: HashMap<Option<String>, bool> = HashMap::new();
        let mut kept = Vec::new();
        for event in std::mem::take(&mut self.events).into_iter().rev() {
            if event.is_own() {
                has_succeeded.clear();
            }
            let is_last = event.hook.is_none() && !has_succeeded.contains_key(&event.resource);
            if is_last {
                has_succeeded.insert(event.resource.clone(), event.state() == State::Succeeded);
            }
            let is_unfinished = event.hook.is_none() && has_succeeded.get(&event.resource) == Some(&false);
            if event.is_notable() || (is_unfinished && event.codedeploy_id().is_some()) {
                kept.push(event);
            } else if is_unfinished || (event.hook.is_none() && event.may_have_child()) {
                kept.push(StackEvent { reason: None, operation_id: None, token: None, ..event });
            } else if is_last || kept.is_empty() {
                let StackEvent { id, at, status, resource, resource_type, hook, .. } = event;
                kept.push(StackEvent { id, at, status, resource, resource_type, hook, ..StackEvent::default() });
            }
        }
        kept.reverse();
        self.events = kept;
    }
}
