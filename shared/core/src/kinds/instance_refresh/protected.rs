//! Notices a refresh that succeeded without replacing anything, because it passed over every instance as protected.

use super::judge::{PROTECTED_REMEDY, Refresh};
use crate::kinds::{Read, Reader};
use crate::model::{Cause, Operation, State, Warning};

/// One of a group's instances.
#[derive(Clone, Copy, Debug, Default)]
pub struct GroupInstance {
    /// `ProtectedFromScaleIn`.
    pub is_protected: bool,
    /// Whether it has the group's present launch template and version.
    pub is_current: bool,
}

async fn passed_over_all(reader: &Reader<'_>, group: &str, refresh: &Refresh, operation: &Operation) -> Read<bool> {
    let api = reader.apis.instance_refresh();
    let instances = reader.call(|| api.instances(group)).await?;
    let had_nothing_to_do = refresh.skips_matching && instances.iter().all(|each| each.is_current);
    if instances.is_empty() || had_nothing_to_do || !instances.iter().all(|each| each.is_protected) {
        return Ok(false);
    }
    // A group can protect its new instances too, so only its activities show whether it replaced any.
    Ok(reader.call(|| api.activities(group, &["Successful"], operation.began, operation.ended())).await?.is_empty())
}

/// Makes `operation`, which is the success of `refresh`, `cancelled` if it replaced no instance for that reason.
pub(super) async fn judge(reader: &Reader<'_>, group: &str, refresh: &Refresh, operation: &mut Operation) -> Read<()> {
    match passed_over_all(reader, group, refresh, operation).await {
        Ok(false) => {}
        Ok(true) => {
            let message = "the refresh replaced no instance, because all are protected from scale-in";
            (operation.state, operation.summary) = (State::Cancelled, message.into());
            operation.details.causes.push(Cause::new(group, None, message).or_remedy(PROTECTED_REMEDY));
        }
        Err(error) if error.fault.is_temporary() => return Err(error),
        Err(error) => operation.details.warn(Warning::not_judged("whether it replaced any instance", error)),
    }
    Ok(())
}
