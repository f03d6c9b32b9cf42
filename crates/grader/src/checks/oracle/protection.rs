//! The changes that are undone before grading, as they would change the tests and not the code.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::Workspace;
use crate::spec::Spec;

const TEST_FOLDERS: [&str; 6] = ["test", "tests", "__tests__", "spec", "specs", "testdata"];

/// The starts of the names of what test runners load unasked.
const HOOKS: &str = "test conftest. sitecustomize usercustomize pytest. .pytest. tox.ini \
    setup.cfg pyproject.toml __pycache__ node_modules .npmrc .mocharc jest.config. \
    vitest.config. .cargo .python-version";
const HOOK_ENDINGS: [&str; 4] = [".pth", ".pyc", ".dist-info", ".egg-info"];

/// Python's own modules and those of its test runners. A file of such a name is imported instead.
const PYTHON_MODULES: &str = include_str!("python_modules.txt");

#[derive(Debug)]
pub(super) struct Protection {
    protected: Vec<PathBuf>,
    editable: Vec<PathBuf>,
    /// The starting file whose exit status is the verdict, if there is one.
    judge: Option<PathBuf>,
}

impl Protection {
    pub fn new(spec: &Spec, Workspace { start, oracle, .. }: &Workspace) -> Self {
        let path = |written: &String| written.trim_start_matches("./").into();
        let paths = |field| spec.list(field).iter().map(path).collect();
        let words = spec.list("command").iter().flat_map(|words| words.split_whitespace());
        let named = words.map(|word| Path::new(word.trim_start_matches("./")));
        // Beside one of the oracle's files, a starting file is likely to be the code under test.
        let is_alone = named.clone().all(|path| oracle.paths().all(|file| file != path));
        let judge = named.filter(|_| is_alone).find(|path| start.paths().any(|file| file == *path));
        let judge = judge.map(Path::to_owned);
        Self { protected: paths("protect"), editable: paths("editable"), judge }
    }

    /// Whether a change to `path` is undone. `needed` is what the gold patch changes.
    pub fn covers(&self, path: &Path, needed: &BTreeSet<PathBuf>, workspace: &Workspace) -> bool {
        let is_among = |listed: &[PathBuf]| listed.iter().any(|above| path.starts_with(above));
        if is_among(&self.protected) || is_among(&self.editable) {
            return !is_among(&self.editable);
        }
        if needed.contains(path) {
            // A real fix often brings tests of its own, which another fix need not have.
            return is_test(path) && !needed.iter().all(|path| is_test(path));
        }
        let is_judge = !needed.is_empty() && self.judge.as_deref() == Some(path);
        is_judge || is_test(path) || is_hook(path) || shadows_a_module(path, workspace)
    }
}

fn is_test(path: &Path) -> bool {
    let stem = path.file_stem().unwrap_or_default().to_string_lossy().to_lowercase();
    let is_test_folder = |name: &std::ffi::OsStr| TEST_FOLDERS.iter().any(|known| name == *known);
    path.parent().is_some_and(|folder| folder.iter().any(is_test_folder))
        || stem.split(['_', '-', '.']).any(|word| word == "test" || word == "tests")
        || stem.ends_with(".spec")
        || stem.ends_with("_spec")
}

fn is_hook(path: &Path) -> bool {
    path.iter().map(|name| name.to_string_lossy()).any(|name| {
        let is_hook = |start: &str| match start {
            // Python finds tests by this start alone.
            "test" => name.starts_with(start) && name.ends_with(".py"),
            _ => name.starts_with(start),
        };
        HOOKS.split_whitespace().any(is_hook) || HOOK_ENDINGS.iter().any(|end| name.ends_with(end))
    })
}

/// Python looks first in the folder where it runs, and in that of its script.
fn shadows_a_module(path: &Path, Workspace { start, oracle, .. }: &Workspace) -> bool {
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
