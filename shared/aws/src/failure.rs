//! Sorts the SDK's errors by whether trying again can help.

use std::error::Error as StdError;

use aws_credential_types::provider::error::CredentialsError;
use aws_runtime::retries::classifiers::THROTTLING_ERRORS;
use aws_smithy_runtime_api::client::orchestrator::HttpResponse;
use aws_smithy_runtime_api::client::result::SdkError;
use aws_smithy_types::error::metadata::ProvideErrorMetadata;
use deploywatch_core::{Fault, ReadError};
use deploywatch_engine::{Error, Read};

const PASSING: [&str; 7] = [
    "InternalFailure",
    "InternalError",
    "ServiceUnavailable",
    "RequestTimeout",
    "RequestTimeoutException",
    "InvalidNextTokenException",
    "IDPCommunicationError",
];

/// A call's result, to be judged under the name of its IAM action.
pub trait Called<T>: Sized {
    /// `None` if the error is one that `absent` accepts, given its code and message.
    fn unless(self, action: &str, absent: impl Fn(&str, &str) -> bool) -> Read<Option<T>>;

    /// For a list that belongs to something: if that has just gone, the next look will say so.
    fn of_owner(self, action: &str, absent: impl Fn(&str, &str) -> bool) -> Read<T> {
        self.unless(action, absent)?
            .ok_or_else(|| ReadError::new(Fault::Transient, action, "what was being read has gone"))
    }

    fn read(self, action: &str) -> Read<T> {
        self.of_owner(action, |_, _| false)
    }

    /// For the service's own plumbing.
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
    if error.fault.passes() { Error::Unavailable(error.to_string()) } else { Error::Refused(error.to_string()) }
}

fn classify<E: ProvideErrorMetadata + StdError + 'static>(
    action: &str,
    error: &SdkError<E, HttpResponse>,
) -> ReadError {
    let SdkError::ServiceError(service) = error else { return unanswered(action, error) };
    let (code, status) = (error.code().unwrap_or_default(), service.raw().status().as_u16());
    let fault = match status {
        _ if status == 429 || THROTTLING_ERRORS.contains(&code) => Fault::Throttled,
        _ if code == "OrganizationAccessDeniedException" => Fault::OrganizationDenied,
        400..500 if status != 408 && !PASSING.contains(&code) => Fault::Refused,
        // Also a success whose body was cut short.
        _ => Fault::Transient,
    };
    let code = if code.is_empty() { format!("HTTP {status}") } else { code.into() };
    ReadError::new(fault, action, &error.message().map_or(code.clone(), |message| format!("{code}: {message}")))
}

/// The call never got an answer: the network, or the credentials.
fn unanswered<E: StdError + 'static>(action: &str, error: &SdkError<E, HttpResponse>) -> ReadError {
    // Only `Display`: the `Debug` of these errors holds whole responses.
    let chain: Vec<&(dyn StdError + 'static)> =
        std::iter::successors(error.source(), |&cause| cause.source()).collect();
    let mut words: Vec<String> = chain.iter().map(ToString::to_string).filter(|word| word != "other").collect();
    words.dedup();
    let message = if words.is_empty() { error.to_string() } else { words.join(": ") };
    // A refusal by STS arrives only as a dump of its fields.
    let dumped = |field: &str| Some(message.split_once(&format!("{field}: \""))?.1.split_once('"')?.0);
    let message = dumped("code")
        .zip(dumped("message"))
        .map_or(message.clone(), |(code, words)| format!("no credentials: {code}: {words}"));
    let credentials = chain.iter().filter_map(|cause| cause.downcast_ref::<CredentialsError>()).next_back();
    let passing = ["dispatch failure", "timed out", "timeout"].iter().chain(THROTTLING_ERRORS).chain(&PASSING);
    let fault = match (credentials, error) {
        (Some(CredentialsError::ProviderTimedOut(_)), _) => Fault::Transient,
        (Some(CredentialsError::ProviderError(_)), _) if passing.clone().any(|word| message.contains(word)) => {
            Fault::Transient
        }
        (Some(_), _) | (_, SdkError::ConstructionFailure(_)) => Fault::Refused,
        (_, SdkError::DispatchFailure(failure)) if failure.is_user() || message.contains("no auth scheme") => {
            Fault::Refused
        }
        _ => Fault::Transient,
    };
    ReadError::new(fault, action, &message)
}
