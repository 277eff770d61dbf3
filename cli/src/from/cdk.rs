//! Reads the stacks of a CDK cloud assembly, which is the folder that `cdk synth` writes.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::io::{BufReader, Read};
use std::path::{Path, PathBuf};

use deploywatch_commands::CommandLine;
use deploywatch_commands::cdk::{Selectable, Selection};
use serde::Deserialize;

use super::{Stack, has_extension, is_same_path};
use crate::input;

pub const MANIFEST: &str = "manifest.json";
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
    /// The construct path, which is the artifact's id if it is missing.
    #[serde(rename = "displayName")]
    path: Option<String>,
    /// The ids of other artifacts in the same manifest.
    #[serde(default)]
    dependencies: Vec<String>,
    #[serde(default)]
    properties: Properties,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", expecting = "an object of properties")]
struct Properties {
    stack_name: Option<String>,
    directory_name: Option<String>,
}

/// A setting of the CDK that no flag gives: that of its variable, of the project's file, or of the user's.
fn setting(name: &str) -> Option<String> {
    let of_file = |file: PathBuf| Some(input::read(&file).ok()?.get(name)?.as_str()?.to_owned());
    let files = ["cdk.json".into()].into_iter().chain(std::env::home_dir().map(|home| home.join(".cdk.json")));
    let of_variable = std::env::var(format!("CDK_{}", name.to_uppercase())).ok().filter(|value| !value.is_empty());
    of_variable.or_else(|| files.into_iter().find_map(of_file))
}

/// The profile that the CDK uses without `--profile`, if that is not the environment's.
pub fn default_profile() -> Option<String> {
    setting("profile")
}

/// The folder of the assembly that this call of the CDK deploys.
fn assembly(line: &CommandLine) -> PathBuf {
    let given = |flags: &[&str], name: &str| line.flag(flags).map(String::from).or_else(|| setting(name));
    let app = given(&["--app", "-a"], "app").filter(|app| Path::new(app).is_dir());
    app.or_else(|| given(&["--output", "-o"], "output")).unwrap_or("cdk.out".into()).into()
}

/// The stacks that this call of the CDK selects, each with its construct path.
pub fn selected(line: &CommandLine, selection: &Selection) -> Result<Vec<(String, Stack)>, String> {
    let all = read(&assembly(line).join(MANIFEST))?;
    let paths = selection.among(&all.iter().map(|(selectable, _)| selectable).collect::<Vec<_>>());
    let selected = all.iter().filter(|(selectable, _)| paths.contains(selectable.path.as_str()));
    Ok(selected.map(|(selectable, stack)| (selectable.path.clone(), stack.clone())).collect())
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
    Ok(BufReader::new(input::decoded(file.take(MAX_MANIFEST_BYTES))))
}

/// The stacks of the assembly and of its stages. `path` is the folder or its manifest.
pub fn stacks(path: &Path) -> Result<Vec<Stack>, String> {
    let first = if has_extension(path, &["json"]) { path.to_owned() } else { path.join(MANIFEST) };
    Ok(read(&first)?.into_iter().map(|(_, stack)| stack).collect())
}

fn read(first: &Path) -> Result<Vec<(Selectable, Stack)>, String> {
    let (mut stacks, mut manifests, mut seen) = (Vec::new(), vec![first.to_owned()], BTreeSet::<PathBuf>::new());
    while let Some(file) = manifests.pop() {
        let reader = open(&file)
            .map_err(|error| format!("cannot read {}: {error}. `cdk synth` writes this file", file.display()))?;
        let malformed = |why: String| format!("{} is not the manifest of a cloud assembly: {why}", file.display());
        if !seen.insert(file.canonicalize().unwrap_or(file.clone())) {
            return Err(malformed("it is a stage of itself, or of two others".into()));
        }
        let manifest: Manifest = serde_json::from_reader(reader).map_err(|error| malformed(error.to_string()))?;
        let path_of = |id: &String| manifest.artifacts.get(id).and_then(|each| each.path.clone()).unwrap_or(id.clone());
        for (id, artifact) in &manifest.artifacts {
            match artifact.artifact_type.as_str() {
                "aws:cloudformation:stack" => {
                    let dependencies = artifact.dependencies.iter().map(path_of).collect();
                    let selectable = Selectable { path: path_of(id), is_in_stage: file != first, dependencies };
                    stacks.push((selectable, stack(&file, id, artifact).map_err(malformed)?));
                }
                // A stage is an assembly of its own, in a folder below this one.
                "cdk:cloud-assembly" => {
                    let folder = artifact.properties.directory_name.as_ref();
                    let folder = folder.ok_or_else(|| malformed(format!("the stage {id:?} has no directoryName")))?;
                    manifests.push(file.with_file_name(folder).join(MANIFEST));
                }
                _ => {}
            }
        }
    }
    if stacks.is_empty() { Err(format!("{} lists no stack", first.display())) } else { Ok(stacks) }
}

fn stack(file: &Path, id: &str, artifact: &Artifact) -> Result<Stack, String> {
    let environment = artifact.environment.as_deref().and_then(|text| text.strip_prefix("aws://")?.split_once('/'));
    let (account, region) =
        environment.ok_or_else(|| format!("the stack {id:?} has no environment of the form aws://ACCOUNT/REGION"))?;
    let known = |value: &str| (!value.starts_with("unknown-")).then(|| value.to_owned());
    Ok(Stack {
        file: file.into(),
        account: known(account),
        region: known(region),
        name: artifact.properties.stack_name.clone().unwrap_or(id.into()),
    })
}
