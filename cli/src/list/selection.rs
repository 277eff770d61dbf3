//! Which deployments `list` shows.

use std::collections::BTreeMap;
use std::sync::{Mutex, PoisonError};

use deploywatch_core::{Resource, State, Time};
use deploywatch_engine::records::Brief;
use deploywatch_engine::{Client, Error, Listing};

use crate::args::{self, Global};
use crate::filter::Filter;

pub struct Selection<'a> {
    pub filter: Filter<'a>,
    args: &'a args::List,
    /// The position of the last row on the page before.
    after: Option<(Time, &'a str)>,
}

/// A row's position in the listing's order.
fn position(brief: &Brief) -> (Time, &str) {
    (brief.started_at.unwrap_or_default(), &brief.id)
}

/// The value of `--next` for the page after this row.
pub fn token(last: &Brief) -> String {
    let (time, id) = position(last);
    format!("{}-{id}", time.millis())
}

fn parse_token(token: &str) -> Result<(Time, &str), String> {
    let parsed = token.split_once('-').and_then(|(millis, id)| Some((Time::from_millis(millis.parse().ok()?), id)));
    parsed.ok_or_else(|| "--next takes the token that the last page printed".into())
}

impl<'a> Selection<'a> {
    pub fn new(global: &Global, args: &'a args::List) -> Result<Self, String> {
        Ok(Self {
            filter: Filter::new(global, &args.filter)?,
            args,
            after: args.next.as_deref().map(parse_token).transpose()?,
        })
    }

    fn takes(&self, brief: &Brief) -> bool {
        self.filter.takes(brief)
            && !(self.args.active && brief.state.is_final())
            && (!self.args.still_failing || brief.state.is_failure())
            && self.after.is_none_or(|after| position(brief) < after)
    }

    /// The newest `limit` rows to show, from each resource's latest.
    pub fn among_latest(&self, latest: impl Iterator<Item = Brief>, limit: usize) -> Vec<Brief> {
        let mut briefs: Vec<Brief> = latest.filter(|brief| self.takes(brief)).collect();
        briefs.sort_by(|one, other| position(other).cmp(&position(one)));
        briefs.truncate(limit);
        briefs
    }

    /// The newest `limit` rows that began at or after `from`. Those for which `also` holds need not pass the filter.
    pub async fn read(
        &self,
        client: &Client,
        from: Time,
        limit: usize,
        also: &(dyn Fn(&Brief) -> bool + Sync),
    ) -> Result<Listing, Error> {
        if !self.args.still_failing {
            let to = self.after.map_or(Time::MAX, |(time, _)| time);
            return client.list(from, to, limit, &|brief| self.takes(brief) || also(brief)).await;
        }
        // A failure stands until a later deployment succeeds. So the successes must be read too, whatever the filter.
        let latest: Mutex<BTreeMap<Resource, Brief>> = Mutex::default();
        let note = |brief: &Brief| {
            if self.filter.takes_resource(&brief.resource())
                && (brief.state.is_failure() || brief.state == State::Succeeded)
            {
                let mut latest = latest.lock().unwrap_or_else(PoisonError::into_inner);
                let known = latest.entry(brief.subject()).or_insert_with(|| brief.clone());
                if position(brief) > position(known) {
                    known.clone_from(brief);
                }
            }
            false
        };
        let unreadable = client.list(from, Time::MAX, limit, &note).await?.unreadable;
        let latest = latest.into_inner().unwrap_or_else(PoisonError::into_inner).into_values();
        Ok(Listing { briefs: self.among_latest(latest, limit), unreadable })
    }
}
