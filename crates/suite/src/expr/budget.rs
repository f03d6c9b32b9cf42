//! The bound on an evaluation's work.

use super::{Result, Value, fail, rational};
use crate::limits::MAX_EXPRESSION_STEPS;

/// The steps that an evaluation has left.
pub(super) struct Budget(usize);

impl Budget {
    pub(super) fn full() -> Self {
        Self(MAX_EXPRESSION_STEPS)
    }

    /// Pays for work before it is done.
    pub(super) fn spend(&mut self, steps: usize) -> Result<()> {
        let Some(left) = self.0.checked_sub(steps) else {
            return fail(format!("the expression needs more than {MAX_EXPRESSION_STEPS} steps"));
        };
        self.0 = left;
        Ok(())
    }

    /// Pays for a value that was just made, and refuses a number that grew too large.
    pub(super) fn admit(&mut self, value: Value) -> Result<Value> {
        if let Value::Number(number) = &value {
            rational::check_size(rational::bits(number))?;
        }
        self.spend(value.weight())?;
        Ok(value)
    }
}
