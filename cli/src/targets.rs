//! Turns the flags and a file of targets into questions.

use std::path::Path;

use deploywatch_commands::CommandLine;
use deploywatch_core::waiter::{self, Question};
use deploywatch_core::{Kind, Place, Time, labels};
use serde_json::Value;

use crate::args::{Global, Selector, Targets, Terms};
use crate::stop::Stop;
use crate::{from, input};

/// The most targets of one command. Each takes read calls from the API quota that the deploy needs too.
const MAX_TARGETS: usize = 1000;

/// The settings that the flags give to every target.
pub fn settings(global: &Global, targets: &Targets, selector: &Selector, terms: &Terms) -> Result<Question, String> {
    Ok(Question {
        account: global.account.clone(),
        region: global.region.clone(),
        since: selector.since.clone(),
        operation: selector.operation.clone(),
        for_delete: terms.goal.is_some(),
        allow_unchanged: terms.allow_unchanged,
        require_change: terms.require_change,
        quiet_for: terms.quiet_for.clone(),
        until: terms.until.clone(),
        timeout: terms.timeout.clone(),
        grace: terms.grace.clone(),
        fail_fast: terms.fail_fast,
        max_failed: terms.max_failed.clone(),
        ignore_accounts: terms.ignore_account.clone(),
        call_as: targets.call_as.clone(),
        tags: labels::parse_pairs("tag", &targets.tag)?,
        release: terms.release.clone(),
        is_member: targets.from.is_some(),
        labels: labels::parse_pairs("label", &terms.label)?,
        ..Question::default()
    })
}

/// Adds the labels of the CI job, where the user has given none of that name.
pub fn label_with_ci(questions: &mut [Question]) {
    let of_ci = labels::of_ci(|name| std::env::var(name).ok());
    questions.iter_mut().for_each(|question| labels::fill(&mut question.labels, &of_ci));
}

/// Every question, checked as far as that can be done without AWS. `line` is the command of `run`.
pub fn questions(
    global: &Global,
    targets: &Targets,
    selector: &Selector,
    terms: &Terms,
    line: Option<&CommandLine>,
) -> Result<Vec<Question>, Stop> {
    if global.region.is_some() && targets.regions.is_some() {
        return Err("give --region or --regions, not both".into());
    }
    let common = settings(global, targets, selector, terms)?;
    let mut questions = match targets.only_excluded() {
        Some(excluded) if targets.from.is_some() && !excluded.is_empty() && targets.words.len() == excluded.len() => {
            named(&common, &[&[Kind::Stack.to_string()], targets.words.as_slice()].concat())?
        }
        _ => named(&common, &targets.words)?,
    };
    if let Some(file) = &targets.file {
        questions.extend(listed(&common, file)?);
    }
    questions.extend(from::questions(targets, &common, line)?);
    label_with_ci(&mut questions);
    let has_region = |question: &Question| question.parse_target().is_ok_and(|target| target.region.is_some());
    // The targets are counted before they are expanded, because a long file in many regions would fill the memory.
    let copies = |question: &Question| targets.regions.as_ref().filter(|_| !has_region(question)).map_or(1, Vec::len);
    let count: usize = questions.iter().map(copies).sum();
    let (most, whole) =
        if is_release(&questions) { (waiter::MAX_MEMBERS, "a release") } else { (MAX_TARGETS, "one command") };
    if count > most {
        return Err(format!("there are {count} targets, and {whole} takes at most {most}").into());
    }
    if let Some(regions) = &targets.regions {
        let spread = |question: Question| match has_region(&question) {
            true => vec![question],
            false => regions
                .iter()
                .map(|region| Question { region: Some(region.trim().into()), ..question.clone() })
                .collect(),
        };
        questions = questions.into_iter().flat_map(spread).collect();
    }
    questions.iter().try_for_each(check)?;
    if is_release(&questions) {
        waiter::release_ask(&questions, &Place::unknown(), Time::MAX)?;
    }
    Ok(questions)
}

/// Whether the targets are judged together, as one release.
pub fn is_release(questions: &[Question]) -> bool {
    questions.iter().any(Question::is_release)
}

/// Checks one question. The settings of a release are checked once, with all its targets.
fn check(question: &Question) -> Result<(), String> {
    match question.is_release() {
        true => question.parse_target().map(drop),
        false => question.ask(&Place::unknown(), Time::MAX).map(drop),
    }
}

/// Parses the positional arguments: `KIND TARGET...` or `ARN...`.
pub fn named(common: &Question, words: &[String]) -> Result<Vec<Question>, String> {
    let (kind, names) = match words {
        [kind] if !kind.starts_with("arn:") => {
            return Err(format!("give a kind and a target, as in `stack billing`, not just {kind:?}"));
        }
        [kind, names @ ..] if !kind.starts_with("arn:") => (Some(kind), names),
        arns => (None, arns),
    };
    Ok(names.iter().map(|name| Question { kind: kind.cloned(), target: name.clone(), ..common.clone() }).collect())
}

fn listed(common: &Question, file: &Path) -> Result<Vec<Question>, String> {
    let (name, document) = (input::name(file), input::read(file)?);
    let entries = document.get("targets").unwrap_or(&document).as_array();
    let entries = entries
        .ok_or_else(|| format!("{name} must hold a list of targets, such as `- {{kind: stack, target: billing}}`"))?;
    if entries.is_empty() {
        return Err(format!("{name} lists no target"));
    }
    if entries.len() > MAX_TARGETS {
        return Err(format!("{name} lists {} targets, and one command takes at most {MAX_TARGETS}", entries.len()));
    }
    let read = |entry: &Value| {
        let questions = match entry {
            Value::Object(fields) => vec![common.clone().with(fields)?],
            // The words are counted before they become questions, which take far more memory.
            Value::String(words) if words.split_whitespace().count() > MAX_TARGETS + 1 => {
                return Err(format!("it has more targets than the {MAX_TARGETS} that one command takes"));
            }
            Value::String(words) => named(common, &words.split_whitespace().map(Into::into).collect::<Vec<_>>())?,
            _ => Vec::new(),
        };
        questions.iter().try_for_each(check)?;
        Some(questions).filter(|questions| !questions.is_empty()).ok_or_else(|| "it names no target".to_owned())
    };
    let mut questions = Vec::new();
    for (entry, number) in entries.iter().zip(1..) {
        questions.extend(read(entry).map_err(|error| format!("{name}, target {number}: {error}"))?);
        if questions.len() > MAX_TARGETS {
            return Err(format!("{name} has more targets than the {MAX_TARGETS} that one command takes"));
        }
    }
    Ok(questions)
}

impl Targets {
    /// The patterns without their `!`, if no target is named and no file of them is given. A kind may stand before them.
    pub fn only_excluded(&self) -> Option<Vec<String>> {
        let patterns = match self.words.as_slice() {
            [kind, patterns @ ..] if kind.parse::<Kind>().is_ok() && !patterns.is_empty() => patterns,
            patterns => patterns,
        };
        let excluded: Option<Vec<String>> = patterns.iter().map(|word| Some(word.strip_prefix('!')?.into())).collect();
        excluded.filter(|_| self.file.is_none())
    }

    /// Whether the result is the report on several targets. That depends on the flags and not on how many targets a
    /// file holds, so that a script can rely on the shape.
    pub fn combined(&self, count: usize) -> bool {
        count > 1 || self.regions.is_some() || self.file.is_some()
    }
}
