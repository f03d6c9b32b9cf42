//! Numbers typed into cells with a decimal comma.

use pi_eval_core::Diagnostic;
use pi_eval_core::text::excerpt;

/// What a number's punctuation says about its decimal mark.
#[derive(Clone, Copy, PartialEq)]
enum Mark {
    None,
    Point,
    Comma,
    /// One mark before three digits, as in `1,234`.
    Either(char),
}

fn is_spacing(letter: char) -> bool {
    matches!(letter, ' ' | '\u{a0}' | '\u{202f}')
}

/// The part from the first digit to the last, if it is one number.
fn digits(cell: &str) -> Option<&str> {
    let digits = cell.trim_matches(|letter: char| !letter.is_ascii_digit());
    let is_number = digits
        .chars()
        .all(|letter| letter.is_ascii_digit() || matches!(letter, '.' | ',') || is_spacing(letter));
    (is_number && !digits.is_empty()).then_some(digits)
}

fn mark(cell: &str) -> Mark {
    let Some((whole, last)) =
        digits(cell).and_then(|digits| Some(digits.split_at(digits.rfind(['.', ','])?)))
    else {
        return Mark::None;
    };
    let (sign, own, other) = if last.starts_with(',') {
        (',', Mark::Comma, Mark::Point)
    } else {
        ('.', Mark::Point, Mark::Comma)
    };
    let could_group = last.len() == 4;
    let is_grouped = whole
        .rsplit_once(|letter: char| !letter.is_ascii_digit())
        .is_none_or(|(_, group)| group.len() == 3);
    match whole.contains(sign) {
        _ if last.contains(is_spacing) || !(is_grouped || whole.contains(sign)) => Mark::None,
        true if could_group => other,
        true => Mark::None,
        false if could_group && whole.len() <= 3 && !whole.starts_with('0') => Mark::Either(sign),
        false => own,
    }
}

/// What a table's numbers show about its decimal mark.
#[derive(Default)]
pub(super) struct Decimals {
    /// Spreadsheets separate with semicolons where the comma is the decimal mark.
    semicolons: bool,
    has_point: bool,
    has_comma: bool,
}

impl Decimals {
    pub(super) fn of<'a>(semicolons: bool, cells: impl Iterator<Item = &'a str>) -> Decimals {
        cells.map(mark).fold(Decimals { semicolons, ..Decimals::default() }, |seen, mark| {
            Decimals {
                has_point: seen.has_point || mark == Mark::Point,
                has_comma: seen.has_comma || mark == Mark::Comma,
                ..seen
            }
        })
    }

    /// Whether a key is a number beyond doubt: `007` may be a code, and `1,2` a list.
    pub(super) fn is_plain_number(&self, key: &str) -> bool {
        let unsigned = key.trim_start_matches(['-', '−', '+', '$', '€', '£']).trim_end_matches('%');
        let is_padded = matches!(unsigned.as_bytes(), [b'0', b'0'..=b'9', ..]);
        let is_grouped = match mark(key) {
            Mark::None => false,
            Mark::Comma => self.semicolons,
            Mark::Point | Mark::Either(_) => true,
        };
        !is_padded
            && (unsigned.parse::<pi_eval_grader::exact::Exact>().is_ok()
                && !unsigned.contains(['/', ','])
                || is_grouped && digits(unsigned) == Some(unsigned))
    }

    /// The cell with a decimal point, if it has a decimal comma.
    pub(super) fn with_point(&self, cell: &str) -> Result<Option<String>, Diagnostic> {
        let has_decimal_comma = match (mark(cell), self.has_point, self.has_comma) {
            (Mark::Comma, ..) | (Mark::Either(','), false, true) => true,
            (Mark::Either(','), true, true) | (Mark::Either('.'), false, true) => {
                return Err(ambiguous(cell));
            }
            (Mark::Either(','), false, false) if self.semicolons => return Err(ambiguous(cell)),
            _ => false,
        };
        Ok(digits(cell).filter(|_| has_decimal_comma).map(|digits| {
            cell.replacen(
                digits,
                &digits.replace(|letter| letter == '.' || is_spacing(letter), "").replace(',', "."),
                1,
            )
        }))
    }
}

fn ambiguous(cell: &str) -> Diagnostic {
    let (whole, decimal) = (cell.replace(['.', ','], ""), cell.replace(',', "."));
    let message = format!(
        "in this file `{}` could be {} or {}",
        excerpt(cell),
        excerpt(&whole),
        excerpt(&decimal)
    );
    Diagnostic::new(
        "ambiguous",
        message,
        "write it with no thousands mark, or with a fourth decimal such as a final 0",
    )
}
