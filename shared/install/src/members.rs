//! The organization, and the stack set that rolls the member template out to its accounts.

use std::collections::BTreeSet;

use aws_sdk_cloudformation::Client;
use aws_sdk_cloudformation::types::{
    AutoDeployment, CallAs, Capability, ConcurrencyMode, DeploymentTargets, PermissionModels, RegionConcurrencyType,
    StackSetOperationPreferences,
};
use deploywatch_aws::failure::Called;
use deploywatch_core::{Ask, Kind, Pick, Place, Resource};
use deploywatch_engine::Read;

use crate::parameters::{self, Values};
use crate::stacks::{Stack, Stacks};
use crate::{Error, Site, template, token};

/// The stack set's description, by which it is told from another of the same name.
const DESCRIPTION: &str = "Connects each account to a deploywatch service";

pub struct Members {
    client: Client,
    site: Site,
    pub organization: String,
    /// The management account, which a service-managed stack set skips.
    pub management: String,
    root: String,
    pub set_name: String,
    /// The stack set, if it exists.
    pub set: Option<MemberSet>,
}

pub struct MemberSet {
    pub regions: BTreeSet<String>,
    pub parameters: Values,
}

/// One account that fails does not stop the others. The verdict still names it, and is not a success.
fn preferences() -> StackSetOperationPreferences {
    (StackSetOperationPreferences::builder().region_concurrency_type(RegionConcurrencyType::Parallel))
        .concurrency_mode(ConcurrencyMode::SoftFailureTolerance)
        .failure_tolerance_percentage(100)
        .max_concurrent_percentage(25)
        .build()
}

/// The member template's parameters that follow from the hub's stack.
pub const FROM_HUB: [&str; 7] =
    ["HubAccount", "HubRegion", "HubStack", "HubRoleArn", "HubRolePath", "MemberRoleName", "RolePath"];

/// The values of [`FROM_HUB`].
pub fn hub_parameters(place: &Place, hub: &Stack) -> Values {
    let values = [
        Some(place.account.as_str()),
        Some(&place.region),
        Some(&hub.name),
        hub.outputs.get("HubRoleArn").map(String::as_str),
        hub.parameter("RolePath"),
        hub.parameter("MemberRoleName"),
        hub.parameter("MemberRolePath"),
    ];
    FROM_HUB.into_iter().zip(values).filter_map(|(name, value)| Some((name.into(), value?.into()))).collect()
}

impl Site {
    /// Reads the organization and the stack set. The caller must be in the management account, or be a delegated
    /// administrator for StackSets.
    pub async fn members(&self) -> Result<Members, Error> {
        let organizations = aws_sdk_organizations::Client::new(&self.session.config);
        let described =
            organizations.describe_organization().send().await.read("organizations:DescribeOrganization")?;
        let (organization, management) =
            described.organization.and_then(|o| o.id.zip(o.master_account_id)).unwrap_or_default();
        let roots = organizations.list_roots().send().await.read("organizations:ListRoots")?;
        let mut members = Members {
            client: Client::new(&self.session.config),
            site: self.clone(),
            organization,
            management,
            root: roots.roots.into_iter().flatten().find_map(|root| root.id).unwrap_or_default(),
            set_name: format!("{}-members", self.name),
            set: None,
        };
        let call = members.client.describe_stack_set().stack_set_name(&members.set_name).call_as(members.call_as());
        let found = call
            .send()
            .await
            .unless("cloudformation:DescribeStackSet", |code, _| code == "StackSetNotFoundException")?;
        if let Some(set) = found.and_then(|found| found.stack_set) {
            if set.description() != Some(DESCRIPTION) {
                return Err(self.foreign("stack set", &members.set_name));
            }
            let regions = set.regions.into_iter().flatten().collect();
            members.set = Some(MemberSet { regions, parameters: parameters::from_sdk(set.parameters) });
        }
        Ok(members)
    }
}

impl Members {
    pub fn hub_is_management(&self) -> bool {
        self.management == self.site.place.account
    }

    fn call_as(&self) -> CallAs {
        if self.hub_is_management() { CallAs::SelfValue } else { CallAs::DelegatedAdmin }
    }

    fn targets(&self) -> DeploymentTargets {
        DeploymentTargets::builder().organizational_unit_ids(&self.root).build()
    }

    fn ask(&self, operation: Option<String>) -> Ask {
        let resource = Resource { place: self.site.place.clone(), kind: Kind::StackSet, name: self.set_name.clone() };
        Ask { pick: Pick::Operation(operation.unwrap_or_default()), ..Ask::new(resource) }
    }

    /// Creates the stack set, without instances. An account that joins the organization later gets its stacks too.
    pub async fn create(&self, values: &Values) -> Read<()> {
        let call = (self.client.create_stack_set().stack_set_name(&self.set_name).call_as(self.call_as()))
            .description(DESCRIPTION)
            .permission_model(PermissionModels::ServiceManaged)
            .auto_deployment(AutoDeployment::builder().enabled(true).retain_stacks_on_account_removal(false).build())
            .template_body(template::MEMBER)
            .set_parameters(Some(parameters::to_sdk(values)))
            .capabilities(Capability::CapabilityNamedIam);
        call.send().await.read("cloudformation:CreateStackSet").map(drop)
    }

    /// Updates every instance, which also retries those that failed before.
    pub async fn update(&self, values: &Values) -> Read<Ask> {
        let call = (self.client.update_stack_set().stack_set_name(&self.set_name).call_as(self.call_as()))
            .description(DESCRIPTION)
            .template_body(template::MEMBER)
            .set_parameters(Some(parameters::to_sdk(values)))
            .capabilities(Capability::CapabilityNamedIam)
            .operation_preferences(preferences())
            .operation_id(token());
        Ok(self.ask(call.send().await.read("cloudformation:UpdateStackSet")?.operation_id))
    }

    pub async fn add_regions(&self, regions: Vec<String>) -> Read<Ask> {
        let call = (self.client.create_stack_instances().stack_set_name(&self.set_name).call_as(self.call_as()))
            .deployment_targets(self.targets())
            .set_regions(Some(regions))
            .operation_preferences(preferences())
            .operation_id(token());
        Ok(self.ask(call.send().await.read("cloudformation:CreateStackInstances")?.operation_id))
    }

    pub async fn remove_regions(&self, regions: Vec<String>) -> Read<Ask> {
        let call = (self.client.delete_stack_instances().stack_set_name(&self.set_name).call_as(self.call_as()))
            .deployment_targets(self.targets())
            .set_regions(Some(regions))
            .retain_stacks(false)
            .operation_preferences(preferences())
            .operation_id(token());
        Ok(self.ask(call.send().await.read("cloudformation:DeleteStackInstances")?.operation_id))
    }

    /// Deletes the stack set, which must have no instances left.
    pub async fn delete(&self) -> Read<()> {
        let call = self.client.delete_stack_set().stack_set_name(&self.set_name).call_as(self.call_as());
        call.send().await.read("cloudformation:DeleteStackSet").map(drop)
    }

    /// The name of the plain stacks that connect the hub account's other regions, if the stack set skips that account.
    pub fn plain_name(&self) -> String {
        format!("{}-member", self.site.name)
    }

    /// Each of `regions` that needs such a plain stack, with that stack if it exists.
    pub async fn plain_stacks(&self, regions: &BTreeSet<String>) -> Result<Vec<(Stacks, Option<Stack>)>, Error> {
        let mut all = Vec::new();
        for region in regions.iter().filter(|region| self.hub_is_management() && **region != self.site.place.region) {
            let site = Site { place: Place { region: region.clone(), ..self.site.place.clone() }, ..self.site.clone() };
            let stack = site.stacks().find(&self.plain_name()).await?;
            if stack.as_ref().is_some_and(|stack| stack.parameter("HubStack") != Some(&site.name)) {
                return Err(site.foreign("stack", &self.plain_name()));
            }
            all.push((site.stacks(), stack));
        }
        Ok(all)
    }
}
