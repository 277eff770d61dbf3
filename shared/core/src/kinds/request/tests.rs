use super::judge::{Memo, Request, judge, own_operations};
use super::statuses;
use crate::kinds::stack_set::SetOperation;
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

#[test]
fn a_requests_operations_are_the_unbroken_run_around_its_one_time() {
    let operation = |id: &str, status: &str, created, ended| SetOperation {
        id: id.into(),
        status: status.into(),
        created: at(created),
        ended: Some(at(ended)),
        ..SetOperation::default()
    };
    // After 300 s the handler may pause for 49 s, and after 10 s for 9 s.
    let history = [
        operation("old", "SUCCEEDED", -900, -890),
        operation("gave-up", "FAILED", -20, -2),
        operation("a", "SUCCEEDED", 0, 300),
        operation("b", "SUCCEEDED", 348, 358),
        operation("next", "SUCCEEDED", 420, 430),
    ];
    for second in [0, 100, 320, 350, 360] {
        let mut memo = Memo::default();
        let judged = judge(&request("UPDATE", "SUCCESS", second), &mut memo, at(9000));
        let own: Vec<&str> = own_operations(&history, &judged, &memo).iter().map(|own| own.id.as_str()).collect();
        assert_eq!(own, ["a", "b"], "its time is {second}");
    }
}
