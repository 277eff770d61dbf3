//! Secrets stay out of logs and signals, and text stays text.

use crate::common::*;

#[test]
fn no_secret_reaches_a_log_a_signal_or_the_table_that_clients_read() {
    let bed = Bed::start("");
    // The pack's event holds a template, and the stack's events hold properties.
    let deploys = [Kind::Pack, Kind::Stack].map(|kind| bed.simulator.begin(Deploy::of(kind, "discreet").failing(1)));
    let gate = |payload| bed.api.invoke("deploywatch-gate", &payload);
    let url = |origin: &str| format!("{origin}/no-such-bucket/response?signature=a-secret-in-a-url");
    let since = now();
    let answers = [
        gate(json!({"task_token": "a secret in a token", "kind": "pack", "target": "discreet", "since": since})),
        gate(json!({"task_token": "a secret in a token", "kind": "nonsense"})),
        gate(json!({"RequestType": "Delete", "ResponseURL": url("http://127.0.0.1:9")})),
        // The emulator has no such bucket, so this response fails, again and again.
        gate(
            json!({"RequestType": "Create", "StackId": deploys[1].stack_id(0), "RequestId": "1", "ResponseURL": url(&bed.api.url),
            "ResourceProperties": {"Kind": "pack", "Target": "discreet"}}),
        ),
    ];
    bed.post("inbox", "{\"a secret in a malformed event\": 1}");
    deploys.iter().for_each(|deploy| _ = bed.signal(deploy));
    let told = ["malformed message", "the response to CloudFormation failed", "a deployment moved"];
    let logs = eventually("the logs", || {
        // The emulator can miss an invocation's last lines, so the delivery is tried again.
        bed.tick();
        Some(bed.logs().join("\n")).filter(|logs| told.iter().all(|words| logs.contains(words)))
    });

    let table = bed.api.json("dynamodb", "Scan", json!({"TableName": "deploywatch"}));
    for (place, text) in [
        ("logs", logs),
        ("signals and answers", json!([bed.notifications(), answers]).to_string()),
        ("table", table.to_string()),
    ] {
        assert!(!text.contains("a secret") && !text.contains("a-secret"), "{place}: {text}");
    }
}

const HOSTILE: &str = "\u{1b}[2J\u{9b}31m\r\n::error::forged\nstate=succeeded\n##[error]x <script>alert(1)</script> [a](http://b) **c** | \u{202e}";

#[test]
fn a_hostile_reason_stays_text_everywhere() {
    let (simulator, shell) = simulated();
    simulator.begin(Deploy { reason: HOSTILE.into(), ..Deploy::of(Kind::OrgPack, "cis").failing(3) });
    let step = crate::github::action(&shell, &json!({"kind": "org-pack", "target": "cis"}));
    let json = shell.deploywatch("wait org-pack cis --json");
    assert_eq!(json.json(1)["causes"][0]["message"], HOSTILE);
    ended(&simulator, Deploy { reason: HOSTILE.into(), ..Deploy::of(Kind::Pack, "base").failing(1) });
    let page = file("");
    shell.deploywatch(&format!("history pack base --html {}", page.display())).exits(0);
    let page = std::fs::read_to_string(page).unwrap();
    let mail =
        deploywatch_aws::Notification::of(&serde_json::from_value(json.json(1)).unwrap(), &Default::default()).mail;

    let outputs = step.outputs.values().cloned().collect::<String>();
    for text in [&step.ran.stdout, &step.ran.stderr, &json.stdout, &outputs, &step.summary, &page, &mail] {
        assert!(
            text.contains("forged") && !text.contains(['\u{1b}', '\u{9b}', '\r', '\u{202e}']) && !text.contains("##["),
            "{text}"
        );
        assert!(
            text.lines()
                .all(|line| !line.trim_start().starts_with("::") || line.starts_with("::error title=deploywatch::")),
            "{text}"
        );
    }
    assert_eq!(step.outputs["state"], "failed");
    assert!(
        !step.summary.contains("<script")
            && !step.summary.contains("[a]")
            && !step.summary.contains("**c")
            && !page.contains("<script")
    );
}
