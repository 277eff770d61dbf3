use super::judge::{Memo, Request, judge};
use super::statuses;
use crate::kinds::testing::{UNKNOWN, assert_covers, at};
use crate::model::State::{Cancelled, Failed, InProgress, Pending, Succeeded};

fn request(operation: &str, status: &str, second: i64) -> Request {
    Request { operation: operation.into(), status: status.into(), event_time: Some(at(second)), ..Request::default() }
}

#[test]
fn every_status_of_a_request() {
    // The status, its state, and its state for a delete with the code `NotFound`.
    let table = [
        ("PENDING", Pending, Pending),
        ("IN_PROGRESS", InProgress, InProgress),
        ("CANCEL_IN_PROGRESS", InProgress, InProgress),
        ("SUCCESS", Succeeded, Succeeded),
        ("FAILED", Failed, Succeeded),
        ("CANCEL_COMPLETE", Cancelled, Cancelled),
        (UNKNOWN, InProgress, InProgress),
    ];
    assert_covers(&statuses::REQUEST, table.map(|row| row.0));
    for (status, state, of_delete) in table {
        for (operation, wanted) in [("CREATE", state), ("UPDATE", state), ("DELETE", of_delete)] {
            let request = Request { code: Some("NotFound".into()), ..request(operation, status, 0) };
            assert_eq!(judge(&request, &mut Memo::default(), at(9)).state, wanted, "{operation} {status}");
        }
    }
}
