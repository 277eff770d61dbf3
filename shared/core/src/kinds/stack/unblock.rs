//! Writes the AWS CLI commands that free a stack which CloudFormation will not update as it is.

use super::causes::Failure;
use super::nested::name_of;
use crate::model::{Arn, CliCommand, Time};

/// The commands for a stack in `status`. `failures` are those of its latest operation, which began to roll back at
/// `rollback`. A nested stack is freed through its `root`.
///
/// The commands name the stack by its id, so that an old report cannot delete a later stack of the same name.
pub fn commands(
    stack: &str,
    root: Option<&str>,
    status: &str,
    failures: &[Failure],
    rollback: Option<Time>,
) -> Vec<CliCommand> {
    let target = root.unwrap_or(stack);
    let region = Arn::parse(target).map_or("", |arn| arn.region);
    let command = |purpose: &str, call: &str, more: &[&str]| {
        let words = ["cloudformation", call, "--stack-name", target].into_iter().chain(more.iter().copied());
        CliCommand::aws(purpose, words.chain(["--region", region]))
    };
    let with_resources = |purpose: &str, call: &str, flag: &str, mut names: Vec<String>| {
        names.sort();
        names.dedup();
        let more: Vec<&str> = [flag].into_iter().chain(names.iter().map(String::as_str)).collect();
        command(purpose, call, &more).filter(|_| !names.is_empty())
    };
    let commands = match (status, root) {
        ("UPDATE_ROLLBACK_FAILED", _) => {
            // AWS lets only the resources be skipped whose rollback failed, and wants a nested stack's name before
            // each of its own.
            let blocks =
                |each: &&Failure| each.status == "UPDATE_FAILED" && each.nested.is_none() && Some(each.at) >= rollback;
            let name = |each: &Failure| match each.stack.as_deref().unwrap_or(stack) {
                own if own == target => each.resource.clone(),
                nested => each.resource.as_ref().map(|resource| format!("{}.{resource}", name_of(nested))),
            };
            let call = "continue-update-rollback";
            let skip = "Or skip the resources that cannot be rolled back, which then differ from the template";
            vec![
                command("Once the cause is corrected, finish the rollback", call, &[]),
                with_resources(
                    skip,
                    call,
                    "--resources-to-skip",
                    failures.iter().filter(blocks).filter_map(name).collect(),
                ),
            ]
        }
        ("DELETE_FAILED", None) => {
            // Only the stack's own resources can be retained, so a failure in a nested stack retains all of that.
            let blocking = failures.iter().filter(|each| each.status == "DELETE_FAILED");
            let names = blocking.filter_map(|each| each.cause.place.split('/').next().map(Into::into)).collect();
            let retain = "Or delete the stack, and keep the resources that could not be deleted";
            vec![
                command("Once the cause is corrected, delete the stack again", "delete-stack", &[]),
                with_resources(retain, "delete-stack", "--retain-resources", names),
            ]
        }
        ("ROLLBACK_COMPLETE" | "ROLLBACK_FAILED", None) => {
            vec![command("Delete the stack, because a failed create cannot be updated", "delete-stack", &[])]
        }
        ("CREATE_FAILED", None) => vec![command("To start again, delete the stack", "delete-stack", &[])],
        ("UPDATE_FAILED", None) => vec![command("Roll the stack back to its last good version", "rollback-stack", &[])],
        _ => Vec::new(),
    };
    commands.into_iter().flatten().collect()
}
