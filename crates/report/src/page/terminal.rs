//! A page as text.

use anstyle::{AnsiColor, Style};
use unicode_width::UnicodeWidthStr;

use crate::page::{Block, Change, Page, Table, Tone, first_lines};

const BOLD: Style = Style::new().bold();
const PLAIN: Style = Style::new();

pub(crate) fn render(page: &Page, coloured: bool) -> String {
    let mut text = String::new();
    let mut add = |style: Style, line: &str| {
        let style = if coloured { style } else { PLAIN };
        text += &format!("{style}{line}{style:#}\n");
    };
    for block in &page.blocks {
        match block {
            Block::Gap => add(PLAIN, ""),
            Block::Line(line) => add(PLAIN, line),
            Block::Headline(tone, line) => add(style(*tone), line),
            Block::Title(title) => add(BOLD, title),
            Block::Quote(lines) => {
                lines.iter().for_each(|line| add(PLAIN, format!("  | {line}").trim_end()));
            }
            Block::Diff(diff) => {
                for (change, line) in first_lines(diff) {
                    let style = match change {
                        Change::Removed => AnsiColor::Red.on_default(),
                        Change::Added => AnsiColor::Green.on_default(),
                        Change::Kept | Change::Skipped => PLAIN.dimmed(),
                    };
                    add(style, format!("  | {line}").trim_end());
                }
            }
            Block::Table(table) => {
                let widths = widths(table);
                if !table.heading.is_empty() {
                    add(PLAIN.dimmed(), &aligned(&table.heading, &widths));
                }
                table.rows.iter().for_each(|row| add(PLAIN, &aligned(row, &widths)));
                if let Some(rest) = table.rest(table.rows.len()) {
                    add(PLAIN.dimmed(), &format!("  {rest}"));
                }
            }
        }
    }
    text
}

fn style(tone: Tone) -> Style {
    match tone {
        Tone::Plain => BOLD,
        Tone::Good => AnsiColor::Green.on_default().bold(),
        Tone::Bad => AnsiColor::Red.on_default().bold(),
        Tone::Open => AnsiColor::Yellow.on_default().bold(),
    }
}

fn widths(table: &Table) -> Vec<usize> {
    let rows = || table.rows.iter().chain([&table.heading]);
    let widest = |column: usize| rows().filter_map(|row| Some(row.get(column)?.width())).max();
    (0..table.columns()).filter_map(widest).collect()
}

fn aligned(row: &[String], widths: &[usize]) -> String {
    let padded =
        |(cell, width): (&String, &usize)| format!("  {cell}{}", " ".repeat(width - cell.width()));
    row.iter().zip(widths).map(padded).collect::<String>().trim_end().to_owned()
}
