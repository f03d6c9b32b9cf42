//! `grade`, `grade_many` and what `reward` calls.

use std::panic::{AssertUnwindSafe, catch_unwind};

use pi_eval::Error;
use pi_eval::grader::{self, FIELDS, FieldKind, Grader, Spec, SpecError};
use pi_eval::suite::{in_sandbox, key_as_field};
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyMapping, PySet, PyString, PyTuple, PyType};
use rayon::prelude::*;
use serde_json::Value;

use crate::errors::raised;
use crate::threads::{grading, pool};
use crate::values::{Said, json};

/// Replies are taken so many at a time, and Ctrl-C is heard between.
const BATCH: usize = 8192;
const BATCH_OF_PROGRAMS: usize = 64;
/// The fields that hold a list of JSON values for one reply.
const JSON_LISTS: [&str; 3] = ["calls", "constraints", "tool_calls"];

/// The verdict on one reply. It is true if the reply passed.
#[pyclass(frozen, eq, get_all, module = "pi_eval")]
#[derive(PartialEq)]
pub(crate) struct Grade {
    passed: bool,
    score: f64,
    extracted: Option<String>,
    detail: String,
    no_answer: bool,
    /// The grader itself failed, so the reply is neither right nor wrong. `detail` says why.
    error: bool,
}

#[pymethods]
impl Grade {
    #[new]
    #[pyo3(signature = (passed, score, extracted = None, detail = String::new(), no_answer = false, error = false))]
    fn new(
        passed: bool,
        score: f64,
        extracted: Option<String>,
        detail: String,
        no_answer: bool,
        error: bool,
    ) -> Self {
        Self { passed, score, extracted, detail, no_answer, error }
    }

    fn __bool__(&self) -> bool {
        self.passed
    }

    fn __repr__(&self) -> String {
        let verdict = if self.error {
            "error"
        } else if self.passed {
            "pass"
        } else {
            "fail"
        };
        format!("<Grade {verdict}, score {}: {}>", self.score, self.detail.escape_debug())
    }

    fn __reduce__<'py>(
        &self,
        py: Python<'py>,
    ) -> PyResult<(Bound<'py, PyType>, Bound<'py, PyTuple>)> {
        let Self { passed, score, extracted, detail, no_answer, error } = self;
        Ok((
            py.get_type::<Self>(),
            (passed, score, extracted, detail, no_answer, error).into_pyobject(py)?,
        ))
    }
}

fn unusable(error: SpecError) -> Error {
    Error::usage(error.message, error.remedy)
}

fn built(spec: Spec, prompt: &str) -> Result<Grader, Error> {
    let grader =
        in_sandbox(Grader::new(spec).map_err(unusable)?, ".".as_ref()).with_question(prompt);
    pi_eval::require_sandbox(grader.runs_programs())?;
    Ok(grader)
}

fn graded(grader: &Grader, reply: &Said) -> Grade {
    let failed = |detail| Grade::new(false, 0.0, None, detail, false, true);
    match catch_unwind(AssertUnwindSafe(|| grader.grade(&reply.response()))) {
        Ok(Ok(grader::Grade { passed, score, extracted, detail, no_answer, .. })) => {
            Grade { passed, score, extracted, detail, no_answer, error: false }
        }
        Ok(Err(error)) => failed(error.message),
        Err(_) => failed("the grader broke on this reply; please report it".to_owned()),
    }
}

fn spec_of(grader: &str, fields: impl IntoIterator<Item = (String, Value)>) -> Result<Spec, Error> {
    let mut spec = Spec::default();
    spec.set("grader", grader.into()).map_err(unusable)?;
    fields.into_iter().try_for_each(|(field, value)| spec.set(&field, value)).map_err(unusable)?;
    Ok(spec)
}

fn named(fields: Option<&Bound<PyDict>>) -> PyResult<Vec<(String, Value)>> {
    fields
        .iter()
        .flat_map(|it| it.iter())
        .map(|(name, value)| Ok((name.extract()?, json(&value))))
        .collect()
}

/// Grades one reply. The other arguments are the grader's fields, such as `expected`.
#[pyfunction]
#[pyo3(signature = (reply, *, grader, prompt = None, **fields))]
pub(crate) fn grade(
    py: Python,
    reply: &Bound<PyAny>,
    grader: &str,
    prompt: Option<&Bound<PyAny>>,
    fields: Option<&Bound<PyDict>>,
) -> PyResult<Grade> {
    let (reply, prompt, fields) = (Said::of(reply), prompt.map(Said::of), named(fields)?);
    let work = || {
        let prompt = prompt.as_ref().map_or("", |it| it.response().text);
        Ok::<_, Error>(graded(&built(spec_of(grader, fields)?, prompt)?, &reply))
    };
    grading(py, work).map_err(|error| raised(py, error))
}

/// Many replies, with what is said of all and what of each.
struct Batch {
    replies: Vec<Said>,
    shared: Spec,
    /// Fields, and `prompt`, with a value for each reply.
    each: Vec<(String, Vec<Value>)>,
    prompt: String,
}

impl Batch {
    fn new(
        replies: &Bound<PyAny>,
        shared: Spec,
        each: Vec<(String, Vec<Value>)>,
        prompt: String,
    ) -> PyResult<Batch> {
        let py = replies.py();
        if replies.is_instance_of::<PyString>() {
            return Err(raised(
                py,
                Error::usage("the replies are one text", "pass a list, or call `grade`"),
            ));
        }
        if replies.cast::<PyMapping>().is_ok() || replies.hasattr("columns")? {
            let remedy = "pass a list or one column, in the order of the keys";
            return Err(raised(py, Error::usage("the replies are a dict or a table", remedy)));
        }
        let replies =
            replies.try_iter()?.map(|reply| Ok(Said::of(&reply?))).collect::<PyResult<Vec<_>>>()?;
        if let Some((name, values)) = each.iter().find(|(_, values)| values.len() != replies.len())
        {
            let message =
                format!("`{name}` has {} values for {} replies", values.len(), replies.len());
            return Err(raised(py, Error::usage(message, "give one for each reply")));
        }
        Ok(Batch { replies, shared, each, prompt })
    }

    fn grader_for(&self, index: usize) -> Result<Grader, Error> {
        let (mut spec, mut prompt) = (self.shared.clone(), None);
        for (field, values) in &self.each {
            match field.as_str() {
                "prompt" => prompt = Some(Said::of_json(values[index].clone())),
                field => spec.set(field, values[index].clone()).map_err(unusable)?,
            }
        }
        built(spec, prompt.as_ref().map_or(&self.prompt, |it| it.response().text))
    }

    /// An error is a fault in the fields of that reply's grader.
    fn grades(&self, py: Python) -> PyResult<Vec<Result<Grade, Error>>> {
        let (pool, count) = (pool(py)?, self.replies.len());
        let first = (count > 0).then(|| grading(py, || self.grader_for(0).ok())).flatten();
        let step = if first.as_ref().is_some_and(Grader::runs_programs) {
            BATCH_OF_PROGRAMS
        } else {
            BATCH
        };
        let one = |index: usize| match first.as_ref().filter(|_| self.each.is_empty()) {
            Some(grader) => Ok(graded(grader, &self.replies[index])),
            None => Ok(graded(&self.grader_for(index)?, &self.replies[index])),
        };
        let mut grades = Vec::with_capacity(count);
        for start in (0..count).step_by(step) {
            let part = (start..count.min(start + step)).into_par_iter().map(one);
            grading(py, || pool.install(|| grades.par_extend(part)));
            py.check_signals()?;
        }
        Ok(grades)
    }
}

/// Whether a value has one more level of lists than the field takes for one reply.
fn is_for_each(field: &str, value: &Value) -> bool {
    let kind = FIELDS.iter().find(|known| known.name == field).map(|known| known.kind);
    let takes_a_list =
        matches!(kind, Some(FieldKind::List | FieldKind::Graders)) || JSON_LISTS.contains(&field);
    value.as_array().is_some_and(|items| {
        !takes_a_list || (!items.is_empty() && items.iter().all(Value::is_array))
    })
}

/// Whether values have no order, or their own labels say that it is not that of the replies.
fn is_out_of_step(values: &Bound<PyAny>, replies: &Bound<PyAny>) -> PyResult<bool> {
    if !values.hasattr("iloc")? || !replies.hasattr("iloc")? {
        return Ok(values.is_instance_of::<PySet>());
    }
    let index = replies.getattr("index")?;
    Ok(!values.getattr("index")?.call_method1("equals", (index,))?.is_truthy()?)
}

/// Grades replies on all cores. A field, or `prompt`, may be a list with a value for each reply.
#[pyfunction]
#[pyo3(signature = (replies, *, grader, **fields))]
pub(crate) fn grade_many(
    py: Python,
    replies: &Bound<PyAny>,
    grader: &str,
    fields: Option<&Bound<PyDict>>,
) -> PyResult<Vec<Grade>> {
    let (mut each, mut shared, mut prompt) = (Vec::new(), Vec::new(), String::new());
    for (field, value) in named(fields)? {
        let given = fields.map(|it| it.as_any().get_item(&field)).transpose()?;
        if is_for_each(&field, &value)
            && given.map_or(Ok(false), |it| is_out_of_step(&it, replies))?
        {
            let message = format!("`{field}` is not in the order of the replies");
            let remedy = "give a list, or a pandas column with the replies' index";
            return Err(raised(py, Error::usage(message, remedy)));
        }
        match (is_for_each(&field, &value), value) {
            (true, Value::Array(values)) => each.push((field, values)),
            (_, value) if field == "prompt" => {
                Said::of_json(value).response().text.clone_into(&mut prompt)
            }
            (_, value) => shared.push((field, value)),
        }
    }
    let shared = spec_of(grader, shared).map_err(|error| raised(py, error))?;
    let placed = |(index, grade): (usize, Result<Grade, Error>)| {
        grade.map_err(|error| match error {
            Error::Usage(fault) => raised(
                py,
                Error::usage(format!("for reply {index}, {}", fault.message), fault.remedy),
            ),
            other => raised(py, other),
        })
    };
    Batch::new(replies, shared, each, prompt)?
        .grades(py)?
        .into_iter()
        .enumerate()
        .map(placed)
        .collect()
}

/// Each reply's score, or `None` where its key is unusable; and the first thing that went wrong.
#[pyfunction]
pub(crate) fn rewards(
    py: Python,
    replies: &Bound<PyAny>,
    grader: &str,
    shared: &Bound<PyDict>,
    each: &Bound<PyDict>,
) -> PyResult<(Vec<Option<f64>>, Option<String>)> {
    let shared = spec_of(grader, named(Some(shared))?).map_err(|error| raised(py, error))?;
    let column = |(field, values): (String, Value)| {
        let values = if let Value::Array(values) = values { values } else { vec![values] };
        if field != "expected" {
            return (field, values);
        }
        let own_field = key_as_field(grader, &Value::Null).0;
        (own_field.to_owned(), values.iter().map(|key| key_as_field(grader, key).1).collect())
    };
    let each = named(Some(each))?.into_iter().map(column).collect();
    let (mut scores, mut problem) = (Vec::new(), None);
    for grade in Batch::new(replies, shared, each, String::new())?.grades(py)? {
        let (score, fault) = match grade {
            Ok(grade) => (Some(grade.score), grade.error.then_some(grade.detail)),
            Err(Error::Usage(fault)) => (None, Some(fault.message.to_string())),
            Err(other) => return Err(raised(py, other)),
        };
        scores.push(score);
        problem = problem.or(fault);
    }
    Ok((scores, problem))
}

/// Raises for a fault in the fields that all of a reward's replies share, whatever their keys.
#[pyfunction]
pub(crate) fn check_shared(py: Python, grader: &str, shared: &Bound<PyDict>) -> PyResult<()> {
    let (field, key) = key_as_field(grader, &"1".into());
    let mut spec = spec_of(grader, named(Some(shared))?).map_err(|error| raised(py, error))?;
    if !shared.contains(field)? {
        // A grader that takes no key is tried without.
        let _ = spec.set(field, key);
    }
    match Grader::new(spec) {
        Err(error)
            if let Some(field) = &error.field
                && field != "graders"
                && shared.contains(field)? =>
        {
            Err(raised(py, unusable(error)))
        }
        _ => Ok(()),
    }
}
