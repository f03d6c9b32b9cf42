//! A page as Markdown that fits a pull-request comment.

use crate::page::{Block, Page, Table, first_lines};
use crate::words::clip;

/// GitHub takes 65,536 characters in a comment. This leaves room for a few lines of the user's own.
const MOST_BYTES: usize = 60_000;
const LONGEST_LINE: usize = 1000;
const CUT: &str = "\nThe rest does not fit a comment: --format json has it all.\n";
/// A zero-width space. Mentions and links are found after backslashes are gone, so only this stops them.
const BREAK: &str = "&#8203;";

/// Lists give up their rows before any line is lost, since the lines hold the warnings.
pub(crate) fn render(page: &Page) -> String {
    let mut text = String::new();
    for rows in [usize::MAX, 10, 3] {
        text = with_rows(page, rows);
        if text.len() <= MOST_BYTES || page.is_document {
            return text;
        }
    }
    // Some pages end with their summary.
    let end = format!("\n**{}**  {CUT}", line(page.gist().trim_start()));
    let room = text.floor_char_boundary(MOST_BYTES - end.len());
    text.truncate(text[..room].rfind('\n').map_or(0, |end| end + 1));
    text + &end
}

fn with_rows(page: &Page, rows: usize) -> String {
    let mut parts: Vec<String> = Vec::new();
    let mut in_paragraph = false;
    for block in &page.blocks {
        let (part, is_line) = match block {
            Block::Line(text) if !text.is_empty() => (line(text), true),
            Block::Headline(_, text) => (format!("**{}**", line(text.trim_start())), true),
            Block::Title(text) => (format!("#### {}", line(text)), false),
            Block::Quote(lines) => (quote(lines), false),
            Block::Diff(diff) => {
                let lines =
                    first_lines(diff).into_iter().map(|(_, text)| format!("> {}", line(&text)));
                (Vec::from_iter(lines).join("  \n"), false)
            }
            Block::Table(table) => (self::table(table, rows), false),
            Block::Line(_) | Block::Gap => {
                in_paragraph = false;
                continue;
            }
        };
        match parts.last_mut().filter(|_| in_paragraph && is_line) {
            Some(paragraph) => paragraph.extend(["  \n", &part]),
            None => parts.push(part),
        }
        in_paragraph = is_line;
    }
    parts.join("\n\n") + "\n"
}

fn table(table: &Table, rows: usize) -> String {
    let (columns, rows) = (table.columns(), table.left_out.map_or(usize::MAX, |_| rows));
    let row = |cells: &Vec<String>| {
        let cell = |column| cells.get(column).map(|text: &String| escape(text)).unwrap_or_default();
        format!("| {} |", Vec::from_iter((0..columns).map(cell)).join(" | "))
    };
    let mut lines = vec![row(&table.heading), "|---".repeat(columns) + "|"];
    lines.extend(table.rows.iter().take(rows).map(row));
    lines.extend(table.rest(rows).map(|rest| format!("\n{}", line(&rest))));
    lines.join("\n")
}

fn quote(lines: &[String]) -> String {
    let paragraphs = lines.split(String::is_empty).filter(|lines| !lines.is_empty());
    let paragraph = |lines: &[String]| {
        let lines = lines.iter().map(|line| format!("> {}", escaped_line(line, escape_whole)));
        Vec::from_iter(lines).join("  \n")
    };
    Vec::from_iter(paragraphs.map(paragraph)).join("\n>\n")
}

fn line(text: &str) -> String {
    escaped_line(text, escape)
}

/// Also keeps the start of a line from making a list, a heading, code or one of GitLab's quick actions.
fn escaped_line(text: &str, escape: fn(&str) -> String) -> String {
    let words = text.trim_start();
    let indent = if words.len() < text.len() { "&nbsp;&nbsp;" } else { "" };
    let mut words = escape(words);
    let after_digits = words.trim_start_matches(|letter: char| letter.is_ascii_digit());
    let numbered = matches!(after_digits.split(' ').next(), Some("." | ")"));
    if numbered || words.starts_with(['-', '+', '=', '/']) {
        words.insert(words.len() - after_digits.len(), '\\');
    }
    indent.to_owned() + &words
}

fn escape(text: &str) -> String {
    escape_whole(&if text.len() > LONGEST_LINE { clip(text, LONGEST_LINE) } else { text.into() })
}

fn escape_whole(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for (at, letter) in text.char_indices() {
        let (before, after) = (&text[..at], &text[at + letter.len_utf8()..]);
        let in_word =
            || before.ends_with(char::is_alphanumeric) && after.starts_with(char::is_alphanumeric);
        let before_digit = after.starts_with(|next: char| next.is_ascii_digit());
        let ends_word = after.is_empty() || after.starts_with(' ');
        let follows = |word: &str| {
            let start = at.checked_sub(word.len()).and_then(|start| before.get(start..));
            start.is_some_and(|start| start.eq_ignore_ascii_case(word))
        };
        match letter {
            '<' => escaped += "&lt;",
            '>' => escaped += "&gt;",
            '&' => escaped += "&amp;",
            '.' if follows("www") => escaped.extend([BREAK, "."]),
            '_' if in_word() => escaped.push(letter),
            '$' if before_digit => escaped.push(letter),
            '\\' | '`' | '*' | '_' | '[' | ']' | '|' | '~' | '#' | '$' => {
                escaped.extend(['\\', letter])
            }
            _ => escaped.push(letter),
        }
        let starts_a_link = match letter {
            '@' => true,
            '#' | '!' => before_digit,
            ':' => !ends_word && !before_digit,
            '-' => before_digit && follows("gh"),
            _ => false,
        };
        if starts_a_link {
            escaped += BREAK;
        }
    }
    escaped
}
