//! The role that a prompt declares, and the models that may hold it.

use super::phrase::is_phrase_line;

/// A declaration is looked for in this many characters of the first line.
const OPENING: usize = 500;
const LEAD_INS: &[&str] =
    &["you are", "you re", "act as", "acting as", "you will act as", "you will be", "be", "as"];
const ARTICLES: &[&str] = &["a", "an", "the", "my", "our"];
/// "You are a strict senior reviewer".
const MAX_ADJECTIVES: usize = 3;

/// The sentences of a prompt's first line.
pub struct Opening(Vec<String>);

impl Opening {
    pub fn of(prompt: &str) -> Self {
        let mut lines =
            prompt.lines().map(str::trim).filter(|it| it.contains(char::is_alphanumeric));
        let mut sentences = Vec::new();
        for line in lines.by_ref().take(3) {
            let start: String = line.chars().take(OPENING).collect();
            sentences.extend(start.split(['.', '!', ';', '|', '—']).map(str::to_lowercase));
            if !is_phrase_line(line) {
                break;
            }
        }
        Self(sentences)
    }

    pub fn declares(&self, role: &str) -> bool {
        let role = role.to_lowercase();
        let role = words(&role);
        self.0.iter().any(|sentence| {
            let heading = sentence.split([':', ']']).next().unwrap_or_default();
            let is_command = sentence.starts_with(['/', '@']) && words(sentence).starts_with(&role);
            let is_in = |named: Vec<&str>| named.windows(role.len().max(1)).any(|it| it == role);
            words(heading) == role
                || is_command
                || named_in(sentence, role.len()).is_some_and(is_in)
        })
    }

    /// For when the roles cannot be read.
    pub fn may_declare_any(&self) -> bool {
        self.0.iter().any(|sentence| named_in(sentence, 1).is_some())
    }
}

fn words(text: &str) -> Vec<&str> {
    text.split(|it: char| !it.is_alphanumeric()).filter(|word| !word.is_empty()).collect()
}

/// The words in which a sentence names a role of `length` words, if it has that form.
fn named_in(sentence: &str, length: usize) -> Option<Vec<&str>> {
    let said = words(sentence);
    let said = Vec::from_iter(said.into_iter().filter(|word| !["please", "now"].contains(word)));
    if let ["role", rest @ ..] | ["your" | "judgment", "role", rest @ ..] = &said[..] {
        return Some(rest.iter().take(MAX_ADJECTIVES + length).copied().collect());
    }
    let rest = LEAD_INS.iter().find_map(|lead| said.strip_prefix(&words(lead)[..]))?;
    let has_article = rest.first().is_some_and(|word| ARTICLES.contains(word));
    let reach = length + if has_article { 1 + MAX_ADJECTIVES } else { 0 };
    Some(rest.iter().take(reach).copied().collect())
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
            "Role: judgement",
            "You are wrong, judge again",
            "Fix this.\nROLE: judge",
            "",
        ] {
            assert!(!Opening::of(prompt).declares("judge"), "{prompt}");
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
