//! The suites that are built into the library.

use std::path::Path;

/// The folder that they seem to be in.
pub(crate) const FOLDER: &str = "<built-in>";

/// The files of workspace tasks, by their paths from the suite.
static FILES: &[(&str, &[u8])] = include!(concat!(env!("OUT_DIR"), "/files.rs"));

macro_rules! embedded {
    ($folder:literal, $name:literal) => {
        ($name, include_str!(concat!(env!("BUILT_IN_ROOT"), "/", $folder, "/", $name, ".toml")))
    };
}

const SUITES: &[(&str, &str)] = &[
    embedded!("tasks", "starter"),
    embedded!("suites", "traps"),
    embedded!("tasks", "distractors"),
    embedded!("tasks", "exclusions"),
    embedded!("tasks", "units"),
    embedded!("tasks", "dates"),
    embedded!("tasks", "premises"),
    embedded!("tasks", "formats"),
    embedded!("tasks", "injections"),
    embedded!("tasks", "tracking"),
    embedded!("tasks", "bugs"),
];

/// The names that [`Suite::load`](crate::Suite::load) takes in place of a path.
pub fn built_in_names() -> impl Iterator<Item = &'static str> {
    SUITES.iter().map(|(name, _)| *name)
}

/// The TOML text of a built-in suite.
pub(crate) fn text(name: &str) -> Option<&'static str> {
    SUITES.iter().find(|(known, _)| *known == name).map(|(_, text)| *text)
}

/// The built-in files at or below `path`, by their paths from it.
pub(crate) fn files(path: &Path) -> impl Iterator<Item = (&'static Path, &'static [u8])> {
    FILES
        .iter()
        .filter_map(move |(name, bytes)| Some((Path::new(*name).strip_prefix(path).ok()?, *bytes)))
}
