//! `grounding`: how much of a reply's vocabulary comes from its sources.

use std::collections::HashSet;

use pi_eval_core::grade::excerpt;
use pi_eval_core::{Grade, GraderError, Passage};

use super::retrieval::no_passages;
use super::{Check, Reply, fold, rejected, threshold};
use crate::response::{Example, Examples};
use crate::spec::{Spec, SpecError};

#[derive(Debug)]
pub(super) struct Grounding {
    /// That of `contexts`, which may be left out for an application that returns its passages.
    vocabulary: HashSet<String>,
    sample: String,
    threshold: f64,
}

impl Grounding {
    pub fn new(spec: &Spec) -> Result<Self, SpecError> {
        let contexts = fold(&spec.list("contexts").join("\n"));
        let vocabulary: HashSet<String> = content_words(&contexts).map(str::to_owned).collect();
        if vocabulary.is_empty() && !spec.list("contexts").is_empty() {
            return Err(spec.missing("contexts"));
        }
        let sample = content_words(&contexts).take(12).collect::<Vec<_>>().join(" ");
        Ok(Self { vocabulary, sample, threshold: threshold(spec, 0.6)? })
    }
}

impl Check for Grounding {
    fn grade(&self, reply: &Reply<'_>) -> Result<Grade, GraderError> {
        let passages = reply.passages.unwrap_or_default();
        let retrieved = fold(&Vec::from_iter(passages.iter().map(|it| &*it.text)).join("\n"));
        let retrieved: HashSet<&str> = content_words(&retrieved).collect();
        let reads_passages = !retrieved.is_empty() || self.needs_passages();
        // With only the names of its sources, nothing can be said either way.
        if retrieved.is_empty() && reads_passages && reply.passages != Some(&[]) {
            return Err(no_passages("`grounding` has no `contexts`, and needs the text of"));
        }
        let is_known = |word| match reads_passages {
            true => retrieved.contains(word),
            false => self.vocabulary.contains(word),
        };
        let text = fold(reply.text);
        let (mut total, mut grounded, mut first_stray) = (0_u32, 0_u32, None);
        for word in content_words(&text) {
            total += 1;
            match is_known(word) {
                true => grounded += 1,
                false => first_stray = first_stray.or(Some(word)),
            }
        }
        if total == 0 {
            return Ok(Grade::unanswered("no content words"));
        }
        let score = f64::from(grounded) / f64::from(total);
        let stray =
            first_stray.map(|word| format!("; \"{}\" is not", excerpt(word))).unwrap_or_default();
        let sources = if reads_passages { "passages" } else { "contexts" };
        let detail = format!("{grounded} of {total} content words are in the {sources}{stray}");
        Ok(Grade { score, ..Grade::new(score >= self.threshold, detail) })
    }

    fn examples(&self) -> Examples {
        let strays = rejected(&["zeppelins", "quarrel", "beneath", "marzipan"], |word| {
            self.vocabulary.contains(word)
        });
        if !self.needs_passages() {
            return Examples::of(&self.sample, [strays.join(" ")]);
        }
        const FOUND: &str = "Harbour ferries leave hourly.";
        let with = |text: &str| Example {
            passages: vec![Passage::saying(FOUND)],
            ..Example::saying(text)
        };
        Examples {
            gold: Some(with(FOUND)),
            decoys: vec![with(&strays.join(" "))],
            ..Examples::default()
        }
    }

    fn needs_passages(&self) -> bool {
        self.vocabulary.is_empty()
    }
}

fn content_words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric()).filter(|word| !is_function_word(word))
}

#[rustfmt::skip]
fn is_function_word(word: &str) -> bool {
    matches!(word,
        "" | "a" | "an" | "the" | "and" | "or" | "but" | "if" | "then" | "so" | "as" | "of"
        | "to" | "in" | "on" | "at" | "by" | "for" | "with" | "from" | "into" | "about" | "is"
        | "are" | "was" | "were" | "be" | "been" | "being" | "has" | "have" | "had" | "do"
        | "does" | "did" | "will" | "would" | "can" | "could" | "it" | "its" | "this" | "that"
        | "these" | "those" | "there" | "which" | "who" | "what" | "i" | "you" | "he" | "she"
        | "we" | "they" | "his" | "her" | "their" | "our" | "your" | "s" | "t" | "also" | "than")
}
