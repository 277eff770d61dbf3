//! An ECS service that CodeDeploy deploys.

use deploywatch_core::kinds::ecs_service::SERVICE_TYPE;

use crate::behind::crash;
use crate::common::*;

/// A service that CodeDeploy has deployed before, and whose next deployment begins at `second`.
fn staged(second: i64, failures: u32) -> (Arc<Stage>, Deploy, Deploy) {
    let (stage, service) = Stage::with(-90_000, Deploy::of(Kind::EcsService, "prod/web"));
    let to_service = |id: &str| Deploy {
        subject: (SERVICE_TYPE.into(), service.resource.name.clone()),
        reason: service.reason.clone(),
        ..Deploy::of(Kind::CodeDeploy, id).lasting(100)
    };
    stage.add(-9000, to_service("OLD"));
    let next = stage.add(second, to_service("NEW").failing(failures));
    (stage, service, next)
}

#[tokio::test(start_paused = true)]
async fn the_wait_ends_with_the_deployment_in_codedeploy() {
    for failures in [0, 3] {
        let (stage, service, next) = staged(5, failures);
        let answer = stage.wait(since(&service, 0)).await;
        assert_eq!((answer.report.state, answer.report.details.operation_id), (next.truth(), Some("d-NEW".into())));
        assert!((next.ended()..at(110)).contains(&stage.clock.now()));
        assert_eq!(answer.report.details.causes.first().map(|root| root.message.clone()), next.fails().then(crash));
    }
}

/// Its only task set is then that of the earlier success, and the latest deployment is the rollback, which succeeded.
#[tokio::test(start_paused = true)]
async fn a_service_that_has_rolled_back_does_not_pass() {
    let (stage, service, _) = staged(-500, 3);
    let rerun = Ask { allow_unchanged: true, ..since(&service, 0) };
    for ask in [about(&service), since(&service, -600), rerun] {
        let answer = stage.wait(ask).await;
        assert_eq!((answer.exit, answer.report.details.operation_id), (Exit::Failed, Some("d-NEW".into())));
    }
    let earlier = stage.wait(Ask { pick: Pick::Operation("d-OLD".into()), ..about(&service) }).await;
    assert_eq!(earlier.report.state, State::Succeeded);
}

#[tokio::test(start_paused = true)]
async fn without_the_reads_of_codedeploy_there_is_no_verdict() {
    for api in ["GetDeployment", "ListDeployments", "BatchGetDeployments"] {
        let (stage, service, _) = staged(-500, 3);
        stage.fail(api, Fault::Refused, Time::MAX);
        let answer = stage.wait(about(&service)).await;
        let error = answer.report.error.unwrap();
        assert!(answer.exit == Exit::CannotObserve && error.contains(api) && error.contains("d-OLD"), "{error}");
    }
}
