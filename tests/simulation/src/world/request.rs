//! Cloud Control requests.

use deploywatch_core::kinds::Hook;
use deploywatch_core::kinds::request::Request;
use deploywatch_core::{State, Time};

use super::Deploy;

pub fn request(deploy: &Deploy, at: Time) -> Request {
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
    };
    Request {
        token: deploy.resource.name.clone(),
        type_name: Some(deploy.subject.0.clone()),
        identifier: Some(deploy.subject.1.clone()),
        operation: deploy.action().into(),
        status: status.into(),
        code: failed.then(|| "GeneralServiceException".into()),
        message: failed.then(|| if deploy.hooked { "A hook failed".into() } else { deploy.reason.clone() }),
        event_time: Some(if over { deploy.ended() } else { deploy.began }),
        retry_after: None,
        hooks: Some(hook).filter(|_| failed && deploy.hooked).into_iter().collect(),
    }
}
