//! `service destroy`: finds what belongs to the service, asks, and then removes it.

use std::sync::Arc;

use deploywatch_aws::Connection;
use deploywatch_core::Exit;
use deploywatch_core::prose::Tone;
use deploywatch_core::text::count;
use deploywatch_install::bucket::Bucket;
use deploywatch_install::members::Members;
use deploywatch_install::parameters::Values;
use deploywatch_install::policies::Attachment;
use deploywatch_install::stacks::{Stack, Stacks};
use deploywatch_install::table::Table;
use deploywatch_install::{Error, Site};

use super::steps::{self, Halt, Steps};
use crate::args::Global;
use crate::args::service::Destroy;
use crate::confirm::confirm;
use crate::leftovers::{self, Leftovers};
use crate::stop::Stop;
use crate::{connect, output};

/// What exists of a service. All of it is found and checked before any of it is deleted.
struct Parts {
    /// The organization, if it has the service's stack set.
    members: Option<Members>,
    /// The plain member stacks, and last the service's own.
    stacks: Vec<(Stacks, Stack)>,
    /// The bucket for the code, with its keys.
    bucket: Option<(Bucket, Vec<String>)>,
    table: Option<Table>,
    /// Where the stack's policies are attached to the user's own roles, users and groups.
    attachments: Vec<Attachment>,
    leftovers: Vec<Leftovers>,
}

pub async fn destroy(global: &Global, args: &Destroy) -> Result<u8, Stop> {
    let (site, connection) = connect::to_site(global).await?;
    output::notes(&[steps::heading(&site, &connection)]);
    let parts = Parts::find(&site, &connection).await?;
    let doomed = [
        parts
            .members
            .iter()
            .map(|members| format!("the stack set {}, with its stack in every account", members.set_name))
            .collect(),
        parts.stacks.iter().map(|(_, stack)| format!("the stack {}", stack.id)).collect(),
        parts.bucket.iter().map(|(bucket, _)| format!("the bucket {}", bucket.name)).collect(),
        parts.leftovers.iter().map(ToString::to_string).collect(),
        Vec::from_iter(
            (args.delete_table && parts.table.is_some()).then(|| format!("the table {}, with every record", site.name)),
        ),
    ]
    .concat();
    parts.attachments.iter().for_each(|attachment| output::note(Tone::Warning, &format!("  Detach {attachment}")));
    doomed.iter().for_each(|part| output::note(Tone::Warning, &format!("  Delete {part}")));
    parts.warn_of_waiters().await;
    if !doomed.is_empty() && !confirm("Delete this?", args.yes, global.json)? {
        return Ok(Exit::Cancelled.code());
    }
    let mut steps = Steps::begin(&connection, global);
    if doomed.is_empty() {
        steps.done(format!("{}: there is nothing to delete", site.name));
    }
    let ended = parts.delete(&site, args, &mut steps).await;
    steps.finish(&site, ended.map(|()| Values::new()))
}

impl Parts {
    async fn find(site: &Site, connection: &Arc<Connection>) -> Result<Self, Error> {
        let (stack, table) = (site.stack().await?, site.table().await?);
        let members = match stack.as_ref().and_then(|stack| stack.parameter("OrganizationId")) {
            Some(_) => match site.members().await {
                Ok(members) => Some(members).filter(|members| members.set.is_some()),
                // A hub that may not read the organization's stack sets has its members deployed by somebody else.
                Err(Error::Aws(error)) if !error.fault.is_temporary() => {
                    output::note(
                        Tone::Warning,
                        &format!("Any member stacks stay, because they cannot be found: {error}"),
                    );
                    None
                }
                Err(error) => return Err(error),
            },
            None => None,
        };
        let attachments = match &stack {
            Some(stack) if !stack.is_in_review() => site.attachments(stack).await?,
            _ => Vec::new(),
        };
        let mut stacks = Vec::new();
        if let Some((members, set)) = members.as_ref().and_then(|members| Some((members, members.set.as_ref()?))) {
            stacks = members.plain_stacks(&set.regions).await?;
        }
        stacks.push((site.stacks(), stack));
        let stacks: Vec<_> = stacks.into_iter().filter_map(|(stacks, stack)| Some((stacks, stack?))).collect();
        let mut bucket = None;
        if site.check_name().is_ok() {
            let (found, keys) = site.code_bucket().await?;
            // An empty bucket of this name is the service's only if something else of the service exists.
            bucket = keys.filter(|keys| !keys.is_empty() || !stacks.is_empty()).map(|keys| (found, keys));
        }
        Ok(Self { members, stacks, bucket, table, attachments, leftovers: leftovers::find(site, connection).await })
    }

    async fn warn_of_waiters(&self) {
        let Some(table) = self.table.as_ref().filter(|_| !self.stacks.is_empty()) else { return };
        let warning = match table.waiters_in_flight().await {
            Ok(0) => return,
            Ok(waiters) => {
                format!("The service has {} in flight, which will get no answer.", count(waiters as u64, "waiter"))
            }
            Err(error) => format!("Any waiter in flight will get no answer. They cannot be counted: {error}"),
        };
        output::note(Tone::Warning, &warning);
    }

    /// The service's stack goes after its members, because a second run finds them through its parameters.
    async fn delete(self, site: &Site, args: &Destroy, steps: &mut Steps) -> Result<(), Halt> {
        for (stacks, stack) in &self.stacks {
            stacks.confirm_unchanged(stack).await?;
        }
        for attachment in &self.attachments {
            steps.unless_interrupted(site.detach(attachment)).await?;
            steps.done(format!("{attachment} is detached"));
        }
        for leftovers in &self.leftovers {
            let removed = steps.unless_interrupted(async { Ok::<_, Halt>(leftovers.remove().await) }).await?;
            match removed {
                Ok(line) => steps.done(line),
                Err(left) => output::note(Tone::Warning, &left),
            }
        }
        if let Some(members) = &self.members {
            let regions: Vec<String> = members.set.iter().flat_map(|set| set.regions.clone()).collect();
            if !regions.is_empty() {
                steps.operation(members.remove_regions(regions)).await?;
            }
            members.delete().await?;
            steps.done(format!("the stack set {} is deleted", members.set_name));
        }
        for (stacks, stack) in &self.stacks {
            steps.operation(stacks.delete(stack)).await?;
        }
        if let Some((bucket, keys)) = &self.bucket {
            site.confirm_no_stack().await?;
            let is_deleted = steps.unless_interrupted(bucket.delete_code(keys)).await?;
            let fate = if is_deleted { "deleted" } else { "kept, because it holds more than the service's code" };
            steps.done(format!("the bucket {} is {fate}", bucket.name));
        }
        match self.table {
            Some(table) if args.delete_table => {
                steps.unless_interrupted(table.delete()).await?;
                steps.done(format!("the table {} is deleted", site.name));
            }
            Some(_) => steps.done(format!("the table {} is kept; --delete-table deletes it", site.name)),
            None => {}
        }
        Ok(())
    }
}
