//! A long source is worked through, and its reader is told how far.

use std::collections::BTreeSet;

use serde_json::json;

use crate::stage::{Stage, TWO};

/// A text in which each sentence is a passage, with a mark of its own.
fn book(passages: usize) -> String {
    (0..passages).map(|n| format!("Mark<{n}> {}.\n", "and so on ".repeat(47))).collect()
}

/// The passages that a speaker was shown.
fn seen(stage: &Stage, name: &str) -> BTreeSet<usize> {
    let cues = stage.cues().into_iter().filter(|cue| cue.name == name);
    let prompts = String::from_iter(cues.map(|cue| cue.prompt));
    prompts
        .split("Mark<")
        .skip(1)
        .map(|it| it.split('>').next().unwrap().parse().unwrap())
        .collect()
}

#[test]
fn every_speaker_sees_every_passage_before_agreement_can_end_it() {
    let stage = Stage::new(|cue| format!("{}.\nAGREE", cue.mark()));
    stage.files.write("a.txt", &book(60));
    let summary = stage.debate("--style havruta --rounds 12 --source a.txt");
    assert_eq!(summary["coverage"], json!({"read": 60, "passages": 60}));
    assert_eq!(json!([summary["stop"], summary["rounds"]]), json!(["agreement", 7]));
    assert_eq!([seen(&stage, "arc").len(), seen(&stage, "bay").len()], [60, 60]);
    assert!(stage.cues().iter().all(|cue| cue.prompt.len() < 7_500));
    for file in ["transcript.md", "transcript.html", "synthesis.md", "synthesis.html"] {
        assert!(stage.files.read(&format!("d/{file}")).contains("60 of 60 passages"), "{file}");
    }
}

#[test]
fn with_no_round_limit_the_parts_grow_and_then_the_rounds() {
    for (passages, rounds) in [(1, 5), (200, 5), (400, 9)] {
        let stage = Stage::new(|cue| cue.healthy());
        stage.files.write("a.txt", &book(passages));
        let summary = stage.debate("--source a.txt");
        assert_eq!(
            json!([summary["limit"], summary["coverage"]["read"]]),
            json!([rounds, passages])
        );
        assert_eq!(seen(&stage, "bay").len(), passages);
    }
}

#[test]
fn a_limit_too_low_for_the_text_is_told_first_and_last_and_resume_reads_on() {
    let stage = Stage::new(|cue| cue.healthy());
    let style = stage.files.run("debate show pingpong").stdout;
    stage.files.write("a.txt", &book(30)).write("s.toml", &format!("source_chars = 4000\n{style}"));
    let ran = stage.files.run(&format!("{TWO} --style s.toml --rounds 2 --source a.txt")).exits(0);
    ran.says("`resume --rounds 6` reads the rest").says("12 of 30 passages (40%)");
    assert_eq!(seen(&stage, "arc"), (0..12).collect());
    stage.files.run("debate resume d --rounds 6").exits(0).says("30 of 30 passages (100%)");
    assert_eq!(seen(&stage, "arc").len(), 30);
    assert!(stage.cues().iter().all(|cue| cue.prompt.len() < 5_500));
}

#[test]
fn a_key_in_a_source_is_neither_sent_nor_saved() {
    let (stage, key) =
        (Stage::new(|cue| cue.healthy()), format!("sk-ant-api03-{}", "a1B2".repeat(12)));
    stage.files.write("a.py", &format!("client = Client(api_key='{key}')  # tolls"));
    stage.debate("--style pingpong --rounds 1 --source a.py");
    let all = stage.prompt("arcspeak1x") + &stage.files.read("d/debate.json");
    assert!(all.contains("# tolls") && !all.contains(&key));
}

#[test]
fn a_file_of_keys_is_no_source_and_a_password_in_another_is_taken_out() {
    let (stage, password) = (Stage::new(|cue| cue.healthy()), "q7Xw2-Lm9Rt4_Vb8Ns1");
    stage.files.write(".env", "A=b");
    stage.files.run(&format!("{TWO} --source .env")).exits(2).says("holds keys");
    stage
        .files
        .write("a.yml", &format!("tolls: postgres://app:{password}@db\nsecret: {password}x"));
    stage.debate("--style pingpong --rounds 1 --source a.yml");
    let all = stage.prompt("arcspeak1x") + &stage.files.read("d/debate.json");
    assert!(all.contains("postgres://") && !all.contains(password));
}
