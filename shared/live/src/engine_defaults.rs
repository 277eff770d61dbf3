//! The defaults of a database engine. RDS reads back only those of a group's parameters that differ from them.

use std::collections::BTreeMap;

use deploywatch_aws::failure::Called;
use deploywatch_aws::retry::persist;
use deploywatch_engine::Read;
use serde_json::Value;

use crate::{Live, RETRY_FOR};

const INSTANCE_GROUP: &str = "AWS::RDS::DBParameterGroup";
const CLUSTER_GROUP: &str = "AWS::RDS::DBClusterParameterGroup";

impl Live {
    /// A parameter group's read-back, with the default of each declared parameter that it lacks. Returns `None` if there
    /// is nothing to add, or if the defaults cannot be read, so that those parameters stay unverifiable.
    pub(crate) async fn with_engine_defaults(&self, type_name: &str, desired: &Value, actual: &Value) -> Option<Value> {
        let declared =
            desired.get("Parameters")?.as_object().filter(|_| [INSTANCE_GROUP, CLUSTER_GROUP].contains(&type_name))?;
        let mut read = actual.get("Parameters").and_then(Value::as_object).cloned().unwrap_or_default();
        let absent: Vec<&String> = declared.keys().filter(|name| !read.contains_key(*name)).collect();
        let family = actual.get("Family")?.as_str().filter(|_| !absent.is_empty())?;
        let defaults = persist(RETRY_FOR, || self.engine_defaults(type_name, family)).await.ok()?;
        read.extend(
            absent.into_iter().map(|name| (name.clone(), defaults.get(name).cloned().unwrap_or_default().into())),
        );
        let mut actual = actual.as_object()?.clone();
        actual.insert("Parameters".into(), read.into());
        Some(actual.into())
    }

    async fn engine_defaults(&self, type_name: &str, family: &str) -> Read<BTreeMap<String, String>> {
        let (client, mut defaults, mut marker) =
            (aws_sdk_rds::Client::new(&self.session.config), BTreeMap::new(), None);
        loop {
            let page = if type_name == CLUSTER_GROUP {
                let call = client.describe_engine_default_cluster_parameters().db_parameter_group_family(family);
                call.set_marker(marker.clone())
                    .send()
                    .await
                    .read("rds:DescribeEngineDefaultClusterParameters")?
                    .engine_defaults
            } else {
                let call = client.describe_engine_default_parameters().db_parameter_group_family(family);
                call.set_marker(marker.clone())
                    .send()
                    .await
                    .read("rds:DescribeEngineDefaultParameters")?
                    .engine_defaults
            };
            let (parameters, next) = page.map(|page| (page.parameters, page.marker)).unwrap_or_default();
            defaults.extend(
                parameters.into_iter().flatten().filter_map(|each| each.parameter_name.zip(each.parameter_value)),
            );
            if next.is_none() || next == marker {
                return Ok(defaults);
            }
            marker = next;
        }
    }
}
