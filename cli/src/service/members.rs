//! The part of `service deploy --organization` that rolls out the member template.

use std::collections::BTreeSet;

use deploywatch_core::prose::Tone;
use deploywatch_install::members::{self, Members};
use deploywatch_install::parameters::{Plan, Values};
use deploywatch_install::stacks::{Proposal, Stack, Stacks};
use deploywatch_install::{Error, Site, template};

use super::steps::{Halt, Steps};
use crate::args::service::Deploy;
use crate::output::Line;

const NO_TRUSTED_ACCESS: &str = "StackSets has no trusted access to the organization: run `aws cloudformation activate-organizations-access` in the management account";

pub struct Rollout {
    members: Members,
    /// The regions that the stack set has already, and those that the user gave.
    regions: BTreeSet<String>,
    /// The parameters, without those that follow from the hub's stack.
    plan: Plan,
    plain_stacks: Vec<(Stacks, Option<Stack>)>,
    warnings: Vec<String>,
}

impl Rollout {
    /// Reads the organization, and checks the arguments against it. Returns `None` without `--organization`.
    pub async fn plan(site: &Site, args: &Deploy) -> Result<Option<Self>, Error> {
        let Some(given_id) = &args.organization else { return Ok(None) };
        let members = site.members().await?;
        if members.organization != *given_id {
            let own = &members.organization;
            return Err(Error::Input(format!("this account is in the organization {own}, not in {given_id:?}")));
        }
        let (mut regions, previous) =
            members.set.as_ref().map(|set| (set.regions.clone(), set.parameters.clone())).unwrap_or_default();
        regions.extend(args.regions.iter().cloned());
        let mut warnings = Vec::from_iter(members::check_regions(&site.place, &regions)?);
        match members.has_trusted_access().await {
            Ok(true) => {}
            Ok(false) => return Err(Error::Input(NO_TRUSTED_ACCESS.into())),
            Err(error) => warnings.push(format!("Trusted access for StackSets was not checked: {error}")),
        }
        let mut given: Values = args.member_parameters.iter().cloned().collect();
        if let Some(name) = given.keys().find(|name| members::FROM_HUB.contains(&name.as_str())) {
            return Err(Error::Input(format!("the member parameter {name} is taken from the service's own stack")));
        }
        // IAM roles are global, so one region's stack makes the role. Another region would have to take it over.
        if let Some(first) = args.regions.first().filter(|_| !previous.contains_key("RoleRegion")) {
            given.entry("RoleRegion".into()).or_insert_with(|| first.clone());
        }
        let plan = Plan::new(&template::parameters(template::MEMBER)?, &given, &previous)?;
        Ok(Some(Self { plain_stacks: members.plain_stacks(&regions).await?, members, regions, plan, warnings }))
    }

    pub fn lines(&self) -> Vec<Line> {
        let Members { organization, management, set_name, set, .. } = &self.members;
        let (verb, regions) =
            (if set.is_some() { "Update" } else { "Add" }, Vec::from_iter(self.regions.clone()).join(", "));
        let mut lines = vec![(
            Tone::Plain,
            format!("  {verb} the stack set {set_name}, for every account of {organization} in {regions}"),
        )];
        lines.extend(self.plan.notes.iter().map(|note| (Tone::Plain, format!("  {note}"))));
        if !self.plain_stacks.is_empty() {
            lines.push((
                Tone::Plain,
                format!("  Deploy the stack {} to this account's other regions", self.members.plain_name()),
            ));
        }
        if !self.members.hub_is_management() {
            lines.push((Tone::Warning, format!(
                "StackSets skips the management account {management}. To watch it, deploy the template from `deploywatch service package --member` there."
            )));
        }
        lines.extend(self.warnings.iter().map(|warning| (Tone::Warning, warning.clone())));
        lines
    }

    pub async fn carry_out(self, site: &Site, hub: &Stack, steps: &mut Steps) -> Result<(), Halt> {
        let Self { members, mut regions, plan: Plan { mut values, .. }, plain_stacks, .. } = self;
        values.extend(members::hub_parameters(&site.place, hub));
        let name = members.plain_name();
        for (stacks, existing) in &plain_stacks {
            let (existing, template) = (existing.as_ref(), template::MEMBER);
            if let Some(set) =
                stacks.propose(Proposal { name: &name, existing, template, parameters: &values, adopts: false }).await?
            {
                steps.operation(stacks.execute(set)).await?;
            }
        }
        match &members.set {
            Some(set) => {
                steps.operation(members.update(&values)).await?;
                regions.retain(|region| !set.regions.contains(region));
            }
            None => members.create(&values).await?,
        }
        if !regions.is_empty() {
            steps.operation(members.add_regions(regions.into_iter().collect())).await?;
        }
        Ok(())
    }
}
