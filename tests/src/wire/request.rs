//! Cloud Control. Like the real one, it patches its own read-back and validates the whole result.

use std::collections::BTreeMap;
use std::path::Path;

use deploywatch_core::kinds::Apis;
use deploywatch_core::{Kind, Verb};
use serde_json::{Value, json};

use super::Simulator;
use super::protocol::{Call, Refusal, Served, epoch, listing};
use crate::world::{Deploy, NAME_IS_TAKEN};

/// Each resource's true model, by type and identifier.
pub type Registry = BTreeMap<(String, String), Value>;

const STACK_SET: &str = "AWS::CloudFormation::StackSet";

pub fn schema(type_name: &str) -> Served {
    let file =
        Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("fixtures/schemas/{}.json", type_name.replace("::", "_")));
    let text = std::fs::read(file).map_err(|_| Refusal::new("TypeNotFoundException", "no such type"))?;
    Ok(serde_json::from_slice(&text).unwrap())
}

fn paths<'a>(schema: &'a Value, keyword: &str) -> impl Iterator<Item = &'a str> {
    schema[keyword].as_array().into_iter().flatten().filter_map(|path| path.as_str()?.strip_prefix("/properties"))
}

/// What a read handler returns: no write-only value, a masked secret, and an empty list or a default for what is unset.
fn read_back(schema: &Value, model: &Value) -> Value {
    let mut shown = model.clone();
    for (name, property) in schema["properties"].as_object().unwrap() {
        let filler = property.get("default").cloned().or((property["type"] == "array").then(|| json!([])));
        if let Some(filler) = filler.filter(|_| shown.get(name).is_none()) {
            shown[name] = filler;
        }
    }
    for path in paths(schema, "writeOnlyProperties") {
        let (parent, name) = path.rsplit_once('/').unwrap();
        shown.pointer_mut(parent).and_then(Value::as_object_mut).map(|fields| fields.remove(name));
    }
    if let Some(secret) = shown.pointer_mut("/OidcOptions/ClientSecret") {
        *secret = json!("REDACTED");
    }
    shown
}

fn validate(schema: &Value, model: &Value) -> Result<(), Refusal> {
    let invalid = |error| Refusal::new("ValidationException", &format!("Model validation failed ({error})"));
    jsonschema::draft7::new(schema).unwrap().validate(model).map_err(invalid)
}

fn patched(schema: &Value, model: &Value, patch: &str) -> Served {
    let patch: json_patch::Patch =
        serde_json::from_str(patch).map_err(|_| Refusal::new("ValidationException", "no patch"))?;
    for (keyword, code) in
        [("readOnlyProperties", "ValidationException"), ("createOnlyProperties", "NotUpdatableException")]
    {
        let touches =
            |fixed: &str| patch.iter().any(|step| format!("{}/", step.path()).starts_with(&format!("{fixed}/")));
        if let Some(fixed) = paths(schema, keyword).find(|fixed| touches(fixed)) {
            return Err(Refusal::new(code, &format!("Invalid patch update: {keyword} [{fixed}] cannot be updated")));
        }
    }
    let mut model = read_back(schema, model);
    json_patch::patch(&mut model, &patch).map_err(|error| Refusal::new("ValidationException", &error.to_string()))?;
    validate(schema, &model).map(|()| model)
}

pub async fn serve(simulator: &Simulator, call: &Call) -> Served {
    let view = simulator.view(&call.place);
    match call.action.as_str() {
        "GetResourceRequestStatus" => status(simulator, call, call.text("RequestToken")).await,
        "ListResourceRequests" if call.input["ResourceRequestStatusFilter"]["OperationStatuses"].is_array() => listing(
            "ResourceRequestStatusSummaries",
            view.request().list_running(call.token()).await?,
            |(token, status)| json!({"RequestToken": token, "OperationStatus": status}),
        ),
        "ListResourceRequests" => {
            listing("ResourceRequestStatusSummaries", view.request().list(call.token()).await?, |each| {
                json!({"RequestToken": each.token, "EventTime": epoch(each.event_time), "OperationStatus": each.status,
                "TypeName": each.type_name, "Identifier": each.identifier})
            })
        }
        "GetResource" => {
            let shown = read_back(&schema(call.text("TypeName"))?, &stored(simulator, call)?);
            Ok(
                json!({"TypeName": call.text("TypeName"), "ResourceDescription": {"Identifier": call.text("Identifier"), "Properties": shown.to_string()}}),
            )
        }
        "CreateResource" | "UpdateResource" | "DeleteResource" => {
            status(simulator, call, &write(simulator, call)?).await
        }
        _ => Err(Refusal::unknown(call)),
    }
}

fn stored(simulator: &Simulator, call: &Call) -> Served {
    let model =
        simulator.state().registry.get(&(call.text("TypeName").into(), call.text("Identifier").into())).cloned();
    model.ok_or_else(|| Refusal::new("ResourceNotFoundException", "no such resource"))
}

/// Returns the request's token.
fn write(simulator: &Simulator, call: &Call) -> Result<String, Refusal> {
    let (type_name, token) = (call.text("TypeName"), uuid::Uuid::new_v4().to_string());
    let schema = schema(type_name)?;
    let (verb, mut model) = match call.action.as_str() {
        "CreateResource" => {
            let model = serde_json::from_str(call.text("DesiredState")).unwrap_or_default();
            validate(&schema, &model).map(|()| (Verb::Create, model))?
        }
        "UpdateResource" => (Verb::Update, patched(&schema, &stored(simulator, call)?, call.text("PatchDocument"))?),
        _ => (Verb::Delete, stored(simulator, call)?),
    };
    let mut request =
        Deploy { verb, ..simulator.scripted(call, Kind::Request, model["Name"].as_str().unwrap_or(type_name), &token) };
    let key = paths(&schema, "primaryIdentifier").next().unwrap().trim_start_matches('/');
    let mut identifier =
        model[key].as_str().map_or_else(|| format!("id-{}", token.split('-').next().unwrap()), Into::into);
    if type_name == STACK_SET {
        let operation = deploy_instances(simulator, call, verb, &model);
        (identifier, request.lasts) = (operation.set_id(), operation.lasts);
    }
    model[key] = json!(identifier);
    request.subject = (type_name.into(), identifier);
    let is_taken = verb == Verb::Create && simulator.state().registry.contains_key(&request.subject);
    match verb {
        _ if is_taken => (request.failures, request.reason) = (1, NAME_IS_TAKEN.into()),
        _ if request.fails() && verb != Verb::Create => {}
        Verb::Delete => _ = simulator.state().registry.remove(&request.subject),
        _ => _ = simulator.state().registry.insert(request.subject.clone(), model),
    }
    Ok(simulator.begin(request).resource.name)
}

fn deploy_instances(simulator: &Simulator, call: &Call, verb: Verb, model: &Value) -> Deploy {
    let texts = |list: &Value| {
        list.as_array().into_iter().flatten().map(|text| text.as_str().unwrap().to_owned()).collect::<Vec<_>>()
    };
    let mut pairs = Vec::new();
    for group in model["StackInstancesGroup"].as_array().into_iter().flatten() {
        for unit in texts(&group["DeploymentTargets"]["OrganizationalUnitIds"]) {
            pairs.extend(texts(&group["Regions"]).into_iter().map(|region| (unit.clone(), region)));
        }
    }
    let name = model["StackSetName"].as_str().unwrap();
    let size = 2 * pairs.len() as u32;
    simulator.begin(Deploy { verb, size, pairs, ..simulator.scripted(call, Kind::StackSet, name, name) })
}

async fn status(simulator: &Simulator, call: &Call, token: &str) -> Served {
    let found = simulator.view(&call.place).request().status(token).await?;
    let found = found.ok_or_else(|| Refusal::new("RequestTokenNotFoundException", "no such request"))?;
    let hooks = found.hooks.iter().map(|hook| {
        json!({"HookTypeName": hook.name, "HookStatus": hook.status, "HookStatusMessage": hook.message, "FailureMode": "FAIL"})
    });
    Ok(json!({"HooksProgressEvent": hooks.collect::<Value>(), "ProgressEvent": {
        "RequestToken": found.token, "TypeName": found.type_name, "Identifier": found.identifier, "Operation": found.operation,
        "OperationStatus": found.status, "ErrorCode": found.code, "StatusMessage": found.message, "EventTime": epoch(found.event_time)}}))
}
