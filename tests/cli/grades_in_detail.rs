//! Text answers from a table, explanations, a person's marks, and grades by label and by field.

use serde_json::json;

use crate::support::Scratch;

const QUESTIONS: &str = "id,question,answer
novel,Who wrote Middlemarch?,George Eliot
river,Which river runs through Vienna?,the Danube
treaty,When was the treaty signed?,28 June 1919
metal,Which metal is liquid in a warm room?,mercury
";

fn with_replies() -> Scratch {
    let scratch = Scratch::new();
    let replies = json!({
        "novel": "It was written by George Eliot in the 1870s.",
        "river": "It is either the Danube or the Rhine.",
        "treaty": "They signed it on June 28th, 1919.",
        "metal": "Quicksilver.",
    });
    scratch.write("suite.csv", QUESTIONS).write("replies.json", &replies.to_string());
    scratch
}

#[test]
fn a_table_of_text_keys_needs_no_grader_and_passes_whole_sentences() {
    let report = with_replies().json("grade suite.csv --answers replies.json", 1);
    let passed = report["results"].as_array().unwrap().iter().map(|it| &it["passed"]);
    assert_eq!(Vec::from_iter(passed), [true, false, true, false]);
}

#[test]
fn a_table_of_model_answers_still_needs_a_grader() {
    let scratch = Scratch::new();
    scratch
        .write("suite.csv", &format!("question,answer\nWhy?,{}\n", "because it is so ".repeat(9)));
    scratch.run("validate suite.csv").exits(2).says("pass --grader");
}

#[test]
fn a_suite_hands_each_grader_its_question() {
    let scratch = Scratch::new();
    scratch.write("suite.csv", "id,question,answer\na,What were sales in USD millions?,2400\n");
    scratch.write("replies.json", r#"{"a": "Sales were $2.4 billion."}"#);
    scratch.run("grade suite.csv --answers replies.json").exits(0);
}

#[test]
fn marks_show_false_passes_and_false_fails() {
    let scratch = with_replies();
    let line = "grade suite.csv --answers replies.json --labels";
    scratch.write(
        "marks.csv",
        "My marks\n\nID;Correct\nnovel;Wrong\nriver;no\ntreaty;\nmetal;RIGHT\n",
    );
    scratch.run(&format!("{line} marks.csv")).exits(1).matches("labels");
    scratch.write("marks.json", r#"{"novel": true, "river": false, "treaty": null}"#);
    assert_eq!(scratch.json(&format!("{line} marks.json"), 0)["compared"], 2);
}

#[test]
fn no_mark_is_dropped_in_silence() {
    let scratch = with_replies();
    for (marks, fault) in [
        ("id,correct\nnovl,yes\n", "no task `novl`"),
        ("id,correct\nnovel,maybe\n", "neither right nor wrong"),
        ("id,correct\nnovel,yes\nnovel,no\n", "second mark"),
        ("id,opinion\nnovel,yes\n", "`correct`"),
        ("id,correct\nnovel,\n", "no marks"),
    ] {
        scratch.write("marks.csv", marks);
        scratch
            .run("grade suite.csv --answers replies.json --labels marks.csv")
            .exits(2)
            .says(fault);
    }
}

#[test]
fn check_explains_its_candidates() {
    let number = [
        "check",
        "--grader",
        "number",
        "--expected",
        "8",
        "--explain",
        "--prompt",
        "How many legs have 2 cats?",
    ];
    Scratch::new()
        .run_with(&number, "With 2 cats there are 8 legs.")
        .exits(0)
        .matches("explain_number");
    let text = ["check", "--grader", "exact", "--expected", "Paris", "--explain"];
    Scratch::new().run_with(&text, "It is Paris or Lyon.").exits(1).matches("explain_text");
}

#[test]
fn keys_from_a_small_set_give_a_confusion_matrix() {
    let scratch = Scratch::new();
    let keys = ["spam", "spam", "spam", "spam", "ham", "ham"];
    let rows = keys.iter().enumerate().map(|(id, key)| format!("m{id},Sort message {id}.,{key}\n"));
    scratch.write("suite.csv", &format!("id,question,answer\n{}", String::from_iter(rows)));
    let replies = json!({"m0": "Spam", "m1": "This is spam.", "m2": "Ham.", "m3": "Eggs", "m4": "ham", "m5": "Label: SPAM"});
    scratch.write("replies.json", &replies.to_string());
    scratch.run("grade suite.csv --answers replies.json").matches("classification");
    let classes =
        &scratch.json("grade suite.csv --answers replies.json", 1)["config"]["classification"];
    assert_eq!(
        json!([classes["labels"][0]["answered"], classes["labels"][1]["answered"]]),
        json!([[1, 1, 0], [1, 2, 1]])
    );
    assert!((classes["macro_f1"].as_f64().unwrap() - (1.0 / 2.0 + 4.0 / 7.0) / 2.0).abs() < 1e-12);
}

#[test]
fn fields_are_reported_one_by_one() {
    let scratch = Scratch::new();
    let task = |id| json!({"id": id, "prompt": id, "grader": "fields", "expected": {"city": "Oslo", "year": 1624}});
    scratch.write("suite.json", &json!([task("a"), task("b")]).to_string());
    let replies = json!({"a": r#"{"city": "Oslo", "year": 1600}"#, "b": "No idea."});
    scratch.write("replies.json", &replies.to_string());
    assert_eq!(
        scratch.json("grade suite.json --answers replies.json", 1)["config"]["by_field"],
        json!([{"field": "city", "right": 1, "graded": 2}, {"field": "year", "right": 0, "graded": 2}])
    );
    scratch.run("grade suite.json --answers replies.json").says("Fields that are right");
}

#[test]
fn audit_lists_a_failed_reply_that_has_the_key() {
    let scratch = with_replies();
    scratch
        .write("pi-eval.toml", "")
        .config("mine", "backend = 'recorded'\nanswers = ['replies.json']");
    let listed = &scratch.json("audit mine --suite suite.csv", 0)["failed_with_key"];
    assert_eq!(json!([listed[0]["id"], listed[1]]), json!(["river", null]));
}

#[test]
fn weak_configs_that_agree_do_not_make_a_key_suspect() {
    let scratch = Scratch::with_sums(6);
    scratch.recorded("a", &["100010"]).recorded("b", &["010001"]);
    assert_eq!(scratch.json("audit", 0)["suspect_keys"], json!([]));
}
