//! Which deployments `list` shows.

use std::collections::BTreeMap;
use std::sync::{Mutex, PoisonError};

use deploywatch_core::text::{self, admits};
use deploywatch_core::{Kind, Labels, Place, Resource, State, Time, labels};
use deploywatch_engine::records::Brief;
use deploywatch_engine::{Client, Error, Listing};

use crate::args::{self, Global};

pub struct Filter<'a> {
    global: &'a Global,
    args: &'a args::List,
    kinds: Vec<Kind>,
    states: Vec<State>,
    labels: Labels,
    failed_accounts: Vec<String>,
    /// The position of the last row on the page before.
    after: Option<(Time, &'a str)>,
}

fn states(name: &str) -> Result<Vec<State>, String> {
    let is_named = |state: &State| match text::folded(name).as_str() {
        "running" => !state.is_final(),
        folded => text::folded(state.as_str()) == folded,
    };
    let named = Some(State::ALL.into_iter().filter(is_named).collect::<Vec<_>>()).filter(|named| !named.is_empty());
    named.ok_or_else(|| format!("{name:?} is not a state{}", text::suggest(name, State::ALL.map(State::as_str))))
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

impl<'a> Filter<'a> {
    pub fn new(global: &'a Global, args: &'a args::List) -> Result<Self, String> {
        let kinds = args.kind.iter().map(|kind| Kind::parse_recorded(kind.trim()));
        let failed_accounts = args.failed_account.iter().map(|account| Place::account(account.trim()));
        Ok(Self {
            global,
            args,
            kinds: kinds.collect::<Result<_, _>>().map_err(|error| error.to_string())?,
            states: args.state.iter().map(|name| states(name)).collect::<Result<Vec<_>, _>>()?.concat(),
            labels: labels::parse_pairs("label", &args.label)?,
            failed_accounts: failed_accounts.collect::<Result<_, _>>().map_err(|error| error.to_string())?,
            after: args.next.as_deref().map(parse_token).transpose()?,
        })
    }

    fn takes_resource(&self, brief: &Brief) -> bool {
        let is = |wanted: &Option<String>, own: &String| wanted.as_ref().is_none_or(|wanted| wanted == own);
        (self.kinds.is_empty() || self.kinds.contains(&brief.kind))
            && admits(&self.args.patterns, &brief.target)
            && is(&self.global.account, &brief.account)
            && is(&self.global.region, &brief.region)
    }

    fn takes(&self, brief: &Brief) -> bool {
        let Self { states, labels, failed_accounts, .. } = self;
        let has_label = |(key, value): (&String, &String)| {
            brief.labels.get(key) == Some(value) || brief.failed_labels.contains(&format!("{key}={value}"))
        };
        self.takes_resource(brief)
            && (states.is_empty() || states.contains(&brief.state))
            && !(self.args.active && brief.state.is_final())
            && labels.iter().all(has_label)
            && (failed_accounts.is_empty() || failed_accounts.iter().any(|id| brief.failed_accounts.contains(id)))
            && self.after.is_none_or(|after| position(brief) < after)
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
            if self.takes_resource(brief) && (brief.state.is_failure() || brief.state == State::Succeeded) {
                let mut latest = latest.lock().unwrap_or_else(PoisonError::into_inner);
                let known = latest.entry(brief.resource()).or_insert_with(|| brief.clone());
                if position(brief) > position(known) {
                    known.clone_from(brief);
                }
            }
            false
        };
        let unreadable = client.list(from, Time::MAX, limit, &note).await?.unreadable;
        let latest = latest.into_inner().unwrap_or_else(PoisonError::into_inner).into_values();
        let mut briefs: Vec<Brief> = latest.filter(|brief| brief.state.is_failure() && self.takes(brief)).collect();
        briefs.sort_by(|one, other| position(other).cmp(&position(one)));
        briefs.truncate(limit);
        Ok(Listing { briefs, unreadable })
    }
}
