//! Runs OpenTofu, the AWS CLI and the CDK on simulated deployments. Each has a simulator of its own.
//!
//! A peer is taken to know of an end at its first read of the status after that end. That leaves out the peer's own
//! work, so it favours the peer.

use std::process::Command;
use std::time::Duration;

use deploywatch_core::{Kind, Time};
use deploywatch_tests::bed::{Shell, Tofu, aws_cli, tool};
use deploywatch_tests::wire::Simulator;
use deploywatch_tests::world::{Deploy, HOME, REGION};
use serde_json::{Value, json};

use crate::samples::{Row, Sample, Waiter, Workload, one_after_another, prepare, reads};

/// Runs a peer with a low priority, so that it does not take the processors from the emulator. Set `SHOW_PEERS` to see
/// its output.
fn run_nicely(peer: &Command) {
    let mut command = Command::new("nice");
    command.arg(peer.get_program()).args(peer.get_args()).env_clear();
    command.envs(peer.get_envs().filter_map(|(name, value)| Some((name, value?))));
    command.current_dir(peer.get_current_dir().unwrap_or(".".as_ref()));
    // A peer may give up, or fail to read back what the simulator does not serve. Its reads show which ends it saw.
    let output = command.output().unwrap();
    if std::env::var_os("SHOW_PEERS").is_some() {
        eprintln!("{}{}", String::from_utf8_lossy(&output.stdout), String::from_utf8_lossy(&output.stderr));
    }
}

/// The deploys that have begun, and a sample for each whose end the peer saw.
pub fn results(simulator: &Simulator) -> (Vec<Deploy>, Vec<Sample>) {
    let begun: Vec<Deploy> = simulator.state().begun.iter().filter(|each| each.began > Time::EPOCH).cloned().collect();
    let sample = |deploy: &Deploy| {
        // The CDK reads a stack's events only to print them.
        let mut statuses = reads(simulator, deploy).into_iter().filter(|call| call.action != "DescribeStackEvents");
        Some(Sample { deploy: deploy.clone(), known: statuses.find(|call| call.at >= deploy.ended())?.at })
    };
    let samples = begun.iter().filter_map(sample).collect();
    (begun, samples)
}

/// The type and the settings of the resource whose create begins `deploy`.
fn tofu_resource(deploy: &Deploy) -> (&'static str, Value) {
    let name = &deploy.resource.name;
    // The default timeouts are too short for a deployment of ten minutes. An account's pack has no such setting.
    let timeouts = json!({"create": "30m"});
    match deploy.resource.kind {
        Kind::Stack => ("cloudformation_stack", json!({"name": name, "template_body": "{}"})),
        Kind::StackSet => {
            ("cloudformation_stack_set_instance", json!({"stack_set_name": name, "account_id": "400000000000"}))
        }
        Kind::Certificate => ("acm_certificate_validation", json!({"certificate_arn": name})),
        Kind::Request => {
            let desired = json!({"Name": name, "InstanceArn": "i"}).to_string();
            ("cloudcontrolapi_resource", json!({"type_name": "AWS::Connect::RoutingProfile", "desired_state": desired}))
        }
        Kind::Pack => ("config_conformance_pack", json!({"name": name, "template_s3_uri": "s3://packs/a.yaml"})),
        Kind::OrgPack => (
            "config_organization_conformance_pack",
            json!({"name": name, "template_s3_uri": "s3://packs/a.yaml", "timeouts": timeouts}),
        ),
        Kind::OrgRule => (
            "config_organization_managed_rule",
            json!({"name": name, "rule_identifier": "IAM_PASSWORD_POLICY", "timeouts": timeouts}),
        ),
        Kind::EcsService => {
            let (cluster, service) = name.split_once('/').unwrap();
            let settings =
                json!({"name": service, "cluster": cluster, "task_definition": "web:1", "wait_for_steady_state": true});
            ("ecs_service", settings)
        }
        other => panic!("OpenTofu is not measured on a {other}"),
    }
}

/// Makes all the deploys with one `tofu apply`.
pub fn tofu(simulator: &Simulator, deploys: &[Deploy]) {
    let mut configuration =
        "terraform {\n required_providers {\n aws = { source = \"hashicorp/aws\" }\n }\n}\n".to_owned();
    for (deploy, number) in deploys.iter().zip(0..) {
        let (resource, settings) = tofu_resource(deploy);
        let line = |(key, value): (&String, &Value)| match value.get("create") {
            Some(create) => format!("{key} {{\ncreate = {create}\n}}\n"),
            None => format!("{key} = {value}\n"),
        };
        let settings: String = settings.as_object().unwrap().iter().map(line).collect();
        configuration += &format!("resource \"aws_{resource}\" \"r{number}\" {{\n{settings}}}\n");
        simulator.script(&deploy.resource.name, deploy.clone());
    }
    let of = |kind: Kind| deploys.iter().filter(move |deploy| deploy.resource.kind == kind).cloned();
    let tofu = Tofu::new(&Shell::at(&simulator.url), &configuration);
    of(Kind::StackSet).for_each(|set| _ = simulator.record(Deploy { began: Time::EPOCH, ..set }));
    run_nicely(&tofu.command("plan -out plan"));
    of(Kind::Certificate).for_each(|certificate| _ = simulator.begin(certificate));
    run_nicely(&tofu.command(&format!("apply -parallelism {} plan", deploys.len())));
}

/// Makes all the stacks with one `cdk deploy`, from a cloud assembly that needs no bootstrap stack.
pub fn cdk(simulator: &Simulator, deploys: &[Deploy]) {
    let folder = tempfile::tempdir().unwrap();
    let write = |name: &str, content: Value| std::fs::write(folder.path().join(name), content.to_string()).unwrap();
    let stack = json!({"type": "aws:cloudformation:stack", "environment": format!("aws://{HOME}/{REGION}"),
        "properties": {"templateFile": "template.json"}});
    let artifacts: Value = deploys.iter().map(|deploy| (deploy.resource.name.clone(), stack.clone())).collect();
    write("manifest.json", json!({"version": "36.0.0", "artifacts": artifacts}));
    write("template.json", json!({"Resources": {"Queue": {"Type": "AWS::SQS::Queue"}}}));
    deploys.iter().for_each(|deploy| simulator.script(&deploy.resource.name, deploy.clone()));
    let shell = Shell::at(&simulator.url)
        .with("CDK_HOME", folder.path().to_str().unwrap())
        .with("CDK_DISABLE_CLI_TELEMETRY", "true")
        .with("CDK_DISABLE_VERSION_CHECK", "true");
    let line = "deploy --app . --all --method direct --require-approval never --no-notices --concurrency";
    let mut command = shell.command(tool("cdk", "cdk"), &line.split(' ').collect::<Vec<_>>());
    run_nicely(command.arg(deploys.len().to_string()).current_dir(&folder));
}

/// The arguments of the AWS CLI's waiter, if it has one for the kind.
fn aws_cli_waiter(kind: Kind, name: &str) -> Option<String> {
    Some(match kind {
        Kind::Stack => format!("cloudformation wait stack-create-complete --stack-name {name}"),
        Kind::Certificate => format!("acm wait certificate-validated --certificate-arn {name}"),
        Kind::Request => format!("cloudcontrol wait resource-request-success --request-token {name}"),
        Kind::EcsService => format!("ecs wait services-stable --cluster {}", name.replace('/', " --services ")),
        _ => return None,
    })
}

/// Runs one waiter of the AWS CLI for each deploy.
fn aws_cli_waiters(simulator: &Simulator, deploys: &[Deploy]) {
    one_after_another(simulator, deploys.to_vec(), |deploy| {
        // A new certificate does not show at once, and its waiter would fail on that.
        std::thread::sleep(Duration::from_secs(2));
        let line = aws_cli_waiter(deploy.resource.kind, &deploy.resource.name).unwrap();
        run_nicely(&Shell::at(&simulator.url).command(aws_cli(), &line.split(' ').collect::<Vec<_>>()));
    });
}

/// A peer's row, or `None` if the peer cannot wait for the workload's kind.
pub fn measure(workload: &Workload, peer: Waiter) -> Option<Row> {
    let run = match peer {
        Waiter::Tofu => tofu,
        Waiter::AwsCli if aws_cli_waiter(workload.kind, "").is_some() => aws_cli_waiters,
        Waiter::Cdk if workload.kind == Kind::Stack => cdk,
        _ => return None,
    };
    let simulator = Simulator::start();
    prepare(&simulator);
    run(&simulator, &workload.deploys());
    let (begun, samples) = results(&simulator);
    Some(Row::new(&simulator, workload, peer, &begun, &samples))
}
