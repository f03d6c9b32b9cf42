//! How many calls are in flight. The runner's own tests simulate many more servers.

use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Condvar, Mutex};
use std::thread::sleep;
use std::time::{Duration, Instant};

use crate::support::Scratch;
use crate::support::chat;
use crate::support::server::{Request, Response, Server};

/// Serves by `script`, which is told the calls in flight. The counter holds their peak.
fn counting(
    script: impl Fn(&Request, usize) -> Response + Send + Sync + 'static,
) -> (Server, Arc<AtomicUsize>) {
    let (busy, peak) = (AtomicUsize::new(0), Arc::new(AtomicUsize::new(0)));
    let highest = peak.clone();
    let server = Server::start(move |request| {
        let in_flight = busy.fetch_add(1, SeqCst) + 1;
        highest.fetch_max(in_flight, SeqCst);
        let response = match request.method.as_str() {
            "POST" => script(request, in_flight),
            _ => chat::error(404, "not_found", "no such route"),
        };
        busy.fetch_sub(1, SeqCst);
        response
    });
    (server, peak)
}

fn slow(request: &Request, milliseconds: u64) -> Response {
    sleep(Duration::from_millis(milliseconds));
    chat::behave(request)
}

#[test]
fn a_number_is_a_limit_over_all_sides() {
    let (server, peak) = counting(|request, _| slow(request, 20));
    let scratch = Scratch::with_sums(20);
    scratch.chat_config("a", &server.url, "good", "").chat_config("b", &server.url, "weak", "");
    scratch.run("compare --reps 1 --concurrency 3").exits(0);
    assert!((2..=3).contains(&peak.load(SeqCst)));
    scratch.run("compare --concurrency 0").exits(2).says("auto, or a number");
}

#[test]
fn a_model_api_gets_more_calls_and_the_users_own_service_does_not() {
    let (server, peak) = counting(|request, _| slow(request, 300));
    let scratch = Scratch::with_sums(150);
    scratch.chat_config("api", &server.url, "good", "").run("run api --reps 1").exits(0);
    assert!(peak.load(SeqCst) > 16, "{peak:?}");

    let (server, peak) = counting(|_, _| {
        sleep(Duration::from_millis(30));
        Response::json(200, serde_json::json!({"text": "7"}))
    });
    scratch.config(
        "app",
        &format!(
            "backend = 'http'\nurl = '{}'\nrequest = {{ q = '{{prompt}}' }}\nreply = 'text'",
            server.url
        ),
    );
    scratch.run("run app --reps 1 --concurrency auto").exits(0);
    assert!(peak.load(SeqCst) <= 8, "{peak:?}");
}

#[test]
fn a_limit_on_calls_in_flight_loses_no_reply_and_a_budget_still_holds() {
    let (server, _) = counting(|request, in_flight| match in_flight {
        ..=20 => slow(request, 100),
        _ => chat::error(429, "rate_limit_exceeded", "Slow down").header("retry-after", "0.2"),
    });
    let (scratch, priced) =
        (Scratch::with_sums(300), "max_tokens = 20\nprice = { input = 0, output = 50 }");
    scratch.chat_config("it", &server.url, "good", priced);
    let spent = scratch.json("run it --reps 1 --budget 0.1", 4)["spend"]["usd"].take();
    assert_eq!(spent, "0.1");
    assert_eq!(scratch.json("run it --reps 1", 0)["passed"], 300);
}

#[test]
fn time_in_a_queue_that_we_filled_is_no_timeout() {
    // One slot, taken in the order of arrival.
    let (tickets, serving, moved) = (AtomicUsize::new(0), Mutex::new(0), Condvar::new());
    let (server, _) = counting(move |request, _| {
        let ticket = tickets.fetch_add(1, SeqCst);
        let mut turn = moved.wait_while(serving.lock().unwrap(), |turn| *turn != ticket).unwrap();
        sleep(Duration::from_millis(request.sum().map_or(0, |_| 400)));
        *turn += 1;
        moved.notify_all();
        chat::behave(request)
    });
    let scratch = Scratch::with_sums(8);
    scratch.chat_config("it", &server.url, "good", "timeout = 2\nidle_timeout = 2");
    assert_eq!(scratch.json("run it --reps 1", 0)["passed"], 8);
    assert_eq!(server.task_calls(), 8);
}

#[test]
fn calls_wait_for_a_bucket_that_the_headers_call_empty() {
    let times = Arc::new(Mutex::new(Vec::new()));
    let seen = times.clone();
    let server = chat::serve(move |request| {
        seen.lock().unwrap().push(Instant::now());
        chat::behave(request)
            .header("x-ratelimit-limit-requests", "10")
            .header("x-ratelimit-remaining-requests", "0")
            .header("x-ratelimit-reset-requests", "2s")
    });
    Scratch::with_sums(5)
        .chat_config("it", &server.url, "good", "")
        .run("run it --reps 1")
        .exits(0);
    let times = times.lock().unwrap();
    // Only a lower bound, which a slow machine cannot break.
    assert!(times[5] - times[0] >= Duration::from_millis(800));
}
