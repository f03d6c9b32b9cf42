//! Weighs what a runtime says it will use, and what its replies show, against the label.

use pi_eval_config::Label;
use pi_eval_core::evidence::{Attestation, Check, Evidence};
use pi_eval_core::{Error, Refusal, Thinking};
use serde_json::Value;

use super::Launcher;
use crate::observed::{NO_REASONING, REASONS};
use crate::{Caller, FailureKind, Probe, Request};

/// What a runtime says of its settings. `None` means that it does not say.
#[derive(Debug, Clone, Default)]
pub(crate) struct Stated {
    /// The model that it asks for.
    pub model: Option<String>,
    /// The thinking level that it asks for, in its own word.
    pub thinking: Option<String>,
    /// The tools that it offers the model.
    pub tools: Option<Vec<String>>,
    /// The parts of its request that set the thinking, which two levels may share.
    pub thinking_on_the_wire: Option<String>,
    /// The paths or names of the plugins that it loaded.
    pub plugins: Option<Vec<String>>,
    /// What it found wrong, after the plugin's path or name.
    pub plugin_errors: Vec<(String, String)>,
    /// Its own settings, as they are in force.
    pub settings: Option<Value>,
    /// What it found wrong with those.
    pub settings_error: Option<String>,
}

impl Stated {
    /// The first way in which this is not what the label says, or not the launcher's tools.
    pub fn contradiction(&self, label: &Label, launcher: &Launcher) -> Option<Check> {
        let model = label.model.as_ref().zip(self.model.as_ref());
        if let Some((asked, used)) = model.filter(|(_, used)| !label.admits_model(used)) {
            let found = format!("the runtime takes it to mean {used}");
            return Some(Check::mismatch("model", asked, found, "give the model's exact name"));
        }
        let level = label.thinking.zip(self.thinking.as_ref());
        if let Some((asked, used)) = level.filter(|(asked, used)| asked.as_str() != *used) {
            let found = format!("the runtime runs this model at {used}");
            let remedy = "set `thinking` to a level that this model has, or remove it";
            return Some(Check::mismatch("thinking", asked, found, remedy));
        }
        let (asked, mut offered) = (&launcher.tools[..], self.tools.clone()?);
        offered.retain(|tool| asked.contains(tool) || !launcher.kit.brings_tools());
        offered.sort();
        (offered != asked).then(|| {
            let found = format!("the runtime offers {}", Label::list(&offered));
            let remedy = "list in `tools` exactly the tools to offer, as the runtime spells them";
            Check::mismatch("tools", Label::list(asked), found, remedy)
        })
    }

    fn tools_check(&self, label: &Label) -> Option<Check> {
        let asked = Label::list(label.tools.as_ref()?);
        Some(match self.tools {
            Some(_) => Check::passed("tools", asked, Evidence::Resolved, "the runtime lists these"),
            None => Check::unverified("tools", asked, "the runtime does not list its tools"),
        })
    }
}

/// The mismatch, if `level` is not one of the `levels` that `holder` has.
pub(super) fn level_among(level: Thinking, holder: &str, levels: &[Thinking]) -> Option<Check> {
    (!levels.contains(&level)).then(|| {
        let found = format!("it never reaches the model: {holder} has no such level");
        let names = Vec::from_iter(levels.iter().map(|level| level.as_str())).join(", ");
        Check::mismatch("thinking", level, found, format!("use one of: {names}"))
    })
}

/// Probes the runtime. `stated` gives what it said on its latest turn.
pub(super) async fn gather(
    caller: &Caller,
    sends_any_level: bool,
    launcher: &Launcher,
    stated: impl Fn() -> Stated,
) -> Result<Attestation, Error> {
    let label = caller.label();
    let level_is_read = match label.thinking {
        Some(_) if sends_any_level => rejects_nonsense(caller).await?,
        _ => None,
    };
    let probed = Probe { level_is_read, ..Probe::default() }.attest(caller).await;
    let stated = stated();
    if let Some(mismatch) = stated.contradiction(label, launcher) {
        return Err(Refusal::of(caller.name(), mismatch).into());
    }
    let mut attestation = probed?;
    let unobserved = |check: &&mut Check| check.setting == "model" && check.remedy.is_some();
    if let Some(check) = attestation.checks.iter_mut().find(unobserved)
        && let Some(model) = &stated.model
    {
        *check = Check::passed("model", &check.asked, Evidence::Resolved, model);
    }
    attestation.checks.extend(stated.tools_check(label));

    let in_practice = match (level_is_read, caller.has_reasoned()) {
        (Some(false), false) => Some(NO_REASONING.to_owned()),
        (Some(false), _) => Some(REASONS.to_owned()),
        _ => stated.thinking_on_the_wire.or(stated.thinking),
    };
    attestation.effective.extend(in_practice.map(|state| ("thinking".to_owned(), state.into())));
    Ok(attestation)
}

/// The negative control: a server that takes a nonsense level does not read the field.
async fn rejects_nonsense(caller: &Caller) -> Result<Option<bool>, Error> {
    let request = Request { nonsense_level: true, ..caller.probe_request("Reply with OK.") };
    Ok(match caller.control(&request).await? {
        Ok(_) => Some(false),
        Err(failure) => (failure.kind == FailureKind::Rejected).then_some(true),
    })
}
