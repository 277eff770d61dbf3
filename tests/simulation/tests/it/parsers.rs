//! The fuzzers' checks, on seeded mutations of their first inputs.

use deploywatch_simulation::parsers;
use fastrand::Rng;

#[test]
fn no_mutation_breaks_a_parser() {
    for (check, name, inputs) in parsers::all() {
        // `make fuzz` starts from these.
        let corpus = std::path::Path::new(env!("CARGO_TARGET_TMPDIR")).join("corpus").join(name);
        std::fs::create_dir_all(&corpus).unwrap();
        inputs
            .iter()
            .enumerate()
            .for_each(|(number, input)| std::fs::write(corpus.join(number.to_string()), input).unwrap());
        for seed in 0..3000 {
            let mut rng = Rng::with_seed(seed);
            let mut bytes = inputs[rng.usize(..inputs.len())].clone().into_bytes();
            for _ in 0..rng.u8(..4) {
                let donor = inputs[rng.usize(..inputs.len())].as_bytes();
                let (at, from) = (rng.usize(..=bytes.len()), rng.usize(..donor.len()));
                let end = bytes.len().min(at + rng.usize(..6));
                let graft = if rng.bool() {
                    vec![rng.u8(..)]
                } else {
                    donor[from..donor.len().min(from + rng.usize(..12))].to_vec()
                };
                bytes.splice(at..end, graft);
            }
            let checked = std::panic::catch_unwind(|| check(&bytes));
            assert!(checked.is_ok(), "{name}, seed {seed}: {:?}", String::from_utf8_lossy(&bytes));
        }
    }
}
