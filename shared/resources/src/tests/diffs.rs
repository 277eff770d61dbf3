use serde_json::{Value, json};

use super::{context, schema};
use crate::instances::Declared;
use crate::{Verdict, diff};

/// `drift`, or else the first rule that applied.
fn outcome(name: &str, desired: &Value, actual: &Value) -> &'static str {
    let found = diff(&schema(), &json!({name: desired}), &json!({name: actual}), &context());
    if found.verdict == Verdict::Drift {
        "drift"
    } else {
        found.findings.first().map_or("same", |finding| finding.rule.unwrap())
    }
}

fn check(table: &Value) {
    for row in table.as_array().unwrap() {
        assert_eq!(outcome(row[0].as_str().unwrap(), &row[1], &row[2]), row[3], "{row}");
    }
}

#[test]
fn each_rule_for_scalars_has_its_limit() {
    check(&json!([
        ["Size", "5", 5.0, "as-text"], ["Size", 5, 6, "drift"], ["Description", "1.10", "1.1", "drift"],
        ["Enabled", "True", true, "as-text"], ["Enabled", false, null, "not-read"], ["Enabled", true, null, "drift"],
        ["Tier", "hot", "HOT", "keyword"], ["Description", "hot", "HOT", "drift"], ["Name", "Db", "db", "identifier"],
        ["EngineVersion", "8.0", "8.0.45", "version"], ["EngineVersion", "8.0.4", "8.0.45", "drift"],
        ["RoleArn", "worker", "arn:aws:iam::111122223333:role/worker", "arn"],
        ["RoleArn", "worker", "arn:aws:iam::999988887777:role/worker", "drift"],
        ["RoleArn", "worker", "arn:aws:iam::111122223333:role/other-worker", "drift"],
        ["KmsKeyId", "alias/app", "arn:aws:kms:us-east-1:111122223333:key/1", "alias"],
        ["Schedule", "rate(60 minutes)", "rate(1 hour)", "period"], ["Schedule", "rate(6 minutes)", "rate(1 hour)", "drift"],
        ["Cidr", "10.0.0.7/24", "10.0.0.0/24", "network"], ["Cidr", "10.0.0.0/24", "10.0.0.0/16", "drift"],
        ["DomainName", "Example.com", "example.com.", "host-name"],
        ["Shout", "a", "A", "transform"], ["Shout", "a", "a!!", "transform"], ["Shout", "a", "b", "drift"], ["Zone", "a", "b", "drift"],
        ["Source", {"Url": "s3://a"}, {"Url": "s3n://a"}, "scheme"], ["Source", {"Url": "s3://a"}, {"Url": "s3n://b"}, "drift"],
        ["Password", "a", null, "write-only"], ["Description", "a", "****", "masked"], ["Id", "a", "b", "read-only"],
        ["Description", {"Ref": "Other"}, "b", "unresolved"], ["Loop", {"A": 1}, {"A": 2}, "drift"],
    ]));
}

#[test]
fn each_example_in_the_manual_shows_the_rule_that_it_names() {
    let manual = include_str!("../../../../docs/reference/diff-rules.md");
    let rows = manual.lines().map(|line| line.split('|').map(|cell| cell.trim().trim_matches('`')).collect::<Vec<_>>());
    let examples: Vec<_> = rows.filter(|cells| cells.len() == 7 && cells[1].starts_with(char::is_lowercase)).collect();
    assert_eq!(examples.len(), 32);
    for cells in examples {
        let value = |cell: &str| if cell == "absent" { Value::Null } else { serde_json::from_str(cell).unwrap() };
        assert_eq!(outcome(cells[2], &value(cells[3]), &value(cells[4])), cells[1]);
    }
}

#[test]
fn lists_are_matched_one_to_one() {
    let tag = |key: &str, value: &str| json!({"Key": key, "Value": value});
    check(&json!([
        ["Queues", ["a", "b"], ["b", "a"], "order"], ["Steps", ["a", "b"], ["b", "a"], "drift"], ["Command", ["a", "b"], ["b", "a"], "drift"],
        ["Queues", ["a", "a"], ["a", "b"], "drift"], ["Queues", ["a"], ["a", "b"], "drift"], ["Queues", [], ["a"], "drift"],
        ["Queues", [], null, "empty"], ["Queues", ["a"], null, "drift"], ["Queues", ["a"], "a", "single"],
        ["Rules", [{"Port": 1}, {"Port": 1, "Note": "x"}], [{"Port": 1, "Note": "x"}, {"Port": 1, "Note": "y"}], "order"],
        ["Tags", [tag("a", "1"), tag("b", "2")], [tag("aws:x", "0"), tag("b", "2"), tag("a", "1")], "same"],
        ["Tags", {"a": "1"}, [tag("a", "1")], "same"], ["Tags", [tag("a", "X")], [tag("a", "x")], "drift"], ["Tags", [tag("a", "")], [], "drift"],
        ["Attributes", [tag("a", "1")], [tag("b", "2"), tag("a", "1")], "filled"], ["Attributes", [tag("a", "1")], [tag("b", "1"), tag("a", "2")], "drift"],
        ["Action", {"Allow": {}}, {"Block": {}}, "drift"], ["Action", {"Allow": {}}, {}, "empty"],
    ]));
}

#[test]
fn documents_are_compared_by_meaning_and_whatever_is_extra_is_drift() {
    let allow = json!({"Effect": "Allow", "Principal": {"AWS": "111122223333"}, "Action": ["s3:Get*", "s3:List*"]});
    let respelled = json!({"Sid": "1", "Effect": "Allow", "Principal": {"AWS": ["arn:aws:iam::111122223333:root"]}, "Action": ["S3:list*", "s3:Get*"]});
    let mut conditional = allow.clone();
    conditional["Condition"] = json!({"Bool": {"aws:SecureTransport": false}});
    let encoded = percent_encoding::utf8_percent_encode(
        &json!({"Statement": allow}).to_string(),
        percent_encoding::NON_ALPHANUMERIC,
    )
    .to_string();
    check(&json!([
        ["Policy", {"Statement": allow}, {"Version": "2012-10-17", "Statement": [respelled]}, "policy"],
        ["Policy", {"Statement": allow}, encoded, "policy"],
        ["Policy", {"Statement": [allow]}, {"Statement": [allow, conditional]}, "drift"],
        ["Policy", {"Statement": [allow]}, {"Statement": [conditional]}, "drift"],
        ["Body", "{\"a\": 1, \"b\": [1, 2]}", "{\"b\":[1,2],\"a\":1}", "json"],
        ["Body", "{\"a\": 1}", "{\"a\": 1, \"b\": 2}", "drift"], ["Body", "[1, 2]", "[2, 1]", "drift"],
    ]));
}

#[test]
fn no_finding_shows_a_secret() {
    let desired = json!({"Password": "hunter2", "Login": {"Secret": "hunter2"}, "Rules": [{"Port": 1, "Key": "hunter2"}], "Body": "{\"token\": \"hunter2\"}"});
    for actual in [
        json!({}),
        json!({"Password": "x", "Login": {"Secret": "hunter2x"}, "Rules": [], "Body": "x"}),
        json!({"Login": 1, "Body": "{}"}),
    ] {
        assert!(
            !serde_json::to_string(&diff(&schema(), &desired, &actual, &context())).unwrap().contains("hunter2"),
            "{actual}"
        );
    }
}

#[test]
fn instances_are_compared_as_pairs_however_they_are_grouped() {
    let group = |units: &[&str], regions: &[&str]| json!({"DeploymentTargets": {"OrganizationalUnitIds": units}, "Regions": regions});
    let reasons = |declared: Value| {
        let real = [serde_json::from_value(group(&["ou-a", "ou-b"], &["r1"])).unwrap()];
        Declared::new(declared)
            .unwrap()
            .compare(&real, true)
            .into_iter()
            .map(|finding| finding.reason)
            .collect::<Vec<_>>()
    };
    assert_eq!(reasons(json!([group(&["ou-b"], &["r1"]), group(&["ou-a"], &["r1"])])), [""; 0]);
    assert_eq!(
        reasons(json!({"StackInstancesGroup": [group(&["ou-a"], &["r1", "r2"])]})),
        ["ou-a in r2 is declared, but has no instance", "ou-b in r1 has instances, but is not declared"]
    );
}

#[test]
fn a_function_is_unverifiable_wherever_it_stands_and_hides_nothing_beside_it() {
    let (unknown, tag) = (json!({"Ref": "X"}), |key: &Value, value: &str| json!({"Key": key, "Value": value}));
    let policy = |principal: Value| json!({"Effect": "Allow", "Action": "s3:Get*", "Principal": principal});
    let (one, two) = (policy(json!({"AWS": "111122223333"})), policy(json!({"AWS": ["111122223333", "222233334444"]})));
    let maybe = json!({"Fn::If": ["C", {"Effect": "Deny"}, {"Ref": "AWS::NoValue"}]});
    let read_tags = json!([tag(&json!("a"), "1"), tag(&json!("b"), "2")]);
    check(&json!([
        ["Tags", [tag(&unknown, "2")], read_tags, "unresolved"], ["Tags", [tag(&unknown, "3")], read_tags, "drift"],
        ["Tags", [maybe, tag(&json!("a"), "1")], read_tags, "unresolved"], ["Tags", [maybe, tag(&json!("a"), "2")], read_tags, "drift"],
        ["Queues", [unknown, "a"], ["a", "b"], "unresolved"], ["Queues", [unknown, "a"], ["b", "c"], "drift"],
        ["Queues", [unknown, "a"], ["a", "b", "c"], "drift"], ["Steps", [unknown, "a"], ["a", "b"], "drift"],
        ["Policy", {"Statement": [policy(json!({"AWS": unknown}))]}, {"Statement": [two]}, "unresolved"],
        ["Policy", {"Statement": [maybe, one]}, {"Statement": [one]}, "unresolved"],
        ["Policy", {"Statement": [maybe, one]}, {"Statement": [two]}, "drift"],
        ["Policy", {"Statement": unknown}, {"Statement": [one, two]}, "unresolved"],
        ["Policy", {"Statement": policy(json!({"CanonicalUser": "ab"}))}, {"Statement": two}, "drift"],
        ["Policy", {"Statement": policy(json!({"CanonicalUser": "ab"}))}, {"Statement": policy(json!({"AWS": "*"}))}, "drift"],
    ]));
}

#[test]
fn pairing_by_key_finds_what_comparing_every_pair_finds() {
    let fits = |own: &Value, other: &Value| own.as_object().unwrap().iter().all(|(key, field)| other[key] == *field);
    fn all_paired(ours: &[Value], theirs: &[Value], fits: &dyn Fn(&Value, &Value) -> bool) -> bool {
        let Some((own, rest)) = ours.split_first() else { return true };
        (0..theirs.len())
            .any(|n| fits(own, &theirs[n]) && all_paired(rest, &[&theirs[..n], &theirs[n + 1..]].concat(), fits))
    }
    let mut matches = 0;
    for seed in 0..500 {
        let rng = &mut fastrand::Rng::with_seed(seed);
        let mut member = |_| json!({"Port": rng.u8(..2), "Weight": rng.u8(..2), "Note": rng.choice(["a", "b"])});
        let (mut ours, theirs): (Vec<Value>, Vec<Value>) =
            ((0..6).map(&mut member).collect(), (0..6).map(member).collect());
        ours.iter_mut().for_each(|own| own.as_object_mut().unwrap().retain(|_, _| rng.bool()));
        let wanted = all_paired(&ours, &theirs, &fits);
        assert_eq!(outcome("Rules", &json!(ours), &json!(theirs)) != "drift", wanted, "seed {seed}");
        matches += usize::from(wanted);
    }
    assert!((100..400).contains(&matches), "{matches}");
}
