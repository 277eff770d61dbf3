//! `service status`: what is deployed, and whether its triggers are on.

use deploywatch_core::Exit;
use deploywatch_core::prose::Tone;
use serde_json::json;

use super::steps;
use crate::args::Global;
use crate::stop::Stop;
use crate::{connect, output};

/// The statuses in which the stack is complete and can be updated.
const SOUND: [&str; 4] = ["CREATE_COMPLETE", "UPDATE_COMPLETE", "UPDATE_ROLLBACK_COMPLETE", "IMPORT_COMPLETE"];

pub async fn status(global: &Global) -> Result<u8, Stop> {
    let (site, connection) = connect::to_site(global).await?;
    let stack = site.stack().await?;
    let mut problems = Vec::new();
    match &stack {
        None => problems.push("the service is not deployed".into()),
        Some(stack) if !SOUND.contains(&stack.status.as_str()) => {
            problems.push(format!("the stack is not complete: run `deploywatch status stack {}`", site.name));
        }
        Some(_) => problems.extend(site.functions().trigger_problems().await?),
    }
    let exit = if stack.is_none() { Exit::NotFound.code() } else { u8::from(!problems.is_empty()) };
    let (status, parameters, outputs) =
        stack.map(|stack| (Some(stack.status), stack.parameters, stack.outputs)).unwrap_or_default();
    if global.json {
        output::json(&json!({
            "schema_version": 1, "service": site.name, "account": site.place.account, "region": site.place.region,
            "status": status, "problems": problems, "parameters": parameters, "outputs": outputs,
        }));
        return Ok(exit);
    }
    let mut lines = vec![steps::heading(&site, &connection)];
    for (title, values) in [("Parameters", parameters), ("Outputs", outputs)].iter().filter(|(_, v)| !v.is_empty()) {
        lines.extend([(Tone::Plain, String::new()), (Tone::Quiet, (*title).into())]);
        lines.extend(steps::value_lines(values));
    }
    lines.push((Tone::Plain, String::new()));
    lines.extend(
        status.map(|status| (if exit == 0 { Tone::Good } else { Tone::Plain }, format!("{}: {status}", site.name))),
    );
    lines.extend(problems.into_iter().map(|problem| (Tone::Bad, problem)));
    output::lines(&lines);
    Ok(exit)
}
