//! No reply is lost, and none is bought twice.

use std::collections::HashSet;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::time::Duration;

use serde_json::{Value, json};

use crate::support::server::{Ending, Server};
use crate::support::{Ran, Scratch, chat, sums};

fn project(tasks: usize) -> (Server, Scratch) {
    let (server, scratch) = (chat::models(), Scratch::with_sums(tasks));
    scratch.chat_config("a", &server.url, "good", "").chat_config("b", &server.url, "weak", "");
    (server, scratch)
}

fn replies_file(scratch: &Scratch) -> String {
    let file = scratch
        .files(".pi-eval")
        .into_iter()
        .find(|file| file.extension().is_some_and(|e| e == "jsonl"));
    file.unwrap().display().to_string()
}

fn wait_until(condition: impl Fn() -> bool) {
    for _ in 0..60_000 {
        if condition() {
            return;
        }
        std::thread::sleep(Duration::from_millis(1));
    }
    panic!("it never happened");
}

#[test]
fn only_new_prompts_and_repetitions_are_bought() {
    let (server, scratch) = project(4);
    scratch.run("run a --reps 2").exits(0);
    let calls = server.requests().iter().filter(|request| request.method == "POST").count();
    scratch.run("run a --reps 2").exits(0).says("8 stored replies reused");
    // A new id, key, name and price shape no reply.
    scratch
        .write("suite.jsonl", &sums(4).replace("\"t0\"", "\"first\"").replace(":2000,", ":2001,"));
    scratch.chat_config("renamed", &server.url, "good", "price = { input = 1, output = 5 }");
    let report = scratch.json("run renamed --reps 2", 0);
    assert_eq!((&report["failed"], &report["config"]["cost_usd"]), (&json!(2), &json!("0.0016")));
    assert_eq!(server.requests().iter().filter(|request| request.method == "POST").count(), calls);

    scratch.write("suite.jsonl", &sums(5));
    assert_eq!(scratch.json("run a --dry-run", 0)["calls"], 7);
    scratch.run("run a").exits(0);
    assert_eq!(server.task_calls(), 15);
}

#[test]
fn every_setting_that_shapes_a_reply_has_its_own_replies() {
    let (server, scratch) = project(1);
    let settings = [
        "",
        "system = 'x'",
        "template = '{prompt}!'",
        "temperature = 0",
        "seed = 1",
        "max_tokens = 9",
        "thinking = 'off'",
        "extra_body = { top_k = 1 }",
    ];
    for (index, setting) in settings.iter().enumerate() {
        scratch.chat_config(&format!("c{index}"), &server.url, "good", setting);
        scratch.run(&format!("run c{index} --reps 1")).exits(0);
        assert_eq!(server.task_calls(), index + 1, "{setting}");
    }
}

#[test]
fn tasks_with_one_prompt_share_a_reply() {
    let (server, scratch) = project(1);
    scratch.write("suite.jsonl", &(sums(1) + &sums(1).replace("t0", "twin")));
    assert_eq!(scratch.json("run a", 0)["passed"], 6);
    assert_eq!(server.task_calls(), 3);
}

#[test]
fn fresh_starts_a_new_run_and_keeps_the_old_one() {
    let (server, scratch) = project(2);
    for flags in ["", "--fresh", ""] {
        scratch.run(&format!("run a {flags}")).exits(0);
    }
    assert_eq!(server.task_calls(), 12);
    scratch.run("show").matches("show_runs");
    scratch.run("show a t1 --rep 2").exits(0).says("| ANSWER: 9920");
    scratch.run("show a t9").exits(2);
}

#[test]
fn a_stored_run_is_a_baseline_that_its_live_config_never_reuses() {
    let (server, scratch) = project(4);
    let id = scratch.json("run a", 0)["preflight"]["sides"][0]["run"].as_str().unwrap().to_owned();
    for _ in 0..2 {
        assert_eq!(scratch.json(&format!("compare a {id}"), 0)["ties"], 4);
        assert_eq!(server.task_calls(), 24);
    }
    scratch.run(&format!("compare {} .pi-eval/runs/{id}", id.replace("-1", "-2"))).exits(0);
    scratch.run(&format!("compare @a .pi-eval/runs/{id}")).exits(3);

    scratch.write("suite.jsonl", &sums(4).replace("What is 1002", "Add 1002"));
    scratch.run(&format!("compare a {id}")).exits(3).says("task t2 had another prompt");
    scratch
        .write("suite.jsonl", r#"{"id": "x", "prompt": "?", "grader": "number", "expected": 1}"#);
    scratch.run(&format!("compare a {id}")).exits(3).says("none of the suite's prompts");
    assert_eq!(server.task_calls(), 24);
}

#[test]
fn a_torn_or_damaged_line_loses_only_itself() {
    let (server, scratch) = project(6);
    scratch.run("run a --reps 1").exits(0);
    let file = replies_file(&scratch);
    let whole = scratch.read(&file);
    scratch.write(&file, whole.trim_end()).run("run a --reps 1").exits(0);
    assert_eq!(server.task_calls(), 6);
    scratch.write(&file, &whole[..whole.len() - 20]).run("run a --reps 1").exits(0);
    assert_eq!(server.task_calls(), 7);
    scratch
        .write(&file, &whole.replacen("\"rep\"", "\0", 1))
        .run("run a --reps 1")
        .exits(0)
        .says(".jsonl:1: a damaged line");
    assert_eq!(server.task_calls(), 8);
}

#[cfg(unix)]
#[test]
fn a_full_disk_stops_the_run_and_keeps_what_was_saved() {
    let (server, scratch) = project(200);
    let limited = format!(
        "trap '' XFSZ; ulimit -f 16; exec {} run a --reps 1",
        env!("CARGO_BIN_EXE_pi-eval")
    );
    let output = std::process::Command::new("sh")
        .args(["-c", &limited])
        .current_dir(scratch.path(""))
        .output();
    Ran::from(output.unwrap()).exits(4).says("saved replies are kept");
    let saved = scratch.read(&replies_file(&scratch)).matches('\n').count();
    let calls = server.task_calls();
    assert!(saved > 10 && calls < 150, "{saved} of {calls}");
    assert_eq!(scratch.json("run a --reps 1", 0)["config"]["reused"], saved);
}

#[test]
fn kills_lose_no_saved_reply_and_repeat_only_calls_in_flight() {
    const KILLS: usize = 50;
    const TASKS: usize = 1500;
    let server = chat::serve(|request| {
        std::thread::sleep(Duration::from_millis(2));
        chat::behave(request)
    });
    let scratch = Scratch::with_sums(TASKS);
    scratch.chat_config("a", &server.url, "good", "");
    let args = ["run", "a", "--reps", "1", "--concurrency", "4"];
    for kill in 0..KILLS {
        let (before, mut child) =
            (server.requests().len(), scratch.command(&args).spawn().unwrap());
        // From before the first request to some way into the tasks.
        wait_until(|| server.requests().len() >= before + kill * 7 % 17);
        child.kill().unwrap();
        child.wait().unwrap();
    }
    assert_eq!(scratch.json(&args.join(" "), 0)["passed"], TASKS);
    let store = scratch.store_text();
    let lines =
        Vec::from_iter(store.lines().filter_map(|line| serde_json::from_str::<Value>(line).ok()));
    let saved = Vec::from_iter(lines.iter().filter_map(|line| line["task"].as_str()));
    assert_eq!((saved.len(), HashSet::<_>::from_iter(&saved).len()), (TASKS, TASKS));
    assert!(server.task_calls() <= TASKS + KILLS * 4, "{}", server.task_calls());
}

#[cfg(unix)]
#[test]
fn ctrl_c_saves_and_says_how_to_resume() {
    let stalls = Arc::new(AtomicBool::new(true));
    let is_stalling = stalls.clone();
    let server = chat::serve(move |request| match request.sum() {
        Some((5.., _)) if is_stalling.load(SeqCst) => chat::behave(request).ending(Ending::Stalled),
        _ => chat::behave(request),
    });
    let scratch = Scratch::with_sums(10);
    scratch.chat_config("a", &server.url, "good", "");
    let child =
        scratch.command(&["run", "a", "--reps", "1", "--concurrency", "1"]).spawn().unwrap();
    wait_until(|| server.task_calls() == 6);
    std::process::Command::new("sh")
        .args(["-c", &format!("kill -INT {}", child.id())])
        .status()
        .unwrap();
    Ran::from(child.wait_with_output().unwrap())
        .exits(4)
        .says("5 missing")
        .says("run the same command again");
    stalls.store(false, SeqCst);
    scratch.run("run a --reps 1").exits(0);
    assert_eq!(server.task_calls(), 11);
}

#[test]
fn two_processes_share_a_store_and_buy_each_reply_once() {
    let (server, scratch) = project(100);
    let children = [["compare", "a", "b"], ["compare", "b", "a"]]
        .map(|args| scratch.command(&args).spawn().unwrap());
    for child in children {
        Ran::from(child.wait_with_output().unwrap()).exits(0).says("a is better than b: won 25");
    }
    assert_eq!(server.task_calls(), 600);
}

#[test]
fn three_shards_merged_are_one_run() {
    let (server, scratch) = project(60);
    let shards =
        (1..=3).map(|i| scratch.json(&format!("compare --shard {i}/3 --store shard-{i}"), 0));
    assert_eq!(shards.map(|shard| shard["tasks"].as_u64().unwrap()).sum::<u64>(), 60);
    scratch.run("merge shard-1 shard-2").exits(0);
    scratch.run("run @a").exits(4);
    assert_eq!(scratch.json("merge shard-1 shard-2 shard-3", 0)["files"], 2);
    let merged = scratch.json("compare", 0);
    assert_eq!(server.task_calls(), 360);
    let whole = scratch.json("compare --store whole", 0);
    for key in
        ["verdict", "wins", "losses", "ties", "unstable", "p", "interval", "calls", "flipped"]
    {
        assert_eq!(merged[key], whole[key], "{key}");
    }
    scratch.run("merge nowhere").exits(2).says("not a store");
    scratch.run("compare --shard 0/3").exits(2);
}

#[test]
fn a_small_suite_is_found_in_a_large_run_whatever_the_state_of_its_index() {
    let server = chat::serve(|request| {
        let right = chat::Chat::right(request);
        chat::Chat { text: "Working. ".repeat(300) + &right.text, ..right }.stream()
    });
    let scratch = Scratch::with_sums(250);
    scratch.chat_config("a", &server.url, "good", "").write("small.jsonl", &sums(3));
    scratch.run("run a --reps 2").exits(0);
    let file = replies_file(&scratch);
    let index = scratch.path(&file).with_extension("index");
    let small = || scratch.run("run a --reps 2 --suite small.jsonl").exits(0).says("6 of 6 passed");

    // Damage to another task's line is not even seen, which shows that the index is used.
    let whole = scratch.read(&file);
    scratch.write(
        &file,
        &(whole[..whole.len() - 1]
            .rsplit_once('\n')
            .map(|(rest, last)| format!("{rest}\n{}\n", "x".repeat(last.len())))
            .unwrap()),
    );
    assert_eq!(small().stderr, "");
    let saved = std::fs::read(&index).unwrap();
    std::fs::write(&index, &saved[..saved.len() - 16]).unwrap();
    small().says("a damaged line");

    // The same size, with every line moved.
    std::fs::write(&index, saved).unwrap();
    let (first, rest) = whole.split_once('\n').unwrap();
    scratch.write(&file, &format!("{rest}{first}\n"));
    small();
    assert_eq!(server.task_calls(), 500);
}

/// A project whose `app` answers from the file `offset`, which its config does not list.
#[cfg(unix)]
fn opaque_app(tasks: usize) -> Scratch {
    let scratch = Scratch::with_sums(tasks);
    scratch.write("offset", "0").write("app.sh", "read -r _ _ a _ b; echo >> calls; [ $a != \"$1\" ] && echo $((a + ${b%?} + $(cat offset)))");
    scratch.config("app", "backend = 'command'\ncommand = ['sh', 'app.sh', 'never']");
    scratch.config("failing", "backend = 'command'\ncommand = ['sh', 'app.sh', '1000']");
    scratch
}

#[cfg(unix)]
#[test]
fn failures_do_not_keep_stale_replies_of_a_command_in_use() {
    let scratch = opaque_app(3);
    let reused = || {
        let report = scratch.run("compare --reps 1 --format json").json();
        json!([report["a"]["reused"], report["b"]["reused"]])
    };
    assert_eq!([reused(), reused(), reused()], [json!([0, 0]), json!([0, 2]), json!([0, 0])]);
    let calls = scratch.read("calls");
    scratch.run("plan app failing").exits(0);
    scratch.run("audit app").exits(0);
    assert_eq!(scratch.read("calls"), calls);
}

#[cfg(unix)]
#[test]
fn a_failed_gate_fails_again_because_the_baseline_stays_put() {
    let scratch = opaque_app(12);
    scratch.run("run app --reps 1").exits(0);
    scratch.write("offset", "1");
    for _ in 0..2 {
        scratch.run("compare app @app --require-not-worse app --margin 0.05").exits(1);
    }
    scratch.run("run app --reps 1").exits(0);
    assert_eq!(scratch.json("run @app", 0)["passed"], 0);
}

#[test]
fn running_a_config_by_itself_makes_its_trial_the_baseline() {
    let (server, scratch) = project(2);
    let baseline = || scratch.json("run @a", 0)["config"]["name"].clone();
    scratch.run("run a").exits(0);
    let first = baseline();
    for _ in 0..2 {
        scratch.run("compare a @a").exits(0);
        assert_eq!((server.task_calls(), baseline()), (12, first.clone()));
    }
    scratch.run("run a").exits(0);
    assert_ne!(baseline(), first);
}

#[test]
fn tasks_that_share_a_reply_are_one_piece_of_evidence() {
    let (_server, scratch) = project(1);
    scratch.write(
        "suite.jsonl",
        &(0..8).map(|n| sums(1).replace("t0", &format!("t{n}"))).collect::<String>(),
    );
    let report = scratch.json("compare", 0);
    assert_eq!(
        json!([report["wins"], report["clusters"], report["verdict"]]),
        json!([8, 1, "cannot_tell"])
    );
}

#[cfg(unix)]
#[test]
fn a_key_written_in_a_config_is_not_stored() {
    let (server, scratch) =
        (chat::models(), Scratch::with_sums(1).env("MY_TOKEN", "sk-planted-in-env"));
    scratch.chat_config(
        "body",
        &server.url,
        "good",
        "extra_body = { auth = { api_key = 'sk-planted-123456' } }",
    );
    let words = "['echo', '--api-key', 'sk-planted-123456', '--token=sk-planted-123456', 'sk-planted-in-env']";
    scratch.config(
        "flags",
        &format!(
            "backend = 'command'\ncommand = {}",
            words.replace("'echo'", "'sh', '-c', 'echo 2000'")
        ),
    );
    let ran = scratch.run("compare --format json").exits(0);
    assert!(!(ran.stdout + &scratch.store_text()).contains("planted"));
    assert!(server.requests().pop().unwrap().text.contains("sk-planted-123456"));
}

#[test]
fn a_shard_of_one_config_gives_its_grades_and_judges_no_gate() {
    let (_server, scratch) = project(10);
    let shards = [1, 2].map(|i| scratch.json(&format!("run b --reps 1 --shard {i}/2"), 0));
    let total = |key: &str| shards.iter().map(|shard| shard[key].as_u64().unwrap()).sum::<u64>();
    assert_eq!((total("n"), total("passed")), (10, 7));
    scratch.run("compare --shard 1/2 --require-better b").exits(2);
    scratch.run("compare --dry-run --require-better b").exits(2);
}

#[test]
fn a_store_from_a_later_version_is_left_alone() {
    let (_server, scratch) = project(1);
    scratch.write(".pi-eval/manifest.json", r#"{"format": "pi-eval-store", "version": 99}"#);
    scratch.run("run a").exits(2).says("upgrade pi-eval");
    assert_eq!(scratch.files(".pi-eval").len(), 1);
}

#[cfg(unix)]
#[test]
fn a_command_is_asked_afresh_unless_it_lists_its_inputs() {
    let scratch = Scratch::with_sums(2);
    let command = "backend = 'command'\ncommand = ['sh', '-c', 'echo >> calls; cat data/answer']";
    scratch.write("data/answer", "2000").config("opaque", command);
    scratch.config("listed", &format!("{command}\ninputs = ['data']"));
    let calls_after = |line: &str| {
        scratch.run(&format!("{line} --reps 1")).exits(0);
        scratch.read("calls").len()
    };
    assert_eq!(
        ["run opaque", "run opaque", "run listed", "run listed"].map(calls_after),
        [2, 4, 6, 6]
    );
    scratch.write("data/answer", "7");
    assert_eq!(calls_after("run listed"), 8);

    // Shards of a later run are not merged into one that has finished.
    assert_eq!(calls_after("run opaque --shard 1/1 --store later"), 10);
    scratch.run("merge later").exits(0);
    let report = scratch.json("run opaque --reps 1", 0);
    assert_eq!(json!([report["passed"], report["config"]["reused"]]), json!([0, 2]));
}

#[test]
fn git_ignores_the_default_store_but_no_folder_of_the_users() {
    let (_server, scratch) = project(2);
    scratch.run("run a").exits(0);
    assert_eq!(scratch.read(".pi-eval/.gitignore"), "*\n");
    std::fs::remove_file(scratch.path(".pi-eval/.gitignore")).unwrap();
    scratch.run("run b").exits(0);
    scratch.run("run a --store kept").exits(0);
    assert!(!scratch.path(".pi-eval/.gitignore").exists());
    assert!(!scratch.path("kept/.gitignore").exists());
}
