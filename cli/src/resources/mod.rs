//! `diff`, `plan` and `apply`.

mod apply;
mod load;

pub use apply::apply;
use deploywatch_core::Exit;
use deploywatch_core::prose::Tone;
use deploywatch_resources::{Action, Counts, Diff, Plan, Update, Verdict};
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
    async fn compare(&mut self, identifier: Option<&str>) -> Result<Found, Stop> {
        if let Some(actual) = self.actual.take() {
            let diff =
                deploywatch_resources::diff(&self.schema, &self.desired.properties, &actual, &self.inputs.context);
            return Ok(Found::Resource(actual, diff));
        }
        let identifier = identifier.map(String::from).or(self.desired.identifier.clone());
        let identifier = &identifier
            .ok_or("the declaration does not give the resource's identifier: give --identifier or --actual")?;
        let (live, type_name) = (self.aws()?.0, &self.schema.type_name);
        let Some(actual) = live.read(type_name, identifier).await? else {
            return Ok(Found::Nothing(self.schema.secrets.remove(&live.not_found(type_name, identifier))));
        };
        self.adopt_stack_values(identifier, &actual).await?;
        let diff = self.aws()?.0.diff(&self.schema, identifier, &self.desired.properties, &actual).await?;
        Ok(Found::Resource(actual, diff))
    }

    fn update<'a>(&'a self, actual: &'a Value, diff: &'a Diff) -> Update<'a> {
        let Self { schema, desired, previous, inputs, .. } = self;
        let (desired, previous) = (&desired.properties, previous.as_ref());
        Update { schema, context: &inputs.context, desired, actual, previous, findings: &diff.findings }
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
    let mut loaded = load(global, &args.declaration, actual.as_deref(), None).await?;
    let diff = match loaded.compare(identifier.as_deref()).await? {
        Found::Resource(_, diff) => diff,
        Found::Nothing(reason) => Diff::gone(&loaded.schema, &loaded.desired.properties, &reason),
    };
    if global.json {
        output::json(&diff)
    } else {
        output::lines(&diff_lines(&diff))
    }
    Ok(match diff.verdict {
        Verdict::Drift => 1,
        _ if fails_strict(args, diff.counts) => 1,
        Verdict::Unverified => Exit::CannotObserve.code(),
        Verdict::Match => 0,
    })
}

pub async fn plan(global: &Global, args: &args::Plan) -> Result<u8, Stop> {
    let ReadBack { identifier, actual } = &args.diff.read_back;
    let mut loaded = load(global, &args.diff.declaration, actual.as_deref(), args.previous.as_deref()).await?;
    let plan = match loaded.compare(identifier.as_deref()).await? {
        Found::Resource(actual, diff) => loaded.update(&actual, &diff).plan(),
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
