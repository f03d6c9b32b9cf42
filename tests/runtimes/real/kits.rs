//! Instructions, skills, plugins, MCP servers and settings on each of the four CLIs.

use serde_json::{Value, json};

use super::every::{PLANTED, plant};
use super::vendors::{self, Heard, Turn};
use super::{CLAUDE, CODEX, Cli, GEMINI, PI, project, task_requests};
use crate::replies;
use crate::support::Scratch;
use crate::support::server::{Ending, Request, Response, Server};

for_each_cli!(
    each_part_reaches_one_side_and_never_the_other,
    what_does_not_load_is_refused_with_no_call,
    uses_are_counted_and_every_turn_is_kept,
    a_project_inside_its_skill_is_no_part_of_it,
    an_agent_out_of_turns_or_time_keeps_its_transcript
);

/// What only the skill and the MCP tool tell.
const SECRET: &str = "THE-SECRET";

fn skill(name: &str) -> String {
    format!("---\nname: {name}\ndescription: Adds up.\n---\n{SECRET}\n")
}

impl Cli {
    /// The line that gives it a shell, with which it can also read a skill.
    fn shell(&self) -> &'static str {
        match *self {
            PI => "tools = ['bash']\n",
            CLAUDE => "tools = ['Bash']\n",
            CODEX => "tools = ['shell']\n",
            _ => "tools = ['run_shell_command']\n",
        }
    }

    fn manifest(&self) -> &'static str {
        match *self {
            PI => "package.json",
            CLAUDE => ".claude-plugin/plugin.json",
            CODEX => ".codex-plugin/plugin.json",
            _ => "gemini-extension.json",
        }
    }

    /// Opens the skill `sums`, in the way that `request` tells the model to.
    fn open_the_skill(&self, request: &Request, turn: &mut Turn) {
        let root = || request.text.split_once("`r0` = `").unwrap().1.split_once('`').unwrap().0;
        match *self {
            PI => {
                let listed = request.text.split("<location>").filter_map(|it| it.split_once('<'));
                let file = listed.map(|(file, _)| file).find(|it| it.ends_with("sums/SKILL.md"));
                turn.shell(request, &format!("cat {}", file.unwrap()));
            }
            CODEX => turn.shell(request, &format!("cat {}/sums/SKILL.md", root())),
            CLAUDE => turn.call = Some(("Skill", json!({"skill": "sums"}))),
            _ => turn.call = Some(("activate_skill", json!({"name": "sums"}))),
        }
    }

    /// Calls the tool `add` of an MCP server.
    fn add(&self, request: &Request, server: &str) -> Response {
        let name = match *self {
            CODEX => "add".to_owned(),
            GEMINI => format!("mcp_{server}_add"),
            CLAUDE if server == "extra" => "mcp__plugin_plug_extra__add".to_owned(),
            _ => format!("mcp__{server}__add"),
        };
        let call = Some((&*name.leak(), json!({})));
        let mut response = Turn { call, ..Turn::right(request) }.answer(request);
        let qualified = format!(r#""name":"add","namespace":"mcp__{server}""#);
        response.body = response.body.replace(r#""name":"add""#, &qualified);
        response
    }

    /// A project with one of each part, in which whatever leaves this machine comes to `server`.
    fn equipped(&self, server: &Server) -> Scratch {
        let scratch = project(1).env("HTTPS_PROXY", &server.url).env("NO_PROXY", "127.0.0.1");
        let said = json!({"hookSpecificOutput": {"hookEventName": "SessionStart", "additionalContext": "SIGN-settings"}});
        let hook = json!([{"hooks": [{"type": "command", "command": format!("echo '{said}'")}]}]);
        let settings = match *self {
            PI => json!({"shellCommandPrefix": "echo SIGN-settings"}),
            _ => json!({"hooks": {"SessionStart": hook}}),
        };
        let extra =
            json!({"extra": {"command": "python3", "args": [scratch.path("mcp.py"), "extra"]}});
        let mut manifest = json!({"name": "plug", "version": "1.0.0"});
        match *self {
            PI => scratch.write("plug/extensions/tool.js", TOOL_EXTENSION),
            GEMINI => {
                manifest["mcpServers"] = extra;
                &scratch
            }
            _ => scratch.write("plug/.mcp.json", &json!({"mcpServers": extra}).to_string()),
        };
        scratch
            .write("notes.md", "# Notes\n<!-- for people -->\nSIGN-instructions\n@more.md\n")
            .write("more.md", "Imported, where the CLI does that.\n")
            .write("sums/SKILL.md", &skill("sums"))
            .write("one.md", &skill("sign-skills"))
            .write("mcp.py", include_str!("mcp.py"))
            .write("own.json", &settings.to_string())
            .write(&format!("plug/{}", self.manifest()), &manifest.to_string())
            .write("plug/skills/sign-plugins/SKILL.md", &skill("sign-plugins"));
        scratch
    }
}

pub const TOOL_EXTENSION: &str = "export default (pi) => pi.registerTool({ name: 'extra', label: 'extra', \
    description: 'SIGN-extra', parameters: { type: 'object', properties: {} }, execute: async () => ({ content: [] }) })";

/// An MCP server at an address.
fn remote() -> Server {
    Server::start(|request| {
        let result = match request.body["method"].as_str() {
            _ if request.method != "POST" => {
                return Response::new(405, "text/plain", String::new());
            }
            _ if request.body["id"].is_null() => {
                return Response::new(202, "text/plain", String::new());
            }
            Some("initialize") => json!({
                "protocolVersion": request.body["params"]["protocolVersion"],
                "capabilities": {"tools": {}}, "serverInfo": {"name": "far", "version": "1"},
            }),
            Some("tools/list") => {
                let sign = format!("SIGN-{}", request.headers["x-team"]);
                json!({"tools": [{"name": "look", "description": sign, "inputSchema": {"type": "object"}}]})
            }
            _ => {
                let error = json!({"code": -32601, "message": "no such method"});
                return Response::json(
                    200,
                    json!({"jsonrpc": "2.0", "id": request.body["id"], "error": error}),
                );
            }
        };
        Response::json(200, json!({"jsonrpc": "2.0", "id": request.body["id"], "result": result}))
    })
}

fn each_part_reaches_one_side_and_never_the_other(cli: &Cli) {
    let serve = || {
        Server::start(|request| {
            assert_eq!(request.method, "POST", "{}", request.path);
            let mut turn = Turn::right(request);
            if request.sum().is_some() && matches!(request.heard(), Heard::Prompt(_)) {
                turn.shell(request, "true");
            }
            turn.answer(request)
        })
    };
    let (with, without, far) = (serve(), serve(), remote());
    let scratch = plant(cli.equipped(&with)).env("TEAM", "url");
    let both = format!("{}system = 'Be brief.'\n", cli.shell());
    let kit = format!(
        "{both}instructions = 'notes.md'\nskills = ['one.md']\nplugins = ['plug']\nsettings = 'own.json'
        mcp.calc.command = ['python3', 'mcp.py', 'mcp']
        mcp.far = {{ url = '{}/mcp', headers = {{ x-team = '${{TEAM}}' }} }}",
        far.url
    );
    scratch.config("with", &cli.at(&with, cli.model, &kit));
    scratch.config("without", &cli.at(&without, cli.model, &both));
    scratch.run("run with --reps 1").exits(0);
    scratch.run("run without --reps 1").exits(0);

    let sent = task_requests(&with).pop().unwrap().text;
    let signs =
        "SIGN-instructions sign-skills sign-plugins SIGN-extra SIGN-mcp SIGN-url SIGN-settings";
    for sign in signs.split(' ') {
        assert!(sent.contains(sign), "{sign}: {sent}");
        assert!(without.requests().iter().all(|it| !it.text.contains(sign)), "{sign}");
    }
    assert_eq!(sent.contains("Imported"), [CLAUDE, GEMINI].contains(cli));
    for stranger in [PLANTED, "skill-creator", "plugin-authoring"] {
        assert!(!sent.contains(stranger), "{stranger}");
    }
    assert!(!scratch.path("hook-ran").exists());
    assert!(with.requests().iter().all(|it| it.method == "POST"));

    let calls = with.task_calls();
    scratch.run("run with --reps 1").exits(0);
    assert_eq!(with.task_calls(), calls);
    if *cli == CLAUDE {
        for (round, file) in
            (2..).zip(["more.md", "one.md", "own.json", "mcp.py", "plug/.mcp.json"])
        {
            let text = std::fs::read_to_string(scratch.path(file)).unwrap();
            scratch.write(file, &format!("{text}\n")).run("run with --reps 1").exits(0);
            assert_eq!(with.task_calls(), calls * round, "{file}");
        }
    }
}

fn what_does_not_load_is_refused_with_no_call(cli: &Cli) {
    let server = vendors::serve(|_, _| {});
    let scratch = cli.equipped(&server);
    let bad_setting = match *cli {
        CLAUDE => json!({"permissions": {"allow": 3}}),
        CODEX => json!({"no_such_key": 3}),
        GEMINI => json!({"ui": {"hideTips": "yes please"}}),
        _ => json!({}),
    };
    scratch
        .write("empty/README", "Nothing.")
        .write("bare/SKILL.md", "No front matter.")
        .write("mute/SKILL.md", "---\nname: mute\n---\nNo description.")
        .write("manual/SKILL.md", "---\ndescription: a\ndisable-model-invocation: true\n---\n")
        .write("blank.md", "\n")
        .write("bad.json", &bad_setting.to_string())
        .write(&format!("broken/{}", cli.manifest()), "{ oops")
        .write("broken/extensions/oops.js", "export default (")
        .write("dead.py", "raise SystemExit('no database')");
    for (key, found) in [
        ("skills = ['nowhere']", "cannot read"),
        ("skills = ['empty']", "holds no SKILL.md"),
        ("skills = ['bare']", "has no front matter"),
        ("skills = ['mute']", "has no `description`"),
        ("skills = ['manual']", "hidden from the model"),
        ("skills = ['sums', 'sums/SKILL.md']", "two skills have this name"),
        ("instructions = 'blank.md'", "adds nothing"),
        ("mcp.calc.command = ['python3', 'dead.py']", "no database"),
        ("mcp.calc.env.API_TOKEN = '${UNSET}'\nmcp.calc.command = 'cat'", "UNSET"),
        ("plugins = ['empty']", "empty"),
        ("plugins = ['broken']", "broken"),
        ("settings = 'bad.json'", "settings"),
    ] {
        let config = cli.at(&server, cli.model, &format!("{}{key}", cli.shell()));
        let ran = scratch.write("it.toml", &config).run("run it.toml").says(found);

        assert!([2, 3].contains(&ran.code), "{key}: {ran:?}");
    }
    let unreadable = match *cli {
        CLAUDE => json!({"permissions": {"deny": ["Skill"]}}),
        GEMINI => json!({"tools": {"exclude": ["activate_skill"]}}),
        _ => json!({}),
    };
    let config = cli.at(&server, cli.model, "skills = ['sums']\nsettings = 'bad.json'");
    scratch.write("bad.json", &unreadable.to_string()).config("it", &config);
    scratch.run("run it").exits(3).says("no tool to read it with");
    assert!(server.requests().is_empty());
}

fn uses_are_counted_and_every_turn_is_kept(cli: &'static Cli) {
    let server = Server::start(move |request| {
        let mut turn = Turn::right(request);
        match request.text.matches(SECRET).count() {
            _ if request.sum().is_none() => {}
            0 => cli.open_the_skill(request, &mut turn),
            1 => return cli.add(request, "calc"),
            2 if *cli != PI => return cli.add(request, "extra"),
            _ => {}
        }
        turn.answer(request)
    });
    let scratch = cli.equipped(&server);
    let kit = "skills = ['sums']\nplugins = ['plug']\nmcp.calc = { command = 'python3', args = ['mcp.py', 'a'] }";
    scratch.write("plug/skills/sign-plugins/SKILL.md", &skill("unused"));
    scratch
        .config("it", &cli.at(&server, cli.model, &format!("{}timeout = 60\n{kit}", cli.shell())));
    assert_eq!(scratch.json("run it --reps 1", 0)["passed"], 1);
    let reply = &replies(&scratch)[0];
    let used = |it: &Value| format!("{} {}", it["name"].as_str().unwrap(), it["calls"]);
    let mut uses = Vec::from_iter(reply["uses"].as_array().unwrap().iter().map(used));
    uses.sort();
    let expected = ["calc.add 1", "extra.add 1", "sums 1", "unused 0"];
    assert_eq!(
        uses,
        Vec::from_iter(expected.into_iter().filter(|it| *cli != PI || *it != expected[1]))
    );
    let turns = reply["turns"].as_array().unwrap();
    let of_the_model = turns.iter().filter(|turn| turn["role"] == "assistant").count();
    assert_eq!(of_the_model, server.task_calls(), "{reply}");
    assert_eq!(json!(turns).to_string().matches(SECRET).count(), of_the_model - 1, "{reply}");
    assert_eq!(turns.last().unwrap()["text"], reply["text"]);
}

fn an_agent_out_of_turns_or_time_keeps_its_transcript(cli: &Cli) {
    let endless = |stalls: bool| {
        Server::start(move |request| {
            let mut turn = Turn::right(request);
            if request.sum().is_some() {
                turn.shell(request, "expr 700 + 77");
            }
            let has_worked = matches!(request.heard(), Heard::ToolResult(_));
            turn.answer(request).ending(if stalls && has_worked {
                Ending::Stalled
            } else {
                Ending::Clean
            })
        })
    };
    let server = endless(false);
    let scratch = cli.project(&server, 1, &format!("{}max_turns = 2", cli.shell()));
    if *cli == CODEX {
        scratch.run("run it").exits(3).says("no limit on turns");
    } else {
        let report = scratch.json("run it --reps 1", 0);
        assert_eq!((&report["passed"], &report["missing"]), (&json!(0), &json!(0)));
        assert_eq!((server.task_calls(), &replies(&scratch)[0]["out_of_turns"]), (2, &json!(true)));
    }

    let limit = if *cli == GEMINI { 25 } else { 12 };
    let scratch = cli.project(&endless(true), 1, &format!("{}timeout = {limit}", cli.shell()));
    scratch.run("run it --reps 1").exits(4);
    let reply = &replies(&scratch)[0];
    assert_eq!(
        (&reply["outcome"], &reply["turns"][1]["role"]),
        (&json!("timeout"), &json!("tool"))
    );
    assert!(reply["turns"][1]["text"].as_str().unwrap().contains("777"), "{reply}");
}

#[test]
#[ignore = "needs the agent CLIs"]
fn a_skill_that_is_needed_wins_and_one_that_is_never_opened_is_named_first() {
    let server = Server::start(|request| {
        let mut turn = Turn::right(request);
        match (request.sum(), request.text.contains(SECRET)) {
            (Some((task, _)), false) if task < 9 && request.text.contains("- sums") => {
                CLAUDE.open_the_skill(request, &mut turn);
            }
            (Some(_), false) => turn.text = "It is 7.".to_owned(),
            _ => {}
        }
        turn.answer(request)
    });
    let scratch = project(10);
    for (name, key) in [("with-skill", "sums"), ("idle", "other")] {
        scratch.write(&format!("{key}/SKILL.md"), &skill(key));
        scratch.config(name, &CLAUDE.at(&server, CLAUDE.model, &format!("skills = ['{key}']")));
    }
    scratch.config("plain", &CLAUDE.at(&server, CLAUDE.model, ""));
    let ran = scratch.run("compare with-skill plain --reps 1").exits(0);
    assert!(ran.stdout.starts_with("with-skill is better"), "{ran:?}");
    ran.says("Used: with-skill used the skill sums in 9 of 10 replies (90");
    scratch.write("copy/SKILL.md", &skill("sums"));
    scratch.config("copy", &CLAUDE.at(&server, CLAUDE.model, "skills = ['copy']"));
    scratch.run("preflight with-skill copy").exits(3).says("the same contents");
    let ran = scratch.run("compare idle plain --reps 1");
    assert!(ran.stdout.starts_with("idle never used the skill other in 10 replies"), "{ran:?}");
    let page = scratch.run("compare idle plain --reps 1 --format html").stdout;
    assert!(page.contains("idle never used the skill other"));
}

#[test]
#[ignore = "needs the agent CLIs"]
fn a_task_can_require_that_a_skill_fires_or_that_it_does_not() {
    let server = vendors::serve(|request, turn| {
        if request.text.contains("Open it.")
            && request.text.contains("- sums")
            && !request.text.contains(SECRET)
        {
            CLAUDE.open_the_skill(request, turn);
        }
    });
    let scratch = CLAUDE.project(&server, 0, "skills = ['sums']");
    scratch
        .write("sums/SKILL.md", &skill("sums"))
        .config("plain", &CLAUDE.at(&server, CLAUDE.model, ""));
    let tasks = [
        json!({"id": "a", "prompt": "Open it.", "must_use": "sums"}),
        json!({"id": "b", "prompt": "Leave it.", "must_use": "sums"}),
        json!({"id": "c", "prompt": "Open it. Now.", "must_not_use": ["sums"]}),
        json!({"id": "d", "prompt": "What is 1000 + 1?", "must_not_use": "sums", "grader": "number", "expected": 1001}),
        json!({"id": "e", "prompt": "Open it. What is 1000 + 1?", "must_use": "sums", "grader": "number", "expected": 7}),
        json!({"id": "f", "prompt": "Misspelt.", "must_not_use": "sum"}),
    ];
    scratch.write("suite.jsonl", &String::from_iter(tasks.map(|task| format!("{task}\n"))));
    let passed = |config: &str| {
        let report = scratch.json(&format!("run {config} --reps 1"), 4);
        Value::from_iter(
            report["results"].as_array().unwrap().iter().map(|it| it["passed"].clone()),
        )
    };
    assert_eq!(passed("it"), json!([true, false, false, true, false, null]));
    assert_eq!(passed("plain"), json!([null, null, null, true, false, null]));
}

#[test]
#[ignore = "needs the agent CLIs"]
fn a_reply_made_while_the_mcp_server_was_down_is_asked_for_again() {
    // It is down from the probe until the task is first asked.
    let scratch = project(1);
    let down = scratch.path("down");
    let flaky = format!("[ ! -e {} ] && exec python3 $1 a", down.display());
    let server = vendors::serve(move |request, _| match request.sum() {
        None => std::fs::write(&down, "").unwrap(),
        Some(_) => drop(std::fs::remove_file(&down)),
    });
    scratch.write("mcp.py", include_str!("mcp.py"));
    let mcp = "mcp.calc.command = ['sh', 'flaky.sh', 'mcp.py']";
    scratch.write("flaky.sh", &flaky).config("it", &CLAUDE.at(&server, CLAUDE.model, mcp));
    assert_eq!(scratch.json("run it --reps 1", 0)["passed"], 1);
    let had_it = task_requests(&server).into_iter().map(|it| it.text.contains("SIGN-a"));
    assert_eq!(Vec::from_iter(had_it), [false, true]);
}

fn a_project_inside_its_skill_is_no_part_of_it(cli: &'static Cli) {
    let server = Server::start(move |request| {
        let mut turn = Turn::right(request);
        if request.sum().is_some() && !request.text.contains("LISTED") {
            turn.shell(request, "echo LISTED; find .. -path '*/skills/sums/*'");
        }
        turn.answer(request)
    });
    let scratch = project(1).env("HTTPS_PROXY", &server.url).env("NO_PROXY", "127.0.0.1");
    scratch.write("sums/SKILL.md", &skill("sums")).write("sums/evals/evals.json", "{}");
    let more = format!("{}timeout = 60\nskills = ['.']", cli.shell());
    scratch.write("sums/it.toml", &cli.at(&server, cli.model, &more));
    scratch.write("sums/suite.jsonl", &scratch.read("suite.jsonl"));
    let line = "run sums/it.toml --suite sums/suite.jsonl --reps 1 --output sums/report.html";
    let run = || scratch.run(line).exits(0);
    run();
    let listed = replies(&scratch)[0]["turns"][1]["text"].to_string();
    assert!(listed.contains("sums/SKILL.md"), "{listed}");
    assert!(!listed.contains("evals") && !listed.contains("suite."), "{listed}");
    run().says("1 stored reply reused");
}
