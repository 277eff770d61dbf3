use super::judge::{Product, Record, operation, standing};
use super::{is_id, statuses};
use crate::kinds::Standing;
use crate::kinds::testing::{UNKNOWN, assert_covers, at};
use crate::model::Operation;
use crate::model::State::{self, Failed, InProgress, Pending, RollingBack, Succeeded};

fn record(id: &str, status: &str) -> Record {
    let (id, status, product_name) = (id.into(), status.into(), "sandbox".into());
    Record { id, status, product_name, updated: Some(at(5)), ..Record::default() }
}

fn product(status: &str) -> Product {
    let (message, last_record) = (Some("its own message".into()), Some("rec-1".into()));
    Product { status: status.into(), message, last_record, ..Product::default() }
}

#[test]
fn every_status_of_a_record() {
    let table = [
        ("CREATED", Pending),
        ("IN_PROGRESS", InProgress),
        ("IN_PROGRESS_IN_ERROR", RollingBack),
        ("SUCCEEDED", Succeeded),
        ("FAILED", Failed),
        (UNKNOWN, InProgress),
    ];
    assert_covers(&statuses::RECORD, table.map(|row| row.0));
    for (status, state) in table {
        // The product's status must not matter.
        let judged = operation(&record("rec-1", status), Some(&product("AVAILABLE")));
        assert_eq!((judged.state, judged.ended().is_some()), (state, state.is_final()), "{status}");
    }
}

fn state_when_unchanged(status: &str, latest: Option<&Operation>) -> State {
    match standing(&product(status), latest) {
        Standing::Judged(judged) => judged.state,
        _ => latest.unwrap().state,
    }
}

#[test]
fn only_an_available_product_passes_unchanged() {
    let table = [
        ("PLAN_IN_PROGRESS", Pending),
        ("UNDER_CHANGE", InProgress),
        ("AVAILABLE", Succeeded),
        ("TAINTED", Failed),
        ("ERROR", Failed),
        (UNKNOWN, InProgress),
    ];
    assert_covers(&statuses::PRODUCT, table.map(|row| row.0));
    let [good, bad] = ["SUCCEEDED", "FAILED"].map(|status| operation(&record("rec-1", status), None));
    for (status, state) in table {
        assert_eq!(state_when_unchanged(status, Some(&good)), state, "{status}");
        assert_eq!(state_when_unchanged(status, None), state, "{status}");
        assert_eq!(state_when_unchanged(status, Some(&bad)), Failed, "{status}");
    }
}

#[test]
fn the_status_from_before_the_latest_record_gives_no_verdict() {
    assert_eq!(state_when_unchanged("TAINTED", Some(&operation(&record("rec-2", "SUCCEEDED"), None))), InProgress);
}

#[test]
fn the_products_message_explains_only_its_own_record() {
    let reason = |id| operation(&record(id, "FAILED"), Some(&product("TAINTED"))).details.causes[0].message.clone();
    assert_eq!(["rec-1", "rec-0"].map(reason), ["its own message", "Service Catalog gave no reason"]);
}

#[test]
fn a_short_name_that_begins_like_an_id_is_a_name() {
    assert_eq!(
        ["pp-4kq7w2mzh5d3a", "pp-prod", "pp-sandbox-account", "sandbox"].map(is_id),
        [true, false, false, false]
    );
}
