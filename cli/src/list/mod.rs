//! `list`: deployments, the newest first.

mod follow;
mod inventory;
mod rows;
mod selection;

use deploywatch_core::prose::Tone;
use deploywatch_core::{Exit, Kind, text};
use deploywatch_engine::Listing;
use serde_json::json;

use self::inventory::{Found, Unread};
use self::selection::Selection;
use crate::args::{self, Global};
use crate::stop::Stop;
use crate::{accounts, connect, output, terminal};

/// How many of the service's deployments one page shows by default.
const PAGE: usize = 50;

pub async fn list(global: &Global, args: &args::List) -> Result<u8, Stop> {
    let selection = Selection::new(global, args)?;
    if global.service().is_none() {
        inventory::check(global, args)?;
    }
    let global = &Global { fallback_region: selection.filter.regions.first().cloned(), ..global.clone() };
    let connection = connect::open(global, connect::session(global, &[]).await?, connect::RETRY_FOR).await?;
    let from = selection.filter.since(connection.now())?.unwrap_or_default();
    // Without the service, a second page would read all of AWS again.
    let limit = args.limit.map_or(if connection.service.is_some() { PAGE } else { usize::MAX - 1 }, usize::from);
    let (Found { mut briefs, unread, names }, unreadable) = match connection.service {
        Some(_) => {
            let Listing { briefs, unreadable } =
                selection.read(&connection.client, from, limit + 1, &|_| false).await?;
            let names = if global.json { Default::default() } else { accounts::names(&connection).await };
            (Found { briefs, unread: Vec::new(), names }, unreadable)
        }
        None => {
            let found = inventory::read(&connection, &selection.filter, args.organization).await?;
            let recent = found.briefs.into_iter().filter(|brief| brief.started_at >= Some(from));
            (Found { briefs: selection.among_latest(recent, limit + 1), ..found }, 0)
        }
    };
    let more = briefs.len() > limit;
    briefs.truncate(limit);
    let next = briefs.last().filter(|_| more).map(selection::token);

    if unreadable > 0 {
        let rows = text::count(unreadable as u64, "deployment");
        output::note(
            Tone::Warning,
            &format!("Left out: {rows} that this version cannot read. Upgrade the deploywatch command."),
        );
    }
    if args.follow {
        return follow::follow(&connection, &selection, &names, (from, limit), briefs, global.json).await;
    } else if global.json {
        output::json(
            &json!({"schema_version": 1, "deployments": briefs, "next": next, "unreadable": unreadable, "unread": unread}),
        );
    } else if briefs.is_empty() {
        output::note(
            Tone::Plain,
            if unread.is_empty() { "No deployment matches." } else { "No deployment matches in what could be read." },
        );
        if let Some(kind) = args.filter.patterns.iter().find(|pattern| Kind::parse_recorded(pattern).is_ok()) {
            output::note(Tone::Plain, &format!("{kind} was taken for a name. To list that kind, give --kind {kind}."));
        }
    } else {
        output::lines(&rows::table(&briefs, &names, connection.now(), terminal::width()));
        next.iter().for_each(|next| output::note(Tone::Quiet, &format!("There are more: add --next {next}")));
    }
    for Unread { place, errors } in &unread {
        output::error(&format!("{} {} could not be read in full", names.label(&place.account), place.region));
        output::notes(&terminal::wrapped(errors.iter().map(|error| (Tone::Plain, format!("  {error}"))).collect()));
    }
    Ok(if unread.is_empty() { 0 } else { Exit::CannotObserve.code() })
}
