//! Addresses and the names of keys, as a config gives them.

use pi_eval_config::Config;
use pi_eval_core::Error;
use pi_eval_core::secrets::{self, names_a_secret};
use reqwest::Url;

use crate::{Failure, FailureKind};

pub(crate) fn is_loopback(url: &Url) -> bool {
    matches!(url.host_str(), Some("localhost" | "127.0.0.1" | "[::1]"))
}

pub(crate) fn read_key(name: &str) -> Result<String, Failure> {
    let key = std::env::var(name).map(|key| key.trim().to_owned()).unwrap_or_default();
    if key.is_empty() {
        let message = format!("the environment variable {name}, for the API key, is not set");
        return Err(Failure::new(FailureKind::Misconfigured, message));
    }
    Ok(key)
}

/// The config's `api_key_env`, which is printed in errors and so must not be the key itself.
pub(crate) fn key_env<S>(
    config: &Config<S>,
    written: Option<&str>,
) -> Result<Option<String>, Error> {
    let is_name = |name: &String| {
        let spelt_like_one = |c: char| c.is_ascii_uppercase() || c.is_ascii_digit() || c == '_';
        !name.is_empty() && (name.chars().all(spelt_like_one) || std::env::var_os(name).is_some())
    };
    match written.map(str::to_owned) {
        Some(name) if !is_name(&name) => Err(config.invalid(
            "api_key_env",
            "`api_key_env` does not name an environment variable",
            "put the key in a variable, and give that variable's name here, such as \"MY_API_KEY\"",
        )),
        name => {
            name.iter().filter_map(|name| read_key(name).ok()).for_each(|key| secrets::learn(&key));
            Ok(name)
        }
    }
}

/// Reads an address that is safe to store and print.
pub(crate) fn parse_url<S>(config: &Config<S>, key: &str, written: &str) -> Result<Url, Error> {
    let url =
        Url::parse(written.trim()).ok().filter(|url| ["http", "https"].contains(&url.scheme()));
    let Some(url) = url else {
        let remedy = "write it in full, such as \"http://127.0.0.1:8080/v1\"";
        return Err(config.invalid(
            key,
            format!("`{key}` is not an http or https address"),
            remedy,
        ));
    };
    let in_query = url.query_pairs().any(|(name, _)| names_a_secret(&name));
    // Any other credential in it is masked wherever the address is shown.
    secrets::mask(&mut url.as_str().into());
    if in_query || url.password().is_some() || !url.username().is_empty() {
        let remedy = "take it out, and name the variable that holds it in `api_key_env`";
        return Err(config.invalid(key, format!("`{key}` holds a key or a password"), remedy));
    }
    Ok(url)
}
