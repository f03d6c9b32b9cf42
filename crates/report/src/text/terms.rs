//! What the terms in a report's figures mean.

use pi_eval_stats::Rule;

use crate::{Page, Pair, SideSummary};

/// Explains the terms that the figures of these sides and pairs use.
pub(crate) fn add(page: &mut Page, sides: &[&SideSummary], pairs: &[Pair]) {
    let k = sides.iter().map(|side| side.pass_at_k.len()).max().unwrap_or(0);
    let first = pairs.first().map(|pair| &pair.comparison);
    let unstable = match first.map(|c| c.rule) {
        Some(Rule::Rate) => "a task on which the configs' scores differ, but by less than half",
        _ => "a task on which a config's own repetitions disagree",
    };
    let tries = format!("the share of tasks passed at least once in {k} tries, and in all {k}");
    let terms = [
        (k > 1, &*format!("pass@{k}, pass^{k}"), &*tries),
        (
            sides.iter().any(|side| side.noise_floor.is_some()),
            "noise floor",
            "how many tasks change their score from one repetition to the next",
        ),
        (first.is_some_and(|c| c.reps > 1 && c.unstable.is_some()), "unstable", unstable),
        (first.is_some(), "p", "the chance of a split this uneven between equally good configs; a winner needs 0.05 or less"),
        (
            pairs.iter().any(|pair| pair.comparison.decided_by.is_some()),
            "sign test",
            "counts tasks won against tasks lost; the test over all tasks weighs every gap in score",
        ),
        (pairs.len() > 1, "Holm's correction", "raises p, since more comparisons give chance more tries"),
        (first.is_some(), "95% interval", "a range that holds the true value 95 times in 100"),
    ]
    .map(|(is_used, term, meaning)| is_used.then(|| vec![term.to_owned(), meaning.to_owned()]));
    page.section("Terms", &[], &Vec::from_iter(terms.into_iter().flatten()), Vec::clone);
}
