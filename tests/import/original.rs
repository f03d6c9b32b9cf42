//! The original pi-eval's graded files.

use serde_json::{Value, json};

use crate::support::{Scratch, sum, sums};
use crate::{edit, run, tally};

fn graded(scratch: &Scratch, name: &str, marks: &str) {
    let result = |(task, mark)| json!({"id": format!("t{task}"), "passed": mark == '1', "score": u8::from(mark == '1')});
    let results: Value = marks.chars().enumerate().map(result).collect();
    let file = json!({"suite_hash": "abc", "results": results});
    scratch.write(&format!("{name}.graded.json"), &file.to_string());
}

#[test]
fn several_files_are_repetitions() {
    let scratch = Scratch::new();
    for (name, marks) in
        [("new-r1", "1111"), ("new-r2", "1110"), ("old-r1", "0011"), ("old-r2", "0011")]
    {
        graded(&scratch, name, marks);
    }
    let comparison = scratch.json("compare new-r* old-r1.graded.json,old-r2.graded.json", 0);
    assert_eq!((tally(&comparison), &comparison["unstable"]), ([2, 0, 1], &1.into()));
    assert_eq!(
        (&comparison["a"]["name"], &comparison["b"]["name"]),
        (&"new".into(), &"old".into())
    );

    scratch.run("compare new-r* new-r2.graded.json").exits(3);
    scratch.run("run new-r1.graded.json,./new-r1.graded.json").exits(3).says("named twice");
    scratch.run("run new-r1.graded.json,new-r3.graded.json").exits(2).says("new-r3.graded.json");
    edit(&scratch, ["old-r2.graded.json"; 2], "abc", "def");
    scratch.run("run old-r*").exits(3).says("same tasks");
    scratch.run("compare new-r* old-r2.graded.json").exits(3).says("same tasks");
}

#[test]
fn the_answers_beside_a_graded_file_give_replies_costs_and_cuts() {
    let scratch = Scratch::new();
    graded(&scratch, "it", "00");
    scratch.write("sums.jsonl", &sums(2));
    scratch.run("run it.graded.json --suite sums.jsonl").exits(2).says("no replies");

    scratch.write("it.json", &json!({"t0": sum(0).to_string(), "t1": "Add the"}).to_string());
    let task = |id, stop| json!({"id": id, "stop_reason": stop, "usage": {"cost_usd": 0.25}});
    let meta = json!({"tasks": [task("t0", "stop"), task("t1", "length")]});
    scratch.write("it.json.meta.json", &meta.to_string());
    assert_eq!(run(&scratch, "it.graded.json"), "0t");
    assert_eq!(run(&scratch, "it.graded.json --suite sums.jsonl"), "1t");
    scratch.run("run it.graded.json").says("$0.5");
}
