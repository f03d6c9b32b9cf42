//! A tool's `command`. It sees only the files that are part of its task's key, so no reply is reused
//! after one of them changes, and no model reads the answers through it.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Component, Path, PathBuf};
use std::process::Command;

use pi_eval_core::text::excerpt;
use pi_eval_core::{Diagnostic, Error, ToolUse};
use pi_eval_grader::Program;
use pi_eval_process::{Ending, PrivateFolder, Ran, Sandbox, View, imports_of};

use crate::digest::Digest;
use crate::trees::Trees;

const MAX_RESULT_BYTES: usize = 256 << 10;
const MOST_BYTES_SEARCHED: u64 = 1 << 20;
const SCRIPTS: [&str; 10] = ["py", "js", "mjs", "cjs", "ts", "sh", "bash", "rb", "pl", "php"];
const KEY_FILE_DEPTH: usize = 3;

#[derive(Debug)]
pub(crate) struct ToolProgram {
    program: Program,
    dir: PathBuf,
    /// What it may read, by path from `dir`.
    shown: BTreeSet<PathBuf>,
    /// Whether the task lists `inputs`, and so has said what else it may read.
    has_inputs: bool,
    /// The file of its task.
    suite: PathBuf,
    pub(crate) digest: [u8; 16],
}

impl ToolProgram {
    pub(crate) fn new(
        program: Program,
        inputs: Option<&[String]>,
        (dir, suite): (&Path, &str),
        trees: &Trees,
    ) -> Result<Self, Diagnostic> {
        let unreadable = |path: &Path, why: io::Error| {
            let message = format!("a tool needs {}: {why}", excerpt(&path.to_string_lossy()));
            Diagnostic::new(
                "tools",
                message,
                "check the path, which is relative to the task's file",
            )
        };
        let dir = dir.canonicalize().map_err(|error| unreadable(dir, error))?;
        let words = Vec::from_iter([&program.name].into_iter().chain(&program.arguments));
        let mut shown = BTreeSet::from_iter(inputs.into_iter().flatten().map(PathBuf::from));
        for word in &words {
            let is_file = !word.starts_with('/') && dir.join(word).is_file();
            let must_exist = is_script(word.as_ref()) && !word.contains([' ', '=']);
            shown.extend((is_file || must_exist).then(|| word.into()));
            shown.extend(named_in(word, &dir, true));
        }
        let modules = words.windows(2).filter(|pair| pair[0] == "-m");
        let modules = modules.filter_map(|pair| pair[1].split('.').next());
        let modules = modules.flat_map(|top| [top.into(), format!("{top}.py").into()]);
        shown.extend(modules.filter(|path: &PathBuf| dir.join(path).exists()));
        let imported = Vec::from_iter(shown.iter().flat_map(|path| imports_of(&dir.join(path))));
        shown.extend(imported.iter().map(|path| path.strip_prefix(&dir).unwrap_or(path).into()));
        let scripts = shown.iter().filter_map(|path| script(&dir.join(path)));
        let named = Vec::from_iter(scripts.flat_map(|text| named_in(&text, &dir, false)));
        let suite = Path::new(suite).canonicalize().unwrap_or_default();
        // A comment may well name the suite.
        shown.extend(named.into_iter().filter(|path| dir.join(path) != suite));

        let mut digest = Digest::default();
        words.iter().for_each(|word| digest.add("word", word));
        digest.add("limits", format!("{:?} {}", program.time, program.memory));
        for path in shown.iter().filter(|path| !path.ends_with("node_modules")) {
            let tree = trees.of_a_tool(&dir.join(path)).map_err(|error| unreadable(path, error))?;
            digest.add("file", tree.digest());
        }
        let (has_inputs, digest) = (inputs.is_some(), digest.finish());
        Ok(Self { program, dir, shown, has_inputs, suite, digest })
    }

    /// What it printed, or why it failed. The outer error is the suite's fault, and not the model's.
    pub(crate) fn run(&self, call: &ToolUse) -> Result<Result<String, String>, Error> {
        let (tool, name) = (&call.name, &self.program.name);
        let broken = |why: String| {
            let message = format!("the tool `{tool}` cannot run `{name}`: {why}");
            Error::usage(message, "check its `command`")
        };
        let (Ran { ending, output }, errors) =
            self.start(&Sandbox::find()?, call).map_err(|error| broken(error.to_string()))?;
        if ending != Ending::Exited(0)
            && let Some(hidden) = self.hidden_file(&errors)
        {
            let message = format!("the tool `{tool}` failed on {hidden:?}, which it cannot see");
            return Err(Error::usage(message, format!("give the tool inputs = [{hidden:?}]")));
        }
        Ok(match ending {
            Ending::Exited(_) if output.len() > MAX_RESULT_BYTES => {
                Err(format!("the result is over {} KiB", MAX_RESULT_BYTES >> 10))
            }
            Ending::Exited(0) => Ok(output),
            Ending::Exited(code) if output.is_empty() && errors.is_empty() => {
                Err(format!("exit status {code}"))
            }
            // The folder differs between machines, and is none of the model's business.
            Ending::Exited(_) => {
                let folder = format!("{}/", self.dir.display());
                Err(format!("{output}\n{errors}").trim().replace(&folder, ""))
            }
            Ending::Stopped(limit) => Err(format!("stopped at its limit of {limit}")),
        })
    }

    fn start(&self, sandbox: &Sandbox, call: &ToolUse) -> io::Result<(Ran, String)> {
        let (private, scratch) = (PrivateFolder::with(&[])?, PrivateFolder::with(&[])?);
        let mut view = View::system();
        if self.dir.parent().is_some() && sandbox.moves_folders() {
            view.stand_in(scratch.path(), &self.dir);
        }
        for path in self.shown.iter().map(|path| self.dir.join(path)) {
            view.read(&path);
            view.keep_key_files_secret(&path, KEY_FILE_DEPTH);
        }
        view.keep_secret(&self.suite);
        let mut command = Command::new(&self.program.name);
        command
            .args(&self.program.arguments)
            .current_dir(&self.dir)
            .env("PI_EVAL_TOOL", &call.name);
        let (input, limits) = (format!("{}\n", call.arguments), super::limits(&self.program));
        sandbox.run_apart(&command, view, private.path(), &input, limits)
    }

    /// A file beside the suite that these errors name, and that the sandbox kept from the tool.
    fn hidden_file(&self, errors: &str) -> Option<PathBuf> {
        let errors = errors.replace(&format!("{}/", self.dir.display()), "");
        let is_hidden = |path: &PathBuf| {
            !self.shown.iter().any(|shown| path.starts_with(shown) || shown.starts_with(path))
                && self.dir.join(path) != self.suite
        };
        let is_open = !self.has_inputs && !Sandbox::is_opted_out();
        named_in(&errors, &self.dir, false).into_iter().find(is_hidden).filter(|_| is_open)
    }
}

fn is_script(path: &Path) -> bool {
    path.extension().is_some_and(|ending| SCRIPTS.iter().any(|known| ending == *known))
}

fn script(path: &Path) -> Option<String> {
    let (file, mut bytes) = (File::open(Some(path).filter(|it| it.is_file())?).ok()?, Vec::new());
    let mut file = file.take(2);
    file.read_to_end(&mut bytes).ok().filter(|_| is_script(path) || bytes == b"#!")?;
    file.set_limit(MOST_BYTES_SEARCHED);
    file.read_to_end(&mut bytes).ok()?;
    Some(String::from_utf8_lossy(&bytes).into_owned())
}

/// The files and folders below `dir` that a text names, less hidden ones. A word with no dot or
/// slash counts only in quotes, or in a command line.
fn named_in(text: &str, dir: &Path, is_command: bool) -> BTreeSet<PathBuf> {
    let is_in_a_name = |c: char| c.is_alphanumeric() || "_-./".contains(c);
    let is_quote = |c: char| "\"'`".contains(c);
    let (mut words, mut is_after_quote) = (BTreeSet::new(), false);
    for piece in text.split_inclusive(|c| !is_in_a_name(c)) {
        let word = piece.trim_end_matches(|c| !is_in_a_name(c));
        if is_command || word.contains(['.', '/']) || is_after_quote && piece.ends_with(is_quote) {
            words.insert(word.trim_start_matches("./"));
        }
        is_after_quote = piece.ends_with(is_quote);
    }
    let is_plain =
        |part| matches!(part, Component::Normal(it) if !it.to_string_lossy().starts_with('.'));
    let paths = words.into_iter().filter(|word| !word.is_empty()).map(Path::new);
    let paths = paths.filter(|path| path.components().all(is_plain) && dir.join(path).exists());
    paths.map(|path| path.components().collect()).collect()
}
