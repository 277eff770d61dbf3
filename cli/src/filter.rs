//! Which deployments `list` and `stats` take.

use deploywatch_core::text::{self, admits};
use deploywatch_core::{Kind, Labels, Place, Resource, State, Time, labels};
use deploywatch_engine::records::Brief;

use crate::args::{self, Global};

pub struct Filter<'a> {
    args: &'a args::Filter,
    pub account: Option<String>,
    /// Each of these lists takes everything if it is empty.
    pub regions: Vec<String>,
    pub kinds: Vec<Kind>,
    states: Vec<State>,
    labels: Labels,
    failed_accounts: Vec<String>,
}

fn states(name: &str) -> Result<Vec<State>, String> {
    let is_named = |state: &State| match text::folded(name).as_str() {
        "running" => !state.is_final(),
        folded => text::folded(state.as_str()) == folded,
    };
    let named = Some(State::ALL.into_iter().filter(is_named).collect::<Vec<_>>()).filter(|named| !named.is_empty());
    named.ok_or_else(|| format!("{name:?} is not a state{}", text::suggest(name, State::ALL.map(State::as_str))))
}

/// Parses each word of a flag's list.
fn parsed<'a, T, E: ToString>(
    words: impl IntoIterator<Item = &'a String>,
    parse: fn(&str) -> Result<T, E>,
) -> Result<Vec<T>, String> {
    words.into_iter().map(|word| parse(word.trim()).map_err(|error| error.to_string())).collect()
}

impl<'a> Filter<'a> {
    pub fn new(global: &Global, args: &'a args::Filter) -> Result<Self, String> {
        // With `--regions`, `--region` is left to say where the service is.
        let regions = args.regions.iter().chain(global.region.iter().filter(|_| args.regions.is_empty()));
        let filter = Self {
            args,
            account: parsed(&global.account, Place::account)?.pop(),
            regions: parsed(regions, Place::region)?,
            kinds: parsed(&args.kind, Kind::parse_recorded)?,
            states: parsed(&args.state, states)?.concat(),
            labels: labels::parse_pairs("label", &args.label)?,
            failed_accounts: parsed(&args.failed_account, Place::account)?,
        };
        filter.since(Time::MAX).map(|_| filter)
    }

    /// The time of `--since`.
    pub fn since(&self, now: Time) -> Result<Option<Time>, String> {
        self.args
            .since
            .as_deref()
            .map(|since| Time::parse_since(since, now).map_err(|error| error.to_string()))
            .transpose()
    }

    pub fn takes_resource(&self, Resource { place, kind, name }: &Resource) -> bool {
        (self.kinds.is_empty() || self.kinds.contains(kind))
            && admits(&self.args.patterns, name)
            && self.account.as_ref().is_none_or(|account| *account == place.account)
            && (self.regions.is_empty() || self.regions.contains(&place.region))
    }

    /// Whether a row passes everything but `--since`.
    pub fn takes(&self, brief: &Brief) -> bool {
        let Self { states, labels, failed_accounts, .. } = self;
        let has_label = |(key, value): (&String, &String)| {
            brief.labels.get(key) == Some(value) || brief.failed_labels.contains(&format!("{key}={value}"))
        };
        self.takes_resource(&brief.resource())
            && (states.is_empty() || states.contains(&brief.state))
            && labels.iter().all(has_label)
            && (failed_accounts.is_empty() || failed_accounts.iter().any(|id| brief.failed_accounts.contains(id)))
    }
}
