//! Results go to standard output and to files, and all else to standard error.

use std::io::{self, BufWriter, Write};

use anstream::stream::{AsLockedWrite, RawStream};
use anstream::{AutoStream, ColorChoice};
use pi_eval::Error;
use pi_eval::report::{Depth, Failure, Format, Page, Report, Status};
use pi_eval_core::secrets::{Scope, redact};

use crate::target::{self, Target};

const BUFFER_BYTES: usize = 1 << 16;

pub struct Output {
    format: Format,
    files: Vec<Target>,
}

impl Output {
    /// Checks the formats and the files before any work is done. If one is at fault, the rest
    /// still get the failure.
    pub fn open(format: Format, files: Vec<Target>, offered: &[Format]) -> (Self, Option<Error>) {
        let offer = |format: Format| match offered.contains(&format) {
            true => Ok(format),
            false => Err(Error::usage(
                format!("this command has no {} format", format.name()),
                format!("use {}", Vec::from_iter(offered.iter().map(|it| it.name())).join(", ")),
            )),
        };
        let mut fault = target::check_all_seen(&files).err();
        let mut note = |error| fault = fault.take().or(Some(error));
        let format = offer(format).map_err(&mut note).unwrap_or_default();
        let usable = |file: &Target| {
            offer(file.format).and_then(|_| file.prepare()).map_err(&mut note).is_ok()
        };
        let files = files.into_iter().filter(usable).collect();
        (Self { format, files }, fault)
    }

    /// What a result must keep for the formats that were asked for.
    pub fn depth(&self) -> Depth {
        self.files.iter().map(|file| file.format.depth()).fold(self.format.depth(), Depth::and)
    }

    /// Prints a result, and writes its files.
    pub fn print(&self, report: &impl Report) -> Status {
        let saved = self.save(report);
        let printed = match self.format {
            Format::Text => show(&report.page(), io::stdout()),
            format => write(report, format, io::stdout().lock()),
        };
        conclude(saved && was_written("the result", printed), report.status())
    }

    /// Prints a result whose text is a file to copy, and so is never styled.
    pub fn print_file(&self, report: &impl Report) -> Status {
        match self.format {
            Format::Text => conclude(self.save(report), print_bytes(report.text().as_bytes())),
            _ => self.print(report),
        }
    }

    pub fn fail(&self, error: Error) -> Status {
        self.report_failure(&error.into())
    }

    fn report_failure(&self, failure: &Failure) -> Status {
        tell_page(&failure.page());
        match self.format {
            Format::Text => conclude(self.save(failure), failure.status),
            _ => self.print(failure),
        }
    }

    /// Tries every file, and returns whether all were written.
    fn save(&self, report: &impl Report) -> bool {
        let failed = self.files.iter().filter(|Target { format, path }| {
            let result = std::fs::File::create(path).and_then(|file| write(report, *format, file));
            !was_written(&path.display().to_string(), result)
        });
        failed.count() == 0
    }
}

fn conclude(written: bool, status: Status) -> Status {
    if written { status } else { Status::BadInput }
}

/// Prints what is no report, such as a script.
pub fn print_bytes(bytes: &[u8]) -> Status {
    conclude(was_written("the result", io::stdout().write_all(bytes)), Status::Done)
}

/// A closed pipe is no fault and leaves the status as it is, so a failed gate stays failed.
fn was_written(what: &str, result: io::Result<()>) -> bool {
    let fault = result.err().filter(|error| error.kind() != io::ErrorKind::BrokenPipe);
    fault.map(|error| tell(&format!("error: cannot write {what}: {error}"))).is_none()
}

fn write(report: &impl Report, format: Format, to: impl Write) -> io::Result<()> {
    let mut out = BufWriter::with_capacity(BUFFER_BYTES, to);
    report.write(format, &mut out)?;
    out.flush()
}

/// Colour follows the terminal, `NO_COLOR` and `CLICOLOR_FORCE`.
fn show(page: &Page, mut to: impl RawStream + AsLockedWrite) -> io::Result<()> {
    match AutoStream::choice(&to) {
        ColorChoice::Never => to.write_all(page.plain().as_bytes()),
        choice => AutoStream::new(to, choice).write_all(page.coloured().as_bytes()),
    }
}

/// Prints help, the version, or what is wrong with the arguments.
pub fn usage(error: &clap::Error) -> Status {
    if !error.use_stderr() {
        let _ = error.print();
        return Status::Done;
    }
    // The arguments did not parse, but a job that asked for a format or a file still needs it.
    let format = target::values_of("--format", None).find_map(|name| Format::named(&name));
    let files = target::as_typed().filter_map(|file| file.parse().ok());
    let (output, _) = Output::open(format.unwrap_or_default(), files.collect(), &Format::ALL);
    let error = redact(error.render().to_string().trim_end(), Scope::Document).into_owned();
    let failure = Failure { status: Status::BadInput, error, problems: vec![], refusals: vec![] };
    output.report_failure(&failure)
}

/// Writes a line to standard error, made inert.
pub fn tell(line: &str) {
    let mut page = Page::default();
    page.line(redact(line.trim_end(), Scope::Document));
    tell_page(&page);
}

/// If standard error is closed, there is nobody to tell.
fn tell_page(page: &Page) {
    let _ = show(page, io::stderr());
}
