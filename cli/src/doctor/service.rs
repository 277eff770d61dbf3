//! `doctor`'s checks of a deployed service.

use deploywatch_aws::{Connection, Service};
use deploywatch_core::Place;
use deploywatch_core::text::count;
use deploywatch_engine::{Error, Read};
use deploywatch_install::Site;
use deploywatch_install::stacks::Stack;

use super::organization;
use crate::args::service::Doctor;
use crate::checks::{Check, advice, check};
use crate::{connect, links};

/// `place` is where the service is asked to read.
pub async fn examine(connection: &Connection, place: Place, args: &Doctor) -> Vec<Check> {
    let Some(service) = &connection.service else { return Vec::new() };
    let site = connect::site_of(service);
    let answers = match links::round_trip(connection, place).await {
        Ok(took) => check("service", Ok(format!("answered in {:.1} s", took.as_secs_f64())), ""),
        Err(broken) => broken.check("service", &site).await,
    };
    let dead = match dead_letters(connection, service).await {
        Ok((0, 0)) => Ok("none".into()),
        Ok((letters, signals)) => {
            Err(format!("{} and {} given up on", count(letters, "dead letter"), count(signals, "signal")))
        }
        Err(error) => Err(error.to_string()),
    };
    let remedy = "Fix the cause, which the functions' logs give, then run `deploywatch redrive`";
    let mut checks = vec![answers, check("dead letters", dead, remedy)];
    let stack = site.stack().await.map_err(|error| error.to_string());
    match stack.and_then(|stack| stack.ok_or_else(|| format!("there is no stack {}", site.name))) {
        Ok(stack) => {
            checks.extend(delivery(&site, &stack).await);
            checks.extend(subscribers(&site, &stack).await);
            checks.push(alarms(&site, &stack).await);
            if stack.parameter("StackOutputs") != Some("omit") {
                let problem = "every subscriber and client gets the outputs of every stack, with any secret in them";
                checks.push(advice(
                    "outputs",
                    Err(problem.into()),
                    "Unless that is meant, deploy with StackOutputs=omit",
                ));
            }
            if args.organization {
                checks.extend(organization::examine(connection, &site, &stack, &args.regions).await);
            }
        }
        // Without the stack, `--organization` cannot tell which accounts to check, and must not pass.
        Err(problem) => checks.push((if args.organization { check } else { advice })(
            "settings",
            Err(problem),
            "Upgrade the service, whose WaitPolicyArn then allows reading its stack",
        )),
    }
    checks
}

/// The check of a setting whose problem, if it has one, was `read`. A setting that cannot be read draws only a warning.
fn setting(name: &str, read: Read<Option<String>>, passed: &str, remedy: &str) -> Check {
    match read {
        Ok(problem) => check(name, problem.map_or(Ok(passed.into()), Err), remedy),
        Err(error) => advice(name, Err(format!("cannot be checked: {error}")), &format!("Allow {}", error.action)),
    }
}

/// Checks the functions' triggers and the bus, whose faults no call reports.
pub async fn delivery(site: &Site, stack: &Stack) -> [Check; 2] {
    let triggers =
        site.functions().trigger_problems().await.map(|all| Some(all.join("; ")).filter(|all| !all.is_empty()));
    [
        setting("triggers", triggers, "all are on", "Enable it with `aws lambda update-event-source-mapping`"),
        setting(
            "bus",
            site.bus_problem(&stack.parameters).await,
            "exists",
            "Create it, or deploy with another SignalBus",
        ),
    ]
}

async fn alarms(site: &Site, stack: &Stack) -> Check {
    let Some(topic) = stack.parameter("AlarmTopic") else {
        return advice(
            "alarms",
            Err("notify nobody".into()),
            "Run `deploywatch service deploy --parameters AlarmTopic=ARN`",
        );
    };
    let remedy = "Give AlarmTopic a topic without a key, or with a key of yours that admits cloudwatch.amazonaws.com";
    setting("alarms", site.alarm_topic_problem(topic).await, &format!("go to {topic}"), remedy)
}

async fn dead_letters(connection: &Connection, service: &Service) -> Result<(u64, u64), Error> {
    let letters =
        service.queue("inbox-dead").await?.depth().await? + service.queue("timers-dead").await?.depth().await?;
    Ok((letters, connection.client.table.given_up().await?.len() as u64))
}

async fn protocols(site: &Site, stack: &Stack, output: &str) -> Read<Vec<String>> {
    match stack.outputs.get(output) {
        Some(topic) => site.subscriptions(topic).await,
        None => Ok(Vec::new()),
    }
}

async fn subscribers(site: &Site, stack: &Stack) -> Vec<Check> {
    const NAME: &str = "subscribers";
    let of = |output| protocols(site, stack, output);
    let (reports, mail, chat) = match tokio::try_join!(of("SignalTopic"), of("MailTopic"), of("ChatTopic")) {
        Ok(all) => all,
        Err(error) => return vec![advice(NAME, Err(error.to_string()), "Allow sns:ListSubscriptionsByTopic")],
    };
    let found = match (reports.len() + mail.len() + chat.len()) as u64 {
        0 => match site.signal_rules(stack.parameter("SignalBus").unwrap_or("default")).await {
            Ok(0) => Err("nobody receives the signals".into()),
            Ok(rules) => Ok(count(rules as u64, "EventBridge rule")),
            Err(error) => Err(format!("the topics have none, and the bus's rules are not known: {error}")),
        },
        subscriptions => Ok(count(subscriptions, "subscription")),
    };
    let mut checks =
        vec![advice(NAME, found, "Subscribe a program to the output SignalTopic, or an email address to MailTopic")];
    if stack.outputs.contains_key("MailTopic") && reports.iter().any(|protocol| protocol == "email") {
        let problem = "an email address is subscribed to SignalTopic, which sends JSON";
        checks.push(advice("mail", Err(problem.into()), "Subscribe it to MailTopic instead"));
    }
    checks
}
