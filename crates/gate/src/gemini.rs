//! Gemini CLI's shell turns git's hooks off, through variables. This turns on the gate's own.

use std::fs;
use std::path::Path;

use pi_eval_core::file::replace_file;
use pi_eval_hooks::install::{settings_in_force, write_git_hooks};
use pi_eval_hooks::{Answer, Host, variable};
use serde_json::Value;

use crate::project::GatedProject;
use crate::{Handler, agents, process, unreadable};

/// Where `core.hooksPath` stands among the settings that Gemini CLI adds to `GIT_CONFIG_COUNT`.
const HOOKS_SETTING: usize = 2;
const SHELL_TOOLS: [&str; 2] = ["run_shell_command", "ShellTool"];
const HOOKS_STAY_OFF: &str = "pi-eval: Gemini CLI allows only listed commands here, so git's hooks stay off \
    and a commit inside one of those is not stopped. To turn them on, start it as: GIT_CONFIG_PARAMETERS=\
    \"'core.hooksPath=$(git rev-parse --path-format=absolute --git-path hooks)'\" gemini";

impl Handler<'_> {
    /// What the user should know, if this session's commands cannot be given the gate's hooks.
    pub(crate) fn gemini_gap(&mut self) -> Option<&'static str> {
        let is_seen_to =
            variable("GIT_CONFIG_PARAMETERS").is_some_and(|it| it.contains("hooksPath"));
        (self.has_command_list() && !is_seen_to).then_some(HOOKS_STAY_OFF)
    }

    pub(crate) fn has_command_list(&mut self) -> bool {
        let find_out = || allows_only_listed_commands(&self.event.folder);
        *self.session.has_command_list.get_or_insert_with(find_out)
    }
}

/// Has `line` run with the gate's hooks in the project's repository. All other hooks stay off.
pub fn with_git_hooks(project: &GatedProject, line: &str) -> Answer {
    let config = project.dir.join("gemini.gitconfig");
    if let Err(fault) = write_config(&config, project.base()) {
        return Answer::block(unreadable("this command", format!("{}: {fault}", config.display())));
    }
    let inherited = variable("GIT_CONFIG_COUNT").and_then(|count| count.parse::<usize>().ok());
    let index = inherited.unwrap_or_default().saturating_add(HOOKS_SETTING);
    let path = config.to_string_lossy().replace('\'', r"'\''");
    // Both are exported already. An `export` would be one more command for the user to allow.
    let setting =
        format!("GIT_CONFIG_KEY_{index}=include.path GIT_CONFIG_VALUE_{index}='{path}'; ");
    let command = format!("{setting}{}", line.strip_prefix(&setting).unwrap_or(line));
    Answer { command: Some(command), ..Answer::allow() }
}

fn write_config(config: &Path, base: &Path) -> Result<(), Box<dyn std::error::Error>> {
    let (hooks, inner) = (config.with_file_name("hooks"), config.with_extension("inner"));
    write_git_hooks(&hooks)?;
    let escaped = |text: &str, marks: &str| {
        let escape = |c| marks.contains(c).then_some('\\').into_iter().chain([c]);
        String::from_iter(text.chars().flat_map(escape))
    };
    let quoted = |text: &str| format!("\"{}\"", escaped(text, "\\\""));
    let pattern = escaped(&base.to_string_lossy(), "\\*?[");
    // The second covers what lies below: linked working trees and submodules.
    let conditions = ["", "/"].map(|end| {
        format!("[includeIf {}]\npath = gemini.inner\n", quoted(&format!("gitdir:{pattern}{end}")))
    });
    let on = format!("[core]\nhooksPath = {}\n", quoted(&hooks.to_string_lossy()));
    let off = format!("[core]\nhooksPath =\n{}", conditions.concat());
    for (path, text) in [(&*inner, on), (config, off)] {
        if !fs::read_to_string(path).is_ok_and(|found| found == text) {
            replace_file(path, |file| std::io::Write::write_all(file, text.as_bytes()))?;
        }
    }
    Ok(())
}

/// Such a list matches a line's start, and a line that starts otherwise is denied. A policy's rules
/// are tried on each command of the line, but only where there is a user to ask.
fn allows_only_listed_commands(folder: &Path) -> bool {
    let narrows = |entry: &str| SHELL_TOOLS.iter().any(|tool| entry.contains(&format!("{tool}(")));
    let mut ancestors = process::ancestors(std::process::id()).into_iter().map(|it| it.id);
    let gemini = ancestors.find(|&id| agents::host_running_as(id) == Some(Host::GeminiCli));
    let words = gemini.map(process::arguments).unwrap_or_default();
    let mut words = Vec::from_iter(words.iter().flat_map(|word| word.split(['=', ','])));
    let layers = settings_in_force(Host::GeminiCli, folder);
    let lists = layers.iter().flat_map(|it| ["core", "allowed"].map(|key| &it["tools"][key]));
    words.extend(lists.filter_map(Value::as_array).flatten().filter_map(Value::as_str));
    let has = |names: &[&str]| words.iter().any(|word| names.contains(word));
    let is_in_editor = has(&["--acp", "--experimental-acp"]);
    let is_headless =
        has(&["-p", "--prompt"]) || !is_in_editor && gemini.is_some_and(process::reads_no_terminal);
    words.iter().any(|word| narrows(word))
        || is_headless && !has(&["-y", "--yolo", "yolo"]) && !has(&SHELL_TOOLS)
}
