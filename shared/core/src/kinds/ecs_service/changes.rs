//! Reads what a deployment changes: the task definition and the images, from the revision before it to its own.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::answers::{Image, Record, Revision, last_part};
use crate::kinds::{Read, Reader};
use crate::model::{Action, ChangeRow, Kind, Operation, Warning};

/// The most deployments whose changes one look reads, and that are remembered.
const MAX_KNOWN: usize = 3;

/// One deployment's changes, or why they could not be read.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Known {
    key: String,
    rows: Result<Vec<ChangeRow>, String>,
    /// Whether a further read could add nothing.
    is_complete: bool,
}

/// Gives the latest of `operations` their changes, and the last that failed. Each takes one read, and a second at its end
/// if the first found no changed image, because ECS resolves an image's digest only once a task starts.
pub async fn add(reader: &Reader<'_>, records: &[Record], known: &mut Vec<Known>, operations: &mut [Operation]) {
    let (failure, count) = (operations.iter().rposition(|each| each.state.is_failure()), operations.len());
    for (position, operation) in operations.iter_mut().enumerate() {
        let is_wanted = position + MAX_KNOWN > count || Some(position) == failure;
        let Some(record) = records.iter().find(|record| is_wanted && record.entry_id() == operation.key) else {
            continue;
        };
        let has_ended = operation.state.is_final();
        let cached = known.extract_if(.., |each| each.key == operation.key).next();
        let own = match cached.filter(|cached| cached.is_complete || !has_ended) {
            Some(cached) => cached,
            None => {
                let rows =
                    reader.detail(Kind::EcsService, read(reader, record)).await.map_err(|error| error.in_short());
                let has_image = rows.iter().flatten().any(|row| row.name.starts_with(IMAGE_OF));
                Known { key: operation.key.clone(), rows, is_complete: has_ended || has_image }
            }
        };
        match &own.rows {
            Ok(rows) => operation.details.changes.clone_from(rows),
            Err(why) => operation.details.warn(Warning::left_out("the revisions and images", why)),
        }
        known.insert(0, own);
        known.truncate(MAX_KNOWN);
    }
}

async fn read(reader: &Reader<'_>, listed: &Record) -> Read<Vec<ChangeRow>> {
    let (api, own) = (reader.apis.ecs_service(), [listed.arn.clone()]);
    // A listing does not give the revision before, and `triggered` shows that the record is from one.
    let source = match listed.triggered {
        Some(_) => listed.source_revision.clone(),
        None => reader.call(|| api.describe_records(&own)).await?.pop().and_then(|record| record.source_revision),
    };
    let arns: Vec<String> = source.iter().chain([&listed.revision]).filter(|arn| !arn.is_empty()).cloned().collect();
    let mut revisions = if arns.is_empty() { Vec::new() } else { reader.call(|| api.revisions(&arns)).await? };
    for revision in revisions.iter_mut().filter(|each| each.images.is_empty() && !each.definition.is_empty()) {
        revision.images = reader.call(|| api.task_definition(&revision.definition)).await?.images;
    }
    let find = |arn: &String| revisions.iter().find(|revision| revision.arn == *arn);
    Ok(find(&listed.revision).map(|to| compare(source.as_ref().and_then(find), to)).unwrap_or_default())
}

/// How the name of a row about an image begins. The container's name follows.
const IMAGE_OF: &str = "image of ";

fn compare(from: Option<&Revision>, to: &Revision) -> Vec<ChangeRow> {
    let row = |name: &str, from: Option<&str>, to: Option<&str>| {
        let action = match (from, to) {
            (None, _) => Action::Added,
            (_, None) => Action::Removed,
            _ => Action::Changed,
        };
        (from != to).then(|| ChangeRow::new(action, name, None).with_versions(from, to))
    };
    let before: &[Image] = from.map_or(&[], |from| &from.images);
    let containers: BTreeSet<&String> = before.iter().chain(&to.images).map(|image| &image.container).collect();
    let image = |container: &String| {
        let [old, new] = [before, &to.images].map(|all| all.iter().find(|image| image.container == *container));
        // A tag such as `latest` can stay the same while its image changes. Only the digests show that.
        let needs_digest =
            old.zip(new).is_some_and(|(old, new)| old.name == new.name && old.digest.is_some() && new.digest.is_some());
        let version = |image: &Image| match image.digest.as_ref().filter(|_| needs_digest) {
            Some(digest) => format!("{}@{digest}", image.name),
            None => image.name.clone(),
        };
        row(&format!("{IMAGE_OF}{container}"), old.map(version).as_deref(), new.map(version).as_deref())
    };
    let definition =
        row("task definition", from.map(|from| last_part(&from.definition)), Some(last_part(&to.definition)));
    let revision = row("service revision", from.map(|from| last_part(&from.arn)), Some(last_part(&to.arn)));
    containers.into_iter().filter_map(image).chain(definition).chain(revision).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_tag_that_moved_shows_by_its_digest_and_an_unchanged_image_has_no_row() {
        let revision = |number: u32, images: &[(&str, &str, &str)]| {
            let image = |(container, name, digest): &(&str, &str, &str)| Image {
                container: (*container).into(),
                name: (*name).into(),
                digest: Some((*digest).into()),
            };
            Revision {
                arn: format!("a/{number}"),
                definition: "a/web:7".into(),
                images: images.iter().map(image).collect(),
            }
        };
        let from =
            revision(1, &[("app", "web:latest", "sha256:a"), ("logs", "logs:1", "sha256:c"), ("old", "old:1", "")]);
        let to = revision(2, &[("app", "web:latest", "sha256:b"), ("logs", "logs:1", "sha256:c")]);
        let shown = |row: &ChangeRow| format!("{} {} {:?} {:?}", row.action, row.name, row.from, row.to);
        assert_eq!(
            compare(Some(&from), &to).iter().map(shown).collect::<Vec<_>>(),
            [
                r#"changed image of app Some("web:latest@sha256:a") Some("web:latest@sha256:b")"#,
                r#"removed image of old Some("old:1") None"#,
                r#"changed service revision Some("1") Some("2")"#,
            ]
        );
    }
}
