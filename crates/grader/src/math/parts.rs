//! Answers with labels, words and conditions around their values, such as
//! `f(x) = x + c, where c is any integer`.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use super::compare::{canonical, is_name};
use super::evaluate::{Evaluator, is_variable};
use super::parser::{Expr, Op};
use super::pieces::{self, top_level};
use super::{parsed, spelling};
use crate::cues::after_any;
use crate::lexicon::{DECLARING, DENYING, EXTREMES, MATH_PHRASES, NUMBER_SYSTEMS};

const MAX_PARTS: usize = 24;

type Meanings = LazyLock<FxHashMap<&'static str, &'static str>>;
static PHRASES: Meanings = LazyLock::new(|| MATH_PHRASES.meanings());
static SYSTEMS: Meanings = LazyLock::new(|| NUMBER_SYSTEMS.meanings());
static ENDS: Meanings = LazyLock::new(|| EXTREMES.meanings());

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    /// `x`, or the word "maximum".
    Symbol,
    /// `f(x)`.
    Function,
    /// `\angle B`, or `f(2)`.
    Formula,
    Words,
    /// `y'' + y`, which may as well be one side of an equation.
    Sum,
}

/// What a value is said to be the value of.
struct Label {
    name: String,
    kind: Kind,
}

#[derive(Default)]
pub(super) struct Parts {
    values: Vec<(Option<Label>, Expr)>,
    /// The letters that the answer itself brings in, each with its system of numbers if it has one.
    free: Vec<(String, Option<&'static str>)>,
}

impl Parts {
    pub fn of(text: &str) -> Option<Self> {
        let text = pieces::unwrapped(text);
        let pieces = Some(pieces::split(&text)).filter(|it| (1..=MAX_PARTS).contains(&it.len()))?;
        let mut parts = Self::default();
        let mut values = Vec::new();
        // From the end, so that the "a" of "a, b are real" joins its declaration.
        let mut system = None;
        for (index, piece) in pieces.into_iter().enumerate().rev() {
            let shared =
                system.filter(|_| piece.len() == 1 && piece.starts_with(char::is_alphabetic));
            system = shared.or_else(|| declared_system(piece)).filter(|_| index > 0);
            match system {
                Some(system) => parts.free.extend(letters(piece).map(|it| (it, system))),
                None => values.push(piece),
            }
        }
        for piece in values.into_iter().rev() {
            let part = parts.labelled(piece).unwrap_or_else(|| (None, value(piece)));
            parts.values.push(part);
        }
        Some(parts)
    }

    fn labelled(&mut self, piece: &str) -> Option<(Option<Label>, Expr)> {
        let (label, said) = pieces::sides(piece)?;
        let said = parsed(said)?;
        let between = &piece[..piece.len() - pieces::sides(piece)?.1.len()];
        let relates = |(at, c): (usize, char)| {
            "<>≤≥≠".contains(c)
                || after_any(&between[at..], r"\leq|\le|\geq|\ge|\neq|\ne").is_some()
        };
        if DENYING.occur_in(between) || top_level(between).any(relates) {
            return None;
        }
        let name = spelling(label).replace(['{', '}'], "");
        if name.is_empty() {
            return Some((None, said));
        }
        let words = || label.split(|c: char| !c.is_alphabetic()).map(str::to_lowercase);
        let (name, kind) = if let Some(end) = words().find_map(|word| ENDS.get(&*word)) {
            (end.to_string(), Kind::Symbol)
        } else if let Some((function, arguments)) = call(&name) {
            self.free.splice(..0, letters(arguments).map(|it| (it, None)));
            match arguments.contains(char::is_numeric) {
                true => (name, Kind::Formula),
                false => (function.to_owned(), Kind::Function),
            }
        } else {
            let kind = match parsed(label) {
                Some(left) if is_name(&left) => Kind::Symbol,
                Some(left) if left.has(&is_variable) => return None,
                Some(_) => Kind::Formula,
                None if top_level(label).any(|(_, c)| "+-".contains(c)) => Kind::Sum,
                None if label.contains('\\') => Kind::Formula,
                None => Kind::Words,
            };
            (name, kind)
        };
        let is_unsolved = kind == Kind::Sum && said == Expr::Number(0.into());
        (!is_unsolved).then_some((Some(Label { name, kind }), said))
    }

    /// Whether `answer` says what this key says.
    pub fn are_matched_by(&self, mut answer: Self) -> bool {
        answer.take_letters_of(self);
        let differs = |(letter, own): &(String, Option<&str>)| {
            let theirs = answer.free.iter().filter(|it| it.0 == *letter).find_map(|it| it.1);
            own.zip(theirs).is_some_and(|(own, theirs)| own != theirs)
        };
        if self.free.iter().any(differs) {
            return false;
        }
        let evaluator = Evaluator::new();
        let is_equation = self.labels().any(|label| label.kind == Kind::Sum);
        if is_equation && answer.labels().next().is_none() {
            return false;
        }
        let in_order = || {
            let mut pairs = self.values.iter().zip(&answer.values);
            self.values.len() == answer.values.len()
                && pairs
                    .all(|(a, b)| evaluator.same(&canonical(a.1.clone()), &canonical(b.1.clone())))
        };
        // Labels of one kind must be the same. Across kinds, only the order can pair the values.
        let must_agree = |a: &Label, b: &Label| {
            a.name == b.name
                || a.kind == b.kind && a.kind != Kind::Function
                || [a.kind, b.kind].contains(&Kind::Sum)
        };
        evaluator.same(&self.whole(), &answer.whole())
            || !self.labels().any(|a| answer.labels().any(|b| must_agree(a, b))) && in_order()
    }

    fn labels(&self) -> impl Iterator<Item = &Label> {
        self.values.iter().filter_map(|(label, _)| label.as_ref())
    }

    fn whole(&self) -> Expr {
        let items = self.values.iter().map(|(label, value)| match label {
            Some(label) => Expr::Node(
                Op::Relation(vec!['=']),
                vec![Expr::Name(label.name.clone()), value.clone()],
            ),
            None => value.clone(),
        });
        let mut items = Vec::from_iter(items);
        canonical(if items.len() == 1 { items.swap_remove(0) } else { Expr::Node(Op::Set, items) })
    }

    fn uses(&self, letter: &str) -> bool {
        let is_it = |part: &Expr| matches!(part, Expr::Name(name) if name == letter);
        self.values.iter().any(|(_, value)| value.has(&is_it))
    }

    /// Its free letters that `other` has not. A constant of integration needs no declaration.
    fn own_letters(&self, other: &Self) -> Vec<String> {
        let constants = ["c", "C", "c_1", "C_1", "c_2", "C_2", "c_3", "C_3"];
        let mut own: Vec<String> = Vec::new();
        for letter in self.free.iter().map(|it| it.0.as_str()).chain(constants) {
            if self.uses(letter) && !other.uses(letter) && !own.iter().any(|it| it == letter) {
                own.push(letter.to_owned());
            }
        }
        own
    }

    fn take_letters_of(&mut self, key: &Self) {
        for (from, to) in self.own_letters(key).into_iter().zip(key.own_letters(self)) {
            self.values.iter_mut().for_each(|(_, value)| value.rename(&from, &to));
            self.free.iter_mut().filter(|it| it.0 == from).for_each(|it| it.0.clone_from(&to));
        }
    }
}

/// What is not understood stands for itself, as a variable does.
fn value(piece: &str) -> Expr {
    let words = piece.to_lowercase();
    let known = PHRASES.get(&*words).copied();
    parsed(known.unwrap_or(piece)).unwrap_or_else(|| {
        let is_words = piece.chars().all(|c| c.is_alphabetic() || c == ' ');
        Expr::Name(format!("“{}”", spelling(if is_words { &words } else { piece })))
    })
}

/// The name and the arguments of `f(x, y)`, unlike `x(x + 1)`.
fn call(label: &str) -> Option<(&str, &str)> {
    let (name, arguments) = label.strip_suffix(')')?.split_once('(')?;
    let letter = name.split(['_', '\'', '^']).next()?;
    let is_argument = |it: &str| it.len() == 1 && it != letter || it.parse::<f64>().is_ok();
    (letter.len() == 1
        && letter.starts_with(char::is_alphabetic)
        && arguments.split(',').all(is_argument))
    .then_some((name, arguments))
}

fn words(piece: &str) -> impl Iterator<Item = &str> {
    piece.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty())
}

fn is_letter(word: &str) -> bool {
    word.starts_with(|c: char| c.is_ascii_alphabetic()) && word.find('_').unwrap_or(word.len()) == 1
}

fn letters(piece: &str) -> impl Iterator<Item = String> {
    words(piece).filter(|word| is_letter(word) && !SYSTEMS.contains_key(word)).map(str::to_owned)
}

/// If the piece only says that letters stand for any number, the system that it names.
fn declared_system(piece: &str) -> Option<Option<&'static str>> {
    let is_word = |word: &str| DECLARING.has(word) || SYSTEMS.contains_key(word);
    let is_plain = piece.chars().all(|c| c.is_alphanumeric() || " \\{}()^+*_∈∀-".contains(c))
        && words(piece).all(|word| is_word(word) || is_letter(word));
    let declares = words(piece).any(|word| word.len() > 1 && is_word(word)) || piece.contains('∈');
    let system = words(piece).find_map(|word| SYSTEMS.get(word).copied());
    let is_positive = piece.contains(['+', '*']) || words(piece).any(|word| word == "positive");
    let system = system.map(|it| if is_positive && it == "Z" { "N" } else { it });
    let is_member = piece.contains('∈') || words(piece).any(|word| word == "in");
    (is_plain && declares && (system.is_some() || !is_member) && letters(piece).next().is_some())
        .then_some(system)
}
