//! `pi_eval._native`. It converts values and calls the library; `pi_eval/` gives it Python's manners.

#![cfg(feature = "module")]

mod errors;
mod functions;
mod grading;
mod jobs;
mod threads;
mod values;

#[pyo3::pymodule(name = "_native")]
mod native {
    use std::path::PathBuf;

    use pyo3::prelude::*;

    #[pymodule_export]
    use crate::grading::{Grade, check_shared, grade, grade_many, rewards};
    #[pymodule_export]
    use crate::jobs::{Report, compare_scores, execute};
    #[pymodule_export]
    use crate::threads::{after_fork, before_fork};

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    /// Names the files that hold the built-in oracles, which no sandbox may show.
    #[pyfunction]
    fn set_own_files(files: Vec<PathBuf>) {
        pi_eval::sandbox::View::set_own_files(files);
    }
}
