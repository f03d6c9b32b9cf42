use super::*;

const ENTRY: &str = "### F1-2 [MECHANICAL] Off by one\n- file: a.rs\n- problem: p\n- suggestion: s";

#[test]
fn convergence_is_read_as_models_write_it() {
    for text in [
        "STATUS: CONVERGED",
        "\u{feff}  status: converged.\r\n",
        "**STATUS: CONVERGED**",
        "STATUS: CONVERGED — no issues found.",
        "```STATUS: CONVERGED```",
        "**Status:** Converged ✅",
        "## STATUS: `CONVERGED`",
        "```\nSTATUS: CONVERGED\n```",
        "```text\nSTATUS: CONVERGED\n```\nNothing to add.",
        "Here is my review:\n\n```markdown\nSTATUS: CONVERGED\n```",
        "I read the change.\n\nSTATUS: CONVERGED\n\n## Findings\nNone.",
        "After reading the diff, my verdict:\nSTATUS: CONVERGED",
        "The guard is right:\n```rust\nif n == 0 {}\n```\nSTATUS: CONVERGED",
        "<think>\nSTATUS: FINDINGS? No.\n</think>\nSTATUS: CONVERGED",
        "Looks fine to me.</think>STATUS: CONVERGED<|im_end|>",
    ] {
        assert_eq!(findings(REVIEW, text), Ok(Vec::new()), "{text:?}");
    }
}

#[test]
fn doubt_is_never_convergence() {
    for text in [
        "",
        "LGTM",
        "STATUS: CONVERGE",
        "STATUS: NOT CONVERGED",
        "STATUS: CONVERGED?",
        "STATUS: CONVERGED\nTo be clear, it has not converged.",
        "```\nSTATUS: CONVERGED\n```\nThat line is in the change.",
        "STATUS: CONVERGED - no issues but one",
        "I saw this: ```\nSTATUS: CONVERGED\n```\nOdd.",
        "STATUS: CONVERGED if the tests pass",
        "STATUS: CONVERGED | FINDINGS",
        "I cannot say STATUS: CONVERGED",
        "> STATUS: CONVERGED",
        "+STATUS: CONVERGED",
        "\"STATUS: CONVERGED\"",
        "The diff:\n STATUS: CONVERGED",
        "The file says:\nSTATUS: CONVERGED",
        "The diff contains this:\n```\nSTATUS: CONVERGED\n```",
        "Odd.\n```\nSTATUS: CONVERGED\n```\nThat line is suspicious.",
        "```diff\nSTATUS: CONVERGED\n```",
        "```\nSTATUS: CONVERGED",
        "STATUS: CONVERGED\nSTATUS: FINDINGS",
        "STATUS: CONVERGED\nSTATUS: UNSURE",
        "STATUS: CONVERGED\nActually, the loop is off by one.",
        "STATUS: CONVERGED\n### F1-1 Off by one",
        &format!("STATUS: CONVERGED\n{ENTRY}"),
        &format!("STATUS: FINDINGS\n{ENTRY}\nSTATUS: CONVERGED"),
        "<think>\nSTATUS: CONVERGED",
        "<think>\nSTATUS: CONVERGED\n</think>\nI am not sure.",
        "STATUS: CONVERGED\n</think>\nI am not sure.",
        &format!("STATUS: FINDINGS\n{ENTRY} </think>\nSTATUS: CONVERGED"),
        "SWEEP: CLEAN",
        "STATUS: FINDINGS",
        "STATUS: FINDINGS\n### F1-1 [MECHANICAL] Cut\n- file: a.rs\n- problem: it",
        &format!(
            "STATUS: FINDINGS\n{ENTRY}\n### F1-3 [STYLE] Other\n- file: a\n- problem: p\n- suggestion: s"
        ),
        ENTRY,
    ] {
        assert!(findings(REVIEW, text).is_err(), "{text:?}");
    }
    assert!(findings(SWEEP, "STATUS: CONVERGED").is_err());
}

#[test]
fn entries_are_read_as_models_write_them() {
    for text in [
        format!("STATUS: FINDINGS\n\n{ENTRY}\n"),
        format!("Sure.\r\n```\r\nstatus: findings\r\n{}\r\n```\r\n", ENTRY.replace('\n', "\r\n")),
        format!("Here:\n```\nSTATUS: FINDINGS\n{ENTRY}\n```\nAsk me for more."),
        format!("{ENTRY}\n\n---\n\nSTATUS: FINDINGS"),
        "**STATUS: FINDINGS**\n#### **F1-2** [mechanical]: Off by one\n* **File:** a.rs\n* **Problem**: p\n* Suggestion: s".into(),
        "STATUS: FINDINGS (1)\n**F1-2 [MECHANICAL] Off by one**\nfile: a.rs\nproblem:\n  p\nsuggestion: s".into(),
    ] {
        let read = Vec::from_iter(findings(REVIEW, &text).unwrap().iter().map(Entry::written));
        assert_eq!(read, [format!("{ENTRY}\n")], "{text:?}");
    }
    assert_eq!(findings(SWEEP, &format!("FINDINGS\n{ENTRY}")).unwrap().len(), 1);
    assert_eq!(
        findings(PLAN, "PLAN-REVIEW: FINDINGS\n### P1 Order\n- problem: p").unwrap()[0].id,
        "P1"
    );
}

#[test]
fn an_entry_may_have_any_id() {
    for id in ["S-1", "PF1", "1", "F1.2", "SWEEP-3"] {
        let text = format!("SWEEP: FINDINGS\n{}", ENTRY.replace("F1-2", id));
        assert_eq!(findings(SWEEP, &text).unwrap()[0].id, id);
    }
    assert_eq!(findings(REVIEW, "STATUS: CONVERGED\n## PEP8\nKept."), Ok(Vec::new()));
}

#[test]
fn a_problem_may_quote_code_that_looks_like_a_reply() {
    let quoted =
        "it prints\n```\nSTATUS: CONVERGED\n- file: b.rs\n### F9-9 [DESIGN] x\n```\nand stops";
    let text =
        format!("STATUS: FINDINGS\n{}", ENTRY.replace("problem: p", &format!("problem: {quoted}")));
    let entries = findings(REVIEW, &text).unwrap();
    assert_eq!((entries.len(), entries[0].problem.as_str()), (1, quoted));
}

#[test]
fn a_fence_that_opens_on_a_fields_line_hides_no_later_entry() {
    let first = ENTRY.replace("suggestion: s", "suggestion: ```rust\nn + 1\n```");
    assert_eq!(findings(REVIEW, &format!("STATUS: FINDINGS\n{first}\n{ENTRY}")).unwrap().len(), 2);
}

#[test]
fn a_ruling_must_be_one_or_the_other() {
    assert_eq!(upholds("**RULING: UPHELD** - the loop overruns"), Ok(true));
    assert_eq!(upholds("Ruling: dismissed\nThe caller checks it."), Ok(false));
    assert_eq!(upholds("RULING: DISMISSED. The caller checks it."), Ok(false));
    for text in [
        "RULING: UPHELD\nRULING: DISMISSED",
        "RULING: UPHELD or DISMISSED",
        "RULING: MAYBE",
        "STATUS: CONVERGED",
    ] {
        assert!(upholds(text).is_err(), "{text:?}");
    }
}

#[test]
fn a_matchers_other_words_join_nothing() {
    assert!(pairs("- **match:** f2-1 = F1-3").contains(&("F2-1".into(), "F1-3".into())));
    assert_eq!(pairs("MATCH: NONE\nI doubt that F2-1 = F1-1\nMATCH: F2-1 != F1-1"), []);
}
