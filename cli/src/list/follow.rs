//! `list --follow`: a table that stays current on a terminal, and elsewhere one line for each change.

use std::time::{Duration, Instant};

use console::Term;
use deploywatch_aws::Connection;
use deploywatch_core::prose::Tone;
use deploywatch_core::{AccountNames, Time, pace, text};
use deploywatch_engine::Error;
use deploywatch_engine::records::Brief;

use super::rows;
use super::selection::Selection;
use crate::output::{self, Line};
use crate::stop::Stop;
use crate::terminal::{self, Frame};

/// The shortest pause between two reads of the table. A read that takes long is followed by a pause this many times as
/// long, because DynamoDB charges for every row that it reads.
const PAUSE: Duration = Duration::from_secs(2);
const PAUSE_FACTOR: u32 = 4;
const REDRAW: Duration = Duration::from_millis(500);

/// Shows `briefs`, and then every change, until the process is ended or its output is closed. `from` and `limit` are
/// those of the first read.
pub async fn follow(
    connection: &Connection,
    selection: &Selection<'_>,
    names: &AccountNames,
    (from, limit): (Time, usize),
    mut briefs: Vec<Brief>,
    json: bool,
) -> Result<u8, Stop> {
    let mut frame = (terminal::is_live(&Term::stdout()) && !json).then(Frame::default);
    let (mut logged, mut trouble, mut pause): (Vec<Brief>, Option<Error>, Duration) = (Vec::new(), None, PAUSE);
    while !output::is_closed() {
        if frame.is_none() {
            briefs
                .iter()
                .rev()
                .filter(|brief| !logged.contains(brief))
                .for_each(|brief| log(brief, names, connection.now(), json));
            logged.clone_from(&briefs);
        }
        let paused = Instant::now();
        while paused.elapsed() < pause {
            if let Some(frame) = &mut frame {
                output::raw(&frame.draw(&Term::stdout(), screen(&briefs, names, trouble.as_ref(), connection.now())));
            }
            tokio::time::sleep(REDRAW).await;
        }
        // A deployment that is not shown can appear only if it is recent, so older rows are not read again.
        let shown = briefs.iter().filter_map(|brief| brief.started_at);
        let from = shown.fold(connection.now() - pace::EXPIRY, Time::min).max(from);
        // A log also gets the end of each deployment that it has shown running, even if the filter excludes that.
        let was_running = |brief: &Brief| logged.iter().any(|old| old.id == brief.id && !old.state.is_final());
        let started = Instant::now();
        let read = async {
            let mut newest = selection.read(&connection.client, from, limit, &was_running).await?.briefs;
            // Newer deployments can push one that is still running out of the limit.
            let is_pushed_out = |brief: &Brief| was_running(brief) && newest.iter().all(|new| new.id != brief.id);
            if logged.iter().any(is_pushed_out) {
                newest.extend(connection.client.list(from, Time::MAX, logged.len(), &is_pushed_out).await?.briefs);
            }
            Ok(newest)
        };
        match read.await {
            Ok(newest) => (briefs, trouble) = (newest, None),
            Err(error @ Error::Refused(_)) => return Err(error.into()),
            Err(error) => {
                if frame.is_none() && trouble.is_none() {
                    output::note(Tone::Warning, &format!("trying again: {error}"));
                }
                trouble = Some(error);
            }
        }
        pause = PAUSE.max(started.elapsed() * PAUSE_FACTOR);
    }
    Ok(0)
}

fn log(brief: &Brief, names: &AccountNames, now: Time, json: bool) {
    match json {
        true => output::raw(&(text::inert_json(&serde_json::to_string(brief).unwrap_or_default()) + "\n")),
        false => output::lines(&[rows::change(brief, names, now)]),
    }
}

/// As many deployments as fit the terminal, and a last line that says how current they are.
fn screen(briefs: &[Brief], names: &AccountNames, trouble: Option<&Error>, now: Time) -> Vec<Line> {
    let (height, width) = Term::stdout().size();
    let (room, width) = (usize::from(height).saturating_sub(2), usize::from(width));
    let table = |count: usize| rows::table(briefs.get(..count).unwrap_or_default(), names, now, Some(width));
    let shown = (0..=briefs.len().min(room)).rfind(|count| table(*count).len() <= room).unwrap_or(0);
    let count = match briefs.len() {
        all if all == shown => text::count(all as u64, "deployment"),
        all => format!("{shown} of {all} deployments"),
    };
    let (tone, footer) = match trouble {
        Some(error) => (Tone::Warning, format!("Out of date, and trying again: {error}")),
        None => (Tone::Quiet, format!("{count} at {}. Ctrl-C stops.", now.whole_seconds())),
    };
    [table(shown), vec![(tone, terminal::fit(&footer, width))]].concat()
}
