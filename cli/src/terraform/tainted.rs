//! Finds the healthy resources that a plan would delete and create again, only because Terraform has tainted them.
//!
//! Terraform taints a resource when its wait for the create fails. The create itself may have succeeded afterwards.

use deploywatch_aws::Connection;
use deploywatch_core::Exit;
use deploywatch_core::waiter::{Ask, Pick};
use deploywatch_terraform::{Apply, Caller, Checked};

/// A tainted resource that is healthy, or that may be.
pub struct Tainted {
    pub member: Checked,
    /// Why its health could not be read.
    pub error: Option<String>,
}

impl Tainted {
    pub const PROBLEM: &str = "the plan deletes it and creates it again, only because it is tainted, but it is healthy";

    pub fn remedy(&self) -> String {
        format!("Run `{}` and plan again, or give --allow-replace with its address", self.member.untaint)
    }
}

/// `allowed` has the addresses of `--allow-replace`.
pub async fn read_tainted(connection: &Connection, apply: &Apply, caller: &Caller, allowed: &[String]) -> Vec<Tainted> {
    let read = async |member: Checked| {
        let resource = match &member.target {
            Ok(resource) => resource.clone(),
            Err(why) => return Some(Tainted { error: Some(why.to_string()), member }),
        };
        // No operation has begun since now, so the resource is judged as it stands.
        let ask = Ask { pick: Pick::Since(connection.now()), allow_unchanged: true, ..Ask::new(resource).at_once() };
        let answer = connection.client.wait(&Connection::registration(ask), &|_| {}).await;
        let error = answer.report.error.filter(|_| matches!(answer.exit, Exit::CannotObserve | Exit::Unsettled));
        (answer.exit.is_pass() || error.is_some()).then_some(Tainted { member, error })
    };
    let members = apply.tainted(caller).into_iter().filter(|member| !allowed.contains(&member.address));
    futures::future::join_all(members.map(read)).await.into_iter().flatten().collect()
}
