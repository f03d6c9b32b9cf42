//! What is sent for a task, once a config has framed it.

use pi_eval_core::{Image, Message, Spoken, Tool, ToolResult};

/// Something that has happened since the prompt.
#[derive(Debug, Clone)]
pub enum Step {
    /// The model said this text, in this turn.
    Said(String, Spoken),
    /// The tools of that turn returned these, in the order of its calls.
    Results(Vec<ToolResult>),
    /// The user went on.
    Followup(String),
}

/// One call's input. The back end adds its own settings, such as the model.
#[derive(Debug, Clone, Default)]
pub struct Request {
    /// The system prompt.
    pub system: Option<String>,
    /// The conversation, ending with the user's turn.
    pub messages: Vec<Message>,
    /// The pictures that go with the last of those.
    pub images: Vec<Image>,
    /// What has followed them.
    pub steps: Vec<Step>,
    /// Whether more may follow, so that the reply needs its [`Spoken`].
    pub may_go_on: bool,
    /// The tools on offer.
    pub tools: Vec<Tool>,
    /// The address of a [`ToolServer`](crate::ToolServer) that has them, for an agent CLI.
    pub tool_server: Option<String>,
    /// Where the agent works, for a workspace task.
    pub folder: Option<crate::Folder>,
    /// The task's values for the columns that an application's `request` names.
    pub columns: serde_json::Map<String, serde_json::Value>,
    /// The most model calls for the reply, if the task says.
    pub max_turns: Option<u32>,
    /// The repetition, from 0.
    pub rep: usize,
    /// For a probe: an output cap to use if it is lower than the config's.
    pub probe_cap: Option<u32>,
    /// For a probe: ask for a thinking level that does not exist, to see if the server objects.
    pub nonsense_level: bool,
}

impl Request {
    /// The word to send for [`nonsense_level`](Self::nonsense_level).
    pub const NONSENSE_LEVEL: &str = "no-such-level";

    /// This repetition's seed, given the first's. One seed for all would hide the noise.
    pub fn seed(&self, first: Option<i64>) -> Option<i64> {
        first.map(|seed| seed.wrapping_add(self.rep as i64))
    }

    /// The last user message.
    pub fn prompt(&self) -> &str {
        let mut steps = self.steps.iter().rev();
        let later =
            steps.find_map(|it| if let Step::Followup(text) = it { Some(text) } else { None });
        later.or(self.messages.last().map(|message| &message.content)).map_or("", String::as_str)
    }

    /// Each message, with the pictures that go with it.
    pub fn pictured(&self) -> impl Iterator<Item = (&Message, &[Image])> {
        let images = |at| if at == self.messages.len() { &*self.images } else { &[] };
        (1..).zip(&self.messages).map(move |(at, message)| (message, images(at)))
    }

    /// The lower of the config's output cap and the probe's.
    pub fn cap(&self, configured: Option<u32>) -> Option<u32> {
        configured.into_iter().chain(self.probe_cap).min()
    }

    /// Whether any text that is sent holds `text`.
    pub fn mentions(&self, text: &str) -> bool {
        let turns = self.messages.iter().map(|message| &message.content);
        self.system.iter().chain(turns).any(|said| said.contains(text))
    }

    /// The size in bytes of all the text sent. No tokenizer makes more tokens than that of it.
    pub fn bytes(&self) -> u64 {
        let messages: usize = self.messages.iter().map(|message| message.content.len()).sum();
        let tools = serde_json::to_string(&self.tools).map_or(0, |json| json.len());
        let steps = self.steps.iter().map(|step| match step {
            Step::Said(text, spoken) => {
                let calls = spoken.calls.iter();
                text.len()
                    + calls.map(|it| it.name.len() + it.arguments.to_string().len()).sum::<usize>()
            }
            Step::Results(results) => results.iter().map(|result| result.text.len()).sum(),
            Step::Followup(text) => text.len(),
        });
        (self.system.as_ref().map_or(0, String::len) + messages + tools + steps.sum::<usize>())
            as u64
    }
}
