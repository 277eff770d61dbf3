#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| deploywatch_simulation::parsers::inbox(bytes));
