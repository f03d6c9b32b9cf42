//! Turns LaTeX, HTML and Unicode variants into plain text. Bold of any kind becomes `**`.

use std::borrow::Cow;

use unicode_normalization::UnicodeNormalization;

use crate::layout::{braced, head, tail};

const MAX_DEPTH: usize = 8;

pub(crate) fn plain(text: &str) -> Cow<'_, str> {
    // Without an early exit these loops are vectorized.
    let bytes = text.as_bytes();
    let is_marked_up = bytes
        .iter()
        .fold(false, |any, byte| any | matches!(byte, b'\\' | b'{' | b'<' | b'~' | b'\t' | 0x80..));
    let is_spread = bytes
        .iter()
        .zip(bytes.iter().skip(1))
        .fold(false, |any, (a, b)| any | (*a == b' ') & (*b == b' '));
    if !is_marked_up && !is_spread {
        return Cow::Borrowed(text);
    }
    let mut out = String::with_capacity(text.len());
    write(text, &mut out, 0);
    Cow::Owned(out)
}

fn write(mut text: &str, out: &mut String, depth: usize) {
    while let Some(c) = text.chars().next() {
        let rest = &text[c.len_utf8()..];
        text = match c {
            '\\' => command(rest, out, depth),
            '<' => tag(rest, out),
            '{' | '}' => rest,
            '~' if let Some((_struck_out, after)) =
                rest.strip_prefix('~').and_then(|inner| inner.split_once("~~")) =>
            {
                after
            }
            _ => {
                character(c, out);
                rest
            }
        };
    }
}

/// Writes one character in its everyday form.
pub(crate) fn character(c: char, out: &mut String) {
    match c {
        _ if c.is_whitespace() && c != '\n' => {
            out.push_str(if out.ends_with(' ') { "" } else { " " })
        }
        '\0'..='\x7f' => out.push(c),
        '−' | '–' | '‐' | '‑' | '‒' | '﹣' => out.push('-'),
        '’' | '‘' | 'ʼ' => out.push('\''),
        '“' | '”' => out.push('"'),
        '⁄' | '∕' => out.push('/'),
        '·' | '⋅' | '∙' | '✕' => out.push('×'),
        '٫' => out.push('.'),
        '٬' | '、' => out.push(','),
        '。' => out.push('.'),
        '\u{200b}'..='\u{200f}' | '\u{2060}' | '\u{feff}' | '\u{fe0f}' | '\u{ad}' => {}
        '¼'..='¾' | '⅐'..='⅞' => {
            if out.ends_with(|c: char| c.is_ascii_digit()) {
                out.push(' ');
            }
            c.nfkc().for_each(|part| character(part, out));
        }
        '⁰' | '¹' | '²' | '³' | '⁴'..='⁹' | '⁻' => {
            if !out.trim_end_matches(|c: char| c.is_ascii_digit() || c == '-').ends_with('^') {
                out.push('^');
            }
            c.nfkc().for_each(|part| character(part, out));
        }
        // The subscript of H₂O is part of a word, and that of 101₂ is not part of the number.
        '₀'..='₉'
            if tail(out, 4)
                .trim_end_matches(|c: char| c.is_ascii_digit())
                .ends_with(char::is_alphabetic) =>
        {
            out.extend(c.nfkc())
        }
        '！'..='～' | '𝐀'..='𝟿' | 'Ⓐ'..='ⓩ' => out.extend(c.nfkc()),
        _ => out.push(digit(c).unwrap_or(c)),
    }
}

/// The ASCII form of a decimal digit of any living script.
fn digit(c: char) -> Option<char> {
    let code = u32::from(c);
    let zero = match code {
        // The scripts from Devanagari to Sinhala have blocks of one size, with the digits in one place.
        0x900..0xE00 => code & !0x7F | 0x66,
        0x660..0x66A
        | 0x6F0..0x6FA
        | 0x7C0..0x7CA
        | 0xE50..0xE5A
        | 0xED0..0xEDA
        | 0xF20..0xF2A
        | 0x1040..0x104A
        | 0x1090..0x109A
        | 0x17E0..0x17EA
        | 0x1810..0x181A
        | 0x1B50..0x1B5A
        | 0x1C50..0x1C5A
        | 0xA9D0..0xA9DA
        | 0xABF0..0xABFA => code & !0xF,
        _ => return None,
    };
    char::from_digit(code.checked_sub(zero)?, 10)
}

/// Handles what follows a `<`: an HTML tag, or a calculator note such as `<<2*3=6>>`.
fn tag<'a>(text: &'a str, out: &mut String) -> &'a str {
    let near = head(text, 120);
    if near.starts_with('<')
        && let Some(end) = near.find(">>")
    {
        return &text[end + 2..];
    }
    let name = near.split_once('>').map_or("", |(name, _)| name);
    match name.trim_start_matches('/') {
        "b" | "strong" => out.push_str("**"),
        "sup" if name == "sup" => out.push('^'),
        "i" | "em" | "u" | "p" | "code" | "span" | "sup" | "br" => {}
        _ => {
            out.push('<');
            return text;
        }
    }
    &text[name.len() + 1..]
}

/// Handles what follows a backslash.
fn command<'a>(text: &'a str, out: &mut String, depth: usize) -> &'a str {
    let (name, rest) = text.split_at(text.bytes().take_while(u8::is_ascii_alphabetic).count());
    let symbol = match name {
        "" => return escape(text, out),
        "frac" | "dfrac" | "tfrac" if depth < MAX_DEPTH => {
            return fraction(rest, out, depth + 1).unwrap_or(rest);
        }
        "textbf" | "mathbf" | "boldsymbol" | "boxed" | "fbox" if depth < MAX_DEPTH => {
            let Some((inner, rest)) = braced(rest) else { return rest };
            out.push_str("**");
            write(inner, out, depth + 1);
            out.push_str("**");
            return rest;
        }
        "begin" | "end" => return braced(rest).map_or(rest, |(_, rest)| rest),
        "circ" | "degree" => {
            out.truncate(out.trim_end_matches('^').len());
            "°"
        }
        "text" | "textrm" | "textit" | "texttt" | "mathrm" | "mathit" | "mbox" | "operatorname"
        | "left" | "right" | "displaystyle" | "large" | "Large" | "big" | "Big" | "underline" => "",
        "quad" | "qquad" => " ",
        "times" | "cdot" => "×",
        "div" => "÷",
        "approx" => "≈",
        "pm" => "±",
        "pi" => "π",
        "sqrt" => "√",
        "neq" | "ne" => "≠",
        "le" | "leq" => "≤",
        "ge" | "geq" => "≥",
        "to" | "rightarrow" | "Rightarrow" | "implies" => "→",
        _ => {
            out.push('\\');
            name
        }
    };
    out.push_str(symbol);
    rest
}

fn escape<'a>(text: &'a str, out: &mut String) -> &'a str {
    match text.as_bytes().first() {
        Some(b'(' | b')' | b'[' | b']' | b'!') => {}
        Some(b',' | b';' | b':' | b' ' | b'\\') => character(' ', out),
        Some(byte) if byte.is_ascii_punctuation() => out.push(char::from(*byte)),
        _ => return text,
    }
    &text[1..]
}

fn fraction<'a>(text: &'a str, out: &mut String, depth: usize) -> Option<&'a str> {
    let argument =
        |text: &'a str| braced(text.trim_start()).or_else(|| text.trim_start().split_at_checked(1));
    let (numerator, rest) = argument(text)?;
    let (denominator, rest) = argument(rest)?;
    if out.ends_with(|c: char| c.is_ascii_digit()) {
        out.push(' ');
    }
    for (part, then) in [(numerator.trim(), "/"), (denominator.trim(), "")] {
        let simple = part.trim_start_matches('-').bytes().all(|byte| byte.is_ascii_digit());
        out.push_str(if simple { "" } else { "(" });
        write(part, out, depth);
        out.push_str(if simple { "" } else { ")" });
        out.push_str(then);
    }
    Some(rest)
}
