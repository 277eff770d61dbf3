//! What a schema says about one place, gathered through `$ref`, `oneOf`, `anyOf` and `allOf`.

use serde_json::Value;

use crate::path::{Part, Path};

#[derive(Clone, Debug)]
pub struct Node<'a> {
    root: &'a Value,
    parts: Vec<&'a Value>,
}

impl<'a> Node<'a> {
    pub fn root(root: &'a Value) -> Self {
        Self::gather(root, vec![root])
    }

    fn gather(root: &'a Value, mut pending: Vec<&'a Value>) -> Self {
        let mut parts: Vec<&Value> = Vec::new();
        while let Some(part) = pending.pop() {
            // A definition can refer to itself, so each part is visited once.
            if !part.is_object() || parts.iter().any(|known| std::ptr::eq(*known, part)) {
                continue;
            }
            parts.push(part);
            // A reference to anywhere else is left unresolved: nothing is ever fetched.
            pending.extend(part.get("$ref").and_then(|target| root.pointer(target.as_str()?.strip_prefix('#')?)));
            pending.extend(
                ["oneOf", "anyOf", "allOf"].into_iter().filter_map(|keyword| part.get(keyword)?.as_array()).flatten(),
            );
        }
        Self { root, parts }
    }

    pub fn values(&self, keyword: &str) -> impl Iterator<Item = &'a Value> {
        self.parts.iter().filter_map(move |part| part.get(keyword))
    }

    pub fn property(&self, name: &str) -> Self {
        let mut found: Vec<&Value> = self.values("properties").filter_map(|properties| properties.get(name)).collect();
        if found.is_empty() {
            // A map's values nearly always have one schema, so the patterns need not be run.
            found.extend(
                self.values("patternProperties").filter_map(Value::as_object).flat_map(|patterns| patterns.values()),
            );
            found.extend(self.values("additionalProperties"));
        }
        Self::gather(self.root, found)
    }

    pub fn items(&self) -> Self {
        Self::gather(self.root, self.values("items").collect())
    }

    pub fn at(&self, path: &Path) -> Self {
        path.0.iter().fold(self.clone(), |node, part| match part {
            Part::Key(key) => node.property(key),
            Part::Index(_) => node.items(),
        })
    }

    pub fn names(&self) -> impl Iterator<Item = &'a str> {
        self.values("properties")
            .filter_map(Value::as_object)
            .flat_map(|properties| properties.keys())
            .map(String::as_str)
    }

    pub(crate) fn declares(&self, name: &str) -> bool {
        self.values("properties").any(|properties| properties.get(name).is_some())
    }

    /// Whether an object here must have the property. One that only some branch of a `oneOf` requires does not count.
    pub fn requires(&self, name: &str) -> bool {
        let has_branches = self.values("oneOf").chain(self.values("anyOf")).next().is_some();
        let always = self.parts.iter().take(if has_branches { 1 } else { usize::MAX });
        always.filter_map(|part| part.get("required")?.as_array()).flatten().any(|required| required == name)
    }

    /// Whether the schema allows only the properties that it names.
    pub fn is_closed(&self) -> bool {
        self.names().next().is_some()
            && self.values("patternProperties").next().is_none()
            && self.values("additionalProperties").any(|allowed| allowed == false)
    }

    /// Whether the schema says nothing here, as inside a free-form document.
    pub(crate) fn is_blank(&self) -> bool {
        self.parts.is_empty()
    }

    pub fn types(&self) -> Vec<&'a str> {
        let names = |declared: &'a Value| declared.as_array().map_or(std::slice::from_ref(declared), Vec::as_slice);
        self.values("type").flat_map(names).filter_map(Value::as_str).collect()
    }

    pub(crate) fn is_ordered(&self) -> bool {
        self.values("insertionOrder").any(|ordered| ordered == true)
    }

    pub(crate) fn is_attribute_list(&self) -> bool {
        self.values("arrayType").any(|kind| kind == "AttributeList")
    }

    pub fn choices(&self) -> impl Iterator<Item = &'a str> {
        self.values("enum").filter_map(Value::as_array).flatten().filter_map(Value::as_str)
    }

    /// Whether the two properties are in different branches of a `oneOf`, and so exclude each other.
    pub(crate) fn separates(&self, one: &str, other: &str) -> bool {
        let names = |branch: &'a Value, name: &str| {
            let branch = Self::gather(self.root, vec![branch]);
            branch.declares(name)
                || branch.values("required").filter_map(Value::as_array).flatten().any(|required| required == name)
        };
        self.values("oneOf").filter_map(Value::as_array).any(|branches| {
            let has = |name: &str| branches.iter().any(|branch| names(branch, name));
            has(one) && has(other) && !branches.iter().any(|branch| names(branch, one) && names(branch, other))
        })
    }
}
