//! The released `Cloud` trait, and adapters between it and [`Apis`]. It is frozen: later kinds have no methods here.

use std::ops::Deref;
use std::sync::Arc;

use async_trait::async_trait;
use deploywatch_core::kinds::certificate::{Certificate, Validation};
use deploywatch_core::kinds::pack::PackStatus;
use deploywatch_core::kinds::request::Request;
use deploywatch_core::kinds::rollout::{Account, Put, Row};
use deploywatch_core::kinds::stack::{Stack, StackEvent};
use deploywatch_core::kinds::stack_set::{CallAs, Instance, Pair, SetOperation, StackSet};
use deploywatch_core::kinds::{Apis, certificate, org_pack, pack, request, rollout, stack, stack_set};
use deploywatch_core::survey::Sighting;
use deploywatch_core::{Cause, Fault, Override, Place, ReadError};

use crate::{ApiProvider, Page, Read};

#[deprecated(note = "use `ApiProvider`")]
pub trait Clouds: Send + Sync {
    fn at(&self, place: &Place) -> Arc<dyn Cloud>;
}

#[deprecated(note = "use `Apis`")]
#[async_trait]
pub trait Cloud: Send + Sync {
    async fn packs(&self, name: Option<&str>, token: Option<String>) -> Read<Page<PackStatus>>;

    async fn org_packs(&self, name: Option<&str>, token: Option<String>) -> Read<Page<Put>>;
    async fn org_pack_summary(&self, name: &str) -> Read<Option<Row>>;
    async fn org_pack_summaries(&self, _token: Option<String>) -> Read<Page<Sighting>> {
        Ok(Page::default())
    }
    async fn org_pack_rows(&self, name: &str, account: Option<&str>, token: Option<String>) -> Read<Page<Row>>;
    async fn accounts(&self, token: Option<String>) -> Read<Page<Account>>;

    async fn stack(&self, stack: &str) -> Read<Option<Stack>>;
    async fn stack_events(&self, stack: &str, token: Option<String>) -> Read<Option<(String, Page<StackEvent>)>>;
    async fn stacks(&self, deleted: bool, token: Option<String>) -> Read<Page<Stack>>;
    async fn validation_failures(&self, stack: &str, operation: &str) -> Read<Vec<Cause>>;

    async fn stack_set(&self, set: &str, by: CallAs) -> Read<Option<StackSet>>;
    async fn stack_sets(&self, token: Option<String>) -> Read<Page<String>>;
    async fn set_operations(&self, set: &str, by: CallAs, token: Option<String>) -> Read<Page<SetOperation>>;
    async fn set_operation(&self, set: &str, by: CallAs, id: &str) -> Read<Option<SetOperation>>;
    async fn set_results(&self, set: &str, by: CallAs, id: &str, token: Option<String>) -> Read<Page<Instance>>;
    async fn set_instances(&self, set: &str, by: CallAs, token: Option<String>) -> Read<Page<Instance>>;
    async fn set_targets(&self, set: &str, by: CallAs, token: Option<String>) -> Read<Page<Pair>>;
    async fn set_overrides(&self, set: &str, by: CallAs, account: &str, region: &str) -> Read<Vec<Override>>;

    async fn certificate(&self, arn: &str) -> Read<Option<Certificate>>;
    async fn requested_validations(&self, _arn: &str, _token: Option<String>) -> Read<Page<Validation>> {
        Err(ReadError::new(
            Fault::Refused,
            "acm:ListCertificateDomainValidations",
            "this reader does not make that call",
        ))
    }
    async fn certificates(&self, token: Option<String>) -> Read<Page<Sighting>>;

    async fn request(&self, token: &str) -> Read<Option<Request>>;
    async fn requests(&self, token: Option<String>) -> Read<Page<Sighting>>;
}

impl<P: ApiProvider> Clouds for P {
    fn at(&self, place: &Place) -> Arc<dyn Cloud> {
        Arc::new(ToCloud(self.apis(place)))
    }
}

struct ToCloud(Arc<dyn Apis>);

#[async_trait]
impl Cloud for ToCloud {
    async fn packs(&self, name: Option<&str>, token: Option<String>) -> Read<Page<PackStatus>> {
        self.0.pack().statuses(name, token).await
    }

    async fn org_packs(&self, name: Option<&str>, token: Option<String>) -> Read<Page<Put>> {
        self.0.org_pack().puts(name, token).await
    }

    async fn org_pack_summary(&self, name: &str) -> Read<Option<Row>> {
        self.0.org_pack().summary(name).await
    }

    async fn org_pack_summaries(&self, token: Option<String>) -> Read<Page<Sighting>> {
        self.0.org_pack().summaries(token).await
    }

    async fn org_pack_rows(&self, name: &str, account: Option<&str>, token: Option<String>) -> Read<Page<Row>> {
        self.0.org_pack().rows(name, account, token).await
    }

    async fn accounts(&self, token: Option<String>) -> Read<Page<Account>> {
        self.0.organization().accounts(token).await
    }

    async fn stack(&self, stack: &str) -> Read<Option<Stack>> {
        self.0.stack().describe(stack).await
    }

    async fn stack_events(&self, stack: &str, token: Option<String>) -> Read<Option<(String, Page<StackEvent>)>> {
        self.0.stack().events(stack, token).await
    }

    async fn stacks(&self, deleted: bool, token: Option<String>) -> Read<Page<Stack>> {
        self.0.stack().list(deleted, token).await
    }

    async fn validation_failures(&self, stack: &str, operation: &str) -> Read<Vec<Cause>> {
        self.0.stack().validation_failures(stack, operation).await
    }

    async fn stack_set(&self, set: &str, by: CallAs) -> Read<Option<StackSet>> {
        self.0.stack_set().describe(set, by).await
    }

    async fn stack_sets(&self, token: Option<String>) -> Read<Page<String>> {
        self.0.stack_set().list(token).await
    }

    async fn set_operations(&self, set: &str, by: CallAs, token: Option<String>) -> Read<Page<SetOperation>> {
        self.0.stack_set().operations(set, by, token).await
    }

    async fn set_operation(&self, set: &str, by: CallAs, id: &str) -> Read<Option<SetOperation>> {
        self.0.stack_set().operation(set, by, id).await
    }

    async fn set_results(&self, set: &str, by: CallAs, id: &str, token: Option<String>) -> Read<Page<Instance>> {
        self.0.stack_set().results(set, by, id, token).await
    }

    async fn set_instances(&self, set: &str, by: CallAs, token: Option<String>) -> Read<Page<Instance>> {
        self.0.stack_set().instances(set, by, token).await
    }

    async fn set_targets(&self, set: &str, by: CallAs, token: Option<String>) -> Read<Page<Pair>> {
        self.0.stack_set().targets(set, by, token).await
    }

    async fn set_overrides(&self, set: &str, by: CallAs, account: &str, region: &str) -> Read<Vec<Override>> {
        self.0.stack_set().overrides(set, by, account, region).await
    }

    async fn certificate(&self, arn: &str) -> Read<Option<Certificate>> {
        self.0.certificate().describe(arn).await
    }

    async fn requested_validations(&self, arn: &str, token: Option<String>) -> Read<Page<Validation>> {
        self.0.certificate().requested_validations(arn, token).await
    }

    async fn certificates(&self, token: Option<String>) -> Read<Page<Sighting>> {
        self.0.certificate().list(token).await
    }

    async fn request(&self, token: &str) -> Read<Option<Request>> {
        self.0.request().status(token).await
    }

    async fn requests(&self, token: Option<String>) -> Read<Page<Sighting>> {
        self.0.request().list(token).await
    }
}

/// A pointer to a [`Cloud`], as [`Apis`].
pub(super) struct FromCloud<C>(pub C);

/// A reference to a [`Cloud`], or an `Arc` of one.
pub(super) trait CloudPointer: Deref<Target: Cloud> + Send + Sync {}

impl<C: Deref<Target: Cloud> + Send + Sync> CloudPointer for C {}

impl<C: CloudPointer> Apis for FromCloud<C> {
    fn pack(&self) -> &dyn pack::Api {
        self
    }

    fn organization(&self) -> &dyn rollout::OrganizationApi {
        self
    }

    fn org_pack(&self) -> &dyn rollout::Api<org_pack::OrgPackKind> {
        self
    }

    fn stack(&self) -> &dyn stack::Api {
        self
    }

    fn stack_set(&self) -> &dyn stack_set::Api {
        self
    }

    fn certificate(&self) -> &dyn certificate::Api {
        self
    }

    fn request(&self) -> &dyn request::Api {
        self
    }
}

#[async_trait]
impl<C: CloudPointer> pack::Api for FromCloud<C> {
    async fn statuses(&self, name: Option<&str>, token: Option<String>) -> Read<Page<PackStatus>> {
        self.0.packs(name, token).await
    }
}

#[async_trait]
impl<C: CloudPointer> rollout::Api<org_pack::OrgPackKind> for FromCloud<C> {
    async fn puts(&self, name: Option<&str>, token: Option<String>) -> Read<Page<Put>> {
        self.0.org_packs(name, token).await
    }

    async fn summary(&self, name: &str) -> Read<Option<Row>> {
        self.0.org_pack_summary(name).await
    }

    async fn summaries(&self, token: Option<String>) -> Read<Page<Sighting>> {
        self.0.org_pack_summaries(token).await
    }

    async fn rows(&self, name: &str, account: Option<&str>, token: Option<String>) -> Read<Page<Row>> {
        self.0.org_pack_rows(name, account, token).await
    }
}

#[async_trait]
impl<C: CloudPointer> rollout::OrganizationApi for FromCloud<C> {
    async fn accounts(&self, token: Option<String>) -> Read<Page<Account>> {
        self.0.accounts(token).await
    }
}

#[async_trait]
impl<C: CloudPointer> stack::Api for FromCloud<C> {
    async fn describe(&self, stack: &str) -> Read<Option<Stack>> {
        self.0.stack(stack).await
    }

    async fn events(&self, stack: &str, token: Option<String>) -> Read<Option<(String, Page<StackEvent>)>> {
        self.0.stack_events(stack, token).await
    }

    async fn list(&self, deleted: bool, token: Option<String>) -> Read<Page<Stack>> {
        self.0.stacks(deleted, token).await
    }

    async fn validation_failures(&self, stack: &str, operation: &str) -> Read<Vec<Cause>> {
        self.0.validation_failures(stack, operation).await
    }
}

#[async_trait]
impl<C: CloudPointer> stack_set::Api for FromCloud<C> {
    async fn describe(&self, set: &str, by: CallAs) -> Read<Option<StackSet>> {
        self.0.stack_set(set, by).await
    }

    async fn list(&self, token: Option<String>) -> Read<Page<String>> {
        self.0.stack_sets(token).await
    }

    async fn operations(&self, set: &str, by: CallAs, token: Option<String>) -> Read<Page<SetOperation>> {
        self.0.set_operations(set, by, token).await
    }

    async fn operation(&self, set: &str, by: CallAs, id: &str) -> Read<Option<SetOperation>> {
        self.0.set_operation(set, by, id).await
    }

    async fn results(&self, set: &str, by: CallAs, id: &str, token: Option<String>) -> Read<Page<Instance>> {
        self.0.set_results(set, by, id, token).await
    }

    async fn instances(&self, set: &str, by: CallAs, token: Option<String>) -> Read<Page<Instance>> {
        self.0.set_instances(set, by, token).await
    }

    async fn targets(&self, set: &str, by: CallAs, token: Option<String>) -> Read<Page<Pair>> {
        self.0.set_targets(set, by, token).await
    }

    async fn overrides(&self, set: &str, by: CallAs, account: &str, region: &str) -> Read<Vec<Override>> {
        self.0.set_overrides(set, by, account, region).await
    }
}

#[async_trait]
impl<C: CloudPointer> certificate::Api for FromCloud<C> {
    async fn describe(&self, arn: &str) -> Read<Option<Certificate>> {
        self.0.certificate(arn).await
    }

    async fn requested_validations(&self, arn: &str, token: Option<String>) -> Read<Page<Validation>> {
        self.0.requested_validations(arn, token).await
    }

    async fn list(&self, token: Option<String>) -> Read<Page<Sighting>> {
        self.0.certificates(token).await
    }
}

#[async_trait]
impl<C: CloudPointer> request::Api for FromCloud<C> {
    async fn status(&self, token: &str) -> Read<Option<Request>> {
        self.0.request(token).await
    }

    async fn list(&self, token: Option<String>) -> Read<Page<Sighting>> {
        self.0.requests(token).await
    }
}
