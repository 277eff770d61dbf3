//! Who has the service's managed policies attached. IAM refuses to delete a policy that is attached.

use std::fmt;

use aws_sdk_iam::Client;
use aws_sdk_iam::types::PolicyUsageType;
use deploywatch_aws::failure::Called;
use deploywatch_engine::Read;

use crate::stacks::Stack;
use crate::{Error, Site};

#[derive(Clone, Copy, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "lowercase")]
enum Identity {
    Role,
    User,
    Group,
}

/// One of the service's policies on one role, user or group.
pub struct Attachment {
    policy: String,
    identity: Identity,
    name: String,
}

impl fmt::Display for Attachment {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let policy = self.policy.rsplit('/').next().unwrap_or_default();
        write!(f, "the policy {policy} of the {} {}", self.identity, self.name)
    }
}

async fn attachments(client: &Client, policy: &str, usage: PolicyUsageType) -> Read<Vec<Attachment>> {
    let pages = client.list_entities_for_policy().policy_arn(policy).policy_usage_filter(usage).into_paginator().send();
    let pages = pages.try_collect().await.unless("iam:ListEntitiesForPolicy", |code, _| code == "NoSuchEntity")?;
    let mut holders = Vec::new();
    for page in pages.into_iter().flatten() {
        holders.extend(page.policy_roles.into_iter().flatten().map(|role| (Identity::Role, role.role_name)));
        holders.extend(page.policy_users.into_iter().flatten().map(|user| (Identity::User, user.user_name)));
        holders.extend(page.policy_groups.into_iter().flatten().map(|group| (Identity::Group, group.group_name)));
    }
    let attachment = |(identity, name): (Identity, Option<String>)| {
        Some(Attachment { policy: policy.into(), identity, name: name? })
    };
    Ok(holders.into_iter().filter_map(attachment).collect())
}

impl Site {
    /// Where the stack's policies are attached, apart from its own roles. It is an error if one is a permissions
    /// boundary, because to remove a boundary would grant access.
    pub async fn attachments(&self, stack: &Stack) -> Result<Vec<Attachment>, Error> {
        let (client, stacks, mut found) = (Client::new(&self.session.config), self.stacks(), Vec::new());
        for policy in stacks.resources(stack, "AWS::IAM::ManagedPolicy").await? {
            if let Some(boundary) = attachments(&client, &policy, PolicyUsageType::PermissionsBoundary).await?.first() {
                return Err(Error::Input(format!(
                    "{boundary} is its permissions boundary, and cannot be deleted: set another boundary first"
                )));
            }
            found.extend(attachments(&client, &policy, PolicyUsageType::PermissionsPolicy).await?);
        }
        let own_roles = stacks.resources(stack, "AWS::IAM::Role").await?;
        found.retain(|attachment| attachment.identity != Identity::Role || !own_roles.contains(&attachment.name));
        Ok(found)
    }

    pub async fn detach(&self, Attachment { policy, identity, name }: &Attachment) -> Read<()> {
        let (client, is_gone) = (Client::new(&self.session.config), |code: &str, _: &str| code == "NoSuchEntity");
        match identity {
            Identity::Role => {
                let call = client.detach_role_policy().policy_arn(policy).role_name(name);
                call.send().await.unless("iam:DetachRolePolicy", is_gone).map(drop)
            }
            Identity::User => {
                let call = client.detach_user_policy().policy_arn(policy).user_name(name);
                call.send().await.unless("iam:DetachUserPolicy", is_gone).map(drop)
            }
            Identity::Group => {
                let call = client.detach_group_policy().policy_arn(policy).group_name(name);
                call.send().await.unless("iam:DetachGroupPolicy", is_gone).map(drop)
            }
        }
    }
}
