//! The rate limits that vendors state in their headers.

use std::time::Duration;

use jiff::{SignedDuration, Timestamp};
use reqwest::header::{DATE, HeaderMap};

use crate::{Bucket, Unit};

/// For each unit, the headers with its size, what is left of it, and when it is full.
macro_rules! headers {
    ($unit:ident, $before:literal, $after:literal) => {
        (
            Unit::$unit,
            [
                concat!($before, "limit", $after),
                concat!($before, "remaining", $after),
                concat!($before, "reset", $after),
            ],
        )
    };
}

const HEADERS: [(Unit, [&str; 3]); 6] = [
    headers!(Requests, "x-ratelimit-", "-requests"),
    headers!(Tokens, "x-ratelimit-", "-tokens"),
    headers!(Requests, "anthropic-ratelimit-requests-", ""),
    headers!(Tokens, "anthropic-ratelimit-tokens-", ""),
    headers!(InputTokens, "anthropic-ratelimit-input-tokens-", ""),
    headers!(OutputTokens, "anthropic-ratelimit-output-tokens-", ""),
];

pub(super) fn buckets(headers: &HeaderMap) -> Vec<Bucket> {
    let bucket = |&(unit, [size, left, reset]): &(Unit, [&str; 3])| {
        let count = |name| Some(text(headers, name)?.parse::<u64>().ok()? as f64);
        let (left, size) = (count(left)?, count(size)?);
        Some(Bucket { unit, size, left, full_in: time_to(text(headers, reset)?, headers)? })
    };
    HEADERS.iter().filter_map(bucket).collect()
}

/// OpenRouter's refusals give the end of the wait, in milliseconds since 1970.
pub(super) fn wait_until_reset(headers: &HeaderMap) -> Option<Duration> {
    let reset = Timestamp::from_millisecond(text(headers, "x-ratelimit-reset")?.parse().ok()?);
    Some(from_now(reset.ok()?, headers)).filter(|wait| !wait.is_zero())
}

fn text<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    Some(headers.get(name)?.to_str().ok()?.trim())
}

/// OpenAI gives a length such as `6m0s`, and Anthropic a time.
fn time_to(reset: &str, headers: &HeaderMap) -> Option<Duration> {
    let length = reset.parse::<SignedDuration>().ok().and_then(|length| length.try_into().ok());
    length.or_else(|| Some(from_now(reset.parse().ok()?, headers)))
}

/// By the server's clock where it gives one, as ours may be off.
fn from_now(time: Timestamp, headers: &HeaderMap) -> Duration {
    let date = text(headers, DATE.as_str()).and_then(|date| httpdate::parse_http_date(date).ok());
    let now = date.and_then(|date| date.try_into().ok()).unwrap_or_else(Timestamp::now);
    time.duration_since(now).try_into().unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn headers(lines: &str) -> HeaderMap {
        let pairs = lines.lines().filter_map(|line| line.trim().split_once(": "));
        pairs.map(|(name, value)| (name.parse().unwrap(), value.parse().unwrap())).collect()
    }

    #[test]
    fn each_vendors_headers_are_read_and_damaged_ones_are_passed_over() {
        let found = buckets(&headers(
            "date: Mon, 04 Jan 2027 12:00:00 GMT
             x-ratelimit-limit-requests: 500
             x-ratelimit-remaining-requests: 499
             x-ratelimit-reset-requests: 6m0.5s
             x-ratelimit-limit-tokens: -1
             x-ratelimit-remaining-tokens: -1
             x-ratelimit-reset-tokens: 20ms
             anthropic-ratelimit-output-tokens-limit: 8000
             anthropic-ratelimit-output-tokens-remaining: 2000
             anthropic-ratelimit-output-tokens-reset: 2027-01-04T12:00:45Z",
        ));
        let bucket =
            |unit, size, left, ms| Bucket { unit, size, left, full_in: Duration::from_millis(ms) };
        let expected = [
            bucket(Unit::Requests, 500.0, 499.0, 360_500),
            bucket(Unit::OutputTokens, 8000.0, 2000.0, 45_000),
        ];
        assert_eq!(found, expected);
        let refusal =
            headers("date: Mon, 04 Jan 2027 12:00:00 GMT\nx-ratelimit-reset: 1799064007000");
        assert_eq!(wait_until_reset(&refusal), Some(Duration::from_secs(7)));
    }
}
