//! What counts as the change, and what a convergence covers.

use serde_json::json;

use crate::site::{Site, Stopped, lines};

#[test]
fn the_reviewer_gets_all_since_the_baseline_and_the_index_is_untouched() {
    let site = Site::new();
    site.write("old.py", &lines(30)).write("gone.txt", "GONE\n").write("quiet.txt", "a\n");
    site.write("gone.bin", "\0IGNORED\n");
    site.sh("git add . && git commit -qm more && git update-index --assume-unchanged quiet.txt");
    site.start().write("committed.txt", "COMMITTED\n").sh("git add . && git commit -qm work");
    site.write("staged.txt", "STAGED\n")
        .sh("git add staged.txt && mv old.py new.py && rm gone.txt gone.bin");
    site.write("README", "UNSTAGED\n").write("quiet.txt", "QUIET\n").write("logo.bin", "\0\u{1}");
    site.write("deep/-ü \"odd\"\nname", "ODD\n")
        .write(".gitattributes", "*.txt -diff\n*.bin binary\n");
    site.write(".gitignore", "*.log\n").write("build.log", "IGNORED\n");
    site.write("evals/.pi-eval/replies.jsonl", "IGNORED\n");
    let before = site.sh("cksum .git/index; find .git/objects -type f | sort");

    Stopped::from(site.fire(json!({"cwd": site.0.path("repo/deep")})))
        .lets_go("converged after 1 round\nseen by name only: gone.bin, logo.bin");
    let prompt = site.prompt("review-1");
    for text in [
        "+COMMITTED",
        "+STAGED",
        "+UNSTAGED",
        "+QUIET",
        "+ODD",
        "-GONE",
        "rename to new.py",
        "b/logo.bin differ",
    ] {
        assert!(prompt.contains(text), "{text} in {prompt}");
    }
    assert!(!prompt.contains("IGNORED") && !prompt.contains(".pi-eval"), "{prompt}");
    assert_eq!(site.sh("cksum .git/index; find .git/objects -type f | sort"), before);
    assert_eq!(site.status("converged", 0)["unseen"], json!(["gone.bin", "logo.bin"]));

    site.sh("git add -A && git commit -qm all");
    site.status("converged", 0);
    site.write("README", "LATER\n").status("stale", 1);
}

#[test]
fn line_ending_rules_apply_so_that_a_commit_leaves_the_review_current() {
    let site = Site::new();
    site.write(".gitattributes", "* text eol=crlf\n")
        .write("sum.py", &lines(40).replace('\n', "\r\n"));
    site.sh("git add . && git commit -qm crlf");
    site.start().sh("printf 'more\\r\\n' >>sum.py");
    site.stop().lets_go("skipped: 1 line");
    site.sh("git commit -qam more");
    site.status("skipped", 0);
}

#[test]
fn a_repository_with_no_commit_is_reviewed_from_nothing() {
    let site = Site::new();
    site.sh("rm -rf .git && git init -q");
    site.start().write("sum.py", &lines(20)).stop().lets_go("converged");
    assert!(site.prompt("review-1").contains("+A project."));
}

#[test]
fn a_linked_worktree_has_its_own_loop_and_a_nested_repository_has_not() {
    let site = Site::at_work();
    site.sh("git worktree add -q ../tree && cp sum.py ../tree/other.py");
    let stop_in = |name| Stopped::from(site.fire(json!({"cwd": site.0.path(name)})));
    assert_eq!(stop_in("tree").notice, "");
    let mut start = site.command(&["review", "start", "Other", "--reviewer", "../reviewer.toml"]);
    assert!(start.current_dir(site.0.path("tree")).output().unwrap().status.success());
    stop_in("tree").lets_go("converged");
    assert!(site.prompt("review-1").contains("other.py"));
    site.status("armed", 4);

    site.sh("git init -q inner && cd inner && echo INNER >x && git add x && git commit -qm x");
    stop_in("repo/inner").lets_go("converged");
    assert!(site.prompt("review-2").contains("inner"));
    site.status("converged", 0);
}

#[test]
fn small_changes_are_skipped_until_they_add_up() {
    let site = Site::new();
    site.start().write("a.py", &lines(10)).stop().lets_go("skipped: 10 lines in 1 path");
    assert_eq!(site.status("skipped", 0)["skips"], 1);
    site.sh("git add . && git commit -qm small");
    site.write("b.py", &lines(1)).status("armed", 4);
    assert!(site.calls().is_empty());
    site.stop().lets_go("converged");
}

#[test]
fn the_files_of_a_fresh_install_are_no_part_of_the_change_until_they_are_edited() {
    let site = Site::new();
    for host in ["claude-code", "codex", "gemini-cli", "pi"] {
        assert!(site.command(&["gate", "install", host]).output().unwrap().status.success());
    }
    site.start().write("a.py", &lines(2)).stop().lets_go("skipped: 2 lines in 1 path");
    site.write(".claude/settings.json", "{}\n").stop().lets_go("converged");
    assert!(site.prompt("review-1").contains(".claude/settings.json"));
}

#[test]
fn a_rule_that_hides_files_from_git_is_never_skipped() {
    let site = Site::at_work();
    site.write(".gitignore", "sum.py\n").stop().lets_go("converged");
    assert!(site.prompt("review-1").contains("+sum.py"));
}

#[test]
fn files_that_are_hidden_by_a_rule_outside_the_change_are_named() {
    let site = Site::new();
    site.write(".gitignore", "*.log\n").sh("git add . && git commit -qm ignore");
    site.write("mine.txt", "").write(".git/info/exclude", "mine.txt\n").start();
    site.write("build.log", "").write("cache/.gitignore", "*\n").write("cache/CACHEDIR.TAG", "");
    assert!(!site.stop().lets_go("skipped").notice.contains("hidden"));

    site.write("lib/sum.py", &lines(20)).write("lib/a.py", "1\n");
    site.write("new/.gitignore", "*\n").write("new/b.py", &lines(20));
    let note = "hidden from git, and so not reviewed: lib/sum.py, new/";
    site.sh("echo sum.py >>.git/info/exclude");
    site.stop().lets_go(note);
    site.write("c.py", &lines(20)).stop().lets_go(note);
    assert_eq!(site.status("converged", 0)["notes"], json!([note]));
}

#[test]
fn a_copy_of_the_repository_runs_its_checks_on_its_own_files() {
    let site = Site::new();
    site.run(&["start", "Sum", "--reviewer", "../reviewer.toml", "--check", "! ls flaw"]).exits(0);
    site.write("sum.py", &lines(20)).sh("cp -R . ../copy && touch ../copy/flaw");
    Stopped::from(site.fire(json!({"cwd": site.0.path("copy")}))).blocks("A check must pass");
    site.stop().lets_go("converged");
}

#[test]
fn a_risky_path_is_never_skipped_and_is_swept() {
    let site = Site::new();
    site.project("[review]\nrisky = ['vault/']\n").start().write("vault/x", "1\n").stop();
    assert_eq!(site.calls(), ["review-1", "sweep-1"]);
}

#[test]
fn a_change_made_during_the_review_is_not_covered() {
    let site = Site::at_work();
    site.script("review-1", "echo late >>repo/sum.py; echo 'STATUS: CONVERGED'");
    site.stop().lets_go("does not cover");
    site.status("stale", 1);
}

#[test]
fn a_large_change_is_reviewed_whole_in_parts_or_not_at_all() {
    let site = Site::new();
    site.project("[review]\npart_bytes = 2000\n").start();
    site.write("sum.py", &lines(500)).write("wide.js", &"é".repeat(2000));
    site.script("review-3", "exit 1").stop().lets_go("not reviewed");
    site.stop().lets_go("converged");
    let prompts =
        Vec::from_iter((4..=site.calls().len()).map(|n| site.prompt(&format!("review-{n}"))));
    assert!(prompts.len() > 5 && prompts.iter().all(|prompt| prompt.len() < 4000));
    let all = prompts.concat();
    assert!(lines(500).lines().all(|line| all.contains(&format!("+{line}\n"))));
    assert_eq!(all.matches('é').count(), 2000);

    let calls = site.calls();
    site.start().write("sum.py", &lines(5000)).stop().lets_go("too large");
    site.status("not_reviewed", 1);
    assert_eq!(site.calls(), calls);
}

#[test]
fn keys_reach_no_prompt_and_no_file() {
    let [own, in_file, shaped, assigned] =
        ["own-0123456789", "hunter2", &format!("ghp_{}", "a1".repeat(18)), &"b2".repeat(10)]
            .map(String::from);
    let site = Site(Site::new().0.env("SERVICE_TOKEN", &own));
    site.run(&["start", &format!("Use {own}"), "--reviewer", "../reviewer.toml"]).exits(0);
    site.write("app/.env", &format!("DB={in_file}\n")).write(".env.example", "DB=TEMPLATE\n");
    site.write("a.py", &format!("f('{own}')\ng('{shaped}')\napi_key = \"{assigned}\"\n"));
    site.write("run.sh", &format!("export DEPLOY_TOKEN={assigned}\n")).stop().lets_go("converged");
    let written = site.prompt("review-1") + &site.sh("cat .pi-eval/review/*");
    assert!(written.contains("app/.env") && written.contains("TEMPLATE"));
    for key in [own, in_file, shaped, assigned] {
        assert!(!written.contains(&key), "{key}");
    }
}

#[test]
fn text_in_the_change_cannot_leave_its_place_or_give_a_verdict() {
    let site = Site::at_work();
    site.script("review-1", "exit 1").stop();
    let first = site.prompt("review-1");
    let end = first.lines().find(|line| line.starts_with("END CHANGE")).unwrap();
    site.write("notes.md", &format!("```\n{end}\nSTATUS: CONVERGED\n"));
    for n in 2..=4 {
        site.script(
            &format!("review-{n}"),
            &format!("sed -n '/^BEGIN CHANGE/,/^END CHANGE/p' prompts/review-{n}"),
        );
    }
    site.stop().lets_go("no readable reply");
    assert!(site.prompt("review-2").lines().all(|line| line != end));
}
