//! URLs of pages in the AWS console.

use crate::model::{Logs, Place, Report};

/// The console's page of a service in a region, without its fragment. Some partitions have no public console.
pub(crate) fn console(region: &str, service: &str) -> Option<String> {
    let region = Place::region(region).ok()?;
    let host = match (Place { account: String::new(), region: region.clone() }).partition() {
        "aws" => format!("{region}.console.aws.amazon.com"),
        "aws-cn" => "console.amazonaws.cn".into(),
        "aws-us-gov" => "console.amazonaws-us-gov.com".into(),
        _ => return None,
    };
    Some(format!("https://{host}/{service}/home?region={region}"))
}

/// `text`, escaped for use in a URL.
pub fn encoded(text: &str) -> String {
    const ESCAPED: &percent_encoding::AsciiSet = &percent_encoding::NON_ALPHANUMERIC.remove(b'-');
    percent_encoding::utf8_percent_encode(text, ESCAPED).to_string()
}

/// The URL of the resource in the AWS console.
pub fn console_link(report: &Report) -> Option<String> {
    report.started_at?;
    if report.console_url.is_some() {
        return report.console_url.clone();
    }
    let (service, page) = (report.kind.spec().console_page)(report)?;
    Some(format!("{}#/{page}", console(&report.region, service)?))
}

/// AWS's id of the report's resource, or else its name, escaped for use in a URL.
pub fn encoded_identifier(report: &Report) -> String {
    encoded(report.details.identifier.as_ref().unwrap_or(&report.target))
}

impl Logs {
    /// Whoever writes a task definition chooses `region`, so it is dropped unless it is one.
    pub(crate) fn new(region: Option<&str>, group: String, stream: Option<String>) -> Self {
        let url = region.and_then(|region| logs(region, &group, stream.as_deref()));
        Self { group, stream, region: region.and_then(|region| Place::region(region).ok()), url }
    }
}

/// The page of a log group, or of one of its streams.
fn logs(region: &str, group: &str, stream: Option<&str>) -> Option<String> {
    // The CloudWatch console wants each name escaped twice, the second time with `$` in place of `%`.
    let name = |name: &str| encoded(name).replace('%', "$25");
    let stream = stream.map(|stream| format!("/log-events/{}", name(stream))).unwrap_or_default();
    Some(format!("{}#logsV2:log-groups/log-group/{}{stream}", console(region, "cloudwatch")?, name(group)))
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_link_to_logs_stays_in_the_console() {
        assert_eq!(
            super::logs("eu-west-1", "/ecs/web", Some("ecs/app/0a1b")).unwrap(),
            "https://eu-west-1.console.aws.amazon.com/cloudwatch/home?region=eu-west-1\
             #logsV2:log-groups/log-group/$252Fecs$252Fweb/log-events/ecs$252Fapp$252F0a1b"
        );
        // Whoever writes the task definition chooses the region.
        assert_eq!(super::logs("evil.example/", "/ecs/web", None), None);
    }
}
