//! A signal as a message for people: a mail, or a notification in Slack or Teams.
//!
//! A message says what happened, where, whose it is, why, and what to do next. It carries no stack outputs, because
//! those can hold secrets. Whoever writes a template or a custom resource chooses AWS's text, so that text must not be
//! able to mention anybody or to become a link.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::Tone;
use crate::kinds::links::console_link;
use crate::model::labels::RUN_URL;
use crate::model::{AccountNames, Cause, Kind, Report, State};
use crate::prose;
use crate::text;

/// How the names of the resources that `deploywatch selftest` deploys begin. One of them is meant to fail.
pub const SELFTEST: &str = "deploywatch-selftest-";

/// The most bytes of a mail, which is meant to be read.
const MAIL_LIMIT: usize = 20_000;
/// The most members that a mail lists. The causes come after them, and must fit too.
const MAX_IN_MAIL: usize = 30;
/// Amazon Q Developer's limits on a custom notification, in characters.
const TITLE_LIMIT: usize = 250;
const DESCRIPTION_LIMIT: usize = 8000;
const NEXT_STEP_LIMIT: usize = 350;
/// The most members and records that a chat message lists, and the most changes that a mail does.
const MAX_ITEMS: usize = 10;
/// How many characters of a deployment's id a command has. No two deployments of one service share so many.
const ID_IN_COMMAND: usize = 16;

/// Parses the parameter `MessageStates`, in which `all` stands for every state. Unknown names are skipped.
pub fn states(list: &str) -> BTreeSet<State> {
    let is_named = |state: &State| text::items(list).any(|name| name == "all" || name == state.as_str());
    State::ALL.into_iter().filter(is_named).collect()
}

/// What a message says besides its report.
#[derive(Clone, Debug, Default)]
pub struct Context {
    pub names: AccountNames,
    /// The name and the region of the service that has the deployment's record.
    pub service: Option<(String, String)>,
}

impl Context {
    /// The command that explains the deployment. A sample has no record.
    fn why(&self, report: &Report) -> Option<String> {
        let (name, region) = self.service.as_ref().filter(|_| !report.test)?;
        Some(format!("deploywatch why {} --service {name} --region {region}", report.id.get(..ID_IN_COMMAND)?))
    }
}

/// The state, the resource, its account and the cause. The state comes first, because the end of a subject may be cut.
pub fn subject(report: &Report, context: &Context) -> String {
    let is_selftest = [Some(&report.target), report.details.identifier.as_ref()]
        .iter()
        .flatten()
        .any(|name| name.starts_with(SELFTEST));
    let mark = if report.test || is_selftest { "[TEST] " } else { "" };
    let state = if report.slow.is_some() { "slow".into() } else { report.state.in_words() };
    // A release is recorded in its caller's account, which says nothing about where it failed.
    let account = match report.kind {
        Kind::Release => report.details.failed_accounts.first(),
        _ => Some(&report.account),
    };
    let account = account.map(|id| format!(" in {}", context.names.name(id).unwrap_or(id))).unwrap_or_default();
    let problem = report.details.first_problem().filter(|_| report.state != State::Succeeded);
    let cause = problem.map(|cause| format!(": {}", text::line(&cause.message))).unwrap_or_default();
    // A title is not shown as code, so a chat program would make a link of any host name in it.
    let from_aws = inert_name(&(account + &cause)).replace("[.]", ".");
    let from_aws: Vec<String> =
        from_aws.split(". ").map(|sentence| sentence.trim_end_matches('.').replace('.', "[.]")).collect();
    format!("{mark}{state}: {}{}", inert_name(&prose::subject(report.kind, &report.target)), from_aws.join(". "))
}

/// Changes a name so that a title shows it as it is. A release is named by its user, or after a pattern.
fn inert_name(name: &str) -> String {
    let harmless = |(position, c): (usize, char)| {
        let is_in_word = |at: Option<usize>| {
            at.and_then(|at| name.get(at..=at)).is_some_and(|c| c.chars().all(char::is_alphanumeric))
        };
        match c {
            '*' => '∗',
            // An underscore begins or ends italics only at the edge of a word.
            '_' if !is_in_word(position.checked_sub(1)) || !is_in_word(Some(position + 1)) => '＿',
            c if c.is_ascii_alphanumeric() || "-_./:,;()'= ".contains(c) => c,
            _ => '?',
        }
    };
    without_links(&name.char_indices().map(harmless).collect::<String>())
}

/// Changes `text` so that no mail or chat program turns a URL in it into a link.
fn without_links(text: &str) -> String {
    let unlink = |word: &str| {
        let start = word.trim_start_matches(|c: char| !c.is_ascii_alphanumeric());
        let is_host = start.get(..4).is_some_and(|start| start.eq_ignore_ascii_case("www."));
        if is_host { word.replacen('.', "[.]", 1) } else { word.into() }
    };
    text.replace("://", "[:]//").split(' ').map(unlink).collect::<Vec<String>>().join(" ")
}

/// The links that deploywatch vouches for, with their titles. Each is shown as its own URL, so it cannot mislead.
fn links(report: &Report) -> Vec<(&'static str, &str)> {
    let is_plain = |url: &&String| {
        url.starts_with("https://") && url.chars().all(|c| c.is_ascii_alphanumeric() || "-._~:/?#%&=+$".contains(c))
    };
    let logs = report.details.first_problem().and_then(|cause| cause.logs.as_ref()?.url.as_ref());
    let all = [("Console", report.console_url.as_ref()), ("Logs", logs), ("Run", report.labels.get(RUN_URL))];
    all.into_iter().filter_map(|(title, url)| Some((title, url.filter(is_plain)?.as_str()))).collect()
}

/// The report without what a message must not show, or shows among its links.
fn for_people(report: &Report, context: &Context) -> Report {
    let mut shown = context.names.labelled(report);
    (shown.details.outputs, shown.details.output_keys) = Default::default();
    let causes = shown.details.causes.iter_mut().chain(&mut shown.details.findings);
    causes.filter_map(|cause| cause.logs.as_mut()).for_each(|logs| logs.url = None);
    shown.labels.retain(|_, value| links(report).iter().all(|(_, url)| url != value));
    shown
}

/// The body of a mail.
pub fn mail(report: &Report, context: &Context) -> String {
    let (shown, console) = (for_people(report, context), console_link(report));
    let lines = [
        prose::opening(&shown),
        prose::members(&shown, MAX_IN_MAIL),
        prose::explanation(&shown),
        prose::changes(&shown, MAX_ITEMS),
    ]
    .concat();
    let lines = lines.into_iter().filter(|(_, line)| Some(line) != console.as_ref());
    let body = lines.map(|(_, line)| without_links(&line) + "\n").collect::<String>().replace("\n\n\n", "\n\n");
    let links: String = links(report).iter().map(|(title, url)| format!("{title}: {url}\n")).collect();
    let why = context.why(report).map(|command| format!("\nTo see more:\n{command}\n")).unwrap_or_default();
    format!("{}\n\n{links}{why}", text::cut(body.trim_end(), MAIL_LIMIT))
}

/// Makes text that deploywatch did not write into code, in which Slack and Teams show formatting marks as they are.
/// Mentions and links work even there, so the characters that they need are replaced with similar ones.
fn quoted(text: &str, limit: usize) -> String {
    let harmless = |c: char| match c {
        '`' => '\'',
        '<' => '‹',
        '>' => '›',
        '@' => '＠',
        '[' => '(',
        ']' => ')',
        c => c,
    };
    let text: String = text::line(text).chars().map(harmless).collect();
    format!("`{}`", text::cut(without_links(&text).trim(), limit))
}

fn chat_description(report: &Report, context: &Context) -> String {
    let shown = for_people(report, context);
    let (details, labels) = (&shown.details, shown.filter_labels());
    let mut lines = vec![quoted(report.summary_without_cause(), 500)];
    lines.extend(report.slow.iter().map(|reason| format!("Slow: {reason}")));
    let running = report.as_of.and_then(|now| prose::running(details, now));
    lines.extend(running.map(|running| format!("Still running: {}", quoted(&running, 500))));
    if report.kind != Kind::Release {
        lines.push(format!("Where: {}", quoted(&format!("{} {}", shown.account, shown.region), 200)));
    }
    if !labels.is_empty() {
        lines.push(format!("Whose: {}", quoted(&labels.join(", "), 1000)));
    }
    lines.extend(report.error.iter().map(|error| format!("No verdict: {}", quoted(error, 500))));
    let cause = |cause: &Cause| quoted(&format!("{}: {}", prose::places(cause), cause.message), 1000);
    lines.extend(details.causes.first().map(|first| format!("Root cause: {}", cause(first))));
    lines.extend(details.findings.first().map(|first| format!("Held up by: {}", cause(first))));
    let members = details.members.iter().map(|member| {
        let name = member.address.as_deref().unwrap_or(text::short_name(&member.target));
        format!("{}: {name} in {} {}", member.outcome, member.account, member.region)
    });
    let records = details.records.iter().filter(|_| report.awaits_validation());
    let records = records.map(|record| format!("{} {} {}", record.name, record.record_type, record.value));
    let items: Vec<String> = members.chain(records).collect();
    lines.extend(items.iter().take(MAX_ITEMS).map(|item| format!("• {}", quoted(item, 350))));
    if items.len() > MAX_ITEMS {
        lines.push(format!("and {} more", items.len() - MAX_ITEMS));
    }
    lines.extend(links(report).iter().map(|(title, url)| format!("{title}: {url}")));
    // Teams joins lines that only one line break separates.
    text::cut(&lines.join("\n\n"), DESCRIPTION_LIMIT).into()
}

/// What to do about a report, in deploywatch's own words.
fn next_step(report: &Report) -> Option<String> {
    let remedy = report.details.first_problem().and_then(|cause| cause.remedy.as_deref());
    let general = match report.state {
        State::Succeeded => return None,
        State::ActionRequired => "See which records, mails or command it waits for",
        state if !state.is_final() => "See what holds it up",
        _ => "Correct the cause, and deploy again",
    };
    Some(text::cut(remedy.unwrap_or(general), NEXT_STEP_LIMIT).into())
}

/// The custom notification for Amazon Q Developer in chat applications.
pub fn chat(report: &Report, context: &Context) -> Value {
    let mark = match Tone::of(report.state) {
        Tone::Good => "✅",
        Tone::Bad => "❌",
        _ => "⚠️",
    };
    let title = format!("{mark} {}", subject(report, context));
    let mut content = serde_json::Map::from_iter([
        ("textType".into(), json!("client-markdown")),
        ("title".into(), json!(text::cut(&title, TITLE_LIMIT))),
        ("description".into(), json!(chat_description(report, context))),
    ]);
    let steps: Vec<String> =
        next_step(report).into_iter().chain(context.why(report).map(|why| format!("`{why}`"))).collect();
    content.extend((!steps.is_empty()).then(|| ("nextSteps".into(), json!(steps))));
    json!({
        "version": "1.0",
        "source": "custom",
        "id": report.signal_id,
        "content": content,
        "metadata": {"threadId": report.id, "enableCustomActions": false},
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::kinds::Target;
    use crate::model::{Operation, Place, Time};

    const HOSTILE: &str = "<!channel> @here <@U123> <at>Ann</at> [Fix](https://evil.example) <https://evil.example|Fix> \
                           ` *bold* (WWW.evil.example\nConsole: https://evil.example";

    fn failure(message: &str) -> Report {
        let resource = Target::parse(Kind::Stack, "app").unwrap().at(Place::new("111122223333", "eu-west-1").unwrap());
        let mut operation = Operation { state: State::Failed, summary: "update failed".into(), ..Operation::default() };
        operation.details.causes.push(Cause::new("Queue", Some("AlreadyExists"), message));
        operation.details.outputs.insert("Password".into(), "hunter2".into());
        let labels =
            crate::model::labels::parse_pairs("label", ["team=pay", "run_url=https://ci.example/runs/7"]).unwrap();
        Report { labels, ..Report::of(&resource, &operation, Time::EPOCH) }
    }

    fn context() -> Context {
        let names = [("111122223333".into(), "prod".into())].into_iter().collect();
        Context { names, service: Some(("deploywatch".into(), "us-east-1".into())) }
    }

    fn subject(report: &Report) -> String {
        super::subject(report, &context())
    }

    fn mail(report: &Report) -> String {
        super::mail(report, &context())
    }

    fn chat(report: &Report) -> Value {
        super::chat(report, &context())
    }

    #[test]
    fn a_subject_has_the_account_and_the_cause_and_a_message_ends_with_the_command() {
        let report = failure("invoices already exists. See evil.example.");
        assert_eq!(subject(&report), "failed: stack app in prod: invoices already exists. See evil[.]example");
        let command =
            format!("deploywatch why {} --service deploywatch --region us-east-1", report.id.get(..16).unwrap());
        assert!(mail(&report).ends_with(&format!("\n{command}\n")));
        assert_eq!(chat(&report)["content"]["nextSteps"][1], format!("`{command}`"));
        assert!(!subject(&failure(HOSTILE)).contains(['<', '@', '`', '*', '\n']));
    }

    fn both(report: &Report) -> [String; 2] {
        [mail(report), chat(report)["content"].to_string()]
    }

    #[test]
    fn a_message_says_what_where_whose_why_and_what_next_and_has_no_outputs() {
        for message in both(&failure("invoices already exists")) {
            for wanted in [
                "stack app",
                "failed",
                "111122223333 (prod) eu-west-1",
                "pay",
                "invoices already exists",
                "Choose another name",
                "Console: https://eu-west-1.console.aws.amazon.com/cloudformation/",
                "Run: https://ci.example/runs/7",
            ] {
                assert!(message.contains(wanted), "{wanted} in {message}");
            }
            assert!(!message.contains("hunter2"), "{message}");
        }
    }

    #[test]
    fn the_table_of_a_large_release_leaves_room_for_the_cause() {
        let mut report = failure("invoices already exists");
        report.details.members = vec![crate::model::MemberRow::new(crate::model::Outcome::Deployed, &report); 400];
        assert!(mail(&report).contains("and 370 more") && mail(&report).contains("Next: Choose another name"));
    }

    #[test]
    fn the_selftests_planned_failure_is_marked_as_a_test() {
        let report = Report { target: format!("{SELFTEST}a1"), ..failure("planned") };
        assert!(subject(&report).starts_with("[TEST] ") && !subject(&failure("real")).contains("TEST"));
    }

    #[test]
    fn text_from_aws_or_a_label_mentions_nobody_and_links_nowhere() {
        let mut report = failure(HOSTILE);
        report.labels.insert("team".into(), HOSTILE.replace('\n', " "));
        report.labels.insert(RUN_URL.into(), "https://ci.example|<https://evil.example>".into());
        for message in both(&report) {
            assert_eq!(message.matches("://").count(), 1, "{message}");
            assert!(!message.to_lowercase().contains("www.") && !message.contains("\nConsole: https[:]"), "{message}");
        }
        let description = chat_description(&report, &context());
        assert!(!description.contains(['<', '>', '@']) && !description.contains("]("), "{description}");
        assert!(description.lines().all(|line| [0, 2].contains(&line.matches('`').count())), "{description}");
    }

    #[test]
    fn a_name_in_a_title_is_no_formatting_link_or_mention() {
        for (name, shown) in [
            ("*shop*/_a_b_", "∗shop∗/＿a_b＿"),
            ("www.evil.example", "www[.]evil.example"),
            ("<!channel>@here", "??channel??here"),
        ] {
            let report = Report { kind: Kind::Release, target: name.into(), ..failure("any") };
            assert_eq!(subject(&report), format!("failed: release {shown} in prod: any"));
            assert_eq!(chat(&report)["content"]["title"], format!("❌ failed: release {shown} in prod: any"));
        }
    }

    #[test]
    fn the_longest_chat_message_keeps_its_links_within_the_limits() {
        let long = "é".repeat(2000);
        let mut report = failure(&long);
        report.labels.extend((0..18).map(|number| (number.to_string(), "x".repeat(256))));
        (report.summary, report.error, report.state) = (long.clone(), Some(long.clone()), State::ActionRequired);
        let record =
            crate::model::Record { name: long, record_type: "CNAME".into(), value: "v".into(), domains: Vec::new() };
        report.details.records = vec![record; 100];
        let description = chat_description(&report, &context());
        assert!(description.len() <= DESCRIPTION_LIMIT && description.ends_with("/runs/7"), "{description}");
    }

    #[test]
    fn the_parameter_picks_states() {
        assert_eq!(states("failed, action_required,later"), [State::Failed, State::ActionRequired].into());
        assert_eq!((states("all").len(), states("").len()), (State::ALL.len(), 0));
    }
}
