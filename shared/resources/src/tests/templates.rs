use serde_json::{Value, json};

use super::{context, schema};
use crate::document::Document;
use crate::{Action, Counts, Declaration, Inputs, Parameters, Verdict, creation, diff, plan};

const TEMPLATE: &str = r"
Parameters:
  Stage: {Type: String, Default: dev, AllowedValues: [dev, prod]}
  Release: {Type: String, Default: 1.30}
  Queues: {Type: CommaDelimitedList, Default: 'a, b'}
  Owner: {Type: String}
  Hidden: {Type: String, NoEcho: true, Default: hunter2}
  Stored: {Type: 'AWS::SSM::Parameter::Value<String>', Default: /app/name}
Mappings:
  Sizes: {dev: {Size: 1, Version: 5.10}, prod: {Size: 9}}
Conditions:
  Prod: !Equals [!Ref Stage, prod]
  Owned: !Not [!Equals [!Ref Owner, '']]
  Both: !And [!Condition Prod, !Condition Owned]
  Either: !Or [!Condition Prod, !Condition Owned]
  Loop: !Not [!Condition Loop]
Resources:
  Other: {Type: Test::Every::Thing, Condition: Prod, Properties: {Name: other}}
  Queue: {Type: AWS::SQS::Queue}
  Thing:
    Type: Test::Every::Thing
    Properties:
      ";

fn document(text: &str) -> Document {
    Document::parse(text.as_bytes()).unwrap()
}

fn read(properties: &str, logical_id: Option<&str>, given: &[&str]) -> Result<Declaration, String> {
    let (template, mut parameters) = (document(&format!("{TEMPLATE}{properties}")), Parameters::default());
    given.iter().for_each(|assignment| parameters.set(assignment).unwrap());
    parameters.check_names(&template).map_err(|error| error.to_string())?;
    let inputs = Inputs { logical_id: logical_id.map(Into::into), parameters, context: context() };
    schema().declaration(template, &inputs).map_err(|error| error.to_string())
}

fn resolved(function: &str, given: &[&str]) -> Value {
    read(&format!("Description: {function}"), Some("Thing"), given).unwrap().properties["Description"].clone()
}

#[test]
fn functions_are_resolved_as_cloudformation_resolves_them() {
    for (function, wanted) in [
        ("!Ref Stage", json!("dev")),
        ("!Ref Release", json!("1.30")),
        ("!Ref Queues", json!(["a", "b"])),
        ("!Ref AWS::NoValue", Value::Null),
        (
            "!Sub 'arn:${AWS::Partition}:${AWS::Region}:${AWS::AccountId}.${AWS::URLSuffix}'",
            json!("arn:aws:us-east-1:111122223333.amazonaws.com"),
        ),
        ("!Sub ['${A}-${!B}-${Stage}', {A: !Ref Release}]", json!("1.30-${B}-dev")),
        ("!Join ['+', [1.10, !Ref AWS::NoValue, !Select [1, !Ref Queues], on]]", json!("1.10+b+on")),
        ("!Select [2, !Split ['|', 'a||c']]", json!("c")),
        ("!FindInMap [Sizes, !Ref Stage, Version]", json!("5.10")),
        ("!FindInMap [Sizes, prod, Version, {DefaultValue: none}]", json!("none")),
        ("!Base64 text", json!("dGV4dA==")),
        ("{Fn::Length: !Ref Queues}", json!(2)),
        ("{Fn::ToJsonString: {A: !Ref Stage}}", json!(r#"{"A":"dev"}"#)),
        ("!If [Prod, a, 2.50]", json!("2.50")),
        ("!If [Both, a, b]", json!("b")),
    ] {
        assert_eq!(resolved(function, &[]), wanted, "{function}");
    }
    assert_eq!(resolved("!If [Either, a, b]", &["Stage=prod"]), "a");
    assert_eq!(
        resolved("!Sub ${Queue.Arn}/${Queue}/${AWS::StackName}", &["Queue.Arn=a=b", "Queue=c", "AWS::StackName=d"]),
        "a=b/c/d"
    );
}

#[test]
fn what_cannot_be_resolved_is_unverifiable_and_is_never_sent() {
    for function in [
        "!Ref Owner",
        "!Ref Stored",
        "!GetAtt Queue.Arn",
        "!Sub '${Stage}-${Queue}'",
        "!If [Either, a, b]",
        "!If [Loop, a, b]",
        "!Base64 '{{resolve:ssm:name}}'",
        "!ImportValue shared",
        "!Transform {Name: Upper}",
        "!Unheard of",
    ] {
        let (mut desired, read) = (
            json!({"Name": "a", "Description": resolved(function, &[])}),
            json!({"Name": "a", "Description": "x", "Size": 1}),
        );
        // The identifier alone shows nothing.
        assert_eq!(diff(&schema(), &desired, &read, &context()).verdict, Verdict::Unverified, "{function}");
        desired["Size"] = json!(1);
        let found = diff(&schema(), &desired, &read, &context());
        assert_eq!((found.verdict, found.counts), (Verdict::Match, Counts { checked: 2, unchecked: 1 }), "{function}");
        assert!(creation(&schema(), &desired).unwrap_err().to_string().contains("unresolved"), "{function}");
    }
    let desired = json!({"Name": "a", "Rules": [{"Port": 1, "Fn::Transform": {"Name": "More"}}]});
    assert_eq!(plan(&schema(), &desired, &json!({"Name": "a"}), None, &context()).action, Action::Impossible);
}

#[test]
fn a_mistake_in_a_template_or_its_inputs_is_named() {
    for (properties, logical_id, given, wanted) in [
        ("Name: a", None, &[][..], "(Other, Thing), and one is needed: diff, plan and apply take --logical-id"),
        ("Name: a", Some("Thnig"), &[], "no resource Thnig (did you mean Thing?)"),
        ("Name: a", Some("Queue"), &[], "Queue is of type AWS::SQS::Queue"),
        ("Name: a", Some("Other"), &[], "its condition Prod is false"),
        ("Name: a", Some("Thing"), &["Stgae=prod"], "no parameter \"Stgae\" (did you mean Stage?)"),
        ("Name: a", Some("Thing"), &["Stage.=prod"], "did you mean Stage?"),
        ("Name: a", Some("Thing"), &["AWS::Regoin=a"], "did you mean AWS::Region?"),
        ("Name: a", Some("Thing"), &["Stage=test"], "Stage must be one of dev, prod"),
        ("Name: !Select [5, [a]]", Some("Thing"), &[], "/Name: Fn::Select has no such member"),
        ("Name: !FindInMap [Sizes, prod, Version]", Some("Thing"), &[], "Sizes has no Version under prod"),
    ] {
        let error = read(properties, logical_id, given).err().unwrap();
        assert!(error.contains(wanted), "{error}");
    }
}

#[test]
fn functions_that_expand_without_end_are_refused() {
    let doubled = (0..40).fold("x".to_owned(), |inner, _| format!("!Sub ['${{A}}${{A}}${{A}}${{A}}', {{A: {inner}}}]"));
    let read = || read(&format!("Name: {doubled}"), Some("Thing"), &[]).err().unwrap();
    let error = std::thread::scope(|scope| {
        std::thread::Builder::new().stack_size(8 << 20).spawn_scoped(scope, read).unwrap().join().unwrap()
    });
    assert!(error.contains("over 8 MB"), "{error}");
}

#[test]
fn each_form_of_a_parameters_file_is_read() {
    let release = |file: &str| {
        let parameters = Parameters::from_file(&document(file)).unwrap();
        let inputs = Inputs { logical_id: Some("Thing".into()), parameters, context: context() };
        schema().declaration(document(&format!("{TEMPLATE}Name: !Ref Release")), &inputs).unwrap().identifier
    };
    for file in [
        r#"[{"ParameterKey": "Release", "ParameterValue": "2.10"}]"#,
        r#"{"Parameters": {"Release": 2.10}, "Tags": {}}"#,
        r#"["Release=2.10"]"#,
        "Release: 2.10",
    ] {
        assert_eq!(release(file).as_deref(), Some("2.10"), "{file}");
    }
    assert_eq!(release(r#"[{"ParameterKey": "Release", "UsePreviousValue": true}]"#), None);
    assert!(Parameters::from_file(&document(r#"["A=1", "A=2"]"#)).is_err());
}

#[test]
fn no_finding_shows_a_no_echo_parameter() {
    let declared = read("{Description: !Sub 'x${Hidden}', Queues: [a, !Ref Hidden]}", Some("Thing"), &[]).unwrap();
    let mut schema = schema();
    schema.hide_secrets_of(&declared);
    let found = diff(
        &schema,
        &declared.properties,
        &json!({"Description": "xhunter1", "Queues": ["hunter1", "a"]}),
        &context(),
    );
    assert_eq!(found.verdict, Verdict::Drift);
    assert!(!json!(found).to_string().contains("hunter"), "{found:?}");
}
