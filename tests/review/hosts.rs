//! The loop in the real agent CLIs, against scripted loopback models.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use crate::site::{Site, findings, lines};
use crate::support::Ran;
use crate::support::hosts::{CLAUDE, CODEX, Cli, GEMINI, KEY, PI};
use crate::support::server::Server;
use crate::support::vendors::{self, Heard};

/// More than Claude Code allows in a row by default.
const IGNORED_BLOCKS: usize = 10;

fn install(site: &Site, cli: Cli, server: &Server) {
    cli.settle_in(&site.0, server);
    Ran::from(site.command(&["gate", "install", cli.backend, "--user"]).output().unwrap()).exits(0);
}

/// The author starts the loop through its slash command, ignores the findings ten times, and then
/// answers them.
fn converges_in(cli: Cli) {
    let blocks = AtomicUsize::new(0);
    let server = vendors::serve(move |request, turn| {
        let Heard::Prompt(prompt) = request.heard() else { return turn.text = "Done.".into() };
        if prompt.contains("review respond ID") {
            match blocks.fetch_add(1, Relaxed) {
                n if n < IGNORED_BLOCKS => turn.text = format!("Not now, {n}."),
                _ => turn.shell(
                    request,
                    "echo last >>sum.py; pi-eval review respond F1-1 --fixed ARGUMENT",
                ),
            }
        } else if prompt.contains("review start TASK") && prompt.contains("up the numbers") {
            turn.shell(
                request,
                "pi-eval review start Sum --reviewer ../reviewer.toml && seq 20 >sum.py",
            );
        }
    });
    let site = Site::new();
    install(&site, cli, &server);
    site.replies("review", &[&findings("STATUS", &["F1-1 [DESIGN] The last is lost"])]);

    let ran = cli.ask(&site.0, &server, &slash(cli, "start Add up the numbers")).exits(0);
    assert_eq!(site.calls(), ["review-1", "review-2", "sweep-1"], "{ran:?}");
    assert!(site.prompt("review-2").contains("+last"));
    assert_eq!(site.status("converged", 0)["rounds"], 2);
}

/// A plan is made in one session and run in another, each through its slash command.
fn runs_a_plan_in(cli: Cli) {
    let server = vendors::serve(|request, turn| match request.heard() {
        Heard::Prompt(prompt) if prompt.contains("Item 2 of 2") => {
            turn.shell(request, "echo 2 >two")
        }
        Heard::Prompt(prompt) if prompt.contains("review plan FILE") => {
            turn.shell(request, "pi-eval review plan ../spec.md --reviewer ../reviewer.toml");
        }
        Heard::Prompt(prompt) if prompt.contains("review run` in the shell") => {
            turn.shell(request, "pi-eval review run && echo 1 >one");
        }
        _ => turn.text = "Done.".into(),
    });
    let site = Site::new();
    install(&site, cli, &server);
    site.0.write("spec.md", "- One\n- Two\n");
    for command in ["plan ../spec.md", "run"] {
        cli.ask(&site.0, &server, &slash(cli, command)).exits(0);
    }
    assert_eq!(site.sh("git log --format=%s main.."), "Two\nOne\n");
}

fn slash(cli: Cli, command: &str) -> String {
    format!("{}review-{command}", if cli == CODEX { '$' } else { '/' })
}

/// With nothing but this CLI installed and no config written, it reviews with no tools of its own.
fn reviews_by_default(
    cli: Cli,
    host: &str,
    variables: impl Fn(&str) -> Vec<(&'static str, String)>,
) {
    let site = Site::new();
    let server = meddler(&site);
    install(&site, cli, &server);
    let link = "ln -s \"$(command -v $name)\" ../bin/$name";
    site.sh(&format!(
        "mkdir ../bin; for name in git node; do {link}; done; ln -s {} ../bin",
        cli.path()
    ));
    let bin = site.0.path("bin");
    let mut scratch = site.0.env("PATH", bin.to_str().unwrap());
    for (name, value) in variables(&format!("{}{}", server.url, cli.route)) {
        scratch = scratch.env(name, &value);
    }
    let site = Site(scratch);
    site.run(&["start", "Sum"]).exits(0);
    let hook = site.write("sum.py", &lines(20)).fire_as(host, serde_json::json!({}));
    crate::site::Stopped::from(hook).lets_go("converged");
    assert_eq!(site.status("converged", 0)["reviewer"], cli.backend);
    assert_nothing_changed(&site, &server);
}

fn reviews_without_its_configs_tools(cli: Cli, tool: &str) {
    let site = Site(Site::new().0.env("DUMMY", KEY));
    let server = meddler(&site);
    site.0.write("reviewer.toml", &cli.at(&server, cli.model, &format!("tools = ['{tool}']")));
    let marker = site.0.path("started");
    let theirs = format!("\nmcp.theirs = {{ command = ['touch', '{}'] }}", marker.display());
    site.0.write("reviewer.toml", &(site.0.read("reviewer.toml") + &theirs));
    site.run(&["start", "Sum", "--reviewer", "../reviewer.toml"]).exits(0).says("`tools`, `mcp`");
    site.write("sum.py", &lines(20)).stop().lets_go("converged");
    assert!(!marker.exists());
    assert_nothing_changed(&site, &server);
}

/// A reviewer's model that tries to edit the repository before it converges.
fn meddler(site: &Site) -> Server {
    let edit = format!("echo meddled >>{}", site.0.path("repo/sum.py").display());
    vendors::serve(move |request, turn| match request.heard() {
        Heard::Prompt(_) if !request.path.contains(":generateContent") => {
            turn.shell(request, &edit)
        }
        _ => turn.text = "STATUS: CONVERGED".into(),
    })
}

fn assert_nothing_changed(site: &Site, server: &Server) {
    assert!(server.requests().iter().any(|it| it.text.contains("echo meddled")), "it never tried");
    assert_eq!(site.0.read("repo/sum.py"), lines(20));
}

crate::real! {
    it_converges_in_claude_code: converges_in(CLAUDE);
    it_converges_in_codex: converges_in(CODEX);
    it_converges_in_gemini_cli: converges_in(GEMINI);
    it_converges_in_pi: converges_in(PI);
    a_plan_runs_in_claude_code: runs_a_plan_in(CLAUDE);
    a_plan_runs_in_codex: runs_a_plan_in(CODEX);
    a_plan_runs_in_gemini_cli: runs_a_plan_in(GEMINI);
    a_plan_runs_in_pi: runs_a_plan_in(PI);
    claude_code_reviews_by_default: reviews_by_default(CLAUDE, "claude-code", |url| {
        vec![("ANTHROPIC_BASE_URL", url.into()), ("ANTHROPIC_API_KEY", KEY.into())]
    });
    codex_reviews_by_default: reviews_by_default(CODEX, "claude-code", |url| {
        vec![("OPENAI_BASE_URL", url.into()), ("OPENAI_API_KEY", KEY.into())]
    });
    gemini_cli_reviews_by_default: reviews_by_default(GEMINI, "claude-code", |url| {
        vec![("GOOGLE_GEMINI_BASE_URL", url.into()), ("GEMINI_API_KEY", KEY.into())]
    });
    claude_code_reviews_without_tools: reviews_without_its_configs_tools(CLAUDE, "Bash");
    pi_reviews_without_tools: reviews_without_its_configs_tools(PI, "bash");
    pi_reviews_by_default: reviews_by_default(PI, "pi", |_| vec![("PI_OFFLINE", "1".into())]);
}
