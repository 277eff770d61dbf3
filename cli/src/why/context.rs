//! What `why` says besides a deployment's own record: who began it, what is serving now, and what came before. AWS is read
//! with the caller's own credentials. These are details, so a read that fails only leaves one out.

use std::time::Duration;

use deploywatch_aws::Connection;
use deploywatch_core::kinds::History;
use deploywatch_core::prose::Tone;
use deploywatch_core::{Kind, Part, Report, State, Time, Usual, Verb, describe_duration};
use deploywatch_engine::records::{Outline, SHORTEST_ID};
use deploywatch_engine::{ApiProvider, Read};
use serde_json::{Value, json};

use super::find::Found;
use crate::output::Line;

/// How long one detail may take.
const READ_WITHIN: Duration = Duration::from_secs(8);
/// How many of the successes before a deployment give the usual duration.
const MAX_SUCCESSES: usize = 10;
/// CloudTrail usually shows a call within 5 minutes, and promises no time.
const CLOUDTRAIL_LAG: Duration = Duration::from_secs(15 * 60);

pub struct Context {
    /// Who began the deployment, or else why that is not known. A release has no caller.
    caller: Option<Result<String, String>>,
    serving: Result<Vec<String>, String>,
    /// The last success before the deployment.
    last_good: Option<Outline>,
    /// The timeline of that success, if it is recorded.
    pub last_good_parts: Vec<Part>,
    pub usual: Option<Usual>,
}

/// The error is the reason why the detail is missing.
async fn detail<T>(read: impl Future<Output = Read<T>>) -> Result<T, String> {
    let read = tokio::time::timeout(READ_WITHIN, read).await.map_err(|_| "AWS did not answer in time")?;
    read.map_err(|error| error.in_short())
}

impl Context {
    pub async fn read(connection: &Connection, found: &Found) -> Self {
        let (caller, serving, successes) =
            tokio::join!(caller(connection, found), serving(connection, found), successes(connection, found));
        let last_good = successes.iter().find(|success| success.operation != Verb::Delete).cloned();
        let record = match &last_good {
            Some(good) => connection.client.deployment(&good.resource, &good.id).await.unwrap_or_default(),
            None => None,
        };
        // A create can take ten times as long as an update, so only successes with the same verb count.
        let alike = successes.iter().filter(|success| success.operation == found.deployment.report.operation);
        let seconds = alike.filter_map(|success| Some(success.settled_at?.since(success.started_at?).as_secs()));
        let usual = Usual::of(seconds.take(MAX_SUCCESSES).collect());
        Self {
            caller,
            serving,
            last_good,
            last_good_parts: record.map(|record| record.parts).unwrap_or_default(),
            usual,
        }
    }

    /// The fields of `--json`.
    pub fn fields(&self) -> [(&'static str, Value); 4] {
        let last_good = |good: &Outline| json!({"id": good.id, "settled_at": good.settled_at, "commit": good.commit});
        [
            ("caller", json!(self.caller.clone().and_then(Result::ok))),
            ("serving", json!(self.serving.as_ref().ok())),
            ("last_good", json!(self.last_good.as_ref().map(last_good))),
            ("usual", json!(self.usual)),
        ]
    }

    pub fn lines(&self, report: &Report, now: Time) -> Vec<Line> {
        let mut lines: Vec<Line> = Vec::from_iter(self.caller.iter().map(|caller| match caller {
            Ok(caller) => (Tone::Plain, format!("  begun by: {caller}")),
            Err(why) => (Tone::Quiet, format!("  who began it is not known: {why}")),
        }));
        match &self.serving {
            Ok(serving) => lines.extend(serving.iter().map(|each| (Tone::Plain, format!("  serving now: {each}")))),
            Err(why) => lines.push((Tone::Quiet, format!("  what is serving is not known: {why}"))),
        }
        if let Some(good) = self.last_good.as_ref().filter(|_| report.state != State::Succeeded) {
            let age = describe_duration(now.since(good.settled_at.unwrap_or(now)));
            lines.push((Tone::Plain, format!("  last good: {}, {age} ago", describe(good))));
        }
        lines
    }
}

/// Names a deployment, as in `update 4584870a of commit 9f2c1ab`.
fn describe(Outline { id, operation, commit, .. }: &Outline) -> String {
    let verb = if *operation == Verb::None { "deployment".into() } else { operation.to_string() };
    let commit = commit.as_ref().map(|commit| format!(" of commit {commit}")).unwrap_or_default();
    format!("{verb} {}{commit}", id.get(..SHORTEST_ID).unwrap_or(id))
}

async fn caller(connection: &Connection, Found { deployment, .. }: &Found) -> Option<Result<String, String>> {
    let report = Some(&deployment.report).filter(|report| report.kind != Kind::Release)?;
    if let Some(recorded) = &deployment.caller {
        return Some(Ok(recorded.clone()));
    }
    let read = async {
        deploywatch_inspect::caller(&connection.accounts.session(&report.resource().place).await?, report).await
    };
    let yet = if connection.now().since(deployment.began()) < CLOUDTRAIL_LAG { " yet" } else { "" };
    Some(detail(read).await.and_then(|caller| caller.ok_or(format!("CloudTrail does not show the call{yet}"))))
}

async fn serving(connection: &Connection, Found { deployment, latest, .. }: &Found) -> Result<Vec<String>, String> {
    let apis = connection.accounts.apis(&latest.resource().place);
    let mut lines = detail(deploywatch_engine::serving(&*apis, &connection.identity.clock, latest)).await?;
    let is_mended =
        latest.id != deployment.report.id && latest.state == State::Succeeded && latest.operation != Verb::Delete;
    if lines.is_empty() && is_mended {
        lines.push(format!("the later {}", describe(&Outline::of(latest))));
    }
    Ok(lines)
}

/// The successes before the deployment, the newest first. Without the service, and before its install, only AWS has those.
async fn successes(connection: &Connection, Found { deployment, earlier, .. }: &Found) -> Vec<Outline> {
    let (report, mut all) = (&deployment.report, earlier.clone());
    let is_success = |each: &Outline| each.state == State::Succeeded;
    if !all.iter().any(is_success) && report.kind.rules().history == History::Kept {
        let apis = connection.accounts.apis(&report.resource().place);
        let in_aws =
            detail(deploywatch_engine::earlier(&*apis, &connection.identity.clock, report)).await.unwrap_or_default();
        // A record also knows whether the deployment's children succeeded.
        all.extend(in_aws.into_iter().filter(|each| earlier.iter().all(|recorded| recorded.id != each.id)));
    }
    all.retain(is_success);
    all
}
