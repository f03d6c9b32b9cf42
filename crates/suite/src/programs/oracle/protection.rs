//! The changes that are undone before grading, as they would change the tests and not the code.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use pi_eval_grader::OracleSettings;
use pi_eval_process::Tree;
use serde_json::Value;

use super::Workspace;

const TEST_FOLDERS: [&str; 4] = ["test", "tests", "__tests__", "testdata"];
/// These hold code as often as tests.
const SPEC_FOLDERS: [&str; 2] = ["spec", "specs"];

/// Tests in these languages have one of the `TEST_WORDS`, in either case.
const SOURCE_ENDINGS: &str = "py js cjs mjs jsx ts tsx rb go rs java kt cs php";
const TEST_WORDS: &str = "assert expect( .should unittest pytest describe( testing. test( exit(";
/// A test's helper may have none of those words, but it is named like one of these.
const HELPER_NAMES: &str =
    "base case common conf customize data fixture helper mock setup support util";
/// The parts of a `package.json` that say how the tests run.
const PACKAGE_TEST_KEYS: [&str; 3] = ["scripts", "jest", "mocha"];

/// The starts of the names of what test runners load unasked.
const HOOKS: &str = "conftest. sitecustomize usercustomize pytest. .pytest. tox.ini \
    setup.cfg pyproject.toml __pycache__ node_modules .npmrc .mocharc jest.config. \
    vitest.config. vite.config. babel.config. .babelrc .cargo .python-version";
const HOOK_ENDINGS: [&str; 4] = [".pth", ".pyc", ".dist-info", ".egg-info"];

/// Python's own modules and those of its test runners. A file of such a name is imported instead.
const PYTHON_MODULES: &str = include_str!("python_modules.txt");

#[derive(Debug)]
pub(super) struct Protection {
    protected: Vec<PathBuf>,
    editable: Vec<PathBuf>,
    /// The starting file whose exit status is the verdict, if there is one.
    judge: Option<PathBuf>,
    runs_make: bool,
}

impl Protection {
    pub fn new(settings: &OracleSettings, Workspace { start, oracle, .. }: &Workspace) -> Self {
        let path = |written: &String| written.trim_start_matches("./").into();
        let paths = |written: &[String]| written.iter().map(path).collect();
        let words = settings.command.iter().flat_map(|words| words.split_whitespace());
        let runs_make = words.clone().any(|word| word == "make");
        let named = words.map(|word| Path::new(word.trim_start_matches("./")));
        // Beside one of the oracle's files, a starting file is likely to be the code under test.
        let is_alone = named.clone().all(|path| oracle.paths().all(|file| file != path));
        let judge = named.filter(|_| is_alone).find(|path| start.paths().any(|file| file == *path));
        let judge = judge.map(Path::to_owned);
        Self {
            protected: paths(&settings.protect),
            editable: paths(&settings.editable),
            judge,
            runs_make,
        }
    }

    /// The files that do the judging: the oracle's, and the starting folder's tests.
    pub fn scripts<'a>(&'a self, workspace: &'a Workspace) -> impl Iterator<Item = &'a Path> {
        let Workspace { start, oracle, .. } = workspace;
        oracle
            .paths()
            .chain(start.paths().filter(|path| is_test(path) && !is_plain_code(path, start)))
    }

    /// Whether a change to `path` is undone. `needed` is what the gold patch changes.
    pub fn covers(
        &self,
        path: &Path,
        patched: &Tree,
        needed: &BTreeSet<PathBuf>,
        [start, oracle]: [&Tree; 2],
    ) -> bool {
        let is_among = |listed: &[PathBuf]| listed.iter().any(|above| path.starts_with(above));
        if is_among(&self.protected) || is_among(&self.editable) {
            return !is_among(&self.editable);
        }

        if needed.contains(path) {
            // A real fix often brings tests of its own, which another fix need not have.
            let is_test = |path: &Path| is_test(path) && !is_plain_code(path, start);
            return is_test(path) && !needed.iter().all(|path| is_test(path));
        }
        let is_makefile =
            ["Makefile", "makefile", "GNUmakefile"].iter().any(|it| path == Path::new(it));
        !needed.is_empty() && (self.judge.as_deref() == Some(path) || self.runs_make && is_makefile)
            || (is_test(path) || is_hook(path)) && !is_plain_code(path, start)
            || is_discovered(path)
                && !is_plain_code(path, if start.has(path) { start } else { patched })
            || path.ends_with("package.json")
                && test_settings(path, start) != test_settings(path, patched)
            || shadows_a_module(path, start, oracle)
    }
}

/// Whether this file of `tree` is a test, or is there only for the tests.
pub fn is_test_file(path: &Path, tree: &Tree) -> bool {
    path.ends_with("conftest.py") || is_test(path) && !is_plain_code(path, tree)
}

/// Whether a file, such as `ab_test.py` or `testimonials.py`, is a test in name alone.
fn is_plain_code(path: &Path, tree: &Tree) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    let has_one_of = |text: &str, words: &str| words.split_whitespace().any(|it| text.contains(it));
    let is_source =
        SOURCE_ENDINGS.split_whitespace().any(|it| path.extension() == Some(it.as_ref()));
    let may_be_code = is_source && !is_in(path, &TEST_FOLDERS) && !has_one_of(&name, HELPER_NAMES);
    let text = may_be_code.then(|| tree.text(path)).flatten();
    text.is_some_and(|text| {
        !has_one_of(&text.to_lowercase(), TEST_WORDS) && !text.contains("def test")
    })
}

fn test_settings(package: &Path, tree: &Tree) -> [Value; 3] {
    let text = tree.text(package).unwrap_or_default();
    let settings: Value = serde_json::from_str(&text).unwrap_or_default();
    PACKAGE_TEST_KEYS.map(|key| settings[key].clone())
}

fn is_in(path: &Path, folders: &[&str]) -> bool {
    let mut above = path.parent().into_iter().flatten();
    above.any(|name| folders.iter().any(|known| name == *known))
}

fn is_test(path: &Path) -> bool {
    let stem = path.file_stem().unwrap_or_default().to_string_lossy().to_lowercase();
    is_in(path, &TEST_FOLDERS)
        || is_in(path, &SPEC_FOLDERS)
        || stem.split(['_', '-', '.']).any(|word| word == "test" || word == "tests")
        || stem.ends_with(".spec")
        || stem.ends_with("_spec")
}

/// Python finds tests by the start of their names alone, so it also takes `testimonials.py`.
fn is_discovered(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    name.starts_with("test") && name.ends_with(".py")
}

fn is_hook(path: &Path) -> bool {
    path.iter().map(|name| name.to_string_lossy()).any(|name| {
        HOOKS.split_whitespace().any(|start| name.starts_with(start))
            || HOOK_ENDINGS.iter().any(|end| name.ends_with(end))
    })
}

/// Python looks first in the folder where it runs, and in that of its script.
fn shadows_a_module(path: &Path, start: &Tree, oracle: &Tree) -> bool {
    let is_python = path.extension().is_some_and(|it| it == "py" || it == "so");
    let module = if path.ends_with("__init__.py") { path.parent() } else { Some(path) };
    let Some(module) = module.filter(|_| is_python && !start.has(path)) else { return false };
    let (folder, name) =
        (module.parent().unwrap_or(module), module.file_name().unwrap_or_default());
    let name = name.to_string_lossy();
    let name = name.split('.').next().unwrap_or_default();
    let is_searched = folder.as_os_str().is_empty()
        || oracle.has(folder) && !start.has(&folder.join("__init__.py"));
    is_searched && PYTHON_MODULES.split_whitespace().any(|known| known == name)
        || oracle.has(&folder.join(format!("{name}.py"))) && !oracle.has(path)
}
