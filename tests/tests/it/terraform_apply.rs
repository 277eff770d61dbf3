//! `run` before real OpenTofu with the AWS provider. `make test-terraform` installs those and runs these.

use deploywatch_tests::bed::Tofu;

use crate::common::*;
use crate::releases::release_signal;

const PACK: &str = "aws_config_organization_conformance_pack.cis";
const SET: &str = "aws_cloudformation_stack_set.network";
const CERTIFICATE: &str = "aws_acm_certificate.shop";
const SERVICE: &str = "aws_ecs_service.web";

/// Each member's outcome, in the order of `addresses`. The release must have no other member.
pub fn outcomes<const N: usize>(release: &Value, addresses: [&str; N]) -> [String; N] {
    let rows = release["members"].as_array().unwrap();
    assert_eq!(rows.len(), N, "{release:#}");
    let of =
        |address| rows.iter().find(|row| row["address"] == address).unwrap_or_else(|| panic!("{address}: {release:#}"));
    addresses.map(|address| of(address)["outcome"].as_str().unwrap().into())
}

fn estate(release: &Value) -> [String; 4] {
    outcomes(release, [PACK, SET, CERTIFICATE, SERVICE])
}

/// Has the next apply fail in one account of the pack and of the set, and roll the service back. The provider sees none of it.
fn break_next_apply(simulator: &Simulator) {
    simulator.script("cis", Deploy { stuck: true, ..Deploy::of(Kind::OrgPack, "cis").lasting(2).failing(1) });
    simulator.script("network", Deploy::of(Kind::StackSet, "network").lasting(2).failing(1));
    simulator.script("prod/web", Deploy::of(Kind::EcsService, "prod/web").lasting(20).failing(1));
}

fn assert_names_the_failures(release: &Value) {
    assert_eq!(estate(release), ["failed", "failed", "unchanged", "failed"]);
    let places: Vec<&str> =
        release["causes"].as_array().unwrap().iter().map(|cause| cause["where"].as_str().unwrap()).collect();
    for address in [PACK, SET, SERVICE] {
        assert!(places.iter().any(|place| place.starts_with(address)), "{address}: {places:?}");
    }
    assert!(!places.contains(&"the command"), "OpenTofu did not exit 0: {release:#}");
}

#[test]
#[ignore = "needs OpenTofu"]
fn without_a_saved_plan() {
    let (simulator, shell) = simulated();
    simulator.world.write().unwrap().organization = 4;
    simulator.script("shop.example.com", Deploy::of(Kind::Certificate, "any").lasting(8));
    // `show` refuses this option.
    let tofu = Tofu::estate(&shell.with("TF_CLI_ARGS", "-input=false"));
    let apply = |flags: &str| tofu.deploywatch(&format!("run --timeout 2m --json -- tofu apply -auto-approve {flags}"));
    assert_eq!(estate(&apply("").json(0)), ["deployed"; 4]);
    let same = apply("");
    assert!(same.stderr.contains("0 added, 0 changed"), "{same:?}");
    assert_eq!(estate(&same.json(0)), ["unchanged"; 4]);
    break_next_apply(&simulator);
    assert_names_the_failures(&apply("-var revision=2").json(1));
}

#[test]
#[ignore = "needs OpenTofu"]
fn with_a_saved_plan_through_the_service() {
    let bed = Bed::start("");
    bed.simulator.world.write().unwrap().organization = 4;
    bed.simulator.script("shop.example.com", Deploy::of(Kind::Certificate, "any").lasting(8));
    let tofu = Tofu::estate(&bed.client());
    let apply = |name: &str, flags: &str, exit: i32| {
        tofu.run(&format!("plan -out plan.bin {flags}")).ok();
        let release =
            tofu.deploywatch(&format!("run --release {name} --timeout 2m --json -- tofu apply plan.bin")).json(exit);
        let signal = release_signal(&bed, name);
        assert_eq!((&signal["state"], &signal["members"]), (&release["state"], &release["members"]));
        release
    };
    assert_eq!(estate(&apply("first", "", 0)), ["deployed"; 4]);
    break_next_apply(&bed.simulator);
    assert_names_the_failures(&apply("broken", "-var revision=2", 1));
    bed.simulator.state().scripts.clear();
    let gone = apply("gone", "-destroy", 0);
    assert!(gone["members"].as_array().unwrap().iter().all(|row| row["operation"] == "delete"), "{gone:#}");
    assert_eq!(estate(&gone), ["deployed"; 4]);
}
