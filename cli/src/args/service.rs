//! The arguments of the commands that install and check the service.

use std::path::PathBuf;

use clap::{Args, Subcommand};
use deploywatch_core::Place;
use deploywatch_install::code::Architecture;

use super::help_without_verdict;

const CHANGE_EXITS: &[&str] = &["0  done", "1  failed", "3  failed in some accounts", "4  you declined"];

fn parameter(text: &str) -> Result<(String, String), &'static str> {
    text.split_once('=').map(|(name, value)| (name.into(), value.into())).ok_or("write it as Name=Value")
}

pub fn architecture(text: &str) -> Result<Architecture, &'static str> {
    text.parse().map_err(|_| "the architecture is x86_64 or arm64")
}

#[derive(Debug, Subcommand)]
pub enum Command {
    /// Create or upgrade the service. It shows what will change, and asks first
    #[command(after_help = help_without_verdict(
        &[
            "service deploy --parameters 'TrackedNames=prod-*' RetentionDays=30",
            "service deploy --organization o-a1b2c3d4e5 --regions us-east-1,eu-west-1",
        ],
        CHANGE_EXITS,
    ))]
    Deploy(Deploy),
    /// Show the service's stack, parameters, outputs and triggers
    #[command(after_help = help_without_verdict(
        &["service status --json"],
        &["0  deployed, and every trigger is on", "1  the stack or a trigger needs attention", "5  not deployed"],
    ))]
    Status,
    /// Remove the service, its code and its member stacks. It shows what will go, and asks first
    #[command(after_help = help_without_verdict(&["service destroy --delete-table"], CHANGE_EXITS))]
    Destroy(Destroy),
    /// Upload the code, and write a template for `aws cloudformation deploy`
    #[command(after_help = help_without_verdict(
        &["service package --bucket my-artifacts --output deploywatch.yaml"],
        &["0  written"],
    ))]
    Package(Package),
}

#[derive(Debug, Args)]
pub struct Code {
    /// A folder with FUNCTION/bootstrap.zip for each function [default: those in the archive, beside this program]
    #[arg(long, value_name = "FOLDER")]
    pub zips: Option<PathBuf>,
    /// x86_64 or arm64 [default: that of the deployed service, else that of --zips, else x86_64]
    #[arg(long, value_parser = architecture)]
    pub architecture: Option<Architecture>,
}

#[derive(Debug, Args)]
pub struct Deploy {
    #[command(flatten)]
    pub code: Code,
    /// Parameters of the service's template. One that you leave out keeps its value
    #[arg(long, visible_alias = "parameter", value_name = "NAME=VALUE", num_args = 0.., value_parser = parameter)]
    pub parameters: Vec<(String, String)>,
    /// Watch this organization, and deploy the member template to all its accounts
    #[arg(long, value_name = "ID", requires = "regions")]
    pub organization: Option<String>,
    /// The regions to deploy the member template to
    #[arg(long, value_delimiter = ',', value_name = "A,B", requires = "organization", value_parser = Place::region)]
    pub regions: Vec<String>,
    /// Parameters of the member template
    #[arg(long, value_name = "NAME=VALUE", num_args = 1.., requires = "organization", value_parser = parameter)]
    pub member_parameters: Vec<(String, String)>,
    /// Update only the functions' code, and leave the stack as it is
    #[arg(long, conflicts_with_all = ["parameters", "organization"])]
    pub code_only: bool,
    /// Do not ask for confirmation
    #[arg(long)]
    pub yes: bool,
}

#[derive(Debug, Args)]
pub struct Destroy {
    /// Also delete the table, with every deployment's record. Without this, a later deploy uses the table again
    #[arg(long)]
    pub delete_table: bool,
    /// Do not ask for confirmation
    #[arg(long)]
    pub yes: bool,
}

#[derive(Debug, Args)]
pub struct Package {
    #[command(flatten)]
    pub code: Code,
    /// A bucket of yours, in the service's account and region, to upload the code to [default: the service's own]
    #[arg(long, value_name = "NAME")]
    pub bucket: Option<String>,
    /// Write the member template instead. It has no code, so this needs no credentials
    #[arg(long, conflicts_with_all = ["bucket", "zips", "architecture"])]
    pub member: bool,
    /// Write the template to this file [default: standard output]
    #[arg(long, value_name = "FILE")]
    pub output: Option<PathBuf>,
}

#[derive(Debug, Args)]
pub struct Selftest {
    /// Check only the verdicts that this process reads itself, and no service
    #[arg(long)]
    pub no_service: bool,
    /// Save the checks and AWS's answers to this file, with account ids replaced, for a bug report
    #[arg(long, value_name = "FILE")]
    pub report: Option<PathBuf>,
    /// Do not ask for confirmation
    #[arg(long)]
    pub yes: bool,
}

#[derive(Debug, Args)]
pub struct Doctor {
    /// Also check, for each watched account and region, that its events arrive and that the service can assume its role
    #[arg(long)]
    pub organization: bool,
    /// The regions to check [default: the service's, and every one from which an event has arrived]
    #[arg(long, value_delimiter = ',', value_name = "A,B", requires = "organization", value_parser = Place::region)]
    pub regions: Vec<String>,
}
