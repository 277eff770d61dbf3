//! The provider, under real OpenTofu. `make test-terraform` installs that and runs these.

use deploywatch_tests::bed::Tofu;
use deploywatch_tests::world::UNIT;
use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;

use crate::common::*;
use crate::releases::tagged;

const APPLY: &str = "apply -auto-approve";
const DESTROY: &str = "destroy -auto-approve";
/// It exits 0 if the plan is empty, and 2 if not.
const PLAN: &str = "plan -detailed-exitcode";
const PACK: &str = "deploywatch_organization_conformance_pack.cis";

/// Applies, plans empty, takes an update and plans empty again. Returns what the update printed.
fn apply_and_update(tofu: Tofu, variable: &str, value: &str) -> (Tofu, String) {
    tofu.run(APPLY).ok();
    tofu.run(PLAN).ok();
    let tofu = tofu.with(variable, value);
    let updated = tofu.run(APPLY).ok();
    tofu.run(PLAN).ok();
    (tofu, updated)
}

#[test]
#[ignore = "needs OpenTofu"]
fn an_organization_pack_whose_summary_sticks() {
    let (simulator, shell) = simulated();
    simulator.script("cis", Deploy { stuck: true, ..Deploy::of(Kind::OrgPack, "cis").lasting(2) });
    let (tofu, updated) = apply_and_update(Tofu::example(&shell, "organization-pack"), "max_key_age", "30");
    assert!(updated.contains("0 added, 1 changed, 0 destroyed"), "{updated}");
    tofu.run(DESTROY).ok();
    assert_eq!(
        simulator.state().begun.iter().map(|deploy| deploy.verb).collect::<Vec<_>>(),
        [Verb::Create, Verb::Update, Verb::Delete]
    );
}

#[test]
#[ignore = "needs OpenTofu"]
fn a_stack_set_whose_instance_groups_are_write_only() {
    let (simulator, shell) = simulated();
    let (tofu, _) = apply_and_update(Tofu::example(&shell, "stack-set"), "regions", r#"["us-east-1","eu-west-1"]"#);
    let groups = json!([{"accounts": [], "organizational_unit_ids": [UNIT], "regions": ["eu-west-1", "us-east-1"]}]);
    assert_eq!(tofu.run("output -json groups").json(0), groups);
    simulator.script("network", Deploy::of(Kind::StackSet, "network").lasting(1).failing(1));
    let tofu = tofu.with("regions", r#"["eu-west-1"]"#);
    assert!(tofu.run(APPLY).stderr.contains("VPC limit"), "a request that succeeded hid a failed instance");
    simulator.state().scripts.clear();
    tofu.run(DESTROY).ok();
    assert!(simulator.state().registry.is_empty());
}

#[test]
#[ignore = "needs OpenTofu"]
fn a_certificate_whose_records_arrive_in_stages() {
    let ((simulator, shell), moto) = (simulated(), Server::moto());
    let shell = shell.with("AWS_ENDPOINT_URL_ROUTE_53", &moto.url);
    simulator.script("example.com", Deploy::of(Kind::Certificate, "any").lasting(20));
    let zone = shell
        .aws("route53 create-hosted-zone --name example.com --caller-reference 1 --query HostedZone.Id --output text")
        .ok();
    let zone = zone.trim().trim_start_matches("/hostedzone/");
    let tofu = Tofu::example(&shell, "certificate").with("zone_id", zone);
    let (tofu, updated) = apply_and_update(tofu, "names", r#"["example.com","*.example.com","shop.example.com"]"#);
    assert!(!updated.contains(r#"validation["example.com"]: Destroying"#), "a record in use was replaced: {updated}");
    let records = || {
        shell
            .aws(&format!("route53 list-resource-record-sets --hosted-zone-id {zone}"))
            .ok()
            .matches("acm-validations")
            .count()
    };
    assert_eq!(records(), 2);
    tofu.run(DESTROY).ok();
    assert_eq!(records(), 0);
}

#[test]
#[ignore = "needs OpenTofu"]
fn a_secret_that_reads_back_masked() {
    let (simulator, shell) = simulated();
    let tofu = Tofu::example(&shell, "masked-secret").with("client_secret", "hunter1");
    let (tofu, updated) = apply_and_update(tofu, "client_secret", "hunter2");
    assert!(updated.contains("0 added, 1 changed, 0 destroyed") && !updated.contains("hunter"), "{updated}");
    assert_eq!(simulator.state().registry.values().next().unwrap()["OidcOptions"]["ClientSecret"], "hunter2");
    let tofu = tofu.with("reference", "other");
    assert!(tofu.run(PLAN).exits(2).contains("must be replaced"));
    tofu.run(DESTROY).ok();
    assert!(simulator.state().registry.is_empty());
}

#[test]
#[ignore = "needs OpenTofu"]
fn an_update_that_an_empty_list_blocks_with_drift_and_an_import() {
    let (simulator, shell) = simulated();
    let tofu = Tofu::example(&shell, "refused-update").with("instance_arn", "instance").with("queue_arn", "queue");
    let (tofu, _) = apply_and_update(tofu, "name", "Sales");
    let (type_name, id) = simulator.state().registry.keys().next().unwrap().clone();
    simulator.state().registry.values_mut().for_each(|model| model["Name"] = json!("Changed by hand"));
    assert!(tofu.run(PLAN).exits(2).contains("Changed by hand"));

    tofu.run("state rm deploywatch_resource.profile").ok();
    tofu.run(&format!("import deploywatch_resource.profile {type_name}/{id}")).ok();
    assert!(tofu.run(APPLY).ok().contains("0 added, 1 changed, 0 destroyed"));
    tofu.run(PLAN).ok();
    tofu.run(DESTROY).ok();
    assert!(simulator.state().registry.is_empty());
}

#[test]
#[ignore = "needs OpenTofu"]
fn an_update_that_has_no_effect_fails_and_replaces_nothing() {
    let (simulator, shell) = simulated();
    let tofu = Tofu::example(&shell, "refused-update").with("instance_arn", "instance").with("queue_arn", "queue");
    tofu.run(APPLY).ok();
    let before = simulator.state().registry.clone();
    simulator.script("Sales", Deploy::of(Kind::Request, "any").lasting(4));
    let tofu = tofu.with("name", "Sales");
    let applying = tofu.command(APPLY).spawn().unwrap();
    eventually("the update", || simulator.state().begun.get(1).map(drop));
    simulator.state().registry = before;
    let applied = Ran::from(applying.wait_with_output().unwrap());
    assert!(applied.code == 1 && applied.stderr.contains("/Name"), "{applied:?}");
    assert!(tofu.run(PLAN).exits(2).contains("0 to add, 1 to change, 0 to destroy"));
}

#[test]
#[ignore = "needs OpenTofu"]
fn ignored_paths_and_own_rules_leave_the_plan_empty() {
    let (simulator, shell) = simulated();
    let configuration = r#"
        terraform {
          required_providers { deploywatch = { source = "local/deploywatch/deploywatch" } }
        }
        resource "deploywatch_resource" "thing" {
          type_name  = "Test::Branching::Thing"
          properties = "{Name: a, Description: 1.30, Source: {Url: app}}"
          ignore     = ["/Description"]
          rules      = yamlencode([{ paths = "Url", rule = "any-case" }])
        }
    "#;
    let tofu = Tofu::new(&shell, configuration);
    tofu.run(APPLY).ok();
    let change = |pointer: &str, text: &str| {
        let mut state = simulator.state();
        std::mem::replace(state.registry.values_mut().next().unwrap().pointer_mut(pointer).unwrap(), json!(text))
    };
    assert_eq!(change("/Description", "changed by hand"), "1.30");
    change("/Source/Url", "APP");
    tofu.run(PLAN).ok();
    change("/Source/Url", "other");
    tofu.run(PLAN).exits(2);
}

#[test]
#[ignore = "needs OpenTofu"]
fn a_pack_that_fails_in_one_account_fails_the_apply_and_is_never_replaced() {
    let (simulator, shell) = simulated();
    let script = |failures| {
        simulator.script("cis", Deploy { stuck: true, ..Deploy::of(Kind::OrgPack, "cis").lasting(2).failing(failures) })
    };
    script(1);
    let tofu = Tofu::example(&shell, "organization-pack");
    let fails = |tofu: &Tofu, next_plan: &str| {
        let failed = tofu.run(APPLY);
        assert!(failed.code == 1 && failed.stderr.contains(&account(299)), "{failed:?}");
        assert!(tofu.run(PLAN).exits(2).contains(next_plan));
    };
    fails(&tofu, "1 to add, 0 to change, 0 to destroy");
    script(0);
    tofu.run(APPLY).ok();
    tofu.run(PLAN).ok();
    let other = Tofu::example(&shell, "organization-pack").run(APPLY);
    assert!(other.code == 1 && other.stderr.contains("cis exists already"), "{other:?}");

    script(1);
    let tofu = tofu.with("max_key_age", "30");
    fails(&tofu, "0 to add, 1 to change, 0 to destroy");
    let tofu = tofu.with("max_failed", "1");
    tofu.run(APPLY).ok();
    tofu.run(PLAN).ok();
    assert!(simulator.state().begun.iter().all(|deploy| deploy.verb != Verb::Delete));
}

#[test]
#[ignore = "needs OpenTofu"]
fn a_pack_is_in_the_state_after_an_interrupt_and_can_be_imported() {
    let (simulator, shell) = simulated();
    simulator.script("cis", Deploy::of(Kind::OrgPack, "cis").lasting(86_400));
    let tofu = Tofu::example(&shell, "organization-pack");
    let applying = tofu.command(APPLY).spawn().unwrap();
    eventually("the Put", || simulator.state().begun.first().map(drop));
    kill(Pid::from_raw(applying.id() as i32), Signal::SIGINT).unwrap();
    let interrupted = Ran::from(applying.wait_with_output().unwrap());
    assert!(tofu.run("state list").ok().contains(PACK), "{interrupted:?}");
    assert!(tofu.run(PLAN).exits(2).contains("0 to add, 1 to change, 0 to destroy"));

    tofu.run(&format!("state rm {PACK}")).ok();
    tofu.run(&format!("import {PACK} cis")).ok();
    assert!(tofu.run(PLAN).exits(2).contains("1 to change, 0 to destroy"));
}

#[test]
#[ignore = "needs OpenTofu"]
fn a_wait_fails_what_the_aws_provider_passes() {
    let (simulator, shell) = simulated();
    simulator.script("cis", Deploy { stuck: true, ..Deploy::of(Kind::OrgPack, "cis").failing(1) });
    let configuration = r#"
        terraform {
          required_providers {
            aws         = { source = "hashicorp/aws" }
            deploywatch = { source = "local/deploywatch/deploywatch" }
          }
        }
        provider "deploywatch" {
          assume_role { role_arn = "arn:aws:iam::000000000000:role/reader" }
        }
        resource "aws_config_organization_conformance_pack" "cis" {
          name            = "cis"
          template_s3_uri = "s3://packs/cis.yaml"
          timeouts { create = "90s" }
        }
        resource "deploywatch_wait" "cis" { target = aws_config_organization_conformance_pack.cis.arn }
    "#;
    let applied = Tofu::new(&shell, configuration).run(APPLY);
    assert!(
        applied.exits(1).contains("aws_config_organization_conformance_pack.cis: Creation complete"),
        "{applied:?}"
    );
    assert!(
        applied.stderr.contains(&account(299))
            && simulator.state().calls.iter().any(|call| call.action == "AssumeRole"),
        "{applied:?}"
    );
}

#[test]
#[ignore = "needs OpenTofu"]
fn a_wait_takes_its_own_quiet_and_warns_without_a_backtrace() {
    let (simulator, shell) = simulated();
    // After an operation this long, the default quiet time would be longer than the timeout.
    simulator.record(Deploy { began: ago(3600), ..Deploy::of(Kind::StackSet, "network").lasting(3600).failing(1) });
    let configuration = r#"
        terraform {
          required_providers {
            deploywatch = { source = "local/deploywatch/deploywatch" }
          }
        }
        resource "deploywatch_wait" "network" {
          kind       = "stack-set"
          target     = "network"
          since      = "2h"
          max_failed = "1"
          quiet_for  = "0s"
          timeout    = "30s"
        }
    "#;
    let applied = Tofu::new(&shell.with("RUST_BACKTRACE", "1"), configuration).run(APPLY).ok();
    assert!(applied.contains("the wait passes, because max-failed") && !applied.contains("tf_provider::"), "{applied}");
}

#[test]
#[ignore = "needs OpenTofu"]
fn a_wait_passes_and_fails_on_every_kind() {
    for failures in [0, 3] {
        let (simulator, shell) = simulated();
        let deploys = Kind::ALL.map(|kind| ended(&simulator, Deploy::of(kind, "app").failing(failures)));
        let targets = deploys.iter().map(|deploy| (deploy.resource.kind.as_str(), deploy.resource.name.as_str()));
        let configuration = r#"
            terraform {
              required_providers {
                deploywatch = { source = "local/deploywatch/deploywatch" }
              }
            }
            resource "deploywatch_wait" "each" {
              for_each  = TARGETS
              kind      = each.key
              target    = each.value
              since     = "1h"
              quiet_for = "0s"
            }
        "#;
        let configuration = configuration.replace("TARGETS", &Value::from_iter(targets).to_string());
        let applied = Tofu::new(&shell, &configuration).run(APPLY);
        let passed = applied.stdout.matches("Creation complete").count();
        let failed = applied.stderr.matches("with deploywatch_wait.each").count();
        let wanted = if failures == 0 { (0, Kind::ALL.len(), 0) } else { (1, 0, Kind::ALL.len()) };
        assert_eq!((applied.code, passed, failed), wanted, "{applied:?}");
    }
}

#[test]
#[ignore = "needs OpenTofu"]
fn a_wait_takes_patterns_tags_and_labels() {
    let (simulator, shell) = simulated();
    for (name, team, failures) in [("shop-api", "shop", 0), ("shop-old", "shop", 1), ("shop-search", "search", 1)] {
        simulator.record(Deploy { began: ago(20), ..tagged(name, team).failing(failures) });
    }
    let configuration = r#"
        terraform {
          required_providers { deploywatch = { source = "local/deploywatch/deploywatch" } }
        }
        variable "target" { default = "shop-* !shop-old" }
        resource "deploywatch_wait" "shop" {
          kind   = "stack"
          target = var.target
          since  = "5m"
          grace  = "0s"
          tags   = { team = "shop" }
          labels = { commit = "9f2c1ab" }
        }
        output "report" {
          value     = jsondecode(deploywatch_wait.shop.report)
          sensitive = true
        }"#;
    let tofu = Tofu::new(&shell, configuration);
    tofu.run(APPLY).ok();
    tofu.run(PLAN).ok();
    let report = tofu.run("output -json report").json(0);
    assert_eq!(crate::from_files::table(&report), ["deployed shop-api us-east-1"]);
    assert_eq!(report["labels"], json!({"commit": "9f2c1ab"}));
    let failed = tofu.with("target", "shop-*").run(APPLY);
    assert!(failed.code == 1 && failed.stderr.contains("shop-old in us-east-1: Queue"), "{failed:?}");
}

#[test]
#[ignore = "needs OpenTofu"]
fn a_wait_refuses_an_empty_selector_and_new_triggers_await_a_new_deployment() {
    let (simulator, shell) = simulated();
    let made = ended(&simulator, Deploy::of(Kind::Stack, "app"));
    let configuration = r#"
        terraform {
          required_providers {
            deploywatch = { source = "local/deploywatch/deploywatch" }
          }
        }
        variable "since" { default = null }
        variable "operation" { default = null }
        variable "build" { default = "1" }
        resource "deploywatch_wait" "app" {
          kind      = "stack"
          target    = "app"
          since     = var.since
          operation = var.operation
          triggers  = { build = var.build }
        }
    "#;
    let tofu = Tofu::new(&shell, configuration);
    for name in ["since", "operation"] {
        let ran = tofu.run(&format!("plan -var {name}="));
        assert!(ran.code == 1 && ran.stderr.contains(&format!("{name} is empty")), "{ran:?}");
    }
    tofu.run(APPLY).ok();
    assert!(!tofu.run("show").ok().contains(&made.operation_id()), "the stack's output is shown");
    // A state from before these two attributes existed plans empty.
    let path = tofu.command("").get_current_dir().unwrap().join("terraform.tfstate");
    let mut state: Value = serde_json::from_slice(&std::fs::read(&path).unwrap()).unwrap();
    let attributes = state["resources"][0]["instances"][0]["attributes"].as_object_mut().unwrap();
    assert!(attributes.remove("call_as").and(attributes.remove("require_change")).is_some());
    std::fs::write(path, state.to_string()).unwrap();
    tofu.run(PLAN).ok();
    // It begins later than any stale read lasts, and well within the grace.
    let began = deploywatch_tests::wire::now() + std::time::Duration::from_secs(25);
    simulator.record(Deploy { began, ..made.then(Verb::Update).failing(1) });
    let ran = tofu.with("build", "2").run(APPLY);
    assert!(ran.code == 1 && ran.stderr.contains("invoices already exists"), "{ran:?}");
}
