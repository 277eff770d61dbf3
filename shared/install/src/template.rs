//! The two CloudFormation templates, which are built into the CLI.

use deploywatch_resources::document::Document;
use serde_json::{Map, Value, json};

use crate::Error;
use crate::code::Code;

pub const SERVICE: &str = include_str!("../../../infra/template.yaml");
pub const MEMBER: &str = include_str!("../../../infra/member.yaml");

/// The service template's description, which has been the same in every version.
pub(crate) const DESCRIPTION: &str = "deploywatch tracks deployments and signals how they ended";
/// The service template's output `TemplateVersion`. It rises when the functions' code needs a newer template, or an
/// upgrade needs a step of its own. A stack without that output has version 1.
pub const VERSION: u32 = 2;

pub(crate) fn parse(template: &str) -> Result<Value, Error> {
    let document = Document::parse(template.as_bytes()).map(|document| document.value);
    document.map_err(|error| Error::Input(format!("the built-in template is not valid: {error}")))
}

/// Each parameter's declaration, by its name.
pub fn parameters(template: &str) -> Result<Map<String, Value>, Error> {
    Ok(parse(template)?.get("Parameters").and_then(Value::as_object).cloned().unwrap_or_default())
}

/// The service template for one stack. The table's name is written out, because CloudFormation adopts a table that an
/// earlier stack kept only if the name is a literal.
pub fn for_stack(code: &Code, bucket: &str, stack: &str) -> Result<String, Error> {
    compact(code, bucket, "/Resources/Table/Properties/TableName", json!(stack))
}

/// The service template for somebody else's pipeline. It allows only the architecture that the code was built for.
pub fn packaged(code: &Code, bucket: &str) -> Result<String, Error> {
    let only = code.architecture.to_string();
    compact(
        code,
        bucket,
        "/Parameters/Architecture",
        json!({"Type": "String", "Default": only, "AllowedValues": [only]}),
    )
}

/// The service template with its code in `bucket`, and with `value` at the JSON pointer `path`. It is compact JSON, because
/// CloudFormation takes at most 51,200 bytes in a request.
fn compact(code: &Code, bucket: &str, path: &str, value: Value) -> Result<String, Error> {
    let mut template = parse(SERVICE)?;
    let missing = |what: &str| Error::Input(format!("the built-in template has no {what}"));
    *template.pointer_mut(path).ok_or_else(|| missing(path))? = value;
    let resources = template.get_mut("Resources").and_then(Value::as_object_mut).ok_or_else(|| missing("resources"))?;
    for zip in &code.zips {
        let function = resources.iter_mut().find(|(logical_id, _)| logical_id.eq_ignore_ascii_case(zip.function));
        let uri = function.and_then(|(_, function)| function.pointer_mut("/Properties/CodeUri"));
        *uri.ok_or_else(|| missing(zip.function))? = format!("s3://{bucket}/{}", zip.key()).into();
    }
    // The only metadata is for the linter checkov.
    resources.values_mut().filter_map(Value::as_object_mut).for_each(|resource| _ = resource.remove("Metadata"));
    let dashboard = template.pointer_mut("/Resources/Dashboard/Properties/DashboardBody/Fn::Sub");
    let dashboard = dashboard.ok_or_else(|| missing("dashboard"))?;
    *dashboard = parse(dashboard.as_str().unwrap_or_default())?.to_string().into();
    split_attributes(&mut template);
    Ok(template.to_string())
}

/// Turns each `!GetAtt Table.Arn` into a list, which is the only form that AWS documents for JSON.
fn split_attributes(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(split_attributes),
        Value::Object(fields) => match fields.get("Fn::GetAtt").and_then(|name| name.as_str()?.split_once('.')) {
            Some((resource, attribute)) => *value = json!({"Fn::GetAtt": [resource, attribute]}),
            None => fields.values_mut().for_each(split_attributes),
        },
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::code::{Architecture, FUNCTIONS, Zip};

    #[test]
    fn the_template_is_filled_in_and_leaves_room_in_a_request_for_more_kinds() {
        let zips = FUNCTIONS.map(|function| Zip { function, bytes: function.into() }).into();
        let (code, bucket) = (Code { architecture: Architecture::Arm64, zips }, "b".repeat(63));
        let (own, packaged) = (for_stack(&code, &bucket, "watcher").unwrap(), packaged(&code, &bucket).unwrap());
        assert!(own.len().max(packaged.len()) <= 51_200 - 9_000, "{}", own.len());
        assert_eq!(own.matches(&format!("\"CodeUri\":\"s3://{bucket}/")).count(), 4);
        let (own, packaged) = (parse(&own).unwrap(), parse(&packaged).unwrap());
        assert_eq!(own["Resources"]["Table"]["Properties"]["TableName"], "watcher");
        assert_eq!(own["Resources"]["Gate"]["Properties"]["Role"], json!({"Fn::GetAtt": ["GateRole", "Arn"]}));
        assert_eq!(packaged["Parameters"]["Architecture"]["AllowedValues"], json!(["arm64"]));
        assert_eq!(own["Description"], DESCRIPTION);
        assert_eq!(own["Outputs"]["TemplateVersion"]["Value"], VERSION.to_string());
    }
}
