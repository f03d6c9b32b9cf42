//! Finds a listed Korean word under its particles and endings. Verbs are listed with their 다.

use std::collections::HashMap;
use std::sync::LazyLock;

use unicode_normalization::UnicodeNormalization;

use super::Group;

const LONGEST_WORD: usize = 6;
/// One syllable could start any word, so one of these must follow it.
const PARTICLES: &str = "은는이가을를의에도만과와로으들입";
const VERB_ENDINGS: &str = "고는니다면서어아은을으지게기습었았겠요도야죠던며거";
/// The letters that an ending can put at the foot of a stem's last syllable.
const FEET: [&str; 6] = ["", "ᆫ", "ᆯ", "ᆷ", "ᆸ", "ᆻ"];
/// How the end of a stem, spelt out in letters, changes before an ending.
const CHANGES: [(&str, &str); 15] = [
    ("", ""),
    ("ᅮ", "ᅯ"),
    ("ᅩ", "ᅪ"),
    ("ᅵ", "ᅧ"),
    ("ᅳ", "ᅥ"),
    ("ᅳ", "ᅡ"),
    ("ᅬ", "ᅫ"),
    ("하", "해"),
    ("르", "ᆯ라"),
    ("르", "ᆯ러"),
    ("ᆸ", "우"),
    ("ᆸ", "워"),
    ("ᆸ", "와"),
    ("ᆯ", "ᆫ"),
    ("ᆯ", "ᆸ"),
];

/// Each form, with the word as it is listed and its groups.
type Forms = HashMap<String, (&'static str, Vec<Group>)>;

static NOUNS_AND_VERBS: LazyLock<[Forms; 2]> = LazyLock::new(|| {
    let [mut nouns, mut verbs] = [Forms::new(), Forms::new()];
    for line in include_str!("ko.txt").lines() {
        for word in line.split(' ') {
            let (table, forms) = match word.strip_suffix('다') {
                Some(stem) => (&mut verbs, conjugations(stem)),
                None => (&mut nouns, vec![word.to_owned()]),
            };
            for form in forms {
                table.entry(form).or_insert((word, Vec::new())).1.push(line);
            }
        }
    }
    [nouns, verbs]
});

/// A foot that does not fit stays a loose letter, and such a form is in no text.
fn conjugations(stem: &str) -> Vec<String> {
    let letters = String::from_iter(stem.nfd());
    let changed = CHANGES.iter().filter_map(|(from, to)| {
        Some(letters.strip_suffix(&String::from_iter(from.nfd()))?.to_owned() + to)
    });
    changed
        .flat_map(|stem| FEET.map(|foot| stem.chars().chain(foot.chars()).nfc().collect()))
        .collect()
}

/// The longest listed word that these syllables start with, its groups, and what may be another noun.
pub fn korean_word(syllables: &[char]) -> Option<(&'static str, &'static [Group], &[char])> {
    let [nouns, verbs] = &*NOUNS_AND_VERBS;
    (1..=syllables.len().min(LONGEST_WORD)).rev().find_map(|length| {
        let (start, rest) = (String::from_iter(&syllables[..length]), &syllables[length..]);
        let goes_on_with = |list: &str| rest.first().is_some_and(|next| list.contains(*next));
        let may_be_noun =
            length > 1 || rest.is_empty() || (goes_on_with(PARTICLES) && rest.len() <= 3);
        let noun = nouns.get(&start).filter(|_| may_be_noun).map(|it| (it.0, &*it.1, rest));
        let verb = || verbs.get(&start).filter(|_| length > 1 || goes_on_with(VERB_ENDINGS));
        noun.or_else(|| verb().map(|it| (it.0, &*it.1, &[][..])))
    })
}
