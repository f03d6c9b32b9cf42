//! Functions on strings.

use super::{Function, function};
use crate::expr::budget::Budget;
use crate::expr::{Result, Value, fail};

pub(super) const FUNCTIONS: &[Function] = &[
    function("str", 1..=1, |args, _| Ok(Value::Text(args[0].to_string()))),
    function("upper", 1..=1, |args, _| Ok(Value::Text(args[0].text()?.to_uppercase()))),
    function("lower", 1..=1, |args, _| Ok(Value::Text(args[0].text()?.to_lowercase()))),
    function("strip", 1..=1, |args, _| Ok(Value::Text(args[0].text()?.trim().to_owned()))),
    function("startswith", 2..=2, |args, _| {
        Ok(Value::Bool(args[0].text()?.starts_with(args[1].text()?)))
    }),
    function("endswith", 2..=2, |args, _| {
        Ok(Value::Bool(args[0].text()?.ends_with(args[1].text()?)))
    }),
    function("split", 1..=2, split),
    function("join", 2..=2, join),
    function("replace", 3..=3, replace),
    function("ord", 1..=1, ord),
    function("chr", 1..=1, chr),
    function("to_base", 2..=2, to_base),
];

fn split(args: &[Value], _: &mut Budget) -> Result<Value> {
    let text = args[0].text()?;
    let part = |part: &str| Value::Text(part.to_owned());
    Ok(Value::List(match args.get(1) {
        Some(separator) => text.split(separator.text()?).map(part).collect(),
        None => text.split_whitespace().map(part).collect(),
    }))
}

fn join(args: &[Value], budget: &mut Budget) -> Result<Value> {
    let (separator, items) = (args[0].text()?, args[1].items()?);
    budget.spend(separator.len().saturating_mul(items.len()))?;
    Ok(Value::Text(items.iter().map(Value::to_string).collect::<Vec<_>>().join(separator)))
}

fn replace(args: &[Value], budget: &mut Budget) -> Result<Value> {
    let (text, old, new) = (args[0].text()?, args[1].text()?, args[2].text()?);
    budget.spend(text.matches(old).count().saturating_mul(new.len()))?;
    Ok(Value::Text(text.replace(old, new)))
}

fn ord(args: &[Value], _: &mut Budget) -> Result<Value> {
    let letter = args[0].text()?.parse::<char>();
    letter.map_or_else(
        |_| fail("expected one character"),
        |letter| Ok(Value::whole(u32::from(letter))),
    )
}

fn chr(args: &[Value], _: &mut Budget) -> Result<Value> {
    let letter = char::from_u32(args[0].small()?);
    letter
        .map_or_else(|| fail("no character has that code"), |letter| Ok(Value::Text(letter.into())))
}

fn to_base(args: &[Value], _: &mut Budget) -> Result<Value> {
    match args[1].small()? {
        base @ 2..=36 => Ok(Value::Text(args[0].integer()?.to_str_radix(base))),
        _ => fail("the base must be from 2 to 36"),
    }
}
