//! Figures and lists in words.

pub(crate) use pi_eval_core::text::clip;
use pi_eval_stats::Standing;
use rust_decimal::{Decimal, RoundingStrategy::MidpointAwayFromZero};
use serde_json::Value;

pub(crate) const UNKNOWN: &str = "unknown";

/// A number with its noun, such as `2 replies`.
pub fn count(number: usize, noun: &str) -> String {
    match (number, noun.strip_suffix('y').filter(|stem| !stem.ends_with('e'))) {
        (1, _) => format!("1 {noun}"),
        (_, Some(stem)) => format!("{number} {stem}ies"),
        _ => format!("{number} {noun}s"),
    }
}

pub(crate) fn or_unknown<T>(value: Option<T>, show: impl FnOnce(T) -> String) -> String {
    value.map_or_else(|| UNKNOWN.to_owned(), show)
}

pub(crate) fn percent(share: f64) -> String {
    format!("{:.1}%", 100.0 * share)
}

/// A difference between shares, with its sign.
pub(crate) fn points(difference: f64) -> String {
    // Adding zero turns a negative zero into a plain one.
    format!("{:+.1}", (1000.0 * difference).round() / 10.0 + 0.0)
}

/// A size of difference, such as `3 points`.
pub(crate) fn size(difference: f64) -> String {
    let points = (1000.0 * difference).round() / 10.0;
    format!("{points} point{}", if points == 1.0 { "" } else { "s" })
}

/// To a tenth of a cent, or to three figures where that would hide the amount.
pub fn dollars(amount: Decimal) -> String {
    if !amount.is_zero() && amount < Decimal::new(1, 1) {
        let rounded = amount.round_sf_with_strategy(3, MidpointAwayFromZero).unwrap_or(amount);
        return format!("${}", rounded.normalize());
    }
    let places = if amount < Decimal::TEN { 3 } else { 2 };
    format!("${:.*}", places as usize, amount.round_dp_with_strategy(places, MidpointAwayFromZero))
}

pub(crate) fn p_value(p: f64) -> String {
    match p {
        _ if p <= f64::MIN_POSITIVE => "p < 1e-307".to_owned(),
        _ if p < 0.001 => format!("p = {p:.1e}"),
        _ if p < 0.1 => format!("p = {p:.3}"),
        _ => format!("p = {p:.2}"),
    }
}

pub(crate) fn duration(milliseconds: u32) -> String {
    match milliseconds {
        ..1000 => format!("{milliseconds} ms"),
        _ => format!("{:.1} s", f64::from(milliseconds) / 1000.0),
    }
}

/// A time, to the minute.
pub fn moment(time: jiff::Timestamp) -> String {
    time.strftime("%Y-%m-%d %H:%M UTC").to_string()
}

/// The first few of `names`.
pub fn some_of(names: &[String]) -> String {
    const SHOWN: usize = 8;
    match names.split_at_checked(SHOWN) {
        Some((shown, rest @ [_, ..])) => format!("{} and {} more", shown.join(", "), rest.len()),
        _ => names.join(", "),
    }
}

/// The different answers among some repetitions.
pub(crate) fn answers(by_rep: &[Option<String>], longest: usize) -> String {
    let mut distinct: Vec<&str> = Vec::new();
    for answer in by_rep.iter().flatten() {
        if !distinct.contains(&answer.as_str()) {
            distinct.push(answer);
        }
    }
    clip(&distinct.join(" | "), longest)
}

/// How a task came out for A, or else for its rival.
pub(crate) fn standing(standing: Standing, for_a: bool) -> &'static str {
    match (standing, for_a) {
        (Standing::Win, true) | (Standing::Loss, false) => "won",
        (Standing::Win, false) | (Standing::Loss, true) => "lost",
        (Standing::Tie, _) => "tied",
        (Standing::Unstable, _) => "unstable",
        (Standing::Incomplete, _) => "incomplete",
        (Standing::Skipped, _) => "skipped",
    }
}

pub(crate) fn setting(value: &Value) -> String {
    match value {
        Value::Null => "unset".to_owned(),
        Value::String(text) => clip(text, 48),
        other => clip(&other.to_string(), 48),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn small_amounts_stay_visible() {
        let shown = ["1.106743", "0.444653", "0.00001234", "1234.565", "0"]
            .map(|amount| dollars(amount.parse().unwrap()));
        assert_eq!(shown, ["$1.107", "$0.445", "$0.0000123", "$1234.57", "$0.000"]);
    }
}
