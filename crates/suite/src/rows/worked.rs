//! Keys that come at the end of a worked solution.

/// What follows GSM8K's `####`.
pub(super) fn after_marker(solution: &str) -> Option<&str> {
    let (_, key) = solution.trim_end().rsplit_once("####")?;
    Some(key.trim())
        .filter(|key| key.contains(|letter: char| letter.is_ascii_digit()) && !key.contains('\n'))
}

/// The contents of the last `\boxed{...}`, as in MATH.
pub(super) fn boxed(solution: &str) -> Option<&str> {
    let (_, rest) = solution.rsplit_once("\\boxed").or_else(|| solution.rsplit_once("\\fbox"))?;
    let Some(inside) = rest.trim_start().strip_prefix('{') else {
        return rest.split_once('$').map(|(key, _)| key.trim());
    };
    let (mut depth, mut is_escaped) = (1, false);
    let end = inside.find(|letter| {
        match letter {
            '{' if !is_escaped => depth += 1,
            '}' if !is_escaped => depth -= 1,
            _ => {}
        }
        is_escaped = letter == '\\' && !is_escaped;
        depth == 0
    })?;
    Some(inside[..end].trim())
}
