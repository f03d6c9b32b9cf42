//! Each kind of instruction, kept and broken.

use serde_json::{Value, json};

use crate::{assert_proves_itself, build, grade};

fn task(kind: &str, mut arguments: Value) -> Value {
    arguments["kind"] = kind.into();
    json!({"grader": "constraints", "constraints": [arguments]})
}

#[test]
fn each_of_the_25_kinds_tells_a_kept_instruction_from_a_broken_one() {
    #[rustfmt::skip]
    let cases = [
        ("keywords:existence", json!({"keywords": ["Tide", "boat"]}), "Boats wait for the tide.", "The tide turns."),
        ("keywords:frequency", json!({"keyword": "sea", "frequency": 2, "relation": "at least"}), "Sea, seas.", "A sea."),
        ("keywords:forbidden_words", json!({"forbidden_words": ["sea"]}), "A season.", "The Sea."),
        ("keywords:letter_frequency", json!({"letter": "#", "let_frequency": 2, "let_relation": "less than"}), "#a", "#a #b"),
        ("language:response_language", json!({"language": "de"}), "Ich weiß es leider nicht, aber wir können morgen darüber sprechen.", "I do not know, but we can talk."),
        ("length_constraints:number_sentences", json!({"num_sentences": 3, "relation": "less than"}), "Dr. J. Doe paid 3.50 today. Why?", "One. \"Two!\" Three"),
        ("length_constraints:number_paragraphs", json!({"num_paragraphs": 2}), "*** a\n***\nb", "a *** *** b"),
        ("length_constraints:number_words", json!({"num_words": 4, "relation": "at least"}), "It's well-lit", "It is lit."),
        ("length_constraints:nth_paragraph_first_word", json!({"num_paragraphs": 2, "nth_paragraph": 2, "first_word": "then"}), "A.\n\n\"Then, b.", "Then a.\n\nB."),
        ("detectable_content:number_placeholders", json!({"num_placeholders": 2}), "[a] [b]", "[a] [b\n]"),
        ("detectable_content:postscript", json!({"postscript_marker": "P.P.S"}), "Bye.\np. p. s hello", "P.S. hello"),
        ("detectable_format:number_bullet_lists", json!({"num_bullets": 2}), "**Title**\n* a\n  - b", "* a\n* b\n---"),
        ("detectable_format:constrained_response", json!({}), "Well. My answer is no.", "My answer is No."),
        ("detectable_format:number_highlighted_sections", json!({"num_highlights": 2}), "*a* and **b**", "*a* and * *"),
        ("detectable_format:multiple_sections", json!({"section_spliter": "Part", "num_sections": 2}), "Part 1 a Part2 b", "Part 1 a PART 2"),
        ("detectable_format:json_format", json!({}), "```json\n{\"a\": 1}\n```", "Here: {\"a\": 1}"),
        ("detectable_format:title", json!({}), "<<Tides>>", "<< >>"),
        ("combination:two_responses", json!({}), "a\n******\nb", "a\n******\na"),
        ("combination:repeat_prompt", json!({"prompt_to_repeat": "Name a sea."}), "name a sea. Baltic", "Sure. Name a sea."),
        ("startend:end_checker", json!({"end_phrase": "Any more?"}), "\"Done. any more?\"", "Any more? Done."),
        ("startend:quotation", json!({}), " \"a\" ", "\""),
        ("change_case:capital_word_frequency", json!({"capital_frequency": 3, "capital_relation": "at least"}), "I DON'T care", "A WELL-LIT room"),
        ("change_case:english_capital", json!({}), "THE BOAT IS AT SEA.", "ЛОДКА В МОРЕ."),
        ("change_case:english_lowercase", json!({}), "the boat is at sea.", "the boat is at Sea."),
        ("punctuation:no_comma", json!({}), "A; b", "A, b"),
    ];
    for (kind, arguments, kept, broken) in cases {
        let task = task(kind, arguments);
        assert!(grade(&task, kept).passed, "{kind}: {kept}");
        assert!(!grade(&task, broken).passed && !grade(&task, " ").passed, "{kind}: {broken}");
        assert!(build(&task).unwrap().examples().gold.is_some(), "{kind}");
        assert_proves_itself(&task);
    }
}

#[test]
fn the_score_is_the_share_kept_and_a_contradiction_has_no_proof() {
    let both = json!({"grader": "constraints", "constraints": ["change_case:english_capital", "change_case:english_lowercase"]});
    let half = grade(&both, "it is the sea");
    assert_eq!((half.passed, half.score), (false, 0.5));
    assert!(half.detail.ends_with("not change_case:english_capital"));
    assert_eq!(build(&both).unwrap().examples().gold, None);
}

#[test]
fn a_narrow_range_has_a_proof() {
    let bound = |relation, count| json!({"kind": "length_constraints:number_sentences", "relation": relation, "num_sentences": count});
    let task = json!({"grader": "constraints", "constraints": [bound("at least", 30), bound("less than", 31)]});
    assert!(build(&task).unwrap().examples().gold.is_some());
}

#[test]
fn arguments_are_checked_and_may_come_from_a_data_frame() {
    let words = |arguments| build(&task("length_constraints:number_words", arguments));
    assert!(words(json!({"num_words": 3.0, "relation": "at least", "keyword": null})).is_ok());
    assert!(words(json!({"relation": "at least"})).unwrap_err().message.contains("num_words"));
    assert!(words(json!({"num_words": 3, "relation": "about"})).is_err());
    assert!(build(&task("style:rhyme", json!({}))).unwrap_err().message.contains("no such kind"));
}

#[test]
fn calls_are_matched_in_any_order_and_each_only_once() {
    let task = json!({"grader": "calls", "calls": [{"f": {"x": [1, 2]}}, {"f": {"x": [1], "at": [{"city": ["New York"]}, ""]}}]});
    let passes = |arguments: Value| {
        let calls = Value::from_iter(
            arguments.as_array().unwrap().iter().map(|it| json!({"name": "f", "arguments": it})),
        );
        let mut task = task.clone();
        task["tool_calls"] = calls;
        grade(&task, "").passed
    };
    assert!(passes(json!([{"x": 1}, {"x": 2.0}])));
    assert!(passes(json!([{"x": 1, "at": {"city": "new-york"}}, {"x": 1}])));
    for wrong in [
        json!([{"x": 2}, {"x": 2}]),
        json!([{"x": 1}]),
        json!([{"x": 1}, {"x": 1, "y": 0}]),
        json!([{"x": "1"}, {"x": 1}]),
    ] {
        assert!(!passes(wrong.clone()), "{wrong}");
    }
    assert_proves_itself(&task);
    assert_proves_itself(&json!({"grader": "calls", "calls": []}));
}
