//! `list`: the service's deployments, the newest first.

mod filter;
mod follow;
mod rows;

use deploywatch_core::prose::Tone;
use deploywatch_core::{Kind, Time, text};
use deploywatch_engine::Listing;
use serde_json::json;

use self::filter::Filter;
use crate::args::{self, Global};
use crate::stop::Stop;
use crate::{connect, output, terminal};

pub async fn list(global: &Global, args: &args::List) -> Result<u8, Stop> {
    let filter = Filter::new(global, args)?;
    let since = |now| {
        args.since.as_deref().map(|since| Time::parse_since(since, now).map_err(|error| error.to_string())).transpose()
    };
    since(Time::MAX)?;
    let connection = connect::to_service(global, "list").await?;
    let (now, limit) = (connection.now(), usize::from(args.limit));
    let from = since(now)?.unwrap_or_default();
    let Listing { mut briefs, unreadable } = filter.read(&connection.client, from, limit + 1, &|_| false).await?;
    let more = briefs.len() > limit;
    briefs.truncate(limit);
    let next = briefs.last().filter(|_| more).map(filter::token);

    if unreadable > 0 {
        let rows = text::count(unreadable as u64, "deployment");
        output::note(
            Tone::Warning,
            &format!("Left out: {rows} that this version cannot read. Upgrade the deploywatch command."),
        );
    }
    if args.follow {
        return follow::follow(&connection, &filter, (from, limit), briefs, global.json).await;
    } else if global.json {
        output::json(&json!({"schema_version": 1, "deployments": briefs, "next": next, "unreadable": unreadable}));
    } else if briefs.is_empty() {
        output::note(Tone::Plain, "No deployment matches.");
        if let Some(kind) = args.patterns.iter().find(|pattern| Kind::parse_recorded(pattern).is_ok()) {
            output::note(Tone::Plain, &format!("{kind} was taken for a name. To list that kind, give --kind {kind}."));
        }
    } else {
        output::lines(&rows::table(&briefs, now, terminal::width()));
        next.iter().for_each(|next| output::note(Tone::Quiet, &format!("There are more: add --next {next}")));
    }
    Ok(0)
}
