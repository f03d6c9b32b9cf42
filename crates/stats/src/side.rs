use serde::{Deserialize, Serialize};

/// One side of a comparison. Differences are A minus B.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Side {
    /// The first config.
    A,
    /// The config that it is compared with.
    B,
}

impl Side {
    pub(crate) const BOTH: [Side; 2] = [Side::A, Side::B];

    /// The opposite side.
    pub fn other(self) -> Side {
        match self {
            Side::A => Side::B,
            Side::B => Side::A,
        }
    }

    /// Turns A minus B into this side minus the other.
    pub(crate) fn lead(self, difference: f64) -> f64 {
        match self {
            Side::A => difference,
            Side::B => -difference,
        }
    }
}
