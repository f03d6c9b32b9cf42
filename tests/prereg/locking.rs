//! What a lock accepts, and what breaks it.

use crate::repo::{CALLS, LOCK, PLAN, Repo};
use crate::support::{Scratch, sums};

#[test]
fn locking_calls_no_model_and_locking_again_changes_nothing() {
    let repo = Repo::new();
    let report = repo.json("lock", 0);
    assert_eq!((&report["calls"], &report["is_new"]), (&CALLS.into(), &true.into()));
    let files = Vec::from_iter(report["lock"]["files"].as_object().unwrap().keys());
    assert_eq!(files, ["../analysis/verdict.sh", "../suite.jsonl", "plan.toml"]);
    let lock = repo.files.read(LOCK);
    repo.prereg("lock").exits(0).says("Already locked");
    assert_eq!(repo.files.read(LOCK), lock);
    assert!(repo.server.requests().iter().all(|request| request.method == "GET"));
    assert!(!repo.files.path(".pi-eval").exists());
}

#[test]
fn a_slip_in_the_plan_is_an_error_with_its_line() {
    let test = "verdict == 'a_better' && cost_ratio < 3";
    let slips = [
        ("reps = 2", "rep = 2", 5, "did you mean `reps`?"),
        ("reps = 2", "reps = 0", 5, "out of range"),
        ("reps = 2", "reps = 'two'", 5, "invalid type"),
        ("reps = 2", "margin = 3", 5, "0.03 for 3 points"),
        ("reps = 2", "seed = 3", 5, "stop_early"),
        ("reps = 2", "inputs = ['helpers']", 5, "there is no input"),
        ("reps = 2", "inputs = ['..']", 5, "the plan's own folder"),
        ("\"strict\"", "'rate'\nfrugal = true", 7, "only with the strict rule"),
        ("\"strict\"", "'lenient'", 6, "lenient"),
        ("\"new\"", "'neww'", 3, "did you mean `new`?"),
        ("../suite.jsonl", "suite.jsonl", 2, "relative to the plan"),
        ("verdict.sh", "absent.sh", 7, "there is no script"),
        ("holds_if", "hold_if", 11, "did you mean `holds_if`?"),
        (test, "verdict == ", 11, "`holds_if`"),
        (test, "wins > 3 || cost_ration < 3", 11, "did you mean `cost_ratio`?"),
        (test, "verdict == a_better", 11, "put it in quotes"),
        (test, "verdict == 'a_beter'", 11, "did you mean `a_better`?"),
        (test, "verdict == 'equivalent'", 11, "without a margin"),
        (test, "wins - losses", 11, "not true or false"),
        (test, "verdict > 3", 11, "cannot compare"),
        (test, "1 < 2", 11, "names no figure"),
    ];
    let repo = Repo::new();
    let plan = repo.files.read(PLAN);
    for (from, to, line, said) in slips {
        repo.edit(PLAN, from, to)
            .prereg("lock")
            .exits(2)
            .says(&format!("{PLAN}:{line}:"))
            .says(said);
        assert!(!repo.files.path(LOCK).exists());
        repo.files.write(PLAN, &plan);
    }
}

#[test]
fn a_plan_that_could_never_run_is_not_locked() {
    let repo = Repo::new();
    repo.edit(PLAN, "\"old\"", "'new'").prereg("lock").exits(3).says("the same settings");
    let repo = Repo::new();
    repo.edit("suite.jsonl", "{", "{\"gold\":\"7\",").prereg("lock").exits(3).says("faulty tasks");
}

#[test]
fn recorded_and_stored_replies_are_refused_as_older() {
    let repo = Repo::new();
    repo.files.recorded("saved", &["11"]).run("run old --reps 1").exits(0);
    repo.edit(PLAN, "\"old\"", "'saved'").prereg("lock").exits(3).says("older replies");
    repo.edit(PLAN, "'saved'", "'@old'").prereg("lock").exits(3).says("older replies");
}

#[test]
fn only_a_committed_and_unedited_lock_runs() {
    let repo = Repo::new();
    repo.prereg("run").exits(3).says("there is no prereg/plan.lock");
    repo.prereg("lock").exits(0);
    repo.prereg("run").exits(3).says("is not committed");
    crate::repo::git(&repo.files, "add -A");
    repo.prereg("check").exits(3).says("is not committed");
    repo.commit().prereg("lock --reason again").exits(0);
    repo.prereg("run").exits(3).says("is not the lock that is committed");
    repo.edit(LOCK, "\"results_seen\": false", "\"results_seen\": true").commit();
    assert_eq!(repo.json("run", 3)["refusals"][0]["found"], "prereg/plan.lock has been edited");
    repo.edit(LOCK, "\"version\": 2", "\"version\": 3").prereg("run").exits(2).says("upgrade");
    assert_eq!(repo.server.task_calls(), 0);
}

#[test]
fn outside_a_repository_a_plan_locks_but_does_not_run() {
    let repo = Repo::new();
    repo.remove(".git");
    repo.prereg("lock").exits(0);
    repo.prereg("run").exits(3).says("not in a git repository");
}

/// A plan that reaches a file in every way that one can.
fn reaching_far() -> Repo {
    let repo = Repo::unsandboxed();
    let checked =
        "[[tasks]]\nid = 'x'\nprompt = 'Say x'\ngrader = 'command'\ncommand = ['sh', 'grade.sh']";
    let app = "backend = 'command'\ncommand = ['sh', '-e', 'app.sh']\ninputs = ['prompts']\n";
    for (name, text) in [
        ("suites/all.toml", "include = ['middle.toml', '../pool']\n"),
        ("suites/middle.toml", "include = ['../suite.jsonl']\n"),
        ("pool/checked.toml", checked),
        ("pool/grade.sh", "true\n"),
        ("app/app.toml", app),
        ("app/app.sh", "echo 7\n"),
        ("app/prompts/system.txt", "Be brief.\n"),
        ("analysis/helper.sh", "true\n"),
    ] {
        repo.files.write(name, text);
    }
    repo.edit(PLAN, "../suite.jsonl", "../suites/all.toml").edit(
        PLAN,
        "\"old\"",
        "'../app/app.toml'",
    );
    repo.edit(PLAN, "reps = 2", "reps = 1\ninputs = ['../analysis/helper.sh']").register();
    repo
}

#[test]
fn editing_or_removing_any_locked_file_is_refused_by_name() {
    let repo = reaching_far();
    for file in [
        PLAN,
        "suite.jsonl",
        "suites/all.toml",
        "pool/checked.toml",
        "pool/grade.sh",
        "app/app.toml",
        "app/app.sh",
        "app/prompts/system.txt",
        "analysis/verdict.sh",
        "analysis/helper.sh",
    ] {
        let (text, name) = (repo.files.read(file), file.trim_start_matches("prereg/"));
        repo.append(file, "\n").prereg("run").exits(3).says(&format!("{name} has changed"));
        repo.remove(file);
        repo.prereg("check").exits(3).says(&format!("{name} is gone"));
        repo.files.write(file, &text);
    }
    assert_eq!(repo.server.task_calls(), 0);
    repo.prereg("check").exits(4).says("refused over its lock");
}

#[test]
fn a_change_that_reaches_the_study_by_another_way_is_refused() {
    let repo = reaching_far();
    repo.files.write("app/prompts/more.txt", "");
    repo.prereg("run").exits(3).says("more.txt is new");
    repo.remove("app/prompts/more.txt");
    repo.files.write("pool/more.jsonl", sums(40).lines().last().unwrap());
    repo.prereg("run").exits(3).says("more.jsonl is new");
    repo.remove("pool/more.jsonl");
    repo.append("suites/middle.toml", "# It only includes others.\n");
    repo.prereg("run").exits(3).says("middle.toml has changed");
    assert_eq!(repo.server.task_calls(), 0);
}

#[test]
fn only_the_plans_own_configs_in_the_project_are_locked() {
    let repo = Repo::new();
    repo.register().files.chat_config("other", &repo.server.url, "thinks", "");
    repo.prereg("check").exits(4);
    repo.edit("pi-eval.toml", "'weak'", "'weak'\ntemperature = 1.5").commit();
    repo.prereg("run").exits(3).says("`temperature` of config `old` is new");
    repo.edit("pi-eval.toml", "input = 2", "input = 1");
    repo.prereg("run").exits(3).says("`price` of config `new` has changed");
    repo.edit("pi-eval.toml", "config.new", "config.newer").prereg("run").exits(3).says("`new`");
}

#[test]
fn a_built_in_suite_is_not_shadowed_from_the_current_folder() {
    let repo = Repo::new();
    let lock = repo.edit(PLAN, "../suite.jsonl", "starter").json("lock", 0);
    let elsewhere = Scratch::new();
    elsewhere.write("starter/tasks.jsonl", &sums(1));
    let again = elsewhere.json(&format!("prereg lock {}", repo.files.path(PLAN).display()), 0);
    assert_eq!(again["lock"], lock["lock"]);
}
