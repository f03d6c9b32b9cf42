//! `exact`, `one_of` and `exact_cs`: answers that are a given text.

use pi_eval_core::{Grade, GraderError};

use super::{Check, Reply, Scope, fold, judge, rejected};
use crate::answer::text::Phrases;
use crate::response::Examples;
use crate::spec::{Spec, SpecError};
use crate::{answer, plain};

#[derive(Debug)]
pub(super) struct Text {
    keys: Vec<String>,
    scope: Scope,
    drops_full_stops: bool,
}

impl Text {
    pub fn exact(spec: &Spec) -> Result<Self, SpecError> {
        Ok(Self {
            keys: vec![spec.key()?.to_owned()],
            scope: Scope::of(spec)?,
            drops_full_stops: false,
        })
    }

    pub fn one_of(spec: &Spec) -> Result<Self, SpecError> {
        let keys = spec.filled_list("allowed")?.iter().map(|key| key.trim().to_owned()).collect();
        Ok(Self { keys, scope: Scope::of(spec)?, drops_full_stops: true })
    }

    fn comparable(&self, text: &str) -> String {
        match self.scope {
            Scope::Answer => {
                let mut even = String::with_capacity(text.len());
                text.chars().for_each(|c| plain::character(c, &mut even));
                fold(&even.trim_end_matches('.').split_whitespace().collect::<Vec<_>>().join(" "))
            }
            _ if self.drops_full_stops => fold(text.trim_end_matches('.')),
            _ => fold(text),
        }
    }

    fn accepts(&self, text: &str) -> bool {
        let longest = self.keys.iter().map(String::len).max().unwrap_or(0);
        let text = (text.len() <= 4 * longest + 256).then(|| self.comparable(text));
        text.is_some_and(|text| {
            self.keys
                .iter()
                .any(|key| *key == text || !text.is_empty() && self.comparable(key) == text)
        })
    }

    fn compared(&self, passed: bool, found: &str) -> Grade {
        Grade::compared(passed, found, &self.keys.join(" or "))
    }
}

impl Check for Text {
    fn grade(&self, reply: &Reply<'_>) -> Result<Grade, GraderError> {
        let literal = self.scope.literal(reply.text);
        let whole = literal.unwrap_or(reply.text.trim());
        if whole.is_empty() {
            return Ok(Grade::unanswered("the reply is empty"));
        }
        let passed = self.keys.iter().any(|key| key == whole) || self.accepts(whole);
        if passed || literal.is_some() {
            return Ok(self.compared(passed, whole));
        }
        Ok(judge(answer::find(&Phrases, whole), |phrase| {
            match phrase.spellings.iter().find(|text| self.accepts(text)) {
                Some(spelling) => self.compared(true, spelling),
                None => self.compared(false, phrase.barest()),
            }
        }))
    }

    fn examples(&self) -> Examples {
        let key = &self.keys[0];
        let decoys = [
            "Something else".to_owned(),
            format!("x{}x", key.replace(|c: char| !c.is_alphanumeric(), "")),
        ];
        let examples =
            Examples::of(key, rejected(&[&decoys[0], &decoys[1]], |decoy| self.accepts(decoy)));
        match self.scope {
            _ if key.contains('\n') => examples,
            // A key such as "Sure" is no answer on a line of its own.
            Scope::Answer => examples.narrating(&format!("Answer: {key}")),
            scope => scope.narrate(examples),
        }
    }

    fn key_equals(&self, value: &str) -> Option<bool> {
        Some(self.accepts(value.trim()))
    }
}

/// Holds the text that the whole reply must be.
#[derive(Debug)]
pub(super) struct Verbatim(pub String);

impl Check for Verbatim {
    fn grade(&self, reply: &Reply<'_>) -> Result<Grade, GraderError> {
        Ok(match reply.text.trim() {
            "" => Grade::unanswered("the reply is empty"),
            text => Grade::compared(text == self.0, text, &self.0),
        })
    }

    fn examples(&self) -> Examples {
        let decoys = [self.0.to_uppercase(), self.0.to_lowercase(), format!("not {}", self.0)];
        Examples::of(&self.0, decoys.into_iter().filter(|decoy| *decoy != self.0))
    }

    fn key_equals(&self, value: &str) -> Option<bool> {
        Some(value.trim() == self.0)
    }
}
