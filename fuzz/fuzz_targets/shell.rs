//! The reader of shell lines: it never panics or stalls, and no later text hides an earlier push.
#![no_main]

use std::path::Path;

use pi_eval_shell::acts;

libfuzzer_sys::fuzz_target!(|line: &str| {
    assert!(!acts(&format!("git push\n{line}"), Path::new("/absent")).is_empty());
});
