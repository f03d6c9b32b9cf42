//! Functions on lists. Most also take a string, as a list of characters.

use std::cmp::Ordering;
use std::collections::HashSet;

use super::{Function, MANY, function, spread};
use crate::expr::budget::Budget;
use crate::expr::{Result, Value, fail, operators};

pub(super) const FUNCTIONS: &[Function] = &[
    function("len", 1..=1, |args, _| Ok(Value::whole(args[0].items()?.len()))),
    function("list", 1..=1, |args, _| args[0].items().map(Value::List)),
    function("sum", 1..=MANY, |args, budget| fold("+", 0, &spread(args)?, budget)),
    function("prod", 1..=MANY, |args, budget| fold("*", 1, &spread(args)?, budget)),
    function("mean", 1..=MANY, |args, budget| mean(&spread(args)?, budget)),
    function("median", 1..=MANY, median),
    function("min", 1..=MANY, |args, _| extreme(spread(args)?, Ordering::Less)),
    function("max", 1..=MANY, |args, _| extreme(spread(args)?, Ordering::Greater)),
    function("any", 1..=1, |args, _| Ok(Value::Bool(args[0].items()?.iter().any(Value::is_true)))),
    function("all", 1..=1, |args, _| Ok(Value::Bool(args[0].items()?.iter().all(Value::is_true)))),
    function("sorted", 1..=1, |args, budget| sorted(args[0].items()?, budget).map(Value::List)),
    function("reversed", 1..=1, |args, _| Ok(like(&args[0], args[0].items()?.into_iter().rev()))),
    function("set", 1..=1, distinct),
    function("range", 1..=3, range),
    function("count", 2..=2, count),
    function("index", 2..=2, index),
    function("item", 2..=2, item),
    function("slice", 3..=4, slice),
];

/// The items as a string if `original` was one, and otherwise as a list.
fn like(original: &Value, items: impl Iterator<Item = Value>) -> Value {
    match original {
        Value::Text(_) => Value::Text(items.map(|item| item.to_string()).collect()),
        _ => Value::List(items.collect()),
    }
}

fn fold(operator: &str, start: u8, items: &[Value], budget: &mut Budget) -> Result<Value> {
    items.iter().try_fold(Value::whole(start), |total, item| {
        operators::apply(operator, &total, item, budget)
    })
}

fn mean(items: &[Value], budget: &mut Budget) -> Result<Value> {
    operators::apply("/", &fold("+", 0, items, budget)?, &Value::whole(items.len()), budget)
}

fn median(args: &[Value], budget: &mut Budget) -> Result<Value> {
    let items = sorted(spread(args)?, budget)?;
    let outer = items.len().saturating_sub(1) / 2;
    mean(&items[outer..items.len() - outer], budget)
}

fn extreme(items: Vec<Value>, wanted: Ordering) -> Result<Value> {
    let mut items = items.into_iter();
    let Some(first) = items.next() else { return fail("the list is empty") };
    items.try_fold(first, |best, item| {
        Ok(if operators::order(&item, &best)? == wanted { item } else { best })
    })
}

fn sorted(mut items: Vec<Value>, budget: &mut Budget) -> Result<Vec<Value>> {
    let heaviest = items.iter().map(Value::weight).max().unwrap_or(0);
    budget.spend(
        heaviest.saturating_mul(items.len()).saturating_mul(items.len().max(1).ilog2() as usize),
    )?;
    // Once neighbours are known to be comparable, all items are of one kind.
    items.windows(2).try_for_each(|pair| operators::order(&pair[0], &pair[1]).map(drop))?;
    items.sort_by(|left, right| operators::order(left, right).unwrap_or(Ordering::Equal));
    Ok(items)
}

fn distinct(args: &[Value], _: &mut Budget) -> Result<Value> {
    let mut seen = HashSet::new();
    Ok(Value::List(
        args[0].items()?.into_iter().filter(|item| seen.insert(format!("{item:?}"))).collect(),
    ))
}

fn range(args: &[Value], budget: &mut Budget) -> Result<Value> {
    let bounds: Vec<i128> = args.iter().map(Value::small).collect::<Result<_>>()?;
    let (start, stop) = if let [stop] = bounds[..] { (0, stop) } else { (bounds[0], bounds[1]) };
    let positions = steps(start, stop, bounds.get(2).copied().unwrap_or(1))?;
    budget.spend(positions.len())?;
    Ok(Value::List(positions.map(Value::whole).collect()))
}

fn steps(start: i128, stop: i128, step: i128) -> Result<impl ExactSizeIterator<Item = i128>> {
    if step == 0 {
        return fail("the step is zero");
    }
    let count = ((stop - start + step - step.signum()) / step).max(0);
    Ok((0..usize::try_from(count).unwrap_or(usize::MAX))
        .map(move |index| start + index as i128 * step))
}

fn count(args: &[Value], _: &mut Budget) -> Result<Value> {
    Ok(Value::whole(match &args[0] {
        Value::Text(text) => text.matches(args[1].text()?).count(),
        other => other.items()?.iter().filter(|item| **item == args[1]).count(),
    }))
}

fn index(args: &[Value], _: &mut Budget) -> Result<Value> {
    let position = match &args[0] {
        Value::Text(text) => {
            text.find(args[1].text()?).map(|offset| text[..offset].chars().count())
        }
        other => other.items()?.iter().position(|item| *item == args[1]),
    };
    position.map_or_else(|| fail("the item is not there"), |position| Ok(Value::whole(position)))
}

/// A position, counted from the end when negative.
fn position(value: &Value, length: usize) -> Result<i128> {
    value
        .small()
        .map(|position: i128| if position < 0 { position + length as i128 } else { position })
}

fn item(args: &[Value], _: &mut Budget) -> Result<Value> {
    let items = args[0].items()?;
    let found = usize::try_from(position(&args[1], items.len())?)
        .ok()
        .and_then(|position| items.get(position));
    found
        .cloned()
        .map_or_else(|| fail(format!("there is no item {} among {}", args[1], items.len())), Ok)
}

fn slice(args: &[Value], _: &mut Budget) -> Result<Value> {
    let items = args[0].items()?;
    let given = |index: usize| args.get(index).filter(|value| **value != Value::Null);
    let step = given(3).map_or(Ok(1), Value::small::<i128>)?;
    let length = items.len() as i128;
    let (first, last) = if step < 0 { (length - 1, -1) } else { (0, length) };
    let bound = |index: usize, default: i128| match given(index) {
        Some(value) => position(value, items.len())
            .map(|position| position.clamp(first.min(last), first.max(last))),
        None => Ok(default),
    };
    let positions = steps(bound(1, first)?, bound(2, last)?, step)?;
    Ok(like(&args[0], positions.filter_map(|position| items.get(position as usize).cloned())))
}
