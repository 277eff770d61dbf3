//! What must hold of every parser that we wrote, whatever the bytes. Each function panics if it does not.

use deploywatch_commands::CommandLine;
use deploywatch_commands::cdk::{Selectable, Selection};
use deploywatch_commands::terraform::{self as terraform_command, PlanOfCommand};
use deploywatch_core::kinds::Target;
use deploywatch_core::track::Policy;
use deploywatch_core::waiter::{MaxFailed, Question};
use deploywatch_core::{Kind, Time, describe_duration, parse_duration, text};
use deploywatch_events::Message;
use deploywatch_resources::document::{self, Document};
use deploywatch_resources::{Action, Context, Inputs, Parameters, Schema, awscc, instances};
use deploywatch_terraform::{AwsccResource, Ending, Plan, State};
use serde_json::json;

use crate::plans;
use crate::stage::at;
use crate::world::{self, Deploy, home};

/// Events, stack notifications and registrations.
pub fn inbox(bytes: &[u8]) {
    if let Ok(Message::Hints(hints)) = deploywatch_events::decode(&String::from_utf8_lossy(bytes), &home()) {
        hints.iter().for_each(|hint| hint.resource.validate().unwrap());
    }
}

/// Targets, times, durations, tolerances, name patterns and text.
pub fn words(bytes: &[u8]) {
    let word = &*String::from_utf8_lossy(bytes);
    for target in Kind::ALL.into_iter().filter_map(|kind| Target::parse(kind, word).ok()) {
        target.at(home()).validate().unwrap();
    }
    if let Ok(time) = Time::parse_since(word, at(0)) {
        assert_eq!(time.to_string().parse::<Time>().unwrap(), time);
    }
    let _ =
        (parse_duration(word).map(describe_duration), word.parse::<MaxFailed>(), Policy::parse(word, word, Some(word)));
    let (_, event) = world::events(&Deploy::of(Kind::Stack, "prod-app")).remove(0);
    let Ok(Message::Hints(mut hints)) = deploywatch_events::decode(&event.to_string(), &home()) else {
        panic!("no hints")
    };
    assert!(Policy::parse("stack", word, None).unwrap().admit(hints.remove(0)).is_some());

    let line = text::line(word);
    assert!(
        !line.contains(char::is_control) && !line.contains("##[") && !line.trim_start().starts_with("::"),
        "{line:?}"
    );
    assert!(!text::markdown(word).contains(['<', '[', '*', '`', '|', '\\']));
    assert_eq!(serde_json::from_str::<String>(&text::inert_json(&json!(word).to_string())).unwrap(), word);
    assert!(text::cut(word, 16).len() <= 16);
}

/// A file as a template, as its parameters, as a read-back and as a table of rules.
fn template(bytes: &[u8]) {
    let Ok(document) = Document::parse(bytes) else { return };
    let properties = json!({"Name": {"type": "string"}, "On": {"type": "boolean"}, "List": {"type": "array"}, "Tags": {}, "Free": {}});
    let handlers = json!({"read": {}, "update": {}});
    let mut schema = Schema::new("Any::Such::Type", json!({"properties": properties, "handlers": handlers})).unwrap();
    let _ = schema.add_rules(bytes);
    let parameters = Parameters::from_file(&document).unwrap_or_default();
    let inputs =
        Inputs { parameters, context: Context { account: None, region: Some(home().region) }, logical_id: None };
    let actual =
        schema.read_back(document.clone()).unwrap_or(json!({"Name": "a", "List": ["a", {"B": 1}], "Tags": []}));
    let desired =
        schema.declaration(document, &inputs).map_or(json!({"Name": "A", "List": [1]}), |found| found.properties);
    let plan = deploywatch_resources::plan(&schema, &desired, &actual, None, &inputs.context);
    let is_sent = |step: &deploywatch_resources::Step| {
        step.value.as_ref().is_some_and(|sent| sent.get("Fn::Transform").is_some())
    };
    assert!(actual.to_string().contains("Fn::") || !plan.patch.iter().any(is_sent));
}

/// A file as a Terraform plan, and as the state after it if a NUL separates two.
fn terraform(bytes: &[u8]) {
    let mut parts = bytes.split(|byte| *byte == 0);
    let (plan, state) = (Plan::read(parts.next().unwrap()), parts.next().and_then(|state| State::read(state).ok()));
    let Ok(apply) = plan.map(|plan| plans::apply(plan, state)) else { return };
    let caller = &plans::caller();
    let releases = [Ending::Succeeded, Ending::Failed].map(|ending| apply.release_after(caller, ending, None));
    for definition in releases.into_iter().chain([apply.release_before(caller)]) {
        // The engine would drop a question that is not valid, and `run` could then give no verdict.
        let is_small = json!(definition).to_string().len() < 100_000 && definition.patterns.len() < 100;
        assert!(Question::default().release_of(definition, &home(), at(0)).is_ok() || !is_small);
    }
    let _ = (apply.tainted(caller), apply.updated(caller), apply.logins(), apply.any_region());
    let _ = apply.sensitive().hide(&String::from_utf8_lossy(bytes));
    let properties =
        json!({"Name": {"type": "string"}, "Rules": {"type": "array", "minItems": 1}, "Policy": {"type": "object"}});
    let schema = Schema::new("AWS::Any::Type", json!({"properties": properties})).unwrap();
    for AwsccResource { change, computed, .. } in &apply.awscc(caller) {
        let planned = awscc::Change {
            before: &change.before,
            after: &change.after,
            after_unknown: &change.after_unknown,
            computed,
        };
        let live = json!({"Name": "a", "Rules": []});
        let _ = (
            planned.refusals(&schema, &live),
            planned.is_needless(&schema, &change.replace_paths, &live, &Context::default()),
        );
    }
}

/// A file as a command line, whose first line is also every variable of its environment.
fn command_line(bytes: &[u8]) {
    let text = String::from_utf8_lossy(bytes);
    let Some(line) = CommandLine::read(&text.split_whitespace().map(Into::into).collect::<Vec<_>>()) else { return };
    let _ = (line.deploy(), line.region(), line.profile());
    let stack = Selectable { path: "Prod/Api".into(), is_in_stage: true, dependencies: vec!["Prod/Api".into()] };
    let _ = Selection::of(&line).map(|selection| selection.among(&[&stack]).len());
    for variable in [None, text.lines().next().map(String::from)] {
        let Ok(apply) = terraform_command::Apply::of(&line, &|_| variable.clone()) else { continue };
        if let PlanOfCommand::Unsaved(options) = &apply.plan {
            // Only the command itself may change anything.
            assert!(options.iter().all(|option| option.starts_with('-') && !option.starts_with("-auto-approve")));
        }
        let _ = (apply.program.in_unit("app").show(None), apply.program.for_shell(&["untaint", &text]));
    }
}

/// A file: as a template, a plan and a command line, as targets, as instance groups, and as a schema with a declaration and
/// a read-back.
pub fn file(bytes: &[u8]) {
    template(bytes);
    terraform(bytes);
    command_line(bytes);
    let Ok(document) = document::parse(bytes) else { return };
    if let Some(ask) =
        document.as_object().and_then(|fields| Question::default().with(fields).ok()?.ask(&home(), at(0)).ok())
    {
        ask.validate().unwrap();
    }
    let _ = instances::Declared::new(document.clone()).map(|declared| declared.compare(&[], true));
    let Ok(schema) = Schema::new("Any::Such::Type", document["schema"].clone()) else { return };
    let (Ok(desired), Ok(actual)) = (
        schema.declaration(document["desired"].clone().into(), &Inputs::default()).map(|found| found.properties),
        deploywatch_resources::properties("", document["actual"].clone()),
    ) else {
        return;
    };
    let plan = deploywatch_resources::plan(&schema, &desired, &actual, document.get("previous"), &Context::default());
    assert_eq!(plan.patch.is_empty(), plan.action != Action::Update);
}

const TEMPLATE: &str = r"
Parameters: {P: {Type: CommaDelimitedList, Default: 'a, b', NoEcho: true}, Q: {AllowedValues: [1.30], Default: 1.30}}
Mappings: {M: {us-east-1: {K: [x, 0x1F]}}}
Conditions: {C: !And [!Equals [!Ref Q, 1.30], !Not [!Condition D]], D: !Equals [a, !Ref AWS::Partition]}
Resources:
  R:
    Type: Any::Such::Type
    Properties:
      Name: !Sub ['${A}-${!B}-${Q}', {A: !Join ['-', !Split [',', !Select [0, !Ref P]]]}]
      On: !If [C, yes, !Ref AWS::NoValue]
      List: !FindInMap [M, !Ref AWS::Region, K]
      Tags: [{Key: !GetAtt S.Arn, Value: !Base64 text}]
      Free: !Transform {Name: Macro}
";

fn plan_and_state() -> String {
    let (service, old) = (json!({"name": "web", "cluster": "prod", "task_definition": "web:1"}), plans::stack("app"));
    let any = |name: &str| json!({"id": "a", "name": name, "rules": [{"b": null}], "policy": "{}"});
    let changes = [
        plans::change("aws_ecs_service.web[\"a\"]", "update", service.clone(), json!({"task_definition": "web:2"})),
        plans::with(
            plans::change("aws_cloudformation_stack.app", "delete create", old, json!({"name": "app"})),
            [("/action_reason", json!("replace_because_tainted")), ("/change/after_sensitive", json!({"name": true}))],
        ),
        plans::with(
            plans::create("aws_cloudformation_stack_set_instance.a", json!({"stack_set_name": "s"})),
            [("/provider", json!("aws.role"))],
        ),
        plans::with(
            plans::change("awscc_any_type.a", "create delete", any("a"), any("b")),
            [("/change/replace_paths", json!([["name"]]))],
        ),
    ];
    format!("{}\0{}", plans::plan(&changes), plans::state([("aws_ecs_service.web[\"a\"]", service)]))
}

/// A parser's check, its name among the fuzz targets, and inputs to start from.
pub type Subject = (fn(&[u8]), &'static str, Vec<String>);

pub fn all() -> [Subject; 3] {
    let deploys = Kind::ALL.map(|kind| Deploy { depth: 1, began: at(0), ..Deploy::of(kind, "app").failing(1) });
    let stack = deploys[2].stack_id(0);
    let mut messages: Vec<String> =
        deploys.iter().flat_map(world::events).map(|(_, event)| event.to_string()).collect();
    messages.push(format!(
        "StackId='{stack}'\nTimestamp='{}'\nPhysicalResourceId='{stack}'\nResourceStatus='CREATE_COMPLETE'\n",
        at(0)
    ));
    messages.push(deploywatch_events::encode(&deploywatch_core::waiter::Registration {
        id: "waiter-1".into(),
        ask: deploywatch_core::waiter::Ask::new(deploys[0].resource.clone()),
    }));
    let plain = [
        &stack,
        &deploys[4].resource.name,
        "network:8d2c",
        "1h30m",
        "2026-03-02T11:00:00Z",
        "1772449200",
        "2.5%",
        "*-a*,!p*d",
        "::error::\u{1b}[2J ##[x] é",
    ];
    let model = json!({
        "schema": {
            "properties": {"A": {"type": "array", "minItems": 1, "items": {"$ref": "#/definitions/B"}}, "P": {"type": "string"}, "Tags": {}, "KeyId": {"pattern": "^k"}},
            "definitions": {"B": {"oneOf": [{"properties": {"X": {"type": "integer"}}}, {"$ref": "#/definitions/B"}]}},
            "writeOnlyProperties": ["/properties/A/*/Y"], "propertyTransform": {"/properties/KeyId": "$lowercase(KeyId) $OR 'k.*'"},
            "handlers": {"read": {}, "update": {}},
        },
        "desired": {"A": [{"X": "1", "Y": "s"}], "P": {"Statement": {"Effect": "Allow"}}, "Tags": {"a": "b"}, "KeyId": "K1"},
        "actual": {"A": [{"X": 2}], "P": "{\"Statement\": []}", "Tags": [{"Key": "a"}], "KeyId": "k1"},
        "previous": {"A": [], "Tags": {"c": "d"}},
    });
    let files = [
        model.to_string(),
        plan_and_state(),
        "npx cdk deploy -ef --app cdk.out --require-approval never Prod/* !Prod/{Db,Net} --all=false".into(),
        "tofu -chdir=prod apply -auto-approve -var a=b -target=module.a[\"x\"] --lock-timeout 1m".into(),
        "terragrunt run --working-dir live --tf-path ./tofu --all -- apply plan.bin".into(),
        "aws --region=eu-west-1 ecs update-service --cluster arn:aws:ecs:::cluster/prod --service web".into(),
        TEMPLATE.into(),
        "- {paths: Name /List/*, rule: {rounded-down: 60}}\n- {types: 'Any::*', paths: List, rule: {empty-means: [a]}}\n".into(),
        "kind: org-pack\ntarget: &name cis\nsince: 10m\nmax_failed: 1%\nignore_accounts: [012345678901]\n".into(),
        "- DeploymentTargets: {Accounts: [111122223333, !Ref Other]}\n  Regions: &r [us-east-1]\n- {DeploymentTargets: {}, Regions: *r}\n".into(),
    ];
    [(inbox, "inbox", messages), (words, "words", plain.map(Into::into).into()), (file, "file", files.into())]
}
