//! What AWS Config deploys to every account of an organization.

use std::ops::Range;

use async_trait::async_trait;
use deploywatch_core::kinds::Sighting;
use deploywatch_core::kinds::rollout::{self, Account, Put, Row};
use deploywatch_core::status::Vocabulary;
use deploywatch_core::{Fault, Kind, ReadError, Time, Verb};
use deploywatch_engine::{Page, Read};
use serde_json::{Value, json};

use super::{Delete, Facts, History, Model, Selection};
use crate::world::{Deploy, Scene, View, account, page, page_of};

/// What tells one kind of rollout from another.
pub trait Rollout: Sync {
    const KIND: Kind;
    /// The resource's name in Config's calls, such as `OrganizationConformancePack`.
    const NOUN: &str;
    /// The resource type in its ARN.
    const ARN_TYPE: &str;
    /// The calls for the Puts, the summaries and the rows, and then any others.
    const READS: &[&str];
    const STATUSES: Vocabulary;
}

/// The rows name no operation, so the guarantees hold only if each operation outlasts a stale read.
const BRIEF: Range<u64> = 6000..12_000;

impl<K: Rollout> Model for K {
    fn facts(&self) -> Facts {
        Facts {
            reason: "There are no configuration recorders available",
            evidence: K::READS,
            history: History::LatestOnly,
            selection: Selection::ByTime,
            delete: Delete::RemovesTargetUntimed,
            has_accounts: true,
            is_read_in_parts: true,
            brief: BRIEF,
            ..Facts::USUAL
        }
    }

    fn events(&self, deploy: &Deploy) -> Vec<(Time, Value)> {
        // CloudTrail spells the request's fields with a small first letter.
        let field = format!("{}Name", K::NOUN.replacen('O', "o", 1));
        vec![deploy.config_call(K::NOUN, json!({field: deploy.resource.name}))]
    }
}

/// A delete leaves the time of the last Put as it is.
fn last_put(living: &[Deploy]) -> Option<&Deploy> {
    living.iter().rfind(|deploy| deploy.verb != Verb::Delete)
}

fn put<K: Rollout>(living: &[Deploy], organization: u32) -> Option<Put> {
    let deploy = last_put(living)?;
    let name = &deploy.resource.name;
    Some(Put {
        name: name.clone(),
        arn: Some(deploy.arn("config", &format!("{}/{name}-k{}", K::ARN_TYPE, deploy.incarnation))),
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

fn summary(living: &[Deploy], at: Time) -> Option<Row> {
    let deploy = living.last()?;
    if deploy.hasty_summary && at >= deploy.after(20) {
        return Some(row(deploy, String::new(), Some(deploy.after(20)), None));
    }
    let ended = Some(deploy.ended()).filter(|ended| *ended <= at && !deploy.stuck);
    Some(row(deploy, String::new(), ended, deploy.fails().then(|| "Deployment failed in one or more accounts".into())))
}

/// For its first tenth, a deploy still shows the rows of the one before.
fn rows(living: &[Deploy], at: Time, only: Option<&str>, token: Option<&str>) -> Page<Row> {
    let Some(deploy) = living.iter().rfind(|deploy| at >= deploy.after(10)) else { return Page::default() };
    let of = |index: u32| {
        let (ended, reason) = deploy.part(index);
        row(deploy, account(index), Some(ended).filter(|ended| *ended <= at), reason)
    };
    let mut rows = match only {
        Some(only) => {
            Page { items: (0..deploy.size).filter(|index| account(*index) == only).map(of).collect(), next: None }
        }
        None => page(deploy.size as usize, 100, token, |index| of(index as u32)),
    };
    rows.items.retain(|row| !deploy.late_rows || !row.status.ends_with("_IN_PROGRESS"));
    rows
}

/// The members, and then the management account.
fn accounts(organization: u32, token: Option<&str>) -> Page<Account> {
    page(organization as usize + 1, 20, token, |index| {
        let management = index as u32 == organization;
        let (id, name) = if management {
            ("999900001111".into(), "root".into())
        } else {
            (account(index as u32), format!("team-{index}"))
        };
        Account { id, name, active: true, management }
    })
}

#[async_trait]
impl<K: Rollout> rollout::Api<K> for View {
    async fn puts(&self, name: Option<&str>, token: Option<String>) -> Read<Page<Put>> {
        let all = |s: &Scene<'_>| {
            s.all(K::KIND, name).into_iter().filter_map(|l| put::<K>(l, s.world.organization)).collect::<Vec<_>>()
        };
        self.see(K::READS[0], true, |s| page_of(&all(s), 100, token.as_deref())).await
    }

    async fn summary(&self, name: &str) -> Read<Option<Row>> {
        self.see(K::READS[1], true, |s| summary(s.living(K::KIND, name), s.at)).await
    }

    async fn summaries(&self, token: Option<String>) -> Read<Page<Sighting>> {
        let all = |s: &Scene<'_>| {
            let sighting = |living: &[Deploy]| {
                let (last, at) = (living.last()?, summary(living, s.at)?.updated?);
                Some(Sighting { name: last.resource.name.clone(), at, deleting: last.verb == Verb::Delete })
            };
            s.all(K::KIND, None).into_iter().filter_map(sighting).collect::<Vec<_>>()
        };
        self.see(K::READS[1], true, |s| page_of(&all(s), 100, token.as_deref())).await
    }

    async fn rows(&self, name: &str, account: Option<&str>, token: Option<String>) -> Read<Page<Row>> {
        let api = K::READS[2];
        let rows = |s: &Scene<'_>| {
            Some(s.living(K::KIND, name)).filter(|l| !l.is_empty()).map(|l| rows(l, s.at, account, token.as_deref()))
        };
        let gone = || ReadError::new(Fault::Transient, api, &format!("NoSuch{}Exception", K::NOUN));
        let page = self.see(api, true, rows).await?.ok_or_else(gone)?;
        self.served(&K::STATUSES, page.items.iter().map(|row| &row.status));
        Ok(page)
    }
}

#[async_trait]
impl rollout::OrganizationApi for View {
    async fn accounts(&self, token: Option<String>) -> Read<Page<Account>> {
        self.see("ListAccounts", false, |s| accounts(s.world.organization, token.as_deref())).await
    }

    async fn management_account(&self) -> Read<Option<String>> {
        self.see("DescribeOrganization", false, |_| Some(crate::world::HOME.into())).await
    }

    async fn stack_set_administrators(&self, _: Option<String>) -> Read<Page<String>> {
        self.see("ListDelegatedAdministrators", false, |_| Page::default()).await
    }
}
