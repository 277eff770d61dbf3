//! The calls that save others in a crowd and in a large stack set, through the real SDK.

use crate::common::*;

fn count(simulator: &Simulator, action: &str) -> usize {
    simulator.state().calls.iter().filter(|call| call.action == action).count()
}

#[test]
fn a_crowd_is_read_from_one_listing_until_it_ends() {
    for (kind, read) in [(Kind::Stack, "DescribeStackEvents"), (Kind::Request, "GetResourceRequestStatus")] {
        let simulator = Simulator::start();
        simulator.state().lists_stacks = true;
        let begin =
            |number: u32| Deploy::of(kind, &format!("app-{number}")).lasting(18).failing(u32::from(number == 7));
        let names: Vec<String> = (0..30).map(|number| simulator.begin(begin(number)).resource.name).collect();
        let result = Shell::at(&simulator.url).deploywatch(&format!("wait {kind} {} --json", names.join(" "))).json(1);
        let failed = result["reports"].as_array().unwrap().iter().filter(|report| report["state"] != "succeeded");
        assert_eq!(failed.map(|report| &report["target"]).collect::<Vec<_>>(), ["app-7"]);
        // Without the listing, the budget allows 200 reads in that time.
        assert!(count(&simulator, read) < 130, "{} calls of {read}", count(&simulator, read));
    }
}

#[test]
fn only_the_unsuccessful_results_of_a_large_stack_set_are_read() {
    let simulator = Simulator::start();
    // In this variant, AWS gives the operation's total.
    let deploy = Deploy { size: 1500, variant: 6, began: ago(600), ..Deploy::of(Kind::StackSet, "network").failing(2) };
    simulator.record(deploy);
    let report = Shell::at(&simulator.url).deploywatch("wait stack-set network --json").json(3);
    assert_eq!((&report["targets"]["succeeded"], &report["targets"]["failed"]), (&1498.into(), &2.into()));
    // The operation had ended, so a second look rules out a stale read.
    assert_eq!(count(&simulator, "ListStackSetOperationResults"), 2 * 4);
}
