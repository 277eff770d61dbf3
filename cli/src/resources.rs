//! `diff`, `plan` and `apply`.

use std::path::Path;

use deploywatch_core::prose::Tone;
use deploywatch_core::{Exit, Place};
use deploywatch_live::Live;
use deploywatch_resources::{Action, Context, Diff, Plan, Schema, Verdict};
use serde_json::Value;

use crate::args::{self, Declaration, Format, Global, ReadBack};
use crate::confirm::confirm;
use crate::resource_text::{diff_lines, plan_lines};
use crate::signals::Signals;
use crate::stop::Stop;
use crate::view::View;
use crate::{connect, input, output, verify, wait};

fn in_file<E: std::fmt::Display>(path: &Path) -> impl Fn(E) -> Stop {
    move |error| format!("{}: {error}", input::name(path)).into()
}

/// The schema and the properties, from the files and, where those are missing, from AWS.
struct Loaded {
    schema: Schema,
    desired: Value,
    previous: Option<Value>,
    actual: Option<Value>,
    live: Option<(Live, std::sync::Arc<deploywatch_aws::Connection>)>,
}

async fn load(
    global: &Global,
    declaration: &Declaration,
    actual: Option<&Path>,
    previous: Option<&Path>,
) -> Result<Loaded, Stop> {
    let Declaration { type_name, desired, schema } = declaration;
    deploywatch_live::check_type(type_name)?;
    let paths = [Some(desired.as_path()), previous, actual, schema.as_deref()];
    if paths.iter().flatten().filter(|path| input::is_stdin(path)).count() > 1 {
        return Err("only one file can be standard input".into());
    }
    // Every file is read before any call is made.
    let [desired, previous, actual, schema] =
        paths.map(|path| path.map(|path| input::read(path).map(|document| (path, document))).transpose());
    let (desired, previous, actual, schema) = (desired?, previous?, actual?, schema?);
    let actual = actual
        .map(|(path, document)| deploywatch_resources::properties(type_name, document).map_err(in_file(path)))
        .transpose()?;
    let schema = schema.map(|(path, document)| Schema::new(type_name, document).map_err(in_file(path))).transpose()?;
    let (schema, live) = match schema {
        Some(schema) if actual.is_some() => (schema, None),
        given => {
            let connection = connect::open(global, connect::session(global, &[]).await?, connect::RETRY_FOR).await?;
            let live = Live::at(&connection, connect::place(global, &connection.home)?).await?;
            let schema = match given {
                Some(schema) => schema,
                None => live.schema(type_name).await?,
            };
            (schema, Some((live, connection)))
        }
    };
    let declared = |file: Option<(&Path, Value)>| {
        file.map(|(path, document)| schema.declared(document).map_err(in_file(path))).transpose()
    };
    Ok(Loaded { desired: declared(desired)?.unwrap_or_default(), previous: declared(previous)?, actual, schema, live })
}

impl Loaded {
    fn context(&self, global: &Global) -> Context {
        let given = || Context { account: global.account.clone(), region: global.region.clone() };
        self.live.as_ref().map_or_else(given, |(live, _)| live.context())
    }

    /// Returns the resource as AWS reads it back, and its differences from what was declared.
    async fn compare(&self, global: &Global, identifier: Option<&str>) -> Result<(Value, Diff), Stop> {
        let Self { schema, desired, .. } = self;
        match (&self.actual, self.live.as_ref().zip(identifier)) {
            (Some(actual), _) => {
                Ok((actual.clone(), deploywatch_resources::diff(schema, desired, actual, &self.context(global))))
            }
            (None, Some(((live, _), identifier))) => {
                let actual = live.existing(&schema.type_name, identifier).await?;
                let diff = live.diff(schema, identifier, desired, &actual).await?;
                Ok((actual, diff))
            }
            (None, None) => Err("give --identifier or --actual".into()),
        }
    }

    async fn plan(&self, global: &Global, identifier: Option<&str>) -> Result<Plan, Stop> {
        let (actual, diff) = self.compare(global, identifier).await?;
        Ok(deploywatch_resources::plan_for(
            &self.schema,
            &diff.findings,
            &self.desired,
            &actual,
            self.previous.as_ref(),
        ))
    }
}

pub async fn diff(global: &Global, args: &args::Diff) -> Result<u8, Stop> {
    let ReadBack { identifier, actual } = &args.read_back;
    let (_, diff) =
        load(global, &args.declaration, actual.as_deref(), None).await?.compare(global, identifier.as_deref()).await?;
    if global.json {
        output::json(&diff)
    } else {
        output::lines(&diff_lines(&diff))
    }
    Ok(u8::from(diff.verdict == Verdict::Drift))
}

pub async fn plan(global: &Global, args: &args::Plan) -> Result<u8, Stop> {
    let ReadBack { identifier, actual } = &args.diff.read_back;
    let loaded = load(global, &args.diff.declaration, actual.as_deref(), args.previous.as_deref()).await?;
    let plan = loaded.plan(global, identifier.as_deref()).await?;
    let possible = matches!(plan.action, Action::None | Action::Update);
    match args.format.unwrap_or(if global.json { Format::Json } else { Format::Text }) {
        Format::Json => output::json(&plan),
        Format::Text => output::lines(&plan_lines(&plan)),
        Format::Patch if possible => output::json(&plan.patch),
        // Without a patch nothing is printed on standard output, so that a script cannot send it to AWS.
        Format::Patch => output::notes(&plan_lines(&plan)),
    }
    Ok(u8::from(!possible))
}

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
            let plan = loaded.plan(global, Some(identifier)).await?;
            if plan.action != Action::Update {
                if global.json {
                    output::json(&plan)
                } else {
                    output::lines(&plan_lines(&plan))
                }
                return Ok(u8::from(plan.action != Action::None));
            }
            output::notes(&plan_lines(&plan));
            if !confirm("Send this?", args.yes, global.json)? {
                return Ok(Exit::Cancelled.code());
            }
            live.update(type_name, identifier, &plan).await
        }
        None => {
            let state = deploywatch_resources::creation(schema, desired).map_err(in_file(&args.declaration.desired))?;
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
    let mut verdict = wait::attend(connection, vec![ask], &mut signals, &View::open()).await;
    verify::check(
        connection,
        &verify::Expected::Resource(desired.clone(), Some(Box::new(schema.clone()))),
        &mut verdict,
        &mut signals,
    )
    .await;
    Ok(verdict.deliver(global.json, false))
}
