//! Reads a JSON or YAML file, or standard input.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use deploywatch_resources::Parameters;
use deploywatch_resources::document::{self, Document};
use encoding_rs_io::DecodeReaderBytesBuilder;
use serde_json::Value;

use crate::args;
use crate::stop::Stop;

pub fn is_stdin(path: &Path) -> bool {
    path.as_os_str() == "-"
}

pub fn name(path: &Path) -> String {
    if is_stdin(path) { "standard input".into() } else { path.display().to_string() }
}

pub fn read(path: &Path) -> Result<Value, String> {
    document::parse(&bytes(path)?).map_err(|error| format!("{}: {error}", name(path)))
}

/// Reads a file of properties or parameters, in which the spelling of a scalar can matter.
pub fn document(path: &Path) -> Result<Document, String> {
    Document::parse(&bytes(path)?).map_err(|error| format!("{}: {error}", name(path)))
}

pub fn open(path: &Path) -> std::io::Result<Box<dyn Read>> {
    Ok(if is_stdin(path) { Box::new(std::io::stdin()) } else { Box::new(File::open(path)?) })
}

/// A large file as a stream of UTF-8. PowerShell saves a command's output as UTF-16.
pub fn decoded(source: impl Read) -> impl Read {
    DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(source)
}

pub fn bytes(path: &Path) -> Result<Vec<u8>, String> {
    let unreadable = |error: std::io::Error| format!("cannot read {}: {error}", name(path));
    let (source, mut bytes) = (open(path).map_err(unreadable)?, Vec::new());
    // Reading one byte more than the limit is enough to know that the input is too large.
    source.take(document::MAX_BYTES as u64 + 1).read_to_end(&mut bytes).map_err(unreadable)?;
    Ok(bytes)
}

/// Turns a problem with the file at `path` into an error that names the file.
pub fn in_file<E: std::fmt::Display>(path: &Path) -> impl Fn(E) -> Stop {
    move |error| format!("{}: {error}", name(path)).into()
}

/// The values that the user gave for the parameters of `template`, which is the file at `path`.
pub fn parameters(args: &args::Parameters, template: &Document, path: &Path) -> Result<Parameters, Stop> {
    let mut parameters = match &args.parameters {
        Some(path) => Parameters::from_file(&document(path)?).map_err(in_file(path))?,
        None => Parameters::default(),
    };
    for assignment in &args.parameter {
        parameters.set(assignment).map_err(|error| format!("--parameter: {error}"))?;
    }
    parameters.check_names(template).map_err(in_file(path))?;
    Ok(parameters)
}
