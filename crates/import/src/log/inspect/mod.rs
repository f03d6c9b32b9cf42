//! Inspect's logs: one JSON document, or an archive with a member for each sample.

mod archive;
mod sample;

use pi_eval_core::Diagnostic;
use pi_eval_runner::imported::LoggedTask;
use serde::Deserialize;
use serde_json::Value;

pub(super) use self::archive::archive;
use self::sample::{Digested, Sample};
use super::source::Source;
use super::{Item, Log, Need, Reading, distinct, shapes_replies};
use crate::json::text_of;

/// Our names for some of Inspect's settings.
const RENAMED: [(&str, &str); 2] = [("reasoning_effort", "thinking"), ("system_message", "system")];

#[derive(Deserialize)]
struct Document {
    eval: Value,
    #[serde(default)]
    plan: Value,
}

pub(super) fn document(source: &Source, reading: &Reading) -> Result<Log, Diagnostic> {
    let (mut document, mut stream) =
        (Document { eval: Value::Null, plan: Value::Null }, source.stream()?);
    // Samples need the model's name, which need not come before them.
    while let Some(key) = stream.key()? {
        if key == "eval" {
            document.eval = stream.value()?;
            break;
        }
        stream.skip()?;
    }
    let (mut samples, mut stream) = (Vec::new(), source.stream()?);
    while let Some(key) = stream.key()? {
        match &*key {
            "plan" => document.plan = stream.value()?,
            "samples" if stream.is_at_a_list()? => {
                samples = stream.records(|it: Sample| it.digested(document.model(), reading))?;
            }
            _ => stream.skip()?,
        }
    }
    stream.end()?;
    document.log(samples, reading)
}

impl Document {
    fn model(&self) -> &str {
        self.eval["model"].as_str().unwrap_or_default()
    }

    fn log(&self, mut samples: Vec<Digested>, reading: &Reading) -> Result<Log, Diagnostic> {
        let Reading { selector, need, .. } = *reading;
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
        samples.into_iter().try_for_each(|sample| log.add(sample.into_item(scorer, reading)?))?;
        Ok(log)
    }

    /// The settings, and the tasks that were planned, so that those never reached count as missing.
    fn heading(&self) -> Result<Log, Diagnostic> {
        let mut log = Log::new("Inspect");
        log.run = self.eval["eval_id"].as_str().map(str::to_owned);
        log.state("model", self.eval["model"].clone());
        log.states_all = true;
        log.state_arguments("model_args", &self.eval["model_args"]);
        let configs = [&self.eval["model_generate_config"], &self.plan["config"]];
        for (theirs, value) in configs.into_iter().filter_map(Value::as_object).flatten() {
            let ours = RENAMED.iter().find(|(name, _)| name == theirs).map_or(&**theirs, |it| it.1);
            if shapes_replies(theirs) {
                log.state(ours, value.clone());
            }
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
