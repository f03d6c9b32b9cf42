//! Multiple choice: the options of a row, and which of them its key names.

use pi_eval_core::Diagnostic;
use pi_eval_core::text::excerpt;

use crate::node::{Data, Node};

const LETTERS: &str = "ABCDEFGHIJKLMNOPQRSTUVWXYZ";
pub(super) const MOST_OPTIONS: usize = LETTERS.len();

/// The options of one question.
pub(super) struct Choices {
    pub(super) texts: Vec<String>,
    /// The data set's own labels, where it has them.
    labels: Vec<String>,
}

pub(super) fn letter(index: usize) -> &'static str {
    LETTERS.get(index..=index).unwrap_or_default()
}

/// A key such as `b`, `(B)` or `B.` as a capital letter.
pub(super) fn bare_label(key: &str) -> String {
    key.trim_matches(['(', ')', '.', ' ']).to_uppercase()
}

impl Choices {
    pub(super) fn new(mut texts: Vec<String>, labels: Vec<String>) -> Result<Choices, Diagnostic> {
        if !(2..=MOST_OPTIONS).contains(&texts.len()) {
            let message = format!(
                "a question needs from 2 to {MOST_OPTIONS} options, and this has {}",
                texts.len()
            );
            return Err(Diagnostic::new(
                "options",
                message,
                "list them as [\"one\", \"two\"], or in a cell as one | two",
            ));
        }
        let unlettered = |(index, text): (usize, &String)| {
            Some(
                text.trim_start_matches('(')
                    .strip_prefix(letter(index))?
                    .strip_prefix([')', '.', ':'])?
                    .trim()
                    .to_owned(),
            )
        };
        texts = texts.iter().enumerate().map(unlettered).collect::<Option<_>>().unwrap_or(texts);
        Ok(Choices { texts, labels })
    }

    /// Reads a list of texts, a list of `{label, text}`, `{label: [...], text: [...]}`, or labels with their texts.
    pub(super) fn from_node(node: &Node) -> Result<Choices, Diagnostic> {
        let texts = |nodes: Vec<&Node>| {
            nodes
                .iter()
                .map(|node| node.text("options").map(str::to_owned))
                .collect::<Result<Vec<_>, _>>()
        };
        match (&node.data, node.get("text")) {
            (Data::Map(_), Some(list)) => {
                let labels = node.get("label").map(Node::items).unwrap_or_default();
                Choices::new(texts(list.items().iter().collect())?, texts(labels.iter().collect())?)
            }
            (Data::Map(entries), None) => {
                let entries = entries.iter().filter(|(_, text)| !text.is_null());
                let (labels, nodes) =
                    entries.map(|(label, text)| (label.to_string(), text)).unzip();
                Choices::new(texts(nodes)?, labels)
            }
            _ => {
                let items = || node.items().iter();
                let own = items().map(|it| it.get("text").or(it.get("content")).unwrap_or(it));
                let labels = items().filter_map(|it| it.get("label").or(it.get("letter")));
                Choices::new(texts(own.collect())?, texts(labels.collect())?)
            }
        }
    }

    /// Options in an order that follows from the question and their texts, and so not from which is right.
    pub(super) fn shuffled(question: &str, mut texts: Vec<String>) -> Result<Choices, Diagnostic> {
        texts.sort_by_cached_key(|text| {
            *blake3::hash(format!("{question}\n{text}").as_bytes()).as_bytes()
        });
        texts.dedup();
        Choices::new(texts, Vec::new())
    }

    pub(super) fn listed(&self) -> String {
        self.texts
            .iter()
            .enumerate()
            .map(|(index, text)| format!("{}. {text}", letter(index)))
            .collect::<Vec<_>>()
            .join("\n")
    }

    /// Whether each is just its letter, as where the question itself lists them.
    pub(super) fn are_only_letters(&self) -> bool {
        self.texts.iter().enumerate().all(|(index, text)| bare_label(text) == letter(index))
    }

    /// Whether a prompt lists the options already.
    pub(super) fn are_in(&self, prompt: &str) -> bool {
        if self.are_only_letters() {
            return lists_options(prompt);
        }
        self.texts.iter().enumerate().all(|(index, text)| {
            prompt.match_indices(text.as_str()).any(|(at, _)| {
                let label =
                    prompt[..at].trim_end_matches([' ', '\t', '.', ')', ':', ']', '-', '*']);
                label.ends_with(letter(index)) || label.ends_with(&letter(index).to_lowercase())
            })
        })
    }
}

/// How the keys of a table name an option.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) enum KeyStyle {
    #[default]
    Label,
    Text,
    /// A number, counted from this one.
    Number(usize),
}

impl KeyStyle {
    /// The one reading that fits the most keys. `convention` settles a tie, as a label does.
    pub(super) fn of(
        rows: &[(Choices, &Node)],
        convention: Option<KeyStyle>,
    ) -> Result<KeyStyle, Diagnostic> {
        let readings = [KeyStyle::Label, KeyStyle::Text, KeyStyle::Number(0), KeyStyle::Number(1)];
        let found = readings.map(|reading| {
            rows.iter().map(|(choices, key)| reading.find_all(choices, key)).collect::<Vec<_>>()
        });
        let fits = found.each_ref().map(|found| found.iter().flatten().count());
        let best: Vec<usize> = (0..readings.len())
            .filter(|&index| fits.iter().all(|other| fits[index] >= *other))
            .collect();
        let settled = best.iter().find(|&&index| index == 0 || Some(readings[index]) == convention);
        match (settled, best.iter().find(|&&index| found[index] != found[best[0]])) {
            (Some(&index), _) => Ok(readings[index]),
            (None, None) => Ok(readings[best[0]]),
            (None, Some(&rival)) => {
                let message = format!(
                    "each key could be {} or {}",
                    readings[best[0]].describe(),
                    readings[rival].describe()
                );
                let remedy = "write the keys as letters, or include this file from one that has `first_option` (0 or 1) in its `defaults`";
                Err(Diagnostic::new("ambiguous", message, remedy))
            }
        }
    }

    fn find(self, choices: &Choices, key: &str) -> Option<usize> {
        let index = match self {
            KeyStyle::Label if choices.labels.is_empty() => {
                LETTERS.find(bare_label(key).parse::<char>().ok()?)
            }
            KeyStyle::Label => {
                choices.labels.iter().position(|label| bare_label(label) == bare_label(key))
            }
            KeyStyle::Text => {
                let texts = || choices.texts.iter().map(|text| text.trim());
                // JSON spells a truth value in lower case, whatever the options do.
                let is_truth =
                    |text: &str| matches!(key, "true" | "false") && text.eq_ignore_ascii_case(key);
                texts().position(|text| text == key.trim()).or_else(|| texts().position(is_truth))
            }
            KeyStyle::Number(first) => {
                key.trim().trim_end_matches(".0").parse::<usize>().ok()?.checked_sub(first)
            }
        };
        index.filter(|index| *index < choices.texts.len())
    }

    /// The options that a key names: one, a list of them, or letters together as in `AD` and `A, D`.
    fn find_all(self, choices: &Choices, key: &Node) -> Option<Vec<usize>> {
        let named = |item: &Node| {
            let text = item.scalar()?;
            let letters = text.chars().filter(|letter| !" ,;|[]'\"".contains(*letter));
            let each = letters.map(|letter| {
                self.find(choices, &letter.to_string()).filter(|_| letter.is_ascii_uppercase())
            });
            self.find(choices, text).map(|one| vec![one]).or_else(|| {
                each.collect::<Option<Vec<_>>>()
                    .filter(|found| self == KeyStyle::Label && found.is_sorted_by(|a, b| a < b))
            })
        };
        let mut found = key.items().iter().map(named).collect::<Option<Vec<_>>>()?.concat();
        found.sort_unstable();
        found.dedup();
        Some(found).filter(|found| !found.is_empty())
    }

    /// Whether a key names more than one option.
    pub(super) fn names_several(self, choices: &Choices, key: &Node) -> bool {
        self.find_all(choices, key).is_some_and(|found| found.len() > 1)
    }

    /// The letters of the options that a key names.
    pub(super) fn letters(self, choices: &Choices, key: &Node) -> Result<String, Diagnostic> {
        let found = self.find_all(choices, key);
        found.map(|found| Vec::from_iter(found.into_iter().map(letter)).join(", ")).ok_or_else(
            || {
                let message = format!(
                    "the key `{}` names none of the {} options",
                    excerpt(&key.spelled()),
                    choices.texts.len()
                );
                Diagnostic::new(
                    "options",
                    message,
                    format!("in this file a key is {}", self.describe()),
                )
            },
        )
    }

    fn describe(self) -> String {
        match self {
            KeyStyle::Label => "an option's letter".to_owned(),
            KeyStyle::Text => "an option's text".to_owned(),
            KeyStyle::Number(first) => format!("an option's number, counted from {first}"),
        }
    }
}

pub(super) fn lists_options(prompt: &str) -> bool {
    let has = |letter: char, mark: char| {
        prompt
            .match_indices(&format!("{letter}{mark}"))
            .any(|(at, _)| !prompt[..at].ends_with(|it: char| it.is_ascii_alphanumeric()))
    };
    [')', '.', ':', '）', '．', '：', '、'].into_iter().any(|mark| has('A', mark) && has('B', mark))
}
