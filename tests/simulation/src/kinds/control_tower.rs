//! Control Tower operations. A deploy's variant chooses its family.

use std::hash::{DefaultHasher, Hash, Hasher};

use async_trait::async_trait;
use deploywatch_core::kinds::control_tower::{self, Baseline, Baselines, Control, Family, TowerOperation};
use deploywatch_core::{Kind, Place, Time, Verb};
use deploywatch_engine::{Page, Read};
use fastrand::Rng;
use serde_json::{Value, json};

use super::{Delete, Facts, History, Model, Selection, pick};
use crate::world::{Children, Deploy, Scene, UNIT, View, account, page_of};

pub const CONTROL: &str = "arn:aws:controltower:us-east-1::control/AWS-GR_ENCRYPTED_VOLUMES";

/// The ARN of the organizational unit that every control is enabled on.
pub fn unit_arn() -> String {
    format!("arn:aws:organizations::999900001111:ou/o-a1b2c3d4e5/{UNIT}")
}

pub struct TowerOperations;

impl Model for TowerOperations {
    fn facts(&self) -> Facts {
        Facts {
            reason: "The organizational unit has five policies attached",
            evidence: &[
                "GetControlOperation",
                "GetLandingZoneOperation",
                "GetBaselineOperation",
                "ListEnabledBaselines",
            ],
            extras: &["ListControlOperations", "ListLandingZoneOperations"],
            history: History::Kept,
            selection: Selection::ByToken,
            delete: Delete::KeepsTarget,
            ..Facts::USUAL
        }
    }

    fn events(&self, deploy: &Deploy) -> Vec<(Time, Value)> {
        let response = json!({"operationIdentifier": deploy.resource.name});
        vec![deploy.call("controltower", call_and_type(deploy).0, Value::Null, response)]
    }

    fn name(&self, _: &Place, short: &str) -> String {
        let mut hasher = DefaultHasher::new();
        short.hash(&mut hasher);
        format!("00000000-0000-4000-8000-{:012x}", hasher.finish() >> 16)
    }

    fn next_verb(&self, history: &[Deploy], rng: &mut Rng) -> Option<Verb> {
        history.is_empty().then(|| pick(rng, &[Verb::Create, Verb::Update, Verb::Delete]))
    }

    fn vary(&self, deploy: &mut Deploy, _: Option<&Deploy>, rng: &mut Rng) {
        if family(deploy) == Family::Baseline && deploy.verb != Verb::Delete && rng.u8(..3) > 0 {
            deploy.children = Children::Accounts;
        }
    }
}

fn family(deploy: &Deploy) -> Family {
    [Family::Control, Family::LandingZone, Family::Baseline][deploy.variant as usize % 3]
}

/// The call that begins the deploy, and its `operationType`.
fn call_and_type(deploy: &Deploy) -> (&'static str, &'static str) {
    match (family(deploy), deploy.verb) {
        (Family::Control, Verb::Create) => ("EnableControl", "ENABLE_CONTROL"),
        (Family::Control, Verb::Delete) => ("DisableControl", "DISABLE_CONTROL"),
        (Family::Control, _) => ("UpdateEnabledControl", "UPDATE_ENABLED_CONTROL"),
        (Family::LandingZone, Verb::Create) => ("CreateLandingZone", "CREATE"),
        (Family::LandingZone, Verb::Delete) => ("DeleteLandingZone", "DELETE"),
        (Family::LandingZone, _) => ("ResetLandingZone", "RESET"),
        (Family::Baseline, Verb::Create) => ("EnableBaseline", "ENABLE_BASELINE"),
        (Family::Baseline, Verb::Delete) => ("DisableBaseline", "DISABLE_BASELINE"),
        (Family::Baseline, _) => ("UpdateEnabledBaseline", "UPDATE_ENABLED_BASELINE"),
    }
}

fn operation(deploy: &Deploy, at: Time) -> TowerOperation {
    let (is_over, is_control) = (deploy.is_over(at), family(deploy) == Family::Control);
    let status = match (is_over, deploy.fails()) {
        (false, _) => "IN_PROGRESS",
        (true, false) => "SUCCEEDED",
        (true, true) => "FAILED",
    };
    TowerOperation {
        family: family(deploy),
        id: deploy.resource.name.clone(),
        operation_type: call_and_type(deploy).1.into(),
        status: status.into(),
        message: (status == "FAILED").then(|| deploy.reason.clone()),
        started: Some(deploy.began),
        ended: is_over.then(|| deploy.ended()),
        control: is_control.then(|| CONTROL.into()),
        target: is_control.then(unit_arn),
    }
}

/// The baseline of the deploy's unit, and then those of its accounts. Each deploy has a unit of its own.
fn baselines(deploy: &Deploy, at: Time) -> Vec<Baseline> {
    let unit = Baseline {
        arn: deploy.arn("controltower", &format!("enabledbaseline/{}", deploy.serial)),
        parent: None,
        target: unit_arn(),
        status: operation(&deploy.own(), at).status.replace("IN_PROGRESS", "UNDER_CHANGE"),
        last_operation: Some(deploy.resource.name.clone()),
    };
    let of_account = |index: u32| Baseline {
        arn: format!("{}-{index}", unit.arn),
        parent: Some(unit.arn.clone()),
        target: format!("arn:aws:organizations::999900001111:account/o-a1b2c3d4e5/{}", account(index)),
        status: deploy.instance(index, at).status.replace("RUNNING", "UNDER_CHANGE").replace("PENDING", "UNDER_CHANGE"),
        last_operation: None,
    };
    let accounts = (0..deploy.size).filter(|_| deploy.children == Children::Accounts).map(of_account);
    [unit.clone()].into_iter().chain(accounts).collect()
}

impl Scene<'_> {
    /// A family's operations, the newest first.
    fn tower_operations(&self, wanted: Family, id: Option<&str>) -> Vec<TowerOperation> {
        let deploys = self.all(Kind::ControlTower, id).into_iter().flatten().filter(|each| family(each) == wanted);
        let mut operations: Vec<TowerOperation> = deploys.map(|deploy| operation(&deploy.own(), self.at)).collect();
        operations.sort_by_key(|each| std::cmp::Reverse(each.started));
        operations
    }
}

#[async_trait]
impl control_tower::Api for View {
    async fn operation(&self, family: Family, id: &str) -> Read<Option<TowerOperation>> {
        let api = match family {
            Family::Control => "GetControlOperation",
            Family::LandingZone => "GetLandingZoneOperation",
            Family::Baseline => "GetBaselineOperation",
        };
        let found = self.see(api, true, |s| s.tower_operations(family, Some(id)).pop()).await?;
        self.served(&control_tower::TOWER_OPERATION, found.iter().map(|found| &found.status));
        Ok(found)
    }

    async fn control_operations(&self, of: Option<Control<'_>>, token: Option<String>) -> Read<Page<TowerOperation>> {
        let list = |s: &Scene<'_>| {
            let mut operations = s.tower_operations(Family::Control, None);
            operations.retain(|_| of.is_none_or(|of| of.control == CONTROL && of.target == unit_arn()));
            page_of(&operations, 100, token.as_deref())
        };
        self.see("ListControlOperations", true, list).await
    }

    async fn landing_zone_operations(&self, token: Option<String>) -> Read<Page<String>> {
        let list = |s: &Scene<'_>| {
            let ids: Vec<String> = s.tower_operations(Family::LandingZone, None).into_iter().map(|o| o.id).collect();
            page_of(&ids, 100, token.as_deref())
        };
        self.see("ListLandingZoneOperations", true, list).await
    }

    async fn baselines(&self, which: Baselines, token: Option<String>) -> Read<Page<Baseline>> {
        let list = |s: &Scene<'_>| {
            let deploys = s.all(Kind::ControlTower, None).into_iter().flatten();
            let all = deploys.filter(|each| family(each) == Family::Baseline).flat_map(|each| baselines(each, s.at));
            let wanted = all.filter(|each| each.parent.is_none() || which == Baselines::WithAccounts);
            page_of(&wanted.collect::<Vec<_>>(), 100, token.as_deref())
        };
        let page = self.see("ListEnabledBaselines", true, list).await?;
        self.served(&control_tower::ENABLED_BASELINE, page.items.iter().map(|baseline| &baseline.status));
        Ok(page)
    }
}
