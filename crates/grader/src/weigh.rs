//! What speaks for and against each candidate answer, and the one place that weighs it.

use std::cell::RefCell;
use std::ops::Range;

use pi_eval_core::grade::excerpt;

use crate::layout::offset;

macro_rules! features {
    ($($feature:ident = $weight:expr, $words:literal;)*) => {
        /// Something that is true of a candidate.
        #[derive(Clone, Copy, Debug, PartialEq)]
        pub(crate) enum Feature { $($feature),* }

        const TABLE: &[(i32, &str)] = &[$(($weight, $words)),*];
    };
}

features! {
    // A number in a sentence. The heaviest is the sentence's answer.
    Bold = 9, "in bold";
    Result = 6, "after an equals sign";
    TotalOf = 5, "after \"a total of\"";
    Asserted = 3, "after a verb such as \"is\"";
    AfterPreposition = -1, "after a preposition";
    Qualifying = -3, "only qualifies something";
    Numbering = -2, "numbers the thing before it";
    Known = -4, "spoken of as known";
    PartOfName = -3, "part of a name";
    PartOfCompound = -4, "part of a date or a compound word";
    BeforeTotal = 2, "before a word such as \"altogether\"";
    Subject = 2, "the subject of its sentence";
    SetOff = 5, "opens its sentence, before a dash";
    Share = 1, "a part of a whole";
    Ordinal = -3, "an ordinal";
    LoneOne = -5, "\"one\", which may be a pronoun";
    Spelled = -1, "spelled out";
    OfTheKindAsked = 5, "the kind of thing that is asked for";
    UnaskedYear = -5, "a year, and none is asked for";
    Repeated = -4, "only repeated from the question";
    Bracketed = -12, "in brackets";
    InPhrase = -3, "in a phrase such as \"to fill 3 tanks\"";
    InSubordinateClause = -8, "in a subordinate clause";
    Concluded = 7, "after a word such as \"so\"";
    ConcludedAgain = 7, "after a second such word";
    ConcludedLast = 7, "after a third such word";
    CountOfTheRest = 8, "counts the list after it";
    SumOfTheRest = 5, "the sum of the numbers after it";
    Input = -8, "goes into a calculation";
    EchoesResult = 4, "repeats the last result";
    OfAnother = -2, "said of something that is not asked about";
    Addition = -1, "only adds to an earlier number";

    // A mention of a text key. The reply passes if one weighs more than nothing.
    InStatement = 3, "in the statement that answers";
    AfterLeadIn = 2, "after an opening that gives no answer";
    RestatesQuestion = 2, "in the sentence that is closest to the question";
    GoesOn = 2, "in a sentence that goes on from a long opening";
    DweltOn = 2, "named again, and nothing else is asserted";
    Focus = 4, "what its sentence asserts";
    Loose = -1, "a shortened or looser form of the key";
    Denied = -10, "denied";
    Hedged = -10, "offered beside a rival";
    Listed = -10, "one of several that are listed";
    Supposed = -10, "supposed, or put down to others";
    Compared = -6, "what the answer is set against";
    Overruled = -8, "overruled by another clause";
    InLongerName = -6, "part of another name";
    Echo = -6, "only repeated from the question";
    Owner = -6, "only says whose someone else is";
    Copied = -10, "in a copy of the prompt";
    Outranked = -3, "something else is asserted";
}

/// A set of features.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Features(u64);

impl Features {
    #[must_use]
    pub fn with(self, feature: impl Into<Option<Feature>>) -> Self {
        feature.into().map_or(self, |feature| Self(self.0 | 1 << feature as u32))
    }

    #[must_use]
    pub fn with_if(self, is_so: bool, feature: Feature) -> Self {
        self.with(is_so.then_some(feature))
    }

    pub fn has(self, feature: Feature) -> bool {
        self.with(feature) == self
    }

    pub fn weight(self) -> i32 {
        self.entries().map(|(weight, _)| weight).sum()
    }

    /// The words for the feature that counts most against a candidate.
    pub fn objection(self) -> Option<&'static str> {
        self.entries().min().filter(|(weight, _)| *weight < -1).map(|(_, words)| words)
    }

    fn entries(self) -> impl Iterator<Item = (i32, &'static str)> {
        let without_lowest = |bits: &u64| Some(bits & bits.wrapping_sub(1));
        let bits = std::iter::successors(Some(self.0), without_lowest);
        bits.take_while(|bits| *bits != 0).map(|bits| TABLE[bits.trailing_zeros() as usize])
    }
}

/// Where in a reply its answer was read. Each place outranks those after it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    /// A correction, or a second answer, after the first.
    Revision,
    /// A field of a JSON object.
    Field,
    /// A box, a tag, or words such as "the answer is".
    Statement,
    /// A first or last line that holds nothing else.
    Line,
    /// The sentence that answers.
    Prose,
}

impl Place {
    /// In plain words.
    pub fn words(self) -> &'static str {
        match self {
            Self::Revision => "what follows the first answer",
            Self::Field => "a JSON field",
            Self::Statement => "the last stated answer",
            Self::Line => "a line that holds nothing else",
            Self::Prose => "the sentence that answers",
        }
    }
}

/// Something that might have been the answer.
#[derive(Clone, Debug, PartialEq)]
pub struct Candidate {
    /// As the reply wrote it.
    pub text: String,
    /// The sentence in which it stands.
    pub sentence: String,
    /// The sum of its features' weights.
    pub weight: i32,
    /// What speaks for and against it, with each weight.
    pub features: Vec<(i32, &'static str)>,
}

/// How a grader came to its reading of a reply.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Explanation {
    /// Where the answer was read.
    pub place: Option<Place>,
    /// The text there.
    pub passage: Option<String>,
    /// Where that stands in the reply, unless reasoning had to be cut out from around it.
    pub passage_at: Option<Range<usize>>,
    /// The numbers, or the mentions of a text key, that were weighed.
    pub candidates: Vec<Candidate>,
}

/// Takes notes for an [`Explanation`] of a reply, if one is wanted.
#[derive(Clone, Copy, Default)]
pub(crate) struct Trace<'a>(pub Option<(&'a RefCell<Explanation>, &'a str)>);

impl Trace<'_> {
    pub fn candidate(self, text: &str, sentence: &str, features: Features) {
        let Some((notes, _)) = self.0 else { return };
        let candidate = Candidate {
            text: excerpt(text),
            sentence: excerpt(sentence),
            weight: features.weight(),
            features: features.entries().collect(),
        };
        let candidates = &mut notes.borrow_mut().candidates;
        if !candidates.contains(&candidate) {
            candidates.push(candidate);
        }
    }

    pub fn place(self, place: Place, passage: &str) {
        let Some((notes, reply)) = self.0 else { return };
        let (mut notes, passage) = (notes.borrow_mut(), passage.trim());
        let is_a_slice = reply.as_bytes().as_ptr_range().contains(&passage.as_ptr());
        let start = is_a_slice.then(|| offset(reply, passage));
        (notes.place, notes.passage) = (Some(place), Some(excerpt(passage)));
        notes.passage_at = start.map(|start| start..start + passage.len());
    }
}
