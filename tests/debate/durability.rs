//! Kills, resumes and the folder.

use std::collections::BTreeSet;
use std::fs;

use crate::stage::{Cue, Stage, TWO, wait_until};

/// Research, concurrent turns, reports, notices and memory, all in one short debate.
fn busy_stage() -> (Stage, String) {
    let stage = Stage::new(|cue| match &*cue.turn {
        "research" => format!("SOURCES: traffic\nCOLLEAGUE: {}", cue.mark()),
        _ => cue.healthy(),
    });
    let style = stage
        .files
        .run("debate show adversarial")
        .stdout
        .replace("rounds = 5", "rounds = 2\nreport_every = 1");
    stage.files.write("style.toml", &style).write("s.txt", "Traffic fell a lot.");
    (stage, format!("{TWO} --style style.toml --source s.txt --notify cat"))
}

/// Two rounds of eight turns and two reports, and a conclusion.
const TURNS: usize = 21;

fn record(stage: &Stage) -> String {
    String::from_utf8_lossy(&fs::read(stage.files.path("d/record.jsonl")).unwrap_or_default())
        .into()
}

fn marks(record: &str) -> Vec<String> {
    let events = record.split_inclusive('\n').filter(|line| line.ends_with('\n'));
    let events = events.map(|line| serde_json::from_str::<serde_json::Value>(line).unwrap());
    let mark = |turn: serde_json::Value| {
        let (name, phase) = (turn["speaker"].as_str()?, turn["phase"].as_str()?.replace(' ', ""));
        Some(format!("{name}{phase}{}x", turn["round"]))
    };
    events.filter_map(mark).collect()
}

/// Resumes, and checks that just what the record lacked is asked for.
fn resumes_exactly(stage: &Stage) {
    let saved = marks(&record(stage));
    // A killed process's last request may still be on its way, so this one is told apart by its key.
    let mut resume = stage.files.command(&["debate", "resume", "d"]);
    let (before, key) = (stage.server.requests().len(), format!("key-{}", record(stage).len()));
    crate::support::Ran::from(resume.env("RUN_ID", &key).output().unwrap()).exits(0);
    let requests = stage.server.requests().split_off(before);
    let own =
        requests.iter().filter(|request| request.headers.values().any(|it| it.ends_with(&key)));
    let asked = own.map(|request| Cue::of(&request.text)).filter(|cue| cue.round > 0);
    let all = [saved, asked.map(|cue| cue.mark()).collect()].concat();
    assert_eq!((all.len(), BTreeSet::from_iter(&all).len()), (TURNS, TURNS), "{all:?}");

    let (record, transcript) = (record(stage), stage.transcript());
    let count = |event: &str| record.matches(&format!("\"event\":\"{event}\"")).count();
    assert_eq!(["turn", "finding", "round", "notified", "end"].map(count), [TURNS, 8, 2, 5, 1]);
    assert_eq!(transcript.matches("\n#### ").count(), TURNS - 4);
    assert_eq!(transcript, stage.files.run("debate transcript d --format markdown").stdout);
    let memories = stage.files.files(".pi-eval/personas");
    assert_eq!(memories.iter().filter(|file| file.extension() == Some("json".as_ref())).count(), 2);
    assert!(stage.files.read("d/synthesis.md").contains("arcconclusion2x"));
}

fn keyed(stage: &mut Stage) {
    stage.edit("pi-eval.toml", "max_tokens", "api_key_env = 'RUN_ID'\nmax_tokens");
    stage.files =
        std::mem::replace(&mut stage.files, crate::support::Scratch::new()).env("RUN_ID", "first");
}

#[test]
fn a_record_cut_in_any_line_resumes_with_no_turn_lost_or_repeated() {
    let (mut stage, line) = busy_stage();
    keyed(&mut stage);
    stage.files.run(&line).exits(0);
    let whole = record(&stage);
    for (end, _) in whole.match_indices('\n') {
        stage
            .files
            .write("d/record.jsonl", &whole[..end - end % 2 * 20])
            .write("d/transcript.md", "#### Rou");
        resumes_exactly(&stage);
    }
}

#[test]
fn a_kill_at_many_points_resumes_with_no_turn_lost_or_repeated() {
    for lines in (0..37).step_by(3) {
        let (mut stage, line) = busy_stage();
        keyed(&mut stage);
        let mut running = stage.spawn(&line);
        wait_until(|| {
            stage.files.path("d/debate.json").exists() && record(&stage).lines().count() >= lines
        });
        running.kill().and_then(|()| running.wait()).unwrap();
        resumes_exactly(&stage);
    }
}

fn paused() -> Stage {
    let has_failed = std::sync::Once::new();
    let stage = Stage::with(move |cue, chat| {
        if cue.round == 2 {
            has_failed.call_once(|| chat.finish = "length");
        }
    });
    stage.files.write("s.txt", "Traffic fell a lot.");
    stage
        .files
        .run(&format!("{TWO} --style pingpong --rounds 2 --source s.txt --notify ./note"))
        .exits(4);
    stage
}

#[test]
fn it_resumes_from_another_folder_with_the_sources_that_it_began_with() {
    let stage = paused();
    stage.files.write("s.txt", "Something else.");
    std::os::unix::fs::symlink("/bin/cat", stage.files.path("note")).unwrap();
    let (elsewhere, dir) = (crate::support::Scratch::new(), stage.files.path("d"));
    assert_eq!(elsewhere.json(&format!("debate resume {}", dir.display()), 0)["unsent"], 0);
    assert!(stage.prompt("bayspeak2x").contains("Traffic fell a lot."));
}

#[test]
fn a_changed_config_is_taken_only_on_request_and_is_then_shown() {
    let stage = paused();
    stage.edit("pi-eval.toml", "model = 'bay'", "model = 'elm'");
    let calls = stage.server.requests().len();
    stage.files.run("debate resume d").exits(3).says("changed in: model");
    assert_eq!(stage.server.requests().len(), calls);
    stage.files.run("debate resume d --allow-changed").exits(0);
    assert!(stage.transcript().contains("bay's config has changed in: model"));
    stage.files.run("debate resume d --rounds 3").exits(0);
}

#[test]
fn a_folder_is_never_overwritten_and_a_damaged_one_is_named() {
    let stage = paused();
    let before = record(&stage);
    stage.files.run(TWO).exits(2).says("debate resume d");
    stage
        .files
        .write("mine/notes.txt", "x")
        .run("debate T --with arc --with bay --out mine")
        .exits(2);
    assert_eq!(record(&stage), before);
    stage.edit("d/record.jsonl", "\"seat\":1", "\"seat\":9");
    stage.files.run("debate resume d").exits(2).says("record.jsonl").says("line 2");
    stage.edit("d/debate.json", "\"version\": 2", "\"version\": 3");
    stage.files.run("debate status d").exits(2).says("version 3");
}
