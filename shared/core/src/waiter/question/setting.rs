//! The one list of a wait's settings, from which the gate's keys are read and a command line is written.

use strum::{IntoStaticStr, VariantArray};

use super::Question;
use crate::model::{Since, Time, labels};
use crate::text;
use crate::waiter::Ask;

/// One setting of a [`Question`]. `docs/reference/settings.md` describes each.
#[derive(Clone, Copy, Debug, PartialEq, Eq, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "snake_case")]
pub enum Setting {
    Kind,
    Target,
    Account,
    Region,
    Since,
    Operation,
    Latest,
    For,
    AllowUnchanged,
    RequireChange,
    Until,
    Timeout,
    Grace,
    QuietFor,
    FailFast,
    MaxFailed,
    IgnoreAccounts,
    CallAs,
    Tags,
    Release,
    Labels,
}

impl Setting {
    pub const ALL: &[Self] = Self::VARIANTS;

    /// Its key in the gate, in a file of targets and in Terraform.
    pub fn key(self) -> &'static str {
        self.into()
    }

    /// The setting that has this key, in any letter case.
    pub(super) fn named(written: &str) -> Result<Self, String> {
        let found = Self::ALL.iter().find(|setting| text::folded(setting.key()) == text::folded(written));
        found.copied().ok_or_else(|| {
            let suggestion = text::suggest(written, Self::ALL.iter().map(|setting| setting.key()));
            format!("{:?} is not a setting{suggestion}", text::cut(written, 60))
        })
    }

    /// Its flag without the dashes. The kind and the target are positional, and only the gate needs `latest`.
    pub fn flag(self) -> Option<String> {
        match self {
            Self::Kind | Self::Target | Self::Latest => None,
            // These flags take one value at a time.
            Self::IgnoreAccounts | Self::Tags | Self::Labels => {
                Some(self.key().trim_end_matches('s').replace('_', "-"))
            }
            _ => Some(self.key().replace('_', "-")),
        }
    }
}

impl Question {
    /// The flags that give this question's settings, as the words of a command line.
    pub fn flags(&self) -> Vec<String> {
        Setting::ALL.iter().flat_map(|setting| self.flags_of(*setting)).collect()
    }

    fn flags_of(&self, setting: Setting) -> Vec<String> {
        let Some(flag) = setting.flag().map(|name| format!("--{name}")) else { return Vec::new() };
        let switch = |is_on: bool| is_on.then(|| flag.clone()).into_iter().collect();
        let each = |values: &[String]| values.iter().flat_map(|value| [flag.clone(), value.clone()]).collect();
        match setting {
            Setting::Kind | Setting::Target | Setting::Latest => Vec::new(),
            Setting::Account => each(self.account.as_slice()),
            Setting::Region => each(self.region.as_slice()),
            Setting::Since => each(self.since.as_slice()),
            Setting::Operation => each(self.operation.as_slice()),
            Setting::For => each(self.for_delete.then(|| "delete".into()).as_slice()),
            Setting::AllowUnchanged => switch(self.allow_unchanged && !self.require_change),
            Setting::RequireChange => switch(self.require_change),
            Setting::Until => each(self.until.as_slice()),
            Setting::Timeout => each(self.timeout.as_slice()),
            Setting::Grace => each(self.grace.as_slice()),
            Setting::QuietFor => each(self.quiet_for.as_slice()),
            Setting::FailFast => switch(self.fail_fast),
            Setting::MaxFailed => each(self.max_failed.as_slice()),
            Setting::IgnoreAccounts => each(&self.ignore_accounts),
            Setting::CallAs => each(self.call_as.as_slice()),
            Setting::Tags => each(&labels::pairs(&self.tags)),
            Setting::Release => each(self.release.as_slice()),
            Setting::Labels => each(&labels::pairs(&self.labels)),
        }
    }

    /// The question that goes on with an interrupted wait, whenever it is asked. `ask` is what that wait had made of this
    /// question, and `chosen` is when the operation that it had chosen began.
    ///
    /// An age, no selector and `run` all depend on when the wait begins, so each becomes a time.
    #[must_use]
    pub fn resumed(&self, ask: &Ask, chosen: Option<Time>) -> Self {
        let since = match self.since_form() {
            _ if self.operation.is_some() => None,
            Some(Since::Instant(time)) => Some(time),
            Some(Since::Age(_) | Since::Midnight(_)) | None => chosen.or(ask.start()),
        };
        Self { since: since.map(|since| since.to_string()), allow_unchanged: ask.allow_unchanged, ..self.clone() }
    }
}
