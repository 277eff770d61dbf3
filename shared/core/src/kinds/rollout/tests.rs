use super::{Account, AccountList, Case, Evidence, Memo, Put, Row};
use crate::kinds::Stopwatch;
use crate::kinds::org_pack::ORG_PACK;
use crate::kinds::testing::{UNKNOWN, assert_covers, at};
use crate::model::State::{Failed, InProgress, PartiallyFailed, Succeeded};
use crate::model::status::Vocabulary;
use crate::model::{Operation, Time};

/// An organization of `accounts` members, long after the summary and the rows last moved.
fn organization(statuses: &'static Vocabulary, summary: (&str, i64), rows: &[&str], accounts: usize) -> Operation {
    let row = |account: String, status: &str, updated| Row {
        account,
        status: status.into(),
        updated: Some(at(updated)),
        ..Row::default()
    };
    let evidence = Evidence {
        region: "us-east-1".into(),
        put: Put { at: at(0), ..Put::default() },
        summary: row(String::new(), summary.0, summary.1),
        rows: rows.iter().enumerate().map(|(index, status)| row(index.to_string(), status, 30)).collect(),
    };
    let account_list = AccountList::Read(
        (0..accounts)
            .map(|id| Account { id: id.to_string(), name: String::new(), active: true, management: false })
            .collect(),
    );
    let mut memo = Memo::default();
    Case::new(statuses, &evidence, &mut memo, at(600)).judge(
        &account_list,
        &mut memo,
        &mut Stopwatch::default(),
        at(600),
    )
}

#[test]
fn every_status_of_an_organization_pack() {
    assert_judges_every_status(&ORG_PACK);
}

pub(crate) fn assert_judges_every_status(statuses: &'static Vocabulary) {
    // The status, and the state if it is the summary's, or else that of one of two rows under a stuck summary.
    let table = [
        ("CREATE_IN_PROGRESS", InProgress, InProgress),
        ("CREATE_SUCCESSFUL", Succeeded, Succeeded),
        ("CREATE_FAILED", Failed, PartiallyFailed),
        ("UPDATE_IN_PROGRESS", InProgress, InProgress),
        ("UPDATE_SUCCESSFUL", Succeeded, Succeeded),
        ("UPDATE_FAILED", Failed, PartiallyFailed),
        ("DELETE_IN_PROGRESS", InProgress, InProgress),
        ("DELETE_SUCCESSFUL", Succeeded, Succeeded),
        ("DELETE_FAILED", Failed, PartiallyFailed),
        (UNKNOWN, InProgress, InProgress),
    ];
    assert_covers(statuses, table.map(|row| row.0));
    for (status, as_summary, as_row) in table {
        assert_eq!(organization(statuses, (status, 30), &[status], 1).state, as_summary, "the summary is {status}");
        let verb = status.split_once('_').map(|(verb, _)| verb).filter(|_| status != UNKNOWN).unwrap_or("CREATE");
        let (stuck, good) = (format!("{verb}_IN_PROGRESS"), format!("{verb}_SUCCESSFUL"));
        assert_eq!(organization(statuses, (&stuck, 0), &[&good, status], 2).state, as_row, "a row is {status}");
    }
}

#[test]
fn an_organizations_size_is_known_before_every_row_shows() {
    let judged = organization(&ORG_PACK, ("CREATE_IN_PROGRESS", 0), &["CREATE_SUCCESSFUL", "CREATE_FAILED"], 20);
    assert_eq!((judged.state, judged.final_total), (InProgress, Some(20)));
}

#[test]
fn rows_that_have_just_overtaken_a_final_summary_hold_the_verdict() {
    let at = |seconds: i64| Time::from_millis(seconds * 1000);
    let row = |account: &str, status: &str, updated: i64| Row {
        account: account.into(),
        status: status.into(),
        updated: Some(at(updated)),
        ..Row::default()
    };
    let evidence = Evidence {
        region: String::new(),
        put: Put { at: at(0), ..Put::default() },
        summary: row("", "CREATE_FAILED", 30),
        rows: vec![row("111111111111", "DELETE_IN_PROGRESS", 100)],
    };
    let is_final = |now: Time| {
        let (mut memo, mut stopwatch) = (Memo::default(), Stopwatch::default());
        Case::new(&ORG_PACK, &evidence, &mut memo, now)
            .judge(&AccountList::NotRead, &mut memo, &mut stopwatch, now)
            .state
            .is_final()
    };
    assert_eq!([103, 109].map(at).map(is_final), [false, true]);
}

#[test]
fn a_stale_failure_of_the_delete_before_does_not_split_its_retry() {
    let (mut memo, at) = (Memo::default(), |seconds: i64| Time::from_millis(seconds * 1000));
    let reads = [("DELETE_IN_PROGRESS", 20), ("DELETE_FAILED", 18), ("DELETE_FAILED", 40), ("DELETE_IN_PROGRESS", 50)];
    let beginnings = reads.map(|(status, updated)| {
        let summary = Row { status: status.into(), updated: Some(at(updated)), ..Row::default() };
        let evidence = Evidence { region: String::new(), put: Put::default(), summary, rows: Vec::new() };
        Case::new(&ORG_PACK, &evidence, &mut memo, at(60)).began
    });
    assert_eq!(beginnings, [20, 20, 20, 50].map(at));
}
