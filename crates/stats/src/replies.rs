use crate::numeric::sign;

/// One side's replies to one task, so far.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Replies {
    pub asked: usize,
    pub answered: usize,
    pub first: Option<f64>,
    pub varies: bool,
    pub partial_credit: bool,
    pub sum: f64,
}

impl FromIterator<Option<f64>> for Replies {
    fn from_iter<I: IntoIterator<Item = Option<f64>>>(scores: I) -> Replies {
        let mut replies = Replies::default();
        scores.into_iter().for_each(|score| replies.add(score));
        replies
    }
}

impl Replies {
    pub fn add(&mut self, score: Option<f64>) {
        self.asked += 1;
        if let Some(score) = score {
            self.answered += 1;
            self.sum += score;
            self.partial_credit |= sign(score.min(1.0 - score)) != 0.0;
            self.varies |= sign(score - *self.first.get_or_insert(score)) != 0.0;
        }
    }

    /// Whether further replies could make this a win under the strict rule.
    pub fn can_beat(&self, other: &Replies) -> bool {
        !self.varies
            && !other.varies
            && sign(self.first.unwrap_or(1.0) - other.first.unwrap_or(0.0)) > 0.0
    }

    pub fn missing(&self) -> usize {
        self.asked - self.answered
    }

    pub fn mean(&self) -> Option<f64> {
        (self.answered > 0).then(|| self.sum / self.answered as f64)
    }
}
