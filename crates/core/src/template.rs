//! Text with placeholders.

use std::borrow::Cow;

use crate::text::slug;

const SINGLE: [&str; 2] = ["{", "}"];
const DOUBLE: [&str; 2] = ["{{", "}}"];

/// Text with `{column}` in it or, where braces are needed as text, `{{column}}`.
#[derive(Clone, Debug)]
pub struct Template(Vec<Part>);

#[derive(Clone, Debug)]
enum Part {
    Text(String),
    /// A column as typed. `a.b` is also the key `b` inside the column `a`.
    Column(String),
}

/// A name in braces, which may be meant as a placeholder.
#[derive(Clone, Copy, Debug)]
pub struct Placeholder<'a> {
    /// The name.
    pub name: &'a str,
    /// All the text before it.
    pub before: &'a str,
    /// Whether it has spaces inside single braces, as code has.
    pub is_loose: bool,
}

impl Template {
    /// Any text is a template, though it may name no column.
    pub fn parse(source: &str) -> Template {
        let doubled = Template::scan(source, &[DOUBLE], |_| true);
        if doubled.names().next().is_some() {
            doubled
        } else {
            Template::scan(source, &[SINGLE], |_| true)
        }
    }

    /// Text in which both spellings may stand, and in which only what is `accepted` is filled in.
    pub fn parse_where(source: &str, accepted: impl Fn(Placeholder) -> bool) -> Template {
        Template::scan(source, &[DOUBLE, SINGLE], accepted)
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

    /// The last of the `spellings` must open with the start of all the others.
    fn scan(
        source: &str,
        spellings: &[[&str; 2]],
        accepted: impl Fn(Placeholder) -> bool,
    ) -> Template {
        let opening = spellings.last().map_or("{", |[open, _]| open);
        let (mut parts, mut text_from, mut from) = (Vec::new(), 0, 0);
        while let Some(start) = source[from..].find(opening).map(|at| from + at) {
            let read = |[open, close]: &[&str; 2]| {
                let inside = source[start..].strip_prefix(open)?;
                let (typed, after) = inside.split_at(inside.find(['{', '}'])?);
                let (name, end) = (typed.trim(), source.len() - after.strip_prefix(close)?.len());
                let is_loose = *open == SINGLE[0] && name != typed;
                let found = Placeholder { name, before: &source[..start], is_loose };
                (is_name(name) && accepted(found)).then_some((name, end))
            };
            from = start + opening.len();
            if let Some((name, end)) = spellings.iter().find_map(read) {
                parts.push(Part::Text(source[text_from..start].to_owned()));
                parts.push(Part::Column(name.to_owned()));
                (text_from, from) = (end, end);
            }
        }
        parts.push(Part::Text(source[text_from..].to_owned()));
        Template(parts)
    }

    /// The column that is all of it, if one is.
    pub fn sole_name(&self) -> Option<&str> {
        match &self.0[..] {
            [Part::Text(a), Part::Column(name), Part::Text(b)] if a.is_empty() && b.is_empty() => {
                Some(name)
            }
            _ => None,
        }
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

fn is_name(name: &str) -> bool {
    name.starts_with(|first: char| first.is_alphabetic() || first == '_')
        && name.chars().all(|it| it.is_alphanumeric() || matches!(it, '_' | ' ' | '-' | '.'))
}
