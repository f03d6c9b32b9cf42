//! Reads numeric answers.

mod context;
mod features;
mod neighbours;
mod numeral;
mod prose;
mod roles;
mod sentence;
mod spelled;
mod tokens;
mod words;

use crate::lexicon::CONTINENTAL;
use std::cell::OnceCell;
use std::fmt;

use super::formula::opening_formula;
use super::{Located, Reader, Reading};
use crate::cues::{after_any, among};
use crate::exact::{Exact, ExactError};
use crate::layout;
use crate::math::Math;
use crate::plain::plain;
use crate::question::{Question, Unit, Wanted};
use crate::weigh::Trace;
use numeral::{Form, Numeral};
use tokens::{Kind, Token, tokens};
use words::Word;

/// A numeric answer, with the other values that the reply gives for the same thing.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Quantity {
    pub value: Result<Exact, ExactError>,
    /// The 0.35 of "35%", or the 1.5 of "90 minutes, or 1.5 hours".
    pub restated: Vec<Exact>,
    form: Form,
    /// The unit that follows it.
    pub unit: Option<Unit>,
    /// It is called a loss or a fall.
    pub is_a_fall: bool,
}

impl Quantity {
    fn of(numeral: &Numeral) -> Self {
        let share = numeral.value.as_ref().ok().filter(|_| numeral.form == Form::Percent);
        let restated = share.and_then(|value| value.over(&100.into()).ok()).into_iter().collect();
        Self { restated, ..Self::new(numeral.value.clone(), numeral.form) }
    }

    fn new(value: Result<Exact, ExactError>, form: Form) -> Self {
        Self { value, restated: Vec::new(), form, unit: None, is_a_fall: false }
    }

    pub fn is_percent(&self) -> bool {
        self.form == Form::Percent
    }

    pub fn values(&self) -> impl Iterator<Item = &Exact> {
        self.value.iter().chain(&self.restated)
    }

    fn approximate(&self) -> Option<f64> {
        self.value.as_ref().ok().map(Exact::to_f64)
    }

    pub fn negated(&self) -> Self {
        let restated = self.restated.iter().map(Exact::negated).collect();
        Self { value: self.value.clone().map(|value| value.negated()), restated, ..*self }
    }

    fn absorb(&mut self, other: Self) {
        self.restated.extend(other.value.into_iter().chain(other.restated));
    }

    /// Whether the two are equal, or one is a fraction and the other its rounded decimal.
    fn restates(&self, other: &Self) -> bool {
        let rounds = |fraction: &Self, decimal: &Exact| {
            let places = decimal
                .decimals()
                .filter(|places| (1..20).contains(places) && fraction.form == Form::Fraction);
            places.is_some_and(|places| {
                fraction.values().any(|value| value.round(places.into()).as_ref() == Ok(decimal))
            })
        };
        self.values().any(|a| rounds(other, a) || other.values().any(|b| a == b))
            || other.values().any(|b| rounds(self, b))
    }
}

impl fmt::Display for Quantity {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.value {
            Ok(value) => {
                write!(out, "{value}{}", if self.form == Form::Percent { "%" } else { "" })
            }
            Err(error) => write!(out, "{error}"),
        }
    }
}

/// The reader of numeric answers.
#[derive(Default)]
pub(crate) struct Numbers<'a> {
    question: Question<'a>,
    trace: Trace<'a>,
    /// The sentence that asks, and what it wants. Most replies are read without either.
    asked: OnceCell<&'a str>,
    wanted: OnceCell<Option<Wanted<'a>>>,
}

impl<'a> Numbers<'a> {
    pub fn new(question: Question<'a>, trace: Trace<'a>) -> Self {
        Self { question, trace, ..Self::default() }
    }

    fn asked(&self) -> &'a str {
        self.asked.get_or_init(|| self.question.asked())
    }

    fn wanted(&self) -> Option<Wanted<'a>> {
        *self.wanted.get_or_init(|| self.question.wanted())
    }

    /// In German, French, Spanish and their like, "1.500" is mostly fifteen hundred, so it may be
    /// read either way.
    fn localized(&self, reading: Reading<Quantity>, tokens: &[Token<'_>]) -> Reading<Quantity> {
        let Reading::Answer(mut quantity) = reading else { return reading };
        if quantity.form == Form::OneSeparator
            && let Some(written) = tokens
                .iter()
                .find(|token| token.numeral().is_some_and(|n| n.value == quantity.value))
            && tokens.iter().any(|token| among(token.text, &CONTINENTAL))
            && let Ok(value) = &quantity.value
        {
            let other = if written.text.contains('.') {
                value.times(&1_000.into())
            } else {
                value.over(&1_000.into())
            };
            quantity.restated.extend(other);
        }
        Reading::Answer(quantity)
    }

    /// The value of a span that is an expression, such as `2\sqrt{3}` or `40 + 15`.
    fn evaluated(span: &str) -> Option<Reading<Quantity>> {
        let value = Math::parse(opening_formula(span)?.as_ref())?.constant()?;
        Some(Reading::Answer(Quantity::new(value, Form::Plain)))
    }
}

/// The index of the number with which the tokens start, after words such as "about" or "x =".
fn leading(tokens: &[Token<'_>]) -> Option<usize> {
    let named = tokens.len() > 2
        && tokens[1].kind == Kind::Equals
        && matches!(tokens[0].kind, Kind::Word(_));
    let start = if named { 2 } else { 0 };
    let is_filler = |token: &&Token<'_>| {
        matches!(
            token.kind,
            Kind::Open
                | Kind::Equals
                | Kind::PlusMinus
                | Kind::Colon
                | Kind::Word(Word::Filler | Word::Maybe | Word::So)
        )
    };
    let at = start + tokens[start..].iter().take_while(is_filler).count();
    tokens.get(at)?.numeral().map(|_| at)
}

/// Words that are a number only when they are the whole answer.
fn lone_word(tokens: &[Token<'_>]) -> Option<Reading<Quantity>> {
    let value = match tokens {
        [word] if among(word.text, "none|nil|nought") => Ok(Exact::ZERO),
        [word] if among(word.text, "once") => Ok(1.into()),
        [word] if among(word.text, "twice") => Ok(2.into()),
        [word] | [Token { text: "a" | "A", .. }, word] if among(word.text, "half") => "1/2".parse(),
        _ => return None,
    };
    Some(Reading::Answer(Quantity::new(value, Form::Spelled)))
}

/// A small number in another language, and at most a unit. In running text such words are too
/// often something else.
fn foreign_word(span: &str) -> Option<Reading<Quantity>> {
    let mut words = span.split_whitespace().map(|word| word.trim_matches(['*', '.', '!']));
    let value = spelled::foreign(words.next()?).filter(|_| words.nth(1).is_none())?;
    Some(Reading::Answer(Quantity::new(Ok(value.into()), Form::Spelled)))
}

/// Whether a line starts with words that no bare number has, and so is not worth splitting into tokens.
fn is_plainly_prose(line: &str) -> bool {
    let is_word =
        |word: &&str| !word.is_empty() && word.bytes().all(|byte| byte.is_ascii_alphabetic());
    let may_lead = |word: &str| {
        let is_filler =
            matches!(words::classify(word), Word::Filler | Word::Maybe | Word::So | Word::Minus);
        Some(is_filler).filter(|_| !spelled::starts_number(word))
    };
    for word in line.split(' ').take_while(is_word).take(4) {
        match words::with_lower_case(word, may_lead) {
            Some(true) => {}
            Some(false) => {
                return layout::after(line, word)
                    .get(1..)
                    .is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_alphanumeric()));
            }
            None => break,
        }
    }
    line.bytes().filter(|byte| *byte == b' ').nth(12).is_some()
}

/// Whether the tokens are one number and at most a short unit.
fn is_bare(tokens: &[Token<'_>]) -> bool {
    let Some(at) = leading(tokens).filter(|at| tokens.len() <= at + 5) else { return false };
    let is_unit = |token: &Token<'_>| {
        matches!(token.kind, Kind::Close | Kind::Word(Word::Other | Word::Total))
            || token.text == "per"
    };
    let is_pronoun = at + 1 < tokens.len() && tokens[at].text.eq_ignore_ascii_case("one");
    tokens[..at].iter().all(|token| token.kind != Kind::Equals || token.text == "≈")
        && !is_pronoun
        && tokens[at + 1..].iter().all(is_unit)
}

impl Reader for Numbers<'_> {
    type Value = Quantity;

    fn opening(&self, span: &str) -> Option<Reading<Quantity>> {
        let words = plain(span);
        let tokens = tokens(&words);
        let Some(at) = leading(&tokens) else {
            let symbolic = tokens.iter().take(3).any(|token| token.kind == Kind::Symbol)
                || words.trim_start_matches(['$', '*', ' ']).starts_with("e^");
            return if symbolic {
                Self::evaluated(span)
            } else {
                lone_word(&tokens).or_else(|| foreign_word(&words))
            };
        };
        let ends_clause = |token: &Token<'_>| {
            matches!(
                token.kind,
                Kind::Comma
                    | Kind::Break
                    | Kind::Colon
                    | Kind::Word(Word::If | Word::So | Word::But)
            )
        };
        let operand = context::is_operand(&tokens, at);
        let mut clause = tokens[at + 1..]
            .iter()
            .take_while(|token| !ends_clause(token) && (operand || token.kind != Kind::Open));
        // The number may only be the start of a calculation or of a sentence: "3 friends share 12
        // apples, so...".
        let continues =
            tokens.get(at + 2).is_some_and(|token| token.is(Word::Other) || token.is(Word::Is));
        let is_worked = clause.any(|token| {
            token.kind == Kind::Equals || token.numeral().is_some() && !operand && continues
        });
        let is_rounded =
            tokens[at..].iter().any(|token| token.is(Word::Round) && token.text != "rounded");
        let reading = match neighbours::reading_at(&tokens, at)? {
            _ if is_worked || is_rounded => sentence::pick(self, span, &tokens, |_| false)?.reading,
            Reading::Answer(_) if operand => Self::evaluated(span).unwrap_or(Reading::Declined),
            reading => reading,
        };
        Some(self.localized(reading, &tokens))
    }

    fn bare(&self, line: &str) -> Option<Reading<Quantity>> {
        if is_plainly_prose(line) {
            return None;
        }
        let words = plain(
            layout::list_item(line).filter(|_| line.starts_with(['-', '*', '•'])).unwrap_or(line),
        );
        let tokens = tokens(&words);
        let is_heading = layout::list_item(line.trim_start_matches(['#', '*', ' '])).is_some()
            && tokens.len() > 1;
        let Some(at) = leading(&tokens) else { return lone_word(&tokens) };
        let reading =
            (is_bare(&tokens) && !is_heading).then(|| neighbours::reading_at(&tokens, at))??;
        Some(self.localized(reading, &tokens))
    }

    fn prose<'a>(&self, text: &'a str) -> Located<'a, Quantity> {
        prose::read(self, text)
    }

    fn same(&self, a: &Quantity, b: &Quantity) -> bool {
        a.restates(b)
    }
}

/// Reads a key: `52.33`, `$1,200`, `35%`, `\frac{1}{3}`, or a worked solution that ends in `####
/// 72`.
pub(crate) fn key(text: &str) -> Result<Quantity, ExactError> {
    let text = text.rsplit_once("####").map_or(text, |(_, key)| key).trim();
    match text.parse() {
        Ok(value) => {
            return Ok(Quantity::new(Ok(value), Form::Plain));
        }
        Err(ExactError::NotANumber)
            if text.len() <= layout::MAX_SPAN && after_any(text, "0x").is_none() => {}
        Err(error) => return Err(error),
    }
    match Numbers::default().bare(text) {
        Some(Reading::Answer(quantity)) if text.contains(char::is_numeric) => {
            quantity.value.clone().map(|_| quantity)
        }
        _ => Err(ExactError::NotANumber),
    }
}

/// The numbers written in digits in a piece of text, in order.
pub(crate) fn written_in(text: &str) -> Vec<Quantity> {
    if !text.chars().any(char::is_numeric) {
        return Vec::new();
    }
    let words = plain(text);
    let lines = words.split('\n').map(|line| line.trim_start().strip_prefix("- ").unwrap_or(line));
    let numerals =
        lines.flat_map(tokens).filter(|token| !token.text.starts_with(char::is_alphabetic));
    numerals.filter_map(|token| token.numeral().map(Quantity::of)).collect()
}
