//! What replies show about how they were made. Live, stored and recorded replies all pass here.

use std::collections::{BTreeMap, BTreeSet};

use pi_eval_config::Label;
use pi_eval_core::evidence::{Check, Evidence, Resolved};
use pi_eval_core::{Reply, Thinking};

pub(crate) const NO_THINKING_REMEDY: &str =
    "use a model and server that can think, or remove `thinking` from the config";

/// What thinking comes to where no level can be told.
pub(crate) const REASONS: &str = "the model reasons";
pub(crate) const NO_REASONING: &str = "no reasoning";

/// Adaptive models skip reasoning on easy tasks, so only a long run of replies with none, and no
/// probe with any, contradicts a level.
const SILENT_REPLIES_THAT_CONTRADICT: usize = 20;

/// A tally of evidence over replies.
#[derive(Debug, Clone, Default)]
pub struct Observed {
    /// The models that answered.
    pub models: BTreeSet<String>,
    /// The levels that were reported.
    pub levels: BTreeSet<Thinking>,
    /// Replies that show reasoning.
    pub reasoned: usize,
    /// Replies that show there was none.
    pub unreasoned: usize,
    /// How many review loops ended in each way.
    pub reviews: BTreeMap<String, usize>,
}

impl Observed {
    /// Counts a reply.
    pub fn see(&mut self, reply: &Reply) {
        if !reply.outcome.is_final() {
            return;
        }
        if let Some(model) = reply.model.as_ref().filter(|model| !self.models.contains(*model)) {
            self.models.insert(model.clone());
        }
        self.levels.extend(reply.thinking);
        self.see_reasoning(reply.reasoned);
        if let Some(ending) = reply.work.as_ref().and_then(|work| work.review.clone()) {
            *self.reviews.entry(ending).or_default() += 1;
        }
    }

    /// Counts a reply of which only this is known.
    pub fn see_reasoning(&mut self, reasoned: Option<bool>) {
        match reasoned {
            Some(true) => self.reasoned += 1,
            Some(false) => self.unreasoned += 1,
            None => {}
        }
    }

    /// Brings the checks that were made before a run up to date with its replies.
    pub fn revise(&self, label: &Label, checks: &mut Vec<Check>) {
        let known = self.reasoned + self.unreasoned;
        if let Some(check) =
            checks.iter_mut().find(|check| check.setting == "thinking" && known > 0)
        {
            let share = format!("reasoning in {} of {known} replies", self.reasoned);
            match self.never_reasoned(label) {
                Some(mismatch) if check.evidence != Evidence::Observed => *check = mismatch,
                _ => check.found = format!("{}; {share}", check.found),
            }
        }
        if !self.reviews.is_empty() {
            let endings = Vec::from_iter(self.reviews.iter().map(|(how, n)| format!("{n} {how}")));
            let found = "from each reply's record";
            checks.push(Check::passed("reviews", endings.join(", "), Evidence::Observed, found));
        }
        if let Some(mismatch) = self.contradiction(label) {
            checks.retain(|check| check.setting != mismatch.setting);
            checks.push(mismatch);
        }
    }

    /// What contradicts the label, however few the replies.
    pub fn contradiction(&self, label: &Label) -> Option<Check> {
        self.wrong_model(label).or_else(|| self.wrong_level(label))
    }

    fn wrong_model(&self, label: &Label) -> Option<Check> {
        let asked = label.model.as_deref().unwrap_or("one model");
        if let Some(other) = self.models.iter().find(|model| !label.admits_model(model)) {
            let remedy = format!(
                "check what the server has loaded; if it is the same model under another name, \
                 add served_as = [{other:?}]"
            );
            return Some(Check::mismatch("model", asked, format!("{other} answered"), remedy));
        }
        let undeclared = self.models.iter().filter(|model| !label.served_as.contains(model));
        (undeclared.count() > 1).then(|| {
            let names = Vec::from_iter(self.models.iter().map(String::as_str)).join(" and ");
            let remedy = "name one exact version, or collect all replies again with --fresh";
            Check::mismatch("model", asked, format!("replies come from {names}"), remedy)
        })
    }

    fn wrong_level(&self, label: &Label) -> Option<Check> {
        let asked = label.thinking.or(self.levels.first().copied())?;
        let found = match self.levels.iter().find(|level| **level != asked) {
            Some(other) => format!("replies were made at {other}"),
            None if asked == Thinking::Off && self.reasoned > 0 => "the model reasoned".to_owned(),
            None => return None,
        };
        let remedy = "set `thinking` to the level that really runs, or use a model and server that \
                      can run the level you want";
        Some(Check::mismatch("thinking", asked, found, remedy))
    }

    /// The contradiction in a whole run that was meant to think and never did.
    fn never_reasoned(&self, label: &Label) -> Option<Check> {
        // At the lowest levels a model may rightly never reason.
        let asked = label.thinking.filter(|level| *level > Thinking::Low)?;
        (self.reasoned == 0 && self.unreasoned >= SILENT_REPLIES_THAT_CONTRADICT).then(|| {
            let found = format!("none of {} replies has any reasoning", self.unreasoned);
            Check::mismatch("thinking", asked, found, NO_THINKING_REMEDY)
        })
    }

    /// Whether a side that sets no level has turned out to run as `off` would.
    pub fn thinks_no_more_than_off(&self, label: &Label, effective: &Resolved) -> bool {
        let saw_none = effective.get("thinking").is_some_and(|it| it == NO_REASONING);
        let is_silent = self.reasoned == 0 && self.unreasoned >= SILENT_REPLIES_THAT_CONTRADICT;
        saw_none && is_silent && label.thinking.is_none_or(|level| level == Thinking::Off)
    }

    /// The model that answered, unless the label declares it as just another name.
    pub fn snapshot(&self, label: &Label) -> Option<&str> {
        self.models.iter().find(|model| !label.served_as.contains(model)).map(String::as_str)
    }

    /// Whether this reply would add a model or a level, or the first reasoning.
    pub fn would_learn_from(&self, reply: &Reply) -> bool {
        reply.model.as_ref().is_some_and(|model| !self.models.contains(model))
            || reply.thinking.is_some_and(|level| !self.levels.contains(&level))
            || reply.reasoned == Some(true) && self.reasoned == 0
    }

    /// The evidence for the model, if the label names one.
    pub fn model_check(&self, label: &Label) -> Option<Check> {
        let asked = label.model.as_ref()?;
        Some(match self.models.first() {
            Some(served) => Check::passed("model", asked, Evidence::Observed, served),
            None => Check::unverified("model", asked, "the replies do not name a model"),
        })
    }
}
