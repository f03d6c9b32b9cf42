//! Python's values as JSON, and as replies.

use pi_eval::grader::{Response, ToolCall};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedStr;
use pyo3::types::{PyBool, PyBytes, PyDict, PyFloat, PyInt, PyList, PyMapping, PyString, PyTuple};
use serde::Deserialize;
use serde_json::{Value, json};

/// What lies deeper is null.
const MAX_DEPTH: usize = 64;
/// A list that holds itself twice would otherwise take for ever.
const MAX_VALUES: usize = 10_000_000;

/// Any value as JSON. NaN is null, and what JSON has no form for is its text.
pub(crate) fn json(value: &Bound<PyAny>) -> Value {
    nested(value, 0, &mut { MAX_VALUES })
}

fn nested(value: &Bound<PyAny>, depth: usize, left: &mut usize) -> Value {
    if let Ok(text) = value.cast::<PyString>() {
        return text.to_string_lossy().into();
    }
    *left = left.saturating_sub(1);
    if value.is_none() || depth == MAX_DEPTH || *left == 0 {
        Value::Null
    } else if let Ok(flag) = value.cast::<PyBool>() {
        flag.is_true().into()
    } else if let Some(whole) = value.cast::<PyInt>().ok().and_then(|it| it.extract::<i64>().ok()) {
        whole.into()
    } else if let Ok(number) = value.cast::<PyFloat>() {
        number.value().into()
    } else if let Ok(bytes) = value.cast::<PyBytes>() {
        String::from_utf8_lossy(bytes.as_bytes()).into()
    } else if let Ok(map) = value.cast::<PyDict>() {
        map.items()
            .iter()
            .filter_map(|item| {
                let (key, value) = item.extract::<(Bound<PyAny>, Bound<PyAny>)>().ok()?;
                Some((text_of(&key), nested(&value, depth + 1, left)))
            })
            .collect()
    } else if value.is_instance_of::<PyList>() || value.is_instance_of::<PyTuple>() {
        items(value, depth, left)
    } else if value.get_type().name().is_ok_and(|name| name == "NAType" || name == "NaTType") {
        Value::Null
    } else if let Ok(plain) = plain_array(value) {
        nested(&plain, depth + 1, left)
    } else if let Ok(content) = value.getattr("content") {
        // An SDK's chat message.
        let mut message =
            json!({"role": "assistant", "content": nested(&content, depth + 1, left)});
        for part in ["role", "tool_calls", "refusal"] {
            if let Ok(value) = value.getattr(part) {
                message[part] = nested(&value, depth + 1, left);
            }
        }
        message
    } else if let Ok(fields) = value.call_method0("model_dump").or_else(|_| as_dict(value)) {
        nested(&fields, depth + 1, left)
    } else if value.try_iter().is_ok() {
        items(value, depth, left)
    } else {
        text_of(value).into()
    }
}

fn items(value: &Bound<PyAny>, depth: usize, left: &mut usize) -> Value {
    let items = value.try_iter().into_iter().flatten().map_while(Result::ok).take(*left);
    items.map(|item| nested(&item, depth + 1, left)).collect()
}

fn as_dict<'py>(value: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
    PyDict::from_sequence(&value.cast::<PyMapping>()?.items()?.into_any()).map(Bound::into_any)
}

/// NumPy's and pandas' arrays and scalars. A short float goes by way of its text, so that 0.1 stays 0.1.
fn plain_array<'py>(value: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
    let is_short = value.getattr("dtype").is_ok_and(|it| text_of(&it) == "float32");
    match is_short {
        true => value.call_method1("astype", ("str",))?.call_method1("astype", ("float64",))?,
        false => value.clone(),
    }
    .call_method0("tolist")
}

fn text_of(value: &Bound<PyAny>) -> String {
    value.str().map(|text| text.to_string_lossy().into_owned()).unwrap_or_default()
}

/// A reply, which may be a text, a chat message or a list of those.
pub(crate) enum Said {
    Text(PyBackedStr),
    Messages { text: String, calls: Option<Vec<ToolCall>> },
}

impl Said {
    pub(crate) fn of(reply: &Bound<PyAny>) -> Said {
        reply.extract().map_or_else(|_| Said::of_json(json(reply)), Said::Text)
    }

    /// The text is the last message's, and the calls are those of all the model's.
    pub(crate) fn of_json(reply: Value) -> Said {
        let is_message = |it: &Value| it["role"].is_string() || it["tool_calls"].is_array();
        let messages = match &reply {
            Value::Array(items) if !items.is_empty() && items.iter().all(is_message) => &items[..],
            one if is_message(one) => std::slice::from_ref(one),
            other => return Said::Messages { text: content(other), calls: None },
        };
        // What a tool returned is no answer of the model's.
        let last = messages.iter().rfind(|message| message["role"] != "tool");
        let said = |message: &Value| {
            let parts = ["content", "text", "refusal"].map(|part| &message[part]);
            parts.into_iter().find(|it| !it.is_null()).map(content)
        };
        let text = last.and_then(said).unwrap_or_default();
        let listed = |part| messages.iter().filter_map(move |it| it[part].as_array()).flatten();
        let uses = listed("content").filter(|part| part["type"] == "tool_use");
        let calls = listed("tool_calls").chain(uses).filter_map(|call| {
            let call = call.get("function").unwrap_or(call);
            let arguments = ["arguments", "input", "args"].iter().find_map(|it| call.get(it));
            let arguments = arguments.cloned().unwrap_or_else(|| json!({}));
            ToolCall::deserialize(json!({"name": call["name"], "arguments": arguments})).ok()
        });
        Said::Messages { text, calls: Some(calls.collect()) }
    }

    pub(crate) fn response(&self) -> Response<'_> {
        match self {
            Said::Text(text) => Response::text(text),
            Said::Messages { text, calls } => {
                Response { tool_calls: calls.as_deref(), ..Response::text(text) }
            }
        }
    }
}

fn content(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        Value::Array(parts)
            if !parts.is_empty() && parts.iter().all(|part| part["type"].is_string()) =>
        {
            let is_said = |part: &&Value| part["type"] != "reasoning" && part["type"] != "thinking";
            let texts = parts.iter().filter(is_said);
            texts.filter_map(|part| part["text"].as_str().or(part["refusal"].as_str())).collect()
        }
        other => other.to_string(),
    }
}
