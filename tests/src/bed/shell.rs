//! Runs programs with dummy keys, loopback endpoints and nothing else of this machine's environment.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::path::PathBuf;
use std::process::{Command, Output, Stdio};

pub use deploywatch_simulation::root;
use serde_json::Value;

use crate::world::REGION;

/// A program that the Makefile installed.
pub fn tool(environment: &str, name: &str) -> PathBuf {
    let path = root().join(".tools").join(environment).join("bin").join(name);
    assert!(path.exists(), "{name} is not installed: run this through make");
    path
}

/// The real AWS CLI, behind a script that always gives it the shell's endpoint as `--endpoint-url`.
pub fn aws_cli() -> PathBuf {
    root().join("tests/bin/aws")
}

/// A binary of the workspace, from the same build as this one.
pub fn built(name: &str) -> PathBuf {
    let own = std::env::current_exe().unwrap();
    let found = own.ancestors().skip(1).take(2).map(|folder| folder.join(name)).find(|path| path.is_file());
    found.unwrap_or_else(|| panic!("{name} is not built: run this through make"))
}

#[derive(Clone, Debug)]
pub struct Shell {
    pub variables: BTreeMap<String, String>,
}

impl Default for Shell {
    /// The default endpoint is a port on which nothing listens.
    fn default() -> Self {
        Self::at("http://127.0.0.1:9")
    }
}

#[derive(Debug)]
pub struct Ran {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl From<Output> for Ran {
    fn from(output: Output) -> Self {
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Self { code: output.status.code().unwrap_or(-1), stdout: text(&output.stdout), stderr: text(&output.stderr) }
    }
}

impl Ran {
    /// Asserts the exit code, and returns standard output.
    #[track_caller]
    pub fn exits(&self, code: i32) -> &str {
        assert_eq!(self.code, code, "\n{}\n{}", self.stdout, self.stderr);
        &self.stdout
    }

    #[track_caller]
    pub fn ok(self) -> String {
        self.exits(0).into()
    }

    #[track_caller]
    pub fn json(&self, code: i32) -> Value {
        serde_json::from_str(self.exits(code)).unwrap()
    }
}

impl Shell {
    pub fn at(endpoint: &str) -> Self {
        let inherited = ["PATH", "RUSTUP_HOME", "CARGO_HOME"]
            .into_iter()
            .filter_map(|name| Some((name, std::env::var(name).ok()?)));
        // rustup and pyenv need the home folder, so it is kept. The paths of the AWS configuration files are overridden
        // instead.
        let home = std::env::var("HOME").ok().map(|home| ("HOME", home));
        let own = [
            ("AWS_CONFIG_FILE", "/dev/null"),
            ("AWS_SHARED_CREDENTIALS_FILE", "/dev/null"),
            ("AWS_ENDPOINT_URL", endpoint),
            ("AWS_ACCESS_KEY_ID", "test"),
            ("AWS_SECRET_ACCESS_KEY", "test"),
            ("AWS_REGION", REGION),
            ("AWS_DEFAULT_REGION", REGION),
            ("AWS_EC2_METADATA_DISABLED", "true"),
            ("XDG_CACHE_HOME", "/dev/null"),
        ];
        let all = inherited.chain(home).chain(own.map(|(name, value)| (name, value.into())));
        Self { variables: all.map(|(name, value)| (name.into(), value)).collect() }
    }

    #[must_use]
    pub fn with(&self, name: &str, value: &str) -> Self {
        let mut shell = self.clone();
        shell.variables.insert(name.into(), value.into());
        shell
    }

    pub fn command(&self, program: impl AsRef<OsStr>, arguments: &[&str]) -> Command {
        let mut command = Command::new(program);
        command
            .args(arguments)
            .env_clear()
            .envs(&self.variables)
            .stdin(Stdio::null())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        command
    }

    pub fn run(&self, program: impl AsRef<OsStr>, arguments: &[&str]) -> Ran {
        self.command(program, arguments).output().unwrap().into()
    }

    /// The CLI, with arguments that hold no spaces. Its signals are reset, because it would inherit any that the test
    /// runner ignores, as a background job ignores SIGINT.
    pub fn cli(&self, line: &str) -> Command {
        let mut command = self.command("env", &["--default-signal"]);
        command.arg(built("deploywatch")).args(line.split_whitespace());
        command
    }

    pub fn deploywatch(&self, line: &str) -> Ran {
        self.cli(line).output().unwrap().into()
    }

    /// The real AWS CLI, with arguments that hold no spaces.
    pub fn aws(&self, line: &str) -> Ran {
        self.run(aws_cli(), &line.split_whitespace().collect::<Vec<_>>())
    }
}
