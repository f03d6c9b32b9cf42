//! The answer to "which is best, and which is the cheapest that is as good?"

use super::answer::{Answer, Question};
use super::cost::{self, for_a_thousand};
use super::words::{count, dollars, or_unknown, percent, size, some_of};
use crate::{CompareReport, Page, Ranked, SideSummary, Status, Tone};

impl CompareReport {
    pub(super) fn ranking_answer(&self) -> Answer {
        let (open, out): (Vec<_>, Vec<_>) = self.ranking.iter().partition(|it| it.could_be_best);
        let (all, names) = (self.ranking.len(), |configs: &[&Ranked]| {
            some_of(&Vec::from_iter(configs.iter().map(|it| it.name.clone())))
        });
        let (tone, claim) = match open[..] {
            [best] => (Tone::Good, format!("{} is the best of {all} configs", best.name)),
            [one, other] => {
                (Tone::Open, format!("The best of {all} configs is {} or {}", one.name, other.name))
            }
            _ if out.is_empty() => {
                (Tone::Open, format!("Cannot tell which of {all} configs is best"))
            }
            _ => (Tone::Open, format!("{} of {all} configs could be best", open.len())),
        };
        let sure = match (open.len(), out.len()) {
            (1, _) => "95% sure, since each of the others is behind by more than chance explains"
                .to_owned(),
            (_, 0) => {
                "none is shown to be worse than another. This does not show that they are the same"
                    .to_owned()
            }
            _ => format!(
                "95% sure that the best is one of {}, though not which. Shown to be worse: {}",
                names(&open),
                names(&out)
            ),
        };
        Answer::new(tone, claim, self.leaders())
            .with(Question::HowSure, sure)
            .with(Question::Cost, self.cost_of(&open))
            .with(Question::Next, self.choice_among(&open))
    }

    fn has_stopped_early(&self) -> bool {
        self.pairs.iter().any(|pair| pair.comparison.stop_early.is_some_and(|it| it.stopped))
    }

    fn leaders(&self) -> Option<String> {
        let [first, second, ..] = &self.ranking[..] else { return None };
        let scores = [first, second].map(|it| Some(percent(it.mean_score?)));
        let [Some(high), Some(next)] = scores else { return None };
        let missing: usize = self.sides().iter().map(|side| side.missing_count()).sum();
        let extent = match () {
            () if self.has_stopped_early() => {
                "on the tasks that each ran before it was stopped".to_owned()
            }
            () if missing > 0 => format!("with {} missing", count(missing, "reply")),
            () => format!("on {}", count(self.collection.suite.tasks, "task")),
        };
        Some(format!(
            "the top scores are {high} ({}) and {next} ({}), {extent}",
            first.name, second.name
        ))
    }

    fn cost_of(&self, open: &[&Ranked]) -> String {
        let sides = self.sides();
        let priced = |it: &Ranked| for_a_thousand(sides[it.side]).map(dollars);
        let Some((cheapest, price)) =
            open.iter().find(|it| it.cheapest).and_then(|it| Some((it, priced(it)?)))
        else {
            let unpriced = open.iter().filter(|it| priced(it).is_none()).map(|it| it.name.clone());
            let unpriced = some_of(&Vec::from_iter(unpriced));
            return match leanest(open, &sides) {
                Some((it, tokens)) if open.len() == 1 => {
                    format!("{} writes {tokens:.0} tokens for a reply; dollars unknown", it.name)
                }
                Some((it, tokens)) => format!(
                    "{} writes the fewest tokens of those that could be best, {tokens:.0} for a reply; dollars unknown for {unpriced}",
                    it.name
                ),
                None if self.ranking.iter().any(|it| priced(it).is_some()) => {
                    format!("unknown for {unpriced}")
                }
                None => cost::UNKNOWN.to_owned(),
            };
        };
        let (claim, others) = match open.len() {
            1 => ("costs", Vec::from_iter(&self.ranking)),
            _ => ("is the cheapest that could be best, at", open.to_vec()),
        };
        let other = others
            .into_iter()
            .filter(|it| it.side != cheapest.side)
            .find_map(|it| Some(format!(", against {} for {}", priced(it)?, it.name)));
        format!("{} {claim} {price} for 1,000 replies{}", cheapest.name, other.unwrap_or_default())
    }

    fn choice_among(&self, open: &[&Ranked]) -> Option<String> {
        if let [best] = open {
            return Some(format!("use {}", best.name));
        }
        if self.exit_status() == Status::Incomplete {
            return Some("get the missing replies, and compare again".to_owned());
        }
        if self.has_stopped_early() {
            return Some(
                "compare again without --stop-early, so that all run the same tasks".to_owned(),
            );
        }
        let cheapest = open.iter().find(|it| it.cheapest).copied();
        let choice =
            cheapest.or_else(|| Some(leanest(open, &self.sides())?.0)).or(open.first().copied())?;
        let risk = size(choice.behind_at_most);
        Some(format!(
            "use {}, if you can accept that it may be up to {risk} behind the best. Otherwise, add tasks",
            choice.name
        ))
    }

    pub(crate) fn add_ranking(&self, page: &mut Page) {
        let sides = self.sides();
        let is_priced = self.ranking.iter().any(|it| it.cost_per_reply_usd.is_some());
        let mut heading = vec!["", "score", "standing", "behind the best by"];
        heading.extend(is_priced.then_some("1,000 replies"));
        page.whole_section("Ranking", &heading, &self.ranking, |it| {
            let behind = if it.behind_at_most > 0.0 {
                format!("up to {}", size(it.behind_at_most))
            } else {
                "-".to_owned()
            };
            let row = [
                it.name.clone(),
                or_unknown(it.mean_score, percent),
                self.standing_of(it).to_owned(),
                behind,
            ];
            row.into_iter()
                .chain(is_priced.then(|| or_unknown(for_a_thousand(sides[it.side]), dollars)))
                .collect()
        });
    }

    pub(crate) fn standing_of(&self, config: &Ranked) -> &'static str {
        match config {
            Ranked { could_be_best: false, .. } => "worse",
            _ if self.ranking.iter().filter(|it| it.could_be_best).count() == 1 => "best",
            Ranked { cheapest: true, .. } => "cheapest that could be best",
            _ => "could be best",
        }
    }
}

/// The config with the fewest output tokens for a reply, if all counts are known.
fn leanest<'a>(configs: &[&'a Ranked], sides: &[&SideSummary]) -> Option<(&'a Ranked, f64)> {
    let counted = configs.iter().map(|it| Some((*it, sides[it.side].output_tokens_per_reply()?)));
    counted.collect::<Option<Vec<_>>>()?.into_iter().min_by(|a, b| a.1.total_cmp(&b.1))
}
