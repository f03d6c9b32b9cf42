//! Walks a JSON file of any size, holding only the values that are asked for.
//!
//! It finds where each value ends, and leaves parsing to [`json::parse`], which also takes what
//! Python and JavaScript write beyond the standard.

use std::io::BufRead;

use pi_eval_core::Diagnostic;
use pi_eval_core::file::{decode, unreadable};
use rayon::prelude::*;
use serde::de::DeserializeOwned;

use crate::json::{self, DAMAGED};
use crate::limits::MAX_MEMBER_BYTES;
use crate::problem::problem;

/// So much text is parsed at once, on all cores.
const BATCH_BYTES: usize = 4 << 20;

pub(crate) struct Stream<R> {
    reader: R,
    line: usize,
}

/// A value's text, and the line on which it starts.
struct Text(Vec<u8>, usize);

impl Text {
    fn parse<T: DeserializeOwned>(&self) -> Result<T, Diagnostic> {
        decode(&self.0).and_then(|text| json::parse(&text)).map_err(|fault| Diagnostic {
            line: Some(self.1 + fault.line.unwrap_or(1).saturating_sub(1)),
            ..fault
        })
    }
}

/// How far a value has been read.
#[derive(Default)]
struct Progress {
    depth: usize,
    in_string: bool,
    is_escaped: bool,
}

impl Progress {
    /// Where the value ends, if that is in these bytes.
    fn end_in(&mut self, bytes: &[u8]) -> Option<usize> {
        let mut at = 0;
        while at < bytes.len() {
            if std::mem::take(&mut self.is_escaped) {
                at += 1;
                continue;
            }
            if self.in_string {
                at += memchr::memchr2(b'"', b'\\', &bytes[at..])?;
            }
            match bytes[at] {
                b'\\' if self.in_string => self.is_escaped = true,
                b'"' => self.in_string = !self.in_string,
                b'{' | b'[' => self.depth += 1,
                b'}' | b']' if self.depth > 0 => self.depth -= 1,
                b'}' | b']' | b',' | b'\n' if self.depth == 0 => return Some(at),
                _ => {
                    at += 1;
                    continue;
                }
            }
            at += 1;
            if self.depth == 0 && !self.in_string {
                return Some(at);
            }
        }
        None
    }
}

impl<R: BufRead> Stream<R> {
    pub fn new(reader: R) -> Self {
        Self { reader, line: 1 }
    }

    /// Takes this byte, if it is the next that is not white space.
    pub fn takes(&mut self, byte: u8) -> Result<bool, Diagnostic> {
        let is_next = self.peek()? == Some(byte);
        self.reader.consume(usize::from(is_next));
        Ok(is_next)
    }

    /// The next key of an object, whose value must then be read or skipped. `None` at its end.
    pub fn key(&mut self) -> Result<Option<String>, Diagnostic> {
        if self.takes(b'}')? {
            return Ok(None);
        }
        if !self.takes(b'{')? && !self.takes(b',')? {
            return Err(self.expected("an object, or the rest of one"));
        }
        if self.takes(b'}')? {
            return Ok(None);
        }
        let key = self.value()?;
        if self.takes(b':')? { Ok(Some(key)) } else { Err(self.expected("a colon")) }
    }

    pub fn value<T: DeserializeOwned>(&mut self) -> Result<T, Diagnostic> {
        self.text()?.parse()
    }

    pub fn skip(&mut self) -> Result<(), Diagnostic> {
        self.scan(|_| Ok(()))
    }

    /// Fails unless only white space is left.
    pub fn end(&mut self) -> Result<(), Diagnostic> {
        self.peek()?.map_or(Ok(()), |_| Err(self.expected("the end of the file")))
    }

    /// What `convert` makes of each item of a list, or with no list there, of each line that is left.
    pub fn records<T: DeserializeOwned, U: Send>(
        &mut self,
        convert: impl Fn(T) -> Result<U, Diagnostic> + Sync,
    ) -> Result<Vec<U>, Diagnostic> {
        let (is_list, mut is_first, mut all) = (self.takes(b'[')?, true, Vec::new());
        let mut next = || match is_list {
            false => self.peek()?.map(|_| self.line()).transpose(),
            true if self.takes(b']')? => Ok(None),
            true if std::mem::take(&mut is_first) || self.takes(b',')? => self.text().map(Some),
            true => Err(self.expected("the rest of a list")),
        };
        loop {
            let (mut batch, mut bytes) = (Vec::new(), 0);
            let more = loop {
                match next() {
                    Ok(Some(text)) => {
                        bytes += text.0.len() + size_of::<U>();
                        batch.push(text);
                    }
                    ended => break ended.map(|_| false),
                }
                if bytes > BATCH_BYTES {
                    break Ok(true);
                }
            };
            let made: Vec<_> = batch.into_par_iter().map(|text| convert(text.parse()?)).collect();
            // In order, so that the error is the first in the file.
            made.into_iter().try_for_each(|made| made.map(|made| all.push(made)))?;
            if !more? {
                return Ok(all);
            }
        }
    }

    /// Whether a list is next.
    pub fn is_at_a_list(&mut self) -> Result<bool, Diagnostic> {
        Ok(self.peek()? == Some(b'['))
    }

    pub fn is_at_an_object(&mut self) -> Result<bool, Diagnostic> {
        Ok(self.peek()? == Some(b'{'))
    }

    fn line(&mut self) -> Result<Text, Diagnostic> {
        let mut text = Text(Vec::new(), self.line);
        let mut limited = std::io::Read::take(&mut self.reader, MAX_MEMBER_BYTES + 1);
        limited.read_until(b'\n', &mut text.0).map_err(unreadable)?;
        within_limit(&text)?;
        text.0.pop_if(|last| *last == b'\n');
        self.line += 1;
        Ok(text)
    }

    fn text(&mut self) -> Result<Text, Diagnostic> {
        self.peek()?;
        let mut text = Text(Vec::new(), self.line);
        self.scan(|piece| {
            text.0.extend_from_slice(piece);
            within_limit(&text)
        })?;
        Ok(text)
    }

    fn scan(
        &mut self,
        mut take: impl FnMut(&[u8]) -> Result<(), Diagnostic>,
    ) -> Result<(), Diagnostic> {
        self.peek()?;
        let mut progress = Progress::default();
        loop {
            let bytes = self.reader.fill_buf().map_err(unreadable)?;
            if bytes.is_empty() {
                return Err(self.expected("the rest of a value"));
            }
            let end = progress.end_in(bytes);
            let piece = &bytes[..end.unwrap_or(bytes.len())];
            self.line += memchr::memchr_iter(b'\n', piece).count();
            take(piece)?;
            let length = piece.len();
            self.reader.consume(length);
            if end.is_some() {
                return Ok(());
            }
        }
    }

    fn peek(&mut self) -> Result<Option<u8>, Diagnostic> {
        loop {
            let next = self.reader.fill_buf().map_err(unreadable)?.first().copied();
            if !next.is_some_and(|byte| byte.is_ascii_whitespace()) {
                return Ok(next);
            }
            self.line += usize::from(next == Some(b'\n'));
            self.reader.consume(1);
        }
    }

    fn expected(&self, what: &str) -> Diagnostic {
        problem(format!("invalid JSON: expected {what}"), DAMAGED).at(self.line)
    }
}

fn within_limit(Text(bytes, line): &Text) -> Result<(), Diagnostic> {
    match bytes.len() as u64 > MAX_MEMBER_BYTES {
        true => Err(Diagnostic::too_large(MAX_MEMBER_BYTES, "bytes in one sample").at(*line)),
        false => Ok(()),
    }
}

#[cfg(test)]
mod tests {
    use std::io::BufReader;

    use proptest::prelude::*;
    use serde_json::{Value, json};

    use super::*;

    fn values() -> impl Strategy<Value = Value> {
        let text = r#"[\\"\[\]{},:\n é]{0,5}"#;
        let leaf = prop_oneof![
            Just(json!(null)),
            any::<i8>().prop_map(Value::from),
            text.prop_map(Value::from)
        ];
        leaf.prop_recursive(3, 16, 4, move |inner| {
            prop_oneof![
                prop::collection::vec(inner.clone(), 0..4).prop_map(Value::from),
                prop::collection::btree_map(text, inner, 0..4).prop_map(Value::from_iter),
            ]
        })
    }

    fn items(text: &[u8], buffer: usize) -> Result<Vec<Value>, Diagnostic> {
        let (mut stream, mut items) =
            (Stream::new(BufReader::with_capacity(buffer, text)), Vec::new());
        while let Some(key) = stream.key()? {
            match &*key {
                "items" => items = stream.records(Ok)?,
                _ => stream.skip()?,
            }
        }
        stream.end().map(|()| items)
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn items_are_found_wherever_reads_end_and_a_cut_file_is_an_error(
            list in prop::collection::vec(values(), 0..4), other in values(), buffer in 1usize..9, cut: prop::sample::Index,
        ) {
            let document = json!({"a": other, "items": list, "z": other});
            for text in [format!("{document}"), format!("{document:#}")] {
                prop_assert_eq!(&items(text.as_bytes(), buffer).unwrap(), &list);
                prop_assert!(items(&text.as_bytes()[..cut.index(text.len())], buffer).is_err());
            }
        }
    }
}
