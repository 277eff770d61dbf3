//! The command line.

mod inspect;
#[cfg(test)]
mod reference;
pub mod service;
mod terraform;

use std::ffi::OsString;
use std::path::PathBuf;

use clap::{Arg, Args, Parser, Subcommand, ValueEnum};
use deploywatch_core::Kind;
pub use inspect::{Failed, FailedFormat, Filter, History, List, Logs, Stats, Why};
pub use terraform::{Check, Terraform};

const EXIT_CODES: &str = "\
Exit codes:
  0  succeeded                 5  no matching operation appeared
  1  failed                    6  not finished: timed out or expired
  2  bad usage or input        7  AWS could not be read
  3  failed in some accounts   8  succeeded, but a change is not in effect
  4  cancelled or superseded";

/// The text after a command's help: its examples, and the exit codes of a wait.
fn help(examples: &[&str]) -> String {
    help_with_exits(examples, EXIT_CODES)
}

/// The text after the help of a command that gives no verdict: its examples, and its exit codes.
fn help_without_verdict(examples: &[&str], own_exits: &[&str]) -> String {
    let exits: String = own_exits.iter().map(|exit| format!("  {exit}\n")).collect();
    help_with_exits(examples, &format!("Exit codes:\n{exits}  2  bad usage or input\n  7  AWS could not be read"))
}

fn help_with_exits(examples: &[&str], exits: &str) -> String {
    let examples: String = examples.iter().map(|example| format!("  deploywatch {example}\n")).collect();
    format!("Examples:\n{examples}\n{exits}")
}

fn targets_help() -> String {
    format!(
        "A kind ({}), then names, ARNs or patterns. An ARN needs no kind. In a pattern, * matches anything and a leading ! excludes",
        Kind::ALL.map(Kind::as_str).join(", ")
    )
}

/// Wait for an AWS deployment, and report whether it is over, how it ended, and why
#[derive(Debug, Parser)]
#[command(name = "deploywatch", version, max_term_width = 110, after_help = help(&[
    "run -- tofu apply",
    "wait org-pack cis --since 10m",
    "wait arn:aws:acm:eu-west-1:111122223333:certificate/0a1b --until records-ready",
]))]
pub struct Cli {
    #[command(flatten)]
    pub global: Global,
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Clone, Debug, Args)]
#[command(next_help_heading = "Global options")]
pub struct Global {
    /// The target's region
    #[arg(long, global = true)]
    pub region: Option<String>,
    /// The target's account [default: the account of your credentials]
    #[arg(long, global = true, value_name = "ID-OR-NAME")]
    pub account: Option<String>,
    /// The AWS profile to use
    #[arg(long, global = true)]
    pub profile: Option<String>,
    /// Assume this role first. Targets are then in its account, unless --account says otherwise
    #[arg(long, global = true, value_name = "ARN")]
    pub role_arn: Option<String>,
    /// The name of the role to assume when a target is in another account than your credentials
    #[arg(long, global = true, value_name = "NAME", env = "DEPLOYWATCH_MEMBER_ROLE")]
    pub member_role: Option<String>,
    /// Wait through the deployed service whose stack this is. Without it, this process reads AWS itself
    #[arg(long, global = true, value_name = "NAME-OR-ARN", env = "DEPLOYWATCH_SERVICE")]
    pub service: Option<String>,
    /// Assume this role only to reach the service. Targets stay in the account of your own credentials
    #[arg(long, global = true, value_name = "ARN", env = "DEPLOYWATCH_SERVICE_ROLE")]
    pub service_role: Option<String>,
    /// Print the result as JSON
    #[arg(long, global = true)]
    pub json: bool,
    /// The region, if neither the flags nor the environment give one.
    #[arg(skip)]
    pub fallback_region: Option<String>,
}

impl Global {
    /// The service's name. An empty value, as from an empty environment variable, means no service.
    pub fn service(&self) -> Option<&str> {
        self.service.as_deref().filter(|service| !service.is_empty())
    }

    /// The member role's name. An empty value means none.
    pub fn member_role(&self) -> Option<&str> {
        self.member_role.as_deref().filter(|role| !role.is_empty())
    }
}

#[derive(Debug, Subcommand)]
pub enum Command {
    /// Wait for a deployment's verdict
    #[command(after_help = help(&[
        "wait stack billing --since 10m --fail-fast",
        "wait stack-set network --operation 8d2c4e71 --max-failed 1%",
        "wait stack 'shop-*' '!shop-old' --since 20m --release shop",
        "wait pack baseline --for delete --regions us-east-1,eu-west-1",
    ]))]
    Wait(Wait),
    /// Run a deploy command, then wait for the operations that it began. The AWS CLI, the CDK, SAM, Terraform, OpenTofu and Terragrunt need no targets
    #[command(after_help = help(&[
        "run -- terraform apply plan.bin",
        "run --release shop --label team=payments -- cdk deploy --all",
        "run org-pack cis --regions us-east-1,eu-west-1 -- ./deploy.sh",
    ]))]
    Run(Run),
    /// Find what would go wrong in the apply of a Terraform plan. It changes nothing
    #[command(after_help = help_without_verdict(
        &["check plan.json", "check plan.bin --terraform tofu"],
        &["0  nothing was found", "1  something was found"],
    ))]
    Check(Check),
    /// Ask the service to track and signal a deployment, and exit without waiting
    #[command(after_help = help_without_verdict(&["watch pack baseline --since 5m --service deploywatch"], &["0  the service is watching"]))]
    Watch(Watch),
    /// Show the state of the latest deployment, without waiting
    #[command(after_help = help(&["status stack-set network --json", "status c48b1853"]))]
    Status(Status),
    /// Explain the running deployment, or else the last one that failed, in full and with its timeline
    #[command(after_help = help_without_verdict(
        &["why ecs-service prod/web --logs", "why stack billing --last", "why c48b1853", "why stack-set network --failed csv"],
        &["0  explained", "5  nothing is running, and no failure was found"],
    ))]
    Why(Why),
    /// List deployments, the newest first. --account and --region narrow the list. Without the service, --active and --still-failing read AWS
    #[command(after_help = help_without_verdict(&["list --state failed,partially_failed --since 1d", "list 'shop-*' --active --follow", "list --still-failing --organization --member-role Audit --regions us-east-1,eu-west-1"], &["0  listed"]))]
    List(List),
    /// Show how often the service's deployments fail, how long they take, and why they fail
    #[command(after_help = help_without_verdict(&["stats --since 30d --by team", "stats --kind stack --by account --html stacks.html"], &["0  shown"]))]
    Stats(Stats),
    /// Show a resource's deployments, or one deployment's changes of state
    #[command(after_help = help_without_verdict(
        &["history stack billing", "history release shop", "history c48b1853 --html cis.html"],
        &["0  shown", "5  no such deployment is recorded"],
    ))]
    History(History),
    /// Compare a resource with its declaration, ignoring differences in spelling. Exits 0 on a match, 1 on drift, and 7 if nothing could be checked
    #[command(after_help = help_without_verdict(
        &["diff AWS::Logs::LogGroup --desired logs.yaml --identifier app-logs"],
        &["0  match", "1  drift, or the resource does not exist, or --strict fails"],
    ))]
    Diff(Diff),
    /// Work out the patch that makes a resource match its declaration. Exits 1 if it must be replaced or cannot be changed
    #[command(after_help = help_without_verdict(
        &["plan AWS::Logs::LogGroup --desired logs.yaml --identifier app-logs --format patch"],
        &["0  nothing needs to change, or an update or a create can do it", "1  the resource must be replaced, no patch can do it, or --strict fails"],
    ))]
    Plan(Plan),
    /// Create or update a resource through Cloud Control, wait, and compare. It never deletes or replaces
    #[command(after_help = help(&["apply AWS::Logs::LogGroup --desired logs.yaml --identifier app-logs --yes"]))]
    Apply(Apply),
    /// Deploy, inspect or remove the service. --service names its stack [default: deploywatch]
    #[command(subcommand)]
    Service(service::Command),
    /// Deploy throwaway resources, and check that each gets the right verdict and signal
    #[command(after_help = help_without_verdict(
        &["selftest --yes --report selftest.json"],
        &["0  every check passed", "1  a check failed", "4  you declined"],
    ))]
    Selftest(service::Selftest),
    /// Check the credentials, the region, the permissions and the service. Exits 1 if something is wrong
    Doctor(service::Doctor),
    /// Try out the service's signals
    #[command(subcommand)]
    Signal(Signal),
    /// Retry the messages in the service's dead-letter queues, and the signals that it could not deliver
    Redrive,
    /// Print a shell's completions
    #[command(
        after_help = "Example:\n  deploywatch completions bash > ~/.local/share/bash-completion/completions/deploywatch"
    )]
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
}

#[derive(Debug, Subcommand)]
pub enum Signal {
    /// Have the service send a sample failure, marked as a test, to its topics and its bus
    #[command(after_help = help_without_verdict(
        &["signal test --label team=payments --service deploywatch"],
        &["0  every channel accepted the sample"],
    ))]
    Test(SignalTest),
}

#[derive(Debug, Args)]
pub struct SignalTest {
    /// Give the sample this label, to try out a subscriber's filter
    #[arg(long, value_name = "KEY=VALUE")]
    pub label: Vec<String>,
}

#[derive(Clone, Debug, Args)]
pub struct Targets {
    #[arg(value_name = "KIND TARGET", required_unless_present_any = ["file", "from"], help = targets_help())]
    pub words: Vec<String>,
    /// Take each target in each of these regions
    #[arg(long, value_delimiter = ',', value_name = "A,B")]
    pub regions: Option<Vec<String>>,
    /// Read more targets from a JSON or YAML list. Use - for standard input
    #[arg(long)]
    pub file: Option<PathBuf>,
    /// Take the stacks from a CDK cloud assembly, such as cdk.out, or from a samconfig.toml. `run` also takes a Terraform plan, its JSON, or Terragrunt's folder of them
    #[arg(long, value_name = "PATH")]
    pub from: Option<PathBuf>,
    /// The environment to read in samconfig.toml [default: that of the command, or else `default`]
    #[arg(long, value_name = "NAME", requires = "from")]
    pub config_env: Option<String>,
    /// Look only at the account's own stack sets, and not at those of its organization
    #[arg(long, value_parser = ["self"], ignore_case = true)]
    pub call_as: Option<String>,
    /// Take only the stacks that have this tag
    #[arg(long, value_name = "KEY=VALUE")]
    pub tag: Vec<String>,
}

#[derive(Debug, Default, Args)]
#[command(next_help_heading = "Which operation [default: the running one, else the latest]")]
pub struct Selector {
    /// The operations that began at or after this time: RFC 3339, epoch seconds, a date (UTC), or an age like 10m
    #[arg(long, value_name = "TIME", conflicts_with = "operation")]
    pub since: Option<String>,
    /// Wait for the operation with this id or client request token. For an ECS service, give a deployment's ARN or ecs-svc/ID. For a provisioned product, give the record id
    #[arg(long, value_name = "ID")]
    pub operation: Option<String>,
}

#[derive(Debug, Default, Args)]
#[command(next_help_heading = "When to stop")]
pub struct Terms {
    /// Wait for a delete. It also passes if the resource is known to have existed, and is gone
    #[arg(long = "for", value_parser = ["delete"])]
    pub goal: Option<String>,
    /// If no operation begins within the grace, pass if the existing resource is healthy [default for run]
    #[arg(long)]
    pub allow_unchanged: bool,
    /// If no operation begins within the grace, exit 5 [default for --since and --operation]
    #[arg(long, conflicts_with = "allow_unchanged")]
    pub require_change: bool,
    /// How long to wait for a further operation before a success is final [default: the longest pause that one deploy can have]
    #[arg(long, value_name = "DURATION")]
    pub quiet_for: Option<String>,
    /// Stop waiting as soon as a certificate's validation records are all known
    #[arg(long, value_parser = ["records-ready", "settled"])]
    pub until: Option<String>,
    /// Give up after this long, with exit 6 [default: none]
    #[arg(long, value_name = "DURATION")]
    pub timeout: Option<String>,
    /// The grace: how long to wait for a matching operation to appear [default: 2m; for run, 10s]
    #[arg(long, value_name = "DURATION")]
    pub grace: Option<String>,
    /// Exit as soon as failure is certain
    #[arg(long)]
    pub fail_fast: bool,
    /// Exit 0 if at most this many accounts or instances failed
    #[arg(long, value_name = "N|N%")]
    pub max_failed: Option<String>,
    /// Do not count failures in these accounts
    #[arg(long, value_delimiter = ',', value_name = "ID")]
    pub ignore_account: Vec<String>,
    /// Give one verdict on all the targets. The service records and signals it under this name
    #[arg(long, value_name = "NAME", help_heading = "Whose it is")]
    pub release: Option<String>,
    /// Add this label to the reports and the signals. In GitHub Actions, GitLab CI and CodeBuild, commit and run_url are added
    #[arg(long, value_name = "KEY=VALUE", help_heading = "Whose it is")]
    pub label: Vec<String>,
}

#[derive(Debug, Args)]
pub struct Watch {
    #[command(flatten)]
    pub targets: Targets,
    #[command(flatten)]
    pub selector: Selector,
    #[command(flatten)]
    pub terms: Terms,
}

#[derive(Debug, Args)]
pub struct Wait {
    /// After a success, compare a request's resource or a stack set's instances with this file
    #[arg(long, value_name = "FILE")]
    pub verify: Option<PathBuf>,
    #[command(flatten)]
    pub values: Parameters,
    #[command(flatten)]
    pub failed: Failed,
    #[command(flatten)]
    pub logs: Logs,
    #[command(flatten)]
    pub watch: Watch,
    #[command(flatten)]
    pub certificates: Certificates,
}

/// The command of `run` can give the targets.
fn with_optional_targets(argument: Arg) -> Arg {
    if argument.get_id() == "words" { argument.required_unless_present("command") } else { argument }
}

#[derive(Debug, Args)]
#[command(mut_args = with_optional_targets)]
pub struct Run {
    /// After a success, compare a stack set's instances with this file
    #[arg(long, value_name = "FILE")]
    pub verify: Option<PathBuf>,
    #[command(flatten)]
    pub values: Parameters,
    #[command(flatten)]
    pub failed: Failed,
    #[command(flatten)]
    pub logs: Logs,
    #[command(flatten)]
    pub targets: Targets,
    /// The deploy command. It is run without a shell
    #[arg(last = true, required = true)]
    pub command: Vec<OsString>,
    #[command(flatten)]
    pub terms: Terms,
    #[command(flatten)]
    pub terraform: Terraform,
}

#[derive(Debug, Args)]
pub struct Parameters {
    /// The value of a template's parameter. Repeat it for several
    #[arg(long, value_name = "KEY=VALUE")]
    pub parameter: Vec<String>,
    /// A file with the values of a template's parameters
    #[arg(long, value_name = "FILE")]
    pub parameters: Option<PathBuf>,
}

#[derive(Debug, Args)]
pub struct Declaration {
    /// A resource type, such as AWS::Logs::LogGroup
    #[arg(value_name = "TYPE")]
    pub type_name: String,
    /// A JSON or YAML file with the declared properties. Use - for standard input
    #[arg(long, value_name = "FILE")]
    pub desired: PathBuf,
    /// The type's schema [default: the registry's, cached for a day]
    #[arg(long, value_name = "FILE")]
    pub schema: Option<PathBuf>,
    /// The resource to take from a template that has several of the type
    #[arg(long, value_name = "NAME")]
    pub logical_id: Option<String>,
    #[command(flatten)]
    pub values: Parameters,
    /// Do not compare this property, such as /DesiredCount or /Rules/*/Priority. Repeat it for several
    #[arg(long, value_name = "PATH")]
    pub ignore: Vec<String>,
    /// A file with rules of your own for what AWS respells, adds or omits
    #[arg(long, value_name = "FILE")]
    pub rules: Option<PathBuf>,
}

#[derive(Debug, Args)]
#[group(multiple = false)]
pub struct ReadBack {
    /// Read the resource with this identifier [default: the one that the declaration gives]
    #[arg(long, value_name = "ID")]
    pub identifier: Option<String>,
    /// Take the resource's actual properties from this file, instead of reading them from AWS
    #[arg(long, value_name = "FILE")]
    pub actual: Option<PathBuf>,
}

#[derive(Debug, Args)]
pub struct Diff {
    #[command(flatten)]
    pub declaration: Declaration,
    #[command(flatten)]
    pub read_back: ReadBack,
    /// Exit 1 if a declared value could not be checked
    #[arg(long)]
    pub strict: bool,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
pub enum Format {
    Text,
    /// The whole plan as JSON. Its patch can contain secrets
    Json,
    /// The patch alone, for `aws cloudcontrol update-resource`
    Patch,
}

#[derive(Debug, Args)]
pub struct Plan {
    #[command(flatten)]
    pub diff: Diff,
    /// A file with the properties that were declared last time, to find changed secrets and removed properties
    #[arg(long, value_name = "FILE")]
    pub previous: Option<PathBuf>,
    /// How to print the plan. `patch` prints only the JSON Patch
    #[arg(long)]
    pub format: Option<Format>,
}

#[derive(Debug, Args)]
pub struct Apply {
    #[command(flatten)]
    pub declaration: Declaration,
    /// Update the resource with this identifier [default: create one]
    #[arg(long, value_name = "ID")]
    pub identifier: Option<String>,
    /// A file with the properties that were declared last time, to find changed secrets and removed properties
    #[arg(long, value_name = "FILE", requires = "identifier")]
    pub previous: Option<PathBuf>,
    /// Update the resource although this stack owns it. The stack then drifts, and its next update may undo the change
    #[arg(long, value_name = "STACK")]
    pub allow_stack_drift: Option<String>,
    /// Do not ask for confirmation
    #[arg(long)]
    pub yes: bool,
    /// Stop waiting after this long, with exit 6 [default: none]
    #[arg(long, value_name = "DURATION")]
    pub timeout: Option<String>,
}

#[derive(Debug, Args)]
#[command(mut_args = inspect::with_records)]
pub struct Status {
    #[command(flatten)]
    pub failed: Failed,
    #[command(flatten)]
    pub targets: Targets,
    #[command(flatten)]
    pub certificates: Certificates,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
pub enum RecordFormat {
    Table,
    /// Lines of a zone file
    Zone,
    /// A change batch for `aws route53 change-resource-record-sets`
    Route53,
}

#[derive(Debug, Args)]
#[command(next_help_heading = "Certificates")]
pub struct Certificates {
    /// Print only the validation records, in this form
    #[arg(long, value_name = "FORMAT", conflicts_with = "failed")]
    pub records: Option<RecordFormat>,
    /// Look the validation records up in DNS, and say which is missing or wrong, and whether a CAA record forbids Amazon
    #[arg(long)]
    pub check_dns: bool,
    /// The DNS server to ask [default: the system's]
    #[arg(long, value_name = "ADDRESS", requires = "check_dns")]
    pub resolver: Option<String>,
}
