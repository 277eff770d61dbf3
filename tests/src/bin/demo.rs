//! `make demo`: deploys the service on loopback and plays the problems that it was made for.

#![allow(clippy::unwrap_used, clippy::indexing_slicing)]

use std::process::Stdio;
use std::time::Duration;

use deploywatch_core::{Kind, Place, Verb};
use deploywatch_tests::bed::{Bed, Shell, Tofu, eventually, root};
use deploywatch_tests::wire::{Call, Simulator, now};
use deploywatch_tests::world::{Children, Deploy, HOME, UNIT};
use serde_json::{Value, json};

fn title(text: &str) {
    println!("\n{}\n{text}\n", "─".repeat(80));
}

/// Runs the CLI as a user would, and checks its exit code.
fn show(shell: &Shell, line: &str, expected: i32) {
    println!("$ deploywatch {line}");
    let terminal = shell.with("TERM", &std::env::var("TERM").unwrap_or_default());
    let code = terminal.cli(line).stdout(Stdio::inherit()).stderr(Stdio::inherit()).status().unwrap().code();
    println!("(exit {})\n", code.unwrap_or(-1));
    assert_eq!(code, Some(expected), "the demo went wrong");
}

fn received(bed: &Bed, deploy: &Deploy) {
    println!("An SNS subscriber received:\n{:#}", bed.signal(deploy));
}

fn main() {
    // The first apply takes a minute, so it runs meanwhile.
    let estate = root().join(".tools/tofu/bin/tofu").exists().then(|| std::thread::spawn(applied_estate));
    println!("Deploying the service to a local emulator...");
    let bed = Bed::start("SlowAfter=15s");
    let (client, aws) = (bed.client(), &bed.simulator);

    title("An organization pack goes to 250 accounts. One fails, and AWS's summary stays CREATE_IN_PROGRESS for good.");
    let pack = aws.begin(Deploy { size: 250, stuck: true, ..Deploy::of(Kind::OrgPack, "cis").lasting(8).failing(1) });
    show(&client, "wait org-pack cis", 3);
    received(&bed, &pack);

    title("A stack set's instance groups cannot be read back from AWS, so they are rebuilt from its instances.");
    let pairs = [(UNIT, "eu-west-1"), (UNIT, "us-east-1"), ("ou-ab12-90ab12cd", "us-east-1")];
    let pairs = pairs.map(|(unit, region)| (unit.into(), region.into())).into();
    let set = aws.begin(Deploy { size: 12, pairs, ..Deploy::of(Kind::StackSet, "network").lasting(6) });
    show(&client, "wait stack-set network", 0);
    received(&bed, &set);

    title("A certificate's validation records arrive in stages. The first wait ends only when every name has one.");
    let certificate = aws.begin(Deploy::of(Kind::Certificate, "0a1b2c3d").lasting(14));
    show(&client, &format!("wait {} --until records-ready", certificate.resource.name), 0);
    show(&client, &format!("wait {}", certificate.resource.name), 0);
    received(&bed, &certificate);

    child(&bed);
    release(&bed);
    rollback(&bed);
    hang(&bed);
    match estate {
        Some(estate) => apply(&estate.join().unwrap()),
        None => title(
            "To see `deploywatch run -- tofu apply` too, run `make tofu demo`, which installs OpenTofu with micromamba.",
        ),
    }

    let folder = tempfile::tempdir().unwrap();
    std::env::set_current_dir(&folder).unwrap();
    title(
        "A secret reads back as REDACTED and unset options come back filled. Nothing has changed, so nothing is replaced.",
    );
    let oidc = json!({"Issuer": "https://id.example.com", "ClientId": "app", "ClientSecret": "hunter2"});
    let provider = json!({"PolicyReferenceName": "corp", "TrustProviderType": "user", "OidcOptions": oidc});
    let target = create(&bed, "AWS::EC2::VerifiedAccessTrustProvider", "provider.json", &provider);
    show(&bed.shell, &format!("diff {target}"), 0);
    show(&bed.shell, &format!("plan {target}"), 0);

    title("AWS reads back an empty list that its own schema forbids, and then refuses every update because of it.");
    let mut profile = json!({"InstanceArn": "instance", "Name": "Support"});
    let target = create(&bed, "AWS::Connect::RoutingProfile", "profile.json", &profile);
    let identifier = target.rsplit(' ').next().unwrap();
    let patch = r#"[{"op":"replace","path":"/Name","value":"Sales"}]"#;
    let naive = format!(
        "cloudcontrol update-resource --type-name AWS::Connect::RoutingProfile --identifier {identifier} --patch-document {patch}"
    );
    println!("$ aws {naive}\n{}\n", bed.shell.aws(&naive).stderr.trim());
    profile["Name"] = json!("Sales");
    std::fs::write("profile.json", profile.to_string()).unwrap();
    show(&bed.shell, &format!("apply {target} --yes"), 0);
}

/// A simulated AWS in which real OpenTofu has applied an ordinary configuration.
fn applied_estate() -> (Simulator, Tofu) {
    let simulator = Simulator::start();
    simulator.world.write().unwrap().organization = 250;
    let tofu = Tofu::estate(&Shell::at(&simulator.url));
    tofu.run("apply -auto-approve").ok();
    (simulator, tofu)
}

/// Plays an apply that OpenTofu takes for a success.
fn apply((simulator, tofu): &(Simulator, Tofu)) {
    title(
        "OpenTofu says \"Apply complete!\", although the pack has failed in one account, and the ECS service will roll back.",
    );
    simulator.script("cis", Deploy { stuck: true, ..Deploy::of(Kind::OrgPack, "cis").lasting(8).failing(1) });
    simulator.script("prod/web", Deploy::of(Kind::EcsService, "prod/web").lasting(40).failing(1));
    std::env::set_current_dir(tofu.folder()).unwrap();
    println!("$ tofu plan -var revision=2 -out plan.bin");
    tofu.run("plan -var revision=2 -out plan.bin").ok();
    show(&tofu.shell(), "run -- tofu apply plan.bin", 1);
}

/// Plays a stack whose stack set fails in one account. Nobody waits for it.
fn child(bed: &Bed) {
    title(
        "A stack ends CREATE_COMPLETE, although its stack set has failed in one of four accounts. Nobody waits for it.",
    );
    let stack = Deploy { children: Children::StackSet, size: 4, ..Deploy::of(Kind::Stack, "landing").lasting(8) };
    let signal = bed.signal(&bed.simulator.begin(stack.failing(1)));
    assert_eq!(signal["state"], "partially_failed", "the demo went wrong");
    println!("An SNS subscriber received {} for the accounts {}.\n", signal["state"], signal["failed_accounts"]);
    show(&bed.client(), &format!("why {}", signal["id"].as_str().unwrap()), 0);
}

/// Plays a deploy of several stacks. The command only sleeps, while the simulator plays what it would have begun.
fn release(bed: &Bed) {
    title(
        "One command deploys four stacks in two regions, and exits 0 before the last has failed. The release gets one verdict.",
    );
    bed.simulator.state().lists_stacks = true;
    let stack = |name: &str, region: &str| Deploy::at(&Place::new(HOME, region).unwrap(), Kind::Stack, name);
    let long_ago =
        |deploy: Deploy| bed.simulator.record(Deploy { began: now() - Duration::from_secs(3600), ..deploy.silent() });
    let update =
        |name: &str, region: &str| Deploy { silent: false, ..long_ago(stack(name, region)).then(Verb::Update) };
    long_ago(stack("shop-net", "us-east-1"));
    let deploys = [
        (6, update("shop-db", "eu-west-1").lasting(4)),
        (8, stack("shop-search", "eu-west-1").lasting(5)),
        (12, update("shop-api", "us-east-1").lasting(12).failing(1)),
    ];
    for (second, deploy) in deploys {
        bed.simulator.record(Deploy { began: now() + Duration::from_secs(second), ..deploy });
    }
    let line = "run stack shop-* --regions us-east-1,eu-west-1 --release shop --label commit=9f2c1ab -- sleep 13";
    show(&bed.client(), line, 1);
    let chat = eventually("the chat message", || {
        let is_it = |call: &&Call| call.text("TopicArn") == bed.outputs["ChatTopic"] && call.mentions("release shop");
        serde_json::from_str::<Value>(bed.simulator.state().calls.iter().find(is_it)?.text("Message")).ok()
    });
    let text = |field: &str| chat["content"][field].as_str().unwrap().replace("\n\n", "\n");
    let command = chat["content"]["nextSteps"][1].as_str().unwrap();
    println!("The topic for Slack and Teams received:\n{}\n{}\n{command}", text("title"), text("description"));
}

/// Plays two releases of an ECS service, of which the second is rolled back.
fn rollback(bed: &Bed) {
    title(
        "A release's ECS service rolls back. One command says what failed, what is serving, who began it, and what it logged.",
    );
    let service = Deploy::of(Kind::EcsService, "prod/web");
    bed.simulator.record(Deploy { began: now() - Duration::from_secs(3600), ..service.clone().silent() });
    let line =
        |commit: &str| format!("run ecs-service prod/web --release web --label commit={commit} --grace 1s -- sleep 6");
    let soon = |deploy: Deploy| bed.simulator.record(Deploy { began: now() + Duration::from_secs(5), ..deploy });
    soon(service.then(Verb::Update));
    bed.client().deploywatch(&line("4be1c0d")).ok();
    soon(service.then(Verb::Update).lasting(10).failing(1));
    show(&bed.client(), &line("7d03e9f"), 1);
    show(&bed.client(), "why release web --logs", 0);
}

/// Plays a stack that hangs on a crashing container. Nobody waits for it.
fn hang(bed: &Bed) {
    title("A stack hangs on an ECS service whose container keeps exiting. Its rollback will delete the evidence.");
    let stack = Deploy { services: 1, ..Deploy::of(Kind::Stack, "checkout").lasting(45).failing(1) };
    let stack = bed.simulator.begin_with_services(stack);
    let mail = eventually("the slow signal", || {
        let is_it = |call: &&Call| {
            call.text("TopicArn") == bed.outputs["MailTopic"]
                && call.text("Subject").starts_with("slow: stack checkout")
        };
        Some(bed.simulator.state().calls.iter().find(is_it)?.text("Message").to_owned())
    });
    println!("Nobody is waiting for it. After 15 s, the topic for mail received:\n{mail}");
    show(&bed.client(), "list --active", 0);
    let signal = bed.signal(&stack);
    println!("The stack has rolled back. The final signal says:\n{}\n", signal["summary"].as_str().unwrap());
    let clusters = bed.shell.aws("ecs list-clusters --query clusterArns").ok();
    println!("$ aws ecs list-clusters --query clusterArns\n{}\n", clusters.trim());
    show(&bed.client(), &format!("why {}", signal["id"].as_str().unwrap()), 0);
}

/// Creates a resource from a file, and returns the arguments that name both.
fn create(bed: &Bed, type_name: &str, file: &str, properties: &Value) -> String {
    std::fs::write(file, properties.to_string()).unwrap();
    println!("$ cat {file}\n{properties}\n");
    let report = bed.shell.deploywatch(&format!("apply {type_name} --desired {file} --yes --json")).json(0);
    format!("{type_name} --desired {file} --identifier {}", report["identifier"].as_str().unwrap())
}
