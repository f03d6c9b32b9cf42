//! Reads the errors of model APIs: which to retry, and which end the run.

use std::time::{Duration, SystemTime};

use pi_eval_core::{Outcome, Reply};
use reqwest::header::HeaderMap;
use reqwest::{StatusCode, Url};
use serde_json::Value;

use super::rate_limits;
use crate::failure::excerpt;
use crate::{Failure, FailureKind};

/// Error codes that come with a 429 although no wait will help.
const SPENT_QUOTA: [&str; 6] = [
    "insufficient_quota",
    "credit_balance_exhausted",
    "spend_limit_exceeded",
    "spend_limit_reached",
    "usage_limit_exceeded",
    "billing_error",
];

const SAID_OF_A_SPENT_QUOTA: [&str; 3] =
    ["credit balance is too low", "specified api usage limits", "free-models-per-day"];
/// Gemini and xAI answer a bad key with a 400.
const SAID_OF_A_BAD_KEY: [&str; 3] = ["api key not valid", "incorrect api key", "invalid api key"];
const SAID_OF_THE_CAP: [&str; 2] = ["output limit was reached", "token limit reached"];

/// The status that an error would have had, had it come before the stream began.
const NAMED_STATUSES: [(&str, u16); 6] = [
    ("rate_limit", 429),
    ("slow_down", 429),
    ("authentication", 401),
    ("permission", 403),
    ("invalid_request", 400),
    ("context_length", 400),
];

/// The failure for a response whose status is not success.
pub(super) fn from_response(
    url: &Url,
    status: StatusCode,
    headers: &HeaderMap,
    body: &str,
) -> Failure {
    let parsed: Value = serde_json::from_str(body).unwrap_or_default();
    // Gemini can wrap its error in a list.
    let parsed = parsed.get(0).unwrap_or(&parsed);
    let error = parsed.get("error").unwrap_or(parsed);
    let said = match status.is_redirection() {
        true => "a redirect, which is never followed".to_owned(),
        false => excerpt(message(error).unwrap_or(body)),
    };
    let header = |name| headers.get(name).and_then(|value| value.to_str().ok());
    let kind = match (kind(status.as_u16(), error, &said), header("x-should-retry")) {
        (FailureKind::Rejected, Some("true")) => FailureKind::Transient,
        (FailureKind::Transient | FailureKind::RateLimited, Some("false")) => FailureKind::Rejected,
        (kind, _) => kind,
    };
    Failure {
        status: Some(status.as_u16()),
        retry_after: wait_hint(header("retry-after-ms"), header("retry-after"))
            .or(retry_delay(error))
            .or_else(|| {
                rate_limits::wait_until_reset(headers).filter(|_| kind == FailureKind::RateLimited)
            }),
        ..Failure::new(kind, format!("{url} answered {}: {said}", status.as_u16()))
    }
}

/// The failure for an error object that arrives inside a successful response.
pub(super) fn from_event(error: &Value) -> Failure {
    let said = excerpt(message(error).unwrap_or(&error.to_string()));
    let numbered = error["code"].as_u64().and_then(|code| u16::try_from(code).ok());
    let named = || NAMED_STATUSES.iter().find(|(name, _)| has_code(error, name)).map(|pair| pair.1);
    let kind = kind(numbered.or_else(named).unwrap_or(500), error, &said);
    let failure = Failure::new(kind, format!("the server reported an error: {said}"));
    Failure { retry_after: retry_delay(error), ..failure }.billed(None)
}

/// Some servers report as an error that a reply reached its cap. That reply was cut short.
pub(super) fn unless_cap_reached(failure: Failure) -> Result<Reply, Failure> {
    let said = failure.message.to_lowercase();
    let is_the_cap = SAID_OF_THE_CAP.iter().any(|words| said.contains(words));
    if !is_the_cap || !matches!(failure.kind, FailureKind::Rejected | FailureKind::Transient) {
        return Err(failure);
    }
    let (usage, stop_reason) = (failure.usage.map(|usage| *usage), Some("length".to_owned()));
    Ok(Reply { outcome: Outcome::Truncated, usage, stop_reason, ..Reply::default() })
}

/// The failure for data that is not what the API specifies.
pub(super) fn malformed(data: &str, error: &serde_json::Error) -> Failure {
    let message = format!("the response does not follow the API ({error}): {}", excerpt(data));
    Failure::new(FailureKind::Transient, message).billed(None)
}

fn message(error: &Value) -> Option<&str> {
    error.as_str().or_else(|| error["message"].as_str())
}

fn has_code(error: &Value, part: &str) -> bool {
    let codes = [&error["type"], &error["code"], &error["details"]["error_code"]];
    let mut codes = codes.into_iter().chain(details(error).map(|detail| &detail["reason"]));
    codes.any(|code| code.as_str().is_some_and(|code| code.contains(part)))
}

/// Gemini's notes on an error.
fn details(error: &Value) -> impl Iterator<Item = &Value> {
    error["details"].as_array().into_iter().flatten()
}

fn retry_delay(error: &Value) -> Option<Duration> {
    let delay = details(error).find_map(|detail| detail["retryDelay"].as_str())?;
    wait_hint(None, delay.strip_suffix('s'))
}

fn is_spent(error: &Value, said: &str) -> bool {
    let broken = details(error).filter_map(|detail| detail["violations"].as_array()).flatten();
    let mut quotas = broken.filter_map(|violation| violation["quotaId"].as_str());
    SPENT_QUOTA.into_iter().any(|code| has_code(error, code))
        || quotas.any(|quota| quota.contains("PerDay") || quota.contains("Daily"))
        || SAID_OF_A_SPENT_QUOTA.iter().any(|words| said.contains(words))
}

fn kind(status: u16, error: &Value, said: &str) -> FailureKind {
    let said = said.to_lowercase();
    let names_model = said.contains("model");
    match status {
        // llama.cpp says so with a 500, and OpenRouter with a 404.
        404 | 500 if said.contains("image input") => FailureKind::Rejected,
        // It passes as the calls in flight end.
        _ if error["metadata"]["limit_source"] == "openrouter_in_flight_budget" => {
            FailureKind::RateLimited
        }
        _ if status == 402 || is_spent(error, &said) => FailureKind::QuotaSpent,
        _ if has_code(error, "model_not_found") => FailureKind::NoSuchModel,
        _ if has_code(error, "API_KEY_") || has_code(error, "invalid_api_key") => {
            FailureKind::Misconfigured
        }
        400 if SAID_OF_A_BAD_KEY.iter().any(|words| said.contains(words)) => {
            FailureKind::Misconfigured
        }
        404 if names_model => FailureKind::NoSuchModel,
        400 if names_model
            && (said.contains("not found") || said.contains("not a valid model")) =>
        {
            FailureKind::NoSuchModel
        }
        300..=399 | 401 | 404 | 405 => FailureKind::Misconfigured,
        429 => FailureKind::RateLimited,
        408 | 409 | 500.. => FailureKind::Transient,
        _ => FailureKind::Rejected,
    }
}

fn wait_hint(milliseconds: Option<&str>, seconds_or_date: Option<&str>) -> Option<Duration> {
    let scaled = |text: &str, unit: f64| {
        Duration::try_from_secs_f64(text.trim().parse::<f64>().ok()? * unit).ok()
    };
    let until = |text| {
        let date = httpdate::parse_http_date(text).ok()?;
        Some(date.duration_since(SystemTime::now()).unwrap_or_default())
    };
    milliseconds
        .and_then(|text| scaled(text, 0.001))
        .or_else(|| seconds_or_date.and_then(|text| scaled(text, 1.0).or_else(|| until(text))))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn kind_of(status: u16, body: &str) -> FailureKind {
        let url = Url::parse("http://127.0.0.1/v1").unwrap();
        from_response(&url, StatusCode::from_u16(status).unwrap(), &HeaderMap::new(), body).kind
    }

    #[test]
    fn a_spent_quota_is_told_from_a_rate_limit() {
        assert_eq!(kind_of(429, r#"{"error":{"code":"slow_down"}}"#), FailureKind::RateLimited);
        let spent = r#"{"error":{"type":"insufficient_quota"}}"#;
        assert_eq!(kind_of(429, spent), FailureKind::QuotaSpent);
    }

    #[test]
    fn a_missing_model_is_told_from_a_wrong_address() {
        let router = r#"{"error":{"code":400,"message":"model 'x' not found"}}"#;
        assert_eq!(kind_of(400, router), FailureKind::NoSuchModel);
        assert_eq!(kind_of(404, "<h1>Not Found</h1>"), FailureKind::Misconfigured);
    }

    #[test]
    fn wait_hints_are_read_in_every_form() {
        assert_eq!(wait_hint(Some("250"), Some("9")), Some(Duration::from_millis(250)));
        assert_eq!(wait_hint(None, Some("1.5")), Some(Duration::from_millis(1500)));
        assert_eq!(wait_hint(None, Some("Sun, 06 Nov 1994 08:49:37 GMT")), Some(Duration::ZERO));
        assert_eq!(wait_hint(Some("-1"), Some("1e999")), None);
    }
}
