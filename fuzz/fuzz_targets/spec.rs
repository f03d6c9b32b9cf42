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
    let Ok(task) = serde_json::from_str::<serde_json::Value>(task) else { return };
    // Never run a program that the fuzzer made up.
    if !task.to_string().to_lowercase().contains("command")
        && !task.to_string().contains("\\\\u")
        && let Some(grader) = build(task)
    {
        serde_json::to_string(grader.spec()).unwrap();
        exercise(&grader, reply);
    }
});
