//! Gemini's Batch API, with the requests inline.

use serde_json::{Value, json};

use super::super::gemini::resource;
use super::{BatchApi, Ending, Plan};
use crate::Failure;
use crate::batch::{Limits, Listed};

pub(in crate::api) struct Gemini;

impl BatchApi for Gemini {
    /// All results come back in one response, which the limit on requests keeps readable.
    fn limits(&self) -> Limits {
        Limits { requests: 2000, bytes: 19_000_000 }
    }

    fn entry(&self, id: &str, plan: &Plan, mut body: Value) -> Value {
        body["model"] = resource(plan).into();
        json!({"request": body, "metadata": {"key": id}})
    }

    fn creation(&self, tag: &str, plan: &Plan, entries: &str) -> (String, String) {
        let (name, input) = (json!(tag), format!(r#"{{"requests":{{"requests":[{entries}]}}}}"#));
        let body = format!(r#"{{"batch":{{"displayName":{name},"inputConfig":{input}}}}}"#);
        (format!("{}:batchGenerateContent", resource(plan)), body)
    }

    fn list(&self) -> (&'static str, &'static str) {
        ("batches?pageSize=100", "operations")
    }

    fn listed(&self, batch: &Value) -> Option<Listed> {
        let about = &batch["metadata"];
        Some(Listed {
            id: batch["name"].as_str()?.to_owned(),
            tag: Some(about["displayName"].as_str().unwrap_or_default().to_owned()),
            requests: None,
            started: super::timestamp(&about["createTime"]),
        })
    }

    fn status_route(&self, id: &str) -> String {
        format!("batches/{}", id.trim_start_matches("batches/"))
    }

    fn ending<'a>(&self, _: &str, status: &'a Value) -> Option<Ending<'a>> {
        let word = status["metadata"]["state"].as_str().unwrap_or("done");
        let endings = ["SUCCEEDED", "FAILED", "CANCELLED", "EXPIRED"];
        let ended = status["done"] == true || endings.iter().any(|end| word.ends_with(end));
        let outputs = [&status["metadata"]["output"], &status["response"]];
        let inline =
            outputs.iter().find_map(|o| o["inlinedResponses"]["inlinedResponses"].as_array());
        let file = outputs.iter().find_map(|output| output["responsesFile"].as_str());
        ended.then(|| Ending {
            state: super::state(word, &status["error"]),
            files: Vec::from_iter(file.map(|file| format!("{file}:download?alt=media"))),
            inline: inline.map_or(&[], Vec::as_slice),
        })
    }

    fn result<'a>(&self, result: &'a Value) -> Option<(&'a str, Result<&'a Value, Failure>)> {
        let id = result["metadata"]["key"].as_str().or(result["key"].as_str())?;
        Some((id, result.get("response").ok_or_else(|| super::failed(&result["error"]))))
    }
}
