//! OpenRouter, which by default drops settings, rounds levels, shortens prompts and picks a host.

use std::collections::BTreeSet;

use pi_eval_core::evidence::{Check, Evidence};
use pi_eval_core::{Reply, Thinking};
use serde_json::{Value, json};

use super::ApiBackend;
use super::plan::{self, Plan};
use crate::Probe;

/// Makes the gateway fail rather than change the request.
pub(super) fn hold_to_request(body: &mut Value, plan: &Plan) {
    body["plugins"] = json!([{"id": "context-compression", "enabled": false}]);
    body["provider"] = json!({"require_parameters": true});
    if let Some(upstream) = &plan.upstream {
        body["provider"]["only"] = json!([upstream]);
        body["provider"]["allow_fallbacks"] = false.into();
    }
}

/// Replies leave out a suffix such as `:free` or `:nitro`, which only steers the routing, and may
/// give the model's `canonical` name.
pub(super) fn restore_name(reply: &mut Reply, plan: &Plan, canonical: Option<&String>) {
    let names = [Some(&plan.model), canonical].map(|name| name.map(|name| without_variant(name)));
    if reply.model.as_deref().is_some_and(|served| names.contains(&Some(without_variant(served)))) {
        reply.model = Some(plan.model.clone());
    }
}

fn without_variant(model: &str) -> &str {
    model.split_once(':').map_or(model, |(name, _)| name)
}

impl ApiBackend {
    /// The checks that the gateway's lists leave unverified, or one that they contradict.
    pub(super) async fn gateway_doubts(&self, probe: &mut Probe) -> Result<Vec<Check>, Check> {
        let list = self.describe("models").await.unwrap_or_default();
        let mut models = list["data"].as_array().into_iter().flatten();
        let name = without_variant(&self.plan.model);
        let model = models.find(|m| m["id"].as_str().map(without_variant) == Some(name));
        if let Some(canonical) = model.and_then(|model| model["canonical_slug"].as_str()) {
            self.canonical_name.get_or_init(|| canonical.to_owned());
        }
        let level = self.level_doubt(model, probe)?;
        Ok(level.into_iter().chain(self.upstream_doubt().await).collect())
    }

    fn level_doubt(
        &self,
        model: Option<&Value>,
        probe: &mut Probe,
    ) -> Result<Option<Check>, Check> {
        let Some(level) = self.settings.claims.thinking.filter(|_| !self.declares_levels()) else {
            return Ok(None);
        };
        let Some(model) = model else {
            let known = self.settings.supports(self.provider().name).thinking.is_some();
            let found = "OpenRouter moves a level to the nearest that the model has, and its \
                         list of those could not be read";
            let doubted = !known && level != Thinking::Off;
            return Ok(doubted.then(|| Check::unverified("thinking", level, found)));
        };
        let reasoning = &model["reasoning"];
        let parameters = model["supported_parameters"].as_array();
        if reasoning.is_null() && parameters.is_some_and(|it| !it.contains(&"reasoning".into())) {
            plan::unsupported_level(&self.settings, &[Thinking::Off]).map_or(Ok(()), Err)?;
            (self.quirks().no_level, probe.sends_level) = (true, false);
            let found = "OpenRouter lists the model as one that cannot reason";
            return Ok(Some(Check::passed("thinking", level, Evidence::Resolved, found)));
        }
        let efforts = reasoning.get("supported_efforts");
        if efforts.is_none() {
            probe.level_is_read = Some(false);
        }
        let has = |level: &Thinking| match efforts.and_then(Value::as_array) {
            _ if *level == Thinking::Off => reasoning["mandatory"] != true,
            Some(efforts) => efforts.iter().any(|effort| effort == level.as_str()),
            None => true,
        };
        let levels = Vec::from_iter(Thinking::ALL.into_iter().filter(has));
        plan::unsupported_level(&self.settings, &levels).map_or(Ok(None), Err)
    }

    /// Hosts of one model can run it at different precisions.
    async fn upstream_doubt(&self) -> Option<Check> {
        if self.plan.upstream.is_some() {
            return None;
        }
        let found = match self.describe(&format!("models/{}/endpoints", self.plan.model)).await {
            Err(failure) if failure.status == Some(404) => return None,
            Err(_) => "the list of this model's hosts could not be read".to_owned(),
            Ok(list) => {
                let hosts = list["data"]["endpoints"].as_array()?;
                let field =
                    |name| BTreeSet::from_iter(hosts.iter().filter_map(|h| h[name].as_str()));
                if field("quantization").len() <= 1 {
                    return None;
                }
                let tags = Vec::from_iter(field("tag")).join(", ");
                format!("its hosts differ in quantization, and any may answer: {tags}")
            }
        };
        let remedy = "name one host in `upstream`, or set allow_unverified = true to take any";
        Some(Check { remedy: Some(remedy.into()), ..Check::unverified("upstream", "unset", found) })
    }
}
