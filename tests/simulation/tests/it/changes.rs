//! What a report says has changed, what a record's timeline holds, and who began a deployment.

use deploywatch_core::{Deployment, critical_chain};
use deploywatch_engine::Client;
use deploywatch_simulation::world::{Children, events, home};

use crate::common::*;
use crate::races::{engine, look_when_due};

fn changes(report: &Report) -> Vec<String> {
    let row = |row: &deploywatch_core::ChangeRow| format!("{} {} {:?} {:?}", row.action, row.name, row.from, row.to);
    report.details.changes.iter().map(row).collect()
}

/// Waits from the start of `deploy`, so that its record is made of many looks.
async fn followed(deploy: Deploy) -> (Report, Deployment) {
    let (stage, deploy) = Stage::with(0, deploy);
    let client: Client = stage.client();
    let answer = client.wait(&Registration { id: "waiter".into(), ask: about(&deploy) }, &|_| {}).await;
    (answer.report, client.history(&deploy.resource).await.unwrap().remove(0))
}

fn chain(record: &Deployment) -> Vec<&str> {
    critical_chain(&record.parts).into_iter().map(|part| part.name.as_str()).collect()
}

#[tokio::test(start_paused = true)]
async fn a_nested_stacks_resources_are_in_the_changes_and_on_the_timeline() {
    let (report, record) =
        followed(Deploy { depth: 1, databases: 2, ..Deploy::of(Kind::Stack, "app").lasting(1000) }).await;
    assert_eq!(chain(&record), ["Inner1", "Inner1/Database1", "Inner1/Database2"]);
    let second = record.parts.iter().find(|part| part.name == "Inner1/Database2").unwrap();
    assert_eq!((second.began, second.ended), (Some(at(400)), Some(at(750))));
    assert!(changes(&report).contains(&"added Inner1/Database2 None None".into()), "{report:?}");
    assert_eq!(report.details.changes, record.report.details.changes);
}

#[tokio::test(start_paused = true)]
async fn a_child_and_its_accounts_are_on_the_timeline() {
    let (_, record) =
        followed(Deploy { children: Children::StackSet, ..Deploy::of(Kind::Stack, "app").lasting(100) }).await;
    assert_eq!(chain(&record)[..2], ["Child2", "Child2/stack-set set1-of-app"]);
    assert_eq!(record.parts.iter().filter(|part| part.name.ends_with("us-east-1")).count(), 3, "{:?}", record.parts);
}

#[tokio::test(start_paused = true)]
async fn an_ecs_deployment_names_its_images_with_one_read_and_a_denial_changes_no_verdict() {
    for (variant, is_denied) in [(0, false), (2, false), (0, true)] {
        let (stage, first) = Stage::with(-900, Deploy { variant, ..Deploy::of(Kind::EcsService, "app") });
        stage.add(-500, first.then(Verb::Update).failing(1));
        stage.add(0, first.then(Verb::Update).lasting(100));
        if is_denied {
            stage.fail("DescribeServiceRevisions", Fault::Refused, Time::MAX);
        }
        let Answer { exit, report } = stage.wait(about(&first)).await;
        let reads = stage.calls.lock().unwrap().iter().filter(|api| **api == "DescribeServiceRevisions").count();
        assert_eq!(
            (exit, report.details.warnings.len(), reads),
            (Exit::Success, is_denied.into(), 1 + usize::from(is_denied))
        );
        let image = r#"changed image of app Some("example.com/web:1") Some("example.com/web:3")"#;
        assert_eq!(changes(&report).first().map(String::as_str), (!is_denied).then_some(image));
    }
}

#[tokio::test(start_paused = true)]
async fn a_deploy_that_changes_nothing_does_not_repeat_the_last_ones_changes() {
    let (stage, old) = Stage::with(-9000, Deploy::of(Kind::Stack, "app"));
    let answer = stage.wait(Ask { allow_unchanged: true, ..since(&old, 0) }).await;
    assert_eq!((answer.exit, changes(&answer.report)), (Exit::Success, vec![]));
}

#[tokio::test(start_paused = true)]
async fn the_record_has_the_caller_of_cloudtrails_event_and_the_signal_does_not() {
    let (stage, deploy) = Stage::with(0, Deploy::of(Kind::OrgPack, "cis").lasting(60));
    let engine = engine(Arc::new(deploywatch_engine::MemoryStore::default()), stage.clock);
    let Ok(deploywatch_events::Message::Hints(hints)) =
        deploywatch_events::decode(&events(&deploy)[0].1.to_string(), &home())
    else {
        panic!("the event gives no hints")
    };
    engine.hint(hints).await;
    look_when_due(&engine, &deploy.resource, &stage, Time::MAX).await;
    let record = Client::new(engine.table.clone(), Arc::new(engine)).history(&deploy.resource).await.unwrap().remove(0);
    assert_eq!((record.report.state, record.caller), (State::Succeeded, Some(deploy.caller())));
    assert!(!record.report.to_json().contains("assumed-role"));
}

#[tokio::test(start_paused = true)]
async fn a_later_deployment_to_a_codedeploy_group_mends_a_failure_and_its_rollback_does_not() {
    let (stage, bad) = Stage::with(-900, Deploy::of(Kind::CodeDeploy, "bad").lasting(100).failing(3));
    let good = stage.add(-500, Deploy::of(Kind::CodeDeploy, "good"));
    let mut subjects = Vec::new();
    let rollback = format!("{}-back", bad.resource.name);
    for name in [bad.resource.name.clone(), good.resource.name.clone(), rollback] {
        let report =
            stage.wait(Ask::new(deploywatch_core::Resource { name, ..bad.resource.clone() }).at_once()).await.report;
        subjects.push(deploywatch_engine::records::Brief::of(&report).subject());
    }
    assert!(subjects[0] == subjects[1] && subjects[0] != subjects[2], "{subjects:?}");
}

#[tokio::test(start_paused = true)]
async fn a_record_that_was_stored_without_an_outline_is_found_by_its_id() {
    let (_, record) = followed(Deploy::of(Kind::Stack, "app")).await;
    let (client, resource, id) = (Stage::open().client(), record.report.resource(), record.report.id.clone());
    client.table.save(deploywatch_engine::Key::deployment(&resource, &id), 0, &record).await.unwrap();
    assert_eq!(client.with_id(&id[..8]).await.unwrap(), [(id, resource)].into());
}
