//! A month of deployments, recorded by the real engine, and the figures that `stats` must give for them.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use async_trait::async_trait;
use deploywatch_core::track::Policy;
use deploywatch_core::{Deployment, Hint, Kind, News, Place, Resource, Time, Verb};
use deploywatch_engine::{Client, Engine, Error, MemoryStore, Table, Timer, Wake};
use fastrand::Rng;
use serde_json::{Value, json};

use crate::chaos::runtime;
use crate::stage::{Stage, at};
use crate::world::{Children, Deploy, REGION, account};

const MONTH: i64 = 30 * 86_400;
/// How many times each resource is deployed, on average.
const DEPLOYS_EACH: usize = 20;
const TEAMS: [&str; 4] = ["payments", "search", "=HYPERLINK(1)", "<script>x</script>"];
/// Each with what makes its messages differ, in place of `{}`. The first is the commonest.
const REASONS: [&str; 3] =
    ["Rate exceeded (Request ID: {})", "arn:aws:sqs:::q{} already exists", "The role is not allowed"];

pub struct Month {
    pub table: Arc<MemoryStore>,
    /// The deploys that count: neither their children nor the releases that they are part of.
    pub plot: Vec<Deploy>,
}

/// Holds the timers until the test makes their looks.
#[derive(Default)]
struct Pending(Mutex<Vec<(Wake, Duration)>>);

#[async_trait]
impl Timer for Pending {
    async fn send(&self, wake: &Wake, delay: Duration) -> Result<(), Error> {
        self.0.lock().unwrap().push((wake.clone(), delay));
        Ok(())
    }
}

fn plot(size: usize, rng: &mut Rng) -> Vec<Deploy> {
    let resources = size.div_ceil(DEPLOYS_EACH);
    let deploy = |number: usize| {
        let (resource, round) = (number % resources, number / resources);
        let place = Place::new(&account((resource % 200) as u32), REGION).unwrap();
        let kind = [Kind::Stack, Kind::EcsService, Kind::Stack, Kind::Pack, Kind::Stack][resource % 5];
        let slot = MONTH / DEPLOYS_EACH as i64;
        let mut deploy = Deploy {
            began: at(round as i64 * slot + rng.i64(0..slot - 3600)),
            verb: if round == 0 { Verb::Create } else { Verb::Update },
            ..Deploy::at(&place, kind, &format!("app{resource}")).lasting(rng.u64(20..200) * rng.u64(1..12))
        };
        if round > 0 && rng.usize(..100) < 4 + 3 * (resource % TEAMS.len()) {
            let reason = REASONS[rng.usize(..3).min(rng.usize(..3))].replace("{}", &(100_000 + number).to_string());
            deploy = Deploy { reason, ..deploy.failing(3) };
        } else if kind == Kind::Stack && rng.u8(..20) == 0 {
            deploy.children = Children::StackSet;
        }
        deploy.tags.extend((kind == Kind::Stack).then(|| ("team".into(), TEAMS[resource % TEAMS.len()].into())));
        deploy
    };
    (0..size).map(deploy).collect()
}

impl Month {
    /// Has the engine record `size` deployments, each just after its end. Every hundredth is also part of a release.
    pub fn play(size: usize, seed: u64) -> Self {
        runtime().block_on(async {
            let (stage, store, pending) = (Stage::open(), Arc::<MemoryStore>::default(), Arc::<Pending>::default());
            let (table, policy) = (
                Table::new(store.clone(), Arc::new(stage.clock)),
                Policy { label_tags: vec!["team".into()], ..Policy::default() },
            );
            let engine = Engine { table, timer: pending.clone(), policy, outputs_vault: None };
            let client = Client::new(engine.table.clone(), Arc::new(engine.clone()));
            let add = |deploy: Deploy| stage.world.write().unwrap().add(deploy);
            let mut plot: Vec<Deploy> = plot(size, &mut Rng::with_seed(seed)).into_iter().map(add).collect();
            plot.sort_by_key(Deploy::ended);
            for deploy in &plot {
                stage.clock.until(deploy.ended() + Duration::from_secs(10)).await;
                let children = stage.world.read().unwrap().children(deploy);
                let hint = |each: &Deploy| Hint::new(each.resource.clone(), News::Moved, each.ended(), true);
                assert!(engine.hint([deploy].into_iter().chain(&children).map(hint).collect()).await.is_empty());
                while let Some((wake, delay)) = { pending.0.lock().unwrap().pop() } {
                    tokio::time::sleep(delay).await;
                    engine.on_wake(&wake, &stage.connector()).await.unwrap();
                }
                if deploy.serial % 100 == 0 {
                    add_release(&client, &deploy.resource).await;
                }
            }
            Self { table: store, plot }
        })
    }

    /// The figures of each group that `group` names, in the form of `stats --json`, without the causes and the rate.
    pub fn figures(&self, group: impl Fn(&Deploy) -> Option<String>) -> BTreeMap<Option<String>, Value> {
        let mut groups: BTreeMap<Option<String>, BTreeMap<&Resource, Vec<&Deploy>>> = BTreeMap::new();
        self.plot
            .iter()
            .for_each(|each| groups.entry(group(each)).or_default().entry(&each.resource).or_default().push(each));
        let figures = |histories: BTreeMap<&Resource, Vec<&Deploy>>| {
            let all = || histories.values().flatten();
            let (mut recoveries, mut still_failing) = (Vec::new(), 0);
            for history in histories.values() {
                let mut failed_at: Option<Time> = None;
                for deploy in history {
                    match deploy.fails() {
                        true => failed_at = failed_at.or(Some(deploy.ended())),
                        false => {
                            recoveries.extend(failed_at.take().map(|failed| deploy.ended().since(failed).as_secs()))
                        }
                    }
                }
                still_failing += u64::from(failed_at.is_some());
            }
            let durations: Vec<u64> = all().map(|each| each.lasts.as_secs()).collect();
            json!({"deployments": all().count(), "failed": all().filter(|each| each.fails()).count(),
                "median_seconds": least_above(&durations, 50), "p95_seconds": least_above(&durations, 95), "recoveries": recoveries.len(),
                "median_recovery_seconds": least_above(&recoveries, 50), "still_failing": still_failing})
        };
        groups.into_iter().map(|(name, histories)| (name, figures(histories))).collect()
    }

    /// How many stacks failed for each reason, the commonest first.
    pub fn stack_causes(&self) -> Vec<usize> {
        let failed = || self.plot.iter().filter(|each| each.fails() && each.resource.kind == Kind::Stack);
        let mut counts: Vec<usize> = REASONS
            .iter()
            .map(|reason| failed().filter(|each| each.reason.get(..8) == reason.get(..8)).count())
            .collect();
        counts.sort_by_key(|count| std::cmp::Reverse(*count));
        counts
    }
}

/// The least of `values` that is at or above `percent` of them.
fn least_above(values: &[u64], percent: usize) -> Option<u64> {
    let mut sorted = values.to_vec();
    sorted.sort_unstable();
    sorted.into_iter().zip(1..).find(|(_, rank)| rank * 100 >= percent * values.len()).map(|(value, _)| value)
}

/// Records a release that consists of the latest deployment of `member`.
async fn add_release(client: &Client, member: &Resource) {
    let mut release: Deployment = client.history(member).await.unwrap().swap_remove(0);
    (release.report.kind, release.report.target) = (Kind::Release, "shop".into());
    release.report.id = release.report.resource().deployment_id(&release.report.id);
    client.table.store.commit(client.table.deployment_items(0, &release)).await.unwrap();
}
