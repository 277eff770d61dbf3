//! Says why a control that a stack enables has failed.

use super::Control;
use crate::kinds::{Child, Explanation, Read, Reader};
use crate::model::{Fault, ReadError, SKEW, State};

/// Control Tower gives a reason only for an operation that has failed, and keeps it, so nothing is read before that.
pub(crate) async fn of_child(reader: &Reader<'_>, child: Child<'_>) -> Read<Explanation> {
    // CloudFormation's id of an enabled control is `TargetIdentifier|ControlIdentifier`.
    let (Some(ended), Some((target, control))) = (child.ended, child.physical_id.split_once('|')) else {
        return Ok(Explanation::default());
    };
    let api = reader.apis.control_tower();
    let mut own = reader.all(|token| api.control_operations(Some(Control { control, target }), token)).await?;
    own.retain(|each| each.started.is_some_and(|started| (child.began - SKEW..=ended).contains(&started)));
    if own.iter().any(|each| !each.state().is_final()) {
        let message = "it does not show the end of the control's operation yet";
        return Err(ReadError::new(Fault::Transient, "controltower:ListControlOperations", message));
    }
    let failed = own.iter().filter(|each| each.state() == State::Failed);
    Ok(Explanation { causes: failed.map(|each| each.cause(child.place)).collect(), ..Explanation::default() })
}
