//! Builds the JSON that `show -json` prints for a Terraform plan and for a state, and reads it as `run` would.

use deploywatch_commands::terraform::Program;
use deploywatch_terraform::{Apply, Caller, Environment, Plan, State, Unit};
use serde_json::{Value, json};

use crate::world::{HOME, REGION};

const AWS: &str = "registry.terraform.io/hashicorp/aws";

/// The parts that a resource has in a plan and in a state alike.
fn head(address: &str) -> Value {
    let resource_type = address.split('[').next().unwrap().rsplit('.').nth(1).unwrap();
    json!({"address": address, "mode": "managed", "type": resource_type, "provider_name": AWS})
}

/// `value` with these fields added. A field is a JSON pointer, whose last key may be new.
pub fn with<const N: usize>(mut value: Value, fields: [(&str, Value); N]) -> Value {
    for (pointer, field) in fields {
        let (parent, key) = pointer.rsplit_once('/').unwrap();
        value.pointer_mut(parent).unwrap()[key] = field;
    }
    value
}

/// One of `resource_changes`. `actions` are separated by spaces. Its provider is `aws`, unless it gets a `/provider`.
pub fn change(address: &str, actions: &str, before: Value, after: Value) -> Value {
    let change = json!({"actions": actions.split(' ').collect::<Value>(), "before": before, "after": after, "after_unknown": {}});
    with(head(address), [("/change", change)])
}

pub fn create(address: &str, after: Value) -> Value {
    change(address, "create", Value::Null, after)
}

pub fn delete(address: &str, before: Value) -> Value {
    change(address, "delete", before, Value::Null)
}

pub fn no_op(address: &str, values: Value) -> Value {
    change(address, "no-op", values.clone(), values)
}

/// The values of a stack that exists.
pub fn stack(name: &str) -> Value {
    json!({"id": format!("arn:aws:cloudformation:{REGION}:{HOME}:stack/{name}/1"), "name": name, "region": REGION})
}

/// A state with these addresses and values.
pub fn state<A: AsRef<str>>(resources: impl IntoIterator<Item = (A, Value)>) -> Value {
    let resources = resources.into_iter().map(|(address, values)| with(head(address.as_ref()), [("/values", values)]));
    json!({"format_version": "1.0", "values": {"root_module": {"resources": resources.collect::<Value>()}}})
}

/// A plan of these changes in the root module. Besides `aws`, it has the providers `aws.computed`, whose role the plan does
/// not give, `aws.role`, `aws.profile` and `aws.variable`, whose region is a variable.
pub fn plan(changes: &[Value]) -> Value {
    let state_of = |side: &str| {
        let existing = changes.iter().filter(|each| each["change"][side].is_object());
        state(existing.map(|each| (each["address"].as_str().unwrap(), each["change"][side].clone())))
    };
    let block = |change: &Value| {
        let values = change["change"]["after"].as_object()?.iter();
        Some(json!({"address": change["address"].as_str()?.split('[').next(), "type": change["type"],
            "provider_config_key": change["provider"].as_str().unwrap_or("aws"),
            "expressions": values.map(|(name, value)| (name.clone(), json!({"constant_value": value}))).collect::<Value>()}))
    };
    let providers = [
        ("aws", json!({})),
        ("aws.computed", json!({"assume_role": [{"role_arn": {"references": ["var.account"]}}]})),
        (
            "aws.role",
            json!({"assume_role": [{"role_arn": {"constant_value": "arn:aws:iam::222233334444:role/deploy"}}]}),
        ),
        ("aws.profile", json!({"profile": {"constant_value": "audit"}})),
        ("aws.variable", json!({"region": {"references": ["var.region"]}})),
    ];
    let is_used = |(key, _): &(&str, Value)| *key == "aws" || changes.iter().any(|each| each["provider"] == *key);
    let providers =
        providers.into_iter().filter(is_used).map(|(key, set)| (key, json!({"full_name": AWS, "expressions": set})));
    json!({"format_version": "1.2", "variables": {"region": {"value": "eu-west-1"}}, "planned_values": state_of("after")["values"],
        "resource_changes": changes, "prior_state": state_of("before"), "errored": false,
        "configuration": {"provider_config": providers.collect::<Value>(),
            "root_module": {"resources": changes.iter().filter_map(block).collect::<Value>()}}})
}

/// A plan of `size` resources of some 4 KB each, of which a tenth are updated and a hundredth are members.
pub fn large_plan(size: usize) -> Value {
    let resource = |number: usize| {
        let (resource_type, name) =
            (if number % 100 == 1 { "aws_cloudformation_stack" } else { "aws_iam_role" }, format!("r{number}"));
        let address = format!("{resource_type}.all[\"{name}\"]");
        let settings: Value =
            (0..40).map(|key| (format!("setting_{key}"), json!(format!("value {key} of {name}")))).collect();
        let statements = vec![
            json!({"Effect": "Allow", "Action": "sqs:SendMessage", "Resource": format!("arn:aws:sqs:::{name}")});
            30
        ];
        let values =
            with(stack(&name), [("/settings", json!([settings])), ("/policy", json!(json!(statements).to_string()))]);
        match number % 10 {
            0 => change(&address, "update", values.clone(), with(values, [("/policy", json!("{}"))])),
            _ => no_op(&address, values),
        }
    };
    plan(&(0..size).map(resource).collect::<Vec<_>>())
}

/// The caller in the simulated world's own account, who has the profile `audit`.
pub fn caller() -> Caller {
    let environment =
        |account: &str, region: &str| Environment { account: Some(account.into()), region: Some(region.into()) };
    Caller {
        own: environment(HOME, REGION),
        profiles: [("audit".into(), environment("777788889999", "eu-north-1"))].into(),
    }
}

/// The apply of one plan under OpenTofu.
pub fn apply(plan: Plan, state: Option<State>) -> Apply {
    Apply {
        units: vec![Unit { name: String::new(), program: Program::named("tofu", None), plan, state }],
        excluded: Vec::new(),
    }
}
