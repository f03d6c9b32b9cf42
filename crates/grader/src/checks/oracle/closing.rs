//! Proof that the tests ran to their end. Code under test can exit with 0 before any has run.

use std::path::Path;
use std::process::Command;
use std::sync::LazyLock;
use std::{fs, io};

use pi_eval_sandbox::Tree;
use regex::Regex;

use crate::checks::program::{Program, last_words};

/// What is printed when an oracle's script has ended by itself.
const SCRIPT_ENDED: &str = "pi-eval: the oracle's script ended";

/// The summaries of cargo, Go, unittest, Node, and pytest, Jest and Mocha. The first two count
/// tests that stand among the code, whose number may rightly differ.
static SUMMARIES: LazyLock<Vec<Regex>> = LazyLock::new(|| {
    let patterns = [
        r"(?m)^test result: ok\.",
        r"(?m)^ok +\t",
        r"Ran (?<ran>[0-9]+) tests? in \S+\s+OK(?: \(skipped=(?<skipped>[0-9]+))?",
        r"(?m)^(?:#|ℹ) pass (?<ran>[0-9]+)",
        r"(?<ran>[0-9]+) pass(?:ed|ing)",
    ];
    patterns.into_iter().filter_map(|pattern| Regex::new(pattern).ok()).collect()
});

/// They differ from run to run, and the same replies must give the same report.
static TIMING: LazyLock<Option<Regex>> =
    LazyLock::new(|| Regex::new(r"(?: in |\s+\(?)[0-9]+\.[0-9]+ ?m?s\)?$").ok());

/// If `program` has Python or Node run a script of the oracle's, adds the arguments that make it
/// tell whether that script reached its own end.
pub(super) fn watch_script(
    command: &mut Command,
    program: &Program,
    oracle: &Tree,
    private: &Path,
) -> io::Result<()> {
    let first = program.arguments.first().map(|word| Path::new(word.trim_start_matches("./")));
    if !oracle.paths().any(|file| Some(file) == first) {
        return Ok(());
    }
    let interpreter = Path::new(&program.name).file_name().unwrap_or_default().to_string_lossy();
    if interpreter.starts_with("python") {
        command.args(["-c", include_str!("script.py")]);
    } else if interpreter == "node" {
        let watcher = private.join("script.cjs");
        fs::write(&watcher, include_str!("script.cjs"))?;
        command.arg("--require").arg(watcher);
    }
    command.env("PI_EVAL_CLOSING", SCRIPT_ENDED);
    Ok(())
}

/// The last line that speaks of a failure, or else the last of all, after a colon.
pub(super) fn complaint(output: &str) -> String {
    let mut lines = output.lines().filter(|line| !["", SCRIPT_ENDED].contains(&line.trim()));
    let complains =
        |line: &&str| ["fail", "error"].iter().any(|it| line.to_lowercase().contains(it));
    let line = lines.clone().rfind(complains).or(lines.next_back()).unwrap_or_default();
    last_words(&TIMING.as_ref().map_or(line.into(), |timing| timing.replace(line, "")))
}

/// What `output` lacks of the signs that the gold patch's run gave. `is_oracles` says whether a
/// line is written in the oracle, and so does not come from the code under test.
pub(super) fn lacking(
    output: &str,
    gold: &str,
    is_oracles: impl Fn(&str) -> bool,
) -> Option<String> {
    if gold.contains(SCRIPT_ENDED) && !output.contains(SCRIPT_ENDED) {
        return Some("the oracle's script was ended early".to_owned());
    }
    if let Some(summary) = SUMMARIES.iter().find(|summary| summary.is_match(gold)) {
        let (passed, wanted) = (passed(summary, output), passed(summary, gold));
        return match summary.is_match(output) {
            false => Some("the tests printed no summary, so they did not run to their end".into()),
            true => (passed < wanted).then(|| format!("only {passed} of {wanted} tests passed")),
        };
    }
    let last = gold.lines().map(str::trim).rfind(|line| !["", SCRIPT_ENDED].contains(line))?;
    let is_closing = last.contains(char::is_alphabetic) && is_oracles(last);
    (is_closing && !output.contains(last))
        .then(|| format!("the oracle never printed its last line, \"{last}\""))
}

fn passed(summary: &Regex, output: &str) -> u64 {
    let each = summary.captures_iter(output).map(|found| {
        let count = |name| found.name(name).and_then(|n| n.as_str().parse().ok()).unwrap_or(0_u64);
        count("ran").saturating_sub(count("skipped"))
    });
    each.fold(0, u64::saturating_add)
}
