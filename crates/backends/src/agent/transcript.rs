//! Builds a reply's turns from the pieces that a CLI reports.

use std::collections::HashMap;

use pi_eval_core::{ToolResult, ToolUse, Turn, Usage};
use serde_json::Value;

#[derive(Default)]
pub(super) struct Transcript {
    turns: Vec<Turn>,
    /// The model's call to which pieces are being added.
    open: Option<usize>,
    /// Each tool's name, by the id of the request for it.
    names: HashMap<String, String>,
}

impl Transcript {
    /// Ends the model's call, so that the next piece starts another.
    pub fn close(&mut self, counted: Option<Usage>) {
        if let Some(Turn::Assistant { usage, .. }) = self.open.take().map(|at| &mut self.turns[at])
        {
            *usage = counted;
        }
    }

    fn add(&mut self, said: &str, call: Option<ToolUse>) {
        let at = *self.open.get_or_insert_with(|| {
            self.turns.push(Turn::Assistant {
                text: String::new(),
                calls: Vec::new(),
                usage: None,
            });
            self.turns.len() - 1
        });
        if let Turn::Assistant { text, calls, .. } = &mut self.turns[at] {
            text.extend([if text.is_empty() || said.is_empty() { "" } else { "\n\n" }, said]);
            calls.extend(call);
        }
    }

    pub fn say(&mut self, text: &str) {
        self.add(text, None);
    }

    pub fn call(&mut self, id: &str, name: &str, arguments: Value) {
        self.names.insert(id.to_owned(), name.to_owned());
        self.add("", Some(ToolUse { id: id.to_owned(), name: name.to_owned(), arguments }));
    }

    pub fn result(&mut self, id: &str, text: String, is_error: bool) {
        let name = self.names.get(id).cloned().unwrap_or_default();
        self.turns.push(Turn::Tool(ToolResult { id: id.to_owned(), name, text, is_error }));
    }

    /// What the CLI or a hook says in the user's name. Before the model speaks, that is the prompt.
    pub fn user(&mut self, text: String) {
        if !self.turns.is_empty() && !text.is_empty() {
            self.turns.push(Turn::User { text });
        }
    }

    pub fn turns(self) -> Vec<Turn> {
        self.turns
    }
}
