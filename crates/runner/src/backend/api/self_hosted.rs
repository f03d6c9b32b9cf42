//! What a server of the user's own tells about itself without generating a token.

use std::time::Duration;

use reqwest::{Method, RequestBuilder};
use serde_json::Value;

use super::provider::{LLAMA_CPP, PROVIDERS};
use super::{Api, ApiBackend, chat};
use crate::call::Caller;
use crate::config::{Settings, Thinking};

const PATIENCE: Duration = Duration::from_secs(2);

impl ApiBackend {
    /// Learns the server's profile from its model list, and describes the weights that it serves.
    pub(super) async fn inspect_server(&self) -> Option<String> {
        if self.endpoint.is_vendor() {
            return None;
        }
        let list = self.quick_json(self.request(Method::GET, "models").ok()?).await?;
        let models = list["data"].as_array()?;
        let owner = models.first()?["owned_by"].as_str()?;
        let provider = PROVIDERS.iter().find(|provider| provider.owner == Some(owner))?;
        self.detected.get_or_init(|| provider);
        // A model's name is whatever the operator typed, so other weights can take it over.
        let model =
            models.iter().find(|model| model["id"].as_str() == self.settings.model.as_deref())?;
        match (model["meta"]["n_params"].as_u64(), model["meta"]["size"].as_u64()) {
            (Some(parameters), Some(bytes)) => {
                Some(format!("{parameters} parameters, {bytes} bytes"))
            }
            _ => model["root"].as_str().map(str::to_owned),
        }
    }

    /// Whether llama.cpp's chat template tells this thinking level from the other levels that are on.
    pub(super) async fn template_evidence(&self, caller: &Caller) -> Option<bool> {
        let level = self.settings.thinking.filter(|_| self.provider().name == LLAMA_CPP)?;
        let other = if level == Thinking::High { Thinking::Low } else { Thinking::High };
        let ours = self.render(caller, level).await?;
        Some(level != Thinking::Off && ours != self.render(caller, other).await?)
    }

    async fn render(&self, caller: &Caller, level: Thinking) -> Option<Value> {
        let settings = Settings { thinking: Some(level), ..self.settings.clone() };
        let body = chat::Chat.body(&settings, self.provider(), &caller.probe_request("Hello."));
        let rendered = self.quick_json(self.post("../apply-template", &body).ok()?).await?;
        rendered.get("prompt").cloned()
    }

    /// These routes are optional, so any failure only means that there is no evidence.
    async fn quick_json(&self, request: RequestBuilder) -> Option<Value> {
        serde_json::from_str(&self.transport.fetch(request.timeout(PATIENCE)).await.ok()?).ok()
    }
}
