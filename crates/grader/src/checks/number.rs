//! `number`: an answer that is a given value, within a tolerance.

use pi_eval_core::grade::excerpt;
use pi_eval_core::{Grade, GraderError};

use super::{Check, Reply, Scope, judge};
use crate::answer::Reading;
use crate::answer::number::{self, Numbers, Quantity};
use crate::exact::{Exact, ExactError};
use crate::layout::{self, MAX_SPAN};
use crate::question::{Question, Unit};
use crate::response::{Example, Examples};
use crate::spec::{Spec, SpecError, unknown};

/// How many numbers `which = "any"` reads before it gives up. A very long number counts as several.
const MAX_NUMBERS: u64 = 20_000;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Which {
    First,
    Last,
    Any,
}

#[derive(Debug)]
pub(super) struct Number {
    key: Exact,
    /// The decimals to which the key is written, or `None` for a fraction such as 1/3.
    decimals: Option<u32>,
    tolerance: Exact,
    /// The key is written as `35%`, so 0.35 is right too.
    is_percent: bool,
    scope: Scope,
    which: Which,
}

impl Number {
    pub fn new(spec: &Spec) -> Result<Self, SpecError> {
        let typed = spec.key()?;
        if typed.trim_start_matches(['$', '€', '£', ' ']).starts_with('(') && typed.ends_with(')')
        {
            let message = format!("the key `{}` may be negative, as in accounts", excerpt(typed));
            let remedy = "remove the brackets, and write a minus sign if it is";
            return Err(SpecError::new("expected", message, remedy));
        }
        let key = number::key(typed).and_then(|quantity| quantity.value).map_err(|error| {
            let remedy = "write a number such as 52.33 or 1/3, or use the `exact` or `math` grader";
            SpecError::new("expected", format!("the key `{}` is {error}", excerpt(typed)), remedy)
        })?;
        let scope = Scope::of(spec)?;
        let which = match spec.text("which").map(str::trim) {
            Some(_) if scope == Scope::Answer => {
                let remedy = "remove `which`, or set `scope` to \"full\" or \"last_line\"";
                return Err(SpecError::new(
                    "which",
                    "`which` has no meaning under the answer scope",
                    remedy,
                ));
            }
            None | Some("first") => Which::First,
            Some("last") => Which::Last,
            Some("any") => Which::Any,
            Some(other) => {
                return Err(unknown("which", "`which`", other, vec!["first", "last", "any"]));
            }
        };
        let written = typed
            .rsplit_once('.')
            .map_or(0, |(_, end)| end.bytes().take(18).take_while(u8::is_ascii_digit).count());
        let decimals = key.decimals().map(|needed| {
            if typed.contains(['e', 'E']) { needed } else { needed.max(written as u32) }
        });
        Ok(Self {
            tolerance: tolerance(spec, &key)?,
            is_percent: typed.ends_with('%'),
            key,
            decimals,
            scope,
            which,
        })
    }

    fn admits(&self, value: &Exact) -> bool {
        if self.tolerance.is_zero() {
            return *value == self.key;
        }
        let bounds = self.key.minus(&self.tolerance).ok().zip(self.key.plus(&self.tolerance).ok());
        bounds.is_some_and(|(low, high)| (low..=high).contains(value))
    }

    fn is_share(&self, value: &Exact) -> bool {
        self.is_percent && value.times(&100.into()).is_ok_and(|percent| self.admits(&percent))
    }

    fn accepts(&self, found: &Quantity) -> bool {
        match &found.value {
            // "0.25%" and "2500%" are not 25%.
            Ok(percent) if found.is_percent() && self.is_percent => self.admits(percent),
            _ => found.values().any(|value| self.admits(value) || self.is_share(value)),
        }
    }

    /// Whether the answer is the key, in the unit or the scale that the question asks for.
    fn accepts_as_asked(&self, found: &Quantity, question: Question<'_>) -> bool {
        let as_written = self.accepts(found);
        // The question is read only where it can change the grade.
        let has_unit = found.unit.is_some_and(|unit| unit != Unit::ONE || !as_written);
        let asked = (self.is_percent || has_unit).then(|| question.unit()).flatten();
        let (Some(asked), Ok(value)) = (asked, &found.value) else { return as_written };
        if asked == Unit::PERCENT && self.is_percent {
            return self.admits(value);
        }
        let converted = found.unit.and_then(|unit| unit.convert(value, asked));
        match converted {
            // The key may be in the scale asked for, or written out in full.
            Some(scaled) if found.unit == Some(Unit::ONE) => as_written || self.admits(&scaled),
            Some(_) if found.unit.is_some_and(|unit| question.asks_to_convert(unit, asked)) => {
                found.restated.iter().any(|it| self.admits(it))
            }
            Some(converted) => found.restated.iter().chain([&converted]).any(|it| self.admits(it)),
            None => as_written,
        }
    }

    /// The number that `which` selects.
    fn literal(&self, text: &str) -> Result<Option<Quantity>, GraderError> {
        let pieces = pieces(text).into_iter().map(number::written_in);
        match self.which {
            Which::First => return Ok(pieces.flatten().next()),
            Which::Last => return Ok(pieces.rev().find_map(|mut numbers| numbers.pop())),
            Which::Any => {}
        }
        let (mut last, mut count) = (None, 0);
        for found in pieces.flatten() {
            count += 1 + found.value.as_ref().map_or(0, Exact::bits) / 64;
            if self.accepts(&found) {
                return Ok(Some(found));
            } else if count > MAX_NUMBERS {
                return Err(GraderError::new(format!(
                    "the reply has more than {MAX_NUMBERS} numbers; use the answer scope"
                )));
            }
            last = Some(found);
        }
        Ok(last)
    }

    fn wrong_values(&self) -> Result<Vec<Exact>, ExactError> {
        let step = Exact::power_of_ten(-i64::from(self.decimals.unwrap_or(0)))?;
        let beyond = self.tolerance.over(&step)?.floor().plus(&1.into())?.times(&step)?;
        let mut values =
            vec![self.key.plus(&beyond)?, self.key.minus(&beyond)?, self.key.negated()];
        values.retain(|value| !self.admits(value) && !self.is_share(value));
        values.dedup();
        Ok(values)
    }

    fn neighbour(&self) -> Option<Exact> {
        let step = Exact::power_of_ten(-i64::from(self.decimals?)).ok()?;
        // A key of 30 with a tolerance of 0.01 is money written short: its neighbour is 30.01.
        let cent = Exact::power_of_ten(-2).ok()?;
        self.key.plus(&if self.tolerance == cent { step.min(cent) } else { step }).ok()
    }
}

/// The wider of `tol` and `rel_tol`.
fn tolerance(spec: &Spec, key: &Exact) -> Result<Exact, SpecError> {
    let width = |field: &str, scale: &Exact| match spec.number(field) {
        None => Ok(Exact::ZERO),
        Some(given) => given.times(scale).ok().filter(|_| !given.is_negative()).ok_or_else(|| {
            SpecError::new(
                field,
                format!("`{field}` is {}", excerpt(&given.to_string())),
                "use zero or a small positive number",
            )
        }),
    };
    Ok(width("tol", &1.into())?.max(width("rel_tol", &key.abs())?))
}

impl Check for Number {
    fn grade(&self, reply: &Reply<'_>) -> Result<Grade, GraderError> {
        let (reading, question) = match self.scope.literal(reply.text) {
            Some(text) => (self.literal(text)?.map(Reading::Answer), Question::default()),
            None => {
                (self.scope.read(&Numbers::new(reply.question, reply.trace), reply), reply.question)
            }
        };
        Ok(judge(reading, |found| {
            // "A loss of 3" is right for a key of 3, and for one of -3.
            let is_unsigned = found.is_a_fall && !found.values().any(Exact::is_negative);
            let found = if is_unsigned && self.key.is_negative() { found.negated() } else { found };
            Grade::compared(self.accepts_as_asked(&found, question), &found, &self.key)
        }))
    }

    fn reads_question(&self) -> bool {
        self.scope == Scope::Answer
    }

    /// Only a class or a rating such as 0 to 5 is a label.
    fn label(&self, answer: Option<&str>) -> Option<String> {
        let key = self.key.to_i64().filter(|key| (-1..=5).contains(key))?;
        Some(answer.map_or_else(|| key.to_string(), str::to_owned))
    }

    fn is_key_in(&self, text: &str) -> bool {
        number::written_in(layout::tail(text, 4 * MAX_SPAN)).iter().any(|found| self.accepts(found))
    }

    fn examples(&self) -> Examples {
        let decoys = self.wrong_values().unwrap_or_default();
        let neighbours =
            self.neighbour().iter().map(|value| Example::saying(value.to_string())).collect();
        let examples = Examples::of(self.key.to_string(), decoys.iter().map(Exact::to_string));
        // A narrated answer that fails is worth a warning under every scope: it punishes a wordy
        // model.
        Examples { neighbours, ..examples }.with_narration()
    }

    fn key_equals(&self, value: &str) -> Option<bool> {
        let Ok(value) = number::key(value).and_then(|quantity| quantity.value) else {
            return Some(false);
        };
        let finer =
            self.decimals.is_some_and(|key| value.decimals().is_none_or(|derived| derived > key));
        Some(value == self.key || finer && self.admits(&value) || self.is_share(&value))
    }
}

/// Splits a text into pieces that cut no number in two, so that a long reply need not be read
/// whole.
fn pieces(mut text: &str) -> Vec<&str> {
    let mut pieces = Vec::new();
    while !text.is_empty() {
        let start = text.ceil_char_boundary(MAX_SPAN);
        let near = layout::head(&text[start..], MAX_SPAN);
        let cut = near
            .find('\n')
            .or_else(|| near.find(". "))
            .or_else(|| near.find(' '))
            .map_or(near.len(), |at| at + 1);
        let (piece, rest) = text.split_at(start + cut);
        pieces.push(piece);
        text = rest;
    }
    pieces
}
