//! A result as lines and tables, from which text, Markdown and HTML are written.

mod diff;
pub(crate) mod markdown;
mod terminal;

pub(crate) use self::diff::{Change, DiffLine};
use crate::inert;
use pi_eval_core::Status;

/// The longest list that a page shows. The JSON format has all of it.
const LISTED: usize = 20;
/// The same for a list that misleads unless it is whole.
const LISTED_WHOLE: usize = 1000;

/// What a headline means for its reader.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Tone {
    /// It only informs.
    Plain,
    /// Something passed or was shown.
    Good,
    /// Something failed.
    Bad,
    /// Something is undecided or missing.
    Open,
}

/// Lines and tables. All text is made inert as it is added.
#[derive(Debug, Default)]
pub struct Page {
    pub(crate) blocks: Vec<Block>,
    gap_wanted: bool,
    pub(crate) is_document: bool,
}

#[derive(Debug)]
pub(crate) enum Block {
    Gap,
    Line(String),
    Headline(Tone, String),
    Title(String),
    Quote(Vec<String>),
    Table(Table),
    Diff(Vec<DiffLine>),
}

#[derive(Debug)]
pub(crate) struct Table {
    /// Empty if there is none.
    pub heading: Vec<String>,
    pub rows: Vec<Vec<String>>,
    /// For a list that may be cut short, the rows that it already lacks.
    pub left_out: Option<usize>,
}

impl Page {
    /// A page that is never cut to fit a comment.
    pub fn document() -> Self {
        Self { is_document: true, ..Self::default() }
    }

    /// Adds someone's words, whole, and set apart so that they cannot pass for the page's own.
    pub fn quote(&mut self, text: &str) {
        self.verbatim(text.trim());
    }

    /// The same, with its first indent kept. Nothing if there is no text.
    pub(crate) fn verbatim(&mut self, text: &str) {
        if !text.is_empty() {
            self.push(Block::Quote(
                text.lines().map(|line| tidy(line.replace('\t', "    "))).collect(),
            ));
        }
    }

    /// Shows how one text became another.
    pub(crate) fn diff(&mut self, old: &str, new: &str) {
        self.push(Block::Diff(diff::lines(old, new)));
    }

    /// The page as Markdown.
    pub fn markdown(&self) -> String {
        markdown::render(self)
    }

    /// Adds a line.
    pub fn line(&mut self, line: impl AsRef<str>) {
        self.push(Block::Line(tidy(line)));
    }

    /// Adds lines.
    pub fn lines(&mut self, lines: impl IntoIterator<Item = impl AsRef<str>>) {
        lines.into_iter().for_each(|line| self.line(line));
    }

    /// Adds a line that stands out.
    pub fn headline(&mut self, tone: Tone, line: impl AsRef<str>) {
        self.push(Block::Headline(tone, tidy(line)));
    }

    /// Starts a part of the page.
    pub fn title(&mut self, title: impl AsRef<str>) {
        self.gap();
        self.push(Block::Title(tidy(title)));
    }

    /// Leaves a blank line, if anything follows.
    pub fn gap(&mut self) {
        self.gap_wanted = true;
    }

    /// Adds rows in aligned columns.
    pub fn table(&mut self, rows: impl IntoIterator<Item = Vec<String>>) {
        self.headed_table(&[], rows);
    }

    /// Adds rows in aligned columns, under a heading.
    pub fn headed_table(&mut self, heading: &[&str], rows: impl IntoIterator<Item = Vec<String>>) {
        self.push_table(heading, rows, None);
    }

    /// A titled table of the first few `items`. Nothing if there are none.
    pub fn section<T>(
        &mut self,
        title: impl AsRef<str>,
        heading: &[&str],
        items: &[T],
        row: impl Fn(&T) -> Vec<String>,
    ) {
        self.list(LISTED, title, heading, items, row);
    }

    /// The same, with all of the items.
    pub fn whole_section<T>(
        &mut self,
        title: impl AsRef<str>,
        heading: &[&str],
        items: &[T],
        row: impl Fn(&T) -> Vec<String>,
    ) {
        self.list(LISTED_WHOLE, title, heading, items, row);
    }

    fn list<T>(
        &mut self,
        most: usize,
        title: impl AsRef<str>,
        heading: &[&str],
        items: &[T],
        row: impl Fn(&T) -> Vec<String>,
    ) {
        if !items.is_empty() {
            self.title(title);
            let left_out = items.len().saturating_sub(most);
            self.push_table(heading, items.iter().take(most).map(row), Some(left_out));
            self.gap();
        }
    }

    /// Adds all that another page holds.
    pub fn append(&mut self, other: Self) {
        other.blocks.into_iter().for_each(|block| self.push(block));
    }

    /// Ends the page, as plain text.
    pub fn finish(self) -> String {
        self.plain()
    }

    /// The page as plain text.
    pub fn plain(&self) -> String {
        terminal::render(self, false)
    }

    /// The page as text, with the escapes that colour it in a terminal.
    pub fn coloured(&self) -> String {
        terminal::render(self, true)
    }

    /// The first headline, or else the first line.
    pub(crate) fn gist(&self) -> &str {
        let texts = self.blocks.iter().filter_map(|block| match block {
            Block::Headline(_, text) => Some((0, text)),
            Block::Line(text) => Some((1, text)),
            _ => None,
        });
        texts.min_by_key(|(rank, _)| *rank).map_or("", |(_, text)| text)
    }

    fn push_table(
        &mut self,
        heading: &[&str],
        rows: impl IntoIterator<Item = Vec<String>>,
        left_out: Option<usize>,
    ) {
        let rows = Vec::from_iter(rows.into_iter().map(|row| row.iter().map(tidy).collect()));
        if !rows.is_empty() {
            let heading = heading.iter().map(tidy).collect();
            self.push(Block::Table(Table { heading, rows, left_out }));
        }
    }

    fn push(&mut self, block: Block) {
        if std::mem::take(&mut self.gap_wanted) && !self.blocks.is_empty() {
            self.blocks.push(Block::Gap);
        }
        self.blocks.push(block);
    }
}

impl Table {
    pub fn columns(&self) -> usize {
        self.rows.iter().map(Vec::len).fold(self.heading.len(), usize::max)
    }

    /// What to say under the first `shown` rows, if there are more.
    pub fn rest(&self, shown: usize) -> Option<String> {
        let more = self.left_out? + self.rows.len().saturating_sub(shown);
        (more > 0).then(|| format!("and {more} more: --format json lists them all"))
    }
}

/// The start of a diff, for formats that must stay short.
fn first_lines(diff: &[DiffLine]) -> Vec<(Change, String)> {
    let more = diff.len().saturating_sub(LISTED);
    let rest = (more > 0)
        .then(|| (Change::Skipped, format!("  and {more} more lines: the HTML page has them all")));
    diff.iter().take(LISTED).map(|line| (line.change, line.plain())).chain(rest).collect()
}

fn tidy(text: impl AsRef<str>) -> String {
    inert::line(text.as_ref()).trim_end().to_owned()
}

impl From<Status> for Tone {
    fn from(status: Status) -> Self {
        match status {
            Status::Done => Self::Good,
            Status::Failed | Status::BadInput | Status::Refused => Self::Bad,
            Status::Incomplete | Status::Undecided => Self::Open,
        }
    }
}
