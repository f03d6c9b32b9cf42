//! OpenAI's Batch API, for Chat and for Responses.

use jiff::Timestamp;
use serde_json::{Value, json};

use super::{BatchApi, Ending, Plan};
use crate::Failure;
use crate::batch::{Limits, Listed};

pub(in crate::api) struct Openai {
    pub endpoint: &'static str,
}

impl BatchApi for Openai {
    fn limits(&self) -> Limits {
        Limits { requests: 50_000, bytes: 199_000_000 }
    }

    fn entry(&self, id: &str, _: &Plan, body: Value) -> Value {
        json!({"custom_id": id, "method": "POST", "url": self.endpoint, "body": body})
    }

    fn uploads(&self) -> bool {
        true
    }

    fn creation(&self, tag: &str, _: &Plan, file: &str) -> (String, String) {
        let body = json!({
            "input_file_id": file,
            "endpoint": self.endpoint,
            "completion_window": "24h",
            "metadata": {"tag": tag},
        });
        ("batches".to_owned(), body.to_string())
    }

    fn list(&self) -> (&'static str, &'static str) {
        ("batches?limit=100", "data")
    }

    fn listed(&self, batch: &Value) -> Option<Listed> {
        Some(Listed {
            id: batch["id"].as_str()?.to_owned(),
            tag: Some(batch["metadata"]["tag"].as_str().unwrap_or_default().to_owned()),
            requests: None,
            started: batch["created_at"].as_i64().and_then(|at| Timestamp::from_second(at).ok()),
        })
    }

    fn status_route(&self, id: &str) -> String {
        format!("batches/{id}")
    }

    fn ending<'a>(&self, _: &str, status: &'a Value) -> Option<Ending<'a>> {
        let ended = |word: &&str| ["completed", "failed", "expired", "cancelled"].contains(word);
        let word = status["status"].as_str().filter(ended)?;
        let files = ["output_file_id", "error_file_id"].map(|field| status[field].as_str());
        let files = files.into_iter().flatten().filter(|file| !file.is_empty());
        Some(Ending {
            state: super::state(word, &status["errors"]["data"][0]),
            files: files.map(|file| format!("files/{file}/content")).collect(),
            inline: &[],
        })
    }

    fn result<'a>(&self, result: &'a Value) -> Option<(&'a str, Result<&'a Value, Failure>)> {
        let response = &result["response"];
        let body = match response["status_code"].as_u64() {
            _ if !result["error"].is_null() => Err(super::failed(&result["error"])),
            Some(300..) => Err(super::failed(&response["body"]["error"])),
            _ => Ok(&response["body"]),
        };
        Some((result["custom_id"].as_str()?, body))
    }
}
