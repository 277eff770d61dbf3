//! Reads the files of `diff`, `plan` and `apply`, and gets from AWS what they do not give.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use deploywatch_aws::Connection;
use deploywatch_core::prose::Tone;
use deploywatch_live::Live;
use deploywatch_resources::document::Document;
use deploywatch_resources::{Context, Declaration, Inputs, Schema};
use serde_json::Value;

use crate::args::{self, Global};
use crate::input::{self, in_file};
use crate::stop::Stop;
use crate::{connect, output};

/// A file that declares the resource.
struct File {
    path: PathBuf,
    document: Document,
}

pub struct Loaded {
    /// The type's schema, with the user's own rules added.
    pub schema: Schema,
    pub desired: Declaration,
    pub previous: Option<Value>,
    /// The read-back, if a file gave it.
    pub actual: Option<Value>,
    pub inputs: Inputs,
    /// The files of `--desired` and `--previous`.
    files: (File, Option<File>),
    /// It is `None` if the files gave both the schema and the read-back.
    live: Option<(Live, Arc<Connection>)>,
}

impl Loaded {
    pub fn aws(&self) -> Result<(&Live, &Arc<Connection>), Stop> {
        Ok(self.live.as_ref().map(|(live, connection)| (live, connection)).ok_or("this needs AWS")?)
    }

    /// Reads the declarations from the files, with the present inputs.
    fn declare(&mut self) -> Result<(), Stop> {
        let mut declare = |File { path, document }: &File| {
            let declaration = self.schema.declaration(document.clone(), &self.inputs).map_err(in_file(path))?;
            self.schema.hide_secrets_of(&declaration);
            Ok::<_, Stop>(declaration)
        };
        self.desired = declare(&self.files.0)?;
        self.previous = self.files.1.as_ref().map(declare).transpose()?.map(|found| found.properties);
        Ok(())
    }

    /// If a stack made the resource from this template, resolves the template with that stack's own parameters and physical
    /// ids. The template's defaults need not be what was deployed.
    pub async fn adopt_stack_values(&mut self, identifier: &str, actual: &Value) -> Result<(), Stop> {
        let Some(logical_id) = &self.desired.logical_id else { return Ok(()) };
        let (live, _) = self.aws()?;
        let values = match live.owning_stack(&self.schema.type_name, identifier, actual).await {
            Ok(Some(stack)) => live.stack_values(&stack).await,
            Ok(None) => return Ok(()),
            Err(error) => Err(error),
        };
        match values {
            Ok(values) if values.contains_key(logical_id) => {
                self.inputs.parameters = self.inputs.parameters.clone().or(values)
            }
            Ok(_) => {}
            Err(error) => {
                output::note(Tone::Warning, &format!("warning: no stack's parameters could be read: {error}"))
            }
        }
        self.declare()
    }
}

pub async fn load(
    global: &Global,
    args: &args::Declaration,
    actual: Option<&Path>,
    previous: Option<&Path>,
) -> Result<Loaded, Stop> {
    let type_name = &args.type_name;
    deploywatch_live::check_type(type_name)?;
    let optional = [&args.schema, &args.values.parameters, &args.rules].map(Option::as_deref);
    let paths = [Some(args.desired.as_path()), previous, actual].into_iter().chain(optional);
    if paths.flatten().filter(|path| input::is_stdin(path)).count() > 1 {
        return Err("only one file can be standard input".into());
    }
    // Every file is read before any call is made.
    let file = |path: &Path| input::document(path).map(|document| File { path: path.into(), document });
    let desired = file(&args.desired)?;
    let parameters = input::parameters(&args.values, &desired.document, &args.desired)?;
    let (previous, actual) = (previous.map(file).transpose()?, actual.map(file).transpose()?);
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
    let actual =
        actual.map(|File { path, document }| schema.read_back(document).map_err(in_file(&path))).transpose()?;
    let files = (desired, previous);
    let mut loaded = Loaded { schema, desired: Declaration::default(), previous: None, actual, inputs, files, live };
    loaded.declare()?;
    Ok(loaded)
}
