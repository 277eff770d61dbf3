//! `check`: finds what would go wrong in the apply of a Terraform plan. It only reads.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use deploywatch_aws::Connection;
use deploywatch_core::prose::Tone;
use deploywatch_core::waiter::{Answer, Ask};
use deploywatch_core::{Exit, Place, State, text};
use deploywatch_live::Live;
use deploywatch_resources::{Schema, awscc};
use deploywatch_terraform::{Apply, AwsccResource, Caller, Checked};
use futures::StreamExt;
use serde::Serialize;
use serde_json::json;

use crate::args::{self, Global};
use crate::output::{self, Line};
use crate::signals::Signals;
use crate::stop::Stop;
use crate::terraform::{self, Tainted};
use crate::{sensitive, terminal};

/// How many resources are read from Cloud Control at once.
const AT_ONCE: usize = 4;

#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "snake_case")]
enum FindingKind {
    TaintedButHealthy,
    NeedlessReplacement,
    UpdateWillBeRefused,
    Blocked,
}

#[derive(Serialize)]
struct Finding {
    address: String,
    kind: FindingKind,
    message: String,
    remedy: String,
}

#[derive(Serialize)]
struct Unread {
    address: String,
    error: String,
}

/// What became of the check of one resource.
type Outcome = Result<Option<Finding>, Unread>;

fn found(address: &str, kind: FindingKind, message: &str, remedy: &str) -> Outcome {
    Ok(Some(Finding {
        address: address.into(),
        kind,
        message: sensitive::hide(message),
        remedy: sensitive::hide(remedy),
    }))
}

fn unread(address: &str, error: impl ToString) -> Unread {
    Unread { address: address.into(), error: sensitive::hide(&error.to_string()) }
}

pub async fn check(global: &Global, args: &args::Check) -> Result<u8, Stop> {
    let apply =
        terraform::apply(terraform::read_plans(&args.plan, args.terraform.program().as_ref()).await?, Vec::new());
    let nobody = &Caller::default();
    let needs_aws =
        !(apply.tainted(nobody).is_empty() && apply.updated(nobody).is_empty() && apply.awscc(nobody).is_empty());
    let outcomes = match needs_aws {
        // Reading a saved plan has made the process catch signals.
        true => Signals::catch().unless_interrupted(read(global, &apply, &args.terraform.allow_replace)).await?,
        false => Vec::new(),
    };
    Ok(deliver(outcomes, global.json))
}

async fn read(global: &Global, apply: &Apply, allowed: &[String]) -> Result<Vec<Outcome>, Stop> {
    let (connection, caller) = &terraform::connect(global, apply, None).await?;
    let updated = apply.updated(caller);
    let (tainted, blocked, awscc) = tokio::join!(
        terraform::read_tainted(connection, apply, caller, allowed),
        futures::future::join_all(updated.iter().map(|member| check_blocked(connection, member))),
        check_awscc(connection, apply.awscc(caller)),
    );
    let of_tainted = |tainted: &Tainted| match &tainted.error {
        Some(error) => Err(unread(&tainted.member.address, error)),
        None => found(&tainted.member.address, FindingKind::TaintedButHealthy, Tainted::PROBLEM, &tainted.remedy()),
    };
    Ok(tainted.iter().map(of_tainted).chain(blocked).chain(awscc).collect())
}

async fn check_blocked(connection: &Connection, Checked { address, target, rules, .. }: &Checked) -> Outcome {
    let ask = Ask::new(target.clone().map_err(|why| unread(address, why))?).at_once();
    let Answer { exit, report } = connection.client.wait(&Connection::registration(ask), &|_| {}).await;
    let status = report.raw_status.clone().unwrap_or_default();
    // A stack that has completed takes an update, although a deployment that it began may still run.
    let is_running = matches!(report.state, State::InProgress | State::RollingBack) && !status.ends_with("_COMPLETE");
    if rules.blocked.contains(&status) {
        let remedy = report.details.commands.first().map(|first| format!("{}: {}", first.purpose, first.command));
        let remedy = remedy
            .unwrap_or_else(|| format!("`deploywatch why {} {}` says how to free it", report.kind, report.target));
        found(address, FindingKind::Blocked, &format!("it is in {status}, so AWS will refuse the update"), &remedy)
    } else if let Some(error) = report.error.as_ref().filter(|_| matches!(exit, Exit::CannotObserve | Exit::Unsettled))
    {
        Err(unread(address, error))
    } else if is_running && rules.takes_one_operation {
        let remedy =
            format!("Wait for it: deploywatch wait {} {} --region {}", report.kind, report.target, report.region);
        found(address, FindingKind::Blocked, "an operation is running on it, so AWS will refuse the update", &remedy)
    } else {
        Ok(None)
    }
}

async fn check_awscc(connection: &Arc<Connection>, resources: Vec<AwsccResource>) -> Vec<Outcome> {
    let (mut outcomes, mut by_place) = (Vec::new(), BTreeMap::<&Place, Vec<&AwsccResource>>::new());
    for resource in &resources {
        match &resource.place {
            Ok(place) => by_place.entry(place).or_default().push(resource),
            Err(why) => outcomes.push(Err(unread(&resource.address, why))),
        }
    }
    for (place, resources) in by_place {
        let types: BTreeSet<&str> = resources.iter().map(|resource| resource.resource_type.as_str()).collect();
        let opened = async {
            let live = Live::at(connection, place.clone()).await?;
            Ok::<_, deploywatch_live::Error>((live.schemas_of_awscc(&types).await?, live))
        };
        match &opened.await {
            Ok((schemas, live)) => {
                let check = |resource| check_change(live, schemas, resource);
                outcomes
                    .extend(futures::stream::iter(resources).map(check).buffered(AT_ONCE).collect::<Vec<_>>().await);
            }
            Err(error) => outcomes.extend(resources.iter().map(|resource| Err(unread(&resource.address, error)))),
        }
    }
    outcomes
}

async fn check_change(live: &Live, schemas: &BTreeMap<String, Schema>, resource: &AwsccResource) -> Outcome {
    let AwsccResource { address, resource_type, identifier, change, computed, .. } = resource;
    let schema = schemas.get(resource_type).ok_or_else(|| unread(address, "the registry has no type of that name"))?;
    let actual = live.existing(&schema.type_name, identifier).await.map_err(|error| unread(address, error))?;
    let planned =
        awscc::Change { before: &change.before, after: &change.after, after_unknown: &change.after_unknown, computed };
    if !change.replace_paths.is_empty() {
        let is_needless = planned.is_needless(schema, &change.replace_paths, &actual, &live.context());
        let forced: BTreeSet<&str> = change.replace_paths.iter().filter_map(|path| path.first()?.as_str()).collect();
        let forced = text::list(&Vec::from_iter(forced), "and");
        let message = format!("the plan replaces it because of {forced}, although no such value really changes");
        let remedy = "Put those attributes in its lifecycle's ignore_changes, or manage it with deploywatch_resource";
        return if is_needless { found(address, FindingKind::NeedlessReplacement, &message, remedy) } else { Ok(None) };
    }
    match planned.refusals(schema, &actual).as_slice() {
        [] => Ok(None),
        refusals => {
            let message =
                format!("Cloud Control will refuse the provider's patch: {}", text::cut(&refusals.join("; "), 2000));
            let remedy = "Correct the value if it is yours. If AWS reads it back so, manage the resource with deploywatch_resource";
            found(address, FindingKind::UpdateWillBeRefused, &message, remedy)
        }
    }
}

/// Prints the result, and returns the exit code.
fn deliver(outcomes: Vec<Outcome>, json: bool) -> u8 {
    let (mut findings, mut unread) = (Vec::new(), Vec::new());
    outcomes
        .into_iter()
        .for_each(|outcome| outcome.map_or_else(|error| unread.push(error), |found| findings.extend(found)));
    let (code, last) = match (findings.len() as u64, unread.len() as u64) {
        (0, 0) => (0, (Tone::Good, "Nothing was found that would go wrong.".into())),
        (0, count) => (
            Exit::CannotObserve.code(),
            (Tone::Warning, format!("{} could not be checked.", text::count(count, "resource"))),
        ),
        (count, _) => (Exit::Failed.code(), (Tone::Bad, format!("The plan has {}.", text::count(count, "problem")))),
    };
    if json {
        output::json(&json!({"schema_version": 1, "findings": findings, "unread": unread}));
        return code;
    }
    let of_finding = |Finding { address, message, remedy, .. }: &Finding| {
        [
            (Tone::Bad, address.clone()),
            (Tone::Plain, format!("  {message}")),
            (Tone::Verbatim, format!("  Next: {remedy}")),
        ]
    };
    let of_unread = |Unread { address, error }: &Unread| {
        [(Tone::Warning, address.clone()), (Tone::Plain, format!("  not checked: {error}"))]
    };
    let lines: Vec<Line> =
        findings.iter().flat_map(of_finding).chain(unread.iter().flat_map(of_unread)).chain([last]).collect();
    output::lines(&terminal::wrapped(lines));
    code
}
