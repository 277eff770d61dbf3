//! The world, as the engine's read calls see it.

use std::sync::{Arc, RwLock};
use std::time::Instant;

use async_trait::async_trait;
use deploywatch_core::kinds::certificate::{Certificate, Validation};
use deploywatch_core::kinds::pack::PackStatus;
use deploywatch_core::kinds::request::Request;
use deploywatch_core::kinds::rollout::{Account, Put, Row};
use deploywatch_core::kinds::stack::{Stack, StackEvent};
use deploywatch_core::kinds::stack_set::{CallAs, Instance, Pair, SetOperation, StackSet};
use deploywatch_core::kinds::{self, Apis, rollout};
use deploywatch_core::status::Vocabulary;
use deploywatch_core::survey::Sighting;
use deploywatch_core::{Cause, Fault, Kind, Override, Place, ReadError, Resource, Target, Time, Verb};
use deploywatch_engine::{Page, Read};

use super::request::request;
use super::stack::Found;
use super::{Deploy, World, certificate, pack, page_of};

/// Decides what becomes of each call.
#[async_trait]
pub trait CallModel: Send + Sync {
    /// The moment that a call to this API shows, or why it fails. Only an `eventual` API may show an earlier one.
    async fn moment(&self, api: &'static str, eventual: bool) -> Read<Time>;

    /// Hears of each status that a call was answered with.
    fn served(&self, _vocabulary: &Vocabulary, _status: &str) {}
}

pub struct View {
    pub world: Arc<RwLock<World>>,
    pub place: Place,
    pub call_model: Arc<dyn CallModel>,
}

/// One place at one moment.
struct Scene<'a> {
    world: &'a World,
    place: &'a Place,
    at: Time,
}

impl<'a> Scene<'a> {
    fn resource(&self, kind: Kind, name: &str) -> Resource {
        Resource { place: self.place.clone(), kind, name: name.into() }
    }

    fn living(&self, kind: Kind, name: &str) -> &'a [Deploy] {
        self.world.living(&self.resource(kind, name), self.at)
    }

    /// The named resource's deploys, or every resource's.
    fn all(&self, kind: Kind, name: Option<&str>) -> Vec<&'a [Deploy]> {
        match name {
            Some(name) => vec![self.living(kind, name)],
            None => {
                self.world.resources(self.place, kind).map(|resource| self.world.living(resource, self.at)).collect()
            }
        }
    }

    fn stack(&self, stack: &str) -> Option<Found> {
        let Target { name, identity, .. } = Target::parse(Kind::Stack, stack).ok()?;
        let Some(id) = identity else {
            let living = self.living(Kind::Stack, &name);
            return Found::new(living.first()?.stack_id(0), living, 0, self.at);
        };
        let nested =
            name.rsplit_once("-Inner").and_then(|(root, level)| Some((Kind::Stack, root, level.parse().ok()?)));
        let backing = name.strip_prefix("awsconfigconforms-").and_then(|rest| rest.rsplit_once("-conformance-pack-"));
        let (kind, owner, level) =
            nested.or(backing.map(|(pack, _)| (Kind::Pack, pack, 0))).unwrap_or((Kind::Stack, &name, 0));
        let owns =
            |deploy: &&Deploy| id == if kind == Kind::Pack { deploy.backing_stack() } else { deploy.stack_id(level) };
        let deploys: Vec<Deploy> =
            self.world.history(&self.resource(kind, owner), self.at).iter().filter(owns).cloned().collect();
        Found::new(id, &deploys, level, self.at)
    }

    fn set(&self, set: &str) -> &'a [Deploy] {
        self.living(Kind::StackSet, set.split(':').next().unwrap_or(set))
    }

    fn set_deploy(&self, set: &str, id: &str) -> Option<&'a Deploy> {
        self.set(set).iter().find(|deploy| deploy.operation_id() == id)
    }

    /// The deploy that left the set's present instances.
    fn layout(&self, set: &str) -> Option<&'a Deploy> {
        self.set(set).last().filter(|last| last.verb != Verb::Delete || last.fails() || !last.is_over(self.at))
    }
}

impl View {
    async fn see<T>(&self, api: &'static str, eventual: bool, show: impl FnOnce(&Scene<'_>) -> T) -> Read<T> {
        let at = self.call_model.moment(api, eventual).await?;
        let (world, start) = (self.world.read().unwrap(), Instant::now());
        let shown = show(&Scene { world: &world, place: &self.place, at });
        *world.busy.lock().unwrap() += start.elapsed();
        Ok(shown)
    }

    fn served<'a>(&self, vocabulary: &Vocabulary, statuses: impl IntoIterator<Item = &'a String>) {
        statuses.into_iter().for_each(|status| self.call_model.served(vocabulary, status));
    }
}

impl Apis for View {
    fn pack(&self) -> &dyn kinds::pack::Api {
        self
    }

    fn organization(&self) -> &dyn rollout::OrganizationApi {
        self
    }

    fn org_pack(&self) -> &dyn rollout::Api<kinds::org_pack::OrgPackKind> {
        self
    }

    fn stack(&self) -> &dyn kinds::stack::Api {
        self
    }

    fn stack_set(&self) -> &dyn kinds::stack_set::Api {
        self
    }

    fn certificate(&self) -> &dyn kinds::certificate::Api {
        self
    }

    fn request(&self) -> &dyn kinds::request::Api {
        self
    }
}

#[async_trait]
impl kinds::pack::Api for View {
    async fn statuses(&self, name: Option<&str>, token: Option<String>) -> Read<Page<PackStatus>> {
        let all = |s: &Scene<'_>| {
            s.all(Kind::Pack, name).into_iter().filter_map(|living| pack::status(living, s.at)).collect::<Vec<_>>()
        };
        let page = self.see("DescribeConformancePackStatus", true, |s| page_of(&all(s), 20, token.as_deref())).await?;
        self.served(&kinds::pack::PACK, page.items.iter().map(|pack| &pack.state));
        Ok(page)
    }
}

#[async_trait]
impl rollout::Api<kinds::org_pack::OrgPackKind> for View {
    async fn puts(&self, name: Option<&str>, token: Option<String>) -> Read<Page<Put>> {
        let all = |s: &Scene<'_>| {
            s.all(Kind::OrgPack, name)
                .into_iter()
                .filter_map(|l| pack::put(l, s.world.organization))
                .collect::<Vec<_>>()
        };
        self.see("DescribeOrganizationConformancePacks", true, |s| page_of(&all(s), 100, token.as_deref())).await
    }

    async fn summary(&self, name: &str) -> Read<Option<Row>> {
        self.see("DescribeOrganizationConformancePackStatuses", true, |s| {
            pack::summary(s.living(Kind::OrgPack, name), s.at)
        })
        .await
    }

    async fn summaries(&self, token: Option<String>) -> Read<Page<Sighting>> {
        let all = |s: &Scene<'_>| {
            let sighting = |living: &[Deploy]| {
                let (last, at) = (living.last()?, pack::summary(living, s.at)?.updated?);
                Some(Sighting { name: last.resource.name.clone(), at, deleting: last.verb == Verb::Delete })
            };
            s.all(Kind::OrgPack, None).into_iter().filter_map(sighting).collect::<Vec<_>>()
        };
        self.see("DescribeOrganizationConformancePackStatuses", true, |s| page_of(&all(s), 100, token.as_deref())).await
    }

    async fn rows(&self, name: &str, account: Option<&str>, token: Option<String>) -> Read<Page<Row>> {
        const API: &str = "GetOrganizationConformancePackDetailedStatus";
        let rows = |s: &Scene<'_>| {
            Some(s.living(Kind::OrgPack, name))
                .filter(|l| !l.is_empty())
                .map(|l| pack::rows(l, s.at, account, token.as_deref()))
        };
        let gone = || ReadError::new(Fault::Transient, API, "NoSuchOrganizationConformancePackException");
        let page = self.see(API, true, rows).await?.ok_or_else(gone)?;
        self.served(&kinds::org_pack::ORG_PACK, page.items.iter().map(|row| &row.status));
        Ok(page)
    }
}

#[async_trait]
impl rollout::OrganizationApi for View {
    async fn accounts(&self, token: Option<String>) -> Read<Page<Account>> {
        self.see("ListAccounts", false, |s| pack::accounts(s.world.organization, token.as_deref())).await
    }
}

#[async_trait]
impl kinds::stack::Api for View {
    async fn describe(&self, stack: &str) -> Read<Option<Stack>> {
        self.see("DescribeStacks", true, |s| s.stack(stack).map(|found| found.describe())).await
    }

    async fn events(&self, stack: &str, token: Option<String>) -> Read<Option<(String, Page<StackEvent>)>> {
        let events = |Found { id, mut events, .. }| {
            // The token counts from the oldest, so that new events do not shift the pages.
            events.truncate(token.map_or(usize::MAX, |token| token.parse().unwrap()));
            let older = events.len().saturating_sub(100);
            (id, Page { items: events.drain(older..).rev().collect(), next: (older > 0).then(|| older.to_string()) })
        };
        let found = self.see("DescribeStackEvents", true, |s| s.stack(stack).map(events)).await?;
        for event in found.iter().flat_map(|(_, page)| &page.items) {
            let vocabulary =
                if event.resource.is_none() { &kinds::stack::STACK } else { &kinds::stack::STACK_RESOURCE };
            self.served(vocabulary, [&event.status]);
        }
        Ok(found)
    }

    async fn list(&self, deleted: bool, token: Option<String>) -> Read<Page<Stack>> {
        let all = |s: &Scene<'_>| {
            let deploys = s.world.resources(s.place, Kind::Stack).flat_map(|resource| s.world.history(resource, s.at));
            let stacks = deploys
                .filter(|deploy| deploy.serial == deploy.incarnation)
                .filter_map(|first| s.stack(&first.stack_id(0)));
            stacks
                .map(|found| found.describe())
                .filter(|stack| (stack.status == "DELETE_COMPLETE") == deleted)
                .collect::<Vec<_>>()
        };
        self.see("ListStacks", true, |s| page_of(&all(s), 100, token.as_deref())).await
    }

    async fn validation_failures(&self, _: &str, _: &str) -> Read<Vec<Cause>> {
        self.see("DescribeEvents", true, |_| Vec::new()).await
    }
}

#[async_trait]
impl kinds::stack_set::Api for View {
    async fn describe(&self, set: &str, by: CallAs) -> Read<Option<StackSet>> {
        let describe = |first: &Deploy| StackSet { id: first.set_id(), deleted: false, service_managed: true };
        self.see("DescribeStackSet", false, |s| s.set(set).first().filter(|_| by == CallAs::Own).map(describe)).await
    }

    async fn list(&self, token: Option<String>) -> Read<Page<String>> {
        let all =
            |s: &Scene<'_>| s.world.resources(s.place, Kind::StackSet).map(|set| set.name.clone()).collect::<Vec<_>>();
        self.see("ListStackSets", true, |s| page_of(&all(s), 100, token.as_deref())).await
    }

    async fn operations(&self, set: &str, _: CallAs, token: Option<String>) -> Read<Page<SetOperation>> {
        let all = |s: &Scene<'_>| s.set(set).iter().rev().map(|deploy| deploy.set_operation(s.at)).collect::<Vec<_>>();
        self.see("ListStackSetOperations", true, |s| page_of(&all(s), 100, token.as_deref())).await
    }

    async fn operation(&self, set: &str, _: CallAs, id: &str) -> Read<Option<SetOperation>> {
        let describe = |s: &Scene<'_>| s.set_deploy(set, id).map(|deploy| deploy.set_operation(s.at));
        let found = self.see("DescribeStackSetOperation", false, describe).await?;
        self.served(&kinds::stack_set::STACK_SET_OPERATION, found.iter().map(|operation| &operation.status));
        Ok(found)
    }

    async fn results(&self, set: &str, _: CallAs, id: &str, token: Option<String>) -> Read<Page<Instance>> {
        let results = |s: &Scene<'_>| s.set_deploy(set, id).map(|deploy| deploy.results(s.at, token.as_deref()));
        let page = self.see("ListStackSetOperationResults", true, results).await?.unwrap_or_default();
        self.served(&kinds::stack_set::STACK_SET_RESULT, page.items.iter().map(|row| &row.status));
        Ok(page)
    }

    async fn instances(&self, set: &str, _: CallAs, token: Option<String>) -> Read<Page<Instance>> {
        let instances = |s: &Scene<'_>| s.set(set).last().map(|deploy| deploy.instances(s.at, token.as_deref()));
        let page = self.see("ListStackInstances", true, instances).await?.unwrap_or_default();
        self.served(&kinds::stack_set::STACK_INSTANCE, page.items.iter().map(|row| &row.status));
        Ok(page)
    }

    async fn targets(&self, set: &str, _: CallAs, _: Option<String>) -> Read<Page<Pair>> {
        let pairs = |s: &Scene<'_>| s.layout(set).map(|deploy| deploy.pairs.clone()).unwrap_or_default();
        Ok(Page { items: self.see("ListStackSetAutoDeploymentTargets", true, pairs).await?, next: None })
    }

    async fn overrides(&self, _: &str, _: CallAs, _: &str, _: &str) -> Read<Vec<Override>> {
        self.see("DescribeStackInstance", false, |_| Vec::new()).await
    }
}

#[async_trait]
impl kinds::certificate::Api for View {
    async fn describe(&self, arn: &str) -> Read<Option<Certificate>> {
        let describe = |s: &Scene<'_>| certificate::describe(s.living(Kind::Certificate, arn), s.at);
        let found = self.see("DescribeCertificate", true, describe).await?;
        if let Some(found) = &found {
            self.served(&kinds::certificate::CERTIFICATE, [&found.status]);
            self.served(&kinds::certificate::RENEWAL, found.renewal.iter().map(|renewal| &renewal.status));
            self.served(&kinds::certificate::CERTIFICATE_UPDATE, found.update.iter().map(|update| &update.status));
        }
        Ok(found)
    }

    async fn requested_validations(&self, arn: &str, token: Option<String>) -> Read<Page<Validation>> {
        let all = |s: &Scene<'_>| certificate::requested_validations(s.living(Kind::Certificate, arn), s.at);
        self.see("ListCertificateDomainValidations", true, |s| page_of(&all(s), 2, token.as_deref())).await
    }

    async fn list(&self, token: Option<String>) -> Read<Page<Sighting>> {
        let sighting = |found: Certificate| Sighting {
            at: found.created.max(found.issued).max(found.imported).unwrap(),
            name: found.arn,
            deleting: false,
        };
        let all = |s: &Scene<'_>| {
            s.all(Kind::Certificate, None)
                .into_iter()
                .filter_map(|l| certificate::describe(l, s.at))
                .map(sighting)
                .collect::<Vec<_>>()
        };
        self.see("ListCertificates", true, |s| page_of(&all(s), 1000, token.as_deref())).await
    }
}

#[async_trait]
impl kinds::request::Api for View {
    async fn status(&self, token: &str) -> Read<Option<Request>> {
        let describe = |s: &Scene<'_>| s.living(Kind::Request, token).last().map(|deploy| request(deploy, s.at));
        let found = self.see("GetResourceRequestStatus", true, describe).await?;
        self.served(&kinds::request::REQUEST, found.iter().map(|request| &request.status));
        Ok(found)
    }

    async fn list(&self, token: Option<String>) -> Read<Page<Sighting>> {
        let sighting = |found: Request| Sighting { at: found.event_time.unwrap(), name: found.token, deleting: false };
        let all = |s: &Scene<'_>| {
            s.all(Kind::Request, None)
                .into_iter()
                .filter_map(|l| Some(sighting(request(l.last()?, s.at))))
                .collect::<Vec<_>>()
        };
        self.see("ListResourceRequests", true, |s| page_of(&all(s), 100, token.as_deref())).await
    }
}
