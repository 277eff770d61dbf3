//! The read calls that the engine makes, one method each. Absence is a successful read: `None`, or an empty page.

use std::sync::Arc;

use async_trait::async_trait;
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

pub type Read<T> = Result<T, ReadError>;

#[derive(Clone, Debug)]
pub struct Page<T> {
    pub items: Vec<T>,
    pub next: Option<String>,
}

impl<T> Default for Page<T> {
    fn default() -> Self {
        Self { items: Vec::new(), next: None }
    }
}

/// Gives the view of each account and region.
pub trait Clouds: Send + Sync {
    fn at(&self, place: &Place) -> Arc<dyn Cloud>;
}

/// AWS, in one account and region. It does not retry: the engine decides that.
///
/// A list that belongs to something (rows, results, instances) fails with a passing fault if that thing has gone,
/// so that it is never taken for an empty list.
#[async_trait]
pub trait Cloud: Send + Sync {
    async fn packs(&self, name: Option<&str>, token: Option<String>) -> Read<Page<PackStatus>>;

    async fn org_packs(&self, name: Option<&str>, token: Option<String>) -> Read<Page<Put>>;
    async fn org_pack_summary(&self, name: &str) -> Read<Option<Row>>;
    /// Every organization pack's summary status. Without it, discovery misses a delete that fails.
    async fn org_pack_summaries(&self, _token: Option<String>) -> Read<Page<Sighting>> {
        Ok(Page::default())
    }
    async fn org_pack_rows(&self, name: &str, account: Option<&str>, token: Option<String>) -> Read<Page<Row>>;
    async fn accounts(&self, token: Option<String>) -> Read<Page<Account>>;

    /// `stack` is a name or an id; a deleted stack answers only to its id.
    async fn stack(&self, stack: &str) -> Read<Option<Stack>>;
    /// The stack's id, and its events, the newest first.
    async fn stack_events(&self, stack: &str, token: Option<String>) -> Read<Option<(String, Page<StackEvent>)>>;
    /// Only the ids and the times of deletion are filled in.
    async fn stacks(&self, deleted: bool, token: Option<String>) -> Read<Page<Stack>>;
    /// What was refused before any resource was touched, which only `DescribeEvents` tells.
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
    /// The validations that a move from email to DNS asks for.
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
