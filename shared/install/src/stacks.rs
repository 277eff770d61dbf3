//! CloudFormation stacks and their change sets.

use std::time::Duration;

use aws_sdk_cloudformation::Client;
use aws_sdk_cloudformation::types::{
    self, Capability, ChangeSetStatus, ChangeSetType, EventFilter, Replacement, StackStatus,
};
use deploywatch_aws::Session;
use deploywatch_aws::failure::Called;
use deploywatch_aws::retry::persist;
use deploywatch_core::waiter::{Ask, Pick};
use deploywatch_core::{Fault, Kind, Place, ReadError, Resource, Time};
use deploywatch_engine::Read;

use crate::parameters::{self, Values};
use crate::{Error, Site, changed, template, token};

/// The outputs that the service's stack has had in every version.
const SERVICE_OUTPUTS: [&str; 4] = ["SignalTopic", "GateArn", "ClientPolicyArn", "HubRoleArn"];
const CHANGE_SET_PREFIX: &str = "deploywatch-";
/// How long CloudFormation may take to work out a change set.
const CHANGE_SET_TIME: Duration = Duration::from_secs(600);

/// The stacks of one account and region.
pub struct Stacks {
    client: Client,
    place: Place,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Stack {
    pub name: String,
    pub id: String,
    pub status: String,
    updated: Option<Time>,
    description: String,
    pub parameters: Values,
    pub outputs: Values,
}

/// What to create or update a stack with.
pub struct Proposal<'a> {
    pub name: &'a str,
    pub existing: Option<&'a Stack>,
    pub template: &'a str,
    pub parameters: &'a Values,
    /// Whether the stack is to adopt resources that already exist under the template's names.
    pub adopts: bool,
}

/// A change set that can be executed.
pub struct ChangeSet {
    id: String,
    stack_name: String,
    stack_id: String,
    creates_stack: bool,
    pub changes: Vec<Change>,
}

/// What a change set does to one resource.
pub struct Change {
    /// `Add`, `Modify`, `Replace`, `Remove` or `Import`, or `May replace` if CloudFormation cannot tell yet.
    pub action: String,
    pub logical_id: String,
    pub resource_type: String,
}

impl Stack {
    /// Whether the stack has only a change set that was never executed.
    pub fn is_in_review(&self) -> bool {
        self.status == "REVIEW_IN_PROGRESS"
    }

    /// Whether the stack's first create has failed. Such a stack can only be deleted.
    pub fn was_never_created(&self) -> bool {
        self.status.starts_with("ROLLBACK_")
    }

    /// Whether the stack has, or is getting, its resources.
    pub fn is_deployed(&self) -> bool {
        !self.is_in_review() && !self.was_never_created()
    }

    /// See [`template::VERSION`].
    pub fn template_version(&self) -> u32 {
        self.outputs.get("TemplateVersion").and_then(|version| version.parse().ok()).unwrap_or(1)
    }

    /// A parameter's value, unless it is empty.
    pub fn parameter(&self, name: &str) -> Option<&str> {
        self.parameters.get(name).map(String::as_str).filter(|value| !value.is_empty())
    }
}

fn change(change: types::Change) -> Option<Change> {
    let change = change.resource_change?;
    let action = match change.replacement {
        Some(Replacement::True) => "Replace",
        Some(Replacement::Conditional) => "May replace",
        _ => change.action.as_ref()?.as_str(),
    };
    Some(Change {
        action: action.into(),
        logical_id: change.logical_resource_id?,
        resource_type: change.resource_type?,
    })
}

impl Site {
    pub fn stacks(&self) -> Stacks {
        Stacks::new(&self.session, &self.place)
    }

    /// The service's stack. It is an error if another stack has its name.
    pub async fn stack(&self) -> Result<Option<Stack>, Error> {
        let stacks = self.stacks();
        let Some(stack) = stacks.find(&self.name).await? else { return Ok(None) };
        // A stack has no outputs until its create has succeeded, and no description until that has begun.
        let is_service = match stack.outputs.is_empty() {
            false => SERVICE_OUTPUTS.iter().all(|name| stack.outputs.contains_key(*name)),
            true if stack.is_in_review() => {
                let names = stacks.change_sets(&stack.name).await?;
                !names.is_empty() && names.iter().all(|name| name.starts_with(CHANGE_SET_PREFIX))
            }
            true => stack.description == template::DESCRIPTION,
        };
        is_service.then_some(Some(stack)).ok_or_else(|| self.foreign("stack", &self.name))
    }

    /// Confirms that no service of this name is using the bucket or the table that is about to be deleted.
    pub async fn confirm_no_stack(&self) -> Result<(), Error> {
        match self.stacks().find(&self.name).await? {
            Some(_) => Err(changed("service", &self.name)),
            None => Ok(()),
        }
    }

    pub(crate) fn foreign(&self, what: &str, name: &str) -> Error {
        let Place { account, region } = &self.place;
        Error::Input(format!(
            "the {what} {name} in {account} {region} does not belong to a deploywatch service, so nothing was changed: give another name as --service"
        ))
    }
}

impl Stacks {
    pub fn new(session: &Session, place: &Place) -> Self {
        Self { client: Client::new(&session.in_region(&place.region).config), place: place.clone() }
    }

    pub async fn find(&self, name: &str) -> Read<Option<Stack>> {
        let absent = |code: &str, message: &str| code == "ValidationError" && message.contains("does not exist");
        let found = self.client.describe_stacks().stack_name(name).send().await;
        let stack = found.unless("cloudformation:DescribeStacks", absent)?.and_then(|found| found.stacks?.pop());
        let stack = stack.map(|stack| Stack {
            name: name.into(),
            id: stack.stack_id.unwrap_or_default(),
            status: stack.stack_status.map(|status| status.as_str().into()).unwrap_or_default(),
            updated: stack.last_updated_time.as_ref().map(deploywatch_aws::time),
            description: stack.description.unwrap_or_default(),
            parameters: parameters::from_sdk(stack.parameters),
            outputs: stack.outputs.into_iter().flatten().filter_map(|o| o.output_key.zip(o.output_value)).collect(),
        });
        Ok(stack.filter(|stack| stack.status != "DELETE_COMPLETE"))
    }

    /// The names of a stack's change sets.
    async fn change_sets(&self, stack_name: &str) -> Read<Vec<String>> {
        let pages = self.client.list_change_sets().stack_name(stack_name).into_paginator().items().send();
        let all = pages.try_collect().await.read("cloudformation:ListChangeSets")?;
        Ok(all.into_iter().filter_map(|one| one.change_set_name).collect())
    }

    /// The physical ids of a stack's resources of one type.
    pub(crate) async fn resources(&self, stack: &Stack, type_name: &str) -> Read<Vec<String>> {
        let pages = self.client.list_stack_resources().stack_name(&stack.id).into_paginator().items().send();
        let all = pages.try_collect().await.read("cloudformation:ListStackResources")?;
        let of_type = all.into_iter().filter(|resource| resource.resource_type() == Some(type_name));
        Ok(of_type.filter_map(|resource| resource.physical_resource_id).filter(|id| !id.is_empty()).collect())
    }

    /// The names of the stacks whose create has failed.
    pub(crate) async fn failed(&self) -> Read<Vec<String>> {
        let statuses = vec![StackStatus::CreateFailed, StackStatus::RollbackComplete];
        let pages = self.client.list_stacks().set_stack_status_filter(Some(statuses)).into_paginator().items().send();
        let all = pages.try_collect().await.read("cloudformation:ListStacks")?;
        Ok(all.into_iter().filter_map(|stack| stack.stack_name).collect())
    }

    /// Has CloudFormation work out what would change. Returns `None` if nothing would.
    pub async fn propose(&self, proposal: Proposal<'_>) -> Result<Option<ChangeSet>, Error> {
        const ACTION: &str = "cloudformation:CreateChangeSet";
        let (name, creates_stack) = (token(), proposal.existing.is_none_or(Stack::is_in_review));
        let call =
            (self.client.create_change_set().stack_name(proposal.name).change_set_name(&name).client_token(&name))
                .change_set_type(if creates_stack { ChangeSetType::Create } else { ChangeSetType::Update })
                .template_body(proposal.template)
                .set_parameters(Some(parameters::to_sdk(proposal.parameters)))
                .capabilities(Capability::CapabilityNamedIam)
                .capabilities(Capability::CapabilityAutoExpand)
                .import_existing_resources(proposal.adopts);
        let created = call.send().await.read(ACTION)?;
        let (id, stack_id) = (created.id.unwrap_or_default(), created.stack_id.unwrap_or_default());
        let set = ChangeSet { id, stack_name: proposal.name.into(), stack_id, creates_stack, changes: Vec::new() };
        match self.changes(&set.id).await? {
            Ok(changes) => Ok(Some(ChangeSet { changes, ..set })),
            Err(reason) => {
                // CloudFormation has no code for an empty change set, and words it in two ways.
                let is_empty = reason.contains("didn't contain changes") || reason.contains("No updates");
                let failures = if is_empty { Vec::new() } else { self.validation_failures(&set.id).await };
                self.discard(set).await?;
                let reason = [failures, vec![reason]].concat().join("; ");
                // The reason is not cut, because it is all that is left of the change set.
                let error = ReadError { message: reason, ..ReadError::new(Fault::Refused, ACTION, "") };
                if is_empty { Ok(None) } else { Err(error.into()) }
            }
        }
    }

    /// Waits until a change set has been worked out. The inner error is the reason why that failed.
    async fn changes(&self, id: &str) -> Read<Result<Vec<Change>, String>> {
        const ACTION: &str = "cloudformation:DescribeChangeSet";
        let (call, start) = (self.client.describe_change_set().change_set_name(id), tokio::time::Instant::now());
        loop {
            let describe = || async { call.clone().send().await.read(ACTION) };
            let found = persist(CHANGE_SET_TIME, describe).await?;
            match found.status {
                Some(ChangeSetStatus::CreateComplete) => break,
                Some(ChangeSetStatus::CreatePending | ChangeSetStatus::CreateInProgress) => {}
                _ => return Ok(Err(found.status_reason.unwrap_or_default())),
            }
            if start.elapsed() > CHANGE_SET_TIME {
                return Ok(Err("CloudFormation has not worked out the changes after 10 minutes".into()));
            }
            tokio::time::sleep(Duration::from_secs(1)).await;
        }
        let (mut changes, mut next) = (Vec::new(), None);
        loop {
            let page = call.clone().set_next_token(next).send().await.read(ACTION)?;
            changes.extend(page.changes.into_iter().flatten().filter_map(change));
            next = page.next_token;
            if next.is_none() {
                return Ok(Ok(changes));
            }
        }
    }

    /// What early validation found wrong with a change set. The change set's own reason names only the check.
    async fn validation_failures(&self, id: &str) -> Vec<String> {
        let call = self.client.describe_events().change_set_name(id);
        let pages = call.filters(EventFilter::builder().failed_events(true).build()).into_paginator().items().send();
        let describe = |event: types::OperationEvent| {
            let reason = event.validation_status_reason.or(event.resource_status_reason)?;
            Some(format!("{}: {reason}", event.logical_resource_id.or(event.validation_path)?))
        };
        match pages.try_collect().await.read("cloudformation:DescribeEvents") {
            Ok(events) => events.into_iter().filter_map(describe).collect(),
            Err(error) => vec![format!("the details cannot be read: {error}")],
        }
    }

    /// Deletes a change set, and the empty stack that CloudFormation made for it. It is an error if somebody has executed
    /// a change set of that stack, which then stays.
    pub async fn discard(&self, set: ChangeSet) -> Result<(), Error> {
        // The change set goes first, so that nobody can execute it between the read of the stack and its deletion.
        let is_executed = |code: &str, _: &str| matches!(code, "InvalidChangeSetStatus" | "ChangeSetNotFound");
        let call = self.client.delete_change_set().change_set_name(&set.id);
        call.send().await.unless("cloudformation:DeleteChangeSet", is_executed)?;
        if !set.creates_stack {
            return Ok(());
        }
        let Some(stack) = self.find(&set.stack_name).await?.filter(|stack| stack.id == set.stack_id) else {
            return Ok(());
        };
        if !stack.is_in_review() {
            let Stack { name, status, .. } = stack;
            return Err(Error::Input(format!(
                "somebody else has deployed the stack {name} meanwhile: it is {status}, and stays"
            )));
        }
        // Another deploy may be waiting for its own answer.
        if self.change_sets(&stack.name).await?.is_empty() {
            self.delete(&stack).await?;
        }
        Ok(())
    }

    pub async fn execute(&self, set: ChangeSet) -> Read<Ask> {
        let token = token();
        let call = self.client.execute_change_set().change_set_name(set.id).client_request_token(&token);
        call.send().await.read("cloudformation:ExecuteChangeSet")?;
        Ok(self.ask(&set.stack_name, set.stack_id, token))
    }

    pub(crate) async fn create(&self, name: &str, template: &str) -> Read<Ask> {
        let token = token();
        let call = self.client.create_stack().stack_name(name).template_body(template).client_request_token(&token);
        let created = call.send().await.read("cloudformation:CreateStack")?;
        Ok(self.ask(name, created.stack_id.unwrap_or_default(), token))
    }

    /// Deletes a stack, if it is still as it was read.
    pub async fn delete(&self, stack: &Stack) -> Result<Ask, Error> {
        self.confirm_unchanged(stack).await?;
        let token = token();
        let call = self.client.delete_stack().stack_name(&stack.id).client_request_token(&token);
        call.send().await.read("cloudformation:DeleteStack")?;
        Ok(Ask { for_delete: true, ..self.ask(&stack.name, stack.id.clone(), token) })
    }

    pub async fn confirm_unchanged(&self, stack: &Stack) -> Result<(), Error> {
        let is_unchanged = self.find(&stack.name).await?.as_ref() == Some(stack);
        is_unchanged.then_some(()).ok_or_else(|| changed("stack", &stack.name))
    }

    /// Waits for the latest operation of the stack with this name and id.
    pub(crate) fn latest(&self, name: &str, id: String) -> Ask {
        let resource = Resource { place: self.place.clone(), kind: Kind::Stack, name: name.into() };
        Ask { identity: Some(id), ..Ask::new(resource) }
    }

    fn ask(&self, name: &str, id: String, token: String) -> Ask {
        Ask { pick: Pick::Operation(token), ..self.latest(name, id) }
    }
}
