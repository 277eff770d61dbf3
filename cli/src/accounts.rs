//! The names of the organization's accounts: to show them, and to find the account that `--account` names.

use std::time::Duration;

use deploywatch_aws::Connection;
use deploywatch_aws::retry::persist;
use deploywatch_core::AccountNames;
use deploywatch_engine::{ApiProvider, organization};

use crate::args::Global;
use crate::connect;
use crate::stop::Stop;

/// How long a screen waits for the names.
const NAMES_WITHIN: Duration = Duration::from_secs(3);

/// The names that the service has stored, or else those that the caller may list. Without either, there are none.
pub async fn names(connection: &Connection) -> AccountNames {
    let read = async {
        match connection.client.table.account_names().await {
            Some(stored) => Some(stored),
            None => Some(organization(&*connection.accounts.apis(&connection.home)).await.ok()?.1),
        }
    };
    tokio::time::timeout(NAMES_WITHIN, read).await.ok().flatten().unwrap_or_default()
}

/// The same flags, with the account's id if `--account` has its name.
pub async fn with_account_id(global: &Global) -> Result<Global, Stop> {
    let Some(name) =
        global.account.as_ref().filter(|account| !account.trim().bytes().all(|byte| byte.is_ascii_digit()))
    else {
        return Ok(global.clone());
    };
    let anywhere = &Global { fallback_region: Some(connect::ANY_REGION.into()), ..global.clone() };
    let connection = connect::open(anywhere, connect::session(anywhere, &[]).await?, connect::RETRY_FOR).await?;
    // The stored names can be a day old, so Organizations is asked if they lack this one.
    let stored = connection.client.table.account_names().await.map(|names| names.id(name));
    let apis = connection.accounts.apis(&connection.home);
    let id = match stored {
        Some(Ok(id)) => id,
        stored => match (persist(connect::RETRY_FOR, || organization(&*apis)).await, stored) {
            (Ok((_, names)), _) => names.id(name)?,
            (Err(_), Some(stored)) => stored?,
            (Err(error), None) if error.fault.is_temporary() => return Err(error.into()),
            (Err(error), None) => {
                return Err(format!(
                    "{name:?} is not an account id, and the accounts' names cannot be read: {}",
                    error.in_short()
                )
                .into());
            }
        },
    };
    Ok(Global { account: Some(id), ..global.clone() })
}
