//! A library user's own function as a grader.

use std::fmt;

use pi_eval_core::{Grade, GraderError};

use super::{Check, Reply};
use crate::response::{Examples, Response};

/// The function, and the key if the task has one.
pub(crate) struct Custom<F>(pub F, pub Option<String>);

impl<F> fmt::Debug for Custom<F> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("Custom")
    }
}

impl<F: Fn(&Response<'_>) -> Result<Grade, GraderError> + Send + Sync> Check for Custom<F> {
    fn grade(&self, reply: &Reply<'_>) -> Result<Grade, GraderError> {
        let Reply { text, tool_calls, passages, filtered, .. } = *reply;
        let grade = self.0(&Response { text, tool_calls: Some(tool_calls), passages, filtered })?;
        if !(0.0..=1.0).contains(&grade.score) {
            return Err(GraderError::new(format!(
                "a custom grader gave the score {}; give a score from 0 to 1",
                grade.score
            )));
        }
        Ok(grade)
    }

    fn examples(&self) -> Examples {
        self.1.as_ref().map(|key| Examples::of(key, ["Something else"])).unwrap_or_default()
    }
}
