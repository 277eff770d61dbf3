//! `diff`, `plan` and `apply`.

mod apply;
mod load;

pub use apply::apply;
use deploywatch_core::prose::Tone;
use deploywatch_resources::{Action, Counts, Diff, Plan, Verdict};
use load::{Loaded, load};
use serde_json::Value;

use crate::args::{self, Format, Global, ReadBack};
use crate::output;
use crate::resource_text::{diff_lines, plan_lines};
use crate::stop::Stop;

/// What there is to compare a declaration with.
enum Found {
    /// The resource's read-back, and its differences from the declaration.
    Resource(Value, Diff),
    /// The resource does not exist. The text says which one that is.
    Nothing(String),
}

impl Loaded {
    /// Compares the declaration with the `--actual` file, or else with the resource that `--identifier` or the
    /// declaration names.
    async fn compare(&self, identifier: Option<&str>) -> Result<Found, Stop> {
        let (schema, desired) = (&self.schema, &self.desired.properties);
        if let Some(actual) = &self.actual {
            return Ok(Found::Resource(
                actual.clone(),
                deploywatch_resources::diff(schema, desired, actual, &self.context),
            ));
        }
        let ((live, _), identifier) = (self.live.as_ref().zip(identifier.or(self.desired.identifier.as_deref())))
            .ok_or("the declaration does not give the resource's identifier: give --identifier or --actual")?;
        Ok(match live.read(&schema.type_name, identifier).await? {
            Some(actual) => {
                let diff = live.diff(schema, identifier, desired, &actual).await?;
                Found::Resource(actual, diff)
            }
            None => Found::Nothing(live.not_found(&schema.type_name, identifier)),
        })
    }

    fn plan_update(&self, actual: &Value, diff: &Diff) -> Plan {
        let (desired, previous) = (&self.desired.properties, self.previous.as_ref());
        deploywatch_resources::plan_for(&self.schema, &diff.findings, desired, actual, previous)
    }
}

/// Whether `--strict` fails a result, which is then said on standard error.
fn fails_strict(args: &args::Diff, counts: Counts) -> bool {
    let fails = args.strict && counts.unchecked > 0;
    if fails {
        output::notes(&[(Tone::Bad, "--strict fails, because not every declared value could be checked".into())]);
    }
    fails
}

pub async fn diff(global: &Global, args: &args::Diff) -> Result<u8, Stop> {
    let ReadBack { identifier, actual } = &args.read_back;
    let loaded = load(global, &args.declaration, actual.as_deref(), None).await?;
    let diff = match loaded.compare(identifier.as_deref()).await? {
        Found::Resource(_, diff) => diff,
        Found::Nothing(reason) => Diff::gone(&loaded.desired.properties, &reason),
    };
    if global.json {
        output::json(&diff)
    } else {
        output::lines(&diff_lines(&diff))
    }
    Ok(u8::from(diff.verdict == Verdict::Drift || fails_strict(args, diff.counts)))
}

pub async fn plan(global: &Global, args: &args::Plan) -> Result<u8, Stop> {
    let ReadBack { identifier, actual } = &args.diff.read_back;
    let loaded = load(global, &args.diff.declaration, actual.as_deref(), args.previous.as_deref()).await?;
    let plan = match loaded.compare(identifier.as_deref()).await? {
        Found::Resource(actual, diff) => loaded.plan_update(&actual, &diff),
        Found::Nothing(reason) => {
            // A create would give the resource another identifier than the one that was asked for.
            let mut plan = match identifier.is_some() && *identifier != loaded.desired.identifier {
                true => {
                    Plan::without_patch(Action::Impossible, vec!["`apply` without --identifier creates one".into()])
                }
                false => deploywatch_resources::plan_creation(&loaded.schema, &loaded.desired.properties),
            };
            plan.reasons.insert(0, reason);
            plan
        }
    };
    let format = args.format.unwrap_or(if global.json { Format::Json } else { Format::Text });
    let passes = match plan.action {
        Action::None | Action::Update => !fails_strict(&args.diff, plan.counts),
        Action::Create => !matches!(format, Format::Patch),
        Action::Replace | Action::Impossible => false,
    };
    match format {
        Format::Json => output::json(&plan),
        Format::Text => output::lines(&plan_lines(&plan)),
        Format::Patch if passes => output::json(&plan.patch),
        // Without a patch nothing is printed on standard output, so that a script cannot send it to AWS.
        Format::Patch => output::notes(&plan_lines(&plan)),
    }
    Ok(u8::from(!passes))
}
