//! Tells the crate where its built-in suites are, and lists the files of their workspace tasks.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

fn main() -> io::Result<()> {
    // `cargo package` follows the links beside this file, but a checkout on Windows may not have them.
    let (root, tasks) =
        if Path::new("tasks").is_dir() { ("..", "tasks") } else { ("../../..", "../../tasks") };
    println!("cargo::rustc-env=BUILT_IN_ROOT={root}");
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rerun-if-changed={tasks}/bugs");

    let mut entries = Vec::new();
    list(&Path::new(tasks).join("bugs"), "bugs", &mut entries)?;
    entries.sort();
    let out = PathBuf::from(env::var_os("OUT_DIR").unwrap_or_default());
    fs::write(out.join("files.rs"), format!("&[{}]", entries.concat()))
}

fn list(folder: &Path, name: &str, entries: &mut Vec<String>) -> io::Result<()> {
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        let own = entry.file_name().to_string_lossy().into_owned();
        let (path, name) = (entry.path(), format!("{name}/{own}"));
        match path.is_dir() {
            _ if own.starts_with('.') || own == "__pycache__" => {}
            true => list(&path, &name, entries)?,
            // The list may be reused by a copy of the crate that shares this build folder.
            false => entries.push(format!(
                r#"({name:?}, include_bytes!(concat!(env!("CARGO_MANIFEST_DIR"), "/", {path:?}))),"#
            )),
        }
    }
    Ok(())
}
