//! `command`: the user's own program decides.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::process::ExitStatus;
use std::time::{Duration, Instant};

use process_wrap::std::CommandWrap;

use super::{Check, Reply};
use crate::grade::{Grade, GraderError, excerpt};
use crate::layout;
use crate::spec::{Spec, SpecError};

const DEFAULT_SECONDS: f64 = 30.0;
const MAX_SECONDS: f64 = 86_400.0;
const MAX_OUTPUT_BYTES: u64 = 64 << 20;
/// The program may run code that a model wrote, so it inherits only what finds tools and sets the
/// locale.
const INHERITED: &[&str] = &[
    "PATH",
    "HOME",
    "USER",
    "LANG",
    "LC_ALL",
    "LC_CTYPE",
    "TZ",
    "TMPDIR",
    "TEMP",
    "TMP",
    "VIRTUAL_ENV",
    "CONDA_PREFIX",
    "PYTHONPATH",
    "NODE_PATH",
    "JAVA_HOME",
    "GOPATH",
    "GOROOT",
    "CARGO_HOME",
    "RUSTUP_HOME",
    "LD_LIBRARY_PATH",
    "SYSTEMROOT",
    "PATHEXT",
    "COMSPEC",
    "USERPROFILE",
];

#[derive(Debug)]
pub(super) struct Command {
    program: String,
    arguments: Vec<String>,
    expected: Option<String>,
    limit: Duration,
}

impl Command {
    pub fn new(spec: &Spec) -> Result<Self, SpecError> {
        let words = match spec.list("command") {
            [line] => shlex::split(line).ok_or_else(|| {
                SpecError::new(
                    "command",
                    "`command` has an unclosed quote",
                    "write it as a list: [\"program\", \"argument\"]",
                )
            })?,
            words => words.to_vec(),
        };
        let (program, arguments) = words.split_first().ok_or_else(|| spec.missing("command"))?;
        let seconds = spec.number("timeout").map_or(DEFAULT_SECONDS, |seconds| seconds.to_f64());
        if !(seconds > 0.0 && seconds <= MAX_SECONDS) {
            let remedy = format!("give a number of seconds above 0 and at most {MAX_SECONDS}");
            return Err(SpecError::new("timeout", format!("`timeout` is {seconds}"), remedy));
        }
        let expected = spec.expected().map(str::to_owned);
        Ok(Self {
            program: program.clone(),
            arguments: arguments.to_vec(),
            expected,
            limit: Duration::from_secs_f64(seconds),
        })
    }

    /// The exit status, or `None` past a limit, and the last line of output.
    fn run(&self, text: &str, dir: &Path) -> io::Result<(Option<ExitStatus>, String)> {
        // Files, unlike pipes, cannot fill up or be held open by a grandchild.
        let (mut input, mut output) = (tempfile::tempfile()?, tempfile::tempfile()?);
        input.write_all(text.as_bytes())?;
        input.rewind()?;
        let mut code = tempfile::NamedTempFile::new()?;
        code.write_all(layout::program(text).as_bytes())?;
        let dir = std::path::absolute(dir)?;
        let program = if self.program.contains(['/', '\\']) {
            dir.join(&self.program)
        } else {
            PathBuf::from(&self.program)
        };
        let mut command = std::process::Command::new(program);
        command
            .args(&self.arguments)
            .current_dir(dir)
            .stdin(input)
            .stdout(output.try_clone()?)
            .stderr(output.try_clone()?);
        // Clearing the environment whole would make each start a fork, whose cost grows with our memory.
        for (name, _) in std::env::vars_os() {
            if !INHERITED.iter().any(|kept| name.eq_ignore_ascii_case(kept)) {
                command.env_remove(name);
            }
        }
        command
            .env("PI_EVAL_CODE", code.path())
            .envs(self.expected.iter().map(|key| ("PI_EVAL_EXPECTED", key)));
        let mut command = CommandWrap::from(command);
        #[cfg(unix)]
        command.wrap(process_wrap::std::ProcessGroup::leader());
        #[cfg(windows)]
        command.wrap(process_wrap::std::JobObject);
        let mut child = command.spawn()?;
        // In a group of its own the program misses Ctrl-C.
        #[cfg(unix)]
        let _watched = pi_eval_watchdog::Watched::new(child.id(), None);
        let status = self.wait(child.inner_mut(), &output);
        // This ends whatever the program left running. It fails when there is nothing left, which
        // is as good.
        let _ = child.start_kill();
        child.wait()?;
        Ok((status?, last_line(&mut output)?))
    }

    fn wait(
        &self,
        child: &mut dyn process_wrap::std::ChildWrapper,
        output: &File,
    ) -> io::Result<Option<ExitStatus>> {
        let started = Instant::now();
        loop {
            let status = child.try_wait()?;
            if status.is_some()
                || started.elapsed() >= self.limit
                || output.metadata()?.len() > MAX_OUTPUT_BYTES
            {
                return Ok(status);
            }
            std::thread::sleep(
                (started.elapsed() / 8)
                    .clamp(Duration::from_micros(500), Duration::from_millis(20)),
            );
        }
    }
}

fn last_line(output: &mut File) -> io::Result<String> {
    let mut end = Vec::new();
    output.seek(SeekFrom::Start(output.metadata()?.len().saturating_sub(4_096)))?;
    output.take(4_096).read_to_end(&mut end)?;
    Ok(excerpt(String::from_utf8_lossy(&end).trim_end().lines().next_back().unwrap_or_default()))
}

impl Check for Command {
    fn grade(&self, reply: &Reply<'_>) -> Result<Grade, GraderError> {
        let name = &self.program;
        let dir = reply.dir.filter(|dir| !dir.as_os_str().is_empty()).unwrap_or(Path::new("."));
        let (status, said) = self.run(reply.text, dir).map_err(|error| {
            GraderError::new(format!(
                "cannot run `{name}` in {}: {error}; check `command`",
                dir.display()
            ))
        })?;
        let said = if said.is_empty() { said } else { format!(": {said}") };
        match status.map(|status| (status.code(), status)) {
            Some((Some(0), _)) => Ok(Grade::new(true, format!("`{name}` accepts the reply{said}"))),
            Some((Some(1), _)) => {
                Ok(Grade::new(false, format!("`{name}` rejects the reply{said}")))
            }
            Some((_, status)) => Err(GraderError::new(format!(
                "`{name}` ended with {status}{said}; it must exit with 0 for a pass or 1 for a fail"
            ))),
            None => Err(GraderError::new(format!(
                "`{name}` was stopped at its limit of {} s or {} MiB of output; raise \
                 `timeout`, or have it exit with 1 when the code that it tests runs too long",
                self.limit.as_secs_f64(),
                MAX_OUTPUT_BYTES >> 20
            ))),
        }
    }

    fn runs_programs(&self) -> bool {
        true
    }
}
