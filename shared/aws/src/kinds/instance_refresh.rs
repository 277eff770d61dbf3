//! Instance refreshes, on the SDK.

use async_trait::async_trait;
use aws_sdk_autoscaling::types::{Filter, Instance, InstanceRefresh, ScaleInProtectedInstances};
use deploywatch_core::Time;
use deploywatch_core::kinds::instance_refresh::{self, Activity, GroupInstance, Refresh};
use deploywatch_core::kinds::{Page, Read};

use super::{at, filled, page, raw};
use crate::accounts::Clients;
use crate::failure::Called;

const PAGE: i32 = 100;

fn absent(code: &str, message: &str) -> bool {
    code == "ValidationError" && message.contains("not found")
}

fn refresh(refresh: InstanceRefresh) -> Refresh {
    let preferences = refresh.preferences();
    let template = refresh.desired_configuration().and_then(|desired| {
        let mixed = || desired.mixed_instances_policy()?.launch_template()?.launch_template_specification();
        desired.launch_template().or_else(mixed)
    });
    let name = template.and_then(|template| template.launch_template_name().or(template.launch_template_id()));
    Refresh {
        launch_template: name
            .zip(template)
            .map(|(name, template)| format!("{name}:{}", template.version().unwrap_or("$Default"))),
        ignores_protected: preferences.and_then(|all| all.scale_in_protected_instances())
            == Some(&ScaleInProtectedInstances::Ignore),
        skips_matching: preferences.and_then(|all| all.skip_matching) == Some(true),
        id: refresh.instance_refresh_id.unwrap_or_default(),
        status: raw(refresh.status).unwrap_or_default(),
        reason: filled(refresh.status_reason),
        started: at(refresh.start_time),
        ended: at(refresh.end_time),
        percent: refresh.percentage_complete,
        checkpoints: refresh.preferences.and_then(|preferences| preferences.checkpoint_percentages).unwrap_or_default(),
        rollback_reason: refresh.rollback_details.and_then(|details| filled(details.rollback_reason)),
    }
}

#[async_trait]
impl instance_refresh::Api for Clients {
    async fn groups(&self, name: Option<&str>, token: Option<String>) -> Read<Page<String>> {
        let call = client!(self, aws_sdk_autoscaling).await?.describe_auto_scaling_groups().include_instances(false);
        let call = call.set_auto_scaling_group_names(name.map(|name| vec![name.into()])).max_records(PAGE);
        let output = call.set_next_token(token).send().await.read("autoscaling:DescribeAutoScalingGroups")?;
        Ok(page(output.auto_scaling_groups, output.next_token, |group| {
            group.auto_scaling_group_name.unwrap_or_default()
        }))
    }

    async fn refreshes(&self, group: &str, token: Option<String>) -> Read<Page<Refresh>> {
        let call = client!(self, aws_sdk_autoscaling).await?.describe_instance_refreshes();
        let output = call.auto_scaling_group_name(group).max_records(PAGE).set_next_token(token).send().await;
        let output = output.unless("autoscaling:DescribeInstanceRefreshes", absent)?;
        Ok(output.map(|output| page(output.instance_refreshes, output.next_token, refresh)).unwrap_or_default())
    }

    async fn instances(&self, group: &str) -> Read<Vec<GroupInstance>> {
        let call = client!(self, aws_sdk_autoscaling).await?.describe_auto_scaling_groups();
        let output = call.auto_scaling_group_names(group).send().await.read("autoscaling:DescribeAutoScalingGroups")?;
        let Some(group) = output.auto_scaling_groups().first() else { return Ok(Vec::new()) };
        let mixed =
            group.mixed_instances_policy().and_then(|policy| policy.launch_template()?.launch_template_specification());
        let instance = |each: &Instance| GroupInstance {
            is_protected: each.protected_from_scale_in == Some(true),
            is_current: each.launch_template() == group.launch_template().or(mixed)
                && each.launch_configuration_name == group.launch_configuration_name,
        };
        Ok(group.instances().iter().map(instance).collect())
    }

    async fn activities(&self, group: &str, statuses: &[&str], from: Time, to: Option<Time>) -> Read<Vec<Activity>> {
        let filter = |name: &str, values: Vec<String>| Filter::builder().name(name).set_values(Some(values)).build();
        let mut filters = vec![
            filter("Status", statuses.iter().map(|&status| status.into()).collect()),
            filter("StartTimeLowerBound", vec![from.to_string()]),
        ];
        filters.extend(to.map(|to| filter("StartTimeUpperBound", vec![to.to_string()])));
        let call = client!(self, aws_sdk_autoscaling).await?.describe_scaling_activities();
        let output = call.auto_scaling_group_name(group).set_filters(Some(filters)).send().await;
        let activities = output.read("autoscaling:DescribeScalingActivities")?.activities.into_iter().flatten();
        // Emulators ignore the filters.
        let wanted = activities.filter(|each| each.status_code().is_some_and(|code| statuses.contains(&code.as_str())));
        Ok(wanted
            .filter_map(|each| {
                Some(Activity {
                    started: at(each.start_time)?,
                    message: filled(each.status_message).or(each.description)?,
                })
            })
            .collect())
    }
}

#[test]
fn every_status_that_the_sdk_knows_is_listed() {
    super::assert_lists(&instance_refresh::REFRESH, aws_sdk_autoscaling::types::InstanceRefreshStatus::values());
}
