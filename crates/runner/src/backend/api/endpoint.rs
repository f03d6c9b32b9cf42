//! Where requests go, and which key may go with them.

use reqwest::Url;

use super::provider::{PROVIDERS, Provider};
use crate::Error;
use crate::backend::{Failure, FailureKind};
use crate::config::Config;
use crate::secrets::looks_secret;

pub(super) struct Endpoint {
    base: Url,
    /// The profile that the config names, or that its address implies.
    pub provider: Option<&'static Provider>,
    key_env: Option<String>,
}

impl Endpoint {
    pub fn new(config: &Config) -> Result<Self, Error> {
        let settings = &config.settings;
        let named = settings.provider.as_deref().map(|name| profile(config, name)).transpose()?;
        let home = named.or_else(|| PROVIDERS.iter().find(|p| p.backend == settings.backend));
        let written = settings.base_url.as_deref().or(home.map(|provider| provider.base_url));
        let base = parse_url(config, "base_url", written.unwrap_or_default())?;
        let vendor = PROVIDERS.iter().find(|provider| {
            provider.key_env.is_some()
                && Url::parse(provider.base_url).is_ok_and(|own| own.origin() == base.origin())
        });
        let default_key = vendor.and_then(|vendor| vendor.key_env).map(str::to_owned);
        Ok(Self { base, provider: named.or(vendor), key_env: key_env(config)?.or(default_key) })
    }

    /// The address of a route below the base. `../` reaches the server's own routes.
    pub fn url(&self, route: &str) -> Url {
        let mut url = self.base.clone();
        url.set_path(&format!("{}/{route}", self.base.path().trim_end_matches('/')));
        url
    }

    /// One spelling for each address, so that two spellings are not taken for two servers.
    pub fn canonical(&self) -> String {
        self.base.as_str().trim_end_matches('/').replacen("://localhost", "://127.0.0.1", 1)
    }

    pub fn base(&self) -> &Url {
        &self.base
    }

    /// Whether this is a hosted service with a profile, not a server of the user's own.
    pub fn is_vendor(&self) -> bool {
        self.provider.is_some_and(|provider| provider.key_env.is_some())
    }

    /// Read only when a call is made, so that stored replies can be used without it.
    pub fn key(&self) -> Result<Option<String>, Failure> {
        self.key_env.as_deref().map(read_key).transpose()
    }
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
pub(crate) fn key_env(config: &Config) -> Result<Option<String>, Error> {
    let is_name = |name: &String| {
        let spelt_like_one = |c: char| c.is_ascii_uppercase() || c.is_ascii_digit() || c == '_';
        !name.is_empty() && (name.chars().all(spelt_like_one) || std::env::var_os(name).is_some())
    };
    match &config.settings.api_key_env {
        Some(name) if !is_name(name) => Err(config.invalid(
            "api_key_env",
            "`api_key_env` does not name an environment variable",
            "put the key in a variable, and give that variable's name here, such as \"MY_API_KEY\"",
        )),
        name => Ok(name.clone()),
    }
}

/// Reads an address that is safe to store and print.
pub(crate) fn parse_url(config: &Config, key: &str, written: &str) -> Result<Url, Error> {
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
    let in_query = url.query_pairs().any(|(name, _)| looks_secret(&name));
    if in_query || url.password().is_some() || !url.username().is_empty() {
        let remedy = "take it out, and name the variable that holds it in `api_key_env`";
        return Err(config.invalid(key, format!("`{key}` holds a key or a password"), remedy));
    }
    Ok(url)
}

fn profile(config: &Config, name: &str) -> Result<&'static Provider, Error> {
    Provider::named(name).ok_or_else(|| {
        let names: Vec<_> = PROVIDERS.iter().map(|provider| provider.name).collect();
        let remedy = format!("use one of {}, or leave it out and set `base_url`", names.join(", "));
        config.invalid("provider", format!("unknown provider `{name}`"), remedy)
    })
}
