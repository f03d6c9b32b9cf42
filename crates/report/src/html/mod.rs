//! The HTML format: one file that loads nothing.

mod body;
mod charts;
mod groups;
mod marks;
mod sections;
mod tasks;

use std::io::{self, Write};

use askama::Template;
use base64::prelude::{BASE64_STANDARD, Engine};
use sha2::{Digest, Sha256};

use self::body::{Body, Part};
use crate::page::{Block, Change, Page, Table, Tone};
use crate::{Content, Report, inert};

const STYLE: &str =
    concat!(include_str!("../../templates/page.css"), include_str!("../../templates/tasks.css"));
const SCRIPT: &str =
    concat!(include_str!("../../templates/task.js"), include_str!("../../templates/list.js"));

#[derive(Template)]
#[template(path = "report.html")]
struct Document {
    body: Body,
    style: Inline,
    script: Inline,
}

/// A style or script, with the hash by which the page's policy admits it and nothing else.
struct Inline {
    source: String,
    hash: String,
}

impl Inline {
    fn new(source: &str) -> Self {
        // A browser hashes what it parsed, which has no carriage returns.
        let source = source.replace('\r', "");
        Self { hash: BASE64_STANDARD.encode(Sha256::digest(&source)), source }
    }
}

#[derive(Template)]
#[template(path = "blocks.html")]
struct Blocks<'a>(&'a [Block]);

impl Page {
    fn html(&self) -> Blocks<'_> {
        Blocks(&self.blocks)
    }
}

impl Table {
    /// Says at which width its rows must be laid out as a list.
    fn class(&self) -> &'static str {
        match self.columns() {
            ..3 => "",
            3..12 => "wide",
            _ => "widest",
        }
    }

    /// Only a word that is too long for a column may be broken, so that no figure is.
    fn wrapping(cell: &str) -> &'static str {
        match cell.split(' ').map(str::len).max() {
            Some(17..) => r#" class="long""#,
            _ if cell.contains('-') && !cell.contains(' ') => r#" class="word""#,
            _ => "",
        }
    }
}

impl Change {
    fn class(&self) -> &'static str {
        match self {
            Self::Kept => "kept",
            Self::Removed => "removed",
            Self::Added => "added",
            Self::Skipped => "quiet",
        }
    }
}

impl Tone {
    fn class(&self) -> &'static str {
        match self {
            Self::Plain => "plain",
            Self::Good => "good",
            Self::Bad => "bad",
            Self::Open => "open",
        }
    }
}

pub(crate) fn write(report: &impl Report, out: &mut impl Write) -> io::Result<()> {
    let body = match report.content() {
        Content::Comparison(report) => sections::comparison(report)?,
        Content::Run(report) => sections::run(report)?,
        Content::History(report) => sections::history(report),
        _ => report.article().map_or_else(|| sections::plain(report.page()), sections::article),
    };
    Document { body, style: Inline::new(STYLE), script: Inline::new(SCRIPT) }.write_into(out)?;
    out.write_all(b"\n")
}
