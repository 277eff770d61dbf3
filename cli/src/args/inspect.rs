//! The arguments of the commands that show deployments without waiting for one.

use std::path::PathBuf;

use clap::{Arg, Args, ValueEnum};
use deploywatch_engine::stats::Grouping;

use super::{Global, Targets};

#[derive(Clone, Copy, Debug, ValueEnum)]
pub enum FailedFormat {
    /// One account id a line
    Accounts,
    /// A header, and then one account and region a line
    Csv,
}

#[derive(Debug, Args)]
pub struct Failed {
    /// Print only the accounts that failed, however many there are. The rest goes to standard error
    #[arg(long, value_name = "FORMAT")]
    failed: Option<FailedFormat>,
}

impl Failed {
    pub fn format(&self, global: &Global) -> Result<Option<FailedFormat>, &'static str> {
        if self.failed.is_some() && global.json { Err("give --failed or --json, not both") } else { Ok(self.failed) }
    }
}

#[derive(Debug, Args)]
pub struct Logs {
    /// Print the last log lines of the container or custom resource that failed, on standard error. They can hold secrets
    #[arg(long)]
    pub logs: bool,
}

/// `status`, `why` and `history` also take a deployment that the service has recorded.
pub(super) fn with_records(argument: Arg) -> Arg {
    let help = "Targets as for `wait`, or `release NAME`, or a deployment's id from a signal or from `list`";
    if argument.get_id() == "words" { argument.value_name("KIND TARGET | ID").help(help) } else { argument }
}

#[derive(Debug, Args)]
#[command(mut_args = with_records)]
pub struct Why {
    #[command(flatten)]
    pub targets: Targets,
    /// Explain the latest deployment, even if it succeeded
    #[arg(long)]
    pub last: bool,
    #[command(flatten)]
    pub logs: Logs,
    #[command(flatten)]
    pub failed: Failed,
}

#[derive(Debug, Args)]
#[command(mut_args = with_records)]
pub struct History {
    #[command(flatten)]
    pub targets: Targets,
    /// Show only the deployment whose id begins with this, with its changes of state
    #[arg(long)]
    pub id: Option<String>,
    /// Write an HTML page with a timeline of the resources or accounts
    #[arg(long, value_name = "FILE")]
    pub html: Option<PathBuf>,
}

#[derive(Debug, Args)]
pub struct Filter {
    /// Take only the targets that match. In a pattern, * matches anything and a leading ! excludes
    #[arg(value_name = "PATTERN")]
    pub patterns: Vec<String>,
    /// Take only these kinds. `release` is one too
    #[arg(long, value_delimiter = ',')]
    pub kind: Vec<String>,
    /// Take only these states. `running` stands for every state that is not final
    #[arg(long, value_delimiter = ',')]
    pub state: Vec<String>,
    /// Take only the deployments that have this label
    #[arg(long, value_name = "KEY=VALUE")]
    pub label: Vec<String>,
    /// Take only the deployments that failed in one of these accounts
    #[arg(long, value_delimiter = ',', value_name = "ID")]
    pub failed_account: Vec<String>,
    /// Take only these regions
    #[arg(long, value_delimiter = ',', value_name = "A,B")]
    pub regions: Vec<String>,
    /// Take only the deployments that began since this time or age [default for stats: 30d]
    #[arg(long, value_name = "TIME")]
    pub since: Option<String>,
}

#[derive(Debug, Args)]
pub struct List {
    #[command(flatten)]
    pub filter: Filter,
    /// List only the deployments that have not ended
    #[arg(long, conflicts_with = "still_failing")]
    pub active: bool,
    /// List only each resource's last failure, if no deployment of it has succeeded since
    #[arg(long)]
    pub still_failing: bool,
    /// Without the service, read every account of the organization, through --member-role
    #[arg(long)]
    pub organization: bool,
    /// Keep the list current until interrupted. Without a terminal, print a line for each change
    #[arg(long, conflicts_with = "next")]
    pub follow: bool,
    /// How many deployments to show on one page [default: 50, and all without the service]
    #[arg(long, value_parser = clap::value_parser!(u16).range(1..=1000))]
    pub limit: Option<u16>,
    /// Show the next page, given the token that the last page printed
    #[arg(long, value_name = "TOKEN")]
    pub next: Option<String>,
}

#[derive(Debug, Args)]
pub struct Stats {
    #[command(flatten)]
    pub filter: Filter,
    /// Group by team, account, kind, target or label:KEY. `team` is the label of that name
    #[arg(long, value_name = "GROUP", default_value = "kind")]
    pub by: Grouping,
    /// Print the groups as CSV
    #[arg(long)]
    pub csv: bool,
    /// Write an HTML page with charts
    #[arg(long, value_name = "FILE")]
    pub html: Option<PathBuf>,
}
