//! Turns the targets of a release, as people write them, into one question.

use crate::model::{Arn, Kind, Place, Resource, Time};
use crate::text::quote;
use crate::waiter::{Ask, Definition, Pattern, Question};

/// The settings of a question, without what says which resource it is about.
fn settings(question: &Question) -> Question {
    let (kind, target, account, region, warnings, is_namesake) = Default::default();
    Question { kind, target, account, region, warnings, is_namesake, ..question.clone() }
}

fn check_name(name: &str) -> Result<(), String> {
    let is_spelled_well = name.chars().all(|c| c.is_ascii_alphanumeric() || "-_./".contains(c));
    match (1..=128).contains(&name.len()) && is_spelled_well {
        true => Ok(()),
        false => Err(format!("a release's name has 1 to 128 letters, digits and -_./, and {} does not", quote(name))),
    }
}

impl Definition {
    /// The release of these targets. One that gives no place of its own is in `home`.
    pub fn of(questions: &[Question], home: &Place) -> Result<Self, String> {
        let mut definition = Self::default();
        for question in questions {
            definition.tags.clone_from(&question.tags);
            for word in question.words() {
                let target = question.parse_word(word)?;
                if let Some(excluded) = target.name.strip_prefix('!') {
                    definition.excluded.push((target.kind, excluded.into()));
                } else {
                    let patterns =
                        if question.is_namesake { &mut definition.namesakes } else { &mut definition.patterns };
                    let (resource, has_existed) = (target.at(target.place(home)), Arn::parse(word).is_some());
                    patterns.push(Pattern { resource, identity: target.identity, has_existed, planned: None });
                }
            }
        }
        definition.excluded.dedup();
        Ok(definition)
    }
}

impl Question {
    /// The question for a release with these members and the settings of `self`. The release itself is recorded in `home`.
    pub fn release_of(&self, definition: Definition, home: &Place, now: Time) -> Result<Ask, String> {
        definition.validate()?;
        let name = match (&self.release, definition.patterns.as_slice()) {
            (Some(name), _) => check_name(name).map(|()| name.clone())?,
            (None, _) if definition.state_check().is_some() => "apply".into(),
            (None, [Pattern { resource, .. }, ..]) if resource.name.contains('*') => resource.name.clone(),
            (None, _) => "unnamed".into(),
        };
        let mut ask = self.settings_for(Resource { place: home.clone(), kind: Kind::Release, name }, now)?;
        ask.announce = self.release.is_some();
        ask.release = Some(Box::new(definition));
        ask.validate().map(|()| ask)
    }
}

/// The question for a release of all these targets. The release itself is recorded in `home`.
pub fn release_ask(questions: &[Question], home: &Place, now: Time) -> Result<Ask, String> {
    let first = questions.first().ok_or("a release needs a target")?;
    if questions.iter().any(|question| settings(question) != settings(first)) {
        return Err("the targets of a release share their settings, so give those as flags and not in the file".into());
    }
    first.release_of(Definition::of(questions, home)?, home, now)
}
