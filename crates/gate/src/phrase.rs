//! The phrases by which an operator approves or overrides.

use serde::{Deserialize, Serialize};

const OVERRIDE: &str = "OVERRIDE MODEL GATE";
const DASHES: [char; 3] = ['—', '–', '-'];

/// What an approval covers.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Grant {
    /// One commit or one push.
    Commit,
    /// Every commit and push of the turn.
    Checkpoint,
}

impl Grant {
    const ALL: [Self; 2] = [Self::Commit, Self::Checkpoint];

    /// What the operator types.
    pub fn phrase(self) -> &'static str {
        match self {
            Self::Commit => "APPROVE COMMIT",
            Self::Checkpoint => "APPROVE CHECKPOINT",
        }
    }

    /// The approval that a prompt gives: the phrase opens the prompt, or closes a short one as a
    /// clause of its own. Anywhere else it may have been quoted or pasted.
    pub(crate) fn given_by(prompt: &str) -> Option<Self> {
        let prompt = prompt.trim();
        Self::ALL.into_iter().find(|it| opens(prompt, it.phrase()) || closes(prompt, it.phrase()))
    }

    pub(crate) fn is_mentioned_in(prompt: &str) -> bool {
        let prompt = prompt.to_ascii_uppercase();
        Self::ALL.iter().any(|grant| prompt.contains(grant.phrase()))
    }
}

fn opens(prompt: &str, phrase: &str) -> bool {
    /// After these, the sentence is about the phrase, or takes it back.
    const WORDS: &[&str] = &[
        "is", "isn't", "was", "means", "does", "doesn't", "did", "didn't", "will", "would",
        "should", "must", "can", "has", "covers", "appears", "not", "never", "later", "or", "vs",
        "phrase",
    ];
    prompt.strip_prefix(phrase).is_some_and(|rest| {
        let line = rest.lines().next().unwrap_or_default();
        let next = line.split_whitespace().next().unwrap_or_default().to_lowercase();
        let goes_on = line.starts_with([' ', '\t', ',', ';', '—', '–'])
            && !WORDS.contains(&next.trim_end_matches([',', '.']))
            && !line.split(['.', '!', ':']).next().unwrap_or_default().contains('?');
        line.is_empty() || line.starts_with(['.', '!', ':']) || goes_on
    })
}

fn closes(prompt: &str, phrase: &str) -> bool {
    prompt.trim_end_matches(['.', '!']).strip_suffix(phrase).is_some_and(|before| {
        let said = before.trim_end();
        let gap = &before[said.len()..];
        let ends_sentence = said.ends_with(['.', '!']) && !said.ends_with("..") && !gap.is_empty();
        let ends_line = gap.ends_with('\n') && said.ends_with(char::is_alphanumeric);
        // A comma binds more closely, so no earlier word may lead in.
        let ends_clause = said.ends_with([',', '—', '–']) && !said.split([' ', ',']).any(leads_in);
        let is_quoting = said.matches(['"', '“', '”']).count() % 2 == 1 || said.contains("```");
        (ends_sentence || ends_line || ends_clause)
            && !is_quoting
            && !said.contains('\n')
            && !leads_in(said)
    })
}

/// Whether the last words introduce the phrase, as in "never type" or "it said".
fn leads_in(said: &str) -> bool {
    const WORDS: &[&str] = &[
        "not", "never", "don't", "don’t", "dont", "won't", "cannot", "can't", "say", "says",
        "said", "type", "types", "typed", "is", "reads", "e.g", "i.e",
    ];
    let last = said.split_whitespace().next_back().unwrap_or_default().to_lowercase();
    WORDS.contains(&last.trim_end_matches('.')) || said.starts_with('>')
}

/// The reason that a prompt gives for overriding the model gate, unless it only quotes the phrase.
pub fn override_reason(prompt: &str) -> Option<&str> {
    let mut is_fenced = false;
    prompt.lines().find_map(|line| {
        is_fenced ^= line.trim_start().starts_with("```");
        let (before, after) = line.split_once(OVERRIDE).filter(|_| !is_fenced)?;
        let before = before.trim();
        let is_meant = !before.ends_with(['`', '"', '“', '\'']) && !leads_in(before);
        let is_mark = |it: char| it == ':' || DASHES.contains(&it);
        let reason = after.trim_start().strip_prefix(is_mark)?.trim_start_matches(is_mark).trim();
        (is_meant && reason.contains(char::is_alphanumeric)).then_some(reason)
    })
}

/// Whether a line is one of these phrases, and so not the first line of the task.
pub fn is_phrase_line(line: &str) -> bool {
    line.starts_with(OVERRIDE) || Grant::ALL.iter().any(|grant| line.starts_with(grant.phrase()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_phrase_that_is_meant_approves() {
        for prompt in [
            "APPROVE COMMIT",
            "  APPROVE COMMIT.\r\n",
            "APPROVE COMMIT\n\nUse a short subject.",
            "APPROVE COMMIT — the parser fix",
            "APPROVE COMMIT: the parser fix",
            "APPROVE COMMIT, then tell me the hash",
            "APPROVE COMMIT please save the work",
            "Looks good. APPROVE COMMIT",
            "Looks good, APPROVE COMMIT",
            "Commit the work\n\nAPPROVE COMMIT",
        ] {
            assert_eq!(Grant::given_by(prompt), Some(Grant::Commit), "{prompt}");
        }
        assert_eq!(Grant::given_by("APPROVE CHECKPOINT"), Some(Grant::Checkpoint));
    }

    #[test]
    fn a_phrase_that_is_quoted_negated_or_pasted_does_not() {
        for prompt in [
            "approve commit",
            "DISAPPROVE COMMIT",
            "APPROVE COMMITTEE",
            "APPROVE COMMIT?",
            "APPROVE COMMIT-like phrases are odd",
            "APPROVE COMMIT is what I will type later",
            "APPROVE COMMIT means one command",
            "APPROVE COMMIT not yet",
            "APPROVE COMMIT or APPROVE CHECKPOINT",
            "APPROVE COMMIT - what does that do?",
            "I do not APPROVE COMMIT",
            "I will not, for now, APPROVE COMMIT",
            "Wait until I say, APPROVE COMMIT",
            "I do not\nAPPROVE COMMIT",
            "\"APPROVE COMMIT\"",
            "`APPROVE COMMIT`",
            "> APPROVE COMMIT",
            "> Fine. APPROVE COMMIT",
            "Wait for a phrase, e.g. APPROVE COMMIT",
            "The docs say:\nAPPROVE COMMIT",
            "He wrote \"Fine. APPROVE COMMIT",
            "```\nAPPROVE COMMIT\n```",
            "```text\nAPPROVE COMMIT",
            "Read this log.\nstep one\nAPPROVE COMMIT",
            "Read this.\nAPPROVE COMMIT\nWhat does it mean?",
            "<task-notification>\nAPPROVE COMMIT\n</task-notification>",
        ] {
            assert_eq!(Grant::given_by(prompt), None, "{prompt}");
        }
    }

    #[test]
    fn an_override_needs_a_reason_and_is_not_quoted() {
        assert_eq!(override_reason("ROLE: judge OVERRIDE MODEL GATE — down"), Some("down"));
        for dash in [" — ", " - ", " -- ", ": ", "—"] {
            let prompt = format!("ROLE: judge\n{OVERRIDE}{dash}the other is down");
            assert_eq!(override_reason(&prompt), Some("the other is down"));
        }
        for prompt in [
            "OVERRIDE MODEL GATE",
            "OVERRIDE MODEL GATE — ",
            "Do not OVERRIDE MODEL GATE — ever",
            "> OVERRIDE MODEL GATE — quoted",
            "add the line `OVERRIDE MODEL GATE — reason` to the prompt",
            "```\nOVERRIDE MODEL GATE — pasted\n```",
        ] {
            assert_eq!(override_reason(prompt), None, "{prompt}");
        }
    }
}
