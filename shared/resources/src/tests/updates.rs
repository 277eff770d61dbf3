//! What an update must send, what it must keep, and what it must not show.

use serde_json::{Value, json};

use super::{context, schema};
use crate::{Action, Plan, Schema, Update, Verdict, diff};

/// A type of this name whose properties take any value. `keywords` are added to its schema.
fn loose(type_name: &str, properties: &[&str], keywords: Value) -> Schema {
    let properties: Value = properties.iter().map(|name| (*name, json!({}))).collect();
    let mut document = json!({"properties": properties, "handlers": {"read": {}, "update": {}}});
    document.as_object_mut().unwrap().extend(keywords.as_object().unwrap().clone());
    Schema::new(type_name, document).unwrap()
}

fn applied(schema: &Schema, desired: &Value, actual: &Value) -> Plan {
    let (context, findings) = (&context(), &diff(schema, desired, actual, &context()).findings);
    Update { schema, context, desired, actual, previous: None, findings }.plan_apply()
}

fn patched(schema: &Schema, desired: &Value, actual: &Value) -> Value {
    let (plan, mut model) = (applied(schema, desired, actual), actual.clone());
    assert_eq!(plan.action, Action::Update, "{:?}", plan.reasons);
    json_patch::patch(&mut model, &serde_json::from_value::<json_patch::Patch>(json!(plan.patch)).unwrap()).unwrap();
    model
}

#[test]
fn apply_sends_a_harmless_hidden_value_and_stops_at_one_with_an_effect() {
    let hidden = json!({"writeOnlyProperties": ["/properties/Code", "/properties/SecretString", "/properties/GenerateSecretString"]});
    let secret =
        loose("AWS::SecretsManager::Secret", &["Name", "Code", "SecretString", "GenerateSecretString"], hidden);
    let action = |name: &str| applied(&secret, &json!({"Name": "a", name: "new"}), &json!({"Name": "a"})).action;
    assert_eq!(
        ["Code", "SecretString", "GenerateSecretString"].map(action),
        [Action::Update, Action::Impossible, Action::None]
    );
}

#[test]
fn an_ignored_hidden_value_is_not_sent_and_makes_the_update_impossible_if_aws_needs_it() {
    let (desired, read) = (json!({"Code": "old", "Size": 2}), json!({"Size": 1}));
    for (required, action) in [("Size", Action::Update), ("Code", Action::Impossible)] {
        let keywords = json!({"writeOnlyProperties": ["/properties/Code"], "required": [required]});
        let mut function = loose("AWS::Lambda::Function", &["Code", "Size"], keywords);
        function.ignore("/Code").unwrap();
        let plan = applied(&function, &desired, &read);
        assert!(plan.action == action && plan.patch.iter().all(|step| step.path == "/Size"), "{:?}", plan.reasons);
    }
}

#[test]
fn a_replaced_list_keeps_what_is_ignored_or_undeclared_in_its_members() {
    let mut table = loose("AWS::DynamoDB::Table", &["Indexes"], json!({}));
    table.ignore("/Indexes/*/Capacity").unwrap();
    let index = |name: &str, capacity: u32| json!({"IndexName": name, "Capacity": capacity});
    let live = json!({"IndexName": "a", "Capacity": 4000, "Insights": true});
    let result = patched(&table, &json!({"Indexes": [index("a", 5), index("b", 5)]}), &json!({"Indexes": [live]}));
    assert_eq!(result, json!({"Indexes": [live, index("b", 5)]}));

    // A member that changes is known by its name, although AWS has given it a second one.
    let live = |size: u32| json!({"Indexes": [{"IndexName": "a", "GroupName": "g", "Capacity": 4000, "Size": size}]});
    assert_eq!(patched(&table, &json!({"Indexes": [{"IndexName": "a", "Capacity": 5, "Size": 2}]}), &live(1)), live(2));
}

#[test]
fn a_patch_leaves_out_what_aws_reads_back_and_refuses() {
    let domain = loose("AWS::OpenSearchService::Domain", &["AdvancedOptions", "LaunchTemplate", "Size"], json!({}));
    let read = json!({"Size": 1, "AdvancedOptions": {"override_main_response_version": "false", "other": "1"},
        "LaunchTemplate": {"LaunchTemplateId": "lt-1", "LaunchTemplateName": "web"}});
    let result = patched(&domain, &json!({"Size": 2, "LaunchTemplate": {"LaunchTemplateName": "web"}}), &read);
    assert_eq!(
        result,
        json!({"Size": 2, "AdvancedOptions": {"other": "1"}, "LaunchTemplate": {"LaunchTemplateName": "web"}})
    );
}

#[test]
fn a_required_create_only_value_that_is_absent_is_no_reason_to_replace() {
    let keywords = json!({"required": ["Zone"], "createOnlyProperties": ["/properties/Zone"]});
    let schema = loose("Test::Any::Thing", &["Zone", "Size"], keywords);
    let (desired, read) = (json!({"Zone": "a", "Size": 1}), json!({"Size": 1}));
    assert_eq!(applied(&schema, &desired, &read).action, Action::None);
    assert_eq!(applied(&schema, &desired, &json!({"Zone": "b", "Size": 1})).action, Action::Replace);
}

#[test]
fn an_absent_database_parameter_is_unverifiable() {
    let group = loose("AWS::RDS::DBParameterGroup", &["Parameters"], json!({}));
    let verdict = |read: Value| {
        diff(&group, &json!({"Parameters": {"a": "1", "b": "2"}}), &json!({"Parameters": read}), &context())
    };
    let absent = verdict(json!({"a": "1"}));
    assert_eq!((absent.verdict, absent.counts.unchecked), (Verdict::Match, 1));
    assert_eq!(verdict(json!({"a": "1", "b": "3"})).verdict, Verdict::Drift);
}

#[test]
fn a_wildcard_is_not_what_a_reference_gave() {
    let policy = |resource: Value| json!({"Policy": {"Statement": [{"Effect": "Allow", "Action": "s3:GetObject", "Resource": resource}]}});
    let declared = policy(json!({"Fn::GetAtt": ["Bucket", "Arn"]}));
    let verdict = |read: &str| diff(&schema(), &declared, &policy(json!(read)), &context()).verdict;
    assert_eq!(["arn:aws:s3:::photos", "*"].map(verdict), [Verdict::Match, Verdict::Drift]);
}
