//! Evidence from a few calls, made before any task is sent.

use futures_util::future::try_join_all;
use pi_eval_config::Label;
use pi_eval_core::evidence::{Attestation, Check, Evidence};
use pi_eval_core::{Error, Image, Outcome, Reply, Thinking, Tool};

use crate::observed::{NO_REASONING, NO_THINKING_REMEDY, REASONS};
use crate::{Caller, Failure, FailureKind, Observed, Request};

const EASY_PROMPT: &str = "Reply with the word OK.";

/// Hard enough that a model which decides for itself when to reason will do so.
const HARD_PROMPTS: [&str; 5] = [
    "How many ordered pairs of positive integers (x, y) satisfy 1/x + 1/y = 1/360 with x odd? Give only the count.",
    "Five different digits form a number divisible by 37 whose reversal is divisible by 41. Give only the smallest such number.",
    "How many ways can a 3 by 8 board be tiled with dominoes so that no vertical line splits it into two tiled boards? Give only the count.",
    "A fair die is rolled until the total exceeds 12. Give only the probability, as a reduced fraction, that it ends on exactly 14.",
    "Give only the last three digits of the sum of k to the power k, for k from 1 to 17.",
];

/// Room for a short thought and its closing tag.
const CAP_FOR_AN_EASY_PROMPT: u32 = 1024;
/// So many tokens that show no text were spent on reasoning.
const HIDDEN_TOKENS: u32 = 256;

/// A blue square, 256 pixels wide, which takes 64 tokens or more in most models.
const PICTURE: &[u8] = include_bytes!("probe.png");
/// A server that drops a picture may leave a marker of a few tokens in its place.
const FEWEST_TOKENS_OF_A_PICTURE: u64 = 16;

/// How to probe a back end whose replies carry evidence.
#[derive(Debug, Clone, Copy, Default)]
pub struct Probe {
    /// An output cap that keeps probes cheap.
    pub cap: Option<u32>,
    /// Whether the back end acts on [`Request::nonsense_level`].
    pub sends_level: bool,
    /// Whether the level is known to be read, or known not to be, without a negative control.
    pub level_is_read: Option<bool>,
    /// The budget of thinking tokens that is sent in place of a level.
    pub budget: Option<u32>,
    /// Whether token counts must show that pictures arrive, if the run has any.
    pub tries_a_picture: bool,
}

impl Probe {
    /// Sends the probes and weighs what comes back. A contradiction in any reply refuses at once.
    pub async fn attest(mut self, caller: &Caller) -> Result<Attestation, Error> {
        let label = caller.label();
        let mut attestation = Attestation::default();
        // A budget with no level to its name still claims that the model thinks.
        let claim = label.thinking.or(self.budget.map(|_| Thinking::High));
        let prompt = if claim.is_some() { HARD_PROMPTS[0] } else { EASY_PROMPT };
        let (mut request, mut first) = self.first(caller, prompt).await?;
        let mut seen = Observed::default();
        seen.see(&first);
        // A cut reply may end before the tag that closes a thought, or be only an error.
        let is_open = claim.is_some() && seen.reasoned == 0 && !first.text.is_empty();
        if first.outcome == Outcome::Truncated
            && self.cap.is_some()
            && (is_open || first.model.is_none())
        {
            let cap = self.cap.max(Some(CAP_FOR_AN_EASY_PROMPT)).filter(|_| is_open);
            request = Request { probe_cap: cap, ..caller.probe_request(EASY_PROMPT) };
            first = caller.probe(&request).await?;
            seen.see(&first);
        }

        let mut level_is_read = None;
        if let Some(level) = claim {
            level_is_read = self.level_is_read(caller).await?;
            if level != Thinking::Off && seen.reasoned == 0 {
                let more = HARD_PROMPTS[1..].iter().map(|prompt| self.request(caller, prompt));
                let more: Vec<_> = more.collect();
                let replies =
                    try_join_all(more.iter().map(|request| caller.probe(request))).await?;
                replies.iter().for_each(|reply| seen.see(reply));
            }
            let mut check = weigh_thinking(level, level_is_read, &seen);
            if let Some(budget) = self.budget {
                let named = label.thinking.map(|level| format!("{level}, ")).unwrap_or_default();
                check.asked = format!("{named}a budget of {budget} tokens");
            }
            attestation.checks.push(check);
        }
        if let Some(state) = self.thinking_in_practice(level_is_read, &seen) {
            if self.budget.is_some() {
                attestation.effective.insert("thinking_budget".to_owned(), state.as_str().into());
            }
            attestation.effective.insert("thinking".to_owned(), state.into());
        }
        if let Some(served) = seen.models.first() {
            attestation.effective.insert("model".to_owned(), served.as_str().into());
        }
        attestation.checks.splice(0..0, seen.model_check(label));
        if self.tries_a_picture && caller.request_with_images()?.is_some() {
            attestation.checks.push(try_a_picture(caller, &request, &first).await?);
        }
        if !caller.tools().is_empty() {
            let with_tools = Request { tools: caller.tools().to_vec(), ..request };
            let second = caller.probe(&with_tools).await?;
            attestation.checks.push(weigh_tools(caller.tools(), &first, &second));
        }
        Ok(attestation)
    }

    /// The first probe. A server may object to its cap alone, which is then left off all probes.
    async fn first(&mut self, caller: &Caller, prompt: &str) -> Result<(Request, Reply), Error> {
        let request = self.request(caller, prompt);
        let cap = request.cap(caller.output_cap());
        let mut reply = match caller.control(&request).await? {
            Ok(reply) => reply,
            Err(failure) if cap != caller.output_cap() && objects_to_the_cap(&failure) => {
                self.cap = None;
                return Box::pin(self.first(caller, prompt)).await;
            }
            Err(failure) => return Err(caller.give_up(&failure)),
        };
        let shows_nothing = reply.outcome == Outcome::Truncated && reply.text.is_empty();
        if shows_nothing && reply.usage.is_none() && cap >= Some(HIDDEN_TOKENS) {
            reply.reasoned = Some(true);
        }
        caller.check(&reply)?;
        Ok((request, reply))
    }

    /// What sets this side's thinking apart from another's, where that is not the level's name.
    fn thinking_in_practice(&self, level_is_read: Option<bool>, seen: &Observed) -> Option<String> {
        match (seen.levels.first(), level_is_read) {
            (Some(reported), _) => Some(reported.to_string()),
            (None, Some(true)) => self.budget.map(|budget| format!("a budget of {budget} tokens")),
            (None, _) if seen.reasoned > 0 => Some(REASONS.to_owned()),
            (None, _) => Some(NO_REASONING.to_owned()),
        }
    }

    fn request(&self, caller: &Caller, prompt: &str) -> Request {
        Request { probe_cap: self.cap, ..caller.probe_request(prompt) }
    }

    /// The negative control: a server that takes a nonsense level does not read the field.
    async fn level_is_read(&self, caller: &Caller) -> Result<Option<bool>, Error> {
        if self.level_is_read.is_some() || !self.sends_level {
            return Ok(self.level_is_read);
        }
        let request = Request { nonsense_level: true, ..self.request(caller, EASY_PROMPT) };
        Ok(match caller.control(&request).await? {
            Ok(_) => Some(false),
            // A failure after the model began says nothing of the request's fields.
            Err(failure) if failure.kind == FailureKind::Rejected && failure.usage.is_none() => {
                Some(true)
            }
            Err(_) => None,
        })
    }
}

fn objects_to_the_cap(failure: &Failure) -> bool {
    let says = |word| failure.message.to_lowercase().contains(word);
    // A gateway may pass on no more than that its host refused.
    failure.kind == FailureKind::Rejected && (says("token") || says("provider returned error"))
}

fn weigh_thinking(level: Thinking, level_is_read: Option<bool>, seen: &Observed) -> Check {
    let passed = |evidence, found: &str| Check::passed("thinking", level, evidence, found);
    let probes = seen.reasoned + seen.unreasoned;
    let silent = format!("no reasoning on {probes} hard probes");
    match (level, level_is_read) {
        (Thinking::Off, _) if probes > 0 => {
            passed(Evidence::Observed, "no reasoning on a hard probe")
        }
        (_, Some(false)) if seen.reasoned > 0 => passed(
            Evidence::Observed,
            "the model reasons, but the server does not tell one level from another",
        ),
        _ if seen.reasoned > 0 => passed(Evidence::Observed, "reasoning on a hard probe"),
        (_, Some(false)) if probes > 0 => {
            let found = format!("{silent}, and the server ignores the level");
            Check::mismatch("thinking", level, found, NO_THINKING_REMEDY)
        }
        (Thinking::Medium | Thinking::High | Thinking::Xhigh | Thinking::Max, _) if probes > 0 => {
            Check::unverified("thinking", level, silent)
        }
        (_, Some(true)) => passed(Evidence::Accepted, "the server takes it and rejects nonsense"),
        _ if seen.levels.contains(&level) => passed(Evidence::Resolved, "the replies report it"),
        _ => Check::unverified(
            "thinking",
            level,
            "the replies do not show whether the model reasoned, and nothing shows that the level is read",
        ),
    }
}

/// A picture that reaches the model takes up input tokens.
async fn try_a_picture(caller: &Caller, plain: &Request, without: &Reply) -> Result<Check, Error> {
    let (asked, remedy) =
        ("sent with the tasks", "use a vision model, on a server that has loaded its vision part");
    let images = Vec::from_iter(Image::new(PICTURE.to_vec()));
    let with = match caller.control(&Request { images, ..plain.clone() }).await? {
        Ok(reply) => reply,
        Err(failure) if failure.kind == FailureKind::Rejected => {
            let found = crate::failure::excerpt(&failure.message);
            return Ok(Check::mismatch("images", asked, found, remedy));
        }
        Err(failure) => return Err(caller.give_up(&failure)),
    };
    caller.check(&with)?;
    let input = |reply: &Reply| reply.usage.map(|usage| usage.total_input());
    Ok(match input(&with).zip(input(without)).map(|(with, without)| with.saturating_sub(without)) {
        Some(added @ FEWEST_TOKENS_OF_A_PICTURE..) => {
            let found = format!("a test picture adds {added} input tokens");
            Check::passed("images", asked, Evidence::Observed, found)
        }
        Some(added) => {
            let found = format!("the server drops them: a test picture adds {added} input tokens");
            Check::mismatch("images", asked, found, remedy)
        }
        None => Check::unverified("images", asked, "the server reports no token counts"),
    })
}

/// Definitions that reach the model take up input tokens.
fn weigh_tools(tools: &[Tool], without: &Reply, with: &Reply) -> Check {
    let asked = Label::list(&Vec::from_iter(tools.iter().map(|tool| tool.name.clone())));
    let called = with.tool_calls.as_ref().is_some_and(|calls| !calls.is_empty());
    let input = |reply: &Reply| reply.usage.map(|usage| usage.total_input());
    match input(without).zip(input(with)) {
        _ if called => Check::passed("tools", asked, Evidence::Observed, "the model called one"),
        Some((without, with)) if with > without => {
            let found = format!("they add {} input tokens", with - without);
            Check::passed("tools", asked, Evidence::Observed, found)
        }
        Some(_) => Check::mismatch(
            "tools",
            asked,
            "the server drops them: the prompt has as many tokens with them as without",
            "use a model and chat template that support tools",
        ),
        None => Check::unverified("tools", asked, "the server reports no token counts"),
    }
}
