//! Python functions as sides and as graders.

use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use pi_eval::grader::{Grade, GraderError};
use pi_eval::runner::Source;
use pi_eval::runner::backend::{Answering, Function, Reads};
use pi_eval::runner::config::{Config, Settings};
use pi_eval::suite::OwnGrader;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyString};
use serde::Deserialize;
use serde_json::Value;
use tokio::sync::oneshot;

use crate::values::{Said, json};

/// What Python says of a function that is a side.
#[derive(Deserialize)]
pub(crate) struct Described {
    pub name: String,
    identity: String,
    reads: Reads,
}

/// Takes the outcome of one call, from any thread.
#[pyclass(frozen)]
struct Outcome(Mutex<Option<oneshot::Sender<Result<Value, String>>>>);

#[pymethods]
impl Outcome {
    fn returned(&self, value: &Bound<PyAny>) {
        self.send(match Said::of(value) {
            Said::Text(text) => Ok(Value::from(&*text)),
            Said::Messages { text, calls: Some(calls) } if !is_a_reply(value) => {
                Ok(serde_json::json!({"text": text, "tool_calls": calls}))
            }
            _ if value.is_instance_of::<PyDict>() || value.is_instance_of::<PyString>() => {
                Ok(json(value))
            }
            _ => Err(format!("returned {}, and no text, dict or chat message", value.get_type())),
        });
    }

    fn failed(&self, what: String) {
        self.send(Err(what));
    }
}

/// Whether it is a dict in the form of a JSON command's reply, which has no role.
fn is_a_reply(value: &Bound<PyAny>) -> bool {
    value.cast::<PyDict>().is_ok_and(|fields| fields.contains("role").is_ok_and(|has| !has))
}

impl Outcome {
    fn send(&self, outcome: Result<Value, String>) {
        let sender = self.0.lock().unwrap_or_else(PoisonError::into_inner).take();
        // Nobody listens to a call that was abandoned.
        let _ = sender.map(|sender| sender.send(outcome));
    }
}

/// `start` takes a request as JSON and an [`Outcome`], and returns at once.
pub(crate) fn side(described: Described, start: Py<PyAny>, timeout: Duration) -> Source {
    let answer: Box<Answering> = Box::new(move |request| {
        let (sender, receiver) = oneshot::channel();
        let started = Python::attach(|py| {
            let outcome = Outcome(Mutex::new(Some(sender)));
            start
                .call1(py, (request.to_string(), outcome))
                .map(drop)
                .map_err(|error| format!("could not start: {error}"))
        });
        Box::pin(async move {
            started?;
            receiver.await.unwrap_or_else(|_| Err("was cancelled".to_owned()))
        })
    });
    let Described { name, identity, reads } = described;
    Source::Custom(
        Config::new(name, Settings::default()),
        Box::new(Function { identity, reads, timeout, answer }),
    )
}

/// `check` takes a reply and its task as JSON, and returns whether it passed, its score, and why.
pub(crate) fn grader(name: String, check: Py<PyAny>) -> OwnGrader {
    OwnGrader {
        name,
        check: Arc::new(move |reply, task| {
            Python::attach(|py| {
                let result = check.call1(py, (reply.text, task.to_string()));
                let result = result.and_then(|it| it.extract::<(bool, f64, String)>(py));
                let (passed, score, detail) = result
                    .map_err(|error| GraderError::new(format!("the grader raised {error}")))?;
                Ok(Grade { score, ..Grade::new(passed, detail) })
            })
        }),
    }
}
