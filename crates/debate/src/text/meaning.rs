//! What an embedding model makes of a turn.

use serde::{Deserialize, Serialize};

/// Vectors are saved with the debate, and more digits would change nothing.
const STEPS: f64 = 1e4;

/// A direction, at right angles to the topic's. It is empty where there is no model.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Meaning(Vec<f64>);

impl Meaning {
    /// From what the command printed for the topic and then so many turns.
    pub fn read_all(printed: &str, turns: usize) -> Result<Vec<Self>, String> {
        let vectors: Vec<Vec<f64>> = serde_json::from_str(printed)
            .map_err(|error| format!("it must print a JSON list of vectors: {error}"))?;
        let is_even = vectors.iter().all(|it| !it.is_empty() && it.len() == vectors[0].len());
        if vectors.len() != turns + 1 || !is_even {
            return Err(format!("it must print {} vectors of one length", turns + 1));
        }
        let topic = Self::unit(vectors[0].clone());
        let beside_topic = |vector: Vec<f64>| {
            let whole = Self::unit(vector);
            let along = whole.likeness(&topic);
            Self::unit(whole.0.iter().zip(&topic.0).map(|(it, topic)| it - along * topic).collect())
        };
        Ok(vectors.into_iter().skip(1).map(beside_topic).collect())
    }

    fn unit(vector: Vec<f64>) -> Self {
        let length = vector.iter().fold(0.0, |length: f64, it| length.hypot(*it));
        let length = length.max(f64::MIN_POSITIVE);
        Self(vector.iter().map(|it| (it / length * STEPS).round() / STEPS).collect())
    }

    pub fn is_known(&self) -> bool {
        !self.0.is_empty()
    }

    /// From -1 to 1, and 0 if either is unknown.
    pub fn likeness(&self, other: &Self) -> f64 {
        self.0.iter().zip(&other.0).map(|(a, b)| a * b).sum()
    }
}
