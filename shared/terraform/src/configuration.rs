//! What a plan's `configuration` says about each resource's provider: whose credentials it has, and in which region.

use std::collections::BTreeMap;

use deploywatch_core::Place;
use serde::Deserialize;
use serde_json::Value;

use crate::effect::is_unset;
use crate::object::entries;
use crate::types::{MemberType, is_awscc};

/// The provider's settings that give it credentials which deploywatch cannot use.
const OTHER_CREDENTIALS: [&str; 6] = [
    "access_key",
    "secret_key",
    "token",
    "shared_config_files",
    "shared_credentials_files",
    "assume_role_with_web_identity",
];

/// How a provider gets its credentials. Without a profile or a role, they are the environment's.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Login {
    pub profile: Option<String>,
    /// The roles that it assumes, one after another.
    pub roles: Vec<Role>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Role {
    pub arn: String,
    pub external_id: Option<String>,
}

/// One setting of a provider.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Setting {
    Unset,
    Constant(String),
    /// It is computed, from these references.
    Computed(Vec<String>),
}

impl Setting {
    fn of(expression: Option<&Value>) -> Self {
        let Some(expression) = expression else { return Self::Unset };
        match expression.get("constant_value") {
            Some(constant) if is_unset(constant) => Self::Unset,
            Some(Value::String(text)) => Self::Constant(text.clone()),
            _ => {
                let references = expression.get("references").and_then(Value::as_array).into_iter().flatten();
                Self::Computed(references.filter_map(Value::as_str).map(Into::into).collect())
            }
        }
    }

    /// The outer `None` means that the value is not known.
    fn constant(self) -> Option<Option<String>> {
        match self {
            Self::Unset => Some(None),
            Self::Constant(text) => Some(Some(text)),
            Self::Computed(_) => None,
        }
    }
}

#[derive(Debug, Deserialize)]
#[serde(from = "WrittenProvider")]
pub(crate) struct Provider {
    full_name: String,
    is_in_module: bool,
    /// `None` if the plan does not give it.
    pub login: Option<Login>,
    pub region: Setting,
}

#[derive(Deserialize)]
struct WrittenProvider {
    #[serde(default)]
    full_name: String,
    module_address: Option<String>,
    #[serde(default)]
    expressions: Value,
}

/// In `aws`, `assume_role` is a list of blocks. In `awscc` it is one attribute, whose value is an object.
fn roles(written: Option<&Value>) -> Option<Vec<Role>> {
    let of_block = |block: &Value| {
        let text = |name: &str| Setting::of(block.get(name)).constant();
        let external_id = text("external_id")?;
        Some(text("role_arn")?.map(|arn| Role { arn, external_id }))
    };
    let of_object = |object: &Value| {
        let text = |name: &str| object.get(name)?.as_str().map(String::from);
        text("role_arn").map(|arn| Role { arn, external_id: text("external_id") })
    };
    match written {
        None => Some(Vec::new()),
        Some(Value::Array(blocks)) => {
            Some(blocks.iter().map(of_block).collect::<Option<Vec<_>>>()?.into_iter().flatten().collect())
        }
        Some(attribute) => Some(of_object(attribute.get("constant_value")?).into_iter().collect()),
    }
}

impl From<WrittenProvider> for Provider {
    fn from(WrittenProvider { full_name, module_address, expressions }: WrittenProvider) -> Self {
        let setting = |name: &str| Setting::of(expressions.get(name));
        let login = setting("profile").constant().zip(roles(expressions.get("assume_role")));
        let has_other_credentials = OTHER_CREDENTIALS.iter().any(|name| setting(name) != Setting::Unset);
        Self {
            full_name,
            is_in_module: module_address.is_some(),
            login: login.filter(|_| !has_other_credentials).map(|(profile, roles)| Login { profile, roles }),
            region: setting("region"),
        }
    }
}

/// An input variable. Its value is kept only if it is a region.
#[derive(Deserialize)]
#[serde(from = "Value")]
pub(crate) struct Variable(Option<String>);

impl From<Value> for Variable {
    fn from(variable: Value) -> Self {
        Self(variable.get("value").and_then(Value::as_str).and_then(|text| Place::region(text).ok()))
    }
}

/// One resource block. Its `count` and `for_each` are not expanded.
#[derive(Debug, Deserialize)]
#[serde(from = "WrittenBlock")]
pub(crate) struct Block {
    address: String,
    pub provider_key: Option<String>,
    /// The attributes that it sets, and for each whether its value is a constant. Only some types need these.
    pub attributes: BTreeMap<String, bool>,
}

#[derive(Deserialize)]
struct WrittenBlock {
    address: String,
    #[serde(rename = "type")]
    resource_type: String,
    provider_config_key: Option<String>,
    #[serde(default)]
    expressions: Value,
}

impl From<WrittenBlock> for Block {
    fn from(WrittenBlock { address, resource_type, provider_config_key, expressions }: WrittenBlock) -> Self {
        let is_needed = MemberType::of(&resource_type).is_some() || is_awscc(&resource_type);
        let attributes = entries(&expressions).filter(|_| is_needed);
        let attributes = attributes.map(|(name, expression)| (name, expression.get("constant_value").is_some()));
        Self { address, provider_key: provider_config_key, attributes: attributes.collect() }
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Module {
    resources: Vec<Block>,
    module_calls: BTreeMap<String, ModuleCall>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct ModuleCall {
    module: Module,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct WrittenConfiguration {
    provider_config: BTreeMap<String, Provider>,
    root_module: Module,
}

#[derive(Debug, Default, Deserialize)]
#[serde(from = "WrittenConfiguration")]
pub(crate) struct Configuration {
    providers: BTreeMap<String, Provider>,
    /// By their whole address, which has no indexes.
    blocks: BTreeMap<String, Block>,
}

impl From<WrittenConfiguration> for Configuration {
    fn from(written: WrittenConfiguration) -> Self {
        let (mut blocks, mut modules) = (BTreeMap::new(), vec![(String::new(), written.root_module)]);
        while let Some((prefix, Module { resources, module_calls })) = modules.pop() {
            blocks.extend(resources.into_iter().map(|block| (format!("{prefix}{}", block.address), block)));
            modules
                .extend(module_calls.into_iter().map(|(name, call)| (format!("{prefix}module.{name}."), call.module)));
        }
        Self { providers: written.provider_config, blocks }
    }
}

/// `module.a["x"].b.c[0]` as `module.a.b.c`. A key in quotes can hold brackets and escaped quotes.
fn without_indexes(address: &str) -> String {
    let (mut plain, mut chars, mut is_in_index, mut is_quoted) = (String::new(), address.chars(), false, false);
    while let Some(c) = chars.next() {
        match c {
            '\\' if is_quoted => _ = chars.next(),
            '"' => is_quoted = !is_quoted,
            '[' | ']' if !is_quoted => is_in_index = c == '[',
            c if !is_in_index => plain.push(c),
            _ => {}
        }
    }
    plain
}

impl Configuration {
    /// Resolves `region = var.NAME` in the root module.
    pub fn take_regions(&mut self, variables: &BTreeMap<String, Variable>) {
        for provider in self.providers.values_mut().filter(|provider| !provider.is_in_module) {
            if let Setting::Computed(references) = &provider.region
                && let [only] = references.as_slice()
                && let Some(Variable(Some(region))) = only.strip_prefix("var.").and_then(|name| variables.get(name))
            {
                provider.region = Setting::Constant(region.clone());
            }
        }
    }

    /// The block of the resource at `address`. A resource that is being deleted may no longer have one.
    pub fn block(&self, address: &str) -> Option<&Block> {
        self.blocks.get(&without_indexes(address))
    }

    /// The providers that the resource at `address` may have: the one that its block names, or else all of that name.
    pub fn providers_of(&self, address: &str, full_name: &str) -> Vec<&Provider> {
        match self.block(address).and_then(|block| self.providers.get(block.provider_key.as_ref()?)) {
            Some(own) => vec![own],
            None => self.providers.values().filter(|provider| provider.full_name == full_name).collect(),
        }
    }
}
