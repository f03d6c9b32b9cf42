//! The user's own application, reached as a program or over HTTP.

mod answer;
mod command;
mod http;
mod template;

use serde_json::{Map, Value, json};

pub(super) use self::command::Command;
pub(super) use self::http::Http;
pub(crate) use self::http::body as request_body;
use crate::call::Caller;
use crate::config::Settings;
use crate::preflight::{Attestation, Check, Label, Probe};
use crate::{Error, Request};

/// The settings that are handed to an application, for it to act on.
const HANDED_KEYS: [&str; 5] = ["model", "thinking", "temperature", "seed", "max_tokens"];

/// Whether a `request` gets a value for this placeholder from the config or the task itself.
pub(crate) fn fills(name: &str) -> bool {
    HANDED_KEYS.contains(&name) || ["prompt", "system", "messages", "tools", "rep"].contains(&name)
}

/// Each of [`HANDED_KEYS`] as it stands for this call, null where it is unset.
fn handed_settings(settings: &Settings, request: &Request) -> Map<String, Value> {
    let values = [
        json!(settings.model),
        json!(settings.thinking),
        json!(settings.temperature),
        json!(request.seed(settings.seed)),
        json!(settings.max_tokens),
    ];
    HANDED_KEYS.into_iter().map(str::to_owned).zip(values).collect()
}

/// Probes an application whose replies can carry evidence, if the config claims anything.
async fn attest(caller: &Caller) -> Result<Attestation, Error> {
    let label = caller.label();
    if label.model.is_none() && label.thinking.is_none() && label.tools.is_none() {
        return Ok(Attestation::default());
    }
    let mut checks = Probe::default().attest(caller).await?.checks;
    checks.retain(|check| check.setting != "tools" || label.tools.is_some());
    if let Some(tools) = &label.tools
        && checks.iter().all(|check| check.setting != "tools")
    {
        let why = "an application's replies do not list its tools";
        checks.push(Check::unverified("tools", Label::list(tools), why));
    }
    // What an application does with a setting cannot be seen, so none is taken to be lost.
    Ok(Attestation { checks, ..Attestation::default() })
}
