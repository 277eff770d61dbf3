use serde_json::{Value, json};

use super::{context, schema};
use crate::rules::{BUILT_IN, table};
use crate::{Action, Counts, Schema, Verdict, diff, plan};

fn with(rule: &str, paths: &str) -> Schema {
    let mut schema = schema();
    schema.add_rules(format!("- {{paths: {paths}, rule: {rule}}}").as_bytes()).unwrap();
    schema
}

#[test]
fn the_built_in_table_parses_and_each_row_has_a_reason_and_a_source() {
    assert_eq!(table(include_bytes!("../../rules.yaml")).unwrap().len(), BUILT_IN.len());
    for row in BUILT_IN.iter() {
        assert!(
            row.source.as_ref().is_some_and(|source| !source.is_empty()) && !row.why.contains("your own"),
            "{row:?}"
        );
    }
}

#[test]
fn each_rule_excuses_one_difference_and_not_another() {
    let variable = |value: &str| json!({"Key": "a", "Value": value});
    let rows = json!([
        ["trimmed", "Description", "a", " a ", "b"],
        ["any-case", "Description", "Ab", "aB", "b"],
        ["{optional-prefix: 's3://'}", "Description", "s3://a", "a", "s3://b"],
        ["{optional-suffix: /}", "Description", "a", "a/", "a/b"],
        ["{synonyms: [tcp, '6']}", "Description", "TCP", "6", "17"],
        ["{times1024: vCPU}", "Description", "0.25 vCPU", "256", "512"],
        ["{inserts: '-@all'}", "Description", "on +get", "on -@all +get", "on -@all"],
        ["{first-words: 1}", "Description", "a b", "a c", "c b"],
        ["{rounded-down: 60}", "Size", 130, 120, 60],
        ["{own-account-as: SELF}", "Description", "111122223333", "SELF", "OTHER"],
        ["{omitted-when: HOT}", "Tier", "HOT", null, "COLD"],
        ["{empty-means: [{Port: 1}]}", "Rules", [], [{"Port": 1, "Note": ""}], [{"Port": 1, "Note": "a"}]],
        ["{zero-means: Limit}", "Size", 0, 5, 6],
        ["{grows-up-to: Limit}", "Size", 2, 5, 6],
        ["{grows-up-to: Limit}", "Size", 2, 3, 1],
        ["{includes: Limit}", "Queues", ["a"], [5, "a"], ["b", "a"]],
        ["drops-empty-values", "Rules", [variable(""), variable("1")], [variable("1")], [variable("2")]],
        ["{substituted-from: Names}", "Body", r#"{"A": "${N}", "B": "${U}"}"#, r#"{"A":"n","B":"u"}"#, r#"{"A":"m","B":"u"}"#],
        ["program", "Body", "A: [1, 2]", r#"{"A": [1, 2]}"#, r#"{"A": [2, 1]}"#],
        ["unordered", "Steps", ["a", "b"], ["b", "a"], ["b", "c"]],
        ["filled", "Queues", ["a"], ["b", "a"], ["b"]],
        ["not-read", "Description", "a", null, "b"],
    ]);
    for row in rows.as_array().unwrap() {
        let name = row[1].as_str().unwrap();
        let verdict = |schema: &Schema, read: &Value| {
            let model = |own: &Value| json!({name: own, "Limit": 5, "Names": {"N": "n", "U": {"Ref": "Unknown"}}});
            diff(schema, &model(&row[2]), &model(read), &context()).verdict
        };
        let ruled = with(row[0].as_str().unwrap(), name);
        let verdicts = [verdict(&schema(), &row[3]), verdict(&ruled, &row[3]), verdict(&ruled, &row[4])];
        assert_eq!(verdicts, [Verdict::Drift, Verdict::Match, Verdict::Drift], "{row}");
    }
}

#[test]
fn an_ignored_property_is_neither_compared_nor_patched_nor_counted() {
    let mut schema = schema();
    ["/Size", "Rules/*/Weight"].iter().for_each(|path| schema.ignore(path).unwrap());
    let desired = json!({"Name": "a", "Size": 1, "Description": "new", "Rules": [{"Port": 1, "Weight": 1}]});
    let read = json!({"Name": "a", "Size": 7, "Description": "old", "Rules": [{"Port": 1, "Weight": 7}]});
    let planned = plan(&schema, &desired, &read, None, &context());
    assert_eq!(json!(planned.patch), json!([{"op": "replace", "path": "/Description", "value": "new"}]));
    assert_eq!(planned.counts, Counts { checked: 3, unchecked: 0 });
    for (path, wanted) in
        [("/Szie", "did you mean Size?"), ("/Rules/0/Wieght", "did you mean Weight?"), ("/*", "must name")]
    {
        assert!(schema.ignore(path).unwrap_err().to_string().contains(wanted), "{path}");
    }
    let error = schema.add_rules(b"- {paths: Size, rule: any-kase}").unwrap_err().to_string();
    assert!(error.starts_with("rule 1: unknown rule `any-kase`"), "{error}");
}

#[test]
fn a_patch_leaves_out_what_a_rule_forbids_it_to_send() {
    let patched = |schema: Schema, desired: Value, previous: Option<Value>| {
        let read = json!({"Name": "a", "Size": 5, "Login": {"User": "u", "Secret": "s"}, "Queues": ["q"]});
        let planned = plan(&schema, &desired, &read, previous.as_ref(), &context());
        let steps: Vec<String> = planned.patch.iter().map(|step| format!("{} {}", step.op, step.path)).collect();
        (planned.action, steps.join(", "))
    };
    let (update, effect) = (|steps: &str| (Action::Update, steps.to_owned()), || with("has-effect", "Password"));
    assert_eq!(patched(effect(), json!({"Size": 6, "Password": "p"}), None), update("replace /Size"));
    assert_eq!(patched(effect(), json!({"Password": "p"}), Some(json!({"Password": "o"}))), update("add /Password"));
    assert_eq!(patched(with("never-shrinks", "Size"), json!({"Size": 4}), None).0, Action::Impossible);
    assert_eq!(patched(with("never-shrinks", "Size"), json!({"Size": 6}), None), update("replace /Size"));
    for (login, removed) in [(json!({"User": "u"}), "Secret"), (json!({"Secret": "s"}), "User"), (json!({}), "Secret")]
    {
        let steps = patched(with("{excludes: Secret}", "User"), json!({"Size": 6, "Login": login}), None);
        assert_eq!(steps, update(&format!("remove /Login/{removed}, replace /Size")));
    }
}

#[test]
fn an_empty_value_displaces_nothing() {
    let read = json!({"Name": "a", "Size": 5, "Login": {"User": "", "Secret": "s"}});
    let planned = plan(&with("{excludes: Secret}", "User"), &json!({"Size": 6}), &read, None, &context());
    assert_eq!(json!(planned.patch), json!([{"op": "replace", "path": "/Size", "value": 6}]));
}

#[test]
fn no_finding_shows_a_substituted_value() {
    let desired = json!({"Body": r#"{"A": "${N}"}"#, "Names": {"N": "hunter2"}});
    let read = json!({"Body": r#"{"A": "hunter1"}"#, "Names": {"N": "hunter2"}});
    let found = diff(&with("{substituted-from: Names}", "Body"), &desired, &read, &context());
    assert_eq!(found.findings[0].path, "/Body/A");
    assert!(!json!(found).to_string().contains("hunter"), "{found:?}");
}
