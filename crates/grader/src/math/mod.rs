//! Mathematical answers in LaTeX or plain text, and whether two of them are equivalent.

mod compare;
mod evaluate;
mod lexer;
mod parser;
mod parts;
mod pieces;

use crate::exact::{Exact, ExactError};
use evaluate::{Evaluator, Value, is_variable};
use parser::{Expr, Op};
use parts::Parts;

/// An answer. What cannot be parsed, such as a name, is compared as text.
#[derive(Clone, Debug)]
pub(crate) struct Math {
    pub text: String,
    expr: Option<Expr>,
}

impl Math {
    pub fn new(text: &str) -> Self {
        let text = text.trim();
        let expr = match pieces::before_permutations(text) {
            Some(tuples) => parsed(&tuples).and_then(compare::permuted),
            None => parsed(text),
        };
        Self { text: text.to_owned(), expr: expr.map(compare::canonical) }
    }

    /// The answer, if it is mathematics that is understood.
    pub fn parse(text: &str) -> Option<Self> {
        Some(Self::new(text)).filter(Self::is_understood)
    }

    pub fn is_understood(&self) -> bool {
        self.expr.is_some()
    }

    /// Whether `answer` means the same as this key.
    pub fn is_matched_by(&self, answer: &Self) -> bool {
        let (own, other) = (spelling(&self.text), spelling(&answer.text));
        let half_of_day = |text: &str| {
            ["am", "pm"]
                .iter()
                .position(|half| text.to_ascii_lowercase().replace('.', "").ends_with(half))
        };
        let base =
            |text: &str| text.rsplit_once('_')?.1.trim_matches(['{', '}']).parse::<u32>().ok();
        if own == other {
            return true;
        }
        match (&self.expr, &answer.expr) {
            _ if half_of_day(&own).zip(half_of_day(&other)).is_some_and(|(a, b)| a != b) => false,
            _ if self.is_numeral() && base(&own).zip(base(&other)).is_some_and(|(a, b)| a != b) => {
                false
            }
            (Some(key), Some(answer)) if Evaluator::new().same(key, answer) => true,
            _ if own.chars().all(char::is_alphabetic)
                && own.to_lowercase() == other.to_lowercase() =>
            {
                true
            }
            _ if self.is_lone_value() && answer.is_lone_value() => false,
            _ => self.is_matched_in_parts(answer),
        }
    }

    fn is_lone_value(&self) -> bool {
        self.is_understood() && !self.text.contains(['=', ',', ';', '(', '\\', ' '])
    }

    fn is_matched_in_parts(&self, answer: &Self) -> bool {
        let matches = |text: &str| {
            // Where only one side says for which values it holds, that is taken as understood.
            let (key, text) = match (pieces::before_domain(&self.text), pieces::before_domain(text))
            {
                (Some(_), Some(_)) => (self.text.clone(), text.to_owned()),
                (key, said) => (key.unwrap_or(self.text.clone()), said.unwrap_or(text.to_owned())),
            };
            let parts = Parts::of(&key).zip(Parts::of(&text));
            parts.is_some_and(|(key, answer)| key.are_matched_by(answer))
        };
        match pieces::option(&answer.text) {
            Some((letter, value)) => matches(&letter) || matches(&value),
            None => matches(&answer.text),
        }
    }

    /// Whether this key is a decimal of three or more digits, to which `answer` rounds, and `answer`
    /// is an exact value that no decimal could spell out.
    pub fn rounds(&self, answer: &Self) -> bool {
        let (key, scale) = match self.expr.as_ref().map(compare::outcome) {
            Some(Expr::Number(key)) => (key, 1),
            Some(Expr::Node(Op::Percent, share)) if let [Expr::Number(key)] = &share[..] => {
                (key, 100)
            }
            _ => return false,
        };
        let Some((whole, places)) = self.text.rsplit_once('.') else { return false };
        let places = places.bytes().take_while(u8::is_ascii_digit).count();
        let digits = key.abs().to_f64() * 10_f64.powi(places.min(30) as i32);
        if places == 0 || digits < 99.5 || whole.contains(['e', '^']) || answer.text.contains('.') {
            return false;
        }
        let Some(Ok(value)) = answer.constant() else { return false };
        value.decimals().is_none_or(|needed| needed > 9)
            && value.times(&scale.into()).and_then(|it| it.round(places as i64)).as_ref() == Ok(key)
    }

    /// Whether it is written as `other` is, but for spacing and a name such as `x =` before it.
    pub fn has_form_of(&self, other: &Self) -> bool {
        let both = self.expr.as_ref().zip(other.expr.as_ref());
        both.is_some_and(|(own, other)| own == other || compare::outcome(own) == other)
    }

    /// Whether it is one number with no arithmetic.
    pub fn is_numeral(&self) -> bool {
        matches!(self.expr, Some(Expr::Number(_)))
    }

    /// Whether it is a variable alone, which in a sentence is a subject rather than an answer.
    pub fn is_variable(&self) -> bool {
        self.expr.as_ref().is_some_and(is_variable)
    }

    /// Whether it states a relation, as a line of working does.
    pub fn is_relation(&self) -> bool {
        matches!(self.expr, Some(Expr::Node(Op::Relation(_), _)))
    }

    /// The value, if it is one real number. An irrational one is rounded to 14 digits.
    pub fn constant(&self) -> Option<Result<Exact, ExactError>> {
        let expr =
            Some(compare::outcome(self.expr.as_ref()?)).filter(|expr| !expr.has(&is_variable))?;
        match Evaluator::new().value(expr, 0)? {
            Value::Exact(exact) => Some(Ok(exact)),
            Value::Float(float) => (float.im.abs() <= 1e-12 * float.re.abs())
                .then(|| format!("{:.13e}", float.re).parse()),
        }
    }
}

fn parsed(text: &str) -> Option<Expr> {
    let text = text.strip_suffix(['.', ',']).filter(|rest| !rest.ends_with('\\')).unwrap_or(text);
    parser::parse(&lexer::tokens(text)?)
}

/// The text less spacing and decoration.
fn spelling(text: &str) -> String {
    const DECORATION: &[&str] = &[
        "\\left",
        "\\right",
        "\\textbf",
        "\\text",
        "\\mathrm",
        "\\mathbf",
        "\\mbox",
        "\\displaystyle",
        "\\,",
        "\\!",
        "\\;",
        "\\ ",
        "\\(",
        "\\)",
        "\\$",
        "$",
        "**",
    ];
    let text = &text.replace("{an ", "{").replace("{the ", "{").replace("\\text{a ", "\\text{");
    let has_words = text.contains("\\text") || text.contains("\\mbox") || text.contains("\\math");
    let mut text = DECORATION
        .iter()
        .fold(text.replace("\\dfrac", "\\frac"), |text, mark| text.replace(mark, ""));
    // Braces that group an exponent or a fraction carry meaning; those of \text do not.
    let braces_matter = !has_words || text.contains(['^', '\\']);
    text.retain(|c| !c.is_whitespace() && (braces_matter || !matches!(c, '{' | '}')));
    let text = text.trim_end_matches('.');
    let letter = text
        .strip_prefix('(')
        .and_then(|text| text.strip_suffix(')'))
        .filter(|letter| letter.len() == 1);
    letter.unwrap_or(text).to_owned()
}
