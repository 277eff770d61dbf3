//! Reads the stacks of a CDK cloud assembly, which is the folder that `cdk synth` writes.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::io::{BufReader, Read};
use std::path::{Path, PathBuf};

use deploywatch_commands::CommandLine;
use encoding_rs_io::DecodeReaderBytesBuilder;
use serde::Deserialize;

use super::{Stack, has_extension, is_same_path};
use crate::input;

const MANIFEST: &str = "manifest.json";
/// Twice the longest text that Node.js, which writes the manifest, can hold.
const MAX_MANIFEST_BYTES: u64 = 1 << 30;

#[derive(Deserialize)]
#[serde(expecting = "an object with `artifacts`")]
struct Manifest {
    artifacts: BTreeMap<String, Artifact>,
}

#[derive(Deserialize)]
#[serde(expecting = "an artifact, which is an object with a `type`")]
struct Artifact {
    #[serde(rename = "type")]
    artifact_type: String,
    environment: Option<String>,
    #[serde(default)]
    properties: Properties,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", expecting = "an object of properties")]
struct Properties {
    stack_name: Option<String>,
    directory_name: Option<String>,
}

/// The profile that the CDK uses without `--profile`, if that is not the environment's.
pub fn default_profile() -> Option<String> {
    let of_file = || Some(input::read(Path::new("cdk.json")).ok()?.get("profile")?.as_str()?.to_owned());
    std::env::var("CDK_PROFILE").ok().filter(|profile| !profile.is_empty()).or_else(of_file)
}

/// Refuses a command that deploys another assembly than the one at `from`.
pub fn check_assembly(from: &Path, line: &CommandLine) -> Result<(), String> {
    let app = line.flag(&["--app", "-a"]).filter(|app| Path::new(app).is_dir());
    let folder = if has_extension(from, &["json"]) { from.with_file_name(".") } else { from.into() };
    match app.or(line.flag(&["--output", "-o"])) {
        Some(theirs) if !is_same_path(Path::new(theirs), &folder) => {
            Err(format!("the CDK deploys the assembly in {theirs}, but --from names {}", from.display()))
        }
        _ => Ok(()),
    }
}

/// Opens a manifest as a stream, so that the stack traces and other metadata in it take no memory.
fn open(path: &Path) -> std::io::Result<impl Read> {
    let file = File::open(path)?;
    if file.metadata()?.len() > MAX_MANIFEST_BYTES {
        return Err(std::io::Error::other("it is over 1 GB"));
    }
    Ok(BufReader::new(
        DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(file.take(MAX_MANIFEST_BYTES)),
    ))
}

/// The stacks of the assembly and of its stages. `path` is the folder or its manifest.
pub fn stacks(path: &Path) -> Result<Vec<Stack>, String> {
    let first = if has_extension(path, &["json"]) { path.to_owned() } else { path.join(MANIFEST) };
    let (mut stacks, mut manifests, mut seen) = (Vec::new(), vec![first.clone()], BTreeSet::<PathBuf>::new());
    while let Some(file) = manifests.pop() {
        let reader = open(&file)
            .map_err(|error| format!("cannot read {}: {error}. `cdk synth` writes this file", file.display()))?;
        let malformed = |why: String| format!("{} is not the manifest of a cloud assembly: {why}", file.display());
        if !seen.insert(file.canonicalize().unwrap_or(file.clone())) {
            return Err(malformed("it is a stage of itself, or of two others".into()));
        }
        let manifest: Manifest = serde_json::from_reader(reader).map_err(|error| malformed(error.to_string()))?;
        for (id, artifact) in manifest.artifacts {
            match artifact.artifact_type.as_str() {
                "aws:cloudformation:stack" => stacks.push(stack(&file, id, artifact).map_err(malformed)?),
                // A stage is an assembly of its own, in a folder below this one.
                "cdk:cloud-assembly" => {
                    let folder = artifact.properties.directory_name;
                    let folder = folder.ok_or_else(|| malformed(format!("the stage {id:?} has no directoryName")))?;
                    manifests.push(file.with_file_name(folder).join(MANIFEST));
                }
                _ => {}
            }
        }
    }
    if stacks.is_empty() { Err(format!("{} lists no stack", first.display())) } else { Ok(stacks) }
}

fn stack(file: &Path, id: String, artifact: Artifact) -> Result<Stack, String> {
    let environment = artifact.environment.as_deref().and_then(|text| text.strip_prefix("aws://")?.split_once('/'));
    let (account, region) =
        environment.ok_or_else(|| format!("the stack {id:?} has no environment of the form aws://ACCOUNT/REGION"))?;
    let known = |value: &str| (!value.starts_with("unknown-")).then(|| value.to_owned());
    Ok(Stack {
        file: file.into(),
        account: known(account),
        region: known(region),
        name: artifact.properties.stack_name.unwrap_or(id),
    })
}
