//! Makes what `selftest` saw fit to attach to a public bug report.

use regex::{Captures, Regex};

/// Replaces each account id in `text` with a made-up one. The same id always gets the same replacement, so that a reader
/// can still tell the accounts apart.
pub fn without_account_ids(text: &str) -> Result<String, regex::Error> {
    let mut seen: Vec<String> = Vec::new();
    let replace = |found: &Captures<'_>| {
        let (digits, []) = found.extract();
        if digits.len() != 12 {
            return digits.to_owned();
        }
        let number = seen.iter().position(|id| id == digits).unwrap_or_else(|| {
            seen.push(digits.into());
            seen.len() - 1
        });
        format!("{}", 111_122_223_333 + number as u64)
    };
    Ok(Regex::new("[0-9]+")?.replace_all(text, replace).into())
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_account_id_is_replaced_and_no_time_is() {
        let text = "arn:aws:iam::987654321098:role/a b-123456789012-c %3A987654321098%3A 1772449298185";
        let replaced = "arn:aws:iam::111122223333:role/a b-111122223334-c %3A111122223333%3A 1772449298185";
        assert_eq!(super::without_account_ids(text).unwrap(), replaced);
    }
}
