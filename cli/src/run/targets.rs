//! What `run` watches: the user's targets, with the settings and the places that follow from its command.

use deploywatch_aws::Connection;
use deploywatch_commands::Watch;
use deploywatch_core::Time;
use deploywatch_core::kinds::{Select, StackSets};
use deploywatch_core::prose::Tone;
use deploywatch_core::waiter::{Ask, Question, command};

use crate::args::{self, Selector};
use crate::destination::Destination;
use crate::resume::Resume;
use crate::stop::Stop;
use crate::{input, output, targets, wait};

/// The user's targets, checked, with the defaults of `run` and what the command implies.
pub fn questions(args: &args::Run, destination: &Destination) -> Result<Vec<Question>, Stop> {
    if args.targets.from.is_some() && args.targets.file.as_deref().is_some_and(input::is_stdin) {
        return Err("with --from, run reads its targets again after the command, so --file cannot be -".into());
    }
    let (global, line) = (&destination.global, destination.line.as_ref());
    let mut questions = targets::questions(global, &args.targets, &Selector::default(), &args.terms, line)?;
    for question in &questions {
        let kind = question.parse_target()?.kind;
        if kind.rules().select == Select::Always {
            let why = format!("a {kind} target does not exist before its command has run");
            return Err(format!("{why}: run the command first, and give what it prints to `wait {kind}`").into());
        }
        if question.since.is_some() || question.operation.is_some() || question.latest {
            return Err("run waits for what its command begins, so its targets take no selector".into());
        }
    }
    if let Some(deploy) = &destination.deploy {
        deploy.imply(&mut questions);
    }
    Ok(questions.into_iter().map(command::with_defaults).collect())
}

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

    /// The same question, from the files as they are now. `cdk deploy` writes the cloud assembly again.
    pub fn release_ask_again(&self) -> Result<Ask, Stop> {
        let watches = self.destination.watches(&questions(self.args, self.destination)?, self.connection);
        Ok(Self { watches, ..*self }.release_ask(self.connection.now())?)
    }

    pub fn resume(&self) -> Resume {
        let environment = self.destination.line.as_ref().and_then(|line| line.flag(&["--config-env"]));
        let (args, global) = (self.args, &self.destination.global);
        Resume::of(global, &args.targets, &self.questions(), (args.verify.as_deref(), &args.values), environment)
    }
}
