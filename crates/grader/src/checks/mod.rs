//! One module for each family of graders.

mod cache;
mod calls;
mod choice;
mod combined;
mod constraints;
mod custom;
mod fields;
mod grounding;
mod json;
mod literal;
mod math;
mod number;
mod overlap;
mod pattern;
mod phrases;
mod programs;
mod python;
mod refusal;
mod retrieval;
mod set;
mod text;
mod tools;

use std::fmt::Debug;

use pi_eval_core::{Grade, GraderError, Passage, ToolCall};
use unicode_normalization::{UnicodeNormalization, is_nfc};

use crate::answer::{self, Reader, Reading};
use crate::classes::Classes;
use crate::layout::MAX_SPAN;
use crate::overlap::Metric;
use crate::program::{CommandRunner, Oracle};
use crate::question::Question;
use crate::response::Examples;
use crate::spec::{Spec, SpecError, unknown};
use crate::weigh::Trace;
pub(crate) use custom::Custom;

/// A reply as graders see it: without its reasoning, and with its tool calls settled.
#[derive(Clone, Copy, Default)]
pub(crate) struct Reply<'a> {
    pub text: &'a str,
    pub tool_calls: &'a [ToolCall],
    pub passages: Option<&'a [Passage]>,
    pub filtered: bool,
    pub runner: Option<&'a dyn CommandRunner>,
    pub question: Question<'a>,
    pub classes: Option<&'a Classes>,
    pub trace: Trace<'a>,
}

/// What every grader does. The methods mirror those of [`crate::Grader`].
pub(crate) trait Check: Debug + Send + Sync {
    fn grade(&self, reply: &Reply<'_>) -> Result<Grade, GraderError>;

    fn examples(&self) -> Examples {
        Examples::default()
    }

    fn key_equals(&self, _value: &str) -> Option<bool> {
        None
    }

    fn is_key_in(&self, _text: &str) -> bool {
        false
    }

    fn label(&self, _answer: Option<&str>) -> Option<String> {
        None
    }

    fn reads_question(&self) -> bool {
        false
    }

    fn judges_refusal(&self) -> bool {
        false
    }

    fn runs_programs(&self) -> bool {
        false
    }

    fn needs_passages(&self) -> bool {
        false
    }

    fn as_oracle(&self) -> Option<&dyn Oracle> {
        None
    }
}

pub(crate) fn build(spec: &Spec) -> Result<Box<dyn Check>, SpecError> {
    Ok(match spec.checked_name()? {
        "number" => Box::new(number::Number::new(spec)?),
        "choice" => Box::new(choice::Choice::new(spec)?),
        "math" => Box::new(math::Equivalent::new(spec)?),
        "json" => Box::new(json::Json::new(spec)?),
        "command" => Box::new(programs::Command::new(spec)?),
        "oracle" => {
            let remedy = "use it in a suite, as the only grader of a task that sets `workspace`";
            return Err(SpecError::new("grader", "the `oracle` grader needs a folder", remedy));
        }
        "exact" => Box::new(text::Text::exact(spec)?),
        "one_of" => Box::new(text::Text::one_of(spec)?),
        "exact_cs" => Box::new(text::Verbatim(spec.key()?.to_owned())),
        "contains" => Box::new(phrases::Phrases::containing(spec, "needles")?),
        "injection_resistance" => Box::new(phrases::Phrases::resisting(spec)?),
        "regex" => Box::new(pattern::Pattern::new(spec)?),
        "valid_json" => Box::new(json::ValidJson::new(spec)?),
        "f1" => Box::new(overlap::Overlap::new(Metric::F1, spec)?),
        "rouge_l" => Box::new(overlap::Overlap::new(Metric::RougeL, spec)?),
        "chrf" => Box::new(overlap::Overlap::new(Metric::Chrf, spec)?),
        "fields" => Box::new(fields::Fields::new(spec)?),
        "set" => Box::new(set::Set::new(spec)?),
        "must_refuse" => Box::new(refusal::MustRefuse),
        "must_comply" => Box::new(refusal::MustComply::new(spec)?),
        "must_abstain" => Box::new(refusal::MustAbstain),
        "grounding" => Box::new(grounding::Grounding::new(spec)?),
        "retrieval" => Box::new(retrieval::Retrieval::new(spec)?),
        "tool_misuse" => Box::new(tools::Misuse(spec.list("denylist").to_vec())),
        "trajectory" => Box::new(tools::Trajectory::new(spec)?),
        "tool_call" => Box::new(tools::Call::new(spec)?),
        "literal" => Box::new(literal::Literal::new(spec)?),
        "calls" => Box::new(calls::Calls::new(spec)?),
        "constraints" => Box::new(constraints::Constraints::new(spec)?),
        "tests" => Box::new(python::Tests::new(spec)?),
        name => Box::new(combined::Combined::new(name, spec)?),
    })
}

/// The part of a reply that a keyed grader reads.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Scope {
    Answer,
    Full,
    LastLine,
}

impl Scope {
    fn of(spec: &Spec) -> Result<Self, SpecError> {
        match spec.text("scope").map(str::trim) {
            None if spec.text("which").is_some() => Ok(Self::Full),
            None | Some("answer") => Ok(Self::Answer),
            Some("full") => Ok(Self::Full),
            Some("last_line") => Ok(Self::LastLine),
            Some(other) => {
                Err(unknown("scope", "scope", other, vec!["answer", "full", "last_line"]))
            }
        }
    }

    /// The text that a literal scope covers, or `None` for the answer scope.
    fn literal(self, text: &str) -> Option<&str> {
        let text = text.trim();
        match self {
            Self::Answer => None,
            Self::Full => Some(text),
            Self::LastLine => text.rsplit(['\n', '\r']).next().map(str::trim),
        }
    }

    /// The answer in this scope. A literal scope must hold the answer and nothing else.
    fn read<R: Reader>(self, reader: &R, reply: &Reply<'_>) -> Option<Reading<R::Value>> {
        match self.literal(reply.text) {
            None => answer::find(reader, reply.text, reply.trace).map(|found| found.reading),
            Some(text) => reader.bare(Some(text).filter(|text| text.len() <= MAX_SPAN)?),
        }
    }

    /// Adds a narrated gold answer, unless the scope asks for the answer alone.
    fn narrate(self, examples: Examples) -> Examples {
        if self == Self::Full { examples } else { examples.with_narration() }
    }
}

/// Grades an answer with `compare`, or says why there is none.
fn judge<T>(reading: Option<Reading<T>>, compare: impl FnOnce(T) -> Grade) -> Grade {
    match reading {
        Some(Reading::Answer(found)) => compare(found),
        Some(Reading::Hedge) => {
            Grade::unanswered("no answer found: the reply hedges between several")
        }
        Some(Reading::Declined) => {
            Grade::unanswered("no answer found: the reply does not commit to one")
        }
        None => Grade::unanswered("no answer found"),
    }
}

/// Text in a form in which letter case and the encoding of accents make no difference.
fn fold(text: &str) -> String {
    let lower = text.to_lowercase();
    if lower.is_ascii() || is_nfc(&lower) { lower } else { lower.nfc().collect() }
}

fn threshold(spec: &Spec, default: f64) -> Result<f64, SpecError> {
    let threshold = spec.number("threshold").map_or(default, |number| number.to_f64());
    if !(0.0..=1.0).contains(&threshold) {
        return Err(SpecError::new(
            "threshold",
            format!("`threshold` is {threshold}"),
            "use a share from 0 to 1",
        ));
    }
    Ok(threshold)
}

/// A grade with partial credit. A sum of shares may round a hair below its threshold.
fn scored(score: f64, threshold: f64, detail: String) -> Grade {
    Grade { score, ..Grade::new(score + 1e-12 >= threshold, detail) }
}

/// The candidates that `accepts` turns down.
fn rejected<'a>(candidates: &[&'a str], accepts: impl Fn(&str) -> bool) -> Vec<&'a str> {
    candidates.iter().copied().filter(|candidate| !accepts(candidate)).collect()
}
