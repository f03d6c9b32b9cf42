//! Anthropic's Message Batches API.

use serde_json::{Value, json};

use super::{BatchApi, Ending, Plan};
use crate::batch::{Limits, Listed};
use crate::{Failure, FailureKind};

pub(in crate::api) struct Anthropic;

impl BatchApi for Anthropic {
    fn limits(&self) -> Limits {
        Limits { requests: 100_000, bytes: 255_000_000 }
    }

    fn entry(&self, id: &str, _: &Plan, body: Value) -> Value {
        json!({"custom_id": id, "params": body})
    }

    fn creation(&self, _: &str, _: &Plan, entries: &str) -> (String, String) {
        ("messages/batches".to_owned(), format!(r#"{{"requests":[{entries}]}}"#))
    }

    fn list(&self) -> (&'static str, &'static str) {
        ("messages/batches?limit=100", "data")
    }

    fn listed(&self, batch: &Value) -> Option<Listed> {
        let counts = batch["request_counts"].as_object();
        Some(Listed {
            id: batch["id"].as_str()?.to_owned(),
            tag: None,
            requests: counts
                .map(|c| c.values().filter_map(Value::as_u64).fold(0, u64::saturating_add)),
            started: super::timestamp(&batch["created_at"]),
        })
    }

    fn status_route(&self, id: &str) -> String {
        format!("messages/batches/{id}")
    }

    /// The status also has a `results_url`, but the key goes to no address that a reply names.
    fn ending<'a>(&self, id: &str, status: &'a Value) -> Option<Ending<'a>> {
        (status["processing_status"] == "ended").then(|| Ending {
            state: "ended".to_owned(),
            files: vec![format!("messages/batches/{id}/results")],
            inline: &[],
        })
    }

    fn result<'a>(&self, line: &'a Value) -> Option<(&'a str, Result<&'a Value, Failure>)> {
        let (result, error) = (&line["result"], &line["result"]["error"]);
        let body = match result["type"].as_str()? {
            "succeeded" => Ok(&result["message"]),
            "errored" => Err(super::failed(error.get("error").unwrap_or(error))),
            word => Err(Failure::new(FailureKind::Rejected, format!("the request was {word}"))),
        };
        Some((line["custom_id"].as_str()?, body))
    }
}
