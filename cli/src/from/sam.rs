//! Reads the stack that `sam deploy` deploys from its configuration file.
//!
//! If deploywatch watched another stack than SAM deploys, it would find that one unchanged and pass. So the settings are
//! resolved as SAM resolves them: the command's flags first, then the environment's `deploy` table, then its `global` one.

use std::ffi::OsString;
use std::path::Path;

use deploywatch_core::text;
use deploywatch_resources::document;
use serde_json::Value;

use super::{Stack, has_extension};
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

/// The value of the last `--NAME` in the command. The command may be a shell's, with all of SAM's flags in one argument.
fn flag(command: &[OsString], name: &str) -> Option<String> {
    let line = command.iter().map(|word| word.to_string_lossy()).collect::<Vec<_>>().join(" ");
    let words: Vec<&str> =
        line.split(|c: char| c.is_whitespace() || "=;'\"".contains(c)).filter(|w| !w.is_empty()).collect();
    words.windows(2).rev().find_map(|pair| match pair {
        [word, value] if word.strip_prefix("--") == Some(name) => Some((*value).to_owned()),
        _ => None,
    })
}

/// `environment` and `profile` are deploywatch's own `--config-env` and `--profile`.
pub fn stack(
    path: &Path,
    environment: Option<&str>,
    profile: Option<&str>,
    command: &[OsString],
) -> Result<Stack, String> {
    let (config, file) = (read(path)?, path.display());
    let environment = environment.map(Into::into).or(flag(command, "config-env")).unwrap_or_else(|| "default".into());
    let Some(tables) = config.get(&environment) else {
        let known = config.as_object().into_iter().flat_map(|all| all.keys().map(String::as_str));
        let suggestion = text::suggest(&environment, known);
        return Err(format!("{file} has no environment {environment:?}{suggestion}: name one with --config-env"));
    };
    let setting = |key: &str| {
        let written = ["deploy", "global"].into_iter().find_map(|table| tables.get(table)?.get("parameters")?.get(key));
        match (flag(command, &key.replace('_', "-")), written) {
            (Some(given), _) => Ok(Some(given)),
            (None, None) => Ok(None),
            (None, Some(Value::String(text))) => Ok(Some(text.clone())),
            (None, Some(_)) => Err(format!("{file}: {key} must be text")),
        }
    };
    let name = setting("stack_name")?;
    let name = name.ok_or_else(|| format!("{file} has no stack_name in {environment}.deploy.parameters"))?;
    let is_in_use = |sams: &String| profile.is_some() || std::env::var("AWS_PROFILE").is_ok_and(|own| own == *sams);
    if let Some(sams) = setting("profile")?.filter(|sams| !is_in_use(sams)) {
        return Err(format!(
            "with {file}, SAM deploys under the profile {sams:?}: give deploywatch that --profile too"
        ));
    }
    Ok(Stack { file: path.into(), name, account: None, region: setting("region")? })
}
