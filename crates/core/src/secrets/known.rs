//! The credentials that this process has come across.

use std::ops::Range;
use std::sync::{LazyLock, OnceLock, PoisonError, RwLock, RwLockReadGuard};

use memchr::memmem::Finder;
use regex::bytes::Regex;
use serde_json::Value;

use super::names::{is_distinctive, stands_in};
use super::{context, names_a_secret};

/// No credential is longer, and a pattern for one must stay small.
const LONGEST: usize = 16 << 10;

static KNOWN: LazyLock<RwLock<Vec<Secret>>> = LazyLock::new(|| {
    let variables = std::env::vars_os()
        .filter_map(|(name, value)| Some((name.into_string().ok()?, value.into_string().ok()?)));
    let values = variables.flat_map(|(name, value)| held_by(&name, &value));
    RwLock::new(values.filter_map(|value| Secret::new(&value)).collect())
});

pub(super) struct Secret {
    pub value: String,
    pub is_distinctive: bool,
    /// Its longest run of letters and digits, which no encoding changes.
    anchor: Finder<'static>,
    spellings: OnceLock<Option<Regex>>,
}

impl Secret {
    fn new(value: &str) -> Option<Self> {
        let value = value.trim();
        let runs = value.split(|it: char| !it.is_ascii_alphanumeric());
        let anchor = Finder::new(runs.max_by_key(|run| run.len())?).into_owned();
        (value.len() <= LONGEST && !stands_in(value)).then(|| Self {
            value: value.to_owned(),
            is_distinctive: is_distinctive(value),
            anchor,
            spellings: OnceLock::new(),
        })
    }

    /// Where it stands in `text`: as it is, percent-encoded, or escaped for JSON or HTML.
    pub fn places(&self, text: &[u8]) -> Vec<Range<usize>> {
        let compile = || Regex::new(&String::from_iter(self.value.chars().map(spellings))).ok();
        let pattern =
            self.anchor.find(text).and_then(|_| self.spellings.get_or_init(compile).as_ref());
        pattern.iter().flat_map(|it| it.find_iter(text)).map(|found| found.range()).collect()
    }
}

fn spellings(letter: char) -> String {
    if letter.is_ascii_alphanumeric() {
        return letter.to_string();
    }
    let (plain, code) = (regex::escape(&letter.to_string()), u32::from(letter));
    let percent =
        String::from_iter(letter.to_string().bytes().map(|it| format!("%(?:25)?{it:02x}")));
    let named = match letter {
        ' ' => r"|\+",
        '\n' => r"|\\n",
        '&' => "|&amp;",
        '<' => "|&lt;",
        '>' => "|&gt;",
        '"' => "|&quot;",
        _ => "",
    };
    format!(r"(?:(?i-u:{percent}|\\u{code:04x}|&#x{code:x};|&#{code};{named})|\\?{plain})")
}

pub(super) fn known() -> RwLockReadGuard<'static, Vec<Secret>> {
    KNOWN.read().unwrap_or_else(PoisonError::into_inner)
}

/// Treats this value as a credential from now on. Those in the environment already are.
pub fn learn(value: &str) {
    let value = value.trim();
    let value = value.strip_prefix("Bearer ").unwrap_or(value);
    let is_new = known().iter().all(|secret| secret.value != value);
    if let Some(secret) = Secret::new(value).filter(|_| is_new) {
        KNOWN.write().unwrap_or_else(PoisonError::into_inner).push(secret);
    }
}

/// Learns the credentials in a `.env` file.
pub fn learn_from_variables(text: &str) {
    for (name, value) in text.lines().filter_map(|line| line.split_once('=')) {
        let (name, value) = (name.split_whitespace().last().unwrap_or_default(), value.trim());
        let quoted = ['"', '\''].into_iter().find_map(|it| value.strip_prefix(it)?.split_once(it));
        let value = quoted.or_else(|| value.split_once(" #")).map_or(value, |(value, _)| value);
        held_by(name, value).iter().for_each(|value| learn(value));
    }
}

/// Learns the credentials that are written into a program's source or its settings.
pub fn learn_from_source(text: &[u8]) {
    let literals = context::introduced(text).into_iter().filter(|found| found.is_literal);
    literals.for_each(|found| learn(&String::from_utf8_lossy(&text[found.place])));
}

/// Learns the credentials in a login file.
pub fn learn_from_login(login: &Value) {
    for (name, value) in login.as_object().into_iter().flatten() {
        match value.as_str() {
            Some(text)
                if names_a_secret(name) || ["access", "refresh"].contains(&name.as_str()) =>
            {
                learn(text);
            }
            _ => learn_from_login(value),
        }
    }
}

/// The credentials in a variable: its whole value, or a part such as the password of an address.
fn held_by(name: &str, value: &str) -> Vec<String> {
    let is_count = value.len() < 12 && value.bytes().all(|byte| byte.is_ascii_digit());
    let mut held = Vec::from_iter((names_a_secret(name) && !is_count).then(|| value.to_owned()));
    // Long lists such as `LS_COLORS` hold none, and are in most environments.
    if value.contains(['=', '@', ' ']) && name != "LS_COLORS" {
        for found in context::introduced(value.as_bytes()) {
            let part = &value[found.place];
            held.extend([part.to_owned(), percent_decoded(part)]);
        }
    }
    held.dedup();
    held
}

fn percent_decoded(text: &str) -> String {
    percent_encoding::percent_decode_str(text).decode_utf8_lossy().into_owned()
}
