//! `propertyTransform`: JSONata that says what AWS makes of a declared value.

use jsonata_core::Expression;
use jsonata_core::evaluator::EvaluatorOptions;
use jsonata_core::value::JValue;
use serde_json::Value;

/// The transform's alternatives. They are separated by `$OR`, which is CloudFormation's extension of JSONata.
#[derive(Clone, Debug)]
pub struct Transform(Vec<String>);

fn evaluate(source: &str, scope: &Value) -> Result<Option<Value>, String> {
    // Evaluation is limited, so that a schema from a file or a private registry cannot make it hang.
    let limits = EvaluatorOptions {
        timeout_ms: Some(200),
        max_stack_depth: Some(200),
        max_sequence_length: Some(100_000),
        cancel: None,
    };
    let expression = Expression::compile_with_options(source, limits).map_err(|error| format!("{source}: {error}"))?;
    let result = expression.evaluate(&JValue::from(scope.clone())).map_err(|error| format!("{source}: {error}"))?;
    Ok((!result.is_undefined()).then(|| Value::from(&result)))
}

impl Transform {
    pub fn new(source: &str) -> Self {
        Self(source.split("$OR").map(|alternative| alternative.trim().into()).collect())
    }

    /// Evaluates the transform. Schemas differ on which object its names are relative to, so each of `scopes` is tried.
    pub fn results<'a>(&'a self, scopes: &'a [&Value]) -> impl Iterator<Item = (&'a str, Value)> {
        self.0.iter().flat_map(move |source| {
            scopes.iter().filter_map(move |scope| Some((source.as_str(), evaluate(source, scope).ok()??)))
        })
    }

    /// Whether `result` is a regular expression that matches `actual`. A transform that ignores the declared value is
    /// not accepted, because it would hide any drift.
    pub fn describes(source: &str, result: &str, actual: &str) -> bool {
        let constant = || {
            evaluate(source, &Value::Object(serde_json::Map::new()))
                .is_ok_and(|other| other.is_some_and(|other| other == result))
        };
        let expression =
            regex::RegexBuilder::new(&format!("^(?:{})$", result.replace("[[]", r"\[").replace("[]]", r"\]")))
                .size_limit(1 << 22)
                .build();
        expression.is_ok_and(|expression| expression.is_match(actual)) && !constant()
    }

    /// Whether each alternative gives a value for one of the samples.
    pub fn evaluates(&self, samples: &[Value]) -> bool {
        self.0
            .iter()
            .all(|source| samples.iter().any(|sample| evaluate(source, sample).is_ok_and(|result| result.is_some())))
    }
}
