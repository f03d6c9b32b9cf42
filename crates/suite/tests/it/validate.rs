//! Each check, with the fault that it exists to catch.

use pi_eval_suite::{Severity, prove, validate};

use crate::util::*;

fn found(fields: &str) -> Vec<(&'static str, Severity)> {
    let prompt = if fields.contains("prompt") { "" } else { "prompt = 'Work it out.'" };
    let suite = load("s.toml", format!("[[tasks]]\n{prompt}\n{}", fields.replace("; ", "\n")));
    let problems = validate(&suite);
    let serious: Vec<_> =
        problems.iter().filter(|problem| problem.severity != Severity::Warning).cloned().collect();
    assert_eq!(prove(&suite), serious, "prove must agree with validate");
    problems.iter().map(|problem| (problem.code, problem.severity)).collect()
}

#[test]
fn sound_tasks_have_no_problems() {
    for fields in [
        "grader = 'number'; expected = 52.33; derive = 'round(48.45 * 1.08, 2)'; gold = 'It is $52.33.'; decoys = [48.45]",
        "grader = 'exact'; expected = 2024-03-01; derive = 'date(2024, 2, 28) + 2'",
        r"grader = 'regex'; pattern = '^\d{3}$'; gold = ['123', '999']; decoys = '1234'; derive = '5 ** 3'",
        "grader = 'valid_json'; required = ['a']; gold = { a = 1 }; decoys = [{ b = 1 }]",
        "grader = 'tool_call'; tool = 'f'; gold = { tool_calls = [{ name = 'f' }] }; decoys = ['f']",
    ] {
        assert_eq!(found(fields), [], "{fields}");
    }
}

#[test]
fn errors() {
    for (check, fields) in [
        ("derive", "grader = 'number'; expected = 52.34; derive = 'round(48.45 * 1.08, 2)'"),
        ("derive", "grader = 'number'; expected = 1; derive = '1 / 0'"),
        ("derive", "grader = 'regex'; pattern = '^1$'; gold = '1'; decoys = '2'; derive = '1 + 1'"),
        ("gold", "grader = 'number'; expected = 4; gold = 'It is 5.'"),
        ("decoy", "grader = 'contains'; needles = ['4']; decoys = ['14']"),
    ] {
        assert_eq!(found(fields), [(check, Severity::Error)], "{fields}");
    }
}

#[test]
fn a_regex_is_unproven_without_both_kinds_of_example() {
    for examples in ["", "gold = 'z'", "decoys = ['y']"] {
        assert_eq!(
            found(&format!("grader = 'regex'; pattern = 'z+'; {examples}")),
            [("proof", Severity::Unproven)]
        );
    }
}

#[test]
fn warnings() {
    for (check, fields) in [
        ("tolerance", "grader = 'number'; expected = 29.99; tol = 0.01"),
        ("narrated", "grader = 'number'; expected = 7; which = 'first'"),
        ("empty-reply", "grader = 'regex'; pattern = '^z*$'; gold = 'z'; decoys = 'y'"),
        ("echo", "prompt = 'Paris or Rome?'; grader = 'contains'; needles = ['Paris']"),
    ] {
        assert_eq!(found(fields), [(check, Severity::Warning)], "{fields}");
    }
}

#[test]
fn problems_come_in_file_order_as_a_compiler_prints_them() {
    let text = "id,prompt,grader,expected,derive,decoys,pattern
tax,Total?,number,52.34,\"round(48.45 * 1.08, 2)\",,
code,Code?,regex,,,,^x$
tax,Total?,number,4,,four point zero is 4.0,";
    let printed: Vec<String> =
        validate(&load("s.csv", text)).iter().map(ToString::to_string).collect();
    insta::assert_snapshot!(printed.join("\n"));
}
