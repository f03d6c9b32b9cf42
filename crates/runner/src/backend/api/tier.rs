//! Service tiers, under one name each whatever the vendor calls them.

use super::provider::Provider;
use crate::config::{BackendKind, Settings};

pub(crate) const STANDARD: &str = "standard";
/// Leaves the choice to the vendor.
pub(crate) const AUTO: &str = "auto";
pub(crate) const BATCH: &str = "batch";
/// Follows the tier of a reply that was billed for staying in one region.
pub(crate) const REGIONAL: &str = "+regional";

pub(super) const ANTHROPIC: [&str; 4] = [STANDARD, "priority", "fast", AUTO];

/// The tier to ask for. At a vendor, unset means the standard one, not the account's default.
pub(super) fn asked(settings: &Settings, provider: &Provider) -> Option<String> {
    match &settings.service_tier {
        Some(written) => Some(plain(settings.backend, written)),
        None => provider.is_first_party(settings.backend).then(|| STANDARD.to_owned()),
    }
}

/// The tier that a reply names, unless the name says nothing.
pub(super) fn served(backend: BackendKind, word: &str) -> Option<String> {
    Some(plain(backend, word)).filter(|tier| tier != AUTO && !tier.ends_with("unspecified"))
}

/// The tier as both OpenAI APIs spell it.
pub(super) fn for_openai(tier: &str) -> &str {
    if tier == STANDARD { "default" } else { tier }
}

fn plain(backend: BackendKind, word: &str) -> String {
    let word = word.trim().to_ascii_lowercase();
    match word.trim_start_matches("on_demand_") {
        "default" | "standard_only" | "on_demand" => STANDARD,
        "fast" if backend != BackendKind::Anthropic => "priority",
        other => other,
    }
    .to_owned()
}
