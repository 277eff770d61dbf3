//! `apply`: sends a create or an update, waits for it, and compares the result.

use std::time::Duration;

use deploywatch_core::prose::Tone;
use deploywatch_core::waiter::Ask;
use deploywatch_core::{Exit, Place};
use deploywatch_resources::{Action, Plan, Verdict as Comparison};
use serde_json::Value;

use super::Found;
use super::load::{Loaded, load};
use crate::args::{self, Global};
use crate::confirm::confirm;
use crate::input::in_file;
use crate::resource_text::plan_lines;
use crate::resume::Resume;
use crate::signals::Signals;
use crate::stop::Stop;
use crate::verdict::Verdict;
use crate::view::View;
use crate::{output, verify, wait};

struct Apply<'a> {
    global: &'a Global,
    args: &'a args::Apply,
    timeout: Option<Duration>,
    loaded: Loaded,
}

pub async fn apply(global: &Global, args: &args::Apply) -> Result<u8, Stop> {
    let timeout =
        args.timeout.as_deref().map(deploywatch_core::parse_duration).transpose().map_err(|error| error.to_string())?;
    let loaded = load(global, &args.declaration, None, args.previous.as_deref()).await?;
    let mut apply = Apply { global, args, timeout, loaded };
    let Some(identifier) = &args.identifier else { return apply.create().await };
    match apply.loaded.compare(Some(identifier)).await? {
        Found::Resource(actual, diff) => {
            apply.update(identifier, &actual, &apply.loaded.update(&actual, &diff).plan_apply()).await
        }
        Found::Nothing(reason) => Err(format!("{reason}: leave out --identifier to create one").into()),
    }
}

impl Apply<'_> {
    async fn update(&self, identifier: &str, actual: &Value, plan: &Plan) -> Result<u8, Stop> {
        let (Loaded { schema, desired, .. }, (live, _)) = (&self.loaded, self.loaded.aws()?);
        if plan.action != Action::Update {
            if self.global.json {
                output::json(plan)
            } else {
                output::lines(&plan_lines(plan))
            }
            return Ok(u8::from(plan.action != Action::None));
        }
        output::notes(&plan_lines(plan));
        self.refuse_if_a_stack_owns(identifier, actual).await?;
        if !confirm("Send this?", self.args.yes, self.global.json)? {
            return Ok(Exit::Cancelled.code());
        }
        let secrets = schema.secrets_in(&desired.properties);
        let ask = live.update(&schema.type_name, identifier, plan, secrets).await?;
        Ok(self.wait(ask).await?.deliver(self.global.json, false))
    }

    async fn create(&mut self) -> Result<u8, Stop> {
        self.refuse_if_it_needs_an_update().await?;
        let (Loaded { schema, desired, .. }, (live, _)) = (&self.loaded, self.loaded.aws()?);
        let state = deploywatch_resources::creation(schema, &desired.properties);
        let state = state.map_err(in_file(&self.args.declaration.desired))?;
        let names: Vec<&str> = state.as_object().into_iter().flat_map(|all| all.keys().map(String::as_str)).collect();
        let (type_name, Place { account, region }) = (&schema.type_name, &live.place);
        output::notes(&[
            (Tone::Warning, format!("create: a new {type_name} in {account} {region}")),
            (Tone::Plain, format!("  with {}", names.join(", "))),
        ]);
        if !confirm("Send this?", self.args.yes, self.global.json)? {
            return Ok(Exit::Cancelled.code());
        }
        let verdict = self.wait(live.create(type_name, &state, schema.secrets_in(&desired.properties)).await?).await?;
        let mut causes = verdict.answers.iter().flat_map(|answer| &answer.report.details.causes);
        if causes.any(|cause| cause.code.as_deref() == Some("AlreadyExists")) {
            return self.accept_existing(verdict).await;
        }
        Ok(verdict.deliver(self.global.json, false))
    }

    /// Ends a create that AWS refused because the resource exists. That is a pass if the resource is as declared.
    async fn accept_existing(&mut self, mut verdict: Verdict) -> Result<u8, Stop> {
        let named = verdict.answers.first().and_then(|answer| answer.report.details.identifier.clone());
        if let Some(identifier) = &self.loaded.desired.identifier.clone().or(named)
            && let Ok(Found::Resource(actual, diff)) = self.loaded.compare(Some(identifier)).await
            && diff.verdict == Comparison::Match
        {
            // A value that AWS does not read back may still differ.
            let plan = self.loaded.update(&actual, &diff).plan_apply();
            if plan.action != Action::None {
                return self.update(identifier, &actual, &plan).await;
            }
            let now = self.loaded.aws()?.1.now();
            verdict.answers = verdict.answers.into_iter().map(|answer| answer.of_existing(identifier, now)).collect();
            verdict.diffs.insert(0, diff);
        } else {
            output::note(Tone::Warning, "the resource exists already: to update it, give its --identifier");
        }
        Ok(verdict.deliver(self.global.json, false))
    }

    async fn wait(&self, ask: Ask) -> Result<Verdict, Stop> {
        let (Loaded { schema, desired, .. }, (_, connection)) = (&self.loaded, self.loaded.aws()?);
        let ask = Ask { deadline: self.timeout.map(|timeout| connection.now() + timeout), ..ask };
        let (mut signals, resume) = (Signals::catch(), Resume::new(self.global));
        let mut verdict = wait::attend(connection, vec![ask], &mut signals, &View::open(), Some(&resume)).await;
        let expected = verify::Expected::Sent(desired.properties.clone(), Box::new(schema.clone()));
        verify::check(connection, &expected, &mut verdict, &mut signals).await;
        Ok(verdict)
    }

    /// Stops a create that AWS would refuse, because the declaration names a resource that exists with other values.
    ///
    /// One that reads back as declared may have just been deleted, and a user may be allowed to create what they cannot
    /// read. In both cases the create is sent, and AWS decides.
    async fn refuse_if_it_needs_an_update(&self) -> Result<(), Stop> {
        let (Loaded { schema, desired, inputs, .. }, (live, _)) = (&self.loaded, self.loaded.aws()?);
        let (type_name, Some(identifier)) = (&schema.type_name, &desired.identifier) else { return Ok(()) };
        let Ok(Some(actual)) = live.read(type_name, identifier).await else { return Ok(()) };
        if deploywatch_resources::diff(schema, &desired.properties, &actual, &inputs.context).verdict
            == Comparison::Drift
        {
            let problem = format!("{type_name} {identifier} exists already: to update it, add --identifier");
            return Err(schema.secrets.remove(&problem).into());
        }
        Ok(())
    }

    async fn refuse_if_a_stack_owns(&self, identifier: &str, actual: &Value) -> Result<(), Stop> {
        let (live, _) = self.loaded.aws()?;
        match (live.owning_stack(&self.loaded.schema.type_name, identifier, actual).await, &self.args.allow_stack_drift)
        {
            (Ok(None), _) | (Err(_), Some(_)) => Ok(()),
            (Ok(Some(stack)), Some(allowed)) if stack == *allowed => Ok(()),
            (Ok(Some(stack)), _) => Err(Stop::Usage(format!(
                "nothing was sent, because the stack {stack} owns this resource: change the stack, or give --allow-stack-drift {stack}"
            ))),
            (Err(error), None) => Err(Stop::CannotObserve(format!(
                "nothing was sent, because a stack may own this resource: {error}. Allow that action, or give --allow-stack-drift with any name"
            ))),
        }
    }
}
