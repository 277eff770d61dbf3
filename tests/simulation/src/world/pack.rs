//! Conformance packs, of an account and of an organization.

use deploywatch_core::kinds::pack::PackStatus;
use deploywatch_core::kinds::rollout::{Account, Put, Row};
use deploywatch_core::{Time, Verb};
use deploywatch_engine::Page;

use super::{Deploy, account, page};

/// A delete leaves the time of the last Put as it is.
fn last_put(living: &[Deploy]) -> Option<&Deploy> {
    living.iter().rfind(|deploy| deploy.verb != Verb::Delete)
}

pub fn status(living: &[Deploy], at: Time) -> Option<PackStatus> {
    let deploy = living.last()?;
    let (over, name) = (deploy.is_over(at), &deploy.resource.name);
    let phase = if !over {
        "IN_PROGRESS"
    } else if deploy.fails() {
        "FAILED"
    } else {
        "COMPLETE"
    };
    Some(PackStatus {
        name: name.clone(),
        arn: Some(deploy.arn("config", &format!("conformance-pack/{name}/conformance-pack-{}", deploy.incarnation))),
        state: format!("{}_{phase}", deploy.action()),
        reason: (over && deploy.fails()).then(|| deploy.reason.clone()),
        stack_arn: Some(deploy.backing_stack()).filter(|_| deploy.depth > 0),
        requested: deploy.began,
        completed: living.iter().map(Deploy::ended).rfind(|ended| *ended <= at),
    })
}

pub fn put(living: &[Deploy], organization: u32) -> Option<Put> {
    let deploy = last_put(living)?;
    let name = &deploy.resource.name;
    Some(Put {
        name: name.clone(),
        arn: Some(deploy.arn("config", &format!("organization-conformance-pack/{name}-k{}", deploy.incarnation))),
        at: deploy.began,
        excluded: (deploy.size..organization).map(account).collect(),
    })
}

fn row(deploy: &Deploy, account: String, ended: Option<Time>, reason: Option<String>) -> Row {
    let reason = reason.filter(|_| ended.is_some());
    let phase = if ended.is_none() {
        "IN_PROGRESS"
    } else if reason.is_some() {
        "FAILED"
    } else {
        "SUCCESSFUL"
    };
    Row {
        account,
        status: format!("{}_{phase}", deploy.action()),
        code: reason.as_ref().map(|_| "NoAvailableConfigurationRecorderException".into()),
        message: reason,
        updated: Some(ended.unwrap_or(deploy.began)),
    }
}

pub fn summary(living: &[Deploy], at: Time) -> Option<Row> {
    let deploy = living.last()?;
    let ended = Some(deploy.ended()).filter(|ended| *ended <= at && !deploy.stuck);
    Some(row(deploy, String::new(), ended, deploy.fails().then(|| "Deployment failed in one or more accounts".into())))
}

/// For its first tenth, a deploy still shows the rows of the one before.
pub fn rows(living: &[Deploy], at: Time, only: Option<&str>, token: Option<&str>) -> Page<Row> {
    let Some(deploy) = living.iter().rfind(|deploy| at >= deploy.after(10)) else { return Page::default() };
    let of = |index: u32| {
        let (ended, reason) = deploy.part(index);
        row(deploy, account(index), Some(ended).filter(|ended| *ended <= at), reason)
    };
    match only {
        Some(only) => {
            Page { items: (0..deploy.size).filter(|index| account(*index) == only).map(of).collect(), next: None }
        }
        None => page(deploy.size as usize, 100, token, |index| of(index as u32)),
    }
}

/// The members, and then the management account.
pub fn accounts(organization: u32, token: Option<&str>) -> Page<Account> {
    page(organization as usize + 1, 20, token, |index| {
        let management = index as u32 == organization;
        Account { id: if management { "999900001111".into() } else { account(index as u32) }, active: true, management }
    })
}
