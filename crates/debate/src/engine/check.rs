//! Turns a reply into a checked turn.

use pi_eval_core::Reply;
use pi_eval_core::text::shorten;

use super::Debate;
use crate::record::{Kind, Slot, Turn};
use crate::style::Closing;
use crate::text::quotes::{Found, Quote, QuoteIndex, QuoteQuery, quotations};
use crate::text::reading::{Label, Reading, Stance, Stated, Tool, content, says_something};

pub(crate) const MOST_LOOKUPS: usize = 3;
const LONGEST_QUERY: usize = 500;

impl Debate<'_> {
    pub(super) fn turn(&self, slot: Slot, text: &str, reply: &Reply, prompt_chars: usize) -> Turn {
        let reading = Reading::of(text);
        let (is_speech, is_research) = (slot.kind == Kind::Speech, slot.kind == Kind::Research);
        let stated = if is_speech { reading.stated() } else { Stated::default() };
        let quotes = if is_research { Vec::new() } else { self.quotes(&slot, text) };
        let claims_a_source = |quote: &Quote| matches!(quote.found, Found::Source | Found::Nowhere);
        Turn {
            speaker: self.setup.name(slot.seat).to_owned(),
            text: text.to_owned(),
            lacks: self.lacks(&slot, &reading, &stated),
            unquoted: is_speech && !self.library.is_empty() && !quotes.iter().any(claims_a_source),
            novelty: is_speech.then(|| self.said.novelty(&content(text))),
            lookups: if is_research { self.lookups(slot.seat, reading) } else { Vec::new() },
            usage: reply.usage,
            cost_usd: reply.cost_usd,
            slot,
            stated,
            quotes,
            prompt_chars,
        }
    }

    fn lacks(&self, slot: &Slot, reading: &Reading, stated: &Stated) -> Vec<String> {
        let absent = |label, name| reading.under(label).next().is_none().then_some(name);
        let lack = |closing: &Closing| match closing {
            Closing::Stance => match (stated.stance, &stated.reason) {
                (None, _) => Some("agreement or disagreement"),
                (Some(Stance::Disagree), None) => Some("reason to disagree"),
                _ => None,
            },
            Closing::Settled => None,
            Closing::Confidence => stated.confidence.is_none().then_some("confidence"),
            Closing::Open => absent(Label::Open, "open issue"),
            Closing::Concede => stated.concedes.is_none().then_some("concession"),
            Closing::Change => absent(Label::Change, "condition for a change of mind"),
        };
        let of_phase = self.phase(slot).into_iter().flat_map(|phase| &phase.ends_with).map(lack);
        let of_report = [
            absent(Label::Agreed, "AGREED line"),
            absent(Label::Unresolved, "UNRESOLVED line"),
            absent(Label::GaveWay, "GAVE WAY line"),
        ];
        let of_report = of_report.into_iter().filter(|_| slot.kind == Kind::LastReport);
        of_phase.chain(of_report).flatten().map(str::to_owned).collect()
    }

    /// The tools that this speaker's research can use.
    pub(super) fn tools(&self, seat: usize) -> impl Iterator<Item = Tool> {
        let all = [Tool::Sources, Tool::Search, Tool::Colleague, Tool::Memory];
        all.into_iter().filter(move |tool| match tool {
            Tool::Sources => !self.library.is_empty(),
            Tool::Colleague => !self.setup.colleagues.is_empty(),
            Tool::Search => self.outside.contains(tool),
            Tool::Memory => {
                self.outside.contains(tool) && self.setup.speakers[seat].persona.is_some()
            }
        })
    }

    fn lookups(&self, seat: usize, reading: Reading) -> Vec<(Tool, String)> {
        let lookup = |(label, query): (Label, String)| match label {
            Label::Research(tool)
                if says_something(&query) && self.tools(seat).any(|t| t == tool) =>
            {
                Some((tool, shorten(&query, LONGEST_QUERY)))
            }
            _ => None,
        };
        reading.fields.into_iter().filter_map(lookup).take(MOST_LOOKUPS).collect()
    }

    fn quotes(&self, slot: &Slot, text: &str) -> Vec<Quote> {
        let (mut searched, mut this_round) = (QuoteIndex::default(), QuoteIndex::default());
        let own = self.record.findings.iter().filter(|finding| finding.seat == slot.seat);
        own.filter(|finding| finding.tool == Tool::Search).for_each(|it| searched.add(&it.text));
        let heard = self.record.since(self.record.round()).iter().filter(|it| self.hears(slot, it));
        heard.for_each(|turn| this_round.add(&turn.text));
        let check = |text: String| {
            let sought = QuoteQuery::new(&text);
            let source = self.library.source_of(&sought).map(str::to_owned);
            let found = match source {
                Some(_) => Found::Source,
                None if searched.holds(&sought) => Found::Search,
                // With no source, there is nothing that a quotation must be in.
                None if self.library.is_empty() => return None,
                // Saying it again does not make it a quotation of the debate.
                None if self.invented[slot.seat].holds(&sought) => Found::Nowhere,
                None if self.public.holds(&sought) || this_round.holds(&sought) => Found::Debate,
                None => Found::Nowhere,
            };
            Some(Quote { text, found, source })
        };
        quotations(text).into_iter().filter_map(check).collect()
    }
}
