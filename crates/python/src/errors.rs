//! The library's errors as Python's exceptions.

use pi_eval::Error;
use pi_eval::report::Failure;
use pyo3::prelude::*;

/// The exception that carries all that the CLI would print as JSON.
pub(crate) fn raised(py: Python, error: impl Into<Error>) -> PyErr {
    let failure = serde_json::to_string(&Failure::from(error.into())).unwrap_or_default();
    let made =
        py.import("pi_eval._errors").and_then(|it| it.call_method1("from_failure", (failure,)));
    made.map_or_else(|fault| fault, PyErr::from_value)
}
