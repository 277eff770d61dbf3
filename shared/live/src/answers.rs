//! Cloud Control errors that mean something other than a failed call.

use deploywatch_core::kinds::Target;
use deploywatch_core::{Kind, ReadError};

/// Whether a `GetResource` error says that the resource with this identifier does not exist.
///
/// Some read handlers report that as a general failure. They do the same when something else is missing, such as a role
/// or a key, so the message must name this identifier as what is missing.
pub(crate) fn is_absence(code: &str, message: &str, identifier: &str) -> bool {
    const QUOTES: [char; 5] = ['\'', '"', '`', '[', ']'];
    let names_it = |(start, _): (usize, &str)| {
        let (before, rest) = message.split_at(start);
        let after = rest.trim_start_matches(identifier).trim_start_matches(QUOTES);
        let is_whole = before.chars().next_back().is_none_or(|c| c == ' ' || QUOTES.contains(&c));
        is_whole && [" not found", " was not found", " does not exist"].iter().any(|phrase| after.starts_with(phrase))
    };
    match code {
        "ResourceNotFoundException" | "ResourceNotFound" => true,
        "HandlerFailureException" => !identifier.is_empty() && message.match_indices(identifier).any(names_it),
        _ => false,
    }
}

/// The token of the request that a `ClientTokenConflictException` names as the holder of a client token.
pub(crate) fn request_holding_token(error: &ReadError) -> Option<String> {
    let (_, rest) =
        error.message.rsplit_once("RequestToken").filter(|_| error.has_code("ClientTokenConflictException"))?;
    let token = rest.trim_start_matches([' ', ':']).split([' ', '.', ',', ')']).next()?;
    Some(Target::parse(Kind::Request, token).ok()?.name)
}

#[cfg(test)]
mod tests {
    use deploywatch_core::Fault;

    use super::*;

    #[test]
    fn a_handler_failure_is_absence_only_if_it_says_so_of_this_identifier() {
        for (message, absent) in [
            ("Resource of type 'AWS::Logs::LogGroup' with identifier 'app-logs' was not found.", true),
            ("Log group app-logs not found", true),
            ("The group [app-logs] does not exist", true),
            ("The key alias/app-logs was not found", false),
            ("Log group app-logs-2 not found", false),
            ("Cannot read app-logs: the role deployer was not found", false),
            ("not found", false),
        ] {
            assert_eq!(is_absence("HandlerFailureException", message, "app-logs"), absent, "{message}");
        }
        assert!(!is_absence("AccessDeniedException", "app-logs not found", "app-logs"));
    }

    #[test]
    fn only_a_token_conflict_names_our_request() {
        let holder = |code: &str, message| {
            let code = deploywatch_core::ErrorCode::OfCall(code.into());
            request_holding_token(&ReadError::from_aws(Fault::Refused, "any", code, Some(message)))
        };
        let conflict = "ClientToken a is already associated with an existing operation with RequestToken 5b7e-1.";
        assert_eq!(holder("ClientTokenConflictException", conflict).as_deref(), Some("5b7e-1"));
        assert_eq!(holder("ConcurrentOperationException", "an operation with RequestToken 5b7e-1 is running"), None);
        assert_eq!(holder("ClientTokenConflictException", "it is in use"), None);
    }
}
