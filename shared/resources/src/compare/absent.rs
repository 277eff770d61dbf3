//! Compares a declared value with a read-back that lacks it.

use serde_json::Value;

use super::{Comparer, NOT_READ, Spot, TYPE_RULE, drifts};
use crate::rules::Rule;
use crate::{Finding, FindingKind, value};

/// No service returns a value whose name ends so, whether or not its schema says that.
const NEVER_RETURNED: [&str; 4] = ["Password", "Passphrase", "PrivateKey", "AuthToken"];
/// The values that switch something off.
const OFF: [&str; 4] = ["false", "disabled", "off", "none"];

impl Comparer<'_> {
    pub(super) fn absent<'v>(&self, spot: &Spot<'v>, desired: &'v Value) -> Vec<Finding> {
        let text = value::text(desired);
        let is_declared =
            |other: &Value| value::text(other).zip(text.as_ref()).is_some_and(|(a, b)| a.eq_ignore_ascii_case(b));
        let omitted =
            self.schema.rules.at(&spot.path).find(|(rule, _)| matches!(rule, Rule::OmittedWhen(v) if is_declared(v)));
        // Some read handlers omit what is switched off, so an absent value never passes for `true`.
        let is_default = text.as_deref() != Some("true") && spot.node.values("default").any(is_declared);
        let drift = || spot.drift(&format!("{} is declared, but it is absent", spot.show(desired)));
        if value::is_empty(desired) {
            spot.equivalent("empty", "an empty value is not read back")
        } else if let Some((_, why)) = omitted {
            spot.equivalent(TYPE_RULE, why)
        } else if spot.named && is_default {
            spot.equivalent("default", "it is absent, and the schema says that this value is its default")
        } else if let Some(why) = self.why_not_read(spot, desired) {
            spot.all_unverifiable(desired, NOT_READ, why)
        } else if let Value::Object(fields) = desired {
            fields.iter().flat_map(|(key, field)| self.compare(&spot.key(key, desired), field, None)).collect()
        } else if let Value::Array(items) = desired {
            // If a list holds only write-only values, AWS reads back no list at all.
            let node = spot.node.items();
            let compare = |(index, item)| self.compare(&spot.member(index, &node), item, None);
            let inner: Vec<Finding> = items.iter().enumerate().flat_map(compare).collect();
            let is_hidden =
                |finding: &Finding| finding.kind == FindingKind::Unverifiable && finding.rule != Some(NOT_READ);
            if !drifts(&inner) && inner.iter().any(is_hidden) { inner } else { drift() }
        } else {
            drift()
        }
    }

    /// Why the value's absence may mean only that the read handler does not return it.
    fn why_not_read(&self, spot: &Spot<'_>, desired: &Value) -> Option<&str> {
        let (schema, path) = (self.schema, &spot.path);
        let is_property = spot.document.is_none() && !spot.in_tags;
        let text = value::text(desired).filter(|_| is_property && spot.named && *path == path.holding_key());
        let has_holder = value::get(self.actual, &path.parent()).is_some_and(|holder| !value::is_empty(holder));
        let is_off = text.as_ref().is_some_and(|text| OFF.iter().any(|off| off.eq_ignore_ascii_case(text)));
        if let Some(why) = schema.rules.why(path, &Rule::NotRead) {
            Some(why)
        } else if !schema.readable && is_property && !path.is_in_list() {
            Some("it is absent, but the type has no read handler")
        } else if spot.required && has_holder && schema.create_only.cover(path) && !desired.is_array() {
            Some("it is absent, but the resource cannot exist without it, and no update can remove it")
        } else if text.is_some() && !desired.is_boolean() && NEVER_RETURNED.iter().any(|end| path.name().ends_with(end))
        {
            Some("it is absent, but AWS does not return such a secret")
        } else if is_off && spot.node.values("default").next().is_none() {
            Some("it is absent, and AWS omits some settings that are switched off")
        } else {
            None
        }
    }
}
