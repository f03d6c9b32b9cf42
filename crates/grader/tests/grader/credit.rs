//! Graders that give partial credit, and the code that a `command` grader is handed.

use pi_eval_grader::code_in;
use proptest::prelude::*;
use serde_json::{Value, json};

use crate::{assert_proves_itself, build, grade, seeded};

#[test]
fn the_metrics_agree_with_their_references() {
    // Each line has what SQuAD 1.1's script, rouge-score 0.1.2 and sacreBLEU 2.6.0 gave for it.
    let mut compared = 0;
    for line in include_str!("cases/overlap.jsonl").lines() {
        let case: Value = serde_json::from_str(line).unwrap();
        for metric in ["f1", "rouge_l", "chrf"] {
            let task = json!({"grader": metric, "allowed": case["keys"]});
            let wanted = case[metric].as_f64().unwrap();
            match build(&task) {
                Err(error) => assert!(wanted == 0.0 && error.message.contains("no word"), "{line}"),
                Ok(_) => {
                    let score = grade(&task, case["reply"].as_str().unwrap()).score;
                    assert!((score - wanted).abs() < 1e-9, "{metric} is {score} on {line}");
                    assert_proves_itself(&task);
                    compared += 1;
                }
            }
        }
    }
    assert!(compared > 900, "{compared}");
}

#[test]
fn a_correction_and_a_closing_remark_do_not_hide_the_answer() {
    let fields = json!({"grader": "fields", "expected": {"a": 1}});
    assert!(grade(&fields, "First try: {\"a\": 22}\nCorrection: {\"a\": 1}").passed);
    assert!(!grade(&fields, "It is {\"a\": 22}, in the form {\"a\": 1}").passed);
    let set = |key| json!({"grader": "set", "expected": key});
    assert!(grade(&set("red,blue"), "Red, blue.\n\nThese are the two colours.").passed);
    assert!(!grade(&set("red,blue"), "Red, blue.\n\nActually, it is only green.").passed);
    assert!(grade(&set("1000|2500"), "1,000 and 2,500").passed);
    assert!(grade(&set("100|200"), "100,200").passed);
}

#[test]
fn a_score_passes_from_its_threshold_on() {
    let task = |threshold| json!({"grader": "f1", "expected": ["red fox", "vixen"], "threshold": threshold});
    assert!(grade(&task(0.5), "a grey fox").passed);
    assert!(!grade(&task(0.51), "a grey fox").passed);
    assert_eq!(grade(&task(0.5), "<think>a dog?</think>The vixen.").score, 1.0);
    assert!(grade(&task(0.5), " ").no_answer);
}

#[test]
fn each_field_counts_once() {
    let key = json!({"name": "Ada", "born": {"year": 1815, "city": "London"}, "tags": ["a", "b"]});
    for expected in [key.clone(), key.to_string().into()] {
        let task = json!({"grader": "fields", "expected": expected});
        assert_proves_itself(&task);
        let reply = "Here:\n```json\n{\"name\": \"Ada\", \"born\": {\"year\": 1815.0}, \"tags\": [\"b\"], \"x\": 1}\n```";
        let graded = grade(&task, reply);
        assert_eq!((graded.score, graded.passed), (0.5, false));
        assert!(graded.detail.contains("lacks `born.city`"), "{}", graded.detail);
        assert!(grade(&task, "Ada, 1815").no_answer);
    }
}

#[test]
fn a_json_grader_holds_a_reply_to_its_key() {
    for grader in ["json", "valid_json"] {
        let task = json!({"grader": grader, "expected": "{\"a\": 1, \"b\": [2]}"});
        assert_proves_itself(&task);
        assert!(grade(&task, "{\"b\": [2], \"a\": 1.0}").passed);
        assert!(!grade(&task, "{\"a\": 2, \"b\": [2]}").passed);
        let error = build(&json!({"grader": grader, "expected": "Paris"})).unwrap_err();
        assert!(error.message.contains("not JSON"), "{error}");
    }
}

#[test]
fn items_are_read_however_they_are_listed() {
    let task = json!({"grader": "set", "expected": "Peru | Trinidad and Tobago | Washington, D.C. | the Netherlands"});
    assert_proves_itself(&task);
    for (reply, score) in [
        ("Netherlands, peru, Washington, D.C., Trinidad and Tobago", 1.0),
        (
            "Chile was not there. They are Peru, Trinidad and Tobago, and the Netherlands. Hope it helps!",
            6.0 / 7.0,
        ),
        (
            "Sure!\n\n1. **Peru** - in the Andes\n2. Chile (perhaps)\n\nThat is all of them.",
            2.0 / 6.0,
        ),
        ("I considered:\n- Chile\n- Peru\n\nFinal answer: Peru and the Netherlands", 4.0 / 6.0),
        ("Candidates:\n- Chile\n- Peru\nThe ones that fit:\n- Peru", 2.0 / 5.0),
        ("Peru\nperu\nChile", 2.0 / 6.0),
        ("They are:\n[\"Peru\", \"Washington, D.C.\"]", 4.0 / 6.0),
        ("It is Peru [1].", 2.0 / 5.0),
        ("Chile.", 0.0),
    ] {
        assert_eq!(grade(&task, reply).score, score, "{reply}: {}", grade(&task, reply).detail);
    }
    let numbers = json!({"grader": "set", "expected": [2, -3, "1,000"]});
    assert!(grade(&numbers, "The roots are -3, 1,000 and 2.").passed);
    assert!(!grade(&numbers, "The roots are 3, 1,000 and 2.").passed);
    let empty = json!({"grader": "set", "expected": []});
    assert!(grade(&empty, "None.").passed && grade(&empty, "[]").passed);
    assert!(!grade(&empty, "Peru").passed && !grade(&empty, "").passed);
}

#[test]
fn a_key_has_one_fingerprint_however_it_is_spelled() {
    let spec = |grader, key: Value| {
        json!(build(&json!({"grader": grader, "expected": key})).unwrap().spec())
    };
    assert_eq!(spec("set", json!(["b", "a"])), spec("set", json!("a, b")));
    assert_eq!(spec("fields", json!({"a": 1})), spec("fields", json!("{ \"a\": 1 }")));
}

#[test]
fn parts_count_by_their_weights() {
    let parts = json!([
        {"grader": "number", "expected": 12, "weight": 3},
        {"grader": "contains", "needles": ["euros"]},
    ]);
    let task = json!({"grader": "weighted", "graders": parts, "threshold": 0.75});
    assert_proves_itself(&task);
    let graded = ["12 euros", "12", "13 euros", "13"].map(|reply| grade(&task, reply));
    let expected = [(1.0, true), (0.75, true), (0.25, false), (0.0, false)];
    assert_eq!(graded.map(|it| (it.score, it.passed)), expected);
    for (task, words) in [
        (json!({"grader": "all", "graders": parts}), "does not use `weight`"),
        (
            json!({"grader": "weighted", "graders": [{"grader": "must_refuse", "weight": 0}]}),
            "above 0",
        ),
        (json!({"grader": "fields", "expected": "[1]"}), "no object"),
    ] {
        let error = build(&task).unwrap_err().to_string();
        assert!(error.contains(words), "{error}");
    }
}

#[test]
fn code_is_found_however_a_reply_lays_it_out() {
    let (one, two) = ("def one():\n    return two() - 1\n", "def two():\n    return 2\n");
    let fenced = |code: &str| format!("Then:\n```python\n{code}```\n");
    for (reply, code) in [
        (
            "1. Write:\n\n   ```py\n   def two():\n       return 2\n   ```\n".to_owned(),
            two.to_owned(),
        ),
        (
            fenced(two) + &fenced("def test_two():\n    assert two()\n") + &fenced("two()\n"),
            two.to_owned(),
        ),
        (fenced(one) + &fenced(two), format!("{one}\n{two}")),
        (fenced("def two():\n    return 3\n") + &fenced(two), two.to_owned()),
        (format!("Here is the function:\n\n{two}\nIt gives two.\n"), two.to_owned()),
        (fenced("    return 2\n"), "    return 2\n".to_owned()),
        ("Print it.".to_owned(), "Print it.".to_owned()),
    ] {
        assert_eq!(code_in(&reply), code, "{reply}");
    }
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn any_text_gets_a_score_in_range_and_has_code(reply in "(```|def |[-a-c,:.\\[\\]\"é \n\t]| and | are |Answer: ){0,40}") {
        for grader in ["f1", "rouge_l", "chrf", "set"] {
            let score = grade(&json!({"grader": grader, "expected": "b, c and é"}), &reply).score;
            prop_assert!((0.0..=1.0).contains(&score));
        }
        prop_assert!(code_in(&reply).len() <= reply.len());
    }
}
