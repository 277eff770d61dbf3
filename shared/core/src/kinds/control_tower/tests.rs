use super::judge::{Family, TowerOperation, judge};
use super::statuses;
use crate::kinds::testing::{UNKNOWN, assert_covers, at};
use crate::kinds::{Stopwatch, Target};
use crate::model::State::{Failed, InProgress, Succeeded};
use crate::model::{Kind, Operation, Verb};

fn judged(found: TowerOperation) -> Operation {
    judge(&TowerOperation { started: Some(at(0)), ended: Some(at(5)), ..found }, &mut Stopwatch::default(), at(9))
}

#[test]
fn every_status_of_an_operation() {
    let table = [("IN_PROGRESS", InProgress), ("SUCCEEDED", Succeeded), ("FAILED", Failed), (UNKNOWN, InProgress)];
    assert_covers(&statuses::TOWER_OPERATION, table.map(|row| row.0));
    for (status, state) in table {
        let operation = judged(TowerOperation { status: status.into(), ..TowerOperation::default() });
        assert_eq!((operation.state, operation.ended().is_some()), (state, state.is_final()), "{status}");
    }
}

#[test]
fn every_type_of_operation_has_its_verb() {
    for (types, verb) in [
        ("CREATE ENABLE_CONTROL ENABLE_BASELINE", Verb::Create),
        ("UPDATE RESET UPDATE_ENABLED_CONTROL RESET_ENABLED_CONTROL RESET_ENABLED_BASELINE", Verb::Update),
        ("DELETE DISABLE_CONTROL DISABLE_BASELINE", Verb::Delete),
    ] {
        for name in types.split(' ') {
            assert_eq!(judged(TowerOperation { operation_type: name.into(), ..TowerOperation::default() }).verb, verb);
        }
    }
}

#[test]
fn a_failure_is_placed_at_its_organizational_unit_or_its_family() {
    let failed = TowerOperation { status: "FAILED".into(), message: Some("no".into()), ..TowerOperation::default() };
    let unit = "arn:aws:organizations::111122223333:ou/o-1/ou-ab12-cd34";
    let control = judged(TowerOperation { target: Some(unit.into()), ..failed.clone() });
    assert_eq!(control.summary, "control update failed on ou-ab12-cd34");
    assert_eq!(control.details.causes[0].to_string(), format!("{unit}: no"));
    let zone = &judged(TowerOperation { family: Family::LandingZone, ..failed }).details.causes[0];
    assert!(zone.place == "landing zone" && zone.remedy.as_ref().unwrap().contains("ResetLandingZone"));
}

#[test]
fn only_a_uuid_is_a_target() {
    assert!(Target::parse(Kind::ControlTower, "55f1c2d0-7b1e-4c3a-9d2f-0a1b2c3d4e5f").is_ok());
    for text in ["55f1c2d0", "55F1C2D0-7B1E-4C3A-9D2F-0A1B2C3D4E5F", "AWS-GR_ENCRYPTED_VOLUMES"] {
        assert!(Target::parse(Kind::ControlTower, text).unwrap_err().to_string().contains("UUID"), "{text}");
    }
}
