//! Commits in scratch repositories, and in those that only look like one.

use crate::project::{Said, Session, gated};
use crate::support::Scratch;

/// Beside the gated `repo`, which has a remote, there is the scratch repository `toy`.
fn surroundings() -> Scratch {
    let scratch = gated();
    scratch.script(
        "repo/test.sh",
        "#!/bin/sh\nset -e\nsetup() { dir=$(mktemp -d); cd \"$dir\"; git init -q; }\nsetup\n\
         trap 'rm -rf \"$dir\"' EXIT\nfor n in 1 2; do git commit --allow-empty -m $n; done\n",
    );
    let lines = [
        "git clone -q --bare . ../remote && git remote add origin ../remote",
        "git clone -q ../remote ../clone && git clone -q . ../copy && git worktree add -q ../tree",
        "git init -q ../toy && git -C ../toy commit -q --allow-empty -m one",
        "git clone -q ../toy ../toy-clone && git init -q target/nested && mkdir src",
        "git clone -q ../toy module && git -c protocol.file.allow=always submodule -q add ../toy module",
        "git init -q ../hosted && git -C ../hosted remote add origin git@example.invalid:a/b",
        "ln -s ../repo/src ../toy/link && mkdir ../alias && ln -s ../repo/.git ../alias/.git",
    ];
    scratch.sh(&lines.join(" && ")).exits(0);
    scratch
}

#[test]
fn a_commit_in_a_scratch_repository_needs_no_approval() {
    let scratch = surroundings();
    scratch.sh("pi-eval gate install git").exits(0);
    let session = Session::new(&scratch, "codex");
    let within = format!("export TMPDIR='{}'", scratch.path("home").display());
    for line in [
        "cd \"$(mktemp -d)\" && git init -q && git COMMIT",
        "d=$(mktemp -d); git init -q \"$d\"; echo 1 > $d/a; git -C \"$d\" add .; git -C \"$d\" COMMIT",
        "d=$(mktemp -d \"${TMPDIR:-/tmp}/t.XXXX\") && cd $d && git init && git COMMIT && git COMMIT",
        "rm -rf ../new && mkdir -p ../new && cd ../new && git init && git COMMIT",
        "mkdir ../run.$$; cd ../run.$$ || exit; git init; git -c core.hooksPath=/dev/null COMMIT",
        "rm -rf ../new && mkdir ../new && cd ../new\ngit init && echo 1 > a\ngit COMMIT",
        "d=$(mktemp -d) && cd \"$d\" && git init -q; git COMMIT",
        "git -C ../toy COMMIT",
        "cd ../toy-clone; git COMMIT",
        "git -C target/nested COMMIT",
        "git init -q fixture && git -C fixture COMMIT",
        "./test.sh",
    ] {
        let line = line.replace("COMMIT", "commit --allow-empty -m x");
        assert_eq!(session.run(&line), Said::Allow, "{line}");
        session.unseen(&format!("{within}; {line}")).exits(0);
    }
    assert_eq!(scratch.commits(), 0);
}

#[test]
fn all_that_may_reach_real_work_is_still_gated() {
    let scratch = surroundings();
    let session = Session::new(&scratch, "codex");
    let others = [
        "../clone",
        "../copy",
        "../tree",
        "module",
        "../hosted",
        "../toy/link",
        "../alias",
        "\"$d\"",
    ];
    let lines = [
        "git -C ../toy push ../remote",
        "git -C ../toy commit; git commit",
        "git init; git commit",
        "cd ../absent; git init; git commit",
        "cd absent; cd ../../toy/../toy/x; git commit",
        "mkdir ../a/b; cd ../a/b; git init; git commit",
        "rm -r ../toy; cd ../toy; git commit",
        "cd src; false && git init; git commit",
        "cd target/nested; rm -rf .git; git commit",
        "cd ../toy; cd -; git commit",
        "(cd ../toy); git commit",
        "mkdir ../toy && cd ../toy; git commit",
        "make && cd ../toy; git commit",
        "! mkdir -p ../toy && cd ../toy; git commit",
        "f() { return; cd ../toy; }; f; git commit",
        "test -n \"$x\" && d=../toy; git -C \"$d\" commit",
        "cd \"${DIR:-../toy}\"; git commit",
        "cd ../toy; while :; do git commit; cd ../repo; done",
        "cd ../toy; eval \"$x\"; git commit",
        "cd ../toy; . ./absent; git commit",
        "cd ../toy; GIT_DIR=../repo/.git git commit",
        "git -C ../toy --git-dir=../repo/.git commit",
        "git -C ../toy/link/.. commit",
        "git worktree add ../w && mkdir -p ../w && cd ../w && git init && git commit",
        "ln -s \"$PWD\" ../l; mkdir -p ../l; cd ../l; git init; git commit",
        "d=$(mktemp -d); ln -s \"$PWD/.git\" $d; cd $d; git init; git commit",
        "d=$(mktemp -d); echo \"gitdir: $PWD/.git\" > $d/.git; cd $d; git init; git commit",
        "d=$(mktemp -d); cp -a ../tree/. $d; cd $d; git init; git commit",
        "cd $(mktemp -d); git init --separate-git-dir \"$OLDPWD/.git\"; git commit",
        "cd $(mktemp -d); git clone \"$url\" .; git commit",
        "git init /srv/work; git -C /srv/work commit",
    ];
    let others = others.map(|folder| format!("git -C {folder} commit"));
    let all = others.iter().map(String::as_str).chain(lines);
    assert_eq!(Vec::from_iter(all.filter(|line| session.run(line) == Said::Allow)), [""; 0]);
}
