//! An application that is edited between two commands, or between two shards.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use serde_json::json;

use crate::support::Scratch;
use crate::support::server::{Response, Server};

const TASKS: usize = 40;

/// It adds the number in the file `$OFFSET` to each sum, and fails on odd tasks while `.down` exists.
fn app(offset: &str, noise: &str) -> Scratch {
    let scratch = Scratch::with_sums(TASKS).env("OFFSET", offset);
    let answer = format!("echo {noise} ANSWER: $((a + ${{b%?}} + $(cat $OFFSET)))");
    scratch.write("app.sh", &format!("read -r _ _ a _ b; echo >> calls; [ -e .down ] && [ $((a % 2)) = 1 ] && exit 1; {answer}"));
    scratch.write(offset, "0").config("app", "backend = 'command'\ncommand = ['sh', 'app.sh']");
    scratch
}

/// The passes and the reused replies.
fn run(scratch: &Scratch) -> [usize; 2] {
    let report = scratch.json("run app --reps 1", 0);
    [&report["passed"], &report["config"]["reused"]].map(|it| it.as_u64().unwrap() as usize)
}

#[test]
fn an_unfinished_run_goes_on_only_with_the_same_program() {
    // A hidden folder is not watched, so there only the spot checks can tell.
    for offset in ["offset", ".elsewhere/offset"] {
        for noise in ["", "request $$"] {
            for (edit, expected) in [("0", [TASKS, TASKS / 2]), ("1", [0, 0])] {
                let scratch = app(offset, noise);
                scratch.write(".down", "").run("run app --reps 1 -o report.txt").exits(4);
                std::fs::remove_file(scratch.path(".down")).unwrap();
                let report = scratch.write(offset, edit).json("run app --reps 1 -o report.txt", 0);
                let found = json!([report["passed"], report["config"]["reused"]]);
                assert_eq!(found, json!(expected), "{offset} {noise}");
            }
        }
    }
}

#[test]
fn of_shards_with_an_edit_between_them_only_the_later_is_kept() {
    for offset in ["offset", ".elsewhere/offset"] {
        for second in [".pi-eval", "apart"] {
            let scratch = app(offset, "");
            scratch.run("run app --reps 1 --shard 1/2").exits(0);
            let later = scratch
                .write(offset, "1")
                .json(&format!("run app --reps 1 --shard 2/2 --store {second}"), 0);
            scratch.run(&format!("merge {second}")).exits(0);
            scratch.run("run @app").exits(4);
            assert_eq!(run(&scratch), [0, later["tasks"].as_u64().unwrap() as usize]);
        }
    }
}

#[test]
fn shards_of_one_program_are_joined_by_a_few_calls() {
    let scratch = app("offset", "");
    for shard in 1..=2 {
        scratch.run(&format!("run app --reps 1 --shard {shard}/2 --store s{shard}")).exits(0);
    }
    scratch.run("merge s1 s2").exits(0).says("1 run kept apart");
    assert_eq!(run(&scratch), [TASKS, TASKS]);
    assert_eq!(scratch.read("calls").len(), TASKS + 10);
    assert_eq!(scratch.json("run @app", 0)["passed"], TASKS);
}

#[test]
fn a_service_whose_replies_vary_is_asked_again_unless_it_lists_inputs() {
    let calls = Arc::new(AtomicUsize::new(0));
    let server = Server::start(move |request| {
        let answer =
            format!("Request {}. ANSWER: {}", calls.fetch_add(1, SeqCst), request.sum().unwrap().1);
        Response::json(200, json!({"answer": answer}))
    });
    for (inputs, reuses) in [("", false), ("inputs = []", true)] {
        let scratch = Scratch::with_sums(TASKS);
        let config = format!(
            "backend = 'http'\nurl = '{}'\nreply = 'answer'\nrequest.q = '{{prompt}}'\n{inputs}",
            server.url
        );
        scratch.config("app", &config).run("run app --reps 1 --shard 1/2").exits(0);
        assert_eq!(run(&scratch)[1] > 0, reuses);
    }
}

#[test]
fn the_commands_own_script_counts_as_an_input_however_it_is_started() {
    for command in [
        json!(["sh", "-u", "app.sh", "calls"]),
        json!(["env", "A=1", "sh", "app.sh"]),
        json!(["sh", "-c", "sh ./app.sh 2>> errors | cat"]),
        json!(["sh", "-c", "cd . && sh 'app.sh'"]),
    ] {
        let scratch = Scratch::with_sums(1);
        scratch.write("prompt.txt", "Hi").config(
            "app",
            &format!("backend = 'command'\ncommand = {command}\ninputs = ['prompt.txt']"),
        );
        let runs = ["2000", "2000", "7", "2000"].map(|answer| {
            run(scratch.write("app.sh", &format!("echo {answer} | tee -a calls; echo oh >&2")))
        });
        assert_eq!(runs, [[1, 0], [1, 1], [0, 0], [1, 1]], "{command}");
    }
}

#[test]
fn a_script_that_is_edited_during_a_run_gives_no_result() {
    let scratch = Scratch::with_sums(3);
    scratch.write("app.sh", "grep -q '1002 +' && echo '# edited' >> app.sh; echo 2000\n");
    scratch.config("app", "backend = 'command'\ncommand = ['sh', '-u', 'app.sh']\ninputs = []");
    scratch.run("run app --reps 1 --concurrency 1").exits(3).says("during the run, app.sh changed");
}

#[test]
fn a_named_variable_counts_unless_it_holds_a_credential() {
    let server = Server::start(|_| Response::json(200, json!({"answer": "2000"})));
    let headers = "headers = { X-Mode = '${APP_MODE}', Authorization = 'Bearer ${ACME}' }";
    for config in [
        format!(
            "backend = 'http'\nurl = '{}'\nreply = 'answer'\nrequest.q = '{{prompt}}'\n{headers}",
            server.url
        ),
        "backend = 'command'\ncommand = ['sh', '-c', 'echo 2000; : $APP_MODE --token $ACME']"
            .to_owned(),
    ] {
        let mut scratch = Scratch::with_sums(1).env("APP_MODE", "fast").env("ACME", "first-1");
        run(scratch.config("app", &format!("{config}\ninputs = []")));
        for (name, reused) in [("ACME", 1), ("UNRELATED", 1), ("APP_MODE", 0)] {
            scratch = scratch.env(name, "another-2");
            assert_eq!(run(&scratch)[1], reused, "{name} in {config}");
        }
    }
}

#[test]
fn a_columns_placeholder_is_filled_in_or_refused() {
    let server =
        Server::start(|request| Response::json(200, json!({"answer": request.body["user"]})));
    let task = |user: u32| json!({"id": user, "prompt": "Who?", "grader": "number", "expected": user, "meta": {"user_id": user}});
    let run = |request: &str| {
        let scratch = Scratch::with_sums(0);
        scratch.write("suite.jsonl", &format!("{}\n{}\n", task(31), task(32)));
        let config = format!(
            "backend = 'http'\nurl = '{}'\nreply = 'answer'\nrequest.q = '{{prompt}}'\n{request}",
            server.url
        );
        scratch.config("app", &config).run("run app --reps 1")
    };
    run("request.user = '{userid_}x{nobody}'").exits(2).says("no task has");
    run("headers.X-User = '{user_id}'").exits(2).says("would be sent as it is");
    assert!(server.requests().is_empty());
    run("request.user = '{user_id}'\nrequest.query = '{ask{text}} \\boxed{x}'")
        .exits(0)
        .says("2 of 2 passed");
}
