//! The release archive: what `dist.sh` packs, how the Action installs it, and that it is all a user needs.

use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use deploywatch_tests::bed::{FUNCTIONS, web_server};

use crate::common::*;

const VERSION: &str = env!("CARGO_PKG_VERSION");
const TARGET: &str = "x86_64-unknown-linux-musl";

fn scratch() -> tempfile::TempDir {
    tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap()
}

fn script(folder: &Path, name: &str, body: &str) {
    std::fs::create_dir_all(folder).unwrap();
    std::fs::write(folder.join(name), format!("#!/bin/sh\n{body}\n")).unwrap();
    std::fs::set_permissions(folder.join(name), PermissionsExt::from_mode(0o755)).unwrap();
}

/// What `dist.sh` makes of the debug builds. The programs that these tests do not run, and the SBOM tool, are stand-ins.
/// `DIST` names the output of `make dist` instead.
fn dist() -> &'static Path {
    static DIST: LazyLock<PathBuf> = LazyLock::new(|| {
        if let Some(given) = std::env::var_os("DIST") {
            return given.into();
        }
        let (target, dist) = (scratch(), Path::new(env!("CARGO_TARGET_TMPDIR")).join("dist"));
        let release = target.path().join(TARGET).join("release");
        script(&release, "terraform-provider-deploywatch", "");
        script(target.path(), "syft", r#"for last; do :; done; echo {} > "${last#*=}""#);
        for name in FUNCTIONS.into_iter().chain(["deploywatch"]) {
            script(&target.path().join("aarch64-unknown-linux-musl/release"), name, "");
            Shell::default()
                .run("strip", &["-o", release.join(name).to_str().unwrap(), built(name).to_str().unwrap()])
                .ok();
        }
        let (shell, target) = (Shell::default(), target.path().to_str().unwrap());
        let path = format!("{target}:{}", shell.variables["PATH"]);
        shell.with("PATH", &path).run(root().join("infra/dist.sh"), &[target, dist.to_str().unwrap(), TARGET]).ok();
        dist
    });
    &DIST
}

fn archive() -> String {
    format!("deploywatch_{VERSION}_linux_amd64.tar.gz")
}

#[test]
fn the_archive_alone_deploys_tests_and_destroys_the_service() {
    let (folder, (_server, shell)) = (scratch(), Server::plain_ministack());
    let folder = folder.path();
    shell.run("tar", &["-xzf", dist().join(archive()).to_str().unwrap(), "-C", folder.to_str().unwrap()]).ok();
    // The only program on the path is a link to the CLI, as a user would install it.
    std::fs::create_dir(folder.join("bin")).unwrap();
    symlink(folder.join("deploywatch"), folder.join("bin/deploywatch")).unwrap();
    let alone = shell.with("PATH", folder.join("bin").to_str().unwrap()).with("HOME", folder.to_str().unwrap());
    let run = |line: &str| {
        let words: Vec<&str> = line.split(' ').collect();
        Ran::from(alone.command("deploywatch", &words).current_dir(folder).output().unwrap())
    };

    assert!(run("service deploy --yes").ok().contains("\nSignalTopic = arn:"));
    let tested = run("selftest --yes --json --report report.json").json(0);
    let checks = tested["checks"].as_array().unwrap();
    let timed = checks.iter().filter(|check| check["lag_seconds"].is_f64());
    assert_eq!((timed.count(), checks.len()), (9, 10), "{tested:#}");
    crate::selftest::assert_nothing_is_left(&shell);
    let report = std::fs::read_to_string(folder.join("report.json")).unwrap();
    assert!(!report.contains(HOME) && report.contains(":111122223333:stack/deploywatch-selftest-"), "{report}");
    // A wait condition handle's id is a presigned URL.
    assert!(
        report.contains("WaitConditionHandle")
            && report.split("Signature=").skip(1).all(|after| after.starts_with("****"))
    );
    let answers = serde_json::from_str::<Value>(&report).unwrap()["answers"].take();
    for call in ["DescribeStackEvents", "GetResourceRequestStatus"] {
        assert!(answers.as_array().unwrap().iter().any(|answer| answer["call"] == call), "{call}");
    }
    run("service destroy --yes --delete-table").ok();
    run("service status").exits(5);
}

#[test]
fn the_provider_is_laid_out_as_a_registry_expects() {
    let (name, shell) = (format!("terraform-provider-deploywatch_{VERSION}"), Shell::default());
    let check = |sums: &str| {
        Ran::from(shell.command("sha256sum", &["--check", sums]).current_dir(dist()).output().unwrap()).ok()
    };
    let (own, zip) = (check(&format!("{name}_SHA256SUMS")), format!("{name}_linux_amd64.zip"));
    assert!(own.contains(&zip) && own.contains(&format!("{name}_manifest.json")), "{own}");
    let listed = shell.run("python3", &["-m", "zipfile", "--list", dist().join(zip).to_str().unwrap()]).ok();
    assert!(listed.contains(&format!("\nterraform-provider-deploywatch_v{VERSION} ")), "{listed}");
    assert_eq!(check("SHA256SUMS").lines().count() + 1, std::fs::read_dir(dist()).unwrap().count());
}

/// Runs one step of the Action's installer, with a release server that changes each file with `serve`. Returns what the
/// step added to the path.
fn install(
    step: &str,
    reference: &str,
    serve: fn(&str, Vec<u8>) -> (u16, Vec<u8>),
) -> (Ran, String, tempfile::TempDir) {
    let url = web_server(move |path, _| {
        let name = path.strip_prefix(&format!("/team/deploywatch/releases/download/v{VERSION}/")).unwrap();
        serve(name, std::fs::read(dist().join(name)).unwrap())
    });
    let temporary = scratch();
    let (folder, added) = (temporary.path().to_str().unwrap(), temporary.path().join("path"));
    script(temporary.path(), "cargo", "env");
    let variables = [
        ("PATH", &*format!("{folder}:/usr/bin:/bin")),
        ("RUNNER_OS", "Linux"),
        ("RUNNER_ARCH", "X64"),
        ("RUNNER_TEMP", folder),
        ("GITHUB_PATH", added.to_str().unwrap()),
        ("GITHUB_SERVER_URL", &url),
        ("ACTIONS_ID_TOKEN_REQUEST_TOKEN", "secret"),
    ];
    let shell = variables.iter().fold(Shell::default(), |shell, (name, value)| shell.with(name, value));
    let action = temporary.path().join("_actions/team/deploywatch").join(reference);
    std::fs::create_dir_all(action.parent().unwrap()).unwrap();
    std::os::unix::fs::symlink(root(), &action).unwrap();
    let ran = shell.run(action.join("infra/github-action/install.sh"), &[step]);
    (ran, std::fs::read_to_string(added).unwrap_or_default().trim().into(), temporary)
}

#[test]
fn the_action_installs_a_checked_archive_and_builds_only_if_there_is_none() {
    let (tag, commit) = (format!("v{VERSION}"), std::fs::read_to_string(dist().join("COMMIT")).unwrap());
    for reference in [&tag, commit.trim()] {
        let (ran, folder, _kept) = install("download", reference, |_, bytes| (200, bytes));
        ran.exits(0);
        assert_eq!(
            Shell::default().run(format!("{folder}/deploywatch"), &["--version"]).ok().trim(),
            format!("deploywatch {VERSION}")
        );
    }
    let outcome = |(ran, folder, _): (Ran, String, _)| (ran.code, folder, ran.stderr);
    let nothing = (0, String::new(), String::new());
    assert_eq!(outcome(install("download", "another-commit", |_, bytes| (200, bytes))), nothing);
    assert_eq!(outcome(install("download", &tag, |_, _| (404, Vec::new()))), nothing);

    let failed = |why: &str| (1, String::new(), format!("::error title=deploywatch::{why}\n"));
    assert_eq!(
        outcome(install("download", &tag, |_, _| (403, Vec::new()))),
        failed("cannot download COMMIT: HTTP 403")
    );
    let tampered = install("download", &tag, |name, bytes| {
        (200, if name.ends_with(".gz") { [bytes, vec![0]].concat() } else { bytes })
    });
    assert_eq!(outcome(tampered), failed(&format!("{} does not match its checksum", archive())));

    let seen_by_build_scripts = install("build", &tag, |_, bytes| (200, bytes)).0.ok();
    assert!(seen_by_build_scripts.contains("RUNNER_OS="));
    assert!(!seen_by_build_scripts.contains("AWS_") && !seen_by_build_scripts.contains("ACTIONS_ID_TOKEN_"));
}
