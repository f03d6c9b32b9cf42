//! Annotations for GitHub Actions.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use pi_eval_core::{Diagnostic, Severity};

use crate::page::{Block, Page};
use crate::text::faults;
use crate::{Content, Report, Status, inert};

pub(crate) fn write(report: &impl Report, out: &mut impl Write) -> io::Result<()> {
    match report.content() {
        Content::Validation(report) if !report.problems.is_empty() => {
            report.problems.iter().try_for_each(|found| problem(found, out))
        }
        Content::Failure(failure) if failure.problems.len() + failure.refusals.len() > 0 => {
            failure.problems.iter().try_for_each(|found| problem(found, out))?;
            failure.refusals.iter().map(faults::refusal).try_for_each(|(title, message)| {
                annotate("error", &[("title", title)], &message, out)
            })
        }
        content => {
            let level = if report.status() == Status::Done { "notice" } else { "error" };
            let is_failure = matches!(content, Content::Failure(_));
            let message = if is_failure { report.text() } else { opening(&report.page()) };
            annotate(level, &[("title", "pi-eval".to_owned())], &message, out)
        }
    }
}

/// The lines before the first gap or table, or else the headline.
fn opening(page: &Page) -> String {
    let lines = Vec::from_iter(page.blocks.iter().map_while(|block| match block {
        Block::Line(line) | Block::Headline(_, line) => Some(line.as_str()),
        _ => None,
    }));
    if lines.is_empty() { page.gist().to_owned() } else { lines.join("\n") }
}

fn problem(problem: &Diagnostic, out: &mut impl Write) -> io::Result<()> {
    let level = if problem.severity == Severity::Warning { "warning" } else { "error" };
    let (title, message) = faults::problem(problem);
    let file = problem.file.as_deref().unwrap_or_default();
    let file = in_repository(file).unwrap_or_else(|| file.to_owned());
    let mut properties = vec![("file", file)];
    properties.extend(problem.line.map(|line| ("line", line.to_string())));
    properties.push(("title", title));
    annotate(level, &properties, &message, out)
}

/// GitHub needs a path from the repository's root, wherever the command ran.
fn in_repository(file: &str) -> Option<String> {
    let root = PathBuf::from(std::env::var_os("GITHUB_WORKSPACE")?).canonicalize().ok()?;
    let file = Path::new(file).canonicalize().ok()?;
    let parts = file.strip_prefix(root).ok()?.iter().map(|part| part.to_string_lossy());
    Some(Vec::from_iter(parts).join("/"))
}

fn annotate(
    level: &str,
    properties: &[(&str, String)],
    message: &str,
    out: &mut impl Write,
) -> io::Result<()> {
    let data = |text: &str| inert::line(text).replace('%', "%25");
    let property = |(name, value): &(&str, String)| {
        format!("{name}={}", data(value).replace(':', "%3A").replace(',', "%2C"))
    };
    let properties = Vec::from_iter(properties.iter().map(property)).join(",");
    writeln!(
        out,
        "::{level} {properties}::{}",
        Vec::from_iter(message.lines().map(data)).join("%0A")
    )
}
