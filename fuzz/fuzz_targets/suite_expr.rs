//! The `derive` language: any text gives a value or an error, quickly.
#![no_main]

use libfuzzer_sys::fuzz_target;
use pi_eval_suite::expr::Expr;

fuzz_target!(|source: &str| {
    if let Ok(expression) = Expr::parse(source) {
        expression.variables();
        let _ = expression.eval(&|_| None).map(|value| value.to_string());
    }
});
