//! What the APIs have in common: a request shape and a decoder for each.

use std::borrow::Cow;

use pi_eval_core::{Reply, Spoken, ToolCall, ToolResult, ToolUse, Usage};
use reqwest::RequestBuilder;
use reqwest::header::{HeaderName, HeaderValue};
use serde::Deserialize;
use serde_json::Value;

use super::errors;
use super::plan::Plan;
use super::provider::Provider;
use super::transport::EventSink;
use crate::{Failure, FailureKind, Request, Step};

/// The budget that is sent as a negative control.
pub(super) const NONSENSE_BUDGET: i64 = -7;

/// One API's way of asking and answering.
pub(super) trait Wire: Send + Sync {
    /// The route of a call, below the base address.
    fn route(&self, plan: &Plan) -> String;

    fn body(&self, plan: &Plan, provider: &Provider, request: &Request) -> Value;

    fn decoder(&self) -> Box<dyn Decoder>;

    /// Adds the key and the other headers that every request needs.
    fn authorize(&self, request: RequestBuilder, _: &Plan, key: Option<String>) -> RequestBuilder {
        match key {
            Some(key) => request.bearer_auth(key),
            None => request,
        }
    }
}

/// Builds one reply from its events.
pub(super) trait Decoder: EventSink {
    /// The reply, unless the stream was cut or ended for a reason that cannot be scored.
    fn finish(self: Box<Self>) -> Result<Reply, Failure>;

    /// The turn as it must be sent back, given all its `events` and the `step` that it is.
    fn spoken(&self, events: &[Value], step: usize) -> Spoken;
}

/// What has followed the prompt, given the API's forms for a turn's results and for the user's words.
pub(super) fn steps(
    request: &Request,
    results: fn(&[ToolResult]) -> Vec<Value>,
    user: fn(&str) -> Value,
) -> impl Iterator<Item = Value> {
    request.steps.iter().flat_map(move |step| match step {
        Step::Said(_, spoken) => spoken.native.clone(),
        Step::Results(all) => results(all),
        Step::Followup(text) => vec![user(text)],
    })
}

/// The text in a field, or none.
pub(super) fn text_at(value: &Value, field: &str) -> String {
    value[field].as_str().unwrap_or_default().to_owned()
}

/// Adds a streamed piece to a text field.
pub(super) fn append(field: &mut Value, piece: &str) {
    match field {
        Value::String(text) => text.push_str(piece),
        other => *other = piece.into(),
    }
}

/// The same as [`tool_call`], with its id.
pub(super) fn tool_use(id: String, name: String, arguments: &str) -> ToolUse {
    let ToolCall { name, arguments, .. } = tool_call(name, arguments);
    ToolUse { id, name, arguments }
}

/// Text that every event repeats, and that is not worth copying each time.
#[derive(Deserialize)]
pub(super) struct Borrowed<'a>(#[serde(borrow)] pub Cow<'a, str>);

/// Keeps the last value that was not empty.
pub(super) fn keep_last(kept: &mut Option<String>, seen: Option<Borrowed>) {
    if let Some(Borrowed(seen)) = seen
        && !seen.is_empty()
        && kept.as_deref() != Some(&seen)
    {
        *kept = Some(seen.into_owned());
    }
}

pub(super) fn parse<'a, T: Deserialize<'a>>(data: &'a str) -> Result<T, Failure> {
    serde_json::from_str(data).map_err(|error| errors::malformed(data, &error))
}

/// Sets a field, unless there is no value for it.
pub(super) fn set(body: &mut Value, field: &str, value: Option<impl Into<Value>>) {
    if let Some(value) = value {
        body[field] = value.into();
    }
}

/// Adds a key in a header of the API's own. A value that no header can hold fails when it is sent.
pub(super) fn with_key(
    request: RequestBuilder,
    name: &'static str,
    key: Option<String>,
) -> RequestBuilder {
    let Some(key) = key else { return request };
    match HeaderValue::try_from(&key) {
        Ok(mut value) => {
            value.set_sensitive(true);
            request.header(HeaderName::from_static(name), value)
        }
        Err(_) => request.header(name, key),
    }
}

/// Counts in a cut stream are not final, so its cost is unknown.
pub(super) fn cut_stream() -> Failure {
    Failure::new(FailureKind::Transient, "the stream ended before the reply did").billed(None)
}

/// A reply that ended for a reason that is not known to mean finished, cut short or withheld.
pub(super) fn bad_stop(kind: FailureKind, reason: &str, usage: Option<Usage>) -> Failure {
    let reason = crate::failure::excerpt(reason);
    Failure::new(kind, format!("the reply ended with `{reason}`, which cannot be scored"))
        .billed(usage)
}

/// A call whose arguments came as JSON text, which a model can get wrong.
pub(super) fn tool_call(name: String, arguments: &str) -> ToolCall {
    match serde_json::from_str(if arguments.trim().is_empty() { "{}" } else { arguments }) {
        Ok(arguments) => ToolCall { name, arguments, error: None },
        Err(error) => {
            let error = Some(format!("the arguments are not JSON: {error}"));
            ToolCall { name, arguments: arguments.into(), error }
        }
    }
}

/// A number of tokens. Some servers write it as a float, and some even count fractions.
#[derive(Clone, Copy, Deserialize)]
#[serde(from = "f64")]
pub(super) struct Count(pub u64);

impl From<f64> for Count {
    fn from(count: f64) -> Self {
        Self(count.round() as u64)
    }
}

/// The token counts of both OpenAI APIs, in which the input includes what was cached.
#[derive(Deserialize)]
pub(super) struct OpenaiUsage {
    prompt_tokens: Option<Count>,
    input_tokens: Option<Count>,
    completion_tokens: Option<Count>,
    output_tokens: Option<Count>,
    total_tokens: Option<Count>,
    prompt_tokens_details: Option<InputDetails>,
    input_tokens_details: Option<InputDetails>,
    completion_tokens_details: Option<OutputDetails>,
    output_tokens_details: Option<OutputDetails>,
    /// DeepSeek's name for `cached_tokens`.
    prompt_cache_hit_tokens: Option<Count>,
    /// OpenRouter's charge. Other servers use the name for other shapes.
    #[serde(default)]
    cost: Value,
    #[serde(default)]
    cost_details: Value,
    is_byok: Option<bool>,
}

#[derive(Deserialize, Default)]
struct InputDetails {
    cached_tokens: Option<Count>,
    cache_write_tokens: Option<Count>,
    #[serde(default)]
    cache_write_tokens_details: Value,
}

#[derive(Deserialize)]
struct OutputDetails {
    reasoning_tokens: Option<Count>,
}

impl OpenaiUsage {
    /// Adds the counts and the cost to a reply.
    pub fn apply(self, reply: &mut Reply) {
        reply.cost_usd = self.charge().or(reply.cost_usd);
        reply.usage = self.counts().or(reply.usage);
    }

    /// With the user's own upstream key, the gateway's charge is only its fee.
    fn charge(&self) -> Option<rust_decimal::Decimal> {
        let usd = |value: &Value| {
            let usd = <rust_decimal::Decimal as Deserialize>::deserialize(value).ok()?;
            (usd.is_sign_positive() && usd < 1_000_000.into()).then_some(usd)
        };
        let fee = self.cost.is_number().then(|| usd(&self.cost))??;
        match self.is_byok {
            Some(true) => Some(fee + usd(&self.cost_details["upstream_inference_cost"])?),
            _ => Some(fee),
        }
    }

    fn counts(self) -> Option<Usage> {
        let input = self.prompt_tokens.or(self.input_tokens)?.0;
        let output = self.completion_tokens.or(self.output_tokens)?.0;
        let details = self.prompt_tokens_details.or(self.input_tokens_details).unwrap_or_default();
        let cache_read =
            details.cached_tokens.or(self.prompt_cache_hit_tokens).map_or(0, |it| it.0);
        let written = details.cache_write_tokens.map_or(0, |it| it.0);
        let long = details.cache_write_tokens_details["ttl_12h_tokens"].as_u64().unwrap_or(0);
        let reasoning = self.completion_tokens_details.or(self.output_tokens_details);
        let reasoning = reasoning.and_then(|details| Some(details.reasoning_tokens?.0));
        // Some compatible servers leave reasoning out of the output, but not out of the total. Others
        // do that with cached input, and rounding can add a token.
        let total = self.total_tokens.map_or(0, |it| it.0);
        let left_out = Some(total.saturating_sub(input).saturating_sub(output)).filter(|rest| {
            Some(*rest) == reasoning || *rest > 1 && *rest != cache_read.saturating_add(written)
        });
        Some(Usage {
            input: input.saturating_sub(cache_read).saturating_sub(written),
            cache_read,
            cache_write: written.saturating_sub(long),
            cache_write_long: long,
            output: output.saturating_add(left_out.unwrap_or(0)),
            reasoning: reasoning.max(left_out),
        })
    }
}
