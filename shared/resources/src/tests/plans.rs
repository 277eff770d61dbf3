use serde_json::{Value, json};

use super::{context, schema};
use crate::plan;

/// The action, or for an update its patch.
fn outcome(desired: Value, actual: Value, previous: Option<Value>) -> Value {
    let named = |mut model: Value| {
        model["Name"] = model.get("Name").cloned().unwrap_or(json!("a"));
        model
    };
    let plan = plan(&schema(), &named(desired), &named(actual), previous.map(named).as_ref(), &context());
    assert!(!plan.reasons.concat().contains("hunter"), "{:?}", plan.reasons);
    if plan.patch.is_empty() {
        json!(plan.action)
    } else {
        plan.patch.iter().map(|step| json!([step.op, step.path, step.value])).collect()
    }
}

#[test]
fn what_aws_added_and_forbids_is_removed_but_is_no_reason_to_update() {
    let read = json!({"Size": 1, "Queues": [], "Failure": {}, "Tier": "hot"});
    assert_eq!(outcome(json!({"Size": 1}), read.clone(), None), "none");
    assert_eq!(
        outcome(json!({"Size": "2", "Tier": "HOT"}), read, None),
        json!([
            ["remove", "/Failure", null],
            ["remove", "/Queues", null],
            ["replace", "/Size", 2],
            ["replace", "/Tier", "HOT"]
        ])
    );
    assert_eq!(outcome(json!({"Queues": []}), json!({"Queues": ["a"]}), None), json!([["remove", "/Queues", null]]));
}

#[test]
fn hidden_values_are_sent_again_unless_they_are_create_only() {
    let desired = json!({"Size": 2, "Password": "hunter2", "Seed": "hunter3", "Login": {"Secret": "hunter4"}, "Rules": [{"Port": 1, "Key": "hunter5"}]});
    let read = json!({"Size": 1, "Login": {"Secret": "REDACTED"}, "Rules": [{"Port": 1}]});
    assert_eq!(
        outcome(desired, read, None),
        json!([["add", "/Login/Secret", "hunter4"], ["add", "/Password", "hunter2"], ["add", "/Rules", [{"Port": 1, "Key": "hunter5"}]], ["replace", "/Size", 2]])
    );
}

#[test]
fn only_the_previous_declaration_shows_a_hidden_change() {
    let before = |name: &str| Some(json!({name: "hunter1"}));
    assert_eq!(outcome(json!({"Password": "hunter2"}), json!({}), None), "none");
    assert_eq!(
        outcome(json!({"Password": "hunter2"}), json!({}), before("Password")),
        json!([["add", "/Password", "hunter2"]])
    );
    assert_eq!(outcome(json!({"Seed": "hunter2"}), json!({}), before("Seed")), "replace");
    let rules = |keys: [(u8, &str); 2]| json!({"Rules": keys.map(|(port, key)| json!({"Port": port, "Key": key}))});
    let read = json!({"Rules": [{"Port": 1}, {"Port": 2}]});
    assert_eq!(outcome(rules([(1, "a"), (2, "b")]), read.clone(), Some(rules([(2, "b"), (1, "a")]))), "none");
    assert_eq!(outcome(rules([(1, "a"), (2, "b")]), read, Some(rules([(1, "b"), (2, "a")])))[0][1], "/Rules");
}

#[test]
fn other_peoples_tags_stay_and_our_dropped_ones_go() {
    let tags =
        |keys: &[&str]| json!({"Tags": keys.iter().map(|key| json!({"Key": key, "Value": "1"})).collect::<Value>()});
    let patch = outcome(tags(&["kept"]), tags(&["theirs", "dropped", "kept"]), Some(tags(&["kept", "dropped"])));
    assert_eq!(patch, json!([["replace", "/Tags", tags(&["kept", "theirs"])["Tags"]]]));
}

#[test]
fn a_field_that_a_member_no_longer_declares_goes() {
    let rules = |first: Value| json!({"Rules": [first, {"Port": 2}]});
    let (now, before) = (rules(json!({"Port": 1})), rules(json!({"Port": 1, "Note": "old"})));
    let replaced = json!([["replace", "/Rules", now["Rules"]]]);
    assert_eq!(outcome(now.clone(), before.clone(), Some(before.clone())), replaced);
    // Nothing is sent if the field has gone already, or if it was never declared.
    assert_eq!(outcome(now.clone(), now.clone(), Some(before.clone())), "none");
    assert_eq!(outcome(now.clone(), before, Some(now.clone())), "none");
    // A write-only field is never read back, so only the earlier declaration shows that the resource has it.
    let hidden = rules(json!({"Port": 1, "Key": "hunter2"}));
    assert_eq!(outcome(now.clone(), now.clone(), Some(hidden)), json!([["add", "/Rules", now["Rules"]]]));
}

#[test]
fn a_branch_displaces_its_sibling() {
    assert_eq!(
        outcome(
            json!({"Action": {"Allow": {}}, "Source": {"Url": "u"}}),
            json!({"Action": {"Block": {}}, "Source": {"Bucket": "b"}}),
            None
        ),
        json!([
            ["add", "/Action/Allow", {}],
            ["remove", "/Action/Block", null],
            ["remove", "/Source/Bucket", null],
            ["add", "/Source/Url", "u"]
        ])
    );
}

#[test]
fn a_declared_choice_that_is_empty_is_sent_and_removed_like_any_value() {
    let (allow, block) = (json!({"Action": {"Allow": {}}}), json!({"Action": {"Block": {}}}));
    let both = json!({"Action": {"Allow": {}, "Block": {}}});
    assert_eq!(outcome(block, both, Some(allow)), json!([["remove", "/Action/Allow", null]]));
    let declared = json!({"Destination": "", "Note": "new"});
    assert_eq!(
        outcome(json!({"Failure": declared}), json!({"Failure": {}}), None),
        json!([["replace", "/Failure", declared]])
    );
    assert_eq!(
        outcome(json!({"Failure": declared}), json!({"Failure": {"Note": "old"}}), None),
        json!([["add", "/Failure/Destination", ""], ["replace", "/Failure/Note", "new"]])
    );
}

#[test]
fn what_no_patch_can_do_is_said() {
    for (desired, actual, action) in [
        (json!({"Zone": "b"}), json!({"Zone": "a"}), "replace"),
        (json!({"Login": {"Realm": "b"}}), json!({}), "replace"),
        (json!({"Login": {"User": "b"}}), json!({}), "impossible"),
        (json!({"Size": 2}), json!({"Size": 1, "Login": {"Secret": "REDACTED"}}), "impossible"),
        (json!({"Size": 2, "Password": {"Ref": "Secret"}}), json!({"Size": 1}), "impossible"),
        (json!({"Body": {"A": 2, "B": {"Ref": "Other"}}}), json!({"Body": r#"{"A": 1, "B": "b"}"#}), "impossible"),
        (json!({"Size": 2, "Steps": ["a", {"Ref": "Other"}]}), json!({"Size": 2, "Steps": []}), "impossible"),
        (json!({"Tier": "WARM"}), json!({"Tier": "HOT"}), "impossible"),
    ] {
        assert_eq!(outcome(desired.clone(), actual, None), action, "{desired}");
    }
}
