//! How far a waiter has come towards its verdict.

use crate::model::{Pin, Time};

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) enum Phase {
    /// No operation has matched the question yet.
    #[default]
    Selecting,
    /// The waiter has selected these operations, and waits for their end. There are several only in a group.
    Following { pins: Vec<Pin> },
    /// A verdict is ready, and is held back because another operation may still appear and change it.
    Quiet {
        /// The selected operations. There are none if the verdict is about no operation, or if an earlier operation
        /// may still appear.
        pins: Vec<Pin>,
        /// When the last of them ended, or was first seen to have ended.
        since: Time,
        /// When the verdict may be given. Each look works this out again, and leaves `None` if it had no verdict.
        until: Option<Time>,
    },
}

impl Phase {
    /// `quiet` is the `since` and the `until` of a verdict that is being held back.
    pub(super) fn new(pins: Vec<Pin>, quiet: Option<(Time, Option<Time>)>) -> Self {
        match quiet {
            Some((since, until)) => Self::Quiet { pins, since, until },
            None if pins.is_empty() => Self::Selecting,
            None => Self::Following { pins },
        }
    }

    pub(crate) fn pins(&self) -> &[Pin] {
        match self {
            Self::Selecting => &[],
            Self::Following { pins } | Self::Quiet { pins, .. } => pins,
        }
    }

    pub(crate) fn has_selected(&self) -> bool {
        !self.pins().is_empty()
    }

    pub(super) fn quiet(&self) -> Option<(Time, Option<Time>)> {
        if let Self::Quiet { since, until, .. } = self { Some((*since, *until)) } else { None }
    }

    pub(crate) fn held_until(&self) -> Option<Time> {
        self.quiet()?.1
    }

    /// Replaces the selected operations. A quiet period goes on.
    pub(crate) fn select(&mut self, pins: Vec<Pin>) {
        *self = Self::new(pins, self.quiet());
    }

    pub(super) fn hold(&mut self, since: Time, until: Time) {
        *self = Self::Quiet { pins: self.pins().to_vec(), since, until: Some(until) };
    }

    /// Forgets when the verdict may be given, so that the present look can work that out again.
    pub(super) fn begin_look(&mut self) {
        if let Self::Quiet { until, .. } = self {
            *until = None;
        }
    }

    /// Ends a quiet period, and returns when it began.
    pub(crate) fn end_quiet(&mut self) -> Option<Time> {
        let (since, _) = self.quiet()?;
        *self = Self::new(self.pins().to_vec(), None);
        Some(since)
    }
}
