//! Dates and times. A duration is a number of days, so `hours(6)` is one quarter.

use jiff::Span;
use jiff::civil::DateTime;

use super::{Function, function};
use crate::expr::budget::Budget;
use crate::expr::{Result, Value, fail, invalid_date, operators};

pub(super) const FUNCTIONS: &[Function] = &[
    function("date", 1..=6, date),
    function("datetime", 1..=6, date),
    function("year", 1..=1, |args, _| Ok(Value::whole(moment(&args[0])?.year()))),
    function("month", 1..=1, |args, _| Ok(Value::whole(moment(&args[0])?.month()))),
    function("day", 1..=1, |args, _| Ok(Value::whole(moment(&args[0])?.day()))),
    function("weekday", 1..=1, |args, _| {
        Ok(Value::whole(moment(&args[0])?.weekday().to_monday_zero_offset()))
    }),
    function("day_name", 1..=1, |args, budget| format(&args[0], "%A", budget)),
    function("strftime", 2..=2, |args, budget| format(&args[0], args[1].text()?, budget)),
    function("add_months", 2..=2, add_months),
    function("weeks", 1..=1, |args, budget| {
        operators::apply("*", &args[0], &Value::whole(7), budget)
    }),
    function("days", 1..=1, |args, _| args[0].number().map(Value::Number)),
    function("hours", 1..=1, |args, budget| {
        operators::apply("/", &args[0], &Value::whole(24), budget)
    }),
    function("minutes", 1..=1, |args, budget| {
        operators::apply("/", &args[0], &Value::whole(24 * 60), budget)
    }),
];

/// A date, or an ISO 8601 string.
fn moment(value: &Value) -> Result<DateTime> {
    match value {
        Value::Date(moment) => Ok(*moment),
        Value::Text(text) => text.parse().map_err(invalid_date),
        other => fail(format!("expected a date, found {}", other.kind())),
    }
}

fn date(args: &[Value], _: &mut Budget) -> Result<Value> {
    let part = |index: usize| args.get(index).map_or(Ok(0), Value::small::<i8>);
    let moment = match args {
        [only] => moment(only)?,
        _ => DateTime::new(args[0].small()?, part(1)?, part(2)?, part(3)?, part(4)?, part(5)?, 0)
            .map_err(invalid_date)?,
    };
    Ok(Value::Date(moment))
}

fn format(date: &Value, pattern: &str, budget: &mut Budget) -> Result<Value> {
    // A directive may ask for 255 characters of padding.
    budget.spend(pattern.matches('%').count() * 255)?;
    jiff::fmt::strtime::format(pattern, moment(date)?).map(Value::Text).map_err(invalid_date)
}

fn add_months(args: &[Value], _: &mut Budget) -> Result<Value> {
    let months = Span::new().try_months(args[1].small::<i64>()?).map_err(invalid_date)?;
    moment(&args[0])?.checked_add(months).map(Value::Date).map_err(invalid_date)
}
