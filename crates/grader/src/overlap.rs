//! How much two texts have in common, from 0 to 1, by three published metrics.

use rustc_hash::FxHashMap;

/// chrF's longest n-gram of characters, and the square of the weight that it gives recall.
const CHRF_ORDER: usize = 6;
const CHRF_RECALL_WEIGHT: f64 = 4.0;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Metric {
    /// Shared words, as in SQuAD 1.1.
    F1,
    /// The longest common subsequence of words, as in rouge-score with no stemming.
    RougeL,
    /// Shared n-grams of characters, as in sacreBLEU.
    Chrf,
}

impl Metric {
    /// The text as the metric reads it: words between spaces, or for chrF characters with none.
    pub fn normal_form(self, text: &str) -> String {
        match self {
            Self::F1 => without_articles_and_punctuation(text),
            Self::RougeL => {
                text.to_lowercase().replace(|it: char| !it.is_ascii_alphanumeric(), " ")
            }
            Self::Chrf => text.split(is_space).collect(),
        }
    }

    /// The score of a reply against a key, both in normal form.
    pub fn score(self, reply: &str, key: &str) -> f64 {
        let common = match self {
            Self::F1 => shared_words(reply, key),
            Self::RougeL => common_subsequence(words(reply), words(key)),
            Self::Chrf => return chrf(reply, key),
        };
        f_score(common, words(reply).count(), words(key).count())
    }
}

/// The harmonic mean of precision and recall.
pub(crate) fn f_score(common: usize, given: usize, wanted: usize) -> f64 {
    if common == 0 { 0.0 } else { 2.0 * common as f64 / (given + wanted) as f64 }
}

/// The length of the longest common subsequence. Each item of `given` costs a step for every 64
/// items of `wanted`.
pub(crate) fn common_subsequence<'a>(
    given: impl Iterator<Item = &'a str>,
    wanted: impl Iterator<Item = &'a str>,
) -> usize {
    let (mut places, mut count) = (FxHashMap::<&str, Vec<(usize, u64)>>::default(), 0);
    for item in wanted {
        let (blocks, bit) = (places.entry(item).or_default(), 1 << (count % 64));
        match blocks.last_mut().filter(|(block, _)| *block == count / 64) {
            Some((_, bits)) => *bits |= bit,
            None => blocks.push((count / 64, bit)),
        }
        count += 1;
    }
    // Crochemore's bit vector: a zero marks each place at which the subsequence grows.
    let mut row = vec![u64::MAX; count.div_ceil(64)];
    for blocks in given.filter_map(|item| places.get(item)) {
        let (mut blocks, mut carry) = (blocks.iter().peekable(), false);
        for (index, cell) in row.iter_mut().enumerate() {
            let matches = blocks.next_if(|(block, _)| *block == index).map_or(0, |(_, bits)| *bits);
            let sum;
            (sum, carry) = cell.carrying_add(*cell & matches, carry);
            *cell = sum | (*cell & !matches);
        }
    }
    row.iter().map(|cell| cell.count_zeros() as usize).sum()
}

/// As in Python, which also counts the four ASCII separators.
fn is_space(letter: char) -> bool {
    letter.is_whitespace() || matches!(letter, '\u{1c}'..='\u{1f}')
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(is_space).filter(|word| !word.is_empty())
}

fn without_articles_and_punctuation(text: &str) -> String {
    let mut text = text.to_lowercase();
    text.retain(|it| !it.is_ascii_punctuation());
    let is_boundary = |it: char| !it.is_alphanumeric();
    let mut kept = String::with_capacity(text.len());
    for piece in text.split_inclusive(is_boundary) {
        match piece.trim_end_matches(is_boundary) {
            article @ ("a" | "an" | "the") => kept.extend([" ", &piece[article.len()..]]),
            _ => kept.push_str(piece),
        }
    }
    kept
}

fn shared_words(reply: &str, key: &str) -> usize {
    let mut unmatched = FxHashMap::<&str, usize>::default();
    words(key).for_each(|word| *unmatched.entry(word).or_default() += 1);
    words(reply).filter(|word| unmatched.get_mut(word).is_some_and(take_one)).count()
}

fn take_one(left: &mut usize) -> bool {
    left.checked_sub(1).inspect(|fewer| *left = *fewer).is_some()
}

fn chrf(reply: &str, key: &str) -> f64 {
    let [reply, key] = [reply, key].map(|text| Vec::from_iter(text.chars()));
    // A trie of the key's n-grams, in which node 0 is the root.
    let mut children =
        FxHashMap::with_capacity_and_hasher(key.len() * CHRF_ORDER, Default::default());
    let mut unmatched = vec![0];
    for start in 0..key.len() {
        let mut node = 0;
        for &letter in key[start..].iter().take(CHRF_ORDER) {
            node = *children.entry((node, letter)).or_insert_with(|| {
                unmatched.push(0);
                unmatched.len() - 1
            });
            unmatched[node] += 1;
        }
    }
    let mut shared = [0; CHRF_ORDER];
    for start in 0..reply.len() {
        let mut node = 0;
        for (shared, &letter) in shared.iter_mut().zip(&reply[start..]) {
            let Some(&child) = children.get(&(node, letter)) else { break };
            node = child;
            *shared += usize::from(take_one(&mut unmatched[node]));
        }
    }
    // Only the orders that both texts are long enough for count.
    let orders = CHRF_ORDER.min(reply.len()).min(key.len());
    let [precision, recall] = [reply.len(), key.len()].map(|length| {
        let shares = (0..orders).map(|order| shared[order] as f64 / (length - order) as f64);
        shares.sum::<f64>() / orders as f64
    });
    let weighted = CHRF_RECALL_WEIGHT * precision + recall;
    if shared[0] == 0 { 0.0 } else { (1.0 + CHRF_RECALL_WEIGHT) * precision * recall / weighted }
}
