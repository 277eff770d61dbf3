//! The arguments of the commands that show deployments without waiting for one.

use std::path::PathBuf;

use clap::{Args, ValueEnum};

use super::Global;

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
pub struct Why {
    /// A kind and a name, an ARN, or a deployment's id from a signal or from `list`
    #[arg(value_name = "KIND TARGET | ID", required = true)]
    pub words: Vec<String>,
    #[command(flatten)]
    pub failed: Failed,
}

#[derive(Debug, Args)]
pub struct List {
    /// List only the targets that match. In a pattern, * matches anything and a leading ! excludes
    #[arg(value_name = "PATTERN")]
    pub patterns: Vec<String>,
    /// List only the deployments that have not ended
    #[arg(long, conflicts_with = "still_failing")]
    pub active: bool,
    /// List only each resource's last failure, if no deployment of it has succeeded since
    #[arg(long)]
    pub still_failing: bool,
    /// Keep the list current until interrupted. Without a terminal, print a line for each change
    #[arg(long, conflicts_with = "next")]
    pub follow: bool,
    /// List only these kinds. `release` is one too
    #[arg(long, value_delimiter = ',')]
    pub kind: Vec<String>,
    /// List only these states. `running` stands for every state that is not final
    #[arg(long, value_delimiter = ',')]
    pub state: Vec<String>,
    /// List only the deployments that have this label
    #[arg(long, value_name = "KEY=VALUE")]
    pub label: Vec<String>,
    /// List only the deployments that failed in one of these accounts
    #[arg(long, value_delimiter = ',', value_name = "ID")]
    pub failed_account: Vec<String>,
    /// Only deployments that began since this time or age
    #[arg(long, value_name = "TIME")]
    pub since: Option<String>,
    /// How many deployments to show on one page
    #[arg(long, default_value_t = 50, value_parser = clap::value_parser!(u16).range(1..=1000))]
    pub limit: u16,
    /// Show the next page, given the token that the last page printed
    #[arg(long, value_name = "TOKEN")]
    pub next: Option<String>,
}

#[derive(Debug, Args)]
pub struct History {
    /// A kind and a name, or an ARN. The kind may be `release`
    #[arg(value_name = "KIND TARGET", required = true)]
    pub words: Vec<String>,
    /// Show only the deployment whose id begins with this, with its changes of state
    #[arg(long)]
    pub id: Option<String>,
    /// Write an HTML page with a timeline of the resources or accounts
    #[arg(long, value_name = "FILE")]
    pub html: Option<PathBuf>,
}
