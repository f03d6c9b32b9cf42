//! What a grader says of a reply.

use std::sync::Arc;

use serde::Serialize;

use crate::text::truncate;

const EXCERPT_CHARS: usize = 200;

/// The verdict on one reply.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Grade {
    /// Whether the reply is right.
    pub passed: bool,
    /// From 0 to 1. Graders that take a `threshold` give values in between, and custom ones may.
    pub score: f64,
    /// What the grader took as the answer, cut to 200 characters.
    pub extracted: Option<String>,
    /// Why it passed or failed.
    pub detail: String,
    /// It failed because no answer was found, rather than a wrong one.
    pub no_answer: bool,
    /// Each field that the `fields` grader looked at, and whether it is right.
    #[serde(skip)]
    pub fields: Box<[(String, bool)]>,
    /// The end of what an oracle printed.
    #[serde(skip)]
    pub output: Option<Arc<str>>,
}

impl Grade {
    /// A right answer, with a score of 1.
    pub fn pass(detail: impl Into<String>) -> Self {
        Self::new(true, detail)
    }

    /// A wrong answer, with a score of 0.
    pub fn fail(detail: impl Into<String>) -> Self {
        Self::new(false, detail)
    }

    /// A right answer or a wrong one.
    pub fn new(passed: bool, detail: impl Into<String>) -> Self {
        Self {
            passed,
            score: f64::from(u8::from(passed)),
            extracted: None,
            detail: detail.into(),
            no_answer: false,
            fields: Box::default(),
            output: None,
        }
    }

    /// A reply in which no answer was found, with a score of 0.
    pub fn unanswered(detail: impl Into<String>) -> Self {
        Self { no_answer: true, ..Self::new(false, detail) }
    }

    /// The grade for an answer that was set against a key.
    pub fn compared(
        passed: bool,
        found: &(impl ToString + ?Sized),
        key: &(impl ToString + ?Sized),
    ) -> Self {
        let found = shortened(found.to_string());
        let detail = match passed {
            true => "matches the key".to_owned(),
            false => ["expected ", &shortened(key.to_string()), ", found ", &found].concat(),
        };
        Self { extracted: Some(found), ..Self::new(passed, detail) }
    }

    /// Adds what was taken as the answer.
    #[must_use]
    pub fn showing(self, extracted: &str) -> Self {
        Self { extracted: Some(excerpt(extracted)), ..self }
    }
}

/// The grader itself failed. This is never a wrong answer.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct GraderError {
    /// What went wrong, and what to do.
    pub message: String,
}

impl GraderError {
    /// An error that says what went wrong, and what to do.
    pub fn new(message: impl Into<String>) -> Self {
        Self { message: message.into() }
    }
}

fn shortened(text: String) -> String {
    if text.len() <= EXCERPT_CHARS { text } else { excerpt(&text) }
}

/// The start of a text, as much as a grade quotes.
pub fn excerpt(text: &str) -> String {
    truncate(text, EXCERPT_CHARS).into_owned()
}
