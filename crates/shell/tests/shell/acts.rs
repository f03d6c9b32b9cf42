//! The kind, count and folder of acts, and those that only files on disk reveal.

use std::fs;
use std::path::{Path, PathBuf};

use pi_eval_shell::Kind::{Commit, Push, Unknown};
use pi_eval_shell::Times::{Many, Once};
use pi_eval_shell::{Kind, acts, acts_of_words};

fn kinds(line: &str, folder: &Path) -> Vec<Kind> {
    acts(line, folder).iter().map(|act| act.kind).collect()
}

fn project(files: &[(&str, &str)]) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in files {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    folder
}

#[test]
fn each_act_is_counted_once_and_loops_are_marked() {
    for (line, expected) in [
        ("git add . && git commit -m \"$(cat <<'E'\ngit push\nE\n)\"", &[(Commit, Once)][..]),
        ("git commit -m a && git push", &[(Commit, Once), (Push, Once)]),
        ("f() { git commit; }; f; f", &[(Commit, Once), (Commit, Once)]),
        ("timeout 9 env A=1 bash -lc 'git push' 2>&1 | tail", &[(Push, Once)]),
        ("git() { command git \"$@\"; }; git push", &[(Push, Once)]),
        ("python3 -c 'import os; os.system(\"git push\")'", &[(Push, Once)]),
        ("for i in 1 2; do git commit; done; git push", &[(Commit, Many), (Push, Once)]),
        ("until git push; do sleep 1; done", &[(Push, Many)]),
        ("f() { git push; f; }; f", &[(Push, Many), (Push, Many)]),
        ("ls | xargs -n1 git commit -m", &[(Commit, Many)]),
        ("trap 'git push' DEBUG", &[(Push, Many)]),
        ("retry 5 git push", &[(Push, Many)]),
        ("git $1", &[(Unknown, Once)]),
    ] {
        let found: Vec<_> =
            acts(line, Path::new("/none")).iter().map(|act| (act.kind, act.times)).collect();
        assert_eq!(found, expected, "{line}");
    }
}

#[test]
fn the_folder_is_given_only_when_the_line_fixes_it() {
    for (line, expected) in [
        ("git push", Some("/none/a")),
        ("cd b && git push", Some("/none/a/b")),
        ("(cd b); cd c | cat; git push", Some("/none/a")),
        ("d=..; git -C $d -C c push", Some("/none/c")),
        ("env -C /other git push", Some("/other")),
        ("git --git-dir=/other/.git push", Some("/other")),
        ("cd /tmp; GIT_DIR=/none/a/.git git push", Some("/none/a")),
        ("cd \"$d\" && git push", None),
        ("test -d b && cd b; git push", None),
        ("ssh host git push", None),
    ] {
        assert_eq!(
            acts(line, Path::new("/none/a"))[0].folder,
            expected.map(PathBuf::from),
            "{line}"
        );
    }
}

#[test]
fn aliases_come_from_config_files_includes_and_worktrees() {
    let folder = project(&[
        (
            "main/.git/config",
            "[alias]\r\n\tci = commit -v\r\n\tst = status\r\n[includeIf \"gitdir:x\"]\r\npath = more\r\n",
        ),
        (
            "main/.git/more",
            "[Alias]\nShip = \"!f() { git ci; \\\n git up; }; f\" ; both\n[include]\npath = absent",
        ),
        ("main/.git/worktrees/w/commondir", "../..\n"),
        ("tree/.git", "gitdir: ../main/.git/worktrees/w\n"),
        ("home/.gitconfig", "[alias]\nup = push"),
    ]);
    let run = |line: &str| {
        kinds(&format!("HOME=$PWD/home; unset GIT_CONFIG_GLOBAL; {line}"), folder.path())
    };
    assert_eq!(run("git -C main/deep/er ci"), [Commit]);
    assert_eq!(run("cd tree; git ship"), [Commit, Push]);
    assert_eq!(run("git up"), [Push]);
    assert_eq!(run("cd main; git st; git ci --dry-run; cd ..; git ci"), []);
}

#[test]
fn scripts_on_disk_count_for_what_they_plainly_do() {
    let folder = project(&[
        (
            "dev.sh",
            "#!/bin/sh\ncase $1 in\n test) git $MODE;;\n ship|rel*) \"$(dirname \"$0\")/bin/up\";;\nesac\n",
        ),
        ("bin/up", "git push\n"),
        ("lib.sh", "save() { git commit; }\n"),
        ("again.sh", "sh again.sh; sh again.sh\n"),
    ]);
    let run = |line| kinds(line, folder.path());
    assert_eq!(run("./dev.sh release"), [Push]);
    assert_eq!(run("bash dev.sh \"$goal\""), [Push]);
    assert_eq!(run("cat bin/up | sh"), [Push]);
    assert_eq!(run(". ./lib.sh; save"), [Commit]);
    assert_eq!(
        run("./dev.sh test; source lib.sh; cat bin/up; sh absent.sh; sh again.sh; sh /dev/zero"),
        []
    );
}

#[test]
fn separate_words_are_not_split_again() {
    let count = |argv: &[&str]| {
        let argv: Vec<_> = argv.iter().map(|&word| word.to_owned()).collect();
        acts_of_words(&argv, Path::new("/none")).len()
    };
    assert_eq!(count(&["bash", "-lc", "git push"]), 1);
    assert_eq!(count(&["echo", "; git push"]), 0);
    assert_eq!(count(&[]), 0);
}
