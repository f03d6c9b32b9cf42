//! Classes of which one is part of another, as `positive` is of `very positive`.

use std::collections::BTreeSet;

use crate::layout;

/// More keys than this are no set of classes.
const MOST_CLASSES: usize = 200;
/// How much of an answer is searched for them, in bytes.
const REACH: usize = 800;

/// The keys of a suite that could be taken for each other.
#[derive(Debug, Default)]
pub struct Classes(Vec<Class>);

#[derive(Debug)]
struct Class {
    name: String,
    words: String,
}

impl Classes {
    /// `None` unless these keys repeat, and some overlap.
    pub fn overlapping<'k>(keys: impl IntoIterator<Item = &'k str>) -> Option<Classes> {
        let (mut names, mut count) = (BTreeSet::new(), 0);
        for key in keys {
            names.insert(key.trim());
            count += 1;
            if names.len() > MOST_CLASSES {
                return None;
            }
        }
        let all = names.iter().map(|name| Class { name: (*name).to_owned(), words: words(name) });
        let mut all = Vec::from_iter(all.filter(|class| class.words.contains(char::is_alphabetic)));
        all.sort_by_key(|class| std::cmp::Reverse(class.words.len()));
        let overlap = all.iter().any(|a| all.iter().any(|b| holds(&a.words, &b.words)));
        (overlap && names.len() < count).then_some(Classes(all))
    }

    /// The class that an answer names in place of the key. `spellings` go from its barest to its fullest.
    pub(crate) fn rival(&self, key: &str, spellings: [&str; 2]) -> Option<&str> {
        let key = words(key);
        for spelling in spellings {
            let (mut said, mut longer) = (words(layout::head(spelling, REACH)), None);
            for class in self.0.iter().filter(|class| holds(&class.words, &key)) {
                if said.contains(&class.words) {
                    said = said.replace(&class.words, " | ");
                    longer = longer.or(Some(class));
                }
            }
            if said.contains(&key) {
                return None;
            }
            let is_shorter = |it: &&Class| holds(&key, &it.words) && said.contains(&it.words);
            if let Some(class) = longer.or_else(|| self.0.iter().find(is_shorter)) {
                return Some(&class.name);
            }
        }
        None
    }
}

fn holds(whole: &str, part: &str) -> bool {
    whole.len() > part.len() && whole.contains(part)
}

/// In lower case, with a space on each side of every word. Each Chinese character counts as one.
fn words(text: &str) -> String {
    let mut spaced = String::from(" ");
    for letter in text.chars().chain([' ']).flat_map(char::to_lowercase) {
        let stands_alone = ('\u{4e00}'..='\u{9fff}').contains(&letter);
        if (stands_alone || !letter.is_alphanumeric()) && !spaced.ends_with(' ') {
            spaced.push(' ');
        }
        spaced.extend(letter.is_alphanumeric().then_some(letter));
        spaced.extend(stands_alone.then_some(' '));
    }
    spaced
}
