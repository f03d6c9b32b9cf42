//! Real agent CLIs on a loopback model, and real local models.

use crate::stage::Cue;
use crate::support::hosts::{CLAUDE, CODEX, Cli, GEMINI, KEY, PI};
use crate::support::vendors::Heard;
use crate::support::{Ran, Scratch, vendors};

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

const ROUTE: &str = r#"{"reasoning": "", "model_choice": "flash", "complexity_reasoning": "", "complexity_score": 1}"#;

/// The slash command has the session's own CLI debate a file, with no config, and then resume.
fn from_inside(cli: Cli) {
    let server = vendors::serve(move |request, turn| {
        let own = format!("You are {}-", cli.backend);
        match (request.text.find(&own), request.heard()) {
            // With no model named, Gemini CLI first asks which to use.
            _ if request.path.contains(":generateContent") => turn.text = ROUTE.into(),
            (Some(at), _) => turn.text = Cue::of(&request.text[at..]).healthy(),
            (_, Heard::Prompt(prompt)) if prompt.contains("Tolls or taxes") => {
                let line = prompt.split('`').find(|it| it.contains("debate TOPIC")).unwrap_or("");
                let line = line.replace("TOPIC", "Tolls").replace("FOLDER", "d");
                turn.shell(request, &format!("{line} --source README --style pingpong --rounds 1"));
            }
            _ => turn.text = "OK".into(),
        }
    });
    let url = format!("{}{}", server.url, cli.route);
    let scratch = match cli {
        CODEX => Scratch::with_repository().env("OPENAI_BASE_URL", &url).env("OPENAI_API_KEY", KEY),
        PI => Scratch::with_repository().env("PI_OFFLINE", "1"),
        _ => Scratch::with_repository(),
    };
    cli.settle_in(&scratch, &server);
    scratch.run(&format!("gate install {} --user", cli.backend)).exits(0);
    let typed = format!("{}debate Tolls or taxes?", if cli == CODEX { '$' } else { '/' });
    cli.ask(&scratch, &server, &typed).exits(0);

    let (requests, conclusion) = (server.requests(), format!("{}-1conclusion1x", cli.backend));
    let results = requests.iter().filter_map(|request| match request.heard() {
        Heard::ToolResult(result) => Some(result),
        Heard::Prompt(_) => None,
    });
    let results = String::from_iter(results);
    assert!(results.contains(&conclusion) && results.contains("1 of 1 passages"), "{results}");
    assert!(
        requests.iter().any(|it| it.text.contains("turn: speak") && it.text.contains("A project."))
    );

    let mut resume = scratch.command(&["debate", "resume", "repo/d", "--rounds", "2"]);
    let session = cli.command(&scratch, &server, cli.model);
    resume.envs(session.get_envs().filter_map(|(name, value)| Some((name, value?))));
    Ran::from(resume.output().unwrap()).exits(0).says("-1conclusion2x");
}

#[test]
#[ignore = "needs the agent CLIs"]
fn claude_code_debates_from_inside_a_session() {
    from_inside(CLAUDE);
}

#[test]
#[ignore = "needs the agent CLIs"]
fn codex_debates_from_inside_a_session() {
    from_inside(CODEX);
}

#[test]
#[ignore = "needs the agent CLIs"]
fn gemini_cli_debates_from_inside_a_session() {
    from_inside(GEMINI);
}

#[test]
#[ignore = "needs the agent CLIs"]
fn pi_debates_from_inside_a_session() {
    from_inside(PI);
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
