//! Runs of the oracle that are kept in the user's cache, by all that they depend on.

use std::fs;
use std::io::Write;
use std::path::PathBuf;

use pi_eval_core::file::{cache_folder, replace_file};
use pi_eval_grader::Program;
use pi_eval_process::{Ending, Sandbox, Tree, tools_digest};

use super::Run;
use crate::digest::{Digest, hex};

const VERSION: &str = "v1";

/// The place of one run. A cache that cannot be used only makes things slower.
pub(super) struct Memory(Option<PathBuf>);

impl Memory {
    /// `tested` has the oracle's files, the variables and the set-up's stamp in it.
    pub fn of(tested: &Tree, oracle: &Tree, program: &Program) -> Self {
        let mut digest = Digest::default();
        digest.add(VERSION, tested.digest());
        digest.add("oracle", oracle.digest());
        digest.add("program", format!("{program:?}"));
        digest.add("tools", tools_digest());
        digest.add("unsandboxed", [u8::from(Sandbox::is_opted_out())]);
        Self(cache_folder("oracles").map(|folder| folder.join(hex(digest.finish()))))
    }

    pub fn recall(&self) -> Option<Run> {
        let json = fs::read(self.0.as_ref()?).ok()?;
        let (code, unfinished, output) = serde_json::from_slice(&json).ok()?;
        Some(Run { ending: Ending::Exited(code), unfinished, output })
    }

    /// A run that met a limit may only have met a busy machine, so it is not kept.
    pub fn keep(&self, run: &Run) {
        if let (Some(path), Ending::Exited(code)) = (&self.0, &run.ending) {
            let json = serde_json::json!([code, run.unfinished, run.output]).to_string();
            let _ = replace_file(path, |file| file.write_all(json.as_bytes()));
        }
    }

    pub fn forget(&self) {
        let _ = self.0.as_ref().map(fs::remove_file);
    }
}
