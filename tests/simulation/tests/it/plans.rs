//! What is read from a Terraform plan and from the state after it.

use deploywatch_core::waiter::{Definition, Pattern, WhyUnlocated};
use deploywatch_simulation::plans::{self, caller, change, create, delete, no_op, plan, stack, state, with};
use deploywatch_terraform::{Apply, Ending, Invalid, Plan, State};
use serde_json::{Value, json};

const STACK: &str = "aws_cloudformation_stack.app";
const SET: &str = "aws_cloudformation_stack_set.network";
const INSTANCE: &str = "aws_cloudformation_stack_set_instance.one";
const CERTIFICATE: &str = "arn:aws:acm:us-east-1:000000000000:certificate/0a1b";

pub fn read(plan: &Value, state: Option<&Value>) -> Apply {
    let state = state.map(|state| State::read(state.to_string().as_bytes()).unwrap());
    plans::apply(Plan::read(plan.to_string().as_bytes()).unwrap(), state)
}

fn after(changes: &[Value], state: &Value) -> Definition {
    read(&plan(changes), Some(state)).release_after(&caller(), Ending::Succeeded, None)
}

/// Each member as `TARGET EXPECTED`, with its place unless that is the caller's.
fn members(definition: &Definition) -> Vec<String> {
    let line = |Pattern { resource, planned, .. }: &Pattern| {
        let place =
            format!("{} {} ", resource.place.account, resource.place.region).replace("000000000000 us-east-1 ", "");
        format!("{place}{} {:?}", resource.name, planned.as_ref().unwrap().expected)
    };
    definition.patterns.iter().map(line).collect()
}

fn before(changes: &[Value]) -> Vec<String> {
    members(&read(&plan(changes), None).release_before(&caller()))
}

fn unlocated(definition: &Definition) -> Vec<WhyUnlocated> {
    definition.state_check().unwrap().unlocated.iter().map(|each| each.why.clone()).collect()
}

fn of_provider(provider: &str, change: Value) -> Value {
    with(change, [("/provider", json!(provider))])
}

fn instance() -> Value {
    json!({"stack_set_name": "network", "account_id": "444455556666", "region": "ap-south-1",
        "stack_id": "arn:aws:cloudformation:ap-south-1:444455556666:stack/StackSet-network/1"})
}

#[test]
fn each_action_says_what_its_member_must_show() {
    let (old, new) = (stack("app"), |name: &str| json!({"name": name}));
    let group = json!({"name": "workers", "instance_refresh": [{}]});
    let baseline = |id: u8| json!({"operation_identifier": format!("0000000{id}-0000-0000-0000-000000000000")});
    for (change, wanted) in [
        (create(STACK, new("app")), vec!["app Operation"]),
        (change(STACK, "update", old.clone(), old.clone()), vec!["app Healthy"]),
        (no_op(STACK, old.clone()), vec!["app Healthy"]),
        (delete(STACK, old.clone()), vec!["app Delete"]),
        (change(STACK, "delete create", old.clone(), new("app")), vec!["app Operation"]),
        (change(STACK, "create delete", old.clone(), new("next")), vec!["app Delete", "next Operation"]),
        (change(STACK, "forget", old.clone(), Value::Null), vec![]),
        (change(STACK, "forget create", old.clone(), new("next")), vec!["next Operation"]),
        (with(no_op(STACK, old.clone()), [("/mode", json!("data"))]), vec![]),
        (
            create("aws_serverlessapplicationrepository_cloudformation_stack.a", new("a")),
            vec!["serverlessrepo-a Operation"],
        ),
        (create("aws_ecs_service.a", new("web")), vec!["default/web Operation"]),
        (create("aws_ecs_service.a", json!({"name": "web", "deployment_controller": [{"type": "EXTERNAL"}]})), vec![]),
        (create(SET, new("network")), vec!["network Healthy"]),
        (create("aws_autoscaling_group.a", group.clone()), vec!["workers Healthy"]),
        (create("aws_autoscaling_group.a", json!({"name": "workers", "instance_refresh": []})), vec![]),
        (no_op("aws_autoscaling_group.a", group.clone()), vec![]),
        (delete("aws_autoscaling_group.a", group), vec![]),
        (change("aws_controltower_baseline.a", "update", baseline(1), baseline(1)), vec![]),
        (create("aws_sqs_queue.a", new("app")), vec![]),
    ] {
        assert_eq!(before(std::slice::from_ref(&change)), wanted, "{change}");
    }
    let updated = change("aws_controltower_baseline.a", "update", baseline(1), json!({}));
    let found = members(&after(&[updated], &state([("aws_controltower_baseline.a", baseline(2))])));
    assert_eq!(found, ["00000002-0000-0000-0000-000000000000 Healthy"]);
}

#[test]
fn the_resources_of_one_target_are_one_member() {
    let set = json!({"name": "network", "arn": "arn:aws:cloudformation:eu-west-1:444455556666:stackset/network:1"});
    let (kept, gone) = (no_op(SET, set.clone()), delete(SET, set));
    for (changes, wanted) in [
        (vec![create(INSTANCE, instance()), kept.clone()], "444455556666 eu-west-1 network Operation"),
        (vec![delete(INSTANCE, instance()), kept], "444455556666 eu-west-1 network Operation"),
        (vec![delete(INSTANCE, instance()), gone], "444455556666 eu-west-1 network Delete"),
        (vec![delete(INSTANCE, instance())], "network Operation"),
    ] {
        let definition = read(&plan(&changes), None).release_before(&caller());
        assert_eq!(members(&definition), [wanted]);
        assert_eq!(
            definition.patterns[0].planned.as_ref().unwrap().address,
            if changes.len() == 2 { SET } else { INSTANCE }
        );
    }
    let (certificate, validation) = (json!({"arn": CERTIFICATE}), json!({"certificate_arn": CERTIFICATE}));
    for (validation, until) in [(no_op as fn(_, _) -> _, "Settled"), (delete, "RecordsReady")]
        .map(|(action, until)| (action("aws_acm_certificate_validation.a", validation.clone()), until))
    {
        let definition = read(&plan(&[no_op("aws_acm_certificate.a", certificate.clone()), validation]), None)
            .release_before(&caller());
        assert_eq!(members(&definition), [format!("{CERTIFICATE} Healthy")]);
        assert_eq!(format!("{:?}", definition.patterns[0].planned.as_ref().unwrap().until), until);
    }
}

#[test]
fn the_callers_account_counts_only_for_a_provider_with_the_callers_credentials() {
    for (provider, wanted) in [
        ("aws", vec!["network Operation"]),
        ("aws.variable", vec!["000000000000 eu-west-1 network Operation"]),
        ("aws.role", vec!["222233334444 us-east-1 network Operation"]),
        ("aws.profile", vec!["777788889999 eu-north-1 network Operation"]),
        ("aws.computed", vec![]),
    ] {
        let definition =
            after(&[of_provider(provider, create(INSTANCE, instance()))], &state([(INSTANCE, instance())]));
        assert_eq!(unlocated(&definition), Vec::from_iter(wanted.is_empty().then_some(WhyUnlocated::Account)));
        assert_eq!(members(&definition), wanted);
    }
    // The set's ARN names the management account, and the stack's shows a role that the plan does not.
    let delegated = json!({"name": "network", "call_as": "DELEGATED_ADMIN", "arn": "arn:aws:cloudformation:us-east-1:999988887777:stackset/network:1"});
    assert_eq!(before(&[no_op(SET, delegated.clone())]), ["network Healthy"]);
    let elsewhere = json!({"name": "app", "id": "arn:aws:cloudformation:us-east-1:444455556666:stack/app/1"});
    assert_eq!(before(&[no_op(SET, delegated), no_op(STACK, elsewhere)]), ["444455556666 us-east-1 app Healthy"]);
}

#[test]
fn a_modules_provider_is_found_whatever_its_keys_hold() {
    let address = r#"module.a["x].\"["].module.b[0].aws_cloudformation_stack.app"#;
    let change =
        with(create(STACK, json!({"name": "app"})), [("/address", json!(address)), ("/provider", json!("aws.role"))]);
    let block = json!({"address": STACK, "type": "aws_cloudformation_stack", "provider_config_key": "aws.role"});
    let modules =
        json!({"module_calls": {"a": {"module": {"module_calls": {"b": {"module": {"resources": [block]}}}}}}});
    let plan = with(plan(&[change]), [("/configuration/root_module", modules)]);
    assert_eq!(members(&read(&plan, None).release_before(&caller())), ["222233334444 us-east-1 app Operation"]);
}

#[test]
fn the_state_overrules_the_plan_and_adds_to_it() {
    let changes = [create(STACK, json!({"name": "mock"})), create("aws_acm_certificate.a", json!({}))];
    assert_eq!(before(&changes), ["mock Operation"]);
    let (untargeted, new) = ("aws_cloudformation_stack.untargeted", "aws_cloudformation_stack.new");
    let plan = with(plan(&changes), [("/prior_state", state([(untargeted, stack("old"))]))]);
    let applied = state([(STACK, stack("real")), (untargeted, stack("old")), (new, stack("new"))]);
    let definition = read(&plan, Some(&applied)).release_after(&caller(), Ending::Succeeded, None);
    assert_eq!(members(&definition), ["new Operation", "real Operation"]);
    assert_eq!(unlocated(&definition), [WhyUnlocated::NotCreated]);
}

#[test]
fn after_a_failed_command_the_old_resource_is_not_taken_for_its_replacement() {
    let plan = plan(&[change(STACK, "create delete", stack("old"), json!({"name": "new"}))]);
    let definition = read(&plan, Some(&state([(STACK, stack("old"))]))).release_after(&caller(), Ending::Failed, None);
    assert_eq!(members(&definition), ["new Operation", "old Delete"]);
}

#[test]
fn a_pattern_leaves_out_a_name_or_an_address() {
    let mut apply = read(
        &plan(&["a", "b", "c"].map(|name| no_op(&format!("{STACK}[\"{name}\"]"), stack(&format!("shop-{name}"))))),
        None,
    );
    apply.excluded = vec!["*-a".into(), format!("{STACK}[\"b\"]")];
    assert_eq!(members(&apply.release_before(&caller())), ["shop-c Healthy"]);
    let set = plan(&[no_op(SET, json!({"name": "network"})), create(INSTANCE, instance())]);
    for (excluded, wanted) in [(SET, vec![]), (INSTANCE, vec!["network Healthy"])] {
        assert_eq!(
            members(&Apply { excluded: vec![excluded.into()], ..read(&set, None) }.release_before(&caller())),
            wanted
        );
    }
}

#[test]
fn a_change_is_not_in_effect_if_its_leaf_still_has_the_old_value() {
    let listed = |address: &str, before: Value, planned: Value, marks: Value, applied: Value| {
        let mut update = change(address, "update", before, planned);
        marks.as_object().unwrap().iter().for_each(|(name, marks)| update["change"][name] = marks.clone());
        let all = after(&[update], &state([(address, applied)])).state_check().unwrap().not_in_effect.clone();
        let word = |each: &deploywatch_core::NotInEffect| {
            if each.decides {
                "!"
            } else if each.scheduled {
                "?"
            } else {
                ""
            }
        };
        all.iter().map(|each| format!("{}{}", each.attribute, word(each))).collect::<Vec<_>>().join(" ")
    };
    let image = |tag: &str, port: u8| json!({"source_configuration": [{"image_repository": [{"image_identifier": tag, "port": port}]}]});
    let runner = |applied| listed("aws_apprunner_service.a", image("1", 1), image("2", 2), json!({}), applied);
    assert_eq!(runner(image("1", 2)), "source_configuration.0.image_repository.0.image_identifier!");
    assert_eq!(runner(image("respelled 2", 2)), "");

    let database = |version: &str, now: Value| json!({"engine_version": version, "apply_immediately": now});
    for (now, wanted) in
        [(json!(true), "engine_version!"), (json!(false), "engine_version?"), (Value::Null, "engine_version?")]
    {
        let (old, new) = (database("15", now.clone()), database("16", now));
        assert_eq!(listed("aws_db_instance.a", old.clone(), new, json!({}), old), wanted);
    }
    let (old, new) = (
        json!({"tags": {"a": "1"}, "list": [1], "note": null, "late": 1}),
        json!({"tags": {"b": "1"}, "list": [1, 2], "note": ""}),
    );
    let queue = |marks| listed("aws_sqs_queue.a", old.clone(), new.clone(), marks, old.clone());
    assert_eq!(queue(json!({"after_unknown": {"late": true}})), "list tags.a tags.b");
    assert_eq!(
        queue(json!({"after_unknown": {"late": true, "list": [false, true]}, "after_sensitive": {"tags": true}})),
        "tags"
    );
}

#[test]
fn a_sensitive_name_is_hidden_wherever_it_stands_but_in_an_address() {
    let marked =
        |address: &str, values: Value, marks: Value| with(no_op(address, values), [("/change/after_sensitive", marks)]);
    let with_parameters = with(stack("initech"), [("/parameters", json!({"Password": "correct-horse", "Size": "2"}))]);
    let changes = [
        marked("aws_cloudformation_stack.initech", with_parameters, json!({"name": true, "parameters": true})),
        marked("aws_ecs_service.a", json!({"name": "db", "cluster": "prod"}), json!({"name": true})),
    ];
    let sensitive = read(&plan(&changes), None).sensitive();
    for (text, wanted) in [
        (
            "aws_cloudformation_stack.initech: stack%2Finitech%2F1",
            "aws_cloudformation_stack.initech: stack%2F(sensitive)%2F1",
        ),
        ("prod/db, prod%2Fdb, dynamodb", "prod/(sensitive), prod%2F(sensitive), dynamodb"),
        ("2 is not correct-horse", "2 is not (sensitive)"),
        ("the role of inite…", "the role of (sensitive)…"),
    ] {
        assert_eq!(sensitive.hide(text), wanted);
    }
}

#[test]
fn what_is_no_whole_plan_is_refused_without_quoting_it() {
    let good = plan(&[no_op(STACK, stack("app"))]);
    let text = good.to_string();
    let changed = |pointer, value| with(good.clone(), [(pointer, value)]).to_string();
    for (text, wanted) in [
        (String::new(), Invalid::CutShort),
        (text[..text.len() / 2].into(), Invalid::CutShort),
        (state([(STACK, stack("app"))]).to_string(), Invalid::State),
        (r#"{"version": 4, "lineage": "a"}"#.into(), Invalid::State),
        ("{\"@level\": \"info\"}\n{\"@level\": \"info\"}".into(), Invalid::OfAnotherTool),
        (r#"{"encrypted_data": "AA=="}"#.into(), Invalid::SavedPlan),
        ("Terraform will perform".into(), Invalid::NotJson(1, 1)),
        (changed("/errored", json!(true)), Invalid::Errored),
        (changed("/format_version", json!("2.0")), Invalid::Version("2.0".into())),
    ] {
        assert_eq!(Plan::read(text.as_bytes()).unwrap_err(), wanted);
    }
    let unknown = Plan::read(changed("/resource_changes/0/change/actions", json!(["hunter2"])).as_bytes()).unwrap_err();
    assert!(matches!(unknown, Invalid::Unexpected(..)) && !unknown.to_string().contains("hunter2"));
    assert!(matches!(Plan::read(format!("{text}{text}").as_bytes()), Err(Invalid::NotJson(..))));
    assert_eq!(State::read(text.as_bytes()).unwrap_err(), Invalid::Plan);
    assert!(State::read(&br#"{"format_version": "1.0"}"#[..]).is_ok());
}
