//! Prices, dry runs and budgets.

use rust_decimal::Decimal;
use serde_json::{Value, json};

use crate::mock::{APIS, Answer, Api, stored};
use crate::support::Scratch;
use crate::support::server::Response;

const PRICE: &str = "price = { input = '1', output = '10', cache_read = '0.1' }";

pub fn usd(value: &Value) -> Decimal {
    value.as_str().unwrap().parse().unwrap()
}

fn first_cost(api: Api, model: &str, tier: Option<&'static str>, more: &str) -> Value {
    let server =
        api.serve(move |request| Answer { reasoning: 80, tier, ..api.right(request) }.stream());
    let scratch = api.project(&server, 1, model, more);
    scratch.run("run it --reps 1").exits(0);
    stored(&scratch)[0]["cost_usd"].take()
}

#[test]
fn each_api_costs_the_same_at_the_same_price() {
    for api in APIS {
        assert_eq!(first_cost(api, "m", None, PRICE), "0.001064", "{api:?}");
    }
}

#[test]
fn list_prices_apply_at_a_vendor_and_nowhere_else() {
    let (sol, vendor) = ("gpt-6.2-sol", "provider = 'openai'");
    let any_tier = "provider = 'openai'\nservice_tier = 'auto'";
    assert_eq!(first_cost(Api::Chat, sol, Some("default"), vendor), "0.001124");
    assert_eq!(first_cost(Api::Responses, sol, Some("priority"), any_tier), "0.002248");
    assert_eq!(
        first_cost(Api::Anthropic, "claude-opus-5-5", None, "provider = 'anthropic'"),
        "0.002248"
    );
    assert_eq!(first_cost(Api::Chat, sol, None, &format!("{vendor}\n{PRICE}")), "0.001064");
    assert_eq!(first_cost(Api::Chat, sol, Some("scale"), any_tier), Value::Null);
    assert_eq!(first_cost(Api::Chat, "gpt-unheard-of", None, vendor), Value::Null);
    assert_eq!(first_cost(Api::Chat, sol, None, ""), Value::Null);
}

#[test]
fn a_dry_run_prices_a_vendor_with_no_key_and_no_call() {
    let scratch = Scratch::with_sums(10);
    let preview = |flags| {
        let line = format!("run anthropic/claude-opus-5-5:high --dry-run {flags}");
        scratch.json(&line, 0)["sides"][0].take()
    };
    let (plain, batch) = (preview(""), preview("--batch"));
    assert_eq!(plain["calls"], 30);
    // Five tokens a prompt at $4 a million, and 32,000 of output at $20.
    assert_eq!(plain["input_usd"], "0.0006");
    assert!(usd(&plain["worst_case_usd"]) > "19.2".parse().unwrap());
    assert_eq!(usd(&batch["worst_case_usd"]) * Decimal::TWO, usd(&plain["worst_case_usd"]));
}

#[test]
fn a_budget_is_never_passed_and_the_next_run_goes_on() {
    for api in APIS {
        let server = api.honest();
        let scratch = api.project(&server, 40, "m", &format!("max_tokens = 100\n{PRICE}"));
        let report = scratch.json("run it --reps 1 --budget 0.005", 4);
        let calls = server.requests().iter().filter(|request| api.is_call(request)).count();
        let spent = Decimal::from(calls) * Decimal::new(264, 6);
        assert_eq!(usd(&report["spend"]["usd"]), spent);
        assert!(calls > 10 && spent <= Decimal::new(5, 3), "{api:?}: {calls}");
        scratch.run("run it --reps 1 --budget 1").exits(0);
        assert_eq!(server.task_calls(), 40);
    }
}

#[test]
fn a_reply_with_no_counts_is_charged_its_worst_case() {
    let server = Api::Chat.serve(|request| {
        let mut events = Api::Chat.right(request).events();
        events.retain(|event| !event.contains("usage"));
        Response::events(events)
    });
    let scratch = Api::Chat.project(&server, 40, "m", &format!("max_tokens = 100\n{PRICE}"));
    scratch.run("run it --budget 0.005").exits(4).says("budget");
    assert_eq!(server.task_calls(), 3);
}

#[test]
fn a_budget_that_cannot_be_kept_is_refused_with_no_call() {
    let server = Api::Gemini.honest();
    for (more, lack) in [("max_tokens = 9", "no known price"), (PRICE, "no output cap")] {
        Api::Gemini.project(&server, 1, "m", more).run("run it --budget 1").exits(2).says(lack);
    }
    assert!(server.requests().is_empty());
}

#[test]
fn cache_writes_and_reasoning_are_each_billed_once() {
    let writes =
        json!({"cache_write_tokens": 30, "cache_write_tokens_details": {"ttl_12h_tokens": 10}});
    let price = "price = { input = 1, output = 10, cache_write = 100, cache_write_long = 1000 }";
    for (api, usage, cost) in [
        (
            Api::Responses,
            json!({"input_tokens": 35, "input_tokens_details": writes, "output_tokens": 2}),
            "0.012025",
        ),
        (
            Api::Anthropic,
            json!({"input_tokens": 5, "cache_creation_input_tokens": 30, "cache_creation": {"ephemeral_1h_input_tokens": 10}, "output_tokens": 2}),
            "0.012025",
        ),
        (
            Api::Chat,
            json!({"prompt_tokens": 5, "completion_tokens": 2, "completion_tokens_details": {"reasoning_tokens": 7}, "total_tokens": 14}),
            "0.000095",
        ),
        (
            Api::Gemini,
            json!({"promptTokenCount": 5, "candidatesTokenCount": 9, "thoughtsTokenCount": 7, "totalTokenCount": 14}),
            "0.000095",
        ),
        (
            Api::Gemini,
            json!({"promptTokenCount": 5, "candidatesTokenCount": 2, "thoughtsTokenCount": 7}),
            "0.000095",
        ),
    ] {
        let server = api.serve(move |request| {
            let mut whole = api.right(request).whole();
            whole[if api == Api::Gemini { "usageMetadata" } else { "usage" }] = usage.clone();
            Response::json(200, whole)
        });
        let scratch = api.project(&server, 1, "m", price);
        scratch.run("run it --reps 1").exits(0);
        assert_eq!(stored(&scratch)[0]["cost_usd"], cost, "{api:?}");
    }
}

#[cfg(unix)]
#[test]
fn a_call_of_unknown_cost_and_no_bound_stops_a_budget() {
    let scratch = Scratch::with_sums(20);
    // It states a cost for its first three calls only.
    let script = r#"cat >/dev/null; echo >>calls
        if [ $(wc -l <calls) -le 3 ]; then echo '{"text":"1","cost_usd":"0.01"}'; else echo '{"text":"1"}'; fi"#;
    scratch.write("app.sh", script);
    scratch.config("it", "backend = 'command'\ncommand = ['sh', 'app.sh']\nprotocol = 'json'");
    scratch.run("run it --budget 5 --concurrency 1").exits(4).says("cost is unknown");
    assert_eq!(scratch.read("calls").lines().count(), 4);
}
