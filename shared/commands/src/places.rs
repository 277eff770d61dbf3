//! Decides in which account and region `run` watches each target.

use deploywatch_core::waiter::Question;
use deploywatch_core::{Arn, Place};

use crate::Deploy;

/// The place that deploywatch's own flags give.
#[derive(Clone, Copy, Debug, Default)]
pub struct Given<'a> {
    /// `--account`.
    pub account: Option<&'a str>,
    /// `--region`, or `--regions`.
    pub regions: &'a [String],
    /// Whether `--profile` or `--role-arn` chooses the account.
    pub has_credentials: bool,
}

/// Where one target is watched.
#[derive(Clone, Debug, PartialEq)]
pub struct Watch {
    /// The target, in the place that counts if nothing is deployed.
    pub target: Question,
    /// The resource of the same name in another place, to which the command may deploy instead.
    pub namesake: Option<Question>,
}

/// Points each question at the places to which the command may deploy it.
///
/// `home` is where deploywatch's credentials and region lead, and `destination` is where the command's do. If the command
/// is known to deploy the target, its place is the target's. Otherwise the target stays where it is.
pub fn arrange(
    questions: &[Question],
    (home, given): (&Place, Given<'_>),
    (destination, deploy): (Option<&Place>, Option<&Deploy>),
) -> Vec<Watch> {
    let place_of = |question: &Question| Some(question.parse_target().ok()?.place(home));
    let moved = |question: &Question| {
        let (own, destination) = (place_of(question)?, destination?);
        // An ARN says where its resource is. So does a file, where it gives a target a place of its own.
        let has_own_account = question.account.as_deref().is_some_and(|account| Some(account) != given.account);
        let has_own_region = question.region.as_ref().is_some_and(|region| !given.regions.contains(region));
        let theirs = Place {
            account: if has_own_account { own.account } else { destination.account.clone() },
            region: if has_own_region { own.region } else { destination.region.clone() },
        };
        let is_same_target = |other: &&Question| (&other.kind, &other.target) == (&question.kind, &question.target);
        let is_watched = questions.iter().filter(is_same_target).any(|other| place_of(other).as_ref() == Some(&theirs));
        let can_move = Arn::parse(&question.target).is_none() && !question.target.starts_with('!');
        let Place { account, region } = Some(theirs).filter(|_| can_move && !is_watched)?;
        Some(Question { account: Some(account), region: Some(region), ..question.clone() })
    };
    let is_given = given.account.is_some() || !given.regions.is_empty() || given.has_credentials;
    let watch = |question: &Question| {
        let (target, namesake) = match moved(question) {
            Some(moved) if deploy.is_some_and(|deploy| deploy.places(question)) => {
                (moved, is_given.then(|| question.clone()))
            }
            moved => (question.clone(), moved),
        };
        Watch { target, namesake: namesake.map(|namesake| Question { is_namesake: true, ..namesake }) }
    };
    questions.iter().map(watch).collect()
}
