//! `backend = "debate"`.

use std::process::Command;

use crate::stage::Stage;
use crate::support::chat::Chat;

const TEAM: &str = "backend = 'debate'\nspeakers = ['arc', 'bay']\nstyle = 'style.toml'\nrounds = 1\nsources = ['s.txt']";

/// A project whose config `team` gets each sum right in three calls, unless `adjust` says otherwise.
fn stage(adjust: impl Fn(&crate::stage::Cue, &mut Chat) + Send + Sync + 'static) -> Stage {
    let stage = Stage::with(move |cue, chat| {
        if cue.turn == "conclusion" {
            let sum = cue.prompt.rsplit("What is ").next().unwrap().split('?').next().unwrap();
            chat.text = sum
                .split(" + ")
                .map(|term| term.parse::<usize>().unwrap())
                .sum::<usize>()
                .to_string();
        }
        adjust(cue, chat);
    });
    let style = stage.files.run("debate show pingpong").stdout;
    stage.files.write("style.toml", &style).write("s.txt", "Add the columns.").config("team", TEAM);
    stage
}

#[test]
fn compare_weighs_a_debate_against_one_model_at_the_cost_of_all_its_turns() {
    let stage = stage(|_, _| {});
    for _ in 0..2 {
        let result = stage.files.json("compare team cog --reps 1 --concurrency 1", 0);
        assert_eq!((&result["verdict"], &result["cost_ratio"]), (&"a_better".into(), &3.0.into()));
        assert_eq!(result["a"]["cost_usd"], "0.00216");
        assert_eq!(stage.cues().len(), 18);
    }
}

#[test]
fn a_speakers_new_price_applies_to_stored_debates() {
    let stage = stage(|_, _| {});
    stage.files.config(
        "outer",
        "backend = 'debate'\nspeakers = ['team', 'cog']\nstyle = 'pingpong'\nrounds = 1",
    );
    let ratios = || {
        ["team", "outer"].map(|name| {
            let result = stage.files.json(&format!("compare {name} cog --reps 1"), 0);
            result["cost_ratio"].as_f64().unwrap()
        })
    };
    assert_eq!(ratios(), [3.0, 7.0]);
    let calls = stage.cues().len();
    // Only the first config's price changes, and it has two of the team's three turns.
    let project = stage.files.read("pi-eval.toml");
    let dearer = project.replacen("input = 1, output = 1", "input = 2, output = 2", 1);
    stage.files.write("pi-eval.toml", &dearer);
    assert_eq!((ratios(), stage.cues().len()), ([5.0, 11.0], calls));
}

#[test]
fn one_repetition_is_enough_to_preview_and_to_plan() {
    let stage = stage(|_, _| {});
    let cost = stage.files.json("compare team cog --reps 1", 0)["a"]["cost_usd"].clone();
    let preview = stage.files.json("run team --reps 2 --dry-run", 0);
    assert_eq!(preview["sides"][0]["expected_usd"], cost);
    stage.files.run("plan team cog").exits(0);
}

#[test]
fn all_that_shapes_a_debate_is_in_its_key() {
    let stage = stage(|_, _| {});
    let persona = stage.files.run("debate show skeptic").stdout;
    stage.files.write("p.toml", &persona);
    stage.edit("pi-eval.toml", "rounds = 1", "rounds = 1\npersonas = ['p.toml']");
    stage.files.run("run team --reps 1").exits(0);
    for (file, from, to) in [
        ("style.toml", "100 words", "50 words"),
        ("p.toml", "weakest", "oddest"),
        ("s.txt", "columns", "rows"),
        ("pi-eval.toml", "model = 'bay'", "model = 'bay'\ntemperature = 1"),
        ("pi-eval.toml", "rounds = 1", "rounds = 2"),
    ] {
        let calls =
            || stage.files.json("run team --reps 1 --dry-run", 0)["calls"].as_u64().unwrap();
        assert_eq!(calls(), 0);
        stage.edit(file, from, to);
        assert!(calls() >= 18, "{to}");
        stage.edit(file, to, from);
    }
    assert_eq!(stage.cues().len(), 18);
}

#[test]
fn a_failed_turn_is_a_missing_reply_and_an_unknown_cost_is_not_zero() {
    let stage = stage(|cue, chat| {
        if cue.name == "B" && cue.prompt.contains("1002 +") {
            chat.finish = "length";
        }
    });
    stage.files.config(
        "free",
        &format!("backend = 'openai'\nmodel = 'm'\nbase_url = '{}/v1'", stage.server.url),
    );
    stage.edit("pi-eval.toml", "'arc', 'bay'", "'arc', 'free'");
    let result = stage.files.json("run team --reps 1", 4);
    assert_eq!((&result["passed"], &result["missing"]), (&5.into(), &1.into()));
    assert_eq!(result["results"][2]["outcome"], "error");
    assert_eq!(result["config"].get("cost_usd"), Some(&serde_json::Value::Null));
    stage.files.run("run team --budget 1").exits(2).says("free has no known price");
}

#[test]
fn one_budget_holds_for_all_turns_and_the_other_side() {
    let stage = stage(|_, _| {});
    stage.files.run("compare team cog --reps 3 --budget 0.004").says("budget");
    let spent = stage.calls().len() as f64 * 0.00012;
    assert!(stage.cues().len() > 3 && spent <= 0.004, "{spent}");
}

#[test]
fn a_tight_budget_buys_whole_debates() {
    let stage = stage(|_, _| {});
    let whole = stage.files.json("run team --reps 4 --store whole", 0);
    let cost: f64 = whole["config"]["cost_usd"].as_str().unwrap().parse().unwrap();
    let third = stage
        .files
        .json(&format!("run team --reps 4 --concurrency 24 --budget {:.5}", cost / 3.0 + 0.002), 4);
    assert!(third["passed"].as_u64().unwrap() >= 6, "{}", third["passed"]);
}

#[test]
fn preflight_checks_each_speaker() {
    stage(|_, _| {}).files.run("preflight team").exits(0).says("B: model");
    let swapped = stage(|_, chat| chat.model = chat.model.replace("bay", "elm"));
    swapped.files.run("preflight team").exits(3).says("elm answered");
    let swapped_later = stage(|cue, chat| chat.model += if cue.round > 0 { "-mini" } else { "" });
    swapped_later.files.run("run team").exits(3).says("arc-mini answered");
}

#[test]
fn a_debate_can_speak_in_another_but_not_in_itself() {
    let stage = stage(|_, _| {});
    stage.files.config("outer", "backend = 'debate'\nspeakers = ['cog', 'team']");
    stage.files.run("preflight outer").exits(0).says("B: A: model");
    stage.edit("pi-eval.toml", "'arc', 'bay'", "'arc', 'outer'");
    stage.files.run("run team").exits(2).says("names itself: team > outer > team");
    stage.files.run("debate T --with team --with arc").exits(2).says("names itself");
    stage.edit("pi-eval.toml", "rounds = 1", "model = 'm'");
    stage.files.run("run team").exits(2).says("no `model` of its own");
}

#[test]
fn a_lock_covers_the_speakers_the_style_and_the_sources() {
    let stage = stage(|_, _| {});
    let plan = "question = 'Q'\nsuite = '../suite.jsonl'\na = 'team'\nb = 'cog'\nreps = 1\nrule = 'strict'\n\
                [[predictions]]\nclaim = 'C'\nholds_if = \"verdict == 'a_better'\"";
    let git = |line: &str| {
        let mut git = Command::new("git");
        git.args(["-c", "user.name=t", "-c", "user.email=t@example.com"]).args(line.split(' '));
        assert!(
            git.env("HOME", stage.files.path("home"))
                .current_dir(stage.files.path(""))
                .output()
                .unwrap()
                .status
                .success()
        );
    };
    git("init -q");
    let trusted =
        "backend = 'command'\ncommand = ['echo', 'Yes']\nmodel = 'x'\nallow_unverified = true";
    stage.files.config("trusted", trusted);
    stage.edit("pi-eval.toml", "'arc', 'bay'", "'arc', 'bay', 'trusted'");
    stage.files.write("prereg/plan.toml", plan).run("prereg lock prereg/plan.toml").exits(0);
    git("add .");
    git("commit -qm lock");
    for (file, from, to) in [
        ("style.toml", "100", "55"),
        ("s.txt", "columns", "rows"),
        ("pi-eval.toml", "model = 'bay'", "model = 'elm'"),
    ] {
        stage.edit(file, from, to);
        stage.files.run("prereg run prereg/plan.toml").exits(3);
        stage.edit(file, to, from);
    }
    stage.files.run("prereg run prereg/plan.toml").exits(0);
    git("add .");
    git("commit -qm run");
    stage.files.run("prereg check prereg/plan.toml").exits(0).says("give the logged result");
}
