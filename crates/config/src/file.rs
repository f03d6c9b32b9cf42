//! TOML files, with the line of each key for errors.

use std::ops::Range;
use std::path::Path;

use pi_eval_core::secrets::names_a_secret;
use pi_eval_core::text::suggest;
use pi_eval_core::{Diagnostic, LoadError};
use toml::Spanned;
use toml::de::{DeTable, DeValue};

/// The name of a project file.
pub const PROJECT_FILE: &str = "pi-eval.toml";

/// A TOML file's text, for turning spans into lines.
pub struct TomlSource<'a> {
    /// The file, as errors name it.
    pub path: &'a Path,
    /// Its contents.
    pub text: &'a str,
}

impl<'a> TomlSource<'a> {
    /// The top-level table, with spans.
    pub fn parse(&self) -> Result<Spanned<DeTable<'a>>, LoadError> {
        DeTable::parse(self.text).map_err(|error| {
            self.error(error.span(), error.message(), "correct the TOML; text needs double quotes")
        })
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

    pub(crate) fn text_of(&self, key: &str, value: &Spanned<DeValue>) -> Result<String, LoadError> {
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
        Diagnostic {
            line,
            ..Diagnostic::new("config", message, remedy).in_file(self.path.display())
        }
    }

    pub(crate) fn line(&self, offset: usize) -> usize {
        1 + self.text.bytes().take(offset).filter(|&byte| byte == b'\n').count()
    }
}
