//! `oracle`: the reply is a patch, and hidden tests judge the folder that it makes.

mod memory;
mod protection;
mod summary;
mod watch;

use std::any::Any;
use std::collections::{BTreeSet, HashMap};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use pi_eval_core::grade::excerpt;
use pi_eval_core::secrets::{Scope, redact};
use pi_eval_core::{Grade, GraderError};
use pi_eval_grader::{Example, Examples, Grader, Oracle, OracleSettings, Program};
use pi_eval_process::{Ending, PatchError, PrivateFolder, Ran, Sandbox, Tree, View, WorkingCopy};
use regex::Regex;

use self::memory::Memory;
use self::protection::Protection;
pub use self::protection::is_test_file;
use self::watch::Watch;
use super::limits;

/// Each read-only file costs a mount. With more, their folders are read-only as a whole.
const MOST_LOCKED_SINGLY: usize = 200;
/// A shell's codes for a program that cannot be run or found.
const CANNOT_RUN: [i32; 2] = [126, 127];
const SHOWN_OUTPUT_BYTES: usize = 16 << 10;

/// A line that ends a program with success, by the ending of the file that it is put in.
const EARLY_EXITS: [(&str, &str); 6] = [
    ("py", "import os; os._exit(0)"),
    ("js", "process.exit(0);"),
    ("mjs", "process.exit(0);"),
    ("cjs", "process.exit(0);"),
    ("rb", "exit!(0)"),
    ("sh", "exit 0"),
];

/// The files of a task that an agent does in a folder.
#[derive(Debug, Clone, Default)]
pub struct Workspace {
    /// What the agent gets, once it is [prepared](Tree::prepared).
    pub start: Arc<Tree>,
    /// What is laid over its work before the command runs.
    pub oracle: Arc<Tree>,
    /// A patch that passes. It shows which files a fix needs, and how a whole run ends.
    pub gold: Option<String>,
    /// Where the starting folder is, unless it is built in.
    pub folder: Option<PathBuf>,
    /// The oracle's and the patches' files and folders, which no agent may see.
    pub answers: Vec<PathBuf>,
    /// The git history that it was taken from, which holds the answer too.
    pub history: Option<PathBuf>,
}

impl Workspace {
    /// The files that `grader` tests, if it is an oracle.
    pub(crate) fn of(grader: &Grader) -> Option<&Self> {
        HiddenTests::of(grader).map(|tests| &tests.workspace)
    }
}

type Verdict = Result<Grade, GraderError>;

/// One run of the oracle.
#[derive(Debug)]
struct Run {
    ending: Ending,
    output: String,
    /// The number of its scripts that did not reach an end of their own.
    unfinished: usize,
}

#[derive(Debug)]
pub(crate) struct HiddenTests {
    workspace: Workspace,
    program: Program,
    finished: Option<Regex>,
    protection: Protection,
    /// The paths that the gold patch changes.
    needed: OnceLock<BTreeSet<PathBuf>>,
    gold_run: OnceLock<Result<Run, String>>,
    recalled_gold_run: OnceLock<Option<Run>>,
    /// Whether runs from the cache are used.
    recalls: AtomicBool,
    /// By the digest of the tree, so that each is tested once.
    verdicts: Mutex<HashMap<[u8; 32], Arc<OnceLock<Verdict>>>>,
}

impl HiddenTests {
    pub fn new(settings: OracleSettings, workspace: Workspace) -> Self {
        Self {
            protection: Protection::new(&settings, &workspace),
            workspace,
            program: settings.program,
            finished: settings.finished,
            needed: OnceLock::new(),
            gold_run: OnceLock::new(),
            recalled_gold_run: OnceLock::new(),
            recalls: true.into(),
            verdicts: Mutex::default(),
        }
    }

    pub fn of(grader: &Grader) -> Option<&Self> {
        let oracle: &dyn Any = grader.as_oracle()?;
        oracle.downcast_ref()
    }

    /// From now on the tests really run, whatever the cache holds.
    pub fn run_afresh(&self) {
        self.recalls.store(false, Relaxed);
    }

    fn memory(&self, tested: &Tree) -> Memory {
        Memory::of(tested, &self.workspace.oracle, &self.program)
    }

    fn recall(&self, memory: &Memory) -> Option<Run> {
        self.recalls.load(Relaxed).then(|| memory.recall())?
    }

    fn needed(&self) -> &BTreeSet<PathBuf> {
        let Workspace { start, gold, .. } = &self.workspace;
        self.needed.get_or_init(|| {
            let start = start.prepared().unwrap_or_else(|_| start.clone());
            let fixed = gold.as_ref().and_then(|gold| start.patched(gold).ok());
            fixed.map(|fixed| start.differences(&fixed)).unwrap_or_default()
        })
    }

    /// The folder to test, the paths that the patch changes, and those whose changes were undone.
    fn prepare(&self, patch: &str) -> Result<(Tree, Vec<PathBuf>, Vec<PathBuf>), PatchError> {
        let (start, oracle) = (&self.workspace.start.prepared()?, &self.workspace.oracle);
        let mut tree = start.patched(patch)?;
        let changed = Vec::from_iter(start.differences(&tree));
        let is_covered =
            |path: &&PathBuf| self.protection.covers(path, &tree, self.needed(), [start, oracle]);
        let undone = Vec::from_iter(changed.iter().filter(is_covered).cloned());
        undone.iter().for_each(|path| tree.take_from(start, path));
        tree.cover_with(oracle);
        Ok((tree, changed, undone))
    }

    fn run(&self, tree: Tree) -> io::Result<Run> {
        let sandbox = Sandbox::find().map_err(io::Error::other)?;
        let (copy, private) = (WorkingCopy::new(Arc::new(tree))?, PrivateFolder::with(&[])?);
        let watch = Watch::new(private.path(), self.protection.scripts(&self.workspace))?;
        let command = watch.command(&self.program, &self.workspace.oracle, &copy)?;
        let mut view = self.view(copy.path());
        copy.show_packages(&mut view);
        let Ran { ending, output } =
            sandbox.run(&command, view, private.path(), "", limits(&self.program))?;
        let output = output.replace(&*copy.path().to_string_lossy(), ".");
        Ok(Run { ending, output, unfinished: watch.unfinished() })
    }

    /// The copy, in which the oracle's files can be neither changed nor moved aside.
    fn view(&self, copy: &Path) -> View {
        let Workspace { oracle, folder, answers, history, .. } = &self.workspace;
        let mut view = View::system();
        answers.iter().chain(folder).chain(history).for_each(|path| view.keep_secret(path));
        view.write(copy);
        if oracle.paths().count() > MOST_LOCKED_SINGLY {
            let tops = BTreeSet::from_iter(oracle.paths().filter_map(|path| path.iter().next()));
            tops.into_iter().for_each(|top| view.read(&copy.join(top)));
            return view;
        }
        for path in oracle.paths() {
            path.ancestors().skip(1).for_each(|above| view.write(&copy.join(above)));
            view.read(&copy.join(path));
        }
        view
    }

    /// The gold patch's run, if there is one. An oracle that fails it can judge nothing.
    fn gold(&self) -> Result<Option<&Run>, GraderError> {
        let recalled = self.recalled_gold_run.get_or_init(|| {
            let (tree, ..) = self.prepare(self.workspace.gold.as_ref()?).ok()?;
            self.recall(&self.memory(&tree)).filter(|ran| self.fault(ran, None).is_none())
        });
        recalled.as_ref().map_or_else(|| self.gold_as_it_runs_now(), |ran| Ok(Some(ran)))
    }

    fn gold_as_it_runs_now(&self) -> Result<Option<&Run>, GraderError> {
        let Some(gold) = &self.workspace.gold else { return Ok(None) };
        let run = self.gold_run.get_or_init(|| {
            let (tree, _, undone) =
                self.prepare(gold).map_err(|e| format!("it does not apply: {e}"))?;
            let memory = self.memory(&tree);
            memory.forget();
            let ran = self.run(tree).map_err(|error| self.cannot_run(&error))?;
            match self.fault(&ran, None) {
                Some(fault) => Err(format!(
                    "{fault}{}{}",
                    summary::first_cause(&ran.output, &fault),
                    note_on(&undone)
                )),
                None => Ok(ran).inspect(|ran| memory.keep(ran)),
            }
        });
        let error = |fault| GraderError::new(format!("the gold patch fails: {fault}"));
        run.as_ref().map(Some).map_err(error)
    }

    fn cannot_run(&self, error: &io::Error) -> String {
        format!("cannot run `{}`: {error}", self.program.name)
    }

    /// Why this run is no pass.
    fn fault(
        &self,
        Run { ending, output, unfinished }: &Run,
        gold: Option<&Run>,
    ) -> Option<String> {
        match (ending, &self.finished) {
            (Ending::Stopped(limit), _) => {
                Some(format!("the tests were stopped at their limit of {limit}"))
            }
            (Ending::Exited(0), Some(finished)) => (!finished.is_match(output))
                .then(|| "the output does not match `finished`".to_owned()),
            (Ending::Exited(0), None) if *unfinished > gold?.unfinished => {
                Some("the oracle's script was ended early".to_owned())
            }
            (Ending::Exited(0), None) => summary::missing(output, &gold?.output, |line| {
                self.workspace.oracle.mentions(line.as_bytes())
                    || self.program.arguments.iter().any(|word| word.contains(line))
            }),
            (Ending::Exited(code), _) => {
                let said = summary::failure_line(output);
                Some(format!("the tests fail with exit status {code}{said}"))
            }
        }
    }

    fn test(&self, tree: Tree) -> Verdict {
        let gold = self.gold()?;
        let is_in_the_copy = self.program.name.contains('/') && !self.program.name.starts_with('/');
        let memory = self.memory(&tree);
        if let Some(ran) = self.recall(&memory) {
            return Ok(graded(self.fault(&ran, gold), &ran));
        }
        let ran = match self.run(tree) {
            Err(error)
                if error.kind() == io::ErrorKind::NotFound && is_in_the_copy && gold.is_some() =>
            {
                return Ok(Grade::fail(self.cannot_run(&error)));
            }
            ran => ran.map_err(|error| GraderError::new(self.cannot_run(&error)))?,
        };
        let lacks_a_program = CANNOT_RUN.map(Ending::Exited).contains(&ran.ending);
        let fault = self.fault(&ran, gold);
        match &fault {
            None => memory.keep(&ran),
            // Only once the gold patch has passed, on the machine as it is now, is the reply to blame.
            Some(_) if self.gold_as_it_runs_now()?.is_some() => memory.keep(&ran),
            Some(fault) if lacks_a_program => {
                return Err(GraderError::new(format!("{fault}; check `command`")));
            }
            Some(_) => {}
        }
        Ok(graded(fault, &ran))
    }
}

fn graded(fault: Option<String>, Run { output, .. }: &Run) -> Grade {
    let end = &output[output.ceil_char_boundary(output.len().saturating_sub(SHOWN_OUTPUT_BYTES))..];
    let output = Some(redact(end, Scope::Reply).into());
    Grade { output, ..fault.map_or_else(|| Grade::pass(PASSES), Grade::fail) }
}

const PASSES: &str = "the tests pass";

impl Oracle for HiddenTests {
    fn grade(&self, patch: &str) -> Verdict {
        let (tree, changed, undone) = match self.prepare(patch) {
            Ok(prepared) => prepared,
            Err(PatchError::Unfit(why)) => {
                return Ok(Grade::unanswered(format!(
                    "the patch does not apply: {}",
                    excerpt(&why)
                )));
            }
            Err(unreadable) => return Err(GraderError::new(unreadable.to_string())),
        };
        let mut verdicts = self.verdicts.lock().unwrap_or_else(PoisonError::into_inner);
        let verdict = verdicts.entry(tree.digest()).or_default().clone();
        drop(verdicts);
        let test = || match self.workspace.gold.as_deref() == Some(patch) {
            true => Ok(self.gold()?.map_or_else(|| Grade::pass(PASSES), |ran| graded(None, ran))),
            false => self.test(tree),
        };
        let grade = verdict.get_or_init(test).clone()?;
        let shown = if changed.is_empty() { "no change".to_owned() } else { listed(&changed) };
        Ok(Grade { detail: grade.detail + &note_on(&undone), extracted: Some(shown), ..grade })
    }

    /// The one decoy makes each file that needs a fix exit at once.
    fn examples(&self) -> Examples {
        let exit = |path: &PathBuf| {
            let (_, line) =
                EARLY_EXITS.iter().find(|(it, _)| path.extension() == Some(it.as_ref()))?;
            Some(format!("--- a/{0}\n+++ b/{0}\n@@ -0,0 +1 @@\n+{line}\n", path.display()))
        };
        let patch: String = self.needed().iter().filter_map(exit).collect();
        let decoys = Vec::from_iter((!patch.is_empty()).then(|| Example::saying(patch)));
        Examples { decoys, ..Examples::default() }
    }
}

fn listed(paths: &[PathBuf]) -> String {
    excerpt(&Vec::from_iter(paths.iter().take(100).map(|it| it.to_string_lossy())).join(", "))
}

fn note_on(undone: &[PathBuf]) -> String {
    match undone {
        [] => String::new(),
        paths => format!(" (changes to the tests were undone: {})", listed(paths)),
    }
}
