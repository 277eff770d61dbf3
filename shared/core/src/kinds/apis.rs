//! The AWS calls of every kind, as one trait.

use super::*;

/// Declares [`Apis`] with a method for each kind's calls, and implements it for every type that can make all of them.
macro_rules! apis {
    ($($name:ident: $api:path,)*) => {
        /// The AWS calls of every kind, in one account and region. The SDK adapter and the simulation implement them.
        ///
        /// An implementation makes one attempt at each call, because the engine decides when to retry. It reports a
        /// resource that does not exist as `None` or as an empty page. A list that belongs to a resource, such as a stack
        /// set's instances, must instead fail with a transient error if that resource has just gone, so that it is never
        /// taken for an empty list.
        pub trait Apis: Send + Sync {
            $(fn $name(&self) -> &dyn $api;)*
        }

        impl<T: $($api +)*> Apis for T {
            $(fn $name(&self) -> &dyn $api { self })*
        }
    };
}

apis! {
    organization: rollout::OrganizationApi,
    pack: pack::Api,
    org_pack: rollout::Api<org_pack::OrgPackKind>,
    stack: stack::Api,
    stack_set: stack_set::Api,
    certificate: certificate::Api,
    request: request::Api,
    org_rule: rollout::Api<org_rule::OrgRuleKind>,
    ecs_service: ecs_service::Api,
    control_tower: control_tower::Api,
    provisioned_product: provisioned_product::Api,
    instance_refresh: instance_refresh::Api,
    codedeploy: codedeploy::Api,
}
