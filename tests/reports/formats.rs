//! What each format holds.

use serde_json::{Value, json};

use crate::read::{csv_rows, html_tasks, junit_cases, junit_names};
use crate::support::{Scratch, chat, sum};

/// `new` wins t0 to t6. t7 is unstable, t8 lacks a reply, and t9 is tied.
pub fn project() -> Scratch {
    let scratch = Scratch::with_sums(10);
    scratch.recorded("old", &["0000000111", "00000000-1"]);
    scratch.recorded("new", &["1111111111", "1111111111"]);
    scratch
}

/// Two tasks in each of so many categories. `a` passes all, `b` every other one, and `c` none.
pub fn categories(count: usize) -> Scratch {
    let scratch = Scratch::with_sums(2 * count);
    let suite = scratch.read("suite.jsonl");
    let filed = |(task, line): (usize, &str)| {
        format!("{{\"category\": \"subject-{:02}\", {}\n", task / 2, &line[1..])
    };
    scratch.write("suite.jsonl", &String::from_iter(suite.lines().enumerate().map(filed)));
    for (name, marks) in [("a", "11"), ("b", "10"), ("c", "00")] {
        scratch.recorded(name, &[&marks.repeat(count)]);
    }
    scratch
}

#[test]
fn markdown_has_the_verdict_the_gate_and_the_flips() {
    project().run("compare --require-better new --format markdown").matches("compare_markdown");
}

#[test]
fn markdown_fits_a_comment_and_keeps_its_last_notes() {
    let scratch = Scratch::with_sums(0);
    let ids = Vec::from_iter((0..60).map(|task| format!("{task}{}", "<@&".repeat(30))));
    let task = |id: &String| json!({"id": id, "prompt": id, "grader": "exact", "expected": "yes"});
    scratch.write(
        "suite.jsonl",
        &Vec::from_iter(ids.iter().map(|id| task(id).to_string())).join("\n"),
    );
    for config in 0..12 {
        let said = if config == 0 { "yes".to_owned() } else { "<&>".repeat(50) };
        let answers: Value = ids.iter().map(|id| (id.clone(), json!(said))).collect();
        scratch.write(&format!("{config}.json"), &answers.to_string());
        scratch.config(
            &format!("c{config}"),
            &format!("backend = 'recorded'\nanswers = ['{config}.json']"),
        );
    }
    let ran = scratch.run("compare --format markdown").exits(0).says("c11: recorded replies");
    assert!(ran.says("and 57 more").says("\n| c11 | 0.0% |").stdout.len() < 65_536);

    let faulty = |id| {
        format!(
            r#"{{"id": "{id}", "prompt": "p{id}", "grader": "number", "expected": 1, "gold": "2"}}"#
        )
    };
    scratch.write("faulty.jsonl", &Vec::from_iter((0..2000).map(faulty)).join("\n"));
    let ran = scratch.run("validate faulty.jsonl --format markdown").exits(1).says("does not fit");
    assert!(ran.says("2000 tasks: 2000 errors").stdout.len() < 65_536);
}

#[test]
fn junit_fails_a_comparison_only_with_its_exit_code() {
    let scratch = project();
    let xml = scratch.run("compare --format junit").exits(0).stdout;
    assert_eq!(junit_names(&xml, "skipped"), ["t7", "t8"]);
    assert_eq!(junit_names(&xml, "pass").len(), 9);
    let xml = scratch.run("compare --require-better old --format junit").exits(1).stdout;
    assert_eq!(junit_names(&xml, "failure"), ["result", "old is better than new"]);
}

#[test]
fn junit_tells_a_wrong_reply_from_a_missing_one() {
    let xml = project().run("grade --answers old-r2.json --format junit").exits(1).stdout;
    assert_eq!(junit_names(&xml, "failure").len(), 8);
    assert_eq!([junit_names(&xml, "error"), junit_names(&xml, "pass")], [["t8"], ["t9"]]);
}

#[test]
fn csv_has_a_row_for_each_reply() {
    let rows = csv_rows(&project().run("compare --format csv").exits(0).stdout);
    let shown = |row: usize| {
        ["id", "config", "rep", "standing", "passed", "expected", "extracted"]
            .map(|column| rows[row][column].as_str())
            .join(",")
    };
    assert_eq!(rows.len(), 40);
    assert_eq!(shown(0), "t0,old,1,lost,false,2000,2001");
    assert_eq!(shown(3), "t0,new,2,won,true,2000,2000");
    assert_eq!(shown(33), "t8,old,2,incomplete,,2360,");
}

#[test]
fn csv_holds_only_the_replies_that_were_used() {
    let scratch = project();
    let calls = scratch.json("compare --frugal", 0)["calls"].as_u64().unwrap();
    let rows = csv_rows(&scratch.run("compare --frugal --format csv").stdout);
    assert!(calls < 40);
    assert_eq!(rows.len() as u64, calls);
}

#[test]
fn a_live_run_shows_its_replies_and_costs_with_no_second_call() {
    let (server, scratch) = (chat::models(), Scratch::with_sums(4));
    scratch.chat_config("a", &server.url, "good", "price = { input = '1', output = '5' }");
    scratch.chat_config("b", &server.url, "weak", "");
    scratch.run("compare --reps 2 -o r.html -o r.csv").exits(0);
    assert_eq!(server.task_calls(), 16);
    let attempts = &html_tasks(&scratch.read("r.html"))[0][5];
    assert_eq!(
        [&attempts[0][1][3], &attempts[1][1][3]],
        ["Add the columns.\nANSWER: 2000", "ANSWER: 7"]
    );
    let rows = csv_rows(&scratch.read("r.csv"));
    assert_eq!(
        [&rows[0]["cost_usd"], &rows[0]["output_tokens"], &rows[2]["cost_usd"]],
        ["0.0002", "20", ""]
    );
    assert_eq!(html_tasks(&scratch.run("run a --reps 2 --format html").exits(0).stdout).len(), 4);
}

#[test]
fn a_large_report_keeps_the_flipped_replies_and_both_ends_of_each() {
    let scratch = Scratch::with_sums(200);
    for (name, wrong) in [("a", 200), ("b", 199)] {
        let reply = |task| {
            let answer = sum(task) + usize::from(task == wrong);
            (format!("t{task}"), json!(format!("First{}\nANSWER: {answer}", " so".repeat(6000))))
        };
        scratch.write(&format!("{name}.json"), &(0..200).map(reply).collect::<Value>().to_string());
        scratch.config(name, &format!("backend = 'recorded'\nanswers = ['{name}.json']"));
    }
    let html = scratch.run("compare --format html").exits(0).stdout;
    let tasks = html_tasks(&html);
    let flipped = tasks[199][5][1][0][3].as_str().unwrap();
    assert!(flipped.starts_with("First") && flipped.ends_with(&(sum(199) + 1).to_string()));
    assert!(flipped.contains("characters left out"));
    assert!(tasks[198][3].is_null() && html.len() < 5 << 20);
}

#[test]
fn validate_annotates_the_line_from_the_root_of_the_repository() {
    let scratch = Scratch::new();
    let root = scratch.path("").parent().unwrap().to_owned();
    let folder = scratch.path("").file_name().unwrap().to_str().unwrap().to_owned();
    let scratch = scratch.env("GITHUB_WORKSPACE", root.to_str().unwrap());
    let task = r#"{"id": "a,b", "prompt": "p", "grader": "number", "expected": 1, "gold": "50%"}"#;
    scratch.write("s.jsonl", &format!("\n{task}\n"));
    let said = scratch.run("validate s.jsonl --format github").exits(1).says("50%25").stdout;
    let start = format!("::error file={folder}/s.jsonl,line=2,title=error[gold]%3A a%2Cb::");
    assert!(said.starts_with(&start) && said.contains("%0A  help: "), "{said}");
    assert_eq!(junit_cases(&scratch.run("validate s.jsonl --format junit").stdout)[1].1, "failure");
}

#[test]
fn a_lead_whose_interval_includes_zero_is_no_win() {
    let scratch = Scratch::with_sums(100);
    let failing = |tasks: std::ops::Range<usize>| {
        String::from_iter((0..100).map(|task| if tasks.contains(&task) { '0' } else { '1' }))
    };
    scratch.recorded("a", &[&failing(12..22), &failing(0..0)]);
    scratch.recorded("b", &[&failing(0..12), &failing(0..12)]);
    scratch.run("compare").exits(0).says("Cannot tell").says("the interval includes zero");
}

#[test]
fn a_large_run_of_close_sides_is_not_told_to_grow() {
    let (scratch, marks) = (Scratch::with_sums(600), "1".repeat(600));
    scratch.recorded("a", &[&marks]).recorded("b", &[&marks]);
    let ran = scratch.run("compare").exits(0).says("would probably have shown. --margin");
    assert!(!ran.stdout.contains("To settle it"));
}
