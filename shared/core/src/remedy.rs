//! One line of advice for each failure code that we know.

const BY_CODE: &[(&str, &str)] = &[
    // AWS Config
    ("NoAvailableConfigurationRecorderException", "Turn on a configuration recorder in that account"),
    ("InsufficientPermissionsException", "Let Config's service-linked role read the template and the delivery bucket"),
    ("MaxNumberOfConfigRulesExceededException", "Remove Config rules from that account, or raise its quota"),
    ("MaxNumberOfConformancePacksExceededException", "Remove a conformance pack from that account"),
    ("ConformancePackTemplateValidationException", "Correct the pack's template"),
    ("InvalidParameterValueException", "Correct the input parameter that the message names"),
    // ACM
    ("NO_AVAILABLE_CONTACTS", "No mailbox answered: mend the domain's MX records, or validate by DNS"),
    ("ADDITIONAL_VERIFICATION_REQUIRED", "ACM's fraud check stopped the request: open a support case"),
    ("DOMAIN_NOT_ALLOWED", "A name is listed as unsafe on VirusTotal: have it cleared, then request again"),
    ("INVALID_PUBLIC_DOMAIN", "Check each name's top-level domain, then request again"),
    (
        "CAA_ERROR",
        "Allow amazon.com in the domain's CAA records (issuewild for wildcards), then request or renew again",
    ),
    ("DOMAIN_VALIDATION_DENIED", "Agree the request with whoever receives the validation mail, then request again"),
    ("PCA_LIMIT_EXCEEDED", "Raise the private CA's quota, then request again"),
    ("PCA_INVALID_ARN", "Correct the private CA's ARN"),
    ("PCA_INVALID_STATE", "Make the private CA active, then request again"),
    ("PCA_REQUEST_FAILED", "Look up the private CA's IssueCertificate call in CloudTrail"),
    ("PCA_NAME_CONSTRAINTS_VALIDATION", "Ask only for names that the private CA's constraints allow"),
    ("PCA_RESOURCE_NOT_FOUND", "Check that the private CA exists and is shared with this account"),
    ("PCA_INVALID_ARGS", "Check the key algorithm and the names against the private CA's settings"),
    ("PCA_INVALID_DURATION", "Renew the private CA's own certificate, which expires too soon"),
    ("PCA_ACCESS_DENIED", "Give ACM permission to issue from the private CA"),
    ("SLR_NOT_FOUND", "Create ACM's service-linked role"),
    ("OTHER", "Check the names for typing errors, then request again"),
    ("VALIDATION_TIMED_OUT", "Request again, and publish the validation records within 72 hours"),
    ("VALIDATION_UPDATE_FAILED", "Ask for DNS validation again, and publish the new records"),
    ("REVOKED", "Request a new certificate"),
    ("EXPIRED", "Request or import a new certificate"),
    ("INACTIVE", "Request a new certificate"),
    // Stack sets
    (
        "RoleProvisioningFailed",
        "Look for a service control policy or an IAM quota that keeps StackSets from making its role",
    ),
    // Resource handlers, behind stacks and Cloud Control
    ("AccessDenied", "Grant the deploying role the action that the message names"),
    ("AlreadyExists", "Choose another name, or import the resource that has it"),
    ("GeneralServiceException", "Read the service's message; look the call up in CloudTrail if it says too little"),
    ("InternalFailure", "Try again; open a support case if it recurs"),
    ("InvalidCredentials", "Deploy with credentials that outlast the operation"),
    ("InvalidRequest", "Correct the property that the message names"),
    ("NetworkFailure", "Try again"),
    ("NotFound", "Something that the resource needs is gone: check for changes made outside the deploy"),
    ("NotStabilized", "The resource never became ready: look at its own events and logs"),
    ("NotUpdatable", "That property cannot change in place: replace the resource"),
    ("ResourceConflict", "Another operation holds the resource: try again when it has ended"),
    ("ServiceInternalError", "Try again; open a support case if it recurs"),
    ("ServiceLimitExceeded", "Raise the quota in Service Quotas, or remove unused resources"),
    ("ServiceTimeout", "Try again"),
    ("Throttling", "Try again, with fewer operations at once"),
    ("UnauthorizedTaggingOperation", "Grant the deploying role the service's tagging actions"),
    ("HOOK_COMPLETE_FAILED", "Change the resource to meet the hook's rule"),
    ("HOOK_FAILED", "The hook itself broke: tell its owner"),
    ("VALIDATION_ERROR", "Correct the template where the message points"),
];

/// For the many reasons that carry no code: a phrase, and the code whose advice fits.
const BY_PHRASE: &[(&str, &str)] = &[
    ("already exists", "AlreadyExists"),
    ("is not authorized to perform", "AccessDenied"),
    ("limit reached", "ServiceLimitExceeded"),
    ("limit exceeded", "ServiceLimitExceeded"),
    ("rate exceeded", "Throttling"),
    ("nosuchconfigurationrecorder", "NoAvailableConfigurationRecorderException"),
    ("noavailableconfigurationrecorder", "NoAvailableConfigurationRecorderException"),
];

fn by_code(code: &str) -> Option<&'static str> {
    BY_CODE.iter().find(|(known, _)| *known == code).map(|(_, remedy)| *remedy)
}

pub fn find(code: Option<&str>, message: &str) -> Option<&'static str> {
    code.and_then(by_code).or_else(|| {
        let message = message.to_lowercase();
        BY_PHRASE.iter().find(|(phrase, _)| message.contains(phrase)).and_then(|(_, code)| by_code(code))
    })
}

/// The code that CloudFormation writes into a resource's status reason.
pub(crate) fn code_in(message: &str) -> Option<&str> {
    ["HandlerErrorCode: ", "Error Code: "].into_iter().find_map(|label| {
        let (_, rest) = message.rsplit_once(label)?;
        rest.split(|c: char| !c.is_ascii_alphanumeric() && c != '.').next().filter(|code| !code.is_empty())
    })
}

#[cfg(test)]
mod tests {
    use crate::Cause;

    #[test]
    fn a_handlers_code_is_found_in_its_reason() {
        let reason = "Resource handler returned message: \"no\" (RequestToken: 1, HandlerErrorCode: NotUpdatable)";
        let cause = Cause::new("Queue", None, reason);
        assert_eq!(cause.code.as_deref(), Some("NotUpdatable"));
        assert!(cause.remedy.unwrap().contains("replace"));
    }

    #[test]
    fn every_phrase_leads_to_a_remedy() {
        for (phrase, _) in super::BY_PHRASE {
            assert!(super::find(None, &phrase.to_uppercase()).is_some(), "{phrase}");
        }
    }
}
