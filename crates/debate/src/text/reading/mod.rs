//! Reads what a reply states. What is not plainly stated is left unset.

mod unlabelled;

use pi_eval_core::pattern;
use regex::Regex;
use serde::{Deserialize, Serialize};
use unicode_normalization::UnicodeNormalization;

use super::spans;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Label {
    Agree,
    Disagree,
    /// One of the two, as in `Verdict: agree`.
    Stance,
    Confidence,
    Concede,
    Change,
    Open,
    Agreed,
    Unresolved,
    GaveWay,
    Research(Tool),
}

/// Where research can look.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Tool {
    Sources,
    Search,
    Colleague,
    Memory,
}

const LABELS: [(Label, &str); 14] = [
    (Label::Agreed, "agreed|합의(?: ?사항|점|된 점)?"),
    (
        Label::Disagree,
        "(?:i )?disagree|i (?:do not|don['’]t) agree|반대(?:합니다)?|비동의|동의하지 않(?:습니다|음|는다)",
    ),
    (Label::Agree, "(?:i )?agree|동의(?:합니다|함|한다)?"),
    (Label::Stance, "stance|verdict|입장"),
    (Label::Confidence, "(?:my |final )?confidence(?: level| score)?|확신도?|신뢰도|자신감"),
    (Label::GaveWay, "gave[ _]way|(?:양보한|물러선) (?:점|부분)"),
    (Label::Concede, "(?:i )?concede|concession|양보|인정"),
    (Label::Change, "change|(?:what )?would change (?:it|my mind)|변경 조건"),
    (Label::Open, "open(?: issue| question)?|(?:남은 |열린 )?쟁점|(?:남은|열린) 질문"),
    (Label::Unresolved, "unresolved|미해결(?: ?사항| ?쟁점)?"),
    (Label::Research(Tool::Sources), "sources?"),
    (Label::Research(Tool::Search), "search|검색"),
    (Label::Research(Tool::Colleague), "colleague|동료"),
    (Label::Research(Tool::Memory), "memory|기억"),
];

const BEFORE_LABEL: &str = r"^(?:[\s#•+\-_`\[(]|[0-9]+[.)])*";
const AFTER_LABEL: &str = r"[_`\]]*\s*(?:\([^()]*\)\s*)?";

pattern!(LINE: Regex = &format!(
    r"(?i){BEFORE_LABEL}(?:{}){AFTER_LABEL}(?<mark>[:：=—–]|- |[.!。]?\s*$|)(?<value>.*)",
    LABELS.map(|(_, spellings)| format!("({spellings})")).join("|"),
));
// A label that follows a sentence on the same line.
pattern!(INLINE: Regex = concat!(
    r#"([.!?。;|"”)]|[0-9%],?)[ \t]+(\(?(?:(?:DIS)?AGREE\b|(?:C(?i:onfidence|oncede|oncession|hange)"#,
    r"|O(?i:pen(?: issue| question)?)|W(?i:hat would change (?:it|my mind))|A(?i:greed)|D(?i:isagree)",
    r"|U(?i:nresolved)|G(?i:ave way)|확신도|양보|남은 쟁점)\s*:))",
));
// A line that gives what follows to someone else.
pattern!(REPORTED: Regex =
    r"(?i)(\b(said|says|wrote|writes|replied|ended|ends|closed|your|opponent|partner)\b|했습니다|했다|상대)[^.!?]*[:：]\s*$"
);
pattern!(NUMBER: Regex = concat!(
    r"(?i)^(?:is |now |about |around |roughly |approximately |약 |[~≈(]|(?:high|medium|moderate|low)\W+)*",
    r"(?:[0-9.,]+%?\s*(?:→|->)\s*)?([0-9]*[.,]?[0-9]+)\s*",
    r"(?:(%|％|percent|퍼센트)|(?:/|out of)\s*([0-9]+(?:\.[0-9]+)?))?(\s*(?:to|or|[-–~])\s*\.?[0-9])?",
));
pattern!(NOTHING: Regex = concat!(
    r"(?i)^\W*(<.*>\W*)?$|^\W*(none|nothing|no|n/?a|nil|없음|없습니다|없다)\s*([.,;!(—–]|- |$)",
    r"|^(i (concede|grant|admit|have) nothing|nothing would|i (do not|don['’]t) concede|no concession|nothing (to|at all|yet)|none (yet|so far|this))",
));
pattern!(HEDGED: Regex = concat!(
    r"(?i)^\W*(no|not|never|false|none|n/?a|0|maybe|partly|partially|somewhat|mostly|only|in part|i (do not|don['’]t|can['’]?n?o?t))\b",
    r"|^(아니|부분|일부)|\b(but|however|except|if|unless|disagree)\b|지만|그러나",
));
pattern!(DISSENT: Regex =
    r"(?i)\bi (still |strongly )?disagree|\bto disagree|(not|n['’]t) (fully |yet )?agree|동의하지|동의할 수 없|반대합니다"
);

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Stance {
    Agree,
    Disagree,
}

/// What a speaker stated in so many words.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Stated {
    pub stance: Option<Stance>,
    /// Why it disagrees.
    pub reason: Option<String>,
    pub confidence: Option<f64>,
    pub concedes: Option<String>,
    pub would_change: Option<String>,
    pub open: Option<String>,
}

/// A reply, as its prose and its labelled lines.
pub struct Reading {
    /// The lines that have no label.
    pub prose: String,
    pub fields: Vec<(Label, String)>,
    /// What the prose states. A labelled line overrides it.
    plain: Vec<(Label, String)>,
}

/// What the line before this one was.
#[derive(Clone, Copy, PartialEq)]
enum After {
    Prose,
    /// A label whose value is on the next lines.
    Heading,
    Item,
    Attribution,
    ReportedField,
}

impl Reading {
    pub fn of(reply: &str) -> Self {
        let text = reply.nfc().filter(|letter| *letter != '*').collect::<String>();
        let mut reading = Self { prose: String::new(), fields: Vec::new(), plain: Vec::new() };
        let mut after = After::Prose;
        for (line, is_quoted) in lines(&text) {
            if !line.is_empty() && !line.trim_start().starts_with("```") {
                after = reading.add(line, field(line).filter(|_| !is_quoted), after);
            } else if after == After::ReportedField {
                after = After::Prose;
            }
        }
        reading.plain = unlabelled::statements(&reading.prose);
        reading
    }

    fn add(&mut self, line: &str, field: Option<(Label, &str)>, after: After) -> After {
        let item = line.trim_start().trim_start_matches(['-', '•', ' ']);
        match (field, after, self.fields.last_mut()) {
            (Some(_), After::Attribution | After::ReportedField, _) => return After::ReportedField,
            (Some((label, value)), ..) => {
                self.fields.push((label, value.to_owned()));
                let is_heading = value.is_empty() && (label != Label::Agree || line.contains(':'));
                return if is_heading { After::Heading } else { After::Prose };
            }
            (None, After::Heading, Some((_, value))) => *value = item.to_owned(),
            (None, After::Item, Some((_, value))) if line.starts_with([' ', '-', '•']) => {
                value.extend(["\n", item]);
            }
            (None, ..) => {
                // Agreement closes a turn, or plainly opens it. Elsewhere it grants a point, or cites someone.
                let opens = self.prose.is_empty() && !HEDGED.is_match(line);
                for (label, value) in self.fields.iter_mut().rev().take(LABELS.len()) {
                    if *label == Label::Agree && !(opens && value.is_empty()) {
                        *label = Label::Stance;
                    }
                }
                self.prose.extend([line, "\n"]);
                return if REPORTED.is_match(line) { After::Attribution } else { After::Prose };
            }
        }
        After::Item
    }

    /// Every value under a label, the labelled lines last.
    pub fn under(&self, wanted: Label) -> impl DoubleEndedIterator<Item = &String> {
        let all = self.plain.iter().chain(&self.fields);
        all.filter(move |(label, _)| *label == wanted).map(|(_, value)| value)
    }

    /// The last value under a label, unless it says that there is nothing.
    pub fn value(&self, wanted: Label) -> Option<String> {
        let value = self.under(wanted).next_back()?;
        says_something(value).then(|| value.clone())
    }

    pub fn stated(&self) -> Stated {
        Stated {
            stance: self.stance(),
            reason: self.value(Label::Disagree),
            confidence: self.value(Label::Confidence).and_then(|value| confidence(&value)),
            concedes: self.value(Label::Concede),
            would_change: self.value(Label::Change),
            open: self.value(Label::Open),
        }
    }

    /// All that it says, without the labels and the confidence.
    fn content(&self) -> String {
        let values = self.fields.iter().filter(|(label, _)| *label != Label::Confidence);
        values.fold(self.prose.clone(), |content, (_, value)| content + value + "\n")
    }

    /// Any doubt counts against agreement, because agreement ends a debate.
    fn stance(&self) -> Option<Stance> {
        if self.under(Label::Disagree).any(|value| value.is_empty() || says_something(value)) {
            return Some(Stance::Disagree);
        }
        let content = self.content();
        let own_words = spans::without(&content, &spans::quoted(&content), " ");
        let is_plain = self.under(Label::Agree).all(|value| !HEDGED.is_match(value));
        let agrees =
            self.under(Label::Agree).count() > 0 && is_plain && !DISSENT.is_match(&own_words);
        agrees.then_some(Stance::Agree)
    }
}

/// What a turn says in its own words, or all of it if it only quotes.
pub fn content(text: &str) -> String {
    let content = Reading::of(text).content();
    let own = spans::without(&content, &spans::quoted(&content), " ");
    if own.len() * 3 < content.len() { content } else { own }
}

/// A reply as it was written, up to the labelled lines that close it, and those lines.
pub fn split_closing(text: &str) -> (&str, Vec<(Label, String)>) {
    let (mut fields, mut closing, mut body) = (Reading::of(text).fields, Vec::new(), text);
    while let Some(line) = body.lines().next_back()
        && let Some((label, value)) = field(&line.replace('*', ""))
        && let Some(own) = fields.pop_if(|last| (last.0, &*last.1) == (label, value))
        && !matches!(label, Label::Stance | Label::Research(_))
    {
        closing.push(own);
        body = body.trim_end().strip_suffix(line.trim_end()).unwrap_or(body).trim_end();
    }
    closing.reverse();
    (body, closing)
}

pub fn says_something(value: &str) -> bool {
    !NOTHING.is_match(value)
}

/// The lines, split before inline labels, each with whether it starts inside a quotation.
fn lines(text: &str) -> Vec<(&str, bool)> {
    let quoted = spans::quoted(text);
    let is_quoted = |at: usize| spans::holds(&quoted, at);
    let inline = INLINE.captures_iter(text).filter_map(|found| Some(found.get(2)?.start()));
    let inline = inline.filter(|at| !is_quoted(*at));
    let breaks = text.match_indices('\n').map(|(at, _)| at + 1);
    let mut cuts = Vec::from_iter(breaks.chain(inline).chain([0, text.len()]));
    cuts.sort_unstable();
    cuts.windows(2).map(|cut| (text[cut[0]..cut[1]].trim_end(), is_quoted(cut[0]))).collect()
}

fn field(line: &str) -> Option<(Label, &str)> {
    let found = LINE.captures(line)?;
    let (place, (label, _)) =
        LABELS.iter().enumerate().find(|(at, _)| found.get(at + 1).is_some())?;
    let rest = found.name("value")?.as_str();
    let value = rest.trim_matches([' ', '\t', '_', '`', ']']);
    if found["mark"].is_empty() && !value.is_empty() {
        // With no colon, only these are more than a sentence that starts with the word.
        return match label {
            Label::Confidence if confidence(value).is_some() => Some((*label, value)),
            Label::Disagree if found[place + 1] == *"DISAGREE" => {
                Some((*label, value.trim_start_matches([',', '.', ' '])))
            }
            Label::Agree if found[place + 1] == *"AGREE" && value.starts_with(['.', ',']) => {
                Some((*label, value))
            }
            _ => None,
        };
    }
    match label {
        Label::Stance => Some(value)
            .filter(|value| {
                LINE.captures(value).is_some_and(|it| it.get(2).or(it.get(3)).is_some())
            })
            .and_then(field),
        Label::Agreed if value.is_empty() && !line.contains([':', '#']) => {
            Some((Label::Agree, value))
        }
        _ => Some((*label, value)),
    }
}

/// A bare 7 could be out of 10 or of 100, so it is not read.
fn confidence(value: &str) -> Option<f64> {
    let found = NUMBER.captures(value).filter(|found| found.get(4).is_none())?;
    let number: f64 = found[1].replace(',', ".").parse().ok()?;
    let scale = match found.get(3) {
        Some(scale) => scale.as_str().parse().ok()?,
        None if found.get(2).is_some() || number > 10.0 => 100.0,
        None => 1.0,
    };
    Some((number / scale * 1e6).round() / 1e6).filter(|share| (0.0..=1.0).contains(share))
}
