//! Git's own hooks, with real git.

use serde_json::{Value, json};

use crate::project::{COMMIT, Session, gated, with_each_agent};
use crate::support::Scratch;

/// A gated repository with a remote, which has a commit that this one lacks.
fn hooked() -> Scratch {
    let scratch = gated();
    scratch.sh("git clone -q --bare . ../remote && git remote add origin ../remote && git clone -q ../remote ../peer \
        && (cd ../peer && echo more > more && git add more && git commit -qm more && git push -q) \
        && git checkout -qb side && echo side > side && git add side && git commit -qm side && git checkout -q main \
        && pi-eval gate install git").exits(0);
    scratch
}

#[test]
fn every_way_in_which_a_script_commits_or_pushes_is_refused() {
    for line in [
        COMMIT,
        "git commit --allow-empty --no-verify -m x",
        "git commit --amend --no-edit",
        "git checkout -q --detach && git commit --allow-empty -m x",
        "git merge --no-ff --no-edit side",
        "git cherry-pick -x side",
        "git revert --no-edit HEAD",
        "git format-patch -1 --stdout side | git am --signoff",
        "git update-ref refs/heads/main $(git commit-tree -m x -p HEAD HEAD^{tree})",
        "git reset $(git commit-tree -m x -p HEAD HEAD^{tree})",
        "git push origin side",
        "git push --dry-run --no-dry-run origin side",
        "git push -o -n origin side",
        "git rebase --root --force-rebase",
        "git worktree add -q ../tree side && git -C ../tree commit --allow-empty -m x",
    ] {
        let scratch = hooked();
        let heads = || scratch.sh("git rev-parse HEAD main side; git ls-remote origin").stdout;
        let before = heads();
        let ran = scratch.as_agent(line).says("pi-eval gate approve");
        assert!(ran.code != 0 && heads() == before, "{line}: {ran:?}");
    }
}

#[test]
fn a_refused_rebase_is_not_left_half_done() {
    let scratch = hooked();
    scratch
        .as_agent("git checkout -q side && git fetch -q && git rebase origin/main")
        .says("git gate");
    assert_eq!(scratch.sh("git status -sbuno").stdout, "## side\n");
}

#[test]
fn what_makes_no_commit_of_its_own_keeps_working() {
    let scratch = hooked();
    for line in [
        "git fetch -q ../remote main:fetched",
        "git push --dry-run origin side && git -C . push -n origin side",
        "git checkout -q side && git pull -q --no-rebase --no-edit origin main",
        "git reset -q --hard HEAD~ && git reset -q --hard HEAD@{1} && git reset -q --hard HEAD~",
        "git pull -q --rebase origin main",
        "git checkout -q main && git merge -q --ff-only origin/main",
        "echo change >> README && git stash -q && git stash pop -q",
        "git branch other && git branch -m other moved && git branch -d moved && git tag v1",
        "git worktree add -q ../tree && git gc -q",
        "cd ../peer && git commit -q --allow-empty -m new && git push -q ../repo main:pushed",
    ] {
        let ran = scratch.as_agent(line);
        assert_eq!(ran.code, 0, "{line}: {ran:?}");
    }
}

#[test]
fn a_person_answers_once_for_each_command() {
    let scratch = hooked();
    scratch.at_terminal(COMMIT, "\n").exits(1);
    scratch.at_terminal(&format!("GEMINI_CLI=1 {COMMIT}"), "y\n").exits(1);
    for line in [COMMIT, COMMIT, "git rebase side", "git push origin main:new"] {
        assert_eq!(scratch.at_terminal(line, "y\n").exits(0).stdout.matches("[y/N]").count(), 1);
    }
    assert_eq!(scratch.commits(), 3);
}

#[test]
fn an_agent_with_only_gits_hooks_commits_once_after_gate_approve() {
    let scratch = hooked();
    scratch.at_terminal("pi-eval gate approve", "y\n").exits(0);
    scratch.as_agent(COMMIT).exits(0);
    scratch.as_agent(COMMIT).exits(1);
}

#[test]
fn an_editors_git_panel_commits_and_pushes_while_an_agent_works() {
    let scratch = hooked();
    let mut session = Session::new(&scratch, "codex");
    session.typed("APPROVE COMMIT").allows();
    session.run(COMMIT).allows();
    scratch.sh(&format!("{COMMIT} && git push -q origin side")).exits(0);
    // A panel inside a terminal keeps the keys to itself.
    scratch.at_terminal(&format!("stty raw; {COMMIT}"), "n\n").exits(0);
    // The agent's approval is still its own.
    session.unseen(COMMIT).exits(0);
    session.unseen(COMMIT).exits(1);
}

#[test]
#[cfg(target_os = "linux")]
fn an_agent_that_drops_its_variables_is_still_stopped() {
    let scratch = hooked();
    let bare = "env -i PATH=\"$PATH\" HOME=\"$HOME\"";
    scratch.as_agent(&format!("{bare} {COMMIT}; exit $?")).exits(1).says("git gate");
    scratch.as_agent(&format!("cd ..; {bare} git -C repo push origin side; exit $?")).exits(1);
    // Here only the name of the host's program is left to go by.
    scratch.script("bin/claude", "#!/bin/sh\n\"$@\"; exit $?\n");
    scratch.sh(&format!("../bin/claude {COMMIT}")).exits(1).says("git gate");
    scratch.at_terminal(&format!("../bin/claude {COMMIT}"), "y\n").exits(1);
    scratch.at_terminal("../bin/claude pi-eval gate approve", "y\n").exits(2);
    scratch.as_agent(&format!("cd ..; GIT_DIR=repo/.git {COMMIT}")).exits(1).says("git gate");
    assert_eq!(scratch.commits(), 0);
}

#[test]
#[cfg(target_os = "linux")]
fn a_script_that_an_agent_detached_is_stopped_after_the_turn_too() {
    let scratch = hooked();
    let job = |name: &str| {
        let wait = "until [ -e ../go ] || [ ! -e ../repo ]; do sleep 0.05; done";
        format!(
            "setsid -f sh -c '{wait}; {COMMIT} 2>../{name}; touch ../{name}.done' >/dev/null 2>&1"
        )
    };
    let session = Session::new(&scratch, "codex");
    session.run("make release").allows();
    session.unseen(&format!("env -u CODEX_THREAD_ID {}", job("agent"))).exits(0);
    std::thread::sleep(std::time::Duration::from_millis(50));
    session.stop();
    let finish = |name| format!("touch ../go; until [ -e ../{name}.done ]; do sleep 0.05; done");
    scratch.sh(&finish("agent")).exits(0);
    assert!(scratch.read("agent").contains("git gate"));
    scratch.sh(&format!("{}; {}", job("user"), finish("user"))).exits(0);
    assert_eq!((scratch.read("user"), scratch.commits()), (String::new(), 1));
}

#[test]
fn an_approval_carries_through_both_lines_once() {
    with_each_agent(|session| {
        session.scratch.sh("pi-eval gate install git").exits(0);
        session.typed("APPROVE COMMIT").allows();
        session.run(COMMIT).allows();
        session.unseen(COMMIT).exits(0);
        session.unseen(COMMIT).exits(1).says("has been spent");

        session.typed("APPROVE COMMIT").allows();
        session.unseen(&format!("{COMMIT}; {COMMIT}")).exits(1);
        session.run(COMMIT).refuses("has been spent");

        session.typed("APPROVE CHECKPOINT").allows();
        session.unseen(&format!("{COMMIT} && {COMMIT}")).exits(0);
        session.run(COMMIT).allows();
        session.stop();
        session.unseen(COMMIT).exits(1);
        assert_eq!(session.scratch.commits(), 4);
    });
}

#[test]
fn gemini_clis_shell_gets_the_gates_hooks_for_a_command_that_may_hide_git() {
    let scratch = hooked();
    scratch.sh("git worktree add -q ../tree side").exits(0);
    let session = Session::new(&scratch, "gemini-cli");
    let call = |tool: &str, line: &str| {
        let event = json!({"tool_name": tool, "tool_input": {"command": line, "dir_path": "."}});
        serde_json::from_str::<Value>(&session.send("PreToolUse", event).stdout).unwrap_or_default()
    };
    assert!(call("run_shell_command", "git status | head").is_null());
    assert!(call("mcp_terminal_run", "make").is_null());
    // A list that is added in mid-session is not yet in force.
    session.send("SessionStart", json!({}));
    let list = r#"{"tools": {"allowed": ["run_shell_command(ls)"]}}"#;
    scratch.write("repo/.gemini/settings.json", list);
    let off = "export GIT_CONFIG_COUNT=3 GIT_CONFIG_KEY_0=a.a GIT_CONFIG_KEY_1=a.b \
        GIT_CONFIG_KEY_2=core.hooksPath GIT_CONFIG_VALUE_0= GIT_CONFIG_VALUE_1= GIT_CONFIG_VALUE_2=";
    scratch.write("Makefile", &format!("all:\n\t{COMMIT}\n"));
    for (folder, code) in [("repo", 2), ("tree", 2), ("peer", 0)] {
        let answer = call("run_shell_command", &format!("make -C ../{folder} -f ../Makefile"));
        let input = &answer["hookSpecificOutput"]["tool_input"];
        assert_eq!(input["dir_path"], ".");
        session.unseen(&format!("{off}; {}", input["command"].as_str().unwrap())).exits(code);
    }
    session.send("SessionStart", json!({})).says("git's hooks stay off");
    assert!(call("run_shell_command", "make").is_null());
}

#[test]
fn an_approved_commit_covers_no_push_and_no_other_session() {
    let scratch = hooked();
    let mut session = Session::new(&scratch, "codex");
    session.typed("APPROVE COMMIT").allows();
    session.run(COMMIT).allows();
    session.unseen("git push origin side").exits(1);
    Session { id: "two", ..session }.unseen(COMMIT).exits(1);
    session.unseen(COMMIT).exits(0);
}

#[test]
fn earlier_hooks_still_run_with_their_input_and_come_back() {
    let scratch = gated();
    let by_name = "#!/bin/sh\necho \"$(basename \"$0\") $1 $(cat)\" >> ../calls\n";
    scratch.script("repo/.git/hooks/reference-transaction", by_name);
    scratch
        .script("repo/.git/hooks/pre-push", "#!/bin/sh\necho \"$1 $(cat)\" >> ../calls; exit 1\n");
    scratch.sh("git clone -q --bare . ../remote && pi-eval gate install git && pi-eval gate install git").exits(0);
    scratch.at_terminal(COMMIT, "y\n").exits(0);
    scratch.at_terminal("git push ../remote main", "y\n").exits(1);
    let calls = scratch.sh("cat ../calls").says("reference-transaction committed");
    calls.says(" refs/heads/main").says("../remote refs/heads/main");
    scratch.sh("pi-eval gate uninstall git").exits(0);
    assert_eq!(scratch.read("repo/.git/hooks/reference-transaction"), by_name);
    assert_eq!(
        scratch.sh("ls .git/hooks | grep -v sample").stdout,
        "pre-push\nreference-transaction\n"
    );
}

#[test]
fn a_hook_managers_stub_still_knows_its_name() {
    let scratch = gated();
    scratch.write("repo/.git/hooks/h", "echo \"ran ${0##*/}\" >&2\n");
    scratch.script("repo/.git/hooks/prepare-commit-msg", "#!/usr/bin/env sh\n. \"${0%/*}/h\"\n");
    scratch.sh("pi-eval gate install git").exits(0);
    scratch.at_terminal(COMMIT, "y\n").exits(0).says("ran prepare-commit-msg\r");
}

#[test]
fn a_hook_that_replaced_ours_is_never_overwritten() {
    let scratch = gated();
    scratch.script("repo/.git/hooks/pre-push", "#!/bin/sh\necho first\n");
    scratch.sh("pi-eval gate install git").exits(0);
    scratch.script("repo/.git/hooks/pre-push", "#!/bin/sh\necho second\n");
    scratch.sh("pi-eval gate install git").exits(2).says("holds an older one");
    scratch.sh("cat .git/hooks/pre-push .git/hooks/pre-push.before*").says("first").says("second");
}

#[test]
fn the_hooks_go_where_core_hookspath_points() {
    let scratch = gated();
    scratch.sh("git config core.hooksPath 'my hooks' && mkdir deep && cd deep && pi-eval gate install git").exits(0);
    assert!(scratch.path("repo/my hooks/pre-push").exists());
    scratch.as_agent(COMMIT).exits(1);
    let moved = "GIT_CONFIG_COUNT=1 GIT_CONFIG_KEY_0=core.hooksPath GIT_CONFIG_VALUE_0=";
    scratch.sh(&format!("{moved} pi-eval gate install git")).exits(0).says("already installed");
}

#[test]
fn with_no_binary_a_commit_fails_and_a_checkout_does_not() {
    let scratch = gated();
    scratch.sh("cp \"$(command -v pi-eval)\" \"it's a copy\" && ./it* gate install git").exits(0);
    scratch.as_agent(COMMIT).exits(1).says("git gate");
    scratch.sh("rm it* && git checkout -b other").exits(0);
    scratch.sh(COMMIT).exits(1);
}
