//! Frugal mode: under the strict rule, stop repeating a task once it can be neither a win nor a loss.

use crate::replies::Replies;
use crate::side::Side;

/// The side whose next repetition of one task is still needed, or `None` when the task is settled.
///
/// `a` and `b` hold the replies asked for so far, in order, with `None` for one that went missing. The first
/// repetition of both sides is always needed, so those two can be asked for at once.
pub fn frugal_next(a: &[Option<f64>], b: &[Option<f64>], reps: usize) -> Option<Side> {
    next(&[a, b].map(|scores| scores.iter().copied().collect()), reps)
}

fn next([a, b]: &[Replies; 2], reps: usize) -> Option<Side> {
    let fewest = a.asked.min(b.asked);
    if fewest >= reps || (fewest > 0 && !a.can_beat(b) && !b.can_beat(a)) {
        return None;
    }
    // Sides take turns. The lower score goes first: on most suites a failure is the likelier fluke.
    Some(if (a.asked, a.first) <= (b.asked, b.first) { Side::A } else { Side::B })
}

/// The replies that frugal mode reads from these rows.
pub(crate) fn replay(rows: [&[Option<f64>]; 2], reps: usize) -> [Replies; 2] {
    let mut read = [Replies::default(); 2];
    while let Some(side) = next(&read, reps) {
        let replies = &mut read[side as usize];
        replies.add(rows[side as usize].get(replies.asked).copied().flatten());
    }
    read
}
