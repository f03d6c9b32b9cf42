//! The limits, and damaged input.

use std::path::Path;

use pi_eval_suite::{Answers, LoadOptions, Suite, limits, validate};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::formats::{CSV, TOML};
use crate::util::*;

#[test]
fn deep_nesting_is_refused_in_every_format() {
    let nested = format!("{}{}", "[".repeat(10_000), "]".repeat(10_000));
    assert_says(&refusal("s.json", &nested), "nests more than 64");
    assert_says(&refusal("s.jsonl", &nested), "nests more than 64");
    assert_says(&refusal("s.yaml", &nested), "s.yaml:1: error");
    assert_says(&refusal("s.toml", format!("a = {nested}")), "s.toml:1: error");
    assert_says(&refusal("s.toml", format!("{}a = 1", "a.".repeat(10_000))), "s.toml:1: error");
}

#[test]
fn aliases_cannot_fill_the_memory() {
    let levels =
        (1..12).map(|level| format!("- &a{level} [{}]\n", format!("*a{}, ", level - 1).repeat(10)));
    assert_says(
        &refusal("s.yaml", format!("- &a0 x\n{}", levels.collect::<String>())),
        "bytes of aliases",
    );
}

#[test]
fn size_width_and_include_depth_are_limited() {
    let chain: Vec<_> = (0..80)
        .map(|link| (format!("{link}.toml"), format!("include = '{}.toml'", link + 1)))
        .collect();
    let files = folder(
        &chain.iter().map(|(name, text)| (name.as_str(), text.as_str())).collect::<Vec<_>>(),
    );
    let refused = |name| {
        Suite::load(&files.path().join(name), &LoadOptions::default()).unwrap_err().to_string()
    };
    assert_says(&refused("0.toml"), "nests more than 64");
    std::fs::File::create(files.path().join("big.csv"))
        .unwrap()
        .set_len(limits::MAX_FILE_BYTES as u64 + 1)
        .unwrap();
    assert_says(&refused("big.csv"), "error[limit]");
    assert_says(
        &refusal(
            "s.csv",
            (0..2000).fold("prompt".to_owned(), |row, column| format!("{row},c{column}")),
        ),
        "1000 columns",
    );
}

#[test]
fn a_large_file_keeps_its_order_and_a_long_report_is_cut() {
    let row = |id: usize| {
        format!("{{\"id\": {id}, \"prompt\": \"p\", \"grader\": \"number\", \"expected\": {id}}}")
    };
    let text = format!("[{}]", (1..=2000).map(row).collect::<Vec<_>>().join(",\n"));
    assert!(load("s.json", &text).tasks.iter().all(|task| task.id == task.line.to_string()));
    assert!(
        refusal("s.json", text.replace("expected", "expcted")).ends_with("and 1950 more problems")
    );
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 200, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn any_prompt_survives_csv_quoting(prompt in "[ab,;\t\" \né]{0,12}x[ab,;\t\" \né]{0,12}", separator in "[,;\t]") {
        let text = format!("expected{separator}prompt\n1{separator}\"{}\"", prompt.replace('"', "\"\""));
        let suite = load("s.csv", text);
        prop_assert_eq!(suite.tasks[0].prompt(), prompt);
    }

    #[test]
    fn a_damaged_file_loads_or_gets_a_remedy(at in 0..CSV.len(), cut in 0..9_usize, junk in "[\\[\\]{}\",=:\n#&*é0-9]{0,3}") {
        for (name, text) in [("s.csv", CSV), ("s.toml", TOML), ("s.yaml", TOML), ("s.json", CSV)] {
            let bytes = [&text.as_bytes()[..at], junk.as_bytes(), text.as_bytes().get(at + cut..).unwrap_or_default()].concat();
            let problems = try_load(name, &bytes, &LoadOptions::default()).map_or_else(|error| error.problems, |suite| validate(&suite));
            let in_answers = Answers::from_bytes(Path::new(name), &bytes).err().map(|error| error.problems).unwrap_or_default();
            prop_assert!(problems.iter().chain(&in_answers).all(|problem| problem.file.as_deref() == Some(&*name) && !problem.remedy.is_empty()));
        }
    }
}
