//! Refuses what AWS's documentation says that CloudFormation or IAM refuses, and the emulator accepts.
//!
//! AWS accepts a `DeleteStack` with an attached policy, or a role with too long a trust policy, and fails the stack
//! later. Here the call itself is refused, with the reason of that failure.

use deploywatch_resources::document::Document;
use deploywatch_resources::{Context, Inputs, Parameters, render};
use serde_json::{Value, json};

use super::Simulator;
use super::protocol::{Call, Refusal, Served};
use crate::bed::{Api, element};

/// The default quota for the characters of a role's trust policy.
const TRUST_POLICY_QUOTA: usize = 2048;
const EARLY_VALIDATION: &str = "The following hook(s)/validation failed: [AWS::EarlyValidation::ResourceExistenceCheck]. To troubleshoot Early Validation errors, use the DescribeEvents API for detailed failure information.";

/// Answers a call to CloudFormation in the emulator's place, or returns `None` to let it through. This blocks.
pub fn serve(simulator: &Simulator, call: &Call, emulator: &Api) -> Option<Served> {
    // A change set is given by its ARN, which has its name in it.
    let is_named = |(name, _): &(&String, &Vec<Value>)| call.text("ChangeSetName").contains(*name);
    let failures = || simulator.state().failed_validations.iter().find(is_named).map(|(_, failures)| failures.clone());
    match call.action.as_str() {
        "DeleteStack" if has_attached_policy(call, emulator) => {
            Some(Err(Refusal::new("DeleteConflict", "Cannot delete a policy attached to entities.")))
        }
        "CreateChangeSet" => check_template(simulator, call, emulator).map(Err),
        "DescribeChangeSet" => {
            Some(Ok(json!({"Status": failures().map(|_| "FAILED")?, "StatusReason": EARLY_VALIDATION})))
        }
        "DescribeEvents" => Some(Ok(json!({"OperationEvents": failures()?}))),
        "DeleteChangeSet" => {
            simulator.state().failed_validations.retain(|name, _| !call.text("ChangeSetName").contains(name));
            None
        }
        _ => None,
    }
}

/// Whether a policy of the stack is attached to anything but the stack's own roles.
fn has_attached_policy(call: &Call, emulator: &Api) -> bool {
    let stacks = emulator.query("cloudformation", "DescribeStacks", &[]);
    let exists = |tag: &&str| stacks.contains(&format!("<{tag}>{}</{tag}>", call.text("StackName")));
    if !["StackId", "StackName"].iter().any(exists) {
        return false;
    }
    let resources =
        emulator.query("cloudformation", "DescribeStackResources", &[("StackName", call.text("StackName"))]);
    let policies = resources.split("<member>").filter(|resource| resource.contains("AWS::IAM::ManagedPolicy"));
    let existing = emulator.query("iam", "ListPolicies", &[("Scope", "Local")]);
    policies
        .filter_map(|policy| element(policy, "PhysicalResourceId"))
        .filter(|arn| existing.contains(&format!(">{arn}<")))
        .any(|policy| {
            let holders = emulator.query("iam", "ListEntitiesForPolicy", &[("PolicyArn", policy)]);
            let is_own =
                |holder: &str| element(holder, "RoleName").is_some_and(|role| resources.contains(&format!(">{role}<")));
            holders.split("<member>").skip(1).any(|holder| !is_own(holder))
        })
}

/// Refuses a long trust policy, and notes that a change set will fail if one of its new queues has a name that is taken.
fn check_template(simulator: &Simulator, call: &Call, emulator: &Api) -> Option<Refusal> {
    let parameter = |number: usize, part: &str| {
        call.input[format!("Parameters.member.{number}.Parameter{part}")].as_str().map(String::from)
    };
    let given = (1..).map_while(|number| Some((parameter(number, "Key")?, parameter(number, "Value"))));
    let inputs = Inputs {
        parameters: Parameters::default()
            .or(given.chain([("AWS::StackName".into(), Some(call.text("StackName").into()))])),
        context: Context { account: Some(call.place.account.clone()), region: Some(call.place.region.clone()) },
        logical_id: None,
    };
    let template = render(&Document::parse(call.text("TemplateBody").as_bytes()).ok()?.value, &inputs).ok()?;
    let (queues, mut failures) = (emulator.json("sqs", "ListQueues", json!({})).to_string(), Vec::new());
    for (logical_id, resource) in template["Resources"].as_object()? {
        let properties = &resource["Properties"];
        if properties["AssumeRolePolicyDocument"].to_string().len() > TRUST_POLICY_QUOTA {
            return Some(Refusal::new("LimitExceeded", "Cannot exceed quota for ACLSizePerRole: 2048"));
        }
        let taken = properties["QueueName"].as_str().filter(|name| queues.contains(&format!("/{name}\"")));
        failures.extend(taken.filter(|_| call.text("ChangeSetType") == "CREATE").map(|name| {
            let reason = format!("Resource of type 'AWS::SQS::Queue' with identifier '{name}' already exists.");
            json!({"EventType": "VALIDATION_ERROR", "LogicalResourceId": logical_id, "ValidationStatusReason": reason})
        }));
    }
    if !failures.is_empty() {
        simulator.state().failed_validations.insert(call.text("ChangeSetName").into(), failures);
    }
    None
}
