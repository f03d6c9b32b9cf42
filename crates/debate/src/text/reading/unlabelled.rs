//! What a speaker states in plain sentences, with no label.

use std::sync::LazyLock;

use pi_eval_core::pattern;
use regex::Regex;

use super::{HEDGED, Label};
use crate::text::{sentences, spans};

/// Each is in the first person or names the thing, and starts its sentence, so that none is hearsay.
const STATEMENTS: [(Label, &str); 6] = [
    (Label::Disagree, r"i (\w+ly |still |must )?(disagree|do not agree|don['’]t agree)\b"),
    (Label::Concede, r"i (\w+ly |do |must |will )?(concede|grant|admit|acknowledge) \w+ \w"),
    (
        Label::Confidence,
        r"my confidence( level)? (remains|stays|is) (now |about |at )*(?<value>[0-9.]+%?)(,|[.\s]*$)",
    ),
    (Label::Confidence, r"i( am|['’]m) (now |about )*(?<value>[0-9.]+%) (confident|sure|certain)"),
    (
        Label::Change,
        r"what would change my mind is|i( would|['’]d) change my mind|.+ would change my mind[.\s]*$",
    ),
    (
        Label::Open,
        r"(the|my|one|an) (open|remaining) (issue|question) (is|remains)|what remains open is",
    ),
];

static PATTERNS: LazyLock<[(Label, Regex); 6]> = LazyLock::new(|| {
    let lead_in = r"(?i)^\s*((but|so|still|yes|no|however|overall),? )?";
    let compile = |words| Regex::new(&format!("{lead_in}(?:{words})")).expect("a built-in pattern");
    STATEMENTS.map(|(label, words)| (label, compile(words)))
});
pattern!(AGREEMENT: Regex = concat!(
    r"(?i)^\s*((yes|so|ok|okay|then),? )?(agreed|(i|we) (now |fully |completely )?agree",
    r"( with (you|that|this|everything( you said)?|your (conclusion|position|view)))?",
    r"( now| fully| completely| entirely)?|(저도 |전적으로 )*동의합니다)[.!\s]*$",
));

/// The statements in a turn's prose, outside quotations.
pub fn statements(prose: &str) -> Vec<(Label, String)> {
    let own = own_sentences(prose);
    let stated = |sentence: &str, (label, pattern): &(Label, Regex)| {
        let value = pattern.captures(sentence)?.name("value").map_or(sentence, |it| it.as_str());
        Some((*label, value.trim().to_owned()))
    };
    let each = own.iter().flat_map(|it| PATTERNS.iter().filter_map(|form| stated(it, form)));
    each.chain(agrees(&own).then(|| (Label::Agree, String::new()))).collect()
}

/// Agreement closes a turn, or opens one that goes on to doubt nothing and ask nothing.
fn agrees(sentences: &[&str]) -> bool {
    let is_agreement = |sentence: Option<&&str>| sentence.is_some_and(|it| AGREEMENT.is_match(it));
    let doubts = |sentence: &&str| HEDGED.is_match(sentence) || sentence.contains('?');
    is_agreement(sentences.last())
        || (is_agreement(sentences.first()) && !sentences.iter().any(doubts))
}

/// A sentence that starts inside a quotation, or that a colon introduces, is left blank.
fn own_sentences(prose: &str) -> Vec<&str> {
    let (quoted, mut start) = (spans::quoted(prose), 0);
    let own = sentences(prose).filter_map(|sentence| {
        let at = start;
        start += sentence.len();
        (!sentence.trim().is_empty()).then(|| {
            let is_cited = spans::holds(&quoted, at) || prose[..at].trim_end().ends_with(':');
            if is_cited { "" } else { sentence }
        })
    });
    own.collect()
}
