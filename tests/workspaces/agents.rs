//! Scripted agents, from the run to the store and the verdict.

use serde_json::json;

use crate::support::Scratch;
use crate::{FIX, FIXED, assert_fails, patch, project, unsandboxed};

fn fixing_beats_idling(scratch: &Scratch) {
    scratch.agent("fixer", FIX, "").agent("idler", "echo All done", "");
    let report = scratch.json("compare fixer idler --reps 2", 0);
    assert_eq!((&report["verdict"], &report["wins"]), (&json!("a_better"), &json!(6)));
}

#[test]
fn the_agent_that_fixes_the_bugs_wins() {
    fixing_beats_idling(&unsandboxed(6, ""));
}

#[test]
#[ignore = "needs bubblewrap"]
fn it_wins_in_the_sandbox_too_and_those_replies_are_kept_apart() {
    let scratch = project(6, "");
    fixing_beats_idling(&scratch);
    scratch.agent("kept", FIX, "inputs = []").run("run kept").exits(0);
    scratch.run("run kept").exits(0).says("18 stored replies reused");
    scratch.run("run kept --no-sandbox").exits(0).says("18 calls");
}

#[test]
fn no_change_is_an_answer_and_a_crash_is_not() {
    let scratch = unsandboxed(1, "");
    scratch.agent("silent", "", "").agent("crash", &format!("{FIX}; exit 1"), "");
    let silent = scratch.result("silent", 0);
    assert_eq!(
        (&silent["outcome"], &silent["extracted"]),
        (&json!("answered"), &json!("no change"))
    );
    assert_fails(&silent, "exit status 1");
    assert!(scratch.result("crash", 4)["passed"].is_null());
}

#[test]
fn a_new_oracle_regrades_and_a_new_folder_asks_again() {
    let scratch = unsandboxed(2, "");
    scratch.agent("it", "echo 'add() { echo 8; }' > lib.sh", "inputs = []");
    let run = || {
        let report = scratch.json("run it --reps 1", 0);
        json!([report["passed"], report["spend"]["calls"]])
    };
    assert_eq!(run(), json!([2, 2]));
    scratch.write("suite/t0/oracle/check.sh", ". ./lib.sh; [ $(add 1 1) = 2 ]");
    assert_eq!(run(), json!([1, 0]));
    scratch.write("suite/t1/start/notes", "new");
    assert_eq!(run(), json!([1, 1]));
}

#[test]
fn an_identical_diff_is_tested_once() {
    let scratch = unsandboxed(1, "");
    let check =
        format!("echo >> {}; . ./lib.sh; [ $(add 1 1) = 2 ]", scratch.path("runs").display());
    scratch.write("suite/t0/oracle/check.sh", &check).agent("it", "echo x > new", "");
    scratch.run("run it --reps 5").exits(0);
    assert_eq!(scratch.read("runs").len(), 3, "the gold patch, the untouched folder and the reply");
}

#[test]
fn a_diff_is_not_read_as_prose_and_holds_no_key() {
    let key = "sk-0123456789abcdef";
    let scratch = unsandboxed(1, "").env("MY_KEY", key).env("A_TOKEN", "{ echo $(($1");
    let notes = "printf '</think>\\n```\\n<think>\\n' > notes";
    scratch.agent("honest", &format!("{FIX}; {notes}"), "");
    assert_eq!(scratch.result("honest", 0)["passed"], true);
    scratch.agent("leaky", "echo $MY_KEY | tee key", "api_key_env = 'MY_KEY'");
    scratch.run("run leaky").exits(4).says("was taken out of the diff");
    assert!(!scratch.store_text().contains(key));
}

#[test]
fn history_does_not_leak_and_nothing_planted_in_it_runs() {
    let scratch = unsandboxed(1, "");
    let mark = scratch.path("ran");
    let script = format!(
        "set -e; [ ! -e .git/fix ]; [ $(git rev-list --count HEAD) = 1 ]
         {FIX}; echo ignored > .gitignore; echo x > ignored; git commit -qam Fix
         git config core.fsmonitor 'touch {0}'; git config diff.external 'touch {0}'",
        mark.display()
    );
    scratch.write("suite/t0/start/.git/fix", FIXED).agent("it", &script, "");
    let result = scratch.result("it", 0);
    assert_eq!(result["extracted"], ".gitignore, ignored, lib.sh");
    assert!(result["passed"] == true && !mark.exists());
}

#[test]
fn the_other_commands_take_such_tasks() {
    let scratch = unsandboxed(4, "");
    scratch.agent("it", &format!("grep -q t0 name.json || {{ {FIX}; }}; echo Done"), "inputs = []");
    scratch.run("preflight it").exits(0);
    for shard in ["1/2", "2/2"] {
        scratch.run(&format!("run it --reps 1 --shard {shard}")).exits(0);
    }
    assert_eq!(scratch.json("run it --reps 1 --record rec", 0)["spend"]["calls"], 0);
    scratch.run("show it t1").exits(0).says(&format!("| +{FIXED}")).says("said:\n  | Done");
    scratch.run("audit").exits(0);
    scratch.config("old", "backend = 'recorded'\nanswers = ['rec/it-r1.json']");
    let replayed = scratch.json("run old", 0);
    assert_eq!(json!([replayed["passed"], replayed["missing"]]), json!([3, 0]));
    let answers = json!({"t0": patch(FIXED), "t1": "", "t2": "It is fixed.", "t3": patch("")});
    let graded = scratch.write("a.json", &answers.to_string()).json("grade --answers a.json", 1);
    assert_eq!(json!([graded["passed"], graded["missing"]]), json!([1, 0]));
}

#[test]
fn a_lock_covers_the_folder_and_the_oracle() {
    for changed in ["suite/t0/start/name.json", "suite/t0/oracle/more"] {
        let scratch = unsandboxed(6, "");
        scratch.agent("a", FIX, "").agent("b", "", "").write("plan.toml", PLAN);
        let commit = "git init -q; git add .; git -c user.name=t -c user.email=t@t commit -qm Lock";
        scratch.run("prereg lock plan.toml").exits(0);
        assert!(scratch.program("sh", &["-ec", commit]).status().unwrap().success());
        scratch.run("prereg run plan.toml").exits(0);
        scratch.write(changed, "other").run("prereg run plan.toml").exits(3).says("set of tasks");
    }
}

const PLAN: &str = "question = 'Does it fix more?'
suite = 'suite'
a = 'a'
b = 'b'
reps = 1
rule = 'strict'
predictions = [{ claim = 'It does', holds_if = 'wins == 6' }]
";

#[test]
fn an_api_is_refused_before_any_call() {
    let scratch = unsandboxed(1, "");
    let server = crate::support::vendors::honest();
    scratch.chat_config("api", &server.url, "good", "");
    scratch.run("run api").exits(3).says("use an agent back end");
    assert!(server.requests().is_empty());
}

#[test]
fn with_no_gold_a_missing_program_is_still_no_wrong_answer() {
    for command in ["['no-such-program']", "'true && no-such-program'"] {
        let scratch = unsandboxed(1, "");
        let task = format!(
            "[[tasks]]\nid = 't0'\nprompt = 'Fix.'\nworkspace = 't0/start'\ncommand = {command}"
        );
        scratch.write("suite/tasks.toml", &task).write("a.json", r#"{"t0": ""}"#);
        let report = scratch.json("grade suite/tasks.toml --answers a.json", 4);
        assert_eq!(report["config"]["missing"], json!({"grader_error": 1}));
    }
}

#[test]
#[ignore = "needs bubblewrap"]
fn a_caller_can_take_several_turns_in_one_copy() {
    use pi_eval::runner::config::Config;
    use pi_eval::runner::{Exchange, Folder, Options, Request};
    use pi_eval::suite::{LoadOptions, Suite};

    let scratch = project(1, "");
    scratch.write("it.toml", "backend = 'command'\ncommand = ['sh', '-c', 'cat >> turns']");
    let suite = Suite::load(&scratch.path("suite"), &LoadOptions::default()).unwrap();
    let config = Config::load(&scratch.path("it.toml")).unwrap();
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    let config = Options::default().fit(config, &suite.tasks);
    let line = Exchange::new(1, None).open(&config).unwrap();
    let diff = runtime.block_on(async {
        let start = suite.tasks[0].workspace().unwrap().start.clone();
        let folder = Some(Folder::Shared(Folder::Fresh(start).open().await.unwrap()));
        let turn = |prompt| Request { folder: folder.clone(), ..line.request(prompt) };
        line.ask(&turn("one\n")).await.unwrap();
        line.ask(&turn("two\n")).await.unwrap().text
    });
    assert!(diff.ends_with("+one\n+two\n"), "{diff}");
}
