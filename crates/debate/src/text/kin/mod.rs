//! Words that can stand for one another. Each line of a list is a group, and a word may be in several.

mod korean;

use std::collections::HashMap;
use std::sync::LazyLock;

pub use self::korean::korean_word;

/// A line of a list, by its text.
pub type Group = &'static str;

pub const ENGLISH_ENDINGS: [&str; 9] = ["ing", "ies", "ied", "est", "ers", "ed", "er", "es", "ly"];

static ENGLISH: LazyLock<HashMap<&str, Vec<Group>>> = LazyLock::new(|| {
    let mut groups = HashMap::<_, Vec<_>>::new();
    for line in include_str!("en.txt").lines() {
        line.split(' ').for_each(|word| groups.entry(word).or_default().push(line));
    }
    groups
});

/// The groups of a word in any of its regular forms. Whole words are looked up, because a stem would
/// take "contract" for "contrast".
pub fn english_groups(word: &str) -> &'static [Group] {
    let endings = ["", "s"].iter().chain(&ENGLISH_ENDINGS).chain(&["d", "ness", "ment"]);
    let mut roots = endings.filter_map(|end| word.strip_suffix(end)).filter(|root| root.len() >= 3);
    let groups = roots.find_map(|root| {
        let undoubled = root.strip_suffix(|_| true).filter(|it| it.ends_with(&root[it.len()..]));
        let with_y = format!("{}y", root.strip_suffix('i').unwrap_or(root));
        let forms = [root, &format!("{root}e"), &with_y, undoubled.unwrap_or(root)];
        let tried = if root == word { &forms[..1] } else { &forms };
        tried.iter().find_map(|form| ENGLISH.get(*form))
    });
    groups.map_or(&[], Vec::as_slice)
}
