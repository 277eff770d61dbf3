//! `apply`: sends a create or an update, waits for it, and compares the result.

use deploywatch_core::prose::Tone;
use deploywatch_core::{Exit, Place};
use deploywatch_live::Live;
use deploywatch_resources::{Action, Verdict, diff};
use serde_json::Value;

use super::Found;
use super::load::{Loaded, in_file, load};
use crate::args::{self, Global};
use crate::confirm::confirm;
use crate::resource_text::plan_lines;
use crate::resume::Resume;
use crate::signals::Signals;
use crate::stop::Stop;
use crate::view::View;
use crate::{output, verify, wait};

pub async fn apply(global: &Global, args: &args::Apply) -> Result<u8, Stop> {
    let timeout =
        args.timeout.as_deref().map(deploywatch_core::parse_duration).transpose().map_err(|error| error.to_string())?;
    let loaded = load(global, &args.declaration, None, args.previous.as_deref()).await?;
    let Loaded { schema, desired, live: Some((live, connection)), .. } = &loaded else {
        return Err("apply needs AWS".into());
    };
    let type_name = &schema.type_name;
    let mut ask = match &args.identifier {
        Some(identifier) => {
            let (actual, diff) = match loaded.compare(Some(identifier)).await? {
                Found::Resource(actual, diff) => (actual, diff),
                Found::Nothing(reason) => return Err(format!("{reason}: leave out --identifier to create one").into()),
            };
            let plan = loaded.plan_update(&actual, &diff);
            if plan.action != Action::Update {
                if global.json {
                    output::json(&plan)
                } else {
                    output::lines(&plan_lines(&plan))
                }
                return Ok(u8::from(plan.action != Action::None));
            }
            output::notes(&plan_lines(&plan));
            warn_of_owner(live, type_name, identifier, &actual).await;
            if !confirm("Send this?", args.yes, global.json)? {
                return Ok(Exit::Cancelled.code());
            }
            live.update(type_name, identifier, &plan).await
        }
        None => {
            refuse_if_it_needs_an_update(live, &loaded).await?;
            let state = deploywatch_resources::creation(schema, &desired.properties);
            let state = state.map_err(in_file(&args.declaration.desired))?;
            let names: Vec<&str> =
                state.as_object().into_iter().flat_map(|fields| fields.keys().map(String::as_str)).collect();
            let Place { account, region } = &live.place;
            output::notes(&[
                (Tone::Warning, format!("create: a new {type_name} in {account} {region}")),
                (Tone::Plain, format!("  with {}", names.join(", "))),
            ]);
            if !confirm("Send this?", args.yes, global.json)? {
                return Ok(Exit::Cancelled.code());
            }
            live.create(type_name, &state).await
        }
    }?;
    ask.deadline = timeout.map(|timeout| connection.now() + timeout);
    let mut signals = Signals::catch();
    let mut verdict =
        wait::attend(connection, vec![ask], &mut signals, &View::open(), Some(&Resume::new(global))).await;
    let expected = verify::Expected::Resource(desired.properties.clone().into(), Some(Box::new(schema.clone())));
    verify::check(connection, &expected, &mut verdict, &mut signals).await;
    // The read before the create cannot always show that the name is taken, for example if AWS chooses the identifier.
    let mut causes = verdict.answers.iter().flat_map(|answer| &answer.report.details.causes);
    if args.identifier.is_none() && causes.any(|cause| cause.code.as_deref() == Some("AlreadyExists")) {
        output::notes(&[(Tone::Warning, "the resource exists already: to update it, give its --identifier".into())]);
    }
    Ok(verdict.deliver(global.json, false))
}

/// Stops a create that AWS would refuse, because the declaration names a resource that exists with other values.
async fn refuse_if_it_needs_an_update(live: &Live, loaded: &Loaded) -> Result<(), Stop> {
    let Loaded { schema, desired, context, .. } = loaded;
    let (type_name, Some(identifier)) = (&schema.type_name, &desired.identifier) else { return Ok(()) };
    let differs = |actual: &Value| diff(schema, &desired.properties, actual, context).verdict == Verdict::Drift;
    let warning = match live.read(type_name, identifier).await {
        Ok(None) => return Ok(()),
        Ok(Some(actual)) if differs(&actual) => {
            return Err(format!("{type_name} {identifier} exists already: to update it, add --identifier").into());
        }
        // A resource that was just deleted may still be readable. `apply --identifier` would then find nothing to
        // change and exit 0, so the create is sent, and AWS decides.
        Ok(Some(_)) => format!("{identifier} reads back as declared, so the create fails unless it was just deleted"),
        // A user may be allowed to create what they cannot read, and a needless create changes nothing.
        Err(error) => format!("whether {identifier} exists already is unknown: {error}"),
    };
    output::notes(&[(Tone::Warning, format!("warning: {warning}"))]);
    Ok(())
}

async fn warn_of_owner(live: &Live, type_name: &str, identifier: &str, actual: &Value) {
    let warning = match live.owning_stack(type_name, identifier, actual).await {
        Ok(Some(stack)) => format!(
            "warning: the stack {stack} owns this resource. The stack will drift, and its next update may undo this change"
        ),
        Ok(None) => return,
        Err(error) => format!("warning: whether a stack owns this resource is unknown: {error}"),
    };
    output::notes(&[(Tone::Warning, warning)]);
}
