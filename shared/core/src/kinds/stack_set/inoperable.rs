//! Works out which `INOPERABLE` instances an update should have reached.
//!
//! AWS gives such an instance no result, and does not say which regions an update was given. So the update is taken to
//! cover everything, except where the instances that it left alone show a limit.

use std::collections::BTreeSet;

/// An instance's account and region.
type Place = (String, String);

/// Where an instance is.
#[derive(Clone, Debug)]
pub struct Placed {
    pub place: Place,
    pub unit: Option<String>,
}

/// `accounts` are those that the update was limited to, if AWS says so. `has_result` says whether it reached an instance.
pub(crate) fn passed_over<'a>(
    inoperable: &'a [Placed],
    operable: &[Placed],
    accounts: &[String],
    has_result: impl Fn(&Place) -> bool,
) -> Vec<&'a Placed> {
    let (reached, left): (Vec<&Placed>, Vec<&Placed>) = operable.iter().partition(|each| has_result(&each.place));
    let regions: BTreeSet<&String> = reached.iter().map(|each| &each.place.1).collect();
    let reached_accounts: BTreeSet<&String> = reached.iter().map(|each| &each.place.0).collect();
    let units: BTreeSet<&Option<String>> = reached.iter().map(|each| &each.unit).collect();
    let has_every_region = left.iter().all(|each| regions.contains(&each.place.1));
    // The units in which the update left out an account, in a region that it did reach.
    let is_other_account =
        |each: &&&Placed| regions.contains(&each.place.1) && !reached_accounts.contains(&each.place.0);
    let limited_units: BTreeSet<&Option<String>> =
        left.iter().filter(is_other_account).map(|each| &each.unit).collect();
    let is_covered = |Placed { place: (account, region), unit }: &Placed| {
        let has_whole_unit = limited_units.is_empty() || (units.contains(unit) && !limited_units.contains(unit));
        let has_account = match accounts {
            [] => reached_accounts.contains(account) || has_whole_unit,
            accounts => accounts.contains(account),
        };
        has_account && (has_every_region || regions.contains(region))
    };
    inoperable.iter().filter(|each| !has_result(&each.place) && is_covered(each)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each instance is written as its account, its region and its unit, one letter each.
    fn covered(reached: &str, left: &str, inoperable: &str, accounts: &[String]) -> bool {
        let all = |text: &str| -> Vec<Placed> {
            let placed = |word: &str| {
                let letter = |position: usize| word.chars().nth(position).unwrap().to_string();
                Placed { place: (letter(0), letter(1)), unit: Some(letter(2)) }
            };
            text.split_whitespace().map(placed).collect()
        };
        let has_result = |place: &Place| all(reached).iter().any(|each| each.place == *place);
        !passed_over(&all(inoperable), &all(&format!("{reached} {left}")), accounts, has_result).is_empty()
    }

    #[test]
    fn an_update_covers_an_instance_unless_it_is_seen_to_be_limited() {
        assert!(covered("aeU beU", "", "cwV", &[]), "it reached every instance that it could");
        assert!(covered("aeU beU", "awU", "ceU", &[]), "it reached the whole of that region");
        assert!(!covered("aeU beU", "awU", "cwU", &[]), "it left that region alone");
        assert!(!covered("aeU", "beU", "ceU", &[]), "it was limited to some accounts");
        assert!(covered("aeU", "beV", "ceU", &[]), "it reached the whole of that unit");
        assert!(covered("aeU", "beU", "awU", &[]), "it was limited to that very account");
        assert!(!covered("aeU", "", "ceU", &["a".into()]), "AWS names its accounts");
    }
}
