//! `stats` and `why ID`, on a month of records. `MONTH=100000` gives the size at which `make soak` runs them.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use deploywatch_simulation::month::Month;

use crate::common::*;

static MONTH: LazyLock<Month> =
    LazyLock::new(|| Month::play(std::env::var("MONTH").map_or(1000, |size| size.parse().unwrap()), 0));
/// The simulation's first day.
const SINCE: &str = "--since 2026-03-01";

fn served() -> (Simulator, Shell) {
    let (simulator, shell) = simulated();
    simulator.state().table = MONTH.table.clone();
    (simulator, shell.with("DEPLOYWATCH_SERVICE", "deploywatch"))
}

#[test]
fn the_figures_are_those_of_the_plot() {
    let (_, shell) = served();
    let check = |by: &str, group: &dyn Fn(&Deploy) -> Option<String>| {
        let stats = shell.deploywatch(&format!("stats {SINCE} --by {by} --json")).json(0);
        let figures = |group: &Value| {
            let mut figures = group.as_object().unwrap().clone();
            let (name, rate) =
                (figures.remove("name").unwrap(), figures.remove("failure_rate").unwrap().as_f64().unwrap());
            assert!((rate * group["deployments"].as_f64().unwrap() - group["failed"].as_f64().unwrap()).abs() < 1e-6);
            figures.remove("causes");
            (name.as_str().map(Into::into), figures.into())
        };
        let groups: BTreeMap<Option<String>, Value> = stats["groups"].as_array().unwrap().iter().map(figures).collect();
        assert_eq!((groups, &stats["total"]["deployments"]), (MONTH.figures(group), &json!(MONTH.plot.len())), "{by}");
    };
    check("team", &|deploy| deploy.tags.get("team").cloned());
    check("account", &|deploy| Some(deploy.resource.place.account.clone()));
    check("kind", &|deploy| Some(deploy.resource.kind.to_string()));
    check("target", &|deploy| Some(format!("{} {}", deploy.resource.kind, deploy.resource.name)));

    let total = |flags: &str| shell.deploywatch(&format!("stats {SINCE} {flags} --json")).json(0)["total"].take();
    let causes: Value =
        total("--kind stack")["causes"].as_array().unwrap().iter().map(|cause| cause["count"].clone()).collect();
    assert_eq!(causes, json!(MONTH.stack_causes()));
    // The children and the releases are recorded, and count when they alone are asked for.
    let count = |wanted: fn(&&Deploy) -> bool| json!(MONTH.plot.iter().filter(wanted).count());
    assert_eq!(total("--kind stack-set")["deployments"], count(|deploy| !deploy.child_deploys().is_empty()));
    assert_eq!(total("--kind release")["deployments"], count(|deploy| deploy.serial % 100 == 0));
    assert_eq!(total("--state failed")["recoveries"], total("")["recoveries"]);
}

#[test]
fn a_label_stays_text_in_the_csv_and_on_the_page() {
    let (_, shell) = served();
    let page = file("");
    let csv = shell.deploywatch(&format!("stats {SINCE} --by team --csv --html {}", page.display())).ok();
    assert!(csv.starts_with("team,deployments,failed,") && csv.contains("\n'=HYPERLINK(1),"), "{csv}");
    let page = std::fs::read_to_string(page).unwrap();
    assert!(
        page.contains("&lt;script&gt;")
            && !page.contains("<script")
            && !page.contains("http:")
            && !page.contains("https:")
    );
    for refused in ["--csv --json", "--by acount", "--kind release,stack"] {
        shell.deploywatch(&format!("stats {refused}")).exits(2);
    }
}

#[test]
fn it_says_when_the_retention_cuts_the_period_short() {
    let warnings = |since: &str| {
        Bed::shared().client().deploywatch(&format!("stats --since {since} --json")).json(0)["warnings"].to_string()
    };
    assert!(warnings("91d").contains("keeps a deployment for 90d") && !warnings("89d").contains("short"));
}

#[test]
fn an_id_takes_the_same_few_reads_however_old_its_deployment_is() {
    let (simulator, shell) = served();
    let first = MONTH.plot.iter().find(|deploy| deploy.resource.kind == Kind::Pack).unwrap();
    let target = format!("pack {} --account {}", first.resource.name, first.resource.place.account);
    let history = shell.deploywatch(&format!("history {target} --json")).json(0)["deployments"].take();
    let history = history.as_array().unwrap();
    let reads = |record: &Value| {
        simulator.state().calls.clear();
        let id = &record["report"]["id"].as_str().unwrap()[..10];
        assert_eq!(shell.deploywatch(&format!("why {id} --json")).json(0)["report"]["id"], record["report"]["id"]);
        let calls = simulator.state().calls.iter().filter(|call| call.service == "dynamodb").count();
        assert_eq!(shell.deploywatch(&format!("history {id} --json")).json(0)["deployments"], json!([record]));
        let exit = i32::from(record["report"]["state"] != "succeeded");
        let status = shell.deploywatch(&format!("status {id} --json")).json(exit);
        assert!(
            status["id"] == record["report"]["id"] && status["warnings"].to_string().contains("a later deployment"),
            "{status}"
        );
        calls
    };
    // The outline, the record, two pages of the index, the latest record, and the last good one.
    assert_eq!([1, history.len() - 2].map(|position| reads(&history[position])), [6, 6]);
    for command in ["status", "why", "history"] {
        shell.deploywatch(&format!("{command} 0123456789abcdef")).exits(5);
    }
}
