//! What a command deploys, and which of a wait's settings follow from that.

use std::collections::BTreeSet;

use deploywatch_core::kinds::Target;
use deploywatch_core::text::admits;
use deploywatch_core::waiter::Question;
use deploywatch_core::{Kind, Report};

use crate::Tool;

/// What a command does to its resource, if it succeeds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    /// It begins an operation only if something has changed.
    MayChange,
    /// It begins an operation.
    AlwaysBegins,
    /// It begins an operation if the stack set has instances.
    BeginsWithInstances,
    Deletes,
}

/// What a command line says that it deploys.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Deploy {
    pub tool: Tool,
    /// The kind, unless the tool deploys many kinds.
    pub kind: Option<Kind>,
    /// The resource's name, if the command gives one.
    pub name: Option<String>,
    /// What it does to the resource.
    pub effect: Effect,
}

impl Deploy {
    /// Sets the name, from a name or an ARN.
    #[must_use]
    pub fn named(self, written: Option<&str>) -> Self {
        let target = self.kind.zip(written).and_then(|(kind, written)| Target::parse(kind, written).ok());
        Self { name: target.map(|target| target.name), ..self }
    }

    fn target_of(&self, question: &Question) -> Option<String> {
        question.parse_target().ok().filter(|target| Some(target.kind) == self.kind).map(|target| target.name)
    }

    /// Whether the command deploys what `question` asks about, as far as its words say.
    fn deploys(&self, question: &Question) -> bool {
        let is_named = |target: String| self.name.as_ref().is_none_or(|name| admits(&[target], name));
        self.target_of(question).is_some_and(|target| !target.starts_with('!') && is_named(target))
    }

    /// Whether the command's own region and profile say where the target of `question` is deployed. A CDK app and a
    /// Terraform configuration can name other places, and only a cloud assembly shows which.
    pub(crate) fn places(&self, question: &Question) -> bool {
        self.deploys(question) && (self.tool != Tool::Cdk || question.is_member)
    }

    /// Whether the command names a resource that is of the targets' kind, and is none of them.
    pub fn names_another(&self, questions: &[Question]) -> bool {
        let targets: Vec<String> = questions.iter().filter_map(|question| self.target_of(question)).collect();
        self.name.as_ref().is_some_and(|name| !targets.is_empty() && !admits(&targets, name))
    }

    /// Adds the settings that the command implies. A target that the command surely changes must not pass as unchanged,
    /// and nor must one that the command passes over for another.
    pub fn imply(&self, questions: &mut [Question]) {
        let is_release = questions.iter().any(Question::is_release);
        let names_another = self.names_another(questions);
        let deployed: BTreeSet<&String> =
            questions.iter().filter(|each| self.deploys(each)).map(|q| &q.target).collect();
        let (deploys_any, is_clear) = (!deployed.is_empty(), self.name.is_some() || deployed.len() == 1);
        for question in questions {
            // The targets of a release share their settings.
            let is_deployed = if is_release { deploys_any } else { self.deploys(question) && is_clear };
            let begins = matches!(self.effect, Effect::AlwaysBegins | Effect::BeginsWithInstances);
            question.require_change |= is_deployed && begins && !question.allow_unchanged;
            question.require_change |= names_another && (is_release || self.target_of(question).is_some());
            question.for_delete |= is_deployed && self.effect == Effect::Deletes && !is_release;
        }
    }

    /// Whether the command may begin nothing after all, given the report on its target from before it ran.
    pub fn has_nothing_to_change(&self, before: &Report) -> bool {
        let has_instances = before.details.stack_instances_group.as_ref().is_some_and(|groups| !groups.is_empty());
        let is_target = self.name.as_ref().is_none_or(|name| *name == before.target);
        self.effect == Effect::BeginsWithInstances && is_target && !has_instances
    }
}
