//! Lists and maps that are typed into a single cell.

use pi_eval_core::Diagnostic;
use pi_eval_core::text::excerpt;
use pi_eval_grader::FieldKind;

use crate::expr::{self, Value};
use crate::format::json;
use crate::keys;
use crate::node::{Data, Node};

/// What separates the items of a list.
pub(super) const SEPARATORS: &[char] = &['|', '\n'];
const SPREADSHEET_ERRORS: &[&str] =
    &["#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!", "#SPILL!"];

/// The value of a field, from the text in its cell.
pub(super) fn structured<'n>(field: &str, cell: &'n Node) -> Result<Node<'n>, Diagnostic> {
    let Some(text) = cell.scalar() else { return Ok(cell.clone()) };
    if SPREADSHEET_ERRORS.contains(&text) {
        let message = format!("the cell for `{field}` holds the spreadsheet error {text}");
        return Err(Diagnostic::new(
            "cell",
            message,
            "fix the formula; if the text is meant, write this task in TOML or JSON",
        ));
    }
    let kind = keys::grader_field(if field == "aliases" { "allowed" } else { field })
        .map(|field| field.kind);
    match (field, kind) {
        ("messages" | "tools", _) | (_, Some(FieldKind::Graders)) => {
            json::container(text, cell.line)
        }
        ("meta", _) => Ok(json::container(text, cell.line).unwrap_or_else(|_| cell.clone())),
        ("command" | "tests", _) if !text.starts_with('[') => Ok(cell.clone()),
        // A decoy or a source may well have several lines.
        ("decoys" | "contexts", _) => list(field, text, cell.line, &['|']),
        (_, Some(FieldKind::List)) if may_be_several(text) => {
            let message =
                format!("`{field}` is `{}`, which could be one item or several", excerpt(text));
            Err(Diagnostic::new(
                "ambiguous",
                message,
                "separate items with |, or write one item as [\"a, b\"]",
            ))
        }
        (_, Some(FieldKind::List)) => list(field, text, cell.line, SEPARATORS),
        _ => Ok(cell.clone()),
    }
}

/// Whether a cell has commas or semicolons, other than in a number such as 1,000, and nothing else to split at.
fn may_be_several(text: &str) -> bool {
    let groups_digits = |after: &str| after.bytes().take_while(u8::is_ascii_digit).count() == 3;
    let is_punctuated = text.contains(';') || !text.split(',').skip(1).all(groups_digits);
    is_punctuated && !text.starts_with('[') && !text.contains(SEPARATORS)
}

/// Options as any list, or run together as in `A) ice B) fire`, where a bar may be part of one.
pub(super) fn options(text: &str, line: usize) -> Result<Node<'_>, Diagnostic> {
    let listed = list("options", text, line, SEPARATORS)?;
    let marks = [("", ")"), ("(", ")"), ("", ". ")];
    let Some((open, close)) =
        marks.into_iter().find(|(open, close)| text.starts_with(&format!("{open}A{close}")))
    else {
        return Ok(listed);
    };
    let second = format!("{open}B{close}");
    if listed.items().get(1).is_some_and(|item| item.has_scalar(&|it| it.starts_with(&second))) {
        return Ok(listed);
    }
    let (mut items, mut rest) = (Vec::new(), text);
    for letter in 'B'..='Z' {
        let Some(end) = rest.find(&format!(" {open}{letter}{close}")) else { break };
        items.push(Node::of_text(line, rest[..end].trim_end_matches([' ', ',', ';'])));
        rest = &rest[end + 1..];
    }
    items.push(Node::of_text(line, rest));
    Ok(if items.len() > 1 { Node { line, data: Data::List(items) } } else { listed })
}

/// A list in JSON, as Python prints one, or between separators.
pub(super) fn list<'n>(
    field: &str,
    text: &'n str,
    line: usize,
    separators: &[char],
) -> Result<Node<'n>, Diagnostic> {
    let is_bracketed = (text.starts_with('[') && text.ends_with(']'))
        || (field == "options" && text.starts_with('{'));
    if !is_bracketed {
        let items = text.split(separators).map(str::trim).filter(|item| !item.is_empty());
        return Ok(Node {
            line,
            data: Data::List(items.map(|item| Node::of_text(line, item)).collect()),
        });
    }
    json::container(text, line).or_else(|_| match expr::evaluate(text) {
        Ok(Value::List(items)) if items.iter().all(|item| matches!(item, Value::Text(_))) => {
            Ok(Node {
                line,
                data: Data::List(
                    items.iter().map(|item| Node::of_text(line, item.to_string())).collect(),
                ),
            })
        }
        _ => {
            let message = format!(
                "`{field}` looks like a list, but `{}` cannot be read as one",
                excerpt(text)
            );
            Err(Diagnostic::new("cell", message, "write [\"one\", \"two\"], or one | two"))
        }
    })
}
