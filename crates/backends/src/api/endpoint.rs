//! Where requests go, and which key may go with them.

use std::sync::OnceLock;

use pi_eval_config::Config;
use pi_eval_core::Error;
use reqwest::Url;

use super::provider::{PROVIDERS, Provider};
use super::settings::Api;
use crate::Failure;
use crate::address::{is_loopback, key_env, parse_url, read_key};
use crate::api::provider::Dialect;

/// Routes that people paste along with the address.
const ROUTES: [&str; 4] = ["/chat/completions", "/responses", "/messages", "/models"];

/// Marks an address of Vertex AI, which has its version further up.
pub(super) const VERTEX_PATH: &str = "/publishers/";

pub(super) struct Endpoint {
    base: Url,
    /// What the address may mean instead, where it was written with no version.
    second_reading: Option<Url>,
    answered_at: OnceLock<Url>,
    /// The profile that the config names, or that its address implies.
    pub provider: Option<&'static Provider>,
    key_envs: Vec<String>,
}

impl Endpoint {
    pub fn new(config: &Config<Api>) -> Result<Self, Error> {
        let settings = &config.settings;
        let named = settings.provider.as_deref().map(|name| profile(config, name)).transpose()?;
        let home = named.or_else(|| PROVIDERS.iter().find(|p| p.is_first_party(settings.dialect)));
        let written = settings.base_url.as_deref().or(home.map(|provider| provider.base_url));
        let written = parse_url(config, "base_url", written.unwrap_or_default())?;
        let vendor = Provider::hosted_at(&written);
        let usual = vendor.into_iter().flat_map(|vendor| vendor.key_envs);
        let key_envs = match key_env(config, settings.api_key_env.as_deref())? {
            Some(name) => vec![name],
            None => usual.map(|name| (*name).to_owned()).collect(),
        };
        let (base, second_reading) = readings(&written, settings.dialect);
        let provider = named.or(vendor);
        Ok(Self { base, second_reading, answered_at: OnceLock::new(), provider, key_envs })
    }

    /// The address of a route, which may have a query. `../` reaches the server's own routes.
    pub fn url(&self, route: &str) -> Url {
        below(self.answered_at.get().unwrap_or(&self.base), route)
    }

    /// The base to try when the first has no such route, until one of them has answered.
    pub fn second_reading(&self) -> Option<&Url> {
        self.second_reading.as_ref().filter(|_| self.answered_at.get().is_none())
    }

    /// Keeps to this base from now on.
    pub fn settle_on(&self, base: &Url) {
        self.answered_at.get_or_init(|| base.clone());
    }

    /// One spelling for each address, so that two spellings are not taken for two servers.
    pub fn canonical(&self) -> String {
        one_spelling(self.base.as_str())
    }

    pub fn origin(&self) -> String {
        one_spelling(&self.base.origin().ascii_serialization())
    }

    pub fn is_local(&self) -> bool {
        is_loopback(&self.base)
    }

    pub fn base(&self) -> &Url {
        &self.base
    }

    /// The hosted service that the config names, or that its address implies.
    pub fn vendor(&self) -> Option<&'static Provider> {
        self.provider.filter(|provider| provider.is_hosted())
    }

    /// Read only when a call is made, so that stored replies can be used without it.
    pub fn key(&self) -> Result<Option<String>, Failure> {
        let keys = self.key_envs.iter().map(|name| read_key(name));
        keys.reduce(|first, next| first.or_else(|unset| next.or(Err(unset)))).transpose()
    }
}

fn one_spelling(address: &str) -> String {
    address.trim_end_matches('/').replacen("://localhost", "://127.0.0.1", 1)
}

pub(super) fn below(base: &Url, route: &str) -> Url {
    let (path, query) = route.split_once('?').unwrap_or((route, ""));
    let mut url = base.clone();
    url.set_path(&format!("{}/{path}", base.path().trim_end_matches('/')));
    for (name, value) in query.split('&').filter_map(|pair| pair.split_once('=')) {
        url.query_pairs_mut().append_pair(name, value);
    }
    url
}

/// OpenAI's SDK takes an address with the version in it, and the others' take one without.
fn readings(written: &Url, dialect: Dialect) -> (Url, Option<Url>) {
    let path = written.path().trim_end_matches('/');
    let path = ROUTES.iter().find_map(|route| path.strip_suffix(route)).unwrap_or(path);
    let with = |version: &str| {
        let mut url = written.clone();
        url.set_path(&format!("{path}{version}"));
        url
    };
    let last = path.rsplit('/').next().unwrap_or_default();
    match dialect {
        _ if matches!(last.as_bytes(), [b'v', b'0'..=b'9', ..]) || path.contains(VERTEX_PATH) => {
            (with(""), None)
        }
        // Some of Gemini's models exist only in the beta version.
        Dialect::Gemini => (with("/v1"), Some(with("/v1beta"))),
        _ if dialect == Dialect::Anthropic || path.is_empty() => (with("/v1"), Some(with(""))),
        _ => (with(""), Some(with("/v1"))),
    }
}

fn profile(config: &Config<Api>, name: &str) -> Result<&'static Provider, Error> {
    Provider::named(name).ok_or_else(|| {
        let names: Vec<_> = PROVIDERS.iter().map(|provider| provider.name).collect();
        let remedy = format!("use one of {}, or leave it out and set `base_url`", names.join(", "));
        config.invalid("provider", format!("unknown provider `{name}`"), remedy)
    })
}
