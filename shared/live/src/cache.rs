//! Caches schemas on disk. Errors are ignored, because a cache miss only costs one call.

use std::io::Write;
use std::path::PathBuf;
use std::time::Duration;

use deploywatch_core::Place;

const LIFETIME: Duration = Duration::from_secs(86_400);

/// The cache file for a type. Schemas differ by region, and private ones by account, so both are in the path.
fn file(place: &Place, type_name: &str) -> Option<PathBuf> {
    let set = |name: &str| std::env::var_os(name).map(PathBuf::from).filter(|path| path.is_absolute());
    let base = set("XDG_CACHE_HOME").or_else(|| Some(set("HOME")?.join(".cache")))?;
    Some(base.join(format!(
        "deploywatch/schemas/{}/{}/{}.json",
        place.account,
        place.region,
        type_name.replace("::", "_")
    )))
}

pub fn load(place: &Place, type_name: &str) -> Option<String> {
    let file = file(place, type_name)?;
    let age = file.metadata().ok()?.modified().ok()?.elapsed().ok()?;
    (age < LIFETIME).then(|| std::fs::read_to_string(file).ok())?
}

pub fn store(place: &Place, type_name: &str, schema: &str) -> Option<()> {
    let file = file(place, type_name)?;
    std::fs::create_dir_all(file.parent()?).ok()?;
    // The file is written under a temporary name and renamed, because other processes may be reading it.
    let mut draft = tempfile::NamedTempFile::new_in(file.parent()?).ok()?;
    draft.write_all(schema.as_bytes()).ok()?;
    draft.persist(file).ok().map(drop)
}
