//! Cloud Control requests.

use async_trait::async_trait;
use deploywatch_core::kinds::Hook;
use deploywatch_core::kinds::request::{self, Request};
use deploywatch_core::{Kind, State, Time, Verb};
use deploywatch_engine::{Page, Read};
use fastrand::Rng;
use serde_json::{Value, json};

use super::{Delete, Facts, History, Model, Selection, pick, sometimes_stop};
use crate::world::{Deploy, NAME_IS_TAKEN, Scene, View, page_of};

pub struct Requests;

impl Model for Requests {
    fn facts(&self) -> Facts {
        Facts {
            reason: "invoices already exists",
            evidence: &["GetResourceRequestStatus"],
            extras: &["ListResourceRequests"],
            history: History::Kept,
            selection: Selection::ByToken,
            delete: Delete::KeepsTarget,
            ..Facts::USUAL
        }
    }

    fn events(&self, deploy: &Deploy) -> Vec<(Time, Value)> {
        let response =
            json!({"progressEvent": {"requestToken": deploy.resource.name, "operationStatus": "IN_PROGRESS"}});
        let action = format!("{:?}Resource", deploy.verb);
        vec![deploy.call("cloudcontrolapi", &action, json!({"typeName": deploy.subject.0}), response)]
    }

    fn next_verb(&self, history: &[Deploy], rng: &mut Rng) -> Option<Verb> {
        history.is_empty().then(|| pick(rng, &[Verb::Create, Verb::Update, Verb::Delete]))
    }

    fn vary(&self, deploy: &mut Deploy, _: Option<&Deploy>, rng: &mut Rng) {
        sometimes_stop(deploy, rng);
    }
}

fn request(deploy: &Deploy, at: Time) -> Request {
    let (over, failed) = (deploy.is_over(at), deploy.is_over(at) && deploy.fails());
    let status = match deploy.truth() {
        State::Cancelled if over => "CANCEL_COMPLETE",
        State::Failed if over => "FAILED",
        _ if over => "SUCCESS",
        State::Cancelled if at >= deploy.after(50) => "CANCEL_IN_PROGRESS",
        _ if deploy.has_extra_phase() && at < deploy.after(20) => "PENDING",
        _ => "IN_PROGRESS",
    };
    let hook = Hook {
        name: "Corp::Guard".into(),
        status: "HOOK_COMPLETE_FAILED".into(),
        message: Some(deploy.reason.clone()),
        only_warns: false,
        invocation_id: None,
    };
    let code = if deploy.reason == NAME_IS_TAKEN { "AlreadyExists" } else { "GeneralServiceException" };
    Request {
        token: deploy.resource.name.clone(),
        type_name: Some(deploy.subject.0.clone()),
        identifier: Some(deploy.subject.1.clone()),
        operation: deploy.action().into(),
        status: status.into(),
        code: failed.then(|| code.into()),
        message: failed.then(|| if deploy.hooked { "A hook failed".into() } else { deploy.reason.clone() }),
        event_time: Some(if over { deploy.ended() } else { deploy.began }),
        retry_after: None,
        hooks: Some(hook).filter(|_| failed && deploy.hooked).into_iter().collect(),
    }
}

#[async_trait]
impl request::Api for View {
    async fn status(&self, token: &str) -> Read<Option<Request>> {
        let describe = |s: &Scene<'_>| s.living(Kind::Request, token).last().map(|deploy| request(deploy, s.at));
        let found = self.see("GetResourceRequestStatus", true, describe).await?;
        self.served(&request::REQUEST, found.iter().map(|request| &request.status));
        Ok(found)
    }

    /// The world has no resource whose properties are checked.
    async fn properties(&self, _: &str, _: &str) -> Read<Option<Value>> {
        self.see("GetResource", true, |_| None).await
    }

    async fn list(&self, token: Option<String>) -> Read<Page<Request>> {
        let all = |s: &Scene<'_>| {
            s.all(Kind::Request, None).into_iter().filter_map(|l| Some(request(l.last()?, s.at))).collect::<Vec<_>>()
        };
        self.see("ListResourceRequests", true, |s| page_of(&all(s), 100, token.as_deref())).await
    }

    async fn list_running(&self, token: Option<String>) -> Read<Page<(String, String)>> {
        let running = |s: &Scene<'_>| {
            let deploys = s.all(Kind::Request, None).into_iter().filter_map(<[Deploy]>::last);
            let requests = deploys.filter(|deploy| !deploy.is_over(s.at)).map(|deploy| request(deploy, s.at));
            requests.map(|request| (request.token, request.status)).collect::<Vec<_>>()
        };
        self.see("ListResourceRequests", true, |s| page_of(&running(s), 100, token.as_deref())).await
    }
}
