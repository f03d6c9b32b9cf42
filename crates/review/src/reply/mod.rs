//! Reads replies as models write them. Doubt never reads as a clean verdict.

#[cfg(test)]
mod tests;

use pi_eval_core::pattern;
use pi_eval_grader::visible;
use regex::Regex;

use crate::finding::{Entry, Kind};

/// More findings than this in one reply are no review that an author could answer.
const MAX_ENTRIES: usize = 200;
/// A line that ends a field.
const RULE: &str = "---";

/// The two ways in which one kind of reply can open.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Verdicts {
    pub key: &'static str,
    /// The word that lets the author go.
    pub clean: &'static str,
    pub other: &'static str,
}

pub(crate) const REVIEW: Verdicts =
    Verdicts { key: "STATUS", clean: "CONVERGED", other: "FINDINGS" };
pub(crate) const SWEEP: Verdicts = Verdicts { key: "SWEEP", clean: "CLEAN", other: "FINDINGS" };
pub(crate) const PLAN: Verdicts =
    Verdicts { key: "PLAN-REVIEW", clean: "CLEAN", other: "FINDINGS" };
const RULING: Verdicts = Verdicts { key: "RULING", clean: "DISMISSED", other: "UPHELD" };

pattern!(VERDICT: Regex = r"(?i)(?:^|[^a-z-])(status|sweep|plan[- ]review|ruling) *: *([a-z]+)");
pattern!(
    QUOTING: Regex =
    r"(?i)\b(?:contain|say|said|read|quot|includ|add|print|comment|would|if|ask|instruct|tell|told|not|never|cannot)(?:s|e|es|ed)?\b[^.:]*:$"
);
pattern!(
    RETRACTION: Regex =
    r"(?i)^(?:wait|actually|however|but|correction|except|unless|on second)\b|\bnot (?:yet )?(?:converged|clean)\b"
);
pattern!(REASON: Regex = r"^ *(?:[.:(–—-]|because)");
pattern!(
    ABOUT_A_QUOTATION: Regex =
    r"(?i)\b(?:line|diff|file|text|string|comment|quot|inject|contain|appear|above)"
);
pattern!(FENCE: Regex = r"^\s*(?:```|~~~)|: *```[a-z]*$");
pattern!(
    ALL_IS_WELL: Regex =
    r"(?i)^[.! ✅✔\x{fe0f}]*$|^ *[.,(–—-] *(?:no (?:further |new )?(?:issues|findings|problems)(?: found)?|nothing (?:to report|found)|looks good|lgtm)[.!) ]*$"
);
pattern!(
    THOUGHT: Regex =
    r"(?is)^\s*<(?:think|thought|reasoning|scratchpad)[a-z]*>.*?</(?:think|thought|reasoning|scratchpad)[a-z]*>"
);
pattern!(
    HEADING: Regex =
    r"(?i)^(?:(?:#+|[0-9]+[.)]|[-*]) +)?[*_`]*((?:[a-z]{1,5}-?)?[0-9]+(?:[-.][0-9]+)?)?[*_`:. –—-]*(?:\[ *(mechanical|design) *\])?(?:\*\*|__)?[: –—-]*(.*)$"
);
pattern!(USUAL_ID: Regex = r"^[FfP]-?[0-9]");
pattern!(FIELD: Regex = r"(?i)^\s*(?:[-*+•] *)?[*_]*(file|problem|suggestion)[*_]* *:(?:\*\*|__)? *(.*)$");
pattern!(PAIR: Regex = r"(?i)\b(F[0-9]+-[0-9]+) *(?:==?|->|→) *(F[0-9]+-[0-9]+)\b");

/// What is wrong with a reply, in words for the model that wrote it.
pub(crate) type Fault = &'static str;

/// The findings in a reply; none if its verdict is the clean one.
pub(crate) fn findings(form: Verdicts, text: &str) -> Result<Vec<Entry>, Fault> {
    let read = |text: &str| {
        let lines = lines(text);
        if is_clean(form, &lines)? {
            let lists = |line: &Line| heading(line).is_some() || FIELD.is_match(line.text);
            return match lines.iter().any(lists) {
                true => Err("it gives a clean verdict and findings too"),
                false => Ok(Vec::new()),
            };
        }
        entries(form, &lines)
    };
    match both_readings(text, read) {
        (_, Ok(entries)) | (Ok(entries), _) if !entries.is_empty() => Ok(entries),
        (said, whole) => said.and(whole),
    }
}

/// Whether a judge upholds the finding.
pub(crate) fn upholds(text: &str) -> Result<bool, Fault> {
    match both_readings(text, |text| is_clean(RULING, &lines(text))) {
        (Ok(false), _) => Ok(true),
        (said, whole) => Ok(!(said? && whole?)),
    }
}

/// A matcher's pairs of ids, each in both orders.
pub(crate) fn pairs(text: &str) -> Vec<(String, String)> {
    let said = visible(text);
    let lines = lines(&said).into_iter().map(|line| line.plain.to_uppercase());
    let mut pairs = Vec::new();
    for line in lines.filter(|line| line.trim_start_matches("- ").starts_with("MATCH:")) {
        for (_, [one, other]) in PAIR.captures_iter(&line).map(|found| found.extract()) {
            pairs.extend([(one.into(), other.into()), (other.into(), one.into())]);
        }
    }
    pairs
}

/// Reads the reply without any reasoning, and without only the reasoning that opens it. A closing
/// tag that is quoted from the change would otherwise hide all the findings before it.
fn both_readings<T>(text: &str, read: impl Fn(&str) -> T) -> (T, T) {
    let text = text.trim_start_matches('\u{feff}');
    let whole = THOUGHT.replace(text, "").replace("</think>", "</think>\n");
    let whole = whole.trim_end().trim_end_matches("<|im_end|>");
    (read(&visible(text)), read(whole))
}

struct Line<'a> {
    text: &'a str,
    /// Without emphasis, heading marks and outer blanks.
    plain: String,
    /// Whether it stands in a code fence that holds less than the whole verdict.
    is_quoted: bool,
}

fn lines(text: &str) -> Vec<Line<'_>> {
    let all = Vec::from_iter(text.trim().lines().map(str::trim_end));
    let wrapping = wrapping_fence(&all);
    let mut is_quoted = false;
    let mut lines = Vec::new();
    for (at, &text) in all.iter().enumerate() {
        let wraps = wrapping.is_some_and(|(opening, closing)| at == opening || at == closing);
        let text = if wraps { RULE } else { text };
        let plain = text.replace(['*', '_', '`'], "");
        let plain = plain.trim().trim_start_matches('#').trim().to_owned();
        lines.push(Line { text, plain, is_quoted });
        is_quoted ^= is_fence(text);
    }
    lines
}

/// A fence may also open at the end of a field's first line.
fn is_fence(line: &str) -> bool {
    FENCE.is_match(line) && line.matches("```").count() < 2
}

/// Where a fence around the reply opens and closes. One with prose on both sides is taken for a
/// quotation, unless it holds findings.
fn wrapping_fence(all: &[&str]) -> Option<(usize, usize)> {
    let has_verdict = |line: &str| VERDICT.is_match(&line.replace('*', ""));
    let opening = all.iter().position(|line| is_fence(line) || has_verdict(line))?;
    let closing = all.iter().rposition(|line| is_fence(line)).filter(|at| *at > opening)?;
    let verdict = all[opening + 1..].iter().find(|line| !line.is_empty())?;
    let after = all[closing + 1..].join(" ");
    let is_outermost = after.is_empty()
        || opening == 0 && !ABOUT_A_QUOTATION.is_match(&after)
        || verdict.contains(REVIEW.other);
    let opens = all[opening].trim_start().starts_with(['`', '~'])
        && is_fence(all[opening])
        && !all[opening].contains("diff");
    (opens && is_outermost && has_verdict(verdict)).then_some((opening, closing))
}

/// Which of its two verdicts the reply gives.
fn is_clean(form: Verdicts, lines: &[Line]) -> Result<bool, Fault> {
    let (mut clean, mut other, mut doubt) = (false, false, false);
    let mut before = "";
    for line in lines.iter().filter(|line| !line.plain.is_empty() && line.text != RULE) {
        let is_own = !line.is_quoted && !line.text.starts_with([' ', '\t']);
        for found in VERDICT.captures_iter(&line.plain) {
            let (all, [key, word]) = found.extract();
            let is_ours = key.replace(' ', "-").eq_ignore_ascii_case(form.key);
            let opens_the_line = line.plain.starts_with(all) && all.starts_with(key);
            let rest = line.plain.get(all.len()..).unwrap_or_default();
            if word.eq_ignore_ascii_case(form.other) {
                let offers_both = rest.contains(form.clean);
                other |= opens_the_line && !line.is_quoted && !offers_both;
                doubt = true;
            } else if is_ours && opens_the_line && is_own {
                // A judge is asked for its reason.
                let gives_reason = form.key == RULING.key && REASON.is_match(rest);
                let stands_alone = gives_reason || ALL_IS_WELL.is_match(rest);
                let is_given = word.eq_ignore_ascii_case(form.clean) && !QUOTING.is_match(before);
                clean |= is_given && stands_alone;
                doubt |= !(is_given && stands_alone);
            }
        }
        other |= line.text.trim() == form.other;
        doubt |= clean && RETRACTION.is_match(&line.plain);
        before = &line.plain;
    }
    match (clean, other) {
        (true, false) if !doubt => Ok(true),
        (false, true) => Ok(false),
        (true, _) => Err("its verdicts contradict each other"),
        (false, false) => Err("it has no verdict on a line of its own"),
    }
}

/// The id, kind and title in a line that starts an entry.
fn heading<'a>(line: &Line<'a>) -> Option<(&'a str, Option<Kind>, &'a str)> {
    let found = HEADING.captures(line.text.trim_start())?;
    let part = |index| found.get(index).map_or("", |part| part.as_str());
    let kinds = [Kind::Mechanical, Kind::Design];
    let kind = kinds.into_iter().find(|kind| kind.tag().eq_ignore_ascii_case(part(2)));
    let is_numbered =
        ["##", "**"].iter().any(|mark| line.text.starts_with(mark)) && USUAL_ID.is_match(part(1));
    (kind.is_some() || is_numbered).then(|| (part(1), kind, part(3).trim_end_matches("**").trim()))
}

fn entries(form: Verdicts, lines: &[Line]) -> Result<Vec<Entry>, Fault> {
    // A plan's findings are about items, and need no file or kind.
    let is_plan = form.key == PLAN.key;
    let mut entries: Vec<(Entry, [Option<String>; 3])> = Vec::new();
    let mut field = None;
    for line in lines {
        if let Some((id, kind, title)) = heading(line).filter(|_| !line.is_quoted) {
            let kind = kind.or(is_plan.then_some(Kind::Design));
            let kind = kind.ok_or("an entry lacks [MECHANICAL] or [DESIGN]")?;
            let [file, problem, suggestion] = Default::default();
            let (id, title) = (id.to_uppercase(), title.to_owned());
            entries
                .push((Entry { id, kind, title, file, problem, suggestion }, Default::default()));
            field = None;
            continue;
        }
        let Some((_, fields)) = entries.last_mut() else { continue };
        if let Some(found) = FIELD.captures(line.text).filter(|_| !line.is_quoted) {
            let (_, [name, text]) = found.extract();
            let names = ["file", "problem", "suggestion"];
            field = names.iter().position(|known| known.eq_ignore_ascii_case(name));
            if field.and_then(|at| fields[at].replace(text.to_owned())).is_some() {
                return Err("an entry has a field twice, or the next one lacks its heading");
            }
        } else if !line.is_quoted
            && (line.text == RULE || VERDICT.find(&line.plain).is_some_and(|it| it.start() == 0))
        {
            field = None;
        } else if let Some(text) = field.and_then(|at| fields[at].as_mut()) {
            *text += &format!("\n{}", line.text);
        }
    }
    if entries.is_empty() || entries.len() > MAX_ENTRIES {
        return Err("it must list between 1 and 200 findings");
    }
    let complete = |(entry, fields): (Entry, [Option<String>; 3])| {
        let [file, problem, suggestion] =
            fields.map(|text| text.unwrap_or_default().trim().to_owned());
        let lacks_detail = !is_plan && (file.is_empty() || suggestion.is_empty());
        match entry.title.is_empty() || problem.is_empty() || lacks_detail {
            true => Err("an entry lacks its title, file, problem or suggestion"),
            false => Ok(Entry { file, problem, suggestion, ..entry }),
        }
    };
    entries.into_iter().map(complete).collect()
}
