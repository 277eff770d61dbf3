//! Credentials and SDK clients for each account and region.

use std::any::{Any, TypeId};
use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

use aws_config::SdkConfig;
use deploywatch_core::kinds::{Apis, Read};
use deploywatch_core::{Fault, Place, ReadError};
use deploywatch_engine::ApiProvider;
use tokio::sync::OnceCell;

use crate::Session;

/// The most accounts and regions whose clients are cached. Past this the cache is emptied, so that a large organization
/// fits in a function's memory.
const MAX_PLACES: usize = 256;

/// Reads any account: the session's own with its credentials, and every other through a role with a fixed name.
pub struct Accounts {
    session: Session,
    home: String,
    member_role: Option<String>,
    logins: Mutex<HashMap<String, Arc<OnceCell<Session>>>>,
    places: Mutex<HashMap<Place, Arc<Clients>>>,
    /// The sessions that the caller has for other accounts.
    sessions: Mutex<HashMap<String, Session>>,
}

impl Accounts {
    /// `home` is the session's own account.
    pub fn new(session: &Session, home: &str, member_role: Option<&str>) -> Self {
        let (logins, places, sessions) = Default::default();
        let (session, member_role) = (session.clone(), member_role.map(Into::into));
        Self { session, home: home.into(), member_role, logins, places, sessions }
    }

    /// Reads `account` with these credentials, and not through the member role. Call it before that account is read.
    pub fn add_session(&self, account: &str, session: Session) {
        self.sessions.lock().unwrap_or_else(PoisonError::into_inner).insert(account.into(), session);
    }

    fn clients(&self, place: &Place) -> Arc<Clients> {
        let mut places = self.places.lock().unwrap_or_else(PoisonError::into_inner);
        if places.len() >= MAX_PLACES {
            places.retain(|known, _| known == place || known.account == self.home);
        }
        let make = || {
            let mut logins = self.logins.lock().unwrap_or_else(PoisonError::into_inner);
            if logins.len() >= MAX_PLACES * 4 {
                logins.clear();
            }
            let role = |name: &String| format!("arn:{}:iam::{}:role/{name}", place.partition(), place.account);
            let own = self.sessions.lock().unwrap_or_else(PoisonError::into_inner).get(&place.account).cloned();
            let own = own.filter(|_| place.account != self.home);
            let access = match &self.member_role {
                _ if place.account == self.home || own.is_some() => Access::Own,
                Some(name) => Access::Role(role(name), logins.entry(place.account.clone()).or_default().clone()),
                None => Access::None(format!("these credentials are of account {}, not {}", self.home, place.account)),
            };
            let (config, built) = Default::default();
            let (session, region) = (own.unwrap_or_else(|| self.session.clone()), place.region.clone());
            Arc::new(Clients { session, region, access, config, built })
        };
        places.entry(place.clone()).or_insert_with(make).clone()
    }

    /// The session for an account and region.
    pub async fn session(&self, place: &Place) -> Read<Session> {
        self.clients(place).session().await
    }
}

impl ApiProvider for Accounts {
    fn apis(&self, place: &Place) -> Arc<dyn Apis> {
        self.clients(place)
    }

    fn denial_remedy(&self, place: &Place) -> Option<&'static str> {
        (self.member_role.is_some() && place.account != self.home).then_some(
            "Deploy or update deploywatch's member template in that account, because a new version can need more actions",
        )
    }
}

enum Access {
    Own,
    /// The name of the role to assume, and its session, which all the account's regions share.
    Role(String, Arc<OnceCell<Session>>),
    None(String),
}

/// The SDK clients of one account and region.
pub struct Clients {
    session: Session,
    region: String,
    access: Access,
    config: OnceCell<SdkConfig>,
    built: Mutex<HashMap<TypeId, Box<dyn Any + Send>>>,
}

impl Clients {
    async fn session(&self) -> Read<Session> {
        let session = match &self.access {
            Access::Own => &self.session,
            Access::Role(arn, login) => login.get_or_init(|| self.session.assume(arn, None)).await,
            Access::None(why) => {
                return Err(ReadError::new(
                    Fault::Refused,
                    "sts:AssumeRole",
                    &format!("{why}, and no member role is set"),
                ));
            }
        };
        Ok(session.in_region(&self.region))
    }

    /// The SDK client of type `C`. `build` makes it when it is first needed.
    pub async fn client<C: Clone + Send + 'static>(&self, build: fn(&SdkConfig) -> C) -> Read<C> {
        let config =
            self.config.get_or_try_init(|| async { Ok(self.session().await?.without_retries().config) }).await?;
        let mut built = self.built.lock().unwrap_or_else(PoisonError::into_inner);
        let client = built.entry(TypeId::of::<C>()).or_insert_with(|| Box::new(build(config)));
        Ok(client.downcast_ref().cloned().unwrap_or_else(|| build(config)))
    }
}
