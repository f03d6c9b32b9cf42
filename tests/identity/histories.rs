//! Random histories, against a server that marks each reply with what produced it and when.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

use crate::support::Scratch;
use crate::support::chat::Chat;
use crate::support::server::{Ending, Request, Response, Server};

const TASKS: usize = 24;
const SPOT_CHECKS: usize = 5;
const STORES: [&str; 2] = ["one", "two"];

#[derive(Debug, Clone, Copy, PartialEq)]
enum Kind {
    /// llama.cpp, with a file of weights.
    Model,
    /// An application that lists the file that it loads.
    Listed,
    /// An application that changes with no sign.
    Unseen,
}

/// A number is a store's.
#[derive(Debug, Clone, Copy)]
enum Step {
    EditConfig,
    ChangeWeights,
    Rename,
    Run(usize),
    Fresh(usize),
    Record(usize),
    KillAfter(usize, usize),
    Shard(usize, usize),
    MergeInto(usize),
    ByName(usize),
}

#[derive(Default)]
struct Served {
    weights: usize,
    step: usize,
    /// The task calls of this step, and how many it may make before the server stalls.
    calls: usize,
    allowed: Option<usize>,
}

/// What a store is known to hold.
#[derive(Default, Clone)]
struct Known {
    /// By producer, the step before which its replies have been replaced.
    replaced_before: HashMap<usize, usize>,
    /// By name, the step of its last use, and its producer then.
    names: HashMap<usize, (usize, usize)>,
    /// For an application that changes unseen, the step from which its replies can be resumed, and
    /// the commands that have left some.
    unfinished: (usize, usize),
}

struct World {
    kind: Kind,
    scratch: Scratch,
    server: Server,
    served: Arc<Mutex<Served>>,
    setting: usize,
    name: usize,
    known: [Known; 2],
}

/// The text is the producer, and the count of input tokens is the step.
fn respond(served: &mut Served, request: &Request, weights: &std::path::Path) -> Response {
    served.calls += usize::from(request.sum().is_some());
    let setting = usize::from(request.text.contains("setting-1"));
    let producer = 1 + 2 * setting + served.weights;
    let text = format!("ANSWER: {producer}");
    let response = match request.path.split('?').next().unwrap() {
        "/v1/models" => Response::json(200, json!({"data": [{"id": "m", "owned_by": "llamacpp"}]})),
        "/props" => Response::json(200, json!({"model_path": weights})),
        "/v1/chat/completions" => {
            Chat { text, input_tokens: served.step as u64, ..Chat::right(request) }.stream()
        }
        "/ask" => {
            Response::json(200, json!({"text": text, "usage": {"input": served.step, "output": 1}}))
        }
        _ => Response::json(404, json!({})),
    };
    let stalls = served.allowed.is_some_and(|allowed| served.calls > allowed);
    if stalls { response.ending(Ending::Stalled) } else { response }
}

impl World {
    fn new(kind: Kind) -> Self {
        let (scratch, served) = (Scratch::with_sums(TASKS), Arc::<Mutex<Served>>::default());
        let (shared, weights) = (served.clone(), scratch.path(".weights"));
        let server = Server::start(move |it| respond(&mut shared.lock().unwrap(), it, &weights));
        Self { kind, scratch, server, served, setting: 0, name: 0, known: Default::default() }
    }

    fn producer(&self) -> usize {
        1 + 2 * self.setting + self.served.lock().unwrap().weights
    }

    fn write_files(&self) {
        let (url, setting) = (&self.server.url, self.setting);
        let app = format!(
            "backend = 'http'\nurl = '{url}/ask'\nreply = {{ text = 'text', usage = 'usage' }}\nrequest.q = 'setting-{setting} {{prompt}}'"
        );
        let config = match self.kind {
            Kind::Model => format!(
                "backend = 'openai'\nbase_url = '{url}/v1'\nmodel = 'm'\nsystem = 'setting-{setting}'"
            ),
            Kind::Listed => app + "\ninputs = ['.weights']",
            Kind::Unseen => app,
        };
        self.scratch.write(".weights", &self.served.lock().unwrap().weights.to_string());
        self.scratch
            .write("pi-eval.toml", "suite = 'suite.jsonl'")
            .config(&format!("n{}", self.name), &config);
    }

    /// The tasks for which the store's files hold a reply that is still valid.
    fn valid(&self, store: usize) -> HashSet<String> {
        let (known, producer) = (&self.known[store], self.producer());
        let since =
            known.replaced_before.get(&producer).copied().unwrap_or(0).max(known.unfinished.0);
        let files = self.scratch.files(STORES[store]).into_iter();
        let text: String =
            files.map(|file| std::fs::read_to_string(file).unwrap_or_default()).collect();
        let records = text.lines().filter_map(|line| serde_json::from_str::<Value>(line).ok());
        let is_valid = |record: &Value| {
            record["reply"]["text"] == format!("ANSWER: {producer}")
                && record["reply"]["usage"]["input"].as_u64() >= Some(since as u64)
        };
        records.filter(is_valid).map(|record| record["task"].to_string()).collect()
    }

    /// Asserts that each graded reply is this producer's, and has not been replaced.
    fn assert_from(&self, producer: usize, store: usize, side: &str, flags: &str) {
        let ran = self
            .scratch
            .run(&format!("run {side} --reps 1 --store {} {flags} --format csv", STORES[store]));
        assert!(ran.code == 0 || ran.code == 4 && side.starts_with('@'), "{ran:?}");
        let since = self.known[store].replaced_before.get(&producer).copied().unwrap_or(0);
        for row in
            csv::Reader::from_reader(ran.stdout.as_bytes()).deserialize::<HashMap<String, String>>()
        {
            let row = row.unwrap();
            if !row["passed"].is_empty() {
                assert_eq!(row["extracted"], producer.to_string(), "{ran:?}");
                assert!(
                    side.starts_with('@') || row["input_tokens"].parse::<usize>().unwrap() >= since
                );
            }
        }
    }

    fn take(&mut self, number: usize, step: Step) {
        let allowed = if let Step::KillAfter(_, calls) = step { Some(calls) } else { None };
        let weights =
            self.served.lock().unwrap().weights ^ usize::from(matches!(step, Step::ChangeWeights));
        *self.served.lock().unwrap() = Served { weights, step: number, calls: 0, allowed };
        self.setting ^= usize::from(matches!(step, Step::EditConfig));
        self.name ^= usize::from(matches!(step, Step::Rename));
        self.write_files();
        match step {
            Step::EditConfig | Step::Rename => {}
            Step::ChangeWeights => self.end_unfinished(number, 0..2),
            Step::MergeInto(store) => self.merge(store),
            Step::ByName(store) => {
                if let Some(&(_, producer)) = self.known[store].names.get(&self.name) {
                    self.assert_from(producer, store, &format!("@n{}", self.name), "");
                }
            }
            Step::Run(store)
            | Step::Fresh(store)
            | Step::Record(store)
            | Step::KillAfter(store, _)
            | Step::Shard(store, _) => {
                self.collect(number, store, step);
            }
        }
    }

    fn end_unfinished(&mut self, number: usize, stores: std::ops::Range<usize>) {
        for known in self.known[stores].iter_mut().filter(|_| self.kind == Kind::Unseen) {
            known.unfinished.0 = number + 1;
        }
    }

    fn collect(&mut self, number: usize, store: usize, step: Step) {
        let (producer, name) = (self.producer(), format!("n{}", self.name));
        if matches!(step, Step::Fresh(_)) {
            self.known[store].replaced_before.insert(producer, number);
        }
        let (valid, line) =
            (self.valid(store).len(), format!("run {name} --reps 1 --store {}", STORES[store]));
        match step {
            Step::KillAfter(_, allowed) => {
                let words = Vec::from_iter(line.split(' ').chain(["--concurrency", "1"]));
                let mut child = self.scratch.command(&words).spawn().unwrap();
                while self.served.lock().unwrap().calls <= allowed
                    && child.try_wait().unwrap().is_none()
                {
                    std::thread::sleep(Duration::from_millis(1));
                }
                child.kill().unwrap();
                if child.wait().unwrap().success() {
                    self.end_unfinished(number, store..store + 1);
                }
            }
            Step::Shard(_, part) => {
                drop(self.scratch.run(&format!("{line} --shard {part}/2")).exits(0))
            }
            Step::Record(_) => {
                self.assert_from(producer, store, &name, &format!("--record .tape{number}"));
                self.scratch.write(
                    ".taped.toml",
                    &format!("backend = 'recorded'\nanswers = ['.tape{number}/{name}-r1.json']"),
                );
                self.assert_from(producer, store, ".taped.toml", "");
            }
            _ => self.assert_from(
                producer,
                store,
                &name,
                if matches!(step, Step::Fresh(_)) { "--fresh" } else { "" },
            ),
        }
        let checks = if self.kind == Kind::Unseen {
            (SPOT_CHECKS + 2) * self.known[store].unfinished.1
        } else {
            0
        };
        let calls = self.served.lock().unwrap().calls;
        assert!(calls <= TASKS - valid + checks, "{calls} calls with {valid} valid replies");
        self.known[store].names.insert(self.name, (number, producer));
        match step {
            Step::KillAfter(..) | Step::Shard(..) => self.known[store].unfinished.1 += 1,
            _ => self.end_unfinished(number, store..store + 1),
        }
    }

    fn merge(&mut self, store: usize) {
        if self.known[1 - store].names.is_empty() {
            return;
        }
        self.scratch
            .run(&format!("merge {} --store {}", STORES[1 - store], STORES[store]))
            .exits(0);
        let (theirs, ours) = (self.known[1 - store].clone(), &mut self.known[store]);
        for (producer, step) in theirs.replaced_before {
            ours.replaced_before
                .entry(producer)
                .and_modify(|it| *it = step.max(*it))
                .or_insert(step);
        }
        for (name, used) in theirs.names {
            ours.names.entry(name).and_modify(|it| *it = used.max(*it)).or_insert(used);
        }
        ours.unfinished =
            (ours.unfinished.0.max(theirs.unfinished.0), ours.unfinished.1 + theirs.unfinished.1);
    }
}

fn step() -> impl Strategy<Value = Step> {
    let store = || 0..2_usize;
    prop_oneof![
        1 => Just(Step::EditConfig),
        3 => Just(Step::ChangeWeights),
        1 => Just(Step::Rename),
        4 => store().prop_map(Step::Run),
        1 => store().prop_map(Step::Fresh),
        1 => store().prop_map(Step::Record),
        3 => (store(), 12..20_usize).prop_map(|(store, calls)| Step::KillAfter(store, calls)),
        3 => (store(), 1..3_usize).prop_map(|(store, part)| Step::Shard(store, part)),
        3 => store().prop_map(Step::MergeInto),
        3 => store().prop_map(Step::ByName),
    ]
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: std::env::var("PROPTEST_CASES").map_or(45, |cases| cases.parse().unwrap()),
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        max_shrink_iters: 200,
        ..ProptestConfig::default()
    })]

    #[test]
    fn no_reply_is_another_producers_and_no_valid_one_is_bought_again(
        kind in prop::sample::select(&[Kind::Model, Kind::Listed, Kind::Unseen][..]),
        steps in prop::collection::vec(step(), 1..20),
    ) {
        let mut world = World::new(kind);
        let last = [Step::MergeInto(0), Step::ByName(0), Step::Run(0)];
        steps.into_iter().chain(last).zip(1..).for_each(|(step, number)| world.take(number, step));
    }
}
