//! Asks a program that can change unseen some of its old questions, to see if it is still the same.

use futures_util::future::try_join_all;
use pi_eval_backends::Failure;
use pi_eval_core::{Error, Reply};

use super::Live;
use crate::conceal::grade_as_it_arrived;
use crate::prompts::Prompts;
use crate::store::{Cursor, Record, Run};

/// One stored reply in so many is checked, within these bounds.
const ONE_IN: usize = 5;
const FEWEST: usize = 5;
const MOST: usize = 30;
/// An agent's work is dear, and never twice the same.
const MOST_IN_WORKSPACES: usize = 1;
/// A reply that differs is asked for so often again, to tell a change from chance.
const REPEATS: usize = 2;

/// A stored reply, and its place.
struct Sample {
    task: usize,
    rep: usize,
    reply: Reply,
}

/// Why the run's replies cannot be taken for those of the program as it is now, if they cannot.
pub(super) async fn doubt(
    live: &Live,
    run: &Run,
    prompts: &Prompts<'_>,
) -> Result<Option<String>, Error> {
    let (samples, has_replies) = samples(run, prompts)?;
    if samples.is_empty() {
        return Ok(has_replies.then(|| "it can change unseen, and lists no `inputs`".to_owned()));
    }
    let ask = async |sample: &Sample| {
        let mut result = live.client.probe_with(&prompts.tasks[sample.task], sample.rep).await?;
        result.iter_mut().for_each(|reply| prompts.concealer.conceal(reply, [sample.task]));
        Ok::<_, Error>(result)
    };
    let results = try_join_all(samples.iter().map(ask)).await?;
    if let Some(failure) =
        results.iter().try_fold(None, |_, it| it.as_ref().err().map(Some)).flatten()
    {
        return Err(unanswered(live, failure));
    }
    let pairs =
        samples.iter().zip(&results).filter_map(|(then, now)| Some((then, now.as_ref().ok()?)));
    let differing = Vec::from_iter(pairs.filter(|(then, now)| !is_same(&then.reply, now)));
    let Some(&(sample, now)) = differing.first() else { return Ok(None) };
    let again = try_join_all((0..REPEATS).map(|_| ask(sample))).await?;
    let task = &prompts.tasks[sample.task].id;
    Ok(if again.iter().flatten().all(|it| is_same(it, now)) || has_shifted(&differing, prompts) {
        Some(format!("it now answers task {task} differently"))
    } else if !live.client.backend.runs_beside_its_config() {
        Some(
            "its replies vary and it lists no `inputs`, so nothing shows that it is unchanged"
                .into(),
        )
    } else {
        live.facts.addition_since(&run.facts()?)
    })
}

/// Replies from all over the run, and whether it has any at all.
fn samples(run: &Run, prompts: &Prompts) -> Result<(Vec<Sample>, bool), Error> {
    let (mut places, _) = (Vec::new(), prompts.digests());
    let place = |it: Record| it.reply.outcome.is_final().then_some((it.prompt, it.rep));
    Cursor::default().read(run.dir(), &|_| true, &place, &mut |place| places.push(place))?;
    let has_replies = !places.is_empty();
    places.retain(|(prompt, _)| prompts.first(*prompt).is_some());
    let in_workspaces = prompts.tasks.iter().any(|task| task.workspace().is_some());
    let count = if in_workspaces {
        MOST_IN_WORKSPACES
    } else {
        (places.len() / ONE_IN).clamp(FEWEST, MOST)
    };
    let count = count.min(places.len());
    let chosen = Vec::from_iter((0..count).map(|at| places[at * places.len() / count]));
    let sample = |Record { prompt, rep, reply, .. }: Record| {
        let task = prompts.first(prompt).filter(|_| chosen.contains(&(prompt, rep)))?;
        reply.outcome.is_final().then_some(Sample { task, rep: rep - 1, reply })
    };
    let (mut samples, wanted) = (Vec::new(), |prompt| chosen.iter().any(|it| it.0 == prompt));
    Cursor::default().read(run.dir(), &wanted, &sample, &mut |sample| samples.push(sample))?;
    Ok((samples, has_replies))
}

fn is_same(a: &Reply, b: &Reply) -> bool {
    (a.outcome, &a.text, &a.tool_calls, &a.passages)
        == (b.outcome, &b.text, &b.tool_calls, &b.passages)
}

/// Whether the grades moved one way, by more than two standard deviations.
fn has_shifted(differing: &[(&Sample, &Reply)], prompts: &Prompts) -> bool {
    let step = |(then, now): &(&Sample, &Reply)| {
        let score = |reply: &Reply| {
            Some(grade_as_it_arrived(reply, &prompts.tasks[then.task].grader).ok()?.score)
        };
        Some(score(now)? - score(&then.reply)?)
    };
    let steps = Vec::from_iter(differing.iter().filter_map(step));
    steps.iter().sum::<f64>().powi(2) > 4.0 * steps.iter().map(|step| step * step).sum::<f64>()
}

fn unanswered(live: &Live, failure: &Failure) -> Error {
    let message = format!(
        "{}: its stored replies cannot be checked against it: {}",
        live.client.name, failure.message
    );
    Error::stopped(message, "mend that and run the same command again, or list its `inputs`")
}
