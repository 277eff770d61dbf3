use super::judge::{PackStatus, judge};
use super::statuses;
use crate::kinds::testing::{UNKNOWN, assert_covers, at};
use crate::model::Operation;
use crate::model::State::{Failed, InProgress, Succeeded};
use crate::model::Verb::{self, Create, Delete, Update};

#[test]
fn every_status_of_a_pack() {
    let table = [
        ("CREATE_IN_PROGRESS", InProgress, Create),
        ("CREATE_COMPLETE", Succeeded, Create),
        ("CREATE_FAILED", Failed, Create),
        ("UPDATE_IN_PROGRESS", InProgress, Update),
        ("UPDATE_COMPLETE", Succeeded, Update),
        ("UPDATE_FAILED", Failed, Update),
        ("DELETE_IN_PROGRESS", InProgress, Delete),
        ("DELETE_FAILED", Failed, Delete),
        (UNKNOWN, InProgress, Verb::None),
    ];
    assert_covers(&statuses::PACK, table.map(|row| row.0));
    for (status, state, verb) in table {
        let found = PackStatus { state: status.into(), requested: at(0), completed: Some(at(9)), ..Default::default() };
        let (ended, Operation { details, .. }) = (judge(&found).ended(), judge(&found));
        assert_eq!((judge(&found).state, judge(&found).verb), (state, verb), "{status}");
        assert_eq!(
            (ended.is_some(), details.causes.len()),
            (state.is_final(), usize::from(state == Failed)),
            "{status}"
        );
        assert_eq!(details.warnings.len(), usize::from(status == UNKNOWN), "{status}");
    }
}
