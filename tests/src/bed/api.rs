//! Plain, blocking calls to an emulator, as an account's root.

use std::sync::LazyLock;

use serde_json::{Value, json};
use tokio::runtime::Runtime;

use crate::world::REGION;

static RUNTIME: LazyLock<Runtime> = LazyLock::new(|| Runtime::new().unwrap());

/// An HTTP client without a proxy, and without a connection pool, whose runtime may have ended.
pub fn http() -> &'static reqwest::Client {
    static CLIENT: LazyLock<reqwest::Client> =
        LazyLock::new(|| reqwest::Client::builder().no_proxy().pool_max_idle_per_host(0).build().unwrap());
    &CLIENT
}

/// The text of the first XML element with this name.
pub fn element<'a>(xml: &'a str, name: &str) -> Option<&'a str> {
    Some(xml.split_once(&format!("<{name}>"))?.1.split_once(&format!("</{name}>"))?.0)
}

#[derive(Clone, Debug)]
pub struct Api {
    pub url: String,
    pub account: String,
}

impl Api {
    pub fn new(url: &str, account: &str) -> Self {
        Self { url: url.into(), account: account.into() }
    }

    fn send(&self, service: &str, path: &str, headers: &[(&str, &str)], body: String) -> String {
        let scope = format!("Credential={}/20260101/{REGION}/{service}/aws4_request", self.account);
        let request = http()
            .post(format!("{}{path}", self.url))
            .header("authorization", format!("AWS4-HMAC-SHA256 {scope}, SignedHeaders=host, Signature=0"));
        let request = headers.iter().fold(request, |request, (name, value)| request.header(*name, *value)).body(body);
        RUNTIME.block_on(async {
            let answer = request.send().await.unwrap();
            let (status, text) = (answer.status(), answer.text().await.unwrap());
            assert!(status.is_success(), "{service} {headers:?}: {status} {text}");
            text
        })
    }

    pub fn json(&self, service: &str, action: &str, input: Value) -> Value {
        let prefix = match service {
            "dynamodb" => "DynamoDB_20120810",
            "events" => "AWSEvents",
            "logs" => "Logs_20140328",
            "sqs" => "AmazonSQS",
            "states" => "AWSStepFunctions",
            _ => panic!("no JSON protocol is known for {service}"),
        };
        let headers = [("content-type", "application/x-amz-json-1.0"), ("x-amz-target", &format!("{prefix}.{action}"))];
        serde_json::from_str(&self.send(service, "/", &headers, input.to_string())).unwrap_or_default()
    }

    pub fn query(&self, service: &str, action: &str, parameters: &[(&str, &str)]) -> String {
        let body = form_urlencoded::Serializer::new(String::new())
            .append_pair("Action", action)
            .extend_pairs(parameters)
            .finish();
        self.send(service, "/", &[("content-type", "application/x-www-form-urlencoded")], body)
    }

    pub fn invoke(&self, function: &str, payload: &Value) -> Value {
        let answer =
            self.send("lambda", &format!("/2015-03-31/functions/{function}/invocations"), &[], payload.to_string());
        serde_json::from_str(&answer).unwrap_or_default()
    }

    /// The URL and the ARN of a new queue that anybody may send to.
    pub fn create_queue(&self, name: &str) -> (String, String) {
        let arn = format!("arn:aws:sqs:{REGION}:{}:{name}", self.account);
        let policy =
            json!({"Statement": [{"Effect": "Allow", "Principal": "*", "Action": "sqs:SendMessage", "Resource": arn}]});
        self.json("sqs", "CreateQueue", json!({"QueueName": name, "Attributes": {"Policy": policy.to_string()}}));
        (self.queue_url(name), arn)
    }

    pub fn queue_url(&self, name: &str) -> String {
        self.json("sqs", "GetQueueUrl", json!({"QueueName": name}))["QueueUrl"].as_str().unwrap().into()
    }

    /// Takes the bodies of the messages that wait.
    pub fn drain(&self, queue: &str) -> Vec<String> {
        let mut bodies = Vec::new();
        loop {
            let input = json!({"QueueUrl": queue, "MaxNumberOfMessages": 10, "VisibilityTimeout": 40_000});
            let answer = self.json("sqs", "ReceiveMessage", input);
            let Some(messages) = answer["Messages"].as_array().filter(|messages| !messages.is_empty()) else {
                return bodies;
            };
            bodies.extend(messages.iter().map(|message| message["Body"].as_str().unwrap().to_owned()));
        }
    }
}
