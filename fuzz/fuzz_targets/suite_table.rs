//! CSV and TSV, as suites and as answers. A NUL byte ends a prompt template, if there is one.
#![no_main]

use std::path::Path;

use libfuzzer_sys::fuzz_target;
use pi_eval_suite::{Answers, LoadOptions, Suite};

fuzz_target!(|text: &str| {
    let (template, table) =
        text.split_once('\0').map_or((None, text), |(template, table)| (Some(template), table));
    let options = LoadOptions { template: template.map(str::to_owned), ..LoadOptions::default() };
    let path = Path::new("f.csv");
    let _ = Suite::from_bytes(path, table.as_bytes(), &options).map_err(|error| error.to_string());
    let _ = Answers::from_bytes(path, table.as_bytes());
});
