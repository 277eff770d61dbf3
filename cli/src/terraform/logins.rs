//! Connects to AWS for a plan, with the profiles and roles that its providers give as constants.

use std::collections::BTreeSet;
use std::sync::Arc;

use deploywatch_aws::retry::persist;
use deploywatch_aws::{Connection, Session};
use deploywatch_core::prose::Tone;
use deploywatch_terraform::{Apply, Caller, Environment, Login};

use crate::args::Global;
use crate::connect::ANY_REGION;
use crate::destination::Destination;
use crate::stop::Stop;
use crate::{connect, output};

async fn open(global: &Global) -> Result<(Arc<Connection>, Option<String>), Stop> {
    let session = connect::session(global, &[]).await?;
    let region = session.usual_region.clone().or(global.region.clone());
    Ok((connect::open(global, session, connect::RETRY_FOR).await?, region))
}

async fn session_of(profile: Option<&String>, region: &str) -> Result<Session, String> {
    let login = deploywatch_aws::Login {
        profile: profile.cloned(),
        fallback_region: Some(region.into()),
        ..Default::default()
    };
    Session::load(&login).await
}

async fn environment_of(profile: &String, region: &str) -> Result<Environment, String> {
    let session = session_of(Some(profile), region).await?;
    let identity = persist(connect::RETRY_FOR, || session.identity()).await.map_err(|error| error.to_string())?;
    Ok(Environment { account: Some(identity.account), region: session.usual_region })
}

/// `destination` is that of `run`'s command. Without one, the providers are taken to get deploywatch's own credentials.
pub async fn connect(
    global: &Global,
    apply: &Apply,
    destination: Option<&Destination>,
) -> Result<(Arc<Connection>, Caller), Stop> {
    // Many configurations give the region and the credentials only in their providers.
    let global = &Global { fallback_region: apply.any_region().or(Some(ANY_REGION.into())), ..global.clone() };
    let logins: BTreeSet<Login> = apply.logins();
    let profiles: BTreeSet<&String> = logins.iter().filter_map(|login| login.profile.as_ref()).collect();
    let (connection, own) = match (open(global).await, profiles.first()) {
        (Ok((connection, region)), _) => {
            let own = match destination {
                Some(theirs) => {
                    Environment { account: theirs.account(&connection), region: theirs.region.clone().or(region) }
                }
                None => Environment { account: Some(connection.home.account.clone()), region },
            };
            (connection, own)
        }
        (Err(error @ Stop::CannotObserve(_)), Some(profile)) if global.profile.is_none() => {
            let opened = open(&Global { profile: Some((*profile).clone()), ..global.clone() }).await;
            (opened.map_err(|_| error)?.0, Environment::default())
        }
        (Err(error), _) => return Err(error),
    };

    let (mut caller, region) = (Caller { own, ..Caller::default() }, &connection.home.region);
    let found = futures::future::join_all(profiles.iter().map(|profile| environment_of(profile, region))).await;
    for (profile, found) in profiles.into_iter().zip(found) {
        match found {
            Ok(environment) => _ = caller.profiles.insert(profile.clone(), environment),
            Err(why) => output::note(Tone::Warning, &format!("A provider's profile cannot be used: {why}")),
        }
    }
    // The user gave a member role so that it is used.
    for login in logins.iter().filter(|_| global.member_role().is_none()) {
        let Some(account) = caller.account_of(login) else { continue };
        let mut session = session_of(login.profile.as_ref(), region).await?;
        for role in &login.roles {
            session = session.assume(&role.arn, role.external_id.as_deref()).await;
        }
        connection.accounts.add_session(&account, session);
    }
    Ok((connection, caller))
}
