//! Text with placeholders.

use std::borrow::Cow;

use crate::text::slug;

/// Text with `{column}` in it or, where braces are needed as text, `{{column}}`.
#[derive(Clone, Debug)]
pub struct Template(Vec<Part>);

#[derive(Clone, Debug)]
enum Part {
    Text(String),
    /// A column as typed. `a.b` is also the key `b` inside the column `a`.
    Column(String),
}

impl Template {
    /// Any text is a template, though it may name no column.
    pub fn parse(source: &str) -> Template {
        let doubled = Template::split(source, "{{", "}}");
        if doubled.names().next().is_some() { doubled } else { Template::split(source, "{", "}") }
    }

    /// Turns `\n` into a line break, which a shell does not do, unless it starts a LaTeX command such as `\neq`.
    pub fn unescape(typed: &str) -> String {
        const LATEX: &[&str] =
            &["ne", "neq", "neg", "not", "notin", "nu", "ni", "nmid", "nabla", "newline"];
        let mut pieces = typed.split("\\n");
        let mut text = pieces.next().unwrap_or_default().to_owned();
        for piece in pieces {
            let word = piece
                .split(|letter: char| !letter.is_ascii_alphabetic())
                .next()
                .unwrap_or_default();
            text.extend([
                if LATEX.iter().any(|command| command[1..] == *word) { "\\n" } else { "\n" },
                piece,
            ]);
        }
        text
    }

    fn split(source: &str, open: &str, close: &str) -> Template {
        let is_name = |name: &str| {
            name.starts_with(|first: char| first.is_alphabetic() || first == '_')
                && name.chars().all(|letter| {
                    letter.is_alphanumeric() || matches!(letter, '_' | ' ' | '-' | '.')
                })
        };
        let mut pieces = source.split(open);
        let mut parts: Vec<Part> =
            pieces.next().map(|text| Part::Text(text.to_owned())).into_iter().collect();
        for piece in pieces {
            match piece.split_once(close).filter(|(name, _)| is_name(name.trim())) {
                Some((name, text)) => parts
                    .extend([Part::Column(name.trim().to_owned()), Part::Text(text.to_owned())]),
                None => parts.push(Part::Text(format!("{open}{piece}"))),
            }
        }
        Template(parts)
    }

    /// The columns that it names, in order.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.0.iter().filter_map(|part| {
            if let Part::Column(name) = part { Some(name.as_str()) } else { None }
        })
    }

    /// Whether the template draws on the column with this slug.
    pub fn uses(&self, column: &str) -> bool {
        self.names().any(|name| {
            slug(name) == column
                || name.split_once('.').is_some_and(|(root, _)| slug(root) == column)
        })
    }

    /// Fills in each column with what `value` gives for its name.
    pub fn render<'v>(&self, value: impl Fn(&str) -> Cow<'v, str>) -> String {
        let mut prompt = String::new();
        for part in &self.0 {
            match part {
                Part::Text(text) => prompt += text,
                Part::Column(name) => prompt += &value(name),
            }
        }
        prompt
    }
}
