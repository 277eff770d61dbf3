//! What CodeDeploy's calls answer, with only the fields that are judged.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::model::Time;

/// A deployment group.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Group {
    /// `applicationName`.
    pub application: String,
    /// `deploymentGroupName`.
    pub name: String,
}

/// A deployment's `deploymentInfo`.
#[derive(Clone, Debug, Default)]
pub struct Deployment {
    /// `deploymentId`.
    pub id: String,
    pub group: Group,
    /// Where `revision` is: in S3, in GitHub, or else the hash of its AppSpec file.
    pub revision: Option<String>,
    /// The same for `previousRevision`.
    pub previous_revision: Option<String>,
    /// `status`.
    pub status: String,
    /// `errorInformation.code`.
    pub error_code: Option<String>,
    /// `errorInformation.message`.
    pub error_message: Option<String>,
    /// `createTime`.
    pub created: Time,
    /// `startTime`. It can be later than the end, so it is only used for the expiry.
    pub started: Option<Time>,
    /// `completeTime`.
    pub completed: Option<Time>,
    /// `deploymentOverview`.
    pub overview: Option<Overview>,
    /// `computePlatform`: `Server`, `ECS` or `Lambda`.
    pub platform: Option<String>,
    /// `deploymentStyle.deploymentType`: `IN_PLACE` or `BLUE_GREEN`.
    pub style: Option<String>,
    /// `autoRollbackConfiguration.events`, if that is enabled.
    pub rollback_events: Vec<String>,
    /// `rollbackInfo.rollbackDeploymentId`: the deployment that rolls this one back.
    pub rolled_back_by: Option<String>,
    /// `rollbackInfo.rollbackTriggeringDeploymentId`: the deployment that this one rolls back.
    pub rolls_back: Option<String>,
    /// `rollbackInfo.rollbackMessage`.
    pub rollback_message: Option<String>,
    /// `relatedDeployments.autoUpdateOutdatedInstancesDeploymentIds`: the deployments for instances that were launched
    /// meanwhile, with the old revision.
    pub follow_ons: Vec<String>,
    /// `terminationWaitTimeInMinutes`, once `instanceTerminationWaitTimeStarted`.
    pub keeps_old_version_for: Option<Duration>,
}

/// How many of a deployment's targets are in each status.
#[derive(Clone, Copy, Debug, Default)]
pub struct Overview {
    /// `Pending` and `InProgress` together.
    pub running: u64,
    /// `Ready`.
    pub ready: u64,
    /// `Succeeded`.
    pub succeeded: u64,
    /// `Failed`.
    pub failed: u64,
    /// `Skipped`.
    pub skipped: u64,
}

/// A target, with its first lifecycle event that has failed or else is running.
#[derive(Clone, Debug, Default)]
pub struct DeploymentTarget {
    /// `targetId`: an instance's id, `CLUSTER:SERVICE` or `FUNCTION:ALIAS`.
    pub id: String,
    /// `lifecycleEventName`.
    pub event: Option<String>,
    /// `diagnostics.errorCode`.
    pub code: Option<String>,
    /// `diagnostics.scriptName`.
    pub script: Option<String>,
    /// `diagnostics.message`.
    pub message: Option<String>,
    /// The event's `endTime`.
    pub at: Option<Time>,
}
