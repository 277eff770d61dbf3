//! What `why` adds to a verdict: what changed, who began it, what is serving, the logs, and where the time went.

use deploywatch_simulation::stage::at;
use deploywatch_tests::bed::{Api, web_server};
use deploywatch_tests::wire::{Call, LAST_LOG_LINE};

use crate::common::*;
use crate::run::once_begun;
use crate::screens::golden;

#[test]
fn after_a_release_one_why_has_both_images_the_caller_the_last_good_commit_and_the_logs() {
    let bed = Bed::shared();
    let created = bed.simulator.record(Deploy { began: ago(900), ..Deploy::of(Kind::EcsService, "oncall").silent() });
    let release = |commit: &str, deploy: Deploy| {
        let (flags, mut begun) =
            (format!("ecs-service oncall/web --release oncall --label commit={commit} --grace 1s --logs"), None);
        let ran =
            once_begun(&bed.client(), &flags, || begun = Some(bed.simulator.begin(Deploy { silent: false, ..deploy })));
        (ran, begun.unwrap())
    };
    let (passed, good) = release("9f2c1ab", created.then(Verb::Update));
    let (failed, bad) = release("0ddba11", created.then(Verb::Update).lasting(8).failing(1));
    assert!(
        passed.code == 0 && !passed.stderr.contains(LAST_LOG_LINE) && failed.stderr.contains(LAST_LOG_LINE),
        "{failed:?}"
    );

    for words in ["release oncall", "ecs-service oncall/web"] {
        let ran = bed.client().deploywatch(&format!("why {words} --logs"));
        for wanted in [
            format!("image of app: from example.com/web:{} to example.com/web:{}", good.serial, bad.serial),
            format!("serving now: example.com/web:{0}, in 2 tasks of web:{0}", good.serial),
            format!("begun by: {}", bad.caller()),
            "of commit 9f2c1ab".into(),
        ] {
            assert!(ran.exits(0).contains(&wanted), "{wanted} in {}", ran.stdout);
        }
        let logged: Vec<&str> = ran.stderr.lines().filter(|line| line.starts_with("  | ")).collect();
        assert_eq!((logged.len(), logged[29]), (30, &*format!("  | {LAST_LOG_LINE}")));
    }
    bed.client().deploywatch("status release oncall").exits(1);
    let published =
        format!("{:?} {:?}", bed.notifications(), bed.client().deploywatch("why release oncall --logs --json").ok());
    assert!(!published.contains(LAST_LOG_LINE) && !published.contains("a secret in the properties"));

    let is_mail = |call: &&Call| {
        call.text("TopicArn") == bed.outputs["MailTopic"]
            && call.text("Subject").starts_with("failed: release oncall in ")
    };
    let mail = eventually("the mail", || bed.simulator.state().calls.iter().find(is_mail).cloned());
    assert!(mail.text("Subject").contains(": container app exited with code 78"), "{mail:?}");
    let pasted = mail.text("Message").lines().last().unwrap().strip_prefix("deploywatch ").unwrap();
    assert!(bed.shell.deploywatch(pasted).ok().starts_with("release oncall: failed"));
}

#[test]
fn logs_reach_no_job_summary_and_denied_details_change_no_exit() {
    let (simulator, shell) = simulated();
    let first = simulator.record(Deploy { began: ago(900), ..Deploy::of(Kind::EcsService, "app") });
    simulator.record(Deploy { began: ago(100), ..first.then(Verb::Update).lasting(60).failing(1) });
    let (summary, outputs) = (file(""), file(""));
    let job = shell
        .with("GITHUB_ACTIONS", "true")
        .with("GITHUB_STEP_SUMMARY", summary.to_str().unwrap())
        .with("GITHUB_OUTPUT", outputs.to_str().unwrap());
    let ran = job.deploywatch("wait ecs-service app/web --quiet-for 0s --logs --json");
    let written = [summary, outputs].map(|path| std::fs::read_to_string(path).unwrap()).concat() + ran.exits(1);
    assert!(
        ran.stderr.contains(LAST_LOG_LINE) && written.contains("exited with code") && !written.contains(LAST_LOG_LINE)
    );

    let why = shell.deploywatch("why ecs-service app/web --json").json(0);
    assert_eq!((&why["last_good"]["settled_at"], why["serving"].as_array().unwrap().len()), (&json!(first.ended()), 1));
    simulator.refuse("AccessDeniedException", |call| {
        matches!(call.service.as_str(), "logs" | "cloudtrail" | "organizations")
    });
    let ran = shell.deploywatch("why ecs-service app/web --logs");
    assert!(
        ran.exits(0).contains("cloudtrail:LookupEvents is denied")
            && ran.stderr.contains("logs:FilterLogEvents is denied")
    );
}

#[test]
fn a_failed_stack_shows_the_image_of_its_service() {
    let (simulator, shell) = simulated();
    let stack = Deploy {
        began: ago(200),
        express: true,
        children: deploywatch_tests::world::Children::Services(1),
        ..Deploy::of(Kind::Stack, "shop")
    };
    simulator.record(stack.lasting(100).failing(1));
    let screen = shell.deploywatch("why stack shop").ok();
    assert!(screen.contains("added image of app: example.com/late1-0:2"), "{screen}");
}

#[test]
fn last_explains_a_success_and_puts_the_nested_databases_first() {
    let (simulator, shell) = simulated();
    let first = simulator.record(Deploy { began: at(-9000), ..Deploy::of(Kind::Stack, "billing") });
    simulator.record(Deploy { began: at(-5000), ..first.then(Verb::Update).lasting(200) });
    simulator.record(Deploy { began: at(0), depth: 1, databases: 2, ..first.then(Verb::Update).lasting(1400) });
    shell.deploywatch("why stack billing").exits(5);
    let screen = shell.deploywatch("why stack billing --last").ok();
    // This line holds the deployment's age, which grows.
    golden("why-last.txt", &screen.lines().filter(|line| !line.starts_with("  began")).collect::<Vec<_>>().join("\n"));
    let chain = shell.deploywatch("why stack billing --last --json").json(0)["chain"].take();
    assert_eq!(chain, json!(["Inner3", "Inner3/Database1", "Inner3/Database2"]));
}

#[test]
fn why_and_history_take_the_targets_that_status_does() {
    let (simulator, shell) = simulated();
    let elsewhere = Place::new(HOME, "eu-west-1").unwrap();
    for deploy in [
        Deploy::of(Kind::Stack, "shop-a"),
        Deploy::of(Kind::Stack, "shop-b").failing(1),
        Deploy::at(&elsewhere, Kind::Stack, "shop-b").failing(1),
    ] {
        ended(&simulator, deploy);
    }
    for (targets, all, failed) in
        [("stack shop-a shop-b", 2, 1), ("stack shop-*", 2, 1), ("stack shop-b --regions us-east-1,eu-west-1", 2, 2)]
    {
        let count = |command: &str| {
            shell.deploywatch(&format!("{command} {targets} --json")).json(0)["deployments"].as_array().unwrap().len()
        };
        assert_eq!((count("history"), count("why")), (all, failed), "{targets}");
    }
}

/// The emulator's stack events have no `ServiceToken`, so CloudFormation is played here. The logs are the emulator's.
#[test]
fn a_custom_resources_lines_are_those_up_to_its_failure_and_stay_text() {
    let ((ministack, shell), began) = (Server::plain_ministack(), ago(600));
    let after = move |seconds: u64| began + Duration::from_secs(seconds);
    let stack = format!("arn:aws:cloudformation:{REGION}:{HOME}:stack/seeded/1");
    let event = |second: u64, resource: Option<&str>, status: &str| {
        let (resource_type, id) =
            resource.map_or(("AWS::CloudFormation::Stack", &*stack), |name| ("Custom::Seed", name));
        format!(
            r#"<member><StackId>{stack}</StackId><EventId>{second}</EventId><Timestamp>{}</Timestamp><ResourceType>{resource_type}</ResourceType>
            <LogicalResourceId>Seed</LogicalResourceId><PhysicalResourceId>{id}</PhysicalResourceId><ResourceStatus>{status}</ResourceStatus>
            <ResourceProperties>{{"ServiceToken": "arn:aws:lambda:{REGION}:{HOME}:function:seed"}}</ResourceProperties></member>"#,
            after(second)
        )
    };
    let events = event(31, None, "CREATE_FAILED")
        + &event(30, Some("seed"), "CREATE_FAILED")
        + &event(0, None, "CREATE_IN_PROGRESS");
    let cloudformation = web_server(move |_, request| match request.contains("DescribeStackEvents") {
        true => {
            let result =
                format!("<DescribeStackEventsResult><StackEvents>{events}</StackEvents></DescribeStackEventsResult>");
            (200, format!("<DescribeStackEventsResponse>{result}</DescribeStackEventsResponse>").into())
        }
        false => (403, Vec::new()),
    });
    let (api, mut call) =
        (Api::new(&ministack.url, HOME), json!({"logGroupName": "/aws/lambda/seed", "logStreamName": "one"}));
    let lines = [
        (ago(900), "an earlier deploy"),
        (after(29), "seeding\u{1b}[2J\n::error::no such table"),
        (after(200), "a later one"),
    ];
    call["logEvents"] = lines.map(|(at, message)| json!({"timestamp": at.millis(), "message": message})).into();
    ["CreateLogGroup", "CreateLogStream", "PutLogEvents"]
        .into_iter()
        .for_each(|action| _ = api.json("logs", action, call.clone()));
    let ran = shell.with("AWS_ENDPOINT_URL_CLOUDFORMATION", &cloudformation).deploywatch("why stack seeded --logs");
    assert!(
        ran.stderr.ends_with("in /aws/lambda/seed\n  | seeding\\u{1b}[2J\n  | : :error::no such table\n"),
        "{ran:?}"
    );
}
