//! A key goes to the server that the config names, and nowhere else.

use serde_json::json;

use crate::mock::{APIS, Answer, Api};
use crate::support::Scratch;
use crate::support::server::{Request, Response, Server};

const KEY: &str = "dummy-planted-0123456789abcdef";
const NAMED: &str = "api_key_env = 'MINE'";

fn has_key(request: &Request) -> bool {
    format!("{request:?}").contains(KEY)
}

#[track_caller]
fn assert_hidden(scratch: &Scratch, line: &str) {
    for format in ["text", "json"] {
        let ran = scratch.run(&format!("{line} --format {format}"));
        let seen = format!("{}{}{}", ran.stdout, ran.stderr, scratch.store_text());
        assert!(!seen.contains(KEY), "{seen}");
    }
}

#[test]
fn a_key_that_the_server_repeats_is_in_no_store_report_or_error() {
    let said = format!("you sent {KEY}.");
    for (api, header) in
        APIS.into_iter().zip(["authorization", "authorization", "x-api-key", "x-goog-api-key"])
    {
        let words = said.clone();
        let server = api.serve(move |request| match request.sum().map(|(task, _)| task) {
            Some(0) => Answer { text: words.clone(), ..api.right(request) }.stream(),
            Some(1) => api.error(400, "invalid_request_error", &words),
            Some(2) => Answer { stop: KEY, ..api.right(request) }.stream(),
            Some(3) => {
                Answer { call: Some((KEY, json!({KEY: KEY}))), ..api.right(request) }.stream()
            }
            _ => api.right(request).stream(),
        });
        let scratch = api.project(&server, 4, "m", NAMED).env("MINE", KEY);
        assert_hidden(&scratch, "run it --reps 1");
        assert!(scratch.store_text().contains("you sent [redacted]."));
        let last = server.requests().pop().unwrap();
        assert!(last.headers[header].ends_with(KEY) && !last.path.contains(KEY));

        let words = said.clone();
        let rejecting = api.serve(move |_| api.error(401, "authentication_error", &words));
        assert_hidden(&api.project(&rejecting, 1, "m", NAMED).env("MINE", KEY), "run it");
        let naming = api.serve(move |r| Answer { model: KEY.into(), ..api.right(r) }.stream());
        assert_hidden(&api.project(&naming, 1, "m", NAMED).env("MINE", KEY), "run it");
    }
}

#[test]
fn a_redirect_is_not_followed() {
    for api in APIS {
        let elsewhere = api.honest();
        let target = elsewhere.url.clone();
        let server = Server::start(move |request| {
            Response::json(307, json!({})).header("location", &format!("{target}{}", request.path))
        });
        let scratch = api.project(&server, 1, "m", NAMED).env("MINE", KEY);
        scratch.run("run it").exits(2).says("a redirect");
        assert!(elsewhere.requests().is_empty());
    }
}

#[test]
fn a_vendors_usual_key_never_goes_to_another_address() {
    let names = ["OPENAI", "ANTHROPIC", "GEMINI", "GOOGLE", "OPENROUTER", "DEEPSEEK"];
    let profiles = APIS.map(|api| (api, api.vendor()));
    for (api, vendor) in
        profiles.into_iter().chain([(Api::Chat, "openrouter"), (Api::Chat, "deepseek")])
    {
        let server = api.honest();
        for more in [String::new(), format!("provider = '{vendor}'")] {
            let plant = |scratch: Scratch, name| scratch.env(&format!("{name}_API_KEY"), KEY);
            names
                .into_iter()
                .fold(api.project(&server, 1, "m", &more), plant)
                .run("run it")
                .exits(0);
        }
        assert!(!server.requests().iter().any(has_key), "{api:?}");
    }
}

#[test]
fn a_key_that_cannot_be_sent_is_not_printed() {
    for api in APIS {
        let scratch = api.project(&api.honest(), 1, "m", NAMED).env("MINE", &format!("{KEY}\nx"));
        assert_hidden(&scratch, "run it");
        scratch.run("run it").exits(2);
    }
}
