//! `--batch`: sent once, picked up again, and checked like any other reply.

use std::time::Duration;

use rust_decimal::Decimal;

use crate::batch_service::{Fate, Service};
use crate::cost::usd;
use crate::mock::{APIS, Answer, Api, outcomes, stored};
use crate::support::Scratch;

const RUN: &str = "run it --reps 1 --batch";
const PRICED: &str = "max_tokens = 100\nprice = { input = '1', output = '10', cache_read = '0.1' }";

fn tickets(scratch: &Scratch) -> Vec<std::path::PathBuf> {
    let mut files = scratch.files(".pi-eval");
    files.retain(|file| file.file_name().unwrap().to_string_lossy().starts_with("batch-"));
    files
}

/// Kills a run once it waits for its batch.
fn kill_while_waiting(service: &Service, scratch: &Scratch) {
    service.state().held = true;
    let mut child = scratch.command(&Vec::from_iter(RUN.split(' '))).spawn().unwrap();
    while service.state().polls == 0 && child.try_wait().unwrap().is_none() {
        std::thread::sleep(Duration::from_millis(5));
    }
    child.kill().unwrap();
    child.wait().unwrap();
    service.state().held = false;
}

#[test]
fn each_api_answers_a_batch_at_half_the_price() {
    for api in APIS {
        let service = Service::new(api);
        let scratch = api.project(&service.server, 5, "m", PRICED);
        scratch.config("other", &api.config(&service.server, "n", ""));
        assert_eq!(scratch.json(RUN, 0)["passed"], 5);
        assert!(stored(&scratch).iter().all(|reply| reply["cost_usd"] == "0.000132"), "{api:?}");
        scratch.run("compare it other --reps 2 --batch").exits(0);
        scratch.run("compare it other --reps 2").exits(0);
        assert_eq!((service.sizes(), service.direct_calls(api)), (vec![5, 5, 10], 0));
        assert!(!service.state().batches[0].1[0].1.to_string().contains("stream"));
        assert!(tickets(&scratch).is_empty());
    }
}

#[test]
fn only_what_failed_or_went_missing_is_sent_again() {
    for api in APIS {
        let service = Service::with(api, |task, answer| match task {
            1 => Fate::Failed,
            2 => Fate::Missing,
            3 => {
                let stops = ["length", "max_output_tokens", "max_tokens", "MAX_TOKENS"];
                Fate::Answered(Answer { stop: stops[answer.api as usize], ..answer })
            }
            _ => Fate::Answered(answer),
        });
        let scratch = api.project(&service.server, 4, "m", "");
        assert_eq!(outcomes(&scratch.json(RUN, 4)), ["answered", "error", "error", "truncated"]);
        assert!(["It broke", "no result"].iter().all(|why| scratch.store_text().contains(why)));
        scratch.run(RUN).exits(4);
        assert_eq!(service.sizes(), [4, 2], "{api:?}");
    }
}

#[test]
fn the_label_is_checked_before_the_batch_and_on_each_result() {
    for api in APIS {
        let service = Service::with(api, |task, answer| {
            Fate::Answered(if task == 2 { Answer { model: "n".into(), ..answer } } else { answer })
        });
        let tools = api.project(&service.server, 4, "m", "tools = [{ name = 'dropped' }]");
        tools.run(RUN).exits(3);
        assert!(service.sizes().is_empty());
        let scratch = api.project(&service.server, 4, "m", "");
        scratch.run(RUN).exits(3).says("n answered");
        assert_eq!(stored(&scratch).iter().filter(|r| r["outcome"] == "answered").count(), 3);
    }
}

#[test]
fn a_killed_run_picks_its_batch_up_with_or_without_the_flag() {
    for (api, again) in APIS.into_iter().zip([RUN, RUN, "run it --reps 1", RUN]) {
        let service = Service::new(api);
        let scratch = api.project(&service.server, 4, "m", "");
        kill_while_waiting(&service, &scratch);
        assert_eq!(tickets(&scratch).len(), 1);
        assert_eq!(scratch.json(again, 0)["passed"], 4);
        assert_eq!((service.sizes(), service.direct_calls(api)), (vec![4], 0), "{api:?}");
    }
}

#[test]
fn a_batch_whose_id_was_lost_is_found_and_one_that_never_started_is_sent_again() {
    for api in APIS {
        let service = Service::new(api);
        service.state().fails_a_start = true;
        service.state().loses_an_id = true;
        assert_eq!(api.project(&service.server, 3, "m", "").json(RUN, 0)["passed"], 3);
        assert_eq!(service.sizes(), [3], "{api:?}");
    }
}

#[test]
fn a_batch_that_may_have_started_is_never_sent_again_on_a_guess() {
    let service = Service::new(Api::Chat);
    service.state().loses_an_id = true;
    service.state().has_no_list = true;
    let scratch = Api::Chat.project(&service.server, 3, "m", "");
    for _ in 0..2 {
        scratch.run(RUN).exits(4).says("may have started");
    }
    service.state().has_no_list = false;
    scratch.run(RUN).exits(0);
    assert_eq!(service.sizes(), [3]);
}

#[test]
fn a_record_from_a_newer_version_is_not_misread() {
    let service = Service::new(Api::Chat);
    let scratch = Api::Chat.project(&service.server, 1, "m", "");
    kill_while_waiting(&service, &scratch);
    std::fs::write(&tickets(&scratch)[0], r#"{"version": 2}"#).unwrap();
    scratch.run(RUN).exits(2).says("upgrade pi-eval");
}

#[test]
fn a_batch_holds_no_more_than_the_budget_covers() {
    let service = Service::new(Api::Anthropic);
    let scratch = Api::Anthropic.project(&service.server, 60, "m", PRICED);
    let report = scratch.json(&format!("{RUN} --budget 0.004"), 4);
    assert_eq!(service.sizes()[0], 6);
    let sent: usize = service.sizes().iter().sum();
    let spent = Decimal::new(264, 6) + Decimal::new(132, 6) * Decimal::from(sent);
    assert_eq!(usd(&report["spend"]["usd"]), spent);
    assert!(sent > 20 && spent <= Decimal::new(4, 3));
}

#[test]
fn a_job_over_the_size_limit_is_split() {
    let service = Service::new(Api::Gemini);
    assert_eq!(Api::Gemini.project(&service.server, 2001, "m", "").json(RUN, 0)["passed"], 2001);
    assert_eq!(service.sizes(), [2000, 1]);
}

#[test]
fn a_back_end_with_no_batch_service_says_so() {
    let server = Api::Chat.honest();
    for more in ["", "provider = 'openrouter'", "provider = 'vllm'", "service_tier = 'flex'"] {
        Api::Chat.project(&server, 1, "m", more).run(RUN).exits(2).says("leave out --batch");
    }
    let scratch = Api::Anthropic.project(&Api::Anthropic.honest(), 1, "m", "");
    scratch.run(RUN).exits(2).says("leave out --batch");
    assert!(tickets(&scratch).is_empty());
    scratch.config("own", "backend = 'command'\ncommand = ['cat']");
    scratch.run("run own --batch").exits(2).says("leave out --batch");
}
