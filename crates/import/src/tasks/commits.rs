//! Makes a task of each commit whose tests fail before it and pass after it.

use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::{env, fs};

use pi_eval_core::text::{clip, slug};
use pi_eval_core::{Diagnostic, Error, pattern};
use pi_eval_process::git::{Git, Repo};
use pi_eval_process::{Commits, Tree};
use pi_eval_suite::is_test_file;
use regex::Regex;

use super::folder::{self, Candidate, Draft, table, way_to, write_answers};
use super::{Made, Making, setups};

const MOST_COMMITS: usize = 2000;
/// In the command, the test files that the commit changes.
const TESTS: &str = "{tests}";
const SOURCES: [&str; 18] = [
    "py", "js", "mjs", "cjs", "jsx", "ts", "tsx", "rb", "go", "rs", "php", "java", "kt", "cs", "c",
    "cc", "cpp", "sh",
];

pattern!(TRAILER: Regex = r"(?mi)^(?:[a-z]+(?:-[a-z]+)*-by|change-id): .*$");

struct History<'a> {
    root: PathBuf,
    commits: Mutex<Commits>,
    test: &'a str,
    setup: Option<&'a str>,
}

struct Commit<'a> {
    history: &'a History<'a>,
    id: &'a str,
    parents: Vec<&'a str>,
    message: &'a str,
}

/// Makes a suite of the commits in `range`, as `git log` takes it. `test` is the shell command that
/// runs the project's tests.
pub fn from_commits(range: &str, test: &str, making: Making) -> Result<Made, Error> {
    let here = making.repo.unwrap_or(Path::new("."));
    let not_found = |why: &dyn std::fmt::Display| {
        Error::usage(
            format!("{}: {why}", here.display()),
            "run this in a git repository, or name one with --repo",
        )
    };
    let here = here.canonicalize().map_err(|error| not_found(&error))?;
    let root = Repo::find(&here).map_or(here, |repo| repo.root);
    let commits = Mutex::new(Commits::in_folder(&root).map_err(|error| not_found(&error))?);
    let most = format!("--max-count={}", MOST_COMMITS + 1);
    let log = ["log", "-z", "--no-show-signature", "--reverse", "--format=%H %P%n%B", &most];
    let log = Git::new(&root).args(log).args(["--end-of-options", range, "--"]).text();
    let example =
        "give a range such as HEAD~50..HEAD or v1.2..main, or HEAD for all of a short history";
    let log = log.map_err(|error| Error::usage(clip(&error.to_string(), 200), example))?;
    let history = History { root, commits, test, setup: making.setup };
    let commits = Vec::from_iter(log.split('\0').filter_map(|entry| {
        let (ids, message) = entry.split_once('\n')?;
        let mut ids = ids.split_whitespace();
        Some(Commit { history: &history, id: ids.next()?, parents: ids.collect(), message })
    }));
    match commits.len() {
        0 => Err(Error::usage(format!("there is no commit in `{range}`"), example)),
        1..=MOST_COMMITS => folder::make(&commits, making),
        _ => Err(Error::usage(format!("`{range}` has over {MOST_COMMITS} commits"), example)),
    }
}

impl Candidate for Commit<'_> {
    const NOUN: &'static str = "commit";
    const REMEDY: &'static str = "--test runs at the top of a clean copy of the repository, which has no \
        ignored files such as .venv; docs/tasks.md says more";

    fn id(&self) -> String {
        let subject = slug(self.message.lines().next().unwrap_or_default());
        Vec::from_iter([&self.id[..8]].into_iter().chain(subject.split_terminator('_').take(5)))
            .join("-")
    }

    fn draft(&self, folder: &Path) -> Result<Draft, String> {
        let History { root, commits, test, setup } = self.history;
        let parent = match self.parents[..] {
            [parent] => parent,
            [] => return Err("it has no parent to start from".to_owned()),
            _ => return Err("it is a merge".to_owned()),
        };
        let read = |id| {
            commits
                .lock()
                .unwrap_or_else(PoisonError::into_inner)
                .tree(id)
                .map_err(|it| it.to_string())
        };
        let (before, after) = (read(parent)?, read(self.id)?);
        let changed = before.differences(&after);
        let is_test =
            |path: &&PathBuf| is_test_file(path, if after.has(path) { &after } else { &before });
        let (mut tests, rest): (Vec<_>, Vec<_>) = changed.iter().partition(is_test);
        tests.retain(|path| after.has(path));
        // Such as a workflow called `tests.yaml`, or a list of what the tests require.
        let is_only_about_tests = |path: &&PathBuf| {
            !is_source(path) && !path.parent().is_some_and(|it| is_test_file(&it.join("a"), &after))
        };
        if tests.iter().all(is_only_about_tests) {
            return Err("it changes no test file".to_owned());
        } else if rest.is_empty() {
            return Err("it changes only tests".to_owned());
        }
        if let Some(copy) = rest.iter().find_map(|path| installed_copy(path, &before)) {
            return Err(format!(
                "the agent could read the fix in {}: uninstall that, or use `pip install -e`",
                copy.display()
            ));
        }
        let diff =
            "--literal-pathspecs diff-tree -r -p --binary --full-index --no-renames".split(' ');
        let gold = Git::new(root).args(diff).args([parent, self.id, "--"]).args(&rest).bytes();
        write_answers(folder, &after, &tests, &gold.map_err(|error| error.to_string())?)?;
        let keys = table([
            ("prompt", TRAILER.replace_all(self.message, "").trim().into()),
            ("repo", way_to(root, folder).into()),
            ("commit", parent.into()),
            ("command", test.replace(TESTS, &runnable(&tests)).into()),
            ("meta", table([("fixed_in", self.id.into())]).into()),
        ]);
        let attempts = setups::attempts(*setup, &before, &test.replace(TESTS, ""));
        Ok(Draft { keys, attempts, left_out: Vec::new() })
    }

    fn explain(fault: &Diagnostic) -> String {
        match fault.code {
            "untouched" => "its tests pass before it".to_owned(),
            _ => fault.message.replace("the gold patch fails", "with the commit applied"),
        }
    }
}

/// Another version of a Python module than `start` has, among the packages of the programs on `PATH`.
fn installed_copy(file: &Path, start: &Tree) -> Option<PathBuf> {
    let module = file.strip_prefix("src").unwrap_or(file);
    if file.extension()? != "py" || module == Path::new("setup.py") {
        return None;
    }
    let libraries = |bin: PathBuf| fs::read_dir(bin.with_file_name("lib")).into_iter().flatten();
    let path = env::var_os("PATH")?;
    let pythons = env::split_paths(&path).flat_map(libraries).flatten();
    let pythons = pythons.filter(|it| it.file_name().to_string_lossy().starts_with("python"));
    let mut copies = pythons.map(|it| it.path().join("site-packages").join(module));
    copies.find(|copy| {
        fs::read_to_string(copy).is_ok_and(|it| Some(&*it) != start.text(file).as_deref())
    })
}

/// The files among `tests` that a test runner can be given, as words of a shell line.
pub(super) fn runnable(tests: &[&PathBuf]) -> String {
    let is_runnable = |path: &&&PathBuf| {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        is_source(path) && name != "conftest.py" && (name.contains("test") || name.contains("spec"))
    };
    let word = |path: &&PathBuf| shlex::try_quote(&path.to_string_lossy()).map(String::from).ok();
    Vec::from_iter(tests.iter().filter(is_runnable).filter_map(word)).join(" ")
}

fn is_source(path: &Path) -> bool {
    SOURCES.iter().any(|it| path.extension() == Some(it.as_ref()))
}
