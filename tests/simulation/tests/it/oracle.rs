//! Tests of the oracle itself. Each replaces right answers with those that one bug would give, and the oracle must
//! reject them. Without a bug the same seeds break no invariant, which `chaos.rs` checks.

use deploywatch_simulation::chaos::{Trace, run_with_bug};

use crate::common::*;

/// Fails unless some seed gives a violation that contains `words`.
fn assert_caught(words: &str, bug: impl Fn(&mut Trace, &Faults)) {
    let is_caught = |seed| run_with_bug(seed, &bug).violations.iter().any(|violation| violation.contains(words));
    assert!((0..500).any(is_caught), "no seed said {words:?}");
}

/// Turns each failed `--since` wait on `kind` into a pass on another deployment of its resource, at the time of that
/// deployment's signal. `is_taken` is given the right report and the successful one.
fn pass_on_another(trace: &mut Trace, kind: Kind, is_taken: impl Fn(&Report, &Report) -> bool) {
    for (id, answers) in &mut trace.answers {
        let (asked, right) = (&trace.questions[id], &answers[0].1);
        let has_failed = matches!(right.exit, Exit::Failed | Exit::PartiallyFailed);
        if right.report.kind != kind || !has_failed || !matches!(asked.ask.pick, Pick::Since(_)) {
            continue;
        }
        let is_success = |(_, signal): &&(Time, Report)| {
            (signal.kind, &signal.target, signal.state) == (kind, &right.report.target, State::Succeeded)
        };
        let taken = trace.topic.iter().filter(is_success).find(|(_, signal)| is_taken(&right.report, signal));
        if let Some((at, report)) = taken {
            *answers = vec![(asked.at.max(*at), Answer { exit: Exit::Success, report: report.clone() })];
        }
    }
}

#[test]
fn leaving_a_stack_set_group_after_its_first_operation_is_caught() {
    let is_first_of_group = |group: &Report, signal: &Report| signal.started_at == group.started_at;
    assert_caught("a false success", |trace, _| pass_on_another(trace, Kind::StackSet, is_first_of_group));
}

#[test]
fn passing_on_a_later_deploy_of_a_pack_is_caught() {
    let is_later = |meant: &Report, signal: &Report| signal.started_at > meant.started_at;
    for kind in [Kind::Pack, Kind::OrgPack] {
        assert_caught("a false success", |trace, _| pass_on_another(trace, kind, is_later));
    }
}

#[test]
fn giving_up_although_aws_could_be_read_is_caught() {
    for fault_free in [true, false] {
        assert_caught("it could have observed", |trace, faults| {
            for (_, answer) in trace.answers.values_mut().flatten().filter(|_| faults.is_fault_free() == fault_free) {
                answer.exit = Exit::CannotObserve;
            }
        });
    }
}

#[test]
fn answering_fifteen_seconds_late_is_caught() {
    assert_caught("too late", |trace, _| {
        trace.answers.values_mut().flatten().for_each(|(at, _)| *at = *at + Duration::from_secs(15));
    });
}

#[test]
fn signalling_a_delete_under_a_second_id_is_caught() {
    assert_caught("one deployment has two ids", |trace, _| {
        let is_delete = |signal: &Report| (signal.kind, signal.operation) == (Kind::EcsService, Verb::Delete);
        let mut copies: Vec<_> = trace.topic.iter().filter(|(_, signal)| is_delete(signal)).cloned().collect();
        for (_, copy) in &mut copies {
            copy.id.push('2');
            copy.signal_id.push('2');
        }
        trace.topic.extend(copies);
    });
}
