//! The connection to AWS, which is opened when first needed, and waits that end when Terraform stops.

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use deploywatch_aws::{Connection, Login, Route, Session};
use deploywatch_core::waiter::{Answer, Ask, Waiter};
use deploywatch_core::{Exit, Report, Time, parse_duration, prose};
use deploywatch_live::Live;
use tf_provider::CancellationToken;
use tokio::sync::{OnceCell, watch};

use crate::failure::{Failure, Step};
use crate::fields::Fields;

const RETRY_FOR: Duration = Duration::from_secs(60);

pub struct Aws {
    settings: OnceLock<Fields>,
    connection: OnceCell<Arc<Connection>>,
    stopping: CancellationToken,
}

/// Turns a report into a Terraform diagnostic.
pub fn explain(report: &Report) -> Failure {
    Failure { summary: prose::headline(report), detail: prose::plain(report) }
}

impl Aws {
    pub fn new(stopping: CancellationToken) -> Self {
        Self { settings: OnceLock::new(), connection: OnceCell::new(), stopping }
    }

    pub fn configure(&self, settings: Fields) {
        let _ = self.settings.set(settings);
    }

    pub async fn connection(&self) -> Step<&Arc<Connection>> {
        let open = || async {
            let settings = self.settings.get().ok_or("the provider is not configured")?;
            // An unknown setting must not fall back to other credentials.
            if let Some(name) = settings.0.keys().find(|name| !settings.is_known(name)) {
                return Err(format!("the provider's {name} is not known until the apply").into());
            }
            let block = settings.get("assume_role");
            let role = |name: &str| Some(block.get(0).unwrap_or(&block).get(name)?.as_str()?.to_owned());
            let (region, profile) = (settings.text("region"), settings.text("profile"));
            let login = Login {
                region,
                profile,
                role_arn: role("role_arn"),
                external_id: role("external_id"),
                fallback_region: None,
            };
            let session = Session::load(&login).await?;
            session.region().ok_or("no region is set: give the provider one, or set AWS_REGION")?;
            let service =
                settings.text("service").or(std::env::var("DEPLOYWATCH_SERVICE").ok()).filter(|name| !name.is_empty());
            let service_role = settings.text("service_role").or(std::env::var("DEPLOYWATCH_SERVICE_ROLE").ok());
            let member_role = settings.text("member_role");
            let route = Route {
                service: service.as_deref(),
                service_role: service_role.as_deref().filter(|role| !role.is_empty()),
                member_role: member_role.as_deref(),
            };
            Ok(Arc::new(Connection::open(session, route, RETRY_FOR).await?))
        };
        self.connection.get_or_try_init(open).await
    }

    pub async fn live(&self) -> Step<Live> {
        let connection = self.connection().await?;
        Ok(Live::at(connection, connection.home.clone()).await?)
    }

    /// When a resource's `timeout` runs out, if it begins now.
    pub async fn deadline(&self, fields: &Fields) -> Step<Option<Time>> {
        let now = self.connection().await?.now();
        Ok(fields.text("timeout").map(|timeout| parse_duration(&timeout)).transpose()?.map(|timeout| now + timeout))
    }

    pub async fn stopped(&self) {
        self.stopping.cancelled().await;
    }

    pub async fn wait(&self, ask: Ask) -> Step<Answer> {
        let (connection, registration) = (self.connection().await?, Connection::registration(ask));
        let (seen, last) = watch::channel(Waiter::new(&registration.id, registration.ask.clone(), connection.now()));
        let progress = |waiter: &Waiter| _ = seen.send_replace(waiter.clone());
        Ok(tokio::select! {
            answer = connection.client.wait(&registration, &progress) => answer,
            () = self.stopped() => last.borrow().unanswered(Exit::Unsettled, "the wait was interrupted", connection.now()),
        })
    }

    /// Waits, and returns the report if the wait passed.
    pub async fn pass(&self, ask: Ask) -> Step<Report> {
        let Answer { exit, report } = self.wait(ask).await?;
        if exit.is_pass() { Ok(report) } else { Err(explain(&report)) }
    }
}
