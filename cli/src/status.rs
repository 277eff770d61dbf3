//! `status`: the state of the latest deployment, or of one that the service has recorded.

use deploywatch_aws::Connection;
use deploywatch_core::prose::Tone;
use deploywatch_core::waiter::{Answer, Ask, Question, exit_of_record};
use deploywatch_core::{Deployment, Exit};

use crate::args::{self, Global};
use crate::records::Extras;
use crate::signals::Signals;
use crate::stop::Stop;
use crate::subject::{self, Recorded};
use crate::verdict::Verdict;
use crate::view::View;
use crate::wait::{self, Prepared};
use crate::{accounts, connect, failed, output, suggest};

pub async fn status(global: &Global, args: &args::Status) -> Result<u8, Stop> {
    let args::Status { targets, certificates, failed } = args;
    let (format, view) = (failed.format(global)?, View::troubles_only());
    let deliver = async |global: &Global, extras: Extras, verdict: Verdict, combined: bool| match format {
        Some(format) => failed::deliver(global, format, &verdict, combined).await,
        None => Ok(extras.deliver(&verdict, global.json, combined)),
    };
    if let Some((connection, recorded)) = subject::recorded(global, targets).await? {
        let record = match recorded {
            Recorded::Id(record) => record.map(|record| *record),
            Recorded::Release(release) => connection.client.history(&release).await?.into_iter().next(),
        };
        let Some(record) = record else {
            output::note(Tone::Plain, "No such deployment is recorded.");
            return Ok(Exit::NotFound.code());
        };
        let (kind, target) = (Some(record.report.kind.to_string()), record.report.target.clone());
        let extras = Extras::new(global, certificates, &[Question { kind, target, ..Question::default() }])?;
        let verdict = extras.around(&view, std::future::ready(of_record(&connection, record).await?)).await;
        return deliver(global, extras, completed(&connection, verdict, global.json).await, false).await;
    }
    let (global, questions) = &subject::questions(global, targets).await?;
    let extras = Extras::new(global, certificates, questions)?;
    let verdict = match wait::prepare(global, questions, connect::RETRY_FOR).await? {
        Ok(Prepared { connection, asks }) => {
            let asks = asks.into_iter().map(Ask::at_once).collect();
            let verdict =
                extras.around(&view, wait::attend(&connection, asks, &mut Signals::catch(), &view, None)).await;
            let missing = verdict.answers.iter().filter(|answer| answer.exit == Exit::NotFound);
            suggest::for_missing(&connection, missing.map(|answer| answer.report.resource())).await;
            completed(&connection, verdict, global.json).await
        }
        Err(verdict) => verdict,
    };
    deliver(global, extras, verdict, targets.combined(questions.len())).await
}

/// A release's verdict also has the records of the members that it deployed.
async fn of_record(connection: &Connection, mut record: Deployment) -> Result<Verdict, Stop> {
    record.report.show_as_of(connection.now(), &connection.client.latest_beside(&record.report).await?);
    let mut records = connection.client.member_records(&record.report.details.members).await?;
    records.push(record);
    let answer = |record: Deployment| Answer { exit: exit_of_record(&record), report: record.report };
    Ok(Verdict::new(records.into_iter().map(answer).collect()))
}

/// Adds the outputs and the accounts' names.
async fn completed(connection: &Connection, mut verdict: Verdict, json: bool) -> Verdict {
    verdict.read_outputs(connection, json).await;
    if !json && verdict.signal.is_none() {
        verdict.names = accounts::names(connection).await;
    }
    verdict
}
