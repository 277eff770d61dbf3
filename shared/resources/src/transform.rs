//! `propertyTransform`: JSONata that says what AWS makes of a declared value.

use std::cell::{LazyCell, OnceCell, RefCell};
use std::collections::BTreeMap;
use std::rc::Rc;

use jsonata_core::Expression;
use jsonata_core::evaluator::EvaluatorOptions;
use jsonata_core::value::JValue;
use regex::{Regex, RegexBuilder};
use serde_json::{Value, json};

use crate::Schema;
use crate::path::Path;

/// The transform's alternatives. They are separated by `$OR`, which is CloudFormation's extension of JSONata.
#[derive(Clone, Debug)]
pub struct Transform(Vec<String>);

fn compile(source: &str) -> Option<Expression> {
    // Evaluation is limited, so that a schema from a file or a private registry cannot make it hang.
    let limits = EvaluatorOptions {
        timeout_ms: Some(200),
        max_stack_depth: Some(200),
        max_sequence_length: Some(100_000),
        cancel: None,
    };
    Expression::compile_with_options(source, limits).ok()
}

fn evaluate(expression: &Expression, scope: &JValue) -> Option<Value> {
    expression.evaluate(scope).ok().filter(|result| !result.is_undefined()).as_ref().map(Value::from)
}

impl Transform {
    pub fn new(source: &str) -> Self {
        Self(source.split("$OR").map(|alternative| alternative.trim().into()).collect())
    }

    /// Whether each alternative gives a value for one of the samples.
    pub(crate) fn evaluates(&self, samples: &[Value]) -> bool {
        let gives_value =
            |own: Expression| samples.iter().any(|sample| evaluate(&own, &sample.clone().into()).is_some());
        self.0.iter().all(|source| compile(source).is_some_and(gives_value))
    }
}

/// What one alternative of a transform makes of a declared value.
pub struct Outcome {
    pub value: Value,
    /// Whether the alternative gives this value whatever is declared.
    is_constant: bool,
    pattern: OnceCell<Option<Regex>>,
}

impl Outcome {
    /// Whether the value is `actual`, or a regular expression that matches it. A constant expression is not accepted,
    /// because it would hide any drift.
    pub(crate) fn describes(&self, actual: &str) -> bool {
        let Some(text) = self.value.as_str() else { return false };
        let build = || {
            let pattern = format!("^(?:{})$", text.replace("[[]", r"\[").replace("[]]", r"\]"));
            RegexBuilder::new(&pattern).size_limit(1 << 22).build().ok()
        };
        let is_pattern = !self.is_constant && regex::escape(text) != text;
        text == actual
            || (is_pattern && self.pattern.get_or_init(build).as_ref().is_some_and(|pattern| pattern.is_match(actual)))
    }
}

/// One compiled alternative of a transform.
struct Alternative {
    expression: Expression,
    /// Its value when nothing is declared.
    constant: Option<Value>,
    /// Its outcome for the whole declaration.
    at_root: OnceCell<Option<Rc<Outcome>>>,
}

impl Alternative {
    fn outcome(&self, scope: &JValue) -> Option<Rc<Outcome>> {
        let value = evaluate(&self.expression, scope)?;
        Some(Rc::new(Outcome { is_constant: self.constant.as_ref() == Some(&value), value, pattern: OnceCell::new() }))
    }
}

/// Evaluates a schema's transforms for one declaration. A list's member is compared many times, so each transform is
/// compiled once, and evaluated once for each declared value.
pub struct Evaluator<'a> {
    schema: &'a Schema,
    declared: &'a Value,
    root: OnceCell<JValue>,
    /// The alternatives of each of the schema's transforms, in the schema's order.
    compiled: Vec<OnceCell<Vec<Alternative>>>,
    outcomes: RefCell<BTreeMap<Path, Vec<Rc<Outcome>>>>,
}

impl<'a> Evaluator<'a> {
    pub fn new(schema: &'a Schema, declared: &'a Value) -> Self {
        let compiled = schema.transforms.iter().map(|_| OnceCell::new()).collect();
        Self { schema, declared, root: OnceCell::new(), compiled, outcomes: RefCell::default() }
    }

    /// The outcomes for the value at `path`, which `holder` holds. Schemas differ on whether a transform's names are
    /// relative to that object or to the root, so both are tried.
    pub fn outcomes(&self, path: &Path, holder: &Value) -> Vec<Rc<Outcome>> {
        let mut transforms = self.schema.transforms.iter().zip(&self.compiled);
        let Some(((_, transform), compiled)) = transforms.find(|((pattern, _), _)| pattern.is(path)) else {
            return Vec::new();
        };
        let alternatives = compiled.get_or_init(|| {
            let prepare = |expression: Expression| Alternative {
                constant: evaluate(&expression, &json!({}).into()),
                expression,
                at_root: OnceCell::new(),
            };
            transform.0.iter().filter_map(|source| compile(source)).map(prepare).collect()
        });
        let root = || self.root.get_or_init(|| self.declared.clone().into());
        let holder = LazyCell::new(|| JValue::from(holder.clone()));
        let both = |own: &Alternative| [own.outcome(&holder), own.at_root.get_or_init(|| own.outcome(root())).clone()];
        let mut known = self.outcomes.borrow_mut();
        known
            .entry(path.holding_key())
            .or_insert_with(|| alternatives.iter().flat_map(both).flatten().collect())
            .clone()
    }
}
