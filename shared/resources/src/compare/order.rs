//! Recognises the lists that AWS keeps as sets although their schema says `insertionOrder: true`.

use super::Spot;

/// The endings of the names of lists whose members each count alone: ids, names, allowed values and named settings.
const SETS: [&str; 20] = [
    "Ids",
    "Arns",
    "Names",
    "Types",
    "Groups",
    "Subnets",
    "Zones",
    "Cidrs",
    "Ports",
    "Resources",
    "Headers",
    "Methods",
    "Origins",
    "Filters",
    "Attributes",
    "Configurations",
    "Capabilities",
    "Exports",
    "Transitions",
    "Environment",
];
/// A member that has such a field is ordered by it, and not by its position.
const RANKS: [&str; 3] = ["Priority", "Order", "RuleNumber"];

/// Why the order of the list at `spot` means nothing, if its name or its members show that.
pub(crate) fn why_unordered(spot: &Spot<'_>) -> Option<&'static str> {
    let (name, members) = (spot.path.name(), spot.node.items());
    if RANKS.iter().any(|rank| members.declares(rank)) {
        Some("a field of each member gives the order, and its position does not")
    } else if spot.named && SETS.iter().any(|ending| name.ends_with(ending)) {
        Some("each member counts alone, so AWS keeps such a list as a set")
    } else {
        None
    }
}
