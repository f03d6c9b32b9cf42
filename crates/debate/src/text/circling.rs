//! When the echoes of rounds add up to a debate that goes in circles.

use serde::{Deserialize, Serialize};

/// A long debate has many chances of a false alarm, so the odds are divided by its length past the first
/// few rounds, but never by so much that a plain repeat would pass.
const FEW_ROUNDS: f64 = 3.0;
const MANY_ROUNDS: usize = 24;
/// The mean echo of two rounds that stops a debate. The round before them adds a share of what it has
/// above `FAINT`.
const CIRCLES: f64 = -0.65;
const THIRD_ROUND: f64 = 0.5;
const FAINT: f64 = -1.0;
/// Each speaker must reach this in one of the two rounds: one who is stuck is no circle.
const EACH_SPEAKER: f64 = -1.2;
/// Each round must reach this: one repeat beside a new round is no circle either.
const EACH_ROUND: f64 = -1.5;

/// How clearly a round repeats earlier ones.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Repetition {
    #[default]
    None,
    Faint,
    Plain,
}

impl Repetition {
    pub fn of(echoes: &[f64]) -> Self {
        match mean(echoes) {
            0.0.. => Self::Plain,
            FAINT.. => Self::Faint,
            _ => Self::None,
        }
    }
}

/// What is taken off each echo in this round.
pub fn allowance(round: usize) -> f64 {
    (round.min(MANY_ROUNDS) as f64 / FEW_ROUNDS).max(1.0).ln()
}

/// Whether the last two rounds brought nothing new. They come newest first, each as its speakers' echoes.
pub fn circles<'a>(mut rounds: impl Iterator<Item = &'a [f64]>) -> bool {
    let Some((last, before)) = rounds.next().zip(rounds.next()) else { return false };
    let third = rounds.next().map_or(0.0, |it| THIRD_ROUND * (mean(it) - FAINT).max(0.0));
    last.iter().zip(before).all(|(now, then)| now.max(*then) >= EACH_SPEAKER)
        && mean(last).min(mean(before)) >= EACH_ROUND
        && mean(last).midpoint(mean(before)) + third >= CIRCLES
}

/// A round with no echoes, such as the first, is as far from repeating as can be.
fn mean(echoes: &[f64]) -> f64 {
    let sum = echoes.iter().copied().reduce(|a, b| a + b).unwrap_or(f64::NEG_INFINITY);
    sum / echoes.len() as f64
}
