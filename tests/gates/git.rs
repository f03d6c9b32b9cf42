//! Git's own hooks, with real git.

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
        let ran = scratch.sh(line).says("pi-eval gate approve");
        assert!(ran.code != 0 && heads() == before, "{line}: {ran:?}");
    }
}

#[test]
fn a_refused_rebase_is_not_left_half_done() {
    let scratch = hooked();
    scratch.sh("git checkout -q side && git fetch -q && git rebase origin/main").says("git gate");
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
        let ran = scratch.sh(line);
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
fn a_program_with_no_terminal_commits_after_gate_approve() {
    let scratch = hooked();
    scratch.at_terminal("pi-eval gate approve", "y\n").exits(0);
    scratch.sh(COMMIT).exits(0);
    scratch.sh(COMMIT).exits(1);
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
    scratch.sh(COMMIT).exits(1);
    let moved = "GIT_CONFIG_COUNT=1 GIT_CONFIG_KEY_0=core.hooksPath GIT_CONFIG_VALUE_0=";
    scratch.sh(&format!("{moved} pi-eval gate install git")).exits(0).says("already installed");
}

#[test]
fn with_no_binary_a_commit_fails_and_a_checkout_does_not() {
    let scratch = gated();
    scratch.sh("cp \"$(command -v pi-eval)\" \"it's a copy\" && ./it* gate install git").exits(0);
    scratch.sh(COMMIT).exits(1).says("git gate");
    scratch.sh("rm it* && git checkout -b other").exits(0);
    scratch.sh(COMMIT).exits(1);
}
