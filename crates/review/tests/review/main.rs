//! The review loop's rules, with no repository and no model.

mod changes;
mod properties;
mod rules;

use pi_eval_review::{Entry, Kind, Shape};

/// A change that is too large to skip.
fn large() -> Shape {
    Shape { lines: 40, paths: 1, ..Shape::default() }
}

fn entry(kind: Kind, file: &str, title: &str) -> Entry {
    let [id, file, title, problem, suggestion] =
        ["", file, title, "it fails", "mend it"].map(String::from);
    Entry { id, kind, title, file, problem, suggestion }
}
