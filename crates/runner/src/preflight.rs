//! Whether two sides really differ, and in what.

use std::collections::BTreeSet;
use std::path::PathBuf;

pub use pi_eval_backends::Probe;
use pi_eval_backends::WEIGHTS;
pub use pi_eval_config::Label;
use pi_eval_config::without_version;
use pi_eval_core::Refusal;
use pi_eval_core::evidence::Resolved;
pub use pi_eval_core::evidence::{
    Attestation, Check, Difference, Evidence, Preflight, SideEvidence,
};
use serde_json::Value;

/// Settings that change with another, and are then no second change.
const FOLLOW_FROM: [(&str, &str); 4] = [
    ("backend", "runtime"),
    ("backend", "model_entry"),
    ("model", "model_entry"),
    ("base_url", "model_entry"),
];

/// What a side is, for telling it from another.
pub(crate) enum Identity<'a> {
    Live {
        resolved: &'a Resolved,
        effective: Option<Resolved>,
    },
    /// The files, or the stored run, that its replies come from.
    Saved(&'a [PathBuf]),
}

pub(crate) fn differences(sides: &[SideEvidence]) -> Vec<Difference> {
    let settings: BTreeSet<_> = sides.iter().flat_map(|side| side.settings.keys()).collect();
    let difference = |setting: &String| {
        let value = |side: &SideEvidence| side.settings.get(setting).cloned().unwrap_or_default();
        let values: Vec<_> = sides.iter().map(value).collect();
        let differs = values.iter().any(|value| *value != values[0]);
        differs.then(|| Difference { setting: setting.clone(), values })
    };
    let mut differences: Vec<_> = settings.into_iter().filter_map(difference).collect();
    for (cause, effect) in FOLLOW_FROM {
        if differences.iter().any(|difference| difference.setting == cause) {
            differences.retain(|difference| difference.setting != effect);
        }
    }
    let has = |setting| differences.iter().any(|difference| difference.setting == setting);
    if !has("model") && unasked_snapshots(sides).is_some() {
        let values = sides.iter().map(|side| side.served.clone().into()).collect();
        differences.push(Difference { setting: "model".to_owned(), values });
    } else if !has("model") && !has("base_url") && other_weights(sides).is_some() {
        let values = sides.iter().map(|side| side.weights.clone().into()).collect();
        differences.push(Difference { setting: WEIGHTS.to_owned(), values });
    }
    differences
}

/// Whether two sides that ask for one model, each given as asked and served, got two versions of it.
pub(crate) fn are_two_snapshots(sides: [(&Option<String>, &Option<String>); 2]) -> bool {
    let [(asked_a, Some(a)), (asked_b, Some(b))] = sides else { return false };
    // A gateway may put a vendor's name before the same model's.
    let [a, b] = [a, b].map(|name| name.rsplit('/').next().unwrap_or(name).to_lowercase());
    let is_one_name = match (asked_a, asked_b) {
        (Some(asked_a), Some(asked_b)) => asked_a.eq_ignore_ascii_case(asked_b),
        (None, None) => without_version(&a) == without_version(&b),
        _ => false,
    };
    is_one_name && a.trim_end_matches(":latest") != b.trim_end_matches(":latest")
}

fn pairs(sides: &[SideEvidence]) -> impl Iterator<Item = [&SideEvidence; 2]> {
    sides.iter().skip(1).map(|other| [&sides[0], other])
}

fn unasked_snapshots(sides: &[SideEvidence]) -> Option<[&SideEvidence; 2]> {
    pairs(sides).find(|pair| are_two_snapshots(pair.map(|side| (&side.asked, &side.served))))
}

fn other_weights(sides: &[SideEvidence]) -> Option<[&SideEvidence; 2]> {
    pairs(sides).find(|[a, b]| a.weights.is_some() && b.weights.is_some() && a.weights != b.weights)
}

/// Refuses if the model changed under its name, so that a gate would credit that to the configs.
pub fn require_the_models_asked_for(preflight: &Preflight) -> Result<(), Refusal> {
    let differs = |setting| preflight.differences.iter().any(|it| it.setting == setting);
    let is_confounded = differs(WEIGHTS)
        && preflight.differences.iter().any(|it| ![WEIGHTS, "backend"].contains(&&*it.setting));
    let ([a, b], found) =
        match (unasked_snapshots(&preflight.sides), other_weights(&preflight.sides)) {
            (Some(pair), _) => {
                let [a, b] = pair.map(|side| side.served.as_deref().unwrap_or_default());
                (pair, format!("{a} answered one side, and {b} the other"))
            }
            (_, Some(pair)) if is_confounded => {
                (pair, "the server had other weights for each side".to_owned())
            }
            _ => return Ok(()),
        };
    let remedy = "collect the older side's replies again, or name each version in its config";
    let check = Check::mismatch("model", a.asked.as_deref().unwrap_or("one model"), found, remedy);
    Err(Refusal::of(&format!("{} and {}", a.name, b.name), check))
}

/// Refuses if any two sides are one thing under two names.
pub(crate) fn refuse_sameness(sides: &[(&str, Identity)]) -> Result<(), Refusal> {
    for (index, (first, a)) in sides.iter().enumerate() {
        for (second, b) in &sides[index + 1..] {
            if let Some((found, remedy)) = sameness(a, b) {
                let check = Check::mismatch("difference", "two different configs", found, remedy);
                return Err(Refusal::of(&format!("{first} and {second}"), check));
            }
        }
    }
    Ok(())
}

fn sameness(a: &Identity, b: &Identity) -> Option<(String, &'static str)> {
    match (a, b) {
        (Identity::Saved(a), Identity::Saved(b)) => {
            let shared = a.iter().find(|path| b.contains(path))?;
            let name = shared.file_name().unwrap_or_default().display();
            Some((format!("both use the replies in {name}"), "name different replies on each side"))
        }
        (
            Identity::Live { resolved: a, effective: a_effective },
            Identity::Live { resolved: b, effective: b_effective },
        ) => {
            if a == b {
                let remedy = "change one of them; to see how a config differs from itself, \
                              use `pi-eval noise`";
                return Some(("they resolve to the same settings".to_owned(), remedy));
            }
            let lost = lost_difference((a, a_effective.as_ref()?), (b, b_effective.as_ref()?))?;
            let remedy =
                "use a model and server that act on this setting, or compare something else";
            Some((lost, remedy))
        }
        _ => None,
    }
}

/// Describes a difference between the configs that the evidence shows never reaches the model.
fn lost_difference(a: (&Resolved, &Resolved), b: (&Resolved, &Resolved)) -> Option<String> {
    let in_practice = |(resolved, effective): (&Resolved, &Resolved)| {
        resolved.clone().into_iter().chain(effective.clone()).collect::<Resolved>()
    };
    let (real_a, real_b) = (in_practice(a), in_practice(b));
    let agree = |setting: &str| real_a.get(setting) == real_b.get(setting);
    let keys: BTreeSet<_> = a.0.keys().chain(b.0.keys()).collect();
    let lost = keys.into_iter().find(|setting| {
        // Beside other differences, a lost one still gets the credit for what they do.
        let matters =
            real_a == real_b || (*setting != "model" && agree("model") && agree("base_url"));
        matters && a.0.get(*setting) != b.0.get(*setting) && agree(setting)
    })?;
    let both = real_a.get(lost).and_then(Value::as_str).unwrap_or("the same");
    Some(format!("they differ in `{lost}`, but that never reaches the model (both sides: {both})"))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn changed(a: [&str; 2], b: [&str; 2]) -> Vec<String> {
        let side = |[model, entry]: [&str; 2]| SideEvidence {
            settings: [("model".into(), model.into()), ("model_entry".into(), entry.into())].into(),
            ..SideEvidence::default()
        };
        differences(&[side(a), side(b)]).into_iter().map(|found| found.setting).collect()
    }

    #[test]
    fn another_models_entry_is_no_second_change() {
        assert_eq!(changed(["a", "1"], ["b", "2"]), ["model"]);
        assert_eq!(changed(["a", "1"], ["a", "2"]), ["model_entry"]);
    }
}
