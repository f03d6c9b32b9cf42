//! Builds terminal output. All text passes through here, and so none of it can drive the terminal.

use pi_eval_suite::inert;
use unicode_width::UnicodeWidthStr;

/// The longest list that a page shows. The JSON format has all of it.
pub(super) const LISTED: usize = 20;

/// Lines for a terminal.
#[derive(Default)]
pub struct Page {
    text: String,
    gap_wanted: bool,
}

impl Page {
    /// Adds a line.
    pub fn line(&mut self, line: impl AsRef<str>) {
        if std::mem::take(&mut self.gap_wanted) && !self.text.is_empty() {
            self.text.push('\n');
        }
        self.text.push_str(inert(line.as_ref()).trim_end());
        self.text.push('\n');
    }

    /// Adds lines.
    pub fn lines(&mut self, lines: impl IntoIterator<Item = impl AsRef<str>>) {
        lines.into_iter().for_each(|line| self.line(line));
    }

    /// Leaves a blank line, if anything follows.
    pub fn gap(&mut self) {
        self.gap_wanted = true;
    }

    /// Adds rows in aligned columns.
    pub fn table(&mut self, rows: impl IntoIterator<Item = Vec<String>>) {
        let made_inert =
            |row: Vec<String>| row.iter().map(|cell| inert(cell).into_owned()).collect();
        let rows: Vec<Vec<String>> = rows.into_iter().map(made_inert).collect();
        let columns = rows.iter().map(Vec::len).max().unwrap_or(0);
        let widest = |column| {
            rows.iter().filter_map(|row| row.get(column)).map(|c: &String| c.width()).max()
        };
        let widths: Vec<_> = (0..columns).filter_map(widest).collect();
        for row in &rows {
            let padded = |(cell, width): (&String, &usize)| {
                format!("  {cell}{}", " ".repeat(width - cell.width()))
            };
            self.line(row.iter().zip(&widths).map(padded).collect::<String>());
        }
    }

    /// A titled table of the first few `items`. Nothing if there are none.
    pub fn section<T>(
        &mut self,
        title: impl AsRef<str>,
        heading: &[&str],
        items: &[T],
        row: impl Fn(&T) -> Vec<String>,
    ) {
        if items.is_empty() {
            return;
        }
        self.gap();
        self.line(title);
        let heading = (!heading.is_empty()).then(|| cells(heading));
        self.table(heading.into_iter().chain(items.iter().take(LISTED).map(row)));
        if items.len() > LISTED {
            self.line(format!("  and {} more: --format json lists them all", items.len() - LISTED));
        }
        self.gap();
    }

    /// The text.
    pub fn finish(self) -> String {
        self.text
    }
}

pub(super) fn cells(texts: &[&str]) -> Vec<String> {
    texts.iter().map(|text| (*text).to_owned()).collect()
}
