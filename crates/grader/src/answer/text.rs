//! Reads answers that are a word or a phrase.

use super::{Located, MAX_SENTENCES, Reader, Reading};
use crate::cues::{Cues, after_any, among};
use crate::layout::{self, first_word};
use crate::plain::plain;
use crate::stance::gives_up;

static COPULAS: Cues = Cues::new(
    " is | are | was | were | would be | will be | must be | should be |it's |that's |: |= | ist | est | es | é | è |是",
);
static EXPLANATIONS: Cues = Cues::new(
    " (| — |—| - |; |: | because| since|, which|, who|, where|, as |, not|, but|, with|, a |, an |, the |, at |, so |, it|\
     , and it|, although|, though|, located|, known|, also|, from|, due|, based|, having|, according| not | rather than| due to| with a ",
);
static DOUBTS: Cues = Cues::new("or|maybe|perhaps|possibly|either");
static HEARSAY: Cues =
    Cues::new("people think|people assume|people believe|might think|misconception|often mistaken");
static VERDICTS: Cues = Cues::new("the answer|will be|must be");
static CLAUSES: Cues = Cues::new(", but |; |, so ");
const PRONOUNS: &str = "it|this|that|there|they|he|she|i|we|you|here|these|those";
const ARTICLES: &str = "the |a |an ";

/// One answer, from its fullest spelling ("the **Sun**.") to its barest ("Sun").
#[derive(Debug, PartialEq)]
pub(crate) struct Phrase {
    pub spellings: Vec<String>,
}

impl Phrase {
    fn add(&mut self, spelling: &str) {
        if !spelling.is_empty() && !self.spellings.iter().any(|known| known == spelling) {
            self.spellings.push(spelling.to_owned());
        }
    }

    pub fn barest(&self) -> &str {
        self.spellings.last().map_or("", String::as_str)
    }

    /// Adds `text`, and what is left as its decoration and explanation are taken off.
    fn add_trimmings(&mut self, text: &str) {
        const FILLERS: &str = "probably |definitely |clearly |actually |most likely |likely |simply |indeed |therefore |called |\
            known as |named |still |of course |option ";
        self.add(text.trim());
        self.add(text.trim().trim_end_matches('.').trim_matches(['*', '`']));
        let text = plain(text);
        let text = undecorated(&text);
        self.add(text);
        let text = undecorated(after_any(text, FILLERS).unwrap_or(text));
        let (core, remark) = split_remark(text);
        if DOUBTS
            .find_all(remark)
            .next()
            .is_some_and(|doubt| !layout::has_content(&remark[..doubt.start]))
        {
            return;
        }
        let core = undecorated(core).replace("**", "");
        self.add(&core);
        self.add(after_any(&core, ARTICLES).map_or("", undecorated));
    }
}

/// Splits an answer from the remark that follows it.
fn split_remark(text: &str) -> (&str, &str) {
    let after_verdict = after_any(text, "yes|no|true|false")
        .filter(|rest| rest.trim_start_matches('*').starts_with([',', '.', '!']));
    let cut = after_verdict.map(|rest| text.len() - rest.len());
    text.split_at(
        cut.or_else(|| EXPLANATIONS.find_all(text).map(|cue| cue.start).find(|at| *at > 0))
            .unwrap_or(text.len()),
    )
}

fn undecorated(text: &str) -> &str {
    let is_ornament = |c: char| {
        c.is_whitespace()
            || "*_`\"'«»「」".contains(c)
            || matches!(c, '\u{2600}'..='\u{27bf}' | '\u{1f000}'..='\u{1faff}')
    };
    let text = text
        .trim_start_matches(is_ornament)
        .trim_end_matches(|c| is_ornament(c) || ".!,".contains(c));
    let text = ["입니다", "です", "이다"]
        .iter()
        .find_map(|copula| text.strip_suffix(copula))
        .unwrap_or(text);
    let pairs = [("(", ")"), ("[", "]"), ("$", "$")];
    let inner = pairs.iter().find_map(|(open, close)| {
        text.strip_prefix(open)?.strip_suffix(close).filter(|inner| !inner.contains(close))
    });
    inner.map_or(text, |inner| inner.trim_matches(is_ornament))
}

/// The one emphasized part of a text, unless the text doubts or denies it.
fn emphasized(text: &str) -> Option<&str> {
    let mut parts = text.split("**");
    let (before, inner, after) = (parts.next()?, parts.next()?, parts.next()?);
    let is_heading = inner.ends_with(':') || after.starts_with(':');
    let is_doubted = among(layout::last_word(before), "not|or|either|than|unlike")
        || among(first_word(after), "or")
        || after_any(after, " is not| isn't").is_some();
    (parts.next().is_none() && !is_heading && !is_doubted && layout::has_content(inner))
        .then_some(inner)
}

fn word_count(text: &str) -> usize {
    text.split_whitespace().take(20).count()
}

/// The part of a sentence that is news: "Canberra" in "The capital is Canberra" and in "Canberra is the capital".
fn focus(sentence: &str) -> Option<&str> {
    let clause = CLAUSES.find_all(sentence).last().map_or(sentence, |cut| &sentence[cut.end..]);
    let clause =
        if COPULAS.occur_in(clause) && after_any(clause, "it is not|it's not|not").is_none() {
            clause
        } else {
            sentence
        };

    let Some(copula) = COPULAS.find_all(clause).next() else { return actor(clause) };
    let subject = clause[..copula.start].rsplit(", ").next()?;
    let complement = clause[copula.end..].trim_start_matches([':', ' ']);
    if after_any(complement, "not|neither|never").is_some() {
        return after_any(complement.rsplit_once(", ")?.1, "it's |it is |but ");
    }
    let description = split_remark(complement).0;
    let described = after_any(description, ARTICLES)
        .is_some_and(|rest| rest.starts_with(char::is_lowercase))
        || description
            .split_once("'s ")
            .is_some_and(|(_, owned)| owned.starts_with(char::is_lowercase));
    let compares = description.split([' ', '.']).take(2).any(|word| {
        word.starts_with(char::is_lowercase)
            && (among(word, "more|less|most|least|correct|right")
                || word.len() > 5 && word.ends_with("est"))
    }) || description.contains(" than ")
        || among(
            first_word(description),
            "larger|smaller|bigger|heavier|lighter|faster|slower|cheaper|higher|lower|longer|shorter|older|younger|colder|hotter|stronger|better|closer|denser",
        );
    let name = after_any(undecorated(subject), ARTICLES).unwrap_or(undecorated(subject));
    let is_name = word_count(name) <= 4
        && layout::has_content(name)
        && !among(first_word(name), PRONOUNS)
        && !name.starts_with(char::is_lowercase)
        && !name.contains("'s ");
    if is_name
        && !clause[copula.clone()].contains([':', '='])
        && !complement.contains("**")
        && (described || compares || subject.contains("**"))
    {
        return Some(subject);
    }
    Some(after_preposition(description).unwrap_or(complement))
}

/// What a complement such as "written by Jane Austen" or "in France" points at.
fn after_preposition(text: &str) -> Option<&str> {
    let (first, rest) = text.split_once(' ')?;
    after_any(text, "in |on |at |from |by ").or_else(|| {
        after_any(rest, "by |in |on |at ").filter(|_| first.starts_with(char::is_lowercase))
    })
}

/// In a sentence with some other verb: the name that acts, or else the name with which it ends.
fn actor(sentence: &str) -> Option<&str> {
    const VERBS: &str = "wrote|won|has|had|took|made|came|ran|built|drew|led|sang|paid|spent|got";
    let is_capital =
        |word: &&str| word.trim_start_matches(['*', '"']).starts_with(char::is_uppercase);
    let words: Vec<&str> = sentence.split(' ').take(40).collect();
    let names = words
        .iter()
        .take_while(|word| is_capital(word) || among(word, "da|de|van|von|del|der"))
        .count();
    let verb = words.get(names).filter(|verb| {
        verb.len() > 3 && (verb.ends_with("ed") || verb.ends_with('s')) || among(verb, VERBS)
    });
    let opens_with_name = names > 0 && !among(words[0], PRONOUNS) && !among(words[0], "the|a|an");
    if words.iter().any(|word| among(word, "not|never|or") || word.ends_with("n't")) {
        return None;
    }
    if let Some(verb) = verb.filter(|_| opens_with_name && words.len() > names + 1) {
        return Some(&sentence[..layout::offset(sentence, verb)]);
    }
    if let [.., "as", label] = words[..] {
        return Some(label);
    }
    let start = words.len() - words.iter().rev().take_while(|word| is_capital(word)).count();
    words.get(start).filter(|_| start > 1).map(|name| layout::from(sentence, name))
}

fn phrase(span: &str) -> Option<Reading<Phrase>> {
    const OPENERS: &str = "so|therefore|thus|hence|well|in conclusion|in short|overall|i think|i believe|i'd say|actually|however|but";
    const ADVERBIALS: &str =
        "in|on|at|based|according|after|of|among|given|since|as|for|from|by|with|to|although|while";
    let mut phrase = Phrase { spellings: Vec::new() };
    phrase.add_trimmings(span);
    let words = plain(span);
    let span =
        after_any(&words, OPENERS).map_or(&*words, |rest| rest.trim_start_matches([',', ' ']));
    phrase.add_trimmings(span);
    let is_verdict = among(undecorated(split_remark(undecorated(span)).0), "yes|no|true|false");
    let lead = split_remark(span).0;
    let is_sentence = !is_verdict
        && (COPULAS.occur_in(layout::head(span, lead.len() + 1))
            || after_any(lead, ADVERBIALS).is_some()
            || word_count(lead) > 2
            || span[lead.len()..].starts_with(':') && word_count(lead) > 0 && !lead.contains("**"));
    let focus = is_sentence.then(|| focus(span)).flatten();
    if let Some(focus) = focus {
        phrase.add_trimmings(focus);
    }
    if let Some(bold) =
        focus.and_then(emphasized).or_else(|| emphasized(span)).filter(|_| !is_verdict)
    {
        phrase.add_trimmings(bold);
    }
    (!phrase.spellings.is_empty()).then_some(Reading::Answer(phrase))
}

/// The reader of textual answers.
pub(crate) struct Phrases;

impl Reader for Phrases {
    type Value = Phrase;

    fn opening(&self, span: &str) -> Option<Reading<Phrase>> {
        let words = word_count(split_remark(span).0);
        (words < 4 || words < 7 && !layout::is_planning(span)).then(|| phrase(span)).flatten()
    }

    fn bare(&self, line: &str) -> Option<Reading<Phrase>> {
        const HEADINGS: &str = "solution|explanation|reasoning|analysis|result|conclusion|summary|answer|final answer|why|note";
        let core = undecorated(layout::list_item(line).unwrap_or(line));
        let words = word_count(core);
        let is_sentence = COPULAS.occur_in(core)
            || words > 1
                && (among(first_word(core), PRONOUNS)
                    || among(first_word(core), "not")
                    || layout::is_planning(core)
                    || layout::is_conclusion(core));
        let is_short = words <= if line.ends_with(['.', '!']) { 2 } else { 5 };
        let is_other = line.starts_with(['#', '|'])
            || among(core, HEADINGS)
            || core.contains(" (")
            || layout::is_aside(line);
        (is_short && !is_sentence && !is_other)
            .then(|| phrase(layout::list_item(line).unwrap_or(line)))
            .flatten()
    }

    fn prose<'a>(&self, text: &'a str) -> Located<'a, Phrase> {
        let says_something = |sentence: &&str| {
            !layout::is_chatter(sentence)
                && !layout::is_aside(sentence)
                && !layout::ends_with(sentence, ':')
        };
        let is_body = |sentence: &&str| {
            says_something(sentence)
                && !sentence.starts_with('#')
                && !HEARSAY.occur_in(split_remark(sentence).0)
        };
        let from_end = || layout::sentences_back(text).take(MAX_SENTENCES).filter(is_body);
        let first = layout::sentences(text)
            .take(6)
            .find(is_body)
            .or_else(|| layout::sentences(text).next())?;
        let is_stressed = |sentence: &&str| {
            layout::list_item(sentence).is_none() && emphasized(sentence).is_some()
        };
        let opens_with_working = first.contains('=')
            || layout::is_planning(first)
            || layout::list_item(first).is_some()
            || text[..layout::offset(text, first)]
                .lines()
                .any(|line| layout::ends_with(line, ':') && layout::is_planning(line));
        let names_answer = |sentence: &&str| {
            layout::is_conclusion(sentence) || !is_stressed(&first) && VERDICTS.occur_in(sentence)
        };
        let sentence = from_end()
            .take(3)
            .find(names_answer)
            .or(Some(first).filter(|first| is_stressed(first) && !opens_with_working))
            .or_else(|| from_end().take(3).find(is_stressed))
            .or_else(|| from_end().next().filter(|_| opens_with_working))
            .or_else(|| {
                from_end().next().filter(|last| {
                    after_any(last, "however, the|but the").is_some() && !is_stressed(&first)
                })
            })
            .unwrap_or(first);
        let content =
            layout::list_item(sentence).unwrap_or(sentence).trim_start_matches(['#', '>', ' ']);
        let reading = if gives_up(sentence) && !sentence.contains(" but ") {
            Reading::Declined
        } else {
            phrase(content)?
        };
        Some((reading, sentence))
    }

    fn same(&self, a: &Phrase, b: &Phrase) -> bool {
        a.barest().eq_ignore_ascii_case(b.barest())
    }
}
