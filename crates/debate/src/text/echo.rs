//! Whether a turn brings back one of its speaker's earlier points in other words.
//!
//! A new turn takes its words from the turn that it answers, and adds facts. A reworded one goes back
//! past that, to the rarer words of one earlier turn and to their kin. A turn's echo is the log of the
//! odds that it is such a turn, with weights from a logistic fit to the debates in `tests/cases/tuning`.

use std::collections::{BTreeSet, HashMap, HashSet, VecDeque};

use pi_eval_core::pattern;
use regex::Regex;

use super::kin::Group;
use super::meaning::Meaning;
use super::terms::{Script, Senses, Term, senses};

/// The most that a turn can have.
pub const FULL: f64 = 2.0;
const BY_WORDS: Fit = Fit {
    base: -1.65,
    korean: 0.0,
    own: Weights { same: 8.0, kin: 15.7, meaning: 0.0 },
    answered: Weights { same: -8.7, kin: -9.0, meaning: 0.0 },
    exchange: Weights { same: 13.3, kin: 18.6, meaning: 0.0 },
};
/// Fitted with paraphrase-multilingual-MiniLM-L12-v2, to which Korean texts are all more alike.
const BY_MEANING: Fit = Fit {
    base: -3.05,
    korean: -0.85,
    own: Weights { same: 1.1, kin: 10.0, meaning: 8.4 },
    answered: Weights { same: -6.6, kin: -9.4, meaning: -2.2 },
    exchange: Weights { same: 11.5, kin: 16.1, meaning: 0.0 },
};
/// Less than the fit gives, so that a habit of speech cannot stop a debate by itself.
const LOOKING_BACK: f64 = 1.2;
const MOVING_ON: f64 = -1.4;
const NEW_FACT: f64 = -2.4;
/// Short turns count as so much longer, since one match in them can be chance.
const EXTRA_STEMS: f64 = 3.0;
/// How far back a speaker's turns are compared.
const OWN_TURNS: usize = 24;

pattern!(LOOKS_BACK: Regex = concat!(
    r"(?i)^\W*(still|and|yet)\b|\b(again|as i( have)? (said|noted|argued|mentioned)|repeat|reiterate|restate",
    r"|other words|another way|differently|(back|return) to|remains?|(my|the) point|the fact|maintain|even so",
    r"|in the end|ultimately|whatever|all the same|nevertheless|(is|s) why|i still|keep (saying|coming))\b",
    r"|결국|다시 (말|강조|한번)|거듭|여전히|말씀드렸|말했듯|앞서|반복하|요컨대|변하지 않|어쨌든|그래도|니까요",
    r"|다는 (말|겁|거|것|점|사실|뜻|얘기|이야기)|아무리|아무튼|다고요",
));
pattern!(MOVES_ON: Regex = concat!(
    r"(?i)\b(also|another|then|besides|moreover|for (example|instance)|could|suppose)\b",
    r"|그렇다면|그럼|그러면|또 |또한|게다가|대신|예를|오히려|다만|도 있|면 (됩|된|돼)|시다\b",
));
// A figure, or a name within a sentence.
pattern!(FACT: Regex = concat!(
    r"([0-9]+)|\b(two|three|four|five|six|seven|eight|nine|ten|twelve|twenty|thirty|forty|fifty|hundred",
    r"|thousand|million)\b|[a-z,] ([A-Z][a-z]+)",
));

struct Fit {
    base: f64,
    korean: f64,
    /// For its likeness to one turn of its own, and to the one that it answers.
    own: Weights,
    answered: Weights,
    /// For a whole exchange that comes back: what it answers is also like what it answered then.
    exchange: Weights,
}

#[derive(Clone, Copy)]
struct Weights {
    same: f64,
    kin: f64,
    meaning: f64,
}

/// A turn in its speaker's own words.
#[derive(Debug, Clone, Default)]
pub struct Spoken {
    pub seat: usize,
    pub text: String,
    pub meaning: Meaning,
}

/// A turn, and the last that another spoke before it.
pub type Exchange<'a> = (&'a Spoken, Option<&'a Spoken>);

/// What a turn is about.
#[derive(Default)]
struct Gist {
    meaning: Meaning,
    senses: Senses,
    groups: BTreeSet<Group>,
}

#[derive(Default)]
pub struct Echoes {
    topic: Senses,
    /// How often each has come, counting a speaker's round once.
    stems: HashMap<Term, usize>,
    groups: HashMap<Group, usize>,
    /// Every word and figure so far, in lower case.
    words: HashSet<String>,
    /// Each speaker's last turns, each with the one that it answered.
    own: HashMap<usize, VecDeque<[Gist; 2]>>,
}

impl Echoes {
    pub fn about(topic: &str) -> Self {
        Self { topic: senses(topic), words: plain_words(topic).collect(), ..Self::default() }
    }

    fn gist(&self, turn: &Spoken) -> Gist {
        let mut senses = senses(&turn.text);
        senses.retain(|stem, _| !self.topic.contains_key(stem));
        let groups = senses.values().copied().flatten().copied().collect();
        Gist { meaning: turn.meaning.clone(), senses, groups }
    }

    fn gists(&self, (turn, answered): Exchange) -> [Gist; 2] {
        [self.gist(turn), answered.map(|it| self.gist(it)).unwrap_or_default()]
    }

    /// Takes in a speaker's turns of one round.
    pub fn add(&mut self, seat: usize, turns: &[Exchange]) {
        let gists = Vec::from_iter(turns.iter().map(|pair| self.gists(*pair)));
        let stems = BTreeSet::from_iter(gists.iter().flat_map(|[it, _]| it.senses.keys()));
        stems.into_iter().for_each(|stem| *self.stems.entry(*stem).or_default() += 1);
        let groups = BTreeSet::from_iter(gists.iter().flat_map(|[it, _]| &it.groups));
        groups.into_iter().for_each(|group| *self.groups.entry(group).or_default() += 1);
        self.words.extend(turns.iter().flat_map(|(turn, _)| plain_words(&turn.text)));
        let own = self.own.entry(seat).or_default();
        gists.into_iter().for_each(|pair| own.push_front(pair));
        own.truncate(OWN_TURNS);
    }

    pub fn echo(&self, pair: Exchange) -> f64 {
        let (Spoken { seat, text, meaning }, [turn, answered]) = (pair.0, self.gists(pair));
        let fit = if meaning.is_known() { BY_MEANING } else { BY_WORDS };
        let (mut own, mut exchange) = (0.0_f64, 0.0_f64);
        for [then, answered_then] in self.own.get(seat).into_iter().flatten() {
            own = own.max(self.likeness(&turn, then, fit.own));
            let both = [(&turn, then), (&answered, answered_then)];
            let [answer, prompt] = both.map(|(now, then)| self.likeness(now, then, fit.exchange));
            exchange = exchange.max(answer.min(prompt));
        }
        let facts = FACT.captures_iter(text).filter_map(|it| it.iter().flatten().last());
        let has_fact =
            facts.into_iter().any(|it| !self.words.contains(&it.as_str().to_lowercase()));
        let signs = [
            (LOOKS_BACK.is_match(text), LOOKING_BACK),
            (MOVES_ON.is_match(text), MOVING_ON),
            (has_fact, NEW_FACT),
            (text.contains(|c| Script::of(c) == Some(Script::Hangul)), fit.korean),
        ];
        let signs: f64 = signs.iter().filter(|(holds, _)| *holds).map(|(_, weight)| weight).sum();
        let answering = self.likeness(&turn, &answered, fit.answered);
        ((fit.base + own + exchange).min(FULL) + answering + signs).min(FULL)
    }

    /// What a turn shares with another. A word or a group weighs less the more often it has come.
    fn likeness(&self, turn: &Gist, other: &Gist, weights: Weights) -> f64 {
        let rarity = |turns: Option<&usize>| 1.0 / turns.copied().unwrap_or(1) as f64;
        let shared = turn.senses.iter().map(|(stem, groups)| {
            if other.senses.contains_key(stem) {
                return weights.same * rarity(self.stems.get(stem));
            }
            let groups = groups.iter().filter(|group| other.groups.contains(*group));
            weights.kin * groups.map(|group| rarity(self.groups.get(group))).fold(0.0, f64::max)
        });
        let size = ((turn.senses.len() * other.senses.len()) as f64).sqrt();
        shared.sum::<f64>() / (size + EXTRA_STEMS)
            + weights.meaning * turn.meaning.likeness(&other.meaning)
    }
}

fn plain_words(text: &str) -> impl Iterator<Item = String> {
    let figures = text.split(|c: char| !c.is_ascii_digit());
    text.split(|c: char| !c.is_ascii_alphabetic()).chain(figures).map(str::to_lowercase)
}
