//! What is kept of a state.

use std::collections::BTreeMap;
use std::io::Read;

use serde::Deserialize;
use serde_json::Value;

use crate::document::{Document, Invalid};
use crate::object::Object;

/// The managed resources of a state, by address. A deposed object is left out.
#[derive(Debug, Default)]
pub struct State(pub(crate) BTreeMap<String, StateResource>);

impl State {
    /// Reads the JSON of a state.
    pub fn read(source: impl Read) -> Result<Self, Invalid> {
        let document = Document::read(source)?;
        if document.is_plan() {
            return Err(Invalid::Plan);
        }
        let resources = document.values.into_iter().flat_map(Values::into_resources).filter(|each| each.is_current);
        Ok(Self(resources.map(|resource| (resource.address.clone(), resource)).collect()))
    }
}

/// A state's `values`, with each resource as an `R`.
#[derive(Deserialize)]
pub(crate) struct Values<R> {
    root_module: Option<Module<R>>,
}

#[derive(Deserialize)]
struct Module<R> {
    resources: Option<Vec<R>>,
    child_modules: Option<Vec<Module<R>>>,
}

impl<R> Values<R> {
    pub fn into_resources(self) -> Vec<R> {
        let (mut all, mut modules) = (Vec::new(), Vec::from_iter(self.root_module));
        while let Some(Module { resources, child_modules }) = modules.pop() {
            all.extend(resources.into_iter().flatten());
            modules.extend(child_modules.into_iter().flatten());
        }
        all
    }
}

#[derive(Debug, Deserialize)]
#[serde(from = "Written")]
pub(crate) struct StateResource {
    pub address: String,
    pub resource_type: String,
    pub provider: String,
    is_current: bool,
    pub is_tainted: bool,
    pub object: Option<Object>,
    /// All its values as JSON, which takes a fraction of the memory. Only those of an updated resource are read again.
    values: String,
}

impl StateResource {
    pub fn values(&self) -> Value {
        serde_json::from_str(&self.values).unwrap_or_default()
    }
}

#[derive(Deserialize)]
struct Written {
    address: String,
    mode: String,
    #[serde(rename = "type")]
    resource_type: String,
    #[serde(default)]
    provider_name: String,
    #[serde(default)]
    values: Value,
    #[serde(default)]
    sensitive_values: Value,
    #[serde(default)]
    tainted: bool,
    deposed_key: Option<String>,
}

impl From<Written> for StateResource {
    fn from(written: Written) -> Self {
        Self {
            object: Object::of(&written.resource_type, &written.values, &written.sensitive_values),
            values: written.values.to_string(),
            is_current: written.mode == "managed" && written.deposed_key.is_none(),
            is_tainted: written.tainted,
            address: written.address,
            resource_type: written.resource_type,
            provider: written.provider_name,
        }
    }
}
