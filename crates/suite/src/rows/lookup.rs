//! Finds the cell that a template names.

use pi_eval_core::text::slug;

use crate::node::{Data, Node};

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

/// The same, where the way may lead through a list: `answers.text` is the `text` of each answer.
pub(super) fn values_at<'a>(row: &Node<'a>, name: &str) -> Option<Node<'a>> {
    lookup(row, name).cloned().or_else(|| {
        let (list, key) = name.rsplit_once('.')?;
        let Data::List(items) = &lookup(row, list)?.data else { return None };
        let values = items.iter().map(|item| lookup(item, key).cloned()).collect::<Option<_>>()?;
        Some(Node { line: row.line, data: Data::List(values) })
    })
}
