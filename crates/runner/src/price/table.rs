//! The built-in table of list prices. Only the line of the model in use is ever parsed.

use jiff::civil::{Date, Time, Weekday};
use jiff::tz::Offset;
use jiff::{SignedDuration, Timestamp};
use memchr::memmem;

use pi_eval_backends::tier;
use pi_eval_config::{Price, Rate, without_version};

/// Written by `scripts/update-prices.py`. Its head describes the format.
const TABLE: &str = include_str!("prices.txt");

/// One model's prices. Of the rows that apply, the last one counts.
#[derive(Debug, Clone)]
pub(super) struct Card(Vec<Row>);

#[derive(Debug, Clone)]
struct Row {
    tier: &'static str,
    from: Option<Date>,
    /// In UTC, from Monday to Friday.
    hours: Option<(Time, Time)>,
    /// The prompt size in tokens above which the whole request has this price.
    above: Option<u64>,
    price: Price,
}

impl Card {
    /// By the exact name, or else by the name without its version. Never by a mere prefix.
    pub fn find(vendor: &str, model: &str) -> Option<Self> {
        let model = model.trim_start_matches("models/").to_ascii_lowercase();
        [&model, without_version(&model)].into_iter().find_map(|name| {
            let key = format!(" {vendor}/{name} ");
            let at = memmem::find(TABLE.as_bytes(), key.as_bytes())?;
            Self::parse(TABLE[at..].lines().next()?)
        })
    }

    fn parse(line: &'static str) -> Option<Self> {
        line.split('|').skip(1).map(Row::parse).collect::<Option<_>>().map(Self)
    }

    /// `None` for a tier with no listed price, which is never taken to cost the standard one.
    pub fn price(&self, tier: &str, at: Timestamp, input: u64) -> Option<Price> {
        let at = Offset::UTC.to_datetime(at);
        let on_weekday = !matches!(at.weekday(), Weekday::Saturday | Weekday::Sunday);
        let in_hours = |(start, end)| on_weekday && (start..end).contains(&at.time());
        let mut rows = self.rows(at.date(), input);
        rows.rfind(|row| row.tier == tier && row.hours.is_none_or(in_hours)).map(|row| row.price)
    }

    /// Every price that a call sent now, with at most so much input, can come to.
    pub fn possible(&self, tier: &str, now: Timestamp, input: u64) -> impl Iterator<Item = Price> {
        // A batch can take two days.
        let end = now.checked_add(SignedDuration::from_hours(48)).unwrap_or(now);
        let rows = self.rows(Offset::UTC.to_datetime(end).date(), input);
        rows.filter(move |row| row.tier == tier || tier == tier::AUTO).map(|row| row.price)
    }

    fn rows(&self, day: Date, input: u64) -> impl DoubleEndedIterator<Item = &Row> {
        self.0.iter().filter(move |row| {
            row.from.is_none_or(|from| from <= day) && row.above.is_none_or(|above| input > above)
        })
    }
}

impl Row {
    fn parse(text: &'static str) -> Option<Self> {
        let (conditions, rates) = text.split_once('$')?;
        let mut rates = rates.split_whitespace().map(|rate| rate.parse().ok().map(Rate));
        let mut rate = || rates.next().flatten();
        let price = Price {
            input: rate()?,
            output: rate()?,
            cache_read: rate(),
            cache_write: rate(),
            cache_write_long: rate(),
            batch_factor: None,
        };
        let mut row = Self { tier: tier::STANDARD, from: None, hours: None, above: None, price };
        for condition in conditions.split_whitespace() {
            match condition.split_once('=')? {
                ("tier", tier) => row.tier = tier,
                ("from", day) => row.from = Some(day.parse().ok()?),
                ("above", tokens) => row.above = Some(tokens.parse().ok()?),
                ("hours", hours) => {
                    let (start, end) = hours.split_once('-')?;
                    row.hours = Some((start.parse().ok()?, end.parse().ok()?));
                }
                _ => return None,
            }
        }
        Some(row)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_line_of_the_table_can_be_read() {
        let lines = Vec::from_iter(TABLE.lines().filter(|line| !line.starts_with('#')));
        assert!(lines.len() > 100);
        for line in lines {
            assert!(Card::parse(line).is_some_and(|card| !card.0.is_empty()), "{line}");
        }
    }
}
