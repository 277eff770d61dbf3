//! `selftest --report`: saves the checks and AWS's raw answers, for a bug report.

use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{Receiver, channel};

use deploywatch_aws::answers::{self, RawAnswer};
use deploywatch_core::text::{self, redact};
use deploywatch_install::{Site, bug_report};
use serde_json::{Value, json};

use crate::checks::{self, Check};

pub struct BugReport {
    path: PathBuf,
    file: File,
    answers: Receiver<RawAnswer>,
}

impl BugReport {
    /// Opens the file, so that a bad path is refused before anything is deployed, and starts recording.
    pub fn start(path: &Path) -> Result<Self, String> {
        let file = File::create(path).map_err(|error| format!("cannot write {}: {error}", path.display()))?;
        let (sender, answers) = channel();
        // A listing is left out, because it names the account's other resources.
        answers::listen(move |answer| _ = (!answer.call.starts_with("List")).then(|| sender.send(answer)));
        Ok(Self { path: path.into(), file, answers })
    }

    pub fn save(mut self, site: &Site, checks: &[Check]) -> Result<(), String> {
        let answer =
            |RawAnswer { call, status, body }| json!({"call": call, "status": status, "body": redact::urls(&body)});
        let document = json!({
            "schema_version": 1, "version": env!("CARGO_PKG_VERSION"), "region": site.place.region,
            "selftest": checks::document(checks), "answers": self.answers.try_iter().map(answer).collect::<Value>(),
        });
        let failed = |error: String| format!("cannot write {}: {error}", self.path.display());
        let json = bug_report::without_account_ids(&format!("{document:#}\n")).map_err(|e| failed(e.to_string()))?;
        self.file.write_all(text::inert_json(&json).as_bytes()).map_err(|error| failed(error.to_string()))
    }
}
