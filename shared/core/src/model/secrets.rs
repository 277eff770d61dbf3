//! Removes the values that only the caller knows to be secret.

use std::cmp::Reverse;
use std::fmt;

use super::{Report, Warning};
use crate::text::redact::{MASK, urls};

/// A shorter value is part of too many ordinary words to be searched for.
const MIN_SECRET_LENGTH: usize = 4;

/// Values that the caller knows to be secret, such as those of `NoEcho` parameters.
#[derive(Clone, Default, PartialEq)]
pub struct Secrets(Vec<String>);

impl fmt::Debug for Secrets {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} secrets", self.0.len())
    }
}

impl Secrets {
    /// Adds values, each also as it is written inside a JSON string.
    pub fn add(&mut self, values: impl IntoIterator<Item = String>) {
        for value in values.into_iter().filter(|value| value.len() >= MIN_SECRET_LENGTH) {
            let quoted = serde_json::Value::from(value.as_str()).to_string();
            self.0.extend(quoted.get(1..quoted.len() - 1).map(Into::into));
            self.0.push(value);
        }
        // One secret can be part of another, so the longest is removed first.
        self.0.sort_by(|one, other| (Reverse(one.len()), one).cmp(&(Reverse(other.len()), other)));
        self.0.dedup();
    }

    /// `text` without these values, and without the secrets in its URLs.
    pub fn remove(&self, text: &str) -> String {
        let present = self.0.iter().filter(|secret| text.contains(*secret));
        urls(&present.fold(text.to_owned(), |text, secret| text.replace(secret, MASK))).into()
    }

    /// Removes these values from each text of `report` in which AWS may quote what it was sent.
    pub fn remove_from(&self, report: &mut Report) {
        if self.0.is_empty() {
            return;
        }
        // The summary ends in a part of the root cause, which may have been cut in the middle of a secret.
        let has_cause = report.summary_without_cause() != report.summary;
        report.summary = self.remove(report.summary_without_cause());
        let details = &mut report.details;
        let messages = details.causes.iter_mut().chain(&mut details.findings).map(|cause| &mut cause.message);
        messages.chain(&mut report.error).for_each(|text| *text = self.remove(text));
        details.warnings.iter_mut().for_each(|warning| *warning = Warning::Stored(self.remove(&warning.text())));
        if has_cause {
            report.summary += &report.root_cause_suffix();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_known_secret_is_removed_also_where_it_is_escaped() {
        let mut secrets = Secrets::default();
        secrets.add(["hunter", "hunter\"2", "on"].map(Into::into));
        assert_eq!(secrets.remove(r#"on hunter"2 {"A": "hunter\"2"} hunter"#), r#"on **** {"A": "****"} ****"#);
    }
}
