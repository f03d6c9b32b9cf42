//! `math`: an answer that is mathematically equivalent to the key.

use pi_eval_core::{Grade, GraderError};

use super::number::Number;
use super::{Check, Reply, Scope, judge};
use crate::answer::math::{Formulas, key};
use crate::answer::text::Phrases;
use crate::answer::{Reading, mention};
use crate::layout::MAX_SPAN;
use crate::lexicon::ASKS_A_REWRITING;
use crate::math::Math;
use crate::plain::plain;
use crate::question::Question;
use crate::response::Examples;
use crate::spec::{Spec, SpecError};

#[derive(Debug)]
pub(super) struct Equivalent {
    key: Math,
    scope: Scope,
    /// For a key that is a plain number, which a reply may give in prose.
    as_number: Option<Number>,
}

impl Equivalent {
    pub fn new(spec: &Spec) -> Result<Self, SpecError> {
        let key = key(spec.key()?);
        if key.text.len() > MAX_SPAN / 2 {
            let remedy = "give only the final answer, or put it in \\boxed{}";
            return Err(SpecError::new(
                "expected",
                format!("the key is longer than {} bytes", MAX_SPAN / 2),
                remedy,
            ));
        }
        let scope = Scope::of(spec)?;
        let is_plain = scope == Scope::Answer
            && spec.key()?.chars().all(|it| it.is_ascii_digit() || "-.,".contains(it));
        Ok(Self { key, scope, as_number: is_plain.then(|| Number::new(spec).ok()).flatten() })
    }

    /// Whether the answer is the very expression that was to be simplified or worked out.
    fn is_copied(&self, answer: &Math, question: Question<'_>) -> bool {
        if answer.is_numeral() || answer.has_form_of(&self.key) || self.key.has_form_of(answer) {
            return false;
        }
        let Some(cue) = ASKS_A_REWRITING.find_all(question.0).next() else { return false };
        // The first formula is the task. A later one may be an option.
        let rest = question.0[cue.end..].replace("\\(", "$").replace("\\)", "$");
        let rest = rest.replace("\\[", "$").replace("\\]", "$").replace("$$", "$");
        let plain = || rest.rsplit(':').next()?.trim().lines().next();
        let given = rest.split('$').nth(1).or_else(plain).unwrap_or_default();
        answer.has_form_of(&Math::new(given.trim_end_matches(['?', '=', ' '])))
    }

    /// Whether the key is words, such as a name, and the reply's answer is those words.
    fn is_said_in_words(&self, reply: &Reply<'_>) -> bool {
        if self.key.is_understood() || self.scope != Scope::Answer {
            return false;
        }
        let Some(Reading::Answer(phrase)) = self.scope.read(&Phrases, reply) else { return false };
        let is_key = |spelling: &str| self.key.is_matched_by(&Math::new(spelling));
        let (key, said) = (plain(&self.key.text), plain(phrase.whole()));
        let is_words = key.chars().all(|c| c.is_alphabetic() || " ,.'".contains(c));
        phrase.spellings.iter().any(|spelling| is_key(spelling))
            || is_words && mention::says_only(&[key.into_owned()], &said, reply.question)
    }
}

/// Whether what was taken for a formula is words, in a reply with no more notation than arithmetic has.
fn is_prose(text: &str, grade: &Grade) -> bool {
    const NOTATION: [&str; 14] = [
        "sqrt",
        "root",
        "pi",
        "log",
        "ln",
        "exp",
        "sin",
        "cos",
        "tan",
        "squared",
        "cubed",
        "power",
        "factorial",
        "infinity",
    ];
    let found = grade.extracted.as_deref().unwrap_or_default();
    let mut words = found.split(|it: char| !it.is_ascii_alphabetic());
    !text.contains(['\\', '^', '√', 'π'])
        && found
            .split_whitespace()
            .any(|word| word.len() > 2 && word.chars().all(char::is_alphabetic))
        && !words.any(|word| NOTATION.iter().any(|it| word.eq_ignore_ascii_case(it)))
}

impl Check for Equivalent {
    fn grade(&self, reply: &Reply<'_>) -> Result<Grade, GraderError> {
        if self.scope.literal(reply.text).unwrap_or(reply.text.trim()) == self.key.text {
            return Ok(Grade::compared(true, &self.key.text, &self.key.text));
        }
        let reading = self.scope.read(&Formulas, reply);
        let grade = judge(reading, |found| {
            let is_equal = self.key.is_matched_by(&found) || self.key.rounds(&found);
            let is_copied = is_equal && self.is_copied(&found, reply.question);
            let mut grade = Grade::compared(is_equal && !is_copied, &found.text, &self.key.text);
            if is_copied {
                grade.detail += " (only repeated from the question)";
            }
            grade
        });
        if let Some(number) =
            self.as_number.as_ref().filter(|_| !grade.passed && is_prose(reply.text, &grade))
        {
            return number.grade(reply);
        }
        let in_words = !grade.passed && self.is_said_in_words(reply);
        Ok(if in_words { Grade::compared(true, &self.key.text, &self.key.text) } else { grade })
    }

    fn reads_question(&self) -> bool {
        true
    }

    fn examples(&self) -> Examples {
        let wrong = [format!("({}) + 1", self.key.text), "\\frac{1009}{1013}".to_owned()];
        let wrong = wrong
            .iter()
            .filter(|text| Math::parse(text).is_some_and(|math| !self.key.is_matched_by(&math)));
        let boxed = |text: &String| {
            if self.scope == Scope::Answer { format!("$\\boxed{{{text}}}$") } else { text.clone() }
        };
        let examples = Examples::of(&self.key.text, wrong.map(boxed));
        if self.scope == Scope::Full {
            examples
        } else {
            examples.narrating(&boxed(&self.key.text))
        }
    }

    fn key_equals(&self, value: &str) -> Option<bool> {
        Some(self.key.is_matched_by(&Math::new(value)))
    }
}
