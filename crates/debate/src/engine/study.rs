//! Working through the sources: each round takes up the next part of them.

use std::ops::Range;

use super::Debate;

impl Debate<'_> {
    /// The passages for the round under way. They are paced to reach the end by the last round.
    pub(super) fn part_to_read(&self) -> Range<usize> {
        let (style, from) = (&self.setup.style, self.record.passages_read());
        if !self.has_unread(from) {
            return from..from;
        }
        let left = self.library.chars_from(from);
        let rounds_left = self.record.limit.saturating_sub(self.record.rounds.len()).max(1);
        let [usual, most] = style.reading_pace();
        let chars = left.div_ceil(rounds_left).clamp(usual, most);
        self.library.part(from, if self.sources_fit() { left } else { chars })
    }

    pub(super) fn has_unread(&self, read: usize) -> bool {
        self.setup.passages.is_some_and(|all| read < all)
    }

    pub(super) fn sources_fit(&self) -> bool {
        self.library.chars_from(0) <= self.setup.style.source_room()
    }
}
