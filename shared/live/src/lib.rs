//! Diff, plan and apply against a live account, under the caller's credentials. The service never links this:
//! it only reads what it watches, and never sees a declared value.

mod answers;
mod awscc_types;
mod cache;
mod engine_defaults;
mod org_pack;
mod owner;

use std::sync::Arc;
use std::time::Duration;

use aws_sdk_cloudcontrol::types::ProgressEvent;
use aws_sdk_cloudformation::types::RegistryType;
use deploywatch_aws::failure::Called;
use deploywatch_aws::retry::persist;
use deploywatch_aws::{Connection, Session};
use deploywatch_core::kinds::Apis;
use deploywatch_core::waiter::Ask;
use deploywatch_core::{Kind, Place, ReadError, Resource, Secrets, pace};
use deploywatch_engine::{ApiProvider, Read};
use deploywatch_resources::instances::{self, Declared};
use deploywatch_resources::{Context, Diff, Finding, Plan, Schema};
pub use org_pack::OrgPack;
use serde_json::Value;

/// `DescribeType` allows two calls a second, for the whole account.
const RETRY_FOR: Duration = Duration::from_secs(60);

/// A type's read handler may take 30 s, and `GetResource` answers only after it.
const READ_HANDLER: Duration = Duration::from_secs(40);
/// How long a resource may stay unreadable after the request that made it has succeeded.
const BECOMING_READABLE: Duration = Duration::from_secs(30);

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The input is invalid.
    #[error("{0}")]
    Input(String),
    #[error(transparent)]
    Aws(#[from] ReadError),
}

/// Cloud Control and the CloudFormation registry in one account and region.
pub struct Live {
    pub place: Place,
    session: Session,
    control: aws_sdk_cloudcontrol::Client,
    registry: aws_sdk_cloudformation::Client,
    apis: Arc<dyn Apis>,
    connection: Arc<Connection>,
}

/// Checks a type name. It becomes a file name in the cache, so only the characters of real type names are allowed.
pub fn check_type(name: &str) -> Result<(), String> {
    let part = |part: &str| (2..=64).contains(&part.len()) && part.bytes().all(|byte| byte.is_ascii_alphanumeric());
    let valid = name.split("::").count() == 3 && name.split("::").all(part);
    valid.then_some(()).ok_or_else(|| format!("{name:?} is not a resource type, such as AWS::Logs::LogGroup"))
}

impl Live {
    pub async fn at(connection: &Arc<Connection>, place: Place) -> Result<Self, Error> {
        let session = connection.accounts.session(&place).await?.without_retries();
        Ok(Self {
            control: aws_sdk_cloudcontrol::Client::new(&session.with_attempt_timeout(READ_HANDLER).config),
            registry: aws_sdk_cloudformation::Client::new(&session.config),
            apis: connection.accounts.apis(&place),
            connection: connection.clone(),
            session,
            place,
        })
    }

    pub fn context(&self) -> Context {
        Context { account: Some(self.place.account.clone()), region: Some(self.place.region.clone()) }
    }

    pub async fn schema(&self, type_name: &str) -> Result<Schema, Error> {
        check_type(type_name).map_err(Error::Input)?;
        let parse = |text: &str| Schema::new(type_name, serde_json::from_str(text).ok()?).ok();
        if let Some(schema) = cache::load(&self.place, type_name).and_then(|text| parse(&text)) {
            return Ok(schema);
        }
        let describe = || async {
            let described =
                self.registry.describe_type().r#type(RegistryType::Resource).type_name(type_name).send().await;
            described.unless("cloudformation:DescribeType", |code, _| code == "TypeNotFoundException")
        };
        let text = persist(RETRY_FOR, describe).await?.and_then(|described| described.schema);
        let text =
            text.ok_or_else(|| Error::Input(format!("there is no type {type_name} in {}", self.place.region)))?;
        cache::store(&self.place, type_name, &text);
        parse(&text).ok_or_else(|| Error::Input(format!("the registry's schema of {type_name} cannot be read")))
    }

    /// Reads a resource's properties. Returns `None` if there is no such resource.
    pub async fn read(&self, type_name: &str, identifier: &str) -> Result<Option<Value>, Error> {
        const ACTION: &str = "cloudformation:GetResource";
        let get = || async {
            let found = self.control.get_resource().type_name(type_name).identifier(identifier).send().await;
            found.unless(ACTION, |code, message| answers::is_absence(code, message, identifier))
        };
        let Some(found) = persist(RETRY_FOR, get).await? else { return Ok(None) };
        let model = found
            .resource_description
            .and_then(|found| serde_json::from_str(&found.properties?).ok())
            .filter(Value::is_object);
        Ok(Some(model.ok_or_else(|| {
            ReadError::new(deploywatch_core::Fault::Refused, ACTION, "its answer holds no properties")
        })?))
    }

    pub async fn existing(&self, type_name: &str, identifier: &str) -> Result<Value, Error> {
        self.read(type_name, identifier).await?.ok_or_else(|| Error::Input(self.not_found(type_name, identifier)))
    }

    /// The message for a resource that does not exist.
    pub fn not_found(&self, type_name: &str, identifier: &str) -> String {
        let Place { account, region } = &self.place;
        format!("there is no {type_name} {identifier} in {account} {region}")
    }

    /// Reads a resource that a request has just written. It retries, because some services show a new resource only
    /// after a while.
    pub async fn just_written(&self, type_name: &str, identifier: &str) -> Result<Value, Error> {
        let start = tokio::time::Instant::now();
        while start.elapsed() < BECOMING_READABLE {
            if let Some(found) = self.read(type_name, identifier).await? {
                return Ok(found);
            }
            tokio::time::sleep(pace::SPACING).await;
        }
        self.existing(type_name, identifier).await
    }

    /// Like the offline diff, and also checks a stack set's instances and a database engine's defaults.
    pub async fn diff(
        &self,
        schema: &Schema,
        identifier: &str,
        desired: &Value,
        actual: &Value,
    ) -> Result<Diff, Error> {
        let completed = self.with_engine_defaults(&schema.type_name, desired, actual).await;
        let actual = completed.as_ref().unwrap_or(actual);
        let mut findings = deploywatch_resources::diff(schema, desired, actual, &self.context()).findings;
        if schema.type_name == instances::TYPE && desired.get(instances::PROPERTY).is_some() {
            findings.retain(|finding| !finding.path.starts_with(&format!("/{}", instances::PROPERTY)));
            let declared = Declared::new(desired.clone()).map_err(|error| Error::Input(error.to_string()))?;
            findings.extend(self.instances(identifier, &declared).await?);
        }
        Ok(Diff::about(schema, desired, findings))
    }

    pub async fn instances(&self, set: &str, declared: &Declared) -> Result<Vec<Finding>, Error> {
        let found = persist(RETRY_FOR, || {
            deploywatch_engine::instance_groups(&*self.apis, set, &self.connection.identity.clock)
        })
        .await?;
        let (groups, overrides_known) = found.ok_or_else(|| Error::Input(format!("there is no stack set {set}")))?;
        Ok(declared.compare(&groups, overrides_known))
    }

    /// Starts a create. Like `update` and `delete`, it returns the question that waits for the request.
    pub async fn create(&self, type_name: &str, state: &Value, secrets: Secrets) -> Result<Ask, Error> {
        let call =
            self.control.create_resource().type_name(type_name).desired_state(state.to_string()).client_token(token());
        self.send(secrets, || async {
            Ok(call.clone().send().await.read("cloudformation:CreateResource")?.progress_event)
        })
        .await
    }

    pub async fn update(&self, type_name: &str, identifier: &str, plan: &Plan, secrets: Secrets) -> Result<Ask, Error> {
        let patch = serde_json::to_string(&plan.patch).unwrap_or_default();
        let call = self
            .control
            .update_resource()
            .type_name(type_name)
            .identifier(identifier)
            .patch_document(patch)
            .client_token(token());
        self.send(secrets, || async {
            Ok(call.clone().send().await.read("cloudformation:UpdateResource")?.progress_event)
        })
        .await
    }

    pub async fn delete(&self, type_name: &str, identifier: &str) -> Result<Ask, Error> {
        let call = self.control.delete_resource().type_name(type_name).identifier(identifier).client_token(token());
        self.send(Secrets::default(), || async {
            Ok(call.clone().send().await.read("cloudformation:DeleteResource")?.progress_event)
        })
        .await
    }

    /// AWS's errors can quote the request, so `secrets` are removed from them and from the reports of the wait.
    async fn send<F: Future<Output = Read<Option<ProgressEvent>>>>(
        &self,
        secrets: Secrets,
        call: impl Fn() -> F,
    ) -> Result<Ask, Error> {
        let redacted =
            || async { call().await.map_err(|error| ReadError { message: secrets.remove(&error.message), ..error }) };
        let name = match persist(RETRY_FOR, redacted).await {
            Ok(event) => event.and_then(|event| event.request_token).unwrap_or_default(),
            // Our client token is random, so a request that already has it is our own earlier attempt, whose response
            // was lost.
            Err(error) => answers::request_holding_token(&error).ok_or(error)?,
        };
        Ok(Ask { secrets, ..Ask::new(Resource { place: self.place.clone(), kind: Kind::Request, name }) })
    }
}

/// A random client token. All the attempts of one write share it, so that the write takes effect once.
fn token() -> String {
    uuid::Uuid::new_v4().to_string()
}
