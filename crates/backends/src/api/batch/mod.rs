//! The vendors' batch services. Each supplies its routes and shapes; the requests are shared.

mod anthropic;
mod gemini;
mod openai;

use jiff::Timestamp;
use pi_eval_core::Reply;
use reqwest::Method;
use reqwest::multipart::{Form, Part};
use serde_json::Value;

use self::anthropic::Anthropic;
use self::gemini::Gemini;
use self::openai::Openai;
use super::plan::Plan;
use super::provider::Dialect;
use super::{ApiBackend, errors, tier};
use crate::batch::{BatchService, Ended, Limits, Listed};
use crate::{BoxFuture, Failure, FailureKind, Request};

/// One vendor's way of taking and answering a batch.
pub(super) trait BatchApi: Send + Sync {
    fn limits(&self) -> Limits;

    /// One request of a batch, around the body of a call.
    fn entry(&self, id: &str, plan: &Plan, body: Value) -> Value;

    /// Whether the entries go into a file first, and the batch then names that file.
    fn uploads(&self) -> bool {
        false
    }

    /// The route and the body that start a batch of `input`: a file's id, or the entries.
    fn creation(&self, tag: &str, plan: &Plan, input: &str) -> (String, String);

    /// The route that lists the newest batches, and the field that holds them.
    fn list(&self) -> (&'static str, &'static str);

    fn listed(&self, batch: &Value) -> Option<Listed>;

    fn status_route(&self, id: &str) -> String;

    /// Where the results are, once the batch has ended.
    fn ending<'a>(&self, id: &str, status: &'a Value) -> Option<Ending<'a>>;

    /// A result's id, and its reply or why there is none.
    fn result<'a>(&self, result: &'a Value) -> Option<(&'a str, Result<&'a Value, Failure>)>;
}

pub(super) struct Ending<'a> {
    /// The vendor's word for how the batch ended, with its reason if it gives one.
    state: String,
    /// Routes of files with a result on each line.
    files: Vec<String>,
    inline: &'a [Value],
}

/// Turns the body of a streamed call into that of a plain one.
pub(super) fn unstream(body: &mut Value) {
    if let Some(fields) = body.as_object_mut() {
        fields.retain(|name, _| !["stream", "stream_options"].contains(&name.as_str()));
    }
}

/// A request that the batch reports as failed was not billed.
fn failed(error: &Value) -> Failure {
    Failure { maybe_billed: false, ..errors::from_event(error) }
}

fn state(word: &str, error: &Value) -> String {
    match error["message"].as_str() {
        Some(why) => crate::failure::excerpt(&format!("{word}: {why}")),
        None => word.to_owned(),
    }
}

fn timestamp(value: &Value) -> Option<Timestamp> {
    value.as_str()?.parse().ok()
}

fn unnamed(what: &str) -> Failure {
    Failure::new(FailureKind::Transient, format!("the server gave the {what} no id")).billed(None)
}

impl ApiBackend {
    fn batch_api(&self) -> &'static dyn BatchApi {
        match self.dialect() {
            Dialect::Openai => &Openai { endpoint: "/v1/chat/completions" },
            Dialect::OpenaiResponses => &Openai { endpoint: "/v1/responses" },
            Dialect::Anthropic => &Anthropic,
            Dialect::Gemini => &Gemini,
        }
    }

    async fn upload(&self, entries: &[String]) -> Result<String, Failure> {
        let file = Part::text(entries.join("\n") + "\n").file_name("requests.jsonl");
        let form = Form::new().text("purpose", "batch").part("file", file);
        let request = self.request(Method::POST, self.endpoint.url("files"))?.multipart(form);
        let file = self.json(request).await?;
        file["id"].as_str().map(str::to_owned).ok_or_else(|| unnamed("file"))
    }

    async fn ended(&self, id: &str) -> Result<Option<Ended>, Failure> {
        let api = self.batch_api();
        let status = self.json(self.get(&api.status_route(id))?).await?;
        let Some(Ending { state, files, inline }) = api.ending(id, &status) else {
            return Ok(None);
        };
        let mut results = Vec::from_iter(inline.iter().filter_map(|result| self.decode(result)));
        for route in files {
            // A line that cannot be read leaves its request without a result, which is an error.
            let take = |line: &[u8]| {
                results.extend(serde_json::from_slice(line).ok().and_then(|r| self.decode(&r)));
            };
            self.transport.lines(self.get(&route)?, take).await?;
        }
        Ok(Some(Ended { state, results }))
    }

    fn decode(&self, result: &Value) -> Option<(String, Result<Reply, Failure>)> {
        let (id, body) = self.batch_api().result(result)?;
        let reply = body.and_then(|body| {
            let mut decoder = self.wire().decoder();
            decoder.accept(&body.to_string())?;
            let reply = self.conclude(decoder, self.plan.max_tokens)?;
            let regional = reply.tier.as_ref().is_some_and(|tier| tier.ends_with(tier::REGIONAL));
            let tier = [tier::BATCH, if regional { tier::REGIONAL } else { "" }].concat();
            Ok(Reply { tier: Some(tier), ..reply })
        });
        Some((id.to_owned(), reply.or_else(errors::unless_cap_reached)))
    }
}

impl BatchService for ApiBackend {
    fn limits(&self) -> Limits {
        self.batch_api().limits()
    }

    fn entry(&self, id: &str, request: &Request) -> String {
        let mut body = self.body(&Plan { tier: None, ..self.plan.clone() }, request);
        unstream(&mut body);
        self.batch_api().entry(id, &self.plan, body).to_string()
    }

    fn prepare<'a>(&'a self, entries: &'a [String]) -> BoxFuture<'a, Result<String, Failure>> {
        Box::pin(async {
            if self.batch_api().uploads() {
                self.upload(entries).await
            } else {
                Ok(entries.join(","))
            }
        })
    }

    fn start<'a>(&'a self, tag: &'a str, input: &'a str) -> BoxFuture<'a, Result<String, Failure>> {
        Box::pin(async {
            let (route, body) = self.batch_api().creation(tag, &self.plan, input);
            let batch = self.json(self.post(self.endpoint.url(&route), body)?).await?;
            self.batch_api().listed(&batch).map(|batch| batch.id).ok_or_else(|| unnamed("batch"))
        })
    }

    fn list(&self) -> BoxFuture<'_, Result<Vec<Listed>, Failure>> {
        Box::pin(async {
            let (route, field) = self.batch_api().list();
            let list = self.json(self.get(route)?).await?;
            let batches = list[field].as_array().into_iter().flatten();
            Ok(batches.filter_map(|batch| self.batch_api().listed(batch)).collect())
        })
    }

    fn poll<'a>(&'a self, id: &'a str) -> BoxFuture<'a, Result<Option<Ended>, Failure>> {
        Box::pin(self.ended(id))
    }
}
