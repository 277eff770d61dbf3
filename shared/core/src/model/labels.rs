//! Labels say whose a deployment is: its commit, its team, or the pipeline run that began it. No verdict depends on one.

use std::collections::BTreeMap;

use crate::text::{self, quote};

/// Values by key.
pub type Labels = BTreeMap<String, String>;

/// The most labels of one report. With the limits on keys and values, they take a small part of an SNS message.
pub(crate) const MAX_LABELS: usize = 20;
const MAX_KEY: usize = 64;
/// The most bytes of a value. A CloudFormation tag's value has up to 256 characters.
const MAX_VALUE: usize = 256;

/// The label that holds the link to a pipeline's run.
pub(crate) const RUN_URL: &str = "run_url";
/// The label that holds the deployed commit.
pub const COMMIT: &str = "commit";

/// Parses a list of `KEY=VALUE`. `what` names one of them in an error.
pub fn parse_pairs(what: &str, pairs: impl IntoIterator<Item = impl AsRef<str>>) -> Result<Labels, String> {
    let mut parsed = Labels::new();
    for pair in pairs {
        let pair = pair.as_ref();
        let (key, value) = (pair.split_once('=').filter(|(key, _)| !key.trim().is_empty()))
            .ok_or_else(|| format!("a {what} is written KEY=VALUE, and {} is not", quote(pair)))?;
        let (key, value) = (key.trim(), value.trim());
        if parsed.insert(key.into(), value.into()).is_some_and(|earlier| earlier != value) {
            return Err(format!("the {what} {} is given twice, with different values", quote(key)));
        }
    }
    Ok(parsed)
}

/// Writes each label as `KEY=VALUE`, which [`parse_pairs`] reads.
pub fn pairs(labels: &Labels) -> Vec<String> {
    labels.iter().map(|(key, value)| format!("{key}={value}")).collect()
}

/// SNS refuses a message attribute with a control character or one of the two noncharacters.
fn is_allowed(c: char) -> bool {
    !c.is_control() && !matches!(c, '\u{fffe}' | '\u{ffff}')
}

fn check(key: &str, value: &str) -> Result<(), String> {
    let is_spelled_well = key.chars().all(|c| c.is_ascii_alphanumeric() || "_-.:/".contains(c));
    if !(1..=MAX_KEY).contains(&key.len()) || !is_spelled_well {
        return Err(format!("a label's key has 1 to {MAX_KEY} letters, digits and _-.:/, and {} does not", quote(key)));
    }
    if value.len() > MAX_VALUE || !value.chars().all(is_allowed) {
        return Err(format!("the value of the label {key} must be one line of at most {MAX_VALUE} bytes"));
    }
    Ok(())
}

/// Checks labels that a user gave.
pub fn validate(labels: &Labels) -> Result<(), String> {
    if labels.len() > MAX_LABELS {
        return Err(format!("there are {} labels, and a report carries at most {MAX_LABELS}", labels.len()));
    }
    labels.iter().try_for_each(|(key, value)| check(key, value))
}

/// Adds those of `more` whose keys `labels` does not have yet, as long as there is room.
pub fn fill(labels: &mut Labels, more: &Labels) {
    for (key, value) in more {
        if labels.len() < MAX_LABELS && !labels.contains_key(key) {
            labels.insert(key.clone(), value.clone());
        }
    }
}

/// The labels that every one of `all` has, with the same value.
pub fn shared<'a>(mut all: impl Iterator<Item = &'a Labels>) -> Labels {
    let mut shared = all.next().cloned().unwrap_or_default();
    all.for_each(|labels| shared.retain(|key, value| labels.get(key) == Some(value)));
    shared
}

/// The labels for the tags whose keys are in `wanted`. A value that is not a valid label is shortened or cleaned.
pub(crate) fn of_tags(tags: &BTreeMap<String, String>, wanted: &[String]) -> Labels {
    let label = |key: &String| {
        let value: String = tags.get(key)?.chars().filter(|c| is_allowed(*c)).collect();
        let value = text::excerpt(&value, MAX_VALUE);
        check(key, &value).ok().map(|()| (key.clone(), value))
    };
    wanted.iter().filter_map(label).take(MAX_LABELS).collect()
}

/// The commit and the link to the run, under GitHub Actions, GitLab CI and CodeBuild. `variable` reads the environment.
pub fn of_ci(variable: impl Fn(&str) -> Option<String>) -> Labels {
    let get = |name: &str| variable(name).filter(|value| !value.is_empty());
    let github_run = || {
        let (server, repository) = (get("GITHUB_SERVER_URL")?, get("GITHUB_REPOSITORY")?);
        Some(format!("{server}/{repository}/actions/runs/{}", get("GITHUB_RUN_ID")?))
    };
    // CodeBuild comes last, because it can also host the runners of the other two.
    let (commit, run_url) = if get("GITHUB_ACTIONS").is_some() {
        (get("GITHUB_SHA"), github_run())
    } else if get("GITLAB_CI").is_some() {
        (get("CI_COMMIT_SHA"), get("CI_PIPELINE_URL"))
    } else {
        (get("CODEBUILD_RESOLVED_SOURCE_VERSION"), get("CODEBUILD_BUILD_URL"))
    };
    // The user did not ask for these labels, so one that is not valid is left out and does not stop the wait.
    let label = |(key, value): (&str, Option<String>)| Some((key.into(), value.filter(|v| check(key, v).is_ok())?));
    [(COMMIT, commit), (RUN_URL, run_url)].into_iter().filter_map(label).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn labels(pairs: &str) -> Labels {
        parse_pairs("label", pairs.split_whitespace()).unwrap()
    }

    #[test]
    fn each_ci_system_gives_its_commit_and_its_run() {
        for (variables, wanted) in [
            (
                "GITHUB_ACTIONS=true GITHUB_SHA=a1 GITHUB_SERVER_URL=https://git.example GITHUB_REPOSITORY=shop/api \
                 GITHUB_RUN_ID=7 CODEBUILD_BUILD_URL=https://host.example",
                "commit=a1 run_url=https://git.example/shop/api/actions/runs/7",
            ),
            (
                "GITLAB_CI=true CI_COMMIT_SHA=b2 CI_PIPELINE_URL=https://lab.example/7",
                "commit=b2 run_url=https://lab.example/7",
            ),
            (
                "CODEBUILD_RESOLVED_SOURCE_VERSION=c3 CODEBUILD_BUILD_URL=https://build.example/?a=b",
                "commit=c3 run_url=https://build.example/?a=b",
            ),
            ("GITHUB_ACTIONS=true GITHUB_SHA=a1", "commit=a1"),
            (&format!("GITLAB_CI=true CI_COMMIT_SHA={}", "x".repeat(300)), ""),
            ("GITHUB_SHA=a1", ""),
        ] {
            let variables = labels(variables);
            assert_eq!(of_ci(|name| variables.get(name).cloned()), labels(wanted));
        }
    }

    #[test]
    fn a_label_outside_the_limits_is_refused_by_name() {
        let many: Vec<String> = (0..=MAX_LABELS).map(|number| format!("k{number}=v")).collect();
        for (pairs, wanted) in [
            (vec!["team"], "written KEY=VALUE"),
            (vec!["=a"], "written KEY=VALUE"),
            (vec!["team=a", "team=b"], "\"team\" is given twice"),
            (vec!["my team=a"], "\"my team\" does not"),
            (vec!["team=a\nb"], "label team must be one line"),
            (vec![&format!("team={}", "é".repeat(129))], "at most 256 bytes"),
            (many.iter().map(String::as_str).collect(), "there are 21 labels"),
        ] {
            let error = parse_pairs("label", pairs).and_then(|labels| validate(&labels)).unwrap_err();
            assert!(error.contains(wanted), "{error}");
        }
    }

    #[test]
    fn only_the_named_tags_become_labels_and_they_are_valid() {
        let tags = [("team", format!("a\n{}", "é".repeat(255))), ("secret", "x".into())];
        let found = of_tags(&tags.map(|(key, value)| (key.into(), value)).into(), &["team".into(), "absent".into()]);
        assert!(found.len() == 1 && found["team"].starts_with("aé") && validate(&found).is_ok());
    }
}
