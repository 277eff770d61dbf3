//! One `run` that is connected: where each target is watched, and the questions about it.

use deploywatch_aws::Connection;
use deploywatch_commands::Watch;
use deploywatch_core::Time;
use deploywatch_core::kinds::StackSets;
use deploywatch_core::prose::Tone;
use deploywatch_core::waiter::{Ask, Definition, Question};

use super::members::{self, Assembly};
use crate::args;
use crate::destination::Destination;
use crate::resume::Resume;
use crate::stop::Stop;
use crate::{connect, output, wait};

/// One `run`, once it is connected.
pub struct Run<'a> {
    pub args: &'a args::Run,
    pub destination: &'a Destination,
    pub connection: &'a Connection,
    pub watches: Vec<Watch>,
}

impl<'a> Run<'a> {
    /// Decides where each of `questions` is watched, and tells the user if that is not what they would expect.
    pub fn new(
        args: &'a args::Run,
        destination: &'a Destination,
        connection: &'a Connection,
        questions: &[Question],
    ) -> Self {
        let watches = destination.watches(questions, connection);
        let place = |question: &Question| {
            let place = question.parse_target().ok()?.place(&connection.home);
            Some(format!("{} {}", place.account, place.region))
        };
        let both = watches.iter().find_map(|watch| place(&watch.target).zip(place(watch.namesake.as_ref()?)));
        if let Some((one, other)) = both {
            output::note(
                Tone::Warning,
                &format!("Watching both {one} and {other}, since the command may deploy to either."),
            );
        }
        let another = destination.deploy.as_ref().filter(|deploy| deploy.names_another(questions));
        if let Some(name) = another.and_then(|deploy| deploy.name.as_ref()) {
            output::note(
                Tone::Warning,
                &format!("The command deploys {name}, which is no target, so a target must change too."),
            );
        }
        Self { args, destination, connection, watches }
    }

    /// Each target, followed by its namesake if it has one.
    pub fn questions(&self) -> Vec<Question> {
        self.watches.iter().flat_map(|watch| [&watch.target].into_iter().chain(&watch.namesake)).cloned().collect()
    }

    fn with_visible_sets(&self, mut ask: Ask) -> Ask {
        if ask.stack_sets == StackSets::All && self.destination.shares_credentials() {
            ask.stack_sets = StackSets::Visible;
        }
        ask
    }

    pub fn ask(&self, question: &Question, now: Time) -> Result<Ask, String> {
        self.connection.ask(question, now).map(|ask| self.with_visible_sets(ask))
    }

    /// The question of a release of all the targets.
    pub fn release_ask(&self, now: Time) -> Result<Ask, String> {
        wait::connected_release_ask(&self.destination.global, &self.questions(), self.connection, now)
            .map(|ask| self.with_visible_sets(ask))
    }

    fn with_targets(&self, questions: &[Question]) -> Self {
        Self { watches: self.destination.watches(questions, self.connection), ..*self }
    }

    /// The same question, from the files of `--from` as they are now. `cdk deploy` writes the cloud assembly again.
    pub fn release_ask_again(&self) -> Result<Ask, Stop> {
        let questions = members::questions(self.args, &self.args.targets, self.destination)?;
        Ok(self.with_targets(&questions).release_ask(self.connection.now())?)
    }

    /// The question of a release whose members come from the command.
    pub fn release_of(&self, definition: Definition, now: Time) -> Result<Ask, String> {
        let (connection, mut settings) = (self.connection, members::settings(self.args, self.destination)?);
        // A plan says of each member whether it is deleted.
        settings.for_delete &= definition.state_check().is_none();
        let ask = settings.release_of(definition, &connect::place(&self.destination.global, &connection.home)?, now)?;
        Ok(self.with_visible_sets(wait::announced_if_served(ask, connection)))
    }

    /// The members that the CDK's assembly has now.
    pub fn stacks_of(&self, assembly: &Assembly) -> Result<Definition, String> {
        let questions = assembly.questions(&members::settings(self.args, self.destination)?)?;
        Definition::of(&self.with_targets(&questions).questions(), &self.connection.home)
    }

    pub fn resume(&self) -> Resume {
        let environment = self.destination.line.as_ref().and_then(|line| line.flag(&["--config-env"]));
        let (args, global) = (self.args, &self.destination.global);
        Resume::of(global, &args.targets, &self.questions(), (args.verify.as_deref(), &args.values), environment)
    }
}
