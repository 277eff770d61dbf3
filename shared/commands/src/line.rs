//! Splits a command into its tool, its subcommand and its flags.

use std::ffi::OsString;
use std::path::Path;

use deploywatch_core::Kind;

use crate::{Deploy, Effect, aws};

/// A deploy tool whose command lines can be read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tool {
    Aws,
    Cdk,
    Sam,
    /// Terraform, OpenTofu or Terragrunt.
    Terraform,
}

/// The flags that take no value and can stand before a subcommand. So can any that begins with `--no-`.
const SWITCHES: [&str; 22] = [
    "--debug",
    "--cli-auto-prompt",
    "--v2-debug",
    "--beta-features",
    "--verbose",
    "-v",
    "-vv",
    "-vvv",
    "--ci",
    "--trace",
    "--strict",
    "--json",
    "-j",
    "--lookups",
    "--notices",
    "--staging",
    "--ignore-errors",
    "--ec2creds",
    "-i",
    "--all",
    "--non-interactive",
    "-no-color",
];

/// One call of a [`Tool`].
#[derive(Clone, Debug)]
pub struct CommandLine {
    pub tool: Tool,
    /// The words after the program.
    words: Vec<String>,
}

fn file_name(program: &str) -> &str {
    Path::new(program).file_name().and_then(|name| name.to_str()).unwrap_or_default()
}

/// The words of `sh -c TEXT`, if the shell would do nothing with TEXT but split it at its spaces. That is no script.
fn plain_words(shell_arguments: &[String]) -> Option<Vec<String>> {
    let [.., flag, text] = shell_arguments else { return None };
    let is_plain = text.trim().chars().all(|c| c.is_ascii_alphanumeric() || " -_./:=,@+".contains(c));
    (flag == "-c" && is_plain).then(|| text.split_whitespace().map(Into::into).collect())
}

impl CommandLine {
    /// Knows a tool by its file name, also after `npx`. Returns `None` for any other program, and for a shell script.
    pub fn read(command: &[OsString]) -> Option<Self> {
        Self::of_words(&command.iter().map(|word| word.to_string_lossy().into()).collect::<Vec<String>>())
    }

    fn of_words(words: &[String]) -> Option<Self> {
        let (program, rest) = words.split_first()?;
        // `npx` takes a package's name, which can have a version.
        let tool = match file_name(program).split('@').next()? {
            "aws" => Tool::Aws,
            "cdk" | "aws-cdk" => Tool::Cdk,
            "sam" => Tool::Sam,
            "terraform" | "tofu" | "terragrunt" => Tool::Terraform,
            "npx" => return Self::of_words(rest.get(rest.iter().position(|word| !word.starts_with('-'))?..)?),
            "sh" | "bash" => return Self::of_words(&plain_words(rest)?),
            _ => return None,
        };
        Some(Self { tool, words: rest.iter().take_while(|word| *word != "--").cloned().collect() })
    }

    /// The value of the last flag that has one of these names, written as `--name value` or `--name=value`.
    pub fn flag(&self, names: &[&str]) -> Option<&str> {
        let value = |(position, word): (usize, &'_ String)| match word.split_once('=') {
            Some((name, _)) => names.contains(&name).then_some((position, name.len() + 1)),
            None => names.contains(&word.as_str()).then_some((position + 1, 0)),
        };
        let (position, start) = self.words.iter().enumerate().rev().find_map(value)?;
        self.words.get(position)?.get(start..)
    }

    /// Whether the command has this flag, which takes no value.
    pub(crate) fn has(&self, switch: &str) -> bool {
        self.words.iter().any(|word| word == switch)
    }

    /// The words that are neither flags nor the values of flags. They begin with the subcommand.
    pub fn subcommand(&self) -> Vec<&str> {
        let (mut found, mut words) = (Vec::new(), self.words.iter().map(String::as_str));
        while let Some(word) = words.next() {
            if !word.starts_with('-') {
                found.push(word);
            } else if !word.contains('=') && !word.starts_with("--no-") && !SWITCHES.contains(&word) {
                words.next();
            }
        }
        found
    }

    /// The region that the command's own flag names. Terraform has none.
    pub fn region(&self) -> Option<&str> {
        self.flag(&["--region"])
    }

    /// The profile that the command's own flag names. Terraform has none.
    pub fn profile(&self) -> Option<&str> {
        self.flag(&["--profile"])
    }

    /// What the command deploys, or `None` if it is no deploy.
    pub fn deploy(&self) -> Option<Deploy> {
        let of = |kind: Option<Kind>| Deploy { tool: self.tool, kind, name: None, effect: Effect::MayChange };
        match (self.tool, self.subcommand().as_slice()) {
            (Tool::Aws, [service, call, ..]) => aws::deploy(self, service, call),
            (Tool::Cdk, ["deploy" | "destroy", ..]) => Some(of(Some(Kind::Stack))),
            (Tool::Sam, ["deploy" | "delete", ..]) => Some(of(Some(Kind::Stack)).named(self.flag(&["--stack-name"]))),
            (Tool::Terraform, words) => words.iter().any(|word| ["apply", "destroy"].contains(word)).then(|| of(None)),
            _ => None,
        }
    }
}
