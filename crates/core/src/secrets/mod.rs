//! The one redactor. It knows the credentials in this process's environment, and learns those that
//! turn up in configs, `.env` files and logins.

mod context;
mod files;
mod known;
mod names;
mod settings;
#[cfg(test)]
mod tests;

use std::borrow::Cow;
use std::ops::Range;

pub use files::holds_keys;
pub use known::{learn, learn_from_login, learn_from_source, learn_from_variables};
pub use names::names_a_secret;
pub use settings::{holds_a_secret, is_mask_of, mask};

/// What stands in a credential's place.
pub const MARK: &str = "[redacted]";

/// A plain word that is some password is taken for it in a message, if it has so many letters.
const SHORTEST_IN_MESSAGES: usize = 6;
/// In a program, a shorter value is more likely a test's than a real one.
const SHORTEST_IN_DOCUMENTS: usize = 16;

/// What a text is. The less it costs to lose an ordinary word of it, the more is taken out.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Scope {
    /// An agent's files, which will be run. Only known credentials go.
    Files,
    /// A model's reply. So does what has the shape of a vendor's key, unless it is a dummy.
    Reply,
    /// Code or prose. So do dummies, and long literals that are assigned to a credential's name.
    Document,
    /// A server's or a program's error. So does all that is introduced as a credential.
    Message,
}

/// The text without its credentials.
pub fn redact(text: &str, scope: Scope) -> Cow<'_, str> {
    redact_unless(text, scope, |_| false)
}

/// The same, but what `is_public` stays.
pub fn redact_unless(text: &str, scope: Scope, is_public: impl Fn(&str) -> bool) -> Cow<'_, str> {
    match redact_bytes(text.as_bytes(), scope, is_public) {
        Some(bytes) => String::from_utf8_lossy(&bytes).into_owned().into(),
        None => text.into(),
    }
}

/// The bytes without their credentials; `None` if they hold none.
pub fn redact_bytes(
    bytes: &[u8],
    scope: Scope,
    is_public: impl Fn(&str) -> bool,
) -> Option<Vec<u8>> {
    let places = places(bytes, scope, is_public);
    (!places.is_empty()).then(|| replaced(bytes, places, |_| MARK.to_owned()))
}

/// The text without what it introduces as a credential, whatever this process knows.
pub fn without_introduced(text: &str) -> Vec<u8> {
    let places = context::introduced(text.as_bytes()).into_iter().map(|found| found.place);
    replaced(text.as_bytes(), places.collect(), |_| MARK.to_owned())
}

fn places(text: &[u8], scope: Scope, is_public: impl Fn(&str) -> bool) -> Vec<Range<usize>> {
    let (mut places, mut plain_words) = (Vec::new(), Vec::new());
    for secret in known::known().iter() {
        let found = secret.places(text);
        let is_told = scope == Scope::Message && secret.value.len() >= SHORTEST_IN_MESSAGES;
        if !found.is_empty() && !is_public(&secret.value) {
            if secret.is_distinctive || is_told { &mut places } else { &mut plain_words }
                .extend(found);
        }
    }
    let value = |place: &Range<usize>| String::from_utf8_lossy(&text[place.clone()]);
    if scope >= Scope::Reply {
        let counts = |place: &Range<usize>| scope > Scope::Reply || !is_dummy(&value(place));
        places.extend(context::shaped(text).filter(counts).filter(|it| !is_public(&value(it))));
    }
    if scope >= Scope::Document || scope == Scope::Reply && !plain_words.is_empty() {
        let is_opaque = |value: &str| {
            let is_spelt_so = |it: char| it.is_ascii_alphanumeric() || "_+/=.-%~".contains(it);
            value.len() >= SHORTEST_IN_DOCUMENTS && value.chars().all(is_spelt_so)
        };
        let counts = |found: &context::Introduced| match scope {
            _ if plain_words.contains(&found.place) => true,
            Scope::Document => found.is_literal && is_opaque(&value(&found.place)),
            _ => scope == Scope::Message,
        };
        let found = context::introduced(text).into_iter().filter(counts).map(|found| found.place);
        places.extend(found.filter(|place| !is_public(&value(place))));
    }
    places
}

/// Models write keys into their examples.
fn is_dummy(key: &str) -> bool {
    let words = ["example", "your", "xxxx"];
    !key.contains(|it: char| it.is_ascii_digit())
        || words.iter().any(|word| key.to_ascii_lowercase().contains(word))
}

/// Places that overlap become one, so that no part of either is left.
fn replaced(text: &[u8], mut places: Vec<Range<usize>>, with: impl Fn(&[u8]) -> String) -> Vec<u8> {
    places.sort_by_key(|place| place.start);
    places.dedup_by(|next, kept| {
        let overlaps = next.start < kept.end;
        kept.end = if overlaps { kept.end.max(next.end) } else { kept.end };
        overlaps
    });
    let (mut clean, mut from) = (Vec::with_capacity(text.len()), 0);
    for place in places {
        clean.extend(&text[from..place.start]);
        from = place.end;
        clean.extend(with(&text[place]).bytes());
    }
    clean.extend(&text[from..]);
    clean
}
