//! Runs the commands of `docs/getting-started.md` in the shell that `make emulator` opens, and compares their output
//! with the page.

use std::io::Write;
use std::process::Stdio;

use deploywatch_tests::bed::{Shell, built, root};

/// The script prints this after each command, followed by the command's exit code.
const END: &str = "@@@ ";

/// A command on the page, and the output that the page shows for it.
struct Step {
    command: String,
    shown: Vec<String>,
}

fn steps(page: &str) -> Vec<Step> {
    let blocks = page.split("```console\n").skip(1).map(|rest| rest.split_once("```").unwrap().0);
    let mut steps: Vec<Step> = Vec::new();
    for line in blocks.collect::<String>().replace("\\\n", "").lines() {
        match line.strip_prefix("$ ") {
            Some(command) => steps.push(Step { command: command.into(), shown: Vec::new() }),
            None => steps.last_mut().unwrap().shown.push(masked(line)),
        }
    }
    steps
}

/// Hides the words that change from run to run: ids, times and durations. A plain number, such as an exit code, stays.
fn masked(line: &str) -> String {
    let varies = |word: &str| word.contains(char::is_numeric) && word.contains(char::is_alphabetic);
    line.split(' ').map(|word| if varies(word) { "#" } else { word }).collect::<Vec<_>>().join(" ")
}

/// Whether `printed` is `shown`, in which a line `...` stands for any number of lines.
fn matches(shown: &[String], printed: &[String]) -> bool {
    match shown.split_first() {
        None => printed.is_empty(),
        Some((line, rest)) if line == "..." => (0..=printed.len()).any(|skipped| matches(rest, &printed[skipped..])),
        Some((line, rest)) => printed.first() == Some(line) && matches(rest, &printed[1..]),
    }
}

#[test]
fn each_command_prints_what_the_page_shows() {
    let steps = steps(&std::fs::read_to_string(root().join("docs/getting-started.md")).unwrap());
    assert!(steps.len() > 10);
    // The exit code is restored after the marker, because the page prints it with `echo $?`.
    let line = |step: &Step| format!("{}\ncode=$?; echo {END}$code; (exit $code)\n", step.command);
    let script = format!("{{\n{}}} </dev/null 2>&1\n", steps.iter().map(line).collect::<String>());

    // The functions are zipped here, once for all tests, so that the emulator's process does not write the same files.
    let shell = Shell::default().with("ZIPS", deploywatch_tests::bed::zips().to_str().unwrap());
    let mut command = shell.command(built("emulator"), &[]);
    let mut emulator = command.current_dir(root()).stdin(Stdio::piped()).spawn().unwrap();
    emulator.stdin.take().unwrap().write_all(format!("echo {END}0\n{script}").as_bytes()).unwrap();
    let output = String::from_utf8(emulator.wait_with_output().unwrap().stdout).unwrap();

    let mut lines = output.lines().skip_while(|line| !line.starts_with(END)).skip(1).peekable();
    for (index, step) in steps.iter().enumerate() {
        let printed: Vec<String> =
            std::iter::from_fn(|| lines.next_if(|line| !line.starts_with(END))).map(masked).collect();
        assert!(matches(&step.shown, &printed), "$ {}\n{}", step.command, printed.join("\n"));
        let code_is_shown = steps.get(index + 1).is_some_and(|next| next.command == "echo $?");
        let code = lines.next().unwrap().strip_prefix(END);
        assert!(code_is_shown || code == Some("0"), "$ {}\nexited with {code:?}", step.command);
    }
}
