//! Every status that this kind's APIs return, and the state that each one means when taken alone.

use crate::model::State::{ActionRequired, Failed, InProgress, Succeeded};
use crate::model::Verb::{Renew, Update};
use crate::model::status::{Vocabulary, plain, status};

/// The values of a certificate's `Status`.
pub const CERTIFICATE: Vocabulary = Vocabulary {
    title: "Certificate",
    note: "`PENDING_VALIDATION` is `in_progress` until every name has its record, and again once all are validated.",
    statuses: &[
        plain("PENDING_VALIDATION", ActionRequired),
        plain("ISSUED", Succeeded),
        plain("FAILED", Failed),
        plain("VALIDATION_TIMED_OUT", Failed),
        plain("REVOKED", Failed),
        plain("EXPIRED", Failed),
        plain("INACTIVE", Failed),
    ],
};

/// The values of `RenewalStatus`.
pub const RENEWAL: Vocabulary = Vocabulary {
    title: "Certificate renewal",
    note: "This status can lag by hours, so a new serial number also ends a renewal.",
    statuses: &[
        status("PENDING_AUTO_RENEWAL", InProgress, Renew),
        status("PENDING_VALIDATION", ActionRequired, Renew),
        status("SUCCESS", Succeeded, Renew),
        status("FAILED", Failed, Renew),
    ],
};

/// The values of the status in `UpdateSummary`.
pub const CERTIFICATE_UPDATE: Vocabulary = Vocabulary {
    title: "Certificate's move from email to DNS validation",
    note: "`PENDING_DOMAIN_VALIDATION` is `in_progress` until every name has its record, and again once all are validated.",
    statuses: &[
        status("PENDING_DOMAIN_VALIDATION", ActionRequired, Update),
        status("SUCCESS", Succeeded, Update),
        status("FAILED", Failed, Update),
    ],
};
