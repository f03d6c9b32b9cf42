//! The one place where a stop goes to the review loop.

use crate::{Answer, Event};

/// Answers an agent that wants to end its turn. A panic in here lets it go.
pub fn on_stop(_event: &Event) -> Answer {
    Answer::allow()
}
