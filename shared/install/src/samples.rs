//! The throwaway resources of `selftest`, and their removal.
//!
//! A test's bucket is made first and removed last. So if the test is killed, its bucket shows that something is left.

use std::sync::Arc;
use std::time::Duration;

use aws_sdk_sqs::types::QueueAttributeName;
use deploywatch_aws::Connection;
use deploywatch_aws::failure::Called;
use deploywatch_core::prose::notice::SELFTEST;
use deploywatch_core::waiter::{Answer, Ask};
use deploywatch_core::{Fault, Place, Report, Time, prose};
use deploywatch_engine::Read;
use deploywatch_live::Live;
use futures::future::OptionFuture;
use serde_json::json;

use crate::{Error, Site};

const LOG_GROUP: &str = "AWS::Logs::LogGroup";
/// The path of logical ids to the resource that fails in the failing stack.
pub const FAILING_RESOURCE: &str = "Nested/MustFail";
/// How CloudFormation's reason for that failure begins.
pub const FAILING_REASON: &str = "WaitCondition timed out";
const GOOD: &str = "good";
const FAILING: &str = "must-fail";
/// The key of the nested stack's template.
const NESTED: &str = "nested.json";
/// How long the removal of one resource may take.
const REMOVAL_TIME: Duration = Duration::from_secs(600);

/// Something that may exist and must be removed.
#[derive(Clone)]
enum Made {
    /// A stack's name.
    Stack(String),
    /// A nested stack that the emulator ministack keeps when its parent is deleted.
    NestedStack,
    Bucket,
    /// The log group, and the request that creates it if its token is known.
    LogGroup(Option<Box<Ask>>),
    Queue,
    /// The queue's subscription, and its ARN if that is known.
    Subscription(Option<String>),
}

pub struct Samples {
    site: Site,
    /// A connection that reads AWS in process.
    connection: Arc<Connection>,
    /// Every resource's name begins with this.
    pub name: String,
    made: Vec<Made>,
}

/// A queue that is subscribed to the signals.
pub struct Subscription {
    client: aws_sdk_sqs::Client,
    url: String,
}

impl Samples {
    pub fn new(site: &Site, connection: &Arc<Connection>) -> Self {
        let name = format!("{SELFTEST}{:016x}", uuid::Uuid::new_v4().as_u64_pair().1);
        Self { site: site.clone(), connection: connection.clone(), name, made: Vec::new() }
    }

    /// The samples of other tests in this account and region, each with its age. Those tests were killed or still run.
    pub async fn of_other_tests(site: &Site, connection: &Arc<Connection>) -> Read<Vec<(Self, Duration)>> {
        let is_a_tests = |name: &str| {
            name.strip_prefix(SELFTEST).is_some_and(|id| id.len() == 16 && u64::from_str_radix(id, 16).is_ok())
        };
        let found = site.buckets(SELFTEST).await?.into_iter().filter(|(name, _)| is_a_tests(name));
        let samples = |(name, created): (String, Time)| {
            let [good, failing] = [GOOD, FAILING].map(|suffix| Made::Stack(format!("{name}-{suffix}")));
            let made = vec![
                Made::Bucket,
                good,
                failing,
                Made::NestedStack,
                Made::LogGroup(None),
                Made::Queue,
                Made::Subscription(None),
            ];
            (Self { name, made, ..Self::new(site, connection) }, connection.now().since(created))
        };
        Ok(found.map(samples).collect())
    }

    /// Makes the bucket. This comes before any other sample.
    pub async fn bucket(&mut self) -> Read<()> {
        let created = self.site.bucket(&self.name).create().await;
        self.note(Made::Bucket, created)
    }

    /// Notes what a call made. A call that got no answer may have taken effect too; only a refused one cannot have.
    fn note<T>(&mut self, made: Made, result: Read<T>) -> Read<T> {
        if !result.as_ref().is_err_and(|error| error.fault == Fault::Refused) {
            self.made.push(made);
        }
        result
    }

    async fn stack(&mut self, suffix: &str, resources: serde_json::Value) -> Read<Ask> {
        let name = format!("{}-{suffix}", self.name);
        let created = self.site.stacks().create(&name, &json!({"Resources": resources}).to_string()).await;
        self.note(Made::Stack(name), created)
    }

    pub async fn good_stack(&mut self) -> Result<Ask, Error> {
        Ok(self.stack(GOOD, json!({"Handle": {"Type": "AWS::CloudFormation::WaitConditionHandle"}})).await?)
    }

    /// A stack whose nested stack waits one second for a signal that nobody sends. A nested stack's template must be in
    /// S3.
    pub async fn failing_stack(&mut self) -> Result<Ask, Error> {
        let nested = json!({"Resources": {
            "Handle": {"Type": "AWS::CloudFormation::WaitConditionHandle"},
            "MustFail": {"Type": "AWS::CloudFormation::WaitCondition", "Properties": {"Handle": {"Ref": "Handle"}, "Timeout": "1"}},
        }});
        let bucket = self.site.bucket(&self.name);
        self.made.push(Made::NestedStack);
        bucket.put(NESTED, nested.to_string().into()).await?;
        let properties = json!({"TemplateURL": bucket.url(NESTED).await?});
        Ok(self
            .stack(FAILING, json!({"Nested": {"Type": "AWS::CloudFormation::Stack", "Properties": properties}}))
            .await?)
    }

    pub async fn log_group(&mut self) -> Result<Ask, Error> {
        let live = Live::at(&self.connection, self.site.place.clone()).await?;
        let created = match live
            .create(LOG_GROUP, &json!({"LogGroupName": self.name, "RetentionInDays": 1}), Default::default())
            .await
        {
            Ok(ask) => Ok(ask),
            Err(Error::Aws(error)) => Err(error),
            Err(other) => return Err(other),
        };
        Ok(self.note(Made::LogGroup(created.clone().ok().map(Box::new)), created)?)
    }

    /// Subscribes a new queue to `topic`, with a filter policy on the message attributes.
    pub async fn subscribe(&mut self, topic: &str) -> Read<Subscription> {
        let (Place { account, region }, arn) = (&self.site.place, self.queue_arn());
        let policy = json!({"Version": "2012-10-17", "Statement": [{
            "Effect": "Allow", "Principal": {"Service": "sns.amazonaws.com"}, "Action": "sqs:SendMessage",
            "Resource": arn, "Condition": {"ArnEquals": {"aws:SourceArn": topic}},
        }]});
        let filter = json!({"kind": ["stack", "request"], "state": ["succeeded", "failed"], "account": [account], "region": [region]});
        let client = aws_sdk_sqs::Client::new(&self.site.session.config);
        let call =
            client.create_queue().queue_name(&self.name).attributes(QueueAttributeName::Policy, policy.to_string());
        let url = self.note(Made::Queue, call.send().await.read("sqs:CreateQueue"))?.queue_url.unwrap_or_default();
        let call = (aws_sdk_sns::Client::new(&self.site.session.config).subscribe().topic_arn(topic))
            .protocol("sqs")
            .endpoint(arn)
            .attributes("FilterPolicy", filter.to_string())
            .attributes("RawMessageDelivery", "true")
            .return_subscription_arn(true);
        self.made.push(Made::Subscription(call.send().await.read("sns:Subscribe")?.subscription_arn));
        Ok(Subscription { client, url })
    }

    /// What has been made so far, in words.
    pub fn inventory(&self) -> Vec<String> {
        self.made.iter().map(|made| self.describe(made)).collect()
    }

    fn describe(&self, made: &Made) -> String {
        match made {
            Made::Stack(name) => format!("the stack {name}"),
            Made::NestedStack => format!("the nested stack of {}-{FAILING}", self.name),
            Made::Bucket => format!("the bucket {}", self.name),
            Made::LogGroup(_) => format!("the log group {}", self.name),
            Made::Queue => format!("the queue {}", self.name),
            Made::Subscription(_) => format!("the subscription of the queue {}", self.name),
        }
    }

    /// Removes everything that was made. Returns a sentence about each thing that could not be removed.
    pub async fn remove(&self) -> Vec<String> {
        let remove = |made| async move {
            let problem = self.remove_one(made).await.err()?;
            Some(format!("{} is left: {problem}", self.describe(made)))
        };
        let (last, first): (Vec<&Made>, Vec<&Made>) =
            self.made.iter().partition(|made| matches!(made, Made::Bucket | Made::NestedStack));
        let mut left: Vec<String> =
            futures::future::join_all(first.into_iter().map(remove)).await.into_iter().flatten().collect();
        for made in last.into_iter().rev() {
            match made {
                Made::Bucket if !left.is_empty() => {
                    left.push(format!("{} stays, so that the next test finds these", self.describe(made)))
                }
                _ => left.extend(remove(made).await),
            }
        }
        left
    }

    async fn remove_one(&self, made: &Made) -> Result<(), Box<dyn std::error::Error>> {
        let config = &self.site.session.config;
        match made {
            Made::Stack(name) => self.remove_stack(name).await?,
            // On AWS there is none, so a caller who may not list stacks has missed nothing.
            Made::NestedStack => {
                let (failed, prefix) = (self.site.stacks().failed().await, format!("{}-{FAILING}-", self.name));
                for name in failed.iter().flatten().filter(|name| name.starts_with(&prefix)) {
                    self.remove_stack(name).await?;
                }
            }
            Made::Bucket => {
                let bucket = self.site.bucket(&self.name);
                if let Some(keys) = bucket.keys().await? {
                    bucket
                        .delete(keys.iter().filter(|key| *key == NESTED))
                        .await?
                        .then_some(())
                        .ok_or("it is not empty")?;
                }
            }
            Made::LogGroup(creation) => {
                // Cloud Control refuses a delete while the create runs, and the create's report has the identifier.
                let created = OptionFuture::from(creation.clone().map(|ask| self.answer(*ask))).await;
                let identifier =
                    created.and_then(|answer| answer.report.details.identifier).unwrap_or(self.name.clone());
                match Live::at(&self.connection, self.site.place.clone()).await?.delete(LOG_GROUP, &identifier).await {
                    Err(Error::Aws(error)) if error.has_code("ResourceNotFoundException") => {}
                    deletion => self.wait(deletion?).await?,
                }
            }
            Made::Queue => {
                if let Some(queue) = deploywatch_aws::Queue::named(&self.site.session, &self.name).await? {
                    let call = aws_sdk_sqs::Client::new(config).delete_queue().queue_url(queue.url());
                    call.send().await.read("sqs:DeleteQueue")?;
                }
            }
            Made::Subscription(arn) => {
                let client = aws_sdk_sns::Client::new(config);
                let arns = match arn {
                    Some(arn) => vec![arn.clone()],
                    None => {
                        let all = client.list_subscriptions().into_paginator().items().send().try_collect().await;
                        let own = all
                            .read("sns:ListSubscriptions")?
                            .into_iter()
                            .filter(|one| one.endpoint() == Some(&self.queue_arn()));
                        own.filter_map(|one| one.subscription_arn).collect()
                    }
                };
                for arn in arns {
                    client.unsubscribe().subscription_arn(arn).send().await.read("sns:Unsubscribe")?;
                }
            }
        }
        Ok(())
    }

    async fn remove_stack(&self, name: &str) -> Result<(), Box<dyn std::error::Error>> {
        let stacks = self.site.stacks();
        let Some(stack) = stacks.find(name).await? else { return Ok(()) };
        // After an interrupt the create may still be running. The removal waits for it to end, because only a stack that
        // has not changed since it was read is deleted.
        if stack.status.ends_with("_IN_PROGRESS") {
            self.answer(stacks.latest(name, stack.id)).await;
        }
        let Some(stack) = stacks.find(name).await? else { return Ok(()) };
        Ok(self.wait(stacks.delete(&stack).await?).await?)
    }

    fn queue_arn(&self) -> String {
        let place @ Place { account, region } = &self.site.place;
        format!("arn:{}:sqs:{region}:{account}:{}", place.partition(), self.name)
    }

    async fn answer(&self, ask: Ask) -> Answer {
        let ask = Ask { deadline: Some(self.connection.now() + REMOVAL_TIME), ..ask };
        self.connection.client.wait(&Connection::registration(ask), &|_| {}).await
    }

    async fn wait(&self, ask: Ask) -> Result<(), String> {
        let answer = self.answer(ask).await;
        if answer.exit.is_pass() { Ok(()) } else { Err(prose::sentence(&answer.report)) }
    }
}

impl Subscription {
    /// Waits a few seconds for signals, and returns those that arrive.
    pub async fn receive(&self) -> Read<Vec<Report>> {
        let call = self.client.receive_message().queue_url(&self.url).max_number_of_messages(10);
        // The messages are hidden and not deleted, because the whole queue is deleted soon.
        let received = call.wait_time_seconds(5).visibility_timeout(3600).send().await.read("sqs:ReceiveMessage")?;
        Ok(received.messages().iter().filter_map(|message| serde_json::from_str(message.body()?).ok()).collect())
    }
}
