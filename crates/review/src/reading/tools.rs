//! The three tools with which every reviewer reads: a file, a folder's listing and a search.

use std::collections::BTreeMap;

use pi_eval_core::secrets::MARK;
use pi_eval_core::text::truncate;
use pi_eval_core::{Tool, ToolUse};
use regex::{Match, Regex};
use serde_json::{Value, json};

use super::files::{Files, TOO_LARGE};
use crate::secrets::redact;

/// An agent CLI may cut the middle out of a longer result.
const RESULT_BYTES: usize = 16_000;
const LINE_CHARS: usize = 2000;
const MATCH_CHARS: usize = 300;
const MOST_MATCHES: usize = 100;
/// A folder with more files than this below it is listed one level deep.
const MOST_LISTED: usize = 200;

/// The tools, as a model is told of them.
pub(crate) fn offered() -> Vec<Tool> {
    let tool = |name: &str, description: &str, properties: Value, required: &[&str]| Tool {
        name: name.into(),
        description: Some(description.into()),
        parameters: json!({"type": "object", "properties": properties, "required": required}),
    };
    let field = |kind: &str, description: &str| json!({"type": kind, "description": description});
    let folder =
        field("string", "A folder or a file, from the top of the repository; \".\" for all");
    vec![
        tool(
            "read_file",
            "Read a file of the repository, or a range of its lines.",
            json!({
                "path": field("string", "The file, from the top of the repository"),
                "start_line": field("integer", "The first line to read, counted from 1"),
                "end_line": field("integer", "The last line to read"),
            }),
            &["path"],
        ),
        tool(
            "list_files",
            "List the files in a folder of the repository.",
            json!({"path": folder}),
            &["path"],
        ),
        tool(
            "search",
            "Find the lines in the repository that match a regular expression.",
            json!({"pattern": field("string", "Matched against each line. Start it with (?i) to ignore case"), "path": folder}),
            &["pattern"],
        ),
    ]
}

/// The result of a call, or why it has none.
pub(super) fn run(
    files: &Files,
    ToolUse { name, arguments, .. }: &ToolUse,
) -> Result<String, String> {
    let path = files.tidy(arguments["path"].as_str().unwrap_or_default());
    let line = |key: &str| {
        let number = arguments[key].as_f64().or_else(|| arguments[key].as_str()?.parse().ok());
        number.map(|it| it as usize).filter(|it| *it > 0)
    };
    match name.as_str() {
        "read_file" => read(files, &path, line("start_line").unwrap_or(1), line("end_line")),
        "list_files" => list(files, &path),
        _ => search(files, &path, arguments["pattern"].as_str().ok_or("give a `pattern`")?),
    }
}

fn read(files: &Files, path: &str, start: usize, end: Option<usize>) -> Result<String, String> {
    if files.below(path).any(|file| file != path) {
        return Err("that is a folder: use list_files".into());
    }
    // A range could hold part of a key, which would not be known for one.
    let text = redact(&files.unredacted(path)?);
    let count = text.lines().count();
    let end = end.unwrap_or(count).min(count);
    if start > end {
        return Ok(format!("(There are no such lines: the file has {count}.)"));
    }
    let lines = (1..).zip(text.lines()).take(end).skip(start - 1);
    let lines = lines.map(|(number, line)| format!("{number}: {}", truncate(line, LINE_CHARS)));
    Ok(fitted(lines, usize::MAX, |shown| format!("Go on from line {} of {count}", start + shown)))
}

fn list(files: &Files, folder: &str) -> Result<String, String> {
    let paths = Vec::from_iter(files.below(folder).filter(|path| files.exists(path)));
    let mut entries = BTreeMap::<&str, usize>::new();
    for path in &paths {
        let below = path.match_indices('/').find(|(at, _)| *at > folder.len());
        let end = below.filter(|_| paths.len() > MOST_LISTED).map_or(path.len(), |(at, _)| at + 1);
        *entries.entry(&path[..end]).or_default() += 1;
    }
    if entries.is_empty() {
        return Err("no file that you may read is there".into());
    }
    let lines = entries.iter().map(|(name, count)| match name.ends_with('/') {
        true => format!("{name} ({count} below it)"),
        false => (*name).to_owned(),
    });
    Ok(redact(&fitted(lines, usize::MAX, |shown| {
        format!("{} more are not shown", entries.len() - shown)
    })))
}

fn search(files: &Files, folder: &str, pattern: &str) -> Result<String, String> {
    // `total(` is meant as it stands.
    let regex = Regex::new(pattern).or_else(|_| Regex::new(&regex::escape(pattern)));
    let regex = regex.map_err(|_| "the pattern is too long")?;
    files.below(folder).next().ok_or("no file that you may read is there")?;
    let mut too_large = 0;
    let texts = files.below(folder).filter_map(|path| {
        let text =
            files.unredacted(path).inspect_err(|why| too_large += usize::from(*why == TOO_LARGE));
        // To redact every file would take too long.
        let text = text.ok().filter(|text| text.lines().any(|line| regex.is_match(line)))?;
        Some((redact(path), redact(&text)))
    });
    let lines = texts.flat_map(|(path, text)| {
        let shown = (1..).zip(text.lines()).filter_map(|(number, line)| {
            let found = regex.find_iter(line).find(|found| !touches_a_mark(line, found))?;
            Some(format!("{path}:{number}: {}", around(line, &found)))
        });
        Vec::from_iter(shown.take(MOST_MATCHES + 1))
    });
    let mut found = fitted(lines, MOST_MATCHES, |_| "There are more: narrow the search".into());
    if found.is_empty() {
        found += "(No line matches.)\n";
    }
    if too_large > 0 {
        found += &format!("(Files over 4 MiB were not searched: {too_large}.)\n");
    }
    Ok(found)
}

/// The line, or of a long one the part with the match.
fn around(line: &str, found: &Match) -> String {
    let start = line.floor_char_boundary(found.start().saturating_sub(MATCH_CHARS / 2));
    let cut = if start > 0 { "…" } else { "" };
    format!("{cut}{}", truncate(line[start..].trim(), MATCH_CHARS))
}

/// Such a match would show only if the pattern also fits the key, and so would tell of the key.
fn touches_a_mark(text: &str, found: &Match) -> bool {
    let start = text.floor_char_boundary(found.start().saturating_sub(MARK.len()));
    text[start..text.ceil_char_boundary(found.end() + MARK.len())].contains(MARK)
}

/// As many lines as fit in a result. `cut` is given their number, and says that there are more.
fn fitted(
    lines: impl Iterator<Item = String>,
    most: usize,
    cut: impl Fn(usize) -> String,
) -> String {
    let mut text = String::new();
    for (shown, line) in lines.enumerate() {
        if shown == most || text.len() + line.len() > RESULT_BYTES {
            return format!("{text}({}.)\n", cut(shown));
        }
        text.extend([&line, "\n"]);
    }
    text
}
