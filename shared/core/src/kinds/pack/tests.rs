use super::judge::{PackStatus, judge};
use super::statuses;
use crate::Operation;
use crate::State::{Failed, InProgress, Succeeded};
use crate::Verb::{self, Create, Delete, Update};
use crate::kinds::testing::{UNKNOWN, assert_covers, at};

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
        let Operation { details, ended, .. } = &judge(&found);
        assert_eq!((judge(&found).state, judge(&found).verb), (state, verb), "{status}");
        assert_eq!(
            (ended.is_some(), details.causes.len()),
            (state.is_final(), usize::from(state == Failed)),
            "{status}"
        );
        assert_eq!(details.warnings.len(), usize::from(status == UNKNOWN), "{status}");
    }
}
