use serde_json::{Value, json};

use crate::awscc::{Change, is_type};
use crate::{Context, Schema};

fn schema() -> Schema {
    let text = json!({"type": "string"});
    let properties = json!({"Id": text, "Name": {"type": "string", "maxLength": 5}, "KMSKeyId": text, "Zone": text, "Seed": text,
        "Login": {"type": "object", "properties": {"UserName": text, "ClientSecret": text}}, "Policy": {"type": "object"},
        "Queues": {"type": "array", "minItems": 1, "items": text}});
    let document = json!({"properties": properties, "readOnlyProperties": ["/properties/Id"], "writeOnlyProperties": ["/properties/Seed"],
        "handlers": {"read": {}, "update": {}}});
    Schema::new("AWS::Test::Thing", document).unwrap()
}

/// `computed` names the attribute that the configuration computes.
fn check<T>([before, after, after_unknown]: [Value; 3], computed: &str, judge: impl Fn(&Change<'_>) -> T) -> T {
    judge(&Change {
        before: &before,
        after: &after,
        after_unknown: &after_unknown,
        computed: &[computed.into()].into(),
    })
}

#[test]
fn a_type_is_known_whatever_its_capitals() {
    assert!(
        is_type("awscc_ec2_vpc_endpoint", "AWS::EC2::VPCEndpoint")
            && !is_type("awscc_ec2_vpc", "AWS::EC2::VPCEndpoint")
    );
}

#[test]
fn a_replacement_is_needless_only_if_no_forcing_value_can_have_changed() {
    let live = json!({"Id": "1", "Zone": "a", "KMSKeyId": "k", "Login": {"UserName": "u", "ClientSecret": "REDACTED"}, "Policy": {"A": 1}});
    let login = |user: &str, secret: &str| json!({"user_name": user, "client_secret": secret});
    for (attribute, old, new, computed, is_needless) in [
        ("zone", json!("a"), None, "", true),
        ("zone", json!("a"), None, "zone", false),
        ("zone", json!("a"), Some(json!("b")), "", false),
        ("zone", json!("a"), Some(Value::Null), "", false),
        ("kms_key_id", Value::Null, Some(json!("k")), "", true),
        ("policy", json!("{\"A\":1}"), Some(json!("{ \"A\": 1 }")), "", true),
        ("login", login("u", "REDACTED"), Some(login("u", "hunter2")), "", true),
        ("login", login("u", "REDACTED"), Some(login("v", "hunter2")), "", false),
        ("seed", json!("1"), Some(json!("2")), "", false),
    ] {
        let (after, unknown) =
            new.clone().map_or((json!({}), json!({attribute: true})), |new| (json!({attribute: new}), json!({})));
        let judge =
            |change: &Change<'_>| change.is_needless(&schema(), &[vec![json!(attribute)]], &live, &Context::default());
        assert_eq!(
            check([json!({attribute: old}), after, unknown], computed, judge),
            is_needless,
            "{attribute} {new:?}"
        );
    }
}

#[test]
fn an_update_is_refused_for_what_the_patch_leaves_in_the_read_back() {
    let refusals = |live: Value, after: Value, computed: &str| {
        let unknown = json!({computed: true});
        check([json!({"thing_id": "1", "name": "a", "queues": null}), after, unknown], computed, |change| {
            change.refusals(&schema(), &live)
        })
    };
    let (empty, renamed) = (json!({"Name": "a", "Queues": []}), json!({"name": "b", "queues": []}));
    assert!(refusals(empty.clone(), renamed.clone(), "")[0].starts_with("/Queues"));
    assert!(refusals(json!({"Name": "a"}), renamed, "").is_empty());
    assert!(refusals(empty.clone(), json!({"name": "b", "queues": ["q"]}), "").is_empty());
    assert!(refusals(empty, json!({"name": "b"}), "queues").is_empty());
    let too_long = refusals(json!({"Name": "a"}), json!({"name": "hunter2"}), "");
    assert!(too_long[0].starts_with("/Name") && !too_long[0].contains("hunter2"));
}
