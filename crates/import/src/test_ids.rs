//! Ids for promptfoo's tests, which have none. A config and its results get the same ones.

use std::collections::{HashMap, HashSet};

/// From each test's description and the digest of its variables. They do not depend on the order of the tests, unless
/// two are alike in both.
pub(crate) fn test_ids(tests: &[(Option<&str>, blake3::Hash)]) -> Vec<String> {
    let mut uses = HashMap::new();
    tests.iter().for_each(|(description, _)| *uses.entry(label(*description)).or_insert(0) += 1);
    let (mut taken, mut copies) = (HashSet::new(), HashMap::new());
    let id = |(description, vars): &(Option<&str>, blake3::Hash)| {
        let base = match label(*description) {
            Some(label) if uses[&Some(label)] == 1 => label.to_owned(),
            label => {
                format!("{}-{}", label.unwrap_or("test"), &vars.to_hex()[..10])
            }
        };
        let (mut id, copy) = (base.clone(), copies.entry(base.clone()).or_insert(1));
        while !taken.insert(id.clone()) {
            *copy += 1;
            id = format!("{base}-{copy}");
        }
        id
    };
    tests.iter().map(id).collect()
}

/// promptfoo calls a row with no description `Row #1` and so on, which changes when a row is added.
fn label(description: Option<&str>) -> Option<&str> {
    description.map(str::trim).filter(|label| !label.is_empty() && !label.starts_with("Row #"))
}
