//! A scripted batch service for each API.

use std::sync::{Arc, Mutex, MutexGuard};

use serde_json::{Value, json};

use crate::mock::{Answer, Api, absent};
use crate::support::server::{Ending, Request, Response, Server};

/// What becomes of one request in a batch.
pub enum Fate {
    Answered(Answer),
    Failed,
    Missing,
}

#[derive(Default)]
pub struct State {
    /// Each batch's tag, and its requests with their ids.
    pub batches: Vec<(Value, Vec<(String, Value)>)>,
    /// Keeps every batch running.
    pub held: bool,
    /// Starts the next batch, but drops the connection before saying so.
    pub loses_an_id: bool,
    /// Answers the next start with a 500, and starts nothing.
    pub fails_a_start: bool,
    pub has_no_list: bool,
    pub polls: usize,
    upload: String,
}

pub struct Service {
    pub server: Server,
    state: Arc<Mutex<State>>,
}

struct Script {
    api: Api,
    fate: fn(usize, Answer) -> Fate,
}

impl Service {
    pub fn new(api: Api) -> Self {
        Self::with(api, |_, answer| Fate::Answered(answer))
    }

    pub fn with(api: Api, fate: fn(usize, Answer) -> Fate) -> Self {
        let state = Arc::new(Mutex::new(State::default()));
        let (shared, script) = (state.clone(), Script { api, fate });
        let server =
            Server::start(move |request| script.answer(request, &mut shared.lock().unwrap()));
        Self { server, state }
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }

    pub fn sizes(&self) -> Vec<usize> {
        self.state().batches.iter().map(|(_, requests)| requests.len()).collect()
    }

    /// Tasks that were asked outside any batch.
    pub fn direct_calls(&self, api: Api) -> usize {
        self.server.requests().iter().filter(|r| api.is_call(r) && r.sum().is_some()).count()
    }
}

impl Script {
    fn answer(&self, request: &Request, state: &mut State) -> Response {
        let path = request.path.split('?').next().unwrap();
        let words = Vec::from_iter(path.split('/').skip(2).filter(|word| *word != "messages"));
        let number = |id: &str| id[1..].parse::<usize>().unwrap();
        match (&*request.method, &words[..]) {
            _ if self.api.is_call(request) => self.api.behave(request),
            ("POST", ["files"]) => {
                state.upload = request.text.clone();
                Response::json(200, json!({"id": "upload"}))
            }
            ("POST", ["batches"] | ["models", _]) => self.start(&request.body, state),
            ("GET", ["batches"]) if !state.has_no_list => {
                let all = Value::from_iter((0..state.batches.len()).map(|n| self.status(n, state)));
                Response::json(200, json!({"data": all, "operations": all}))
            }
            ("GET", ["batches", id]) => {
                state.polls += 1;
                Response::json(200, self.status(number(id), state))
            }
            ("GET", ["batches", id, "results"] | ["files", id, "content"]) => {
                let lines = self.results(number(id), state).into_iter().map(|r| format!("{r}\n"));
                Response::new(200, "application/octet-stream", lines.collect())
            }
            _ => absent(),
        }
    }

    fn start(&self, body: &Value, state: &mut State) -> Response {
        if std::mem::take(&mut state.fails_a_start) {
            return self.api.error(500, "api_error", "Broken");
        }
        let uploaded = state.upload.lines().filter_map(|line| serde_json::from_str(line).ok());
        let (tag, entries, id, inner) = match self.api {
            Api::Anthropic => (&Value::Null, body["requests"].clone(), "/custom_id", "params"),
            Api::Gemini => {
                let entries = body["batch"]["inputConfig"]["requests"]["requests"].clone();
                (&body["batch"]["displayName"], entries, "/metadata/key", "request")
            }
            _ => (&body["metadata"], Value::Array(uploaded.collect()), "/custom_id", "body"),
        };
        let read = |entry: &Value| {
            assert_eq!(entry.get("url"), body.get("endpoint"));
            (entry.pointer(id).unwrap().as_str().unwrap().to_owned(), entry[inner].clone())
        };
        state.batches.push((tag.clone(), entries.as_array().unwrap().iter().map(read).collect()));
        let ending =
            if std::mem::take(&mut state.loses_an_id) { Ending::Dropped } else { Ending::Clean };
        Response::json(200, self.status(state.batches.len() - 1, state)).ending(ending)
    }

    /// The first poll of all finds nothing done.
    fn status(&self, number: usize, state: &State) -> Value {
        let ((tag, requests), id) = (&state.batches[number], format!("b{number}"));
        let pick = |running, ended| if state.held || state.polls < 2 { running } else { ended };
        match self.api {
            Api::Anthropic => json!({
                "id": id, "processing_status": pick("in_progress", "ended"),
                "request_counts": {"processing": requests.len()},
            }),
            Api::Gemini => json!({"name": format!("batches/{id}"), "metadata": {
                "displayName": tag, "state": pick("BATCH_STATE_RUNNING", "BATCH_STATE_SUCCEEDED"),
                "output": {"inlinedResponses": {"inlinedResponses": self.results(number, state)}},
            }}),
            _ => json!({
                "id": id, "metadata": tag, "status": pick("in_progress", "completed"),
                "output_file_id": id, "error_file_id": null,
            }),
        }
    }

    /// In reverse order, so that only the ids can join them.
    fn results(&self, number: usize, state: &State) -> Vec<Value> {
        let result = |(id, body): &(String, Value)| {
            let (method, path, headers) = Default::default();
            let request =
                Request { method, path, headers, text: body.to_string(), body: body.clone() };
            let (ok, body) = match (self.fate)(request.sum().unwrap().0, self.api.right(&request)) {
                Fate::Answered(answer) => (true, answer.whole()),
                Fate::Failed => (false, self.api.error_body(500, "api_error", "It broke")),
                Fate::Missing => return None,
            };
            Some(match (self.api, ok) {
                (Api::Anthropic, true) => {
                    json!({"custom_id": id, "result": {"type": "succeeded", "message": body}})
                }
                (Api::Anthropic, false) => {
                    json!({"custom_id": id, "result": {"type": "errored", "error": body}})
                }
                (Api::Gemini, true) => json!({"metadata": {"key": id}, "response": body}),
                (Api::Gemini, false) => json!({"metadata": {"key": id}, "error": body["error"]}),
                _ => {
                    json!({"custom_id": id, "response": {"status_code": if ok { 200 } else { 500 }, "body": body}})
                }
            })
        };
        state.batches[number].1.iter().rev().filter_map(result).collect()
    }
}
