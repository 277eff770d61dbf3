//! Which stacks of a cloud assembly a call of the CDK selects. The rules are those of the CDK's command line 2.1149.

use std::collections::BTreeSet;

use deploywatch_core::text;
use globset::{GlobBuilder, GlobMatcher};

use crate::CommandLine;

/// The flags of `cdk`, `cdk deploy` and `cdk destroy` that take a value. Any other is taken for a switch, because a value
/// that is mistaken for a pattern selects nothing, while a pattern that is mistaken for a value leaves a stack unwatched.
const VALUE_FLAGS: &str = "a app build c context p plugin profile region proxy ca-bundle-path r role-arn o output unstable \
    telemetry-file E build-exclude require-approval notification-arns rollback-trigger-alarm-arns monitoring-time-minutes \
    t tags change-set-name m method parameters O outputs-file toolkit-stack-name progress concurrency \
    asset-build-concurrency hotswap-ecs-minimum-healthy-percent hotswap-ecs-maximum-healthy-percent \
    hotswap-ecs-stabilization-timeout-seconds";

pub(crate) fn takes_value(flag: &str) -> bool {
    let mut known = VALUE_FLAGS.split_whitespace();
    match flag.strip_prefix("--") {
        // The CDK also takes each flag in camel case.
        Some(long) => known.any(|name| text::folded(name) == text::folded(long)),
        // Of several letters after one dash, the last takes the value.
        None => known.any(|name| name.len() == 1 && flag.ends_with(name)),
    }
}

/// Whether a switch is on. It can be written as `--name`, `--name=false`, `--name false` or `--no-name`.
fn is_on(line: &CommandLine, name: &str, letter: Option<char>) -> bool {
    let (long, negated) = (format!("--{name}"), format!("--no-{name}"));
    let has_letter = |word: &String| {
        let letters = word.strip_prefix('-').filter(|rest| rest.chars().all(|c| c.is_ascii_alphabetic()));
        letters.zip(letter).is_some_and(|(letters, letter)| letters.contains(letter))
    };
    let short = format!("-{}", letter.unwrap_or_default());
    let value = line.flag(&[&long, &short]);
    let is_given = value.is_some() || line.has(&long) || line.words.iter().any(has_letter);
    is_given && value != Some("false") && !line.has(&negated)
}

/// A stack of a cloud assembly, as far as selecting needs it.
#[derive(Clone, Debug, Default)]
pub struct Selectable {
    /// Its construct path, such as `Prod/Api`, which patterns are matched against.
    pub path: String,
    /// Whether it belongs to a stage.
    pub is_in_stage: bool,
    /// The paths of the stacks that it depends on.
    pub dependencies: Vec<String>,
}

/// The selection of one `cdk deploy` or `cdk destroy`.
#[derive(Debug)]
pub struct Selection {
    included: Vec<GlobMatcher>,
    excluded: Vec<GlobMatcher>,
    expansion: Expansion,
}

/// Which further stacks the CDK takes with those that match.
#[derive(Clone, Copy, Debug)]
enum Expansion {
    None,
    Dependencies,
    Dependents,
}

fn glob(pattern: &str) -> Result<GlobMatcher, String> {
    let unreadable = || format!("the stack pattern {pattern:?} cannot be read: give --from, or name the stacks");
    // The CDK also takes patterns such as `@(a|b)`, which this library would match literally.
    let glob = GlobBuilder::new(pattern).literal_separator(true).build().ok().filter(|_| !pattern.contains('('));
    Ok(glob.ok_or_else(unreadable)?.compile_matcher())
}

impl Selection {
    pub fn of(line: &CommandLine) -> Result<Self, String> {
        let words = if is_on(line, "all", None) { Vec::new() } else { line.subcommand() };
        let patterns = || words.iter().skip(1).filter(|word| !["true", "false"].contains(word));
        Ok(Self {
            included: patterns()
                .filter(|each| !each.starts_with('!'))
                .map(|each| glob(each))
                .collect::<Result<_, _>>()?,
            excluded: patterns().filter_map(|each| each.strip_prefix('!')).map(glob).collect::<Result<_, _>>()?,
            expansion: match (is_on(line, "exclusively", Some('e')), line.deletes_stacks()) {
                (true, _) => Expansion::None,
                (false, true) => Expansion::Dependents,
                (false, false) => Expansion::Dependencies,
            },
        })
    }

    /// Without a pattern, the CDK takes the stacks that are in no stage.
    fn matches(&self, stack: &Selectable) -> bool {
        let any = |globs: &[GlobMatcher]| globs.iter().any(|glob| glob.is_match(&stack.path));
        match (self.included.is_empty(), self.excluded.is_empty()) {
            (true, true) => !stack.is_in_stage,
            (includes_all, _) => (includes_all || any(&self.included)) && !any(&self.excluded),
        }
    }

    /// The paths of the stacks that the command deploys or destroys.
    pub fn among<'a>(&self, stacks: &[&'a Selectable]) -> BTreeSet<&'a str> {
        let mut pending: Vec<&Selectable> = stacks.iter().copied().filter(|stack| self.matches(stack)).collect();
        let mut selected = BTreeSet::new();
        while let Some(stack) = pending.pop() {
            if selected.insert(stack.path.as_str()) {
                pending.extend(stacks.iter().filter(|other| match self.expansion {
                    Expansion::None => false,
                    Expansion::Dependencies => stack.dependencies.contains(&other.path),
                    Expansion::Dependents => other.dependencies.contains(&stack.path),
                }));
            }
        }
        selected
    }
}
