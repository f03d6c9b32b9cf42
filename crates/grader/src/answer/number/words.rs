//! The part that a word plays in telling an answer from the numbers around it.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use crate::lexicon::*;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Word {
    /// Starts a conclusion: "so", "therefore".
    So,
    /// Names a result: "total", "left".
    Total,
    /// "Rounded", after which the rounded number is the answer.
    Round,
    /// Leads to a value: "is", "costs".
    Is,
    /// Starts a phrase whose number mostly qualifies the answer: "in", "after", "per".
    Qualifier,
    /// Leads to the answer about as often as not: "by", "at", "with".
    Preposition,
    /// Points at something already known: "the", "all", "his".
    The,
    Of,
    To,
    From,
    Between,
    /// Starts a subordinate clause: "if", "because".
    If,
    /// "That" or "who".
    That,
    Pronoun,
    But,
    Not,
    /// "Instead" or "rather".
    Instead,
    Or,
    And,
    /// "Maybe" or "either".
    Maybe,
    /// Changes nothing: "about", "exactly".
    Filler,
    /// Is numbered rather than counted: "step", "figure".
    Label,
    Month,
    /// "Plus" or "times".
    Operator,
    Minus,
    /// "Decimal" or "significant", which describe the precision.
    Precision,
    /// May say that the speaker gives up: "cannot", "impossible".
    Unable,
    Other,
}

/// Calls `look_up` with a short word in lower case, without allocating.
pub(super) fn with_lower_case<T>(word: &str, look_up: impl Fn(&str) -> Option<T>) -> Option<T> {
    if !word.bytes().any(|byte| byte.is_ascii_uppercase()) {
        return look_up(word);
    }
    let mut buffer = [0; 16];
    let lower = buffer.get_mut(..word.len())?;
    lower.copy_from_slice(word.as_bytes());
    lower.make_ascii_lowercase();
    look_up(std::str::from_utf8(lower).ok()?)
}

static CLASSES: LazyLock<FxHashMap<&str, Word>> = LazyLock::new(|| {
    let lists = [
        (&WORD_SO, Word::So),
        (&WORD_TOTAL, Word::Total),
        (&WORD_ROUND, Word::Round),
        (&WORD_IS, Word::Is),
        (&WORD_QUALIFIER, Word::Qualifier),
        (&WORD_PREPOSITION, Word::Preposition),
        (&WORD_THE, Word::The),
        (&WORD_OF, Word::Of),
        (&WORD_TO, Word::To),
        (&WORD_FROM, Word::From),
        (&WORD_BETWEEN, Word::Between),
        (&WORD_IF, Word::If),
        (&WORD_THAT, Word::That),
        (&WORD_PRONOUN, Word::Pronoun),
        (&WORD_BUT, Word::But),
        (&WORD_NOT, Word::Not),
        (&WORD_INSTEAD, Word::Instead),
        (&WORD_OR, Word::Or),
        (&WORD_AND, Word::And),
        (&WORD_MAYBE, Word::Maybe),
        (&WORD_FILLER, Word::Filler),
        (&WORD_LABEL, Word::Label),
        (&WORD_MONTH, Word::Month),
        (&WORD_OPERATOR, Word::Operator),
        (&WORD_MINUS, Word::Minus),
        (&WORD_PRECISION, Word::Precision),
        (&WORD_UNABLE, Word::Unable),
    ];
    lists
        .into_iter()
        .flat_map(|(list, class)| list.phrases().map(move |word| (word, class)))
        .collect()
});

/// Classifies a word in lower case.
pub(super) fn classify(word: &str) -> Word {
    CLASSES.get(word).copied().unwrap_or(Word::Other)
}

/// The longest known word with which a text that has no spaces starts, and what follows it.
pub(super) fn unspaced(text: &str) -> Option<(Word, &str)> {
    const LONGEST: usize = 5;
    let ends = text.char_indices().take(LONGEST).map(|(at, c)| at + c.len_utf8());
    ends.filter_map(|end| Some((*CLASSES.get(&text[..end])?, &text[end..]))).last()
}
