//! `retrieval`: whether an application found the right sources, and how high it ranked them.

use pi_eval_core::grade::excerpt;
use pi_eval_core::{Grade, GraderError, Passage};

use super::{Check, Reply, fold, scored, threshold};
use crate::response::{Example, Examples};
use crate::spec::{Spec, SpecError, unknown};

const SHOWN: usize = 10;

#[derive(Debug)]
pub(super) struct Retrieval {
    sources: Vec<String>,
    k: Option<usize>,
    scores_rank: bool,
    threshold: f64,
}

impl Retrieval {
    pub fn new(spec: &Spec) -> Result<Self, SpecError> {
        let mut sources = Vec::new();
        for source in spec.filled_list("expected_sources")?.iter().map(|it| fold(it.trim())) {
            sources.extend((!sources.contains(&source)).then_some(source));
        }
        let k = spec.number("k").map(|k| k.to_f64());
        if let Some(k) = k.filter(|k| *k < 1.0 || k.fract() != 0.0) {
            return Err(SpecError::new("k", format!("`k` is {k}"), "give a whole number from 1"));
        }
        let scores_rank = match spec.text("metric").map(str::trim) {
            None | Some("recall") => false,
            Some("mrr") => true,
            Some(other) => return Err(unknown("metric", "metric", other, vec!["recall", "mrr"])),
        };
        Ok(Self {
            sources,
            k: k.map(|k| k as usize),
            scores_rank,
            threshold: threshold(spec, 1.0)?,
        })
    }
}

impl Check for Retrieval {
    fn grade(&self, reply: &Reply<'_>) -> Result<Grade, GraderError> {
        let passages = reply.passages.ok_or_else(|| no_passages("`retrieval` needs"))?;
        let passages = &passages[..self.k.unwrap_or(usize::MAX).min(passages.len())];
        let folded = |it: &Passage| Passage {
            names: it.names.iter().map(|name| fold(name.trim())).collect(),
            text: fold(&it.text),
        };
        let folded = Vec::from_iter(passages.iter().map(folded));
        let rank = |source: &String| folded.iter().position(|passage| is_from(passage, source));
        let ranks = Vec::from_iter(self.sources.iter().map(rank));
        let (found, first) = (ranks.iter().flatten().count(), ranks.iter().flatten().min());
        let mut detail =
            format!("{found} of {} sources in {} passages", self.sources.len(), passages.len());
        detail.extend(first.map(|at| format!(", the first at rank {}", at + 1)));
        let missed = self.sources.iter().zip(&ranks).find(|(_, rank)| rank.is_none());
        detail.extend(missed.map(|(source, _)| format!("; \"{}\" is missing", excerpt(source))));
        let score = match self.scores_rank {
            true => first.map_or(0.0, |at| 1.0 / (at + 1) as f64),
            false => found as f64 / self.sources.len() as f64,
        };
        let names =
            passages.iter().take(SHOWN).map(|it| excerpt(it.names.first().unwrap_or(&it.text)));
        Ok(scored(score, self.threshold, detail).showing(&Vec::from_iter(names).join(", ")))
    }

    fn examples(&self) -> Examples {
        let named = |name: &String| Passage { names: vec![name.clone()], text: String::new() };
        let gold =
            Example { passages: self.sources.iter().map(named).collect(), ..Example::default() };
        Examples { gold: Some(gold), decoys: vec![Example::saying("Done.")], ..Examples::default() }
    }

    fn needs_passages(&self) -> bool {
        true
    }
}

/// By a name, the end of a path or the document of a chunk; or else by the passage's own words.
fn is_from(passage: &Passage, source: &str) -> bool {
    let is_named = |name: &str| {
        let before = name.strip_suffix(source);
        before.is_some_and(|before| before.is_empty() || before.ends_with(['/', '\\']))
    };
    let document = |name| str::split_once(name, '#').map_or(name, |(document, _)| document);
    let is_quoted = || {
        let text = &passage.text;
        let joins = |c: char| c.is_ascii_alphanumeric() || "_-".contains(c);
        let mut places = text.match_indices(source).map(|(at, _)| (at, at + source.len()));
        places
            .any(|(start, end)| !text[..start].ends_with(joins) && !text[end..].starts_with(joins))
    };
    // A passage that mentions another's id or title is not that source.
    const WORDS_OF_A_QUOTE: usize = 5;
    let may_quote =
        passage.names.is_empty() || source.split_whitespace().count() >= WORDS_OF_A_QUOTE;
    passage.names.iter().any(|name| is_named(name) || is_named(document(name)))
        || may_quote && is_quoted()
}

pub(super) fn no_passages(who: &str) -> GraderError {
    GraderError::new(format!("{who} the passages that were retrieved; return them as `passages`"))
}
