//! What stands for a config in charts and lists.

use crate::inert;
use crate::words::clip;

pub(super) const COLOURS: usize = 6;

pub(super) fn letter(side: usize) -> String {
    ('A'..='Z').nth(side).map_or_else(|| (side + 1).to_string(), String::from)
}

/// The CSS class of its colour.
pub(super) fn colour(side: usize) -> String {
    format!("side-{}", side % COLOURS)
}

pub(super) fn label(name: &str) -> String {
    inert::line(&clip(name, 60)).into_owned()
}
