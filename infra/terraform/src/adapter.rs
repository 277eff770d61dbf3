//! Adapts the trait that each resource implements to Terraform's plugin protocol.

use std::collections::BTreeMap;
use std::sync::Arc;

use async_trait::async_trait;
use tf_provider::schema::{Block, Schema};
use tf_provider::value::{ValueAny, ValueEmpty};
use tf_provider::{AttributePath, Diagnostic, Diagnostics, Resource};

use crate::aws::Aws;
use crate::failure::{Failure, Step};
use crate::fields::{Declared, Fields, is_known};

/// The state and warnings that an apply leaves, whether or not it fails.
pub struct Record {
    pub state: Option<Fields>,
    pub warnings: Vec<Failure>,
}

#[async_trait]
pub trait Managed: Send + Sync + 'static {
    fn attributes() -> Vec<Declared>;
    /// Refreshes the state. Returns `None` if the resource is gone.
    async fn read(aws: &Aws, state: Fields) -> Step<Option<Fields>>;
    /// Marks what the apply will set, and returns the attributes whose change needs a replacement.
    async fn plan(aws: &Aws, prior: Option<&Fields>, proposed: &mut Fields) -> Step<Vec<&'static str>>;
    /// Makes the change. `record` begins as the prior state.
    async fn apply(aws: &Aws, planned: Fields, record: &mut Record) -> Step<()>;
    async fn destroy(aws: &Aws, state: Fields) -> Step<()>;
    fn import(id: &str) -> Step<Fields>;
}

pub struct Adapter<M>(pub Arc<Aws>, pub M);

type State = Option<BTreeMap<String, ValueAny>>;
type Private = ValueEmpty;

pub fn block(attributes: Vec<Declared>) -> Block {
    Block {
        attributes: attributes.into_iter().map(|(name, attribute)| (name.into(), attribute)).collect(),
        ..Block::default()
    }
}

fn told<T>(diagnostics: &mut Diagnostics, step: Step<T>) -> Option<T> {
    step.map_err(|failure| diagnostics.add_error(diagnostic(failure))).ok()
}

/// The library's own constructors append a backtrace whenever `RUST_BACKTRACE` is set, which tells a user nothing.
fn diagnostic(Failure { summary, detail }: Failure) -> Diagnostic {
    Diagnostic { summary: summary.into(), detail: detail.into(), attribute: AttributePath::root() }
}

impl<M: Managed> Adapter<M> {
    /// Completes a state: Terraform requires every attribute to be present, and none to be unknown.
    fn settled(fields: Option<Fields>) -> (State, Private) {
        let whole = |mut fields: Fields| {
            M::attributes()
                .into_iter()
                .map(|(name, _)| (name.into(), fields.0.remove(name).filter(is_known).unwrap_or_default()))
                .collect()
        };
        (fields.map(whole), Private::default())
    }

    async fn apply(&self, diagnostics: &mut Diagnostics, prior: State, planned: State) -> Option<(State, Private)> {
        let mut record = Record { state: prior.map(Fields), warnings: Vec::new() };
        told(diagnostics, M::apply(&self.0, Fields(planned?), &mut record).await);
        record.warnings.into_iter().for_each(|warning| diagnostics.add_warning(diagnostic(warning)));
        Some(Self::settled(record.state))
    }
}

#[async_trait]
impl<M: Managed> Resource for Adapter<M> {
    type State<'a> = State;
    type PrivateState<'a> = Private;
    type ProviderMetaState<'a> = ValueEmpty;

    fn schema(&self, _: &mut Diagnostics) -> Option<Schema> {
        Some(Schema { version: 1, block: block(M::attributes()) })
    }

    async fn read<'a>(
        &self,
        diagnostics: &mut Diagnostics,
        state: State,
        _: Private,
        _: ValueEmpty,
    ) -> Option<(State, Private)> {
        told(diagnostics, M::read(&self.0, Fields(state?)).await).map(Self::settled)
    }

    async fn plan_create<'a>(
        &self,
        diagnostics: &mut Diagnostics,
        proposed: State,
        _: State,
        _: ValueEmpty,
    ) -> Option<(State, Private)> {
        let mut proposed = Fields(proposed?);
        told(diagnostics, M::plan(&self.0, None, &mut proposed).await)?;
        Some((Some(proposed.0), Private::default()))
    }

    async fn plan_update<'a>(
        &self,
        diagnostics: &mut Diagnostics,
        prior: State,
        proposed: State,
        _: State,
        private: Private,
        _: ValueEmpty,
    ) -> Option<(State, Private, Vec<AttributePath>)> {
        let mut proposed = Fields(proposed?);
        let replacing = told(diagnostics, M::plan(&self.0, prior.map(Fields).as_ref(), &mut proposed).await)?;
        Some((Some(proposed.0), private, replacing.into_iter().map(AttributePath::new).collect()))
    }

    async fn plan_destroy<'a>(
        &self,
        _: &mut Diagnostics,
        _: State,
        private: Private,
        _: ValueEmpty,
    ) -> Option<Private> {
        Some(private)
    }

    async fn create<'a>(
        &self,
        diagnostics: &mut Diagnostics,
        planned: State,
        _: State,
        _: Private,
        _: ValueEmpty,
    ) -> Option<(State, Private)> {
        self.apply(diagnostics, None, planned).await
    }

    async fn update<'a>(
        &self,
        diagnostics: &mut Diagnostics,
        prior: State,
        planned: State,
        _: State,
        _: Private,
        _: ValueEmpty,
    ) -> Option<(State, Private)> {
        self.apply(diagnostics, prior, planned).await
    }

    async fn destroy<'a>(&self, diagnostics: &mut Diagnostics, state: State, _: Private, _: ValueEmpty) -> Option<()> {
        told(diagnostics, M::destroy(&self.0, Fields(state?)).await)
    }

    async fn import<'a>(&self, diagnostics: &mut Diagnostics, id: String) -> Option<(State, Private)> {
        told(diagnostics, M::import(&id)).map(Some).map(Self::settled)
    }
}
