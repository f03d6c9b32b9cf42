//! Pictures reach the model, or the run is refused.

use serde_json::{Value, json};

use crate::mock::{APIS, Answer, Api};
use crate::replay::turns;
use crate::support::Scratch;
use crate::support::server::{Request, Response, Server};

const ONCE: &str = "run it --reps 1";
/// Only the first bytes of a picture are read, so these stand for a GIF and for a PNG.
const GIF: [&str; 2] = ["GIF89a", "R0lGODlh"];
const PNG: &str = "iVBORw0KGgo=";

fn task(images: Value) -> String {
    json!({"prompt": "What is 1000 + 2?", "images": images, "grader": "number", "expected": 1002})
        .to_string()
        + "\n"
}

fn pictured(scratch: &Scratch) -> &Scratch {
    let images = json!(["pictures/sum.png", format!("data:image/jpeg;base64,{PNG}")]);
    scratch.write("suite.jsonl", &task(images)).write("pictures/sum.png", GIF[0])
}

fn counting(api: Api, tokens: u64) -> Server {
    api.serve(move |request| {
        let input = 100 + if request.text.contains("image/") { tokens } else { 0 };
        Answer { input, ..api.right(request) }.stream()
    })
}

#[test]
fn each_api_gets_them_in_its_own_form_with_their_true_types() {
    let sent = APIS.map(|api| {
        let server = counting(api, 64);
        let report = pictured(&api.project(&server, 0, "m", "")).json(ONCE, 0);
        assert!(report.to_string().contains("a test picture adds 64 input tokens"));
        format!("{}\n", turns(&server.requests().pop().unwrap()))
    });
    insta::with_settings!({snapshot_path => "../snapshots", prepend_module_to_snapshot => false, omit_expression => true}, {
        insta::assert_snapshot!("images-sent", sent.concat());
    });
}

#[test]
fn a_server_that_drops_or_rejects_them_is_refused_before_any_task() {
    for api in APIS {
        let rejecting = api.serve(move |request| match request.text.contains("image/") {
            true => api.error(500, "server_error", "image input is not supported"),
            false => api.right(request).stream(),
        });
        for (server, found) in
            [(counting(api, 5), "the server drops them"), (rejecting, "is not supported")]
        {
            pictured(&api.project(&server, 0, "m", "")).run(ONCE).exits(3).says(found);
            assert_eq!(server.task_calls(), 0);
        }
    }
}

#[test]
fn their_bytes_are_the_key_and_their_names_are_not() {
    let server = counting(Api::Chat, 64);
    let scratch = Api::Chat.project(&server, 0, "m", "");
    let reused = [("a.gif", "GIF89a"), ("b.gif", "GIF89a"), ("b.gif", "GIF87a")].map(|(name, bytes)| {
        scratch.write(name, bytes).write("suite.jsonl", &task(name.into())).json(ONCE, 0)["config"]["reused"].clone()
    });
    assert_eq!(reused, [0, 1, 0]);
}

#[test]
fn one_that_changes_during_the_run_stops_it() {
    let scratch = Scratch::with_sums(0);
    let file = pictured(&scratch).path("pictures/sum.png");
    let server = Api::Chat.serve(move |request| {
        std::fs::write(&file, "GIF87a").unwrap();
        Api::Chat.right(request).stream()
    });
    scratch
        .config("it", &Api::Chat.config(&server, "m", ""))
        .run(ONCE)
        .exits(2)
        .says("changed during the run");
}

#[test]
fn faults_name_the_picture() {
    let part = json!({"type": "image_url", "image_url": {"url": "a.png"}});
    let in_message =
        json!({"messages": [{"role": "user", "content": [part]}], "grader": "must_comply"});
    let named = [
        json!(["a.png", "b.png"]),
        json!("page.png"),
        json!("https://example.com/a.png"),
        json!("data:image/png;base64,@"),
    ];
    let scratch = Scratch::new();
    scratch
        .write("suite.jsonl", &format!("{}{in_message}", named.map(task).concat()))
        .write("page.png", "<html>");
    scratch.run("validate suite.jsonl").exits(2).matches("image-faults");
}

#[test]
fn a_command_must_read_them() {
    let scratch = Scratch::with_sums(0);
    let app = |text| {
        format!(
            "import json, sys\ncontent = json.load(sys.stdin)['messages'][-1]['content']\nprint(json.dumps({{'text': {text}}}))"
        )
    };
    pictured(&scratch)
        .config("it", "backend = 'command'\nprotocol = 'json'\ncommand = ['python3', 'app.py']");
    scratch.write(
        "app.py",
        &app(format!("'1002' if '{}' in str(content) else 'No picture.'", GIF[1])),
    );
    assert_eq!(scratch.json(ONCE, 0)["passed"], 1);
    scratch
        .write("app.py", &app("'1002'".into()))
        .run(ONCE)
        .exits(3)
        .says("the same reply without them");
    scratch
        .write("app.py", &app("content.upper()".into()))
        .run(ONCE)
        .exits(3)
        .says("have it read pictures");
    scratch
        .config("text", "backend = 'command'\ncommand = ['cat']")
        .run("run text")
        .exits(3)
        .says("takes only text");
}

#[test]
fn a_service_gets_them_where_its_request_has_a_place() {
    let sees = |request: &Request| json!({"a": if request.text.contains(GIF[1]) { "1002" } else { "No picture." }});
    for (request, code) in [
        ("{ q = '{prompt}', pictures = '{images}' }", 0),
        ("{ m = '{messages}', pictures = '{images}' }", 0),
        ("{ m = '{messages}' }", 0),
        ("{ q = '{prompt}', picture = '{image}' }", 3),
        ("{ q = '{prompt}' }", 3),
    ] {
        let (server, scratch) = (
            Server::start(move |request| Response::json(200, sees(request))),
            Scratch::with_sums(0),
        );
        pictured(&scratch).config(
            "it",
            &format!("backend = 'http'\nurl = '{}'\nrequest = {request}\nreply = 'a'", server.url),
        );
        scratch.run(ONCE).exits(code).says(if code == 0 {
            "100"
        } else {
            "`request` has no {images}"
        });
        assert!(server.requests().last().is_none_or(|last| last.text.matches(PNG).count() == 1));
    }
}
