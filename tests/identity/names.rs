//! What `@NAME` means, what it costs, and which replies a merge prefers.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

use crate::support::Scratch;
use crate::support::chat::{self, Chat};
use crate::support::server::Server;

fn set(scratch: &Scratch, server: &Server, configs: &[(&str, &str, &str)]) {
    scratch.write("pi-eval.toml", "suite = 'suite.jsonl'\n");
    for (name, model, more) in configs {
        scratch.chat_config(name, &server.url, model, more);
    }
}

fn passed(scratch: &Scratch, line: &str) -> u64 {
    scratch.json(&format!("run {line} --reps 1"), 0)["passed"].as_u64().unwrap()
}

#[test]
fn a_name_means_the_settings_that_it_last_ran_with() {
    let (server, scratch) = (chat::models(), Scratch::with_sums(4));
    for (model, expected) in [("good", 4), ("weak", 3), ("good", 4)] {
        set(&scratch, &server, &[("app", model, "")]);
        assert_eq!([passed(&scratch, "app"), passed(&scratch, "@app")], [expected; 2]);
    }
    assert_eq!(server.task_calls(), 8);
}

#[test]
fn a_promoted_config_takes_the_name_and_its_old_name_moves_on() {
    let (server, scratch) = (chat::models(), Scratch::with_sums(4));
    set(&scratch, &server, &[("baseline", "weak", ""), ("candidate", "good", "")]);
    scratch.run("compare --reps 1").exits(0);
    set(&scratch, &server, &[("baseline", "good", ""), ("candidate", "weak", "seed = 1")]);
    assert_eq!([passed(&scratch, "baseline"), passed(&scratch, "@baseline")], [4, 4]);
    scratch.run("compare candidate @baseline").exits(0).says("baseline@");
    assert_eq!([passed(&scratch, "@candidate"), server.task_calls() as u64], [3, 12]);
    scratch.run("merge .pi-eval --store copy").exits(0);
    assert_eq!(passed(&scratch, "@baseline --store copy"), 4);
}

#[test]
fn a_corrected_price_applies_unless_the_name_now_means_another_model() {
    let (server, scratch) = (chat::models(), Scratch::with_sums(4));
    let cost =
        |line: &str| scratch.json(&format!("run {line} --reps 1"), 0)["config"]["cost_usd"].clone();
    set(&scratch, &server, &[("app", "good", "price = { input = 20000, output = 0 }")]);
    assert_eq!(cost("app"), "8");
    set(&scratch, &server, &[("app", "good", "price = { input = 200, output = 0 }\nseed = 1")]);
    assert_eq!(cost("@app"), "0.08");
    set(&scratch, &server, &[("app", "weak", "price = { input = 200, output = 0 }")]);
    assert_eq!(cost("@app"), "8");
}

#[test]
fn a_merge_prefers_fresh_replies_in_either_direction() {
    for (from, into) in [("old", "new"), ("new", "old")] {
        for parts in [&["--fresh"][..], &["--shard 1/2", "--shard 2/2"]] {
            let mended = Arc::new(AtomicBool::new(false));
            let is_mended = mended.clone();
            let server = chat::serve(move |request| match is_mended.load(SeqCst) {
                true => Chat::right(request).stream(),
                false => Chat { text: "7".into(), ..Chat::right(request) }.stream(),
            });
            let scratch = Scratch::with_sums(8);
            set(&scratch, &server, &[("app", "m", "")]);
            assert_eq!(passed(&scratch, "app --store old"), 0);
            mended.store(true, SeqCst);
            for (index, part) in parts.iter().enumerate() {
                scratch.run(&format!("run app --reps 1 {part} --store part-{index}")).exits(0);
                scratch.run(&format!("merge part-{index} --store new")).exits(0);
            }
            scratch.run(&format!("merge {from} --store {into}")).exits(0);
            for side in ["@app", "app"] {
                assert_eq!(
                    passed(&scratch, &format!("{side} --store {into}")),
                    8,
                    "{from} {parts:?}"
                );
            }
            assert_eq!(server.task_calls(), 16);
        }
    }
}
