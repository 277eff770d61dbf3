//! Seeded: random declarations, against a service that reads them back as badly as AWS does.

use fastrand::Rng;
use serde_json::{Value, json};

use super::{context, schema};
use crate::validate::Validator;
use crate::{Action, Verdict, diff, plan};

fn declaration(rng: &mut Rng) -> Value {
    let word = |rng: &mut Rng| ["a", "b", "c"][rng.usize(..3)];
    let list = |rng: &mut Rng, member: &dyn Fn(&mut Rng, usize) -> Value| {
        (0..rng.usize(..4)).map(|n| member(rng, n)).collect::<Value>()
    };
    let tag = |rng: &mut Rng, n: usize| json!({"Key": format!("k{n}"), "Value": word(rng)});
    let mut model = json!({
        "Description": word(rng), "Password": word(rng), "Size": rng.u8(..3), "Enabled": rng.bool(),
        "Tier": rng.choice(["HOT", "COLD"]), "Queues": list(rng, &|rng, _| json!(word(rng))), "Steps": list(rng, &|rng, _| json!(word(rng))),
        "Rules": list(rng, &|rng, _| if rng.bool() { json!({"Port": rng.u8(..2)}) } else { json!({"Port": 1, "Note": word(rng), "Key": word(rng)}) }),
        "Tags": list(rng, &tag), "Attributes": list(rng, &tag), "Failure": {"Destination": word(rng)},
        "Action": if rng.bool() { json!({"Allow": {}}) } else { json!({"Block": {}}) },
        "Source": if rng.bool() { json!({"Url": word(rng)}) } else { json!({"Bucket": word(rng)}) },
        "Policy": {"Statement": [{"Effect": "Allow", "Action": [word(rng), "z"]}]},
    });
    model.as_object_mut().unwrap().retain(|_, _| rng.u8(..4) > 0);
    model["Name"] = json!("a");
    model["Login"] = json!({"User": word(rng), "Secret": word(rng), "Realm": "r"});
    model
}

fn read_back(model: &Value, rng: &mut Rng) -> Value {
    let mut read = model.clone();
    read.as_object_mut().unwrap().remove("Password");
    read["Id"] = json!("id");
    read["Login"]["Secret"] = json!("REDACTED");
    read["Login"]["Session"] = json!("s");
    read["Failure"] = read.get("Failure").cloned().unwrap_or(json!({}));
    read["Policy"] =
        read.get("Policy").map_or(json!(""), |policy| policy.as_str().map_or(policy.to_string(), Into::into).into());
    for name in ["Queues", "Rules", "Tags", "Attributes"] {
        let mut list = read[name].as_array().cloned().unwrap_or_default();
        for rule in list.iter_mut().filter(|_| name == "Rules") {
            rule.as_object_mut().unwrap().remove("Key");
            rule["Weight"] = json!(100);
        }
        if matches!(name, "Tags" | "Attributes") && list.iter().all(|tag| tag["Key"] != "theirs") {
            list.push(json!({"Key": "theirs", "Value": "x"}));
        }
        rng.shuffle(&mut list);
        read[name] = list.into();
    }
    read
}

#[test]
fn a_patch_applies_validates_holds_no_mask_and_leaves_nothing_to_do() {
    let (schema, context) = (schema(), context());
    let validator = Validator::new(&schema);
    let mut updates = 0;
    for seed in 0..400 {
        let rng = &mut Rng::with_seed(seed);
        let (before, desired) = (declaration(rng), declaration(rng));
        let actual = read_back(&before, rng);
        assert_eq!(plan(&schema, &before, &actual, Some(&before), &context).action, Action::None, "seed {seed}");

        let planned = plan(&schema, &desired, &actual, rng.bool().then_some(&before), &context);
        assert!(matches!(planned.action, Action::Update | Action::None), "seed {seed}: {:?}", planned.reasons);
        let patch = json!(planned.patch);
        assert!(!patch.to_string().contains("REDACTED"), "seed {seed}");
        assert!(planned.patch.iter().all(|step| !["/Id", "/Name", "/Login", "/Login/Realm", "/Login/Session"].contains(&step.path.as_str())));
        let mut model = actual;
        json_patch::patch(&mut model, &serde_json::from_value::<json_patch::Patch>(patch).unwrap()).unwrap();
        if planned.action == Action::Update {
            updates += 1;
            assert!(validator.violations(&model).is_empty(), "seed {seed}");
            assert_eq!(
                (&model["Password"], &model["Login"]["Secret"]),
                (&desired["Password"], &desired["Login"]["Secret"]),
                "seed {seed}"
            );
        }
        let after = read_back(&model, rng);
        assert_eq!(diff(&schema, &desired, &after, &context).verdict, Verdict::Match, "seed {seed}");
        assert_eq!(plan(&schema, &desired, &after, Some(&desired), &context).action, Action::None, "seed {seed}");
    }
    assert!(updates > 300);
}
