//! What the arguments of `status`, `why` and `history` name: targets, a release, or one deployment by its id.

use std::sync::Arc;

use deploywatch_aws::Connection;
use deploywatch_core::kinds::Target;
use deploywatch_core::waiter::{Ask, Question};
use deploywatch_core::{Deployment, Exit, Kind, Resource};
use deploywatch_engine::records::SHORTEST_ID;

use crate::args::{Global, Selector, Targets, Terms};
use crate::destination::Destination;
use crate::stop::Stop;
use crate::wait::{self, Prepared};
use crate::{connect, targets};

/// What only the service's records can show.
pub enum Recorded {
    /// The deployment with the id that was given, if there is one.
    Id(Option<Box<Deployment>>),
    Release(Resource),
}

/// Connects to the service and finds what `targets` names, if that is an id or `release NAME`.
pub async fn recorded(global: &Global, targets: &Targets) -> Result<Option<(Arc<Connection>, Recorded)>, Stop> {
    Ok(match targets.words.as_slice() {
        _ if targets.file.is_some() || targets.from.is_some() => None,
        [kind, name] if kind == Kind::Release.as_str() => {
            let target = Target::parse(Kind::Release, name).map_err(|error| error.to_string())?;
            let connection = connect::to_service(global, "finding a release by its name").await?;
            let resource = target.at(connect::place(global, &connection.home)?);
            Some((connection, Recorded::Release(resource)))
        }
        [word] if !word.starts_with("arn:") => {
            let usage = || format!("give a kind and a target, an ARN, or a deployment's id, not just {word:?}");
            let id = as_id(word).ok_or_else(usage)?;
            let connection = connect::to_service(global, "finding a deployment by its id").await?;
            let mut found = connection.client.with_id(id).await?.into_iter();
            let deployment = match (found.next(), found.next()) {
                (None, _) => None,
                (Some((id, resource)), None) => connection.client.deployment(&resource, &id).await?,
                _ => {
                    return Err(format!("several deployments have an id that begins with {id}: give more of it").into());
                }
            };
            Some((connection, Recorded::Id(deployment.map(Box::new))))
        }
        _ => None,
    })
}

/// The deployment's id in a word that is one, begins one, or is a `signal_id`.
fn as_id(word: &str) -> Option<&str> {
    let id = word.split_once(':').map_or(word, |(id, _)| id);
    (id.len() >= SHORTEST_ID && id.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f'))).then_some(id)
}

/// The questions of a command that only looks. So it neither labels a deployment nor causes a release's signal.
pub async fn questions(global: &Global, targets: &Targets) -> Result<(Global, Vec<Question>), Stop> {
    let global = Destination::find(global, targets, &[]).await?.into_global();
    let mut questions = targets::questions(&global, targets, &Selector::default(), &Terms::default(), None)?;
    questions.iter_mut().for_each(|question| (question.labels, question.release) = Default::default());
    Ok((global, questions))
}

/// The resources that some targets name.
pub struct Resources {
    pub connection: Arc<Connection>,
    /// A question about each, with its exit if a pattern has matched it.
    pub asks: Vec<(Ask, Option<Exit>)>,
    /// Whether the arguments can name several resources.
    pub combined: bool,
}

/// Connects, and finds the resources. A pattern takes a look at all that it matches.
pub async fn resources(global: &Global, targets: &Targets) -> Result<Resources, Stop> {
    let (global, questions) = questions(global, targets).await?;
    let cannot_observe = |error: Option<&String>| Stop::CannotObserve(error.cloned().unwrap_or_default());
    let Prepared { connection, asks } = wait::prepare(&global, &questions, connect::RETRY_FOR)
        .await?
        .map_err(|verdict| cannot_observe(verdict.worst().and_then(|worst| worst.report.error.as_ref())))?;
    let asks: Vec<Ask> = asks.into_iter().map(Ask::at_once).collect();
    if !targets::is_release(&questions) {
        let combined = targets.combined(asks.len());
        return Ok(Resources { connection, asks: asks.into_iter().map(|ask| (ask, None)).collect(), combined });
    }
    let mut members = Vec::new();
    for release in asks.into_iter().map(Connection::registration) {
        let answer = connection.client.wait(&release, &|_| {}).await;
        if answer.exit == Exit::CannotObserve {
            return Err(cannot_observe(answer.report.error.as_ref()));
        }
        members.extend(connection.client.members(&release.id).await?);
    }
    let asks = members.iter().map(|member| (Ask::new(member.report.resource()).at_once(), Some(member.exit)));
    Ok(Resources { connection, asks: asks.collect(), combined: true })
}
