//! A dummy credential in each place that can hold one is found in no file and no output.

use serde_json::json;

use crate::support::server::{Response, Server};
use crate::support::{Scratch, chat};

/// Every dummy holds this, whatever encoding is put on the rest of it.
const PLANTED: &str = "Pl4nted";
const ORDINARY: &str = "The token bucket's key is basic: password resets take 2000 ms";

/// All that pi-eval prints and writes when `it` is used in every way.
fn everything(scratch: &Scratch) -> String {
    let before = scratch.files("");
    scratch.recorded("other", &["11"]);
    let mut all = String::new();
    let formats = ["text", "json", "markdown", "junit", "html", "csv", "github"];
    let lines =
        ["run it --reps 1 --record tape", "preflight it other", "show", "show it", "show it t0"];
    let plain = lines.iter().flat_map(|line| [line.to_string(), format!("{line} --format json")]);
    for line in plain.chain(formats.map(|format| format!("compare it other --format {format}"))) {
        let ran = scratch.run(&line);
        all += &(ran.stdout + &ran.stderr);
    }
    let written = scratch.files("").into_iter().filter(|file| !before.contains(file));
    all + &written.map(|file| std::fs::read_to_string(file).unwrap()).collect::<String>()
}

#[track_caller]
fn assert_hidden(scratch: &Scratch) -> String {
    let all = everything(scratch);
    let leak = all.lines().find(|line| line.contains(PLANTED));
    assert_eq!(
        leak.map(|line| &line[..line.len().min(600)]),
        None,
        "{}",
        scratch.read("pi-eval.toml")
    );
    assert!(all.contains("[redacted") || all.contains("holds a"), "{all}");
    all
}

fn with_command(words: serde_json::Value) -> Scratch {
    let scratch = Scratch::with_sums(2);
    // It repeats its arguments, in a reply to one task and in an error on the other.
    scratch.write(
        "app.sh",
        "if grep -q '1000 +'; then echo \"$@\" $DB_PASS; else echo \"$@\" $DB_PASS >&2; exit 1; fi",
    );
    scratch.config("it", &format!("backend = 'command'\ncommand = {words}"));
    scratch
}

#[test]
fn in_a_command() {
    for words in [
        json!(["sh", "app.sh", "-H", "Authorization: Bearer Pl4nted-bearer"]),
        json!(["sh", "app.sh", "-H", "Cookie: session=Pl4nted-cookie"]),
        json!(["sh", "-c", "sh app.sh -H 'x-api-key: Pl4nted-header' -u me:Pl4nted"]),
        json!(["env", "DB_PASS=Pl4nted", "sh", "app.sh"]),
        json!(["sh", "app.sh", "postgres://me:Pl4nted!@db/main"]),
        json!(["sh", "app.sh", "--token", "Pl4nted-flag", "--password=Pl4nted-pass"]),
        json!(["sh", "app.sh", "https://host/run?code=Pl4nted%3D%3D&page=2"]),
        json!(["sh", "app.sh", "{\"client_secret\": \"Pl4nted secret\"}"]),
        json!(["sh", "app.sh", "ghp_Pl4nted0123456789abcdefghijklmnopqrs"]),
    ] {
        assert_hidden(&with_command(words));
    }
}

#[test]
fn in_the_environment() {
    for (name, value) in [
        ("GH_PAT", "Pl4nted-pat"),
        ("DB_PASS", "Pl4nted"),
        ("apiKey", "Pl4nted-camel"),
        ("DATABASE_URL", "postgres://me:Pl4nted%21@db/main"),
        ("SLACK_WEBHOOK_URL", "https://hooks.example.com/Pl4nted"),
        ("CONNECTION", "Server=db;Password=Pl4nted;"),
    ] {
        let scratch =
            with_command(json!(["sh", "-c", format!("sh app.sh \"$(printenv {name})\"")]));
        assert_hidden(&scratch.env(name, value));
    }
}

#[test]
fn in_the_programs_own_files() {
    let scratch = with_command(json!(["sh", "-c", ". ./.env; sh app.sh $SERVICE_KEY"]));
    assert_hidden(scratch.write(".env", "export SERVICE_KEY=\"Pl4nted-dotenv\" # staging\n"));
    let scratch = with_command(json!(["sh", "main.sh"]));
    assert_hidden(scratch.write("main.sh", "API_KEY='Pl4nted-source'\nsh app.sh $API_KEY"));
}

/// It quotes the request back: percent-encoded in an error on one task, and as it is on the other.
fn echo() -> Server {
    Server::start(|request| {
        let said = format!("{} {:?} {}", request.path, request.headers, request.text);
        let said =
            said.split_whitespace().filter(|it| it.contains(PLANTED)).collect::<Vec<_>>().join(" ");
        match request.sum() {
            Some((1, _)) => chat::error(400, "bad", &said.replace('/', "%2F").replace('+', "%2B")),
            _ if request.path.starts_with("/ask") => Response::json(200, json!({"answer": said})),
            _ => chat::Chat { text: said + " ok", ..chat::Chat::right(request) }.stream(),
        }
    })
}

#[test]
fn in_a_request_that_the_server_quotes() {
    let (server, key) = (echo(), "Pl4nted/key+1");
    let app = |url: &str, more: &str| {
        format!(
            "backend = 'http'\nurl = '{}/ask{url}'\nreply = 'answer'\nrequest.q = '{{prompt}}'\n{more}",
            server.url
        )
    };
    let api = |url: &str, more: &str| {
        format!("backend = 'openai'\nmodel = 'm'\nbase_url = '{}/v1{url}'\n{more}", server.url)
    };
    for config in [
        api("", "api_key_env = 'ACME'"),
        api("", "headers = { api-key = '${ACME}' }"),
        api("", "headers = { api-key = 'Pl4nted-literal' }"),
        api("", "extra_body.extra_headers.Authorization = 'Bearer Pl4nted-body'"),
        api("?sig=Pl4nted-signed", ""),
        app("?code=Pl4nted-code", ""),
        app("", "headers = { Authorization = 'Token ${ACME}' }"),
        app("", "headers = { X-Tenant = 'sk-Pl4nted0123456789abcdefgh' }"),
        app("", "request.auth.password = 'Pl4nted'"),
    ] {
        assert_hidden(Scratch::with_sums(2).env("ACME", key).config("it", &config));
    }
}

#[test]
fn in_a_config_that_cannot_be_read_or_in_an_argument() {
    let scratch = Scratch::with_sums(2).env("MY_TOKEN", "Pl4nted-argument");
    scratch.config("it", "backend = 'http'\nheaders = 'Authorization: Bearer Pl4nted-0123456789'");
    assert_hidden(&scratch);
    assert!(
        !scratch.run("run --api-key=Pl4nted-argument Pl4nted-argument").stderr.contains(PLANTED)
    );
}

#[test]
fn ordinary_text_and_arguments_stay_whole() {
    let words = json!([
        "sh",
        "app.sh",
        ORDINARY,
        "--max-tokens",
        "1000000",
        "--sort-key",
        "customer_name_2"
    ]);
    let scratch =
        with_command(words).env("OPENAI_API_KEY", "basic").env("TOKENIZER", "token bucket");
    let all = everything(&scratch);
    assert!(all.contains(&format!("{ORDINARY} --max-tokens 1000000 --sort-key customer_name_2")));
    assert!(!all.contains("[redacted"));
}
