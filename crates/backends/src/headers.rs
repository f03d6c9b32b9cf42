//! Headers that a config adds to each request, with values from the environment.

use std::collections::BTreeMap;

use pi_eval_config::Config;
use pi_eval_core::Error;
use pi_eval_core::secrets::names_a_secret;
use reqwest::header::{HeaderMap, HeaderName, HeaderValue};

use crate::address::read_key;
use crate::{Failure, FailureKind};

/// With `${NAME}` in place of each variable.
pub(super) struct Headers(Vec<(HeaderName, String)>);

impl Headers {
    /// The config's `headers`, after a bearer token from the variable `key_env`.
    pub fn of<S>(
        config: &Config<S>,
        written: Option<&BTreeMap<String, String>>,
        key_env: Option<String>,
    ) -> Result<Self, Error> {
        let bearer = key_env.map(|name| ("authorization".into(), format!("Bearer ${{{name}}}")));
        let written = written.cloned().into_iter().flatten();
        let header = |(name, value): (String, String)| {
            let name = HeaderName::try_from(&name).map_err(|_| {
                let message = format!("`{name}` is not a header's name");
                config.invalid("headers", message, "use letters, digits and hyphens")
            })?;
            if names_a_secret(name.as_str()) && split_at_variable(&value).is_none() {
                let remedy =
                    "put it in an environment variable, and write \"${NAME}\" in its place";
                return Err(config.invalid("headers", format!("`{name}` holds a secret"), remedy));
            }
            Ok((name, value))
        };
        bearer.into_iter().chain(written).map(header).collect::<Result<_, _>>().map(Self)
    }

    /// Whether one of them logs in.
    pub fn has_a_key(&self) -> bool {
        self.0.iter().any(|(name, _)| names_a_secret(name.as_str()))
    }

    /// Filled in only when a call is made, so that stored replies can be used without the variables.
    pub fn filled(&self) -> Result<HeaderMap, Failure> {
        let mut headers = HeaderMap::new();
        for (name, written) in &self.0 {
            let (mut filled, mut rest) = (String::new(), written.as_str());
            while let Some((before, variable, after)) = split_at_variable(rest) {
                let unset = |_| {
                    let message = format!(
                        "the environment variable {variable}, for the header {name}, is not set"
                    );
                    Failure::new(FailureKind::Misconfigured, message)
                };
                filled.extend([before, &read_key(variable).map_err(unset)?]);
                rest = after;
            }
            let value = HeaderValue::try_from(filled + rest).map_err(|_| {
                let message = format!("the header {name} has a character that cannot be sent");
                Failure::new(FailureKind::Misconfigured, message)
            })?;
            headers.insert(name, value);
        }
        Ok(headers)
    }
}

/// The text before the first `${NAME}`, the name, and the text after it.
pub(super) fn split_at_variable(text: &str) -> Option<(&str, &str, &str)> {
    let (before, rest) = text.split_once("${")?;
    let (name, after) = rest.split_once('}')?;
    Some((before, name, after))
}
