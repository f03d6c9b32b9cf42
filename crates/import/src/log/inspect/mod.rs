//! Inspect's logs: one JSON document, or an archive with a member for each sample.

mod archive;
mod sample;

use pi_eval_core::Diagnostic;
use pi_eval_runner::imported::LoggedTask;
use serde::Deserialize;
use serde_json::Value;

pub(super) use self::archive::archive;
use self::sample::{Digested, Sample};
use super::selector::Selector;
use super::{Item, Log, Need, distinct};
use crate::json::{self, text_of};

#[derive(Deserialize)]
struct Document {
    eval: Value,
    #[serde(default)]
    plan: Value,
    samples: Option<Vec<Sample>>,
}

pub(super) fn document(text: &str, selector: &Selector, need: Need) -> Result<Log, Diagnostic> {
    let mut document: Document = json::parse(text)?;
    let samples = document.samples.take().into_iter().flatten();
    let samples = samples.map(|sample| sample.digested(document.model())).collect();
    document.log(samples, selector, need)
}

impl Document {
    fn model(&self) -> &str {
        self.eval["model"].as_str().unwrap_or_default()
    }

    fn log(
        &self,
        mut samples: Vec<Digested>,
        selector: &Selector,
        need: Need,
    ) -> Result<Log, Diagnostic> {
        selector.allow(&["scorer"])?;
        let mut log = self.heading()?;
        samples.sort_by_key(|sample| sample.logged.rep);
        let scorers = distinct(samples.iter().flat_map(|sample| &sample.scores).map(|s| &s.name));
        let is_scored = need == Need::Scores && !samples.is_empty();
        let scorer = is_scored.then(|| selector.pick("scorer", &scorers)).transpose()?;
        if let Some(scorer) = scorer {
            log.scoring = format!("{scorer} {}", self.options_of(scorer));
            log.state("scorer", &**scorer);
        }
        samples.into_iter().try_for_each(|sample| log.add(sample.into_item(scorer)?))?;
        Ok(log)
    }

    /// The settings, and the tasks that were planned, so that those never reached count as missing.
    fn heading(&self) -> Result<Log, Diagnostic> {
        let mut log = Log::new("Inspect");
        log.run = self.eval["eval_id"].as_str().map(str::to_owned);
        log.state("model", self.eval["model"].clone());
        let settings = [
            ("thinking", "reasoning_effort"),
            ("temperature", "temperature"),
            ("max_tokens", "max_tokens"),
            ("system", "system_message"),
        ];
        for (ours, theirs) in settings {
            log.state(ours, self.eval["model_generate_config"][theirs].clone());
            log.state(ours, self.plan["config"][theirs].clone());
        }
        let steps = self.plan["steps"].as_array().into_iter().flatten();
        let step = |step: &Value| format!("{} {}", text_of(&step["solver"]), step["params"]);
        log.state("solver", Vec::from_iter(steps.map(step)).join(", "));
        for id in self.eval["dataset"]["sample_ids"].as_array().into_iter().flatten() {
            let task = LoggedTask { id: text_of(id), ..LoggedTask::default() };
            log.add(Item { task, ..Item::default() })?;
        }
        Ok(log)
    }

    fn options_of(&self, scorer: &str) -> String {
        let name = scorer.split('.').next().unwrap_or_default();
        let mut scorers = self.eval["scorers"].as_array().into_iter().flatten();
        let found = scorers.find(|scorer| scorer["name"] == name);
        found.map(|scorer| text_of(&scorer["options"])).unwrap_or_default()
    }
}
