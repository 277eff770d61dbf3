//! CloudFormation's response URLs.

use std::time::Duration;

use deploywatch_core::waiter::Answer;
use deploywatch_core::{Place, prose, text};
use deploywatch_engine::Error;
use reqwest::header::CONTENT_TYPE;
use reqwest::redirect::Policy;
use reqwest::{StatusCode, Url};
use serde::{Deserialize, Serialize};
use serde_json::json;

/// CloudFormation ignores a longer response.
const BODY_LIMIT: usize = 4096;
const ATTEMPTS: u32 = 4;
const ATTEMPT: Duration = Duration::from_secs(5);

/// The only origins that a response is sent to, so that a caller cannot make the service call another host.
#[derive(Clone, Debug)]
pub struct Origins(Vec<String>);

impl Origins {
    /// Allows CloudFormation's response bucket in this region, under each of its S3 host names, and `extra`.
    pub fn new(home: &Place, extra: Option<&str>) -> Self {
        let region = &home.region;
        let bucket = format!("https://cloudformation-custom-resource-response-{}", region.replace('-', ""));
        let domain = home.url_suffix();
        let hosts = ["s3".into(), format!("s3.{region}"), format!("s3-{region}"), format!("s3.dualstack.{region}")];
        let own = hosts.into_iter().map(|s3: String| format!("{bucket}.{s3}.{domain}"));
        Self(own.chain(extra.map(|origin| origin.trim_end_matches('/').into())).collect())
    }

    pub fn check(&self, url: &str) -> Result<Url, Error> {
        let url = Url::parse(url).ok().filter(|url| self.0.contains(&url.origin().ascii_serialization()));
        url.ok_or_else(|| Error::Refused("the response URL is not one of CloudFormation's own".into()))
    }
}

/// Which request is being answered, and where.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Reply {
    pub url: String,
    pub stack_id: String,
    pub request_id: String,
    pub logical_id: String,
    /// The custom resource's physical id. It never changes, because a new one would make CloudFormation delete the old.
    pub physical_id: String,
}

#[derive(Clone, Debug, Default)]
pub struct Response {
    pub success: bool,
    pub reason: String,
    /// For `Fn::GetAtt`, the most useful first.
    pub data: Vec<(String, String)>,
}

impl Response {
    pub fn of(answer: &Answer) -> Self {
        let report = &answer.report;
        let basic = [
            ("State", report.state.to_string()),
            ("Id", report.id.clone()),
            ("Operation", report.operation.to_string()),
            ("Summary", text::cut(&text::line(&report.summary), 200).into()),
        ];
        let records = report.details.records.iter().zip(1..).flat_map(|(record, number)| {
            [
                (format!("Record{number}Name"), record.name.clone()),
                (format!("Record{number}Value"), record.value.clone()),
            ]
        });
        let outputs = report.details.outputs.iter().map(|(key, value)| (format!("Outputs.{key}"), value.clone()));
        let data = basic.into_iter().map(|(key, value)| (key.into(), value)).chain(records).chain(outputs).collect();
        Self { success: answer.exit.is_pass(), reason: prose::sentence(report), data }
    }

    pub fn failure(reason: &str) -> Self {
        Self { success: false, reason: text::line(reason), data: Vec::new() }
    }
}

impl Reply {
    /// The response body. If it is too long, attributes are dropped from the end, and then the reason is shortened.
    pub fn body(&self, response: &Response) -> String {
        let mut data = if response.success { response.data.as_slice() } else { &[] };
        let mut room = if response.success { 200 } else { BODY_LIMIT };
        loop {
            let body = json!({
                "Status": if response.success { "SUCCESS" } else { "FAILED" },
                "Reason": text::cut(&response.reason, room),
                "PhysicalResourceId": self.physical_id,
                "StackId": self.stack_id,
                "RequestId": self.request_id,
                "LogicalResourceId": self.logical_id,
                "Data": data.iter().map(|(key, value)| (key.clone(), json!(value))).collect::<serde_json::Map<_, _>>(),
            });
            let body = body.to_string();
            match data.split_last() {
                _ if body.len() <= BODY_LIMIT || room == 0 => return body,
                Some((_, rest)) => data = rest,
                None => room = room * 3 / 4,
            }
        }
    }

    pub async fn send(&self, origins: &Origins, response: &Response) -> Result<(), Error> {
        let url = origins.check(&self.url)?;
        let failed = |why: String| Error::Unavailable(format!("the response to CloudFormation failed: {why}"));
        let client = reqwest::Client::builder().redirect(Policy::none()).timeout(ATTEMPT).build();
        let client = client.map_err(|error| failed(error.to_string()))?;
        let mut attempt = 1;
        loop {
            // The URL is presigned for an empty content type, so none may be sent.
            let why = match client.put(url.clone()).header(CONTENT_TYPE, "").body(self.body(response)).send().await {
                Ok(answer) if answer.status().is_success() => return Ok(()),
                // S3 answers 403 for a URL that has expired. Its other client errors, such as `RequestTimeout`, can pass.
                Ok(answer) if matches!(answer.status(), StatusCode::FORBIDDEN | StatusCode::NOT_FOUND) => {
                    return Err(Error::Refused(format!("the response URL was refused: {}", answer.status())));
                }
                Ok(answer) => answer.status().to_string(),
                Err(error) => error.without_url().to_string(),
            };
            if attempt == ATTEMPTS {
                return Err(failed(why));
            }
            tokio::time::sleep(Duration::from_millis(250) * attempt).await;
            attempt += 1;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_isolated_partition_has_its_own_domain() {
        for (region, domain) in [
            ("us-iso-east-1", "c2s.ic.gov"),
            ("us-isob-east-1", "sc2s.sgov.gov"),
            ("eu-isoe-west-1", "cloud.adc-e.uk"),
            ("us-isof-south-1", "csp.hci.ic.gov"),
        ] {
            let origins = Origins::new(&Place::new("111122223333", region).unwrap(), None);
            let host =
                format!("https://cloudformation-custom-resource-response-{}.s3.{region}", region.replace('-', ""));
            assert!(origins.check(&format!("{host}.{domain}/a")).is_ok(), "{region}");
            assert!(origins.check(&format!("{host}.amazonaws.com/a")).is_err(), "{region}");
        }
    }

    #[test]
    fn only_cloudformations_own_hosts_are_answered() {
        let origins = Origins::new(&Place::new("111122223333", "eu-west-1").unwrap(), None);
        let own = "cloudformation-custom-resource-response-euwest1.s3.eu-west-1.amazonaws.com";
        assert!(origins.check(&format!("https://{own}/a?signature=1")).is_ok());
        for url in [
            format!("http://{own}/a"),
            format!("https://{own}:8443/a"),
            format!("https://{own}.example.com/a"),
            format!("https://{own}@example.com/a"),
            "https://cloudformation-custom-resource-response-other.s3.amazonaws.com/a".into(),
            "no URL".into(),
        ] {
            assert!(origins.check(&url).is_err(), "{url}");
        }
    }
}
