//! The tasks, repetitions and dollars that a decision needs.

use pi_eval_report::{Advice, PlanReport, Size};
use pi_eval_stats::{Assumptions, Design, Options, Planner, Rule, Scores, compare};
use rust_decimal::Decimal;

use crate::pipeline::session::{Session, StoredReps};
use crate::pipeline::summary::View;
use crate::{DEFAULT_REPS, Error, Job};

/// What a run is planned to show.
#[derive(Debug, Clone, Copy, Default)]
pub struct Question {
    /// The difference in mean score to detect. By default the one seen so far, or else 0.05.
    pub difference: Option<f64>,
    /// The rule that will decide.
    pub rule: Rule,
    /// The repetitions to plan for. By default those seen so far, or else [`DEFAULT_REPS`].
    pub reps: Option<usize>,
    /// Also size the runs that show "not worse" and "equivalent" within this margin.
    pub margin: Option<f64>,
    /// The cost of one reply, in place of what the replies so far have cost.
    pub cost_per_reply: Option<Decimal>,
}

/// Plans from the replies that the job's two sides have already, or from one side's noise alone.
/// It calls no model.
pub fn plan(job: Job, question: &Question) -> Result<PlanReport, Error> {
    if job.sides.len() > 2 {
        return Err(Error::usage("a plan is for one pair", "name one or two configs"));
    }
    let mut session = Session::open_using(job.looking_back(), StoredReps::All)?;
    // The pilot may have had fewer repetitions than the default.
    let stored = session.sheets.iter().map(|sheet| sheet.reps());
    session.reps = stored.fold(session.reps, usize::min).max(1);
    let views = [0, session.sheets.len() - 1].map(|side| View::whole(&session, side));
    let [a, b] = [views[0].scores()?, views[1].scores()?];
    if a.mean().and(b.mean()).is_none() {
        let remedy = "run `pi-eval compare` first, or state assumptions such as --accuracy 0.8";
        return Err(Error::usage("there are no stored replies to plan from", remedy));
    }
    let clusters = crate::pipeline::clusters::of_session(&session);
    let options = Options { clusters, frugal: was_frugal(&a, &b)?, ..Options::default() };
    let question = Question {
        reps: question.reps.or(Some(session.reps)),
        cost_per_reply: question.cost_per_reply.or_else(|| mean_cost(views)),
        ..*question
    };
    let basis = format!("the replies of {} to {} tasks", session.names.join(" and "), a.tasks());
    report(&Planner::from_pilot(&a, &b, &options)?, &question, basis)
}

/// Whether the gaps in these scores are those that frugal mode leaves. The tasks with no gap are
/// then the ones that the sides differ on, and no fair sample.
fn was_frugal(a: &Scores, b: &Scores) -> Result<bool, Error> {
    let missing =
        |frugal| compare(a, b, &Options { frugal, ..Options::default() }).map(|c| c.missing);
    Ok(2 * missing(true)? < missing(false)?)
}

/// Plans from stated assumptions.
pub fn plan_from_assumptions(
    assumptions: &Assumptions,
    question: &Question,
) -> Result<PlanReport, Error> {
    let Assumptions { accuracy, disagreement, noise, .. } = assumptions;
    let disagreement =
        disagreement.map(|share| format!(", disagreement {share}")).unwrap_or_default();
    let basis = format!("assumed accuracy {accuracy}{disagreement} and noise {noise}");
    report(&Planner::from_assumptions(assumptions)?, question, basis)
}

fn report(planner: &Planner, question: &Question, basis: String) -> Result<PlanReport, Error> {
    let (advice, designs) = advise(planner, question)?;
    Ok(PlanReport { basis, advice, designs })
}

/// The run that answers the question, and its like at other numbers of repetitions.
pub(crate) fn advise(planner: &Planner, question: &Question) -> Result<(Advice, Vec<Size>), Error> {
    let Question { difference, rule, margin, cost_per_reply, .. } = *question;
    Options { margin, ..Options::default() }.check(0)?;
    let reps = question.reps.unwrap_or(DEFAULT_REPS);
    let plan = planner.plan(rule, reps, difference)?;
    let size = |design: Design| {
        let cost =
            design.replies.zip(cost_per_reply).and_then(|(n, cost)| cost.checked_mul(n.into()));
        Size { design, cost_usd: cost.map(|cost| cost.round_dp(8).normalize()) }
    };
    let advice = Advice {
        rule,
        difference: plan.difference,
        power: plan.power,
        needed: size(plan.needed),
        cheapest: size(plan.cheapest),
        more_reps: plan.more_reps,
        margin,
        not_worse: margin.map(|margin| size(planner.not_worse(margin, reps))),
        equivalent: margin.map(|margin| size(planner.equivalent(margin, reps))),
    };
    Ok((advice, plan.designs.into_iter().map(size).collect()))
}

/// The cost of a reply, averaged over two sides.
pub(crate) fn mean_cost([a, b]: [View; 2]) -> Option<Decimal> {
    Some(a.cost_per_reply()?.checked_add(b.cost_per_reply()?)? / Decimal::TWO)
}
