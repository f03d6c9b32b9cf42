//! Failures that pass, and failures that do not.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::mock::{APIS, Answer, Api, outcomes};
use crate::support::server::{Ending, Request, Response, Server};

/// Wrong on every seventh task, so that a reply under another task's name would show.
fn answer(api: Api, request: &Request) -> Answer {
    match request.sum() {
        Some((task, _)) if task % 7 == 0 => Answer { text: "7".into(), ..api.right(request) },
        _ => api.right(request),
    }
}

/// Fails a fifth of all requests, chosen by task and attempt so that their order does not matter.
fn flaky(api: Api) -> Server {
    let attempts = Mutex::new(HashMap::<_, u32>::new());
    api.serve(move |request| {
        let mut hasher = DefaultHasher::new();
        let mut attempts = attempts.lock().unwrap();
        let attempt = attempts.entry(request.sum()).and_modify(|count| *count += 1).or_default();
        (request.sum(), attempt).hash(&mut hasher);
        let (answer, draw) = (answer(api, request), hasher.finish() % 35);
        let begun = || answer.events().into_iter().take(1);
        match draw {
            0 => api.error(429, "rate_limit_error", "Slow down").header("retry-after", "0"),
            1 => api.error(500, "api_error", "Broken"),
            2 => answer.stream().ending(Ending::Dropped),
            3 => answer.stream().ending(Ending::Stalled),
            4 => answer.stream().ending(Ending::Cut),
            5 => Response::events(begun()),
            6 => {
                let mut error = api.error_body(503, "overloaded_error", "Busy");
                error["type"] = "error".into();
                Response::events(begun().chain([error.to_string()]))
            }
            _ => answer.stream(),
        }
    })
}

fn same_grades_with_faults(api: Api, tasks: usize) {
    let grades = |server: &Server| {
        let scratch = api.project(server, tasks, "m", "idle_timeout = 1");
        let results = scratch.json("run it --reps 1 --concurrency 64", 0)["results"].take();
        let calls = server.task_calls();
        scratch.run("run it --reps 1").exits(0);
        assert_eq!(server.task_calls(), calls);
        let grade = |result: &Value| ["id", "passed", "extracted"].map(|key| result[key].clone());
        Vec::from_iter(results.as_array().unwrap().iter().map(grade))
    };
    let (steady, flaky) = (api.serve(move |request| answer(api, request).stream()), flaky(api));
    assert_eq!(grades(&flaky), grades(&steady), "{api:?}");
    assert!(flaky.task_calls() > tasks + tasks / 8);
}

fn on_every_api(test: impl Fn(Api) + Sync) {
    let test = &test;
    std::thread::scope(|scope| {
        for api in APIS {
            scope.spawn(move || test(api));
        }
    });
}

#[test]
fn a_fifth_of_requests_failing_changes_no_grade() {
    on_every_api(|api| same_grades_with_faults(api, 150));
}

#[test]
#[ignore = "needs a few minutes"]
fn a_fifth_of_requests_failing_changes_no_grade_in_ten_thousand() {
    on_every_api(|api| same_grades_with_faults(api, 10_000));
}

#[test]
fn a_stream_that_lacks_only_its_closing_signal_is_asked_again() {
    for api in APIS {
        let first = Mutex::new(true);
        let server = api.serve(move |request| {
            let mut events = api.right(request).events();
            if request.sum().is_some() && std::mem::take(&mut *first.lock().unwrap()) {
                events.truncate(events.len() - if api == Api::Chat { 2 } else { 1 });
            }
            Response::events(events)
        });
        api.project(&server, 1, "m", "").run("run it --reps 1").exits(0);
        assert_eq!(server.task_calls(), 2, "{api:?}");
    }
}

#[test]
fn a_bad_key_or_a_spent_quota_stops_the_run_at_once() {
    let gemini =
        |code, detail| json!([{"error": {"code": code, "message": "No", "details": [detail]}}]);
    let limit = json!({"type": "rate_limit_error", "details": {"error_code": "enforced_spend_limit_reached"}});
    let daily = json!({"violations": [{"quotaId": "GenerateRequestsPerDayPerProject"}]});
    let no_credit = "Your credit balance is too low to access the API";
    for (api, response, code) in [
        (Api::Chat, Api::Chat.error(401, "invalid_api_key", "No"), 2),
        (Api::Anthropic, Api::Anthropic.error(401, "authentication_error", "No"), 2),
        (Api::Gemini, Response::json(400, gemini(400, json!({"reason": "API_KEY_INVALID"}))), 2),
        (Api::Chat, Api::Chat.error(402, "", "No"), 4),
        (Api::Responses, Api::Responses.error(429, "insufficient_quota", "No"), 4),
        (
            Api::Responses,
            Response::events([json!({"type": "error", "code": "insufficient_quota"})]),
            4,
        ),
        (Api::Anthropic, Response::json(429, json!({"error": limit})), 4),
        (Api::Anthropic, Api::Anthropic.error(400, "invalid_request_error", no_credit), 4),
        (Api::Gemini, Response::json(429, gemini(429, daily)), 4),
        (Api::Chat, Api::Chat.error(429, "slow_down", "No").header("retry-after", "3600"), 4),
    ] {
        let server = api.serve(move |request| match request.sum() {
            Some(_) => response.clone(),
            None => api.right(request).stream(),
        });
        api.project(&server, 50, "m", "").run("run it --concurrency 1").exits(code).says("remedy");
        assert!(server.task_calls() <= 2, "{api:?} made {} calls", server.task_calls());
    }
}

#[test]
fn one_forbidden_prompt_is_an_error_and_a_forbidden_key_stops_the_run() {
    let forbidding = |tasks: std::ops::Range<usize>| {
        Api::Chat.serve(move |request| match request.sum() {
            Some((task, _)) if tasks.contains(&task) => Api::Chat.error(403, "forbidden", "No"),
            _ => Api::Chat.right(request).stream(),
        })
    };
    let report = Api::Chat.project(&forbidding(1..2), 3, "m", "").json("run it --reps 1", 4);
    assert_eq!(outcomes(&report), ["answered", "error", "answered"]);
    let server = forbidding(0..100);
    Api::Chat.project(&server, 100, "m", "").run("run it --concurrency 1").exits(2);
    assert!(server.task_calls() < 12);
}

#[test]
fn no_call_comes_during_a_wait_that_the_server_asked_for() {
    let delay = json!({"error": {"code": 429, "details": [{"retryDelay": "0.6s"}]}});
    let limited = Api::Chat.error(429, "rate_limit_error", "Slow down");
    for (api, refusal) in [
        (Api::Chat, limited.clone().header("retry-after-ms", "600")),
        (Api::Anthropic, limited.header("retry-after", "0.6")),
        (Api::Gemini, Response::json(429, delay)),
    ] {
        let times = Arc::new(Mutex::new(Vec::new()));
        let seen = times.clone();
        let server = api.serve(move |request| {
            let mut seen = seen.lock().unwrap();
            seen.extend(request.sum().map(|_| Instant::now()));
            if seen.len() == 1 { refusal.clone() } else { api.right(request).stream() }
        });
        api.project(&server, 3, "m", "").run("run it --reps 1 --concurrency 1").exits(0);
        let times = times.lock().unwrap();
        // Only a lower bound, which a slow machine cannot break.
        assert!(times[1] - times[0] >= Duration::from_millis(600), "{api:?}");
    }
}
