//! Splits plain text into numbers, words and punctuation.

use super::numeral::{self, Form, Numeral};
use super::spelled;
use super::words::{self, Word};
use crate::cues::{after_any, among};
use crate::lexicon::CURRENCIES;

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Kind {
    Number(Numeral),
    Word(Word),
    /// An arithmetic sign between values.
    Operator,
    /// A root, π or a variable, which makes its neighbour part of an expression.
    Symbol,
    Equals,
    PlusMinus,
    /// A hyphen with no space around it.
    Hyphen,
    Open,
    Close,
    Comma,
    Colon,
    /// A semicolon or a dash.
    Break,
}

#[derive(Clone, Debug)]
pub(super) struct Token<'a> {
    pub kind: Kind,
    pub text: &'a str,
    pub bold: bool,
    /// A currency sign comes just before it.
    pub money: bool,
}

impl Token<'_> {
    pub fn numeral(&self) -> Option<&Numeral> {
        if let Kind::Number(numeral) = &self.kind { Some(numeral) } else { None }
    }

    pub fn is(&self, word: Word) -> bool {
        matches!(self.kind, Kind::Word(own) if own == word)
    }
}

struct Lexer<'a> {
    text: &'a str,
    rest: &'a str,
    tokens: Vec<Token<'a>>,
    /// The index of the first token in the bold text that is open.
    bold_from: Option<usize>,
    money: bool,
    negative: bool,
}

pub(super) fn tokens(text: &str) -> Vec<Token<'_>> {
    let tokens = Vec::with_capacity((text.len() / 4 + 2).min(24));
    let mut lexer =
        Lexer { text, rest: text, tokens, bold_from: None, money: false, negative: false };
    while let Some(c) = lexer.rest.chars().next() {
        match c {
            ' ' => lexer.rest = &lexer.rest[1..],
            '0'..='9' => lexer.number(),
            'a'..='z' | 'A'..='Z' => lexer.word(),
            'π' => lexer.mark(c),
            '\u{2e80}'.. if c.is_alphabetic() => lexer.eastern(c),
            _ if c.is_alphabetic() => lexer.word(),
            _ => lexer.mark(c),
        }
    }
    lexer.tokens
}

impl<'a> Lexer<'a> {
    fn before(&self) -> &'a str {
        &self.text[..self.text.len() - self.rest.len()]
    }

    fn last(&self) -> Option<&Kind> {
        self.tokens.last().map(|token| &token.kind)
    }

    fn after_value(&self) -> bool {
        matches!(self.last(), Some(Kind::Number(_) | Kind::Close | Kind::Symbol))
    }

    fn push(&mut self, kind: Kind, rest: &'a str) {
        let text = &self.rest[..self.rest.len() - rest.len()];
        self.tokens.push(Token { kind, text, bold: self.bold_from.is_some(), money: self.money });
        (self.rest, self.money, self.negative) = (rest, false, false);
    }

    fn push_number(&mut self, mut numeral: Numeral, rest: &'a str) {
        let after_minus = self.last() == Some(&Kind::Word(Word::Minus));
        if after_minus {
            self.tokens.pop();
        }
        if self.negative || after_minus {
            numeral.value = numeral.value.map(|value| value.negated());
        }
        self.push(Kind::Number(numeral), rest);
    }

    fn number(&mut self) {
        if let Some(&Token { kind: Kind::Open, text: "(", money, .. }) = self.tokens.last()
            && let Some((numeral, rest)) = numeral::bracketed(self.rest, money)
        {
            self.tokens.pop();
            (self.negative, self.money) = (true, money);
            return self.push_number(numeral, rest);
        }
        let (Some(mut numeral), mut rest) = numeral::read(self.rest) else {
            return self.push(Kind::Word(Word::Other), numeral::read(self.rest).1);
        };
        let suffix = rest.bytes().take(3).take_while(u8::is_ascii_alphabetic).count();
        let scale = match &rest[..suffix] {
            "K" if self.money => 1_000,
            "M" | "m" if self.money && !rest[1..].starts_with(['$', '^', '/']) => 1_000_000,
            "B" if self.money => 1_000_000_000,
            _ => 1,
        };
        if scale > 1 {
            (numeral.value, rest) =
                (numeral.value.and_then(|value| value.times(&scale.into())), &rest[1..]);
        }
        if let Some(after) = [" below zero", " degrees below zero", "° below zero"]
            .iter()
            .find_map(|words| rest.strip_prefix(words))
        {
            (self.negative, rest) = (true, after);
        }
        self.push_number(numeral, rest);
        // The ratio 1.5:1 is 1.5.
        if let Some(after) = rest.strip_prefix(":1")
            && !after.trim_start_matches(['.', ':']).starts_with(|c: char| c.is_ascii_digit())
        {
            self.rest = after;
        }
        // The x of "3x + 1" is a variable, and that of "3x faster" is not.
        let before_word = rest
            .get(1..)
            .and_then(|rest| rest.strip_prefix(' '))
            .is_some_and(|r| r.starts_with(char::is_alphabetic));
        if suffix == 1 && rest.starts_with(['x', 'y', 'z', 'i', 'n']) && !before_word {
            self.push(Kind::Symbol, &rest[1..]);
        }
    }

    fn word(&mut self) {
        let text = self.rest;
        let mut end = text.bytes().take_while(u8::is_ascii_alphabetic).count();
        if !matches!(text.as_bytes().get(end), None | Some(b' ' | b',' | b'.')) {
            end += word_end(&text[end..], &text[..end]);
        }
        let (word, rest) = text.split_at(end);
        let classify = |word: &str| Some(words::classify(word));
        let class = words::with_lower_case(word, classify).unwrap_or(Word::Other);
        if class == Word::Other
            && words::with_lower_case(word, |word| Some(spelled::starts_number(word))) == Some(true)
            && let Some((value, rest)) = spelled::english(text)
        {
            let percent = after_any(rest, " percent| per cent");
            let form = if percent.is_some() { Form::Percent } else { Form::Spelled };
            return self.push_number(Numeral { value, form }, percent.unwrap_or(rest));
        }
        if let Some(rest) = after_any(
            text,
            "raised to the power of|raised to the power|to the power of|to the power|raised to",
        )
        .filter(|_| self.after_value())
        {
            return self.push(Kind::Operator, rest);
        }
        let kind = match class {
            Word::Minus if self.after_value() => Kind::Operator,
            Word::Operator if self.after_value() => Kind::Operator,
            Word::Operator => Kind::Word(Word::Other),
            _ if word == "sqrt" || word == "pi" => Kind::Symbol,
            _ => Kind::Word(class),
        };
        self.push(kind, rest);
    }

    fn eastern(&mut self, c: char) {
        let expects_value =
            matches!(self.last(), None | Some(Kind::Colon | Kind::Word(Word::Is | Word::Minus)));
        if let Some((value, rest)) = spelled::eastern(self.rest).filter(|_| expects_value) {
            return self.push_number(Numeral { value, form: Form::Spelled }, rest);
        }
        let known = words::unspaced(self.rest);
        let (class, rest) = known.unwrap_or((Word::Other, &self.rest[c.len_utf8()..]));
        self.push(Kind::Word(class), rest);
    }

    fn mark(&mut self, c: char) {
        let rest = &self.rest[c.len_utf8()..];
        let before_digit = rest.starts_with(|c: char| c.is_ascii_digit());
        let attached =
            self.before().ends_with(|c: char| c.is_ascii_alphanumeric() || matches!(c, ')' | '%'));
        let kind = match c {
            '.' if before_digit && !attached && !self.before().ends_with('.') => {
                return self.number();
            }
            '*' | '_' if rest.starts_with(c) => return self.toggle_bold(&rest[1..]),
            '-' => return self.minus(rest, attached),
            // The exponent of a unit, a subscript or a footnote is no number of its own.
            '^' | '_'
                if attached && !self.after_value() || c == '_' && attached && before_digit =>
            {
                let whole = rest.trim_start_matches(|c: char| c.is_ascii_digit() || c == '-');
                let places = whole
                    .strip_prefix(['.', '/'])
                    .filter(|places| places.starts_with(|c: char| c.is_ascii_digit()));
                self.rest =
                    places.unwrap_or(whole).trim_start_matches(|c: char| c.is_ascii_digit());
                return;
            }
            '*' if !self.after_value()
                || !rest
                    .trim_start()
                    .starts_with(|c: char| c.is_ascii_digit() || "($".contains(c)) =>
            {
                None
            }
            '/' if rest.starts_with(char::is_alphabetic) => None,
            '+' if !self.after_value() && before_digit => None,
            '+' | '*' | '/' | '×' | '÷' | '^' => Some(Kind::Operator),
            '√' | 'π' | '\\' => Some(Kind::Symbol),
            '=' | '≈' | '→' | '⇒' => Some(Kind::Equals),
            '≠' => Some(Kind::Word(Word::Not)),
            '±' => Some(Kind::PlusMinus),
            '(' | '[' => Some(Kind::Open),
            ')' | ']' => Some(Kind::Close),
            ',' => Some(Kind::Comma),
            ':' | '|' => Some(Kind::Colon),
            ';' | '—' => Some(Kind::Break),
            '~' if attached => Some(Kind::Hyphen),
            _ => None,
        };
        self.money |= matches!(c, '$' | '€' | '£' | '¥' | '₹' | '₩');
        match kind {
            Some(kind) => self.push(kind, rest),
            None => self.rest = rest,
        }
    }

    fn minus(&mut self, rest: &'a str, attached: bool) {
        let starts_value = |text: &str| {
            let text = text.trim_start_matches(['$', '€', '£', '¥', '₹', '*']);
            text.strip_prefix('.').unwrap_or(text).starts_with(|c: char| c.is_ascii_digit())
        };
        let spaced_sign =
            matches!(self.last(), None | Some(Kind::Equals)) && starts_value(rest.trim_start());
        if attached {
            self.push(Kind::Hyphen, rest);
        } else if !self.after_value() && (starts_value(rest) || spaced_sign) {
            (self.negative, self.rest) = (true, rest);
        } else {
            let subtracts =
                starts_value(rest.trim_start()) || rest.trim_start().starts_with(['(', '√', 'π']);
            self.push(if subtracts { Kind::Operator } else { Kind::Break }, rest);
        }
    }

    fn toggle_bold(&mut self, rest: &'a str) {
        self.rest = rest;
        let Some(start) = self.bold_from.take() else {
            self.bold_from = Some(self.tokens.len());
            return;
        };
        // Bold that ends in a colon is a heading.
        if self.last() == Some(&Kind::Colon)
            || rest.starts_with(':') && self.tokens.len() > start + 1
        {
            self.tokens.iter_mut().skip(start).for_each(|token| token.bold = false);
        }
    }
}

/// How far a word goes on after its first ASCII letters: accents, apostrophes, and the digits of
/// "H2O".
fn word_end(rest: &str, letters: &str) -> usize {
    let digits = rest.trim_start_matches(|c: char| c.is_ascii_digit());
    // No name goes on with a group of digits, as "XYZ2,000" does.
    let is_grouped = digits
        .strip_prefix(',')
        .is_some_and(|group| group.bytes().take_while(u8::is_ascii_digit).count() == 3);
    if digits.len() < rest.len()
        && (is_grouped || among(letters, "x") || among(letters, &CURRENCIES))
    {
        return 0;
    }
    let in_word = |c: char| c < '\u{2e80}' && c.is_alphanumeric() && c != 'π' || c == '\'';
    rest.find(|c| !in_word(c)).unwrap_or(rest.len())
}
