//! The two CloudFormation templates, which are built into the CLI.

use deploywatch_resources::document::Document;
use serde_json::{Map, Value};

use crate::Error;
use crate::code::{Architecture, Code};

pub const SERVICE: &str = include_str!("../../../infra/template.yaml");
pub const MEMBER: &str = include_str!("../../../infra/member.yaml");

/// The service template's description, which has been the same in every version.
pub(crate) const DESCRIPTION: &str = "deploywatch tracks deployments and signals how they ended";
/// The service template's output `TemplateVersion`. It rises when the functions' code needs a newer template, or an
/// upgrade needs a step of its own. A stack without that output has version 1.
pub const VERSION: u32 = 2;
const ARCHITECTURES: &str = "Default: x86_64\n    AllowedValues: [x86_64, arm64]";
const TABLE_NAME: &str = "TableName: !Ref AWS::StackName";

pub(crate) fn parse(template: &str) -> Result<Value, Error> {
    let document = Document::parse(template.as_bytes()).map(|document| document.value);
    document.map_err(|error| Error::Input(format!("the built-in template is not valid: {error}")))
}

/// Each parameter's declaration, by its name.
pub fn parameters(template: &str) -> Result<Map<String, Value>, Error> {
    Ok(parse(template)?.get("Parameters").and_then(Value::as_object).cloned().unwrap_or_default())
}

fn with_code(code: &Code, bucket: &str) -> String {
    code.zips.iter().fold(SERVICE.into(), |template, zip| {
        let local = format!("../target/lambda/{}/bootstrap.zip", zip.function);
        template.replace(&local, &format!("s3://{bucket}/{}", zip.key()))
    })
}

/// The service template for one stack. The table's name is written out, because CloudFormation adopts a table that an
/// earlier stack kept only if the name is a literal.
pub fn for_stack(code: &Code, bucket: &str, stack: &str) -> String {
    with_code(code, bucket).replace(TABLE_NAME, &format!("TableName: {stack}"))
}

/// The service template for somebody else's pipeline. It allows only the architecture that the code was built for.
pub fn packaged(code: &Code, bucket: &str) -> String {
    let only: Architecture = code.architecture;
    with_code(code, bucket).replace(ARCHITECTURES, &format!("Default: {only}\n    AllowedValues: [{only}]"))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::code::{FUNCTIONS, Zip};

    #[test]
    fn every_replacement_finds_its_text_and_the_result_fits_a_request() {
        let zips = FUNCTIONS.map(|function| Zip { function, bytes: function.into() }).into();
        let (code, bucket) = (Code { architecture: Architecture::Arm64, zips }, "b".repeat(63));
        let own = for_stack(&code, &bucket, "watcher");
        assert_eq!(own.matches(&format!("CodeUri: s3://{bucket}/")).count(), 4);
        assert!(own.contains("TableName: watcher\n") && own.contains(&format!("\nDescription: {DESCRIPTION}\n")));
        assert!(packaged(&code, &bucket).contains("Default: arm64\n    AllowedValues: [arm64]\n"));
        assert_eq!(parse(SERVICE).unwrap()["Outputs"]["TemplateVersion"]["Value"], VERSION.to_string());
        // CloudFormation takes a longer template only from S3.
        assert!(own.len() <= 51_200, "{}", own.len());
    }
}
