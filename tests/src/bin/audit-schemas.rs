//! `audit-schemas FOLDER [SEEDS]`: loads every registry schema in a folder, says what cannot be used, and runs the
//! trials of [`deploywatch_tests::registry`] on each. It fails if a trial does.

#![allow(clippy::unwrap_used, clippy::expect_used, clippy::indexing_slicing)]

use std::collections::BTreeMap;
use std::process::ExitCode;

use deploywatch_resources::{Schema, document};
use deploywatch_tests::registry::{Outcome, Subject};

fn main() -> ExitCode {
    let folder = std::env::args().nth(1).expect("give a folder of schemas");
    let seeds: u64 = std::env::args().nth(2).map_or(10, |seeds| seeds.parse().expect("give a number of seeds"));
    let (mut outcomes, mut untried, mut failed) = (BTreeMap::<Outcome, usize>::new(), 0, 0);
    let (mut loaded, mut validating, mut transforms, mut silent) = (0, 0, 0, 0);
    for file in std::fs::read_dir(folder)
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .filter(|path| path.extension() == Some("json".as_ref()))
    {
        let document = document::parse(&std::fs::read(&file).unwrap()).unwrap();
        let name = document["typeName"].as_str().unwrap().to_owned();
        let audit = Schema::new(&name, document.clone()).unwrap().audit();
        if !audit.validates {
            println!("{name}: it is not valid JSON Schema");
        }
        audit.silent_transforms.iter().for_each(|path| println!("{name}: the transform of {path} gives no value"));
        let subject = Subject::new(document);
        let trials: Vec<Outcome> = subject
            .iter()
            .flat_map(|subject| (0..seeds).flat_map(|seed| [subject.trial(seed), subject.untouched_trial(seed)]))
            .collect();
        untried += usize::from(trials.iter().all(|outcome| *outcome == Outcome::NoResource));
        for (position, outcome) in trials.into_iter().enumerate() {
            if let Outcome::Failed(why) = &outcome {
                println!("{name}: a trial with seed {} failed: {why}", position / 2);
                failed += 1;
            } else {
                *outcomes.entry(outcome).or_default() += 1;
            }
        }
        loaded += 1;
        validating += usize::from(audit.validates);
        transforms += audit.transforms;
        silent += audit.silent_transforms.len();
    }
    println!(
        "{loaded} schemas load and {validating} validate; {} of {transforms} transforms evaluate",
        transforms - silent
    );
    println!("{failed} trials failed; the others: {outcomes:?}; {untried} schemas gave no resource to try");
    ExitCode::from(u8::from(failed > 0 || loaded == 0))
}
