//! Diffs of a working copy, and patches as people make them.
#![cfg(unix)]

use std::fs;
use std::path::Path;
use std::process::Command;
use std::sync::Arc;

use pi_eval_process::{Tree, WorkingCopy};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

fn tree(files: &[(&str, &str)]) -> Tree {
    Tree::of(files.iter().map(|(name, text)| (Path::new(name), text.as_bytes())))
}

fn shell(dir: &Path, script: &str) -> String {
    let mut command = Command::new("sh");
    command.args(["-ec", script]).current_dir(dir).env_clear().env("HOME", "/nonexistent");
    let output = command.env("PATH", std::env::var_os("PATH").unwrap()).output().unwrap();
    assert!(output.status.success(), "{script}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

fn edited(start: &Tree, script: &str) -> WorkingCopy {
    let copy = WorkingCopy::new(Arc::new(start.clone())).unwrap();
    shell(copy.path(), script);
    copy
}

#[track_caller]
fn assert_same(left: &Tree, right: &Tree, patch: &str) {
    assert_eq!(Vec::from_iter(left.differences(right)), [""; 0].map(Path::new), "{patch}");
}

fn varied() -> Tree {
    let long: String = (0..3000).map(|line| format!("{line}\0\n")).collect();
    tree(&[
        ("a.txt", "one\ntwo\n-- three\n"),
        ("b/c d.txt", "x\r\ny\r\n"),
        ("bare", "no break"),
        ("data", &long),
        ("empty", ""),
        ("gone/old", "1\n2\n3\n4\n5\n"),
        ("swap", "a file\n"),
        ("tool", "exit 0\n"),
    ])
}

const EVERY_CHANGE: &str = r#"
    printf 'one\ntwo\n++ <think>```\n' > a.txt; printf 'x\r\nz\r\n' > 'b/c d.txt'
    printf 'still none' > bare; printf '\377' >> data; rm empty; : > new-empty
    mv gone/old moved; rmdir gone; rm swap; mkdir swap; echo in > swap/inner; chmod +x tool
    printf 'caf\351\n' > latin; ln -s /etc/passwd link; echo q > "$(printf 'odd\n"\303\251')"
"#;

#[test]
fn a_diff_rebuilds_the_copy_here_and_in_git() {
    let copy = edited(&varied(), EVERY_CHANGE);
    let (diff, wanted) = (copy.diff().unwrap().text, Tree::read(copy.path()).unwrap());
    assert_same(&varied().patched(&diff).unwrap(), &wanted, &diff);
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, &diff).unwrap();
    let apply = format!("git apply {}", file.path().display());
    let by_git = Tree::read(edited(&varied(), &apply).path()).unwrap();
    assert_same(&by_git, &wanted, &diff);
}

#[test]
fn gits_own_diff_applies() {
    let copy = edited(
        &varied(),
        "git init -q; git add -A; git -c user.name=t -c user.email=t@t commit -qm t",
    );
    shell(copy.path(), EVERY_CHANGE);
    for flags in ["", "--no-prefix", "-U0", "--no-renames"] {
        let script = format!(
            "echo 'latin binary' > .git/info/attributes; git add -A; git diff --cached --binary {flags}"
        );
        let diff = shell(copy.path(), &script);
        assert_same(&varied().patched(&diff).unwrap(), &Tree::read(copy.path()).unwrap(), &diff);
    }
}

#[test]
fn patches_apply_however_they_were_made() {
    let (start, fixed) = (tree(&[("src/f", "a\n\nb\nc\n")]), tree(&[("src/f", "a\n\nB\nc\n")]));
    let body = "@@ -1,4 +1,4 @@\n a\n \n-b\n+B\n c\n";
    let usual = format!("--- a/src/f\n+++ b/src/f\n{body}");
    for patch in [
        format!("--- src/f\n+++ src/f\n{body}"),
        format!("--- ./src/f.orig\t2026-01-01\n+++ ./src/f\t2026-01-02\n{body}"),
        format!("--- src/f\n+++ src/f.new\n{body}"),
        format!("diff -ru start/src/f fixed/src/f\n--- start/src/f\n+++ fixed/src/f\n{body}"),
        format!("--- a/tasks/x/src/f\n+++ b/tasks/x/src/f\n{body}"),
        format!("--- /home/me/src/f\n+++ /home/me/src/f\n{body}"),
        format!("Subject: Fix\n---\n f | 2 +-\n\n{usual}-- \n2.40\n"),
        format!("Here:\n```diff\n{usual}```\n- and that is all\n"),
        format!("\u{feff}{}", usual.replace('\n', "\r\n")),
        usual.replace("\n \n", "\n\n"),
        usual.replace("-1,4 +1,4", "-7,2 +7,2"),
        usual.replace("-1,4 +1,4", "-1,9 +1,9") + "\n\n",
        usual.replace("@@ -1,4 +1,4 @@", "@@"),
        usual.trim_end().to_owned(),
    ] {
        assert_same(&start.patched(&patch).expect(&patch), &fixed, &patch);
    }
    let added =
        "diff -ruN old/n new/n\n--- old/n\t1970-01-01 00:00:00\n+++ new/n\n@@ -0,0 +1 @@\n+x\n";
    assert_same(&tree(&[]).patched(added).unwrap(), &tree(&[("n", "x\n")]), added);
    let crlf = tree(&[("src/f", "a\r\n\r\nb\r\nc\r\n")]).patched(&usual).unwrap();
    assert_same(&crlf, &tree(&[("src/f", "a\r\n\r\nB\r\nc\r\n")]), &usual);
}

#[test]
fn a_patch_that_does_not_fit_or_leaves_the_folder_is_refused() {
    let new = |name: &str| format!("--- /dev/null\n+++ {name}\n@@ -0,0 +1 @@\n+x\n");
    let link = "diff --git a/l b/l\nnew file mode 120000\n--- /dev/null\n+++ b/l\n@@ -0,0 +1 @@\n+..\n\\ No newline\n";
    for (patch, why) in [
        (new("b/../escaped"), "outside"),
        (new("/escaped"), "outside"),
        (link.to_owned() + &new("b/l/escaped"), "not a folder"),
        ("--- a/f\n+++ b/f\n@@ -1 +1 @@\n-other\n+x\n".to_owned(), "line 3"),
        ("--- a/g\n+++ b/g\n@@ -1 +1 @@\n-a\n+x\n".to_owned(), "no file g"),
        ("Only in fixed: new.py\n".to_owned(), "diff -ruN"),
        ("I fixed it.".to_owned(), "not a diff"),
    ] {
        let error = tree(&[("f", "a\n")]).patched(&patch).unwrap_err().to_string();
        assert!(error.contains(why), "{patch}: {error}");
    }
}

#[test]
fn caches_history_and_pipes_stay_out_and_huge_files_are_refused() {
    let clutter = "mkdir -p __pycache__ .git node_modules/x target; mkfifo pipe
        touch __pycache__/a.pyc .git/config node_modules/x/a target/CACHEDIR.TAG";
    assert_eq!(edited(&varied(), clutter).diff().unwrap().text, "");
    let copy = edited(&varied(), "");
    fs::File::create(copy.path().join("sparse")).unwrap().set_len(1 << 40).unwrap();
    assert!(copy.diff().unwrap_err().to_string().contains("sparse: a changed file"));
}

#[test]
fn only_secrets_that_the_task_lacks_are_taken_out() {
    let start = tree(&[("f", "in_the_task_1\n")]);
    ["in_the_task_1", "sk-private-1"].into_iter().for_each(pi_eval_core::secrets::learn);
    let honest = edited(&start, "echo in_the_task_1 > g").diff().unwrap();
    assert!(!honest.is_redacted && honest.text.contains("+in_the_task"));
    let leaky = edited(&start, r"printf '\0sk-private-1' > g").diff().unwrap();
    assert!(leaky.is_redacted && !start.patched(&leaky.text).unwrap().mentions(b"sk-private"));
}

#[test]
fn a_folder_that_changed_since_it_was_read_is_not_copied() {
    let source = edited(&varied(), "");
    let start = Arc::new(Tree::read(source.path()).unwrap());
    fs::write(source.path().join("bare"), "other").unwrap();
    assert!(WorkingCopy::new(start).unwrap_err().to_string().contains("bare: it has changed"));
}

fn lines() -> impl Strategy<Value = String> {
    let line = prop::sample::select(
        &[
            "a\n", "b\n", "\n", "\r\n", "a\r\n", "-- a\n", "++ b\n", "- \n", "@@\n", "\\\n", "c",
            "\r",
        ][..],
    );
    prop::collection::vec(line, 0..30).prop_map(|lines| lines.concat())
}

proptest! {
    #![proptest_config(Config { cases: 500, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn any_edit_survives_its_diff(old in lines(), new in lines(), other in lines()) {
        let start = tree(&[("f", &old), ("g", &new)]);
        let copy = WorkingCopy::new(Arc::new(start.clone())).unwrap();
        fs::write(copy.path().join("f"), &new).unwrap();
        fs::write(copy.path().join("g"), format!("{other}{new}{old}")).unwrap();
        let diff = copy.diff().unwrap().text;
        assert_same(&start.patched(&diff).expect(&diff), &Tree::read(copy.path()).unwrap(), &diff);
    }

    #[test]
    fn no_patch_panics(body in lines(), numbers in any::<[usize; 2]>(), small in 0..5_usize) {
        for count in [numbers[1], small] {
            let patch = format!("--- f\n+++ f\n@@ -{},{count} +1,{small} @@\n{body}", numbers[0]);
            let _ = tree(&[("f", "a\nb\n")]).patched(&patch);
        }
    }
}
