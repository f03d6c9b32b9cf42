//! The slash commands of the review loop and of debates. A file that the user wrote or edited is left alone.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use pi_eval_core::Diagnostic;
use pi_eval_shell::is_guarded;

use super::{Location, files, quoted};
use crate::Host;

const PROGRAM: &str = "PROGRAM";
/// Each command's name, its description, and what the agent is told. `PROGRAM`, `HOST` and `WORDS`
/// stand for pi-eval, the agent's own CLI, and what the user typed after the command.
const COMMANDS: [(&str, &str, &str); 7] = [
    (
        "review-start",
        "Do a task under the review loop",
        "Run `PROGRAM review start TASK` in the shell, with the task below as one quoted argument, word for word. Pass on any --reviewer or --check option in it as an option. Report any warning to the user. Then do the task, and answer each finding when your stop is blocked.\n\nWORDS",
    ),
    (
        "review-plan",
        "Make a reviewed checklist of a spec, on its own branch",
        "The spec is below: a file, or the text itself. If it is not already a list of steps, read the code and write the spec with a checklist (`- [ ] step`) to a Markdown file; each step must be one that can be reviewed and committed alone. Run `PROGRAM review plan FILE` in the shell. Accept or reject each finding as its output says, show the user the checklist, and stop.\n\nWORDS",
    ),
    (
        "review-run",
        "Take the plan's items through the review loop",
        "Run `PROGRAM review run` in the shell, and do the item that it prints. Each later item is given to you when you stop.",
    ),
    (
        "review-answer",
        "Answer a design question of the review",
        "Below are the id of a design question and the user's answer. Run `PROGRAM review answer ID ANSWER` in the shell, with the answer as one quoted argument, word for word. Then change the code as the answer requires.\n\nWORDS",
    ),
    (
        "review-status",
        "Show where the review stands",
        "Run `PROGRAM review status` in the shell, and show the user its output unchanged. An exit code other than 0 is part of the status.",
    ),
    (
        "review-cancel",
        "Call off the review loop or the plan",
        "The user calls off the review. Run `PROGRAM review cancel` in the shell, and stop.",
    ),
    (
        "debate",
        "Have models debate a question, and bring back the conclusion",
        "The user wants a debate on the topic below, or else on the open question of this conversation. Run `PROGRAM debate TOPIC --with HOST --with HOST --out FOLDER` in the shell, with the topic as one quoted argument, and a new folder under .pi-eval/debates. The speakers see nothing of this conversation, so make the topic stand alone, in the user's language, and add `--source FILE` for each text file under discussion, but never one that holds keys. Pass on any option below as an option; speakers named there replace these two. It needs the network and takes minutes, so give it the longest timeout, and if it is cut off, go on with its `debate resume FOLDER`. Then show the user the conclusion that it prints, how much of the sources it covered, and where transcript.html is. The conclusion is the speakers' opinion: do not act on it unless asked.\n\nWORDS",
    ),
];

/// Returns whether anything changed.
pub fn install(location: &Location, program: &str) -> Result<bool, Diagnostic> {
    let mut changed = false;
    for (path, template) in slash_commands(location.host) {
        let (path, text) =
            (location.folder.join(path), template.replace(PROGRAM, &quoted(program)));
        if files::read(&path)?.is_none_or(|found| found != text && is_ours(&found, &template)) {
            files::write(&path, &text)?;
            changed = true;
        }
    }
    Ok(changed)
}

/// Returns whether anything changed.
pub fn uninstall(location: &Location) -> Result<bool, Diagnostic> {
    let mut changed = false;
    for (path, template) in slash_commands(location.host) {
        let path = location.folder.join(path);
        if files::read(&path)?.is_some_and(|found| is_ours(&found, &template)) {
            files::remove(&path, &location.folder)?;
            changed = true;
        }
    }
    Ok(changed)
}

fn is_ours(text: &str, template: &str) -> bool {
    match template.split_once(PROGRAM) {
        Some((before, after)) => text.starts_with(before) && text.ends_with(after),
        None => text == template,
    }
}

/// Whether `gate install` writes this file, whose path is from the top of the working tree.
pub fn is_hook_file(path: &Path) -> bool {
    static FILES: LazyLock<Vec<(PathBuf, String)>> =
        LazyLock::new(|| Host::ALL.into_iter().flat_map(slash_commands).collect());
    path.to_string_lossy().starts_with('.')
        && (is_guarded(path) || FILES.iter().any(|(file, _)| path.ends_with(file)))
}

/// The files of a host's slash commands, each with its path from the host's settings folder.
/// `PROGRAM` stands in each for pi-eval. Codex has skills in their place, typed as `$review-start`.
fn slash_commands(host: Host) -> Vec<(PathBuf, String)> {
    let files = |&(name, about, prompt): &(&str, &str, &str)| {
        let prompt = |words| prompt.replace("HOST", host.name()).replace("WORDS", words);
        let markdown = |keys: &str, words| {
            format!("---\n{keys}description: {about}\n---\n{}\n", prompt(words))
        };
        match host {
            Host::ClaudeCode => {
                let keys = "disable-model-invocation: true\n";
                vec![(format!("commands/{name}.md"), markdown(keys, "$ARGUMENTS"))]
            }
            Host::Pi => vec![(format!("prompts/{name}.md"), markdown("", "$ARGUMENTS"))],
            Host::GeminiCli => {
                let prompt = prompt("{{args}}");
                let text = format!("description = \"{about}\"\nprompt = '''\n{prompt}\n'''\n");
                vec![(format!("commands/{name}.toml"), text)]
            }
            Host::Codex => {
                let skill =
                    markdown(&format!("name: {name}\n"), "(It is the rest of the user's message.)");
                let only_when_typed = "policy:\n  allow_implicit_invocation: false\n".to_owned();
                vec![
                    (format!("skills/{name}/SKILL.md"), skill),
                    (format!("skills/{name}/agents/openai.yaml"), only_when_typed),
                ]
            }
            Host::Git => Vec::new(),
        }
    };
    COMMANDS.iter().flat_map(files).map(|(path, text)| (path.into(), text)).collect()
}
