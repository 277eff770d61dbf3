//! Finds the deployment that `why` explains, and those around it.

use deploywatch_aws::Connection;
use deploywatch_core::kinds::{History, Target};
use deploywatch_core::waiter::{Answer, Ask};
use deploywatch_core::{Cause, Deployment, Kind, MemberRow, Outcome, Report, SKEW, Time};
use deploywatch_engine::records::Outline;

use crate::stop::Stop;

/// How many entries of the index are read for the deployments before one. Each deployment has up to two.
const EARLIER_ENTRIES: usize = 60;
/// The most members or resources whose own deployments are explained.
const MAX_INNER: usize = 3;

/// Which of a resource's deployments to explain.
#[derive(Clone, Copy)]
pub enum Choice {
    RunningOrFailed,
    Latest,
    /// One that began between these times. A failure comes before any other.
    Between(Time, Time),
}

pub struct Found {
    pub deployment: Deployment,
    /// The report on the resource's latest deployment, which may be the same.
    pub latest: Report,
    /// The deployments before it, the newest first.
    pub earlier: Vec<Outline>,
}

pub struct Search {
    pub found: Option<Found>,
    /// What the search of AWS's own history gave, if there was one.
    pub look: Option<Answer>,
}

impl Choice {
    /// Chooses among a resource's records, which are newest first.
    pub fn among(self, mut recorded: Vec<Deployment>) -> Option<Found> {
        let first = |wanted: &dyn Fn(&Deployment) -> bool| recorded.iter().position(wanted);
        let position = match self {
            Self::Latest => first(&|_| true),
            Self::RunningOrFailed => {
                first(&|each| !each.report.state.is_final()).or(first(&|each| each.report.state.is_failure()))
            }
            Self::Between(from, to) => {
                let is_within = |each: &Deployment| (from..=to).contains(&each.began());
                first(&|each| is_within(each) && each.report.state.is_failure())
                    .or(recorded.iter().rposition(is_within))
            }
        }?;
        let earlier = recorded.iter().skip(position + 1).map(|each| Outline::of(&each.report)).collect();
        Some(Found { latest: recorded.first()?.report.clone(), deployment: recorded.swap_remove(position), earlier })
    }
}

/// Has the latest deployment and the latest failure read from AWS, which records them. The records are then searched,
/// because they also have what AWS has since deleted or replaced.
pub async fn search(connection: &Connection, ask: Ask, choice: Choice) -> Result<Search, Stop> {
    let look = async |prefers_failure: bool| {
        connection.client.wait(&Connection::registration(Ask { prefers_failure, ..ask.clone() }), &|_| {}).await
    };
    // Only the question for a failure has the findings and the nested stacks of a running deployment read.
    let look = match choice {
        Choice::Latest => match look(false).await {
            latest if latest.report.state.is_final() || latest.report.error.is_some() => latest,
            _ => look(true).await,
        },
        Choice::RunningOrFailed | Choice::Between(..) => tokio::join!(look(true), look(false)).0,
    };
    let mut recorded = connection.client.history(&ask.resource).await?;
    recorded.retain(|each| ask.identity.is_none() || each.report.details.identifier == ask.identity);
    Ok(Search { found: choice.among(recorded), look: Some(look) })
}

/// Finds the deployments around a recorded one, with the same few reads however many there are.
pub async fn around(connection: &Connection, deployment: Deployment) -> Result<Found, Stop> {
    let (client, resource, report) = (&connection.client, &deployment.report.resource(), &deployment.report);
    let (mut earlier, latest) =
        tokio::try_join!(client.outlines(resource, deployment.began(), EARLIER_ENTRIES), client.latest_beside(report))?;
    earlier.retain(|each| each.id != report.id);
    Ok(Found { latest, deployment, earlier })
}

/// The deployments in which `outer` has failed or hangs. They are details, so one that cannot be read is left out.
pub async fn inner(connection: &Connection, outer: &Deployment) -> Vec<Found> {
    let (report, mut found) = (&outer.report, Vec::new());
    let is_failing = |member: &&MemberRow| matches!(member.outcome, Outcome::Failed | Outcome::Running);
    let members: Vec<MemberRow> = report.details.members.iter().filter(is_failing).take(MAX_INNER).cloned().collect();
    for member in connection.client.member_records(&members).await.unwrap_or_default() {
        found.extend(around(connection, member).await.ok());
    }
    // A cause has the failed accounts of a resource that has those, and its own deployment would add nothing.
    let adds_detail =
        |kind: &Kind| *kind != report.kind && kind.rules().history == History::Kept && !kind.rules().has_accounts();
    let resource = |cause: &Cause| {
        let kind = Kind::of_cloudformation_type(cause.resource_type.as_ref()?).filter(adds_detail)?;
        Some(Target::parse(kind, cause.physical_id.as_ref()?).ok()?.at(report.resource().place))
    };
    let causes = report.details.causes.iter().chain(&report.details.findings).filter(|_| report.kind != Kind::Release);
    let resources: std::collections::BTreeSet<_> = causes.filter_map(resource).collect();
    let during = Choice::Between(outer.began() - SKEW, report.settled_at.unwrap_or(Time::MAX));
    let searches =
        resources.into_iter().take(MAX_INNER).map(|each| search(connection, Ask::new(each).at_once(), during));
    found.extend(futures::future::join_all(searches).await.into_iter().filter_map(|search| search.ok()?.found));
    found
}
