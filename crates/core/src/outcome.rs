//! How a call ended.

use std::fmt;

use serde::{Deserialize, Serialize};

/// How a call ended.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    /// The model finished its reply.
    #[default]
    Answered,
    /// A token cap cut the reply short.
    Truncated,
    /// The provider withheld the reply.
    Filtered,
    /// The model stopped normally and said nothing.
    Empty,
    /// No reply came in time.
    Timeout,
    /// The call failed.
    Error,
}

impl Outcome {
    /// Whether the model had its say. Asking again would then be a second draw, not a retry.
    pub fn is_final(self) -> bool {
        !matches!(self, Self::Timeout | Self::Error)
    }

    /// What a stop reason means, in any vendor's spelling. `None` for a word that is not known.
    pub fn of_stop_reason(reason: &str) -> Option<Self> {
        // Python's enums are logged as `FinishReason.MAX_TOKENS`.
        let word = reason.trim().rsplit('.').next().unwrap_or_default();
        Some(match &*word.replace(['_', '-', ' '], "").to_ascii_lowercase() {
            "stop" | "eos" | "eostoken" | "endturn" | "stopsequence" | "complete" | "completed"
            | "toolcall" | "toolcalls" | "tooluse" | "functioncall" => Self::Answered,
            "length"
            | "maxtokens"
            | "maxoutputtokens"
            | "maxlength"
            | "modellength"
            | "modelcontextwindowexceeded"
            | "incomplete"
            | "truncated"
            | "repetition" => Self::Truncated,
            "contentfilter"
            | "contentfiltered"
            | "filtered"
            | "refusal"
            | "safety"
            | "recitation"
            | "blocklist"
            | "prohibitedcontent"
            | "spii"
            | "guardrailintervened" => Self::Filtered,
            "timeout" | "servertimeout" => Self::Timeout,
            "error"
            | "failed"
            | "abort"
            | "aborted"
            | "cancelled"
            | "canceled"
            | "other"
            | "malformedresponse"
            | "malformedfunctioncall"
            | "insufficientsystemresource" => Self::Error,
            _ => return None,
        })
    }

    /// The name used in reports and in the store.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Answered => "answered",
            Self::Truncated => "truncated",
            Self::Filtered => "filtered",
            Self::Empty => "empty",
            Self::Timeout => "timeout",
            Self::Error => "error",
        }
    }
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.as_str())
    }
}
