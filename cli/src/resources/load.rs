//! Reads the files of `diff`, `plan` and `apply`, and gets from AWS what they do not give.

use std::path::Path;
use std::sync::Arc;

use deploywatch_aws::Connection;
use deploywatch_live::Live;
use deploywatch_resources::document::Document;
use deploywatch_resources::{Context, Declaration, Inputs, Parameters, Schema};
use serde_json::Value;

use crate::args::{self, Global};
use crate::stop::Stop;
use crate::{connect, input};

pub fn in_file<E: std::fmt::Display>(path: &Path) -> impl Fn(E) -> Stop {
    move |error| format!("{}: {error}", input::name(path)).into()
}

pub struct Loaded {
    /// The type's schema, with the user's own rules added.
    pub schema: Schema,
    pub desired: Declaration,
    pub previous: Option<Value>,
    /// The read-back, if a file gave it.
    pub actual: Option<Value>,
    pub context: Context,
    /// It is `None` if the files gave both the schema and the read-back.
    pub live: Option<(Live, Arc<Connection>)>,
}

fn parameters(args: &args::Declaration, template: &Document) -> Result<Parameters, Stop> {
    let mut parameters = match &args.parameters {
        Some(path) => Parameters::from_file(&input::document(path)?).map_err(in_file(path))?,
        None => Parameters::default(),
    };
    for assignment in &args.parameter {
        parameters.set(assignment).map_err(|error| format!("--parameter: {error}"))?;
    }
    parameters.check_names(template).map_err(in_file(&args.desired))?;
    Ok(parameters)
}

pub async fn load(
    global: &Global,
    args: &args::Declaration,
    actual: Option<&Path>,
    previous: Option<&Path>,
) -> Result<Loaded, Stop> {
    let type_name = &args.type_name;
    deploywatch_live::check_type(type_name)?;
    let optional = [&args.schema, &args.parameters, &args.rules].map(Option::as_deref);
    let paths = [Some(args.desired.as_path()), previous, actual].into_iter().chain(optional);
    if paths.flatten().filter(|path| input::is_stdin(path)).count() > 1 {
        return Err("only one file can be standard input".into());
    }
    // Every file is read before any call is made.
    let desired = input::document(&args.desired)?;
    let parameters = parameters(args, &desired)?;
    let [previous, actual] =
        [previous, actual].map(|path| path.map(|path| input::document(path).map(|found| (path, found))).transpose());
    let (previous, actual) = (previous?, actual?);
    let rules = args.rules.as_deref().map(|path| input::bytes(path).map(|table| (path, table))).transpose()?;
    let schema = args.schema.as_deref().map(|path| Schema::new(type_name, input::read(path)?).map_err(in_file(path)));

    let (mut schema, live) = match schema.transpose()? {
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
    if let Some((path, table)) = rules {
        schema.add_rules(&table).map_err(in_file(path))?;
    }
    args.ignore.iter().try_for_each(|path| schema.ignore(path)).map_err(|error| format!("--ignore: {error}"))?;

    let given = || Context { account: global.account.clone(), region: global.region.clone() };
    let context = live.as_ref().map_or_else(given, |(live, _)| live.context());
    let inputs = Inputs { logical_id: args.logical_id.clone(), parameters, context };
    let desired = schema.declaration(desired, &inputs).map_err(in_file(&args.desired))?;
    schema.hide_secrets_of(&desired);
    let previous =
        previous.map(|(path, found)| schema.declaration(found, &inputs).map_err(in_file(path))).transpose()?;
    let actual = actual.map(|(path, found)| schema.read_back(found).map_err(in_file(path))).transpose()?;
    Ok(Loaded {
        schema,
        desired,
        previous: previous.map(|found| found.properties),
        actual,
        context: inputs.context,
        live,
    })
}
