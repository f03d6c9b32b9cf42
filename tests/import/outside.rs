//! Whole logs, as their tools wrote them.

use crate::support::{Scratch, shared, sums};
use crate::tally;

#[test]
#[ignore = "needs the outside data"]
fn each_pair_of_peer_logs_gives_four_wins_and_sixteen_ties() {
    let scratch = Scratch::new();
    scratch.write("sums.jsonl", &sums(20));
    for log in ["inspect/M.eval", "inspect/M.json", "lm-eval/M.samples.jsonl", "promptfoo/M.json"] {
        let [a, b] =
            ["good", "weak"].map(|m| shared(&format!("data/peer-logs/{}", log.replace('M', m))));
        for suite in [&[][..], &["--suite", "sums.jsonl"]] {
            let arguments = [&["compare", &a, &b, "--format", "json"], suite].concat();
            let comparison = scratch.run_with(&arguments, "").exits(0).json();
            assert_eq!(tally(&comparison), [4, 0, 16], "{log}");
            assert_eq!(comparison["verdict"], "cannot_tell");
        }
    }
}

#[test]
#[ignore = "needs the outside data"]
fn the_originals_graded_files_give_its_published_results() {
    for (sides, expected) in [
        (["think-high-r*", "think-off-r*"], [6, 0, 84]),
        (["haiku-r[1-3].*", "sonnet-r[1-3].*"], [7, 1, 138]),
        (["haiku-r*", "sonnet-r*"], [7, 1, 134]),
    ] {
        let [a, b] = sides.map(|side| shared(&format!("data/published-runs/graded/{side}")));
        let ran = Scratch::new().run_with(&["compare", &a, &b, "--format", "json"], "");
        assert_eq!(tally(&ran.exits(0).json()), expected);
    }
}
