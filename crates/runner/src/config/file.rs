//! Reads configs from TOML, keeping the line of each key for later errors.

use std::ops::Range;
use std::path::Path;

use pi_eval_core::file::read_text;
use pi_eval_core::secrets::names_a_secret;
use pi_eval_core::text::suggest;
use pi_eval_core::{Diagnostic, LoadError};
use serde::Deserialize;
use toml::Spanned;
use toml::de::{DeTable, DeValue, Deserializer};

use super::{Config, Origin, Settings, problem};
use crate::Error;

/// A TOML file's text, for turning spans into lines.
pub struct Source<'a> {
    /// The file, as errors name it.
    pub path: &'a Path,
    /// Its contents.
    pub text: &'a str,
}

impl Config {
    /// Reads a config file. Its stem is the config's name.
    pub fn load(path: &Path) -> Result<Self, Error> {
        let text = read_text(path)?;
        let source = Source { path, text: &text };
        let name = path.file_stem().unwrap_or_default().to_string_lossy();
        Ok(source.config(&name, source.parse()?)?)
    }
}

impl<'a> Source<'a> {
    /// The top-level table, with spans.
    pub fn parse(&self) -> Result<Spanned<DeTable<'a>>, LoadError> {
        DeTable::parse(self.text).map_err(|error| {
            self.error(error.span(), error.message(), "correct the TOML; text needs double quotes")
        })
    }

    pub(super) fn config(
        &self,
        name: &str,
        table: Spanned<DeTable<'_>>,
    ) -> Result<Config, LoadError> {
        let known = Settings::default().entries();
        let known: Vec<&str> = known.keys().map(String::as_str).collect();
        self.reject_unknown_keys(table.get_ref(), &known)?;
        let keys = table.get_ref().keys();
        let origin = Origin {
            file: Some(self.path.to_owned()),
            first_line: Some(self.line(table.span().start)),
            lines: keys
                .map(|key| (key.get_ref().to_string(), self.line(key.span().start)))
                .collect(),
            ..Origin::default()
        };
        if !origin.lines.contains_key("backend") {
            let remedy = "add a line such as backend = \"openai\"";
            return Err(self.error(Some(table.span()), "`backend` is missing", remedy));
        }
        let settings = Settings::deserialize(Deserializer::from(table)).map_err(|error| {
            let remedy = match error.message().ends_with("expected a sequence") {
                true => "write it as a list, in square brackets",
                false => "correct the value; docs/configs.md describes each key",
            };
            self.error(error.span(), error.message(), remedy)
        })?;
        Ok(Config { name: name.to_owned(), settings, origin })
    }

    /// Lists every key that is not `known`, each with a suggestion.
    pub fn reject_unknown_keys(&self, table: &DeTable, known: &[&str]) -> Result<(), LoadError> {
        let mut problems: Vec<Diagnostic> = table
            .keys()
            .filter(|key| !known.contains(&key.get_ref().as_ref()))
            .map(|key| {
                let typed = key.get_ref();
                let remedy = match suggest(typed, known.iter().copied()) {
                    _ if names_a_secret(typed) => {
                        "keep keys out of files: name the variable that holds it in `api_key_env`"
                            .to_owned()
                    }
                    Some(meant) => format!("did you mean `{meant}`?"),
                    None => format!("use one of: {}", known.join(", ")),
                };
                self.problem(Some(key.span()), &format!("unknown key `{typed}`"), &remedy)
            })
            .collect();
        problems.sort_by_key(|problem| problem.line);
        if problems.is_empty() { Ok(()) } else { Err(LoadError { problems }) }
    }

    pub(super) fn text_of(&self, key: &str, value: &Spanned<DeValue>) -> Result<String, LoadError> {
        value.get_ref().as_str().map(str::to_owned).ok_or_else(|| {
            self.error(Some(value.span()), &format!("`{key}` must be text"), "put it in quotes")
        })
    }

    /// An error at the line where `span` begins.
    pub fn error(&self, span: Option<Range<usize>>, message: &str, remedy: &str) -> LoadError {
        LoadError { problems: vec![self.problem(span, message, remedy)] }
    }

    fn problem(&self, span: Option<Range<usize>>, message: &str, remedy: &str) -> Diagnostic {
        let line = span.map(|span| self.line(span.start));
        problem(&self.path.display().to_string(), line, message, remedy)
    }

    fn line(&self, offset: usize) -> usize {
        1 + self.text.bytes().take(offset).filter(|&byte| byte == b'\n').count()
    }
}
