//! Writes a working project: the starter, or the example.

use std::io::Write;
use std::path::Path;

use pi_eval_report::Written;

use crate::Error;

macro_rules! assets {
    ($folder:literal: $($name:literal),* $(,)?) => {
        [$(($name, include_str!(concat!("../../assets/", $folder, "/", $name)))),*]
    };
}

const SUITE: (&str, &str) = ("starter.toml", include_str!("../../tasks/starter.toml"));
const ASSETS: &[(&str, &str)] = &assets!["starter":
    "pi-eval.toml",
    "recordings/smollm2-360m-r1.json",
    "recordings/smollm2-360m-r1.json.meta.json",
    "recordings/smollm2-360m-r2.json",
    "recordings/smollm2-360m-r2.json.meta.json",
    "recordings/smollm2-360m-r3.json",
    "recordings/smollm2-360m-r3.json.meta.json",
    "recordings/smollm2-135m-r1.json",
    "recordings/smollm2-135m-r1.json.meta.json",
    "recordings/smollm2-135m-r2.json",
    "recordings/smollm2-135m-r2.json.meta.json",
    "recordings/smollm2-135m-r3.json",
    "recordings/smollm2-135m-r3.json.meta.json",
];

const STUDY_SUITE: (&str, &str) = ("suite.toml", include_str!("../../prereg/thinking/suite.toml"));
const STUDY: &[(&str, &str)] = &assets!["example":
    "pi-eval.toml",
    "thinking-on-r1.json",
    "thinking-on-r1.json.meta.json",
    "thinking-on-r2.json",
    "thinking-on-r2.json.meta.json",
    "thinking-on-r3.json",
    "thinking-on-r3.json.meta.json",
    "thinking-off-r1.json",
    "thinking-off-r1.json.meta.json",
    "thinking-off-r2.json",
    "thinking-off-r2.json.meta.json",
    "thinking-off-r3.json",
    "thinking-off-r3.json.meta.json",
];

/// Writes the project of `compare --example` to `dir`: a real model with its thinking on and off.
pub fn example(dir: &Path) -> Result<Written, Error> {
    write(dir, [&STUDY_SUITE].into_iter().chain(STUDY))
}

/// Writes a suite, two configs and their recorded replies to `dir`. It replaces no file.
pub fn init(dir: &Path) -> Result<Written, Error> {
    write(dir, [&SUITE].into_iter().chain(ASSETS))
}

fn write<'a>(
    dir: &Path,
    files: impl Iterator<Item = &'a (&'a str, &'a str)>,
) -> Result<Written, Error> {
    let dir = dir.strip_prefix(".").unwrap_or(dir);
    let files = Vec::from_iter(files.map(|(name, text)| (dir.join(name), text)));
    if let Some((taken, _)) = files.iter().find(|(path, _)| path.exists()) {
        let remedy = "name another folder, as in `pi-eval init my-eval`";
        return Err(Error::usage(format!("{} already exists", taken.display()), remedy));
    }
    for (path, text) in &files {
        std::fs::create_dir_all(path.parent().unwrap_or(dir))
            .and_then(|()| std::fs::File::create_new(path)?.write_all(text.as_bytes()))
            .map_err(|error| {
                Error::usage(
                    format!("cannot write {}: {error}", path.display()),
                    "name another folder",
                )
            })?;
    }
    let enter = if dir.as_os_str().is_empty() {
        String::new()
    } else {
        format!("cd {} && ", dir.display())
    };
    Ok(Written {
        files: files.iter().map(|(path, _)| path.display().to_string()).collect(),
        next: format!(
            "Next: {enter}pi-eval compare\n\
             That compares two recordings, with no key or network. Edit pi-eval.toml to use your own models."
        ),
    })
}
