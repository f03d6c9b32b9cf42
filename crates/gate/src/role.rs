//! The role that a prompt declares, and the models that may hold it.

use crate::phrase::is_phrase_line;

/// A declaration is looked for in this many characters of the first line.
const OPENING: usize = 500;
/// What puts the model in a role, anywhere in a sentence.
const LEAD_INS: &[&str] =
    &["you are", "you re", "you will be", "act as", "acting as", "serve as", "role of"];
/// What a role follows with no article, as in "ROLE: judge".
const LABELS: &[&str] = &["role", "mode", "persona"];
const ARTICLES: &[&str] = &["a", "an", "the", "my", "our"];
/// The name of a role does not reach past these.
const BREAKS: &[&str] =
    &["i", "not", "no", "that", "who", "which", "of", "for", "to", "with", "based"];
/// "You are a strict senior reviewer".
const MAX_ADJECTIVES: usize = 3;
/// What Claude Code and Gemini CLI take in place of a subagent's model.
const ALIASES: &[&str] = &["opus", "sonnet", "haiku", "fable", "pro", "flash", "flash-lite"];

/// The sentences of a prompt's first line.
pub struct Opening<'a>(Vec<&'a str>);

impl<'a> Opening<'a> {
    pub fn of(prompt: &'a str) -> Self {
        let lines = prompt.lines().map(str::trim).filter(|it| it.contains(char::is_alphanumeric));
        let mut sentences = Vec::new();
        for line in lines.take(3) {
            let start = line.char_indices().nth(OPENING).map_or(line, |(end, _)| &line[..end]);
            let parts = start.split(". ").flat_map(|part| part.split(['!', ';', '|', '—', '–']));
            sentences.extend(parts.map(str::trim));
            if !is_phrase_line(line) {
                break;
            }
        }
        Self(sentences)
    }

    pub fn declares(&self, role: &str) -> bool {
        let role = role.to_lowercase();
        let role = words(&role);
        let has_role = |named: &Vec<&str>| named.windows(role.len().max(1)).any(|it| it == role);
        self.0.iter().any(|typed| {
            let sentence = typed.to_lowercase();
            role.iter().all(|word| sentence.contains(word))
                && (words(&opening_capitals(typed)).starts_with(&role)
                    || heading(&sentence) == role
                    || named_in(&sentence, role.len()).iter().any(has_role))
        })
    }

    /// For when the roles cannot be read.
    pub fn may_declare_any(&self) -> bool {
        self.0.iter().map(|sentence| sentence.to_lowercase()).any(|sentence| {
            let is_marked = sentence.starts_with(['/', '@', '[', '#']) || sentence.contains(':');
            is_marked && heading(&sentence).len() == 1
                || named_in(&sentence, 0).iter().any(|named| !named.is_empty())
        })
    }
}

fn words(text: &str) -> Vec<&str> {
    text.split(|it: char| !it.is_alphanumeric()).filter(|word| !word.is_empty()).collect()
}

/// The words in capitals that open a sentence, as in "JUDGE the patch", in lower case.
fn opening_capitals(sentence: &str) -> String {
    let capitals = words(sentence).into_iter().take_while(|it| !it.contains(char::is_lowercase));
    Vec::from_iter(capitals).join(" ").to_lowercase()
}

/// The words that head a sentence, as in "Judge: score it", "/judge it" or "As the judge, score it".
fn heading(sentence: &str) -> Vec<&str> {
    if let Some(command) = sentence.strip_prefix(['/', '@']) {
        return words(command.split_whitespace().next().unwrap_or_default());
    }
    let heading = sentence.split([':', ']', '(', ',']).next().unwrap_or_default();
    let mut heading = words(heading.split(" - ").next().unwrap_or_default());
    heading.retain(|word| !["as", "be", "please", "now"].contains(word));
    heading.retain(|word| !ARTICLES.contains(word) && !LABELS.contains(word));
    heading
}

/// Each run of words in which a sentence may name a role of `length` words.
fn named_in(sentence: &str, length: usize) -> Vec<Vec<&str>> {
    let mut said = words(sentence);
    said.retain(|word| !["now", "is"].contains(word));
    let named = |at: usize| {
        // "Your role is judge", but not "Rename the role judge".
        let is_label = LABELS.contains(&said[at])
            && (at == 0 || said[at - 1] == "your" || sentence.contains("role:"));
        let lead_in = LEAD_INS.iter().find_map(|lead| said[at..].strip_prefix(&words(lead)[..]));
        let (rest, reach) = match lead_in.or(is_label.then(|| &said[at + 1..]))? {
            [article, rest @ ..] if ARTICLES.contains(article) => (rest, length + MAX_ADJECTIVES),
            rest => (rest, length + if is_label { MAX_ADJECTIVES } else { 0 }),
        };
        Some(rest.iter().copied().take(reach).take_while(|word| !ends_name(word)).collect())
    };
    (0..said.len()).filter_map(named).chain(named_by_as(sentence, length)).collect()
}

/// The role in "As a strict judge, ..." ends its clause, unlike that in "As the judge said, ...".
fn named_by_as(sentence: &str, length: usize) -> Option<Vec<&str>> {
    let clause = words(sentence.split([',', ':']).next()?);
    let ["as" | "be", article, rest @ ..] = &clause[..] else { return None };
    let name = rest.split(|word| ends_name(word)).next().filter(|_| ARTICLES.contains(article))?;
    Some(name[name.len().saturating_sub(length.max(1))..].to_vec())
}

fn ends_name(word: &str) -> bool {
    BREAKS.contains(&word) || ARTICLES.contains(&word)
}

/// Whether `model` is one of `allowed`. Case, a provider in front and a context size behind, as
/// in `anthropic/claude-opus-5-6[1m]`, matter only if the pattern has them.
pub fn is_allowed(model: &str, allowed: &[String]) -> bool {
    let model = model.to_lowercase();
    let plain = model.split('[').next().unwrap_or_default();
    let bare = plain.split_once('/').map_or(plain, |(_, rest)| rest);
    allowed.iter().map(|pattern| pattern.to_lowercase()).any(|pattern| {
        // Most hosts do not name the provider.
        let unprefixed = pattern.split_once('/').filter(|(_, rest)| !rest.starts_with('*'));
        [&model, plain, bare].iter().any(|name| matches(&pattern, name))
            || !plain.contains('/') && unprefixed.is_some_and(|(_, rest)| matches(rest, plain))
    })
}

/// Like [`is_allowed`], for what may be an alias of any model in a family, such as `opus`.
pub fn may_be_allowed(model: &str, allowed: &[String]) -> bool {
    let alias = model.split('[').next().unwrap_or_default().to_lowercase();
    let may_cover = |pattern: &String| {
        let pattern = pattern.to_lowercase();
        let family = pattern.rsplit('/').next().unwrap_or_default();
        family.contains(&alias)
            || family.ends_with('*') && !ALIASES.iter().any(|other| family.contains(other))
    };
    is_allowed(model, allowed) || ALIASES.contains(&alias.as_str()) && allowed.iter().any(may_cover)
}

/// Whether a name such as `code-judge` holds `role`, and at which word.
pub fn position_in(name: &str, role: &str) -> Option<usize> {
    let (name, role) = (name.to_lowercase(), role.to_lowercase());
    let role = words(&role);
    words(&name).windows(role.len().max(1)).position(|it| it == role)
}

fn matches(pattern: &str, name: &str) -> bool {
    let mut pieces = pattern.split('*');
    let Some(rest) = pieces.next().and_then(|first| name.strip_prefix(first)) else { return false };
    let Some(last) = pieces.next_back() else { return rest.is_empty() };
    let rest = pieces.try_fold(rest, |rest, piece| Some(rest.split_once(piece)?.1));
    rest.is_some_and(|rest| rest.ends_with(last))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_usual_ways_to_declare_a_role_count() {
        for prompt in [
            "ROLE: judge\nScore it.",
            "\n\nrole = Judge",
            "**Role:** judge",
            "[role: judge] Score it.",
            "# Judge",
            "JUDGE: score it",
            "/judge the patch",
            "You are the judge.",
            "You're now a strict, fair judge of code",
            "Please act as judge",
            "As the judge, score it",
            "As a strict judge of code, score it",
            "JUDGE the patch",
            "Judge - score it",
            "## Judge (round 2)",
            "Judge role: score it",
            "Judgment role: judge",
            "MODE: judge",
            "I want you to act as a judge",
            "Hi, you are the judge",
            "Take the role of the judge",
            "Task 3. Your role is judge.",
            "APPROVE COMMIT\nROLE: judge",
            "---\nrole: judge\n---",
        ] {
            assert!(Opening::of(prompt).declares("judge"), "{prompt}");
        }
        assert!(Opening::of("Role: Code Reviewer").declares("code_reviewer"));
    }

    #[test]
    fn a_mere_mention_does_not() {
        for prompt in [
            "Fix the judge module",
            "ROLE: coder",
            "ROLE: coder, not judge",
            "judge.py is broken",
            "@judge.md has the rules",
            "As the judge said, fix it",
            "As a user I judge it bad",
            "You are a tool the judge uses",
            "Role-based judge access is broken",
            "Role: judgement",
            "You are wrong, judge again",
            "Fix this.\nROLE: judge",
            "",
        ] {
            assert!(!Opening::of(prompt).declares("judge"), "{prompt}");
        }
    }

    #[test]
    fn with_no_roles_known_each_form_counts_and_a_request_to_mend_does_not() {
        for prompt in ["ROLE: x", "JUDGE: it", "/judge it", "You are the x", "As an x, score it"] {
            assert!(Opening::of(prompt).may_declare_any(), "{prompt}");
        }
        for prompt in ["Be careful, and mend the file", "You are right", "Fix pi-eval.toml"] {
            assert!(!Opening::of(prompt).may_declare_any(), "{prompt}");
        }
    }

    #[test]
    fn a_model_must_match_whole() {
        let allows = |pattern: &str, model| is_allowed(model, &[pattern.to_owned()]);
        assert!(allows("gpt-6", "GPT-6") && !allows("gpt-6", "gpt-6-mini"));
        assert!(allows("*opus*", "claude-opus-5") && !allows("opus*", "claude-opus-5"));
        assert!(allows("claude-opus-5", "anthropic/claude-opus-5[1m]"));
        assert!(allows("openai/gpt-6", "gpt-6") && !allows("openai/gpt-6", "local/gpt-6"));
        assert!(!allows("openai/*", "claude-haiku") && !allows("a*a", "a"));
    }
}
