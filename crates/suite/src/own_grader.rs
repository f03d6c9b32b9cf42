//! A function of the caller's as the grader of tasks that name none.

use std::fmt;
use std::sync::Arc;

use pi_eval_grader::{Grade, Grader, GraderError, Response, Spec};
use serde_json::{Map, Value};

/// Takes a reply, and its task's `expected`, `prompt` and other columns as an object.
pub type OwnCheck = dyn Fn(&Response<'_>, &Value) -> Result<Grade, GraderError> + Send + Sync;

/// A grader that is written in code. It is proven like any other: the key must pass, and a decoy must fail.
#[derive(Clone)]
pub struct OwnGrader {
    /// All of it that goes into a fingerprint.
    pub name: String,
    /// The function.
    pub check: Arc<OwnCheck>,
}

impl fmt::Debug for OwnGrader {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.name)
    }
}

impl OwnGrader {
    /// `spec` has the task's key, and any other fields that graders take.
    pub(crate) fn for_task(&self, spec: Spec, prompt: &str, meta: &Map<String, Value>) -> Grader {
        let mut task = meta.clone();
        if let Ok(Value::Object(fields)) = serde_json::to_value(&spec) {
            task.extend(fields);
        }
        task.insert("prompt".to_owned(), prompt.into());
        let (check, task) = (self.check.clone(), Value::Object(task));
        Grader::custom_with(&self.name, spec, move |reply| check(reply, &task))
    }
}
