//! The names that AWS Organizations gives to accounts. They are for people only, so no report has them.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::Report;
use crate::text::{self, quote};

/// With these limits, the names fit in one DynamoDB item.
const MAX_ACCOUNTS: usize = 5000;
const MAX_NAME: usize = 50;
/// The most bytes of a name in a table's column.
const MAX_IN_COLUMN: usize = 20;

/// Names by account id.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct AccountNames(BTreeMap<String, String>);

impl FromIterator<(String, String)> for AccountNames {
    fn from_iter<I: IntoIterator<Item = (String, String)>>(accounts: I) -> Self {
        let named = accounts.into_iter().filter(|(_, name)| !name.is_empty()).take(MAX_ACCOUNTS);
        Self(named.map(|(id, name)| (id, text::cut(&text::line(&name), MAX_NAME).into())).collect())
    }
}

impl AccountNames {
    pub fn name(&self, id: &str) -> Option<&str> {
        self.0.get(id).map(String::as_str)
    }

    /// The id of the account with this name, in any letter case. Several accounts can have one name, which is an error.
    pub fn id(&self, name: &str) -> Result<String, String> {
        let named = self.0.iter().filter(|(_, own)| own.to_lowercase() == name.trim().to_lowercase());
        match named.map(|(id, _)| id.as_str()).collect::<Vec<&str>>().as_slice() {
            [id] => Ok((*id).into()),
            [] => {
                let close = text::suggest(name, self.0.values().map(String::as_str));
                Err(format!("no account of the organization is named {}{close}", quote(name)))
            }
            ids => Err(format!("several accounts are named {}: give {}", quote(name), text::list(ids, "or"))),
        }
    }

    /// `place` with the name after each account id, as in `111122223333 (prod) eu-west-1`.
    pub fn label(&self, place: &str) -> String {
        let label = |piece: &str| {
            let word = piece.trim_end_matches([' ', '/']);
            self.name(word).map_or(piece.into(), |name| piece.replacen(word, &format!("{word} ({name})"), 1))
        };
        place.split_inclusive([' ', '/']).map(label).collect()
    }

    /// A copy of `report` that has the names in its text. It is only fit to be shown.
    pub fn labelled(&self, report: &Report) -> Report {
        let mut shown = Report { summary: report.summary_without_cause().into(), ..report.clone() };
        let details = &mut shown.details;
        let causes = details.causes.iter_mut().chain(&mut details.findings);
        let places = causes.flat_map(|cause| [&mut cause.place].into_iter().chain(&mut cause.also));
        for place in places.chain(&mut details.skipped).chain([&mut shown.account]) {
            *place = self.label(place);
        }
        for account in details.members.iter_mut().map(|member| &mut member.account) {
            *account = text::cut(self.name(account).unwrap_or(account), MAX_IN_COLUMN).into();
        }
        shown
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn names() -> AccountNames {
        let all = [("111122223333", "Prod"), ("444455556666", "twin"), ("777788889999", "Twin")];
        all.into_iter().map(|(id, name)| (id.into(), name.into())).collect()
    }

    #[test]
    fn a_name_gives_an_id_only_if_one_account_has_it() {
        assert_eq!(names().id("prod").unwrap(), "111122223333");
        assert!(names().id("prodd").unwrap_err().ends_with("(did you mean Prod?)"));
        assert!(names().id("twin").unwrap_err().ends_with("give 444455556666 or 777788889999"));
    }

    #[test]
    fn an_id_is_labelled_only_where_it_stands_alone() {
        assert_eq!(names().label("Set/111122223333 eu-west-1"), "Set/111122223333 (Prod) eu-west-1");
        for same in ["arn:aws:iam::111122223333:root", "logs-111122223333", "999999999999"] {
            assert_eq!(names().label(same), same);
        }
    }
}
