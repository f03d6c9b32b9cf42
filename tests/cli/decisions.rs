//! Rules, gates, and the ways of reaching a decision with fewer calls.

use serde_json::{Value, json};

use crate::support::chat::{self, Chat};
use crate::support::{Ran, Scratch, sums};

fn ones(count: usize) -> String {
    "1".repeat(count)
}

/// Adds fields to each task of a project of sums.
fn amend(scratch: &Scratch, count: usize, fields: impl Fn(usize) -> Value) {
    let amended = |(index, line): (usize, &str)| {
        let mut task: Value = serde_json::from_str(line).unwrap();
        task.as_object_mut().unwrap().extend(fields(index).as_object().unwrap().clone());
        format!("{task}\n")
    };
    scratch.write("suite.jsonl", &sums(count).lines().enumerate().map(amended).collect::<String>());
}

#[test]
fn a_gate_exits_0_when_shown_1_when_refuted_and_5_when_undecided() {
    let scratch = Scratch::with_sums(10);
    scratch
        .recorded("good", &[&ones(10)])
        .recorded("bad", &["0000000011"])
        .recorded("twin", &[&ones(10)]);
    scratch.recorded("gappy", &["00000---11"]);
    for (line, code) in [
        ("good bad --require-better good", 0),
        ("bad good --require-better good", 0),
        ("good bad --require-better bad", 1),
        ("good twin --require-better good", 5),
        ("good bad --require-not-worse good --margin 0.03", 0),
        ("good bad --require-not-worse bad --margin 0.03", 1),
        ("good gappy --require-better good", 4),
        ("good twin --fail-if-worse twin", 0),
        ("good bad --fail-if-worse good", 0),
        ("good bad --fail-if-worse bad", 1),
        ("bad good --fail-if-worse bad", 1),
        ("good gappy --fail-if-worse gappy", 4),
        ("good gappy --fail-if-worse good", 0),
        ("good twin --fail-if-worse bad", 2),
        ("good twin --require-not-worse twin", 2),
        ("good twin --require-better bad", 2),
        ("good twin --margin 3", 2),
    ] {
        assert_eq!(scratch.run(&format!("compare {line}")).code, code, "{line}");
    }
    scratch
        .run("compare good twin --require-not-worse twin --margin 0.03")
        .matches("gate_undecided");
}

#[test]
fn a_gate_says_what_was_found_and_what_to_do() {
    let scratch = Scratch::with_sums(50);
    let (all, most) = (ones(50), "0".repeat(15) + &ones(35));
    scratch.recorded("old", &[&all]).recorded("same", &[&all]).recorded("new", &[&most]);
    scratch.recorded("gappy", &[&("-".repeat(10) + &ones(40))]);
    let gate = |line: &str| {
        let ran = scratch.run(line);
        let sentence = ran.stdout.lines().find(|line| line.starts_with("Gate")).unwrap();
        format!("{line}\nexit {}: {sentence}\n\n", ran.code)
    };
    let said = [
        "compare same old --fail-if-worse same",
        "compare new old --fail-if-worse new",
        "compare new old --fail-if-worse old",
        "compare gappy old --fail-if-worse gappy",
        "compare new old --require-better new",
        "compare same old --require-better same",
        "compare new old --require-not-worse new --margin 0.03",
        "compare same old --require-not-worse same --margin 0.1",
        "run new --min-pass-rate 0.7",
        "run new --min-pass-rate 70.1%",
        "run gappy --min-pass-rate 0.8",
        "run gappy --min-pass-rate 0.9",
    ];
    Ran { code: 0, stdout: said.map(gate).concat(), stderr: String::new() }
        .matches("gate_sentences");
    scratch.run("run new --min-pass-rate 90").exits(2).says("0.9 or 90%");
    let report = scratch.json("run new --min-pass-rate 0.9", 1);
    assert_eq!(report["requirements"][0]["decision"], "refuted");
    for format in ["markdown", "html", "junit", "github"] {
        scratch
            .run(&format!("run new --min-pass-rate 0.9 --format {format}"))
            .exits(1)
            .says("Gate failed");
    }
}

#[test]
fn unstable_tasks_decide_by_default_and_the_sign_test_is_still_shown() {
    let scratch = Scratch::with_sums(24);
    let slips = ["100", "010", "001"].map(|third| third.repeat(7) + "111");
    scratch.recorded("a", &[&*ones(24); 3]).recorded("b", &slips.each_ref().map(String::as_str));
    scratch.run("compare").exits(0).matches("compare_all_tasks");
    let report = scratch.json("compare b a --fail-if-worse b", 1);
    assert_eq!(
        json!([report["decided_by"], report["p"], report["unstable"]]),
        json!(["all_tasks", 1.0, 21])
    );
    for flags in ["--rule strict", "--frugal"] {
        let report = scratch.json(&format!("compare {flags}"), 0);
        let found = json!([report["verdict"], report["rule"], report["exploratory"]]);
        assert_eq!(found, json!(["cannot_tell", "strict", false]));
    }
    scratch.run("compare --frugal").says("--frugal implies the strict rule");
    scratch.run("compare --frugal --rule combined").exits(2);
}

#[test]
fn a_gate_may_name_a_config_as_it_was_typed() {
    let (server, scratch) = (chat::models(), Scratch::with_sums(24));
    scratch.chat_config("old", &server.url, "good", "").run("run old").exits(0);
    let config = format!("backend = 'openai'\nbase_url = '{}/v1'\nmodel = 'weak'", server.url);
    scratch.write("configs/new.toml", &config);
    for (name, code) in [("@old", 0), ("configs/new.toml", 1), ("new", 1)] {
        scratch.run(&format!("compare configs/new.toml @old --require-better {name}")).exits(code);
    }
}

#[test]
fn many_ties_are_equivalent_only_inside_a_declared_margin() {
    let scratch = Scratch::with_sums(400);
    scratch.recorded("a", &[&ones(400)]).recorded("b", &[&ones(400)]);
    assert_eq!(scratch.json("compare", 0)["verdict"], "cannot_tell");
    assert_eq!(scratch.json("compare --margin 0.03", 0)["verdict"], "equivalent");
    scratch.run("compare --require-not-worse b --margin 0.03").exits(0).says("Gate passed");
}

#[test]
fn a_failed_must_pass_task_fails_the_gate_however_calls_are_saved() {
    let server = chat::serve(|request| {
        let (mut chat, task) = (Chat::right(request), request.sum().map(|(task, _)| task));
        if task.is_some() && (chat.model == "old" || task == Some(199) && request.body["seed"] == 2)
        {
            chat.text = "ANSWER: 7".to_owned();
        }
        chat.stream()
    });
    let scratch = Scratch::with_sums(200);
    amend(&scratch, 200, |task| json!({"must_pass": task == 199}));
    scratch.chat_config("new", &server.url, "new", "seed = 0").chat_config(
        "old",
        &server.url,
        "old",
        "",
    );
    scratch
        .run("compare --require-better new --stop-early --frugal")
        .exits(1)
        .says("must_pass: t199");
    assert!(server.task_calls() < 200);
    scratch.run("compare --fail-if-worse new --stop-early").exits(1).says("must_pass: t199");
    scratch.run("compare --stop-early").exits(0);
}

#[test]
fn a_closed_pipe_does_not_turn_a_failed_gate_into_success() {
    let scratch = Scratch::with_sums(10);
    scratch.recorded("good", &[&ones(10)]).recorded("bad", &["0000000011"]);
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let status = scratch.command(&["compare", "--require-better", "bad"]).stdout(writer).status();
    assert_eq!(status.unwrap().code(), Some(1));
}

#[test]
fn another_rule_is_exploratory_unless_the_project_declares_it() {
    let scratch = Scratch::with_sums(8);
    scratch.recorded("a", &[&*ones(8); 3]).recorded("b", &["00000000", "00000000", "11111100"]);
    scratch.run("compare --rule strict").says("Cannot tell").says("The interval excludes zero");
    scratch.run("compare --rule rate").says("a is better than b").says("exploratory");
    scratch.write("pi-eval.toml", &format!("rule = 'rate'\n{}", scratch.read("pi-eval.toml")));
    let report = scratch.json("compare", 0);
    assert_eq!((&report["rule"], &report["exploratory"]), (&json!("rate"), &json!(false)));
    assert_eq!(scratch.json("compare --rule strict", 0)["exploratory"], true);
}

#[test]
fn tasks_of_one_cluster_are_one_piece_of_evidence() {
    let scratch = Scratch::with_sums(12);
    scratch.recorded("a", &[&ones(12)]).recorded("b", &["000000000011"]);
    assert_eq!(scratch.json("compare", 0)["verdict"], "a_better");
    amend(&scratch, 12, |task| json!({"cluster": format!("passage-{}", task / 5)}));
    for rule in ["combined", "strict", "rate", "permutation"] {
        assert_eq!(scratch.json(&format!("compare --rule {rule}"), 0)["verdict"], "cannot_tell");
    }
}

#[test]
fn several_configs_are_compared_with_the_first_under_holms_correction() {
    let scratch = Scratch::with_sums(10);
    scratch.recorded("base", &[&ones(10)]).recorded("six", &["0000001111"]);
    scratch.recorded("same", &[&ones(10)]).recorded("nine", &["0000000001"]);
    assert_eq!(scratch.json("compare base six", 0)["verdict"], "a_better");
    let report = scratch.json("compare", 0);
    let verdicts = Vec::from_iter(
        report["comparisons"].as_array().unwrap().iter().map(|pair| &pair["verdict"]),
    );
    assert_eq!(json!(verdicts), json!(["cannot_tell", "cannot_tell", "a_better"]));
    scratch.run("compare base nine same").matches("compare_three");
    scratch.run("compare --require-better nine").exits(1);
    scratch.run("compare --require-better base").exits(5);
}

#[test]
fn frugal_buys_fewer_replies_for_the_same_wins_and_losses() {
    let (server, scratch) = (chat::models(), Scratch::with_sums(40));
    scratch.chat_config("a", &server.url, "good", "").chat_config("b", &server.url, "weak", "");
    let frugal = scratch.json("compare --frugal", 0);
    assert_eq!((server.task_calls(), &frugal["calls"]), (120, &json!(120)));
    assert!(frugal["unstable"].is_null() && frugal["a"]["noise_floor"].is_null());

    let plain = scratch.json("compare", 0);
    assert_eq!((server.task_calls(), &plain["frugal_calls"]), (240, &json!(120)));
    for key in ["verdict", "wins", "losses", "p"] {
        assert_eq!(frugal[key], plain[key], "{key}");
    }
    scratch.run("compare --frugal --rule rate").exits(2);
}

#[test]
fn stopping_early_gives_one_result_whatever_the_concurrency_or_the_store() {
    let (server, scratch) = (chat::models(), Scratch::with_sums(400));
    scratch.chat_config("a", &server.url, "good", "").chat_config("b", &server.url, "weak", "");
    let result = |flags: &str| {
        let report = scratch.json(&format!("compare --stop-early {flags}"), 0);
        json!(
            ["verdict", "wins", "ties", "p", "interval", "calls", "stop_early"]
                .map(|key| &report[key])
        )
    };
    let first = result("--concurrency 1");
    assert_eq!(first[0], "a_better");
    assert!(server.task_calls() < 2400 / 4);
    assert_eq!(result("--concurrency 64 --fresh"), first);
    let before = server.task_calls();
    assert_eq!(result("--fresh"), first);
    assert!(server.task_calls() - before <= first[5].as_u64().unwrap() as usize * 11 / 10);
    scratch.run("compare").exits(0);
    assert_eq!(result(""), first);
    assert_ne!(result("--seed 2"), first);
}

#[test]
fn a_budget_matters_to_an_early_stop_only_if_it_ends_before_the_decision() {
    let server = chat::serve(|request| match Chat::right(request) {
        chat if chat.model == "b" => Chat { text: "7".into(), ..chat }.stream(),
        chat => chat.stream(),
    });
    let (scratch, priced) =
        (Scratch::with_sums(200), "max_tokens = 20\nprice = { input = 0, output = 50 }");
    scratch.chat_config("a", &server.url, "a", priced).chat_config("b", &server.url, "b", priced);
    let line =
        "compare --stop-early --reps 1 --concurrency 200 --require-better a --fresh --budget";
    scratch.run(&format!("{line} 0.01")).exits(4).says("budget");
    scratch.run(&format!("{line} 0.1")).exits(0).says("Stopped early");
}

#[test]
fn a_failing_reply_is_asked_for_once_in_a_frugal_run() {
    let server = chat::serve(|request| match request.sum() {
        Some((0, _)) => chat::error(400, "invalid_request_error", "too long"),
        _ => chat::behave(request),
    });
    let scratch = Scratch::with_sums(40);
    scratch.chat_config("a", &server.url, "good", "").chat_config("b", &server.url, "weak", "");
    let report = scratch.json("compare --frugal", 0);
    assert_eq!((&report["verdict"], &report["wins"]), (&json!("a_better"), &json!(9)));
    assert!(server.task_calls() <= 120);
}

#[test]
fn plan_sizes_a_run_from_assumptions_or_from_stored_replies() {
    let (server, scratch) = (chat::models(), Scratch::with_sums(40));
    scratch.run("plan --accuracy 0.8 --difference 0.05 --cost-per-reply 0.002").matches("plan");
    scratch.run("plan --accuracy 80").exits(2);

    let price = "price = { input = 1, output = 5 }";
    scratch.chat_config("a", &server.url, "good", price).chat_config(
        "b",
        &server.url,
        "weak",
        price,
    );
    scratch.run("plan").exits(2).says("no stored replies");
    scratch.run("compare").exits(0);
    let [small, large] =
        [0.02, 0.1].map(|gap| scratch.json(&format!("plan --difference {gap}"), 0));
    assert!(small["tasks"].as_u64() > large["tasks"].as_u64());
    let dollars: f64 = large["cost_usd"].as_str().unwrap().parse().unwrap();
    assert!((dollars - 0.0002 * large["replies"].as_f64().unwrap()).abs() < 1e-9);
    assert_eq!(server.task_calls(), 240);
}

#[test]
fn a_plan_from_a_frugal_run_is_not_biased_by_the_tasks_that_it_repeated() {
    let (server, scratch) = (chat::models(), Scratch::with_sums(40));
    scratch.chat_config("a", &server.url, "good", "").chat_config("b", &server.url, "weak", "");
    scratch.run("compare --frugal").exits(0);
    assert_eq!(scratch.json("plan", 0)["difference"], 0.25);
}

#[test]
fn noise_shows_a_config_against_itself() {
    let scratch = Scratch::with_sums(4);
    scratch.recorded("it", &["1101", "1001", "1100"]).recorded("once", &["1111"]);
    scratch.run("noise it").matches("noise");
    scratch.run("noise once").exits(2);
}
