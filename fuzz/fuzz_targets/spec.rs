//! Exact numbers, and specs given as a line of JSON followed by a reply.
#![no_main]

use pi_eval_fuzz::{build, exercise};
use pi_eval_grader::exact::Exact;

libfuzzer_sys::fuzz_target!(|input: &str| {
    let (task, reply) = input.split_once('\n').unwrap_or((input, ""));
    if let Ok(number) = reply.parse::<Exact>()
        && let Ok(again) = number.to_string().parse::<Exact>()
    {
        assert_eq!(number, again);
    }
    let Some(grader) = serde_json::from_str(task).ok().and_then(build) else { return };
    // Never run a program that the fuzzer made up.
    if !serde_json::to_string(grader.spec()).unwrap().contains("\"command\"") {
        exercise(&grader, reply);
    }
});
