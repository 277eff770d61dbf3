//! ECS services that the real AWS CLI makes, on both emulators. Neither has service deployments, so these verdicts
//! come from `DescribeServices`.

use deploywatch_tests::bed::aws_cli;

use crate::common::*;

const CREATE: &str = "ecs create-service --cluster prod --task-definition web --service-name";

fn prepare(shell: &Shell) {
    shell.aws("ecs create-cluster --cluster-name prod").ok();
    let containers = r#"[{"name":"app","image":"example.com/web:1","memory":128}]"#;
    shell.aws(&format!("ecs register-task-definition --family web --container-definitions {containers}")).ok();
}

fn verdict(report: &Value) -> (&str, &str) {
    (report["state"].as_str().unwrap(), report["operation"].as_str().unwrap())
}

/// Creates, updates and deletes a service, each under `run`. `first` is the operation that the create is reported as.
fn life(shell: &Shell, count: u32, first: &str) {
    let run = |command: &str| {
        shell
            .deploywatch(&format!("run ecs-service prod/web --timeout 90s --json -- {} {command}", aws_cli().display()))
            .json(0)
    };
    let created = run(&format!("{CREATE} web --desired-count {count}"));
    assert_eq!(verdict(&created), ("succeeded", first));
    let updated = run("ecs update-service --cluster prod --service web --force-new-deployment");
    assert_eq!(verdict(&updated), ("succeeded", "update"));
    assert_ne!(updated["operation_id"], created["operation_id"]);
    shell.deploywatch("wait ecs-service prod/web --for delete --grace 2s").exits(5);
    assert_eq!(verdict(&run("ecs delete-service --cluster prod --service web --force")), ("succeeded", "delete"));
    shell.deploywatch("wait ecs-service prod/web --grace 1s").exits(5);
    shell.deploywatch("wait ecs-service other/web --grace 1s").exits(5);

    shell.aws(&format!("{CREATE} foreign --desired-count 0 --deployment-controller type=EXTERNAL")).ok();
    let foreign = shell.deploywatch("wait ecs-service prod/foreign --timeout 90s --json").json(7);
    assert!(foreign["error"].as_str().unwrap().contains("EXTERNAL"), "{foreign}");
}

#[test]
fn the_verdicts_are_right_on_ministack() {
    let (_ministack, shell) = Server::plain_ministack();
    prepare(&shell);
    life(&shell, 2, "create");
}

#[test]
fn the_verdicts_are_right_on_moto() {
    let moto = Server::moto();
    let shell = Shell::at(&moto.url);
    prepare(&shell);
    // moto starts no tasks, so only a service that wants none ever completes. It gives a service no creation time,
    // so no deployment can be known to be the first.
    life(&shell, 0, "update");
    shell.aws(&format!("{CREATE} stuck --desired-count 2")).ok();
    let stuck = shell.deploywatch("status ecs-service prod/stuck --json").json(6);
    assert_eq!(stuck["summary"], json!("update in progress: 0 of 2 new tasks running"));
}
