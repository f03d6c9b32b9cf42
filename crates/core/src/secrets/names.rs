//! Which names announce a credential, and which values could be one.

use std::path::Path;

/// Also at the end of a longer word, as in `PGPASSWORD`.
const PASSWORDS: [&str; 4] = ["password", "passwd", "passphrase", "secret"];
const ENDINGS: [&str; 4] = ["key", "token", "credential", "credentials"];
const WHOLE_WORDS: [&str; 10] =
    ["pass", "pwd", "pw", "pat", "auth", "authorization", "bearer", "cookie", "jwt", "creds"];
const NO_KEYS: [&str; 7] = ["monkey", "donkey", "turkey", "hockey", "jockey", "whiskey", "hotkey"];
/// Before `key` or `token`, these make it a term of databases or of tokenizers.
const OTHER_SENSES: [&str; 18] = [
    "sort",
    "primary",
    "foreign",
    "partition",
    "cache",
    "public",
    "input",
    "output",
    "answer",
    "prompt",
    "text",
    "label",
    "stop",
    "start",
    "end",
    "eos",
    "bos",
    "pad",
];
/// At the end of a name, these say that its value is about a credential and is none itself.
const DESCRIPTIONS: [&str; 30] = [
    "file", "path", "dir", "sock", "url", "uri", "endpoint", "host", "domain", "name", "user",
    "username", "email", "env", "var", "field", "column", "type", "mode", "method", "provider",
    "format", "policy", "prefix", "limit", "length", "count", "rate", "ttl", "expiry",
];

/// What a name says of its value.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Announces {
    /// A key or a token, which no person chooses, and so is never a plain word.
    Key,
    /// A password, which can be anything.
    Password,
}

/// Whether a variable, header, flag or field with this name is likely to hold a credential.
pub fn names_a_secret(name: &str) -> bool {
    announces(name).is_some()
}

pub(super) fn announces(name: &str) -> Option<Announces> {
    let words = words(name);
    // The address of a webhook is its credential.
    if words.iter().any(|word| word == "webhook") {
        return Some(Announces::Key);
    }
    if DESCRIPTIONS.contains(&words.last()?.as_str()) || name == "PWD" {
        return None;
    }
    let meaning = |(at, word): (usize, &String)| {
        let ends_in = |endings: &[&str]| endings.iter().any(|ending| word.ends_with(ending));
        let is_qualified = at > 0 && OTHER_SENSES.contains(&words[at - 1].as_str());
        if ends_in(&PASSWORDS) || at > 0 && ["pass", "pwd"].contains(&word.as_str()) {
            return Some(Announces::Password);
        }
        let is_key = ends_in(&ENDINGS) && !NO_KEYS.contains(&word.as_str()) && !is_qualified;
        (is_key || WHOLE_WORDS.contains(&word.as_str())).then_some(Announces::Key)
    };
    words.iter().enumerate().filter_map(meaning).max()
}

/// `X-Api-Key`, `x_api_key2` and `xApiKey` have the same words.
fn words(name: &str) -> Vec<String> {
    let mut spaced = String::new();
    for (before, letter) in [' '].into_iter().chain(name.chars()).zip(name.chars()) {
        spaced.extend((before.is_lowercase() && letter.is_uppercase()).then_some(' '));
        spaced.push(if letter.is_alphabetic() { letter.to_ascii_lowercase() } else { ' ' });
    }
    spaced.split_whitespace().map(str::to_owned).collect()
}

/// Whether a value is unlike an ordinary word. `dummy` and `postgres` also occur in honest text.
pub(super) fn is_distinctive(value: &str) -> bool {
    let has = |kind: fn(char) -> bool| value.chars().any(kind);
    let is_mixed = has(char::is_alphabetic) && has(|it| it.is_numeric() || "!#%&*@".contains(it));
    value.len() >= 12 || value.len() >= 6 && is_mixed
}

/// Whether a value only stands for a credential, or is a setting beside one.
pub(super) fn stands_in(value: &str) -> bool {
    let is_reference = value.strip_prefix('$').is_some_and(|name| {
        let mut name = name.chars();
        matches!(name.clone().next(), Some('{' | '('))
            || name.all(|it| it.is_ascii_uppercase() || it.is_ascii_digit() || it == '_')
    });
    let is_path = ["./", "../", "~/"].iter().any(|start| value.starts_with(start))
        || value.starts_with('/') && Path::new(value).exists();
    let is_enclosed = [['{', '}'], ['<', '>']]
        .iter()
        .any(|[open, close]| value.starts_with(*open) && value.ends_with(*close));
    value.len() < 4
        || is_reference
        || is_path
        || is_enclosed
        || value.starts_with("[redacted")
        || value.chars().all(|it| "*x.".contains(it))
        || ["true", "false", "none", "null"].contains(&&*value.to_ascii_lowercase())
}
