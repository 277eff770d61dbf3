//! `--check-dns`: looks up the validation records as ACM will, so that a mistake shows long before ACM's 72 hours run
//! out.

use std::collections::BTreeSet;
use std::net::{IpAddr, SocketAddr};
use std::time::Duration;

use deploywatch_core::{Record, Report, State};
use hickory_resolver::TokioResolver;
use hickory_resolver::config::{NameServerConfig, ResolverConfig};
use hickory_resolver::net::runtime::TokioRuntimeProvider;
use hickory_resolver::proto::rr::{RData, RecordType};

use crate::view::View;

const AMAZON: [&str; 4] = ["amazon.com", "amazontrust.com", "awstrust.com", "amazonaws.com"];
const INTERVAL: Duration = Duration::from_secs(20);

pub struct Dns(TokioResolver);

impl Dns {
    /// `server` is an address, with or without a port. Without one, the system's resolver is used.
    pub fn new(server: Option<&str>) -> Result<Self, String> {
        let mut builder = match server {
            None => TokioResolver::builder_tokio()
                .map_err(|error| format!("the system has no resolver, so give --resolver: {error}"))?,
            Some(server) => {
                let address = server.parse().or_else(|_| server.parse::<IpAddr>().map(|ip| SocketAddr::new(ip, 53)));
                let address =
                    address.map_err(|_| format!("{server:?} is not an address, such as 192.0.2.1 or 192.0.2.1:53"))?;
                let mut config = NameServerConfig::udp_and_tcp(address.ip());
                config.connections.iter_mut().for_each(|connection| connection.port = address.port());
                TokioResolver::builder_with_config(
                    ResolverConfig::from_name_servers(vec![config]),
                    TokioRuntimeProvider::default(),
                )
            }
        };
        // Caching is off, because the records are expected to change while we wait.
        builder.options_mut().cache_size = 0;
        builder.options_mut().timeout = Duration::from_secs(2);
        builder.build().map(Self).map_err(|error| error.to_string())
    }

    async fn lookup(&self, name: &str, kind: RecordType) -> Result<Vec<RData>, String> {
        match self.0.lookup(format!("{}.", name.trim_end_matches('.')), kind).await {
            Ok(found) => Ok(found
                .answers()
                .iter()
                .filter(|record| record.record_type() == kind)
                .map(|record| record.data.clone())
                .collect()),
            Err(error) if error.is_no_records_found() => Ok(Vec::new()),
            Err(error) => Err(format!("the {kind} lookup of {name} failed: {error}")),
        }
    }

    async fn check_record(&self, record: &Record) -> Result<(), String> {
        let Record { name, value, .. } = record;
        let same =
            |other: &RData| other.to_string().trim_end_matches('.').eq_ignore_ascii_case(value.trim_end_matches('.'));
        match self.lookup(name, RecordType::CNAME).await?.first() {
            Some(found) if same(found) => Ok(()),
            Some(found) => Err(format!("the record {name} is wrong: it points to {found}, and must point to {value}")),
            None => Err(format!("the record {name} is missing: add a CNAME to {value}")),
        }
    }

    /// Checks that CAA records allow ACM to issue. By RFC 8659, the nearest name that has CAA records decides.
    async fn check_caa(&self, domain: &str) -> Result<(), String> {
        let base = domain.trim_start_matches("*.");
        for name in std::iter::successors(Some(base), |name| Some(name.split_once('.')?.1)) {
            let found = self.lookup(name, RecordType::CAA).await?;
            let issuers = |tag: &str| {
                let records = found.iter().filter_map(|data| if let RData::CAA(caa) = data { Some(caa) } else { None });
                let values = records
                    .filter(|caa| caa.tag.eq_ignore_ascii_case(tag))
                    .map(|caa| String::from_utf8_lossy(&caa.value).to_lowercase());
                values.map(|value| value.split(';').next().unwrap_or_default().trim().to_owned()).collect::<Vec<_>>()
            };
            let tag = if base != domain && !issuers("issuewild").is_empty() { "issuewild" } else { "issue" };
            let allowed = issuers(tag);
            if !allowed.is_empty() && !allowed.iter().any(|issuer| AMAZON.contains(&issuer.as_str())) {
                return Err(format!(
                    "CAA at {name} forbids Amazon to issue for {domain}: add `0 {tag} \"amazon.com\"`"
                ));
            } else if !found.is_empty() {
                break;
            }
        }
        Ok(())
    }

    /// The DNS problems that keep a certificate from being issued. There are none once it is issued.
    pub async fn problems(&self, report: &Report) -> Vec<String> {
        let records = report.details.records.iter().filter(|_| report.state != State::Succeeded);
        let published = futures::future::join_all(records.clone().map(|record| self.check_record(record)));
        let allowed =
            futures::future::join_all(records.flat_map(|record| &record.domains).map(|domain| self.check_caa(domain)));
        let (published, allowed) = tokio::join!(published, allowed);
        published.into_iter().chain(allowed).filter_map(Result::err).collect()
    }

    /// Reports each DNS problem when it appears, and says when the last has gone. It runs for as long as it is polled.
    pub async fn monitor<T>(&self, view: &View) -> T {
        let mut told: Option<BTreeSet<String>> = None;
        loop {
            let waiting: Vec<Report> =
                view.reports().into_iter().filter(|report| report.state == State::ActionRequired).collect();
            if waiting.iter().all(|report| report.details.records.is_empty()) {
                tokio::time::sleep(Duration::from_millis(250)).await;
                continue;
            }
            let problems: BTreeSet<String> =
                futures::future::join_all(waiting.iter().map(|report| self.problems(report)))
                    .await
                    .concat()
                    .into_iter()
                    .collect();
            problems
                .iter()
                .filter(|problem| told.as_ref().is_none_or(|told| !told.contains(*problem)))
                .for_each(|problem| view.note(problem));
            if problems.is_empty() && told.as_ref() != Some(&problems) {
                view.note("every record is in place, and CAA allows Amazon; ACM can take 30 minutes to see that");
            }
            told = Some(problems);
            tokio::time::sleep(INTERVAL).await;
        }
    }
}
