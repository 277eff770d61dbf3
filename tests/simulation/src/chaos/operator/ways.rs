//! Plays the user's deploy, and waits for it as the CLI does.

use std::ffi::OsString;
use std::sync::Arc;
use std::time::Duration;

use deploywatch_commands::{CommandLine, Given, Watch, arrange};
use deploywatch_core::waiter::command::{self, Watched};
use deploywatch_core::waiter::{self, Answer, Ask, CommandExit, Pick, Question, Registration};
use deploywatch_core::{Exit, Place};
use deploywatch_engine::{Client, Clock};
use futures::future::join_all;

use super::plot::{Plot, START, Shape, Way, elsewhere};
use crate::chaos::Service;
use crate::chaos::ports::Handler;
use crate::chaos::service::client;
use crate::stage::at;
use crate::world::{HOME, home};

/// The user gives up after this long. No wait that works takes a tenth of it.
const PATIENCE: Duration = Duration::from_secs(3600);

async fn wait(client: &Client, id: &str, ask: Ask) -> Answer {
    client.wait(&Registration { id: format!("operator-{id}-{}", ask.resource.place.region), ask }, &|_| {}).await
}

pub async fn deploy_and_wait(service: &Arc<Service>, plot: &mut Plot) -> Answer {
    service.world.write().unwrap().organization = 4;
    plot.others.iter().for_each(|other| _ = service.world.write().unwrap().add(other.clone()));
    let client = client(&Handler::new(service, false));
    let question = Question {
        kind: Some(plot.kind.to_string()),
        target: plot.target.clone(),
        region: (plot.way == Way::RunWithOwnRegion).then(|| home().region),
        since: match plot.way {
            Way::SinceAge => Some("10m".into()),
            Way::SinceTime => Some(at(START).to_string()),
            _ => None,
        },
        for_delete: plot.shape == Shape::Delete,
        timeout: Some(PATIENCE.as_secs().to_string()),
        ..Question::default()
    };
    let deploy = async {
        assert!(service.clock.now() <= at(START), "the command started late");
        plot.own.iter().for_each(|own| _ = service.begin(own.clone()));
        service.clock.until(plot.exits).await;
        CommandExit { at: service.clock.now(), failure: None }
    };
    service.clock.until(at(START - 15)).await;
    if !plot.way.is_run() {
        let exit = deploy.await;
        return wait(&client, "wait", question.ask(&home(), exit.at).unwrap()).await;
    }
    let (question, (destination, line)) = (command::with_defaults(question), deploy_command(plot));
    let regions = Vec::from_iter(question.region.clone());
    let given = Given { regions: &regions, ..Given::default() };
    let known = line.and_then(|line| line.deploy());
    let Watch { target, namesake } =
        arrange(&[question], (&home(), given), (Some(&destination), known.as_ref())).remove(0);
    let questions: Vec<Question> = [target].into_iter().chain(namesake).collect();
    if plot.is_release {
        let ask = waiter::release_ask(&questions, &home(), at(0)).unwrap();
        let pick = Pick::After { started: service.clock.now(), baseline: None };
        let mut registration = Registration { id: "operator-release".into(), ask: Ask { pick, ..ask } };
        if let Err(answer) = client.prepare_release(&registration, &|_| {}).await {
            return *answer;
        }
        registration.ask.command = Some(deploy.await);
        return client.wait_as_runner(&registration, &|_| {}).await;
    }
    let asks: Vec<Ask> = questions.iter().map(|question| question.ask(&home(), at(0)).unwrap()).collect();
    let before = join_all(asks.iter().map(|ask| wait(&client, "before", command::before(ask)))).await;
    if before[0].exit == Exit::CannotObserve {
        return before[0].clone();
    }
    let (started, exit) = (service.clock.now(), deploy.await);
    let watch = async |((ask, question), before): ((Ask, &Question), Answer)| {
        let mut ask = command::after(ask, &before.report, started, &exit);
        if question.is_namesake {
            ask = command::about_namesake(ask);
        }
        Watched { after: wait(&client, "after", ask).await, before }
    };
    let mut watched = join_all(asks.into_iter().zip(&questions).zip(before).map(watch)).await.into_iter();
    command::conclude(watched.next().unwrap(), watched.next(), started, &exit)
}

/// The place to which the command's environment leads, and the command, if it is a deploy tool's.
fn deploy_command(plot: &Plot) -> (Place, Option<CommandLine>) {
    let text = match plot.way {
        Way::RunWithCommandRegion => {
            format!("aws cloudformation deploy --stack-name shop-app --region {}", elsewhere().region)
        }
        _ => "./deploy.sh".into(),
    };
    let line = CommandLine::read(&text.split(' ').map(OsString::from).collect::<Vec<_>>());
    let inherited = if plot.way == Way::RunWithOwnRegion { elsewhere() } else { home() };
    let named = line.as_ref().and_then(CommandLine::region);
    (named.map_or(inherited, |region| Place::new(HOME, region).unwrap()), line)
}
