//! Keys as data sets write them: right replies pass, or the file is refused.

use serde_json::{Value, json};

use crate::published::prompts_of;
use crate::table;

fn keyed(question: &str, keys: &[&str]) -> Value {
    let row = |(n, key)| json!({"question": format!("{n}: {question}"), "answer": key});
    Value::from_iter(keys.iter().enumerate().map(row))
}

#[test]
fn words_around_every_key_are_no_part_of_it() {
    let keys = ["正确答案：B。", "正确答案：A。", "正确答案：B。", "正确答案：A。"];
    let (right, wrong) = (["B", "答案是A", "B", "A"], ["A", "B", "A", "B"]);
    prompts_of(&table(keyed("哪个是船?A:桨B:渡轮", &keys)), "s.json", &right, &wrong);
    let keys = ["Total: 8.0 kg.", "Total: 9.5 kg.", "Total: 3.0 kg.", "Total: 7.0 kg."];
    prompts_of(&table(keyed("Weight?", &keys)), "s.json", &["8", "9.5 kg", "3", "7"], &["2"; 4]);
}

#[test]
fn words_that_only_some_keys_start_with_are_kept() {
    let keys = ["Alien: Romulus", "Alien: Covenant", "Alien: Earth", "Heat"];
    prompts_of(&table(keyed("Which film?", &keys)), "s.json", &keys, &["Earth"; 4]);
}

#[test]
fn a_decimal_among_texts_is_a_number() {
    let scratch = table(keyed("What?", &["66.0", "Leith"]));
    prompts_of(&scratch, "s.json", &["It is 66%.", "Leith"], &["6.6", "Perth"]);
}

#[test]
fn a_formula_may_have_its_letter_as_an_alias() {
    let row = |key| json!({"question": key, "answer": r"\frac{1}{2}", "aliases": "B"});
    let scratch = table(json!([row("Half?"), row("One in two?")]));
    prompts_of(&scratch, "s.json", &["0.5", "The answer is B."], &["2", "The answer is A."]);
}

#[test]
fn a_list_that_may_be_one_answer_is_not_taken_for_aliases() {
    let meet = json!([{"question": "Where do the lines meet?", "answer": [2, 5]}, {"question": "Do they?", "answer": true}]);
    let spans = json!([{"question": "Which piers?", "answer": ["north", "east"], "answer_type": "multi-span"}]);
    for rows in [&meet, &spans] {
        table(rows.clone()).run("validate s.json").exits(2).says("may be one answer or several");
    }
    prompts_of(&table(meet), "s.json --grader literal", &["[2,5]", "True"], &["2", "False"]);
    prompts_of(&table(spans), "s.json --grader set", &["east, north"], &["north"]);
}
