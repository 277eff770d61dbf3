//! The arguments about a Terraform plan.

use std::path::PathBuf;

use clap::Args;

#[derive(Debug, Args)]
#[command(next_help_heading = "Terraform")]
pub struct Terraform {
    /// The program that reads the plan and the state, if the command does not name it
    #[arg(long = "terraform", value_name = "PROGRAM")]
    pub program: Option<String>,
    /// The folder that this program works in
    #[arg(long, value_name = "DIR", requires = "program")]
    pub chdir: Option<String>,
    /// Let the plan replace this tainted resource, although it is healthy
    #[arg(long, value_name = "ADDRESS")]
    pub allow_replace: Vec<String>,
}

#[derive(Debug, Args)]
pub struct Check {
    /// A saved plan, its JSON, or Terragrunt's folder of them. Use - for JSON on standard input
    pub plan: PathBuf,
    #[command(flatten)]
    pub terraform: Terraform,
}
