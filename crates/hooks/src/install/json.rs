//! Edits JSON text so that removing the last entry undoes its addition to the byte.
//!
//! The parser's own editor unfolds a container that is written on one line, and cannot fold it again.

use jsonc_parser::ast::Value as Node;
use jsonc_parser::common::{Range, Ranged};
use jsonc_parser::errors::ParseError;
use jsonc_parser::tokens::Token;
use jsonc_parser::{CollectOptions, ParseOptions, ParseResult, parse_to_ast};
use serde_json::Value;

/// Valid JSON text. A path into it has keys, and indices in decimal.
pub struct Document {
    text: String,
    allows_comments: bool,
}

/// An object or an array.
struct Container {
    range: Range,
    /// Each entry's key or index, and its place.
    entries: Vec<(String, Range)>,
}

impl Document {
    pub fn parse(text: &str, allows_comments: bool) -> Result<Self, ParseError> {
        let document = Self { text: text.to_owned(), allows_comments };
        document.tree()?;
        Ok(document)
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    /// None if the text is blank.
    pub fn value(&self) -> Option<Value> {
        self.tree().ok()?.value.map(Value::from)
    }

    /// The keys of the object at `path`, repeats included.
    pub fn keys(&self, path: &[&str]) -> Vec<String> {
        self.container(path).into_iter().flat_map(|it| it.entries).map(|(key, _)| key).collect()
    }

    /// Adds an entry at the end of the container at `path`. Only an object's has a key.
    pub fn append(&mut self, path: &[&str], key: Option<&str>, value: &Value) {
        let Some(Container { range, entries }) = self.container(path) else { return };
        let key = key.map(|key| format!("{}: ", Value::from(key))).unwrap_or_default();
        let is_unfolded = |range: Range| self.text[range.start..range.end].contains('\n');
        if let Some((_, last)) = entries.last() {
            let added = match is_unfolded(range) {
                true => self.on_new_line(&self.line_start(last.start), &key, value),
                false => format!(" {key}{value}"),
            };
            // A comment stays on the line of its entry.
            self.text.insert_str(self.text[..range.end - 1].trim_end().len(), &added);
            return self.text.insert(last.end, ',');
        }
        let outer = self.line_start(range.start);
        let unfolds =
            path.is_empty() || self.container(&[]).is_some_and(|it| is_unfolded(it.range));
        let added = match unfolds && range.end - range.start == "{}".len() {
            true => self.on_new_line(&(outer.clone() + self.indent()), &key, value) + &outer,
            false => format!("{key}{value}"),
        };
        self.text.insert_str(range.start + 1, &added);
    }

    /// Puts `value` in the place of the array's element at `path`.
    pub fn replace(&mut self, path: &[&str], value: &Value) {
        let Some((container, index)) = self.entry(path) else { return };
        let Range { start, end } = container.entries[index].1;
        let text = self.on_new_line(&self.line_start(start), "", value);
        self.text.replace_range(start..end, text.trim_start());
    }

    pub fn remove(&mut self, path: &[&str]) {
        let Some((Container { range, entries }, index)) = self.entry(path) else { return };
        let Range { start, end } = entries[index].1;
        let (before, after) = (&self.text[range.start + 1..start], &self.text[end..range.end - 1]);
        if index + 1 < entries.len() {
            let Some(comma) = self.comma_after(end) else { return };
            let next = self.text.len() - self.text[comma + 1..].trim_start().len();
            self.text.replace_range(comma..next, "");
            self.text.replace_range(start..end, "");
        } else if let Some((_, earlier)) = entries[..index].last() {
            let Some(comma) = self.comma_after(earlier.end) else { return };
            // The line break that ends a comment must not go, unless another follows.
            let ends_comment = self.text[comma..start].contains("//") && !after.contains('\n');
            let from = if ends_comment { start } else { self.text[..start].trim_end().len() };
            self.text.replace_range(from..end, "");
            self.text.remove(comma);
        } else if !before.is_empty() && before.trim().is_empty() && after.trim().is_empty() {
            self.text.replace_range(range.start + 1..range.end - 1, "");
        } else {
            self.text.replace_range(start..end, "");
        }
    }

    fn tree(&self) -> Result<ParseResult<'_>, ParseError> {
        let options = ParseOptions {
            allow_comments: self.allows_comments,
            allow_loose_object_property_names: false,
            allow_trailing_commas: false,
            allow_missing_commas: false,
            allow_single_quoted_strings: false,
            allow_hexadecimal_numbers: false,
            allow_unary_plus_numbers: false,
            allow_bare_decimal_point_numbers: false,
            allow_non_finite_numbers: false,
            allow_extended_string_escapes: false,
        };
        parse_to_ast(&self.text, &CollectOptions { tokens: true, ..Default::default() }, &options)
    }

    fn container(&self, path: &[&str]) -> Option<Container> {
        let root = self.tree().ok()?.value?;
        let node = path.iter().try_fold(&root, |node, step| match node {
            Node::Array(array) => array.elements.get(step.parse::<usize>().ok()?),
            _ => Some(&node.as_object()?.get(step)?.value),
        })?;
        let entries = match node {
            Node::Array(array) => (array.elements.iter().enumerate())
                .map(|(at, it)| (at.to_string(), it.range()))
                .collect(),
            _ => (node.as_object()?.properties.iter())
                .map(|it| (it.name.as_str().to_owned(), it.range()))
                .collect(),
        };
        Some(Container { range: node.range(), entries })
    }

    fn entry(&self, path: &[&str]) -> Option<(Container, usize)> {
        let (name, parent) = path.split_last()?;
        let container = self.container(parent)?;
        let index = container.entries.iter().position(|(key, _)| key == name)?;
        Some((container, index))
    }

    fn comma_after(&self, position: usize) -> Option<usize> {
        let commas = self.tree().ok()?.tokens?.into_iter().filter(|it| it.token == Token::Comma);
        commas.map(|comma| comma.range.start).find(|&start| start >= position)
    }

    /// A line break, and the indentation of the line that holds `position`.
    fn line_start(&self, position: usize) -> String {
        let line = self.text[..position].rsplit('\n').next().unwrap_or_default();
        let line_break = if self.text.contains("\r\n") { "\r\n" } else { "\n" };
        format!("{line_break}{}", indentation(line))
    }

    /// One level of the text's indentation.
    fn indent(&self) -> &str {
        let keyed = self.text.lines().filter(|line| line.trim_start().starts_with('"'));
        keyed.map(indentation).find(|it| !it.is_empty()).unwrap_or("  ")
    }

    fn on_new_line(&self, line_start: &str, key: &str, value: &Value) -> String {
        let pretty = format!("{key}{value:#}");
        let indented = |line: &str| {
            let levels = self.indent().repeat(indentation(line).len() / 2);
            format!("{line_start}{levels}{}", line.trim_start())
        };
        pretty.lines().map(indented).collect()
    }
}

fn indentation(line: &str) -> &str {
    &line[..line.len() - line.trim_start_matches([' ', '\t']).len()]
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::json;

    use super::*;

    const GAPS: &[&str] = &["", "", " ", "\n", "\r\n\t", "\n\n    ", " // a, b }\n", "/* , é */"];
    const SHAPES: &[&str] = &[
        "~{~\"list\"~:~[~]~}~",
        "~{~\"list\"~:~[~1~,~{~}~]~,~\"z\"~:~\"//\"~}~",
        "~{~\"a\"~:~1.0~,~\"list\"~:~[~[~]~]~}~",
    ];

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: proptest::test_runner::RngSeed::Fixed(1),
            failure_persistence: None,
            ..Default::default()
        })]
        #[test]
        fn additions_are_undone_in_any_layout(
            shape in prop::sample::select(SHAPES),
            gaps in prop::collection::vec(prop::sample::select(GAPS), 24),
            first_goes_first: bool,
        ) {
            let text: String = shape.split('~').zip(gaps).flat_map(<[_; 2]>::from).collect();
            let mut document = Document::parse(&text, true).unwrap();
            let (count, added) = (document.keys(&["list"]).len(), json!({"x": [1, "y"]}));
            let before = document.value();
            let mut wanted = before.clone().unwrap();
            for key in ["one", "two"] {
                document.append(&["list"], None, &added);
                document.append(&[], Some(key), &added);
                wanted["list"].as_array_mut().unwrap().push(added.clone());
                wanted[key] = added.clone();
            }
            prop_assert_eq!(document.value(), Some(wanted));
            let order = match first_goes_first {
                true => [("one", 0), ("two", 0)],
                false => [("two", 1), ("one", 0)],
            };
            for (key, offset) in order {
                document.remove(&["list", &(count + offset).to_string()]);
                document.remove(&[key]);
            }
            prop_assert_eq!(document.value(), before);
            prop_assert!(first_goes_first || document.text() == text, "{}", document.text());
        }
    }

    #[test]
    fn a_removal_never_pulls_a_bracket_into_a_comment() {
        let mut document = Document::parse("[1, // One.\n2]", true).unwrap();
        document.remove(&["1"]);
        assert_eq!(document.value(), Some(json!([1])));
    }
}
