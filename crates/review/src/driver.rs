//! Carries a stop to its decision. It needs no repository, hook or file.

use serde::{Deserialize, Serialize};

use crate::change::Change;
use crate::client::Client;
use crate::finding::Entry;
use crate::machine::{Decision, Input, Machine, Step};
use crate::prompt::{self, Part, Prompt};
use crate::reply::{self, Verdicts};
use crate::rules::Rules;

/// A task, and the loop that reviews the work on it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Review {
    /// What the author was asked to do.
    pub task: String,
    /// Where the loop stands. The author's responses go here.
    pub machine: Machine,
}

impl Review {
    /// An armed loop with an empty ledger.
    pub fn new(task: impl Into<String>, rules: Rules) -> Self {
        Self { task: task.into(), machine: Machine::new(rules, Vec::new()) }
    }

    /// Decides one stop, with no checks. `change` is the whole change since the baseline.
    pub async fn stop(&mut self, change: &Change, client: &mut Client<'_>) -> Decision {
        let step = self.machine.hear(Input::Stop(change.shape(self.machine.rules())));
        self.run_steps(step, change, client).await
    }

    /// Takes `step` and all that follow from it.
    pub(crate) async fn run_steps(
        &mut self,
        mut step: Step,
        change: &Change,
        client: &mut Client<'_>,
    ) -> Decision {
        loop {
            let heard = match step {
                Step::Decided(decision) => return decision,
                Step::Check => Ok(Input::ChecksPassed(change.shape(self.machine.rules()))),
                Step::Review => {
                    let (ledger, round) = (self.machine.ledger(), self.machine.rounds().len() + 1);
                    let prompt = |part: Part| prompt::review(&self.task, part, ledger, round);
                    let found = self.examine(reply::REVIEW, change, client, prompt);
                    found.await.map(Input::Reviewed)
                }
                Step::Sweep => {
                    let prompt = |part: Part| prompt::sweep(&self.task, part);
                    let found = self.examine(reply::SWEEP, change, client, prompt);
                    found.await.map(Input::Swept)
                }
                Step::Match { new, earlier } => {
                    let said = client.ask_once(&prompt::matcher(&new, &earlier)).await;
                    Ok(Input::Matched(reply::pairs(&said.text)))
                }
                Step::Judge(entry) => self.judge(&entry, change, client).await.map(Input::Ruled),
            };
            step = self.machine.hear(heard.unwrap_or_else(Input::Broke));
        }
    }

    /// The findings of every part. One part with no verdict leaves the whole with none.
    async fn examine(
        &self,
        form: Verdicts,
        change: &Change,
        client: &mut Client<'_>,
        prompt: impl Fn(Part) -> Prompt,
    ) -> Result<Vec<Entry>, String> {
        let parts = change.parts(self.machine.rules().part_bytes)?;
        let mut entries = Vec::new();
        for (index, text) in parts.iter().enumerate() {
            let prompt = prompt(Part { text, index, count: parts.len() });
            entries.extend(client.ask(&prompt, |text| reply::findings(form, text)).await?);
        }
        Ok(entries)
    }

    /// A finding that holds of any part is upheld.
    async fn judge(
        &self,
        entry: &Entry,
        change: &Change,
        client: &mut Client<'_>,
    ) -> Result<bool, String> {
        let parts = change.around(&entry.path(), self.machine.rules().part_bytes)?;
        for (index, text) in parts.iter().enumerate() {
            let prompt = prompt::judge(entry, Part { text, index, count: parts.len() });
            if client.ask(&prompt, reply::upholds).await? {
                return Ok(true);
            }
        }
        Ok(false)
    }
}
