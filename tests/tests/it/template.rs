//! What the emulator does not enforce about the templates.

use deploywatch_tests::bed::root;
use serde_json::Value;

fn template(name: &str) -> Value {
    deploywatch_resources::document::parse(&std::fs::read(root().join("infra").join(name)).unwrap()).unwrap()
}

#[test]
fn the_probe_may_loop_and_every_batch_may_fail_in_part() {
    let resources = &template("template.yaml")["Resources"];
    assert_eq!(resources["Probe"]["Properties"]["RecursiveLoop"], "Allow");
    for (function, event) in [("Ingest", "Queue"), ("Probe", "Queue"), ("Notify", "Stream")] {
        assert_eq!(
            resources[function]["Properties"]["Events"][event]["Properties"]["FunctionResponseTypes"][0],
            "ReportBatchItemFailures"
        );
    }
}
