//! The `deploywatch` command. Progress goes to standard error, the result to standard output.

mod accounts;
mod args;
mod check_plan;
mod checks;
mod child;
mod confirm;
mod connect;
mod destination;
mod doctor;
mod failed;
mod filter;
mod from;
mod github;
mod history;
mod html;
mod input;
mod leftovers;
mod links;
mod list;
mod logs;
mod output;
mod records;
mod redrive;
mod relay;
mod resource_text;
mod resources;
mod resume;
mod run;
mod selftest;
mod sensitive;
mod service;
mod signal_test;
mod signals;
mod stats;
mod status;
mod stop;
mod subject;
mod suggest;
mod targets;
mod terminal;
mod terraform;
mod verdict;
mod verify;
mod view;
mod wait;
mod why;

use std::process::ExitCode;

use args::{Cli, Command, Global, Signal};
use clap::Parser;
use stop::Stop;

#[tokio::main(flavor = "current_thread")]
async fn main() -> ExitCode {
    let Cli { global, command } = Cli::parse();
    let ended: Result<u8, Stop> = dispatch(&global, &command).await;
    ExitCode::from(output::checked(ended.unwrap_or_else(|stop| stop.report(global.json))))
}

async fn dispatch(global: &Global, command: &Command) -> Result<u8, Stop> {
    let global = &accounts::with_account_id(global).await?;
    match command {
        Command::Wait(args) => wait::wait(global, args).await,
        Command::Run(args) => run::run(global, args).await,
        Command::Check(args) => check_plan::check(global, args).await,
        Command::Watch(args) => wait::watch(global, args).await,
        Command::Status(args) => status::status(global, args).await,
        Command::Why(args) => why::why(global, args).await,
        Command::Diff(args) => resources::diff(global, args).await,
        Command::Plan(args) => resources::plan(global, args).await,
        Command::Apply(args) => resources::apply(global, args).await,
        Command::List(args) => list::list(global, args).await,
        Command::Stats(args) => stats::stats(global, args).await,
        Command::History(args) => history::history(global, args).await,
        Command::Service(command) => service::run(global, command).await,
        Command::Selftest(args) => selftest::selftest(global, args).await,
        Command::Doctor(args) => doctor::doctor(global, args).await,
        Command::Signal(Signal::Test(args)) => signal_test::signal_test(global, args).await,
        Command::Redrive => redrive::redrive(global).await,
        Command::Completions { shell } => Ok(output::completions(*shell)),
    }
}
