//! `signal test`: has the service send a sample to every channel, so that subscriptions can be tried out.

use std::time::Duration;

use deploywatch_aws::{Connection, Service};
use deploywatch_core::kinds::stack::Sample;
use deploywatch_core::prose::Tone;
use deploywatch_core::{Place, Report, labels};
use deploywatch_engine::records::Payload;
use deploywatch_install::Site;

use crate::args::{Global, SignalTest};
use crate::links::{self, Broken, Link};
use crate::stop::Stop;
use crate::{connect, output};

pub async fn signal_test(global: &Global, args: &SignalTest) -> Result<u8, Stop> {
    let labels = labels::parse_pairs("label", &args.label)?;
    labels::validate(&labels)?;
    // A mistyped --account is refused before any call.
    connect::place(global, &Place::unknown())?;
    let connection = connect::to_service(global, "signal test").await?;
    let service = connection.service.as_ref().ok_or("signal test needs a service")?;
    let place = connect::place(global, &connection.home)?;
    match bus_problem(&connect::site_of(service)).await {
        Ok(Some(problem)) => return Err(Stop::CannotObserve(Broken { link: Link::NotifyToBus, problem }.describe())),
        Ok(None) => {}
        Err(error) => output::note(Tone::Warning, &format!("Whether the bus exists was not checked: {error}")),
    }
    let sample = Sample { id: uuid::Uuid::new_v4().to_string(), place, labels };
    match send(&connection, service, &sample).await? {
        Ok(report) if global.json => output::json(&report),
        Ok(report) => output::lines(&[(
            Tone::Good,
            format!("The signal, mail and chat topics and the bus have accepted the sample {}", report.signal_id),
        )]),
        Err(broken) => return Err(Stop::CannotObserve(broken.describe())),
    }
    Ok(0)
}

async fn bus_problem(site: &Site) -> Result<Option<String>, deploywatch_install::Error> {
    let parameters = site.stack().await?.map(|stack| stack.parameters).unwrap_or_default();
    Ok(site.bus_problem(&parameters).await?)
}

async fn send(connection: &Connection, service: &Service, sample: &Sample) -> Result<Result<Report, Broken>, Stop> {
    service.inbox.post(&deploywatch_events::encode_sample(sample), Duration::ZERO).await?;
    let sent = connection.now();
    let signal_id = sample.report(sent).signal_id;
    loop {
        tokio::time::sleep(Duration::from_millis(500)).await;
        let is_late = connection.now().since(sent) >= links::SIGNAL_TIME;
        let Some(entry) = connection.client.table.signal(&sample.resource(), &signal_id).await? else {
            if connection.now().since(sent) >= links::ANSWER_TIME {
                let problem = "the sample never reached the table. A service of an earlier version cannot send one";
                return Ok(Err(Broken { link: Link::InboxToIngest, problem: problem.into() }));
            }
            continue;
        };
        match (links::refusal(&entry), &entry.payload) {
            (Some(broken), _) => return Ok(Err(broken)),
            (None, Payload::Signal(report)) if entry.channels.is_empty() => return Ok(Ok(report.clone())),
            (None, _) if is_late => return Ok(Err(links::delay(Some(&entry)))),
            (None, _) => {}
        }
    }
}
