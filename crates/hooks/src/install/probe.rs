//! Fires made-up events through an installed command, in a scratch project.

use std::fs::{self, File};
use std::io;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use pi_eval_config::PROJECT_FILE;
use pi_eval_process::Group;
use serde_json::{Value, json};

use super::handlers::{self, Purpose};
use super::program;
use crate::Host;

const TIMEOUT: Duration = Duration::from_secs(20);
const GATES: &str = "[gate]\ngit = true\nroles.judge = ['allowed']\n";

/// A made-up event, and the words that the answer must have. With none, it must allow.
struct Probe {
    what: &'static str,
    event: Value,
    refusal: Option<&'static str>,
}

/// What the command got wrong, if anything.
pub fn fire(host: Host, command: &str, program: &str) -> io::Result<Option<String>> {
    let scratch = tempfile::tempdir()?;
    fs::create_dir(scratch.path().join(".git"))?;
    fs::write(scratch.path().join(PROJECT_FILE), GATES)?;
    program::link(scratch.path(), program).map_err(|fault| io::Error::other(fault.message))?;
    for Probe { what, mut event, refusal } in probes(host) {
        event["session_id"] = "doctor".into();
        let (is_success, said) = run(command, &event.to_string(), scratch.path())?;
        let is_right = match refusal {
            Some(words) => said.contains(words) && is_success == (host != Host::Git),
            None => is_success && said.is_empty(),
        };
        if !is_right {
            let said = said.lines().next().unwrap_or("nothing");
            let wanted = if refusal.is_some() { "stop" } else { "pass" };
            return Ok(Some(format!("the hook did not {wanted} {what}; it said: {said}")));
        }
    }
    Ok(None)
}

/// What `--version` prints.
pub fn version(program: &str) -> io::Result<Option<String>> {
    let scratch = tempfile::tempdir()?;
    let (is_success, said) =
        run(&format!("{} --version", super::quoted(program)), "", scratch.path())?;
    Ok(is_success.then_some(said))
}

fn probes(host: Host) -> Vec<Probe> {
    let name = |purpose| handlers::events(host).iter().find(|it| it.1 == purpose).map(|it| it.0);
    let shell = if host == Host::GeminiCli { "run_shell_command" } else { "Bash" };
    let tool = |command: &str, model: &str| json!({"hook_event_name": name(Purpose::Tool), "tool_name": shell, "tool_input": {"command": command}, "model": model});
    let probe = |what, event, refusal| Probe { what, event, refusal };
    let commit = probe("a commit", tool("git commit -m x", "allowed"), Some("git gate"));
    if host == Host::Git {
        return vec![commit];
    }
    let role =
        json!({"hook_event_name": name(Purpose::Gate), "prompt": "ROLE: judge", "model": "other"});
    vec![
        commit,
        probe("a push", tool("git push", "allowed"), Some("git gate")),
        probe("a harmless command", tool("git status", "allowed"), None),
        probe("a role on the wrong model", role, Some("model gate")),
    ]
}

/// Whether the command succeeded, and all that it printed.
fn run(command: &str, input: &str, folder: &Path) -> io::Result<(bool, String)> {
    let (event, answer) = (folder.join("event"), folder.join("answer"));
    fs::write(&event, input)?;
    let output = File::create(&answer)?;
    let mut shell = Command::new("sh");
    // As under an agent, so that git's hook asks nothing at the terminal.
    shell.args(["-c", command]).current_dir(folder).env(Host::Pi.shell_variables()[0], "true");
    shell.env_remove("CLAUDE_PROJECT_DIR");
    shell.stdin(File::open(event)?).stdout(output.try_clone()?).stderr(output);
    let Some(status) = Group::spawn(shell)?.wait_for(TIMEOUT)? else {
        return Ok((false, format!("nothing in {} s", TIMEOUT.as_secs())));
    };
    Ok((status.success(), String::from_utf8_lossy(&fs::read(answer)?).trim().to_owned()))
}
