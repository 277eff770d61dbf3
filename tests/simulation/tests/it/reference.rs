//! The generated parts of `docs/reference`, as Markdown.

use deploywatch_core::kinds::{Discovery, Select, vocabularies};
use deploywatch_core::{Kind, Report};
use deploywatch_simulation::root;
use serde_json::Value;

fn code(names: impl IntoIterator<Item = &'static str>) -> String {
    Vec::from_iter(names.into_iter().map(|name| format!("`{name}`"))).join(", ")
}

/// A table with a row for each entry of `map` that has a `description`. `Default` is a column if any entry has one.
fn table(heading: &str, map: &Value, description: &str) -> String {
    let has_defaults = map.as_object().unwrap().values().any(|entry| entry["Default"].is_string());
    let row = |(name, entry): (&String, &Value)| {
        let default = entry.get("Default").map(|value| format!("`{}`", value.to_string().trim_matches('"')));
        let default = default.map_or("Required".into(), |default| default.replace("``", "None"));
        let default = if has_defaults { format!(" {default} |") } else { String::new() };
        Some(format!(
            "| `{name}` | {} |{default}\n",
            entry[description].as_str()?.replace('\n', " ").replace('*', "\\*")
        ))
    };
    let columns = if has_defaults { " Default |\n|---" } else { "\n" };
    let rows: String = map.as_object().unwrap().iter().filter_map(row).collect();
    format!("## {heading}\n\n| Name | Meaning |{columns}|---|---|\n{rows}")
}

fn infra(file: &str) -> Value {
    deploywatch_resources::document::parse(&std::fs::read(root().join("infra").join(file)).unwrap()).unwrap()
}

pub fn action() -> String {
    let action = infra("github-action/action.yml");
    [table("Inputs", &action["inputs"], "description"), table("Outputs", &action["outputs"], "description")].join("\n")
}

pub fn service() -> String {
    let hub = infra("template.yaml");
    let resources = hub["Resources"].as_object().unwrap().iter();
    let alarms = resources.map(|(name, resource)| (name.replace("Alarm", ""), resource["Properties"].clone()));
    [
        table("Parameters", &hub["Parameters"], "Description"),
        table("Outputs", &hub["Outputs"], "Description"),
        table("Alarms", &alarms.collect(), "AlarmDescription"),
        table("Member parameters", &infra("member.yaml")["Parameters"], "Description"),
    ]
    .join("\n")
}

pub fn schema() -> Value {
    let settings = schemars::generate::SchemaSettings::draft2020_12().for_serialize();
    settings.into_generator().into_root_schema_for::<Report>().to_value()
}

pub fn report() -> String {
    let schema = schema();
    let cause = table("A cause or a finding", &schema["$defs"]["Cause"]["properties"], "description");
    let child = table("A child", &schema["$defs"]["ChildRow"]["properties"], "description");
    [table("Fields", &schema["properties"], "description"), cause, child].join("\n")
}

pub fn statuses() -> String {
    let sections = vocabularies().map(|list| {
        let states = std::collections::BTreeSet::from_iter(list.statuses.iter().map(|status| status.state));
        let named = |state| code(list.statuses.iter().filter(|own| own.state == state).map(|own| own.name));
        let lines: String = states.into_iter().map(|state| format!("- **{state}:** {}\n", named(state))).collect();
        format!("## {}\n\n{}\n\n{lines}", list.title, list.note)
    });
    Vec::from_iter(sections).join("\n")
}

pub fn kinds() -> String {
    let section = |kind: Kind| {
        let (spec, rules) = (kind.spec(), kind.rules());
        let flags = [
            (matches!(rules.select, Select::ByTimeOrId | Select::Grouped), "--operation"),
            (rules.has_accounts(), "--max-failed`, `--ignore-account"),
            (rules.has_records, "--until records-ready"),
            (rules.has_tags, "--tag`, `--from"),
        ];
        let discovery = match rules.discovery {
            Discovery::Events => "",
            Discovery::Listing => "by listing",
            Discovery::RareListing => "by listing, every 15 minutes",
        };
        let facts = [
            ("Target", spec.target_help.into()),
            ("Further flags", code(flags.into_iter().filter_map(|(applies, flag)| applies.then_some(flag)))),
            ("Required", code(spec.required_actions.iter().copied())),
            ("Optional", code(spec.optional_actions.iter().copied())),
            ("Events", code(spec.events.iter().flat_map(|pattern| pattern.detail_types).copied())),
            ("API calls", code(spec.events.iter().flat_map(|pattern| pattern.calls).copied())),
            ("Discovery", discovery.into()),
        ];
        let lines =
            facts.iter().filter(|(_, fact)| !fact.is_empty()).map(|(title, fact)| format!("- {title}: {fact}\n"));
        format!("## {kind}\n\n{}.\n\n{}", spec.help, lines.collect::<String>())
    };
    Kind::ALL.map(section).join("\n")
}
