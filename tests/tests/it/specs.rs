//! Writes what each kind's `Spec` says into the templates, the Action and the manual.
//! `UPDATE_EXPECT=1 make test` brings those files up to date.

use std::collections::BTreeSet;

use deploywatch_core::Kind;
use deploywatch_core::kinds::{Discovery, EventPattern, Need, Select};
use deploywatch_tests::bed::root;
use expect_test::expect_file;

fn patterns() -> impl Iterator<Item = &'static EventPattern> + Clone {
    Kind::ALL.into_iter().flat_map(|kind| kind.spec().events)
}

fn actions() -> BTreeSet<&'static str> {
    Kind::ALL.into_iter().flat_map(|kind| kind.spec().iam).map(|action| action.name).collect()
}

fn sources(wanted: impl Fn(&EventPattern) -> bool) -> String {
    let sources: BTreeSet<&str> = patterns().filter(|pattern| wanted(pattern)).map(|pattern| pattern.source).collect();
    Vec::from_iter(sources).join(", ")
}

fn yaml_list<'a>(indent: usize, items: impl IntoIterator<Item = &'a &'static str>) -> String {
    items.into_iter().map(|item| format!("{:indent$}- {item}\n", "")).collect()
}

/// The YAML of the block that begins with `# BEGIN GENERATED name`.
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
        other => panic!("no generated block is called {other}"),
    }
}

#[test]
fn the_generated_blocks_are_what_the_specs_say() {
    for (file, blocks) in [("template.yaml", 5), ("member.yaml", 3), ("github-action/action.yml", 1)] {
        let path = root().join("infra").join(file);
        let text = std::fs::read_to_string(&path).unwrap();
        let (mut lines, mut wanted) = (text.lines(), String::new());
        while let Some(line) = lines.next() {
            wanted += &format!("{line}\n");
            if let Some((indent, name)) = line.split_once("# BEGIN GENERATED ") {
                let end = lines.find(|line| line.trim() == "# END GENERATED").unwrap();
                wanted.extend(block(name).lines().map(|line| format!("{indent}{line}\n")));
                wanted += &format!("{end}\n");
            }
        }
        assert_eq!(wanted.matches("# BEGIN GENERATED").count(), blocks, "{file}");
        expect_file![path].assert_eq(&wanted);
    }
}

/// The watched services are simulated, so no test would otherwise notice that the roles lack an action.
#[test]
fn the_specs_list_exactly_the_actions_that_the_adapters_call() {
    let files = std::fs::read_dir(root().join("shared/aws/src/kinds")).unwrap();
    let code: String = files.map(|file| std::fs::read_to_string(file.unwrap().path()).unwrap()).collect();
    let is_action = |text: &&str| {
        text.split_once(':').is_some_and(|(_, name)| name.starts_with(char::is_uppercase)) && !text.contains(' ')
    };
    let mut called: BTreeSet<&str> = code.split('"').filter(is_action).collect();
    // CloudFormation checks this one on behalf of a delegated administrator.
    called.insert("organizations:ListDelegatedAdministrators");
    assert_eq!(called, actions());
}

#[test]
fn a_kinds_name_is_its_name_in_json() {
    for kind in Kind::ALL {
        assert_eq!(serde_json::to_value(kind).unwrap(), kind.as_str());
    }
}

const INTRODUCTION: &str = "# Kinds

A kind is a type of resource that deploywatch can watch. Give it before the target, as in `deploywatch wait stack billing`.
With an ARN as the target, you can leave the kind out. A test writes this page from the code.

| Kind | What it is | Target | Flags that only some kinds take |
|---|---|---|---|
";

const PERMISSIONS: &str = "
## Permissions and events

Whoever reads AWS needs the IAM actions below, on `*`. That is the caller of the CLI, or the service, whose templates
grant them. Without a *required* action, a wait can end with exit 7. Without an *optional* one, there is still a verdict,
but it may lack details, or the service may not discover the deployment by itself. A [pattern](releases.md) also needs the
action that lists the kind's resources, such as `cloudformation:ListStacks`.

Only the service uses events. API calls reach EventBridge only in an account that has a CloudTrail trail, and ECS does not
send an event for every deployment. So the service also lists the kinds that depend on those.
";

fn section(kind: Kind) -> String {
    let spec = kind.spec();
    let with_need = |need| spec.iam.iter().filter(|action| action.need == need).map(|action| action.name).collect();
    let lists: [(&str, Vec<&str>); 4] = [
        ("Required", with_need(Need::Required)),
        ("Optional", with_need(Need::Optional)),
        ("Events", spec.events.iter().flat_map(|pattern| pattern.detail_types).copied().collect()),
        ("API calls", spec.events.iter().flat_map(|pattern| pattern.calls).copied().collect()),
    ];
    let lines = lists.iter().filter(|(_, names)| !names.is_empty());
    let lines: String = lines.map(|(title, names)| format!("- {title}: `{}`\n", names.join("`, `"))).collect();
    let listed = match spec.rules.discovery {
        Discovery::Events => "",
        Discovery::Listing => "- The service also lists these.\n",
        Discovery::RareListing => "- The service also lists these, every 15 minutes.\n",
    };
    format!("\n### {kind}\n\n{lines}{listed}")
}

#[test]
fn the_page_of_kinds_is_what_the_specs_say() {
    let row = |kind: Kind| {
        let (spec, rules) = (kind.spec(), kind.rules());
        let flags = [
            (matches!(rules.select, Select::ByTimeOrId | Select::Grouped), "`--operation`"),
            (rules.has_accounts, "`--max-failed`, `--ignore-account`"),
            (rules.has_records, "`--until records-ready`"),
            (rules.has_tags, "`--tag`, `--from`"),
        ];
        let flags: Vec<&str> = flags.into_iter().filter_map(|(applies, flag)| applies.then_some(flag)).collect();
        format!("| `{kind}` | {} | {} | {} |\n", spec.help, spec.target_help, flags.join(", "))
    };
    let page = [INTRODUCTION, &Kind::ALL.map(row).concat(), PERMISSIONS, &Kind::ALL.map(section).concat()].concat();
    expect_file![root().join("docs/kinds.md")].assert_eq(&page);
}
