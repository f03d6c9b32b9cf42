//! Whether two sides really differ, and in what.

use std::collections::BTreeSet;
use std::path::PathBuf;

use serde::Serialize;
use serde_json::Value;

use super::{Check, SideEvidence};
use crate::Refusal;
use crate::backend::Resolved;

/// Settings that change with another, and are then no second change.
const FOLLOW_FROM: [(&str, &str); 4] = [
    ("backend", "runtime"),
    ("backend", "model_entry"),
    ("model", "model_entry"),
    ("base_url", "model_entry"),
];

/// A setting that is not the same on all sides.
#[derive(Debug, Clone, Serialize)]
pub struct Difference {
    /// The setting.
    pub setting: String,
    /// Its value on each side; null where it is unset.
    pub values: Vec<Value>,
}

/// What a side is, for telling it from another.
pub(crate) enum Identity<'a> {
    Live {
        resolved: &'a Resolved,
        effective: Option<&'a Resolved>,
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
    differences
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
            let lost = lost_difference((a, (*a_effective)?), (b, (*b_effective)?))?;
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
            name: String::new(),
            recorded: false,
            run: None,
            stamp: None,
            settings: [("model".into(), model.into()), ("model_entry".into(), entry.into())].into(),
            checks: Vec::new(),
        };
        differences(&[side(a), side(b)]).into_iter().map(|found| found.setting).collect()
    }

    #[test]
    fn another_models_entry_is_no_second_change() {
        assert_eq!(changed(["a", "1"], ["b", "2"]), ["model"]);
        assert_eq!(changed(["a", "1"], ["a", "2"]), ["model_entry"]);
    }
}
