//! The stacks that the files of the CDK and of SAM name, for `--from` or for `run`'s command, and the place that those files give.

mod cdk;
mod sam;

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use deploywatch_commands::cdk::Selection;
use deploywatch_commands::{CommandLine, Deploy, Effect, Tool};
use deploywatch_core::waiter::Question;
use deploywatch_core::{Kind, Place, Time, text};

use crate::args::Targets;

/// A stack that a file names. Without an account or a region, it goes wherever the credentials lead.
#[derive(Clone)]
struct Stack {
    file: PathBuf,
    name: String,
    account: Option<String>,
    region: Option<String>,
}

fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    path.extension().is_some_and(|own| extensions.iter().any(|extension| own.eq_ignore_ascii_case(extension)))
}

fn is_sam_config(path: &Path) -> bool {
    has_extension(path, &["toml", "yaml", "yml"])
}

/// Whether the name of `path`, or a manifest in it, shows that it is SAM's or the CDK's.
pub fn is_of_stacks(path: &Path) -> bool {
    is_sam_config(path) || path.ends_with(cdk::MANIFEST) || path.join(cdk::MANIFEST).exists()
}

/// Whether two paths lead to the same file or folder.
fn is_same_path(one: &Path, other: &Path) -> bool {
    let real = |path: &Path| path.canonicalize().or_else(|_| std::path::absolute(path)).ok();
    real(one) == real(other)
}

/// What a deploy tool's flags and files say about its deploy.
pub struct ToolSettings {
    pub deploy: Option<Deploy>,
    pub region: Option<String>,
    pub profile: Option<String>,
}

/// `line` is `run`'s `command`, if that is a call of a known tool.
pub fn tool_settings(
    targets: &Targets,
    line: Option<&CommandLine>,
    command: &[OsString],
) -> Result<ToolSettings, String> {
    let deploy = line.and_then(CommandLine::deploy);
    let tool = deploy.as_ref().map(|deploy| deploy.tool);
    let (from, environment) = (targets.from.as_deref(), targets.config_env.as_deref());
    let config = from.filter(|path| is_sam_config(path));
    if config.is_some() && line.is_none() {
        sam::check_script(command, environment)?;
    }
    if config.is_some() || tool == Some(Tool::Sam) {
        let sam::Settings { stack_name, region, profile } = sam::settings(config, environment, line)?;
        let deploy = Deploy { tool: Tool::Sam, kind: Some(Kind::Stack), name: None, effect: Effect::MayChange };
        return Ok(ToolSettings { deploy: Some(deploy.named(stack_name.as_deref())), region, profile });
    }
    let mut profile = line.and_then(CommandLine::profile).map(String::from);
    if let Some(line) = line.filter(|_| tool == Some(Tool::Cdk)) {
        from.map(|from| cdk::check_assembly(from, line)).transpose()?;
        profile = profile.or_else(cdk::default_profile);
    }
    Ok(ToolSettings { deploy, region: line.and_then(CommandLine::region).map(Into::into), profile })
}

/// One question for each stack that `--from` names. The flags of `run`'s command can override SAM's file.
pub fn questions(targets: &Targets, common: &Question, line: Option<&CommandLine>) -> Result<Vec<Question>, String> {
    let Some(path) = &targets.from else { return Ok(Vec::new()) };
    let stacks = if is_sam_config(path) {
        vec![sam::stack(path, targets.config_env.as_deref(), line)?]
    } else if targets.config_env.is_some() {
        return Err("--config-env applies only to a samconfig.toml".into());
    } else {
        cdk::stacks(path)?
    };
    stacks.into_iter().map(|stack| stack.question(common)).collect()
}

/// One question for each stack that a call of the CDK selects, unless a pattern of `excluded` matches its name or its path.
pub fn of_cdk(
    line: &CommandLine,
    selection: &Selection,
    excluded: &[String],
    common: &Question,
) -> Result<Vec<Question>, String> {
    let is_wanted = |(path, stack): &(String, Stack)| {
        !excluded.iter().any(|pattern| text::matches(pattern, path) || text::matches(pattern, &stack.name))
    };
    cdk::selected(line, selection)?.into_iter().filter(is_wanted).map(|(_, stack)| stack.question(common)).collect()
}

/// The question for the stack of a call of SAM.
pub fn of_sam(line: &CommandLine, common: &Question) -> Result<Question, String> {
    let sam::Settings { stack_name, region, .. } = sam::settings(None, None, Some(line))?;
    let name = stack_name.ok_or("neither the command nor SAM's configuration names a stack: give it --stack-name")?;
    Stack { file: "SAM's stack".into(), name, account: None, region }.question(common)
}

impl Stack {
    fn question(self, common: &Question) -> Result<Question, String> {
        let Self { file, name, account, region } = self;
        let own =
            Question { kind: Some(Kind::Stack.to_string()), target: name, account, region, ..Question::default() };
        // A name in a file is never a pattern.
        let problem = own.ask(&Place::unknown(), Time::MAX).err();
        match problem.or(own.is_release().then(|| format!("{:?} is not the name of a stack", own.target))) {
            Some(problem) => Err(format!("{}: {problem}", file.display())),
            None => Ok(Question {
                kind: own.kind,
                target: own.target,
                account: own.account.or(common.account.clone()),
                region: own.region.or(common.region.clone()),
                ..common.clone()
            }),
        }
    }
}
