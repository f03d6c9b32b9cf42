//! A person's own marks of right and wrong, for some replies.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use pi_eval_core::file::read_bytes;
use pi_eval_core::text::excerpt;
use pi_eval_core::{Diagnostic, LoadError};

use crate::Suite;
use crate::answers::{ID_KEYS, under, unlisted};
use crate::format::table::Headings;
use crate::format::{Contents, Format, Layout};
use crate::node::Node;

/// In order of precedence: beside a `correct`, a `label` may be the key.
const MARK_KEYS: &[&str] = &[
    "pass",
    "passed",
    "correct",
    "is_correct",
    "right",
    "mark",
    "verdict",
    "human",
    "label",
    "grade",
];
const RIGHT: &[&str] =
    &["true", "yes", "y", "1", "1.0", "right", "correct", "pass", "passed", "ok", "✓", "✔"];
const WRONG: &[&str] =
    &["false", "no", "n", "0", "0.0", "wrong", "incorrect", "fail", "failed", "✗", "✘"];
const SHAPES: &str = "write {\"task-id\": true, ...}, or rows with an `id` and a `correct`";

/// Whether the reply to a task is right, by task id. A task with an empty mark has none.
#[derive(Clone, Debug, Default)]
pub struct Labels(HashMap<String, bool>);

impl Labels {
    /// Reads an object of ids and marks, or rows with an id and a mark, in any format that a suite
    /// may have. Each id must be that of a task in `suite`.
    pub fn load(path: &Path, suite: &Suite) -> Result<Labels, LoadError> {
        let file = path.display().to_string();
        let bytes = read_bytes(path).map_err(|fault| fault.in_file(&file))?;
        let is_known = |slug: &str| ID_KEYS.contains(&slug) || MARK_KEYS.contains(&slug);
        let headings =
            Headings { is_known: &is_known, remedy: "head the columns `id` and `correct`" };
        let tasks = HashSet::from_iter(suite.tasks.iter().map(|task| &*task.id));
        let (mut labels, mut problems) = (Labels::default(), Vec::new());
        let add = |contents: Contents| {
            let file = contents.label(&file);
            problems.extend(labels.add(contents, &tasks).map(|fault| fault.in_file(&file)));
        };
        Format::read(path, &bytes, &headings, add).map_err(|fault| fault.in_file(&file))?;
        if problems.is_empty() && labels.0.is_empty() {
            problems.push(Diagnostic::new("empty", "the file has no marks", SHAPES).in_file(&file));
        }
        if problems.is_empty() { Ok(labels) } else { Err(LoadError { problems }) }
    }

    /// Whether the reply to a task is marked as right.
    pub fn get(&self, id: &str) -> Option<bool> {
        self.0.get(id).copied()
    }

    fn add(
        &mut self,
        contents: Contents,
        tasks: &HashSet<&str>,
    ) -> impl Iterator<Item = Diagnostic> + use<> {
        let Contents { nodes, mut faults, layout, .. } = contents;
        let nodes = unlisted(nodes);
        let column =
            MARK_KEYS.iter().find(|key| nodes.iter().any(|node| !under(node, &[key]).is_empty()));
        for node in &nodes {
            let id = under(node, ID_KEYS).first().and_then(|id| id.scalar());
            match (id, node.entries()) {
                (Some(id), _) => {
                    let mark = column.and_then(|key| under(node, &[key]).first().copied());
                    faults.extend(mark.and_then(|mark| self.insert(id, mark, tasks).err()));
                }
                (None, Some(entries)) if layout == Layout::Documents && nodes.len() == 1 => {
                    faults.extend(
                        entries.iter().filter_map(|(id, mark)| self.insert(id, mark, tasks).err()),
                    );
                }
                _ => {
                    faults.push(
                        Diagnostic::new("missing", "this row has no `id`", SHAPES).at(node.line),
                    );
                    break;
                }
            }
        }
        faults.into_iter().filter(Diagnostic::is_error)
    }

    fn insert(&mut self, id: &str, mark: &Node, tasks: &HashSet<&str>) -> Result<(), Diagnostic> {
        let fault =
            |code, message, remedy| Err(Diagnostic::new(code, message, remedy).at(mark.line));
        let (id, word) = (id.trim(), mark.scalar().map(|word| word.trim().to_lowercase()));
        let is_right = match word.as_deref() {
            _ if mark.is_null() => return Ok(()),
            Some("") => return Ok(()),
            Some(word) if RIGHT.contains(&word) => true,
            Some(word) if WRONG.contains(&word) => false,
            _ => {
                return fault(
                    "type",
                    format!("the mark of `{}` is neither right nor wrong", excerpt(id)),
                    "write `right` or `wrong`, or leave it empty",
                );
            }
        };
        if !tasks.contains(id) {
            return fault(
                "unknown-id",
                format!("no task `{}` is graded", excerpt(id)),
                "correct the id or remove the mark, and choose no subset of the tasks",
            );
        }
        match self.0.insert(id.to_owned(), is_right) {
            Some(_) => {
                fault("duplicate-id", format!("`{}` has a second mark", excerpt(id)), "keep one")
            }
            None => Ok(()),
        }
    }
}
