//! Whether a back end can be given all that a task holds, and gives back all that its grader reads.

use pi_eval_backends::Backend;
use pi_eval_core::Tool;
use pi_eval_core::evidence::Check;
use pi_eval_suite::Task;

const TAKE_MORE: &str = "use a model API, `http`, or a `command` with protocol = \"json\"";

/// The check that fails, if it cannot. `tools` are those that the config adds to every task.
pub(super) fn misfit(backend: &dyn Backend, tools: &[Tool], task: &Task) -> Option<Check> {
    let fails = |has: &str, found: &str, remedy| {
        Some(Check::mismatch("tasks", format!("task {} {has}", task.id), found, remedy))
    };
    if task.workspace().is_some() && !backend.works_in_folders() {
        let found = "this back end only exchanges messages, and has no tools to change files with";
        let remedy = "use an agent back end: pi, claude-code, codex, gemini-cli or command";
        return fails("is done in a workspace", found, remedy);
    }
    if let Some(check) = backend.cannot_send(task) {
        return Some(check);
    }
    if !task.images.is_empty() && !backend.takes_images() {
        return fails("has images", "this back end takes only text", TAKE_MORE);
    }
    if task.grader.needs_passages() && !backend.returns_passages() {
        let remedy = "use a `command` with protocol = \"json\", or `http` with `passages` in its \
                      `reply`; or give `grounding` its `contexts`";
        return fails(
            "is graded on what was retrieved",
            "this back end returns no passages",
            remedy,
        );
    }
    if !task.is_a_dialogue() {
        return None;
    }
    if task.workspace().is_some() {
        return fails("has later turns", "a workspace is worked on once", "remove them");
    }
    if !backend.converses() {
        return fails("has later turns", "this back end takes one prompt", TAKE_MORE);
    }
    let idle = tools.iter().find(|tool| !task.actions.contains_key(&tool.name))?;
    let found = format!("the config's tool `{}` returns nothing", idle.name);
    fails(
        "goes on after a tool call",
        &found,
        "move the tool to the task, with a `result` or a `command`",
    )
}
