//! The declared values that cannot be compared with the read-back, and what an update does about them.

use serde_json::Value;

use super::Update;
use crate::compare::{MASKED, NOT_READ, WRITE_ONLY};
use crate::finding::UNRESOLVED;
use crate::path::Path;
use crate::rules::Rule;
use crate::{Finding, FindingKind, value};

/// What an update does with a value that AWS does not read back, unless the previous declaration shows a change.
pub enum Resend<'a> {
    /// It sends the value again, which changes nothing if the value is the same.
    Harmless,
    /// It sends the value again, because it would be lost otherwise. That undoes a rotation, so it needs a reason.
    Password,
    /// It does not send the value, because that makes something happen. The text says what.
    HasEffect(&'a str),
    /// It does not send the value, which has no meaning after the create. The text says why.
    Never(Option<&'a str>),
}

fn is_hidden(finding: &&Finding) -> bool {
    matches!(finding.rule, Some(MASKED | NOT_READ | WRITE_ONLY))
}

impl Update<'_> {
    /// The declared values that AWS does not read back, apart from the ignored ones.
    pub(super) fn hidden(&self) -> Vec<Finding> {
        // The schema decides which values are write-only, and the findings do not: a live check may have compared one, and
        // it must still be sent again.
        let write_only = value::find(self.desired, &Path::default(), &self.schema.root(), |found, path, _| {
            !found.is_null() && self.schema.write_only.cover(path)
        });
        let write_only = write_only.iter().map(|path| Finding::new(path, FindingKind::Unverifiable, None, ""));
        let others = self.findings.iter().filter(is_hidden).filter(|finding| finding.rule != Some(WRITE_ONLY)).cloned();
        others.chain(write_only).filter(|finding| !self.schema.is_ignored(&finding.at)).collect()
    }

    pub(super) fn resend(&self, Finding { at, .. }: &Finding) -> Resend<'_> {
        let (schema, declared) = (self.schema, value::get(self.desired, at).unwrap_or(&Value::Null));
        let is_password =
            ["Password", "Passphrase"].iter().any(|word| at.name().contains(word)) && !declared.is_boolean();
        // Cloud Control refuses a create-only value, even an unchanged one.
        if !schema.updatable
            || schema.create_only.cover(at)
            || schema.conditionally_create_only.cover(at)
            || schema.read_only.cover(at)
        {
            Resend::Never(None)
        } else if schema.ignores_part_of(declared, at) {
            Resend::Never(Some("a part of it is ignored"))
        } else if let Some(why) = schema.rules.why_within(at, &Rule::CreateInstruction) {
            Resend::Never(Some(why))
        } else if let Some(why) = schema.rules.why_within(at, &Rule::HasEffect) {
            Resend::HasEffect(why)
        } else if is_password {
            Resend::Password
        } else {
            Resend::Harmless
        }
    }

    /// The hidden values that may have changed although nothing shows it, because there is no previous declaration.
    pub(super) fn may_have_changed(&self) -> impl Iterator<Item = (&Finding, Resend<'_>)> {
        let unchecked = self.findings.iter().filter(is_hidden).filter(|_| self.previous.is_none());
        unchecked.map(|finding| (finding, self.resend(finding)))
    }

    /// Why `apply` cannot make sure that every declared value is live, if it cannot. `updates` says whether a visible change
    /// needs an update anyway.
    pub(super) fn undeployable(&self, updates: bool) -> Vec<String> {
        let unsent = self.may_have_changed().filter_map(|(finding, resend)| {
            let effect = match resend {
                Resend::HasEffect(why) => why,
                Resend::Password if !updates => "sending it sets the password again",
                _ => return None,
            };
            Some(format!(
                "{}: AWS does not show whether it has changed, and {effect}: give --previous or --ignore",
                finding.path
            ))
        });
        let is_as_before = |Finding { at, unit, .. }: &Finding| {
            let [now, before] = [Some(self.desired), self.previous].map(|model| value::get(model?, unit));
            let function = value::get(self.desired, at).or(now);
            let has_it = |before: &Value| {
                !value::find(before, unit, &self.schema.root().at(unit), |found, _, _| Some(found) == function)
                    .is_empty()
            };
            before.is_some_and(has_it)
        };
        let unresolved = self.findings.iter().filter(|finding| {
            finding.rule == Some(UNRESOLVED) && !self.schema.read_only.cover(&finding.at) && !is_as_before(finding)
        });
        let ask =
            if self.previous.is_some() { "--parameter or --ignore" } else { "--parameter, --previous or --ignore" };
        unsent
            .chain(unresolved.map(|found| format!("{}: it is an unresolved reference: give {ask}", found.path)))
            .collect()
    }
}
