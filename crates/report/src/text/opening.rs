//! The answer to "did it help?", for two configs.

use pi_eval_stats::{Reason, Rule, Test, Verdict};

use super::answer::{Answer, Question, how_often, lead_and_range};
use super::cost::times;
use super::verdict::{Told, large_enough};
use super::words::{count, percent, size};
use crate::{CompareReport, Tone};

impl CompareReport {
    /// With gates, a win is good news only if they say so, and they say what to do next.
    pub(crate) fn answer(&self) -> Answer {
        let mut answer = match &self.pairs[..] {
            [pair] => Told::new(pair).answer(),
            _ => self.ranking_answer(),
        };
        if !self.gates.is_empty() {
            answer.tone = Tone::Plain;
            answer.points.retain(|(question, _)| *question != Question::Next);
        }
        let sure = answer.points.iter_mut().find(|(question, _)| *question == Question::HowSure);
        if let Some((_, sure)) = sure.filter(|_| self.exploratory) {
            *sure +=
                ". The rule that decides was not fixed beforehand, so take this as exploratory";
        }
        answer.with_uses(&self.sides())
    }
}

impl Told<'_> {
    fn answer(&self) -> Answer {
        let c = &self.pair.comparison;
        let tone = if c.verdict == Verdict::CannotTell { Tone::Open } else { Tone::Good };
        Answer::new(tone, self.claim(), self.figures())
            .with(Question::HowMuch, self.how_much())
            .with(Question::HowSure, self.how_sure())
            .with(Question::Cost, self.cost())
            .with(Question::Next, self.next())
    }

    fn figures(&self) -> Option<String> {
        let c = &self.pair.comparison;
        let [a, b] = c.means?;
        let [first, second] = self.order(a, b).map(percent);
        let is_pass_or_fail =
            [self.first, self.second].iter().all(|side| side.mean_score == side.pass_rate);
        let verb = if is_pass_or_fail { "passed" } else { "scored" };
        let tasks = match c.stop_early.filter(|stopping| stopping.stopped) {
            Some(stopping) => {
                format!("{} of {} tasks (the rest were not run)", stopping.tasks_used, c.tasks)
            }
            None => count(c.tasks, "task"),
        };
        let tries = if c.frugal && c.reps > 1 { ", at the first try" } else { "" };
        let missing =
            (c.missing > 0).then(|| format!(", with {} missing", count(c.missing, "reply")));
        let rates = match c.verdict.winner() {
            Some(_) => format!("it {verb} {first} against {second}"),
            None => format!("they {verb} {first} and {second}"),
        };
        Some(format!("{rates} on {tasks}{tries}{}", missing.unwrap_or_default()))
    }

    fn how_much(&self) -> Option<String> {
        let besides =
            if self.pair.comparison.missing > 0 { " and the missing replies" } else { "" };
        Some(format!("{} is {}", self.first.name, lead_and_range(self.estimate()?, besides)))
    }

    fn how_sure(&self) -> String {
        let c = &self.pair.comparison;
        let counts_all = c
            .decided_by
            .map_or(c.rule.tests().contains(&Test::AllTasks), |test| test == Test::AllTasks);
        let (name, p) = (&self.first.name, c.p_adjusted.unwrap_or(c.p));
        let (split, differing, p) = if counts_all {
            let [ahead, behind] = self.order(c.ahead, c.behind);
            let split =
                format!("{name} did better on {} and worse on {behind}", count(ahead, "task"));
            (split, ahead + behind, c.sign_flip.p_adjusted.unwrap_or(c.sign_flip.p))
        } else {
            let [won, lost] = self.order(c.wins, c.losses);
            let way = match c.rule {
                _ if c.reps == 1 => "",
                Rule::Rate => "clearly ",
                _ => "consistently ",
            };
            (
                format!("{name} did {way}better on {} and worse on {lost}", count(won, "task")),
                won + lost,
                p,
            )
        };
        let why_not = match c.reason {
            None if c.verdict == Verdict::Equivalent => {
                return "all of that range is within the gap that was declared too small to matter"
                    .to_owned();
            }
            None => {
                return format!(
                    "{split}; equally good configs would differ this much {}",
                    how_often(p, c.stop_early.is_some())
                );
            }
            Some(Reason::MissingReplies) => {
                return format!(
                    "not sure, since it depends on how {} would have scored",
                    count(c.missing, "missing reply")
                );
            }
            Some(Reason::TooFewInformative) if differing == 0 && counts_all => {
                "no task told them apart".to_owned()
            }
            Some(Reason::TooFewInformative) => format!("{split}, which is too few to go by"),
            Some(Reason::NotSignificant) => format!("{split}, which can come from chance"),
            Some(Reason::Unconfirmed) => {
                format!("{split}, but the gap in score could still be chance")
            }
        };
        format!("{why_not}. This does not show that they are the same")
    }

    fn next(&self) -> String {
        let (c, names) = (&self.pair.comparison, [&self.first.name, &self.second.name]);
        let (saving, name) = (self.saving(), names[0]);
        match (c.verdict, saving) {
            (Verdict::Equivalent, Some((side, saving))) => {
                format!("use {}: it is as good, and {saving}", names[side])
            }
            (Verdict::Equivalent, None) => "use either".to_owned(),
            (Verdict::CannotTell, _) if c.reason == Some(Reason::MissingReplies) => {
                "get the missing replies, and compare again".to_owned()
            }
            (Verdict::CannotTell, saving) => {
                let thrift = saving.zip(self.estimate()).map(|((side, saving), [_, low, high])| {
                    let risk = size([-low, high][side].max(0.0));
                    format!("{} {saving}, so use it if you can risk a drop of up to {risk}. Otherwise, ", names[side])
                });
                thrift.unwrap_or_default() + &self.to_settle()
            }
            (_, Some((0, saving))) => format!("use {name}: it is better, and {saving}"),
            (_, Some(_)) => {
                let price = self.cost_ratio().map_or("the extra tokens".to_owned(), |ratio| {
                    format!("{} the cost", times(ratio))
                });
                format!("use {name}, if that gain is worth {price}")
            }
            (_, None) => format!("use {name}"),
        }
    }

    fn to_settle(&self) -> String {
        let Some(advice) = &self.pair.advice else {
            return "add tasks, and compare again".to_owned();
        };
        let gap = size(advice.difference);
        match advice.needed.design.tasks {
            _ if large_enough(&self.pair.comparison, advice).is_some() => {
                format!("choose on other grounds, since a gap of {gap} would probably have shown")
            }
            Some(tasks) => {
                format!("add tasks: about {tasks} in all would probably show a gap of {gap}")
            }
            None => format!(
                "choose on other grounds, since no suite of a usable size would show a gap of {gap}"
            ),
        }
    }
}
