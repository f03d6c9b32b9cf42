//! The HTML format: one file that loads nothing.

mod charts;
mod sections;
mod tasks;

use std::io::{self, Write};

use askama::Template;
use base64::prelude::{BASE64_STANDARD, Engine};
use sha2::{Digest, Sha256};

use self::charts::{Intervals, Scatter};
use self::tasks::Tasks;
use crate::page::{Block, Change, Page, Tone};
use crate::{Content, Report};

const STYLE: &str = include_str!("../../templates/report.css");
const SCRIPT: &str = include_str!("../../templates/report.js");

/// What is shown, in order. A part that is empty is left out.
#[derive(Default)]
struct Body {
    title: String,
    subtitle: String,
    verdicts: Vec<Verdict>,
    /// What a reader must know before acting on the verdicts.
    notices: Page,
    intervals: Option<Intervals>,
    scatter: Option<Scatter>,
    questions: Page,
    figures: Page,
    tasks: Option<Tasks>,
    categories: Page,
    evidence: Page,
}

struct Verdict {
    tone: Tone,
    claim: String,
    lines: Vec<String>,
}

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
#[template(path = "page.html")]
struct Blocks<'a>(&'a [Block]);

impl Page {
    fn html(&self) -> Blocks<'_> {
        Blocks(&self.blocks)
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
        _ => {
            let page = report.page();
            Body { title: page.gist().to_owned(), notices: page, ..Body::default() }
        }
    };
    Document { body, style: Inline::new(STYLE), script: Inline::new(SCRIPT) }.write_into(out)?;
    out.write_all(b"\n")
}
