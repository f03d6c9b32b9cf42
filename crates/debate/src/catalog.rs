//! Styles and personas are TOML files: built in, or the user's own.

use std::path::{Path, PathBuf};

use pi_eval_config::TomlSource;
use pi_eval_core::Error;
use pi_eval_core::file::read_text;
use pi_eval_core::text::suggest;
use serde::de::DeserializeOwned;

macro_rules! built_in {
    ($folder:literal: $($name:literal),+) => {
        &[$(($name, include_str!(concat!("../", $folder, "/", $name, ".toml")))),+]
    };
}

/// Files of one kind.
pub(crate) struct Catalog {
    kind: &'static str,
    files: &'static [(&'static str, &'static str)],
}

pub(crate) const STYLES: Catalog = Catalog {
    kind: "style",
    files: built_in!("styles": "adversarial", "panel", "socratic", "devils-advocate", "pingpong", "havruta"),
};

pub(crate) const PERSONAS: Catalog = Catalog {
    kind: "persona",
    files: built_in!("personas": "empiricist", "skeptic", "visionary", "engineer", "economist",
        "ethicist", "historian", "pragmatist", "contrarian"),
};

/// What a file must hold beyond its shape.
pub(crate) trait Validate: DeserializeOwned {
    /// The key at fault, and what it must be.
    fn fault(&self) -> Option<(&'static str, String)>;
}

impl Catalog {
    pub fn names(&self) -> impl Iterator<Item = &'static str> + Clone {
        self.files.iter().map(|(name, _)| *name)
    }

    fn text(&self, name: &str) -> Option<&'static str> {
        let name = name.replace('\'', "").replace(['_', ' '], "-");
        self.files.iter().find(|(own, _)| own.eq_ignore_ascii_case(&name)).map(|(_, text)| *text)
    }

    /// The file that `name` stands for, unless it is built in.
    pub fn file(&self, name: &str, dir: &Path) -> Option<PathBuf> {
        self.text(name).is_none().then(|| dir.join(name))
    }

    /// Reads a built-in file by its name, or another by its path from `dir`.
    pub fn load<T: Validate>(&self, name: &str, dir: &Path) -> Result<T, Error> {
        let path = dir.join(name);
        let text = match self.text(name) {
            Some(text) => text.to_owned(),
            None if path.exists() || path.extension().is_some() => read_text(&path)?,
            None => return Err(unknown(self.kind, name, self.names())),
        };
        let source = TomlSource { path: &path, text: &text };
        let table = source.parse()?.into_inner();
        let remedy = format!("compare it with a built-in {}: see `pi-eval debate show`", self.kind);
        let value: T = toml::from_str(&text)
            .map_err(|error| source.error(error.span(), error.message(), &remedy))?;
        match value.fault() {
            None => Ok(value),
            Some((key, rule)) => {
                let span = table.get(key).map(|value| value.span());
                Err(source.error(span, &format!("`{key}` {rule}"), &remedy).into())
            }
        }
    }
}

/// The file of a built-in style or persona, to copy and change.
pub fn built_in(name: &str) -> Result<&'static str, Error> {
    let text = STYLES.text(name).or_else(|| PERSONAS.text(name));
    text.ok_or_else(|| unknown("style or persona", name, STYLES.names().chain(PERSONAS.names())))
}

fn unknown(kind: &str, name: &str, known: impl Iterator<Item = &'static str> + Clone) -> Error {
    let remedy = match suggest(name, known.clone()) {
        Some(meant) => format!("did you mean `{meant}`?"),
        None => format!("use one of: {}", Vec::from_iter(known).join(", ")),
    };
    Error::usage(format!("`{name}` names no {kind}"), remedy)
}

pub(crate) const VERSION: u32 = 1;

pub(crate) fn version() -> u32 {
    VERSION
}

/// The first of these rules that does not hold.
pub(crate) fn first_broken<const N: usize>(
    rules: [(bool, &'static str, String); N],
) -> Option<(&'static str, String)> {
    rules.into_iter().find(|(holds, ..)| !holds).map(|(_, key, rule)| (key, rule))
}
