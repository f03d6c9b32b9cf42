//! Finds the cell that a template names.

use pi_eval_core::text::slug;

use crate::node::Node;

/// The value in a row that a template's name refers to.
pub(super) fn lookup<'n, 'a>(row: &'n Node<'a>, name: &str) -> Option<&'n Node<'a>> {
    let child = |node: &'n Node<'a>, key: &str| {
        let respelled = || {
            let wanted = slug(key);
            node.entries()?
                .iter()
                .find(|(key, value)| !value.is_null() && slug(key) == wanted)
                .map(|(_, value)| value)
        };
        node.get(key).or_else(respelled)
    };
    child(row, name).or_else(|| name.split('.').try_fold(row, child))
}
