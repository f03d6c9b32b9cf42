//! Workbooks and Parquet files. Seed it with `crates/suite/tests/fixtures`.
#![no_main]

use std::path::Path;

use libfuzzer_sys::fuzz_target;
use pi_eval_suite::{LoadOptions, Suite};

fuzz_target!(|bytes: &[u8]| {
    let name = if bytes.starts_with(b"PK") { "f.xlsx" } else { "f.parquet" };
    let _ = Suite::from_bytes(Path::new(name), bytes, &LoadOptions::default());
});
