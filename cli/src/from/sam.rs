//! Reads the stack that `sam deploy` deploys from its configuration file.
//!
//! If deploywatch watched another stack than SAM deploys, it would find that one unchanged and pass. So the settings are
//! resolved as SAM resolves them: the command's flags first, then the environment's `deploy` table, then its `global` one.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use deploywatch_commands::{CommandLine, Tool};
use deploywatch_core::text;
use deploywatch_resources::document;
use serde_json::Value;

use super::{Stack, has_extension, is_same_path};
use crate::input;

fn read(path: &Path) -> Result<Value, String> {
    if !has_extension(path, &["toml"]) {
        return input::read(path);
    }
    let bytes = input::bytes(path)?;
    let text = document::text(&bytes).map_err(|error| format!("{}: {error}", path.display()))?;
    // The error's own text would quote the line, and `parameter_overrides` can hold secrets.
    toml::from_str(&text).map_err(|error| {
        let before = error.span().and_then(|span| text.get(..span.start)).unwrap_or_default();
        format!("{}: bad TOML at line {}: {}", path.display(), before.matches('\n').count() + 1, error.message())
    })
}

/// Where SAM deploys, as far as its flags and its file say.
pub struct Settings {
    pub stack_name: Option<String>,
    pub region: Option<String>,
    pub profile: Option<String>,
}

/// Refuses a shell script that gives SAM a flag which deploywatch would need to know. Scripts are not read.
pub fn check_script(command: &[OsString], own_environment: Option<&str>) -> Result<(), String> {
    let flags =
        ["--stack-name", "--config-file"].into_iter().chain(own_environment.is_none().then_some("--config-env"));
    let mut in_script = flags.filter(|flag| command.iter().any(|word| word.to_string_lossy().contains(flag)));
    in_script.next().map_or(Ok(()), |flag| {
        Err(format!(
            "the command has {flag}, but it is a script, which deploywatch does not read: put `sam deploy` itself after \
             --, or give deploywatch the stack or the --config-env"
        ))
    })
}

/// The file that this call of SAM reads. It looks beside its template, or else in the working directory. The second value
/// says whether a flag decides that.
fn own_file(line: &CommandLine) -> (PathBuf, bool) {
    let (template, named) = (line.flag(&["-t", "--template", "--template-file"]), line.flag(&["--config-file"]));
    let folder = template.and_then(|template| Path::new(template).parent()).unwrap_or(Path::new(""));
    let usual = ["samconfig.toml", "samconfig.yaml", "samconfig.yml"].map(|name| folder.join(name));
    let file = named.map(|name| folder.join(name)).or(usual.into_iter().find(|file| file.exists()));
    (file.unwrap_or(folder.join("samconfig.toml")), template.or(named).is_some())
}

/// `from` and `own_environment` are deploywatch's own `--from` and `--config-env`. `line` is `run`'s command.
pub fn settings(
    from: Option<&Path>,
    own_environment: Option<&str>,
    line: Option<&CommandLine>,
) -> Result<Settings, String> {
    let line = line.filter(|line| line.tool == Tool::Sam);
    let theirs = line.map(own_file).filter(|(file, is_named)| *is_named || file.exists()).map(|(file, _)| file);
    if let Some((from, theirs)) = from.zip(theirs.as_deref()).filter(|(from, theirs)| !is_same_path(from, theirs)) {
        return Err(format!("SAM reads {}, but --from names {}", theirs.display(), from.display()));
    }
    let flag = |name: &str| line?.flag(&[&format!("--{}", name.replace('_', "-"))]);
    let environment = line.map(|_| flag("config_env").unwrap_or("default")).or(own_environment).unwrap_or("default");
    if let Some(own) = own_environment.filter(|own| *own != environment) {
        return Err(format!(
            "SAM deploys the environment {environment:?}, but deploywatch was given --config-env {own}"
        ));
    }
    let path = from.or(theirs.as_deref().filter(|file| file.exists()));
    let (config, file) = (path.map(read).transpose()?.unwrap_or_default(), path.unwrap_or(Path::new("")).display());
    if from.is_some() && config.get(environment).is_none() {
        let known = config.as_object().into_iter().flat_map(|all| all.keys().map(String::as_str));
        let suggestion = text::suggest(environment, known);
        return Err(format!("{file} has no environment {environment:?}{suggestion}: name one with --config-env"));
    }
    let tables = match line.is_some_and(|line| line.subcommand().first() == Some(&"delete")) {
        true => ["delete", "global", "deploy"].as_slice(),
        false => &["deploy", "global"],
    };
    let setting = |key: &str| {
        let written = tables.iter().find_map(|table| config.get(environment)?.get(table)?.get("parameters")?.get(key));
        match (flag(key), written) {
            (Some(given), _) => Ok(Some(given.to_owned())),
            (None, None) => Ok(None),
            (None, Some(Value::String(text))) => Ok(Some(text.clone())),
            (None, Some(_)) => Err(format!("{file}: {key} must be text")),
        }
    };
    let stack_name = setting("stack_name")?;
    if from.is_some() && stack_name.is_none() {
        return Err(format!("{file} has no stack_name in {environment}.deploy.parameters"));
    }
    Ok(Settings { stack_name, region: setting("region")?, profile: setting("profile")? })
}

pub fn stack(path: &Path, own_environment: Option<&str>, line: Option<&CommandLine>) -> Result<Stack, String> {
    let Settings { stack_name, region, .. } = settings(Some(path), own_environment, line)?;
    Ok(Stack { file: path.into(), name: stack_name.unwrap_or_default(), account: None, region })
}
