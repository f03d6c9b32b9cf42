//! What the runner tells its caller while it works. It never prints.

use pi_eval_core::{Outcome, Spend};

/// A step of a run.
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub enum Event<'a> {
    /// Something that the user should know, in a sentence.
    Notice(&'a str),
    /// Evidence is being gathered for the side with this name.
    Probing(&'a str),
    /// So many more tasks are about to be sent.
    Planned(usize),
    /// A task's call has ended, and its reply is saved.
    Replied {
        /// How it ended.
        outcome: Outcome,
        /// What has been spent so far.
        spend: Spend,
    },
}

/// Takes events.
pub type Listener<'a> = &'a dyn Fn(Event<'_>);
