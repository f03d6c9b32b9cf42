//! Links the binary so that it starts quickly: an agent starts it for every tool call.
//! "Speed" in docs/gates.md gives the gain and the price.

use std::env;

fn main() {
    println!("cargo::rerun-if-env-changed=PI_EVAL_PIE");
    let is_set = |name: &str, value: &str| env::var(name).is_ok_and(|set| set == value);
    let is_static = env::var("CARGO_CFG_TARGET_FEATURE").is_ok_and(|it| it.contains("crt-static"));
    if is_set("TARGET", "x86_64-unknown-linux-gnu") && !is_static && !is_set("PI_EVAL_PIE", "1") {
        // At a fixed address, the loader has none of some 50,000 pointers to rewrite.
        println!("cargo::rustc-link-arg-bins=-no-pie");
    }
}
