//! Searches that may backtrack. They are limited in steps and not in time, so a busy machine gives
//! the same grade.
//!
//! The engine's own limit is not enough. It counts only backtracks, and between two of those a
//! look-ahead can scan the whole reply, even many times. So each look at the text is counted too,
//! and fewer are allowed where one can scan far.

use std::cell::Cell;
use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use fancy_regex::{Assertion, Expr, Input, RegexInput};

const MOST_BACKTRACKS: usize = 1_000_000;
/// For a text in which no step scans more than [`SHORT_SCAN`] bytes.
const MOST_STEPS: u64 = 20_000_000;
const SHORT_SCAN: u64 = 2_000;
/// Enough for a few look-aheads at the start of any text.
const FEWEST_STEPS: u64 = 200;
/// A repetition of fewer items than this does not scan far.
const LONG_REPETITION: usize = 100;

#[derive(Debug)]
pub(super) struct Backtracking {
    regex: fancy_regex::Regex,
    /// For each repetition that one step can scan, a pattern for runs of its characters.
    runs: Vec<regex::Regex>,
    /// It starts with `^`, so no step need be spent on later starts.
    is_anchored: bool,
}

impl Backtracking {
    pub fn new(source: &str) -> Result<Self, Box<dyn std::error::Error>> {
        let mut builder = fancy_regex::RegexBuilder::new(source);
        builder.case_insensitive(true).dot_matches_new_line(true).backtrack_limit(MOST_BACKTRACKS);
        let regex = builder.build()?;
        let tree = Expr::parse_tree(&format!("(?is){source}"))?.expr;
        let has_backref = tree.has_descendant(|part| matches!(part, Expr::Backref { .. }));
        // The engine goes through a repeated look-around step by step, but a back-reference
        // compares all that it matched at once.
        let is_scanned = |part: &&Expr| {
            matches!(part, Expr::Repeat { hi: LONG_REPETITION.., .. })
                && (has_backref || !part.has_descendant(|it| matches!(it, Expr::LookAround(..))))
        };
        let runs = parts(&tree).into_iter().filter(is_scanned).map(run_of);
        let start = Expr::Assertion(Assertion::StartText);
        let is_anchored = matches!(&tree, Expr::Concat(items) if items.starts_with(&[start]));
        Ok(Self { regex, runs: runs.collect::<Result<_, _>>()?, is_anchored })
    }

    /// The first match, or why the search was given up.
    pub fn find<'t>(&self, text: &'t str) -> Result<Option<&'t str>, String> {
        let steps = self.steps_for(text);
        let metered = Metered { text, steps_left: Cell::new(steps) };
        let input = RegexInput::new(&metered).anchored(self.is_anchored);
        match catch_unwind(AssertUnwindSafe(|| self.regex.find_input(input))) {
            Ok(Ok(found)) => Ok(found.and_then(|range| text.get(range))),
            Ok(Err(error)) => Err(error.to_string()),
            Err(cause) if cause.is::<OutOfSteps>() => Err(format!("no result in {steps} steps")),
            Err(cause) => resume_unwind(cause),
        }
    }

    /// It falls with the square of the longest scan: generous for replies of a usual length, where
    /// few steps scan at all, and strict for those on which a search could take minutes.
    fn steps_for(&self, text: &str) -> u64 {
        let runs = self.runs.iter().flat_map(|run| run.find_iter(text));
        let scan = runs.map(|run| run.len() as u64).fold(SHORT_SCAN, u64::max);
        (MOST_STEPS * SHORT_SCAN * SHORT_SCAN / scan / scan).max(FEWEST_STEPS)
    }
}

/// `expr` and all that is in it.
fn parts(expr: &Expr) -> Vec<&Expr> {
    std::iter::once(expr).chain(expr.children_iter().flat_map(parts)).collect()
}

fn run_of(repetition: &Expr) -> Result<regex::Regex, regex::Error> {
    let class = |leaf: &Expr| {
        let mut class = String::new();
        match leaf {
            Expr::Empty | Expr::Assertion(_) => {}
            Expr::Any { .. } | Expr::Literal { .. } | Expr::Delegate { .. } => {
                leaf.to_str(&mut class, 0)
            }
            _ => class.push_str("(?s:.)"),
        }
        class
    };
    let leaves = parts(repetition).into_iter().filter(|part| part.is_leaf_node());
    let classes = Vec::from_iter(leaves.map(class).filter(|class| !class.is_empty()));
    regex::Regex::new(&format!("(?:{})+", classes.join("|")))
}

struct OutOfSteps;

/// A text that may be looked at only so many times.
struct Metered<'t> {
    text: &'t str,
    steps_left: Cell<u64>,
}

impl Input for Metered<'_> {
    type Match<'t>
        = Range<usize>
    where
        Self: 't;

    /// The engine has no way to be told to stop. This unwinds it, and prints nothing.
    fn as_bytes(&self) -> &[u8] {
        match self.steps_left.get().checked_sub(1) {
            Some(left) => self.steps_left.set(left),
            None => resume_unwind(Box::new(OutOfSteps)),
        }
        self.text.as_bytes()
    }

    fn len(&self) -> usize {
        self.text.len()
    }

    fn is_char_boundary(&self, at: usize) -> bool {
        self.text.is_char_boundary(at)
    }

    fn is_ascii(&self) -> bool {
        self.text.is_ascii()
    }

    fn prev_codepoint_ix(&self, at: usize) -> usize {
        self.text.prev_codepoint_ix(at)
    }

    fn advance_position(&self, at: usize) -> usize {
        self.text.advance_position(at)
    }

    fn make_match(&self, start: usize, end: usize) -> Range<usize> {
        start..end
    }
}
