//! Lets a reviewer read the repository. The tools run in this process, and can only read.

mod files;
mod tools;

use std::sync::{Mutex, MutexGuard, PoisonError};

use pi_eval_core::text::clip;
use pi_eval_core::{Error, ToolUse};
use pi_eval_runner::Toolbox;
use pi_eval_runner::backend::BoxFuture;

pub(crate) use self::files::{Files, is_prose};
pub(crate) use self::tools::offered;
use crate::secrets::redact;

/// The most calls of a tool for one verdict.
pub(crate) const MOST_READS: u32 = 30;
const MOST_BYTES: usize = 200_000;
const ENOUGH: &str = "you have read all that you may: use no more tools, and give your verdict now";

/// What one reviewer reads on its way to one verdict.
pub(crate) struct Reading<'a> {
    files: &'a Files,
    log: Mutex<Log>,
}

#[derive(Default)]
struct Log {
    calls: u32,
    /// Each call that had a result, with that result.
    read: String,
    /// Every answer since [`Reading::take_told`].
    told: String,
}

impl<'a> Reading<'a> {
    pub fn of(files: &'a Files) -> Self {
        Self { files, log: Mutex::default() }
    }

    /// What the tools have answered since this was last asked.
    pub fn take_told(&self) -> String {
        std::mem::take(&mut self.log().told)
    }

    /// All that was read; empty if nothing was.
    pub fn finish(self) -> String {
        std::mem::take(&mut self.log().read)
    }

    fn log(&self) -> MutexGuard<'_, Log> {
        self.log.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn answer(&self, call: &ToolUse) -> Result<String, String> {
        let mut log = self.log();
        log.calls += 1;
        let result = match log.calls > MOST_READS || log.read.len() >= MOST_BYTES {
            true => Err(ENOUGH.to_owned()),
            false => tools::run(self.files, call),
        };
        let (Ok(text) | Err(text)) = &result;
        let arguments = clip(&redact(&call.arguments.to_string()), 400);
        let entry = format!("> {} {arguments}\n{}\n\n", call.name, text.trim_end());
        log.told += &entry;
        log.read += if result.is_ok() { &entry } else { "" };
        result
    }
}

impl Toolbox for Reading<'_> {
    fn run<'a>(
        &'a self,
        call: &'a ToolUse,
    ) -> BoxFuture<'a, Result<Result<String, String>, Error>> {
        Box::pin(async { Ok(self.answer(call)) })
    }
}
