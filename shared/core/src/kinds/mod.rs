//! The kinds of resource that deploywatch can watch.
//!
//! Each kind is a folder beside this file, and the files hold what they share.
//! `docs/contributing/adding-a-kind.md` walks through adding one.

mod apis;
pub mod caller;
pub mod certificate;
mod children;
pub mod codedeploy;
pub mod control_tower;
pub mod ecs_service;
pub mod event;
mod explain;
pub mod failed_places;
pub(crate) mod group;
mod hook;
pub mod instance_refresh;
pub mod links;
mod listed;
mod memo;
mod observation;
pub mod org_pack;
pub mod org_rule;
pub mod pack;
mod page;
mod progress;
pub mod provisioned_product;
mod reader;
mod release;
pub mod remedy;
mod report;
pub mod request;
pub mod rollout;
mod search;
mod spec;
pub mod stack;
pub mod stack_set;
mod tally;
mod target;
#[cfg(test)]
pub(crate) mod testing;

use std::collections::BTreeMap;

pub use apis::Apis;
use async_trait::async_trait;
pub use children::Records;
pub use children::property::CheckedProperty;
use explain::Findings;
pub use explain::{Explanation, OwnedResource};
pub use hook::{Annotation, Hook};
pub use listed::Listed;
pub use memo::{Memo, RunningSample, Stopwatch};
pub use observation::{Observation, Scope, Seen};
pub(crate) use observation::{Presence, Standing};
pub use page::{Page, Read};
use reader::{MAX_PAGES, endless};
pub use reader::{Reader, Sleep};
pub use search::{Condition, Found, Search, SearchResult, Sighting, StackSets};
pub use spec::*;
use tally::Tally;
pub use target::Target;

use crate::model::status::Vocabulary;
use crate::model::{Arn, Kind, Link, Operation, Place, ReadError, Report, Resource, Time};
use crate::text;

impl Kind {
    /// The facts about this kind.
    pub fn spec(self) -> &'static Spec {
        match self {
            Self::Pack => &pack::SPEC,
            Self::OrgPack => &org_pack::SPEC,
            Self::Stack => &stack::SPEC,
            Self::StackSet => &stack_set::SPEC,
            Self::Certificate => &certificate::SPEC,
            Self::Request => &request::SPEC,
            Self::OrgRule => &org_rule::SPEC,
            Self::EcsService => &ecs_service::SPEC,
            Self::ControlTower => &control_tower::SPEC,
            Self::ProvisionedProduct => &provisioned_product::SPEC,
            Self::InstanceRefresh => &instance_refresh::SPEC,
            Self::CodeDeploy => &codedeploy::SPEC,
            Self::Release => &release::SPEC,
        }
    }

    /// The code that reads this kind.
    pub fn watch(self) -> &'static dyn Watch {
        self.spec().watch
    }

    /// How the code that all kinds share must treat this one.
    pub fn rules(self) -> &'static Rules {
        &self.spec().rules
    }

    /// The kind of the resource that an ARN names.
    pub fn of(arn: &Arn<'_>) -> Option<Self> {
        let named = (arn.service, arn.resource.split('/').next()?);
        Self::ALL.into_iter().find(|kind| kind.spec().naming.arn == Some(named))
    }

    /// The kind of a stack's or a request's resource of this type.
    pub fn of_cloudformation_type(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|kind| kind.spec().naming.cloudformation_types.contains(&name))
    }

    /// The names of the kinds that `wanted` accepts, for a message: `pack, stack or request`.
    pub fn names(conjunction: &str, wanted: impl Fn(&Spec) -> bool) -> String {
        let names: Vec<&str> = Self::ALL.into_iter().filter(|kind| wanted(kind.spec())).map(Self::as_str).collect();
        text::list(&names, conjunction)
    }
}

/// Every way in which deploywatch reads one kind of resource.
#[async_trait]
pub trait Watch: Sync {
    /// Reads one resource and judges the operations that `scope` asks for. Call it through [`Reader::observe`].
    ///
    /// It must fail if a read that the verdict rests on has failed. If only details are missing, it adds a warning.
    async fn read(&self, reader: &Reader<'_>, resource: &Resource, scope: &Scope, memo: &mut Memo)
    -> Read<Observation>;

    /// Lists the kind's resources, for patterns and for the CLI's "did you mean".
    async fn list(&self, reader: &Reader<'_>) -> Read<Vec<Sighting>>;

    /// Lists at least the resources on which an operation began at or after `from`, with the time at which the latest
    /// one began. An empty list tells discovery that the account does not use the kind.
    async fn discover(&self, reader: &Reader<'_>, _from: Time) -> Read<Vec<Sighting>> {
        self.list(reader).await
    }

    /// Lists the running operations by their resources' names, for a kind that has [`Rules::lists_running`].
    async fn list_running(&self, _reader: &Reader<'_>) -> Read<BTreeMap<String, Listed>> {
        Ok(BTreeMap::new())
    }

    /// Finds the members of a release.
    async fn find(&self, reader: &Reader<'_>, search: &Search<'_>) -> Read<SearchResult> {
        let listing = self.list(reader).await?.into_iter();
        Ok(listing.filter(|each| (search.wants)(&each.name)).map(Found::from).collect())
    }

    /// The names of the resources whose latest operation may be running or may have failed. Each then gets a look, so a
    /// kind leaves out those that its listing shows to have succeeded.
    async fn inventory(&self, reader: &Reader<'_>, place: &Place) -> Read<Vec<String>> {
        let (tags, stack_sets) = (&BTreeMap::new(), StackSets::Visible);
        let search = Search { account: &place.account, wants: &|_| true, tags, deleted_since: None, stack_sets };
        Ok(self.find(reader, &search).await?.found.into_iter().map(|found| found.name).collect())
    }

    /// For `why`: says what the resource runs now. `latest` is the report on its latest operation.
    async fn serving(&self, _reader: &Reader<'_>, _latest: &Report) -> Read<Vec<String>> {
        Ok(Vec::new())
    }

    /// For `why`: the latest few operations that began before that of `report`, judged by their status alone.
    async fn earlier(&self, _reader: &Reader<'_>, _report: &Report) -> Read<Vec<Operation>> {
        Ok(Vec::new())
    }

    /// Finds the target to read for a child of this kind, from the `id` that its parent gives. It returns `None` if AWS
    /// shows nothing that the parent can have begun.
    async fn child_target(&self, _reader: &Reader<'_>, id: &str, _link: Link) -> Read<Option<String>> {
        Ok(Some(id.into()))
    }

    /// Judges the accounts or instances of `parent`, an operation on `resource` whose [`Work::Accounts`](crate::Work)
    /// has this `id`. It returns `None` if there are none.
    async fn read_accounts(
        &self,
        _reader: &Reader<'_>,
        _resource: &Resource,
        _parent: &Operation,
        _id: &str,
    ) -> Read<Option<Operation>> {
        Ok(None)
    }

    /// Says what is wrong with a resource that belongs to another, such as a stack. Its calls count towards the owner's
    /// look, so they must be few.
    async fn explain(&self, _reader: &Reader<'_>, _child: OwnedResource<'_>) -> Read<Explanation> {
        Ok(Explanation::default())
    }

    /// Reads the outputs of the deployment that `report` is about. Returns `None` unless AWS shows that deployment's.
    async fn outputs(&self, _reader: &Reader<'_>, _report: &Report) -> Read<Option<BTreeMap<String, String>>> {
        Ok(None)
    }

    /// For `doctor`: makes the first calls of a look on a name that does not exist, and returns those that failed.
    async fn check_access(&self, apis: &dyn Apis, place: &Place) -> Vec<ReadError>;
}

/// Of operations that are each named by a token, keeps the latest on each thing that they deploy. `key` gives that
/// thing and the operation's start.
fn latest_of_each<T, K: Ord>(mut operations: Vec<T>, key: impl Fn(&T) -> (K, Time)) -> impl Iterator<Item = T> {
    operations.sort_by_key(|each| key(each).1);
    operations.into_iter().map(|each| (key(&each).0, each)).collect::<BTreeMap<K, T>>().into_values()
}

/// A name and an id that nothing has, so that a read which is allowed finds nothing.
const UNUSED_NAME: &str = "deploywatch-doctor";
const UNUSED_ID: &str = "00000000-0000-4000-8000-000000000000";

/// The status tables of every kind.
pub fn vocabularies() -> impl Iterator<Item = &'static Vocabulary> {
    Kind::ALL.into_iter().flat_map(|kind| kind.spec().statuses).copied()
}
