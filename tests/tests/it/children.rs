//! A deployment and the deployments that it began, through the functions and the SDK.

use deploywatch_tests::world::{Children, account};

use crate::common::*;

#[test]
fn without_a_waiter_a_stack_whose_set_fails_in_one_account_is_signalled_once_as_partially_failed() {
    let bed = Bed::start("");
    let stack = Deploy { children: Children::StackSet, size: 4, ..Deploy::of(Kind::Stack, "landing").lasting(8) };
    let stack = bed.simulator.begin(stack.failing(1));
    let signal = bed.signal(&stack);
    assert_eq!((&signal["state"], &signal["raw_status"]), (&json!("partially_failed"), &json!("CREATE_COMPLETE")));
    assert_eq!(signal["failed_accounts"], json!([account(3)]));
    let set = bed.simulator.world.read().unwrap().children(&stack).remove(0);
    let child = &signal["children"][0];
    assert_eq!((&child["target"], &child["state"]), (&json!(set.resource.name), &json!("partially_failed")));
    // A later wait reads the stack again, and must not signal it again.
    bed.client().deploywatch("wait stack landing --max-failed 1").exits(0);
    assert_eq!(bed.signals_on("landing"), [signal]);
}

#[test]
fn each_parent_fails_with_its_child_and_exits_7_if_that_cannot_be_read() {
    let parent = |kind: Kind, children: Children| Deploy { children, ..Deploy::of(kind, "app").lasting(4) };
    let parents = [
        (Deploy { express: true, ..parent(Kind::Stack, Children::Services(2)) }, "ListServiceDeployments", 1),
        (Deploy { variant: 2, ..parent(Kind::ControlTower, Children::Accounts) }, "list-enabled-baselines", 3),
        (parent(Kind::ProvisionedProduct, Children::Accounts), "ListStackInstancesForProvisionedProduct", 3),
    ];
    std::thread::scope(|scope| {
        for (parent, action, exit) in parents {
            scope.spawn(move || {
                let (simulator, shell) = simulated();
                let parent = simulator.begin(parent.failing(1));
                let line = format!("wait {} {} --json", parent.resource.kind, parent.resource.name);
                assert_eq!(shell.deploywatch(&line).json(exit)["children"][0]["state"], "failed", "{line}");
                simulator.refuse("AccessDeniedException", move |call| call.action == action);
                let error = shell.deploywatch(&line).json(7)["error"].to_string().to_lowercase();
                assert!(error.contains(&action.replace('-', "").to_lowercase()), "{error}");
            });
        }
    });
}
