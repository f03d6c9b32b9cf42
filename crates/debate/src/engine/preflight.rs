//! Preflight and the smoke question.

use futures_util::future::join_all;
use pi_eval_core::evidence::{Attestation, Check};
use pi_eval_core::{Error, Refusal};
use pi_eval_runner::Line;

use super::drive::spoken;

const SMOKE_QUESTION: &str = "Reply with the word OK.";

/// Each speaker's evidence, once all have shown that they run as labelled and can answer.
pub(crate) async fn preflight(lines: &[Line]) -> Result<Vec<Attestation>, Error> {
    let (mut attestations, mut failed, mut over_budget) = (Vec::new(), Vec::new(), None);
    for (line, result) in lines.iter().zip(join_all(lines.iter().map(examine)).await) {
        match result {
            Ok(attestation) => attestations.push(attestation),
            Err(Error::Refused(refusal)) => failed.extend(refusal.failed),
            Err(error @ (Error::OverBudget(_) | Error::UnknownCost(_))) => {
                over_budget = Some(error)
            }
            Err(error) => failed.push((line.name().to_owned(), no_answer(&error.first_line()))),
        }
    }
    if failed.is_empty() {
        over_budget.map_or(Ok(attestations), Err)
    } else {
        Err(Refusal { failed }.into())
    }
}

async fn examine(line: &Line) -> Result<Attestation, Error> {
    let attestation = line.preflight().await?;
    // A composite speaker's own parts have just been examined.
    if !line.is_composite() {
        let reply = line.ask(&line.request(SMOKE_QUESTION)).await?;
        spoken(&reply).map_err(|why| Refusal::of(line.name(), no_answer(&why)))?;
    }
    Ok(attestation)
}

fn no_answer(why: &str) -> Check {
    let remedy = "check this speaker's config, and the server, key or program that it names";
    Check::mismatch("smoke question", "a complete reply that is not empty", why, remedy)
}
