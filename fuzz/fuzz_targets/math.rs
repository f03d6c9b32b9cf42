//! The LaTeX lexer, the parser and the evaluator.
#![no_main]

libfuzzer_sys::fuzz_target!(|input: &str| pi_eval_fuzz::keyed("math", "x^2+1", input));
