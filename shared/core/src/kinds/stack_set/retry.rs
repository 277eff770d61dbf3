//! Writes the AWS CLI commands that run a stack set operation again, on only the instances that it did not finish.

use std::collections::{BTreeMap, BTreeSet};

use super::judge::{CallAs, SetOperation, StackSet};
use crate::model::{CliCommand, Operation, State};

/// The most accounts in one command. Each can be in an organizational unit of its own, and AWS takes 50 of those.
const MAX_WITH_UNITS: usize = 50;
const MAX_ACCOUNTS: usize = 1000;

/// One finished operation, and what its commands must say about its stack set.
pub struct Retry<'a> {
    pub set: &'a StackSet,
    pub by: CallAs,
    /// The region that the stack set is in.
    pub region: &'a str,
    pub source: &'a SetOperation,
    /// The organizational unit of each account that did not succeed.
    pub units: &'a BTreeMap<String, String>,
}

impl Retry<'_> {
    /// The commands for the failed instances, and then those for the cancelled ones.
    pub fn commands(&self, operation: &Operation) -> Vec<CliCommand> {
        let purposes = [
            (State::Failed, "Once the cause is corrected, retry the failed instances"),
            (State::Cancelled, "Go on with the instances that were cancelled"),
        ];
        let size = if self.set.service_managed { MAX_WITH_UNITS } else { MAX_ACCOUNTS };
        let mut commands = Vec::new();
        for (state, purpose) in purposes {
            for (regions, accounts) in accounts_by_regions(operation, state) {
                commands.extend(accounts.chunks(size).filter_map(|accounts| self.command(purpose, accounts, &regions)));
            }
        }
        commands
    }

    fn command(&self, purpose: &str, accounts: &[&str], regions: &[&str]) -> Option<CliCommand> {
        let (call, retain) = match (self.source.action.as_str(), self.source.retains_stacks) {
            ("CREATE", _) => ("create-stack-instances", None),
            ("UPDATE", _) => ("update-stack-instances", None),
            ("DELETE", Some(true)) => ("delete-stack-instances", Some("--retain-stacks")),
            ("DELETE", Some(false)) => ("delete-stack-instances", Some("--no-retain-stacks")),
            _ => return None,
        };
        let targets;
        let mut words = vec!["cloudformation", call, "--stack-set-name", &self.set.id];
        if self.set.service_managed {
            let units = accounts.iter().map(|account| self.units.get(*account).map(String::as_str));
            let units = Vec::from_iter(units.collect::<Option<BTreeSet<&str>>>()?).join(",");
            // Without `INTERSECTION`, AWS would take every account of the units.
            targets =
                format!("OrganizationalUnitIds={units},Accounts={},AccountFilterType=INTERSECTION", accounts.join(","));
            words.extend(["--deployment-targets", &targets]);
        } else {
            words.extend(["--accounts"].iter().chain(accounts));
        }
        words.extend(["--regions"].iter().chain(regions).copied().chain(retain));
        words.extend(
            (self.by == CallAs::DelegatedAdmin).then_some(["--call-as", "DELEGATED_ADMIN"]).into_iter().flatten(),
        );
        CliCommand::aws(purpose, words.into_iter().chain(["--region", self.region]))
    }
}

/// A command covers every pair of its accounts and regions. So accounts share one only if the same regions are in
/// `state` for them.
fn accounts_by_regions(operation: &Operation, state: State) -> BTreeMap<Vec<&str>, Vec<&str>> {
    let mut regions: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
    for ((account, region), _) in operation.instances.iter().filter(|(_, own)| **own == state) {
        regions.entry(account).or_default().push(region);
    }
    let mut accounts: BTreeMap<Vec<&str>, Vec<&str>> = BTreeMap::new();
    regions.into_iter().for_each(|(account, regions)| accounts.entry(regions).or_default().push(account));
    accounts
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use super::*;

    fn commands(action: &str, retains_stacks: Option<bool>, by: CallAs) -> Vec<String> {
        let instances = [
            ("1", "eu", State::Failed),
            ("1", "us", State::Failed),
            ("2", "eu", State::Succeeded),
            ("2", "us", State::Failed),
            ("3", "eu", State::Cancelled),
            ("3", "us", State::Failed),
        ];
        let instances = instances.map(|(account, region, state)| ((account.into(), region.into()), state));
        let operation = Operation { instances: Arc::new(instances.into()), ..Operation::default() };
        let set = StackSet { id: "net:1".into(), deleted: false, service_managed: by == CallAs::DelegatedAdmin };
        let source = SetOperation { action: action.into(), retains_stacks, ..SetOperation::default() };
        let units = [("1", "ou-a"), ("2", "ou-a"), ("3", "ou-b")].map(|(id, unit)| (id.into(), unit.into())).into();
        let retry = Retry { set: &set, by, region: "us-east-1", source: &source, units: &units };
        retry.commands(&operation).into_iter().map(|each| each.command).collect()
    }

    #[test]
    fn no_command_touches_an_instance_that_succeeded() {
        let line = |targets| {
            format!("aws cloudformation update-stack-instances --stack-set-name net:1 {targets} --region us-east-1")
        };
        let wanted = ["--accounts 1 --regions eu us", "--accounts 2 3 --regions us", "--accounts 3 --regions eu"];
        assert_eq!(commands("UPDATE", None, CallAs::Own), wanted.map(line));
    }

    #[test]
    fn a_service_managed_set_takes_only_the_named_accounts_of_their_units() {
        assert_eq!(
            commands("CREATE", None, CallAs::DelegatedAdmin)[1],
            "aws cloudformation create-stack-instances --stack-set-name net:1 --deployment-targets \
             OrganizationalUnitIds=ou-a,ou-b,Accounts=2,3,AccountFilterType=INTERSECTION --regions us \
             --call-as DELEGATED_ADMIN --region us-east-1"
        );
    }

    #[test]
    fn a_delete_is_retried_only_if_it_is_known_whether_it_retained_the_stacks() {
        assert!(commands("DELETE", Some(true), CallAs::Own)[0].contains(" --retain-stacks "));
        assert!(commands("DELETE", Some(false), CallAs::Own)[0].contains(" --no-retain-stacks "));
        assert_eq!(commands("DELETE", None, CallAs::Own), [""; 0]);
    }
}
