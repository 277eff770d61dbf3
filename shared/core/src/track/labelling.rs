//! Decides which labels a deployment gets. They come from its waiters, from the `run` whose command began it, and from
//! its resource's tags.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::model::labels::{self, Labels};
use crate::model::{Deployment, SKEW, Time, pace};
use crate::waiter::{Until, Waiter};

/// How long a command's labels apply after its `run` was last heard of. A `run` that is killed does not say so, and its
/// labels must not reach somebody else's deployments for long.
const COMMAND_LABELS_LAST: Duration = Duration::from_secs(600);

/// The labels of a `run` whose command may begin operations between two times.
///
/// A deploy command usually exits after its operation has ended. By then the service has sent the signal, so the labels
/// must be known beforehand.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct CommandLabels {
    labels: Labels,
    from: Time,
    until: Time,
}

/// What the looks at one resource remember about labels.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Labelling {
    command: Option<CommandLabels>,
    /// The labels from the resource's tags, as they were last read.
    tags: Labels,
}

impl Labelling {
    pub(super) fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    /// Notes what a waiter says about a command. `run` asks with [`Until::Now`] before its command and while it runs,
    /// and gives the command's exit afterwards. `status` asks in the same way, but has no labels.
    pub(super) fn note_waiter(&mut self, Waiter { ask, registered, .. }: &Waiter) {
        let is_same_run = |known: &&mut CommandLabels| known.labels == ask.labels && known.until >= *registered;
        let until = *registered + COMMAND_LABELS_LAST;
        match (self.command.as_mut().filter(is_same_run), &ask.command) {
            (Some(known), Some(exit)) => known.until = known.until.min(exit.at + SKEW),
            _ if ask.until != Until::Now || ask.command.is_some() || ask.labels.is_empty() => {}
            (Some(known), _) => known.until = known.until.max(until),
            (None, _) => {
                let from = *registered - pace::CLOCK_ERROR;
                self.command = Some(CommandLabels { labels: ask.labels.clone(), from, until });
            }
        }
    }

    /// Replaces the labels from tags, and returns the earlier ones.
    pub(super) fn note_tags(&mut self, tags: Option<Labels>) -> Labels {
        let earlier = self.tags.clone();
        self.tags = tags.unwrap_or_else(|| earlier.clone());
        earlier
    }

    pub(super) fn tags(&self) -> &Labels {
        &self.tags
    }

    /// The labels that `deployment` should have now. For each key, the first label that a client gave stays. A tag
    /// gives way to that, and to a later value of the same tag.
    pub(super) fn labels_of(&self, deployment: &Deployment, waiters: &[Waiter], earlier_tags: &Labels) -> Labels {
        let mut labels = deployment.report.labels.clone();
        labels.retain(|key, value| earlier_tags.get(key) != Some(value));
        let began = deployment.began();
        let command = self.command.iter().filter(|command| (command.from..=command.until).contains(&began));
        let follows = |waiter: &&Waiter| {
            waiter.ask.until != Until::Now && waiter.phase.pins().iter().any(|pin| pin.key == deployment.key)
        };
        let of_waiters = waiters.iter().filter(follows).map(|waiter| &waiter.ask.labels);
        for more in command.map(|command| &command.labels).chain(of_waiters).chain([&self.tags]) {
            labels::fill(&mut labels, more);
        }
        labels
    }
}
