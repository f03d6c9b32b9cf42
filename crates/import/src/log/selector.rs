//! `#KEY=VALUE`: which part of a log is meant.

use pi_eval_core::Diagnostic;
use pi_eval_core::text::truncate;

use crate::problem::problem;

const LISTED: usize = 30;
const SHOWN_CHARS: usize = 70;

#[derive(Debug, Clone)]
pub(super) struct Selector(Vec<(String, String)>);

impl Selector {
    pub fn new(written: &str) -> Self {
        let pair = |part: &str| {
            let (key, value) = part.split_once('=').unwrap_or((part, ""));
            (key.to_owned(), value.to_owned())
        };
        Self(written.split('#').filter(|part| !part.is_empty()).map(pair).collect())
    }

    /// Refuses a key that means nothing for this harness, or that is given twice.
    pub fn allow(&self, keys: &[&str]) -> Result<(), Diagnostic> {
        let is_wrong = |index: usize, key: &String| {
            !keys.contains(&&**key) || self.0[..index].iter().any(|(earlier, _)| earlier == key)
        };
        let wrong = self.0.iter().enumerate().find(|(index, (key, _))| is_wrong(*index, key));
        let Some((_, (key, value))) = wrong else { return Ok(()) };
        let forms = Vec::from_iter(keys.iter().map(|key| format!("#{key}=NAME"))).join(", ");
        let remedy = if keys.is_empty() {
            "remove it".to_owned()
        } else {
            format!("use {forms}, once each")
        };
        Err(problem(format!("`#{key}={value}` selects nothing in this log"), remedy))
    }

    pub fn get(&self, key: &str) -> Option<&str> {
        self.0.iter().find(|(given, _)| given == key).map(|(_, value)| &**value)
    }

    /// The option that is selected by name or by number, or else the only one.
    pub fn pick<'a>(&self, key: &str, options: &'a [String]) -> Result<&'a String, Diagnostic> {
        let found = match (self.get(key), options) {
            (_, []) => {
                let message = format!("it has no {key} that scores tasks");
                return Err(problem(message, "add --suite to grade its replies"));
            }
            (None, [only]) => return Ok(only),
            (None, _) => format!("it has more than one {key}"),
            (Some(value), _) => {
                let numbered = || options.get(value.parse::<usize>().ok()?.checked_sub(1)?);
                match options.iter().find(|option| *option == value).or_else(numbered) {
                    Some(option) => return Ok(option),
                    None => format!("it has no {key} `{value}`, only"),
                }
            }
        };
        let shown = |(option, number): (&String, usize)| {
            format!("{number}. {}", truncate(option, SHOWN_CHARS))
        };
        let listed = Vec::from_iter(options.iter().zip(1..).take(LISTED).map(shown)).join("; ");
        let remedy =
            format!("choose one by name or number after the file's name, as in FILE#{key}=1");
        Err(problem(format!("{found}: {listed}"), remedy))
    }
}
