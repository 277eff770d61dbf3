//! Finds a stack set, and reads its operations and its instances.
//!
//! The set is read as `SELF`, and then as `DELEGATED_ADMIN`.

use std::collections::BTreeMap;

use super::instances::Layout;
use super::judge::{CallAs, Instance, SetOperation, StackSet};
use crate::kinds::{Memo, Read, Reader};
use crate::model::{Details, Kind, Operation, Time, Warning};

/// The most pairs of target and region whose parameter overrides are read. Each takes one call.
const MAX_OVERRIDES: usize = 25;

/// CloudFormation gives the same error to a delegated administrator who lacks this permission as to an account that is
/// no administrator. We cannot tell them apart, so the set is reported as absent, with this warning.
pub(crate) const MAY_BE_HIDDEN: &str = "AWS refused to look for the stack set as DELEGATED_ADMIN. If this account is a delegated \
    administrator, the set may exist: allow organizations:ListDelegatedAdministrators. If it is none, \
    give --call-as self";

/// Whether AWS's refusal to read stack sets as `DELEGATED_ADMIN` can hide any from `account`. It cannot if the account is
/// shown to be no delegated administrator.
pub(super) async fn may_be_administrator(reader: &Reader<'_>, account: &str) -> Read<bool> {
    let api = reader.apis.organization();
    match reader.call(|| api.management_account()).await {
        Ok(management) if management.as_ref().is_none_or(|management| management == account) => return Ok(false),
        Err(error) if error.fault.is_temporary() => return Err(error),
        _ => {}
    }
    match reader.all(|token| api.stack_set_administrators(token)).await {
        Err(error) if error.fault.is_temporary() => Err(error),
        listed => Ok(listed.ok().is_none_or(|administrators| administrators.iter().any(|each| each == account))),
    }
}

pub(super) enum Search<'a> {
    Found(Set<'a>),
    Absent,
    /// The account owns no such set, and is not allowed to read its organization's sets.
    AbsentOrHidden,
}

/// A stack set that was found, and the `CallAs` value that found it.
pub struct Set<'a> {
    pub(super) reader: &'a Reader<'a>,
    pub(super) set: StackSet,
    pub(super) by: CallAs,
    /// Whether a running operation's results must be counted, however many calls that takes.
    pub(super) needs_counts: bool,
}

impl<'a> Set<'a> {
    pub async fn find(reader: &'a Reader<'a>, name: &str, memo: &mut Memo) -> Read<Option<Self>> {
        Ok(if let Search::Found(found) = Self::search(reader, name, memo).await? { Some(found) } else { None })
    }

    pub(super) async fn search(reader: &'a Reader<'a>, name: &str, memo: &mut Memo) -> Read<Search<'a>> {
        let (known, mut absence) = (memo.stack_set.call_as, Search::Absent);
        let mut order = [CallAs::Own, CallAs::DelegatedAdmin];
        order.sort_by_key(|by| Some(*by) != known);
        for by in order {
            match reader.call(|| reader.apis.stack_set().describe(name, by)).await {
                Ok(Some(set)) => {
                    memo.stack_set.call_as = Some(by);
                    return Ok(Search::Found(Self { reader, set, by, needs_counts: true }));
                }
                Ok(None) => {}
                // Most accounts are not delegated administrators, and AWS refuses them with one code and several
                // messages. That means the set is absent. If the account could read the set before, it has lost a
                // permission instead.
                Err(error)
                    if by == CallAs::DelegatedAdmin && known != Some(by) && error.has_code("ValidationError") =>
                {
                    absence = Search::AbsentOrHidden;
                }
                Err(error) => return Err(error),
            }
        }
        Ok(absence)
    }

    /// Lists the operations that deploy, oldest first: those back to `reach`, and at least the latest.
    pub async fn history(&self, reach: Option<Time>) -> Read<Vec<SetOperation>> {
        let mut all: Vec<SetOperation> = Vec::new();
        let take = |page: Vec<SetOperation>| {
            // AWS does not document the order, so paging stops early only if the pages are seen to be newest first.
            let descending = page.is_sorted_by(|a, b| a.created >= b.created)
                && page.first().map(|first| first.created) > page.last().map(|last| last.created);
            let passed = page.last().and_then(|last| last.ended).is_some_and(|ended| reach.is_none_or(|r| ended < r));
            all.extend(page.into_iter().filter(SetOperation::is_deployment));
            descending && passed && !all.is_empty()
        };
        self.reader.pages(|token| self.reader.apis.stack_set().operations(&self.set.id, self.by, token), take).await?;
        all.sort_by_key(|operation| operation.created);
        Ok(all)
    }

    pub(super) fn outline(&self, source: &SetOperation) -> Operation {
        source.outline(&self.set.id, self.reader.clock.now())
    }

    pub(super) async fn describe(&self, id: &str) -> Read<Option<SetOperation>> {
        self.reader.call(|| self.reader.apis.stack_set().operation(&self.set.id, self.by, id)).await
    }

    /// Reads the set's instances, and also passes each to `take`.
    pub(super) async fn instances(&self, mut take: impl FnMut(&Instance)) -> Read<Layout> {
        let Self { reader, set, by, .. } = self;
        let mut layout = Layout::new(set.clone());
        let add = |instance: Instance| {
            layout.add(&instance);
            take(&instance);
        };
        reader.fold(|token| reader.apis.stack_set().instances(&set.id, *by, token), add).await?;
        Ok(layout)
    }

    /// Like [`Self::instances`], and also reads what else the instance groups need.
    pub(super) async fn layout(&self, details: &mut Details, take: impl FnMut(&Instance)) -> Read<Layout> {
        let (Self { reader, set, by, .. }, mut layout) = (self, self.instances(take).await?);
        if set.service_managed {
            let targets = reader.all(|token| reader.apis.stack_set().targets(&set.id, *by, token));
            match reader.detail(Kind::StackSet, targets).await {
                Ok(pairs) => pairs.into_iter().for_each(|pair| layout.add_target(pair)),
                Err(error) => details.warn(Warning::left_out("empty organizational units", error)),
            }
        }
        let samples = layout.samples();
        if samples.len() > MAX_OVERRIDES {
            let why = format!("there are over {MAX_OVERRIDES} targets and regions");
            details.warn(Warning::left_out("parameter overrides", why));
            return Ok(layout);
        }
        let mut overrides = BTreeMap::new();
        for (pair, account) in samples {
            let read = reader.call(|| reader.apis.stack_set().overrides(&set.id, *by, &account, &pair.1));
            match reader.detail(Kind::StackSet, read).await {
                Ok(found) => _ = overrides.insert(pair, found),
                Err(error) => {
                    details.warn(Warning::left_out("parameter overrides", error));
                    return Ok(layout);
                }
            }
        }
        layout.set_overrides(overrides);
        Ok(layout)
    }
}
