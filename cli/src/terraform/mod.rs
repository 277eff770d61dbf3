//! Gets the plan of an apply, and the state after it, from files or from the command's own program.

mod files;
mod logins;
mod program;
mod tainted;

use deploywatch_commands::terraform::{self as command, PlanOfCommand, Program};
use deploywatch_core::prose::Tone;
use deploywatch_terraform::{Apply, Plan, State, Unit};
pub use files::{has_plans, read_plans};
use futures::{StreamExt, TryStreamExt};
pub use logins::connect;
pub use tainted::{Tainted, read_tainted};

use crate::stop::Stop;
use crate::{args, output, sensitive};

/// How many of Terragrunt's units are read at once. Each starts its providers, which take much memory.
const UNITS_AT_ONCE: usize = 4;

impl args::Terraform {
    pub fn program(&self) -> Option<Program> {
        self.program.as_ref().map(|program| Program::named(program, self.chdir.as_deref()))
    }
}

/// The apply of these units. From now on, what their plans mark sensitive is hidden.
pub fn apply(units: Vec<Unit>, excluded: Vec<String>) -> Apply {
    let apply = Apply { units, excluded };
    sensitive::set(apply.sensitive());
    apply
}

/// Reads the saved plan that the command applies, or else makes a plan only to read it.
pub async fn plan_of_command(command: &command::Apply) -> Result<Unit, Stop> {
    let program = &command.program;
    let plan = match &command.plan {
        PlanOfCommand::Saved(file) => show_plan(program, file, file).await?,
        PlanOfCommand::Unsaved(options) => {
            output::note(
                Tone::Quiet,
                "Making a plan, to learn what the command deploys. A saved plan spares this time.",
            );
            let folder =
                program::private_folder().map_err(|error| format!("cannot make a folder for the plan: {error}"))?;
            let file = folder.path().join("plan").display().to_string();
            let made = program::run(program, &command.make_plan(options, &file), |_| Ok(())).await;
            made.map_err(|failure| failure.into_stop("no plan could be made"))?;
            show_plan(program, &file, "the plan").await?
        }
        PlanOfCommand::PerUnit => {
            return Err(
                "several units need their plans: run `terragrunt run --all --out-dir DIR --json-out-dir DIR -- \
                        plan` first, and give deploywatch --from DIR"
                    .into(),
            );
        }
    };
    Ok(Unit { name: String::new(), program: program.clone(), plan, state: None })
}

/// Reads a saved plan, which messages call `name`.
async fn show_plan(program: &Program, file: &str, name: &str) -> Result<Plan, Stop> {
    let shown = program::run(program, &program.show(Some(file)), |json| Plan::read(json)).await;
    shown.map_err(|failure| failure.into_stop(&files::not_a_plan(name)))
}

/// Reads the state of each unit. Returns why one could not be read.
pub async fn read_states(apply: &mut Apply) -> Option<String> {
    let read = async |unit: &mut Unit| {
        let state = program::run(&unit.program, &unit.program.show(None), |json| State::read(json)).await;
        let of_unit = if unit.name.is_empty() { String::new() } else { format!(" of {}", unit.name) };
        match state.map_err(|failure| failure.into_stop(&format!("the state{of_unit} cannot be read"))) {
            Ok(state) => unit.state = Some(state),
            Err(stop @ Stop::Interrupted(_)) => return Err(stop),
            Err(stop) => return Ok(Some(stop)),
        }
        Ok(None)
    };
    let all = futures::stream::iter(&mut apply.units).map(read).buffered(UNITS_AT_ONCE);
    let first_failure = all.try_fold(None, async |first, failure| Ok(first.or(failure))).await.unwrap_or_else(Some);
    sensitive::set(apply.sensitive());
    first_failure.map(|stop| stop.to_string())
}
