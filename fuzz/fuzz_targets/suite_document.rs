//! JSON, JSON Lines, YAML and TOML, as suites and as answers.
#![no_main]

use std::path::Path;

use libfuzzer_sys::fuzz_target;
use pi_eval_suite::{Answers, LoadOptions, Suite};

fuzz_target!(|bytes: &[u8]| {
    for name in ["f.json", "f.jsonl", "f.yaml", "f.toml"] {
        let _ = Suite::from_bytes(Path::new(name), bytes, &LoadOptions::default())
            .map(|suite| suite.fingerprint());
    }
    let _ = Answers::from_bytes(Path::new("f.json"), bytes);
});
