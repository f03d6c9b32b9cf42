//! A moderator that is a config of its own.

use serde_json::json;

use crate::stage::{Stage, TWO};

const MODERATED: &str = "--style pingpong --rounds 3 --moderator cog";

#[test]
fn it_steers_between_rounds_and_writes_the_conclusion() {
    let stage = Stage::new(|cue| cue.healthy());
    let ran = stage.files.run(&format!("{TWO} {MODERATED}")).exits(0);
    ran.says("cogconclusion3x").says("Written by the moderator, cog.");
    let cues = stage.cues();
    let own = Vec::from_iter(cues.iter().filter(|cue| cue.name == "cog").map(|cue| cue.mark()));
    assert_eq!(own, ["cogsteer1x", "cogsteer2x", "cogconclusion3x"]);
    assert_eq!(cues.len(), 9);
    assert!(stage.prompt("cogsteer2x").contains("bayspeak2x"));
    let third = stage.prompt("bayspeak3x");
    assert!(third.contains("cogsteer2x") && !third.contains("cogsteer1x"));
    // Its own closing lines count for nothing.
    let summary = stage.files.json("debate status d", 0);
    assert_eq!(json!([summary["turns"], summary["moderator"]]), json!([6, "cog"]));
    assert!(!stage.files.read("d/synthesis.md").contains("ccogsteer1x"));
}

#[test]
fn its_failed_turn_is_asked_again_and_its_changed_config_is_refused() {
    let stage = Stage::with(|cue, chat| {
        if cue.mark() == "cogsteer2x" && !cue.prompt.contains("Try again") {
            chat.text.clear();
        }
    });
    stage.files.run(&format!("{TWO} {MODERATED}")).exits(4).says("cog gave no turn");
    stage.files.run("debate say d Try again").exits(0);
    stage.edit("pi-eval.toml", "[config.cog]", "[config.cog]\ntemperature = 1");
    stage.files.run("debate resume d").exits(3).says("temperature");
    stage.files.run("debate resume d --allow-changed").exits(0).says("cogconclusion3x");
    assert!(stage.transcript().contains("config has changed"));
}

#[test]
fn a_speakers_config_may_moderate_under_a_name_of_its_own() {
    let stage = Stage::new(|cue| cue.healthy());
    let summary = stage.debate("--style havruta --rounds 2 --moderator arc");
    assert_eq!(
        json!([summary["speakers"][0]["name"], summary["moderator"]]),
        json!(["arc-1", "arc-2"])
    );
    assert!(summary["conclusion"].as_str().unwrap().starts_with("arc-2conclusion2x"));
    stage.files.run(&format!("{TWO}2 --moderator codx")).exits(2).says("did you mean `codex`?");
}

#[test]
fn in_a_config_it_gives_the_final_answer() {
    let stage =
        Stage::new(
            |cue| if cue.name == "Moderator" { "It is 424242.".into() } else { cue.healthy() },
        );
    stage.files.write("one.jsonl", r#"{"prompt": "What is it?", "expected": 424242}"#);
    let config = "backend = 'debate'\nspeakers = ['arc', 'bay']\nstyle = 'pingpong'\nrounds = 2\n";
    for (moderator, passed) in [("", 0), ("moderator = 'cog'", 1)] {
        stage.files.write("it.toml", &format!("{config}{moderator}"));
        assert_eq!(stage.files.json("run it.toml --suite one.jsonl --reps 1", 0)["passed"], passed);
    }
    assert_eq!(stage.calls().last().unwrap().body["model"], "cog");
}
