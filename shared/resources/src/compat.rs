//! Names from release 27e3374 that have since been replaced. Programs that use them must keep compiling, and nothing
//! in this workspace calls them.

use serde_json::Value;

use crate::document::Document;
use crate::{Diff, Finding, Inputs, Invalid, Parameters, Schema};

#[deprecated(note = "use `MAX_BYTES`")]
pub const MOST_BYTES: usize = crate::document::MAX_BYTES;

impl Schema {
    /// The properties that a document declares, with every parameter of a template left unresolved.
    #[deprecated(note = "use `Schema::declaration`")]
    pub fn declared(&self, document: Value) -> Result<Value, Invalid> {
        let document = Document::from(document);
        let inputs = Inputs { parameters: Parameters::unknown_in(&document), ..Inputs::default() };
        Ok(self.declaration(document, &inputs)?.properties)
    }
}

impl Diff {
    /// The result of these findings. Without the declaration, only the values that have a finding are counted.
    #[deprecated(note = "use `Diff::about`")]
    pub fn of(findings: Vec<Finding>) -> Self {
        Self::among(findings.iter().map(|finding| finding.values).sum(), findings)
    }
}
