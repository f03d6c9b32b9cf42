//! `must_use` and `must_not_use`: the skills and MCP tools that a task requires, or forbids.

use pi_eval_core::text::quoted;
use pi_eval_core::{Grade, GraderError, Use};
use pi_eval_grader::Grader;

/// The name of the grader of a task that has nothing else to check.
const ALONE: &str = "use";

/// What an agent must and must not invoke for a task to pass.
#[derive(Clone, Debug, Default)]
pub struct RequiredUses(Box<[(String, bool)]>);

impl RequiredUses {
    pub(crate) fn add(&mut self, names: Vec<String>, is_wanted: bool) {
        let more = names.into_iter().map(|name| (name.trim().to_owned(), is_wanted));
        self.0 = self.0.iter().cloned().chain(more).collect();
    }

    /// Whether the task requires nothing.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// A name that is both required and forbidden.
    pub(crate) fn contradiction(&self) -> Option<&str> {
        let both =
            self.0.iter().find(|(name, is_wanted)| self.0.contains(&(name.clone(), !is_wanted)));
        both.map(|(name, _)| name.as_str())
    }

    /// The grader of a task that has no other. It leaves all to [`judge`](Self::judge).
    pub(crate) fn grader() -> Grader {
        Grader::custom(ALONE, |_| Ok(Grade::pass("it used what it should")))
    }

    /// Whether these are all that a task with this grader checks.
    pub(crate) fn stand_alone(&self, grader: &Grader) -> bool {
        !self.is_empty()
            && grader.spec().grader().and_then(|it| it.strip_prefix("custom:")) == Some(ALONE)
    }

    /// Each name, after the key under which it was written.
    pub(crate) fn written(&self) -> impl Iterator<Item = (&'static str, &str)> {
        self.0.iter().map(|(name, is_wanted)| {
            (if *is_wanted { "must_use" } else { "must_not_use" }, name.as_str())
        })
    }

    /// The `grade` that `grader` gave a reply, unless what the reply used fails it.
    pub fn judge(&self, grader: &Grader, grade: Grade, uses: &[Use]) -> Result<Grade, GraderError> {
        // Else a side with the skill would beat one without it, whatever either did.
        if uses.is_empty() && self.stand_alone(grader) {
            return Err(GraderError::new(
                "the task only checks what is used, and this config has no skill or MCP tool",
            ));
        }
        for (name, is_wanted) in &self.0 {
            let mut known = uses.iter().filter(|it| it.answers_to(name)).peekable();
            if known.peek().is_none() && !uses.is_empty() {
                let own = quoted(uses.iter().take(10).map(|it| it.name.as_str()));
                return Err(GraderError::new(format!(
                    "the task names `{name}`, but this config has {own}"
                )));
            }
            if known.any(|it| it.calls > 0) != *is_wanted {
                let did = if *is_wanted { "did not use" } else { "used" };
                let Grade { extracted, output, .. } = grade;
                return Ok(Grade {
                    extracted,
                    output,
                    ..Grade::fail(format!("it {did} `{name}`"))
                });
            }
        }
        Ok(grade)
    }
}
