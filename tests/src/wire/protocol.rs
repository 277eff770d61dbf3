//! Requests and answers, in any protocol, as JSON values.

use std::fmt::Write;

use axum::http::HeaderMap;
use deploywatch_core::{Place, ReadError, Time};
use deploywatch_engine::Page;
use serde_json::{Value, json};

#[derive(Clone, Debug)]
pub struct Call {
    pub at: Time,
    /// The name that the request is signed for.
    pub service: String,
    pub action: String,
    pub key: String,
    pub place: Place,
    pub input: Value,
    /// The JSON protocol's content type. `None`: the query protocol.
    pub content_type: Option<String>,
}

#[derive(Clone, Debug)]
pub struct Refusal {
    pub code: String,
    pub message: String,
}

pub type Served = Result<Value, Refusal>;

impl Refusal {
    pub fn new(code: &str, message: &str) -> Self {
        Self { code: code.into(), message: message.into() }
    }

    pub fn unknown(call: &Call) -> Self {
        Self::new("AccessDenied", &format!("{} is not simulated", call.action))
    }
}

/// The simulated world fails a read only when the resource that a list belongs to is gone. The error's message is AWS's
/// code.
impl From<ReadError> for Refusal {
    fn from(error: ReadError) -> Self {
        Self::new(&error.message, "it has gone")
    }
}

impl Call {
    /// Parses a request. The caller fills in the account, because it knows which account the access key belongs to.
    pub fn parse(path: &str, headers: &HeaderMap, body: &[u8], at: Time) -> Self {
        let header = |name: &str| headers.get(name).and_then(|value| value.to_str().ok());
        let scope =
            header("authorization").and_then(|value| value.split_once("Credential=")).map_or("", |(_, scope)| scope);
        let scope = |index: usize| scope.split('/').nth(index).unwrap_or_default().to_owned();
        let (action, input, content_type) = match header("x-amz-target") {
            Some(target) => {
                let action = target.rsplit('.').next().unwrap().to_owned();
                (action, serde_json::from_slice(body).unwrap_or_default(), header("content-type").map(Into::into))
            }
            // In the REST protocol, the path says which call it is.
            None if path != "/" => (
                path.trim_start_matches('/').to_owned(),
                serde_json::from_slice(body).unwrap_or_default(),
                Some("application/json".into()),
            ),
            None => {
                let input: Value =
                    form_urlencoded::parse(body).map(|(key, value)| (key.into_owned(), json!(value))).collect();
                (input["Action"].as_str().unwrap_or_default().to_owned(), input, None)
            }
        };
        Self {
            at,
            service: scope(3),
            action,
            key: scope(0),
            place: Place { account: String::new(), region: scope(2) },
            input,
            content_type,
        }
    }

    pub fn text(&self, key: &str) -> &str {
        self.input[key].as_str().unwrap_or_default()
    }

    pub fn token(&self) -> Option<String> {
        ["NextToken", "nextToken", "PageToken"].into_iter().find_map(|key| self.input[key].as_str()).map(Into::into)
    }

    /// The list of strings in a field of a JSON request.
    pub fn texts(&self, key: &str) -> Vec<String> {
        serde_json::from_value(self.input[key].clone()).unwrap_or_default()
    }

    /// Whether the request names this anywhere.
    pub fn mentions(&self, name: &str) -> bool {
        self.input.to_string().contains(name)
    }

    /// The status, the content type and the body.
    pub fn answer(&self, served: Served) -> (u16, String, String) {
        let status = match served.as_ref().err().map(|refusal| refusal.code.as_str()) {
            None => 200,
            Some("InternalFailure") => 500,
            Some("AccessDenied") => 403,
            Some("StackSetNotFoundException" | "OperationNotFoundException") => 404,
            Some(_) => 400,
        };
        let action = &self.action;
        let document = match (served, &self.content_type) {
            (Ok(output), Some(_)) => output,
            (Ok(output), None) => json!({format!("{action}Response"): {format!("{action}Result"): output}}),
            (Err(Refusal { code, message }), Some(_)) => json!({"__type": code, "message": message}),
            (Err(Refusal { code, message }), None) => {
                json!({"ErrorResponse": {"Error": {"Code": code, "Message": message}}})
            }
        };
        match &self.content_type {
            Some(content_type) => (status, content_type.clone(), without_nulls(document).to_string()),
            None => (status, "text/xml".into(), xml(&document)),
        }
    }
}

fn without_nulls(value: Value) -> Value {
    match value {
        Value::Object(fields) => {
            fields.into_iter().filter(|(_, v)| !v.is_null()).map(|(k, v)| (k, without_nulls(v))).collect()
        }
        Value::Array(items) => items.into_iter().map(without_nulls).collect(),
        other => other,
    }
}

fn xml(value: &Value) -> String {
    let element = |mut all: String, (name, value): (&str, &Value)| {
        if !value.is_null() {
            write!(all, "<{name}>{}</{name}>", xml(value)).unwrap();
        }
        all
    };
    match value {
        Value::Object(fields) => fields.iter().map(|(name, value)| (name.as_str(), value)).fold(String::new(), element),
        Value::Array(items) => items.iter().map(|item| ("member", item)).fold(String::new(), element),
        Value::String(text) => text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;"),
        other => other.to_string(),
    }
}

/// A time in the JSON protocols.
pub fn epoch(time: impl Into<Option<Time>>) -> Option<f64> {
    time.into().map(|time| time.millis() as f64 / 1000.0)
}

/// Reads a time in the JSON protocols.
pub fn from_epoch(seconds: &Value) -> Option<Time> {
    seconds.as_f64().map(|seconds| Time::from_millis((seconds * 1000.0) as i64))
}

pub fn listing<T>(name: &str, page: Page<T>, show: impl FnMut(T) -> Value) -> Served {
    Ok(json!({name: page.items.into_iter().map(show).collect::<Value>(), "NextToken": page.next}))
}

/// Like [`listing`], for the services whose field names begin with a small letter.
pub fn camel_case_listing<T>(name: &str, page: Page<T>, show: impl FnMut(T) -> Value) -> Served {
    Ok(json!({name: page.items.into_iter().map(show).collect::<Value>(), "nextToken": page.next}))
}
