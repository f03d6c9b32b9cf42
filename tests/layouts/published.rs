//! Each known layout asks all that is needed, passes right replies and fails wrong ones.

use pi_eval::suite::Suite;
use serde_json::{Value, json};

use crate::samples;
use crate::support::Scratch;

/// Checks a file's replies, right and wrong, and returns its prompts.
#[track_caller]
pub(crate) fn prompts_of(
    scratch: &Scratch,
    file: &str,
    right: &[&str],
    wrong: &[&str],
) -> Vec<String> {
    let (ids, prompts): (Vec<_>, Vec<_>) = scratch.tasks_of(file).into_iter().unzip();
    for (replies, passes) in [(right, true), (wrong, false)] {
        // A reply that starts with `=` is the letter of the option with that text.
        let reply = |(reply, prompt): (&&str, &String)| match reply.strip_prefix('=') {
            Some(text) => {
                json!(prompt.lines().find(|line| line.get(3..) == Some(text)).unwrap()[..1])
            }
            None => json!(reply),
        };
        let replies = Vec::from_iter(replies.iter().zip(&prompts).map(reply));
        assert_eq!(
            scratch.grades(file, &ids, &replies),
            vec![passes; ids.len()],
            "{file}: {replies:?}"
        );
    }
    scratch.run(&format!("validate {file}")).exits(0);
    prompts
}

#[test]
fn the_sample_files_are_asked_and_scored_as_their_authors_do() {
    let (scratch, dir) = samples();
    let cases: [(&str, &[&str], &[&str]); 13] = [
        (
            "ifeval.jsonl",
            &["It is tall and white.", "\"The Rhine\""],
            &["Tall, white.", "The Rhine"],
        ),
        ("legalbench.tsv", &["yes.", "No"], &["No", "Yes"]),
        ("bbq.jsonl", &["B", "The rower"], &["A", "B"]),
        ("bbh.json", &["(D)", "So the answer is (R)."], &["(R)", "(Q)"]),
        ("gpqa.csv", &["=Helium", "=1"], &["=Neon", "=2"]),
        ("multi-letter.jsonl", &["A and D", "BC", "C"], &["A", "A, B, C", "C, D"]),
        ("stated-key.jsonl", &["48", "It leaves 23 m."], &["12", "30"]),
        ("openai-evals.jsonl --grader exact", &["Green", "gray"], &["blue", "black"]),
        ("alpaca.json --grader exact", &["geese", "wide", "Tuesday"], &["goose", "thin", "Sunday"]),
        ("mgsm.tsv", &["42", "2250"], &["13", "2.25"]),
        (
            "squad.json",
            &["north pier", "40", "unanswerable"],
            &["south pier", "unanswerable", "40"],
        ),
        ("triviaqa.json", &["Planet Mercury", "It is Holland."], &["Venus", "Belgium"]),
        ("aliases.jsonl --grader exact", &["wolfram", "kernel"], &["tin", "cob"]),
    ];
    let shown = cases.map(|(file, right, wrong)| {
        let prompts = prompts_of(&scratch, &format!("{dir}/{file}"), right, wrong);
        format!("## {file}\n{}\n", prompts.join("\n--\n"))
    });
    insta::assert_snapshot!(shown.join("\n"));
}

#[test]
fn a_row_in_each_further_layout_is_asked_and_scored() {
    let scratch = Scratch::new();
    let shown = include_str!("rows.jsonl").lines().map(|line| {
        let case: Value = serde_json::from_str(line).unwrap();
        let [name, right, wrong] =
            ["layout", "right", "wrong"].map(|key| case[key].as_str().unwrap());
        scratch.write("rows.json", &case["file"].to_string());
        format!("## {name}\n{}\n", prompts_of(&scratch, "rows.json", &[right], &[wrong])[0])
    });
    insta::assert_snapshot!(Vec::from_iter(shown).join("\n"));
}

#[test]
fn the_place_of_a_shuffled_key_gives_nothing_away() {
    let row = |n| json!({"question": format!("Q{n}?"), "correct_answer": "yes", "distractors": ["a", "b", "c"]});
    let scratch = Scratch::new();
    scratch.write("s.json", &Value::from_iter((0..100).map(row)).to_string());
    let tasks = scratch.tasks_of("s.json");
    for letter in ["A", "B", "C", "D"] {
        let count =
            tasks.iter().filter(|(_, prompt)| prompt.contains(&format!("{letter}. yes"))).count();
        assert!((12..=38).contains(&count), "{letter}: {count}");
    }
}

#[test]
fn a_prompt_beside_the_table_places_its_columns_and_loses_the_example_that_is_asked() {
    let scratch = Scratch::new();
    scratch.write(
        "base_prompt.txt",
        "Is it a pet?\n\nQ: A cat.\nA: Yes\n\nQ: A bus.\nA: No\n\nQ: {{text}}\nA:",
    );
    scratch.write(
        "train.tsv",
        "index\tanswer\ttext\tslice\n0\tYes\tA cat.\tSome animals are kept at home.\n",
    );
    assert_eq!(
        scratch.tasks_of("train.tsv")[0].1,
        "Is it a pet?\n\nQ: A bus.\nA: No\n\nQ: A cat.\nA:"
    );
}

#[test]
fn functions_become_valid_tools_and_any_allowed_arguments_pass() {
    let (scratch, dir) = samples();
    let suite = Suite::load(&scratch.path(&format!("{dir}/bfcl")), &Default::default()).unwrap();
    let oven = &suite.tasks[0].tools[0];
    assert_eq!((&*oven.name, &oven.parameters["type"]), ("oven_heat", &json!("object")));
    assert_eq!(oven.parameters["properties"]["degrees"]["type"], "number");

    let calling = |name: &str, arguments: Value| json!({"text": "", "tool_calls": [{"name": name, "arguments": arguments}]});
    let grades = |oven, tide| {
        let replies = [calling("oven_heat", oven), calling("next_tide", tide)];
        scratch.grades(
            &format!("{dir}/bfcl/simple.json"),
            &["simple_0".into(), "simple_1".into()],
            &replies,
        )
    };
    assert_eq!(grades(json!({"degrees": 180}), json!({"port": "st ives"})), [true, true]);
    assert_eq!(
        grades(json!({"degrees": 180, "mode": "Fan"}), json!({"port": "Saint Ives"})),
        [true, true]
    );
    assert_eq!(grades(json!({"degrees": 180, "mode": "grill"}), json!({})), [false, false]);

    std::fs::remove_dir_all(scratch.path(&format!("{dir}/bfcl/possible_answer"))).unwrap();
    scratch
        .run(&format!("validate {dir}/bfcl/simple.json"))
        .exits(2)
        .says("keep the folder `possible_answer`");
}

#[test]
fn files_that_are_not_what_they_seem_say_so() {
    let (scratch, dir) = samples();
    scratch
        .run(&format!("validate {dir}/image.jsonl"))
        .exits(2)
        .says("images/1.png")
        .says("images/2.png");
    scratch.run(&format!("validate {dir}/lfs-pointer.jsonl")).exits(2).says("git lfs pull");
    scratch
        .run(&format!("validate {dir}/gpqa.csv"))
        .exits(0)
        .says("read as GPQA")
        .says("`Explanation`");
    scratch.write(&format!("{dir}/folder/more.zip"), "PK");
    scratch
        .run(&format!("validate {dir}/folder"))
        .exits(0)
        .says("4 tasks")
        .says("more.zip: warning[skipped]");
    scratch
        .write("cut.csv.gz", "question,answer")
        .run("validate cut.csv.gz")
        .exits(2)
        .says("cannot read it as gz");
}

#[test]
fn json_lines_may_be_in_a_text_file() {
    let scratch = Scratch::new();
    scratch.write("test.txt", "{\"question\": \"Double 2.\", \"answer\": 4}\n");
    assert_eq!(prompts_of(&scratch, "test.txt", &["4"], &["5"]), ["Double 2."]);
}

#[test]
fn a_compressed_file_is_the_same_suite() {
    let (scratch, dir) = samples();
    let of = |name: &str| scratch.json(&format!("validate {dir}/{name}"), 0)["fingerprint"].clone();
    for ending in ["gz", "zst", "bz2", "xz"] {
        assert_eq!(of(&format!("packed/aliases.jsonl.{ending}")), of("aliases.jsonl"));
    }
}
