//! The read calls of one look at a certificate.

use super::judge;
use crate::kinds::{Memo, Read, Reader, Seen};
use crate::model::Resource;

pub async fn read(reader: &Reader<'_>, resource: &Resource, memo: &mut Memo) -> Read<Seen> {
    let arn = &resource.name;
    let Some(mut found) = reader.call(|| reader.apis.certificate().describe(arn)).await? else {
        return Ok(Seen::absent());
    };
    if let Some(update) = found.update.as_mut().filter(|update| update.is_pending()) {
        update.validations = reader.all(|token| reader.apis.certificate().requested_validations(arn, token)).await?;
    }
    let operations = judge::judge(&found, &mut memo.certificate, reader.now);
    Ok(Seen { standing: judge::standing_during_renewal(&operations).into(), ..Seen::of(operations) })
}
