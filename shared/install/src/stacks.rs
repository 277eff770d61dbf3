//! CloudFormation stacks and their change sets.

use std::time::Duration;

use aws_sdk_cloudformation::Client;
use aws_sdk_cloudformation::types::{self, Capability, ChangeSetStatus, ChangeSetType, Replacement};
use deploywatch_aws::Session;
use deploywatch_aws::failure::Called;
use deploywatch_aws::retry::persist;
use deploywatch_core::{Ask, Fault, Kind, Pick, Place, ReadError, Resource};
use deploywatch_engine::Read;

use crate::parameters::{self, Values};
use crate::{Error, Site, template, token};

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

#[derive(Clone, Debug)]
pub struct Stack {
    pub name: String,
    pub id: String,
    pub status: String,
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
            true if stack.is_in_review() => stacks.has_only_our_change_sets(&stack).await?,
            true => stack.description == template::DESCRIPTION,
        };
        is_service.then_some(Some(stack)).ok_or_else(|| self.foreign("stack", &self.name))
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
            description: stack.description.unwrap_or_default(),
            parameters: parameters::from_sdk(stack.parameters),
            outputs: stack.outputs.into_iter().flatten().filter_map(|o| o.output_key.zip(o.output_value)).collect(),
        });
        Ok(stack.filter(|stack| stack.status != "DELETE_COMPLETE"))
    }

    async fn has_only_our_change_sets(&self, stack: &Stack) -> Read<bool> {
        let pages = self.client.list_change_sets().stack_name(&stack.id).into_paginator().items().send();
        let all = pages.try_collect().await.read("cloudformation:ListChangeSets")?;
        let is_ours =
            |one: &types::ChangeSetSummary| one.change_set_name().is_some_and(|n| n.starts_with(CHANGE_SET_PREFIX));
        Ok(!all.is_empty() && all.iter().all(is_ours))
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
                self.discard(set).await?;
                // CloudFormation has no code for an empty change set, and words it in two ways.
                let is_empty = reason.contains("didn't contain changes") || reason.contains("No updates");
                if is_empty { Ok(None) } else { Err(ReadError::new(Fault::Refused, ACTION, &reason).into()) }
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

    /// Deletes a change set, and the empty stack that CloudFormation made for it.
    pub async fn discard(&self, set: ChangeSet) -> Read<()> {
        if set.creates_stack {
            self.client
                .delete_stack()
                .stack_name(set.stack_id)
                .send()
                .await
                .read("cloudformation:DeleteStack")
                .map(drop)
        } else {
            let call = self.client.delete_change_set().change_set_name(set.id);
            call.send().await.read("cloudformation:DeleteChangeSet").map(drop)
        }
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

    pub async fn delete(&self, stack: &Stack) -> Read<Ask> {
        let token = token();
        let call = self.client.delete_stack().stack_name(&stack.id).client_request_token(&token);
        call.send().await.read("cloudformation:DeleteStack")?;
        Ok(Ask { for_delete: true, ..self.ask(&stack.name, stack.id.clone(), token) })
    }

    fn ask(&self, name: &str, id: String, token: String) -> Ask {
        let resource = Resource { place: self.place.clone(), kind: Kind::Stack, name: name.into() };
        Ask { identity: Some(id), pick: Pick::Operation(token), ..Ask::new(resource) }
    }
}
