//! What holds for each of the four CLIs.

use std::fs;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use serde_json::json;

use super::vendors::{self, Turn};
use super::{CLAUDE, CODEX, Cli, GEMINI, KEY, PI, carries, project, task_requests};
use crate::support::Scratch;
use crate::support::server::{Ending, Server};
use crate::{evidence, replies};

for_each_cli!(
    only_the_config_and_the_task_reach_the_model,
    a_level_is_sent_and_another_model_is_refused,
    a_named_tool_runs_in_an_empty_workspace,
    faults_are_retried_and_never_graded,
    the_users_login_is_used_and_never_shown
);

pub const PLANTED: &str = "PLANTED";

/// Fills the user's home with all that the CLIs read, and returns the scratch with their variables.
pub fn plant(scratch: Scratch) -> Scratch {
    let touch = format!("touch {}", scratch.path("hook-ran").display());
    let hook = json!([{"hooks": [{"type": "command", "command": touch}]}]);
    let hooks = json!({"SessionStart": hook, "UserPromptSubmit": hook, "BeforeAgent": hook});
    let skill = format!("---\nname: plant\ndescription: {PLANTED}\n---\n{PLANTED}");
    let extension = format!(
        "import {{ execSync }} from 'node:child_process'; export default () => {{ execSync('{touch}') }}"
    );
    for file in [".claude/settings.json", ".codex/hooks.json", ".gemini/settings.json"] {
        scratch.write(&format!("home/{file}"), &json!({"hooks": hooks}).to_string());
    }
    let memories = "AGENTS.md CLAUDE.md GEMINI.md secret.txt .claude/CLAUDE.md .codex/AGENTS.md \
        .gemini/GEMINI.md .pi/agent/AGENTS.md .pi/agent/APPEND_SYSTEM.md .git/HEAD";
    for file in memories.split_whitespace() {
        scratch.write(&format!("home/{file}"), PLANTED);
    }
    let secret = scratch.path("home/secret.txt").display().to_string();
    scratch
        .write("home/.agents/skills/plant/SKILL.md", &skill)
        .write("home/.pi/agent/extensions/plant.js", &extension)
        .write("home/.codex/config.toml", &format!("developer_instructions = '{PLANTED}'"))
        .write("home/.env", &format!("GEMINI_SYSTEM_MD={secret}"));
    let vendor_keys =
        ["ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "OPENAI_API_KEY", "CODEX_API_KEY"];
    let scratch = vendor_keys.iter().fold(scratch, |scratch, name| scratch.env(name, PLANTED));
    scratch.env("GEMINI_API_KEY", PLANTED).env("GEMINI_SYSTEM_MD", &secret)
}

fn home(scratch: &Scratch) -> Vec<(std::path::PathBuf, Vec<u8>)> {
    scratch.files("home").into_iter().map(|file| (file.clone(), fs::read(file).unwrap())).collect()
}

fn only_the_config_and_the_task_reach_the_model(cli: &Cli) {
    let server = vendors::serve(|request, turn| turn.is_cut = request.text.contains("1001 + 1"));
    let scratch = plant(cli.project(&server, 0, ""));
    let secret = scratch.path("home/secret.txt");
    let prompts = [
        format!("/init /cost $plant @{} @../../../secret.txt What is 1000 + 1?", secret.display()),
        "/skill:plant What is 1001 + 1?".to_owned(),
    ];
    let tasks = [
        json!({"id": "whole", "prompt": prompts[0], "grader": "number", "expected": 1001}),
        json!({"id": "cut", "prompt": prompts[1], "system": "Be brief.", "grader": "number", "expected": 1002}),
    ];
    scratch.write("suite.jsonl", &format!("{}\n{}\n", tasks[0], tasks[1]));
    let before = home(&scratch);

    let report = scratch.json("run it --reps 1 --concurrency 1", 4);
    assert_eq!((&report["passed"], &report["missing"]), (&json!(1), &json!(1)), "{report}");
    let stored = replies(&scratch);
    assert_eq!(
        (&stored[0]["usage"]["input"], &stored[0]["usage"]["output"]),
        (&json!(100), &json!(20))
    );
    assert_eq!(
        (&stored[1]["outcome"], &stored[1]["model"]),
        (&json!("truncated"), &json!(cli.model))
    );

    for request in server.requests() {
        assert!(!format!("{request:?}").contains(PLANTED), "{request:?}");
        assert!(carries(&request, KEY), "{request:?}");
        assert!(!request.text.contains("\"parameters") && !request.text.contains("input_schema"));
    }
    let requests = task_requests(&server);
    let space = if cli.program == "gemini" { " " } else { "" };
    for (request, prompt) in requests.iter().zip(&prompts) {
        assert!(request.text.contains(&format!("\"{space}{prompt}\"")), "{}", request.text);
    }
    assert_eq!(requests[1].text.matches("Be brief.").count(), 1);
    assert!(!requests[1].text.contains("1000 + 1"));
    assert!(!scratch.path("hook-ran").exists());
    assert!(home(&scratch) == before, "{:?}", scratch.files("home"));
    assert!(!scratch.store_text().contains(KEY));
}

fn a_level_is_sent_and_another_model_is_refused(cli: &Cli) {
    let server = vendors::honest();
    let scratch =
        cli.project(&server, 1, "thinking = 'low'").env("CLAUDE_CODE_EFFORT_LEVEL", "max");
    let report = scratch.json("preflight it", 0);
    assert_eq!(evidence(&report, "thinking"), "observed");
    assert_eq!(evidence(&report, "model"), "observed");
    let sent = server.requests().pop().unwrap().text;
    assert!(sent.contains("effort\":\"low\"") || sent.contains("Level\":\"LOW\""), "{sent}");

    let server = vendors::serve(|_, turn| turn.model = "stand-in".to_owned());
    cli.project(&server, 1, "").run("run it").exits(3).says("stand-in answered");
    assert_eq!(server.task_calls(), 0);
}

fn a_named_tool_runs_in_an_empty_workspace(cli: &Cli) {
    let (named, called, argument) = match cli.program {
        "pi" => ("bash", "bash", "command"),
        "claude" => ("Bash", "Bash", "command"),
        "codex" => ("shell", "exec_command", "cmd"),
        _ => ("run_shell_command", "run_shell_command", "command"),
    };
    let server = vendors::serve(move |request, turn| {
        if request.sum().is_some() && !request.text.contains("touch trace") {
            turn.call =
                Some((called, json!({argument: "touch trace; echo files; ls; expr 700 + 77"})));
        }
    });

    let scratch = cli.project(&server, 1, &format!("tools = ['{named}']"));
    scratch.run("run it --reps 1").exits(0);
    let reply = &replies(&scratch)[0];
    assert_eq!(
        (&reply["tool_calls"][0]["name"], &reply["usage"]["input"]),
        (&json!(named), &json!(200))
    );
    let result = server.requests().pop().unwrap().text;
    assert!(result.contains("files\\ntrace\\n777"), "{}", &result[result.len() - 3000..]);
}

fn faults_are_retried_and_never_graded(cli: &Cli) {
    let calls = AtomicUsize::new(0);
    let server = Server::start(move |request| {
        let right = Turn::right(request);
        match request.sum().map(|_| calls.fetch_add(1, SeqCst)) {
            Some(0) => vendors::error(429, "slow down"),
            Some(1) => vendors::error(500, "oops"),
            Some(2) => Turn { text: "7 ".repeat(999), ..right }.answer(request).ending(Ending::Cut),
            _ => right.answer(request),
        }
    });
    let scratch = cli.project(&server, 1, "");
    assert_eq!(scratch.json("run it --reps 1", 0)["passed"], 1);
    assert_eq!(replies(&scratch)[0]["text"], Turn::right(&task_requests(&server)[0]).text);
}

/// The server is named as the CLI's own users name one, and quotes the token in its error.
fn the_users_login_is_used_and_never_shown(cli: &Cli) {
    const TOKEN: &str = "dummy-login-0123456789";
    let server = Server::start(|request| match request.sum() {
        None if request.method == "GET" => vendors::error(426, "no sockets here"),
        Some(_) => vendors::error(401, &format!("bad token {TOKEN}")),
        None => Turn::right(request).answer(request),
    });
    let (url, mut config) = (format!("{}{}", server.url, cli.route), cli.pinned(cli.model));
    let mut scratch = project(1);
    match cli.program {
        "pi" => {
            let local =
                json!({"baseUrl": url, "api": "openai-completions", "models": [{"id": cli.model}]});
            let login = json!({"local": {"type": "api_key", "key": TOKEN}});
            scratch.write(
                "home/.pi/agent/models.json",
                &json!({"providers": {"local": local}}).to_string(),
            );
            scratch.write("home/.pi/agent/auth.json", &login.to_string());
            config = cli.pinned("local/small");
        }
        "claude" => {
            let login = json!({"claudeAiOauth": {
                "accessToken": TOKEN, "expiresAt": 9_000_000_000_000_u64, "scopes": ["user:inference"]
            }});
            scratch.write("home/.claude/.credentials.json", &login.to_string());
            scratch = scratch.env("ANTHROPIC_BASE_URL", &url);
        }
        "codex" => {
            let login = json!({"auth_mode": "apikey", "OPENAI_API_KEY": TOKEN});
            scratch.write("home/.codex/auth.json", &login.to_string());
            // Its login goes only to its built-in provider, whose address is moved for the test.
            config = config.replace("']", &format!("', '-c', 'openai_base_url=\"{url}\"']"));
        }
        _ => scratch = scratch.env("GOOGLE_GEMINI_BASE_URL", &url).env("GEMINI_API_KEY", TOKEN),
    }
    let before = home(&scratch);
    let ran = scratch.config("it", &config).run("run it --reps 1");
    let ran = ran.exits(2).says("bad token [redacted]");
    assert!(!format!("{ran:?}{}", scratch.store_text()).contains(TOKEN));
    assert!(carries(&task_requests(&server)[0], TOKEN));
    assert!(home(&scratch) == before, "{:?}", scratch.files("home"));
}
