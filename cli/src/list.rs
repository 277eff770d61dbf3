//! `list`: the service's deployments, the newest first.

use deploywatch_core::prose::{self, Tone};
use deploywatch_core::{Kind, Place, State, Time, describe_duration, labels, text};
use deploywatch_engine::Listing;
use deploywatch_engine::records::Brief;
use serde_json::json;

use crate::args::{self, Global};
use crate::stop::Stop;
use crate::{connect, output};

fn states(name: &str) -> Result<Vec<State>, String> {
    let is_named = |state: &State| match text::folded(name).as_str() {
        "running" => !state.is_final(),
        folded => text::folded(state.as_str()) == folded,
    };
    let named = Some(State::ALL.into_iter().filter(is_named).collect::<Vec<_>>()).filter(|named| !named.is_empty());
    named.ok_or_else(|| format!("{name:?} is not a state{}", text::suggest(name, State::ALL.map(State::as_str))))
}

/// A row's position in the listing's order. The last row's position is the token for the next page.
fn position(brief: &Brief) -> (Time, &str) {
    (brief.started_at.unwrap_or_default(), &brief.id)
}

fn parse_token(token: &str) -> Result<(Time, &str), String> {
    let parsed = token.split_once('-').and_then(|(millis, id)| Some((Time::from_millis(millis.parse().ok()?), id)));
    parsed.ok_or_else(|| "--next takes the token that the last page printed".into())
}

pub async fn list(global: &Global, args: &args::List) -> Result<u8, Stop> {
    let kinds = args
        .kind
        .iter()
        .map(|kind| Kind::parse_recorded(kind.trim()).map_err(|error| error.to_string()))
        .collect::<Result<Vec<_>, _>>()?;
    let states = args.state.iter().map(|name| states(name)).collect::<Result<Vec<_>, _>>()?.concat();
    let labels = labels::parse_pairs("label", &args.label)?;
    let failed_accounts = args.failed_account.iter().map(|account| Place::account(account.trim()));
    let failed_accounts = failed_accounts.collect::<Result<Vec<_>, _>>().map_err(|error| error.to_string())?;
    let after = args.next.as_deref().map(parse_token).transpose()?;
    let since = |now| {
        args.since.as_deref().map(|since| Time::parse_since(since, now).map_err(|error| error.to_string())).transpose()
    };
    since(Time::MAX)?;
    let connection = connect::to_service(global, "list").await?;
    let is = |wanted: &Option<String>, own: &String| wanted.as_ref().is_none_or(|wanted| wanted == own);
    let wanted = |brief: &Brief| {
        (kinds.is_empty() || kinds.contains(&brief.kind))
            && (states.is_empty() || states.contains(&brief.state))
            && is(&global.account, &brief.account)
            && is(&global.region, &brief.region)
            && labels.iter().all(|(key, value)| brief.labels.get(key) == Some(value))
            && (failed_accounts.is_empty() || failed_accounts.iter().any(|id| brief.failed_accounts.contains(id)))
            && after.is_none_or(|after| position(brief) < after)
    };
    let (now, limit) = (connection.now(), usize::from(args.limit));
    let (from, to) = (since(now)?.unwrap_or_default(), after.map_or(Time::MAX, |(time, _)| time));
    let Listing { mut briefs, unreadable } = connection.client.listing(from, to, limit + 1, &wanted).await?;
    let more = briefs.len() > limit;
    briefs.truncate(limit);
    let next = briefs.last().filter(|_| more).map(position).map(|(time, id)| format!("{}-{id}", time.millis()));

    if unreadable > 0 {
        let rows = text::count(unreadable as u64, "deployment");
        output::note(
            Tone::Warning,
            &format!("Left out: {rows} that this version cannot read. Upgrade the deploywatch command."),
        );
    }
    if global.json {
        output::json(&json!({"schema_version": 1, "deployments": briefs, "next": next, "unreadable": unreadable}));
    } else if briefs.is_empty() {
        output::note(Tone::Plain, "No deployment matches.");
    } else {
        output::lines(&table(&briefs, now));
        next.iter().for_each(|next| output::note(Tone::Quiet, &format!("There are more: add --next {next}")));
    }
    Ok(0)
}

fn table(briefs: &[Brief], now: Time) -> Vec<output::Line> {
    let row = |brief: &Brief| {
        let age = format!("{} ago", describe_duration(now.since(position(brief).0)));
        let (subject, place) =
            (prose::subject(brief.kind, &brief.target), format!("{} {}", brief.account, brief.region));
        (
            Tone::of(brief.state),
            [
                brief.state.to_string(),
                subject,
                brief.operation.to_string(),
                place,
                age,
                prose::took(brief.started_at, brief.settled_at),
            ],
        )
    };
    prose::table(["STATE", "DEPLOYMENT", "OPERATION", "WHERE", "BEGAN", "TOOK"], briefs.iter().map(row).collect())
}
