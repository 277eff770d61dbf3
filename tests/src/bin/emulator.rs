//! `make emulator`: opens a shell in which `deploywatch`, `aws` and `make deploy` talk to an empty local emulator.

#![allow(clippy::unwrap_used)]

use std::os::unix::fs::symlink;
use std::process::{ExitCode, Stdio};

use deploywatch_tests::bed::{Server, aws_cli, built, zips};

fn main() -> ExitCode {
    let (emulator, shell) = Server::plain_ministack();

    // The CLI and the functions are laid out as in a release archive, so that `service deploy` finds its code.
    let programs = tempfile::tempdir().unwrap();
    let cli = programs.path().join("deploywatch");
    std::fs::copy(built("deploywatch"), &cli).unwrap();
    std::fs::create_dir(programs.path().join("functions")).unwrap();
    symlink(zips(), programs.path().join("functions").join(std::env::consts::ARCH.replace("aarch64", "arm64")))
        .unwrap();

    let inherited = |name: &str| std::env::var(name).unwrap_or_default();
    let path = format!("{}:{}:{}", programs.path().display(), aws_cli().parent().unwrap().display(), inherited("PATH"));
    let shell = shell
        .with("PATH", &path)
        .with("TERM", &inherited("TERM"))
        .with("LANG", &inherited("LANG"))
        .with("PS1", "(emulator) $ ")
        // `make deploy` then takes the programs that are already built.
        .with("DEPLOYWATCH", cli.to_str().unwrap())
        .with("ZIPS", zips().to_str().unwrap());

    println!("An AWS emulator is running at {}, and this shell has only dummy keys.", emulator.url);
    println!("Type exit to stop it. Everything that you deployed to it is then gone.");
    // The user's own start-up files are skipped, because they could set real credentials.
    let mut bash = shell.command("bash", &["--norc"]);
    let status = bash.stdin(Stdio::inherit()).stdout(Stdio::inherit()).stderr(Stdio::inherit()).status().unwrap();
    if status.success() { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
