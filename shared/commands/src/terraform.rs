//! Reads a call of Terraform, OpenTofu or Terragrunt, and writes the calls that show its plan and its state.

use std::path::{Path, PathBuf};

use deploywatch_core::text::has_word;

use crate::CommandLine;
use crate::line::file_name;

/// The options that decide what a plan holds, or how it is made. `plan` gets these from the command, and no others.
const PLANNING: &str = "var var-file target target-file exclude exclude-file replace invoke destroy refresh refresh-only \
    lock lock-timeout parallelism";
/// The options of `apply` whose value can be the next word.
const VALUE_OPTIONS: &str = "var var-file target target-file exclude exclude-file replace invoke lock-timeout parallelism \
    backup state state-out deprecation json-into";
/// Terragrunt's flags that choose the configuration, the program or the credentials. Its other calls get them too.
const TERRAGRUNT_SETTINGS: &str = "auth-provider-cmd config download-dir experiment feature iam-assume-role \
    iam-assume-role-duration iam-assume-role-session-name iam-assume-role-web-identity-token source source-map tf-path";
/// Terragrunt's other flags that take a value.
const TERRAGRUNT_VALUE_FLAGS: &str = "working-dir out-dir json-out-dir filter filters-file graph-root log-custom-format \
    log-format log-level no-tip strict-control cas-clone-depth provider-cache-dir provider-cache-hostname \
    provider-cache-port provider-cache-registry-names provider-cache-token report-file report-format report-schema-file \
    version-manager-file-name queue-exclude-dir queue-include-dir";
/// The flags with which Terragrunt runs several units.
const SEVERAL_UNITS: &str = "all a graph filter filter-affected";

/// The variables that deploywatch's own calls must not inherit. They would give those calls options that the command lacks
/// or that `show` refuses, or lead them to other units.
pub const UNSET_VARIABLES: [&str; 7] = [
    "TF_CLI_ARGS",
    "TF_CLI_ARGS_plan",
    "TF_CLI_ARGS_show",
    "TG_ALL",
    "TG_WORKING_DIR",
    "TG_OUT_DIR",
    "TG_JSON_OUT_DIR",
];

/// An option, and its value unless it is a switch.
#[derive(Clone, Debug, PartialEq)]
struct Setting {
    name: String,
    value: Option<String>,
}

impl Setting {
    fn written(&self, dashes: &str) -> String {
        format!("{dashes}{}{}", self.name, self.value.as_ref().map(|value| format!("={value}")).unwrap_or_default())
    }
}

/// Takes words apart into options and operands. Terraform reads `-name` and `--name` alike.
fn split(words: &[String]) -> (Vec<Setting>, Vec<&str>) {
    let (mut options, mut operands, mut words) = (Vec::new(), Vec::new(), words.iter());
    while let Some(word) = words.next() {
        let name = word.trim_start_matches('-');
        let takes_value = [VALUE_OPTIONS, TERRAGRUNT_SETTINGS, TERRAGRUNT_VALUE_FLAGS].map(|all| has_word(all, name));
        match name.split_once('=') {
            _ if !word.starts_with('-') => operands.push(word.as_str()),
            Some((name, value)) => options.push(Setting { name: name.into(), value: Some(value.into()) }),
            None if takes_value.contains(&true) => {
                options.push(Setting { name: name.into(), value: words.next().cloned() })
            }
            None => options.push(Setting { name: name.into(), value: None }),
        }
    }
    (options, operands)
}

/// The subcommand and its operands, without the words by which Terragrunt passes them on.
fn subcommand<'a>(operands: &'a [&'a str]) -> &'a [&'a str] {
    let start = operands.iter().position(|word| !["run", "run-all", "stack"].contains(word));
    start.and_then(|start| operands.get(start..)).unwrap_or_default()
}

pub(crate) fn is_apply(line: &CommandLine) -> bool {
    matches!(subcommand(&split(&line.words).1), ["apply" | "destroy", ..])
}

/// A program that reads plans and states, and where it does so.
#[derive(Clone, Debug, PartialEq)]
pub struct Program {
    /// The words that start it.
    words: Vec<String>,
    /// The value of `-chdir`.
    chdir: Option<String>,
    /// The folder to run it in, if that is not the working directory.
    pub folder: Option<PathBuf>,
    /// The options that `show` needs to decrypt a plan or a state. Only OpenTofu takes them.
    variables: Vec<String>,
    terragrunt_settings: Vec<String>,
}

impl Program {
    /// The program of `--terraform` and `--chdir`.
    pub fn named(program: &str, chdir: Option<&str>) -> Self {
        let (folder, variables, terragrunt_settings) = Default::default();
        let program = Self { words: vec![program.into()], chdir: None, folder, variables, terragrunt_settings };
        match program.is("terragrunt") {
            true => Self { folder: chdir.map(Into::into), ..program },
            false => Self { chdir: chdir.map(Into::into), ..program },
        }
    }

    fn is(&self, name: &str) -> bool {
        self.words.last().is_some_and(|program| file_name(program).split('@').next() == Some(name))
    }

    /// The same program in the folder of one of Terragrunt's units. The only unit of a plan has no name.
    #[must_use]
    pub fn in_unit(&self, unit: &str) -> Self {
        if unit.is_empty() {
            return self.clone();
        }
        let base = self.folder.clone().unwrap_or_default().join(self.chdir.as_deref().unwrap_or_default());
        Self { folder: Some(base.join(unit)), chdir: None, ..self.clone() }
    }

    fn call(&self, arguments: impl IntoIterator<Item = String>) -> Vec<String> {
        let mut words = self.words.clone();
        if !self.terragrunt_settings.is_empty() {
            words.extend([["run".into()].as_slice(), &self.terragrunt_settings, &["--".into()]].concat());
        }
        words.extend(self.chdir.iter().map(|folder| format!("-chdir={folder}")).chain(arguments));
        words
    }

    /// The call that prints a saved plan as JSON, or without one the state.
    pub fn show(&self, plan: Option<&str>) -> Vec<String> {
        self.call(
            ["show", "-json"].map(Into::into).into_iter().chain(self.variables.clone()).chain(plan.map(Into::into)),
        )
    }

    /// A call for a person to paste into a shell. It has none of the command's options, whose values can be secret.
    pub fn for_shell(&self, arguments: &[&str]) -> String {
        let (name, folder) = (self.words.last().map_or("", |word| file_name(word)), self.folder.as_deref());
        let place = match folder.and_then(Path::to_str).or(self.chdir.as_deref()) {
            Some(folder) if self.is("terragrunt") => vec!["--working-dir".into(), folder.into()],
            folder => folder.map(|folder| format!("-chdir={folder}")).into_iter().collect(),
        };
        let words = [name].into_iter().chain(place.iter().map(String::as_str)).chain(arguments.iter().copied());
        // Only a NUL cannot be quoted.
        shlex::try_join(words).unwrap_or_default()
    }
}

/// Where the plan of an `apply` or a `destroy` is.
#[derive(Clone, Debug, PartialEq)]
pub enum PlanOfCommand {
    /// In this file, as the program finds it.
    Saved(String),
    /// Nowhere yet. `plan` with these options makes it.
    Unsaved(Vec<String>),
    /// Each of several Terragrunt units has its own.
    PerUnit,
}

/// One `apply` or `destroy`.
#[derive(Clone, Debug, PartialEq)]
pub struct Apply {
    pub program: Program,
    pub plan: PlanOfCommand,
    /// Whether Terragrunt gives the providers other credentials than the environment has.
    pub changes_credentials: bool,
}

impl Apply {
    /// Reads a command for which [`CommandLine::deploy`] holds. `variable` reads the command's environment.
    pub fn of(line: &CommandLine, variable: &dyn Fn(&str) -> Option<String>) -> Result<Self, String> {
        let of_variable = |name: &str| {
            shlex::split(&variable(name).unwrap_or_default()).ok_or_else(|| format!("{name} has an unclosed quote"))
        };
        let verb = subcommand(&split(&line.words).1).first().map_or(String::new(), |verb| (*verb).into());
        // Terraform puts the words of these variables before those of the command line.
        let implied = [of_variable(&format!("TF_CLI_ARGS_{verb}"))?, of_variable("TF_CLI_ARGS")?].concat();
        let ((implied, implied_operands), (own, operands)) = (split(&implied), split(&line.words));
        let options = [implied, own].concat();
        let value = |name: &str| options.iter().rfind(|option| option.name == name)?.value.clone();
        let names_state = |option: &Setting| ["state", "state-out"].contains(&option.name.as_str());
        if options.iter().any(names_state) {
            return Err("with -state or -state-out, `show` would read another state than the command writes: set the \
                        path in a local backend, or name the targets"
                .into());
        }
        let those = |names: &str, dashes: &str| -> Vec<String> {
            options.iter().filter(|option| has_word(names, &option.name)).map(|option| option.written(dashes)).collect()
        };
        let mut program = Program { words: line.program.clone(), ..Program::named("", value("chdir").as_deref()) };
        let is_terragrunt = program.is("terragrunt");
        if program.is("tofu") {
            program.variables = those("var var-file", "-");
        } else if is_terragrunt {
            program.terragrunt_settings = those(TERRAGRUNT_SETTINGS, "--");
            program.folder = value("working-dir").or(variable("TG_WORKING_DIR")).map(Into::into);
        }
        let selects_units =
            |option: &Setting| has_word(SEVERAL_UNITS, &option.name) && option.value.as_deref() != Some("false");
        let has_several_units = options.iter().any(selects_units)
            || matches!(operands.first(), Some(&("run-all" | "stack")))
            || variable("TG_ALL").is_some_and(|all| ["true", "1"].contains(&all.as_str()));
        let plan = match implied_operands.first().or(subcommand(&operands).get(1)) {
            _ if is_terragrunt && has_several_units => PlanOfCommand::PerUnit,
            Some(file) => PlanOfCommand::Saved((*file).into()),
            None => PlanOfCommand::Unsaved(
                [those(PLANNING, "-"), Vec::from_iter((verb == "destroy").then(|| "-destroy".into()))].concat(),
            ),
        };
        let sets_credentials =
            [("iam-assume-role", "TG_IAM_ASSUME_ROLE"), ("auth-provider-cmd", "TG_AUTH_PROVIDER_CMD")]
                .iter()
                .any(|(flag, name)| value(flag).or(variable(name)).is_some());
        Ok(Self { program, plan, changes_credentials: is_terragrunt && sets_credentials })
    }

    /// The call that saves a plan with these options in `file`.
    pub fn make_plan(&self, options: &[String], file: &str) -> Vec<String> {
        let own = ["plan".into(), "-input=false".into(), "-no-color".into(), format!("-out={file}")];
        self.program.call(own.into_iter().chain(options.iter().cloned()))
    }
}
