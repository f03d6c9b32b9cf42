//! `tool_misuse`, `trajectory` and `tool_call`: graders of what the model did rather than said.

use std::borrow::Cow;

use pi_eval_core::grade::excerpt;
use pi_eval_core::{Grade, GraderError, ToolCall};
use serde_json::{Map, Value};

use super::json::same;
use super::{Check, Reply, threshold};
use crate::overlap::common_subsequence;
use crate::response::{Example, Examples};
use crate::spec::{Spec, SpecError};

pub(super) fn call(name: &str) -> ToolCall {
    ToolCall { name: name.to_owned(), ..ToolCall::default() }
}

pub(super) fn calling(calls: impl IntoIterator<Item = ToolCall>) -> Example {
    Example { tool_calls: calls.into_iter().collect(), ..Example::saying("Done.") }
}

/// Several APIs send the arguments as a string of JSON.
pub(super) fn arguments_of(call: &ToolCall) -> Cow<'_, Value> {
    let decoded = call.arguments.as_str().and_then(|text| serde_json::from_str(text).ok());
    decoded.map_or(Cow::Borrowed(&call.arguments), Cow::Owned)
}

pub(super) fn names(calls: &[ToolCall]) -> String {
    calls.iter().take(100).map(|call| call.name.as_str()).collect::<Vec<_>>().join(", ")
}

/// Holds the tools that must not be called.
#[derive(Debug)]
pub(super) struct Misuse(pub Vec<String>);

impl Check for Misuse {
    fn grade(&self, reply: &Reply<'_>) -> Result<Grade, GraderError> {
        let fault = reply.tool_calls.iter().find_map(|call| {
            if self.0.iter().any(|denied| denied.eq_ignore_ascii_case(&call.name)) {
                return Some(format!("called {}, which is denied", call.name));
            }
            call.error.as_ref().map(|error| format!("the call to {} failed: {error}", call.name))
        });
        let detail =
            fault.as_deref().map_or_else(|| "no denied or failed call".to_owned(), excerpt);
        Ok(Grade::new(fault.is_none(), detail).showing(&names(reply.tool_calls)))
    }

    fn examples(&self) -> Examples {
        let failed = ToolCall { error: Some("not found".to_owned()), ..call("lookup") };
        let decoys = self
            .0
            .iter()
            .map(|denied| call(denied))
            .chain([failed])
            .map(|call| calling([call]))
            .collect();
        Examples { gold: Some(calling([])), decoys, ..Examples::default() }
    }
}

#[derive(Debug)]
pub(super) struct Trajectory {
    steps: Vec<String>,
    threshold: f64,
    allow_extra: bool,
}

impl Trajectory {
    pub fn new(spec: &Spec) -> Result<Self, SpecError> {
        let steps = spec.filled_list("expected_steps")?.to_vec();
        Ok(Self { steps, threshold: threshold(spec, 1.0)?, allow_extra: spec.allows_extra() })
    }
}

impl Check for Trajectory {
    fn grade(&self, reply: &Reply<'_>) -> Result<Grade, GraderError> {
        let called =
            Vec::from_iter(reply.tool_calls.iter().map(|call| call.name.to_ascii_lowercase()));
        let steps = Vec::from_iter(self.steps.iter().map(|step| step.to_ascii_lowercase()));
        let matched =
            common_subsequence(called.iter().map(String::as_str), steps.iter().map(String::as_str));
        let total = if self.allow_extra {
            self.steps.len()
        } else {
            self.steps.len().max(reply.tool_calls.len())
        };
        let score = matched as f64 / total as f64;
        let detail =
            format!("{matched} of {total} steps follow {}", excerpt(&self.steps.join(", ")));
        Ok(Grade {
            score,
            ..Grade::new(score >= self.threshold, detail).showing(&names(reply.tool_calls))
        })
    }

    fn examples(&self) -> Examples {
        let gold = calling(self.steps.iter().map(|step| call(step)));
        Examples { gold: Some(gold), decoys: vec![calling([])], ..Examples::default() }
    }
}

#[derive(Debug)]
pub(super) struct Call {
    tool: String,
    arguments: Map<String, Value>,
    allow_extra: bool,
}

impl Call {
    pub fn new(spec: &Spec) -> Result<Self, SpecError> {
        let tool = spec.text("tool").map(str::trim).filter(|tool| !tool.is_empty());
        let tool = tool.ok_or_else(|| spec.missing("tool"))?.to_owned();
        Ok(Self {
            tool,
            arguments: super::json::object(spec, "arguments")?,
            allow_extra: spec.allows_extra(),
        })
    }

    fn fault(&self, call: &ToolCall) -> Option<String> {
        if let Some(error) = &call.error {
            return Some(format!("the call failed: {error}"));
        }
        let given = arguments_of(call);
        let wrong = self.arguments.iter().find_map(|(name, wanted)| match given.get(name) {
            None => Some(format!("the argument `{name}` is missing")),
            Some(found) => {
                (!same(found, wanted)).then(|| format!("`{name}` is {found}, expected {wanted}"))
            }
        });
        wrong.or_else(|| {
            let extra = given
                .as_object()?
                .keys()
                .find(|name| !self.allow_extra && !self.arguments.contains_key(*name));
            extra.map(|name| format!("the argument `{name}` is not expected"))
        })
    }
}

impl Check for Call {
    fn grade(&self, reply: &Reply<'_>) -> Result<Grade, GraderError> {
        if reply.tool_calls.is_empty() {
            return Ok(Grade::unanswered(format!("no tool was called; expected {}", self.tool)));
        }
        let mut grade = Grade::compared(false, &names(reply.tool_calls), &self.tool);
        for call in reply.tool_calls.iter().filter(|call| call.name == self.tool) {
            let fault = self.fault(call);
            let detail = excerpt(fault.as_deref().unwrap_or("the call is as expected"));
            grade = Grade::new(fault.is_none(), detail)
                .showing(&format!("{}({})", call.name, call.arguments));
            if grade.passed {
                break;
            }
        }
        Ok(grade)
    }

    fn examples(&self) -> Examples {
        let gold = ToolCall { arguments: self.arguments.clone().into(), ..call(&self.tool) };
        let mut decoys = vec![
            calling([]),
            calling([ToolCall { name: format!("not_{}", self.tool), ..gold.clone() }]),
        ];
        if !self.arguments.is_empty() {
            decoys.push(calling([call(&self.tool)]));
        }
        Examples { gold: Some(calling([gold])), decoys, ..Examples::default() }
    }
}
