//! When a debate starts, stops and pauses.

use serde_json::Value;

use crate::stage::{Cue, Stage, TWO};

fn pingpong(script: impl Fn(&Cue) -> String + Send + Sync + 'static) -> (Value, Value) {
    let summary = Stage::new(script).debate("--style pingpong --rounds 6");
    (summary["stop"].clone(), summary["rounds"].clone())
}

fn ending(cue: &Cue, last: &str) -> String {
    format!("Said {0} p{0}.\n{last}", cue.mark())
}

#[test]
fn it_stops_when_all_agree_and_not_when_one_does() {
    let from = |round| {
        move |cue: &Cue| {
            ending(
                cue,
                if cue.name == "arc" || cue.round >= round {
                    "**Agree**"
                } else {
                    "> AGREE\n\nI don't agree"
                },
            )
        }
    };
    assert_eq!(pingpong(from(3)), ("agreement".into(), 3.into()));
    assert_eq!(pingpong(from(9)), ("limit".into(), 6.into()));
}

#[test]
fn it_stops_when_every_confidence_has_moved_under_a_tenth_twice() {
    let bay_says = |values: [&'static str; 6]| {
        pingpong(move |cue| {
            let value = if cue.name == "arc" { "50%" } else { values[cue.round - 1] };
            ending(cue, &format!("Confidence: {value}"))
        })
    };
    assert_eq!(bay_says(["0.9", "0.6", "0.69", "0.6", "0", "0"]), ("stable".into(), 4.into()));
    assert_eq!(bay_says(["0.2", "0.3", "0.2", "0.3", "0.2", "0.3"]).0, "limit");
    assert_eq!(bay_says(["0.5", "0.5", "high", "0.5", "0.5", ""]).0, "limit");
}

#[test]
fn speakers_who_give_a_confidence_only_when_asked_can_be_stable_in_havruta() {
    let stage = Stage::new(|cue| {
        ending(cue, if cue.prompt.contains("CONFIDENCE: <") { "CONFIDENCE: 0.7" } else { "" })
    });
    let summary = stage.debate("--style havruta");
    assert_eq!((&summary["stop"], &summary["rounds"]), (&"stable".into(), &4.into()));
}

#[test]
fn reworded_circling_stops_in_english_and_korean_and_progress_does_not() {
    let cases = Vec::from_iter(
        include_str!("../../crates/debate/tests/cases/tuning/short.txt").split("\n\n"),
    );
    for (case, stop) in [(1, "circling"), (2, "limit"), (7, "circling"), (8, "limit")] {
        let lines = Vec::from_iter(cases[case].lines());
        let (topic, rounds) = (lines[0], (lines.len() / 2).to_string());
        let stage = Stage::new(move |cue| {
            lines[2 * cue.round - usize::from(cue.name == "arc")][2..].into()
        });
        let words = [
            "debate",
            topic,
            "--with=arc",
            "--with=bay",
            "--style=pingpong",
            "--format=json",
            "--rounds",
            &rounds,
        ];
        assert_eq!(stage.files.run_with(&words, "").exits(0).json()["stop"], stop, "{topic}");
    }
}

#[test]
fn a_speaker_that_ignores_or_echoes_the_format_is_credited_with_nothing() {
    for is_echo in [false, true] {
        let stage = Stage::new(move |cue| {
            if is_echo {
                cue.prompt.clone()
            } else {
                ending(cue, "I agree with 70% of it, but no.")
            }
        });
        assert_eq!(stage.debate("--rounds 1")["stop"], "limit");
        for turn in stage.turns() {
            assert!(
                ["stance", "confidence", "concedes", "would_change"]
                    .iter()
                    .all(|key| turn[key].is_null()),
                "{turn}"
            );
        }
        assert!(stage.transcript().contains("Off format: it gave no confidence"));
    }
}

#[test]
fn nothing_starts_unless_each_speaker_passes_preflight_and_the_smoke_question() {
    for (text, finish, model) in [
        ("", "stop", "bay"),
        ("<think>hm</think>", "stop", "bay"),
        ("O", "length", "bay"),
        ("OK", "stop", "elm"),
    ] {
        let stage = Stage::with(move |_, chat| {
            if chat.model == "bay" {
                (chat.text, chat.finish, chat.model) = (text.into(), finish, model.into());
            }
        });
        stage.files.run(TWO).exits(3).says("bay");
        assert!(stage.cues().is_empty() && !stage.files.path("d").exists());
    }
    let stage = Stage::new(Cue::healthy);
    stage.files.config("fails", "backend = 'command'\ncommand = ['false']");
    stage.files.config("absent", "backend = 'command'\ncommand = ['./absent']");
    stage
        .files
        .run(&format!("{TWO} --with fails --with absent"))
        .exits(3)
        .says("fails: smoke")
        .says("absent: smoke");
}

#[test]
fn an_empty_or_cut_turn_pauses_the_debate_and_is_never_speech() {
    for (text, finish) in
        [(" \n", "stop"), ("<thinking>halfway</thinking>", "stop"), ("halfway", "length")]
    {
        let has_failed = std::sync::Once::new();
        let stage = Stage::with(move |cue, chat| {
            if cue.mark() == "bayargue2x" {
                has_failed.call_once(|| (chat.text, chat.finish) = (text.into(), finish));
            }
        });
        stage.files.run(&format!("{TWO} --rounds 2")).exits(4).says("bay gave no turn in round 2");
        let status = stage.files.json("debate status d", 0);
        assert_eq!((&status["state"], &status["turns"]), (&"paused".into(), &7.into()));
        assert!(!stage.files.read("d/record.jsonl").contains("halfway"));
        assert_eq!(stage.files.json("debate resume d", 0)["turns"], 12);
        assert!(!stage.prompt("bayargue2x").contains("arcargue2x"));
        assert_eq!(stage.cues().len(), 2 * 8 + 1 + 1);
    }
}

#[test]
fn the_advice_to_resume_can_be_pasted_into_a_shell() {
    let stage = Stage::new(|_| String::new());
    let words = ["debate", "Tolls", "--with=arc", "--with=bay", "--out=my talk"];
    stage.files.run_with(&words, "").exits(4).says("debate resume 'my talk'");
    stage.files.run_with(&["debate", "status", "my talk"], "").exits(0).says("resume 'my talk'");
}

#[test]
fn the_budget_counts_across_resumes() {
    let stage = Stage::new(Cue::healthy);
    let spent = || stage.calls().len() as f64 * 0.00012;
    stage
        .files
        .run(&format!("{TWO} --style pingpong --rounds 20 --budget 0.003"))
        .exits(4)
        .says("budget of $0.003");
    let turns = stage.cues().len();
    stage.files.run("debate resume d").exits(4).says("budget of $0.003");
    assert!(turns > 2 && stage.cues().len() == turns && spent() <= 0.003);
    let summary = stage.files.json("debate resume d --budget 1", 0);
    let cost: f64 = summary["cost_usd"].as_str().unwrap().parse().unwrap();
    assert!((cost - spent()).abs() < 1e-9, "{cost}");
    stage.files.run("debate Tolls --with arc --with bay --budget 0").exits(4).says("budget");
}

#[test]
fn a_command_can_speak_and_its_cost_is_unknown() {
    let stage = Stage::new(|cue| ending(cue, "AGREE"));
    stage.files.config("sh", "backend = 'command'\ncommand = ['echo', 'Fine. AGREE']");
    let line = "debate Tolls --with arc --with sh --style pingpong";
    let summary = stage.files.json(line, 0);
    assert!(summary["stop"] == "agreement" && summary["cost_usd"].is_null());
    stage.files.run(&format!("{line} --budget 1")).exits(2).says("sh has no known price");
}

#[test]
fn a_round_is_scored_with_the_stated_weights() {
    let stage = Stage::new(|cue| match &*cue.turn {
        "research" => "NONE".into(),
        _ => format!("Tolls help buses and nurses: \"traffic fell a lot\".\n{}", cue.healthy()),
    });
    stage.files.write("s.txt", "Traffic fell a lot.");
    assert_eq!(stage.debate("--rounds 1 --source s.txt")["scores"][0]["score"]["total"], 8.0);
    let weights = "evidence 2.00/2, concession 2.00/2, novelty 1.50/1.5, coherence 1.00/1, rebuttal 1.00/1, calibration 0.50/0.5";
    assert!(stage.transcript().contains(weights));
}
