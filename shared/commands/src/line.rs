//! Splits a command into its tool, its subcommand and its flags.

use std::ffi::OsString;
use std::path::Path;

use deploywatch_core::Kind;

use crate::{Deploy, Effect, aws, cdk, terraform};

/// A deploy tool whose command lines can be read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tool {
    Aws,
    Cdk,
    Sam,
    /// Terraform, OpenTofu or Terragrunt.
    Terraform,
}

/// The flags of the AWS CLI and of SAM that take no value and can stand before a subcommand. So can any that begins with
/// `--no-`.
const SWITCHES: [&str; 4] = ["--debug", "--cli-auto-prompt", "--v2-debug", "--beta-features"];

/// One call of a [`Tool`].
#[derive(Clone, Debug)]
pub struct CommandLine {
    pub tool: Tool,
    /// The words that start the tool, such as `npx cdk`.
    pub(crate) program: Vec<String>,
    /// The words after those.
    pub(crate) words: Vec<String>,
    /// Whether the call is the text of `sh -c`. That says where named targets are, but does not choose any.
    pub is_in_shell: bool,
}

pub(crate) fn file_name(program: &str) -> &str {
    Path::new(program).file_name().and_then(|name| name.to_str()).unwrap_or_default()
}

/// The words of `sh -c TEXT`, if the shell would do nothing with TEXT but split it at its spaces. That is no script.
fn plain_words(shell_arguments: &[String]) -> Option<Vec<String>> {
    let [.., flag, text] = shell_arguments else { return None };
    let is_plain = text.trim().chars().all(|c| c.is_ascii_alphanumeric() || " -_./:=,@+".contains(c));
    (flag == "-c" && is_plain).then(|| text.split_whitespace().map(Into::into).collect())
}

/// Where the words stand that are neither flags nor the values of flags.
fn positions_of_operands(words: &[String], takes_value: impl Fn(&str) -> bool) -> Vec<usize> {
    let (mut found, mut words) = (Vec::new(), words.iter().enumerate());
    while let Some((position, word)) = words.next() {
        if !word.starts_with('-') {
            found.push(position);
        } else if !word.contains('=') && takes_value(word) {
            words.next();
        }
    }
    found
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
            "npx" => {
                let takes_value = |flag: &str| ["-p", "--package"].contains(&flag);
                let (options, call) = words.split_at(1 + positions_of_operands(rest, takes_value).first()?);
                return Self::of_words(call).map(|line| Self { program: [options, &line.program].concat(), ..line });
            }
            "sh" | "bash" => return Self::of_words(&plain_words(rest)?).map(|line| Self { is_in_shell: true, ..line }),
            _ => return None,
        };
        Some(Self { tool, program: vec![program.clone()], words: rest.into(), is_in_shell: false })
    }

    /// The words before `--`, which are the tool's own flags and operands.
    fn own_words(&self) -> &[String] {
        self.words.split(|word| word == "--").next().unwrap_or_default()
    }

    /// The value of the last flag that has one of these names, written as `--name value` or `--name=value`.
    pub fn flag(&self, names: &[&str]) -> Option<&str> {
        let value = |(position, word): (usize, &'_ String)| match word.split_once('=') {
            Some((name, _)) => names.contains(&name).then_some((position, name.len() + 1)),
            None => names.contains(&word.as_str()).then_some((position + 1, 0)),
        };
        let (position, start) = self.own_words().iter().enumerate().rev().find_map(value)?;
        self.words.get(position)?.get(start..)
    }

    /// Whether the command has this flag, which takes no value.
    pub(crate) fn has(&self, switch: &str) -> bool {
        self.own_words().iter().any(|word| word == switch)
    }

    /// The words that are neither flags nor the values of flags. They begin with the subcommand.
    pub fn subcommand(&self) -> Vec<&str> {
        let takes_value = |flag: &str| match self.tool {
            Tool::Cdk => cdk::takes_value(flag),
            _ => !flag.starts_with("--no-") && !SWITCHES.contains(&flag),
        };
        let words = self.own_words();
        positions_of_operands(words, takes_value).into_iter().filter_map(|at| Some(words.get(at)?.as_str())).collect()
    }

    /// The region that the command's own flag names. Terraform has none.
    pub fn region(&self) -> Option<&str> {
        self.flag(&["--region"])
    }

    /// The profile that the command's own flag names. Terraform has none.
    pub fn profile(&self) -> Option<&str> {
        self.flag(&["--profile"])
    }

    /// Whether the command is `cdk destroy` or `sam delete`.
    pub fn deletes_stacks(&self) -> bool {
        matches!((self.tool, self.subcommand().first()), (Tool::Cdk, Some(&"destroy")) | (Tool::Sam, Some(&"delete")))
    }

    /// What the command deploys, or `None` if it is no deploy.
    pub fn deploy(&self) -> Option<Deploy> {
        let of = |kind: Option<Kind>| Deploy { tool: self.tool, kind, name: None, effect: Effect::MayChange };
        match (self.tool, self.subcommand().as_slice()) {
            (Tool::Aws, [service, call, ..]) => aws::deploy(self, service, call),
            (Tool::Cdk, ["deploy" | "destroy", ..]) => Some(of(Some(Kind::Stack))),
            (Tool::Sam, ["deploy" | "delete", ..]) => Some(of(Some(Kind::Stack)).named(self.flag(&["--stack-name"]))),
            (Tool::Terraform, _) => terraform::is_apply(self).then(|| of(None)),
            _ => None,
        }
    }
}
