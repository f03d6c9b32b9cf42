//! A checked spec, ready to grade.

use std::cell::RefCell;
use std::sync::Arc;

use pi_eval_core::{Grade, GraderError, ToolCall};

use crate::checks::{self, Check, Custom, Reply};
use crate::classes::Classes;
use crate::program::{CommandRunner, Oracle, OracleSettings};
use crate::question::Question;
use crate::reasoning;
use crate::response::{Examples, Response};
use crate::spec::{Spec, SpecError};
use crate::weigh::{Explanation, Trace};

/// Grades replies to one task. Clones share their settings.
#[derive(Clone, Debug)]
pub struct Grader {
    built: Arc<Built>,
    runner: Option<Arc<dyn CommandRunner>>,
    question: Option<Arc<str>>,
    classes: Option<Arc<Classes>>,
}

#[derive(Debug)]
struct Built {
    spec: Spec,
    check: Box<dyn Check>,
    recorded_calls: Box<[ToolCall]>,
}

impl Grader {
    /// Checks that the spec is complete and makes sense.
    pub fn new(spec: Spec) -> Result<Grader, SpecError> {
        let check = checks::build(&spec)?;
        let recorded_calls =
            spec.json("tool_calls").map_or(Ok(Box::default()), serde::Deserialize::deserialize);
        let recorded_calls = recorded_calls.map_err(|error| {
            let remedy = "write a list such as [{\"name\": \"search\", \"arguments\": {}}]";
            SpecError::new("tool_calls", format!("`tool_calls` cannot be read: {error}"), remedy)
        })?;
        Ok(Self::of(spec, check, recorded_calls))
    }

    fn of(spec: Spec, check: Box<dyn Check>, recorded_calls: Box<[ToolCall]>) -> Self {
        Self {
            built: Arc::new(Built { spec, check, recorded_calls }),
            runner: None,
            question: None,
            classes: None,
        }
    }

    /// A grader that calls `check` with each reply, less its reasoning blocks. A score outside 0 to
    /// 1 is an error. Only `name` goes into fingerprints, so change it when `check` changes.
    ///
    /// ```
    /// use pi_eval_grader::{Grade, Grader, Response};
    ///
    /// let brief = Grader::custom("brief-v1", |reply| {
    ///     Ok(if reply.text.len() <= 80 { Grade::pass("short") } else { Grade::fail("too long") })
    /// });
    /// assert!(brief.grade(&Response::text("Yes."))?.passed);
    /// # Ok::<(), pi_eval_grader::GraderError>(())
    /// ```
    pub fn custom(
        name: &str,
        check: impl Fn(&Response<'_>) -> Result<Grade, GraderError> + Send + Sync + 'static,
    ) -> Grader {
        Self::custom_with(name, Spec::default(), check)
    }

    /// The same for a task with these `fields`. Its key is the gold answer that proves the grader.
    pub fn custom_with(
        name: &str,
        fields: Spec,
        check: impl Fn(&Response<'_>) -> Result<Grade, GraderError> + Send + Sync + 'static,
    ) -> Grader {
        let key = fields.expected().map(str::to_owned);
        Self::of(fields.custom(name), Box::new(Custom(check, key)), Box::default())
    }

    /// The `oracle` grader. `make` is given the spec's fields, once they are checked.
    pub fn oracle<T: Oracle>(
        mut spec: Spec,
        make: impl FnOnce(OracleSettings) -> T,
    ) -> Result<Grader, SpecError> {
        spec.set("grader", "oracle".into())?;
        let check = Box::new(make(OracleSettings::new(&spec)?));
        Ok(Self::of(spec, check, Box::default()))
    }

    /// The tests of an `oracle` grader, for which a reply is a patch.
    pub fn as_oracle(&self) -> Option<&dyn Oracle> {
        self.built.check.as_oracle()
    }

    /// Whether grading starts a program, and so needs a sandbox.
    pub fn runs_programs(&self) -> bool {
        self.built.check.runs_programs()
    }

    /// Whether it can grade only a reply that comes with the passages that were retrieved for it.
    pub fn needs_passages(&self) -> bool {
        self.built.check.needs_passages()
    }

    /// Hands it the means to run the programs of `command` graders, which are errors without it.
    pub fn with_runner(self, runner: Arc<dyn CommandRunner>) -> Grader {
        Self { runner: Some(runner), ..self }
    }

    /// Tells it what was asked. `number` reads the unit and the kind of thing there, and the text
    /// graders what a reply only repeats. A suite does this for each of its tasks.
    pub fn with_question(self, prompt: &str) -> Grader {
        let question = self.built.check.reads_question().then(|| Question::part_of(prompt).into());
        Self { question, ..self }
    }

    /// Tells it the other classes, so that a reply which names one is not taken to name the key. A
    /// suite does this where its keys overlap.
    pub fn set_classes(&mut self, classes: Arc<Classes>) {
        self.classes = Some(classes);
    }

    /// The settings.
    pub fn spec(&self) -> &Spec {
        &self.built.spec
    }

    /// Grades a reply. An error means that the grader itself failed, never that the answer is
    /// wrong.
    pub fn grade(&self, reply: &Response<'_>) -> Result<Grade, GraderError> {
        self.grade_with(reply, Trace::default())
    }

    /// Grades a reply, and tells where its answer was read and what else was weighed.
    pub fn explain(&self, reply: &Response<'_>) -> Result<(Grade, Explanation), GraderError> {
        let notes = RefCell::default();
        let grade = self.grade_with(reply, Trace(Some((&notes, reply.text))))?;
        Ok((grade, notes.into_inner()))
    }

    /// The class that an extracted answer names, or with `None` the key. Graders whose answers
    /// cannot be classes have none.
    pub fn label(&self, answer: Option<&str>) -> Option<String> {
        self.built.check.label(answer)
    }

    /// Whether a reply has the key anywhere in it, asserted or not.
    pub fn is_key_in(&self, text: &str) -> bool {
        self.built.check.is_key_in(&reasoning::visible(text))
    }

    fn grade_with(&self, reply: &Response<'_>, trace: Trace<'_>) -> Result<Grade, GraderError> {
        let is_patch = self.as_oracle().is_some();
        let text = if is_patch { reply.text.into() } else { reasoning::visible(reply.text) };
        self.built.check.grade(&Reply {
            text: text.trim_start_matches('\u{feff}'),
            tool_calls: reply.tool_calls.unwrap_or(&self.built.recorded_calls),
            passages: reply.passages,
            filtered: reply.filtered,
            runner: self.runner.as_deref(),
            question: Question(self.question.as_deref().unwrap_or_default()),
            classes: self.classes.as_deref(),
            trace,
        })
    }

    /// Whether a reply that the provider filtered should be graded, as a refusal.
    pub fn judges_refusal(&self) -> bool {
        self.built.check.judges_refusal()
    }

    /// Replies that must pass and must fail, made from the settings.
    pub fn examples(&self) -> Examples {
        self.built.check.examples()
    }

    /// Whether a recomputed value agrees with the key, or `None` if the grader has no key.
    pub fn key_equals(&self, value: &str) -> Option<bool> {
        self.built.check.key_equals(value)
    }
}
