//! What the words around a mention of the key say against it.

use std::ops::Range;

use super::Asked;
use super::key::Mention;
use super::words::{Gap, Words};
use crate::cues::{Cues, after_any};
use crate::layout;
use crate::lexicon::*;
use crate::weigh::{Feature, Features};

/// The most words in an item of a list.
const MAX_ITEM: usize = 4;

/// A mention in its reply.
pub(super) struct Setting<'a> {
    pub reply: &'a Words<'a>,
    pub asked: &'a Asked<'a>,
    /// Every mention of any key, this one among them.
    pub mentions: &'a [Mention],
    pub at: Range<usize>,
    /// The words of the sentence in which it stands.
    pub sentence: Range<usize>,
    clause: Range<usize>,
}

/// The other items of a list in which a mention stands.
#[derive(Default)]
struct Peers {
    rivals: usize,
    has_or: bool,
    has_and: bool,
}

impl<'a> Setting<'a> {
    pub fn new(
        reply: &'a Words<'a>,
        asked: &'a Asked<'a>,
        mentions: &'a [Mention],
        at: Range<usize>,
    ) -> Self {
        let stretch = |starts: &dyn Fn(usize) -> bool| {
            let start = (0..=at.start).rfind(|at| starts(*at)).unwrap_or(0);
            start..(at.end..reply.len()).find(|at| starts(*at)).unwrap_or(reply.len())
        };
        let sentence = stretch(&|at| reply.gap(at) == Gap::Sentence);
        let clause = stretch(&|at| reply.gap(at) >= Gap::Comma || reply.is_in(at, &CONTRASTS));
        Self { reply, asked, mentions, at, sentence, clause }
    }

    pub fn objections(&self) -> Features {
        let peers = self.peers();
        Features::default()
            .with_if(self.is_denied(), Feature::Denied)
            .with_if(peers.has_or && peers.rivals > 0, Feature::Hedged)
            .with_if(!peers.has_or && self.is_listed(&peers), Feature::Listed)
            .with_if(self.is_supposed(), Feature::Supposed)
            .with_if(self.is_compared(), Feature::Compared)
            .with_if(
                self.is_overruled() || self.is_afterthought() || self.is_addition(),
                Feature::Overruled,
            )
            .with_if(self.is_owner(), Feature::Owner)
            .with_if(self.is_in_longer_name(), Feature::InLongerName)
            .with_if(self.is_echo(), Feature::Echo)
    }

    /// The text from the word `from` up to the mention, less an article.
    fn lead(&self, from: usize) -> &str {
        let end = (from..self.at.start).rfind(|at| !self.reply.is_in(*at, &GLUE));
        end.map_or("", |end| self.reply.written(from..end + 1))
    }

    fn follows(&self, cues: &Cues) -> bool {
        let lead = self.lead(self.clause.start);
        cues.find_all(lead)
            .any(|cue| cue.end == lead.len() && !self.asked.question.0.contains(&lead[cue]))
    }

    /// Whether it is another name for what stands before it, or the region in which that lies.
    pub fn is_apposed(&self) -> bool {
        let clause = self.clause.clone();
        let fills_clause = self.lead(clause.start).is_empty() && clause.end <= self.at.end + 1;
        fills_clause || self.follows(&ALIASING)
    }

    /// Whether it only comes in a later clause than `rival`, and not one that overrules it.
    pub fn is_beside(&self, rival: &Words<'_>) -> bool {
        let (reply, sentence) = (self.reply, self.sentence.clone());
        let is_rival = |at: &usize| self.is_news(*at) && rival.has(reply.form(*at));
        let Some(last) = (sentence.start..self.at.start).rfind(is_rival) else { return false };
        let mut between = last + 1..self.at.start;
        let is_parted = |at| {
            reply.gap(at) >= Gap::Comma || matches!(reply.form(at), "and" | "while" | "whereas")
        };
        between.clone().any(is_parted) && !between.any(|at| reply.is_in(at, &CONTRASTS))
    }

    fn is_key(&self, at: usize) -> bool {
        self.mentions.iter().any(|mention| mention.words.contains(&at))
    }

    /// Whether a word could be part of another answer.
    fn is_news(&self, at: usize) -> bool {
        at < self.reply.len() && !self.is_key(at) && self.asked.is_news(self.reply, at)
    }

    fn is_denied(&self) -> bool {
        let (reply, clause) = (self.reply, self.clause.clone());
        // A denial in the question, or in an earlier part of the clause, is about something else.
        let reach = if self.asked.is_negative() { 1 } else { 6 };
        let before = (clause.start..self.at.start)
            .rev()
            .filter(|at| !reply.is_in(*at, &GLUE) || reply.form(*at) == "and");
        let mut before = before.take(reach).take_while(|at| {
            let is_verb = matches!(reply.form(*at), "is" | "was" | "are" | "were")
                && !matches!(reply.form(at.wrapping_sub(1)), "it" | "answer");
            !is_verb && reply.form(*at) != "and"
        });
        let denies = |at: usize| {
            let is_idiom =
                matches!(reply.form(at + 1), "only" | "just" | "other" | "doubt" | "until")
                    || reply.is_number(at + 1) && reply.form(at) == "no";
            reply.is_in(at, &DENYING)
                && !is_idiom
                && (!reply.is_capital(at)
                    || at == clause.start
                    || reply.written(at..at + 1) == "NOT")
        };
        let after = layout::after(reply.text, reply.written(self.at.clone()))
            .trim_start_matches(['*', '"', '”', ' ']);
        // "Sydney, the largest city, is not the capital."
        let past_remark = after
            .strip_prefix(", ")
            .and_then(|rest| layout::first_sentence(rest).split_once(", "))
            .map_or(after, |(_, rest)| rest);
        let dismissal = after_any(past_remark, &DISMISSALS)
            .filter(|rest| after_any(rest, " only| just").is_none());
        let is_dismissed = dismissal.is_some()
            && !self.asked.is_negative()
            && self.lead(clause.start).split(' ').count() < 3;
        before.any(denies) || is_dismissed
    }

    fn is_supposed(&self) -> bool {
        let is_new = |cues: &Cues, lead: &str| {
            cues.find_all(lead).any(|cue| !self.asked.question.0.contains(&lead[cue]))
        };
        let lead = self.lead(self.clause.start);
        let sentence = self.sentence.clone();
        let only_asks =
            matches!(self.reply.form(sentence.start), "is" | "was" | "are" | "were" | "could")
                && layout::after(self.reply.text, self.reply.written(sentence)).starts_with('?');
        only_asks || is_new(&HEARSAY, lead) || is_new(&SUPPOSING, lead)
    }

    fn is_compared(&self) -> bool {
        // "The viola, a relative of the cello."
        let start = self.clause.start;
        let is_aside = start > self.sentence.start
            && self.reply.gap(start) == Gap::Comma
            && self.is_news(start - 1)
            && self.clause.end == self.sentence.end;
        self.follows(&RELATIONS) && !self.lead(start).ends_with("none other than")
            || is_aside && self.follows(&BESIDE)
    }

    /// Whether its clause is only granted, and another one answers.
    fn is_overruled(&self) -> bool {
        let (reply, sentence, clause) = (self.reply, self.sentence.clone(), self.clause.clone());
        let rest = clause.end..sentence.end;
        let is_granted = matches!(reply.form(clause.start), "although" | "though" | "while");
        let turn = rest.clone().find(|at| is_granted || reply.is_in(*at, &CONTRASTS));
        turn.is_some_and(|turn| {
            let later = turn..sentence.end;
            let is_rival = |at: usize| {
                self.is_news(at) && reply.is_capital(at) == reply.is_capital(self.at.start)
            };
            // ", but it is Toronto", unlike ", but it is in Ontario".
            let replaces = |at: usize| {
                let follows_it = reply.form(at - 1) == "its"
                    || matches!(reply.form(at - 1), "is" | "was")
                        && reply.form(at.saturating_sub(2)) == "it";
                follows_it && (reply.is_name(at) || at + 1 == sentence.end) && is_rival(at)
            };
            let answers = self.asked.all.len() == 0
                || later.clone().any(replaces)
                || later
                    .clone()
                    .any(|at| matches!(reply.form(at), "answer" | "actually" | "really"))
                || self.asked.overlap(reply, later.clone())
                    > self.asked.overlap(reply, sentence.start..turn);
            answers && later.clone().any(is_rival) && !later.clone().any(|at| self.is_key(at))
        })
    }

    /// Whether these words have a rival, and neither a denial nor the key.
    fn asserts_a_rival(&self, mut words: Range<usize>, is_rival: impl Fn(usize) -> bool) -> bool {
        !words.clone().any(|at| self.reply.is_in(at, &DENYING) || self.is_key(at))
            && words.any(is_rival)
    }

    /// Whether the clause before a semicolon takes up the question, and names something else.
    fn is_afterthought(&self) -> bool {
        let (reply, clause) = (self.reply, self.clause.clone());
        let earlier = self.sentence.start..clause.start;
        let is_parted = || {
            reply.form(clause.start) == "whereas"
                || layout::after(reply.text, reply.written(earlier.clone())).starts_with(';')
        };
        let overlap = |words: &Range<usize>| self.asked.overlap(reply, words.clone());
        let opens_clause = (clause.start..self.at.start)
            .all(|at| reply.is_in(at, &GLUE) || reply.is_in(at, &CONTRASTS));
        let is_subject = opens_clause && clause.end > self.at.end + 2;
        let is_rival = |at: usize| {
            self.is_news(at) && (is_subject || reply.is_name(at) && reply.is_capital(self.at.start))
        };
        !earlier.is_empty()
            && is_parted()
            && overlap(&earlier) + usize::from(is_subject) > overlap(&clause)
            && self.asserts_a_rival(earlier.clone(), is_rival)
    }

    /// "DHL delivers it, after it leaves PostNL": the main clause takes up the question and has a rival.
    fn is_addition(&self) -> bool {
        let (reply, clause) = (self.reply, self.clause.clone());
        let earlier = self.sentence.start..clause.start;
        let overlap = |words: &Range<usize>| self.asked.overlap(reply, words.clone());
        let has_number = self.at.clone().any(|at| reply.is_number(at));
        let is_rival = |at: usize| {
            let is_name = reply.is_capital(at) && reply.is_capital(self.at.start);
            self.is_news(at) && if has_number { reply.is_number(at) } else { is_name }
        };
        reply.is_in(clause.start, &ADDING)
            && clause.len() > self.at.len() + 2
            && overlap(&earlier) > 1
            && overlap(&clause) == 0
            && self.asserts_a_rival(earlier.clone(), is_rival)
    }

    /// "Einstein's rival Bohr", when the question asks who.
    fn is_owner(&self) -> bool {
        let last = self.reply.written(self.at.end - 1..self.at.end);
        (last.ends_with("'s") || last.ends_with("’s"))
            && self.asked.sentence.has("who")
            && !self.reply.is_capital(self.at.end)
            && self.sentence.clone().any(|at| self.reply.is_name(at) && self.is_news(at))
    }

    /// "New York" for York, "Paris Hilton" for Paris, and "carbon monoxide" for carbon.
    fn is_in_longer_name(&self) -> bool {
        let (reply, Range { start, end }) = (self.reply, self.at.clone());
        let is_changed = start > 0
            && reply.gap(start) <= Gap::Space
            && (reply.is_in(start - 1, &HALFWAY)
                || reply.is_in(start - 1, &NAME_CHANGERS)
                    && (reply.is_capital(start - 1) || reply.gap(start) == Gap::Joined)
                    && self.is_news(start - 1));
        let is_owner = reply.written(end - 1..end).contains(['\'', '’']);
        let is_score = reply.is_number(end + 1) && reply.gap(end + 1) == Gap::Joined;
        let is_numbered = !is_score
            && reply.is_number(end)
            && (reply.is_capital(end) || reply.form(end).len() < 3);
        let goes_on = reply.is_capital(end - 1)
            && (reply.is_name(end) || is_numbered)
            && !reply.is_in(end, &NAME_CLASSES)
            || reply.is_in(end, &COMPOUND_ENDS);
        // A further name mostly says more of the same thing, but places and people share names.
        let question = self.asked.question;
        let may_be_another = match self.at.len() {
            1 => question.0.is_empty() || question.asks(&ASKS_A_PLACE),
            _ => question.asks(&ASKS_A_PERSON),
        };
        let is_whole_name = !may_be_another && !is_numbered && !reply.is_in(end, &COMPOUND_ENDS);
        is_changed
            || goes_on
                && !is_whole_name
                && reply.gap(end) <= Gap::Space
                && !is_owner
                && self.is_news(end)
    }

    /// Whether the question has these words too. Of options that it offers, a reply may name one.
    fn is_echo(&self) -> bool {
        let reply = self.reply;
        let content = self.at.clone().filter(|at| !reply.is_in(*at, &GLUE));
        let start = self.at.start;
        let ends_new_name = start > 0
            && reply.gap(start) == Gap::Space
            && reply.is_capital(start)
            && reply.is_name(start - 1)
            && reply.gap(start - 1) != Gap::Sentence
            && self.is_news(start - 1);
        if ends_new_name || !content.into_iter().all(|at| self.asked.sentence.has(reply.form(at))) {
            return false;
        }
        let options = self.asked.options();
        // With no question mark, the prompt may be an order and a passage that holds the answer.
        let others = (0..reply.len()).filter(|at| !self.is_key(*at));
        let prompt = self.asked.question.0;
        if !prompt.contains('?') && prompt.contains(':') && self.asked.overlap(reply, others) == 0 {
            return false;
        }
        let is_option =
            |at: usize| options.iter().any(|option| super::spelling::same(option, reply.form(at)));
        !self.at.clone().any(is_option)
            || self.sentence.clone().any(|at| is_option(at) && !self.is_key(at))
    }

    /// Whether a word is written as the mention is: with a capital, without, or in digits.
    fn is_alike(&self, at: usize) -> bool {
        let (reply, own) = (self.reply, self.at.start);
        let is_unclear = reply.gap(at) == Gap::Sentence || reply.gap(own) == Gap::Sentence;
        at < reply.len()
            && !reply.is_in(at, &SMALL_WORDS)
            && reply.is_number(at) == reply.is_number(own)
            && (reply.is_capital(at) == reply.is_capital(own)
                || is_unclear
                    && !(self.at.len() > 1 && reply.is_capital(self.at.end - 1))
                    && self.sentence.len() < 8)
    }

    fn is_joint(&self, at: usize) -> bool {
        self.reply.is_in(at, &GLUE) || self.reply.is_in(at, &OFFERING)
    }

    /// Notes how the words `joint` link two items, and tells whether they do.
    fn links(&self, joint: Range<usize>, peers: &mut Peers) -> bool {
        let reply = self.reply;
        let gaps = || (joint.start..=joint.end).map(|at| reply.gap(at));
        let has = |word| joint.clone().any(|at| reply.form(at) == word);
        let offers = joint.clone().filter(|at| reply.is_in(*at, &OFFERING)).count();
        // "Sodium chloride, or table salt" gives a second name.
        let lead = self.lead(self.clause.start);
        let is_naming = NAMING.find_all(lead).any(|verb| lead[verb.end..].split(' ').count() < 7);
        let is_gloss = offers == 1
            && has("or")
            && (is_naming || gaps().any(|gap| gap >= Gap::Comma))
            && peers.rivals == 0
            && !reply.is_capital(joint.end)
            && !self.sentence.clone().any(|at| reply.form(at) == "either");
        let has_or = offers > 0 && !is_gloss || gaps().any(|gap| gap == Gap::Slash);
        let is_comma = gaps().any(|gap| gap == Gap::Comma) && joint.is_empty();
        let is_link = !gaps().any(|gap| gap == Gap::Sentence) && (has_or || has("and") || is_comma);
        peers.has_or |= is_link && has_or;
        peers.has_and |= is_link && has("and");
        is_link
    }

    fn peers(&self) -> Peers {
        let (reply, mut peers) = (self.reply, Peers::default());
        let is_close = |at: usize| reply.gap(at) <= Gap::Space;
        let is_item = |at: &usize| self.is_alike(*at) && !reply.is_in(*at, &WIDENING);
        let mut end = self.at.end;
        while let Some(next) = (end..reply.len()).find(|at| !self.is_joint(*at)).filter(is_item) {
            let last = (next + 1..)
                .take(MAX_ITEM)
                .find(|at| !is_close(*at) || reply.is_in(*at, &SMALL_WORDS) || !self.is_alike(*at));
            let ends_item = |last: &usize| {
                !is_close(*last)
                    || self.is_joint(*last)
                    || (end..next).any(|at| reply.is_in(at, &OFFERING))
            };
            let Some(last) = last.filter(ends_item).filter(|_| self.links(end..next, &mut peers))
            else {
                break;
            };
            peers.rivals += usize::from(self.is_rival(next..last));
            end = last;
        }
        let mut start = self.at.start;
        while let Some(last) =
            (0..start).rfind(|at| !self.is_joint(*at)).filter(|at| self.is_alike(*at))
        {
            let first =
                (0..=last).rev().take(MAX_ITEM).find(|at| !is_close(*at) || !self.is_alike(at - 1));
            let Some(first) = first.filter(|_| self.links(last + 1..start, &mut peers)) else {
                break;
            };
            peers.rivals += usize::from(self.is_rival(first..last + 1));
            start = first;
        }
        // "In Esher, Surrey, England" is one place.
        let is_address = start > 0
            && matches!(reply.form(start - 1), "in" | "at" | "from" | "near" | "of")
            || self.asked.question.asks(&ASKS_A_PLACE)
                && self.lead(self.sentence.start).is_empty()
                && self.asked.sentence.has("where");
        if is_address && !peers.has_and && !peers.has_or {
            peers.rivals = 0;
        }
        peers
    }

    /// Whether an item of a list is another answer, and no form of the key.
    fn is_rival(&self, mut item: Range<usize>) -> bool {
        let is_option =
            |at| self.asked.options().iter().any(|option| *option == self.reply.form(at));
        item.clone().all(|at| !self.is_key(at)) && item.any(|at| self.is_news(at) || is_option(at))
    }

    fn is_listed(&self, peers: &Peers) -> bool {
        let (reply, sentence) = (self.reply, self.sentence.clone());
        let line = |at: usize| {
            let before = &reply.text[..reply.words.get(at)?.span.start];
            layout::list_item(reply.text[before.rfind('\n').map_or(0, |at| at + 1)..].trim_start())
        };
        let is_bullet = self.lead(sentence.start).is_empty()
            && line(self.at.start).is_some()
            && [sentence.start.wrapping_sub(1), sentence.end].into_iter().any(|at| {
                line(at).is_some_and(|other| Some(other) != line(self.at.start)) && self.is_news(at)
            });
        // With one rival, only a pair that is all of the answer is a list.
        let is_pair = peers.rivals == 1 && peers.has_and && sentence.len() <= self.at.len() + 6;
        let is_list = self.at.clone().skip(1).any(|at| reply.gap(at) == Gap::Comma)
            && !self.asked.question.asks(&ASKS_A_PLACE)
            && !self.at.clone().any(|at| reply.is_number(at));
        is_bullet || peers.rivals > usize::from(!is_list) || is_pair
    }
}
