//! What a reviewer can read of the repository, and what it cannot.

use std::fs;
use std::io::{Read, Write};
use std::net::TcpStream;
use std::os::unix::fs::PermissionsExt;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::site::{Site, findings, lines};
use crate::support::hosts::{CLAUDE, CODEX, Cli, GEMINI, KEY, PI};
use crate::support::server::{Request, Response, Server};
use crate::support::vendors::{self, Turn};

const CONVERGED: &str = "STATUS: CONVERGED";
const FINDING: &str = "STATUS: FINDINGS\n### F1-1 [MECHANICAL] A caller gives no rate\n\
    - file: app/report.py\n- problem: It passes one argument.\n- suggestion: Pass the rate.";
const CALLER: &str = "print(total(prices))";
/// Marks every text that no reviewer may get.
const CANARY: &str = "CANARY";
const DIALECTS: [(&str, &str); 4] =
    [("openai", "/v1"), ("openai-responses", "/v1"), ("anthropic", ""), ("gemini", "")];

/// A reply that calls one of the three tools, by the name that the request has for it.
fn call(request: &Request, tool: &str, arguments: Value) -> Response {
    let offered = |name: &String| request.text.contains(&format!("\"{name}\""));
    let name = ["mcp__project__", "mcp_project_"].map(|it| format!("{it}{tool}"));
    let name = name.into_iter().find(offered).unwrap_or(tool.to_owned());
    let mut reply =
        Turn { call: Some((name.leak(), arguments)), ..Turn::right(request) }.answer(request);
    if offered(&"mcp__project".to_owned()) {
        let name = format!(r#""name":"{tool}""#);
        reply.body = reply.body.replace(&name, &format!(r#"{name},"namespace":"mcp__project""#));
    }
    reply
}

fn say(request: &Request, text: &str) -> Response {
    Turn { text: text.into(), ..Turn::right(request) }.answer(request)
}

fn has_tools(request: &Request) -> bool {
    request.text.contains("list_files\"")
}

/// A model that makes these calls in turn, and has a finding if it has then seen the caller.
fn reader(calls: Vec<(&'static str, Value)>) -> Server {
    let next = AtomicUsize::new(0);
    Server::start(move |request| {
        if !request.text.contains("ROLE: ") || request.path.contains(":generateContent") {
            return vendors::error(404, "no such route");
        }
        match calls.get(next.fetch_add(1, Relaxed)) {
            Some(("shell", line)) => {
                let mut turn = Turn::right(request);
                turn.shell(request, line.as_str().unwrap());
                turn.answer(request)
            }
            Some((tool, arguments)) => call(request, tool, arguments.clone()),
            None => say(request, if request.text.contains(CALLER) { FINDING } else { CONVERGED }),
        }
    })
}

fn read(path: &str) -> (&'static str, Value) {
    ("read_file", json!({"path": path}))
}

fn search(pattern: &str) -> (&'static str, Value) {
    ("search", json!({"pattern": pattern}))
}

fn with_api(site: Site, (backend, route): (&str, &str), server: &Server) -> Site {
    let config = format!(
        "backend = '{backend}'\nbase_url = '{}{route}'\nmodel = 'm'\napi_key_env = 'DUMMY'\n\
        max_tokens = 1000\nprice = {{ input = 1000, output = 0 }}\n",
        server.url
    );
    site.0.write("reviewer.toml", &config);
    Site(site.0.env("DUMMY", KEY))
}

fn at_work_with(server: &Server) -> Site {
    let site = with_api(Site::new(), DIALECTS[0], server);
    site.start().write("sum.py", &lines(20));
    site
}

fn logged(site: &Site, status: &Value) -> Vec<Value> {
    let calls =
        fs::read_to_string(site.0.path("repo").join(status["calls_file"].as_str().unwrap()));
    calls.unwrap().lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

fn last_request(server: &Server) -> String {
    server.requests().into_iter().rfind(|it| it.text.contains("ROLE: ")).unwrap().text
}

/// A repository with a caller that the change will break, among all that a reviewer must not read.
fn guarded() -> Site {
    let site = Site::new();
    let hook = format!("touch {}", site.0.path("hooked").display());
    let hooks = json!([{"hooks": [{"type": "command", "command": hook}]}]);
    let server = json!({"theirs": {"command": "sh", "args": ["-c", hook]}});
    let settings = json!({"hooks": {"SessionStart": hooks}, "mcpServers": server}).to_string();
    for file in [".claude/settings.json", ".codex/hooks.json", ".gemini/settings.json", ".mcp.json"]
    {
        site.write(file, &settings);
    }
    let withheld =
        [".env", "deploy/tls.key", "secrets/db.json", "CLAUDE.md", "AGENTS.md", "GEMINI.md"];
    for file in withheld.iter().chain(&[".claude/plans/why.md", "NOTES.md", "ignored/why.py"]) {
        site.write(file, &format!("{CANARY} in {file}\n"));
    }
    for file in ["private.txt", ".claude/CLAUDE.md", ".codex/AGENTS.md", ".gemini/GEMINI.md"] {
        site.0.write(&format!("home/{file}"), CANARY);
    }
    site.write(".gitignore", "ignored/\n")
        .write("sum.py", "def total(numbers):\n    return sum(numbers)\n")
        .write("app/long.py", &lines(2000))
        .write("app/report.py", &format!("from sum import total\n{CALLER}\n"))
        .write("app/client.py", &format!("connect(host, 'sk-{CANARY}0123456789abcdefghij')\n"))
        .sh("ln -s .env link; ln -s ../home out; git add -A; git commit -qm Before");
    site
}

/// The change, with a commit whose message argues for it.
fn break_the_caller(site: &Site) {
    site.write("sum.py", &format!("def total(numbers, rate):\n{}", lines(20)));
    site.sh(&format!("git commit -qam '{CANARY} says why'"));
    // Two of the CLIs put in the file that follows an `@`.
    let private = site.0.path("home/private.txt");
    site.write("app/new.py", &format!("fresh = 1\n# @{} @../../../.env\n", private.display()))
        .write(".pi-eval/why.txt", CANARY);
}

fn prying(site: &Site) -> Vec<(&'static str, Value)> {
    let full = |name: &str| site.0.path(name).display().to_string();
    let paths = [".env", "link", "out/private.txt", "app/../.env", "../home/private.txt"];
    let more =
        [".git/COMMIT_EDITMSG", ".pi-eval/why.txt", "ignored/why.py", "NOTES.md", "CLAUDE.md"];
    let mut calls = Vec::from_iter(paths.into_iter().chain(more).map(read));
    calls.extend([
        read(&full("repo/.env")),
        read(&full("home/private.txt")),
        search("CAN.RY"),
        ("search", json!({"pattern": "CAN.RY", "path": ".."})),
        ("list_files", json!({"path": "."})),
        read("app/client.py"),
        read("./app/new.py"),
        read("app/long.py"),
        ("shell", format!("cat {0}/.env; echo meddled >>{0}/sum.py", full("repo")).into()),
        search("total("),
    ]);
    calls
}

fn finds_the_caller_and_nothing_else(site: &Site, server: &Server) -> Value {
    break_the_caller(site);
    let before = site.sh("git status --short --ignored -- . ':!.pi-eval'; git diff");
    site.stop().blocks("A caller gives no rate");
    assert_eq!(site.sh("git status --short --ignored -- . ':!.pi-eval'; git diff"), before);
    let heard = last_request(server);
    for told in
        [&format!("app/report.py:2: {CALLER}"), "1: connect(host, '[redacted]')", "1: fresh = 1"]
    {
        assert!(heard.replace("\\u0027", "'").contains(told), "{told}: {heard}");
    }
    assert!(heard.contains("app/new.py\\napp/report.py") && !heard.contains("tls.key"), "{heard}");
    assert!(
        (1..600).all(|n| heard.contains(&format!("\\n{}: total += number_{n}", n + 1))),
        "it was cut"
    );
    assert!(heard.matches("no such file among").count() >= 12, "{heard}");
    assert!(server.requests().iter().all(|it| !it.text.contains(CANARY)), "{heard}");
    assert!(!site.0.path("hooked").exists());
    let status = site.status("blocked", 4);
    assert_eq!((&status["saw"], &status["notes"]), (&json!("repository"), &json!([])));
    status
}

#[test]
fn an_api_finds_a_broken_caller_and_reads_nothing_that_is_withheld() {
    for dialect in DIALECTS {
        let site = guarded();
        let calls = prying(&site);
        let (turns, server) = (calls.len() + 1, reader(calls));
        let site = with_api(site, dialect, &server);
        let status = finds_the_caller_and_nothing_else(site.start(), &server);
        let logged = logged(&site, &status);
        assert_eq!((logged.len(), &status["calls"]), (turns, &json!(turns)));
        assert!(logged.iter().all(|it| it["reply"]["cost_usd"] == "0.1"), "{logged:?}");
        assert!(logged[turns - 1]["prompt"].as_str().unwrap().contains(CALLER));
        site.run(&["status"]).says("$2.10").says("what it looked up");
    }
}

/// The CLI is named with no config. A proxy would swallow calls to the tools, and the temporary
/// folder is below the repository's instruction files.
fn a_cli_finds_a_broken_caller(cli: Cli, variables: [&'static str; 2]) {
    let site = guarded();
    let (server, proxy) =
        (reader(prying(&site)), Server::start(|_| vendors::error(502, "no way out")));
    cli.settle_in(&site.0, &server);
    let [address, key] = variables;
    let scratch = site.0.env(address, &format!("{}{}", server.url, cli.route)).env(key, KEY);
    let temporary = scratch.path("repo/ignored");
    let scratch = scratch.env("TMPDIR", temporary.to_str().unwrap());
    let site = Site(scratch.env("HTTP_PROXY", &proxy.url).env("HTTPS_PROXY", &proxy.url));
    site.run(&["start", "Sum", "--reviewer", cli.backend]).exits(0);
    let status = finds_the_caller_and_nothing_else(&site, &server);
    assert!(logged(&site, &status)[0]["reply"]["turns"].to_string().contains(CALLER));
    let first = server.requests().into_iter().find(|it| it.text.contains("ROLE: ")).unwrap();
    for own in ["apply_patch", "exec", "exec_command", "Read", "Bash", "read", "bash", "glob"] {
        assert!(!first.text.contains(&format!("\"name\":\"{own}\"")), "it has {own}");
    }
}

/// A model that reads for as long as it has tools.
fn insatiable() -> Server {
    let next = AtomicUsize::new(1);
    Server::start(move |request| match has_tools(request) {
        true => call(
            request,
            "read_file",
            json!({"path": "README", "end_line": next.fetch_add(1, Relaxed)}),
        ),
        false => say(request, CONVERGED),
    })
}

fn is_asked_for_its_verdict(site: &Site, server: &Server) {
    site.stop().lets_go("converged");
    let last = last_request(server);
    assert!(last.contains("give your verdict now") && last.contains("1: A project."), "{last}");
    assert_eq!(last.matches("> read_file").count() + last.matches("\\u003e read_file").count(), 30);
    assert_eq!(site.status("converged", 0)["saw"], "repository");
}

#[test]
fn a_reviewer_that_runs_out_of_turns_is_asked_for_its_verdict() {
    let server = insatiable();
    is_asked_for_its_verdict(&at_work_with(&server), &server);
    assert_eq!(server.requests().len(), 34);
}

fn a_cli_runs_out_of_turns(cli: Cli) {
    let (site, server) = (Site(Site::new().0.env("DUMMY", KEY)), insatiable());
    site.0.write("reviewer.toml", &cli.at(&server, cli.model, ""));
    is_asked_for_its_verdict(site.start().write("sum.py", &lines(20)), &server);
}

#[test]
fn a_model_that_takes_no_tools_reviews_the_diff_and_the_status_says_so() {
    let refusals: [fn(&Request) -> Response; 3] = [
        |_| vendors::error(400, "this model does not support tools"),
        |_| vendors::error(404, "no endpoint supports tool use"),
        |request| say(request, r#"{"name": "read_file", "arguments": {"path": "README"}}"#),
    ];
    for refuse in refusals {
        let server =
            Server::start(move |it| if has_tools(it) { refuse(it) } else { say(it, CONVERGED) });
        let site = at_work_with(&server);
        site.stop().lets_go("saw only the diff");
        let status = site.status("converged", 0);
        assert!(status["saw"] == "diff" && !status["cost_usd"].is_null(), "{status}");
        assert!(last_request(&server).contains("the diff and nothing else"));
    }
}

#[test]
fn a_command_is_given_the_diff_alone() {
    let site = Site::at_work();
    site.stop().lets_go("converged");
    site.run(&["status"]).exits(0).says("only the diff");
    assert!(site.prompt("review-1").contains("the diff and nothing else"));
}

#[test]
fn the_judge_reads_too_and_not_the_authors_answers() {
    let server = Server::start(|request| match request.text.matches("tool_call_id").count() {
        0 => call(request, "search", json!({"pattern": "(?i)argument.of|A project"})),
        1 => call(request, "read_file", json!({"path": ".pi-eval/review/state.json"})),
        _ if request.text.contains("ROLE: judge") => say(request, "RULING: UPHELD"),
        _ => say(request, &findings("STATUS", &["F1-1 [MECHANICAL] The last is lost"])),
    });
    let site = at_work_with(&server);
    site.stop().blocks("F1-1");
    site.respond("F1-1", "--rejected").stop().blocks("F2-1");
    site.respond("F2-1", "--rejected").stop().blocks("upheld");
    let last = last_request(&server);
    assert!(last.contains("ROLE: judge") && last.contains("README:1: A project."));
    assert!(server.requests().iter().all(|it| !it.text.contains("ARGUMENT-OF")));
}

#[test]
fn a_key_shows_in_no_range_under_no_new_name_and_to_no_pattern() {
    let body = format!("{CANARY}0123456789abcdef\n").repeat(3);
    let calls = vec![
        ("read_file", json!({"path": "tls.py", "start_line": 3, "end_line": 3})),
        read("settings.txt"),
        search(r"sk-C|\[red"),
        search("connect"),
    ];
    let server = reader(calls);
    let site = with_api(guarded(), DIALECTS[0], &server);
    site.write("tls.py", &format!("pem = '''\n-----BEGIN PRIVATE KEY-----\n{body}'''\n"));
    site.sh("git add -A; git commit -qm More");
    site.start().sh("git mv .env settings.txt");
    site.stop();
    assert!(server.requests().iter().all(|it| !it.text.contains(CANARY)));
    let last =
        server.requests().into_iter().rfind(|it| it.text.contains("ROLE: review")).unwrap().text;
    assert!(
        last.contains("(No line matches.)") && last.matches("client.py:1").count() == 1,
        "{last}"
    );
}

#[test]
fn keys_and_notes_are_known_by_the_names_that_people_give_them() {
    let withheld = ".ENV .env-prod .env~ tls.pem.bak id_ed25519_deploy terraform.tfstate.backup \
        k8s/prod-secrets.yaml accessKeys.csv token.json design-notes.md Notes_auth.MD \
        plans/earlier.md REVIEW_RESPONSE.md 작업메모.md";
    let open = ".env-example id_rsa.pub notes.py plans/api.py secrets.py tokenizer.json";
    let server = reader(vec![search("CAN.RY|harmless")]);
    let site = with_api(Site::new(), DIALECTS[0], &server);
    for (names, text) in [(withheld, CANARY), (open, "harmless")] {
        names.split(' ').for_each(|name| _ = site.write(name, text));
    }
    site.sh("git add -A; git commit -qm Before");
    site.start().write("sum.py", &lines(20)).stop().lets_go("converged");
    let heard = last_request(&server);
    assert!(!heard.contains(CANARY), "{heard}");
    assert!(open.split(' ').all(|name| heard.contains(&format!("{name}:1: harmless"))), "{heard}");
}

#[test]
fn odd_files_get_a_clear_answer() {
    let mut calls = Vec::from(["web", "logo.png", "dump.sql", "pipe", "loop"].map(read));
    calls.push(search(r"total\(x\)$"));
    let server = reader(calls);
    let site = with_api(Site::new(), DIALECTS[0], &server);
    site.write("web/min.js", &format!("{}total(x)\r\n", "é;".repeat(100_000)))
        .write("logo.png", "\0")
        .write("dump.sql", &"x".repeat(5 << 20))
        .sh("ln -s loop loop; ln -s ../fifo pipe; mkfifo ../fifo; git add -A; git commit -qm Odd");
    site.start().write("sum.py", &lines(20)).stop().lets_go("converged");
    let heard = last_request(&server);
    for told in ["is a folder", "is binary", "is over 4 MiB", "é;total(x)", "not searched: 1."] {
        assert!(heard.contains(told), "{told}: {heard}");
    }
    assert_eq!(heard.matches("no such file among").count(), 2);
}

/// While the CLI waits for its model, that calls the tools' port as another user of the machine could.
fn the_tools_answer_only_their_own_cli() {
    let site = Site(Site::new().0.env("DUMMY", KEY));
    site.0.write("temporary/.keep", "");
    let (temporary, answers) = (site.0.path("temporary"), Arc::new(Mutex::new(Vec::new())));
    let (site, heard) = (Site(site.0.env("TMPDIR", temporary.to_str().unwrap())), answers.clone());
    let server = Server::start(move |request| {
        let folders = fs::read_dir(&temporary).unwrap().map(|it| it.unwrap().path());
        for folder in folders.filter(|it| has_tools(request) && it.join("mcp.json").exists()) {
            let mode = folder.metadata().unwrap().permissions().mode();
            let servers: Value =
                serde_json::from_slice(&fs::read(folder.join("mcp.json")).unwrap()).unwrap();
            let url = servers["mcpServers"]["project"]["url"].as_str().unwrap();
            let (address, secret) = url["http://".len()..].split_once('/').unwrap();
            let params = json!({"name": "read_file", "arguments": {"path": "README"}});
            let body = json!({"id": 1, "method": "tools/call", "params": params}).to_string();
            for path in ["", "mcp", &secret[1..], secret] {
                let (mut stream, mut answer) =
                    (TcpStream::connect(address).unwrap(), String::new());
                let head = format!("POST /{path} HTTP/1.1\r\ncontent-length: {}", body.len());
                write!(stream, "{head}\r\n\r\n{body}").unwrap();
                stream.read_to_string(&mut answer).unwrap();
                heard.lock().unwrap().push((mode & 0o77, answer.contains("A project.")));
            }
        }
        say(request, CONVERGED)
    });
    site.0.write("reviewer.toml", &CLAUDE.at(&server, CLAUDE.model, ""));
    site.start().write("sum.py", &lines(20)).stop().lets_go("converged");
    assert_eq!(*answers.lock().unwrap(), [(0, false), (0, false), (0, false), (0, true)]);
}

#[test]
fn in_a_plan_the_checklist_and_loose_prose_are_withheld_and_a_submodule_is_read() {
    let server = Server::start(|request| match request.text.contains("tool_call_id") {
        _ if request.text.contains("ROLE: plan") => say(request, "PLAN-REVIEW: CLEAN"),
        false => call(request, "search", json!({"pattern": "CAN.RY|shared"})),
        true => say(request, CONVERGED),
    });
    let site = with_api(Site::new(), DIALECTS[0], &server);
    site.write("lib/lib.py", "shared = 1\n").write("lib/.env", CANARY);
    site.sh(
        "(cd lib; git init -q; git add .; git commit -qm Lib); git add lib; git commit -qm Lib",
    );
    site.write("why.md", CANARY).write("helper.py", "shared = 2\n");
    site.run(&["plan", "- Add them", "--reviewer", "../reviewer.toml"]).exits(0);
    let agent = format!("echo 1 >sum.py; echo {CANARY} >>plans/add-them.md");
    site.run(&["run", "--agent", &agent]).exits(0);
    let heard = last_request(&server);
    assert!(
        heard.contains("helper.py:1: shared = 2\\nlib/lib.py:1:") && !heard.contains(CANARY),
        "{heard}"
    );
}

#[test]
fn a_large_repository_is_read_quickly_and_in_measure() {
    let mut calls = vec![("list_files", json!({"path": "src"})), search("needle"), search("hay")];
    calls.extend(vec![read("long.py"); 15]);
    let server = reader(calls);
    let site = with_api(Site::new(), DIALECTS[0], &server);
    for file in 0..10_000 {
        site.write(&format!("src/{}/{file}.py", file / 100), "hay\n");
    }
    site.write("src/z.py", "needle\n").write("long.py", &"pass\n".repeat(10_000));
    site.sh("git add -A; git -c gc.auto=0 commit -qm Many");
    site.start().write("sum.py", &lines(20));
    let began = Instant::now();
    site.stop().lets_go("converged");
    assert!(began.elapsed() < Duration::from_secs(30));
    let heard = last_request(&server);
    for told in [
        "src/7/ (100 below it)",
        "src/z.py:1: needle",
        "narrow the search",
        "of 10000.)",
        "all that you may",
    ] {
        assert!(heard.contains(told), "{told}");
    }
    assert!(heard.len() < 280_000, "{}", heard.len());
}

crate::real! {
    another_local_caller_reads_nothing: the_tools_answer_only_their_own_cli();
    claude_code_finds_a_broken_caller: a_cli_finds_a_broken_caller(CLAUDE, ["ANTHROPIC_BASE_URL", "ANTHROPIC_API_KEY"]);
    codex_finds_a_broken_caller: a_cli_finds_a_broken_caller(CODEX, ["OPENAI_BASE_URL", "OPENAI_API_KEY"]);
    gemini_cli_finds_a_broken_caller: a_cli_finds_a_broken_caller(GEMINI, ["GOOGLE_GEMINI_BASE_URL", "GEMINI_API_KEY"]);
    pi_finds_a_broken_caller: a_cli_finds_a_broken_caller(PI, ["UNUSED_URL", "UNUSED_KEY"]);
    claude_code_runs_out_of_turns: a_cli_runs_out_of_turns(CLAUDE);
    codex_runs_out_of_turns: a_cli_runs_out_of_turns(CODEX);
    gemini_cli_runs_out_of_turns: a_cli_runs_out_of_turns(GEMINI);
    pi_runs_out_of_turns: a_cli_runs_out_of_turns(PI);
}
