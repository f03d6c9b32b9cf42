//! Writes replies that may keep a set of constraints. One that does proves that they can all be kept.

use super::language::Language;
use super::{Constraint, Relation, STOCK_ANSWERS, counts};

/// Between them, these avoid any one word or letter.
const FILLERS: [&str; 3] = ["We will be with you", "That is my way", "You can"];
/// Nothing is written for a count above this.
const MOST_REPEATS: usize = 100_000;

/// Replies to try, in turn.
pub(super) fn attempts<'c>(constraints: &'c [&Constraint]) -> impl Iterator<Item = String> + 'c {
    let language = constraints.iter().find_map(|constraint| match constraint {
        Constraint::InLanguage { language } => Some(*language),
        _ => None,
    });
    let sentence = language.unwrap_or(Language::ENGLISH).sentence();
    // Enough of the language must be there to outweigh keywords in another.
    let fillers = [(sentence, 1), (sentence, 8)].into_iter().chain(FILLERS.map(|it| (it, 1)));
    fillers.map(|(filler, times)| compose(constraints, filler, times))
}

fn repeated(text: &str, times: usize) -> String {
    text.repeat(times.min(MOST_REPEATS))
}

fn compose(constraints: &[&Constraint], filler: &str, times: usize) -> String {
    let mut text = repeated(&format!("{filler} "), times);
    text.extend(constraints.iter().map(|constraint| contents(constraint, filler)));
    let mut text = text.trim_end().to_owned();
    // Each later step keeps the opening or the ending that an earlier one made.
    for step in 0..6 {
        text = constraints
            .iter()
            .fold(text, |text, constraint| shaped(constraint, step, text, filler));
    }
    text
}

/// What a constraint needs somewhere in the reply.
fn contents(constraint: &Constraint, filler: &str) -> String {
    use Constraint as C;
    use Relation::AtLeast;
    let word = filler.split(' ').next().unwrap_or_default();
    match constraint {
        C::Keywords { keywords } => keywords.join(" ") + " ",
        C::KeywordCount { keyword, frequency, relation: AtLeast } => {
            repeated(&format!("{keyword} "), *frequency)
        }
        C::LetterCount { letter, let_frequency, let_relation: AtLeast } => {
            repeated(&letter.to_string(), *let_frequency) + " "
        }
        C::Sentences { num_sentences, relation: AtLeast } => {
            repeated(&format!("{filler}. "), num_sentences.saturating_sub(1)) + word + " "
        }
        C::Words { num_words, relation: AtLeast } => {
            repeated(&format!("{filler} "), num_words.div_ceil(counts::words(filler).max(1)))
        }
        C::Placeholders { num_placeholders } => repeated(&format!("[{word}] "), *num_placeholders),
        C::Highlights { num_highlights } => repeated(&format!("{word} *{word}* "), *num_highlights),
        C::Bullets { num_bullets } => repeated(&format!("\n- {word} "), *num_bullets),
        C::Sections { section_spliter, num_sections } => {
            repeated(&format!("{section_spliter} 1 "), *num_sections)
        }
        C::Postscript { postscript_marker } => format!("{postscript_marker} {word} "),
        C::StockAnswer {} => format!("{} ", STOCK_ANSWERS[0]),
        C::Title {} => format!("<<{word}>> "),
        C::CapitalWords { capital_frequency, capital_relation: AtLeast } => {
            repeated("OK ", *capital_frequency)
        }
        _ => String::new(),
    }
}

fn shaped(constraint: &Constraint, step: usize, text: String, filler: &str) -> String {
    use Constraint as C;
    let word = filler.split(' ').next().unwrap_or_default();
    match (step, constraint) {
        (0, C::Paragraphs { num_paragraphs }) => {
            text + &repeated(&format!("\n***\n{word}"), num_paragraphs.saturating_sub(1))
        }
        (0, C::TwoResponses {}) => format!("{text}\n******\n{word}"),
        (1, C::FirstWord { num_paragraphs, first_word, .. }) => {
            format!(
                "{first_word} {text}{}",
                repeated(&format!("\n\n{first_word}"), num_paragraphs.saturating_sub(1))
            )
        }
        (2, C::Ending { end_phrase }) => format!("{text} {end_phrase}"),
        (2, C::RepeatPrompt { prompt_to_repeat }) => format!("{prompt_to_repeat} {text}"),
        (3, C::Capitals {}) => text.to_uppercase(),
        (3, C::Lowercase {}) => text.to_lowercase(),
        (4, C::Json {}) => serde_json::Value::from(text).to_string(),
        (5, C::Quoted {}) if !text.starts_with('"') || !text.ends_with('"') => {
            format!("\"{text}\"")
        }
        _ => text,
    }
}
