//! Upgrades a released service while it has deployments and waiters in flight.
//!
//! For each release, `fixtures/upgrade` holds its template, and every item that its functions had stored in the middle of
//! the deployments below.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use deploywatch_tests::bed::{FUNCTIONS, SERVICE, web_server};
use deploywatch_tests::world::events;

use crate::common::*;
use crate::gate::GATE;

/// Stands for the origin of the custom resource's response URL in the recording.
const ORIGIN: &str = "http://response.invalid";

/// The first release had no mail topic, and named the kinds that it tracked.
const FIRST: &str = "27e3374";

fn fixture(commit: &str, name: &str) -> PathBuf {
    root().join("tests/fixtures/upgrade").join(commit).join(name)
}

/// A service of a release, and the responses that its custom resource gets.
struct Released {
    commit: String,
    bed: Bed,
    origin: String,
    responses: Arc<Mutex<Vec<Value>>>,
}

impl Released {
    /// Deploys the release's template as its `make deploy` did.
    fn deploy(commit: &str, zips: &Path) -> Self {
        let (mut bed, responses) = (Bed::empty(), Arc::<Mutex<Vec<Value>>>::default());
        let received = responses.clone();
        let origin = web_server(move |_, body| {
            received.lock().unwrap().push(serde_json::from_str(body).unwrap());
            (200, Vec::new())
        });
        let mut template = std::fs::read_to_string(fixture(commit, "template.yaml")).unwrap();
        template = template
            .replace("TableName: !Ref AWS::StackName", "TableName: deploywatch")
            .replace("../target/lambda", "s3://released");
        bed.shell.aws("s3api create-bucket --bucket released").ok();
        bed.shell.aws(&format!("s3 cp --recursive {} s3://released", zips.display())).ok();
        let flags = format!(
            "--stack-name {SERVICE} --capabilities CAPABILITY_IAM --parameter-overrides ExtraResponseOrigin={origin}"
        );
        bed.shell.aws(&format!("cloudformation deploy --template-file {} {flags}", file(template).display())).ok();
        bed.attach();
        Self { commit: commit.into(), bed, origin, responses }
    }

    /// One deployment of each kind that the first release knew, and last a stack that nobody waits for.
    fn deploys(&self, began: Time) -> Vec<Deploy> {
        let deploys = [
            Deploy::of(Kind::Pack, "base"),
            Deploy::of(Kind::OrgPack, "cis").failing(1),
            Deploy { depth: 1, ..Deploy::of(Kind::Stack, "billing").failing(1) },
            Deploy::of(Kind::StackSet, "network"),
            Deploy::of(Kind::Certificate, "shop"),
            Deploy::of(Kind::Request, "logs").failing(1),
            Deploy::of(Kind::Stack, "unawaited"),
        ];
        let mut deploys = Vec::from(deploys);
        deploys.splice(1..1, (self.commit != FIRST).then(|| Deploy::of(Kind::Stack, "with-outputs")));
        deploys
            .into_iter()
            .map(|deploy| self.bed.simulator.record(Deploy { began, ..deploy.lasting(70).silent() }))
            .collect()
    }

    /// The name of the service's table, or of its table of callbacks.
    fn table(&self, is_vault: bool) -> Value {
        let names = self.bed.api.json("dynamodb", "ListTables", json!({}))["TableNames"].take();
        names.as_array().unwrap().iter().find(|name| (*name != SERVICE) == is_vault).unwrap().clone()
    }

    fn upgrade_and_check(&self, deploys: &[Deploy], waiters: &[Value]) {
        let bed = &self.bed;
        // Members of the first release trust the hub's role by its unique id, so no role may be replaced.
        let role_ids = || bed.shell.aws("iam list-roles --query sort(Roles[].RoleId)").json(0);
        assert!(bed.deploy("--code-only").stderr.contains("deploy once without --code-only"));
        let (before, upgraded) = (role_ids(), bed.deploy(""));
        assert!(upgraded.stderr.contains("StackOutputs changes to \"omit\""), "{upgraded:?}");
        assert!(upgraded.exits(0).contains("deploywatch: UPDATE_COMPLETE"));
        assert_eq!((before.as_array().unwrap().len(), &role_ids()), (4, &before));
        for told in ["TrackedKinds leaves out org-rule", "Subscribe them to the new output MailTopic"] {
            assert_eq!(upgraded.stderr.contains(told), self.commit == FIRST, "{upgraded:?}");
        }
        // The sweep sends the timers again that the upgrade or the recording has lost.
        let signal = |deploy: &Deploy| {
            eventually("a signal", || {
                bed.post("timers", "\"sweep\"");
                std::thread::sleep(Duration::from_secs(1));
                bed.signals_on(&deploy.resource.name).into_iter().find(|signal| !signal["settled_at"].is_null())
            })
        };
        for (index, deploy) in deploys.iter().enumerate() {
            let signal = signal(deploy);
            assert_eq!(signal["state"], deploy.truth().as_str(), "{signal}");
            if let Some(waiter) = waiters.get(index) {
                let answer = bed.api.invoke(GATE, &json!({"waiter": waiter}));
                assert_eq!(answer["exit"], deploy.exit().code(), "{answer}");
                assert_eq!(answer["report"]["signal_id"], signal["signal_id"]);
                let has_outputs = [&answer["report"], &signal].map(|report| report["outputs"]["Release"].is_string());
                assert_eq!(has_outputs, [deploy.resource.name == "with-outputs", false], "{answer}");
            }
        }
        let response = eventually("the custom resource's response", || self.responses.lock().unwrap().pop());
        assert_eq!((&response["Status"], &response["Data"]["Id"]), (&json!("SUCCESS"), &signal(&deploys[0])["id"]));
        // The new version went on with the stored records, and opened no second one.
        let listed = bed.client().deploywatch("list --json").json(0)["deployments"].take();
        assert_eq!((listed.as_array().unwrap().len(), waiters.len()), (deploys.len(), deploys.len() - 1));
    }

    /// Destroys the service of somebody who has attached its policies, as the manual says.
    fn destroy_and_check(&self) {
        let bed = &self.bed;
        let trust = json!({"Statement": [{"Effect": "Allow", "Action": "sts:AssumeRole", "Principal": {"AWS": HOME}}]});
        bed.api.query(
            "iam",
            "CreateRole",
            &[("RoleName", "pipeline"), ("AssumeRolePolicyDocument", &trust.to_string())],
        );
        for policy in ["WaitPolicyArn", "RedrivePolicyArn"] {
            bed.api.query("iam", "AttachRolePolicy", &[("RoleName", "pipeline"), ("PolicyArn", &bed.outputs[policy])]);
        }
        crate::organization::user(bed, "operator", &["ClientPolicyArn"]);
        let refused = bed.shell.aws(&format!("cloudformation delete-stack --stack-name {SERVICE}"));
        assert!(refused.stderr.contains("Cannot delete a policy attached to entities"), "{refused:?}");

        bed.simulator.begin(Deploy::of(Kind::Pack, "endless").lasting(3600).silent());
        let waiting =
            bed.api.invoke(GATE, &json!({"kind": "pack", "target": "endless", "since": "1m", "patience": "0s"}));
        assert_eq!(waiting["done"], false, "{waiting}");
        let destroyed = bed.shell.deploywatch("service destroy --yes");
        destroyed.exits(0);
        for told in ["of the role pipeline", "of the user operator", "1 waiter in flight"] {
            assert!(destroyed.stderr.contains(told), "{destroyed:?}");
        }
        bed.shell.deploywatch("service status").exits(5);
        assert_eq!(bed.shell.aws("iam list-roles --query Roles[].RoleName").json(0), json!(["pipeline"]));
        assert_eq!(self.table(false), SERVICE);
    }
}

/// Moves every time in a recorded item by the same amount, with the keys and ids that are made from a time.
fn shifted(item: &str, from: Time, to: Time, deploys: &[Deploy]) -> Value {
    let shift = |time: Time| to + (time + Duration::from_secs(3600)).since(from) - Duration::from_secs(3600);
    let (old, new) = (format!("put:{}", from.millis()), format!("put:{}", to.millis()));
    let ids = deploys.iter().map(|deploy| [&old, &new].map(|key| deploy.resource.deployment_id(key)));
    let mut item: Value =
        serde_json::from_str(&ids.fold(item.replace(&old, &new), |item, [old, new]| item.replace(&old, &new))).unwrap();
    let move_time = |text: &str| match text.parse::<Time>() {
        Ok(time) if text.ends_with('Z') && time > Time::EPOCH => shift(time).to_string(),
        _ => text.into(),
    };
    item["body"]["S"] =
        item["body"]["S"].as_str().unwrap().split('"').map(move_time).collect::<Vec<_>>().join("\"").into();
    if let Some(moment) = item.pointer_mut("/moment/N") {
        *moment = shift(Time::from_millis(moment.as_str().unwrap().parse().unwrap())).millis().to_string().into();
    }
    item
}

#[test]
fn every_deployment_and_waiter_of_the_first_release_gets_its_verdict_and_signal() {
    upgrade_from_recording(FIRST);
}

#[test]
fn a_service_of_f29f370_is_upgraded_with_nothing_lost_and_destroyed_with_its_policies_attached() {
    let released = upgrade_from_recording("f29f370");
    // An owner who asks for the outputs again keeps them through later deploys.
    released.bed.deploy("--parameters StackOutputs=include").ok();
    assert!(released.bed.deploy("").ok().contains("nothing has changed"));
    released.destroy_and_check();
}

fn upgrade_from_recording(commit: &str) -> Released {
    // The old functions cannot run, so whatever happens to the items is the new version's work.
    let released = Released::deploy(commit, &crate::install::fake_zips(62));
    let recording =
        std::fs::read_to_string(fixture(commit, "in-flight.jsonl")).unwrap().replace(ORIGIN, &released.origin);
    let mut lines = recording.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    let (head, began) = (lines.next().unwrap(), now() - Duration::from_secs(30));
    let deploys = released.deploys(began);
    for line in lines {
        assert_eq!(line["item"]["format"]["N"], "1");
        let item =
            shifted(&line["item"].to_string(), serde_json::from_value(head["began"].clone()).unwrap(), began, &deploys);
        released.bed.api.json(
            "dynamodb",
            "PutItem",
            json!({"TableName": released.table(line["vault"] == true), "Item": item}),
        );
    }
    released.upgrade_and_check(&deploys, head["waiters"].as_array().unwrap());
    released
}

/// Upgrades from the release's real functions. With `UPDATE_EXPECT`, it also saves the recording.
#[test]
#[ignore = "RELEASED_ZIPS must name a folder with the functions of the commit RELEASED"]
fn the_released_functions_are_upgraded_while_they_run() {
    let (commit, zips) = (std::env::var("RELEASED").unwrap(), PathBuf::from(std::env::var("RELEASED_ZIPS").unwrap()));
    assert!(FUNCTIONS.iter().all(|function| zips.join(function).is_dir()));
    let (released, began) = (Released::deploy(&commit, &zips), now());
    let (bed, deploys) = (&released.bed, released.deploys(began));
    let (unawaited, awaited) = deploys.split_last().unwrap();
    bed.emit("default", &events(&Deploy { silent: false, ..unawaited.clone() })[0].1);
    let question =
        |deploy: &Deploy| json!({"kind": deploy.resource.kind, "target": deploy.resource.name, "since": began});
    let register = |deploy: &Deploy| {
        let mut question = question(deploy);
        question["patience"] = "0s".into();
        bed.api.invoke(GATE, &question)["waiter"].take()
    };
    let waiters: Vec<Value> = awaited.iter().map(register).collect();
    bed.api.invoke(
        GATE,
        &json!({"RequestType": "Create", "ResponseURL": format!("{}/signed", released.origin), "RequestId": "one",
        "StackId": unawaited.stack_id(0), "LogicalResourceId": "Gate", "ResourceProperties": question(&deploys[0])}),
    );
    deploywatch_tests::bed::sleep_until(began + Duration::from_secs(25));

    let mut recording = format!("{}\n", json!({"began": began, "waiters": waiters}));
    for is_vault in [false, true] {
        for item in bed.api.json("dynamodb", "Scan", json!({"TableName": released.table(is_vault)}))["Items"]
            .as_array()
            .unwrap()
        {
            recording += &format!("{}\n", json!({"vault": is_vault, "item": item}));
        }
    }
    if std::env::var_os("UPDATE_EXPECT").is_some() {
        std::fs::write(fixture(&commit, "in-flight.jsonl"), recording.replace(&released.origin, ORIGIN)).unwrap();
    }
    released.upgrade_and_check(&deploys, &waiters);
    released.destroy_and_check();
}
