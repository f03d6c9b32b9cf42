//! Texts with a class: the model is told which classes there are, or the file is refused.

use serde_json::{Value, json};

use crate::published::prompts_of;
use crate::table;

const TEXTS: [&str; 6] =
    ["Good soup.", "Cold tea.", "Fine bread.", "Stale cake.", "Kind staff.", "Wet chairs."];

/// Six rows under `heading`, with the cells that `more` gives for each one's number.
fn rows(heading: &str, more: impl Fn(usize) -> Value) -> Value {
    Value::from_iter(TEXTS.iter().enumerate().map(|(index, text)| {
        let mut row = more(index);
        row[heading] = json!(text);
        row
    }))
}

fn mood(index: usize) -> &'static str {
    ["glad", "cross"][index % 2]
}

#[test]
fn classes_in_words_become_options() {
    let (right, wrong) = (["glad", "A"].repeat(3), ["A", "It is glad."].repeat(3));
    let other = "They ate.";
    let cases = [
        rows("sentence", |n| json!({"label": mood(n), "idx": n})),
        rows("text", |n| json!({"label": n % 2, "label_text": mood(n)})),
        rows("premise", |n| json!({"hypothesis": other, "label": mood(n), "genre": mood(n / 2)})),
        rows("sentence1", |n| json!({"sentence2": other, "label": mood(n)})),
        rows("sentence1", |n| json!({"sentence2": other, "gold_label": mood(n)})),
        rows("conclusion", |n| json!({"premises": [other, "They paid."], "label": mood(n)})),
    ];
    let shown = cases.map(|rows| prompts_of(&table(rows), "s.json", &right, &wrong).remove(0));
    insta::assert_snapshot!(shown.join("\n--\n"));
}

#[test]
fn the_template_that_is_suggested_for_claims_offers_their_classes() {
    let scratch = table(rows("claim", |n| json!({"label": mood(n), "evidence": ["They ate."]})));
    let template = r"{evidence}\n\n{prompt}\n\n{options}";
    scratch.run("validate s.json").exits(2).says(template);
    let tasks = scratch.tasks_of(&format!("s.json --template {template}"));
    assert!(
        tasks[0].1.starts_with("They ate.\n\nClaim: Good soup.") && tasks[0].1.contains("B. glad")
    );
}

#[test]
#[cfg(feature = "parquet")]
fn parquet_names_the_classes_that_it_numbers() {
    let (scratch, file) =
        (crate::support::Scratch::new(), "crates/suite/tests/fixtures/classes.parquet");
    scratch.copy("crates/suite/tests/fixtures");
    let prompts = prompts_of(&scratch, file, &["weather", "A", "B"], &["trade", "B", "A"]);
    assert!(prompts[0].starts_with("Hail by noon.\n\nA. trade\nB. weather"));
    scratch.run(&format!("validate {file}")).says("rows with no class are skipped: 1 of 4");
    assert_eq!(scratch.tasks_of(&format!("{file} --grader number"))[0].1, "Hail by noon.");
}

#[test]
fn classes_that_are_only_numbered_are_refused() {
    for heading in ["text", "sentence", "question"] {
        let scratch = table(rows(heading, |n| json!({"label": n % 2})));
        scratch.run("validate s.json").exits(2).says("the numbers in `label` stand for classes");
        scratch.run(&format!("validate s.json --template {{{heading}}}:0/1")).exits(0);
        scratch.run("validate s.json --grader number").exits(0);
    }
}

#[test]
fn numbers_that_are_answers_or_are_explained_are_not_classes() {
    let asked = |question: &str, keys: [u8; 2]| {
        let row =
            |n: usize| json!({"prompt": format!("{} {question}", TEXTS[n]), "label": keys[n % 2]});
        table(Value::from_iter((0..6).map(row))).run("validate s.json").exits(0);
    };
    asked("Reply 1 if glad, or else 0.", [1, 0]);
    asked("How many words?", [2, 3]);
    asked("Count the letters.", [8, 40]);
}

#[test]
fn a_word_beside_a_text_with_no_question_is_not_taken_for_data() {
    for (heading, reason) in [
        ("aspect", "`aspect`, which may say what the text is to be judged on"),
        ("span_text", "`span_text`, which may say what"),
        ("topic", "`topic`, which may say what"),
        ("target", "`label`, which may be the key"),
    ] {
        // Every text has the letter, so only the lack of a question gives the column away.
        let scratch = table(rows("text", |n| {
            let mut row = json!({"label": mood(n)});
            row[heading] = json!(["o", "e", "e", "e", "f", "e"][n]);
            row
        }));
        scratch.run("validate s.json").exits(2).says(reason);
    }
    let data = |n| json!({"label": mood(n), "source": mood(n / 3), "shop": "north", "stars": n});
    table(rows("text", data)).run("validate s.json").exits(0);
}

#[test]
fn a_table_with_its_own_question_keeps_it() {
    let scratch = table(rows("sentence", |n| json!({"prompt": "Mood?", "label": mood(n)})));
    assert_eq!(scratch.tasks_of("s.json --template {prompt}{sentence}")[0].1, "Mood?Good soup.");
}
