//! `list` without the service: reads from AWS what is running or broken, in each account and region.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use console::Term;
use deploywatch_aws::Connection;
use deploywatch_aws::retry::persist;
use deploywatch_core::prose::Tone;
use deploywatch_core::{AccountNames, Kind, Place, text};
use deploywatch_engine::records::Brief;
use deploywatch_engine::{ApiProvider, Inventory, organization};
use futures::StreamExt;
use serde::Serialize;

use crate::args::{self, Global};
use crate::filter::Filter;
use crate::stop::Stop;
use crate::terminal::{self, Frame};
use crate::{accounts, connect, output};

/// How many accounts and regions are read at once. Each has quotas of its own, so this only bounds the open sockets.
const AT_ONCE: usize = 16;
/// Without a terminal, the most time between two lines of progress.
const LOG_EVERY: Duration = Duration::from_secs(10);

/// An account and region that could not be read in full.
#[derive(Serialize)]
pub struct Unread {
    #[serde(flatten)]
    pub place: Place,
    pub errors: BTreeSet<String>,
}

#[derive(Default)]
pub struct Found {
    /// The latest deployment of each resource that may be running or broken.
    pub briefs: Vec<Brief>,
    pub unread: Vec<Unread>,
    pub names: AccountNames,
}

/// Refuses the flags that only the service's records can answer.
pub fn check(global: &Global, args: &args::List) -> Result<(), String> {
    let needs_service = |what: &str| Err(format!("{what} needs a service: give --service, or set DEPLOYWATCH_SERVICE"));
    match args {
        args::List { active: false, still_failing: false, .. } => {
            needs_service("list without --active or --still-failing")
        }
        args::List { follow: true, .. } => needs_service("--follow"),
        _ if !args.filter.label.is_empty() => needs_service("--label"),
        _ if args.filter.kind.iter().any(|kind| Kind::parse_recorded(kind.trim()).ok() == Some(Kind::Release)) => {
            needs_service("--kind release")
        }
        args::List { organization: true, .. } if global.member_role().is_none() => {
            Err("--organization needs --member-role: the name of a role in every account that you may assume".into())
        }
        _ => Ok(()),
    }
}

pub async fn read(connection: &Connection, filter: &Filter<'_>, is_organization: bool) -> Result<Found, Stop> {
    let (home, apis) = (&connection.home, connection.accounts.apis(&connection.home));
    let (accounts, names) = match &filter.account {
        None if is_organization => persist(connect::RETRY_FOR, || organization(&*apis)).await?,
        given => ([given.clone().unwrap_or(home.account.clone())].into(), accounts::names(connection).await),
    };
    let regions: BTreeSet<&String> =
        filter.regions.iter().chain(filter.regions.is_empty().then_some(&home.region)).collect();
    let place = |account: &String, region: &String| Place { account: account.clone(), region: region.clone() };
    let places: Vec<Place> =
        accounts.iter().flat_map(|account| regions.iter().map(|region| place(account, region))).collect();
    let kinds: Vec<Kind> =
        Kind::ALL.into_iter().filter(|kind| filter.kinds.is_empty() || filter.kinds.contains(kind)).collect();

    let read = async |place: &Place| {
        let inventory = connection
            .client
            .inventory(&*connection.accounts, place, &kinds, &|each| filter.takes_resource(each))
            .await;
        (place.clone(), inventory)
    };
    let mut inventories = futures::stream::iter(&places).map(read).buffer_unordered(AT_ONCE);
    let (mut found, mut progress) = (Found { names, ..Found::default() }, Progress::new(places.len()));
    while let Some((place, Inventory { briefs, unread })) = inventories.next().await {
        found.briefs.extend(briefs);
        found.unread.extend((!unread.is_empty()).then_some(Unread { place, errors: unread }));
        progress.count_one(&found.briefs);
    }
    found.unread.sort_by(|one, other| one.place.cmp(&other.place));
    Ok(found)
}

/// Says on standard error how many places have been read. One place needs no progress.
struct Progress {
    total: usize,
    done: usize,
    frame: Option<Frame>,
    logged: Instant,
}

impl Progress {
    fn new(total: usize) -> Self {
        let frame = terminal::is_live(&Term::stderr()).then(Frame::default);
        let mut progress = Self { total, done: 0, frame, logged: Instant::now() };
        progress.show(&[]);
        progress
    }

    fn count_one(&mut self, briefs: &[Brief]) {
        self.done += 1;
        let is_new_tenth = self.done * 10 / self.total > (self.done - 1) * 10 / self.total;
        if self.frame.is_some() || is_new_tenth || self.logged.elapsed() >= LOG_EVERY {
            self.show(briefs);
        }
    }

    fn show(&mut self, briefs: &[Brief]) {
        let failing = briefs.iter().filter(|brief| brief.state.is_failure()).count();
        let running = briefs.iter().filter(|brief| !brief.state.is_final()).count();
        let all = text::count(self.total as u64, "place");
        let line =
            format!("Read {} of {all} (accounts times regions): {failing} failing, {running} running", self.done);
        let term = Term::stderr();
        match &mut self.frame {
            _ if self.total <= 1 => {}
            Some(frame) => {
                _ = term.write_str(&frame.draw(&term, vec![(Tone::Quiet, terminal::fit(&line, term.size().1.into()))]))
            }
            None => output::note(Tone::Quiet, &line),
        }
        self.logged = Instant::now();
    }
}
