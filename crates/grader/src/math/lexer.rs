//! Splits LaTeX or plain mathematics into tokens, dropping spacing, units and decoration.

use crate::cues::{after_any, among};
use crate::exact::Exact;
use crate::layout::braced;

const MAX_TOKENS: usize = 1_000;
const MAX_DEPTH: usize = 4;

pub(super) const FUNCTIONS: &[&str] = &[
    "arcsin", "arccos", "arctan", "sinh", "cosh", "tanh", "sin", "cos", "tan", "cot", "sec", "csc",
    "log", "ln", "exp", "abs", "floor", "ceil", "sqrt",
];
const GREEK: &str = "alpha|beta|gamma|delta|epsilon|varepsilon|theta|lambda|mu|nu|rho|sigma|tau|phi|varphi|psi|\
     omega|ell|zeta|eta|kappa|xi|chi|hbar";
const LABELS: &str = "minimum|maximum|least|greatest|smallest|largest";
const SHORT_UNITS: &str = "cm|mm|km|kg|mg|ml|ft|in|lb|oz|hr|sq";
const SHORT_WORDS: &str = "the|is|are|so|we|it|of|to|no|yes|not|for|be|if|as|on|in|was|has|all|but|get|let|its|one|\
     two|odd";

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Token {
    Number(Exact),
    Name(String),
    Function(&'static str),
    /// Operators and brackets, each as one character: `⦃` is `\{`, `⟦` opens a matrix, `⏎` ends its
    /// row, `∨` is "or", `⁄` is `\frac` and `⒞` is `\binom`.
    Sign(char),
}

/// The tokens of `text`, or `None` if it has words or commands that are not understood.
pub(super) fn tokens(text: &str) -> Option<Vec<Token>> {
    let mut plain = String::with_capacity(text.len());
    for c in ungrouped(text).chars() {
        match c {
            '½'
            | '¼'
            | '¾'
            | '⅐'..='⅞'
            | '⁰'..='⁻'
            | '²'
            | '³'
            | '¹'
            | '−'
            | '–'
            | '！'..='～'
            | '·'
            | '⋅'
            | '、' => {
                crate::plain::character(c, &mut plain);
            }
            _ => plain.push(c),
        }
    }
    let mut lexer = Lexer { tokens: Vec::new(), brackets: 0 };
    lexer.read(&plain, 0)?;
    Some(lexer.tokens)
}

/// The text less LaTeX's digit grouping, and less the second backslash that some data sets give each command.
fn ungrouped(text: &str) -> String {
    let is_escaped = text.contains("\\\\") && !text.replace("\\\\", "").contains('\\');
    let text = if is_escaped { text.replace("\\\\", "\\") } else { text.to_owned() };
    ["{,}", ",\\! ", ",\\!"]
        .iter()
        .fold(text, |text, mark| text.replace(mark, ""))
        .replace("\\quad", " ")
        .replace("{:}", ":")
}

struct Lexer {
    tokens: Vec<Token>,
    brackets: i32,
}

impl Lexer {
    fn read(&mut self, mut text: &str, depth: usize) -> Option<()> {
        while let Some(c) = text.chars().next() {
            if self.tokens.len() > MAX_TOKENS || depth > MAX_DEPTH {
                return None;
            }
            let rest = &text[c.len_utf8()..];
            text = match c {
                '0'..='9' => self.number(text)?,
                '.' if rest.starts_with(|c: char| c.is_ascii_digit()) => self.number(text)?,
                '\\' => self.command(rest, depth)?,
                'a'..='z' | 'A'..='Z' => self.letters(text)?,
                '_' => self.subscript(rest)?,
                '$' | '~' | '°' | '€' | '£' => rest,
                _ if c.is_whitespace() => rest,
                _ => self.sign(c, text, rest)?,
            };
        }
        Some(())
    }

    fn push<'a>(&mut self, token: Token, rest: &'a str) -> Option<&'a str> {
        match token {
            Token::Sign('(' | '[' | '⦃') => self.brackets += 1,
            Token::Sign(')' | ']' | '⦄') => self.brackets -= 1,
            _ => {}
        }
        self.tokens.push(token);
        Some(rest)
    }

    fn after_value(&self) -> bool {
        matches!(
            self.tokens.last(),
            Some(Token::Number(_) | Token::Name(_) | Token::Sign(')' | '}' | '%'))
        )
    }

    fn sign<'a>(&mut self, c: char, text: &'a str, rest: &'a str) -> Option<&'a str> {
        if let Some(rest) =
            after_any(text, "^{\\mathrm{th}}|^{\\text{th}}|^\\circ|^{\\circ}|^{\\circ }|^°")
        {
            return Some(rest);
        }
        // A row that is turned into a column is the same vector.
        let is_tuple = self.tokens.last() == Some(&Token::Sign(')'))
            && self.tokens.contains(&Token::Sign(','));
        if let Some(rest) = after_any(text, "^t|^{t}|^\\top|^{\\top}").filter(|_| is_tuple) {
            return Some(rest);
        }
        let pairs = [
            ("**", '^'),
            ("<=", '≤'),
            (">=", '≥'),
            ("!=", '≠'),
            ("+-", '±'),
            ("+/-", '±'),
            ("==", '='),
        ];
        if let Some((sign, rest)) =
            pairs.iter().find_map(|(pair, sign)| Some((*sign, text.strip_prefix(pair)?)))
        {
            return self.push(Token::Sign(sign), rest);
        }
        let token = match c {
            '×' => Token::Sign('*'),
            '÷' => Token::Sign('/'),
            ';' => Token::Sign(','),
            '√' => Token::Function("sqrt"),
            'π' | '∞' => Token::Name(c.into()),
            'θ' => Token::Name("theta".into()),
            'α' => Token::Name("alpha".into()),
            'β' => Token::Name("beta".into()),
            _ if "+-*/^!%=<>≤≥≠≈±∓,:&|()[]{}∪∈∅ℝ⌊⌋⌈⌉".contains(c) => {
                Token::Sign(c)
            }
            _ => return None,
        };
        self.push(token, rest)
    }

    fn number<'a>(&mut self, text: &'a str) -> Option<&'a str> {
        let digits = |text: &str| text.bytes().take_while(u8::is_ascii_digit).count();
        // In `\frac12` and `\sqrt23` each digit is an argument.
        let is_argument = matches!(
            self.tokens[..],
            [.., Token::Sign('⁄')] | [.., Token::Sign('⁄'), Token::Number(_)]
        );
        let mut end = if is_argument { digits(text).min(1) } else { digits(text) };
        let groups = end <= 3 && !text.starts_with('0') && !is_argument;
        while let Some(group) = ["\\,", ","]
            .iter()
            .take(if self.brackets > 0 { 1 } else { 2 })
            .find_map(|s| text[end..].strip_prefix(s))
            && groups
            && digits(group) == 3
        {
            end = text.len() - group.len() + 3;
        }
        let places = text[end..].strip_prefix('.').filter(|_| !is_argument).map(digits);
        end += places.map_or(0, |places| places + 1);
        let (mut rest, scale) = (&text[end..], -(places.unwrap_or(0) as i64));
        let mut exponent = 0_i64;
        if let Some(power) = rest.strip_prefix(['e', 'E']) {
            let sign = usize::from(power.starts_with(['-', '+']));
            // "2e-1" could be Euler's number less one; with a decimal point or two digits it is a
            // power of ten.
            let length = digits(&power[sign..]);
            if length > 0 && (sign == 0 || places.is_some() || length > 1 || &text[..end] == "1") {
                (exponent, rest) = (power[..sign + length].parse().ok()?, &power[sign + length..]);
            }
        }
        let mut value = Exact::from_digits(&text[..end], exponent.checked_add(scale)?).ok()?;
        if let Some((period, after)) =
            rest.strip_prefix("\\overline").and_then(braced).filter(|_| places.is_some())
        {
            let nines = Exact::power_of_ten(period.len() as i64).ok()?.minus(&1.into()).ok()?;
            value = value.plus(&Exact::from_digits(period, scale).ok()?.over(&nines).ok()?).ok()?;
            rest = after;
        }
        // A lone letter after a space, at the very end, is a unit rather than a variable.
        let unitless = after_any(rest, " m/s^2| m/s| km/h| m^2| m^3| m| s| g| l")
            .filter(|end| end.is_empty() && self.tokens.len() < 3);
        self.push(Token::Number(value), unitless.unwrap_or(rest))
    }

    fn subscript<'a>(&mut self, text: &'a str) -> Option<&'a str> {
        if self.tokens.last() == Some(&Token::Function("log")) {
            return self.push(Token::Sign('_'), text);
        }
        let (index, rest) = braced(text).or_else(|| text.split_at_checked(1))?;
        match self.tokens.last_mut()? {
            Token::Name(name) => {
                name.extend(['_'].into_iter().chain(index.chars().filter(|c| *c != ' ')))
            }
            // The base of a numeral, which answers give or omit as they please.
            Token::Number(_) => {}
            _ => return None,
        }
        Some(rest)
    }

    fn letters<'a>(&mut self, text: &'a str) -> Option<&'a str> {
        let (word, rest) = text.split_at(text.bytes().take_while(u8::is_ascii_alphabetic).count());
        let function = FUNCTIONS
            .iter()
            .find(|name| word.strip_prefix(**name).is_some_and(|rest| rest.len() <= 1));
        if let Some(rest) = after_any(text, "a.m.|p.m.|a.m|p.m").filter(|_| self.after_value()) {
            return Some(rest);
        }
        let is_capitalized = word.len() == 3
            && word.starts_with(char::is_uppercase)
            && word[1..].bytes().all(|letter| letter.is_ascii_lowercase());
        match word {
            "or" => self.connective('∨', rest),
            "and" => self.connective(',', rest),
            "pi" => self.push(Token::Name("π".into()), rest),
            "U" if matches!(self.tokens.last(), Some(Token::Sign(')' | ']'))) => {
                self.push(Token::Sign('∪'), rest)
            }
            _ if among(word, "inf|infty|infinity|oo") => self.push(Token::Name("∞".into()), rest),
            _ if among(word, GREEK) => self.push(Token::Name(word.into()), rest),
            "st" | "nd" | "rd" | "th" if matches!(self.tokens[..], [Token::Number(_)]) => {
                Some(rest)
            }
            // "Minimum: 1, Maximum: 3" is a list.
            _ if word.len() > 3
                && rest.starts_with(':')
                && matches!(self.tokens.last(), None | Some(Token::Sign(',')))
                && among(word, LABELS) =>
            {
                Some(&rest[1..])
            }
            _ if function.is_some() => {
                self.push(Token::Function(function?), &text[function?.len()..])
            }
            _ if self.after_value()
                && (word.len() > 3
                    || among(word, SHORT_UNITS)
                    || among(word, "mph|pct|day|min|yds")) =>
            {
                self.unit(word, rest)
            }
            _ if word.len() > 3 || is_capitalized || among(word, SHORT_WORDS) => None,
            _ => {
                self.tokens.extend(word.chars().map(|letter| Token::Name(letter.into())));
                Some(rest)
            }
        }
    }

    fn connective<'a>(&mut self, sign: char, rest: &'a str) -> Option<&'a str> {
        self.tokens.pop_if(|token| *token == Token::Sign(','));
        self.push(Token::Sign(sign), rest)
    }

    /// Skips a unit and its exponent. A scale word counts, and an operator in words is not
    /// understood.
    fn unit<'a>(&mut self, unit: &str, rest: &'a str) -> Option<&'a str> {
        if among(unit, "plus|minus|times|over|squared|cubed|factorial|root|less|more") {
            return None;
        }
        let scales = [("thousand", 3), ("million", 6), ("billion", 9)];
        if let Some((_, power)) = scales.iter().find(|(name, _)| unit.starts_with(name)) {
            self.tokens
                .extend([Token::Sign('*'), Token::Number(Exact::power_of_ten(*power).ok()?)]);
        }
        let rest = after_any(rest, "^2|^3|^{2}|^{3}").unwrap_or(rest);
        let goes_on = rest.trim_start().starts_with(|c: char| c.is_ascii_digit());
        (!goes_on).then_some(rest)
    }

    fn command<'a>(&mut self, text: &'a str, depth: usize) -> Option<&'a str> {
        let length = text.bytes().take_while(u8::is_ascii_alphabetic).count();
        let (name, rest) = text.split_at_checked(length.max(1))?;
        let sign = match name {
            "left" | "right" => return Some(rest.strip_prefix('.').unwrap_or(rest)),
            "," | "!" | ";" | ":" | " " | "$" | "(" | ")" | "[" | "]" | "qquad"
            | "displaystyle" | "big" | "Big" | "bigl" | "bigr" | "degree" | "circ" | "boxed"
            | "mathbf" | "boldsymbol" | "vec" | "overrightarrow" => return Some(rest),
            "text" | "textnormal" | "textbf" | "textit" | "textrm" | "mathrm" | "mbox"
            | "operatorname" => {
                return self.text(rest, depth);
            }
            "begin" | "end" => return self.environment(name == "begin", rest),
            "mathbb" => return self.push(Token::Sign('ℝ'), after_any(rest, "{r}| r")?),
            "dots" | "ldots" | "cdots" => return self.push(Token::Name("…".into()), rest),
            "pi" | "infty" => return self.letters(text),
            "frac" | "dfrac" | "tfrac" | "cfrac" => '⁄',
            "binom" | "dbinom" | "tbinom" => '⒞',
            "cdot" | "times" => '*',
            "div" => '/',
            "setminus" | "backslash" => '-',
            "pm" => '±',
            "mp" => '∓',
            "le" | "leq" | "leqslant" => '≤',
            "ge" | "geq" | "geqslant" => '≥',
            "lt" => '<',
            "gt" => '>',
            "ne" | "neq" => '≠',
            "approx" => '≈',
            "in" => '∈',
            "cup" => '∪',
            "emptyset" | "varnothing" => '∅',
            "mid" | "vert" | "lvert" | "rvert" => '|',
            "{" | "lbrace" => '⦃',
            "}" | "rbrace" => '⦄',
            "langle" => '(',
            "rangle" => ')',
            "lfloor" => '⌊',
            "rfloor" => '⌋',
            "lceil" => '⌈',
            "rceil" => '⌉',
            "%" => '%',
            "\\" => '⏎',
            _ if FUNCTIONS.contains(&name) || among(name, GREEK) => return self.letters(text),
            _ => return None,
        };
        self.push(Token::Sign(sign), rest)
    }

    fn text<'a>(&mut self, text: &'a str, depth: usize) -> Option<&'a str> {
        let (inner, rest) = braced(text.trim_start())?;
        let word = inner.trim_matches([' ', '~', ',', '\\']);
        let is_unit = word.starts_with(char::is_alphabetic)
            && !among(word, "and|or|e|i")
            && !FUNCTIONS.contains(&word);
        let is_remark = word.starts_with('(')
            && word.ends_with(')')
            && after_any(&word[1..], "or").is_none()
            && word.split(|c: char| !c.is_alphabetic()).any(|word| word.len() > 3);
        if word == "only" {
            return Some(rest);
        }
        // "For all x" only says that the formula before it is an identity.
        if after_any(word, "for all|for every|for any").is_some() && self.after_value() {
            return Some(rest.find([',', ';']).map_or("", |end| &rest[end..]));
        }
        if is_remark && self.after_value() {
            return Some(rest);
        }
        if is_unit && self.after_value() && after_any(word, "or ").is_none() {
            return match word.ends_with(" and") {
                true => self.connective(',', rest),
                false => self.unit(word, rest),
            };
        }
        self.read(inner, depth + 1).map(|()| rest)
    }

    fn environment<'a>(&mut self, opens: bool, text: &'a str) -> Option<&'a str> {
        let (name, rest) =
            braced(text).filter(|(name, _)| among(name, "pmatrix|bmatrix|matrix|array"))?;
        if opens {
            return self
                .push(Token::Sign('⟦'), if name == "array" { braced(rest)?.1 } else { rest });
        }
        self.tokens.pop_if(|token| *token == Token::Sign('⏎'));
        self.push(Token::Sign('⟧'), rest)
    }
}
