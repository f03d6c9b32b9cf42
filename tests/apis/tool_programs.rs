//! Tools that run a program, in the real sandbox. Run under `scripts/sandbox.sh`.

use serde_json::{Value, json};

use crate::dialogues::caller;
use crate::mock::{Api, stored};
use crate::support::Scratch;
use crate::support::server::Server;

const ONCE: &str = "run it --reps 1";

fn project(script: &str, more: Value) -> (Server, Scratch) {
    let server = Api::Chat.serve(|request| caller(request, 1).stream());
    let scratch = Api::Chat.project(&server, 0, "m", "");
    let mut tool = json!({"name": "stock", "command": "python3 stock.py"});
    tool.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    let task =
        json!({"prompt": "How much tea?", "tools": [tool], "grader": "number", "expected": 31});
    scratch.write("suite.jsonl", &task.to_string()).write("tea.txt", "31");
    scratch.write(
        "stock.py",
        &format!("import json, os, sys\nitem = json.load(sys.stdin)['item']\n{script}"),
    );
    (server, scratch)
}

#[test]
#[ignore = "needs a sandbox"]
fn a_program_gets_the_arguments_and_all_that_it_can_read_joins_the_key() {
    let script = "import shelf\nprint('looking', file=sys.stderr)\nprint(shelf.count(item))";
    let (_server, scratch) = project(script, json!({}));
    let module = "import json\ndef count(item): return json.load(open('data/shelf.json'))[item]\n";
    scratch.write("shelf.py", module).write("data/shelf.json", r#"{"tea": 31}"#);
    let run = || {
        let report = scratch.json(ONCE, 0);
        [&report["passed"], &report["config"]["reused"]].map(|count| count.as_u64().unwrap())
    };
    assert_eq!(run(), [1, 0]);
    assert_eq!(stored(&scratch)[0]["turns"][1]["text"], "31");
    scratch.write("notes.txt", "No tool reads this.");
    assert_eq!(run(), [1, 1]);
    scratch.write("data/shelf.json", r#"{"tea": 30}"#);
    assert_eq!(run(), [0, 0]);
    scratch.write("shelf.py", &module.replace("[item]", "[item] + 1"));
    assert_eq!(run(), [1, 0]);
}

#[test]
#[ignore = "needs a sandbox"]
fn a_file_that_a_program_needs_and_cannot_see_stops_the_run_until_it_is_listed() {
    let script = "print(open(item + '.txt').read())";
    project(script, json!({})).1.run(ONCE).exits(2).says(r#"give the tool inputs = ["tea.txt"]"#);
    assert_eq!(project(script, json!({"inputs": ["tea.txt"]})).1.json(ONCE, 0)["passed"], 1);
    project("", json!({"command": "no-such-program"}))
        .1
        .run(ONCE)
        .exits(2)
        .says("cannot run `no-such-program`");
}

#[test]
#[ignore = "needs a sandbox"]
fn a_program_sees_neither_the_answers_nor_the_keys() {
    let script = "def read(name):\n try: return open(name).read()\n except OSError: return ''\n\
                  print([read('suite.jsonl'), read('.env'), os.environ.get('SECRET'), os.environ['PI_EVAL_TOOL']])";
    for more in [json!({}), json!({"inputs": "."})] {
        let (_server, scratch) = project(script, more);
        let scratch = scratch.env("SECRET", "dummy");
        scratch.write(".env", "OTHER=dummy").run(ONCE).exits(0);
        assert_eq!(stored(&scratch)[0]["text"], "['', '', None, 'stock']");
    }
}

#[test]
#[ignore = "needs a sandbox"]
fn a_program_that_fails_tells_the_model_and_marks_the_call() {
    for (script, told) in [
        ("sys.exit('no such item')", "no such item"),
        ("while True: pass", "stopped at its limit of 2 s"),
        ("print('x' * 300_000)", "the result is over 256 KiB"),
    ] {
        let (_server, scratch) = project(script, json!({"timeout": 2}));
        assert_eq!(scratch.json(ONCE, 0)["passed"], 0);
        let reply = &stored(&scratch)[0];
        assert_eq!(reply["text"], format!("Error: {told}"));
        assert_eq!(
            (&reply["tool_calls"][0]["error"], &reply["turns"][1]["is_error"]),
            (&json!(told), &json!(true))
        );
    }
}

#[test]
#[ignore = "needs a sandbox"]
fn the_report_says_that_a_tool_failed() {
    let ran = project("import no_such_module", json!({})).1.run(ONCE).exits(0);
    ran.says("a tool failed in 1 reply").says("`stock`: ModuleNotFoundError");
}
