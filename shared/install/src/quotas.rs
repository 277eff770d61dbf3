//! Checks the documents that grow with a template's parameters against AWS's quotas. CloudFormation would find out only
//! halfway through the deploy.

use aws_sdk_iam::types::SummaryKeyType;
use deploywatch_core::Place;
use deploywatch_resources::{Context, Inputs, Parameters};
use serde_json::{Map, Value};

use crate::parameters::Values;
use crate::{Error, Site, template};

/// The default quota for the size of one property of a resource type.
struct Quota {
    resource_type: &'static str,
    property: &'static str,
    characters: usize,
    /// What AWS calls the quota.
    name: &'static str,
    remedy: &'static str,
}

const TRUST_POLICY: &str = "AssumeRolePolicyDocument";
const SHORTER_LIST: &str = "Give OrganizationId in place of MemberAccounts";
const QUOTAS: [Quota; 6] = [
    Quota {
        resource_type: "AWS::IAM::Role",
        property: TRUST_POLICY,
        characters: 2048,
        name: "Role trust policy length",
        remedy: "Have that quota raised, give OrganizationId in place of MemberAccounts, or shorten ClientPrincipals",
    },
    Quota {
        resource_type: "AWS::IAM::Role",
        property: "Policies",
        characters: 10_240,
        name: "Role inline policy size",
        remedy: SHORTER_LIST,
    },
    Quota {
        resource_type: "AWS::IAM::ManagedPolicy",
        property: "PolicyDocument",
        characters: 6144,
        name: "Managed policy length",
        remedy: "Shorten the parameters that it names",
    },
    Quota {
        resource_type: "AWS::Events::EventBus",
        property: "Policy",
        characters: 10_240,
        name: "Event bus policy size",
        remedy: SHORTER_LIST,
    },
    Quota {
        resource_type: "AWS::Events::Rule",
        property: "EventPattern",
        characters: 2048,
        name: "Event pattern size",
        remedy: "No parameter changes it, so report this as a bug",
    },
    Quota {
        resource_type: "AWS::Serverless::Function",
        property: "Environment",
        characters: 4096,
        name: "Function environment variables",
        remedy: "Give OrganizationId in place of MemberAccounts, or shorten TrackedNames",
    },
];

/// The size that one resource's property will have.
struct Size {
    logical_id: String,
    quota: &'static Quota,
    characters: usize,
}

/// Replaces each function that only CloudFormation can resolve with `stand_in`.
fn fill(value: &mut Value, stand_in: &str) {
    match value {
        Value::Object(fields) if fields.keys().any(|key| key == "Ref" || key.starts_with("Fn::")) => {
            *value = stand_in.into()
        }
        Value::Object(fields) => fields.values_mut().for_each(|field| fill(field, stand_in)),
        Value::Array(items) => items.iter_mut().for_each(|item| fill(item, stand_in)),
        _ => {}
    }
}

fn sizes(template: &str, values: &Values, place: &Place, stack: &str) -> Result<Vec<Size>, Error> {
    let queue =
        |role: &str| format!("https://sqs.{}.{}/{}/{stack}-{role}", place.region, place.url_suffix(), place.account);
    // The functions' variables come close to their quota, so the names in them must have their real lengths.
    let names = [
        ("AWS::StackName", stack.to_owned()),
        ("Table", stack.to_owned()),
        ("CallbackTable", format!("{stack}-CallbackTable-{}", "X".repeat(13))),
        ("Timers", queue("timers")),
    ];
    let given = values.clone().into_iter().chain(names.map(|(name, value)| (name.into(), value)));
    let inputs = Inputs {
        parameters: Parameters::default().or(given.map(|(name, value)| (name, Some(value)))),
        context: Context { account: Some(place.account.clone()), region: Some(place.region.clone()) },
        logical_id: None,
    };
    let mut parsed = template::parse(template)?;
    // The SAM transform gives every function the global variables.
    let global = parsed.pointer("/Globals/Function/Environment/Variables").and_then(Value::as_object).cloned();
    for resource in parsed.get_mut("Resources").and_then(Value::as_object_mut).into_iter().flat_map(Map::values_mut) {
        if let Some(Value::Object(variables)) = resource.pointer_mut("/Properties/Environment/Variables") {
            variables.extend(global.clone().unwrap_or_default());
        }
    }
    let mut rendered =
        deploywatch_resources::render(&parsed, &inputs).map_err(|error| Error::Input(error.to_string()))?;
    // A queue's URL is about as long as any name or ARN of the stack's own resources.
    fill(&mut rendered, &queue("inbox-dead"));
    let mut sizes = Vec::new();
    for (logical_id, resource) in rendered.get("Resources").and_then(Value::as_object).into_iter().flatten() {
        for quota in QUOTAS.iter().filter(|quota| resource["Type"] == quota.resource_type) {
            let property = resource.get("Properties").and_then(|properties| properties.get(quota.property));
            let property = property.map(|property| property.get("Variables").unwrap_or(property));
            sizes.extend(property.map(|property| Size {
                logical_id: logical_id.clone(),
                quota,
                characters: property.to_string().len(),
            }));
        }
    }
    Ok(sizes)
}

impl Site {
    /// Refuses parameters of the service's template that make a document larger than its quota.
    pub async fn check_quotas(&self, values: &Values) -> Result<(), Error> {
        for Size { logical_id, quota, characters } in sizes(template::SERVICE, values, &self.place, &self.name)? {
            let Quota { property, name, remedy, characters: mut allowed, .. } = *quota;
            if characters > allowed && property == TRUST_POLICY {
                allowed = self.trust_policy_quota().await.unwrap_or(allowed);
            }
            if characters > allowed {
                return Err(Error::Input(format!(
                    "with these parameters, {property} of {logical_id} has {characters} characters, and AWS's quota \"{name}\" is {allowed}. {remedy}"
                )));
            }
        }
        Ok(())
    }

    /// The account's own quota for a trust policy, which can be raised. It is `None` if it cannot be read.
    async fn trust_policy_quota(&self) -> Option<usize> {
        let summary = aws_sdk_iam::Client::new(&self.session.config).get_account_summary().send().await.ok()?;
        usize::try_from(*summary.summary_map()?.get(&SummaryKeyType::AssumeRolePolicySizeQuota)?).ok()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn accounts(count: u64) -> String {
        (0..count).map(|number| (100_000_000_000 + number).to_string()).collect::<Vec<_>>().join(",")
    }

    /// The longest path that IAM allows.
    fn path() -> String {
        format!("/{}/", "p".repeat(510))
    }

    /// Each of the service's parameters that has no fixed length, at its documented maximum.
    fn largest() -> Values {
        let kinds = deploywatch_core::Kind::ALL.map(deploywatch_core::Kind::as_str).join(",");
        let values = [
            ("TrackedKinds", kinds),
            ("TrackedNames", "n".repeat(1000)),
            ("MemberAccounts", accounts(200)),
            ("OrganizationId", format!("o-{}", "o".repeat(32))),
            ("MemberRoleName", "r".repeat(64)),
            ("MemberRolePath", path()),
            ("RolePath", path()),
            ("ClientPrincipals", "arn:aws:iam::*:role/deploy-*".into()),
            ("SubscriberAccounts", accounts(200)),
            ("LabelTags", vec!["t".repeat(64); 10].join(",")),
            ("SlowAfter", "9999m,usual".into()),
            (
                "MessageStates",
                "succeeded,failed,partially_failed,cancelled,superseded,not_found,expired,action_required".into(),
            ),
            ("KmsKeyArn", format!("arn:aws:kms:ap-southeast-2:111122223333:key/{}", "k".repeat(36))),
            ("SignalBus", "b".repeat(256)),
            ("AlarmTopic", format!("arn:aws:sns:ap-southeast-2:111122223333:{}", "a".repeat(256))),
        ];
        values.into_iter().map(|(name, value)| (name.into(), value)).collect()
    }

    /// The properties that are over their quota, in a stack with the longest name.
    fn too_large(template: &str, values: &Values) -> Vec<String> {
        let sizes =
            sizes(template, values, &Place::new("111122223333", "ap-southeast-2").unwrap(), &"s".repeat(30)).unwrap();
        // The read policy names every kind's actions. A smaller count has missed a part.
        assert!(sizes.iter().any(|size| size.quota.property == "Policies" && size.characters > 2000));
        let over = sizes.into_iter().filter(|size| size.characters > size.quota.characters);
        over.map(|size| format!("{} {}", size.logical_id, size.quota.property)).collect()
    }

    #[test]
    fn only_a_long_list_of_accounts_takes_the_service_over_a_quota() {
        let with = |pairs: &[(&str, String)]| {
            let mut values = largest();
            values.extend(pairs.iter().map(|(name, value)| ((*name).into(), value.clone())));
            too_large(template::SERVICE, &values)
        };
        assert_eq!(with(&[]), ["Ingest Environment", "Probe Environment", "ClientRole AssumeRolePolicyDocument"]);
        assert_eq!(with(&[("MemberAccounts", accounts(60))]), [""; 0]);
        assert_eq!(with(&[("MemberAccounts", accounts(60)), ("OrganizationId", String::new())]), [""; 0]);

        let alone = |pairs: &[(&str, String)]| {
            too_large(template::SERVICE, &pairs.iter().map(|(name, value)| ((*name).into(), value.clone())).collect())
        };
        assert_eq!(alone(&[("MemberAccounts", accounts(200)), ("TrackedNames", "n".repeat(900))]), [""; 0]);
        let usual = [("MemberAccounts".into(), accounts(200)), ("TrackedNames".into(), "n".repeat(1000))].into();
        let usual =
            sizes(template::SERVICE, &usual, &Place::new("111122223333", "us-east-1").unwrap(), "deploywatch").unwrap();
        assert!(usual.iter().all(|size| size.characters <= size.quota.characters));
        let clients = ("ClientPrincipals", "arn:aws:iam::*:role/deploy-*".to_owned());
        assert_eq!(alone(&[("MemberAccounts", accounts(115)), clients.clone()]), [""; 0]);
        assert_eq!(alone(&[("MemberAccounts", accounts(125)), clients]), ["ClientRole AssumeRolePolicyDocument"]);
    }

    #[test]
    fn the_member_template_fits_with_its_largest_parameters() {
        let values = [
            ("HubAccount", "999988887777".into()),
            ("HubRegion", "ap-southeast-2".into()),
            ("HubStack", "s".repeat(30)),
            ("HubRoleArn", format!("arn:aws:iam::999988887777:role{}{}", path(), "r".repeat(64))),
            ("HubRolePath", path()),
            ("RolePath", path()),
            ("MemberRoleName", "r".repeat(64)),
        ];
        let values = values.into_iter().map(|(name, value)| (name.into(), value)).collect();
        assert_eq!(too_large(template::MEMBER, &values), [""; 0]);
    }
}
