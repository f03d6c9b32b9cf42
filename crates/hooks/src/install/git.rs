//! Git's hooks. One that is already there is kept, and runs after the gate.

use std::fs;
use std::path::{Path, PathBuf};

use pi_eval_core::Error;
use pi_eval_process::git::{Git, GitError};
use pi_eval_shell::GIT_HOOKS;

use super::handlers::REFUSED;
use super::program::{FIND_LINK, NAME};
use super::{InstalledHooks, Location, Program, files, quoted};
use crate::Host;

const SIGNATURE: &str = "# Written by `pi-eval gate install git`";
const KEPT: &str = "before-pi-eval";

/// The folder that git takes hooks from, which `core.hooksPath` may have moved.
pub fn hooks_folder(folder: &Path) -> Result<PathBuf, Error> {
    // An agent's shell may have moved the hooks for its own commands.
    let git = Git::new(folder).env_remove(&["GIT_CONFIG_COUNT", "GIT_CONFIG_PARAMETERS"]);
    let path =
        git.args(["rev-parse", "--git-path", "hooks"]).text().map_err(|error| match error {
            GitError::Io(error) => Error::usage(format!("cannot run git: {error}"), "install git"),
            GitError::Failed(message) => Error::usage(message, "run this in a git repository"),
            GitError::TooLarge => Error::usage(error, "check `core.hooksPath`"),
        })?;
    let hooks = folder.join(path.trim_end_matches('\n'));
    Ok(hooks.canonicalize().unwrap_or(hooks))
}

pub fn install(location: &Location, program: &Program) -> Result<bool, Error> {
    let paths = GIT_HOOKS.map(|name| location.folder.join(name));
    let is_theirs = |path: &Path| path.symlink_metadata().is_ok() && own_text(path).is_none();
    let is_taken = |path: &&PathBuf| {
        is_theirs(path) && fs::read(kept(path)).is_ok_and(|old| fs::read(path).ok() != Some(old))
    };
    if let Some(path) = paths.iter().find(is_taken) {
        let message = format!(
            "{} has replaced the gate's hook, and {} holds an older one",
            path.display(),
            kept(path).display()
        );
        return Err(Error::usage(message, "join the two or remove one, then run this again"));
    }
    let mut changed = false;
    for (name, path) in GIT_HOOKS.iter().zip(&paths) {
        if is_theirs(path) {
            fs::rename(path, kept(path)).map_err(files::failed(path))?;
        }
        let wanted = script(name, path, program);
        if own_text(path).as_ref() != Some(&wanted) || !is_executable(path) {
            files::write(path, &wanted)?;
            #[cfg(unix)]
            fs::set_permissions(path, std::os::unix::fs::PermissionsExt::from_mode(0o755))
                .map_err(files::failed(path))?;
            changed = true;
        }
    }
    Ok(changed)
}

pub fn uninstall(location: &Location) -> Result<bool, Error> {
    let paths = GIT_HOOKS.map(|name| location.folder.join(name));
    let ours = Vec::from_iter(paths.iter().filter(|path| own_text(path).is_some()));
    for path in &ours {
        let undone = match kept(path).symlink_metadata() {
            Ok(_) => fs::rename(kept(path), path),
            Err(_) => fs::remove_file(path),
        };
        undone.map_err(files::failed(path))?;
    }
    Ok(!ours.is_empty())
}

pub fn found(location: &Location) -> Option<InstalledHooks> {
    let first = GIT_HOOKS.iter().find_map(|name| own_text(&location.folder.join(name)))?;
    let program = first.lines().find_map(|line| shlex::split(line.strip_prefix("gate=")?)?.pop());
    let commit_hook = location.folder.join(GIT_HOOKS[0]);
    let command = own_text(&commit_hook).map(|text| {
        // A made-up commit must not reach the user's own hook, which is found by this name.
        format!("sh -c {} {}", quoted(&text), GIT_HOOKS[0])
    });
    let mut found = InstalledHooks {
        program: Program::named(program.unwrap_or_default()),
        missing: vec![],
        altered: vec![],
        command,
    };
    for name in GIT_HOOKS {
        let path = location.folder.join(name);
        match own_text(&path) {
            None => found.missing.push(name),
            Some(text) if text != script(name, &path, &found.program) => found.altered.push(name),
            Some(_) => {}
        }
    }
    Some(found)
}

pub fn is_executable(path: &Path) -> bool {
    #[cfg(unix)]
    return path.metadata().is_ok_and(|it| std::os::unix::fs::MetadataExt::mode(&it) & 0o100 != 0);
    #[cfg(not(unix))]
    path.exists()
}

fn kept(hook: &Path) -> PathBuf {
    hook.with_extension(KEPT)
}

fn own_text(hook: &Path) -> Option<String> {
    fs::read_to_string(hook).ok().filter(|text| text.contains(SIGNATURE))
}

fn script(name: &str, path: &Path, program: &Program) -> String {
    let earlier = earlier_call(&kept(path));
    let gate = format!(r#""$gate" hook git {name} "$PPID""#);
    let (search, guard) = match program {
        Program::At(_) => (String::new(), ""),
        Program::Found => (search(name), r#"[ ! -x "$gate" ] || "#),
    };
    let body = match name {
        // Every fetch and checkout comes here, so a missing binary must not stop them.
        "reference-transaction" => format!(
            r#"updates=$(cat)
if [ "$1" = prepared ] && [ -x "$gate" ]; then
    case $updates in *" HEAD"* | *" refs/heads/"*)
        printf '%s\n' "$updates" | {gate} || exit 1
    esac
fi
[ -x "$0.{KEPT}" ] || exit 0
{{ [ -z "$updates" ] || printf '%s\n' "$updates"; }} | {earlier}"#
        ),
        _ => format!(
            "{guard}{gate} </dev/null || exit 1\n[ -x \"$0.{KEPT}\" ] || exit 0\nexec {earlier}"
        ),
    };
    let program = quoted(program.name());
    format!(
        "#!/bin/sh\n{SIGNATURE}. Put your own hook in {name}.{KEPT}.\ngate={program}\n{search}{body}\n"
    )
}

/// The lines by which a shared hook finds the binary. With none, only an agent is stopped.
fn search(name: &str) -> String {
    let find = format!("gate=$(command -v $gate) || {{ {FIND_LINK}; gate=$pi_eval; }}\n");
    if name == "reference-transaction" {
        return find;
    }
    let markers = Host::ALL.iter().flat_map(|host| host.shell_variables());
    let markers = String::from_iter(markers.map(|name| format!("${name}")));
    format!(
        r#"{find}if [ ! -x "$gate" ]; then
    [ -z "{markers}" ] || {{ echo "{REFUSED}" >&2; exit 1; }}
    echo "{NAME} is not installed, or not on PATH, so the git gate is OFF." >&2
fi
"#
    )
}

/// Hook managers such as husky choose what to run by the script's name. Such a script is read
/// into its shell under the name that it had.
fn earlier_call(kept: &Path) -> String {
    let text = fs::read_to_string(kept).unwrap_or_default();
    let shell = text.lines().next().and_then(|line| line.strip_prefix("#!")).unwrap_or("sh");
    let shell = Vec::from_iter(shell.split_whitespace());
    let is_shell =
        |word: &&str| ["sh", "bash", "dash", "zsh"].iter().any(|it| Path::new(word).ends_with(it));
    let uses_its_name = ["basename", "${0##", "/h\""].iter().any(|it| text.contains(it));
    match shell.iter().any(is_shell) && uses_its_name && !text.contains("BASH_SOURCE") {
        true => {
            let shell = Vec::from_iter(shell.into_iter().map(quoted)).join(" ");
            format!(r#"{shell} -c '. "$0.{KEPT}"' "$0" "$@""#)
        }
        false => format!(r#""$0.{KEPT}" "$@""#),
    }
}
