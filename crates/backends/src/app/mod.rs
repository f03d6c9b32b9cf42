//! The user's own application, reached as a program or over HTTP.

mod answer;
mod command;
mod function;
mod http;
mod template;

use pi_eval_config::identity::entries;
use pi_eval_config::keys::{Claims, Sampling};
use pi_eval_config::{Config, Label};
use pi_eval_core::evidence::{Attestation, Check, Evidence, Resolved};
use pi_eval_core::{Error, Reply};
use serde_json::{Map, Value, json};

pub(crate) use self::command::Command;
pub use self::command::{CommandSettings, Protocol};
pub use self::function::{Answering, Function, Reads};
pub(crate) use self::http::{Http, body as request_body};
pub use self::http::{HttpSettings, ReplyPaths};
use crate::{Caller, FailureKind, Probe, Request};

/// Whether a `request` gets a value for this placeholder from the config or the task itself.
pub fn fills(name: &str) -> bool {
    handed(&Claims::default(), &Sampling::default(), &Request::default()).contains_key(name)
        || ["prompt", "system", "messages", "tools", "image", "images", "rep"].contains(&name)
}

/// The settings that an application is handed to act on, null where they are unset.
fn handed(claims: &Claims, sampling: &Sampling, request: &Request) -> Map<String, Value> {
    let mut handed = entries(&Sampling { seed: request.seed(sampling.seed), ..sampling.clone() });
    handed.insert("model".to_owned(), json!(claims.model));
    handed.insert("thinking".to_owned(), json!(claims.thinking));
    handed
}

/// The identity of an application that is handed only the settings that are `sent`. Any other claim
/// shapes no reply, and any other sampling setting is refused.
fn identity<S: serde::Serialize + schemars::JsonSchema>(
    config: &Config<S>,
    sent: impl Fn(&str) -> bool,
) -> Result<Resolved, Error> {
    let (mut identity, sampling) = (config.identity(), entries(&Sampling::default()));
    let all = handed(&Claims::default(), &Sampling::default(), &Request::default());
    for key in all.keys().filter(|key| !sent(key)) {
        if let Some(value) = identity.remove(key).filter(|_| sampling.contains_key(key)) {
            return Err(config.unsendable(key, &value));
        }
    }
    Ok(identity)
}

/// Probes an application whose replies can carry evidence, if the config claims anything.
async fn attest(caller: &Caller) -> Result<Attestation, Error> {
    let label = caller.label();
    let claims = label.model.is_some() || label.thinking.is_some() || label.tools.is_some();
    let mut checks =
        if claims { Probe::default().attest(caller).await?.checks } else { Vec::new() };
    if let Some(request) = caller.request_with_images()? {
        checks.push(try_images(caller, request).await?);
    }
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

/// Asks one task with its pictures and without. An application may be made for one kind of picture,
/// so a test picture would show nothing.
async fn try_images(caller: &Caller, request: Request) -> Result<Check, Error> {
    let (setting, asked) = ("images", "sent with the tasks");
    let with = match caller.control(&request).await? {
        Ok(reply) => reply,
        Err(failure) if failure.kind == FailureKind::Rejected => {
            let (found, remedy) = (
                crate::failure::excerpt(&failure.message),
                "have it read pictures as docs/conversations.md describes",
            );
            return Ok(Check::mismatch(setting, asked, found, remedy));
        }
        Err(failure) => return Err(caller.give_up(&failure)),
    };
    let passed = |evidence, found: &str| Ok(Check::passed(setting, asked, evidence, found));
    let Ok(without) = caller.control(&Request { images: Vec::new(), ..request }).await? else {
        return passed(Evidence::Accepted, "it fails without them");
    };
    let input = |reply: &Reply| reply.usage.map(|usage| usage.total_input());
    match input(&with).zip(input(&without)) {
        Some((with, without)) if with > without => {
            passed(Evidence::Observed, &format!("a task's add {} input tokens", with - without))
        }
        _ if (&with.text, &with.tool_calls) != (&without.text, &without.tool_calls) => {
            passed(Evidence::Sent, "a task gets another reply without them")
        }
        _ => Ok(Check::unverified(setting, asked, "a task gets the same reply without them")),
    }
}
