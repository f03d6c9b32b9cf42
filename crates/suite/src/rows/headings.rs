//! What the words of a heading suggest of a column that is no field.

/// Words for how the answer was reached, or for the data set's own notices.
#[rustfmt::skip]
const ABOUT_THE_ANSWER: &[&str] = &[
    "explanation", "rationale", "solution", "reasoning", "cot", "justification", "derivation", "working", "equation",
    "formula", "canary", "license", "licence", "rubric", "why", "feedback",
];
/// Words for what a model replied, which is part of the question only where the task is to judge it.
const A_REPLY: &[&str] =
    &["response", "completion", "prediction", "output", "reply", "generation", "answer"];
/// Whole headings under which people write to each other.
const A_REMARK: &[&str] = &["note", "comment", "remark", "reason"];

/// Last words that name a label, an id or a measure.
#[rustfmt::skip]
const A_LABEL: &[&str] = &[
    "id", "uid", "uuid", "guid", "idx", "ind", "index", "key", "number", "no", "hash", "type", "kind", "class",
    "category", "subcategory", "subject", "topic", "subtopic", "domain", "subdomain", "field", "subfield", "area",
    "discipline", "level", "difficulty", "grade", "split", "subset", "source", "src", "origin", "dataset", "suite",
    "task", "tag", "keyword", "label", "language", "lang", "locale", "author", "owner", "reviewer", "annotator",
    "team", "priority", "status", "severity", "version", "date", "time", "timestamp", "year", "url", "link", "name",
    "title", "description", "count", "length", "score", "condition", "polarity", "slice", "skill", "reference",
    "citation", "ticket", "issue", "at", "by", "group", "section", "model", "feature", "concept", "format", "info",
    "genre",
];

/// Words for what a question is made of, or for more keys and options.
#[rustfmt::skip]
const A_PART: &[&str] = &[
    "context", "ctx", "passage", "paragraph", "para", "article", "story", "document", "doc", "body", "premise",
    "hypothesis", "sentence", "text", "input", "instruction", "question", "prompt", "query", "option", "choice",
    "candidate", "ending", "table", "code", "schema", "snippet", "dialogue", "dialog", "conversation", "history",
    "hint", "evidence", "fact", "support", "background", "scenario", "word", "claim", "statement", "excerpt",
    "content", "caption", "tool", "function", "prefix", "suffix", "attachment", "image", "picture", "figure",
    "diagram", "audio", "video", "distractor", "wrong", "incorrect", "alias", "aliase", "synonym", "alternative",
    "alternate", "alt", "also", "aka", "accept", "accepted", "acceptable", "variant", "spelling", "unit",
    "continuation", "scale",
];

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Hint {
    AboutTheAnswer,
    Reply,
    Remark,
    Label,
    Part,
    None,
}

impl Hint {
    pub(super) fn of(slug: &str) -> Hint {
        let words = Vec::from_iter(stem_of(slug).split('_').map(stem_of));
        let is_in = |list: &[&str], word: &str| {
            list.contains(&word) || word.strip_suffix('s').is_some_and(|one| list.contains(&one))
        };
        let has = |list| words.iter().any(|word| is_in(list, word));
        let ends_with = |list| words.last().is_some_and(|word| is_in(list, word));
        let is_a_flag = matches!(words[..], ["is" | "has" | "num", _, ..]);
        // As in `target_language`, which says what to reply.
        let is_an_order = matches!(
            words[..],
            [
                "target" | "tgt" | "to" | "output" | "desired" | "required",
                "language" | "lang" | "locale" | "format"
            ]
        );
        match () {
            () if is_an_order => Hint::Part,
            () if has(ABOUT_THE_ANSWER) => Hint::AboutTheAnswer,
            () if ends_with(A_LABEL) || is_a_flag => Hint::Label,
            () if has(A_PART) => Hint::Part,
            () if ends_with(A_REPLY) => Hint::Reply,
            () if ends_with(A_REMARK) => Hint::Remark,
            () => Hint::None,
        }
    }
}

/// Whether a label under this heading may be what a text is classified for or against.
pub(super) fn may_be_a_target(slug: &str) -> bool {
    const WORDS: &[&str] =
        &["topic", "subject", "title", "name", "concept", "feature", "keyword", "description"];
    let last = slug.rsplit('_').next().unwrap_or(slug);
    WORDS.contains(&last) && !matches!(slug, "file_name" | "dataset_name" | "task_name")
}

/// Whether such a column may say who or what a question is about.
pub(super) fn names_an_entity(slug: &str) -> bool {
    #[rustfmt::skip]
    const WORDS: &[&str] = &[
        "ticker", "symbol", "stock", "company", "product", "customer", "patient", "person", "entity", "term", "phrase",
        "country", "city", "drug", "gene",
    ];
    WORDS.contains(&slug.strip_suffix("_name").unwrap_or(slug))
}

/// Whether such a column is more likely to lead to the answer than to be asked.
pub(super) fn may_give_it_away(slug: &str) -> bool {
    #[rustfmt::skip]
    const WORDS: &[&str] = &[
        "gold", "golden", "steps", "programs", "exprs", "proof", "supporting", "correct", "incorrect", "wrong", "alias",
        "aliases", "analysis", "summary", "highlights", "translation", "target", "spans", "outputs", "responses", "expected",
        "expect", "forbid", "forbidden",
    ];
    slug.split('_').any(|word| WORDS.contains(&stem_of(word)) || word.ends_with("answer"))
}

pub(super) fn is_a_follow_up(slug: &str) -> bool {
    slug.starts_with("follow_up") || slug.starts_with("followup")
}

/// Whether any word of a heading is one for a part of a question, as in `table_column_names`.
pub(super) fn has_a_part(slug: &str) -> bool {
    slug.split('_').any(|word| Hint::of(word) == Hint::Part)
}

/// Whether an answer in such a column is somebody's attempt, and not a key.
pub(super) fn is_by_a_model(slug: &str) -> bool {
    #[rustfmt::skip]
    const WORDS: &[&str] = &[
        "model", "llm", "ai", "gpt", "bot", "agent", "predicted", "generated", "actual", "extracted", "student", "user",
        "baseline", "previous", "old", "original",
    ];
    slug.split('_').any(|word| WORDS.contains(&stem_of(word)))
}

/// A slug without the number that ends it.
fn stem_of(slug: &str) -> &str {
    slug.trim_end_matches(|letter: char| letter.is_ascii_digit() || letter == '_')
}

/// Whether two slugs differ only in a last number or letter, as those of options do.
pub(super) fn are_siblings(one: &str, other: &str) -> bool {
    let but_last =
        |slug: &str| slug.char_indices().next_back().map(|(at, _)| slug[..at].to_owned());
    one != other && but_last(one) == but_last(other)
}
