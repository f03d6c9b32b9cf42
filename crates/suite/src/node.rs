//! The tree that every format is read into. Scalars keep the spelling that they were typed with.

use std::borrow::Cow;

use pi_eval_core::Diagnostic;
use pi_eval_core::text::excerpt;
use serde_json::Value;

#[derive(Clone, Debug)]
pub(crate) struct Node<'a> {
    pub(crate) line: usize,
    pub(crate) data: Data<'a>,
}

#[derive(Clone, Debug)]
pub(crate) enum Data<'a> {
    Null,
    Text(Cow<'a, str>),
    /// An unquoted scalar: text, unless the field that holds it wants JSON.
    Bare(Cow<'a, str>),
    List(Vec<Node<'a>>),
    Map(Vec<Entry<'a>>),
}

pub(crate) type Entry<'a> = (Cow<'a, str>, Node<'a>);

impl<'a> Node<'a> {
    pub(crate) fn of_text(line: usize, text: impl Into<Cow<'a, str>>) -> Node<'a> {
        Node { line, data: Data::Text(text.into()) }
    }

    pub(crate) fn is_null(&self) -> bool {
        matches!(self.data, Data::Null)
    }

    pub(crate) fn scalar(&self) -> Option<&str> {
        match &self.data {
            Data::Text(text) | Data::Bare(text) => Some(text),
            _ => None,
        }
    }

    pub(crate) fn entries(&self) -> Option<&[Entry<'a>]> {
        if let Data::Map(entries) = &self.data { Some(entries) } else { None }
    }

    /// The entries of a map. Anything else has none.
    pub(crate) fn entries_mut(&mut self) -> &mut [Entry<'a>] {
        if let Data::Map(entries) = &mut self.data { entries } else { &mut [] }
    }

    /// Whether any scalar in it, at any depth, is as `is_wanted` says.
    pub(crate) fn has_scalar(&self, is_wanted: &impl Fn(&str) -> bool) -> bool {
        match &self.data {
            Data::Null => false,
            Data::Text(text) | Data::Bare(text) => is_wanted(text),
            Data::List(items) => items.iter().any(|item| item.has_scalar(is_wanted)),
            Data::Map(entries) => entries.iter().any(|(_, value)| value.has_scalar(is_wanted)),
        }
    }

    /// The value under a key, unless it is absent or null.
    pub(crate) fn get(&self, key: &str) -> Option<&Node<'a>> {
        self.entries()?
            .iter()
            .find(|(name, value)| name == key && !value.is_null())
            .map(|(_, value)| value)
    }

    /// The items of a list. Anything else is a list of itself.
    pub(crate) fn items(&self) -> &[Node<'a>] {
        match &self.data {
            Data::List(items) => items,
            _ => std::slice::from_ref(self),
        }
    }

    pub(crate) fn text(&self, field: &str) -> Result<&str, Diagnostic> {
        self.scalar().ok_or_else(|| self.mistyped(field, "text", "put the value in quotes"))
    }

    pub(crate) fn map(&self, field: &str) -> Result<&[Entry<'a>], Diagnostic> {
        self.entries().ok_or_else(|| self.mistyped(field, "a map", "write it as keys with values"))
    }

    pub(crate) fn flag(&self, field: &str) -> Result<bool, Diagnostic> {
        match self.scalar().map(str::to_lowercase).as_deref() {
            Some("true" | "yes" | "1") => Ok(true),
            Some("false" | "no" | "0") => Ok(false),
            _ => Err(self.mistyped(field, "true or false", "write true or false")),
        }
    }

    pub(crate) fn mistyped(&self, field: &str, wanted: &str, remedy: &str) -> Diagnostic {
        let found = match &self.data {
            Data::Null => "null".to_owned(),
            Data::Text(text) | Data::Bare(text) => format!("{:?}", excerpt(text)),
            Data::List(_) => "a list".to_owned(),
            Data::Map(_) => "a map".to_owned(),
        };
        Diagnostic::new(
            "type",
            format!("`{}` must be {wanted}, not {found}", excerpt(field)),
            remedy,
        )
        .at(self.line)
    }

    /// JSON in which unquoted numbers and booleans have their types.
    pub(crate) fn json(&self) -> Value {
        match &self.data {
            Data::Null => Value::Null,
            Data::Text(text) => Value::from(&**text),
            Data::Bare(text) => match &**text {
                "true" | "True" | "TRUE" => Value::Bool(true),
                "false" | "False" | "FALSE" => Value::Bool(false),
                other => other.parse().map_or_else(|_| Value::from(other), Value::Number),
            },
            Data::List(items) => items.iter().map(Node::json).collect(),
            Data::Map(entries) => {
                entries.iter().map(|(key, value)| (key.to_string(), value.json())).collect()
            }
        }
    }

    /// A scalar as typed, or else the value as JSON.
    pub(crate) fn spelled(&self) -> Cow<'_, str> {
        self.scalar().map_or_else(|| self.json().to_string().into(), Cow::Borrowed)
    }

    /// The same, but a list has a line for each item.
    pub(crate) fn as_lines(&self) -> Cow<'_, str> {
        match &self.data {
            Data::List(items) => Vec::from_iter(items.iter().map(Node::spelled)).join("\n").into(),
            _ => self.spelled(),
        }
    }

    pub(crate) fn to_owned(&self) -> Node<'static> {
        let own = |text: &Cow<str>| Cow::Owned(text.to_string());
        let data = match &self.data {
            Data::Null => Data::Null,
            Data::Text(text) => Data::Text(own(text)),
            Data::Bare(text) => Data::Bare(own(text)),
            Data::List(items) => Data::List(items.iter().map(Node::to_owned).collect()),
            Data::Map(entries) => {
                Data::Map(entries.iter().map(|(key, value)| (own(key), value.to_owned())).collect())
            }
        };
        Node { line: self.line, data }
    }
}

/// A fault for the first key that a map repeats.
pub(crate) fn distinct_keys(entries: &[Entry]) -> Result<(), Diagnostic> {
    // Hashing costs more than comparing the few keys of a task.
    let repeated = if entries.len() <= 16 {
        (1..entries.len()).map(|at| entries.split_at(at)).find_map(|(before, rest)| {
            rest.first().filter(|(key, _)| before.iter().any(|(earlier, _)| earlier == key))
        })
    } else {
        let mut seen = std::collections::HashSet::new();
        entries.iter().find(|(key, _)| !seen.insert(key))
    };
    repeated.map_or(Ok(()), |(key, value)| {
        Err(Diagnostic::new(
            "duplicate-key",
            format!("`{}` is given twice", excerpt(key)),
            "keep one",
        )
        .at(value.line))
    })
}

/// The value of the first entry that has this key.
pub(crate) fn value_of<'a, 't>(entries: &'a [Entry<'t>], key: &str) -> Option<&'a Node<'t>> {
    entries.iter().find(|(name, _)| name == key).map(|(_, value)| value)
}
