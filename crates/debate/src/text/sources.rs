//! The texts that speakers must quote, and the passages of them that fit a prompt.

use std::collections::HashMap;
use std::ops::Range;
use std::path::Path;

use pi_eval_core::Error;
use pi_eval_core::file::{read_text, unix_lines};
use pi_eval_core::secrets::{Scope, holds_keys, redact};
use serde::{Deserialize, Serialize};

use super::novelty::pieces;
use super::quotes::{QuoteIndex, QuoteQuery};
use super::sentences;
use super::terms::{Term, term_set};

const MOST_BYTES: usize = 32 << 20;
pub const PASSAGE_CHARS: usize = 500;
/// A stem in more passages than this says too little to be worth the time.
const MOST_PLACES: usize = 500;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Source {
    pub name: String,
    pub text: String,
}

impl Source {
    pub fn load_all(paths: &[impl AsRef<Path>]) -> Result<Vec<Self>, Error> {
        let (mut sources, mut bytes) = (Vec::<Self>::new(), 0);
        for path in paths.iter().map(AsRef::as_ref) {
            let text = unix_lines(read_text(path)?.into()).into_owned();
            let refuse =
                |why, remedy| Err(Error::usage(format!("{}: {why}", path.display()), remedy));
            bytes += text.len();
            if holds_keys(&path.to_string_lossy().replace('\\', "/")) {
                return refuse("a file with this name holds keys", "leave it out of the sources");
            } else if text.contains('\0') || text.starts_with("%PDF-") || text.starts_with("{\\rtf")
            {
                return refuse("a source must be plain text", "save or export it as text");
            } else if !text.contains(char::is_alphanumeric) {
                return refuse("the source is empty", "give a file with text to quote");
            } else if bytes > MOST_BYTES {
                return refuse("the sources are over 32 MiB", "give the parts that matter");
            }
            let mut name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
            if sources.iter().any(|other| other.name == name) {
                name += &format!(" ({})", sources.len() + 1);
            }
            sources.push(Self { name, text: redact(&text, Scope::Document).into_owned() });
        }
        Ok(sources)
    }

    pub fn passages(&self) -> Vec<String> {
        let (mut passages, mut length) = (Vec::<String>::new(), 0);
        for piece in sentences(&self.text).flat_map(|sentence| pieces(sentence, PASSAGE_CHARS)) {
            let chars = piece.chars().count();
            match passages.last_mut().filter(|_| length + chars <= PASSAGE_CHARS) {
                Some(last) => last.push_str(piece),
                None => {
                    passages.push(piece.to_owned());
                    length = 0;
                }
            }
            length += chars;
        }
        passages
    }
}

/// Sources, ready to be searched.
#[derive(Default)]
pub struct SourceIndex {
    wordings: Vec<(String, QuoteIndex)>,
    /// Each with the place of its source in `wordings`.
    passages: Vec<(usize, String)>,
    /// For each passage, the characters up to its end.
    ends: Vec<usize>,
    places: HashMap<Term, Vec<usize>>,
}

impl SourceIndex {
    pub fn new(sources: &[Source]) -> Self {
        let mut library = Self::default();
        for (index, source) in sources.iter().enumerate() {
            library.wordings.push((source.name.clone(), QuoteIndex::of(&source.text)));
            library.passages.extend(source.passages().into_iter().map(|passage| (index, passage)));
        }
        for (place, (_, passage)) in library.passages.iter().enumerate() {
            library.ends.push(library.chars_before(place) + passage.chars().count());
            for term in term_set(passage) {
                library.places.entry(term).or_default().push(place);
            }
        }
        library
    }

    pub fn is_empty(&self) -> bool {
        self.wordings.is_empty()
    }

    /// The name of the source that has this quotation.
    pub fn source_of(&self, quotation: &QuoteQuery) -> Option<&str> {
        self.wordings.iter().find(|(_, words)| words.holds(quotation)).map(|(name, _)| &**name)
    }

    /// The characters from this passage to the end.
    pub fn chars_from(&self, place: usize) -> usize {
        self.chars_before(self.ends.len()) - self.chars_before(place)
    }

    fn chars_before(&self, place: usize) -> usize {
        self.ends[..place.min(self.ends.len())].last().copied().unwrap_or(0)
    }

    /// The fewest passages from `from` on that hold so many characters, or all that are left.
    pub fn part(&self, from: usize, chars: usize) -> Range<usize> {
        let goal = self.chars_before(from) + chars;
        let end = (self.ends.partition_point(|end| *end < goal) + 1).min(self.ends.len());
        from.min(end)..end
    }

    pub fn text_of(&self, part: Range<usize>) -> String {
        self.show(part, usize::MAX)
    }

    /// The passages that bear most on `query`, but for those `seen`, in at most `room` characters.
    pub fn search(&self, query: &str, seen: Range<usize>, room: usize) -> String {
        self.show(self.ranked(query).into_iter().filter(|place| !seen.contains(place)), room)
    }

    /// Those that bear most on `query`, filled up from the start, so that sources which fit are shown whole.
    pub fn extract(&self, query: &str, room: usize) -> String {
        self.show(self.ranked(query).into_iter().chain(0..self.passages.len()), room)
    }

    fn ranked(&self, query: &str) -> Vec<usize> {
        let mut scores: HashMap<usize, f64> = HashMap::new();
        for places in term_set(query).iter().filter_map(|term| self.places.get(term)) {
            let rarity = (1.0 + self.passages.len() as f64 / places.len() as f64).ln();
            for place in places.iter().take(MOST_PLACES) {
                *scores.entry(*place).or_default() += rarity;
            }
        }
        let mut ranked = Vec::from_iter(scores);
        ranked.sort_by(|a, b| b.1.total_cmp(&a.1).then(a.0.cmp(&b.0)));
        ranked.into_iter().map(|(place, _)| place).collect()
    }

    fn show(&self, wanted: impl Iterator<Item = usize>, room: usize) -> String {
        let (mut chosen, mut used) = (std::collections::BTreeSet::new(), 0);
        for place in wanted {
            if !chosen.contains(&place) {
                used += self.passages[place].1.chars().count();
                if used > room && !chosen.is_empty() {
                    break;
                }
                chosen.insert(place);
            }
        }
        let (mut shown, mut next) = (String::new(), None);
        for place in chosen {
            let (source, passage) = &self.passages[place];
            if next != Some((*source, place)) {
                shown = format!("{}\n[{}]\n", shown.trim_end(), self.wordings[*source].0);
            }
            shown.extend(passage.chars().take(room));
            next = Some((*source, place + 1));
        }
        shown.trim().to_owned()
    }
}
