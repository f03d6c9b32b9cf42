//! Real agent CLIs on a loopback model, and real local models.

use crate::stage::Cue;
use crate::support::hosts::{CLAUDE, CODEX, KEY};
use crate::support::{Scratch, vendors};

#[test]
#[ignore = "needs the agent CLIs"]
fn two_agent_clis_debate() {
    let server = vendors::serve(|request, turn| {
        let cue = Cue::of(
            request
                .text
                .find("You are claude,")
                .or(request.text.find("You are codex,"))
                .map_or("", |at| &request.text[at..]),
        );
        turn.text =
            if cue.round == 2 { format!("{} AGREE", cue.mark() + ".") } else { cue.healthy() };
    });
    let scratch = Scratch::with_sums(1).env("DUMMY", KEY);
    scratch.config("claude", &CLAUDE.at(&server, CLAUDE.model, ""));
    scratch.config("codex", &CODEX.at(&server, CODEX.model, "allow_unverified = true"));
    let summary =
        scratch.json("debate Tolls --with claude --with codex --style pingpong --out d", 0);
    assert_eq!((&summary["stop"], &summary["turns"]), (&"agreement".into(), &4.into()));
    let heard = |route: &str, mark: &str| {
        server.requests().iter().any(|it| it.path.contains(route) && it.text.contains(mark))
    };
    assert!(heard("/responses", "claudespeak2x") && heard("/messages", "codexspeak1x"));
}

#[test]
#[ignore = "needs llama-server"]
fn small_models_that_ignore_the_format_are_credited_only_with_what_they_said() {
    let scratch = Scratch::with_sums(1);
    // The grammar only ends a rambling reply before the cap would cut it, and so pause the debate.
    let settings = "temperature = 0\nmax_tokens = 200\nextra_body = { grammar = 'root ::= [A-Za-z] [ -~]{0,120}' }";
    scratch.chat_config("small", "http://127.0.0.1:8135", "smollm2-135m", settings);
    scratch.chat_config("large", "http://127.0.0.1:8360", "smollm2-360m", settings);
    let words = [
        "debate",
        "Are cats better pets than dogs?",
        "--with=small",
        "--with=large",
        "--style=pingpong",
        "--rounds=1",
        "--out=d",
    ];
    scratch.run_with(&words, "").exits(0).says("at the round limit");
    println!("{}", scratch.read("d/transcript.md"));
    let transcript = scratch.json("debate transcript d", 0);
    let turns = &transcript["turns"].as_array().unwrap()[..2];
    for turn in turns {
        let text = turn["text"].as_str().unwrap().to_lowercase();
        assert!(!text.is_empty());
        assert!(turn["confidence"].is_null() || text.contains("confidence"), "{turn}");
        assert!(turn["stance"].is_null() || text.contains("agree"), "{turn}");
    }
    assert!(turns.iter().any(|turn| turn["lacks"][0].is_string()));
    assert!(scratch.read("d/transcript.md").contains("Off format"));
}
