//! File names, as patches spell them.

use std::path::{Component, PathBuf};

use crate::tree::path_of;

/// The name after `prefix`, in quotes with octal escapes if it has more than plain ASCII.
pub(super) fn quote(prefix: &str, name: &[u8]) -> String {
    let is_plain = |byte: &u8| (b' '..=b'~').contains(byte) && !b"\"\\".contains(byte);
    let spell = |byte: &u8| match is_plain(byte) {
        true => char::from(*byte).to_string(),
        false => format!("\\{byte:03o}"),
    };
    let quote = if name.iter().all(is_plain) && !name.ends_with(b" ") { "" } else { "\"" };
    format!("{quote}{prefix}{}{quote}", String::from_iter(name.iter().map(spell)))
}

/// The name in a heading, or `None` for a file that does not exist on that side.
pub(super) fn read(heading: &str) -> Option<PathBuf> {
    let (name, date) = heading.split_once('\t').unwrap_or((heading, ""));
    // `diff -N` dates an absent file at the start of 1970, in the local time zone.
    let is_epoch = date.starts_with("1970-01-01") || date.starts_with("1969-12-31");
    let name = name.trim_end();
    (name != "/dev/null" && !is_epoch).then(|| match name.strip_prefix('"') {
        Some(quoted) => path_of(&unquote(quoted.strip_suffix('"').unwrap_or(quoted).as_bytes())),
        None => name.into(),
    })
}

/// The two names after `diff --git`. Unless other headings follow, they have the same length.
pub(super) fn pair(both: &str) -> (Option<PathBuf>, Option<PathBuf>) {
    let halves = both.split_at_checked(both.len() / 2);
    halves.map_or((None, None), |(old, new)| (read(old), read(new.trim_start())))
}

fn unquote(mut rest: &[u8]) -> Vec<u8> {
    let mut name = Vec::new();
    loop {
        let (byte, after) = match rest {
            [b'\\', a @ b'0'..=b'3', b @ b'0'..=b'7', c @ b'0'..=b'7', after @ ..] => {
                ((a - b'0') << 6 | (b - b'0') << 3 | (c - b'0'), after)
            }
            [b'\\', letter, after @ ..] => {
                let control = (7..).zip(b"abtnvfr").find(|(_, known)| *known == letter);
                (control.map_or(*letter, |(byte, _)| byte), after)
            }
            [byte, after @ ..] => (*byte, after),
            [] => return name,
        };
        name.push(byte);
        rest = after;
    }
}

/// The name less its first `depth` folders, if it stays inside the tree.
pub(super) fn inside(name: &std::path::Path, depth: usize) -> Option<PathBuf> {
    let parts = name.components().filter(|part| *part != Component::CurDir).skip(depth);
    let is_plain = |part: &Component| matches!(part, Component::Normal(it) if !it.as_encoded_bytes().contains(&0));
    let path: Option<PathBuf> = parts.map(|part| Some(part).filter(is_plain)).collect();
    path.filter(|path| !path.as_os_str().is_empty())
}
