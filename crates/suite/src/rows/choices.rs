//! Multiple choice: the options of a row, and which of them its key names.

use pi_eval_core::Diagnostic;
use pi_eval_core::text::excerpt;

use crate::node::{Data, Node};

const LETTERS: &str = "ABCDEFGHIJKLMNOPQRSTUVWXYZ";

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
        if !(2..=LETTERS.len()).contains(&texts.len()) {
            let message = format!(
                "a question needs from 2 to {} options, and this has {}",
                LETTERS.len(),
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
            _ => Choices::new(
                texts(node.items().iter().map(|item| item.get("text").unwrap_or(item)).collect())?,
                texts(node.items().iter().filter_map(|item| item.get("label")).collect())?,
            ),
        }
    }

    pub(super) fn listed(&self) -> String {
        self.texts
            .iter()
            .enumerate()
            .map(|(index, text)| format!("{}. {text}", letter(index)))
            .collect::<Vec<_>>()
            .join("\n")
    }

    /// Whether a prompt lists the options already.
    pub(super) fn are_in(&self, prompt: &str) -> bool {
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
        rows: &[(Choices, &str)],
        convention: Option<KeyStyle>,
    ) -> Result<KeyStyle, Diagnostic> {
        let readings = [KeyStyle::Label, KeyStyle::Text, KeyStyle::Number(0), KeyStyle::Number(1)];
        let found = readings.map(|reading| {
            rows.iter().map(|(choices, key)| reading.find(choices, key)).collect::<Vec<_>>()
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
            KeyStyle::Text => choices.texts.iter().position(|text| text.trim() == key.trim()),
            KeyStyle::Number(first) => {
                key.trim().trim_end_matches(".0").parse::<usize>().ok()?.checked_sub(first)
            }
        };
        index.filter(|index| *index < choices.texts.len())
    }

    /// The letter of the option that a key names.
    pub(super) fn letter(self, choices: &Choices, key: &str) -> Result<&'static str, Diagnostic> {
        self.find(choices, key).map(letter).ok_or_else(|| {
            let message = format!(
                "the key `{}` names none of the {} options",
                excerpt(key),
                choices.texts.len()
            );
            Diagnostic::new(
                "options",
                message,
                format!("in this file a key is {}", self.describe()),
            )
        })
    }

    fn describe(self) -> String {
        match self {
            KeyStyle::Label => "an option's letter".to_owned(),
            KeyStyle::Text => "an option's text".to_owned(),
            KeyStyle::Number(first) => format!("an option's number, counted from {first}"),
        }
    }
}
