//! Decides what `run` watches: the user's targets, or else what its command says that it deploys.

use deploywatch_commands::cdk::Selection;
use deploywatch_commands::terraform::Apply as TerraformCommand;
use deploywatch_commands::{CommandLine, Deploy, Tool};
use deploywatch_core::kinds::Select;
use deploywatch_core::waiter::{Question, command};
use deploywatch_core::{Place, Time, text};

use super::plan::PlanRun;
use crate::args::{self, Selector, Targets};
use crate::destination::Destination;
use crate::signals::Signals;
use crate::stop::Stop;
use crate::{from, input, targets, terraform};

const NAME_TARGETS: &str = "name its targets, as in `deploywatch run stack billing -- ./deploy.sh`";

pub enum Members {
    /// They are known before the command, and all of them must be readable then.
    Targets(Vec<Question>),
    /// They are the stacks that the CDK selects in an assembly which it is yet to write.
    Assembly(Assembly),
    Plan(PlanRun),
}

pub struct Assembly {
    line: CommandLine,
    selection: Selection,
    excluded: Vec<String>,
}

impl Assembly {
    /// The stacks, by the assembly as it is now.
    pub fn questions(&self, settings: &Question) -> Result<Vec<Question>, String> {
        from::of_cdk(&self.line, &self.selection, &self.excluded, settings)
    }
}

/// The settings of a release whose members the command gives.
pub fn settings(args: &args::Run, destination: &Destination) -> Result<Question, String> {
    let mut settings = targets::settings(&destination.global, &args.targets, &Selector::default(), &args.terms)?;
    targets::label_with_ci(std::slice::from_mut(&mut settings));
    settings.for_delete |= destination.line.as_ref().is_some_and(CommandLine::deletes_stacks);
    Ok(command::with_defaults(Question { is_member: true, ..settings }))
}

/// These targets, checked, with the defaults of `run` and what the command implies.
pub fn questions(args: &args::Run, given: &Targets, destination: &Destination) -> Result<Vec<Question>, Stop> {
    if given.from.is_some() && given.file.as_deref().is_some_and(input::is_stdin) {
        return Err("with --from, run reads its targets again after the command, so --file cannot be -".into());
    }
    let (global, line) = (&destination.global, destination.line.as_ref());
    let mut questions = targets::questions(global, given, &Selector::default(), &args.terms, line)?;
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

/// Refuses the flags that only targets can take, and settings that cannot be parsed, before a plan takes its time.
fn check_release(args: &args::Run, destination: &Destination) -> Result<(), String> {
    if args.targets.regions.is_some() || !args.targets.tag.is_empty() || args.verify.is_some() {
        return Err("the command says what it deploys and where, so --regions, --tag and --verify do not apply".into());
    }
    let none = super::release_of_command(Default::default());
    settings(args, destination)?.release_of(none, &Place::unknown(), Time::MAX).map(drop)
}

/// The command, if it is an apply whose plan may be read. With named targets none is.
fn terraform_command(given: &Targets, destination: &Destination) -> Result<Option<TerraformCommand>, String> {
    let is_apply = |line: &&CommandLine| line.tool == Tool::Terraform && line.deploy().is_some();
    let line =
        destination.line.as_ref().filter(is_apply).filter(|_| given.from.is_some() || given.only_excluded().is_some());
    line.map(|line| TerraformCommand::of(line, &|name| std::env::var(name).ok())).transpose()
}

impl Members {
    /// Reading a plan makes the process catch signals, so `signals` then gets those that arrive from that time on.
    pub async fn find(
        args: &args::Run,
        destination: &Destination,
        signals: &mut Option<Signals>,
    ) -> Result<Self, Stop> {
        let (given, apply) = (&args.targets, terraform_command(&args.targets, destination)?);
        let program = apply.as_ref().map(|apply| apply.program.clone()).or(args.terraform.program());
        let plans = given.from.as_deref().filter(|path| terraform::has_plans(path, program.as_ref()));
        let Some(excluded) = given.only_excluded().filter(|_| given.from.is_none() || plans.is_some()) else {
            return match plans {
                Some(_) => Err("a plan gives all the members, so only '!PATTERN' can stand beside it".into()),
                None => Ok(Self::Targets(questions(args, given, destination)?)),
            };
        };
        let mut begin_reading = || check_release(args, destination).map(|()| *signals = Some(Signals::catch()));
        let units = match (plans, &apply) {
            (Some(path), _) => {
                let program =
                    program.ok_or("the state is read after the command, so give --terraform PROGRAM with a plan")?;
                begin_reading()?;
                terraform::read_plans(path, Some(&program)).await?
            }
            (None, Some(apply)) => {
                deploy_of(destination)?;
                begin_reading()?;
                vec![terraform::plan_of_command(apply).await?]
            }
            (None, None) => return Self::of_command(args, destination, excluded),
        };
        let changes_credentials = apply.is_some_and(|apply| apply.changes_credentials);
        Ok(Self::Plan(PlanRun::new(terraform::apply(units, excluded), changes_credentials)))
    }

    /// What a call of the CDK, of SAM or of the AWS CLI deploys.
    fn of_command(args: &args::Run, destination: &Destination, excluded: Vec<String>) -> Result<Self, Stop> {
        let (line, deploy) = deploy_of(destination)?;
        let questions = match deploy.tool {
            Tool::Cdk => {
                check_release(args, destination)?;
                return Ok(Self::Assembly(Assembly { selection: Selection::of(line)?, line: line.clone(), excluded }));
            }
            Tool::Sam => {
                check_release(args, destination)?;
                vec![from::of_sam(line, &settings(args, destination)?)?]
            }
            Tool::Aws | Tool::Terraform => {
                let named = deploy.kind.zip(deploy.name);
                let (kind, name) =
                    named.ok_or_else(|| format!("the command's flags name no resource: {NAME_TARGETS}"))?;
                questions(args, &Targets { words: vec![kind.to_string(), name], ..args.targets.clone() }, destination)?
            }
        };
        match questions.iter().any(|each| excluded.iter().any(|pattern| text::matches(pattern, &each.target))) {
            true => Err("the only resource that the command deploys is excluded, so nothing would be watched".into()),
            false => Ok(Self::Targets(questions)),
        }
    }
}

/// The command, if it can choose the members. A shell's script never does.
fn deploy_of(destination: &Destination) -> Result<(&CommandLine, Deploy), String> {
    let line = destination.line.as_ref().filter(|line| !line.is_in_shell);
    line.zip(line.and_then(CommandLine::deploy))
        .ok_or_else(|| format!("deploywatch cannot tell what this command deploys: {NAME_TARGETS}"))
}
