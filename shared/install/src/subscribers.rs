//! Who receives the service's signals and alarms.

use deploywatch_aws::failure::Called;
use deploywatch_core::Place;
use deploywatch_engine::Read;
use serde_json::Value;

use crate::Site;
use crate::parameters::Values;

impl Site {
    /// The protocol of each of a topic's subscriptions. One that has not been confirmed receives nothing, and is left
    /// out.
    pub async fn subscriptions(&self, topic: &str) -> Read<Vec<String>> {
        let call = aws_sdk_sns::Client::new(&self.session.config).list_subscriptions_by_topic().topic_arn(topic);
        let all = call.into_paginator().items().send().try_collect().await.read("sns:ListSubscriptionsByTopic")?;
        let confirmed = all.into_iter().filter(|one| one.subscription_arn().is_some_and(|arn| arn.starts_with("arn:")));
        Ok(confirmed.filter_map(|one| one.protocol).collect())
    }

    /// Why the signals would not reach the bus that `values` name, if they would not. EventBridge accepts the events for a
    /// bus that does not exist, and drops them.
    pub async fn bus_problem(&self, values: &Values) -> Read<Option<String>> {
        // Every account has the default bus.
        let Some(bus) = values.get("SignalBus").filter(|bus| *bus != "default") else { return Ok(None) };
        let call = aws_sdk_eventbridge::Client::new(&self.session.config).describe_event_bus().name(bus);
        let found =
            call.send().await.unless("events:DescribeEventBus", |code, _| code == "ResourceNotFoundException")?;
        let Place { account, region } = &self.place;
        Ok(found
            .is_none()
            .then(|| format!("the SignalBus {bus} does not exist in {account} {region}, so its events would be lost")))
    }

    /// Why CloudWatch cannot publish to `topic`, if it cannot.
    pub async fn alarm_topic_problem(&self, topic: &str) -> Read<Option<String>> {
        let call = aws_sdk_sns::Client::new(&self.session.config).get_topic_attributes().topic_arn(topic);
        let found = call.send().await.unless("sns:GetTopicAttributes", |code, _| code == "NotFound")?;
        let Some(found) = found else { return Ok(Some(format!("are lost, because the topic {topic} does not exist"))) };
        // The policy of a key that AWS manages does not admit CloudWatch, and cannot be changed.
        let key = found.attributes.and_then(|mut attributes| attributes.remove("KmsMasterKeyId"));
        Ok(key
            .filter(|key| key.contains("alias/aws/"))
            .map(|key| format!("are lost, because CloudWatch cannot use the key {key} of {topic}")))
    }

    /// How many enabled rules on `bus` ask for events whose source is `deploywatch`.
    pub async fn signal_rules(&self, bus: &str) -> Read<usize> {
        let call = aws_sdk_eventbridge::Client::new(&self.session.config).list_rules().event_bus_name(bus);
        let wants_signals = |rule: &&aws_sdk_eventbridge::types::Rule| {
            let pattern: Value = serde_json::from_str(rule.event_pattern().unwrap_or_default()).unwrap_or_default();
            let sources = pattern.get("source").and_then(Value::as_array);
            sources.is_some_and(|sources| sources.contains(&"deploywatch".into()))
                && rule.state().is_some_and(|state| state.as_str().starts_with("ENABLED"))
        };
        let (mut count, mut next) = (0, None);
        loop {
            let page = call.clone().set_next_token(next).send().await.read("events:ListRules")?;
            count += page.rules().iter().filter(wants_signals).count();
            next = page.next_token;
            if next.is_none() {
                return Ok(count);
            }
        }
    }
}
