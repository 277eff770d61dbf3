//! Fills every block between `BEGIN GENERATED name` and `END GENERATED`, in the templates, the Action and the manual.
//! `make generate` writes them, and otherwise this fails if one is out of date.

use std::collections::BTreeSet;
use std::fs::read_to_string;

use deploywatch_core::Kind;
use deploywatch_core::kinds::{CheckedProperty, EventPattern};
use deploywatch_simulation::root;
use expect_test::expect_file;

use crate::manual::pages;
use crate::reference;

fn patterns() -> impl Iterator<Item = &'static EventPattern> + Clone {
    Kind::ALL.into_iter().flat_map(|kind| kind.spec().events)
}

fn actions_of(kind: Kind) -> Vec<&'static str> {
    [kind.spec().required_actions, kind.spec().optional_actions].concat()
}

fn actions() -> BTreeSet<&'static str> {
    Kind::ALL.into_iter().flat_map(actions_of).collect()
}

fn sources(wanted: impl Fn(&EventPattern) -> bool) -> String {
    let sources: BTreeSet<&str> = patterns().filter(|pattern| wanted(pattern)).map(|pattern| pattern.source).collect();
    Vec::from_iter(sources).join(", ")
}

fn yaml_list<'a>(indent: usize, items: impl IntoIterator<Item = &'a &'static str>) -> String {
    items.into_iter().map(|item| format!("{:indent$}- {item}\n", "")).collect()
}

fn policy(kind: Kind) -> String {
    let lines = Vec::from_iter(actions_of(kind).chunks(3).map(|line| format!("\"{}\"", line.join("\", \""))));
    let start = r#"{"Version": "2012-10-17", "Statement": [{"Effect": "Allow", "Resource": "*", "Action": ["#;
    format!("```json\n{start}\n  {}]}}]}}\n```", lines.join(",\n  "))
}

fn block(name: &str) -> String {
    let names = Kind::ALL.map(Kind::as_str);
    match name {
        "read actions" => yaml_list(0, &actions()),
        "status events" => format!(
            "source: [{}]\ndetail-type:\n{}",
            sources(|pattern| !pattern.detail_types.is_empty()),
            yaml_list(2, patterns().flat_map(|pattern| pattern.detail_types))
        ),
        "API calls" => format!(
            "source: [{}]\ndetail-type: [AWS API Call via CloudTrail]\ndetail:\n  eventName:\n{}",
            sources(|pattern| !pattern.calls.is_empty()),
            yaml_list(4, patterns().flat_map(|pattern| pattern.calls))
        ),
        "member sources" => format!("source: [{}, aws.events]", sources(|_| true)),
        "tracked kinds" => format!("Default: all\nAllowedPattern: ^( *(all|{}) *(,|$))*$", names.join("|")),
        "kind input" => format!("description: {}. An ARN needs none", Kind::names("or", |_| true)),
        "kinds" => reference::kinds(),
        "statuses" => reference::statuses(),
        "action" => reference::action(),
        "service" => reference::service(),
        "report" => reference::report(),
        _ => match name.split_once(' ').unwrap() {
            ("policy", kind) => policy(kind.parse().unwrap()),
            // Some other test runs each of these files.
            ("file", path) => {
                let language = if path.ends_with(".tf") { "hcl" } else { "yaml" };
                format!("```{language}\n{}```", read_to_string(root().join(path)).unwrap())
            }
            _ => panic!("no generated block is called {name}"),
        },
    }
}

#[test]
fn the_generated_blocks_are_current() {
    let infra =
        ["template.yaml", "member.yaml", "github-action/action.yml"].map(|file| root().join("infra").join(file));
    let mut blocks = 0;
    for path in infra.into_iter().chain(pages()) {
        let text = read_to_string(&path).unwrap();
        let (mut lines, mut wanted) = (text.lines(), String::new());
        while let Some(line) = lines.next() {
            wanted += &format!("{line}\n");
            if let Some((start, name)) = line.split_once(" BEGIN GENERATED ") {
                let indent = start.trim_end_matches(|letter| letter != ' ');
                wanted.extend(block(name.trim_end_matches(" -->")).lines().map(|line| format!("{indent}{line}\n")));
                wanted += &format!("{}\n", lines.find(|line| line.contains(" END GENERATED")).unwrap());
                blocks += 1;
            }
        }
        expect_file![path].assert_eq(&wanted);
    }
    assert_eq!(blocks, 18 + Kind::ALL.len(), "a marker is lost, or a kind has no policy in the guide");
}

#[test]
fn the_reports_schema_is_current() {
    expect_file![root().join("docs/report.schema.json")].assert_eq(&format!("{:#}\n", reference::schema()));
}

/// The watched services are simulated, so no test would otherwise notice that the roles lack an action.
#[test]
fn the_specs_list_exactly_the_actions_that_the_adapters_call() {
    let files = std::fs::read_dir(root().join("shared/aws/src/kinds")).unwrap();
    let code: String = files.map(|file| read_to_string(file.unwrap().path()).unwrap()).collect();
    let is_action = |text: &&str| {
        text.split_once(':').is_some_and(|(_, name)| name.starts_with(char::is_uppercase)) && !text.contains(' ')
    };
    let mut called: BTreeSet<&str> = code.split('"').filter(is_action).collect();
    // CloudFormation checks this one on behalf of a delegated administrator.
    called.insert("organizations:ListDelegatedAdministrators");
    // Cloud Control makes these calls on the caller's behalf.
    called.extend(CheckedProperty::all().iter().flat_map(|row| &row.actions).map(String::as_str));
    assert_eq!(called, actions());
}
