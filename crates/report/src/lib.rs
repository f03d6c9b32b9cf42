//! The results of pi-eval as data, and the formats that they are written in.

#![warn(missing_docs)]

mod article;
mod csv;
mod format;
mod github;
mod html;
mod inert;
mod json;
mod junit;
mod model;
mod page;
mod text;

use std::io::{self, Write};

pub use article::{Article, Section, Shares};
pub use format::{Depth, Format};
pub use model::*;
pub use page::{Page, Tone};
pub use pi_eval_core::Status;
pub use text::replies::steps;
pub use text::words;

/// What [`SuiteSummary::scored_by`] is for scores that came from no log.
pub const CALLERS_OWN: &str = "the caller";

/// The result of a command.
pub trait Report: serde::Serialize {
    /// The result as lines and tables.
    fn page(&self) -> Page;

    /// The result for a terminal. Text from users and models is made inert.
    fn text(&self) -> String {
        self.page().finish()
    }

    /// What the result means for the exit code.
    fn status(&self) -> Status {
        Status::Done
    }

    /// What it holds that some formats show in more detail than its page.
    fn content(&self) -> Content<'_> {
        Content::Page
    }

    /// Its HTML page, if it lays that out itself.
    fn article(&self) -> Option<Article> {
        None
    }

    /// Writes the result in a format. What it holds of each task depends on the [`Depth`] that it
    /// was made with: see [`Format::depth`].
    fn write(&self, format: Format, out: &mut impl Write) -> io::Result<()>
    where
        Self: Sized,
    {
        match format {
            Format::Text => out.write_all(self.text().as_bytes()),
            Format::Json => json::write(self, out),
            Format::Markdown => out.write_all(self.page().markdown().as_bytes()),
            Format::Junit => junit::write(self, out),
            Format::Html => html::write(self, out),
            Format::Csv => csv::write(self.content(), out),
            // A result with no replies, such as a failure, gives no line.
            Format::Jsonl => self.content().lines().map_or(Ok(()), |lines| lines.write(out)),
            Format::Github => github::write(self, out),
        }
    }
}

/// The kinds of result that have more to show than a page.
#[derive(Debug, Clone, Copy)]
pub enum Content<'a> {
    /// The page has it all.
    Page,
    /// Configs against each other.
    Comparison(&'a CompareReport),
    /// One config's grades.
    Run(&'a RunReport),
    /// Runs over time.
    History(&'a HistoryReport),
    /// Stored replies.
    Replies(&'a ShownReplies),
    /// A suite's problems.
    Validation(&'a ValidateReport),
    /// Why there is no result.
    Failure(&'a Failure),
}

impl<'a> Content<'a> {
    fn lines(self) -> Option<&'a Lines> {
        match self {
            Self::Comparison(report) => report.lines.as_ref(),
            Self::Run(report) => report.lines.as_ref(),
            Self::Replies(shown) => shown.lines.as_ref(),
            _ => None,
        }
    }
}
