//! Finds out which account the credentials belong to, and connects to the service or starts an engine in process.

use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use deploywatch_aws::{Connection, Login, Route, Service, Session, retry};
use deploywatch_core::kinds::Target;
use deploywatch_core::prose::Tone;
use deploywatch_core::waiter::Question;
use deploywatch_core::{Arn, Kind, Place, ReadError};
use deploywatch_install::Site;

use crate::args::Global;
use crate::output;
use crate::stop::Stop;

/// How long a command that does not wait retries failing calls.
pub const RETRY_FOR: Duration = Duration::from_secs(20);

/// The region of a session that only asks who the caller is, if nothing else gives one.
pub const ANY_REGION: &str = "us-east-1";

/// How often a failure that is being retried is shown again.
const REMINDER: Duration = Duration::from_secs(30);

/// The account of `--account`, or else that of `home`, in the region of `home`.
pub fn place(global: &Global, home: &Place) -> Result<Place, String> {
    Place::new(global.account.as_ref().unwrap_or(&home.account), &home.region).map_err(|error| error.to_string())
}

/// Says that a call is being retried, so that no command is silent while AWS cannot be reached.
fn tell_of_retries() -> impl Fn(&ReadError) + Send + Sync {
    let told: Mutex<Option<Instant>> = Mutex::default();
    move |error| {
        let mut told = told.lock().unwrap_or_else(PoisonError::into_inner);
        if told.is_none_or(|told| told.elapsed() >= REMINDER) {
            *told = Some(Instant::now());
            output::note(Tone::Warning, &format!("trying again: {error}"));
        }
    }
}

/// Loads the AWS session. Its region comes from the flags, the environment, or else the first target.
pub async fn session(global: &Global, questions: &[Question]) -> Result<Session, Stop> {
    global.region.as_deref().map(Place::region).transpose().map_err(|error| error.to_string())?;
    let regions: Vec<Option<String>> = questions.iter().map(|question| question.parse_target().ok()?.region).collect();
    let service_region = global.service().and_then(|service| Some(Arn::parse(service)?.region.to_owned()));
    let fallback =
        regions.iter().cloned().collect::<Option<Vec<_>>>().and_then(|all| all.into_iter().next().or(service_region));
    retry::listen(tell_of_retries());
    let login = Login {
        region: global.region.clone(),
        fallback_region: fallback.or(global.fallback_region.clone()),
        profile: global.profile.clone(),
        role_arn: global.role_arn.clone(),
        external_id: None,
    };
    let session = Session::load(&login).await?;
    let region = session.region().ok_or("no region is set: give --region, or set AWS_REGION")?;
    Place::region(region).map_err(|error| error.to_string())?;
    Ok(session)
}

/// Like [`session`], in the region of a resource that is known already.
pub async fn session_in(global: &Global, region: &str) -> Result<Session, Stop> {
    session(&Global { region: Some(region.into()), ..global.clone() }, &[]).await
}

pub async fn open(global: &Global, session: Session, patience: Duration) -> Result<Arc<Connection>, Stop> {
    let service_role = global.service_role.as_deref().filter(|role| !role.is_empty());
    if let Some(role) = service_role.filter(|role| Arn::parse(role).is_none()) {
        return Err(format!("--service-role takes a role's ARN, not {role:?}").into());
    }
    let route = Route { service: global.service(), service_role, member_role: global.member_role() };
    Ok(Arc::new(Connection::open(session, route, patience).await?))
}

/// Connects to the service, for the commands that cannot work without one.
pub async fn to_service(global: &Global, command: &str) -> Result<Arc<Connection>, Stop> {
    global.service().ok_or_else(|| format!("{command} needs a service: give --service, or set DEPLOYWATCH_SERVICE"))?;
    open(global, session(global, &[]).await?, RETRY_FOR).await
}

/// Where a service that has been connected to is deployed.
pub fn site_of(service: &Service) -> Site {
    Site { session: service.session().clone(), place: service.place.clone(), name: service.name.clone() }
}

/// For the commands that change the service or its account: where the service is, and a connection that reads AWS in
/// process. They use the caller's own credentials, and never the service role.
pub async fn to_site(global: &Global) -> Result<(Site, Arc<Connection>), Stop> {
    let target = Target::parse(Kind::Stack, global.service().unwrap_or("deploywatch"));
    let target = target.map_err(|error| format!("the service: {error}"))?;
    let mut session = session(global, &[]).await?;
    if let Some(region) = &target.region {
        if let Some(given) = global.region.as_ref().filter(|given| *given != region) {
            return Err(format!("the service's ARN is in {region}, but {given} was given").into());
        }
        session = session.in_region(region);
    }
    let connection = Connection::open(session.clone(), Route::default(), RETRY_FOR).await?;
    let own = &connection.home.account;
    if let Some(other) = target.account.iter().chain(&global.account).find(|account| *account != own) {
        return Err(format!("your credentials are of account {own}, not {other}: give --profile or --role-arn").into());
    }
    Ok((Site { session, place: connection.home.clone(), name: target.name }, Arc::new(connection)))
}
