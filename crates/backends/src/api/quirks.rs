//! What a server turns out to want otherwise than its API's usual form.

use super::provider::NEW_CAP_FIELD;
use crate::Failure;

/// Learnt from the server's own objections, and kept for all later calls.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Quirks {
    /// OpenAI's reasoning models want the cap under its newer name, while Ollama knows only the old.
    pub new_cap_field: bool,
    /// Mistral rejects the request for token counts, and sends them unasked.
    pub no_stream_options: bool,
    /// From gpt-5.4, only the Responses API takes tools together with reasoning.
    pub responses: bool,
    /// OpenRouter rejects any level, even `off`, for a model that cannot reason.
    pub no_level: bool,
    /// The Responses API may reject the request for sealed reasoning, for a model that has none.
    pub no_sealed_reasoning: bool,
}

impl Quirks {
    /// Adds the one that would avoid this failure, if any would. `may_switch` says that the Responses
    /// API could carry all of the request.
    pub fn learn_from(&mut self, failure: &Failure, may_switch: bool) {
        let says =
            |word| matches!(failure.status, Some(400 | 422)) && failure.message.contains(word);
        self.new_cap_field |= says("max_tokens") && says(NEW_CAP_FIELD) && says("support");
        self.no_stream_options |= says("stream_options");
        self.no_sealed_reasoning |=
            says("ncrypted") && says("support") || says("`include`") || says("'include'");
        self.responses |=
            may_switch && says("tools") && (says("reasoning_effort") || says("/responses"));
    }
}
