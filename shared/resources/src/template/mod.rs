//! Resolves a CloudFormation template's functions, as far as that is possible without a stack.
//!
//! A function that cannot be resolved stays in place. `diff` then reports it as unverifiable, and `plan` never sends it.

mod functions;
mod parameters;

use std::collections::HashMap;

pub use parameters::Parameters;
use serde_json::{Value, json};

use crate::node::Node;
use crate::path::Path;
use crate::{Context, Invalid, document, value};

/// The most functions and conditions that may be evaluated inside each other. The limit protects the stack.
const MAX_DEPTH: usize = 200;

/// What a user knows about a template beyond its text.
#[derive(Clone, Default)]
pub struct Inputs {
    /// The resource to read. It is needed if the template has several of the type.
    pub logical_id: Option<String>,
    pub parameters: Parameters,
    /// The source of `AWS::AccountId`, `AWS::Region`, `AWS::Partition` and `AWS::URLSuffix`.
    pub context: Context,
}

/// A result that is `None` if only CloudFormation can know it.
type Known<T> = Result<Option<T>, Invalid>;

/// A template, or a part of one, with every function resolved that can be, and without the resources whose condition is
/// false.
pub fn render(template: &Value, inputs: &Inputs) -> Result<Value, Invalid> {
    let (mut resolver, mut rendered) = (Resolver::new(template, inputs)?, template.clone());
    let mut resolve = |part: &Value| resolver.resolve(part, &Path::default(), &Node::root(&Value::Null));
    let Some(Value::Object(resources)) = rendered.get_mut("Resources") else { return resolve(template) };
    for resource in resources.values_mut() {
        let condition = resource.get("Condition");
        let kept = condition.map(|name| resolve(&json!({"Fn::If": [name, true, false]}))).transpose()?;
        *resource = if kept == Some(false.into()) { Value::Null } else { resolve(resource)? };
    }
    resources.retain(|_, resource| !resource.is_null());
    Ok(rendered)
}

pub(crate) struct Resolver<'a> {
    template: &'a Value,
    /// What `Ref`, `Fn::GetAtt` and `Fn::Sub` give for each known name. `AWS::NoValue` is null.
    values: HashMap<String, Value>,
    conditions: HashMap<String, Option<bool>>,
    /// How many functions and conditions are being evaluated inside each other.
    depth: usize,
    /// How many more bytes the functions may produce. It stops nested functions from expanding without end.
    budget: usize,
    /// Whether the function that is being evaluated has read a `NoEcho` parameter.
    read_secret: bool,
    /// The properties whose values came from a `NoEcho` parameter.
    pub secrets: Vec<Path>,
}

impl<'a> Resolver<'a> {
    pub fn new(template: &'a Value, inputs: &Inputs) -> Result<Self, Invalid> {
        Ok(Self {
            template,
            values: inputs.parameters.values(template, &inputs.context)?,
            conditions: HashMap::new(),
            depth: 0,
            budget: document::MAX_BYTES,
            read_secret: false,
            secrets: Vec::new(),
        })
    }

    fn is_no_echo(&self, name: &str) -> bool {
        let no_echo = self.template.get("Parameters").and_then(|all| value::text(all.get(name)?.get("NoEcho")?));
        no_echo.is_some_and(|word| document::yaml_boolean(&word) == Some(true))
    }

    pub(crate) fn no_echo_values(&self) -> Vec<String> {
        let hidden = self.values.iter().filter(|(name, _)| self.is_no_echo(name)).map(|(_, given)| given);
        hidden.flat_map(value::members).filter_map(value::text).collect()
    }

    /// Replaces each function in a property that can be resolved. The result is null for `AWS::NoValue`.
    pub(crate) fn resolve(&mut self, declared: &Value, path: &Path, node: &Node<'_>) -> Result<Value, Invalid> {
        if let Some((name, argument)) = value::function(declared).filter(|(name, _)| !node.declares(name)) {
            let located = |Invalid(problem)| Invalid(format!("{path}: {problem}"));
            if name == "Fn::If" {
                // The chosen branch may hold both values that are known and values that are not.
                let branch = self.branch(argument).map_err(located)?;
                return branch.map_or_else(|| Ok(declared.clone()), |branch| self.resolve(branch, path, node));
            }
            self.read_secret = false;
            let result = self.evaluate(declared).map_err(located)?;
            self.secrets.extend(self.read_secret.then(|| path.clone()));
            return Ok(result.unwrap_or_else(|| declared.clone()));
        }
        match declared {
            Value::Object(fields) => {
                let mut resolved = serde_json::Map::new();
                for (key, field) in fields {
                    let result = self.resolve(field, &path.key(key), &node.property(key))?;
                    if field.is_null() || !result.is_null() {
                        resolved.insert(key.clone(), result);
                    }
                }
                Ok(resolved.into())
            }
            Value::Array(items) => {
                let (mut resolved, node) = (Vec::new(), node.items());
                for item in items {
                    let result = self.resolve(item, &path.index(resolved.len()), &node)?;
                    resolved.extend((item.is_null() || !result.is_null()).then_some(result));
                }
                Ok(resolved.into())
            }
            _ => Ok(declared.clone()),
        }
    }

    /// The branch that the arguments of `Fn::If` choose.
    fn branch<'v>(&mut self, arguments: &'v Value) -> Known<&'v Value> {
        let Some([Value::String(name), yes, no]) = arguments.as_array().map(Vec::as_slice) else {
            return Err(Invalid("Fn::If takes a condition's name and two values".into()));
        };
        Ok(self.condition(name)?.map(|holds| if holds { yes } else { no }))
    }

    /// Whether the named condition holds. A file that has only one resource defines no conditions.
    pub fn condition(&mut self, name: &str) -> Known<bool> {
        if let Some(known) = self.conditions.get(name) {
            return Ok(*known);
        }
        // The condition counts as unknown while it is evaluated, so that one which refers to itself ends.
        self.conditions.insert(name.into(), None);
        let Some(definition) = self.template.get("Conditions").and_then(|all| all.get(name)) else { return Ok(None) };
        let holds = self.holds(definition)?;
        self.conditions.insert(name.into(), holds);
        Ok(holds)
    }

    fn holds(&mut self, condition: &Value) -> Known<bool> {
        self.nested(|resolver| {
            if let Some(name) = condition.get("Condition").and_then(Value::as_str) {
                return resolver.condition(name);
            }
            let call = value::function(condition).and_then(|(name, list)| Some((name, list.as_array()?.as_slice())));
            Ok(match call {
                Some(("Fn::Not", [inner])) => resolver.holds(inner)?.map(|holds| !holds),
                Some(("Fn::Equals", [one, other])) => {
                    resolver.text(one)?.zip(resolver.text(other)?).map(|(one, other)| one == other)
                }
                Some((name @ ("Fn::And" | "Fn::Or"), all)) => {
                    // One true member decides `Fn::Or` and one false member decides `Fn::And`, whatever is unknown.
                    let decisive = name == "Fn::Or";
                    let results = all.iter().map(|inner| resolver.holds(inner)).collect::<Result<Vec<_>, _>>()?;
                    match (results.contains(&Some(decisive)), results.contains(&None)) {
                        (true, _) => Some(decisive),
                        (false, true) => None,
                        (false, false) => Some(!decisive),
                    }
                }
                _ => resolver.text(condition)?.and_then(|word| document::yaml_boolean(&word)),
            })
        })
    }

    fn nested<T>(&mut self, evaluate: impl FnOnce(&mut Self) -> Known<T>) -> Known<T> {
        if self.depth >= MAX_DEPTH {
            return Err(Invalid(format!("its functions and conditions are over {MAX_DEPTH} levels deep")));
        }
        self.depth += 1;
        let result = evaluate(self);
        self.depth -= 1;
        result
    }

    fn spend(&mut self, bytes: usize) -> Result<(), Invalid> {
        let left = self.budget.checked_sub(bytes);
        self.budget = left.ok_or_else(|| Invalid("the template is over 8 MB, with its functions expanded".into()))?;
        Ok(())
    }
}
