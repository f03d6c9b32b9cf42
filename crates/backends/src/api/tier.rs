//! Service tiers, under one name each whatever the vendor calls them.

use super::provider::Provider;
use super::settings::Api;
use crate::api::provider::Dialect;

/// The usual one.
pub const STANDARD: &str = "standard";
/// Leaves the choice to the vendor.
pub const AUTO: &str = "auto";
/// That of a vendor's batch service.
pub const BATCH: &str = "batch";
/// Follows the tier of a reply that was billed for staying in one region.
pub const REGIONAL: &str = "+regional";

pub(super) const ANTHROPIC: [&str; 4] = [STANDARD, "priority", "fast", AUTO];

/// The tier to ask for. At a vendor, unset means the standard one, not the account's default.
pub(super) fn asked(settings: &Api, provider: &Provider) -> Option<String> {
    match &settings.service_tier {
        Some(written) => Some(plain(settings.dialect, written)),
        None => provider.is_first_party(settings.dialect).then(|| STANDARD.to_owned()),
    }
}

/// The tier that a reply names, unless the name says nothing.
pub(super) fn served(dialect: Dialect, word: &str) -> Option<String> {
    Some(plain(dialect, word)).filter(|tier| tier != AUTO && !tier.ends_with("unspecified"))
}

/// The tier as both OpenAI APIs spell it.
pub(super) fn for_openai(tier: &str) -> &str {
    if tier == STANDARD { "default" } else { tier }
}

fn plain(dialect: Dialect, word: &str) -> String {
    let word = word.trim().to_ascii_lowercase();
    match word.trim_start_matches("on_demand_") {
        "default" | "standard_only" | "on_demand" => STANDARD,
        "fast" if dialect != Dialect::Anthropic => "priority",
        other => other,
    }
    .to_owned()
}
