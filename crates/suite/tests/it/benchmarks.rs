//! Files in the layouts of public benchmarks. The questions are our own.

use serde_json::json;

use crate::util::*;

const ASKED: &str =
    "Hot?\n\nA. ice\nB. fire\nC. snow\nD. rain\n\nAnswer with the letter of the correct option.";

#[test]
fn a_worked_solution_gives_its_last_line_or_its_box() {
    let gsm8k = load(
        "test.jsonl",
        r#"{"question": "How many?", "answer": "2*600=<<2*600=1200>>1200\n#### 1,200"}"#,
    );
    assert_eq!((grader(&gsm8k), keys(&gsm8k)), ("number", vec!["1,200"]));
    assert!(gsm8k.tasks[0].meta["solution"].as_str().unwrap().starts_with("2*600"));

    let math = load(
        "1.json",
        r#"{"problem": "Solve.", "level": "Level 1", "solution": "Not \\boxed{1}: $\\boxed{\\frac{1}{2}}$."}"#,
    );
    assert_eq!((grader(&math), keys(&math)), ("math", vec![r"\frac{1}{2}"]));

    let math500 = load(
        "test.jsonl",
        r#"{"problem": "p", "solution": "long", "answer": "2\\pi", "subject": "Geometry", "unique_id": "g/1"}"#,
    );
    assert_eq!(
        (grader(&math500), keys(&math500), ids(&math500)),
        ("math", vec![r"2\pi"], vec!["g/1"])
    );
    assert_eq!(math500.tasks[0].category.as_deref(), Some("Geometry"));
}

#[test]
fn options_load_in_every_common_layout() {
    for (name, text) in [
        (
            "mmlu.jsonl",
            r#"{"question": "Hot?", "choices": ["ice", "fire", "snow", "rain"], "answer": 1}"#,
        ),
        ("mmlu.csv", "Hot?,ice,fire,snow,rain,B"),
        (
            "pro.jsonl",
            r#"{"question": "Hot?", "options": ["ice", "fire", "snow", "rain"], "answer": "B", "answer_index": 1}"#,
        ),
        (
            "arc.jsonl",
            r#"{"question": "Hot?", "choices": {"text": ["ice", "fire", "snow", "rain"], "label": ["1", "2", "3", "4"]}, "answerKey": "2"}"#,
        ),
        (
            "arc.jsonl",
            r#"{"question": {"stem": "Hot?", "choices": [{"text": "ice", "label": "A"}, {"text": "fire", "label": "B"}, {"text": "snow", "label": "C"}, {"text": "rain", "label": "D"}]}, "answerKey": "B"}"#,
        ),
        (
            "aqua.jsonl",
            r#"{"question": "Hot?", "options": ["A)ice", "B)fire", "C)snow", "D)rain"], "correct": "B"}"#,
        ),
        (
            "med.jsonl",
            r#"{"question": "Hot?", "options": {"A": "ice", "B": "fire", "C": "snow", "D": "rain"}, "answer": "fire"}"#,
        ),
        (
            "swag.jsonl",
            r#"{"ctx": "Hot?", "endings": ["ice", "fire", "snow", "rain"], "label": "1"}"#,
        ),
        ("quiz.csv", "Question,A,B,C,D,Answer\nHot?,ice,fire,snow,rain,(b)"),
        (
            "quiz.csv",
            "Question,Option 1,Option 2,Option 3,Option 4,Correct Answer\nHot?,ice,fire,snow,rain,fire",
        ),
        ("frame.csv", "question,choices,answer\nHot?,\"['ice', 'fire', 'snow', 'rain']\",B"),
    ] {
        let suite = load(name, text);
        assert_eq!(suite.tasks[0].prompt(), ASKED, "{text}");
        let spec = json!({"grader": "choice", "expected": "B", "options": ["ice", "fire", "snow", "rain"]});
        assert_eq!(json!(suite.tasks[0].grader.spec()), spec, "{text}");
    }
}

#[test]
fn numbered_keys_are_counted_from_what_the_file_shows() {
    let table =
        |first, second| format!("question,options,answer\np,x|y|z,{first}\nq,x|y|z,{second}");
    assert_eq!(keys(&load("s.csv", table(0, 2))), ["A", "C"]);
    assert_eq!(keys(&load("s.csv", table(3, 2))), ["C", "B"]);
    assert_says(
        &refusal("s.csv", table(1, 2)),
        "counted from 0 or an option's number, counted from 1",
    );
    assert_says(
        &refusal("s.csv", table(0, 7)),
        "s.csv:3: error[options]: the key `7` names none of the 3 options",
    );
    assert_says(
        &refusal("s.csv", "question,options,answer\np,2|3|4|5,4"),
        "could be an option's text or",
    );

    let files = folder(&[
        ("s.csv", &table(1, 2)),
        ("s.toml", "include = 's.csv'\ndefaults.first_option = 1"),
    ]);
    assert_eq!(
        keys(&pi_eval_suite::Suite::load(files.path(), &Default::default()).unwrap()),
        ["A", "B"]
    );
}

#[test]
fn options_are_shown_once() {
    let table = "question,A,B,answer\nHot?,ice,fire,B";
    assert_eq!(
        load_with("s.csv", table, &templated("{question}\n{options}")).tasks[0].prompt(),
        "Hot?\nA. ice\nB. fire"
    );
    assert_eq!(
        load_with("s.csv", table, &templated("{question} A={A} B={B}")).tasks[0].prompt(),
        "Hot? A=ice B=fire"
    );
    assert_eq!(
        load("s.csv", "prompt,options,answer\nHot? A) ice B) fire,ice|fire,B").tasks[0].prompt(),
        "Hot? A) ice B) fire"
    );
    assert_says(
        &refusal("s.csv", "question,A,B,C,answer\np,x,y,z,A\nq,x,,z,C"),
        "s.csv:3: error[options]: option B is empty",
    );
}

#[test]
fn rows_may_be_wrapped_or_hold_a_conversation() {
    let bbh = load(
        "s.json",
        r#"{"canary": "x", "examples": [{"input": "Pick (A) or (B).", "target": "(B)"}]}"#,
    );
    assert_eq!((grader(&bbh), bbh.tasks.len()), ("choice", 1));

    let text = r#"{"input": [{"role": "system", "content": "s"}, {"role": "user", "content": "u"}], "ideal": ["x", "y"]}"#;
    let task = &load_with("s.jsonl", text, &graded_by("one_of")).tasks[0];
    assert_eq!((task.system.as_deref(), task.prompt()), (Some("s"), "u"));
    assert_eq!(json!(task.grader.spec())["allowed"], json!(["x", "y"]));
}
