//! Three or more configs: which is best, and which is the cheapest that is as good.

use serde_json::json;

use crate::support::{Scratch, chat};

/// `weak` fails a quarter of the tasks. `dear` and `cheap` pass them all, at different prices.
pub fn project(server: &crate::support::server::Server) -> Scratch {
    let scratch = Scratch::with_sums(48);
    for (name, model, price) in [("weak", "weak", 1), ("dear", "good", 20), ("cheap", "good", 4)] {
        let settings =
            format!("system = 'Be {name}.'\nprice = {{ input = {price}, output = {price} }}");
        scratch.chat_config(name, &server.url, model, &settings);
    }
    scratch
}

#[test]
fn the_first_lines_name_the_best_and_the_cheapest_that_is_as_good() {
    let server = chat::models();
    let scratch = project(&server);
    scratch.run("compare --reps 1").exits(0).matches("compare_ranking");
    let ranking = &scratch.json("compare --reps 1", 0)["ranking"];
    let column = |field: &str| json!([0, 1, 2].map(|place| &ranking[place][field]));
    assert_eq!(column("name"), json!(["dear", "cheap", "weak"]));
    assert_eq!(column("mean_score"), json!([1.0, 1.0, 0.75]));
    assert_eq!(column("could_be_best"), json!([true, true, false]));
    assert_eq!(column("cheapest"), json!([false, true, false]));
    assert!(ranking[0]["cost_usd"].is_string());
    assert!(scratch.json("compare weak dear --reps 1", 0).get("ranking").is_none());
}

#[test]
fn a_config_that_only_a_later_one_beats_is_ruled_out() {
    let scratch = Scratch::with_sums(60);
    for (name, passed) in [("base", 20), ("middle", 40), ("top", 60)] {
        scratch.recorded(name, &[&("1".repeat(passed) + &"0".repeat(60 - passed))]);
    }
    for mode in ["", "--frugal", "--rule strict"] {
        let ran = scratch.run(&format!("compare {mode}")).exits(0);
        assert!(ran.says("Next: use top\n").stdout.starts_with("top is the best of 3 configs"));
    }
}

#[test]
fn configs_that_stopped_on_different_tasks_are_not_chosen_between() {
    let scratch = Scratch::with_sums(200);
    for (name, marks) in [("base", "00"), ("middle", "10"), ("top", "11")] {
        scratch.recorded(name, &[&marks.repeat(100)]);
    }
    scratch.run("compare --stop-early").exits(0).says("Next: compare again without --stop-early");
}

#[test]
fn an_unknown_cost_is_never_the_cheapest_nor_lets_another_be() {
    let server = chat::models();
    let scratch = project(&server);
    scratch.chat_config("unpriced", &server.url, "good", "");
    let ranking = scratch.json("compare --reps 1", 0)["ranking"].take();
    assert!(ranking.as_array().unwrap().iter().all(|config| config["cheapest"] == false));
    scratch.run("compare --reps 1").says("dollars unknown for unpriced");
}
