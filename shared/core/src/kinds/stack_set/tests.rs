use std::collections::BTreeSet;

use super::instances::Layout;
use super::judge::{Instance, Results, SetOperation, StackSet, judge};
use super::statuses;
use crate::kinds::Stopwatch;
use crate::kinds::group::together;
use crate::kinds::testing::{UNKNOWN, assert_covers, at};
use crate::model::Operation;
use crate::model::State::{Cancelled, Failed, InProgress, PartiallyFailed, Pending, Succeeded};

fn instances<'a>(statuses: &'a [&str]) -> impl Iterator<Item = Instance> + 'a {
    let instance = |(index, status): (usize, &&str)| Instance {
        account: index.to_string(),
        status: (*status).into(),
        ..Instance::default()
    };
    statuses.iter().enumerate().map(instance)
}

fn source(status: &str) -> SetOperation {
    SetOperation {
        id: "op".into(),
        status: status.into(),
        created: at(0),
        ended: Some(at(30)),
        ..SetOperation::default()
    }
}

/// Long after the operation's end, with one result for each of `rows`.
fn judged(source: &SetOperation, rows: &[&str]) -> Operation {
    let (mut operation, mut results) = (source.outline("set", at(600)), Results::default());
    instances(rows).for_each(|row| results.add(&row));
    judge(&mut operation, source, results, &BTreeSet::new(), &mut Stopwatch::default(), at(600));
    operation
}

#[test]
fn every_status_of_an_operation() {
    // The status, its state if every instance succeeded, and its state if one of two failed.
    let table = [
        ("QUEUED", Pending, Pending),
        ("RUNNING", InProgress, InProgress),
        ("STOPPING", InProgress, InProgress),
        ("SUCCEEDED", Succeeded, PartiallyFailed),
        ("FAILED", PartiallyFailed, PartiallyFailed),
        ("STOPPED", Cancelled, Cancelled),
        (UNKNOWN, InProgress, InProgress),
    ];
    assert_covers(&statuses::STACK_SET_OPERATION, table.map(|row| row.0));
    for (status, all_well, one_failed) in table {
        assert_eq!(judged(&source(status), &["SUCCEEDED"; 2]).state, all_well, "{status}");
        assert_eq!(judged(&source(status), &["SUCCEEDED", "FAILED"]).state, one_failed, "{status}");
    }
}

#[test]
fn every_status_of_a_result() {
    // The status, and the state of a SUCCEEDED operation if it is the only result, or one beside a success.
    let table = [
        ("PENDING", InProgress, InProgress),
        ("RUNNING", InProgress, InProgress),
        ("SUCCEEDED", Succeeded, Succeeded),
        ("FAILED", Failed, PartiallyFailed),
        ("CANCELLED", Cancelled, PartiallyFailed),
        (UNKNOWN, InProgress, InProgress),
    ];
    assert_covers(&statuses::STACK_SET_RESULT, table.map(|row| row.0));
    for (status, alone, beside) in table {
        assert_eq!(judged(&source("SUCCEEDED"), &[status]).state, alone, "{status}");
        let operation = judged(&source("SUCCEEDED"), &["SUCCEEDED", status]);
        assert_eq!((operation.state, operation.disagreement().is_some()), (beside, beside == InProgress), "{status}");
    }
}

#[test]
fn every_status_of_an_instance() {
    // The status of an instance that the latest operation left out, and the state of what stands.
    let table = [
        ("PENDING", Succeeded),
        ("RUNNING", InProgress),
        ("SUCCEEDED", Succeeded),
        ("FAILED", PartiallyFailed),
        ("FAILED_IMPORT", PartiallyFailed),
        ("INOPERABLE", PartiallyFailed),
        ("CANCELLED", PartiallyFailed),
        ("SKIPPED_SUSPENDED_ACCOUNT", Succeeded),
        (UNKNOWN, InProgress),
    ];
    assert_covers(&statuses::STACK_INSTANCE, table.map(|row| row.0));
    for (status, state) in table {
        let (mut latest, mut layout) = (judged(&source("SUCCEEDED"), &["SUCCEEDED"]), Layout::new(StackSet::default()));
        instances(&["SUCCEEDED", status]).for_each(|instance| layout.add(&instance));
        let standing = layout.standing(Some(&latest)).unwrap();
        assert_eq!(
            (standing.state, standing.details.warnings.len()),
            (state, usize::from(status == "PENDING")),
            "{status}"
        );
        layout.warn_of_inoperable(&mut latest);
        assert_eq!(latest.details.warnings.len(), usize::from(status == "INOPERABLE"), "{status}");
    }
}

#[test]
fn the_results_are_checked_against_the_operations_own_counts() {
    for (total, skipped, rows, state, failed) in [
        (Some(3), Some(1), &["SUCCEEDED"; 2][..], PartiallyFailed, 1),
        (None, Some(1), &["SUCCEEDED"; 2], PartiallyFailed, 1),
        (Some(2), Some(1), &["SUCCEEDED"; 2], PartiallyFailed, 1),
        (Some(2), Some(1), &["SUCCEEDED", "FAILED"], PartiallyFailed, 1),
        (Some(2), Some(2), &[], Failed, 2),
        (Some(3), Some(0), &["SUCCEEDED"; 2], InProgress, 0),
        (Some(2), Some(0), &["SUCCEEDED"; 2], Succeeded, 0),
    ] {
        let operation =
            judged(&SetOperation { total_count: total, skipped_count: skipped, ..source("SUCCEEDED") }, rows);
        assert_eq!(
            (operation.state, operation.details.targets.unwrap().failed),
            (state, failed),
            "{total:?} {skipped:?} {rows:?}"
        );
    }
}

#[test]
fn a_group_counts_each_instance_once_by_its_worst_outcome() {
    let first = judged(&source("SUCCEEDED"), &["FAILED", "SUCCEEDED", "SUCCEEDED", "FAILED"]);
    let second = judged(&source("SUCCEEDED"), &["SUCCEEDED", "FAILED", "SUCCEEDED", "FAILED"]);
    let group = together(&[&first, &second], crate::model::Time::EPOCH).unwrap();
    assert_eq!(group.summary, "1 of 4 instances succeeded, 3 failed in 2 operations");
    assert_eq!((group.failed_accounts.values().sum::<u64>(), group.own_failure), (3, false));
    assert!(together(&[&first, &judged(&source("FAILED"), &[])], crate::model::Time::EPOCH).unwrap().own_failure);
}
