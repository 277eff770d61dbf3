//! Finds out whose credentials these are, and sets up the engine in process or the way to the service.

use std::sync::Arc;
use std::time::Duration;

use deploywatch_aws::{Connection, Login, Session};
use deploywatch_core::{Place, Question};

use crate::args::Global;
use crate::stop::Stop;

/// How long a command that does not wait puts up with a failing AWS.
pub const PATIENCE: Duration = Duration::from_secs(20);

/// A session in the region of the flags, of the environment, or else of the first target.
pub async fn session(global: &Global, questions: &[Question]) -> Result<Session, Stop> {
    global.region.as_deref().map(Place::region).transpose().map_err(|error| error.to_string())?;
    let regions: Vec<Option<String>> = questions.iter().map(|question| question.parse_target().ok()?.region).collect();
    let service_region =
        global.service().and_then(|service| Some(deploywatch_core::Arn::parse(service)?.region.to_owned()));
    let fallback =
        regions.iter().cloned().collect::<Option<Vec<_>>>().and_then(|all| all.into_iter().next().or(service_region));
    let login = Login {
        region: global.region.clone(),
        fallback_region: fallback,
        profile: global.profile.clone(),
        role_arn: global.role_arn.clone(),
        external_id: None,
    };
    let session = Session::load(&login).await;
    let region = session.region().ok_or("no region is set: give --region, or set AWS_REGION")?;
    Place::region(region).map_err(|error| error.to_string())?;
    Ok(session)
}

pub async fn open(global: &Global, session: Session, patience: Duration) -> Result<Arc<Connection>, Stop> {
    let member_role = global.member_role.as_deref().filter(|role| !role.is_empty());
    Ok(Arc::new(Connection::open(session, global.service(), member_role, patience).await?))
}

/// For the commands that only a deployed service can answer.
pub async fn to_service(global: &Global, command: &str) -> Result<Arc<Connection>, Stop> {
    global.service().ok_or_else(|| format!("{command} needs a service: give --service, or set DEPLOYWATCH_SERVICE"))?;
    open(global, session(global, &[]).await?, PATIENCE).await
}
