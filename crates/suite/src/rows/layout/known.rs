//! The layouts of public benchmarks, read from `layouts.toml`.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::path::Path;
use std::sync::LazyLock;

use serde::Deserialize;

/// One entry of the file, whose opening comment describes the keys.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Known {
    has: Vec<String>,
    #[serde(default)]
    pub(super) hidden: Vec<String>,
    #[serde(default)]
    pub(super) hides_the_rest: bool,
    #[serde(default)]
    pub(super) verbatim: bool,
    #[serde(default)]
    pub(super) classes: bool,
    pub(super) prompt_file: Option<String>,
    pub(super) grader: Option<String>,
    pub(super) first_option: Option<usize>,
    pub(super) no_key: Option<String>,
    #[serde(default, rename = "use")]
    pub(super) fields: BTreeMap<String, Written>,
}

#[derive(Deserialize)]
#[serde(untagged)]
pub(super) enum Written {
    One(String),
    Several(Vec<String>),
    Kinds { kind: String, with: String },
    Best { best_of: String },
    Rest { rest_of: String },
}

static KNOWN: LazyLock<BTreeMap<String, Known>> =
    LazyLock::new(|| toml::from_str(include_str!("layouts.toml")).expect("a test reads this file"));

impl Known {
    /// The layout that asks for the most of these columns. A table that names its graders has none.
    pub(super) fn fitting(
        slugs: &[Cow<str>],
        dir: Option<&Path>,
    ) -> Option<(&'static str, &'static Known)> {
        let has = |name: &str| slugs.iter().any(|slug| slug == name);
        if has("grader") {
            return None;
        }
        let is_beside = |name: &String| dir.is_some_and(|dir| dir.join(name).is_file());
        let fits = |(_, known): &(&str, &Known)| {
            // A table with a question of its own is not to be asked another.
            let is_rival = |name: &&str| has(name) && !known.has.iter().any(|it| it == name);
            let has_rival =
                known.fields.contains_key("prompt") && ["prompt", "question"].iter().any(is_rival);
            !has_rival
                && known.has.iter().all(|name| has(name))
                && known.prompt_file.iter().all(is_beside)
        };
        KNOWN.iter().map(|(name, known)| (name.as_str(), known)).filter(fits).max_by_key(
            |(_, known)| (known.prompt_file.is_some(), !known.verbatim, known.has.len()),
        )
    }
}

#[cfg(test)]
mod tests {
    use pi_eval_core::text::slug;

    use super::*;
    use crate::rows::columns::field_named;

    #[test]
    fn every_layout_names_real_fields_and_spells_columns_as_slugs() {
        for (name, known) in KNOWN.iter() {
            assert!(known.fields.keys().all(|field| field_named(field).is_ok()), "{name}");
            let mut words = known.has.iter().chain(&known.hidden).flat_map(|it| it.split('.'));
            assert!(words.all(|it| slug(it) == it), "{name}");
        }
    }
}
