//! `exact`, `one_of` and `exact_cs`: answers that are a given text.

use pi_eval_core::{Grade, GraderError};

use super::{Check, Reply, Scope, fold, judge, rejected};
use crate::answer::mention::{self, Statement};
use crate::answer::number::{Numbers, Quantity};
use crate::answer::text::{Phrase, Phrases};
use crate::answer::{Reader, Reading};
use crate::lexicon::ASKS_A_COUNT;
use crate::question::Unit;
use crate::response::Examples;
use crate::spec::{Spec, SpecError};
use crate::weigh::Place;
use crate::{answer, plain};

#[derive(Debug)]
pub(super) struct Text {
    keys: Vec<String>,
    scope: Scope,
    drops_full_stops: bool,
}

impl Text {
    pub fn exact(spec: &Spec) -> Result<Self, SpecError> {
        Ok(Self {
            keys: vec![spec.key()?.to_owned()],
            scope: Scope::of(spec)?,
            drops_full_stops: false,
        })
    }

    pub fn one_of(spec: &Spec) -> Result<Self, SpecError> {
        let keys = spec.filled_list("allowed")?.iter().map(|key| key.trim().to_owned()).collect();
        Ok(Self { keys, scope: Scope::of(spec)?, drops_full_stops: true })
    }

    fn comparable(&self, text: &str) -> String {
        match self.scope {
            Scope::Answer => {
                let mut even = String::with_capacity(text.len());
                text.chars().for_each(|c| plain::character(c, &mut even));
                fold(&even.trim_end_matches('.').split_whitespace().collect::<Vec<_>>().join(" "))
            }
            _ if self.drops_full_stops => fold(text.trim_end_matches('.')),
            _ => fold(text),
        }
    }

    fn accepts(&self, text: &str) -> bool {
        let longest = self.keys.iter().map(String::len).max().unwrap_or(0);
        let text = (text.len() <= 4 * longest + 256).then(|| self.comparable(text));
        let is_key = |text: &str, key: &String| {
            // Most keys are ruled out by their first letter, which saves folding them.
            let initials =
                (text.bytes().next(), key.bytes().next().map(|it| it.to_ascii_lowercase()));
            let differs = matches!(initials, (Some(a), Some(b)) if a != b && b.is_ascii_alphanumeric() && a.is_ascii());
            key == text || !text.is_empty() && !differs && self.comparable(key) == text
        };
        text.is_some_and(|text| self.keys.iter().any(|key| is_key(&text, key)))
    }

    fn grade_statement(
        &self,
        phrase: &Phrase,
        in_prose: Option<(&str, &str)>,
        reply: &Reply<'_>,
    ) -> Grade {
        let spelled = phrase.spellings.iter().find(|text| self.accepts(text));
        if let Some(said) = self.in_the_keys_words(phrase.barest()) {
            return self.compared(said.eq_ignore_ascii_case(&self.keys[0]), said);
        }
        if let Some(key) = spelled.filter(|key| key.len() + 4 >= phrase.whole().len()) {
            return self.compared(true, key);
        }
        // A title such as "Help! Help!" is one answer, though it reads as two sentences.
        let whole = reply.text.trim();
        if whole.len() < 120
            && phrase.whole().len() < whole.len()
            && whole.contains(['!', '?'])
            && !whole.ends_with('?')
            && mention::says_only(&self.keys, whole, reply.question)
        {
            return self.compared(true, whole);
        }
        let statement = Statement { phrase, in_prose, is_key: spelled.is_some() };
        match (mention::weigh(&self.keys, &statement, reply.question, reply.trace), spelled) {
            (Some(best), _) if best.features.weight() > 0 => self.compared(true, best.text),
            (Some(best), _) => {
                let shown = if spelled.is_some() { phrase.whole() } else { phrase.barest() };
                let grade = self.compared(false, shown);
                let objection =
                    best.features.objection().unwrap_or("not in the statement that answers");
                Grade {
                    detail: format!("{} (the key is there, but: {objection})", grade.detail),
                    ..grade
                }
            }
            (None, Some(key)) => self.compared(true, key),
            (None, None) => self
                .counted(reply)
                .or_else(|| self.measured(reply))
                .unwrap_or_else(|| self.compared(false, phrase.barest())),
        }
    }

    /// `true` for "Yes" where the key is true or false, and the other way round.
    fn in_the_keys_words(&self, answer: &str) -> Option<&'static str> {
        const PAIRS: [[&str; 2]; 2] = [["true", "false"], ["yes", "no"]];
        let [key] = &self.keys[..] else { return None };
        let place = |pair: &[&str; 2], text: &str| {
            pair.iter().position(|word| word.eq_ignore_ascii_case(text))
        };
        let own = PAIRS.iter().position(|pair| place(pair, key).is_some())?;
        Some(PAIRS[own][place(&PAIRS[1 - own], answer)?])
    }

    /// A pass, if a key is a whole number and the reply's answer is that number.
    fn counted(&self, reply: &Reply<'_>) -> Option<Grade> {
        let is_count = |key: &&String| match key.trim_start_matches(['$', '€', '£']).parse::<u64>()
        {
            Ok(number) => key.trim_start_matches(['$', '€', '£']) == number.to_string(),
            Err(_) => {
                key.len() < 12
                    && key.chars().all(char::is_alphabetic)
                    && reply.question.asks(&ASKS_A_COUNT)
            }
        };
        let value = |reading| {
            if let Reading::Answer(Quantity { value: Ok(value), .. }) = reading {
                Some(value)
            } else {
                None
            }
        };
        let keys = self.keys.iter().filter(is_count);
        let keys = Vec::from_iter(keys.filter_map(|key| value(Numbers::default().bare(key)?)));
        let reader =
            Some(Numbers::new(reply.question, reply.trace)).filter(|_| !keys.is_empty())?;
        let found = value(self.scope.read(&reader, reply)?)?;
        keys.contains(&found).then(|| self.compared(true, &found.to_string()))
    }

    /// A pass, if a key is a sum of money or a measure, and the reply's answer is as much.
    fn measured(&self, reply: &Reply<'_>) -> Option<Grade> {
        const CURRENCIES: [char; 3] = ['$', '€', '£'];
        self.keys.iter().find_map(|key| {
            let amount = key.split(" (").next()?.trim_matches(CURRENCIES).trim();
            let unit = amount.trim_start_matches(|c: char| c.is_ascii_digit() || ",. ".contains(c));
            let currency = key.matches(CURRENCIES).next();
            let is_measure = unit.len() < amount.len()
                && (Unit::named(unit).is_some()
                    || unit == "%"
                    || unit.is_empty() && currency.is_some());
            let written = is_measure.then(|| [currency.unwrap_or_default(), amount].concat())?;
            let Reading::Answer(key) = Numbers::default().bare(&written)? else { return None };
            let reader = Numbers::new(reply.question, reply.trace);
            let Reading::Answer(found) = self.scope.read(&reader, reply)? else { return None };
            let value = found.value.as_ref().ok()?;
            let is_as_much = match (currency, key.unit.zip(found.unit)) {
                (Some(sign), _) => reply.text.contains(sign) && key.value.as_ref() == Ok(value),
                (None, Some((own, theirs))) => theirs.convert(value, own) == key.value.ok(),
                (None, None) => {
                    key.is_percent() && found.is_percent() && key.value.as_ref() == Ok(value)
                }
            };
            is_as_much.then(|| self.compared(true, &found.to_string()))
        })
    }

    fn compared(&self, passed: bool, found: &str) -> Grade {
        Grade::compared(passed, found, &self.keys.join(" or "))
    }
}

impl Check for Text {
    fn grade(&self, reply: &Reply<'_>) -> Result<Grade, GraderError> {
        let literal = self.scope.literal(reply.text);
        let whole = literal.unwrap_or(reply.text.trim());
        if whole.is_empty() {
            return Ok(Grade::unanswered("the reply is empty"));
        }
        let passed = self.keys.iter().any(|key| key == whole) || self.accepts(whole);
        if passed || literal.is_some() {
            return Ok(self.compared(passed, whole));
        }
        let found = answer::find(&Phrases, whole, reply.trace);
        let in_prose =
            found.as_ref().filter(|it| it.place == Place::Prose).map(|it| (whole, it.passage));
        Ok(judge(found.map(|it| it.reading), |phrase| {
            let grade = self.grade_statement(&phrase, in_prose, reply);
            let classes = reply.classes.filter(|_| grade.passed);
            let said = [phrase.barest(), phrase.whole()];
            let rival = classes.and_then(|classes| classes.rival(&self.keys[0], said));
            rival.map_or(grade, |rival| self.compared(false, rival))
        }))
    }

    fn reads_question(&self) -> bool {
        self.scope == Scope::Answer
    }

    fn label(&self, answer: Option<&str>) -> Option<String> {
        Some(self.comparable(answer.unwrap_or(&self.keys[0])))
    }

    fn is_key_in(&self, text: &str) -> bool {
        mention::occurs(&self.keys, text)
    }

    fn examples(&self) -> Examples {
        let key = &self.keys[0];
        let decoys = [
            "Something else".to_owned(),
            format!("x{}x", key.replace(|c: char| !c.is_alphanumeric(), "")),
        ];
        let examples =
            Examples::of(key, rejected(&[&decoys[0], &decoys[1]], |decoy| self.accepts(decoy)));
        match self.scope {
            _ if key.contains('\n') => examples,
            // A key such as "Sure" is no answer on a line of its own.
            Scope::Answer => examples.narrating(&format!("Answer: {key}")),
            scope => scope.narrate(examples),
        }
    }

    fn key_equals(&self, value: &str) -> Option<bool> {
        Some(self.accepts(value.trim()))
    }
}

/// Holds the text that the whole reply must be.
#[derive(Debug)]
pub(super) struct Verbatim(pub String);

impl Check for Verbatim {
    fn grade(&self, reply: &Reply<'_>) -> Result<Grade, GraderError> {
        Ok(match reply.text.trim() {
            "" => Grade::unanswered("the reply is empty"),
            text => Grade::compared(text == self.0, text, &self.0),
        })
    }

    fn label(&self, answer: Option<&str>) -> Option<String> {
        Some(answer.unwrap_or(&self.0).to_owned())
    }

    fn examples(&self) -> Examples {
        let decoys = [self.0.to_uppercase(), self.0.to_lowercase(), format!("not {}", self.0)];
        Examples::of(&self.0, decoys.into_iter().filter(|decoy| *decoy != self.0))
    }

    fn key_equals(&self, value: &str) -> Option<bool> {
        Some(value.trim() == self.0)
    }
}
