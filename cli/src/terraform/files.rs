//! Reads the plans that a user names: a saved plan, its JSON, or Terragrunt's folder of them.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};

use deploywatch_commands::terraform::Program;
use deploywatch_terraform::{Invalid, Plan, Unit};
use futures::{StreamExt, TryStreamExt};
use walkdir::{DirEntry, WalkDir};

use super::{UNITS_AT_ONCE, show_plan};
use crate::stop::Stop;
use crate::{from, input};

/// What Terragrunt's `--json-out-dir` and `--out-dir` call a unit's plan. The first needs no program to read it.
const UNIT_FILES: [&str; 2] = ["tfplan.json", "tfplan.tfplan"];
/// How a zip file begins, which a saved plan is.
const ZIP: &[u8] = b"PK";

pub(super) fn not_a_plan(name: &str) -> String {
    format!("{name} cannot be read as a Terraform plan, which `plan -out` saves and `show -json PLAN` prints")
}

/// Reads a plan's JSON. The error is [`Invalid::SavedPlan`] for a file that only its program can read.
fn read_json(path: &Path) -> Result<Plan, Invalid> {
    let unreadable = |error: std::io::Error| Invalid::Unreadable(error.to_string());
    let mut source = BufReader::new(input::open(path).map_err(unreadable)?);
    match source.fill_buf().map_err(unreadable)?.starts_with(ZIP) {
        true => Err(Invalid::SavedPlan),
        false => Plan::read(input::decoded(source)),
    }
}

/// The plan of each unit under `folder`, by the unit's name.
fn unit_files(folder: &Path) -> Result<BTreeMap<String, PathBuf>, String> {
    let (mut files, walk) = (BTreeMap::new(), WalkDir::new(folder).follow_links(true).sort_by_file_name());
    let is_cache = |entry: &DirEntry| entry.file_name() == ".terragrunt-cache" || entry.file_name() == ".terraform";
    for entry in walk.into_iter().filter_entry(|entry| !is_cache(entry)) {
        let file = entry.map_err(|error| format!("cannot read {}: {error}", folder.display()))?.into_path();
        let unit = file.parent().and_then(|parent| parent.strip_prefix(folder).ok());
        if let Some(unit) = unit.filter(|_| UNIT_FILES.iter().any(|name| file.ends_with(name))) {
            files.entry(unit.display().to_string()).or_insert(file);
        }
    }
    Ok(files)
}

/// Whether `--from` names plans, and not the files of the CDK or of SAM. If a program is known, it is expected to.
pub fn has_plans(path: &Path, program: Option<&Program>) -> bool {
    let looks_so = || match path.is_dir() {
        true => unit_files(path).is_ok_and(|files| !files.is_empty()),
        false => {
            path.is_file()
                && matches!(read_json(path), Ok(_) | Err(Invalid::SavedPlan | Invalid::Errored | Invalid::State))
        }
    };
    !from::is_of_stacks(path) && (program.is_some() || looks_so())
}

async fn read_unit(name: String, file: &Path, program: Option<&Program>) -> Result<Unit, Stop> {
    let (shown, known) = (input::name(file), program.map(|program| program.in_unit(&name)));
    let plan = match (read_json(file), &known) {
        (Ok(plan), _) => plan,
        (Err(Invalid::SavedPlan), Some(program)) => {
            let file = std::path::absolute(file).map_err(input::in_file(file))?;
            show_plan(program, &file.display().to_string(), &shown).await?
        }
        (Err(Invalid::SavedPlan), None) => {
            return Err(
                format!("{shown} is a saved plan, which only its own program reads: give --terraform PROGRAM").into()
            );
        }
        (Err(why), _) => return Err(format!("{}: {why}", not_a_plan(&shown)).into()),
    };
    // Without a program, its name is needed only in advice.
    let usual = || Program::named(if name.is_empty() { "terraform" } else { "terragrunt" }, None).in_unit(&name);
    Ok(Unit { program: known.unwrap_or_else(usual), name, plan, state: None })
}

pub async fn read_plans(path: &Path, program: Option<&Program>) -> Result<Vec<Unit>, Stop> {
    let files = if path.is_dir() { unit_files(path)? } else { [(String::new(), path.into())].into() };
    if files.is_empty() {
        return Err(format!(
            "{} has no {}, as Terragrunt's --json-out-dir writes for each unit",
            path.display(),
            UNIT_FILES[0]
        )
        .into());
    }
    let read = futures::stream::iter(&files).map(|(name, file)| read_unit(name.clone(), file, program));
    read.buffered(UNITS_AT_ONCE).try_collect().await
}
