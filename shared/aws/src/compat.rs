//! Names from release 27e3374 that have since been replaced. Programs that use them must keep compiling, and nothing
//! in this workspace calls them.

use deploywatch_core::Report;
use deploywatch_engine::Error;
use serde_json::json;

use crate::{Notification, Queue};

/// The SNS subject, and a message for `MessageStructure` `json` with a text for email and the report for the rest.
#[deprecated(note = "use `Notification::of`; SNS drops the attributes of a message with this structure")]
pub fn envelope(report: &Report) -> (String, String) {
    let Notification { subject, mail, .. } = Notification::of(report);
    // The report is escaped a second time here, so it may need a smaller limit to fit SNS's.
    let wrap =
        |limit| json!({"default": Notification::of(&report.clone().fitted(limit)).report, "email": mail}).to_string();
    let fitting = [Report::LIMIT, 109_900].into_iter().map(wrap).find(|message| message.len() <= 260_000);
    (subject, fitting.unwrap_or_else(|| wrap(26_000)))
}

impl Queue {
    #[deprecated(note = "use `dead_letter`")]
    pub async fn bury(&self, body: &str, reason: &str) -> Result<(), Error> {
        self.dead_letter(body, reason).await
    }
}
