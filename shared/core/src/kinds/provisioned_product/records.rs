//! Lists the records of a whole account.

use super::judge::Record;
use crate::kinds::{Read, Reader};
use crate::model::{SKEW, Time};

/// The account's records that `keep` accepts, the newest first, back to `from` and to the end of that page.
pub(super) async fn of_account(reader: &Reader<'_>, from: Time, keep: impl Fn(&Record) -> bool) -> Read<Vec<Record>> {
    let (api, mut records) = (reader.apis.provisioned_product(), Vec::new());
    let take = |page: Vec<Record>| {
        let is_enough = page.last().is_some_and(|oldest| oldest.created < from - SKEW);
        records.extend(page.into_iter().filter(&keep));
        is_enough
    };
    reader.pages(|token| api.records(None, token), take).await?;
    Ok(records)
}
