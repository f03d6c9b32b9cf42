//! Commits and pushes in scratch repositories, and in those that only look like one.

use crate::project::{COMMIT, Said, Session, gated};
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
        "git init -q ../tracking && git -C ../tracking config branch.main.remote host.invalid:a",
        "git clone -q --mirror ../remote ../toy/mirror",
        "ln -s ../repo/src ../toy/link && mkdir ../alias && ln -s ../repo/.git ../alias/.git",
    ];
    scratch.sh(&lines.join(" && ")).exits(0);
    scratch
}

#[test]
fn a_commit_or_push_in_a_scratch_repository_needs_no_approval() {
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
        "cp -r src ../sources && cd ../sources && git init && git COMMIT",
        "d=../run-$(date +%s); mkdir $d; cd $d; git init a; git init b; cd a; cd ../b; git COMMIT",
        "uname && cd target/nested && git COMMIT",
        "export d=$(mktemp -d); sh -c 'cd \"$d\"; git init; git COMMIT'",
        "d=$(mktemp -d); sh -c \"git init $d\"; cd $d; git COMMIT",
        "cd ../toy; rm -rf *.o; echo '*.o' >> .git/info/exclude; mkdir -p .git/hooks; git COMMIT",
        "cd $(mktemp -d); git init; git config core.hooksPath /dev/null; git COMMIT",
        "git -C ../toy-clone push origin HEAD:one",
        "cd $(mktemp -d) && git init --bare r.git && git clone r.git w && cd w && git COMMIT && git push",
        "d=$(mktemp -d); git init --bare $d/r; cd ../toy; git remote add r $d/r; git push -u r HEAD",
        "git init --bare ../bare; cd target/nested; git push ../../../bare HEAD",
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
        // The folder may have gone.
        "make clean; cd target/nested; git commit",
        "python3 clean.py; cd target/nested; ls && git commit",
        "git clean -ffdx; cd target/nested; git commit",
        "rm -rf ../to*; cd ../toy; git commit",
        "cd target/nested; rm -rf .g*; git commit",
        // It was never made.
        "d=$(mktemp -d -t toy); cd \"$d\"; git init; git commit",
        "cd src; git init --no-such-option; git commit",
        "mkdir -p src/.git/hooks; cd src; git commit",
        "git clone ../home ../c; cd ../c; git commit",
        // The variable is empty there.
        "d=$(mktemp -d); bash -c 'cd \"$d\"; git init; git commit'",
        "f() { local d=../toy; }; f; git -C \"$d\" commit",
        // It leads to real work.
        "git clone . ../c; cd ../c; git commit",
        "git clone ../remote ../c; cd ../c; git push",
        "git init --bare ../bare; git push ../bare",
        "git -C ../toy push ../repo main:other",
        "git -C ../toy push host.invalid:a",
        "git -C ../toy push \"$url\"",
        "git -C ../toy push --repo=../remote",
        "git -C ../tracking push",
        "git -C ../toy/mirror push",
        "cp -r . ../c && cd ../c && git init && git push",
        "cd ../toy-clone; git remote set-url origin ../remote; git push",
        "cd ../toy-clone; git remote add up host.invalid:a; git push up",
        "cd ../toy-clone; git config remote.origin.url ../remote; git push",
        "cd ../toy-clone; gh repo create --source .; git push",
        "cd ../toy; git config --global core.hooksPath /dev/null",
    ];
    let others = others.map(|folder| format!("git -C {folder} commit"));
    let all = others.iter().map(String::as_str).chain(lines);
    assert_eq!(Vec::from_iter(all.filter(|line| session.run(line) == Said::Allow)), [""; 0]);
}

#[test]
fn hooks_for_all_repositories_let_a_nested_scratch_repository_commit() {
    let scratch = surroundings();
    scratch.sh("git config --global core.hooksPath ~/hooks && pi-eval gate install git").exits(0);
    scratch.as_agent(&format!("cd target/nested && {COMMIT}")).exits(0);
    for folder in [".", "module", "../tree"] {
        scratch.as_agent(&format!("cd {folder} && {COMMIT}")).exits(1).says("git gate");
    }
}
