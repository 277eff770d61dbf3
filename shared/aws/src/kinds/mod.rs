//! The watched services. Each file turns one service's answers into the judges' evidence.

mod certificate;
mod org_pack;
mod request;
mod stack;
mod stack_set;

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

use async_trait::async_trait;
use aws_config::SdkConfig;
use deploywatch_core::judge::certificate::{Certificate, Validation};
use deploywatch_core::judge::org_pack::{Account, Put, Row};
use deploywatch_core::judge::pack::PackStatus;
use deploywatch_core::judge::request::Request;
use deploywatch_core::judge::stack::Stack;
use deploywatch_core::judge::stack_instances::Pair;
use deploywatch_core::judge::stack_log::StackEvent;
use deploywatch_core::judge::stack_set::{CallAs, Instance, SetOperation, StackSet};
use deploywatch_core::survey::Sighting;
use deploywatch_core::{Cause, Fault, Override, Place, ReadError};
use deploywatch_engine::{Cloud, Clouds, Page, Read};
use tokio::sync::OnceCell;

use crate::Session;
use crate::whole_answer;

/// How to make one service's client, with [`whole_answer`] checked. The SDKs' builders have no trait in common.
macro_rules! checked_client {
    ($sdk:ident) => {
        |config| {
            $sdk::Client::from_conf($sdk::config::Builder::from(config).interceptor(whole_answer::WholeAnswer).build())
        }
    };
}

/// Past this many, the cached clients are dropped, so that a large organization fits a function's memory.
const MAX_PLACES: usize = 256;

/// One account's own credentials, and a role of one name in every other.
pub struct Accounts {
    session: Session,
    home: String,
    member_role: Option<String>,
    logins: Mutex<HashMap<String, Arc<OnceCell<Session>>>>,
    places: Mutex<HashMap<Place, Arc<Clients>>>,
}

impl Accounts {
    /// `home` is the session's own account.
    pub fn new(session: &Session, home: &str, member_role: Option<&str>) -> Self {
        let (logins, places) = Default::default();
        Self { session: session.clone(), home: home.into(), member_role: member_role.map(Into::into), logins, places }
    }

    fn clients(&self, place: &Place) -> Arc<Clients> {
        let mut places = self.places.lock().unwrap_or_else(PoisonError::into_inner);
        if places.len() >= MAX_PLACES {
            places.retain(|known, _| known == place || known.account == self.home);
        }
        let make = || {
            let mut logins = self.logins.lock().unwrap_or_else(PoisonError::into_inner);
            if logins.len() >= MAX_PLACES * 4 {
                logins.clear();
            }
            let role = |name: &String| format!("arn:{}:iam::{}:role/{name}", place.partition(), place.account);
            let access = match &self.member_role {
                _ if place.account == self.home => Access::Own,
                Some(name) => Access::Role(role(name), logins.entry(place.account.clone()).or_default().clone()),
                None => Access::None(format!("these credentials are of account {}, not {}", self.home, place.account)),
            };
            let (config, organizations, cloudformation, acm, cloudcontrol) = Default::default();
            let (session, region) = (self.session.clone(), place.region.clone());
            Arc::new(Clients { session, region, access, config, organizations, cloudformation, acm, cloudcontrol })
        };
        places.entry(place.clone()).or_insert_with(make).clone()
    }

    /// The credentials for a place.
    pub async fn session(&self, place: &Place) -> Read<Session> {
        self.clients(place).session().await
    }
}

impl Clouds for Accounts {
    fn at(&self, place: &Place) -> Arc<dyn Cloud> {
        self.clients(place)
    }
}

enum Access {
    Own,
    /// Its session is shared by the account's regions.
    Role(String, Arc<OnceCell<Session>>),
    None(String),
}

/// Each is built when first needed.
struct Clients {
    session: Session,
    region: String,
    access: Access,
    config: OnceCell<aws_sdk_config::Client>,
    organizations: OnceCell<aws_sdk_organizations::Client>,
    cloudformation: OnceCell<aws_sdk_cloudformation::Client>,
    acm: OnceCell<aws_sdk_acm::Client>,
    cloudcontrol: OnceCell<aws_sdk_cloudcontrol::Client>,
}

impl Clients {
    async fn session(&self) -> Read<Session> {
        let session = match &self.access {
            Access::Own => &self.session,
            Access::Role(arn, login) => login.get_or_init(|| self.session.assume(arn, None)).await,
            Access::None(why) => {
                return Err(ReadError::new(
                    Fault::Refused,
                    "sts:AssumeRole",
                    &format!("{why}, and no member role is set"),
                ));
            }
        };
        Ok(session.in_region(&self.region))
    }

    async fn client<'a, C>(&self, cell: &'a OnceCell<C>, build: fn(&SdkConfig) -> C) -> Read<&'a C> {
        cell.get_or_try_init(|| async { Ok(build(&self.session().await?.without_retries().config)) }).await
    }

    async fn config(&self) -> Read<&aws_sdk_config::Client> {
        self.client(&self.config, checked_client!(aws_sdk_config)).await
    }

    async fn cloudformation(&self) -> Read<&aws_sdk_cloudformation::Client> {
        self.client(&self.cloudformation, checked_client!(aws_sdk_cloudformation)).await
    }

    async fn acm(&self) -> Read<&aws_sdk_acm::Client> {
        self.client(&self.acm, checked_client!(aws_sdk_acm)).await
    }

    async fn cloudcontrol(&self) -> Read<&aws_sdk_cloudcontrol::Client> {
        self.client(&self.cloudcontrol, checked_client!(aws_sdk_cloudcontrol)).await
    }

    async fn set<'a>(&'a self, name: &'a str, by: CallAs) -> Read<stack_set::Set<'a>> {
        Ok(stack_set::Set::new(self.cloudformation().await?, name, by))
    }
}

/// The SDK reads some absent fields as empty ones.
fn filled(text: Option<String>) -> Option<String> {
    text.filter(|text| !text.is_empty())
}

/// An enum's own text, which the SDK keeps for values that it does not know.
fn raw(value: Option<impl AsRef<str>>) -> Option<String> {
    filled(value.map(|value| value.as_ref().into()))
}

fn page<T, U>(items: Option<Vec<T>>, next: Option<String>, convert: impl FnMut(T) -> U) -> Page<U> {
    Page { items: items.into_iter().flatten().map(convert).collect(), next: filled(next) }
}

#[async_trait]
impl Cloud for Clients {
    async fn packs(&self, name: Option<&str>, token: Option<String>) -> Read<Page<PackStatus>> {
        org_pack::packs(self.config().await?, name, token).await
    }

    async fn org_packs(&self, name: Option<&str>, token: Option<String>) -> Read<Page<Put>> {
        org_pack::org_packs(self.config().await?, name, token).await
    }

    async fn org_pack_summary(&self, name: &str) -> Read<Option<Row>> {
        org_pack::summary(self.config().await?, name).await
    }

    async fn org_pack_summaries(&self, token: Option<String>) -> Read<Page<Sighting>> {
        org_pack::summaries(self.config().await?, token).await
    }

    async fn org_pack_rows(&self, name: &str, account: Option<&str>, token: Option<String>) -> Read<Page<Row>> {
        org_pack::rows(self.config().await?, name, account, token).await
    }

    async fn accounts(&self, token: Option<String>) -> Read<Page<Account>> {
        org_pack::accounts(self.client(&self.organizations, checked_client!(aws_sdk_organizations)).await?, token).await
    }

    async fn stack(&self, stack: &str) -> Read<Option<Stack>> {
        stack::describe(self.cloudformation().await?, stack).await
    }

    async fn stack_events(&self, stack: &str, token: Option<String>) -> Read<Option<(String, Page<StackEvent>)>> {
        stack::events(self.cloudformation().await?, stack, token).await
    }

    async fn stacks(&self, deleted: bool, token: Option<String>) -> Read<Page<Stack>> {
        stack::list(self.cloudformation().await?, deleted, token).await
    }

    async fn validation_failures(&self, stack: &str, operation: &str) -> Read<Vec<Cause>> {
        stack::validation_failures(self.cloudformation().await?, stack, operation).await
    }

    async fn stack_set(&self, set: &str, by: CallAs) -> Read<Option<StackSet>> {
        self.set(set, by).await?.describe().await
    }

    async fn stack_sets(&self, token: Option<String>) -> Read<Page<String>> {
        stack_set::list(self.cloudformation().await?, token).await
    }

    async fn set_operations(&self, set: &str, by: CallAs, token: Option<String>) -> Read<Page<SetOperation>> {
        self.set(set, by).await?.operations(token).await
    }

    async fn set_operation(&self, set: &str, by: CallAs, id: &str) -> Read<Option<SetOperation>> {
        self.set(set, by).await?.operation(id).await
    }

    async fn set_results(&self, set: &str, by: CallAs, id: &str, token: Option<String>) -> Read<Page<Instance>> {
        self.set(set, by).await?.results(id, token).await
    }

    async fn set_instances(&self, set: &str, by: CallAs, token: Option<String>) -> Read<Page<Instance>> {
        self.set(set, by).await?.instances(token).await
    }

    async fn set_targets(&self, set: &str, by: CallAs, token: Option<String>) -> Read<Page<Pair>> {
        self.set(set, by).await?.targets(token).await
    }

    async fn set_overrides(&self, set: &str, by: CallAs, account: &str, region: &str) -> Read<Vec<Override>> {
        self.set(set, by).await?.overrides(account, region).await
    }

    async fn certificate(&self, arn: &str) -> Read<Option<Certificate>> {
        certificate::describe(self.acm().await?, arn).await
    }

    async fn requested_validations(&self, arn: &str, token: Option<String>) -> Read<Page<Validation>> {
        certificate::requested_validations(self.acm().await?, arn, token).await
    }

    async fn certificates(&self, token: Option<String>) -> Read<Page<Sighting>> {
        certificate::list(self.acm().await?, token).await
    }

    async fn request(&self, token: &str) -> Read<Option<Request>> {
        request::status(self.cloudcontrol().await?, token).await
    }

    async fn requests(&self, token: Option<String>) -> Read<Page<Sighting>> {
        request::list(self.cloudcontrol().await?, token).await
    }
}

#[cfg(test)]
mod tests {
    use aws_sdk_cloudformation::types as cloudformation;
    use aws_sdk_config::types as config;
    use deploywatch_core::status;

    #[test]
    fn every_status_that_the_sdk_knows_is_listed() {
        for (vocabulary, values) in [
            (status::PACK, config::ConformancePackState::values()),
            (status::ORG_PACK, config::OrganizationResourceStatus::values()),
            (status::ORG_PACK, config::OrganizationResourceDetailedStatus::values()),
            (status::STACK, cloudformation::StackStatus::values()),
            (status::STACK_RESOURCE, cloudformation::ResourceStatus::values()),
            (status::STACK_SET_OPERATION, cloudformation::StackSetOperationStatus::values()),
            (status::STACK_SET_RESULT, cloudformation::StackSetOperationResultStatus::values()),
            (status::STACK_INSTANCE, cloudformation::StackInstanceDetailedStatus::values()),
            (status::CERTIFICATE, aws_sdk_acm::types::CertificateStatus::values()),
            (status::RENEWAL, aws_sdk_acm::types::RenewalStatus::values()),
            (status::CERTIFICATE_UPDATE, aws_sdk_acm::types::UpdateStatus::values()),
            (status::REQUEST, aws_sdk_cloudcontrol::types::OperationStatus::values()),
        ] {
            let unknown: Vec<_> = values.iter().filter(|value| vocabulary.find(value).is_none()).collect();
            assert!(unknown.is_empty(), "{}: {unknown:?}", vocabulary.title);
        }
    }
}
