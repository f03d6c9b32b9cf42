//! Findings, as a reviewer writes them and as the loop tracks them.

use serde::{Deserialize, Serialize};

/// Who settles a finding that the author and the reviewer cannot agree on.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    /// A matter of fact, for a judge.
    Mechanical,
    /// A matter of choice, for the user.
    Design,
}

impl Kind {
    /// The word in an entry's heading.
    pub fn tag(self) -> &'static str {
        match self {
            Self::Mechanical => "MECHANICAL",
            Self::Design => "DESIGN",
        }
    }
}

/// One entry of a reviewer's reply. It holds nothing that the author wrote.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Entry {
    /// Such as `F1-2`.
    pub id: String,
    /// Who would settle it.
    pub kind: Kind,
    /// What is wrong, in a few words.
    pub title: String,
    /// The file, perhaps with a line.
    pub file: String,
    /// What is wrong.
    pub problem: String,
    /// What to do about it.
    pub suggestion: String,
}

impl Entry {
    /// The file without its line, quotes or diff prefix.
    pub fn path(&self) -> String {
        let file = self.file.replace(['`', '"', '\''], "").replace('\\', "/");
        let line_marks = [":", "#L", " (", ",", " line"];
        let end = line_marks.iter().filter_map(|mark| file.find(mark)).min();
        let path = file[..end.unwrap_or(file.len())].trim();
        ["./", "a/", "b/"].iter().find_map(|start| path.strip_prefix(start)).unwrap_or(path).into()
    }

    /// What it is tracked by: the file, and the title without case, punctuation or articles.
    pub(crate) fn name(&self) -> String {
        let title = self.title.to_lowercase();
        let words = title.split(|letter: char| !letter.is_alphanumeric());
        let words = words.filter(|word| !["", "a", "an", "the"].contains(word));
        format!("{}\n{}", self.path(), Vec::from_iter(words).join(" "))
    }

    /// The entry in the format that reviewers write.
    pub(crate) fn written(&self) -> String {
        let Self { id, title, file, problem, suggestion, .. } = self;
        let tag = self.kind.tag();
        format!(
            "### {id} [{tag}] {title}\n- file: {file}\n- problem: {problem}\n- suggestion: {suggestion}\n"
        )
    }
}

/// Where a finding stands.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Standing {
    /// The author has yet to answer it.
    Open,
    /// The author says that it is fixed.
    Fixed,
    /// The author disputes it.
    Rejected,
    /// The judge found that it does not hold.
    Dismissed,
    /// A design stalemate, held back while more may be gathered.
    Gathered,
    /// A design stalemate that was put to the user.
    Asked,
    /// The user has answered it.
    Answered,
}

/// The author's answer to a finding.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Response {
    /// What was done about it.
    Fixed(String),
    /// Why it does not hold.
    Rejected(String),
}

/// A finding over all the rounds that raised it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Finding {
    /// Its latest wording.
    #[serde(flatten)]
    pub entry: Entry,
    /// Where it stands.
    pub standing: Standing,
    /// The rounds that raised it.
    pub rounds: Vec<usize>,
    /// The author's answer to its latest wording.
    pub response: Option<Response>,
    /// Whether the judge upheld it, after which it cannot be rejected.
    pub upheld: bool,
    /// The user's answer.
    pub answer: Option<String>,
    /// Its earlier ids, and those that the reviewer gave it.
    pub(crate) other_ids: Vec<String>,
    pub(crate) names: Vec<String>,
    rejected_the_round_before: bool,
}

impl Finding {
    pub(crate) fn new(entry: Entry, round: usize) -> Self {
        Self {
            names: vec![entry.name()],
            entry,
            standing: Standing::Open,
            rounds: vec![round],
            response: None,
            upheld: false,
            answer: None,
            other_ids: Vec::new(),
            rejected_the_round_before: false,
        }
    }

    /// Takes in an entry that says the same thing.
    pub(crate) fn raise_again(&mut self, entry: Entry, round: usize) {
        if !self.names.contains(&entry.name()) {
            self.names.push(entry.name());
        }
        if self.was_raised_in(round) {
            // One title for two places in a file: the author must see both.
            self.entry.problem += &format!("\nAlso, in {}: {}", entry.file, entry.problem);
            self.entry.suggestion += &format!("\nAlso: {}", entry.suggestion);
            return self.other_ids.push(entry.id);
        }
        self.rejected_the_round_before =
            self.standing == Standing::Rejected && self.was_raised_in(round - 1);
        self.rounds.push(round);
        if self.standing == Standing::Dismissed || self.is_pending() {
            return self.other_ids.push(entry.id);
        }
        self.other_ids.push(std::mem::replace(&mut self.entry, entry).id);
        (self.standing, self.response) = (Standing::Open, None);
    }

    pub(crate) fn was_raised_in(&self, round: usize) -> bool {
        self.rounds.last() == Some(&round)
    }

    /// Whether it was raised and rejected two rounds running, and nobody has settled it.
    pub(crate) fn is_stalemate(&self) -> bool {
        self.standing == Standing::Rejected && self.rejected_the_round_before && !self.is_settled()
    }

    /// Whether the judge dismissed it or the user answered it.
    pub(crate) fn is_settled(&self) -> bool {
        self.standing == Standing::Dismissed || self.answer.is_some()
    }

    /// Whether it waits for the user.
    pub fn is_pending(&self) -> bool {
        matches!(self.standing, Standing::Gathered | Standing::Asked)
    }
}

/// A settled question, which later reviewers are given.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Settled {
    /// The file that it is about.
    pub file: String,
    /// The reviewer's title.
    pub title: String,
    /// The reviewer's account of it.
    pub problem: String,
    /// The user's answer; `None` if the judge dismissed it.
    pub answer: Option<String>,
}

impl Settled {
    pub(crate) fn of(finding: &Finding) -> Self {
        let Entry { file, title, problem, .. } = finding.entry.clone();
        Self { file, title, problem, answer: finding.answer.clone() }
    }
}
