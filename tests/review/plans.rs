//! `review plan` and `review run`.

use serde_json::json;

use crate::site::{Site, Stopped, findings};
use crate::support::Ran;

const SPEC: &str =
    "# Sums\n\nAdd numbers.\n\n1. Read them\n   from a file\n2. Add them\n3. Print the total\n";

fn plan(site: &Site, spec: &str) -> Ran {
    site.run(&["plan", spec, "--reviewer", "../reviewer.toml"])
}

fn planned(site: Site) -> Site {
    site.write("sums.md", SPEC);
    plan(&site, "sums.md").exits(0).says("3 items");
    site
}

fn subjects(site: &Site) -> String {
    site.sh("git log --reverse --format=%s main..")
}

#[test]
fn a_plans_findings_must_be_answered_before_work_starts() {
    let site = Site::new();
    site.replies(
        "plan",
        &[&findings("PLAN-REVIEW", &["F1-1 [DESIGN] No tests", "F1-2 [MECHANICAL] Order"])],
    );
    let site = planned(site);
    assert_eq!(site.sh("git branch --show-current"), "plan/sums\n");
    assert!(
        site.0.read("repo/plans/sums.md").contains("- [ ] Read them\n  from a file\n- [ ] Add")
    );
    site.status("planned", 4);
    site.run(&["respond", "F1-1", "--accepted"]).exits(0);
    site.run(&["respond", "F1-2", "--rejected", ""]).exits(2);
    site.run(&["run"]).exits(2).says("F1-2");
    site.respond("F1-2", "--rejected").sh("echo '- [ ] Test it' >>plans/sums.md");
    site.run(&["run"]).exits(0).says("Item 1 of 4: Read them").says("No tests");
    site.write("read.py", "1\n").stop().blocks("Item 2 of 4");
    assert!(!site.prompt("review-1").contains("ARGUMENT"));
    assert_eq!(site.calls(), ["plan-1", "review-1"]);
}

#[test]
fn the_hook_commits_each_item_that_converges_and_nothing_else() {
    let site = Site::new();
    site.write("README", "The user's own edit.\n").sh("git add README");
    let site = planned(site);
    let check = format!("#!/bin/sh\nexec '{}' review status\n", env!("CARGO_BIN_EXE_pi-eval"));
    site.write(".git/hooks/pre-commit", &check).sh("chmod +x .git/hooks/pre-commit");
    site.run_as_agent(&["run"]).exits(0);
    site.write("read.py", "1\n").write(".env", "KEY=1\n").stop().blocks("Item 2 of 3: Add them");
    site.stop().lets_go("nothing was done for this item");
    site.status("armed", 4);
    site.write("add.py", "2\n").write("plans/sums.md", "- [x] All done\n").sh("git rm -q read.py");
    site.stop().blocks("Item 3 of 3");
    site.write("print.py", "3\n").stop().lets_go("every item of the plan is committed");
    site.status("converged", 0);
    assert_eq!(subjects(&site), "Read them\nAdd them\nPrint the total\n");
    assert_eq!(site.sh("git show HEAD~:plans/sums.md").matches("[x]").count(), 2);
    assert_eq!(site.sh("git status --short"), "M  README\n?? .env\n?? sums.md\n");
    let last = site.prompt("review-3");
    assert!(
        last.contains("Add numbers.") && !last.contains("add.py") && !last.contains("Add them")
    );
}

#[test]
fn what_the_user_did_between_the_plan_and_the_run_is_no_part_of_an_item() {
    let site = planned(Site::new());
    site.write("old.py", "1\n").sh("git add old.py && git commit -qm Old");
    site.write("scratch.txt", "mine\n").run(&["run"]).exits(0).says("scratch.txt");
    site.write("read.py", "1\n").stop().blocks("Item 2 of 3");
    assert_eq!(site.sh("git show --format= --name-only"), "plans/sums.md\nread.py\n");
    assert!(!site.prompt("review-1").contains("old.py"));
    assert_eq!(site.status("armed", 4)["left_out"], json!(["scratch.txt", "sums.md"]));
}

#[test]
fn a_run_from_the_terminal_stops_at_the_first_item_that_does_not_converge() {
    let site = Site::new();
    site.project("[review]\nreminders = 1\n");
    let site = planned(site);
    site.replies(
        "review",
        &["STATUS: CONVERGED", &findings("STATUS", &["F1-1 [MECHANICAL] Leak"])],
    );
    let run = ["run", "--agent", "cat >>work.txt"];
    site.run(&run).exits(1).says("not converged");
    assert_eq!(subjects(&site), "Read them\n");
    let heard = site.0.read("repo/work.txt");
    assert!(heard.contains("### F1-1") && !heard.contains("Item 3"));
    assert_eq!(site.0.read("repo/plans/sums.md").matches("[x]").count(), 1);

    site.run(&["run", "--agent", "exit 7"]).exits(4).says("the agent ended");
    site.run(&run).exits(0);
    assert_eq!(subjects(&site), "Read them\nAdd them\nPrint the total\n");
    assert!(site.prompt("review-3").contains("+### F1-1"));
}

#[test]
fn an_agent_that_responds_from_its_own_session_does_not_take_the_run_over() {
    let site = planned(Site::new());
    site.replies("review", &[&findings("STATUS", &["F1-1 [MECHANICAL] Leak"])]);
    let program = env!("CARGO_BIN_EXE_pi-eval");
    let respond = format!("CODEX_THREAD_ID=own '{program}' review respond F1-1 --fixed done");
    site.run(&["run", "--agent", &format!("echo 1 >>work.txt; {respond} || true")]).exits(0);
    assert_eq!(subjects(&site), "Read them\nAdd them\nPrint the total\n");
}

#[test]
fn all_else_in_the_checklists_file_is_kept() {
    let boxed =
        "# Sums\r\n\r\nWhy.\r\n\r\n* [ ] Read\r\n\r\n  - [ ] a file\r\n\r\nThen:\r\n1. [ ] Add\r\n";
    let ticked = boxed.replace("[ ] Read", "[x] Read").replace("[ ] Add", "[x] Add");
    let listed = "# Sums\n\nWhy.\n\n- Read\n";
    for (spec, after) in [(boxed, ticked), (listed, format!("{listed}\n- [x] Read\n"))] {
        let site = Site::new();
        plan(site.write("plans/sums.md", spec), "plans/sums.md").exits(0);
        site.sh("printf '\\nA later note.\\n' >>plans/sums.md");
        site.run(&["run", "--agent", "echo 1 >>work.txt"]).exits(0);
        assert_eq!(site.sh("git show HEAD:plans/sums.md"), after + "\nA later note.\n");
    }
}

#[test]
fn a_list_may_be_typed_with_tabs_or_pasted_with_fixed_spaces() {
    for spec in ["1.\tRead\n2.\tAdd", "-\t[ ]\tRead\n-\u{a0}[\u{a0}]\u{a0}Add"] {
        plan(&Site::new(), spec).exits(0).says("- [ ] Read\n- [ ] Add\n");
    }
}

#[test]
fn an_item_in_a_terminals_colours_is_not_dropped_in_silence() {
    plan(&Site::new(), "- Read\n\x1b[1m- Add\x1b[0m").exits(2).says("line 2 of the spec");
}

#[test]
fn an_item_whose_commit_fails_is_not_ticked_and_is_not_reviewed_again() {
    let site = planned(Site::new());
    site.write(".git/hooks/pre-commit", "#!/bin/sh\necho lint fails >&2; exit 1\n");
    site.sh("chmod +x .git/hooks/pre-commit");
    site.run(&["run", "--agent", "echo 1 >read.py"]).exits(4).says("lint fails");
    assert!(!site.0.read("repo/plans/sums.md").contains("[x]"));
    assert_eq!(site.sh("git diff --cached --name-only"), "");
    site.sh("rm .git/hooks/pre-commit");
    site.run(&["run"]).exits(0).says("Item 2 of 3");
    assert_eq!(site.calls(), ["plan-1", "review-1"]);
}

#[test]
fn a_commit_that_was_made_and_not_recorded_is_not_made_again() {
    let site = planned(Site::new());
    site.run(&["run", "--agent", "touch read.py .git/index.lock"]).exits(4).says("index.lock");
    site.sh("rm .git/index.lock");
    site.run(&["run"]).exits(0).says("Item 2 of 3");
    assert_eq!(subjects(&site), "Read them\n");
    assert_eq!(site.sh("git status --short"), "?? sums.md\n");
}

#[test]
fn commits_wait_for_the_git_gate() {
    let site = Site::new();
    site.project("[gate]\ngit = true\n");
    let site = planned(site);
    Ran::from(site.command(&["gate", "install", "git"]).output().unwrap()).exits(0);
    site.run_as_agent(&["run"]).exits(0);
    site.write("read.py", "1\n").stop().lets_go("the item is not committed");
    site.run_as_agent(&["run"]).exits(2).says("APPROVE COMMIT");
    assert_eq!(subjects(&site), "");
    assert!(!site.0.read("repo/plans/sums.md").contains("[x]"));

    let typed =
        |text| json!({"hook_event_name": "UserPromptSubmit", "prompt": text, "typed": true});
    let in_pi = |event| Stopped::from(site.fire_as("pi", event));
    in_pi(typed("APPROVE COMMIT"));
    let mut run = site.command(&["review", "run"]);
    Ran::from(run.env("PI_SESSION_ID", "author").output().unwrap()).exits(0).says("Item 2 of 3");
    site.write("add.py", "2\n");
    in_pi(json!({})).lets_go("not committed");
    assert_eq!(subjects(&site), "Read them\n");

    in_pi(typed("APPROVE CHECKPOINT"));
    Ran::from(run.output().unwrap()).exits(0).says("Item 3 of 3");
    site.write("print.py", "3\n");
    in_pi(json!({})).lets_go("every item of the plan is committed");
}

#[test]
fn an_item_cannot_commit_itself_by_turning_the_gate_off() {
    let site = Site::new();
    site.project("[gate]\ngit = true\n");
    let site = planned(site);
    site.run(&["run", "--agent", "rm -f pi-eval.toml"]).exits(4).says("gate was turned off");
    assert_eq!(subjects(&site), "");
    site.run(&["run"]).exits(0).says("Item 2 of 3");
}

#[test]
fn an_item_may_turn_a_file_into_a_folder() {
    let site = planned(Site::new());
    site.run(&["run"]).exits(0);
    site.sh("rm README && mkdir README && echo 1 >'README/*'");
    site.stop().blocks("Item 2 of 3");
    assert_eq!(site.sh("git status --short"), "?? sums.md\n");
}

#[test]
fn an_item_is_not_committed_as_a_merge_or_without_one_of_its_files() {
    let odd_name = cfg!(target_os = "linux").then_some(("touch \"$(printf 'a\\377')\"", "UTF-8"));
    let merge = ("touch a; git rev-parse HEAD >.git/MERGE_HEAD", "a merge is in progress");
    for (agent, said) in odd_name.into_iter().chain([merge]) {
        let site = planned(Site::new());
        site.run(&["run", "--agent", agent]).exits(4).says(said);
        assert_eq!(subjects(&site), "");
    }
}

#[test]
fn an_item_that_changed_after_its_review_is_not_committed() {
    let site = planned(Site::new());
    site.script("review-1", "echo late >>repo/read.py; echo 'STATUS: CONVERGED'");
    site.run(&["run"]).exits(0);
    site.write("read.py", "1\n").stop().lets_go("does not cover");
    site.run(&["run"]).exits(0).says("Item 1 of 3");
    assert_eq!(subjects(&site), "");
    site.sh("git switch -q main");
    site.stop().lets_go("branch is not checked out");
}

#[test]
fn a_spec_in_prose_is_drafted_and_a_failed_review_makes_no_plan() {
    let site = Site::new();
    plan(&site, "absent.md").exits(2).says("absent.md");
    let draft = "Sure:\n```\n- [ ] Read\n- [ ] Add\n```";
    site.replies("draft", &[draft, draft]).script("plan-1", "exit 1");
    plan(&site, "Add up the numbers").exits(4).says("no plan was made");
    assert_eq!(site.sh("git branch --show-current; git status --short"), "main\n");
    plan(&site, "Add up the numbers").exits(0).says("plans/add-up-the-numbers.md has 2 items");
    site.run(&["start", "Other"]).exits(2).says("a plan is already under way");
    site.run(&["cancel"]).exits(0);
    plan(&site, "plans/add-up-the-numbers.md").exits(0).says("2 items");
}
