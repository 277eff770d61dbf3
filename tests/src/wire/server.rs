//! Routes each request to its service, or on to the emulator.

use axum::body::Bytes;
use axum::extract::State;
use axum::http::{HeaderMap, StatusCode, Uri};
use axum::response::{IntoResponse, Response};
use axum::serve::ListenerExt;
use deploywatch_core::Arn;
use serde_json::json;

use super::protocol::{Call, Refusal, Served};
use super::{Simulator, now};
use crate::bed::Api;
use crate::world::{HOME, REGION};

#[tokio::main(flavor = "current_thread")]
pub async fn serve(listener: std::net::TcpListener, simulator: Simulator) {
    listener.set_nonblocking(true).unwrap();
    let listener = tokio::net::TcpListener::from_std(listener).unwrap().tap_io(|stream| _ = stream.set_nodelay(true));
    axum::serve(listener, axum::Router::new().fallback(handle).with_state(simulator)).await.unwrap();
}

async fn handle(State(simulator): State<Simulator>, uri: Uri, headers: HeaderMap, body: Bytes) -> Response {
    let mut call = Call::parse(uri.path(), &headers, &body, now());
    let (refusal, upstream) = {
        let mut state = simulator.state();
        // As in ministack, a key of twelve digits is that account's root.
        let own = Some(call.key.clone()).filter(|key| key.len() == 12 && key.parse::<u64>().is_ok());
        call.place.account = own.or(state.keys.get(&call.key).cloned()).unwrap_or(HOME.into());
        state.calls.push(call.clone());
        (state.outages.iter().find_map(|outage| outage(&call)), state.upstream.clone())
    };
    let served = match (refusal, upstream) {
        (Some(refusal), _) => Err(refusal),
        (None, Some(upstream)) if is_for_emulator(&simulator, &call).await => {
            match strict(&simulator, &call, &upstream).await {
                Some(served) => served,
                None => return forward(&simulator, &call, &upstream, headers, body).await,
            }
        }
        (None, _) => route(&simulator, &call).await,
    };
    let (status, content_type, mut body) = call.answer(served);
    if let Some((_, share)) = simulator.state().cut.filter(|(action, _)| call.action.starts_with(action)) {
        body.truncate((body.len() as f64 * share) as usize);
    }
    (StatusCode::from_u16(status).unwrap(), [("content-type", content_type)], body).into_response()
}

async fn strict(simulator: &Simulator, call: &Call, upstream: &str) -> Option<Served> {
    if call.service != "cloudformation" || call.place.region != REGION {
        return None;
    }
    let (simulator, call, emulator) = (simulator.clone(), call.clone(), Api::new(upstream, &call.place.account));
    tokio::task::spawn_blocking(move || super::strict::serve(&simulator, &call, &emulator)).await.unwrap()
}

async fn is_for_emulator(simulator: &Simulator, call: &Call) -> bool {
    match call.service.as_str() {
        "sts" | "sns" => true,
        "cloudformation" => !super::stack::simulates(simulator, call).await,
        _ => false,
    }
}

async fn route(simulator: &Simulator, call: &Call) -> Served {
    let account = &call.place.account;
    match call.service.as_str() {
        "acm" => super::certificate::serve(simulator, call).await,
        "cloudcontrolapi" => super::request::serve(simulator, call).await,
        "cloudformation" if call.action.contains("StackSet") || call.input.get("StackSetName").is_some() => {
            super::stack_set::serve(simulator, call).await
        }
        "cloudformation" => super::stack::serve(simulator, call).await,
        "codepipeline" => super::codepipeline::serve(simulator, call),
        "config" if matches!(call.action.as_str(), "DescribeConformancePackStatus" | "PutConformancePack") => {
            super::pack::serve(simulator, call).await
        }
        "config" if call.action.contains("OrganizationConfigRule") => super::org_rule::serve(simulator, call).await,
        "config" => super::org_pack::serve(simulator, call).await,
        "ecs" => super::ecs_service::serve(simulator, call).await,
        "controltower" => super::control_tower::serve(simulator, call).await,
        "servicecatalog" => super::provisioned_product::serve(simulator, call).await,
        "autoscaling" => super::instance_refresh::serve(simulator, call).await,
        "codedeploy" => super::codedeploy::serve(simulator, call).await,
        "cloudtrail" | "logs" => super::trails::serve(simulator, call),
        "dynamodb" | "sqs" => {
            let table = simulator.state().table.clone();
            super::table::serve(&table, call).await
        }
        "organizations" => super::organization::serve(simulator, call).await,
        // The emulators never fail a `PutEvents` entry, so the simulator is used only to fail one.
        "events" => Ok(json!({"FailedEntryCount": 1, "Entries": [{"ErrorCode": "InternalFailure"}]})),
        "sts" if call.action == "GetCallerIdentity" => {
            Ok(json!({"Account": account, "UserId": "AIDAEXAMPLE", "Arn": format!("arn:aws:iam::{account}:user/test")}))
        }
        "sts" if call.action == "AssumeRole" => {
            let key = Arn::parse(call.text("RoleArn")).ok_or_else(|| Refusal::unknown(call))?.account;
            let expires = now() + std::time::Duration::from_secs(3600);
            Ok(
                json!({"Credentials": {"AccessKeyId": key, "SecretAccessKey": "test", "SessionToken": "test", "Expiration": expires}}),
            )
        }
        _ => Err(Refusal::unknown(call)),
    }
}

async fn forward(simulator: &Simulator, call: &Call, upstream: &str, headers: HeaderMap, body: Bytes) -> Response {
    let Ok(answer) = crate::bed::http().post(upstream).headers(headers).body(body).send().await else {
        return StatusCode::BAD_GATEWAY.into_response();
    };
    let (status, text) = (answer.status(), answer.text().await.unwrap_or_default());
    if let Some((key, role)) = crate::bed::element(&text, "AccessKeyId").zip(Arn::parse(call.text("RoleArn"))) {
        simulator.state().keys.insert(key.into(), role.account.into());
    }
    (status, [("content-type", "text/xml")], text).into_response()
}
