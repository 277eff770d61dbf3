//! Says why a certificate that a stack is waiting for has not been issued.

use super::judge::{self, Memo};
use crate::kinds::{Explanation, OwnedResource, Read, Reader};
use crate::model::{Cause, Details, Mail, Record, Redirect, State};

/// The most names that get a cause each. A certificate has at most 10 unless its quota was raised.
const MAX_CAUSES: usize = 10;

pub(crate) async fn of_owned(reader: &Reader<'_>, owned: OwnedResource<'_>) -> Read<Explanation> {
    let Some(mut found) = reader.call(|| reader.apis.certificate().describe(owned.physical_id)).await? else {
        return Ok(Explanation { causes: owned.earlier.to_vec(), ..Explanation::default() });
    };
    found.validations.retain(|validation| !validation.succeeded());
    let causes = match judge::judge(&found, &mut Memo::default(), reader.now).into_iter().next() {
        Some(issuance) if issuance.state != State::Succeeded => {
            let place = |cause: &Cause| Cause { place: owned.place.into(), ..cause.clone() };
            let failure = issuance.details.causes.iter().map(place);
            let is_waiting = !issuance.state.is_final() || found.status == "VALIDATION_TIMED_OUT";
            failure.chain(awaited(owned.place, &issuance.details).filter(|_| is_waiting)).take(MAX_CAUSES).collect()
        }
        _ => Vec::new(),
    };
    Ok(Explanation { causes, ..Explanation::default() })
}

/// One cause for each record, mail or redirect that ACM is waiting for.
fn awaited(place: &str, details: &Details) -> impl Iterator<Item = Cause> {
    let records = details.records.iter().map(|Record { name, record_type, value, domains }| {
        (
            format!("ACM waits for the DNS record {name} {record_type} {value} to validate {}", domains.join(" and ")),
            "Publish the record in the domain's public zone, unless the stack does that itself",
        )
    });
    let mails = details.mails.iter().map(|Mail { domain, addresses }| {
        (format!("ACM waits for an answer about {domain} from {}", addresses.join(" or ")), "Answer ACM's mail")
    });
    let redirects = details.redirects.iter().map(|Redirect { domain, from, to }| {
        (format!("ACM waits for {from} to redirect to {to} to validate {domain}"), "Serve the redirect")
    });
    records.chain(mails).chain(redirects).map(move |(message, remedy)| Cause {
        remedy: Some(remedy.into()),
        ..Cause::new(place, Some("PENDING_VALIDATION"), &message)
    })
}
