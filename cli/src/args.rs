//! The command line.

use std::ffi::OsString;
use std::path::PathBuf;

use clap::{Args, Parser, Subcommand, ValueEnum};
use deploywatch_core::Kind;

const EXIT_CODES: &str = "\
Exit codes:
  0  succeeded                 5  nothing matched within the grace
  1  failed                    6  unsettled: timed out or expired
  2  bad usage or input        7  cannot observe
  3  failed in some accounts   8  succeeded, but --verify found drift
  4  cancelled or superseded";

/// Examples, and then the exit codes of a wait.
fn help(examples: &[&str]) -> String {
    help_with_exits(examples, EXIT_CODES)
}

/// Examples, and then the exit codes of a command that gives no deployment's verdict.
fn help_without_verdict(examples: &[&str], own_exits: &[&str]) -> String {
    let exits: String = own_exits.iter().map(|exit| format!("  {exit}\n")).collect();
    help_with_exits(examples, &format!("Exit codes:\n{exits}  2  bad usage or input\n  7  AWS could not be read"))
}

fn help_with_exits(examples: &[&str], exits: &str) -> String {
    let examples: String = examples.iter().map(|example| format!("  deploywatch {example}\n")).collect();
    format!("Examples:\n{examples}\n{exits}")
}

fn targets_help() -> String {
    format!("A kind ({}), then names or ARNs. An ARN needs no kind", Kind::ALL.map(Kind::as_str).join(", "))
}

/// Tells a deploy tool the truth about an AWS deployment: whether it is over, how it ended, and why
#[derive(Debug, Parser)]
#[command(name = "deploywatch", version, max_term_width = 110, after_help = help(&[
    "run stack billing -- aws cloudformation deploy --stack-name billing --template-file t.yaml",
    "wait org-pack cis --since 10m",
    "wait arn:aws:acm:eu-west-1:111122223333:certificate/0a1b --until records-ready",
]))]
pub struct Cli {
    #[command(flatten)]
    pub global: Global,
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Debug, Args)]
#[command(next_help_heading = "Global options")]
pub struct Global {
    /// The target's region
    #[arg(long, global = true)]
    pub region: Option<String>,
    /// The target's account [default: that of the credentials]
    #[arg(long, global = true, value_name = "ID")]
    pub account: Option<String>,
    /// A profile of the AWS configuration files
    #[arg(long, global = true)]
    pub profile: Option<String>,
    /// Assume this role first. Targets are then in its account, unless --account says otherwise
    #[arg(long, global = true, value_name = "ARN")]
    pub role_arn: Option<String>,
    /// The role to assume in a target's account, where that is not the credentials' own
    #[arg(long, global = true, value_name = "NAME", env = "DEPLOYWATCH_MEMBER_ROLE")]
    pub member_role: Option<String>,
    /// The stack of a deployed service. Without one, AWS is read from here
    #[arg(long, global = true, value_name = "NAME-OR-ARN", env = "DEPLOYWATCH_SERVICE")]
    pub service: Option<String>,
    /// Assume this role only to reach the service. Targets stay in the account of your own credentials
    #[arg(long, global = true, value_name = "ARN", env = "DEPLOYWATCH_SERVICE_ROLE")]
    pub service_role: Option<String>,
    /// Print the result as JSON
    #[arg(long, global = true)]
    pub json: bool,
}

impl Global {
    /// An empty variable means no service.
    pub fn service(&self) -> Option<&str> {
        self.service.as_deref().filter(|service| !service.is_empty())
    }
}

#[derive(Debug, Subcommand)]
pub enum Command {
    /// Wait for a deployment's verdict
    #[command(after_help = help(&[
        "wait stack billing --since 10m --fail-fast",
        "wait stack-set network --operation 8d2c4e71 --max-failed 1%",
        "wait pack baseline --for delete --regions us-east-1,eu-west-1",
    ]))]
    Wait(Wait),
    /// Run a deploy command, then wait for what it began
    #[command(after_help = help(&["run org-pack cis --regions us-east-1,eu-west-1 -- terraform apply"]))]
    Run(Run),
    /// Have the service track and signal a deployment, and exit
    #[command(after_help = help_without_verdict(&["watch pack baseline --since 5m --service deploywatch"], &["0  the service is watching"]))]
    Watch(Watch),
    /// Say how the latest deployment stands, without waiting
    #[command(after_help = help(&["status stack-set network --json"]))]
    Status(Status),
    /// List the service's deployments, the newest first. --account and --region narrow the list
    #[command(after_help = help_without_verdict(&["list --state failed,partially_failed --since 1d"], &["0  listed"]))]
    List(List),
    /// Show a resource's deployments, or one deployment's transitions
    #[command(after_help = help_without_verdict(
        &["history stack billing", "history org-pack cis --id c48b1853 --html cis.html"],
        &["0  shown", "5  no such deployment is recorded"],
    ))]
    History(History),
    /// Compare a resource with what was declared, by meaning. Exits 0 on a match and 1 on drift
    #[command(after_help = help_without_verdict(
        &["diff AWS::Logs::LogGroup --desired logs.yaml --identifier app-logs"],
        &["0  match", "1  drift"],
    ))]
    Diff(Diff),
    /// Work out the update that Cloud Control will accept. Exits 1 if there is none
    #[command(after_help = help_without_verdict(
        &["plan AWS::Logs::LogGroup --desired logs.yaml --identifier app-logs --format patch"],
        &["0  nothing needs to change, or an update can do it", "1  it must be replaced, or no patch can pass"],
    ))]
    Plan(Plan),
    /// Create or update a resource through Cloud Control, wait, and compare. It never deletes or replaces
    #[command(after_help = help(&["apply AWS::Logs::LogGroup --desired logs.yaml --identifier app-logs --yes"]))]
    Apply(Apply),
    /// Check the credentials, the region, the permissions and the service. Exits 1 if something is wrong
    Doctor,
    /// Replay the service's dead letters, and the signals that it gave up on
    Redrive,
    /// Print a shell's completions
    #[command(
        after_help = "Example:\n  deploywatch completions bash > ~/.local/share/bash-completion/completions/deploywatch"
    )]
    Completions { shell: clap_complete::Shell },
}

#[derive(Debug, Args)]
pub struct Targets {
    #[arg(value_name = "KIND TARGET", required_unless_present = "file", help = targets_help())]
    pub words: Vec<String>,
    /// Each target in each of these regions
    #[arg(long, value_delimiter = ',', value_name = "A,B")]
    pub regions: Option<Vec<String>>,
    /// More targets, from a JSON or YAML list; - is standard input
    #[arg(long)]
    pub file: Option<PathBuf>,
}

#[derive(Debug, Default, Args)]
#[command(next_help_heading = "Which operation [default: the running one, else the latest]")]
pub struct Selector {
    /// The first begun at or after this time: RFC 3339, epoch seconds, a date (UTC), or an age like 10m
    #[arg(long, value_name = "TIME", conflicts_with = "operation")]
    pub since: Option<String>,
    /// The stack or stack set operation with this id or client request token
    #[arg(long, value_name = "ID")]
    pub operation: Option<String>,
}

#[derive(Debug, Default, Args)]
#[command(next_help_heading = "When to stop")]
pub struct Terms {
    /// Wait for a delete; absence is then success
    #[arg(long = "for", value_parser = ["delete"])]
    pub goal: Option<String>,
    /// If nothing begins within the grace, judge what stands [default for run]
    #[arg(long)]
    pub allow_unchanged: bool,
    /// If nothing begins within the grace, exit 5 [default for wait]
    #[arg(long, conflicts_with = "allow_unchanged")]
    pub require_change: bool,
    /// How long nothing new must begin before a success is final [default: as long as the same deploy could need]
    #[arg(long, value_name = "DURATION")]
    pub quiet_for: Option<String>,
    /// End once a certificate's validation records are all known
    #[arg(long, value_parser = ["records-ready", "settled"])]
    pub until: Option<String>,
    /// Give up after this long, with exit 6 [default: none]
    #[arg(long, value_name = "DURATION")]
    pub timeout: Option<String>,
    /// How long to look for an operation that matches [default: 2m; for run, 10s]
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
    pub watch: Watch,
    #[command(flatten)]
    pub certificates: Certificates,
}

#[derive(Debug, Args)]
pub struct Run {
    /// After a success, compare a stack set's instances with this file
    #[arg(long, value_name = "FILE")]
    pub verify: Option<PathBuf>,
    #[command(flatten)]
    pub targets: Targets,
    /// The deploy command. It is run without a shell
    #[arg(last = true, required = true)]
    pub command: Vec<OsString>,
    #[command(flatten)]
    pub terms: Terms,
}

#[derive(Debug, Args)]
pub struct Declaration {
    /// A resource type, such as AWS::Logs::LogGroup
    #[arg(value_name = "TYPE")]
    pub type_name: String,
    /// The declared properties, in JSON or YAML; - is standard input
    #[arg(long, value_name = "FILE")]
    pub desired: PathBuf,
    /// The type's schema [default: the registry's, cached for a day]
    #[arg(long, value_name = "FILE")]
    pub schema: Option<PathBuf>,
}

#[derive(Debug, Args)]
#[group(required = true, multiple = false)]
pub struct ReadBack {
    /// Read the resource with this identifier
    #[arg(long, value_name = "ID")]
    pub identifier: Option<String>,
    /// Take the read-back from a file
    #[arg(long, value_name = "FILE")]
    pub actual: Option<PathBuf>,
}

#[derive(Debug, Args)]
pub struct Diff {
    #[command(flatten)]
    pub declaration: Declaration,
    #[command(flatten)]
    pub read_back: ReadBack,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
pub enum Format {
    Text,
    /// The plan, with any secrets that its patch holds
    Json,
    /// The patch alone, for `aws cloudcontrol update-resource`
    Patch,
}

#[derive(Debug, Args)]
pub struct Plan {
    #[command(flatten)]
    pub diff: Diff,
    /// What was declared last time, to find changed secrets and dropped properties
    #[arg(long, value_name = "FILE")]
    pub previous: Option<PathBuf>,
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
    /// What was declared last time, to find changed secrets and dropped properties
    #[arg(long, value_name = "FILE", requires = "identifier")]
    pub previous: Option<PathBuf>,
    /// Do not ask first
    #[arg(long)]
    pub yes: bool,
    /// Stop waiting after this long, with exit 6 [default: none]
    #[arg(long, value_name = "DURATION")]
    pub timeout: Option<String>,
}

#[derive(Debug, Args)]
pub struct Status {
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
    #[arg(long, value_name = "FORMAT")]
    pub records: Option<RecordFormat>,
    /// Say which record is missing or wrong, and whether CAA forbids Amazon
    #[arg(long)]
    pub check_dns: bool,
    /// The DNS server to ask [default: the system's]
    #[arg(long, value_name = "ADDRESS", requires = "check_dns")]
    pub resolver: Option<String>,
}

#[derive(Debug, Args)]
pub struct List {
    /// Only these kinds
    #[arg(long, value_delimiter = ',')]
    pub kind: Vec<String>,
    /// Only these states; running stands for every state that is not final
    #[arg(long, value_delimiter = ',')]
    pub state: Vec<String>,
    /// Only those begun since this time or age
    #[arg(long, value_name = "TIME")]
    pub since: Option<String>,
    /// The size of a page
    #[arg(long, default_value_t = 50, value_parser = clap::value_parser!(u16).range(1..=1000))]
    pub limit: u16,
    /// Go on from the page that printed this token
    #[arg(long, value_name = "TOKEN")]
    pub next: Option<String>,
}

#[derive(Debug, Args)]
pub struct History {
    /// A kind and a name, or an ARN
    #[arg(value_name = "KIND TARGET", required = true)]
    pub words: Vec<String>,
    /// Only the deployment whose id begins so, with its transitions
    #[arg(long)]
    pub id: Option<String>,
    /// Write a page with a timeline of the resources or accounts
    #[arg(long, value_name = "FILE")]
    pub html: Option<PathBuf>,
}
