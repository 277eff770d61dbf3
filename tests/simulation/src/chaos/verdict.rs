//! The invariants that can be checked only once a run is over.

use std::collections::BTreeMap;
use std::hash::Hasher;
use std::time::Duration;

use deploywatch_core::{Deployment, Exit, Kind, News, Report, State, Time, Verb};
use deploywatch_engine::records::{DEPLOYMENTS, OUTLINES};

use super::allowed::Wait;
use super::plot::Plot;
use super::ports::MAX_SKEW;
use super::truth::{brief, tell};
use super::{Outcome, SLOW_AFTER, Service, Trace};
use crate::kinds::{Delete, History, model};

/// Whether AWS can still tell how an operation of this kind ended after a later one has begun. For a stack that needs
/// its event log, which can fail.
pub fn keeps_history(service: &Service, kind: Kind) -> bool {
    let log_fails = service.outages().any(|outage| matches!(outage.api, "DescribeStackEvents" | "ListStacks"));
    match model(kind).facts().history {
        History::Kept => true,
        History::InStackLog => !log_fails,
        History::UntilDelete => !service.world.read().unwrap().has_delete(kind),
        History::LatestOnly => false,
    }
}

/// What is wrong with a final signal that was sent at `when`.
fn contradiction(service: &Service, plot: &Plot, report: &Report, when: Time) -> Option<String> {
    // Only `DescribeStacks` says that a stack is nested, and so no deployment of its own.
    if report.target.contains("-Inner") && service.outages().any(|outage| outage.api == "DescribeStacks") {
        return None;
    }
    let Some(deploy) = plot.subject(report) else { return Some("it is about no deployment".into()) };
    let hidden = !keeps_history(service, report.kind)
        && plot.of(report).any(|later| later.serial > deploy.serial && later.began <= when);
    let is_true = plot.retries(deploy).iter().any(|each| report.state == each.truth() && each.is_over(when));
    let right = is_true || (hidden && matches!(report.state, State::Superseded | State::Cancelled));
    (!right).then(|| format!("the truth is {}", tell(deploy)))
}

fn check_answers(service: &Service, trace: &Trace, plot: &Plot, violations: &mut Vec<String>) {
    let outages: Vec<_> = service.outages().collect();
    for (id, asked) in &trace.questions {
        let answers = trace.answers.get(id).map_or(&[][..], Vec::as_slice);
        let wrong = match answers.first() {
            None => Some("it was never answered".into()),
            Some((_, first)) if answers.iter().any(|(_, repeat)| repeat != first) => Some("its answers differ".into()),
            Some((answered, answer)) => {
                let wait = Wait {
                    plot,
                    asked,
                    history: plot.history(&asked.ask.resource),
                    answered: *answered,
                    fault_free: service.faults.is_fault_free(),
                    keeps_history: keeps_history(service, asked.ask.resource.kind),
                    shown: trace.shown.get(id).map_or(&[], Vec::as_slice),
                };
                let (report, story) = (brief(&answer.report), plot.story(&answer.report));
                let told = |why| format!("{why}; it got {:?} at {answered}: {report}; in {story:?}", answer.exit);
                wait.wrong(answer, &outages).map(told)
            }
        };
        violations.extend(wrong.map(|wrong| format!("{id}: {wrong}; {asked:?}; {outages:?}")));
    }
}

fn check_signals(service: &Service, trace: &Trace, plot: &Plot, violations: &mut Vec<String>) -> usize {
    let mut first: BTreeMap<&str, &Report> = BTreeMap::new();
    for report in trace.topic.iter().map(|(_, report)| report).chain(&trace.bus) {
        if *first.entry(&report.signal_id).or_insert(report) != report {
            violations.push(format!("a repeat of {} differs", report.signal_id));
        }
    }
    let mut signalled: BTreeMap<u64, &Report> = BTreeMap::new();
    for (when, report) in trace.topic.iter().filter(|(_, report)| report.state.is_final()) {
        let false_signal = |why| format!("a false signal: {}; {why}, in {:?}", brief(report), plot.story(report));
        violations.extend(contradiction(service, plot, report, *when).map(false_signal));
        let Some(deploy) = plot.subject(report) else { continue };
        let Some(other) = signalled.insert(deploy.serial, report).filter(|other| other.id != report.id) else {
            continue;
        };
        // A stale read can date a delete just after its end, and `subject` then takes it for the next delete. So the
        // earlier signal is no duplicate if the deploy nearest to it has no signal yet.
        if let Some(nearest) = plot.nearest(other).filter(|nearest| !signalled.contains_key(&nearest.serial)) {
            signalled.insert(nearest.serial, other);
            continue;
        }
        // Without the event log, an import on a stack that was last seen with only a change set looks like its create.
        let seems_create = deploy.verb == Verb::Import
            && !keeps_history(service, report.kind)
            && plot.change_sets.iter().any(|change_set| change_set.resource == deploy.resource);
        if plot.retries(deploy).len() == 1 && !seems_create {
            let truth = plot.story(report);
            violations.push(format!("one deployment has two ids: {}; {}; in {truth:?}", brief(other), brief(report)));
        }
    }
    for deploy in plot
        .deploys
        .iter()
        .filter(|deploy| !plot.retries(deploy).iter().any(|each| signalled.contains_key(&each.serial)))
    {
        let is_last =
            plot.deploys.iter().all(|other| other.resource != deploy.resource || other.serial <= deploy.serial);
        // An event's time has whole seconds, so one at the very start or end may belong to the neighbouring deploy.
        let within =
            |at: Time| (deploy.began - Duration::from_secs(1)..deploy.ended() - Duration::from_secs(1)).contains(&at);
        let told = !deploy.silent
            && trace
                .hints
                .iter()
                .any(|hint| hint.resource == deploy.resource && hint.news != News::Hasten && within(hint.at));
        if told && (keeps_history(service, deploy.resource.kind) || (is_last && !deploy.removes())) {
            violations.push(format!("no signal, though an event told of {}", tell(deploy)));
        }
    }
    first.values().filter(|report| report.slow.is_none()).count()
}

/// A slow signal must come late enough, and must not pass for a verdict. Returns how many there were.
fn check_slow_signals(service: &Service, trace: &Trace, plot: &Plot, violations: &mut Vec<String>) -> usize {
    let slow: Vec<_> = trace.topic.iter().filter(|(_, report)| report.slow.is_some()).collect();
    for (when, report) in &slow {
        let skew = Duration::from_millis(2 * MAX_SKEW.unsigned_abs());
        let is_late =
            plot.subject(report).is_none_or(|deploy| *when + skew >= plot.retries(deploy)[0].began + SLOW_AFTER);
        // A delete without a time is dated by the start of the look that first sees it, and faults can hold that look up.
        let is_undated =
            report.operation == Verb::Delete && model(report.kind).facts().delete == Delete::RemovesTargetUntimed;
        // Without the event log, a create is dated by its stack's first change set.
        let has_change_set = report.operation == Verb::Create
            && !keeps_history(service, report.kind)
            && plot
                .change_sets
                .iter()
                .any(|each| (each.resource.kind, &each.resource.name) == (report.kind, &report.target));
        if !(is_late || has_change_set || (is_undated && !service.faults.is_fault_free()))
            || report.state.is_final()
            || report.signal_id != format!("{}:slow", report.id)
        {
            violations.push(format!("a wrong slow signal at {when}: {}; in {:?}", brief(report), plot.story(report)));
        }
    }
    slow.len()
}

/// The looks and the signals that the service still owes, when it should be at rest.
pub fn left_undone(service: &Service, trace: &Trace) -> Vec<String> {
    let mut violations = Vec::new();
    for item in service.store.items().values() {
        if item
            .index
            .as_ref()
            .is_some_and(|index| ![DEPLOYMENTS, OUTLINES].iter().any(|lane| index.lane.starts_with(lane)))
        {
            violations.push(format!("at rest, this is still due: {:?} {}", item.key, item.body));
        } else if item.key.sort.starts_with("deployment#") {
            let Deployment { report, announced, .. } = serde_json::from_str(&item.body).unwrap();
            let delivered = trace.topic.iter().any(|(_, sent)| *sent == report) && trace.bus.contains(&report);
            if announced && !(report.state.is_final() && delivered) {
                violations.push(format!("a known deployment was not signalled: {}", brief(&report)));
            }
        }
    }
    violations
}

/// Checks a finished run. `timers` has each kind that should have been idle, with the timers that it had sent by then.
pub fn check(service: &Service, plot: &Plot, timers: &BTreeMap<Kind, u64>) -> Outcome {
    let trace = service.trace();
    let mut violations = trace.violations.clone();
    let signals = check_signals(service, &trace, plot, &mut violations);
    let slow_signals = check_slow_signals(service, &trace, plot, &mut violations);
    check_answers(service, &trace, plot, &mut violations);
    violations.extend(left_undone(service, &trace));
    let is_busy = |(kind, sent): &(&Kind, &u64)| trace.timers.get(kind).is_some_and(|now| now > sent);
    violations.extend(timers.iter().filter(is_busy).map(|(kind, _)| {
        let truth: Vec<String> = plot.deploys.iter().filter(|each| each.resource.kind == *kind).map(tell).collect();
        format!("at rest, looks at a {kind} went on; in {truth:?}")
    }));
    let answers = trace.answers.values().filter(|answers| answers[0].1.exit != Exit::CannotObserve).count();
    Outcome {
        deployments: plot.deploys.len(),
        signals,
        slow_signals,
        answers,
        faults: trace.faults,
        statuses: trace.statuses.clone(),
        questions: trace.questions.values().map(|asked| asked.ask.clone()).collect(),
        fingerprint: trace.digest.finish(),
        exits: trace.answers.values().map(|all| (all[0].1.report.kind, all[0].0, all[0].1.exit)).collect(),
        published: trace.topic.iter().map(|(_, report)| report.kind).collect(),
        look_calls: trace.look_calls.clone(),
        violations,
    }
}
