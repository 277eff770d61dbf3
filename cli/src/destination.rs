//! Finds the account and region to which a deploy tool deploys, from its flags, its files and the environment that it
//! inherits. It refuses a command that visibly names another place than deploywatch was given.

use std::ffi::OsString;

use deploywatch_aws::retry::persist;
use deploywatch_aws::{Connection, Login, Session};
use deploywatch_commands::{CommandLine, Deploy, Given, Tool, Watch, arrange};
use deploywatch_core::Place;
use deploywatch_core::waiter::Question;

use crate::args::{Global, Targets};
use crate::connect::ANY_REGION;
use crate::stop::Stop;
use crate::{connect, from};

pub struct Destination {
    /// deploywatch's own flags, with the tool's profile if they name no credentials.
    pub global: Global,
    pub line: Option<CommandLine>,
    pub deploy: Option<Deploy>,
    /// The regions of deploywatch's own flags.
    regions: Vec<String>,
    /// Whether deploywatch's own flags name credentials.
    has_credentials: bool,
    /// The tool's region. Without one, its environment is no place.
    pub region: Option<String>,
    credentials: Credentials,
}

/// The credentials that the tool deploys with.
enum Credentials {
    /// They are deploywatch's own.
    Same,
    Other {
        account: String,
        session: Box<Session>,
    },
    /// Its environment has none.
    None,
}

fn conflict(what: &str, theirs: &str, ours: &str) -> Stop {
    format!("the command deploys to {what} {theirs}, but deploywatch was given {ours}: name one place for both").into()
}

impl Destination {
    /// `command` is that of `run`. Without one, only SAM's file can name a place.
    pub async fn find(global: &Global, targets: &Targets, command: &[OsString]) -> Result<Self, Stop> {
        let line = CommandLine::read(command);
        let from::ToolSettings { deploy, region, profile } = from::tool_settings(targets, line.as_ref(), command)?;
        let regions: Vec<String> =
            global.region.iter().chain(targets.regions.iter().flatten()).map(|each| each.trim().into()).collect();
        let is_elsewhere = |theirs: &&String| deploy.is_some() && !regions.is_empty() && !regions.contains(theirs);
        if let Some(theirs) = region.as_ref().filter(is_elsewhere) {
            return Err(conflict("the region", theirs, &regions.join(",")));
        }
        let has_credentials = global.profile.is_some() || global.role_arn.is_some();
        let mut global = Global { fallback_region: region.clone(), ..global.clone() };
        // A service is reached with the caller's usual credentials, and reads the tool's account by itself.
        if deploy.is_some() && !has_credentials && global.service().is_none() {
            global.profile.clone_from(&profile);
        }
        let mut found = Self { global, line, deploy, regions, has_credentials, region, credentials: Credentials::Same };
        if !command.is_empty() || profile.is_some() {
            found.log_in(profile).await?;
        }
        Ok(found)
    }

    /// Completes the tool's region and account from its profile, or else from the environment.
    async fn log_in(&mut self, profile: Option<String>) -> Result<(), Stop> {
        let fallback_region = self.regions.first().cloned().or(Some(ANY_REGION.into()));
        let login =
            Login { region: self.region.clone(), fallback_region, profile: profile.clone(), ..Login::default() };
        let (session, global) = (Session::load(&login).await?, &self.global);
        self.region = self.region.take().or(session.usual_region.clone()).filter(|own| Place::region(own).is_ok());
        let is_same = global.profile == profile && global.role_arn.is_none();
        let is_named = profile.is_some() && self.deploy.is_some();
        if is_same && !(is_named && global.account.is_some()) {
            return Ok(());
        }
        let account = match persist(connect::RETRY_FOR, || session.identity()).await {
            Ok(identity) => identity.account,
            Err(error) if profile.is_none() && !error.fault.is_temporary() => {
                self.credentials = Credentials::None;
                return Ok(());
            }
            Err(error) => return Err(Stop::CannotObserve(format!("cannot tell where the command deploys: {error}"))),
        };
        if let Some(ours) = self.own_account(&session).await?.filter(|ours| is_named && *ours != account) {
            return Err(conflict("the account", &format!("{account}, by its profile"), &ours));
        }
        self.credentials = Credentials::Other { account, session: session.into() };
        Ok(())
    }

    /// The account that deploywatch's `--account` or `--profile` names. A role may be given only to reach the service.
    async fn own_account(&self, theirs: &Session) -> Result<Option<String>, Stop> {
        let global = &self.global;
        if global.account.is_some() || global.profile.is_none() || global.role_arn.is_some() {
            return Ok(global.account.clone());
        }
        let session = connect::session_in(global, theirs.region().unwrap_or(ANY_REGION)).await?;
        Ok(Some(persist(connect::RETRY_FOR, || session.identity()).await?.account))
    }

    /// For a command that only waits: deploywatch's flags, pointed at the account of the profile in SAM's file.
    pub fn into_global(self) -> Global {
        match self.credentials {
            Credentials::Other { account, .. } => Global { account: Some(account), ..self.global },
            Credentials::Same | Credentials::None => self.global,
        }
    }

    /// Whether deploywatch itself reads AWS with the command's credentials, and so sees all that the command can deploy.
    pub fn shares_credentials(&self) -> bool {
        matches!(self.credentials, Credentials::Same)
            && self.global.service().is_none()
            && self.global.account.is_none()
    }

    /// Whether the command is known to deploy each of its targets in its own place.
    pub fn is_certain(&self) -> bool {
        self.deploy.as_ref().is_some_and(|deploy| matches!(deploy.tool, Tool::Aws | Tool::Sam))
    }

    /// The account of the tool's credentials. It also lets `connection` read that account with them.
    pub fn account(&self, connection: &Connection) -> Option<String> {
        match &self.credentials {
            Credentials::Same => Some(connection.home.account.clone()),
            Credentials::Other { account, session } => {
                connection.accounts.add_session(account, (**session).clone());
                Some(account.clone())
            }
            Credentials::None => None,
        }
    }

    /// Where to watch each question.
    pub fn watches(&self, questions: &[Question], connection: &Connection) -> Vec<Watch> {
        let place =
            self.account(connection).zip(self.region.clone()).map(|(account, region)| Place { account, region });
        let (account, has_credentials) = (self.global.account.as_deref(), self.has_credentials);
        let given = Given { account, regions: &self.regions, has_credentials };
        arrange(questions, (&connection.home, given), (place.as_ref(), self.deploy.as_ref()))
    }
}
