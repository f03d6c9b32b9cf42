//! Reads what the runtimes print: lines of JSON, and errors in their own words.

use rust_decimal::Decimal;
use serde_json::Value;

use crate::failure::excerpt;
use crate::{Failure, FailureKind};

const SPENT: [&str; 6] = [
    "insufficient_quota",
    "credit balance",
    "usage limit",
    "hit your limit",
    "daily quota",
    "quota exceeded. check your plan",
];
const NO_LOGIN: [&str; 6] =
    ["not logged in", "/login", "api key", "authenticat", "auth method", "sign in again"];
const UNREACHABLE: [&str; 6] = [
    "econnrefused",
    "connection refused",
    "unable to connect",
    "enotfound",
    "fetch failed",
    "error sending request",
];
const PASSING: [&str; 9] = [
    "connection",
    "stream",
    "socket",
    "terminated",
    "timed out",
    "overloaded",
    "high demand",
    "at capacity",
    "server error",
];

/// The lines of `text` that are JSON. Runtimes print notices among them.
pub(super) fn parse(text: &str) -> Vec<Value> {
    text.lines().filter_map(|line| serde_json::from_str(line).ok()).collect()
}

/// The objects in `items` whose `type` is `kind`.
pub(super) fn of_type<'a>(
    items: impl IntoIterator<Item = &'a Value>,
    kind: &'a str,
) -> impl Iterator<Item = &'a Value> {
    items.into_iter().filter(move |item| item["type"] == kind)
}

/// The items of a JSON array; none for any other value.
pub(super) fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// A JSON string's text; empty for any other value.
pub(super) fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// The text blocks of a message's content, joined.
pub(super) fn said(content: &Value) -> String {
    of_type(items(content), "text").map(|block| text(&block["text"])).collect()
}

/// What a message or a tool's result holds: a text, or blocks. One that is no text is only named.
pub(super) fn shown(content: &Value) -> String {
    let block = |it: &Value| match it["text"].as_str() {
        Some(said) => said.to_owned(),
        None => format!("[{}]", it["type"].as_str().unwrap_or("data")),
    };
    let blocks = || Vec::from_iter(items(content).iter().map(block)).join("\n");
    content.as_str().map_or_else(blocks, str::to_owned)
}

/// The strings in a JSON array.
pub(super) fn names(value: &Value) -> Option<Vec<String>> {
    Some(value.as_array()?.iter().map(|name| text(name).to_owned()).collect())
}

pub(super) fn count(value: &Value) -> u64 {
    value.as_u64().unwrap_or(0)
}

/// A cost that was worked out in floating point. Runtimes write 0 when they have no price.
pub(super) fn dollars(cost: f64) -> Option<Decimal> {
    Decimal::try_from(cost).ok().map(|cost| cost.round_dp(12)).filter(|cost| *cost > Decimal::ZERO)
}

/// The failure for an error that a runtime reports, with the server's HTTP status if it is known.
pub(super) fn failure(status: Option<u64>, message: &str) -> Failure {
    let said = message.to_lowercase();
    let says = |words: &[&str]| words.iter().any(|word| said.contains(word));
    let status = status.and_then(|status| u16::try_from(status).ok()).filter(|s| *s >= 300);
    let kind = match status {
        _ if status == Some(402) || says(&SPENT) => FailureKind::QuotaSpent,
        _ if says(&["model_not_found"]) => FailureKind::NoSuchModel,
        Some(404) if says(&["model"]) => FailureKind::NoSuchModel,
        Some(300..=399 | 401 | 404 | 405) => FailureKind::Misconfigured,
        Some(429) => FailureKind::RateLimited,
        Some(408 | 409 | 500..) => FailureKind::Transient,
        _ if says(&NO_LOGIN) => FailureKind::Misconfigured,
        Some(_) => FailureKind::Rejected,
        None if says(&["invalid_request"]) => FailureKind::Rejected,
        None if says(&UNREACHABLE) => FailureKind::Unreachable,
        None if says(&PASSING) => FailureKind::Transient,
        None => FailureKind::Rejected,
    };
    let maybe_billed = status.is_none() && kind == FailureKind::Transient;
    Failure { status, maybe_billed, ..Failure::new(kind, excerpt(message)) }
}
