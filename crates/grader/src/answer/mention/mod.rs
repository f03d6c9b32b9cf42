//! Whether a reply asserts a text key. Each mention of the key is a candidate, and is weighed by
//! where it stands and by the words around it.

mod date;
mod features;
mod key;
mod words;

use std::cell::OnceCell;
use std::ops::Range;

use super::text::Phrase;
use crate::layout;
use crate::lexicon::{DENYING, GLUE, SMALL_WORDS};
use crate::question::Question;
use crate::weigh::{Feature, Features, Trace};
use features::Setting;
use key::{Key, Mention};
use words::{Gap, Words, same};

/// How much text around the answering statement is searched, in bytes.
const REACH: usize = 800;
/// How many mentions are weighed.
const MAX_MENTIONS: usize = 64;

/// The words of the question.
struct Asked<'a> {
    question: Question<'a>,
    all: Words<'a>,
    /// Those of the sentence that asks.
    sentence: Words<'a>,
    options: OnceCell<Vec<String>>,
}

impl<'a> Asked<'a> {
    fn new(question: Question<'a>) -> Self {
        let (all, sentence) = (Words::of(question.0), Words::of(question.asked()));
        Self { question, all, sentence, options: OnceCell::new() }
    }

    fn is_news(&self, text: &Words<'_>, at: usize) -> bool {
        !text.is_in(at, &SMALL_WORDS) && !self.all.has(text.form(at))
    }

    /// How many of these words are content words of the question.
    fn overlap(&self, text: &Words<'_>, words: impl Iterator<Item = usize>) -> usize {
        words.filter(|at| !text.is_in(*at, &SMALL_WORDS) && self.all.has(text.form(*at))).count()
    }

    fn is_negative(&self) -> bool {
        (0..self.sentence.len()).any(|at| self.sentence.is_in(at, &DENYING))
    }

    /// Whether the word is the "acid" of "Which strong acid?".
    fn names_the_kind(&self, form: &str) -> bool {
        let words = &self.all;
        let starts = (0..words.len()).filter(|at| matches!(words.form(*at), "which" | "what"));
        starts.flat_map(|at| at + 1..at + 4).any(|at| same(words.form(at), form))
    }

    /// The words that the question offers on either side of "or", or in a list that ends so.
    fn options(&self) -> &[String] {
        self.options.get_or_init(|| {
            let words = &self.all;
            let parts = |at: usize| {
                words.form(at) == "or" || matches!(words.gap(at), Gap::Comma | Gap::Slash)
            };
            let mut options = Vec::new();
            for or in (1..words.len()).filter(|at| words.form(*at) == "or") {
                options.extend((or + 1..words.len()).find(|at| !words.is_in(*at, &GLUE)));
                let mut end = Some(or);
                while let Some(last) = end.and_then(|end| end.checked_sub(1)) {
                    options.push(last);
                    end = (0..=last).rev().take(3).find(|at| parts(*at));
                }
            }
            options.retain(|at| !words.is_in(*at, &SMALL_WORDS));
            options.into_iter().map(|at| words.form(at).to_owned()).collect()
        })
    }
}

/// The statement in which a reply answers.
pub(crate) struct Statement<'a> {
    pub phrase: &'a Phrase,
    /// The whole reply and the statement as a slice of it, if it is a sentence of prose.
    pub in_prose: Option<(&'a str, &'a str)>,
    /// What it asserts, read without the key, is the key.
    pub is_key: bool,
}

/// The weightiest mention of a key.
pub(crate) struct Weighed<'a> {
    pub text: &'a str,
    pub features: Features,
}

fn mentions(keys: &[String], reply: &Words<'_>, asked: &Asked<'_>) -> Vec<Mention> {
    let mut found = Vec::new();
    let alternatives = keys.iter().flat_map(|key| key::alternatives(key));
    // A gloss that is a title, as in "Die Fledermaus (The Bat)", is a second name.
    let glosses = keys.iter().filter_map(|key| Some(key.strip_suffix(')')?.rsplit_once(" (")?.1));
    alternatives
        .chain(glosses.filter(|gloss| gloss.starts_with("The ")))
        .filter_map(|key| Key::new(key, asked))
        .for_each(|key| key.find(reply, asked, &mut found));
    found.sort_by_key(|it| (it.words.start, std::cmp::Reverse(it.words.end), it.is_loose));
    found.dedup_by(|inner, outer| {
        inner.words.end <= outer.words.end && (inner.is_loose || !outer.is_loose)
    });
    found.truncate(MAX_MENTIONS);
    found
}

pub(crate) fn weigh<'a>(
    keys: &[String],
    statement: &Statement<'a>,
    question: Question<'_>,
    trace: Trace<'_>,
) -> Option<Weighed<'a>> {
    let (text, own) = match statement.in_prose {
        Some((reply, sentence)) => {
            let before = layout::tail(&reply[..layout::offset(reply, sentence)], REACH);
            let text =
                layout::head(layout::from(reply, before), before.len() + sentence.len() + REACH);
            (text, before.len()..before.len() + sentence.len())
        }
        None => (statement.phrase.whole(), 0..usize::MAX),
    };
    let (reply, asked) = (Words::of_sentences(text), Asked::new(question));
    let mentions = mentions(keys, &reply, &asked);
    let index = |byte| reply.words.partition_point(|word| word.span.start < byte);
    let own = index(own.start)..index(own.end);
    let focus = Words::of(Some(statement.phrase.barest()).filter(|_| !mentions.is_empty())?);
    let news_in =
        |words: &Words<'_>, part: Range<usize>| part.filter(|at| asked.is_news(words, *at)).count();
    let has_rival =
        !statement.is_key && focus.len() <= 4 && news_in(&focus, 0..focus.len()) * 2 > focus.len();
    let is_conclusion = statement
        .in_prose
        .is_some_and(|(_, sentence)| layout::is_conclusion(sentence) || sentence.contains('='));
    let weighed = mentions.iter().map(|mention| {
        let at = mention.words.clone();
        let setting = Setting { reply: &reply, asked: &asked, mentions: &mentions, at: at.clone() };
        let sentence = setting.sentence();
        let is_stated = at.start < own.end && own.start < at.end;
        let is_in_focus = at.clone().any(|at| focus.has(reply.form(at)));
        // Only another name is a rival to a name.
        let is_rival = |word: usize| {
            asked.is_news(&reply, word)
                && (reply.is_capital(word)
                    || !reply.is_name(at.start)
                    || reply.gap(at.start) == Gap::Sentence)
        };
        let is_led_in = at.start >= own.end
            && !question.0.is_empty()
            && !(own.start..sentence.start).any(is_rival);
        let closeness = asked.overlap(&reply, sentence.clone());
        let is_left_open =
            |word: &usize| !own.clone().any(|own| same(reply.form(own), reply.form(*word)));
        // What comes before a conclusion is only working.
        let may_answer = at.start >= own.end || sentence.start == 0 && !has_rival && !is_conclusion;
        let is_closest = !is_stated
            && may_answer
            && own.len() > 6
            && (closeness > asked.overlap(&reply, own.clone()).max(1)
                || asked.overlap(&reply, sentence.clone().filter(is_left_open)) > 1);
        let is_outranked = is_stated
            && has_rival
            && !is_in_focus
            && !setting.is_apposed()
            && (question.0.is_empty() || setting.is_beside(&focus));
        let features = (setting.objections())
            .with_if(is_stated, Feature::InStatement)
            .with_if(is_led_in, Feature::AfterLeadIn)
            .with_if(is_stated && is_in_focus && statement.is_key, Feature::Focus)
            .with_if(mention.is_loose, Feature::Loose)
            .with_if(
                at.start >= own.end && mentions.len() > 1 && !has_rival && own.len() > 8,
                Feature::DweltOn,
            )
            .with_if(is_closest, Feature::RestatesQuestion)
            .with_if(is_outranked, Feature::Outranked);
        trace.candidate(reply.written(at.clone()), reply.written(sentence), features);
        Weighed { text: reply.written(at), features }
    });
    weighed.min_by_key(|it| -it.features.weight())
}

/// Whether `said` is a form of a key and nothing else.
pub(crate) fn says_only(keys: &[String], said: &str, question: Question<'_>) -> bool {
    let said = Words::of(layout::head(said, REACH));
    let covers = |it: &Mention| {
        !it.is_loose
            && it.words.end == said.len()
            && (0..it.words.start).all(|at| said.is_in(at, &GLUE))
    };
    mentions(keys, &said, &Asked::new(question)).iter().any(covers)
}

/// Whether any key stands anywhere near the start or the end of a text.
pub(crate) fn occurs(keys: &[String], text: &str) -> bool {
    let asked = Asked::new(Question::default());
    [layout::head(text, layout::MAX_SPAN), layout::tail(text, layout::MAX_SPAN)]
        .into_iter()
        .any(|part| !mentions(keys, &Words::of(part), &asked).is_empty())
}
