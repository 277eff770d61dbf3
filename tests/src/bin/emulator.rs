//! `make emulator`: opens a shell in which `deploywatch`, `aws` and `make deploy` talk to an empty local emulator.

#![allow(clippy::unwrap_used)]

use std::os::unix::fs::symlink;
use std::process::{ExitCode, Stdio};

use deploywatch_tests::bed::{Server, Shell, aws_cli, built, free_port, zips};

fn main() -> ExitCode {
    let port = free_port();
    let shell = Shell::at(&format!("http://127.0.0.1:{port}"));
    let emulator = Server::ministack(&shell, port);

    // The CLI gets a folder of its own, so that the build's other programs do not land on the path.
    let programs = tempfile::tempdir().unwrap();
    symlink(built("deploywatch"), programs.path().join("deploywatch")).unwrap();

    let inherited = |name: &str| std::env::var(name).unwrap_or_default();
    let path = format!("{}:{}:{}", programs.path().display(), aws_cli().parent().unwrap().display(), inherited("PATH"));
    let shell = shell
        .with("PATH", &path)
        .with("TERM", &inherited("TERM"))
        .with("LANG", &inherited("LANG"))
        .with("PS1", "(emulator) $ ")
        // `make deploy` then takes the functions that are already built, and skips their release build.
        .with("ZIPS", zips().to_str().unwrap());

    println!("An AWS emulator is running at {}, and this shell has only dummy keys.", emulator.url);
    println!("Type exit to stop it. Everything that you deployed to it is then gone.");
    // The user's own start-up files are skipped, because they could set real credentials.
    let mut bash = shell.command("bash", &["--norc"]);
    let status = bash.stdin(Stdio::inherit()).stdout(Stdio::inherit()).stderr(Stdio::inherit()).status().unwrap();
    if status.success() { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
