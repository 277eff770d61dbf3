//! Keeps the layout that `docs/contributing/architecture.md` describes.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use deploywatch_core::Kind;
use deploywatch_simulation::root;

/// Each Rust file at or under `path`, with its code. Comments and the tests at the file's end are left out.
fn sources(path: &Path) -> Vec<(PathBuf, String)> {
    if path.is_dir() {
        return std::fs::read_dir(path).unwrap().flat_map(|entry| sources(&entry.unwrap().path())).collect();
    }
    let text = std::fs::read_to_string(path).unwrap_or_default();
    let code = text.split("#[cfg(test)]\nmod tests {").next().unwrap().lines();
    let code = code.filter(|line| !line.trim_start().starts_with("//")).collect::<Vec<_>>().join("\n");
    path.extension().filter(|extension| *extension == "rs").map(|_| (path.to_owned(), code)).into_iter().collect()
}

/// A test of the kind would give a new kind the `else` branch without a word. A field of `Rules` makes it choose.
#[test]
fn shared_code_names_no_kind() {
    let all = ["shared/core/src", "shared/engine/src", "shared/events/src"].map(|path| sources(&root().join(path)));
    let is_exempt = |path: &Path| {
        let parts = path.strip_prefix(root()).unwrap().iter();
        parts.map(|part| part.to_str().unwrap()).any(|part| ["kinds", "tests.rs"].contains(&part))
    };
    let shared: Vec<_> = all.iter().flatten().filter(|(path, _)| !is_exempt(path)).collect();
    for file in ["track/mod.rs", "select/mod.rs", "ask.rs", "discovery/mod.rs", "look.rs"] {
        assert!(shared.iter().any(|(path, _)| path.ends_with(file)), "{file} was not checked");
    }
    for (path, code) in shared {
        let names_it = |kind: &Kind| {
            code.contains(&format!("Kind::{kind:?}")) || code.contains("Kind::{") || code.contains("Kind::*")
        };
        assert_eq!(Kind::ALL.into_iter().find(names_it), None, "in {}", path.display());
    }
}

/// `pass::decide` wants evidence for every pass. That holds only as long as nothing else can make one.
#[test]
fn one_file_makes_every_pass() {
    let all = ["shared", "cli/src", "functions", "infra/terraform/src"].map(|path| sources(&root().join(path)));
    let makes_one = |code: &str| code.replace("Exit::Success =>", "").contains("Exit::Success");
    let makers = all.iter().flatten().filter(|(path, code)| makes_one(code) && !path.ends_with("tests.rs"));
    let makers: Vec<&Path> = makers.map(|(path, _)| path.strip_prefix(root()).unwrap()).collect();
    assert_eq!(makers, [Path::new("shared/core/src/waiter/pass.rs")]);
}

/// Whether `package` depends on a crate whose name begins so.
fn depends_on(package: &str, prefix: &str) -> bool {
    let mut cargo = std::process::Command::new(env!("CARGO"));
    cargo.current_dir(root()).args(["tree", "--locked", "--prefix", "none", "--package", package]);
    let output = cargo.output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap().lines().any(|line| line.starts_with(prefix))
}

/// The SDK takes minutes to compile, and the logic and its tests must not wait for that.
#[test]
fn the_logic_builds_without_the_sdk() {
    // The simulation depends on every other crate of `make check`.
    assert!(!depends_on("deploywatch-simulation", "aws-") && depends_on("deploywatch-aws", "aws-"));
}

/// Plans and states hold secrets, which must never reach the service.
#[test]
fn no_function_reads_terraforms_files() {
    for function in ["ingest", "probe", "notify", "gate"] {
        assert!(!depends_on(&format!("deploywatch-{function}"), "deploywatch-terraform"), "{function}");
    }
    assert!(depends_on("deploywatch", "deploywatch-terraform"));
}

#[test]
fn each_folder_of_the_core_uses_only_those_below_it() {
    let folders = ["text", "model", "kinds", "prose", "waiter", "track", "release"];
    let core = root().join("shared/core/src");
    assert_eq!(std::fs::read_dir(&core).unwrap().count(), folders.len() + 1, "only lib.rs is in no folder");
    for (level, folder) in folders.iter().enumerate() {
        for (path, code) in sources(&core.join(folder)) {
            let used =
                code.split("crate::").skip(1).map(|rest| rest.split(|c: char| !c.is_alphanumeric()).next().unwrap());
            let above: Vec<&str> = used.filter(|name| !folders[..=level].contains(name)).collect();
            assert!(above.is_empty(), "{} uses {above:?}", path.display());
            // `kinds` adds these methods to the types of `model`, so a call to one needs no import.
            let asks_kind = [".spec()", ".rules()", "Cause::new", "Report::of"].iter().any(|call| code.contains(call));
            assert!(level >= 2 || !asks_kind, "{}", path.display());
        }
    }
}

/// For each module directly in `folder`, the others that its `use` lines name after `prefix`.
fn imports(folder: &Path, prefix: &str) -> BTreeMap<String, BTreeSet<String>> {
    let mut imports: BTreeMap<String, BTreeSet<String>> = BTreeMap::new();
    for (path, code) in &sources(folder) {
        let top = Path::new(path.strip_prefix(folder).unwrap().iter().next().unwrap());
        let module = top.file_stem().unwrap().to_str().unwrap().to_owned();
        let keyword = format!("use {prefix}::");
        let lines = code.split(&keyword).skip(1).map(|rest| rest.split(';').next().unwrap());
        let heads = lines.flat_map(|line| match line.strip_prefix('{') {
            Some(list) => list.trim_end_matches('}').split(',').collect(),
            None => vec![line],
        });
        let named = heads.map(|head| head.trim().split("::").next().unwrap().to_owned());
        imports.entry(module.clone()).or_default().extend(named.filter(|name| *name != module));
    }
    imports
}

#[test]
fn modules_do_not_import_each_other_in_a_circle() {
    let crates = ["cli/src", "functions/gate/src", "infra/terraform/src"].map(|path| (path.to_owned(), "crate"));
    let kinds = ["stack", "stack_set"].map(|kind| (format!("shared/core/src/kinds/{kind}"), "super"));
    for (folder, prefix) in crates.into_iter().chain(kinds) {
        let mut left = imports(&root().join(&folder), prefix);
        assert!(left.values().flatten().any(|name| left.contains_key(name)), "no import was found in {folder}");
        // Take away each module that imports none of the others. What can never be taken away lies on a circle.
        while let Some(leaf) = left.iter().find(|(_, used)| used.iter().all(|name| !left.contains_key(name))) {
            left.remove(&leaf.0.clone());
        }
        assert!(left.is_empty(), "in {folder}: {left:#?}");
    }
}
