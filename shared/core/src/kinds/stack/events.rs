//! Decodes a stack's status changes into hints, for the stack and for the pack or stack set that created it.

use super::statuses::{STACK, STACK_RESOURCE};
use crate::kinds::Target;
use crate::kinds::event::{Event, EventHints};
use crate::model::{Hint, Kind, News, Place, State, Time, Verb};

const UUID_LENGTH: usize = 36;

/// A change of status, from an event or a notification.
pub struct Change<'a> {
    pub stack: Target,
    pub place: Place,
    pub at: Time,
    pub status: &'a str,
    pub reason: Option<&'a str>,
    /// Whether the status is the stack's own, and not that of one of its resources.
    pub own: bool,
}

pub fn hints(event: &Event<'_>) -> EventHints {
    let own = match event.name {
        "CloudFormation Stack Status Change" => true,
        "CloudFormation Resource Status Change" => false,
        _ => return Ok(Vec::new()),
    };
    let change = Change {
        stack: event.target(Kind::Stack, event.text(&["stack-id"]))?,
        place: event.place.clone(),
        at: event.at,
        status: event.text(&["status-details", "status"]).unwrap_or_default(),
        reason: event.text(&["status-details", "status-reason"]),
        own,
    };
    Ok(change.hints(event.home))
}

impl Change<'_> {
    pub fn hints(&self, home: &Place) -> Vec<Hint> {
        let status = STACK.read(self.status);
        let news = match status.state {
            // A resource's progress causes no look. A look for each would use up the API quota that the deploy needs.
            _ if !self.own && STACK_RESOURCE.read(self.status).state != State::Failed => return Vec::new(),
            _ if !self.own => News::Hasten,
            State::Pending => News::Hasten,
            State::InProgress if self.reason == Some("User Initiated") => News::Began,
            _ => News::Moved,
        };
        let hint = |target: &Target, place: &Place, news: News| Hint {
            resource: target.at(place.clone()),
            news,
            at: self.at,
            id: target.identity.clone(),
            pushed: true,
            caller: None,
        };
        let Some(owner) = owner(&self.stack.name) else { return vec![hint(&self.stack, &self.place, news)] };
        let mut hints = vec![hint(&self.stack, &self.place, News::Hasten)];
        if owner.kind == Kind::Pack {
            let news = match news {
                News::Hasten => news,
                _ if status.verb == Verb::Delete => News::Deleting,
                _ => News::Moved,
            };
            hints.push(Hint { id: self.stack.identity.clone(), ..hint(&owner, &self.place, news) });
        } else {
            // A stack's name does not say which account its owner is in, nor for a stack set which region. The hint
            // goes to the likeliest places.
            let region = if owner.kind == Kind::OrgPack { &self.place.region } else { &home.region };
            let likeliest = Place { account: home.account.clone(), region: region.clone() };
            hints.extend([&self.place, &likeliest].map(|place| hint(&owner, place, News::Hasten)));
            hints.dedup();
        }
        hints
    }
}

/// The pack or stack set that created a stack, going by the stack's name. AWS's suffixes are removed from the right,
/// because the owner's name can contain the same text.
pub(super) fn owner(stack: &str) -> Option<Target> {
    let (kind, name) = if let Some(rest) = stack.strip_prefix("awsconfigconforms-") {
        let (pack, _) = rest.rsplit_once("-conformance-pack-")?;
        match pack.strip_prefix("OrgConformsPack-") {
            Some(member) => (Kind::OrgPack, member.rsplit_once('-')?.0),
            None => (Kind::Pack, pack),
        }
    } else {
        let rest = stack.strip_prefix("StackSet-")?;
        let (set, uuid) = rest.split_at_checked(rest.len().checked_sub(UUID_LENGTH)?)?;
        let is_uuid = uuid.chars().all(|c| c.is_ascii_hexdigit() || c == '-');
        (Kind::StackSet, set.strip_suffix('-').filter(|_| is_uuid)?)
    };
    Target::parse(kind, name).ok()
}
