//! Decodes the events about an ECS service into hints.

use super::answers::last_part;
use crate::kinds::event::{Event, EventHints};
use crate::model::{Arn, Kind, News};

pub fn hints(event: &Event<'_>) -> EventHints {
    let (arn, cluster, news) = match event.name {
        // A rollback sends the event of a beginning too, so no event here proves that an operation began.
        "ECS Deployment State Change" => (event.first_resource(), event.text(&["clusterArn"]), News::Moved),
        // This event's `resources` names the service deployment, if anything.
        "ECS Hook State Change" => (event.text(&["serviceArn"]), event.text(&["clusterArn"]), News::Moved),
        "DeleteService" | "DeleteExpressGatewayService" => {
            let field = |name| event.text(&["responseElements", "service", name]);
            (field("serviceArn"), field("clusterArn").or(field("cluster")), News::Deleting)
        }
        _ => return Ok(Vec::new()),
    };
    // An old service's ARN has no cluster. If the event names none either, discovery finds the deployment.
    let is_short = |arn: &&str| Arn::parse(arn).is_some_and(|arn| arn.resource.matches('/').count() == 1);
    let name = match (arn.filter(is_short), cluster) {
        (Some(short), Some(cluster)) => Some(format!("{}/{}", last_part(cluster), last_part(short))),
        (Some(_), None) => return Ok(Vec::new()),
        (None, _) => arn.map(Into::into),
    };
    event.hint(Kind::EcsService, name.as_deref(), news, None)
}
