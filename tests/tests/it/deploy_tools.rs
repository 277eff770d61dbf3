//! The real command lines of the CDK, SAM and Terragrunt, on ministack. `make test-deploy-tools` installs them and runs these.

use std::path::Path;

use deploywatch_tests::bed::{Tofu, tool};

use crate::common::*;
use crate::from_files::table;
use crate::releases::release_signal;
use crate::terraform_apply::outcomes;

/// Four stacks in two regions, which deploy one after another. Nothing signals the wait condition, so `shop-api` fails
/// and `shop-web` is never reached. The synthesizer needs no bootstrap stack.
const CDK_APP: &str = r#"
const cdk = require("aws-cdk-lib");
const app = new cdk.App();
let last;
for (const [stackName, region] of [["shop-net", "us-east-1"], ["shop-db", "eu-west-1"], ["shop-api", "us-east-1"], ["shop-web", "eu-west-1"]]) {
  const synthesizer = new cdk.BootstraplessSynthesizer();
  const stack = new cdk.Stack(app, stackName, { synthesizer, env: { region }, tags: { team: "shop" } });
  new cdk.aws_sqs.Queue(stack, "Queue");
  if (stackName === "shop-api") {
    new cdk.CfnWaitCondition(stack, "Ready").cfnOptions.creationPolicy = { resourceSignal: { timeout: "PT10S" } };
  }
  if (last) stack.addStackDependency(last);
  last = stack;
}
"#;

const SAM_CONFIG: &str = r#"
version = 0.1

[default.deploy.parameters]
stack_name = "orders"
region = "eu-west-1"
resolve_s3 = true
fail_on_empty_changeset = false
"#;

fn run_in(folder: &Path, shell: &Shell, line: &str) -> Ran {
    shell.cli(line).current_dir(folder).output().unwrap().into()
}

#[test]
#[ignore = "needs the CDK"]
fn cdk_deploy_all() {
    let (bed, folder, cdk) = (Bed::start("LabelTags=team"), tempfile::tempdir().unwrap(), tool("cdk", "cdk"));
    let settings = json!({"app": "node app.js", "notices": false, "versionReporting": false});
    std::fs::write(folder.path().join("cdk.json"), settings.to_string()).unwrap();
    std::fs::write(folder.path().join("app.js"), CDK_APP).unwrap();
    let shell = (bed.client())
        .with("NODE_PATH", cdk.ancestors().nth(2).unwrap().join("lib/node_modules").to_str().unwrap())
        .with("CDK_HOME", folder.path().to_str().unwrap())
        .with("CDK_DISABLE_CLI_TELEMETRY", "true")
        .with("CDK_DISABLE_VERSION_CHECK", "true");
    let deploy = |flags: &str| {
        run_in(
            folder.path(),
            &shell,
            &format!("run {flags} -- {} deploy --all --require-approval never", cdk.display()),
        )
    };

    let first = deploy("--release shop --label commit=9f2c1ab");
    let signal = release_signal(&bed, "shop");
    assert_eq!(
        table(&signal),
        [
            "deployed shop-db eu-west-1",
            "deployed shop-net us-east-1",
            "failed shop-api us-east-1",
            "not_reached shop-web eu-west-1"
        ]
    );
    assert_eq!(
        (&signal["state"], &signal["labels"]),
        (&json!("failed"), &json!({"commit": "9f2c1ab", "team": "shop"}))
    );
    assert_eq!(signal["causes"][0]["where"], "shop-api in us-east-1: Ready");
    assert!(first.exits(1).contains("\n  1 failed, 1 not reached, 2 deployed\n"), "{first:?}");

    // The CDK deletes the stack that failed and creates it again. The patterns find it, and the two that do not change.
    std::fs::write(folder.path().join("app.js"), CDK_APP.replace("=== \"shop-api\"", "=== \"none\"")).unwrap();
    let second = deploy("stack * --tag team=shop --regions us-east-1,eu-west-1 --release again --json").json(0);
    assert_eq!(
        table(&second),
        [
            "deployed shop-api us-east-1",
            "deployed shop-web eu-west-1",
            "unchanged shop-db eu-west-1",
            "unchanged shop-net us-east-1"
        ]
    );
    assert_eq!(release_signal(&bed, "again")["state"], "succeeded");

    let destroyed = run_in(folder.path(), &shell, &format!("run --json -- {} destroy --force shop-api", cdk.display()));
    assert_eq!(table(&destroyed.json(0)), ["deployed shop-api us-east-1", "deployed shop-web eu-west-1"]);
}

#[test]
#[ignore = "needs the SAM CLI"]
fn sam_deploy() {
    let (bed, folder) = (Bed::start(""), tempfile::tempdir().unwrap());
    let write = |name: &str, content: &str| std::fs::write(folder.path().join(name), content).unwrap();
    // SAM has no switch for its update check, but skips it for a week after the time in this file.
    write("metadata.json", &json!({"lastVersionCheck": now().millis() / 1000}).to_string());
    write("samconfig.toml", SAM_CONFIG);
    let shell = bed.client().with("SAM_CLI_TELEMETRY", "0").with("__SAM_CLI_APP_DIR", folder.path().to_str().unwrap());
    let table_only = json!({"Table": {"Type": "AWS::Serverless::SimpleTable"}});
    let mut failing = table_only.clone();
    failing["Ready"] = json!({"Type": "AWS::CloudFormation::WaitCondition", "CreationPolicy": {"ResourceSignal": {"Timeout": "PT5S"}}});
    for (name, resources, exit, state, outcome) in [
        ("first", &table_only, 0, "succeeded", "deployed"),
        ("same", &table_only, 0, "succeeded", "unchanged"),
        ("broken", &failing, 1, "failed", "failed"),
    ] {
        write("template.yaml", &json!({"Transform": "AWS::Serverless-2016-10-31", "Resources": resources}).to_string());
        let line = format!("run --release {name} --json -- {} deploy", tool("sam", "sam").display());
        let release = run_in(folder.path(), &shell, &line).json(exit);
        assert_eq!(table(&release), [format!("{outcome} orders eu-west-1")]);
        let signal = release_signal(&bed, name);
        assert_eq!((&signal["state"], &signal["members"]), (&json!(state), &release["members"]));
    }
}

/// A unit with an ECS service in the cluster that its input names.
const UNIT: &str = r#"
terraform {
  required_providers {
    aws = { source = "hashicorp/aws" }
  }
}
provider "aws" { skip_metadata_api_check = true }
variable "cluster" {}
variable "revision" { default = 1 }
resource "aws_ecs_service" "web" {
  name            = "web"
  cluster         = var.cluster
  task_definition = "web:${var.revision}"
  network_configuration { subnets = ["subnet-1"] }
}
output "cluster" { value = var.cluster }
"#;

/// Until `base` is applied, the plan of `app` has a name that is made from a mock output.
const APP_UNIT: &str = r#"
dependency "base" {
  config_path  = "../base"
  mock_outputs = { cluster = "mock" }
}
inputs = { cluster = "${dependency.base.outputs.cluster}-app" }
"#;

#[test]
#[ignore = "needs Terragrunt"]
fn terragrunt_with_two_units() {
    let (simulator, shell) = simulated();
    let tofu = Tofu::new(&shell, UNIT);
    let (folder, terragrunt) = (tofu.folder().join("live"), tool("terragrunt", "terragrunt"));
    for (unit, settings) in [("base", r#"inputs = { cluster = "base" }"#), ("app", APP_UNIT)] {
        std::fs::create_dir_all(folder.join(unit)).unwrap();
        std::fs::write(folder.join(unit).join("main.tf"), UNIT).unwrap();
        std::fs::write(folder.join(unit).join("terragrunt.hcl"), settings).unwrap();
    }
    let shell = (tofu.shell().with("TG_TF_PATH", "tofu").with("TG_NON_INTERACTIVE", "true"))
        .with("TG_TELEMETRY_TRACE_EXPORTER", "none")
        .with("TG_TELEMETRY_METRIC_EXPORTER", "none")
        .with("TG_NO_AUTO_PROVIDER_CACHE_DIR", "true");
    let (plans, addresses) =
        (tofu.folder().join("plans").display().to_string(), ["base/aws_ecs_service.web", "app/aws_ecs_service.web"]);
    let apply = |revision: &str, flags: &str| {
        let shell = shell.with("TF_VAR_revision", revision);
        let plan = ["run", "--all", "--out-dir", &plans, "--json-out-dir", &plans, "--", "plan"];
        Ran::from(shell.command(&terragrunt, &plan).current_dir(&folder).output().unwrap()).ok();
        let line =
            format!("run --from {plans} --timeout 2m --json -- {} run --all {flags} -- apply", terragrunt.display());
        run_in(&folder, &shell, &line)
    };
    let (first, saved) = (apply("1", "").json(0), format!("--out-dir {plans}"));
    assert_eq!(table(&first), ["deployed base-app/web us-east-1", "deployed base/web us-east-1"]);
    assert_eq!(outcomes(&apply("1", &saved).json(0), addresses), ["unchanged"; 2]);
    simulator.script("base-app/web", Deploy::of(Kind::EcsService, "any").lasting(20).failing(1));
    let broken = apply("2", &saved).json(1);
    assert_eq!(outcomes(&broken, addresses), ["deployed", "failed"]);
    assert!(broken["summary"].as_str().unwrap().contains("root cause: app/aws_ecs_service.web"), "{broken:#}");

    // One unit needs no plan beforehand.
    let line = format!("run --timeout 2m --json -- {} apply --working-dir base -auto-approve", terragrunt.display());
    assert_eq!(outcomes(&run_in(&folder, &shell, &line).json(0), ["aws_ecs_service.web"]), ["deployed"]);
}
