//! `service deploy`, `status`, `destroy` and `package`.

mod deploy;
mod destroy;
mod members;
mod package;
mod status;
mod steps;

use crate::args::Global;
use crate::args::service::Command;
use crate::stop::Stop;

pub async fn run(global: &Global, command: &Command) -> Result<u8, Stop> {
    match command {
        Command::Deploy(args) => deploy::deploy(global, args).await,
        Command::Status => status::status(global).await,
        Command::Destroy(args) => destroy::destroy(global, args).await,
        Command::Package(args) => package::package(global, args).await,
    }
}
