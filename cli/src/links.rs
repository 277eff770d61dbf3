//! Finds out where a question or a signal is stuck inside the service.
//!
//! A question travels from the client to the inbox, to the ingest function, to the timer queue and to the probe
//! function, which reads AWS. A signal travels from the table to the notify function, and on to the topics and the bus.
//! Each of these steps is a *link*.

use std::time::Duration;

use deploywatch_aws::Connection;
use deploywatch_core::waiter::{Answer, Ask, Registration};
use deploywatch_core::{Exit, Kind, Place, Resource};
use deploywatch_engine::records::{Channel, OutboxEntry};
use deploywatch_install::Site;

use crate::checks::{Check, check};

/// No resource has this name, so reading it tests the permission and finds nothing.
const UNUSED_NAME: &str = "deploywatch-doctor";
/// How long the service may take to answer a question that needs one read.
pub const ANSWER_TIME: Duration = Duration::from_secs(20);
/// How long a signal may take. If the table's stream misses it, the sweep sends it within 90 s.
pub const SIGNAL_TIME: Duration = Duration::from_secs(100);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Link {
    ClientToService,
    InboxToIngest,
    TimersToProbe,
    ProbeToAws,
    ProbeToTable,
    TableToNotify,
    NotifyToTopic,
    NotifyToBus,
    TopicToSubscriber,
}

pub struct Broken {
    pub link: Link,
    pub problem: String,
}

impl Link {
    /// The link's name, the function whose trigger it is, and what to do if it is broken.
    fn facts(self) -> (&'static str, Option<&'static str>, &'static str) {
        match self {
            Self::ClientToService => {
                ("this command to the service", None, "Attach the service's WaitPolicyArn, and check the network")
            }
            Self::InboxToIngest => (
                "the inbox to ingest",
                Some("ingest"),
                "Check that the ingest function's trigger is on, and read its logs",
            ),
            Self::TimersToProbe => (
                "the timer queue to probe",
                Some("probe"),
                "Check that the probe function's trigger is on, and read its logs",
            ),
            Self::ProbeToAws => (
                "probe to AWS",
                None,
                "Check what denies the service's role, such as a permissions boundary or a service control policy",
            ),
            Self::ProbeToTable => ("probe to the table", None, "Read the probe function's logs"),
            Self::TableToNotify => (
                "the table's stream to notify",
                Some("notify"),
                "Check that the notify function's trigger is on, and read its logs",
            ),
            Self::NotifyToTopic => (
                "notify to the topic",
                None,
                "Check the policies of the topics, of their KMS key and of the notify function's role",
            ),
            Self::NotifyToBus => ("notify to the bus", None, "Check the parameter SignalBus and that bus's policy"),
            Self::TopicToSubscriber => (
                "the topic to its subscriber",
                None,
                "SNS can take 15 minutes to apply a filter policy. If a second run fails too, report it as a bug",
            ),
        }
    }
}

impl Broken {
    /// The link, its problem and the remedy, as one message.
    pub fn describe(&self) -> String {
        let (link, _, remedy) = self.link.facts();
        format!("the link from {link} is broken: {}. {remedy}", self.problem)
    }

    /// The failed check that names this link. It adds the state of the link's trigger, if the caller may read that.
    pub async fn check(self, name: &str, site: &Site) -> Check {
        let (link, function, remedy) = self.link.facts();
        let trigger = match function {
            Some(function) => site.functions().trigger_problem(function).await.ok().flatten(),
            None => None,
        };
        check(name, Err(format!("the link from {link} is broken: {}", trigger.unwrap_or(self.problem))), remedy)
    }
}

/// Has the service read one stack in `place`, and returns how long that took.
pub async fn round_trip(connection: &Connection, place: Place) -> Result<Duration, Broken> {
    let start = connection.now();
    let ask = Ask::new(Resource { place, kind: Kind::Stack, name: UNUSED_NAME.into() }).at_once();
    let registration = Connection::registration(Ask { deadline: Some(start + ANSWER_TIME), ..ask });
    answer(connection, &registration, std::future::pending()).await.map(|_| connection.now().since(start))
}

/// Asks through the service, until it answers or `give_up` ends.
pub async fn answer(
    connection: &Connection,
    registration: &Registration,
    give_up: impl Future<Output = ()>,
) -> Result<Answer, Broken> {
    let unreachable =
        |error: deploywatch_engine::Error| Broken { link: Link::ClientToService, problem: error.to_string() };
    connection.client.registrar.register(registration).await.map_err(unreachable)?;
    tokio::select! {
        answer = connection.client.wait(registration, &|_| {}) => if answer.exit != Exit::CannotObserve {
            return Ok(answer);
        },
        () = give_up => {}
    }
    let Some(waiter) = connection.client.table.waiter(&registration.id).await.map_err(unreachable)? else {
        return Err(Broken { link: Link::InboxToIngest, problem: "the question never reached the table".into() });
    };
    let answered = waiter.answer.as_ref().and_then(|answer| answer.report.error.clone());
    Err(match waiter.trouble().map(ToString::to_string).or(answered) {
        Some(problem) => Broken { link: Link::ProbeToAws, problem },
        None => Broken { link: Link::TimersToProbe, problem: "the service did not read the resource in time".into() },
    })
}

/// Where a signal is stuck, given its outbox entry, if a channel has refused it.
pub fn refusal(entry: &OutboxEntry) -> Option<Broken> {
    let (_, problem) = entry.trouble.clone().filter(|_| !entry.channels.is_empty())?;
    let link = if entry.channels.contains(&Channel::Topic) { Link::NotifyToTopic } else { Link::NotifyToBus };
    Some(Broken { link, problem })
}

/// Where a signal is stuck that no channel has refused, and that has not arrived in time.
pub fn delay(entry: Option<&OutboxEntry>) -> Broken {
    let (link, problem) = match entry {
        None => (Link::ProbeToTable, "the service stored no signal for the deployment"),
        Some(entry) if entry.channels.is_empty() => {
            (Link::TopicToSubscriber, "the topic accepted the signal, but it did not pass the filter to the queue")
        }
        Some(_) => (Link::TableToNotify, "the signal is stored, but nothing has tried to deliver it"),
    };
    Broken { link, problem: problem.into() }
}
