//! `calls`: exactly these tool calls, each argument with any of its allowed values, as BFCL scores them.

use pi_eval_core::grade::excerpt;
use pi_eval_core::{Grade, GraderError, ToolCall};
use serde_json::{Map, Value};

use super::json::same;
use super::tools::{arguments_of, call, calling, names};
use super::{Check, Reply};
use crate::response::Examples;
use crate::spec::{Spec, SpecError};

/// Each tool's name, with the values that each of its arguments may have.
#[derive(Debug)]
pub(super) struct Calls(Vec<(String, Map<String, Value>)>);

impl Calls {
    pub fn new(spec: &Spec) -> Result<Self, SpecError> {
        let wanted = |call: &Value| {
            let [(name, arguments)] = Vec::from_iter(call.as_object()?)[..] else { return None };
            Some((name.clone(), arguments.as_object()?.clone()))
        };
        let listed = spec.json("calls").ok_or_else(|| spec.missing("calls"))?.as_array();
        listed.and_then(|calls| calls.iter().map(wanted).collect()).map(Self).ok_or_else(|| {
            let remedy = r#"write [{"tool": {"argument": [allowed, values]}}]"#;
            SpecError::new("calls", "`calls` is not a list of tools with their arguments", remedy)
        })
    }

    /// Gives the wanted call at `index` a call of its own, moving others along if need be.
    fn place(
        &self,
        index: usize,
        fits: &[Vec<bool>],
        seen: &mut [bool],
        owners: &mut [Option<usize>],
    ) -> bool {
        (0..owners.len()).any(|made| {
            let is_free = fits[index][made]
                && !std::mem::replace(&mut seen[made], true)
                && owners[made].is_none_or(|owner| self.place(owner, fits, seen, owners));
            if is_free {
                owners[made] = Some(index);
            }
            is_free
        })
    }

    fn fault(&self, made: &[ToolCall]) -> Option<String> {
        if made.len() != self.0.len() {
            return Some(format!("made {} calls, expected {}", made.len(), self.0.len()));
        }
        let fault_in = |(name, wanted): &(String, _), call: &ToolCall| match call.name == *name {
            true => wrong_argument(&arguments_of(call), wanted)
                .map(|it| format!("`{it}` of {name} is wrong or missing")),
            false => Some(format!("{name} was not called")),
        };
        let fits =
            |wanted| Vec::from_iter(made.iter().map(|call| fault_in(wanted, call).is_none()));
        let (fits, mut owners) = (Vec::from_iter(self.0.iter().map(fits)), vec![None; made.len()]);
        let unmet = (0..made.len())
            .find(|&index| !self.place(index, &fits, &mut vec![false; made.len()], &mut owners))?;
        let spare =
            made.iter().zip(owners).filter(|(_, owner)| owner.is_none()).map(|(call, _)| call);
        fault_in(&self.0[unmet], spare.max_by_key(|call| call.name == self.0[unmet].0)?)
    }
}

fn choices(allowed: &Value) -> &[Value] {
    allowed.as_array().map_or(std::slice::from_ref(allowed), Vec::as_slice)
}

/// An empty text among the allowed values means that the argument may be left out.
fn wrong_argument(given: &Value, wanted: &Map<String, Value>) -> Option<String> {
    let is_wrong = |(name, allowed): &(&String, &Value)| match given.get(name) {
        Some(value) => !choices(allowed).iter().any(|choice| fits(value, choice)),
        None => !choices(allowed).is_empty() && !choices(allowed).contains(&"".into()),
    };
    let extra = || given.as_object()?.keys().find(|name| !wanted.contains_key(*name));
    wanted.iter().find(is_wrong).map(|(name, _)| name).or_else(extra).cloned()
}

fn fits(value: &Value, choice: &Value) -> bool {
    let plain = |text: &str| {
        text.replace([' ', ',', '.', '/', '-', '_', '*', '^'], "")
            .replace('\'', "\"")
            .to_lowercase()
    };
    match (value, choice) {
        (Value::String(value), Value::String(choice)) => plain(value) == plain(choice),
        (Value::Array(values), Value::Array(choices)) => {
            values.len() == choices.len()
                && values.iter().zip(choices).all(|(value, choice)| fits(value, choice))
        }
        (Value::Object(_), Value::Object(wanted)) => wrong_argument(value, wanted).is_none(),
        _ => same(value, choice),
    }
}

/// A value that fits.
fn sample(choice: &Value) -> Value {
    match choice {
        Value::Array(items) => items.iter().map(sample).collect(),
        Value::Object(wanted) => sample_arguments(wanted),
        other => other.clone(),
    }
}

fn sample_arguments(wanted: &Map<String, Value>) -> Value {
    let first = |(name, allowed): (&String, _)| {
        Some((name.clone(), sample(choices(allowed).iter().find(|it| *it != "")?)))
    };
    Value::Object(wanted.iter().filter_map(first).collect())
}

impl Check for Calls {
    fn grade(&self, reply: &Reply<'_>) -> Result<Grade, GraderError> {
        let fault = self.fault(reply.tool_calls);
        let detail = excerpt(fault.as_deref().unwrap_or("the calls are as expected"));
        Ok(Grade::new(fault.is_none(), detail).showing(&names(reply.tool_calls)))
    }

    fn examples(&self) -> Examples {
        let gold = || {
            self.0.iter().map(|(name, wanted)| ToolCall {
                arguments: sample_arguments(wanted),
                ..call(name)
            })
        };
        let one_changed = calling(gold().skip(1).chain([call("something_else")]));
        Examples { gold: Some(calling(gold())), decoys: vec![one_changed], ..Examples::default() }
    }
}
