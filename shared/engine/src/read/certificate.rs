use deploywatch_core::judge::{Memo, certificate};
use deploywatch_core::{Reading, Resource};

use super::Reader;
use crate::Read;

pub async fn read(reader: &Reader<'_>, resource: &Resource, memo: &mut Memo) -> Read<Reading> {
    Ok(match reader.call(|| reader.cloud.certificate(&resource.name)).await? {
        Some(found) => Reading::of(certificate::judge(&found, &mut memo.certificate, reader.now)),
        None => Reading::absent(),
    })
}
