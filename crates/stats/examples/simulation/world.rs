//! Simulated pairs of configs whose true difference is known.

use fastrand::Rng;
use pi_eval_stats::Scores;
use statrs::distribution::{ContinuousCDF, Normal};

const EASE: f64 = 1.5;
const EASE_DEVIATION: f64 = 2.5;

/// How the two sides behave on a task. Side A is the noisy, the better or the more reliable one.
#[derive(Debug, Clone, Copy)]
pub enum Model {
    /// Both sides share each task's difficulty: 70% easy, 10% hard and 20% anywhere between.
    Alike,
    /// A passes any task with this chance; B always passes this share of the tasks, and never the rest.
    NoisyAndSteady(f64),
    /// Only A can do the share `wins` of the tasks, and only B the share `losses`. Any reply slips with chance `slip`.
    Split { wins: f64, losses: f64, slip: f64 },
    /// A score is the task's level, the side's own bent for it, and noise in half of the tasks. A has `lead` more.
    PartialCredit { lead: f64 },
    /// Scores are 0.95 for B; for A they are 1, but 0 on one task in twenty.
    RareCollapse,
    /// Sampled models. On the logit scale a task's ease is normal, with mean 1.5 and deviation 2.5, and each side adds
    /// a normal bent of its own, with deviation 1. The sides are `shift` apart, evenly about that mean.
    Sampled { shift: f64 },
}

/// A model, a suite and a way of losing replies.
#[derive(Debug, Clone, Copy)]
pub struct World {
    pub model: Model,
    pub tasks: usize,
    pub reps: [usize; 2],
    /// Cluster sizes, used in turn.
    pub clusters: Option<&'static [usize]>,
    /// The chance that a task behaves exactly as the first of its cluster does.
    pub cohesion: f64,
    /// The chance that a reply of A that would have failed goes missing.
    pub lost_failures: f64,
}

/// The scores of one run.
pub struct Run {
    pub a: Scores,
    pub b: Scores,
    pub clusters: Option<Vec<u32>>,
}

#[derive(Clone, Copy)]
enum Ability {
    Chance(f64),
    Score { level: f64, noise: f64 },
}

impl Ability {
    fn reply(self, rng: &mut Rng) -> f64 {
        match self {
            Ability::Chance(chance) => f64::from(rng.f64() < chance),
            Ability::Score { level, noise } => level + noise * (rng.f64() - 0.5),
        }
    }
}

fn logistic(logit: f64) -> f64 {
    (1.0 + (-logit).exp()).recip()
}

fn normal(quantile: f64) -> f64 {
    Normal::standard().inverse_cdf(quantile)
}

/// The pass rate of a sampled model whose ease is raised by `shift`.
fn sampled_pass_rate(shift: f64) -> f64 {
    const POINTS: u32 = 4000;
    let deviation = EASE_DEVIATION.hypot(1.0);
    let ease = |point| EASE + deviation * normal((f64::from(point) + 0.5) / f64::from(POINTS));
    (0..POINTS).map(|point| logistic(ease(point) + shift)).sum::<f64>() / f64::from(POINTS)
}

impl Model {
    pub fn difference(self) -> f64 {
        match self {
            Model::Alike | Model::NoisyAndSteady(_) | Model::RareCollapse => 0.0,
            Model::Split { wins, losses, slip } => (wins - losses) * (1.0 - 2.0 * slip),
            Model::PartialCredit { lead } => lead,
            Model::Sampled { shift } => {
                sampled_pass_rate(shift / 2.0) - sampled_pass_rate(-shift / 2.0)
            }
        }
    }

    fn task(self, rng: &mut Rng) -> [Ability; 2] {
        let draw = rng.f64();
        match self {
            Model::Alike => [Ability::Chance(((draw - 0.1) / 0.2).clamp(0.0, 1.0)); 2],
            Model::NoisyAndSteady(accuracy) => {
                [accuracy, f64::from(draw < accuracy)].map(Ability::Chance)
            }
            Model::Split { wins, losses, slip } => {
                let can = [!(wins..wins + losses).contains(&draw), draw >= wins];
                can.map(|can| Ability::Chance(if can { 1.0 - slip } else { slip }))
            }
            Model::PartialCredit { lead } => {
                let noise = if rng.bool() { 0.2 } else { 0.0 };
                [lead, 0.0].map(|lead| Ability::Score {
                    level: 0.1 + 0.2 * draw + 0.5 * rng.f64() + lead,
                    noise,
                })
            }
            Model::RareCollapse => {
                [f64::from(draw < 0.95), 0.95].map(|level| Ability::Score { level, noise: 0.0 })
            }
            Model::Sampled { shift } => [shift, -shift].map(|shift| {
                let ease = EASE + EASE_DEVIATION * normal(draw) + normal(rng.f64());
                Ability::Chance(logistic(ease + shift / 2.0))
            }),
        }
    }
}

impl World {
    pub const fn new(model: Model, tasks: usize, reps: usize) -> World {
        World { model, tasks, reps: [reps; 2], clusters: None, cohesion: 0.0, lost_failures: 0.0 }
    }

    pub const fn clustered(self, sizes: &'static [usize], cohesion: f64) -> World {
        World { clusters: Some(sizes), cohesion, ..self }
    }

    pub fn run(&self, rng: &mut Rng) -> Run {
        let sizes = self.clusters.unwrap_or(&[1]).iter().cycle();
        let labels = (0..).zip(sizes).flat_map(|(label, &size)| std::iter::repeat_n(label, size));
        let labels: Vec<u32> = labels.take(self.tasks).collect();
        let mut cells = [Vec::new(), Vec::new()];
        for cluster in labels.chunk_by(|a, b| a == b) {
            let shared = self.model.task(rng);
            for _ in cluster {
                let abilities =
                    if rng.f64() < self.cohesion { shared } else { self.model.task(rng) };
                for (side, ability) in abilities.into_iter().enumerate() {
                    cells[side].extend((0..self.reps[side]).map(|_| {
                        let score = ability.reply(rng);
                        (side == 1 || score > 0.0 || rng.f64() >= self.lost_failures)
                            .then_some(score)
                    }));
                }
            }
        }
        let [a, b] = cells;
        let scores = |side: usize, cells| {
            Scores::new(self.reps[side], cells).expect("models give scores in [0, 1]")
        };
        Run { a: scores(0, a), b: scores(1, b), clusters: self.clusters.map(|_| labels) }
    }
}
