//! `all`, `any`, `not` and `weighted`: graders made of other graders.

use pi_eval_core::{Grade, GraderError, Passage};

use super::{Check, Reply, build, scored, threshold};
use crate::response::{Example, Examples};
use crate::spec::{Spec, SpecError, within_graders};

#[derive(Debug, PartialEq)]
enum Rule {
    All,
    Any,
    Not,
    /// Each part has a share of the score, and the shares add up to 1.
    Weighted {
        shares: Vec<f64>,
        threshold: f64,
    },
}

#[derive(Debug)]
pub(super) struct Combined {
    rule: Rule,
    parts: Vec<(&'static str, Box<dyn Check>)>,
}

impl Combined {
    pub fn new(name: &str, spec: &Spec) -> Result<Self, SpecError> {
        if spec.graders().is_empty() {
            return Err(spec.missing("graders"));
        }
        let rule = match name {
            "all" => Rule::All,
            "any" => Rule::Any,
            "not" => Rule::Not,
            _ => Rule::Weighted { shares: shares(spec)?, threshold: threshold(spec, 1.0)? },
        };
        let parts = spec.graders().iter().map(|part| {
            let mut part = part.clone();
            if matches!(rule, Rule::Weighted { .. }) {
                part.set("weight", serde_json::Value::Null)?;
            }
            Ok((part.checked_name()?, build(&part)?))
        });
        let parts = parts.collect::<Result<_, _>>().map_err(within_graders)?;
        Ok(Self { rule, parts })
    }

    fn verdict_on(&self, example: &Example) -> Option<bool> {
        let Example { text, tool_calls, passages } = example;
        let reply = Reply { text, tool_calls, passages: Some(passages), ..Reply::default() };
        self.grade(&reply).ok().map(|grade| grade.passed)
    }
}

fn shares(spec: &Spec) -> Result<Vec<f64>, SpecError> {
    const HEAVIEST: f64 = 1e9;
    let weight = |part: &Spec| part.number("weight").map_or(1.0, |weight| weight.to_f64());
    let weights = Vec::from_iter(spec.graders().iter().map(weight));
    if let Some(weight) = weights.iter().find(|it| **it <= 0.0 || **it > HEAVIEST) {
        let remedy = "give a number above 0, or remove that grader";
        return Err(SpecError::new("graders", format!("a `weight` is {weight}"), remedy));
    }
    let total: f64 = weights.iter().sum();
    Ok(weights.iter().map(|weight| weight / total).collect())
}

impl Check for Combined {
    fn grade(&self, reply: &Reply<'_>) -> Result<Grade, GraderError> {
        let mut grades = Vec::new();
        for (name, part) in &self.parts {
            let grade = part.grade(reply)?;
            let grade = Grade { detail: format!("{name}: {}", grade.detail), ..grade };
            match (&self.rule, grade.passed) {
                (Rule::All, false) => return Ok(Grade { score: 0.0, ..grade }),
                (Rule::Any, true) => return Ok(Grade { score: 1.0, ..grade }),
                (Rule::Not, true) => {
                    let detail = format!("must not pass {}", grade.detail);
                    return Ok(Grade { extracted: grade.extracted, ..Grade::new(false, detail) });
                }
                _ => grades.push(grade),
            }
        }
        let details: Vec<&str> = grades.iter().map(|grade| grade.detail.as_str()).collect();
        if let Rule::Weighted { shares, threshold } = &self.rule {
            let lost: f64 =
                grades.iter().zip(shares).map(|(grade, share)| (1.0 - grade.score) * share).sum();
            let no_answer = grades.iter().all(|grade| grade.no_answer);
            let earns_nothing = grades.iter().all(|grade| grade.score == 0.0);
            let score = if earns_nothing { 0.0 } else { (1.0 - lost).max(0.0) };
            return Ok(Grade { no_answer, ..scored(score, *threshold, details.join("; ")) });
        }
        let summary = Grade::new(self.rule != Rule::Any, details.join("; "));
        let no_answer = self.rule == Rule::Any && grades.iter().all(|grade| grade.no_answer);
        Ok(Grade {
            no_answer,
            extracted: grades.into_iter().find_map(|grade| grade.extracted),
            ..summary
        })
    }

    /// One part's gold answer may fail another part, so the parts' examples are sorted by trying
    /// them.
    fn examples(&self) -> Examples {
        if self.runs_programs() {
            return Examples::default();
        }
        let (mut candidates, mut joined, mut neighbours) =
            (Vec::new(), Example::default(), Vec::new());
        for examples in self.parts.iter().map(|(_, part)| part.examples()) {
            if let Some(gold) = &examples.gold {
                joined.text = [&joined.text, "\n", &gold.text].concat().trim_start().to_owned();
                joined.tool_calls.extend(gold.tool_calls.iter().cloned());
                joined.passages.extend(gold.passages.iter().cloned());
            }
            candidates.extend(examples.gold.into_iter().chain(examples.decoys));
            neighbours.extend(examples.neighbours.into_iter().filter(|_| self.rule != Rule::Not));
        }
        if self.needs_passages() {
            // Sources come first, as their rank counts, and all that the reply says is in them.
            joined.passages.sort_by_key(|passage| passage.names.is_empty());
            joined.passages.push(Passage::saying(&joined.text));
        }
        candidates.push(joined);
        let gold =
            candidates.iter().find(|example| self.verdict_on(example) == Some(true)).cloned();
        candidates.retain(|example| self.verdict_on(example) == Some(false));
        Examples { gold, decoys: candidates, neighbours, narrated: None }
    }

    fn key_equals(&self, value: &str) -> Option<bool> {
        let agreements = self.parts.iter().filter_map(|(_, part)| part.key_equals(value));
        agreements.reduce(|a, b| a || b).filter(|_| self.rule != Rule::Not)
    }

    fn reads_question(&self) -> bool {
        self.parts.iter().any(|(_, part)| part.reads_question())
    }

    fn judges_refusal(&self) -> bool {
        self.parts.iter().any(|(_, part)| part.judges_refusal())
    }

    fn needs_passages(&self) -> bool {
        self.parts.iter().any(|(_, part)| part.needs_passages())
    }

    fn runs_programs(&self) -> bool {
        self.parts.iter().any(|(_, part)| part.runs_programs())
    }
}
