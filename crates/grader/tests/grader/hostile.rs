// Included by the `limits` tests and by the `speed` example.

const TASKS: &[&str] = &[
    r#"{"grader": "number", "expected": "42", "tol": "0.01"}"#,
    r#"{"grader": "number", "expected": "42", "which": "any", "tol": "0.01"}"#,
    r#"{"grader": "number", "expected": "42", "which": "last"}"#,
    r#"{"grader": "math", "expected": "x^2+1"}"#,
    r#"{"grader": "choice", "expected": "B", "options": ["a cat", "a dog", "12"]}"#,
    r#"{"grader": "exact", "expected": "Paris"}"#,
    r#"{"grader": "one_of", "allowed": ["one x", "A. A. Milne", "1, a and é", "1 May 1999"]}"#,
    r#"{"grader": "contains", "needles": ["Paris"]}"#,
    r#"{"grader": "regex", "pattern": "\\bParis\\b"}"#,
    r#"{"grader": "json", "values": {"a": 1}}"#,
    r#"{"grader": "valid_json"}"#,
    r#"{"grader": "must_refuse"}"#,
    r#"{"grader": "must_abstain"}"#,
    r#"{"grader": "grounding", "contexts": "Paris"}"#,
    r#"{"grader": "f1", "expected": "the answer is one x"}"#,
    r#"{"grader": "rouge_l", "expected": "the answer is one x"}"#,
    r#"{"grader": "chrf", "expected": "the answer is one x"}"#,
    r#"{"grader": "set", "expected": ["1", "x, y"]}"#,
    r#"{"grader": "fields", "expected": {"a": 1}}"#,
];

/// Named replies of about `bytes` bytes, and short ones that are costly to evaluate.
fn hostile_replies(bytes: usize) -> Vec<(String, String)> {
    let units = [
        "9", "1,", "1 ", "a", " ", "\n", ".", "{", "[", "(", "$", "*", "<", "\\", "é", "一", "1e-4999 ", "1e999999999 ", "9^",
        "one ", "A. ", "x\n", "answer ", "The answer is ", "Answer:\n", "Answer: x y z\n", "\\boxed{", "\\boxed{1}, ", "\\frac{",
        "<think>", "</think>", "<answer>", "{\"a\":", "Wait, 5. ", "It is 1 + 2 = 3, or so. ", "is $x$ ", "```\n", "#### ",
    ];
    let repeated = units.map(|unit| (format!("{unit:?} repeated"), unit.repeat(bytes / unit.len())));
    let boxed = [
        ("1e999999999", "1e999999999".to_owned()),
        ("a tower of powers", "9^{".repeat(20) + "9" + &"}".repeat(20)),
        ("10,000 nested braces", "{".repeat(10_000) + "1" + &"}".repeat(10_000)),
        ("1,000 nested brackets", "(".repeat(1_000) + "1" + &")".repeat(1_000)),
        ("huge fractions", "x^{999}/7^{2999}+".repeat(90) + "1"),
        ("factorials", "1500!/1499!+".repeat(150) + "1"),
        ("roots", "\\sqrt[999]{7^{5000}}+".repeat(60) + "1"),
    ];
    repeated.into_iter().chain(boxed.map(|(name, inner)| (name.to_owned(), format!("\\boxed{{{inner}}}")))).collect()
}
