//! Under the answer scope, decoration, earlier reasoning and whitespace never change a grade. A
//! changed answer does.

use proptest::prelude::*;
use proptest::sample::select;
use serde_json::json;

use crate::grade;

const DECORATIONS: &[&str] = &[
    "@",
    "**@**",
    "*@*",
    "__@__",
    "`@`",
    "$@$",
    "\\(@\\)",
    "\"@\"",
    "$\\boxed{@}$",
    "\\[ \\boxed{@} \\]",
    "**$@$**",
];
const FRAMES: &[&str] = &[
    "@",
    "@.",
    "The answer is @.",
    "Answer: @",
    "**Answer:** @",
    "**Final Answer**\n\n@",
    "ANSWER: @",
    "<answer>@</answer>",
    "So the final answer is: @",
    "### Answer\n@\n\nHope this helps!",
    "```\n@\n```",
    "Therefore, it is @.",
];
/// `#` stands for another answer.
const REASONING: &[&str] = &[
    "",
    "<think>The answer is #. Or is it?</think>",
    "Let me think about whether it could be #.\n\n",
    "We need 3 steps.\n1. Take 12 + 30 = 42.\n2. Compare that with #.\n\n",
    "First I thought of #, which does not fit the 2 clues.\n",
    "## Working\n\nLet's test # against the **2** rules. It fails one.\n\n",
];
const SPACES: &[&str] = &[" ", "  ", "\t", "\u{a0}"];
const BREAKS: &[&str] = &["\n", "\r\n", " \n", "\n\n"];
const MARGINS: &[&str] = &["", " ", "\n\n", "\t\r\n"];

/// A grader and two different answers.
fn answers() -> impl Strategy<Value = (&'static str, String, String)> {
    let two = |name, answer: BoxedStrategy<String>| {
        (answer.clone(), answer).prop_map(move |(a, b)| (name, a, b))
    };
    let from = |answers: &'static [&str]| select(answers).prop_map(str::to_owned).boxed();
    prop_oneof![
        two("number", "-?[1-9][0-9]{0,8}(\\.[0-9]{0,2}[1-9])?".boxed()),
        two("choice", "[A-J]".boxed()),
        two(
            "exact",
            from(&["Paris", "New York", "blue", "yes", "no", "v2.4.1", "2028-03-04", "São Paulo"])
        ),
        two(
            "math",
            from(&["\\frac{3}{4}", "2\\sqrt{3}", "x^2+1", "(1,2)", "-7", "[0,3)", "3\\pi"])
        ),
    ]
    .prop_filter("the answers differ", |(_, a, b)| a != b)
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn only_the_answer_decides_the_grade(
        (name, answer, other) in answers(),
        (decoration, frame, reasoning) in (select(DECORATIONS), select(FRAMES), select(REASONING)),
        (space, line_break, margin) in (select(SPACES), select(BREAKS), select(MARGINS)),
    ) {
        let body = reasoning.replace(" #", &format!(" {other}")) + &frame.replace('@', &decoration.replace('@', &answer));
        let reply = [margin, &body.replace(' ', space).replace('\n', line_break), margin].concat();
        let right = grade(&json!({"grader": name, "expected": answer}), &reply);
        prop_assert!(right.passed, "{reply:?}: {}", right.detail);
        prop_assert!(!grade(&json!({"grader": name, "expected": other}), &reply).passed, "{reply:?} passes as {other}");
    }
}
