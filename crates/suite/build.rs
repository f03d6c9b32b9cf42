//! Tells the crate where its built-in suites are.

fn main() {
    // `cargo package` follows the links beside this file, but a checkout on Windows may not have them.
    let root = if std::path::Path::new("tasks").is_dir() { ".." } else { "../../.." };
    println!("cargo::rustc-env=BUILT_IN_ROOT={root}");
    println!("cargo::rerun-if-changed=build.rs");
}
