//! Writes the command that goes on with an interrupted wait: for the same operation, on the same terms.

use std::path::Path;

use deploywatch_aws::Connection;
use deploywatch_core::waiter::{Ask, Pattern, Pick, Question, Until, Waiter};
use deploywatch_core::{Outcome, Resource, Time};

use crate::args::{self, Global, Targets};

pub struct Resume {
    global: Global,
    /// The question of each waiter. For a release, these are the questions of all its targets.
    questions: Vec<Question>,
    /// The words that give a release its targets.
    release_targets: Vec<String>,
    /// Whether `release_targets` give any target. They do not if the command chose the members.
    has_targets: bool,
    /// `--verify`, and the flags that go with it.
    verify: Vec<String>,
}

fn flag(name: &str, value: Option<impl ToString>) -> Vec<String> {
    value.into_iter().flat_map(|value| [format!("--{name}"), value.to_string()]).collect()
}

/// The question of a wait that deploywatch began by itself, as `apply` does.
fn question_of(ask: &Ask) -> Question {
    Question {
        kind: Some(ask.resource.kind.to_string()),
        target: ask.identity.clone().unwrap_or(ask.resource.name.clone()),
        operation: if let Pick::Operation(id) = &ask.pick { Some(id.clone()) } else { None },
        for_delete: ask.for_delete,
        until: (ask.until == Until::RecordsReady).then(|| "records-ready".into()),
        ..Question::default()
    }
}

/// The questions about the members of a release that have not passed or failed.
fn open_members(Waiter { ask, progress, .. }: &Waiter) -> Vec<Ask> {
    let has_ended = |pattern: &&Pattern| {
        let Resource { place, kind, name } = &pattern.resource;
        progress.iter().flat_map(|report| &report.details.members).any(|row| {
            let is_own =
                (row.kind, &row.target, &row.account, &row.region) == (*kind, name, &place.account, &place.region);
            is_own && matches!(row.outcome, Outcome::Deployed | Outcome::Unchanged | Outcome::Failed)
        })
    };
    let of_member = |pattern: &Pattern| {
        let member = Ask { resource: pattern.resource.clone(), release: None, ..ask.clone() };
        pattern.planned.iter().fold(member, |member, planned| planned.apply_to(member))
    };
    ask.release.iter().flat_map(|all| &all.patterns).filter(|pattern| !has_ended(pattern)).map(of_member).collect()
}

impl Resume {
    /// For waits that deploywatch begins by itself.
    pub fn new(global: &Global) -> Self {
        Self {
            global: global.clone(),
            questions: Vec::new(),
            release_targets: Vec::new(),
            has_targets: false,
            verify: Vec::new(),
        }
    }

    /// For waits that a user asked for. `environment` is SAM's, if `run`'s command chose one.
    pub fn of(
        global: &Global,
        targets: &Targets,
        questions: &[Question],
        (verify, values): (Option<&Path>, &args::Parameters),
        environment: Option<&str>,
    ) -> Self {
        let release_targets = [
            targets.words.clone(),
            flag("regions", targets.regions.as_ref().map(|regions| regions.join(","))),
            flag("file", targets.file.as_deref().map(Path::display)),
            flag("from", targets.from.as_deref().map(Path::display)),
            flag("config-env", targets.config_env.as_deref().or(environment).filter(|_| targets.from.is_some())),
        ];
        // A parameter's value can be a secret, so the user must fill it in again.
        let masked =
            values.parameter.iter().filter_map(|given| given.split_once('=')).map(|(key, _)| format!("{key}=****"));
        let verify = [
            flag("verify", verify.map(Path::display)),
            flag("parameters", values.parameters.as_deref().map(Path::display)),
        ];
        let verify =
            verify.into_iter().chain(masked.map(|parameter| flag("parameter", Some(parameter)))).flatten().collect();
        Self {
            questions: questions.into(),
            release_targets: release_targets.concat(),
            has_targets: targets.from.is_some() || targets.only_excluded().is_none(),
            verify,
            ..Self::new(global)
        }
    }

    /// The targets and the settings of the release's wait. Its place is given only if all its targets share it.
    fn release_words(&self, ask: &Ask) -> Vec<String> {
        let targets = || self.questions.iter().filter(|each| !each.is_namesake && !each.target.starts_with('!'));
        let first = targets().next().cloned().unwrap_or_default();
        let has_regions = self.release_targets.iter().any(|word| word == "--regions");
        let account = first.account.clone().filter(|_| targets().all(|each| each.account == first.account));
        let region = first.region.clone().filter(|_| !has_regions && targets().all(|each| each.region == first.region));
        let (account, region) = (account.or(self.global.account.clone()), region.or(self.global.region.clone()));
        [self.release_targets.clone(), Question { account, region, ..first }.resumed(ask, None).flags()].concat()
    }

    /// The commands for the waiter at this position, ready for a shell.
    pub fn commands(&self, position: usize, waiter: &Waiter, connection: &Connection) -> Vec<String> {
        let ask = &waiter.ask;
        let of_target = |question: Question, ask: &Ask, chosen: Option<Time>| {
            let place = &ask.resource.place;
            let account = Some(place.account.clone()).filter(|account| *account != connection.home.account);
            let question = Question { account, region: Some(place.region.clone()), ..question.resumed(ask, chosen) };
            [vec![ask.resource.kind.to_string(), question.target.clone()], question.flags()].concat()
        };
        let all = match &ask.release {
            Some(definition) if definition.origin.is_certain() && self.has_targets => vec![self.release_words(ask)],
            // No words give the members that were read from a command, so each is resumed by itself.
            Some(_) => open_members(waiter).iter().map(|member| of_target(question_of(member), member, None)).collect(),
            None => {
                let question = self.questions.get(position).cloned().unwrap_or_else(|| question_of(ask));
                vec![of_target(question, ask, waiter.progress.as_ref().and_then(|report| report.started_at))]
            }
        };
        all.into_iter().map(|own| self.command(own, connection)).collect()
    }

    fn command(&self, own: Vec<String>, connection: &Connection) -> String {
        let global = &self.global;
        let has_service = connection.service.is_some();
        let words = [
            vec!["deploywatch".into(), "wait".into()],
            own,
            self.verify.clone(),
            flag("profile", global.profile.as_ref()),
            flag("role-arn", global.role_arn.as_ref()),
            flag("member-role", global.member_role()),
            flag("service", global.service().filter(|_| has_service)),
            flag("service-role", global.service_role.as_ref().filter(|role| has_service && !role.is_empty())),
        ];
        // Only a NUL cannot be quoted, and no argument can hold one.
        shlex::try_join(words.iter().flatten().map(String::as_str)).unwrap_or_default()
    }
}
