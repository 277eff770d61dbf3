//! What the *runner*, which is the `run` of a release, has told the engine about its command.
//!
//! The runner registers the release before its command, and sends the registration again as a sign of life. Once the
//! command has exited, the registration carries that exit. None of this can pass a release: only its members can.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::model::{Resource, Time};
use crate::waiter::{Ask, CommandExit, Definition, MAX_MEMBERS, Origin, Pattern, StateCheck};

/// How often the runner sends its registration again.
pub const HEARTBEAT: Duration = Duration::from_secs(20);
/// A release that is to be signalled fails when its runner has been silent for this long.
const SILENCE: Duration = Duration::from_secs(300);
/// The same for any other release. Only the runner awaits its verdict, and the runner may only be suspended.
const SILENCE_WITHOUT_SIGNAL: Duration = Duration::from_secs(6 * 3600);

/// The runner's messages, merged. They have an item of their own, so that they cannot make a look's write fail.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Runner {
    heard: Time,
    exit: Option<CommandExit>,
    /// Targets that the runner learned of only after its command, from a cloud assembly or from Terraform's state.
    added: Vec<Pattern>,
    /// Targets that those no longer show, or show with other settings. Such a member still counts if an operation began on
    /// it, so that withdrawing it hides no failure.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    withdrawn: Vec<Resource>,
    #[serde(skip_serializing_if = "Option::is_none")]
    state_check: Option<StateCheck>,
}

impl Runner {
    /// Takes a repeated registration. `first` is the question as it was first registered. The first exit stays.
    pub fn hear(&mut self, first: &Ask, again: &Ask, now: Time) {
        if self.exit.is_some() {
            return;
        }
        self.heard = now;
        self.exit = again.command.clone().map(|exit| CommandExit { at: exit.at.min(now), ..exit });
        if let (Some(first), Some(again)) = (&first.release, &again.release) {
            let is_new = |pattern: &&Pattern| !first.patterns.contains(pattern);
            self.added = again.patterns.iter().filter(is_new).take(MAX_MEMBERS).cloned().collect();
            let is_withdrawn = |pattern: &&Pattern| !first.origin.is_certain() && !again.patterns.contains(pattern);
            self.withdrawn = first.patterns.iter().filter(is_withdrawn).map(|each| each.resource.clone()).collect();
            self.state_check = again.state_check().cloned();
        }
    }

    /// Changes the release's definition to what the runner has learned since it first registered.
    pub(super) fn revise(&self, definition: &mut Definition) {
        definition
            .patterns
            .retain(|pattern| !self.withdrawn.contains(&pattern.resource) && !self.added.contains(pattern));
        definition.patterns.extend(self.added.iter().cloned());
        if let (Origin::Plan(check), Some(found)) = (&mut definition.origin, &self.state_check) {
            check.clone_from(found);
        }
    }

    /// How the command ended, if it has. A runner that was killed takes its command with it, perhaps before that had
    /// reached every member, so silence counts as a failure.
    pub(super) fn exit(&self, ask: &Ask, started: Time, now: Time) -> Option<CommandExit> {
        let last = self.heard.max(started);
        let is_dead = now.since(last) >= if ask.announce { SILENCE } else { SILENCE_WITHOUT_SIGNAL };
        let failure = "no exit status, because `deploywatch run` stopped reporting while the command ran";
        self.exit
            .clone()
            .or_else(|| is_dead.then(|| CommandExit { at: last + HEARTBEAT, failure: Some(failure.into()) }))
    }
}
