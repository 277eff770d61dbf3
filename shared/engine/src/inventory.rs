//! An inventory: what is running or broken in one account and region, as AWS shows it now. A kind's listing gives the
//! resources that may be, and each of those gets an ordinary look, within the call budget.

use std::collections::BTreeSet;
use std::time::Duration;

use deploywatch_core::kinds::Target;
use deploywatch_core::track::discovery::ListingPauses;
use deploywatch_core::waiter::{Ask, Registration};
use deploywatch_core::{Clock, Exit, Fault, Hint, Kind, News, Place, Resource, prose};

use crate::records::Brief;
use crate::{ApiProvider, Client, Engine, Error, Read, each, persist, read};

/// How long an inventory in process repeats a listing that fails, and how long it waits for one look.
const LISTING_PATIENCE: Duration = Duration::from_secs(20);
const LOOK_PATIENCE: Duration = Duration::from_secs(600);

/// What an inventory has found.
#[derive(Clone, Debug, Default)]
pub struct Inventory {
    /// The latest deployment of each resource that got a look.
    pub briefs: Vec<Brief>,
    /// What could not be read, and why.
    pub unread: BTreeSet<String>,
}

/// The resources of a kind that need a look, and how many calls it took to list them.
async fn suspects(
    provider: &dyn ApiProvider,
    clock: &dyn Clock,
    place: &Place,
    kind: Kind,
) -> (Read<Vec<Resource>>, u32) {
    let apis = provider.apis(place);
    let reader = read::reader(&*apis, clock);
    let names = match kind.watch().inventory(&reader, place).await {
        // Only the management account and delegated administrators can have organization-wide resources.
        Err(error) if error.fault == Fault::OrganizationDenied => Ok(Vec::new()),
        names => names,
    };
    let resource = |name: &String| Some(Target::parse(kind, name).ok()?.at(place.clone()));
    let is_own = |name: &&String| !kind.spec().naming.is_part(name);
    (names.map(|names| names.iter().filter(is_own).filter_map(resource).collect()), reader.calls())
}

/// The waiter for a resource's inventory. Its id is always the same, so registering it again does nothing.
fn registration(resource: &Resource) -> Registration {
    let ask = Ask { is_inventory: true, reads_own_outputs: true, ..Ask::new(resource.clone()).at_once() };
    Registration { id: format!("inventory-{}", resource.deployment_id("inventory")), ask }
}

impl Client {
    /// Takes the inventory of one place. `provider` lists it, and only the resources that `wanted` accepts get a look.
    pub async fn inventory(
        &self,
        provider: &dyn ApiProvider,
        place: &Place,
        kinds: &[Kind],
        wanted: &(dyn Fn(&Resource) -> bool + Sync),
    ) -> Inventory {
        let list = |kind: &Kind| {
            let kind = *kind;
            persist(
                LISTING_PATIENCE,
                move || async move { suspects(provider, &*self.table.clock, place, kind).await.0 },
            )
        };
        let (mut inventory, mut resources) = (Inventory::default(), Vec::new());
        for (kind, listed) in kinds.iter().zip(each(kinds, list).await) {
            match listed {
                Ok(listed) => resources.extend(listed.into_iter().filter(wanted)),
                Err(error) if error.lacks_credentials() => _ = inventory.unread.insert(error.message),
                Err(error) => _ = inventory.unread.insert(format!("{kind}: {}", error.in_short())),
            }
        }
        let look = |resource: &Resource| {
            let mut registration = registration(resource);
            registration.ask.deadline = Some(self.table.now() + LOOK_PATIENCE);
            async move { self.wait(&registration, &|_| {}).await }
        };
        for answer in each(&resources, look).await {
            let report = &answer.report;
            if answer.exit == Exit::CannotObserve || (answer.exit == Exit::Unsettled && report.started_at.is_none()) {
                let why = report.error.as_ref().unwrap_or(&report.summary);
                inventory.unread.insert(format!("{}: {why}", prose::subject(report.kind, &report.target)));
            } else if report.started_at.is_some() {
                inventory.briefs.push(Brief::of(report));
            }
        }
        inventory
    }
}

impl Engine {
    /// Has the service record, without a signal, what was running or broken in a place before the service first listed it.
    /// Returns the number of calls.
    pub(crate) async fn take_inventory(
        &self,
        place: &Place,
        pauses: &mut ListingPauses,
        provider: &dyn ApiProvider,
    ) -> Result<u32, Error> {
        let now = self.table.now();
        let due: Vec<Kind> =
            self.policy.kinds.iter().copied().filter(|kind| pauses.needs_inventory(*kind, now)).collect();
        let is_tracked = |resource: &&Resource| {
            let hint = self.policy.admit(Hint::new((*resource).clone(), News::Moved, now, false));
            hint.is_some_and(|hint| hint.news == News::Moved)
        };
        let mut all_calls = 0;
        for (kind, (listed, calls)) in
            due.iter().zip(each(&due, |kind| suspects(provider, &*self.table.clock, place, *kind)).await)
        {
            let registrations: Vec<Registration> =
                listed.iter().flatten().filter(is_tracked).map(registration).collect();
            each(&registrations, |each| self.register(each, false)).await.into_iter().collect::<Result<(), Error>>()?;
            pauses.note_inventory(*kind, listed.as_ref().err(), now);
            all_calls += calls;
        }
        Ok(all_calls)
    }
}
