//! Asks the user before a command changes anything in AWS.

use std::io::IsTerminal;

use deploywatch_core::prose::Tone;
use serde_json::json;

use crate::output;
use crate::stop::Stop;

/// Whether the user agrees. `yes` is the flag that agrees in advance.
pub fn confirm(question: &str, yes: bool, json: bool) -> Result<bool, Stop> {
    if yes {
        return Ok(true);
    }
    if !std::io::stdin().is_terminal() {
        return Err("nothing was sent: there is no terminal to ask on, so give --yes".into());
    }
    output::note(Tone::Plain, &format!("{question} Type yes to go on:"));
    let agreed =
        std::io::stdin().lines().next().and_then(Result::ok).is_some_and(|line| matches!(line.trim(), "y" | "yes"));
    if !agreed {
        output::note(Tone::Plain, "Nothing was sent.");
    }
    if !agreed && json {
        output::json(&json!({"schema_version": 1, "error": "nothing was sent"}));
    }
    Ok(agreed)
}
