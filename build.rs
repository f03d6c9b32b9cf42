//! Links the binary so that it starts quickly: an agent starts it for every tool call.
//! "Speed" in docs/gates.md gives the gain and the price.

use std::env;
use std::path::Path;
use std::process::Command;

const TUNED_TARGET: &str = "x86_64-unknown-linux-gnu";

fn main() {
    println!("cargo::rerun-if-env-changed=PI_EVAL_PLAIN_LINK");
    let is = |name: &str, value: &str| env::var(name).is_ok_and(|set| set == value);
    let is_static = env::var("CARGO_CFG_TARGET_FEATURE").is_ok_and(|it| it.contains("crt-static"));
    let is_native = is("TARGET", TUNED_TARGET) && is("HOST", TUNED_TARGET);
    if !is_native || is_static || is("PI_EVAL_PLAIN_LINK", "1") {
        return;
    }
    // At a fixed address, the loader has none of some 50,000 pointers to rewrite.
    println!("cargo::rustc-link-arg-bins=-no-pie");
    // With the unwinder inside, there is one library fewer to load.
    if let Some(archive) = unwinder() {
        println!("cargo::rustc-link-arg-bins=-Wl,--whole-archive,{archive},--no-whole-archive");
    }
}

/// The path of the static unwinder, if the linker has one.
fn unwinder() -> Option<String> {
    let linker = env::var_os("RUSTC_LINKER").unwrap_or("cc".into());
    let found = Command::new(linker).arg("-print-file-name=libgcc_eh.a").output().ok()?;
    let path = String::from_utf8(found.stdout).ok()?.trim().to_owned();
    (Path::new(&path).is_absolute() && !path.contains(',')).then_some(path)
}
