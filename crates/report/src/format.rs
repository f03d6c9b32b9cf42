//! The ways to write a result.

use std::path::Path;

/// A way to write a result.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Format {
    /// For a terminal.
    #[default]
    Text,
    /// One object with a `schema_version`.
    Json,
    /// Fits a pull-request comment.
    Markdown,
    /// JUnit XML, for a CI server's test view.
    Junit,
    /// One file that works offline.
    Html,
    /// A row for each reply. Only results that grade replies have it.
    Csv,
    /// A line of JSON for each reply. Only results that hold replies have it.
    Jsonl,
    /// Annotations for GitHub Actions.
    Github,
}

/// How much a result keeps about each task.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Depth {
    /// Nothing more than the text and JSON formats show.
    #[default]
    Summary,
    /// Each reply's grade, cost and time.
    Grades,
    /// Prompts and replies as well.
    Replies,
    /// Every reply whole, in a temporary file, and nothing more in memory.
    Lines,
    /// All of these.
    Everything,
}

impl Depth {
    /// The least that serves both.
    #[must_use]
    pub fn and(self, other: Self) -> Self {
        match (self, other) {
            (Self::Summary, it) | (it, Self::Summary) => it,
            (Self::Grades, Self::Replies) | (Self::Replies, Self::Grades) => Self::Replies,
            _ if self == other => self,
            _ => Self::Everything,
        }
    }

    /// Whether it keeps all that `other` does.
    pub fn covers(self, other: Self) -> bool {
        self.and(other) == self
    }
}

impl Format {
    /// Every format.
    pub const ALL: [Self; 8] = [
        Self::Text,
        Self::Json,
        Self::Markdown,
        Self::Junit,
        Self::Html,
        Self::Csv,
        Self::Jsonl,
        Self::Github,
    ];

    /// Its name on the command line.
    pub fn name(self) -> &'static str {
        match self {
            Self::Text => "text",
            Self::Json => "json",
            Self::Markdown => "markdown",
            Self::Junit => "junit",
            Self::Html => "html",
            Self::Csv => "csv",
            Self::Jsonl => "jsonl",
            Self::Github => "github",
        }
    }

    /// The format with this name.
    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|format| format.name() == name)
    }

    /// The format that a file's extension stands for.
    pub fn of_file(path: &Path) -> Option<Self> {
        match &*path.extension()?.to_str()?.to_ascii_lowercase() {
            "txt" => Some(Self::Text),
            "md" => Some(Self::Markdown),
            "xml" => Some(Self::Junit),
            "ndjson" => Some(Self::Jsonl),
            "htm" => Some(Self::Html),
            other => Self::named(other),
        }
    }

    /// What a result must keep to be written in full in this format.
    pub fn depth(self) -> Depth {
        match self {
            Self::Html => Depth::Replies,
            Self::Jsonl => Depth::Lines,
            Self::Csv | Self::Junit => Depth::Grades,
            Self::Text | Self::Json | Self::Markdown | Self::Github => Depth::Summary,
        }
    }
}
