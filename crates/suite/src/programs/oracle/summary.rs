//! Proof that the tests ran to their end. Code under test can exit with 0 before any has run.

use pi_eval_core::grade::excerpt;
use pi_eval_core::patterns;
use regex::Regex;

use crate::programs::last_words;

patterns! {
    /// Cargo's tests stand among the code and may rightly differ in number, so its test programs
    /// are counted.
    CARGO: Regex = r"(?m)^test result: ok\.";
    GO_TEST: Regex = r"(?m)^--- PASS: ";
    GO_PACKAGE: Regex = r"(?m)^ok +\t";
    UNITTEST: Regex = r"Ran (?<ran>[0-9]+) tests? in \S+\s+OK(?: \(skipped=(?<skipped>[0-9]+))?";
    NODE: Regex = r"(?m)^(?:#|ℹ) pass (?<ran>[0-9]+)";
    /// Also Jest, Vitest and Mocha.
    PYTEST: Regex = r"(?<ran>[0-9]+) pass(?:ed|ing)";
    /// An exception, or a compiler's complaint.
    CAUSE: Regex = r"(?m)^(?:E +)?(?<cause>(?:[A-Za-z.]*(?:Error|Exception)|error(?:\[E[0-9]+\])?): .*)$";
    /// Times differ from run to run, and the same replies must give the same report.
    TIMING: Regex = r"(?: in |\s+\(?)[0-9]+\.[0-9]+ ?m?s\)?$";
}

/// The last line that speaks of a failure, or else the last of all, after a colon.
pub(super) fn failure_line(output: &str) -> String {
    let mut lines = output.lines().filter(|line| !line.trim().is_empty());
    let complains =
        |line: &&str| ["fail", "error"].iter().any(|it| line.to_lowercase().contains(it));
    let line = lines.clone().rfind(complains).or(lines.next_back()).unwrap_or_default();
    // pytest draws a rule through its last line.
    last_words(&TIMING.replace(line.trim_matches(['=', ' ']), ""))
}

/// The first error that `output` names, in brackets, unless `said` has it. A summary only counts them.
pub(super) fn first_cause(output: &str, said: &str) -> String {
    let cause = CAUSE.captures(output).map(|found| excerpt(found["cause"].trim()));
    cause.filter(|it| !said.contains(it)).map(|it| format!(" (first: {it})")).unwrap_or_default()
}

/// What `output` lacks of the signs that the gold patch's run gave. `is_oracles` says whether a
/// line is written in the oracle, and so does not come from the code under test.
pub(super) fn missing(
    output: &str,
    gold: &str,
    is_oracles: impl Fn(&str) -> bool,
) -> Option<String> {
    let summaries = [&CARGO, &GO_TEST, &GO_PACKAGE, &UNITTEST, &NODE, &PYTEST];
    if let Some(summary) = summaries.into_iter().find(|summary| summary.is_match(gold)) {
        let (passed, wanted) = (passed(summary, output), passed(summary, gold));
        return match summary.is_match(output) {
            false => Some("the tests printed no summary, so they did not run to their end".into()),
            true => (passed < wanted).then(|| format!("only {passed} of {wanted} tests passed")),
        };
    }
    let last = gold.lines().map(str::trim).rfind(|line| !line.is_empty())?;
    let is_closing = last.contains(char::is_alphabetic) && is_oracles(last);
    (is_closing && !output.contains(last))
        .then(|| format!("the oracle never printed its last line, \"{last}\""))
}

fn passed(summary: &Regex, output: &str) -> u64 {
    let each = summary.captures_iter(output).map(|found| {
        let count = |name| found.name(name).and_then(|n| n.as_str().parse().ok());
        count("ran").unwrap_or(1_u64).saturating_sub(count("skipped").unwrap_or(0))
    });
    each.fold(0, u64::saturating_add)
}

#[cfg(test)]
mod tests {
    use super::missing;

    #[test]
    fn each_runners_summary_shows_a_run_that_was_cut_short() {
        let cargo = "test result: ok. 1 passed; 0 failed\n";
        for (gold, short) in [
            ("==== 2 passed in 0.01s ====", "==== 1 passed, 1 skipped in 0.01s ===="),
            ("Test Suites: 1 passed, 1 total\nTests:       2 passed, 2 total", "RUNS a.test.js"),
            ("\n  2 passing (6ms)\n", "\n  1 passing (6ms)\n  1 pending"),
            ("--- PASS: TestA (0.00s)\nPASS\nok  \tm\t0.007s", "ok  \tm\t0.002s"),
            (&cargo.repeat(2), cargo),
        ] {
            assert_eq!(missing(gold, gold, |_| false), None);
            assert!(missing(short, gold, |_| false).is_some(), "{short}");
        }
    }
}
