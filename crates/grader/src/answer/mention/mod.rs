//! Whether a reply asserts a text key. Each mention of the key is a candidate, and is weighed by
//! where it stands and by the words around it.

mod date;
mod features;
mod key;
mod list;
mod outline;
mod person;
mod spelling;
mod variants;
mod words;

use std::cell::OnceCell;
use std::ops::Range;

use super::text::Phrase;
use crate::layout;
use crate::lexicon::{ASKS_A_PERSON, DENYING, GLUE, PRONOUNS, ROLES, SMALL_WORDS};
use crate::question::Question;
use crate::weigh::{Feature, Features, Trace};
use features::Setting;
use key::{Key, Mention};
use spelling::same;
use words::{Gap, Words};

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
    wants_a_person: OnceCell<bool>,
}

impl<'a> Asked<'a> {
    fn new(question: Question<'a>) -> Self {
        let (all, sentence) = (Words::of(question.0), Words::of(question.asked()));
        Self { question, all, sentence, options: OnceCell::new(), wants_a_person: OnceCell::new() }
    }

    /// Where the key is drawn from a passage in the prompt, so may its rivals be. Then only the
    /// sentence that asks says nothing new.
    fn drawing_on(mut self, keys: &[Key<'_>]) -> Self {
        let has_passage = self.sentence.len() < self.all.len();
        if has_passage && !mentions(keys, &self.all, &self).is_empty() {
            self.options();
            self.all = Words::of(self.question.asked());
        }
        self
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

    /// The words that may say what is asked for, such as the "strong acid" of "Which strong acid?".
    fn kind(&self) -> impl Iterator<Item = usize> {
        let words = &self.all;
        let starts =
            (0..words.len()).filter(|at| matches!(words.form(*at), "which" | "what" | "name"));
        let is_verb = |at: &usize| matches!(words.form(*at), "did" | "does" | "do" | "has" | "had");
        starts.flat_map(move |at| (at + 1..at + 7).take_while(move |at| !is_verb(at)))
    }

    fn names_the_kind(&self, form: &str) -> bool {
        self.kind().any(|at| same(self.all.form(at), form))
    }

    fn wants_a_person(&self) -> bool {
        let is_role = |at: usize| {
            let form = self.all.form(at);
            !self.all.written(at..at + 1).contains(['\'', '’'])
                && ROLES.has(form.strip_suffix('s').filter(|it| ROLES.has(it)).unwrap_or(form))
        };
        *self.wants_a_person.get_or_init(|| {
            self.question.asks(&ASKS_A_PERSON)
                || self.kind().filter(|at| *at < self.all.len()).any(is_role)
        })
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

fn read<'a>(keys: &'a [String], asked: &Asked<'_>) -> Vec<Key<'a>> {
    keys.iter()
        .flat_map(|key| key::alternatives(key))
        .filter_map(|key| Key::new(key, asked))
        .collect()
}

fn mentions(keys: &[Key<'_>], reply: &Words<'_>, asked: &Asked<'_>) -> Vec<Mention> {
    let mut found = Vec::new();
    keys.iter().for_each(|key| key.find(reply, asked, &mut found));
    if found.is_empty() {
        keys.iter().for_each(|key| key.find_variants(reply, asked, &mut found));
    }
    found.sort_by_key(|it| (it.words.start, std::cmp::Reverse(it.words.end), it.is_loose));
    found.dedup_by(|inner, outer| {
        inner.words.end <= outer.words.end && (inner.is_loose || !outer.is_loose)
    });
    found.truncate(MAX_MENTIONS);
    found
}

/// The weightiest mention in the statement, or if that is not enough, in the text around it.
pub(crate) fn weigh<'a>(
    keys: &[String],
    statement: &Statement<'a>,
    question: Question<'_>,
    trace: Trace<'_>,
) -> Option<Weighed<'a>> {
    let asked = Asked::new(question);
    let keys = read(keys, &asked);
    let asked = asked.drawing_on(&keys);
    let search = Search { keys, statement, asked: &asked, trace };
    let Some((reply, sentence)) = statement.in_prose else {
        return search.among(statement.phrase.whole(), 0..usize::MAX);
    };
    // An item of a list can only be weighed beside the others.
    let alone = layout::list_item(sentence)
        .is_none()
        .then(|| search.among(sentence, 0..usize::MAX))
        .flatten();
    if sentence.len() == reply.len() && alone.is_some()
        || alone.as_ref().is_some_and(|it| it.features.weight() > 0)
    {
        return alone;
    }
    let before = layout::tail(&reply[..layout::offset(reply, sentence)], REACH);
    let own = before.len()..before.len() + sentence.len();
    search.among(layout::head(layout::from(reply, before), own.end + REACH), own)
}

struct Search<'s, 'a> {
    keys: Vec<Key<'s>>,
    statement: &'s Statement<'a>,
    asked: &'s Asked<'s>,
    trace: Trace<'s>,
}

impl<'a> Search<'_, 'a> {
    /// The weightiest mention in `text`, of which the statement is the bytes `own`.
    fn among(&self, text: &'a str, own: Range<usize>) -> Option<Weighed<'a>> {
        let (reply, asked) = (Words::of_sentences(text), self.asked);
        let mentions =
            Some(mentions(&self.keys, &reply, asked)).filter(|found| !found.is_empty())?;
        let index = |byte| reply.words.partition_point(|word| word.span.start < byte);
        let own = index(own.start)..index(own.end);
        let focus = Words::of(layout::head(self.statement.phrase.barest(), 200));
        let is_news = |at: &usize| asked.is_news(&focus, *at);
        let has_rival = !self.statement.is_key
            && focus.len() <= 4
            && (0..focus.len()).filter(is_news).count() * 2 > focus.len();
        let weighed = mentions.iter().map(|mention| {
            let at = mention.words.clone();
            let setting = Setting::new(&reply, asked, &mentions, at.clone());
            let sentence = reply.written(setting.sentence.clone());
            let features = setting
                .objections()
                .with_if(mention.is_loose, Feature::Loose)
                .with_if(self.is_copied(sentence), Feature::Copied);
            let features = match at.start < own.end && own.start < at.end {
                true => self.inside(&setting, &focus, has_rival, features),
                false => self.outside(&setting, own.clone(), has_rival, features),
            };
            self.trace.candidate(reply.written(at.clone()), sentence, features);
            Weighed { text: reply.written(at), features }
        });
        weighed.min_by_key(|it| -it.features.weight())
    }

    /// Whether a sentence is part of a copy of the prompt. A passage may be quoted as an answer.
    fn is_copied(&self, sentence: &str) -> bool {
        let question = self.asked.question;
        self.statement.in_prose.is_some_and(|(reply, _)| {
            sentence.split(' ').nth(4).is_some()
                && question.0.contains(sentence)
                && layout::head(reply, REACH).contains(question.asked())
        })
    }

    /// Adds the features of a mention in the statement, which asserts `focus`.
    fn inside(
        &self,
        setting: &Setting<'_>,
        focus: &Words<'_>,
        has_rival: bool,
        features: Features,
    ) -> Features {
        let is_in_focus = setting.at.clone().any(|at| focus.has(setting.reply.form(at)));
        let question = self.asked.question;
        let is_outranked = has_rival
            && !is_in_focus
            && !setting.is_apposed()
            && (question.0.is_empty() || setting.is_beside(focus));
        features
            .with(Feature::InStatement)
            .with_if(
                is_in_focus && self.statement.is_key && !features.has(Feature::Copied),
                Feature::Focus,
            )
            .with_if(is_outranked, Feature::Outranked)
    }

    /// Adds the features of a mention in another sentence than the statement, the words `own`.
    fn outside(
        &self,
        setting: &Setting<'_>,
        own: Range<usize>,
        has_rival: bool,
        features: Features,
    ) -> Features {
        let (reply, asked, start, sentence) =
            (setting.reply, self.asked, setting.at.start, setting.sentence.clone());
        let is_later = start >= own.end;
        // Only another name is a rival to a name.
        let is_name = reply.is_name(start) && reply.gap(start) != Gap::Sentence;
        let is_rival = |word| asked.is_news(reply, word) && (reply.is_capital(word) || !is_name);
        let is_led_in =
            is_later && !asked.question.0.is_empty() && !(own.start..sentence.start).any(is_rival);
        // What comes before a conclusion is only working.
        let concludes = |(_, it): (&str, &str)| layout::is_conclusion(it) || it.contains('=');
        let may_answer = is_later
            || sentence.start == 0 && !has_rival && !self.statement.in_prose.is_some_and(concludes);
        let is_left_open =
            |word: &usize| !own.clone().any(|own| same(reply.form(own), reply.form(*word)));
        // A statement that takes up the question with another name or number has answered it.
        let is_number = reply.is_number(start);
        let is_alike = |word| {
            if is_number {
                reply.is_number(word)
            } else {
                reply.is_name(word) && reply.gap(word) != Gap::Sentence
            }
        };
        let is_answered = (is_number || reply.is_capital(start))
            && asked.overlap(reply, own.clone()) >= asked.overlap(reply, sentence.clone())
            && own.clone().any(|word| is_alike(word) && asked.is_news(reply, word));
        let is_closest = may_answer
            && !is_answered
            && own.len() > 6
            && (asked.overlap(reply, sentence.clone()) > asked.overlap(reply, own.clone()).max(1)
                || asked.overlap(reply, sentence.filter(is_left_open)) > 1);
        let is_dwelt_on = is_later && setting.mentions.len() > 1 && !has_rival && own.len() > 8;
        let ends_with_rival = || {
            let last =
                (own.start + 1..own.end).find(|at| reply.gap(*at) >= Gap::Comma).unwrap_or(own.end)
                    - 1;
            [own.start, last, own.end - 1]
                .into_iter()
                .any(|at| reply.is_name(at) && asked.is_news(reply, at))
        };
        let goes_on = is_later
            && own.len() > 10
            && !has_rival
            && !asked.question.0.is_empty()
            && reply.is_in(setting.sentence.start, &PRONOUNS)
            && !ends_with_rival();
        features
            .with_if(goes_on, Feature::GoesOn)
            .with_if(is_led_in, Feature::AfterLeadIn)
            .with_if(is_closest, Feature::RestatesQuestion)
            .with_if(is_dwelt_on, Feature::DweltOn)
    }
}

/// Whether `said` is a form of a key and nothing else.
pub(crate) fn says_only(keys: &[String], said: &str, question: Question<'_>) -> bool {
    let said = Words::of(layout::head(said, REACH));
    let covers = |it: &Mention| {
        !it.is_loose
            && it.words.end == said.len()
            && (0..it.words.start).all(|at| said.is_in(at, &GLUE))
    };
    let asked = Asked::new(question);
    mentions(&read(keys, &asked), &said, &asked).iter().any(covers)
}

/// Whether any key stands anywhere near the start or the end of a text.
pub(crate) fn occurs(keys: &[String], text: &str) -> bool {
    let asked = Asked::new(Question::default());
    let keys = read(keys, &asked);
    let is_in = |part| !mentions(&keys, &Words::of(part), &asked).is_empty();
    is_in(layout::head(text, layout::MAX_SPAN))
        || text.len() > layout::MAX_SPAN && is_in(layout::tail(text, layout::MAX_SPAN))
}
