//! Results go to standard output, and all else to standard error.

use std::io::{self, BufWriter, Write};

use pi_eval::Error;
use pi_eval::report::{Failure, Format, Report, Status};

pub struct Output {
    format: Format,
}

impl Output {
    pub fn new(format: Format) -> Self {
        Self { format }
    }

    /// Prints a result. A closed pipe leaves its status as it is, so a failed gate stays failed.
    pub fn print(&self, report: &impl Report) -> Status {
        let mut out = BufWriter::with_capacity(1 << 16, io::stdout().lock());
        match report.write(self.format, &mut out).and_then(|()| out.flush()) {
            Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
                tell(&format!("error: cannot write the result: {error}\n"));
                Status::BadInput
            }
            _ => report.status(),
        }
    }

    pub fn fail(&self, error: Error) -> Status {
        self.report_failure(&error.into())
    }

    fn report_failure(&self, failure: &Failure) -> Status {
        tell(&failure.text());
        if self.format == Format::Text { failure.status } else { self.print(failure) }
    }
}

/// Prints help, the version, or what is wrong with the arguments.
pub fn usage(error: &clap::Error) -> Status {
    if !error.use_stderr() {
        let _ = error.print();
        return Status::Done;
    }
    // The arguments did not parse, but a script that asked for JSON still needs it.
    let words = Vec::from_iter(std::env::args_os().map(|word| word.to_string_lossy().into_owned()));
    let json = words.join("=").contains("=--format=json");
    let error = error.render().to_string().trim_end().to_owned();
    let failure = Failure { status: Status::BadInput, error, problems: vec![], refusals: vec![] };
    Output::new(if json { Format::Json } else { Format::Text }).report_failure(&failure)
}

/// Writes to standard error. If that is closed, there is nobody to tell.
pub fn tell(text: &str) {
    let _ = io::stderr().write_all(text.as_bytes());
}
