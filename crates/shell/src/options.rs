//! Splits a program's arguments into options and operands, by the usual conventions.

/// The options that take a value, separated by spaces: `"-u -g --user"`.
pub(crate) type Valued = &'static str;

#[derive(Default)]
pub(crate) struct Options<'a> {
    /// Each option, with its dashes, and its value or `""`.
    pub given: Vec<(String, &'a str)>,
    pub operands: Vec<String>,
}

impl<'a> Options<'a> {
    /// Options end at the first operand, as for a program that runs another.
    pub fn leading(arguments: &'a [String], valued: Valued) -> Self {
        Self::read(arguments, valued, false)
    }

    /// Options may follow operands.
    pub fn anywhere(arguments: &'a [String], valued: Valued) -> Self {
        Self::read(arguments, valued, true)
    }

    fn read(arguments: &'a [String], valued: Valued, interleaved: bool) -> Self {
        let mut options = Self::default();
        let mut rest = arguments.iter();
        while let Some(argument) = rest.next() {
            let mut next = || rest.next().map_or("", String::as_str);
            if argument == "--" {
                break;
            } else if argument.starts_with("--") {
                let (name, value) = match argument.split_once('=') {
                    Some(pair) => pair,
                    None if abbreviates(argument, valued) => (argument.as_str(), next()),
                    None => (argument.as_str(), ""),
                };
                options.given.push((name.to_owned(), value));
            } else if argument.len() > 1 && argument.starts_with('-') {
                options.cluster(&argument[1..], valued, next);
            } else {
                options.operands.push(argument.clone());
                if !interleaved {
                    break;
                }
            }
        }
        options.operands.extend(rest.cloned());
        options
    }

    fn cluster(&mut self, letters: &'a str, valued: Valued, mut next: impl FnMut() -> &'a str) {
        // No program has more one-letter options than this.
        for (at, letter) in letters.char_indices().take(64) {
            let name = format!("-{letter}");
            if abbreviates(&name, valued) {
                let attached = &letters[at + letter.len_utf8()..];
                return self
                    .given
                    .push((name, if attached.is_empty() { next() } else { attached }));
            }
            self.given.push((name, ""));
        }
    }

    /// The values of every option among the space-separated `names`.
    pub fn values(&self, names: &str) -> impl Iterator<Item = &'a str> {
        self.given.iter().filter(move |(name, _)| abbreviates(name, names)).map(|(_, value)| *value)
    }

    pub fn value(&self, names: &str) -> Option<&'a str> {
        self.values(names).last()
    }

    pub fn has(&self, names: &str) -> bool {
        self.values(names).next().is_some()
    }

    /// Whether every option is among `names`, spelt in full.
    pub fn has_only(&self, names: &str) -> bool {
        self.given.iter().all(|(given, _)| names.split_ascii_whitespace().any(|name| name == given))
    }
}

/// A long option may be cut short.
fn abbreviates(given: &str, names: &str) -> bool {
    let is_long = given.len() > 3 && given.starts_with("--");
    names.split_ascii_whitespace().any(|name| name == given || is_long && name.starts_with(given))
}
