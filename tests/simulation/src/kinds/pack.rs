//! Conformance packs of one account.

use async_trait::async_trait;
use deploywatch_core::kinds::pack::{self, PackStatus};
use deploywatch_core::{Kind, Time};
use deploywatch_engine::{Page, Read};
use serde_json::{Value, json};

use super::{Delete, Facts, History, Model, Selection};
use crate::world::{Deploy, Scene, View, page_of};

pub struct Packs;

impl Model for Packs {
    fn facts(&self) -> Facts {
        Facts {
            reason: "The rule limit exceeded what this account allows",
            evidence: &["DescribeConformancePackStatus"],
            history: History::LatestOnly,
            selection: Selection::ByTime,
            delete: Delete::RemovesTargetUntimed,
            ..Facts::USUAL
        }
    }

    fn events(&self, deploy: &Deploy) -> Vec<(Time, Value)> {
        let request = json!({"conformancePackName": deploy.resource.name, "templateBody": "a secret in a template"});
        let backing = deploy.stack_status_events(&deploy.backing_stack(), 0).into_iter().filter(|_| deploy.depth > 0);
        backing.chain([deploy.config_call("ConformancePack", request)]).collect()
    }
}

fn status(living: &[Deploy], at: Time) -> Option<PackStatus> {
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

#[async_trait]
impl pack::Api for View {
    async fn statuses(&self, name: Option<&str>, token: Option<String>) -> Read<Page<PackStatus>> {
        let all = |s: &Scene<'_>| {
            s.all(Kind::Pack, name).into_iter().filter_map(|living| status(living, s.at)).collect::<Vec<_>>()
        };
        let page = self.see("DescribeConformancePackStatus", true, |s| page_of(&all(s), 20, token.as_deref())).await?;
        self.served(&pack::PACK, page.items.iter().map(|pack| &pack.state));
        Ok(page)
    }
}
