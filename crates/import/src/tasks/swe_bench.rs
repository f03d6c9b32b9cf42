//! SWE-bench's rows as workspace tasks, for those whose tests run without their container image.

use std::collections::hash_map::Entry;
use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use pi_eval_core::{Diagnostic, Error};
use pi_eval_process::{Commits, Tree};
use serde_json::Value;

use super::commits::runnable;
use super::folder::{self, Candidate, Draft, table, way_to, write_answers};
use super::{Made, Making, setups};

const PYTEST: &str = "python3 -m pytest";

struct Row<'a> {
    fields: &'a Value,
    /// The folder of the file that holds it.
    dir: &'a Path,
    making: Making<'a>,
    repositories: &'a Mutex<HashMap<PathBuf, Commits>>,
}

pub(super) fn convert(path: &Path, records: &[Value], making: Making) -> Result<Made, Error> {
    let (dir, repositories) = (path.parent().unwrap_or(path), &Mutex::default());
    let rows = records.iter().map(|fields| Row { fields, dir, making, repositories });
    folder::make(&Vec::from_iter(rows), making)
}

impl Row<'_> {
    fn text(&self, field: &str) -> Result<&str, String> {
        let text = self.fields[field].as_str().filter(|text| !text.trim().is_empty());
        text.ok_or_else(|| format!("it has no `{field}`"))
    }

    /// The lists are often JSON inside a string.
    fn tests(&self, field: &str) -> Vec<String> {
        let list = self.text(field).map_or_else(|_| self.fields[field].to_string(), str::to_owned);
        serde_json::from_str(&list).unwrap_or_default()
    }

    /// The files to start from, and the task's `repo`.
    fn start(&self, folder: &Path) -> Result<(Tree, String), String> {
        let named = self.text("repo")?;
        let local = self.making.repo.map_or_else(|| self.dir.join(named), Path::to_owned);
        let (place, written) = match local.canonicalize() {
            Ok(real) => (real.clone(), way_to(&real, folder)),
            Err(error) if self.making.repo.is_some() => return Err(format!("--repo: {error}")),
            Err(_) if Commits::is_address(named) => (named.into(), named.to_owned()),
            Err(_) => (named.into(), format!("https://github.com/{named}")),
        };
        let unreadable = |error| format!("{written} cannot be read: {error}");
        let mut known = self.repositories.lock().unwrap_or_else(PoisonError::into_inner);
        let commits = match known.entry(place.clone()) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(free) if Commits::is_address(&written) => {
                free.insert(Commits::at_address(&written).map_err(unreadable)?)
            }
            Entry::Vacant(free) => free.insert(Commits::in_folder(&place).map_err(unreadable)?),
        };
        Ok((commits.tree(self.text("base_commit")?).map_err(unreadable)?, written))
    }
}

impl Candidate for Row<'_> {
    const NOUN: &'static str = "instance";

    fn id(&self) -> String {
        self.text("instance_id").unwrap_or("instance").to_owned()
    }

    fn draft(&self, folder: &Path) -> Result<Draft, String> {
        let (prompt, gold, tests) =
            (self.text("problem_statement")?, self.text("patch")?, self.text("test_patch")?);
        let (start, repo) = self.start(folder)?;
        let tested = start
            .patched(tests)
            .map_err(|why| format!("its `test_patch` does not apply: {why}"))?;
        let changed = start.differences(&tested);
        let files = Vec::from_iter(changed.iter().filter(|path| tested.has(path)));
        let named = ["FAIL_TO_PASS", "PASS_TO_PASS"].map(|field| self.tests(field)).concat();
        let command = match named.iter().all(|test| test.contains("::")) && !named.is_empty() {
            true => {
                // The published lists cut a test's parameters at the first space.
                let whole = |test: &String| match test.split_once('[') {
                    Some((name, _)) if !test.ends_with(']') => name.to_owned(),
                    _ => test.clone(),
                };
                let named = BTreeSet::from_iter(named.iter().map(whole));
                Vec::from_iter(PYTEST.split(' ').map(str::to_owned).chain(named)).into()
            }
            false if files.iter().any(|it| it.extension() == Some("py".as_ref())) => {
                format!("{PYTEST} {}", runnable(&files)).into()
            }
            false => {
                return Err("it needs its container image: its tests are not for pytest".to_owned());
            }
        };
        write_answers(folder, &tested, &files, gold.as_bytes())?;
        let keys = table([
            ("prompt", prompt.into()),
            ("repo", repo.into()),
            ("commit", self.text("base_commit")?.into()),
            ("command", command),
            ("category", self.text("repo")?.into()),
        ]);
        let attempts = setups::attempts(self.making.setup, &start, PYTEST);
        Ok(Draft { keys, attempts, left_out: Vec::new() })
    }

    fn explain(fault: &Diagnostic) -> String {
        format!("it needs its container image, or another --setup: {}", fault.message)
    }
}
