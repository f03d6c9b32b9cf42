//! Verifying a finished study.

use crate::repo::{LOG, PLAN, Repo, git};
use crate::support::Scratch;

fn finished() -> Repo {
    let repo = Repo::new();
    repo.register().prereg("run").exits(0);
    repo
}

#[test]
fn check_makes_no_request_writes_nothing_and_passes_whatever_held() {
    let repo = Repo::new();
    repo.predict("verdict == 'b_better'").register().prereg("run").exits(1);
    let state = || (repo.server.requests().len(), repo.files.read(LOG), repo.files.store_text());
    let before = state();
    repo.prereg("check").exits(0).says("FAILED").says("they give the logged result");
    assert_eq!(repo.json("check", 0)["analysis"]["same_as_logged"], true);
    assert_eq!(state(), before);
}

#[test]
fn a_clone_with_other_line_endings_checks_from_any_folder() {
    let repo = Repo::new();
    repo.files
        .write("app.sh", "echo 7 #\n")
        .config("app", "backend = 'command'\ncommand = ['sh', 'app.sh']");
    repo.edit(PLAN, "\"old\"", "'app'").predict("wins == 32").register();
    repo.prereg("run --store prereg/replies").exits(0);
    let origin = repo.commit().files.path("");

    let clone = Scratch::new();
    git(&clone, &format!("clone -q -c core.autocrlf=true {} deep/copy", origin.display()));
    repo.remove("prereg");
    assert!(clone.read("deep/copy/prereg/plan.lock").contains("\r\n"));
    for step in ["check", "run", "check"] {
        let report = clone.json(&format!("prereg {step} deep/copy/{PLAN}"), 0);
        assert!(report["drift"].is_null());
    }
    let mut inside = clone.command(&["prereg", "check", "plan.toml"]);
    assert!(inside.current_dir(clone.path("deep/copy/prereg")).output().unwrap().status.success());
}

#[test]
fn an_edited_removed_or_added_reply_is_refused() {
    let repo = finished();
    let file = repo.replies_file();
    let text = repo.files.read(&file);
    let (first, rest) = text.split_once('\n').unwrap();
    for tampered in
        [text.replacen("Add the", "add the", 1), rest.into(), format!("{text}{first}\n")]
    {
        repo.files.write(&file, &tampered);
        repo.prereg("check").exits(3).says(".jsonl has changed");
        repo.prereg("run").exits(3);
    }
    repo.remove(&file);
    repo.prereg("check").exits(3).says(".jsonl is gone");
    repo.files.write(&file, &text);
    repo.prereg("check").exits(0);
    repo.files.write(&file.replace("replies-", "replies-0"), first);
    repo.prereg("check").exits(3).says(".jsonl is new");
}

#[test]
fn an_attempt_cut_short_after_the_judgement_lets_no_reply_in() {
    let repo = finished();
    repo.prereg("run").exits(0);
    let (log, file) = (repo.files.read(LOG), repo.replies_file());
    repo.files.write(LOG, log.trim_end().rsplit_once('\n').unwrap().0);
    repo.prereg("run").exits(0).says("cut short");
    repo.files.write(&file.replace("replies-", "replies-0"), &repo.files.read(&file));
    repo.prereg("check").exits(3).says(".jsonl is new");
}

#[test]
fn an_edited_or_shortened_log_is_refused() {
    let repo = finished();
    repo.prereg("run").exits(0);
    let log = repo.files.read(LOG);
    repo.edit(LOG, "\"held\":true", "\"held\":false")
        .prereg("check")
        .exits(3)
        .says(":3 has been edited");
    repo.files.write(LOG, &Vec::from_iter(log.lines().skip(3)).join("\n"));
    repo.prereg("check").exits(3).says("gone or out of order");
    repo.remove(LOG);
    repo.prereg("check").exits(3).says("no attempt that drew them");

    repo.files.write(LOG, &log);
    repo.commit().remove(LOG);
    repo.remove(".pi-eval");
    repo.commit().prereg("run").exits(3).says("lacks lines that were committed");
}

/// A program that consults a file outside the lock stands in for a later version's grader.
#[test]
fn a_grader_that_changes_is_told_apart_from_tampering() {
    let repo = Repo::unsandboxed();
    let task = r#"{"id":"x","prompt":"Say OK","grader":"command","command":["sh","grade.sh"]}"#;
    repo.append("suite.jsonl", task).files.write("grade.sh", "test ! -e stricter\n");
    repo.register().prereg("run").exits(0);
    repo.files.write("stricter", "");
    let ran = repo.prereg("check").exits(0).says("intact").says("a.pass_rate: 1.0 then");
    ran.says("new, task x, repetition 2: passed then, failed now");

    repo.remove("stricter");
    repo.predict("a.pass_rate == 1").register().prereg("run").exits(0);
    repo.files.write("stricter", "");
    let report = repo.json("check", 1);
    assert_eq!(report["predictions"][0]["held"], true);
    assert_eq!(report["drift"]["predictions"][0]["held"], false);
    repo.prereg("run").exits(0).says("come out differently today");
}

#[test]
fn a_grader_that_no_longer_passes_its_proof_is_told_apart_too() {
    let repo = Repo::unsandboxed();
    let task = r#"{"prompt":"Say OK","grader":"command","command":["sh","grade.sh"],"gold":"OK"}"#;
    repo.append("suite.jsonl", task).files.write("grade.sh", "test ! -e stricter\n");
    repo.register().prereg("run").exits(0);
    repo.files.write("stricter", "");
    repo.prereg("check").exits(1).says("intact").says("faulty tasks");
}
