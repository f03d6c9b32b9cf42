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

#[test]
fn what_follows_a_number_is_kept_where_the_key_is_no_amount() {
    let keys = ["法条:河港法第4条", "法条:河港法第9条", "法条:河港法第12条", "法条:河港法第30条"];
    let right = ["[法条]河港法第4条<eoa>", "河港法第9条", "河港法第12条", "河港法第30条"];
    prompts_of(&table(keyed("哪一条?", &keys)), "s.json", &right, &["河港法第5条"; 4]);
}

#[test]
fn keys_that_are_model_answers_need_a_grader_that_is_named() {
    let long = "渡轮每天九点从北码头出发然后开往对岸的城市并在傍晚之前返回原来的码头";
    let sentences =
        ["The ferry to the island costs four pounds.", "It leaves from the north pier at nine."];
    for keys in [&[long, "九点"][..], &sentences] {
        table(keyed("What?", keys)).run("validate s.json").exits(2).says("pass --grader");
    }
    table(keyed("What?", &sentences)).run("validate s.json").says("f1, rouge_l or chrf");
}

#[test]
fn options_that_are_only_letters_are_not_listed_again() {
    let row =
        json!({"query": "Which floats?\nA. A brick\nB. A cork", "choices": ["A", "B"], "gold": 1});
    let prompts = prompts_of(&table(json!([row])), "s.json", &["B. A cork"], &["A. A brick"]);
    assert!(!prompts[0].contains("A. A\n"), "{prompts:?}");
}

#[test]
fn a_reply_that_names_another_class_does_not_pass_for_one_that_overlaps_it() {
    let keys = ["calm", "very calm", "card", "card_lost"].repeat(2);
    let scratch = table(keyed("Is it calm, very calm, card or card_lost?", &keys));
    let right = ["Calm.", "It is very calm.", "card", "card lost"].repeat(2);
    let wrong = ["very calm", "Calm, I would say.", "The class is card lost.", "card"].repeat(2);
    prompts_of(&scratch, "s.json", &right, &wrong);

    let scratch = table(keyed("How is the sea?", &["calm", "very calm"].repeat(4)));
    for limit in 1..=4 {
        let suite = format!("s.json --limit {limit}");
        let ids = Vec::from_iter(scratch.tasks_of(&suite).into_iter().map(|(id, _)| id));
        let is_very = |id: &String| ["1", "3", "5", "7"].contains(&&id[..1]);
        let grades = scratch.grades(&suite, &ids, &vec![json!("Very calm."); limit]);
        assert_eq!(grades, Vec::from_iter(ids.iter().map(is_very)));
    }
}

#[test]
fn a_list_of_letters_or_of_labels_is_not_taken_for_aliases() {
    let rows = |keys: Vec<Value>| {
        let row = |(n, key)| json!({"question": format!("Which, of {n}?"), "answer": key});
        table(keys.into_iter().enumerate().map(row).collect())
    };
    let labels = ["fare", "delay", "pets", "cabin"];
    let pairs = (0..4).flat_map(|a| (0..a).map(move |b| json!([labels[a], labels[b]])));
    for keys in [vec![json!(["B", "C", "A"])], pairs.collect()] {
        rows(keys).run("validate s.json").exits(2).says("`set` if all are needed");
    }
    let nested = rows(vec![json!("Cork"), json!([["Brest", "Port of Brest"]])]);
    prompts_of(&nested, "s.json", &["Cork", "Brest"], &["Brest", "Cork"]);
    let groups = rows(vec![json!([["Cork"], ["Brest"]])]);
    groups.run("validate s.json --grader one_of").exits(2).says("one item of each");
}

#[test]
fn letters_among_other_keys_need_a_grader_for_each_row() {
    let rows = keyed("Which? A. one B. two C. three", &["A", "C", "BC", "ln2"]);
    table(rows).run("validate s.json").exits(2).says("add a `grader` column");
}

#[test]
fn a_key_that_must_end_the_reply_may_be_boxed_spaced_or_signed_off() {
    let long = "one two three four five six seven eight nine ten eleven twelve thirteen";
    let row = |(n, key)| json!({"input": format!("Puzzle {n}"), "target": key});
    let rows = Value::from_iter(["(B)", "6", "1,1,0", "] }", long].iter().enumerate().map(row));
    let scratch = table(json!({"canary": "none", "examples": rows}));
    let signed_off = format!("The answer is: {long}\n\nHope that helps.");
    let taken_back = format!("The answer is: {long}\n\nNo, the answer is one.");
    let right = ["The answer is: B", r"It is $\boxed{6}$.", "1, 1, 0", "] }", &signed_off];
    let wrong = ["The answer is: C", r"It is \boxed{16}", "1, 1, 0, 1", "] } }", &taken_back];
    prompts_of(&scratch, "s.json", &right, &wrong);
}

#[test]
fn a_suggested_template_leaves_out_solutions_and_nested_answers() {
    let pairs = json!([{"question": "Does it sail on Sundays?", "answer": "yes"}]);
    let row = json!({"context": "The ferry sails on all seven days.", "qa_pairs": pairs});
    table(json!([row])).run("validate s.json").says("`qa_pairs` may give the answer away");
}
