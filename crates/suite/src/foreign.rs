//! Recognises other harnesses' tasks for agents, which `pi-eval import` turns into a suite.

use std::path::Path;

use pi_eval_core::Diagnostic;

use crate::node::Node;

/// The fault, if the file at `path`, which holds `nodes`, is one of those.
pub(crate) fn needs_importing(path: &Path, nodes: &[Node]) -> Option<Diagnostic> {
    let first = nodes.first()?.items().first()?;
    let has = |key| first.get(key).is_some();
    let (kind, source) =
        if path.ends_with("task.toml") && path.with_file_name("instruction.md").exists() {
            ("a Harbor task", path.parent()?)
        } else if has("base_commit") && has("test_patch") {
            ("SWE-bench's tasks", path)
        } else if has("evals") && !has("tasks") && !has("prompt")
            || has("query") && has("should_trigger")
        {
            ("a skill's evals", path)
        } else {
            return None;
        };
    let remedy = format!("make a suite of it first: pi-eval import {}", source.display());
    Some(Diagnostic::new("format", format!("this is no suite, but {kind}"), remedy))
}
