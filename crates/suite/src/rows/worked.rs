//! Keys that come at the end of a worked solution.

/// The [`final_key`], under the graders whose keys may come with their working.
pub(super) fn key_for<'s>(grader: &str, solution: &'s str) -> Option<&'s str> {
    final_key(solution).filter(|_| matches!(grader, "number" | "math" | "exact"))
}

/// The key that a solution ends with, however it is marked.
pub(super) fn final_key(solution: &str) -> Option<&str> {
    after_marker(solution)
        .or_else(|| boxed(solution))
        .or_else(|| stated(solution))
        .or_else(|| counted(solution))
}

/// The number in a key such as `9 (apples)`.
pub(super) fn counted(key: &str) -> Option<&str> {
    let (number, unit) = key.trim().strip_suffix(')')?.split_once(" (")?;
    let is_unit = unit.chars().all(|letter| letter.is_alphabetic() || " /".contains(letter));
    (is_unit && number.parse::<pi_eval_grader::exact::Exact>().is_ok()).then_some(number)
}

/// What follows `The answer is` on the last line.
pub(super) fn stated(solution: &str) -> Option<&str> {
    let last = solution.trim_end().lines().next_back()?;
    let (_, key) = last.rsplit_once("he answer is")?;
    let key = key.strip_prefix([':', ' '])?.trim().trim_end_matches('.');
    Some(key).filter(|key| !key.is_empty())
}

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
