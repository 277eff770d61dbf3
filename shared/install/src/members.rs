//! The organization, and the stack set that rolls the member template out to its accounts.

use std::collections::BTreeSet;

use aws_sdk_cloudformation::Client;
use aws_sdk_cloudformation::types::{
    AutoDeployment, CallAs, Capability, ConcurrencyMode, DeploymentTargets, OrganizationStatus, PermissionModels,
    RegionConcurrencyType, StackSetOperationPreferences,
};
use deploywatch_aws::failure::Called;
use deploywatch_core::waiter::{Ask, Pick};
use deploywatch_core::{Kind, Place, Resource};
use deploywatch_engine::Read;

use crate::parameters::{self, Values};
use crate::stacks::{Stack, Stacks};
use crate::{Error, Site, changed, template, token};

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
    id: Option<String>,
    pub regions: BTreeSet<String>,
    pub parameters: Values,
}

/// The regions of the partition `aws` that every account has. AWS has made each later one an opt-in region.
const ALWAYS_ENABLED: [&str; 17] = [
    "ap-northeast-1",
    "ap-northeast-2",
    "ap-northeast-3",
    "ap-south-1",
    "ap-southeast-1",
    "ap-southeast-2",
    "ca-central-1",
    "eu-central-1",
    "eu-north-1",
    "eu-west-1",
    "eu-west-2",
    "eu-west-3",
    "sa-east-1",
    "us-east-1",
    "us-east-2",
    "us-west-1",
    "us-west-2",
];

/// Checks that members in `regions` can work with a hub at `hub`. Returns a warning if that depends on their settings.
pub fn check_regions(hub: &Place, regions: &BTreeSet<String>) -> Result<Option<String>, Error> {
    let own = &hub.region;
    if let Some(other) = regions.iter().find(|region| *region != own).filter(|_| hub.partition() == "aws-cn") {
        return Err(Error::Input(format!(
            "EventBridge cannot send events from {other} to {own}, because the China regions take none from another region: deploy a service in each"
        )));
    }
    let is_opt_in = hub.partition() == "aws" && !ALWAYS_ENABLED.contains(&own.as_str());
    Ok(is_opt_in.then(|| {
        format!("{own} is an opt-in region. The service can assume its role only in the accounts that have enabled {own} too.")
    }))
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
        members.set = members.read_set().await?;
        Ok(members)
    }
}

impl Members {
    async fn read_set(&self) -> Result<Option<MemberSet>, Error> {
        let call = self.client.describe_stack_set().stack_set_name(&self.set_name).call_as(self.call_as());
        let found = call
            .send()
            .await
            .unless("cloudformation:DescribeStackSet", |code, _| code == "StackSetNotFoundException")?;
        let Some(set) = found.and_then(|found| found.stack_set) else { return Ok(None) };
        if set.description() != Some(DESCRIPTION) {
            return Err(self.site.foreign("stack set", &self.set_name));
        }
        let regions = set.regions.into_iter().flatten().collect();
        Ok(Some(MemberSet { id: set.stack_set_id, regions, parameters: parameters::from_sdk(set.parameters) }))
    }

    /// Confirms that the stack set is the one that was read, with the same parameters and no further region.
    async fn confirm_unchanged(&self) -> Result<(), Error> {
        let is_unchanged = self.read_set().await?.zip(self.set.as_ref()).is_some_and(|(now, read)| {
            now.id == read.id && now.parameters == read.parameters && now.regions.is_subset(&read.regions)
        });
        is_unchanged.then_some(()).ok_or_else(|| changed("stack set", &self.set_name))
    }

    /// Whether CloudFormation has trusted access to the organization, which a service-managed stack set needs.
    pub async fn has_trusted_access(&self) -> Read<bool> {
        let call = self.client.describe_organizations_access().call_as(self.call_as());
        Ok(call.send().await.read("cloudformation:DescribeOrganizationsAccess")?.status
            == Some(OrganizationStatus::Enabled))
    }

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

    pub async fn remove_regions(&self, regions: Vec<String>) -> Result<Ask, Error> {
        self.confirm_unchanged().await?;
        let call = (self.client.delete_stack_instances().stack_set_name(&self.set_name).call_as(self.call_as()))
            .deployment_targets(self.targets())
            .set_regions(Some(regions))
            .retain_stacks(false)
            .operation_preferences(preferences())
            .operation_id(token());
        Ok(self.ask(call.send().await.read("cloudformation:DeleteStackInstances")?.operation_id))
    }

    /// Deletes the stack set, which must have no instances left.
    pub async fn delete(&self) -> Result<(), Error> {
        self.confirm_unchanged().await?;
        let call = self.client.delete_stack_set().stack_set_name(&self.set_name).call_as(self.call_as());
        call.send().await.read("cloudformation:DeleteStackSet")?;
        Ok(())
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_second_china_region_is_refused_and_an_opt_in_hub_draws_a_warning() {
        let check = |hub: &str, regions: &[&str]| {
            let regions = regions.iter().map(|region| (*region).into()).collect();
            check_regions(&Place::new("111122223333", hub).unwrap(), &regions).map_err(|error| error.to_string())
        };
        assert_eq!((check("us-east-1", &["af-south-1"]), check("cn-north-1", &["cn-north-1"])), (Ok(None), Ok(None)));
        assert!(check("af-south-1", &["us-east-1"]).unwrap().unwrap().contains("opt-in"));
        assert!(check("cn-north-1", &["cn-northwest-1"]).unwrap_err().contains("from cn-northwest-1 to cn-north-1"));
    }
}
