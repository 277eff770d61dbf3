//! Writes `docs/reference/cli.md` from the command line's own help.

use clap::{Arg, Command, CommandFactory};

/// The flag as it is typed, with its value.
fn usage(flag: &Arg) -> String {
    let choices = Vec::from_iter(flag.get_possible_values().iter().map(|value| value.get_name().to_owned()));
    let values = match flag.get_value_names().filter(|_| flag.get_action().takes_values()) {
        Some(_) if !choices.is_empty() => choices.join("|"),
        names => names.unwrap_or_default().join(" "),
    };
    flag.get_long().map_or(values.clone(), |long| format!("--{long} {values}")).trim().into()
}

/// The section of `command`, and those of its subcommands. A flag that is in `described` is only named.
fn section(title: &str, command: &Command, described: &mut Vec<String>) -> String {
    let (mut rows, mut repeated) = (String::new(), Vec::new());
    for flag in command.get_arguments() {
        let (usage, help) = (usage(flag), flag.get_help().unwrap().to_string());
        let row = format!("| `{}` | {} |\n", usage.replace('|', "\\|"), help.replace('*', "\\*"));
        if described.contains(&row) {
            repeated.push(usage);
        } else {
            rows += &row;
            described.push(row);
        }
    }
    let mut text = format!("\n## {title}\n\n{}.", command.get_about().unwrap());
    if !repeated.is_empty() {
        text += &format!(" It takes `{}`, as above.", repeated.join("`, `"));
    }
    text += &if rows.is_empty() { "\n".into() } else { format!("\n\n| Argument | Meaning |\n|---|---|\n{rows}") };
    command.get_subcommands().fold(text, |text, own| text + &section(&format!("{title} {own}"), own, described))
}

#[test]
fn the_reference_is_current() {
    let sections = section("deploywatch", &super::Cli::command(), &mut Vec::new());
    expect_test::expect_file!["../../../docs/reference/cli.md"].assert_eq(&format!(
        "# Commands\n\nThis page is generated from `--help`, which also has examples. Progress goes to standard error, and the \
         result to standard output.\nThe arguments of the first section work with every command.\n{sections}"
    ));
}
