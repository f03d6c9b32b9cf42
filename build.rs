//! Links a release binary so that it starts quickly: an agent starts it for every tool call.
//! "Speed" in docs/gates.md gives the gain and the price.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs, io};

const TUNED_TARGET: &str = "x86_64-unknown-linux-gnu";
/// Written by bench/hook_layout.py.
const HOOK_FUNCTIONS: &str = include_str!("bench/hook_layout.txt");

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-env-changed=PI_EVAL_PLAIN_LINK");
    let is = |name: &str, value: &str| env::var(name).is_ok_and(|set| set == value);
    let is_native = is("TARGET", TUNED_TARGET) && is("HOST", TUNED_TARGET);
    if !is_native || !is("PROFILE", "release") || is("PI_EVAL_PLAIN_LINK", "1") {
        return Ok(());
    }
    let out = PathBuf::from(env::var_os("OUT_DIR").unwrap_or_default());
    let layout = out.join("layout.ld");
    fs::write(&layout, layout_script())?;
    fs::write(out.join("probe.rs"), "fn main() {}")?;
    let options = [
        // At a fixed address, the loader has none of some 50,000 pointers to rewrite.
        "-no-pie".to_owned(),
        // With the unwinder inside, there is one library fewer to load.
        "-Wl,--whole-archive,-l:libgcc_eh.a,--no-whole-archive".to_owned(),
        // Side by side, a hook's functions take few pages to map.
        format!("-Wl,-T,{}", layout.display()),
    ];
    for option in options.iter().filter(|option| works(option, &out)) {
        println!("cargo::rustc-link-arg-bins={option}");
    }
    Ok(())
}

fn layout_script() -> String {
    let place = |name| format!("*(.text.{name}* .text.unlikely.{name}*)\n");
    let sections = String::from_iter(HOOK_FUNCTIONS.lines().map(place));
    format!("SECTIONS {{ .text.hook : {{\n{sections}}} }} INSERT BEFORE .text;\n")
}

/// Whether an empty program links and runs with this option, under the user's linker and flags.
fn works(option: &str, out: &Path) -> bool {
    let flags = env::var("CARGO_ENCODED_RUSTFLAGS").unwrap_or_default();
    let mut rustc = Command::new(env::var_os("RUSTC").unwrap_or("rustc".into()));
    rustc.args(flags.split('\x1f').filter(|flag| !flag.is_empty()));
    rustc.args(env::var("RUSTC_LINKER").map(|linker| format!("-Clinker={linker}")));
    rustc.arg(format!("-Clink-arg={option}")).arg(out.join("probe.rs")).arg("--out-dir").arg(out);
    let succeeds =
        |it: &mut Command| it.stderr(Stdio::null()).status().is_ok_and(|it| it.success());
    succeeds(&mut rustc) && succeeds(&mut Command::new(out.join("probe")))
}
