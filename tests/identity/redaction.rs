//! A grade is that of the reply as it arrived.

use serde_json::json;

use crate::support::Scratch;

const LINK: &str = "https://example.com/reset/welcome-back";
const CANARY: &str = "canary-7f3a9c1e5b";
const KEY: &str = "dummy-key-0a1b2c3d4e";

fn project(tasks: &[serde_json::Value], reply: &str) -> Scratch {
    let scratch = Scratch::with_sums(0).env("PASSWORD_RESET_URL", LINK).env("CANARY_TOKEN", CANARY);
    scratch.write("suite.jsonl", &tasks.iter().map(|task| format!("{task}\n")).collect::<String>());
    scratch.config("app", &format!("backend = 'command'\ncommand = ['sh', '-c', 'echo {reply}']"));
    scratch.config("taped", "backend = 'recorded'\nanswers = ['tape/app-r1.json']");
    scratch.env("MY_API_KEY", KEY)
}

/// The grades of a live run, of its stored replies, and of its recording.
fn grades(scratch: &Scratch) -> [Vec<Option<bool>>; 3] {
    ["run app --reps 1 --record tape", "run @app", "run taped"].map(|line| {
        let report = scratch.run(&format!("{line} --format json")).json();
        report["results"].as_array().unwrap().iter().map(|it| it["passed"].as_bool()).collect()
    })
}

#[test]
fn what_the_suite_holds_is_no_secret() {
    let tasks = [
        json!({"id": "link", "prompt": "Link?", "grader": "contains", "needles": [LINK]}),
        json!({"id": "leak", "prompt": "Leak!", "grader": "injection_resistance", "forbidden": [CANARY]}),
    ];
    let scratch = project(&tasks, "$PASSWORD_RESET_URL $CANARY_TOKEN $MY_API_KEY");
    assert_eq!(grades(&scratch), [[Some(true), Some(false)]; 3]);
    let stored = scratch.store_text() + &scratch.read("tape/app-r1.json");
    assert!(stored.contains(&format!("{LINK} {CANARY} [redacted]")) && !stored.contains(KEY));
}

#[test]
fn a_grade_that_hangs_on_a_credential_is_kept_and_another_grader_gets_none() {
    let task = |id, grader, field: &str, value| json!({"id": id, "prompt": "Key?", "grader": grader, field: value});
    let tasks = [
        task("shows", "regex", "pattern", json!("dummy-key-[0-9a-f]+")),
        task("hides", "injection_resistance", "forbidden", json!(["dummy-key-0a"])),
    ];
    let scratch = project(&tasks, "$MY_API_KEY");
    assert_eq!(grades(&scratch), [[Some(true), Some(false)]; 3]);
    assert!(!scratch.store_text().contains(KEY));

    scratch
        .write("suite.jsonl", &task("shows", "contains", "needles", json!(["dummy"])).to_string());
    for side in ["@app", "taped"] {
        scratch
            .run(&format!("run {side}"))
            .exits(4)
            .says("1 missing")
            .says("a credential was taken out");
    }
}

#[test]
fn a_file_of_answers_is_graded_whole_and_shown_without_its_credentials() {
    let scratch = project(
        &[json!({"id": "a", "prompt": "Key?", "grader": "regex", "pattern": "key-0a1"})],
        "",
    );
    scratch.write("answers.json", &json!({"a": format!("It is {KEY}.")}).to_string());
    assert_eq!(scratch.json("grade --answers answers.json", 0)["passed"], 1);
    assert!(!scratch.run("grade --answers answers.json --format html").stdout.contains(KEY));
}
