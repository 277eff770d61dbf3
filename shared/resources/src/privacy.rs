//! Which declared and read values are never shown, because they may be secrets.

use deploywatch_core::text;
use serde_json::Value;

use crate::node::Node;
use crate::path::Path;
use crate::{Schema, value};

/// A value under a name with one of these words is not shown, even where AWS reads it back in clear.
const SECRET_WORDS: [&str; 9] =
    ["secret", "password", "passphrase", "token", "privatekey", "apikey", "credential", "connectionstring", "userdata"];

pub(crate) fn has_secret_name(name: &str) -> bool {
    let name = text::folded(name);
    SECRET_WORDS.iter().any(|word| name.contains(word))
}

/// Whether the user chose the name of the value under `key`, as that of an environment variable. That is so for a key of
/// a free-form map, and for the `Value` beside a `Name`. `holder` is the schema of the object that has the key.
pub(crate) fn is_named_by_user(holder: &Node<'_>, key: &str) -> bool {
    !holder.declares(key) || ["Value", "Values", "value"].iter().any(|ending| key.ends_with(ending))
}

/// The texts in `declared` that no finding would show, apart from those inside policies.
pub(crate) fn private_texts(schema: &Schema, declared: &Value) -> Vec<String> {
    texts_at(schema, declared, &Path::default(), &schema.root(), false)
}

/// `is_private` says whether a value above `found` is private already.
fn texts_at(schema: &Schema, found: &Value, path: &Path, node: &Node<'_>, is_private: bool) -> Vec<String> {
    let is_private = is_private || schema.secret_paths.contains(path) || schema.write_only.cover(path);
    match found {
        Value::String(text) => {
            let inner = value::embedded(found).map(|document| texts_at(schema, &document, path, node, is_private));
            inner.into_iter().flatten().chain(is_private.then(|| text.clone())).collect()
        }
        Value::Array(items) => {
            items.iter().flat_map(|item| texts_at(schema, item, &path.index(0), &node.items(), is_private)).collect()
        }
        Value::Object(fields) if is_private || !(schema.holds_tags(path) || fields.contains_key("Statement")) => {
            let of_field = |(key, field): (&String, &Value)| {
                let by_user = is_named_by_user(node, key) && !schema.holds_tags(&path.holding_key());
                texts_at(
                    schema,
                    field,
                    &path.key(key),
                    &node.property(key),
                    is_private || by_user || has_secret_name(key),
                )
            };
            fields.iter().flat_map(of_field).collect()
        }
        _ => Vec::new(),
    }
}
