//! Numerals, number words and the answer scope.
#![no_main]

libfuzzer_sys::fuzz_target!(|input: &str| pi_eval_fuzz::keyed("number", "42", input));
