//! `audit-schemas FOLDER`: loads every registry schema in a folder, and says what cannot be used.

#![allow(clippy::unwrap_used, clippy::expect_used, clippy::indexing_slicing)]

use deploywatch_resources::{Schema, document};

fn main() {
    let folder = std::env::args().nth(1).expect("give a folder of schemas");
    let (mut loaded, mut validating, mut transforms, mut silent) = (0, 0, 0, 0);
    for file in std::fs::read_dir(folder)
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .filter(|path| path.extension() == Some("json".as_ref()))
    {
        let document = document::parse(&std::fs::read(&file).unwrap()).unwrap();
        let name = document["typeName"].as_str().unwrap().to_owned();
        let audit = Schema::new(&name, document).unwrap().audit();
        if !audit.validates {
            println!("{name}: it is not valid JSON Schema");
        }
        audit.silent_transforms.iter().for_each(|path| println!("{name}: the transform of {path} gives no value"));
        loaded += 1;
        validating += usize::from(audit.validates);
        transforms += audit.transforms;
        silent += audit.silent_transforms.len();
    }
    println!(
        "{loaded} schemas load and {validating} validate; {} of {transforms} transforms evaluate",
        transforms - silent
    );
}
