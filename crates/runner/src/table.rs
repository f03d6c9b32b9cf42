//! One side's replies, by task and repetition, each reduced to what the caller needs of it.

use pi_eval_core::{Outcome, Reply, Turn};
use rust_decimal::Decimal;

/// What is kept of a reply. The text is not: `value` is whatever the caller made of it.
#[derive(Debug, Clone)]
pub struct Entry<T> {
    /// How the call ended.
    pub outcome: Outcome,
    /// Whether it came from the store, not from a call that this command made.
    pub reused: bool,
    /// What it cost.
    pub cost: Option<Decimal>,
    /// Its input and output tokens.
    pub tokens: Option<[u32; 2]>,
    /// How long it took.
    pub latency_ms: Option<u32>,
    /// How often the model was called for it.
    pub turns: Option<u16>,
    /// How many tools the model asked for.
    pub tool_calls: Option<u16>,
    /// When it arrived, in seconds since 1970.
    pub at: Option<u32>,
    /// What the caller made of it.
    pub value: T,
}

impl<T> Entry<T> {
    pub(crate) fn new(reply: &Reply, cost: Option<Decimal>, value: T) -> Self {
        let narrow = |count: u64| u32::try_from(count).unwrap_or(u32::MAX);
        let [turns, tool_calls] =
            steps(reply).map(|count| Some(u16::try_from(count?).unwrap_or(u16::MAX)));
        Self {
            turns,
            tool_calls,
            outcome: reply.outcome,
            reused: false,
            cost,
            tokens: reply.usage.map(|usage| [usage.total_input(), usage.output].map(narrow)),
            latency_ms: reply.latency_ms.map(narrow),
            at: reply.at.and_then(|at| at.try_into().ok()),
            value,
        }
    }
}

/// A reply's turns and tool calls. With no transcript, only one that used no tool is known to have taken one turn.
fn steps(reply: &Reply) -> [Option<usize>; 2] {
    if reply.turns.is_empty() {
        let calls = reply.tool_calls.as_ref().map(Vec::len);
        return [(calls == Some(0)).then_some(1), calls];
    }
    let calls = reply.turns.iter().filter_map(|turn| match turn {
        Turn::Assistant { calls, .. } => Some(calls.len()),
        _ => None,
    });
    [Some(calls.clone().count()), Some(calls.sum())]
}

/// A grid of entries.
#[derive(Debug, Clone)]
pub struct Table<T> {
    tasks: usize,
    by_rep: Vec<Vec<Option<Entry<T>>>>,
}

impl<T> Table<T> {
    /// An empty table for so many tasks.
    pub fn new(tasks: usize) -> Self {
        Self { tasks, by_rep: Vec::new() }
    }

    /// The repetitions that it has room for: up to the last that holds a reply or was recorded.
    pub fn reps(&self) -> usize {
        self.by_rep.len()
    }

    /// The entry for a task and a repetition, both from 0.
    pub fn get(&self, task: usize, rep: usize) -> Option<&Entry<T>> {
        self.by_rep.get(rep)?.get(task)?.as_ref()
    }

    /// Whether a reply is still wanted here: there is none, or only an error or a timeout.
    pub fn is_open(&self, task: usize, rep: usize) -> bool {
        self.get(task, rep).is_none_or(|entry| !entry.outcome.is_final())
    }

    /// Whether any call ended in an error or a timeout.
    pub fn has_failures(&self) -> bool {
        self.by_rep.iter().flatten().flatten().any(|entry| !entry.outcome.is_final())
    }

    /// Forgets an entry, and returns it.
    pub fn take(&mut self, task: usize, rep: usize) -> Option<Entry<T>> {
        self.by_rep.get_mut(rep)?.get_mut(task)?.take()
    }

    /// The first final reply stands: a later one would be a second draw.
    pub(crate) fn insert(&mut self, task: usize, rep: usize, entry: Entry<T>) {
        while self.by_rep.len() <= rep {
            self.by_rep.push(std::iter::repeat_with(|| None).take(self.tasks).collect());
        }
        if self.is_open(task, rep) {
            self.by_rep[rep][task] = Some(entry);
        }
    }

    pub(crate) fn push_rep(&mut self, entries: Vec<Option<Entry<T>>>) {
        self.by_rep.push(entries);
    }
}
