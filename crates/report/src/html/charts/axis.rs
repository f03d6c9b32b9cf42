//! A range that ends on round numbers.

pub(super) struct Axis {
    first: i32,
    last: i32,
    step: f64,
    /// Whether it runs up the page, where places run down.
    is_upright: bool,
}

pub(super) struct Tick {
    pub at: f64,
    pub label: String,
    /// The CSS class that aligns its label.
    pub anchor: &'static str,
}

impl Axis {
    pub fn covering(low: f64, high: f64, steps: f64) -> Self {
        let rough = if high > low { (high - low) / steps } else { 1.0 };
        let power = 10_f64.powf(rough.log10().floor());
        let round = [1.0, 2.0, 5.0].into_iter().find(|round| round * power >= rough);
        let step = round.unwrap_or(10.0) * power;
        let first = (low / step).floor() as i32;
        Self { first, last: ((high / step).ceil() as i32).max(first + 1), step, is_upright: false }
    }

    /// An upright axis for these shares, in percent, with some room around them.
    pub fn of_shares(shares: impl Iterator<Item = f64> + Clone) -> Option<Self> {
        let (low, high) = (shares.clone().reduce(f64::min)?, shares.reduce(f64::max)?);
        Some(
            Self::covering((100.0 * low - 5.0).max(0.0), (100.0 * high + 5.0).min(100.0), 5.0)
                .upright(),
        )
    }

    pub fn upright(self) -> Self {
        Self { is_upright: true, ..self }
    }

    pub fn place(&self, value: f64) -> f64 {
        let share = (value / self.step - f64::from(self.first)) / f64::from(self.last - self.first);
        percentage(if self.is_upright { 1.0 - share } else { share })
    }

    pub fn ticks(&self, label: impl Fn(&str) -> String) -> Vec<Tick> {
        let places = (-self.step.log10().floor()).max(0.0) as usize;
        let values = (self.first..=self.last).map(|steps| f64::from(steps) * self.step);
        let tick = |value| Tick {
            at: self.place(value),
            label: label(&format!("{value:.places$}")),
            anchor: "",
        };
        values.map(tick).collect()
    }
}

pub(super) fn percentage(share: f64) -> f64 {
    (10_000.0 * share).round() / 100.0
}
