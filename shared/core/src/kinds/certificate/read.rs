use crate::judge::{Memo, certificate};
use crate::{Resource, Seen};

use crate::kinds::Read;
use crate::kinds::Reader;

pub async fn read(reader: &Reader<'_>, resource: &Resource, memo: &mut Memo) -> Read<Seen> {
    let arn = &resource.name;
    let Some(mut found) = reader.call(|| reader.apis.certificate().describe(arn)).await? else {
        return Ok(Seen::absent());
    };
    if let Some(update) = found.update.as_mut().filter(|update| update.is_pending()) {
        update.validations = reader.all(|token| reader.apis.certificate().requested_validations(arn, token)).await?;
    }
    let operations = certificate::judge(&found, &mut memo.certificate, reader.now);
    Ok(Seen { standing: certificate::standing_during_renewal(&operations).into(), ..Seen::of(operations) })
}
