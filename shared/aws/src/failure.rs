//! Sorts the SDK's errors by whether trying again can help.

use std::error::Error as StdError;

use aws_credential_types::provider::error::CredentialsError;
use aws_runtime::retries::classifiers::THROTTLING_ERRORS;
use aws_smithy_runtime_api::client::orchestrator::HttpResponse;
use aws_smithy_runtime_api::client::result::SdkError;
use aws_smithy_types::error::metadata::ProvideErrorMetadata;
use deploywatch_core::{ErrorCode, Fault, ReadError};
use deploywatch_engine::{Error, Read};

const TEMPORARY: [&str; 7] = [
    "InternalFailure",
    "InternalError",
    "ServiceUnavailable",
    "RequestTimeout",
    "RequestTimeoutException",
    "InvalidNextTokenException",
    "IDPCommunicationError",
];

/// Converts the result of an SDK call. `action` is the call's IAM action, which errors name.
pub trait Called<T>: Sized {
    /// Returns `None` if `absent`, given the error's code and message, says that the resource does not exist.
    fn unless(self, action: &str, absent: impl Fn(&str, &str) -> bool) -> Read<Option<T>>;

    /// For a call that lists a resource's parts. If the resource has just been deleted, the error is temporary, because
    /// the next look finds it absent.
    fn of_owner(self, action: &str, absent: impl Fn(&str, &str) -> bool) -> Read<T> {
        self.unless(action, absent)?
            .ok_or_else(|| ReadError::new(Fault::Transient, action, "the resource was deleted while it was being read"))
    }

    fn read(self, action: &str) -> Read<T> {
        self.of_owner(action, |_, _| false)
    }

    /// For calls to the service's own table, queues and channels.
    fn done(self, action: &str) -> Result<T, Error> {
        self.read(action).map_err(|error| plumbing(&error))
    }
}

impl<T, E: ProvideErrorMetadata + StdError + 'static> Called<T> for Result<T, SdkError<E, HttpResponse>> {
    fn unless(self, action: &str, absent: impl Fn(&str, &str) -> bool) -> Read<Option<T>> {
        match self {
            Ok(output) => Ok(Some(output)),
            Err(error) if error.code().is_some_and(|code| absent(code, error.message().unwrap_or_default())) => {
                Ok(None)
            }
            Err(error) => Err(classify(action, &error)),
        }
    }
}

pub fn plumbing(error: &ReadError) -> Error {
    if error.fault.is_temporary() { Error::Unavailable(error.to_string()) } else { Error::Refused(error.to_string()) }
}

fn classify<E: ProvideErrorMetadata + StdError + 'static>(
    action: &str,
    error: &SdkError<E, HttpResponse>,
) -> ReadError {
    let response = match error {
        SdkError::ServiceError(service) => service.raw(),
        // The body of a server error can be a web page. Its status says more than the parser's complaint.
        SdkError::ResponseError(unparsed) if unparsed.raw().status().is_server_error() => unparsed.raw(),
        _ => return unanswered(action, error),
    };
    let (code, status) = (error.code().unwrap_or_default(), response.status().as_u16());
    let fault = match status {
        _ if status == 429 || THROTTLING_ERRORS.contains(&code) => Fault::Throttled,
        _ if code == "OrganizationAccessDeniedException" => Fault::OrganizationDenied,
        400..500 if status != 408 && !TEMPORARY.contains(&code) => Fault::Refused,
        // This includes a successful response whose body was cut short.
        _ => Fault::Transient,
    };
    let code = if code.is_empty() { format!("HTTP {status}") } else { code.into() };
    ReadError::from_aws(fault, action, ErrorCode::OfCall(code), error.message())
}

/// Classifies a call that got no response, because of the network or the credentials.
fn unanswered<E: StdError + 'static>(action: &str, error: &SdkError<E, HttpResponse>) -> ReadError {
    // Only `Display` is used, because the `Debug` output of these errors holds whole responses.
    let chain: Vec<&(dyn StdError + 'static)> =
        std::iter::successors(error.source(), |&cause| cause.source()).collect();
    let mut words: Vec<String> = chain.iter().map(ToString::to_string).filter(|word| word != "other").collect();
    words.dedup();
    let message = if words.is_empty() { error.to_string() } else { words.join(": ") };
    // The SDK gives a refusal by STS only as a text dump of its fields, so the code and message are taken from that.
    let dumped = |field: &str| Some(message.split_once(&format!("{field}: \""))?.1.split_once('"')?.0);
    let refusal = dumped("code").zip(dumped("message"));
    let said = refusal.map_or(message.clone(), |(code, words)| format!("{code}: {words}"));
    let credentials = chain.iter().filter_map(|cause| cause.downcast_ref::<CredentialsError>()).next_back();
    let temporary = ["dispatch failure", "timed out", "timeout"].iter().chain(THROTTLING_ERRORS).chain(&TEMPORARY);
    let fault = match (credentials, error) {
        (Some(CredentialsError::ProviderTimedOut(_)), _) => Fault::Transient,
        (Some(CredentialsError::ProviderError(_)), _) if temporary.clone().any(|word| said.contains(word)) => {
            Fault::Transient
        }
        (Some(_), _) | (_, SdkError::ConstructionFailure(_)) => Fault::Refused,
        (_, SdkError::DispatchFailure(failure)) if failure.is_user() || said.contains("no auth scheme") => {
            Fault::Refused
        }
        _ => Fault::Transient,
    };
    match refusal {
        Some((code, words)) => ReadError::from_aws(fault, action, ErrorCode::OfCredentials(code.into()), Some(words)),
        None => ReadError::new(fault, action, &message),
    }
}
