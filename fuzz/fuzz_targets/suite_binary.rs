//! Workbooks and Parquet files. Seed it with `crates/suite/tests/fixtures`.
#![no_main]

use std::path::Path;

use libfuzzer_sys::fuzz_target;
use pi_eval_suite::{LoadOptions, Suite};

// The fuzzer's own hook aborts even on a library's panic that the reader turns into an error. Others still abort.
fuzz_target!(init: std::panic::set_hook(Box::new(|_| {})), |bytes: &[u8]| {
    let name = if bytes.starts_with(b"PK") { "f.xlsx" } else { "f.parquet" };
    let _ = Suite::from_bytes(Path::new(name), bytes, &LoadOptions::default());
});
