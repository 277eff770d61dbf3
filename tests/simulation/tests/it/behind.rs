//! Reading behind a stack, in virtual time.

use crate::common::*;

/// Every read behind a stack.
const READS_BEHIND: [&str; 6] = [
    "DescribeServices",
    "ListTasks",
    "DescribeTasks",
    "DescribeTaskDefinition",
    "ListServiceDeployments",
    "DescribeServiceDeployments",
];

pub fn shop(services: u32, failures: u32, seconds: u64) -> Deploy {
    Deploy { services, ..Deploy::of(Kind::Stack, "shop").lasting(seconds).failing(failures) }
}

fn staged(stack: Deploy) -> (Arc<Stage>, Deploy) {
    let (stage, stack) = Stage::with(0, stack);
    stack.service_deploys().into_iter().for_each(|deploy| _ = stage.world.write().unwrap().add(deploy));
    (stage, stack)
}

pub fn begin(service: &Arc<Service>, second: i64, stack: Deploy) -> Deploy {
    let stack = service.begin(Deploy { began: at(second), ..stack });
    stack.service_deploys().into_iter().for_each(|deploy| _ = service.begin(deploy));
    stack
}

pub fn crash() -> String {
    "container app exited with code 78; Essential container in task exited".into()
}

#[tokio::test(start_paused = true)]
async fn a_timeout_says_what_runs_for_how_long_and_why() {
    let (stage, stack) = staged(shop(1, 1, 1000));
    let answer = stage.wait(Ask { deadline: Some(at(300)), ..about(&stack) }).await;
    let Report { details, as_of, .. } = &answer.report;
    assert_eq!((answer.exit, answer.report.state, *as_of), (Exit::Unsettled, State::InProgress, Some(at(300))));
    assert_eq!((details.running.as_slice(), details.running_since["Web0"]), (&["Web0".to_owned()][..], at(50)));
    let finding = &details.findings[0];
    assert_eq!((finding.place.as_str(), &finding.message, finding.times), ("Web0", &crash(), Some(2)));
    assert_eq!(finding.logs.as_ref().unwrap().group, "/ecs/web0");
    assert!(details.causes.is_empty());
}

#[tokio::test(start_paused = true)]
async fn the_cause_outlives_the_cluster_and_the_metadata() {
    let (stage, stack) = staged(shop(2, 1, 1000));
    let report = stage.wait(about(&stack)).await.report;
    // The second service crashed too, but CloudFormation only cancelled it.
    let causes: Vec<_> =
        report.details.causes.iter().map(|cause| (cause.place.as_str(), cause.message.clone())).collect();
    assert_eq!(causes, [("Web0", crash()), ("Web0", "ECS Deployment Circuit Breaker was triggered".into())]);
    let root = &report.details.causes[0];
    assert_eq!(
        (root.resource_type.as_deref(), root.construct_path.as_deref(), root.times),
        (Some("AWS::ECS::Service"), Some("Shop/Web0/Service"), Some(3))
    );
    assert!(root.physical_id.as_ref().unwrap().ends_with("service/shop/web0") && report.details.findings.is_empty());

    // A look that begins only now finds none of it in AWS.
    let late = stage.wait(about(&stack)).await.report;
    assert_eq!((late.details.causes.len(), &late.details.causes[0].construct_path), (1, &None));
}

#[tokio::test(start_paused = true)]
async fn a_read_that_begins_to_fail_erases_nothing() {
    let (stage, stack) = staged(shop(1, 1, 1000));
    let denial = async {
        stage.clock.until(at(300)).await;
        stage.fail("ListTasks", Fault::Refused, Time::MAX);
    };
    let (answer, ()) = tokio::join!(stage.wait(about(&stack)), denial);
    assert_eq!(answer.report.details.causes[0].message, crash());
}

#[tokio::test(start_paused = true)]
async fn no_failed_read_behind_a_stack_changes_its_verdict_or_delays_it_long() {
    for (failures, fault) in [(1, Fault::Refused), (1, Fault::Throttled), (0, Fault::Refused), (0, Fault::Transient)] {
        // A service that succeeds has no failed task, so only the first reads are made.
        for api in &READS_BEHIND[..if failures > 0 { 6 } else { 2 }] {
            let (stage, stack) = staged(shop(3, failures, 300));
            stage.fail(api, fault, Time::MAX);
            let answer = stage.wait(about(&stack)).await;
            assert_eq!(verdict(&answer), (stack.exit(), stack.truth(), stack.verb), "{api}");
            let warnings = &answer.report.details.warnings;
            assert!(warnings.len() == 1 && warnings[0].text().contains(api), "{api} {fault:?}: {warnings:?}");
            let lag = deploywatch_engine::Clock::now(&stage.clock).since(stack.ended());
            assert!(lag < Duration::from_secs(12), "{api} {fault:?}: {lag:?}");
        }
    }
}

/// The call budget is 10 a second. A wait in process gets no events, so it makes the most calls.
#[tokio::test(start_paused = true)]
async fn five_hundred_resources_with_twenty_services_stay_within_the_call_budget() {
    for (deadline, findings, causes) in [(Some(at(300)), 20, 0), (None, 0, 2)] {
        let (stage, stack) = staged(Deploy { size: 481, ..shop(20, 1, 600) });
        let mut counts = Vec::new();
        let count_every_second = async {
            loop {
                counts.push(stage.calls.lock().unwrap().len());
                tokio::time::sleep(Duration::from_secs(1)).await;
            }
        };
        let report = tokio::select! {
            answer = stage.wait(Ask { deadline, ..about(&stack) }) => answer.report,
            never = count_every_second => never,
        };
        counts.push(stage.calls.lock().unwrap().len());
        let peak = counts.windows(11).map(|window| window[10] - window[0]).max().unwrap();
        let average = *counts.last().unwrap() as f64 / counts.len() as f64;
        println!("{peak} calls in the busiest ten seconds, and {average:.2} a second on average");
        assert!(peak <= 100 && average <= 2.0);
        assert_eq!((report.details.findings.len(), report.details.causes.len()), (findings, causes));
        assert_eq!(report.details.first_problem().unwrap().message, crash());
        assert!(report.details.targets.unwrap().total >= 500);
    }
}

#[tokio::test(start_paused = true)]
async fn a_hook_in_a_nested_stack_gives_its_failed_rule() {
    let (stage, stack) = staged(Deploy { hooked: true, depth: 1, ..shop(0, 1, 60) });
    let cause = stage.wait(about(&stack)).await.report.details.causes.remove(0);
    assert_eq!(cause.place, "Inner/Guarded");
    assert!(cause.message.ends_with("exists; rule Encryption failed: the check of Encryption has failed"), "{cause:?}");
}

#[tokio::test(start_paused = true)]
async fn a_provisioned_product_or_a_control_explains_its_stack() {
    for (kind, api) in [(Kind::ProvisionedProduct, "ListRecordHistory"), (Kind::ControlTower, "ListControlOperations")]
    {
        let failing = Deploy { service_kind: kind, ..shop(1, 1, 300) };
        let (stage, stack) = staged(failing.clone());
        // An earlier failure of the same kind is no cause.
        stage.add(-500, Deploy { reason: "older".into(), ..Deploy::of(kind, "other").failing(1) });
        let causes = stage.wait(about(&stack)).await.report.details.causes;
        let root = &causes[0];
        assert_eq!((causes.len(), root.place.as_str(), &root.message), (2, "Web0", &Deploy::of(kind, "").reason));
        assert!(root.remedy.is_some() && root.physical_id.is_some(), "{root:?}");

        let (stage, stack) = staged(failing);
        stage.fail(api, Fault::Refused, Time::MAX);
        let answer = stage.wait(about(&stack)).await;
        assert!(answer.exit == Exit::Failed && answer.report.details.warnings[0].text().contains(api), "{answer:?}");
    }
}
