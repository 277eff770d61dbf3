//! `--from`: the stacks that a deploy tool's own files name.

mod cdk;
mod sam;

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use deploywatch_core::{Kind, Place, Question, Time};

use crate::args::{Global, Targets};

/// A stack that a file names. Without an account or a region, it goes wherever the credentials lead.
struct Stack {
    file: PathBuf,
    name: String,
    account: Option<String>,
    region: Option<String>,
}

fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    path.extension().is_some_and(|own| extensions.iter().any(|extension| own.eq_ignore_ascii_case(extension)))
}

/// One question for each stack that `--from` names. `command` is that of `run`, whose flags can override SAM's file.
pub fn questions(
    global: &Global,
    targets: &Targets,
    common: &Question,
    command: &[OsString],
) -> Result<Vec<Question>, String> {
    let Some(path) = &targets.from else { return Ok(Vec::new()) };
    let stacks = if has_extension(path, &["toml", "yaml", "yml"]) {
        vec![sam::stack(path, targets.config_env.as_deref(), global.profile.as_deref(), command)?]
    } else if targets.config_env.is_some() {
        return Err("--config-env applies only to a samconfig.toml".into());
    } else {
        cdk::stacks(path)?
    };
    let question = |Stack { file, name, account, region }: Stack| {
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
    };
    stacks.into_iter().map(question).collect()
}
