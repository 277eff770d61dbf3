//! Points from a custom resource that hangs or has failed to its *handler*, the function or topic in its `ServiceToken`.

use crate::model::{Arn, Cause, Logs};

/// How CloudFormation's reason begins if the handler did answer.
const ANSWERED: &str = "Received response status";

/// The handler in words, and a function's default log group.
fn handler(token: &str) -> Option<(String, Option<Logs>)> {
    let Arn { service, region, resource, .. } = Arn::parse(token)?;
    // The name goes into a remedy, which messages show as deploywatch's own words.
    let is_plain = |name: &&str| name.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c));
    match service {
        "lambda" => {
            let name = resource.strip_prefix("function:")?.split(':').next().filter(is_plain)?;
            let logs = Logs::new(Some(region), format!("/aws/lambda/{name}"), None);
            Some((format!("the function {name}"), Some(logs)))
        }
        "sns" => Some(resource).filter(is_plain).map(|name| (format!("the subscriber of the topic {name}"), None)),
        _ => None,
    }
}

/// Adds the handler, its logs and advice to a custom resource's cause.
pub(super) fn with_handler(cause: Cause, token: Option<&str>) -> Cause {
    let (name, logs) = token.and_then(handler).unwrap_or(("the custom resource's handler".into(), None));
    let advice = match cause.message.starts_with(ANSWERED) {
        true => format!("Read the logs of {name}, which reported this failure"),
        false => format!(
            "Read the logs of {name}. It must send its result to the request's response URL, also after an error, and in a \
             VPC needs a route to S3 for that"
        ),
    };
    let remedy = cause.remedy.iter().chain([&advice]).map(String::as_str).collect::<Vec<_>>().join(". ");
    Cause { remedy: Some(remedy), logs, ..cause }
}

/// The finding about a custom resource that is still running.
pub(super) fn unanswered(place: &str, token: Option<&str>) -> Cause {
    with_handler(Cause::new(place, None, "the custom resource has not answered yet"), token)
}
