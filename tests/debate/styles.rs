//! Who speaks when, and what each is shown.

use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use crate::stage::{Cue, Stage, TWO, wait_until};

/// The turns as `phase:speakers`, with the speakers of one phase sorted.
fn order(stage: &Stage) -> String {
    let cues = stage.cues();
    let phase = |cues: &[Cue]| {
        let mut names = Vec::from_iter(cues.iter().map(|cue| &cue.name[..1]));
        names.sort_unstable();
        format!("{}:{}", cues[0].turn, names.concat())
    };
    Vec::from_iter(cues.chunk_by(|a, b| (&a.turn, a.round) == (&b.turn, b.round)).map(phase))
        .join(" ")
}

#[test]
fn each_style_has_its_order_of_turns() {
    let usual = "research:abc argue:abc rebut:abc reflect:abc conclusion:a";
    for (flags, expected) in [
        ("--with cog --rounds 1", usual),
        ("--with cog --rounds 1 --style panel", usual),
        ("--with cog --rounds 1 --style devils-advocate", usual),
        (
            "--with cog --rounds 1 --style socratic",
            "research:abc argue:a question:bc rebut:abc reflect:abc conclusion:a",
        ),
        ("--with cog --rounds 2 --style pingpong", "speak:abc speak:abc conclusion:a"),
        ("--rounds 2 --style havruta", "ask:a answer:b ask:b answer:a last report:ab conclusion:a"),
    ] {
        let stage = Stage::new(Cue::healthy);
        assert_eq!(stage.debate(flags)["stop"], "limit");
        assert_eq!(order(&stage), expected, "{flags}");
        assert!(!stage.transcript().contains("Off format"), "{flags}");
    }
}

#[test]
fn independent_turns_are_in_flight_at_once_and_do_not_hear_each_other() {
    let arrived = AtomicUsize::new(0);
    let stage = Stage::new(move |cue| {
        if cue.turn == "argue" {
            arrived.fetch_add(1, SeqCst);
            wait_until(|| arrived.load(SeqCst) == 2);
        }
        cue.healthy()
    });
    stage.debate("--rounds 1");
    assert!(stage.prompt("bayrebut1x").contains("arcargue1x"));
    assert!(!stage.prompt("bayrebut1x").contains("arcrebut1x"));
}

#[test]
fn havruta_reports_every_ten_rounds_from_those_rounds_alone() {
    let stage = Stage::new(Cue::healthy);
    assert_eq!(stage.debate("--style havruta")["rounds"], 30);
    let reports = stage.cues().into_iter().filter(|cue| cue.turn.contains("report"));
    let reports = Vec::from_iter(reports);
    assert_eq!(Vec::from_iter(reports.iter().map(|cue| cue.round)), [10, 10, 20, 20, 30, 30]);
    for report in reports {
        for round in 1..=30 {
            let is_own = (report.round - 9..=report.round).contains(&round);
            assert_eq!(report.prompt.contains(&format!("answer{round}x")), is_own, "{round}");
        }
        assert!(!report.prompt.contains("report10x"));
        assert_eq!(report.prompt.contains("GAVE WAY"), report.round == 30);
    }
    let synthesis = stage.files.read("d/synthesis.md");
    assert!(
        ["abaylastreport30x", "ubaylastreport30x", "garclastreport30x"]
            .iter()
            .all(|it| synthesis.contains(it))
    );
}

#[test]
fn prompts_are_as_long_in_round_300_as_in_round_10() {
    let stage = Stage::new(|cue| cue.healthy() + &format!("\n{} ", cue.mark()).repeat(9));
    stage.debate("--style pingpong --rounds 300");
    let [early, late] = ["bayspeak10x", "bayspeak300x"].map(|mark| stage.prompt(mark).len());
    assert!(late < early * 6 / 5, "{early} {late}");
}

#[test]
fn a_copied_style_and_a_persona_file_are_used() {
    let stage = Stage::new(Cue::healthy);
    let style = stage.files.run("debate show panel").exits(0).stdout;
    assert_eq!(stage.files.json("debate show panel", 0)["toml"], style);
    stage.files.write(
        "mine.toml",
        &format!("\u{feff}{}", style.replace("Say briefly", "Sing").replace('\n', "\r\n")),
    );
    stage.files.write(
        "cook.toml",
        "name = 'cook'\ndescription = 'You taste.'\ntraits = { invention = 0.9 }",
    );
    let summary = stage.debate("--style mine.toml --persona cook.toml --rounds 1");
    assert_eq!([0, 1].map(|seat| summary["speakers"][seat]["persona"] == "cook"), [true, false]);
    let prompt = stage.prompt("arcreflect1x");
    assert!(
        prompt.contains("Sing") && prompt.contains("You taste. Weights: new ideas 0.9,"),
        "{prompt}"
    );
}

#[test]
fn personas_follow_the_topic_and_one_config_can_speak_twice() {
    let stage = Stage::new(Cue::healthy);
    let summary = stage.files.json("debate Taxes-and-wages --with arc --with arc --rounds 1", 0);
    assert_eq!([0, 1].map(|seat| summary["speakers"][seat]["name"].clone()), ["arc-1", "arc-2"]);
    assert_eq!(summary["speakers"][0]["persona"], "economist");
    assert_eq!(stage.debate("--rounds 1")["speakers"][0]["persona"], "visionary");
}

#[test]
fn bad_input_is_refused_before_any_call() {
    let stage = Stage::new(Cue::healthy);
    let files = &stage.files;
    files.write("zero.toml", "name = 'x'\nrounds = 0\n[[phase]]\nname = 'a'\ninstruction = 'b'");
    files
        .write("typo.toml", "name = 'x'\nround = 1")
        .write("a.pdf", "%PDF-1.7 x")
        .write("blank.txt", " \n");
    for (flags, message) in [
        ("--style havrutta", "did you mean `havruta`"),
        ("--style zero.toml", "zero.toml:2"),
        ("--style typo.toml", "typo.toml:2"),
        ("--style havruta --with cog", "takes two speakers"),
        ("--persona skeptic --persona skeptic", "share a memory"),
        ("--source a.pdf", "plain text"),
        ("--source blank.txt", "is empty"),
        ("--source gone.txt", "gone.txt"),
        ("--with nobody", "names no config"),
    ] {
        files.run(&format!("{TWO} {flags}")).exits(2).says(message);
    }
    files.run("debate Tolls --with arc").exits(2).says("not 1");
    files.run("debate status d").exits(2).says("there is no debate");
    assert!(stage.server.requests().is_empty());
}
