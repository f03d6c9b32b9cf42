//! What a cell looks like: prose, a measure, a list or the name of a file.

use crate::node::{Data, Node};

const LONGEST_LABEL: usize = 100;

pub(super) const PICTURES: &[&str] =
    &["png", "jpg", "jpeg", "gif", "webp", "bmp", "svg", "tif", "tiff"];
pub(super) const RECORDINGS: &[&str] =
    &["wav", "mp3", "flac", "ogg", "m4a", "mp4", "mov", "avi", "webm", "mkv"];
pub(super) const DOCUMENTS: &[&str] =
    &["pdf", "docx", "xlsx", "pptx", "csv", "txt", "md", "html", "zip", "sqlite", "db"];

pub(super) fn is_file_of(text: &str, extensions: &[&str]) -> bool {
    let path = text.split('?').next().unwrap_or_default();
    path.rsplit_once('.')
        .is_some_and(|(_, end)| extensions.iter().any(|it| end.eq_ignore_ascii_case(it)))
}

pub(super) fn looks_listed(cell: &str) -> bool {
    cell.len() > 2 && (cell.starts_with(['[', '{']) || cell.contains('|'))
}

pub(super) fn is_a_measure(text: &str) -> bool {
    text.parse::<f64>().is_ok() || ["true", "false"].iter().any(|it| text.eq_ignore_ascii_case(it))
}

/// More than a label or an id would be. Chinese and Thai put no spaces between words.
pub(super) fn is_prose(text: &str) -> bool {
    const MOST_WORDS: usize = 3;
    const MOST_LETTERS: usize = 12;
    text.split_whitespace().nth(MOST_WORDS).is_some()
        || text.chars().filter(|letter| letter.len_utf8() > 2).nth(MOST_LETTERS).is_some()
        || (text.len() > LONGEST_LABEL && !text.contains("://"))
}

/// More than a title would be.
pub(super) fn is_a_sentence(text: &str) -> bool {
    is_prose(text) && (text.len() > LONGEST_LABEL || text.trim_end().ends_with(['.', '。']))
}

/// Whether a cell is text, or a list of texts, that can stand before a question.
pub(super) fn is_passage(cell: &Node) -> bool {
    !matches!(cell.data, Data::Map(_))
        && cell.items().iter().all(|item| item.scalar().is_some())
        && ![PICTURES, RECORDINGS, DOCUMENTS]
            .iter()
            .any(|kinds| cell.has_scalar(&|text| !text.contains(' ') && is_file_of(text, kinds)))
}
