//! The provider's settings and its resources.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use async_trait::async_trait;
use tf_provider::schema::AttributeType::String as Text;
use tf_provider::schema::{Block, NestedBlock, Schema};
use tf_provider::value::{ValueAny, ValueEmpty};
use tf_provider::{Diagnostics, DynamicResource, Provider};

use crate::adapter::{Adapter, block};
use crate::aws::Aws;
use crate::fields::{Fields, optional, required};
use crate::{org_pack, resource, wait};

pub struct Deploywatch(pub Arc<Aws>);

#[async_trait]
impl Provider for Deploywatch {
    type Config<'a> = BTreeMap<String, ValueAny>;
    type MetaState<'a> = ValueEmpty;

    fn schema(&self, _: &mut Diagnostics) -> Option<Schema> {
        let role = block(vec![
            required("role_arn", Text, "The role to assume"),
            optional("external_id", Text, "Its external id"),
        ]);
        let settings = block(vec![
            optional("region", Text, "By default, that of the environment or the profile"),
            optional("profile", Text, "A profile of the AWS configuration files"),
            optional("service", Text, "The stack of a deployed service. By default DEPLOYWATCH_SERVICE, or none"),
            optional("service_role", Text, "The ARN of a role to assume only to reach the service"),
            optional("member_role", Text, "The role to assume in a target's account, where that is another"),
        ]);
        Some(Schema {
            version: 1,
            block: Block { blocks: [("assume_role".into(), NestedBlock::Optional(role))].into(), ..settings },
        })
    }

    async fn configure<'a>(&self, _: &mut Diagnostics, _: String, config: Self::Config<'a>) -> Option<()> {
        self.0.configure(Fields(config));
        Some(())
    }

    fn get_resources(&self, _: &mut Diagnostics) -> Option<HashMap<String, Box<dyn DynamicResource>>> {
        let resources: [(&str, Box<dyn DynamicResource>); 3] = [
            ("wait", Box::new(Adapter(self.0.clone(), wait::Wait))),
            ("organization_conformance_pack", Box::new(Adapter(self.0.clone(), org_pack::Pack))),
            ("resource", Box::new(Adapter(self.0.clone(), resource::Any))),
        ];
        Some(resources.into_iter().map(|(name, resource)| (name.into(), resource)).collect())
    }
}
