//! The engine. What comes next follows from the record alone, which is why a debate can resume.

mod assess;
mod check;
mod drive;
mod preflight;
mod prompt;
mod study;

pub(crate) use check::MOST_LOOKUPS;
pub(crate) use drive::{EventSink, Goal, Halt, Participants, drive};
pub(crate) use preflight::preflight;

use crate::record::{Event, Kind, Record, Slot, Stop, Turn};
use crate::setup::Setup;
use crate::style::Phase;
use crate::text::novelty::{NoveltyIndex, Spoken};
use crate::text::quotes::QuoteIndex;
use crate::text::reading::{Tool, content};
use crate::text::sources::SourceIndex;

pub(crate) struct Debate<'a> {
    pub setup: &'a Setup,
    pub record: Record,
    library: &'a SourceIndex,
    /// The research tools that the user has set up.
    outside: Vec<Tool>,
    /// Whether the user has set up a command for embeddings.
    pub embeds: bool,
    /// The speech of finished rounds.
    said: NoveltyIndex,
    /// The topic, the moderator's words and the speech of finished rounds.
    public: QuoteIndex,
    /// The invented quotations, by seat.
    invented: Vec<QuoteIndex>,
}

/// A call that is due.
#[derive(Debug, Clone, PartialEq)]
enum Step {
    Turn(Slot),
    Embed,
    Lookup { seat: usize, call: usize, tool: Tool, query: String },
}

impl<'a> Debate<'a> {
    pub fn new(
        setup: &'a Setup,
        library: &'a SourceIndex,
        outside: Vec<Tool>,
        record: Record,
    ) -> Self {
        let said =
            NoveltyIndex::about(&Vec::from_iter(setup.names().chain([&*setup.topic])).join(" "));
        let public = QuoteIndex::of(&setup.topic);
        let invented = setup.names().map(|_| QuoteIndex::default()).collect();
        Self { setup, record, library, outside, embeds: false, said, public, invented }
    }

    pub fn apply(&mut self, event: Event) {
        match &event {
            Event::Turn(turn) if turn.is_speech() => {
                turn.invented().for_each(|quote| self.invented[turn.slot.seat].add(&quote.text));
            }
            Event::Turn(turn) if turn.slot.kind == Kind::Steer => self.public.add(&turn.text),
            Event::Say { text } => self.public.add(text),
            Event::Round(round) => {
                let speech = self.record.since(round.round).iter().filter(|turn| turn.is_speech());
                speech.for_each(|turn| self.public.add(&turn.text));
                self.said.add(&self.spoken_in(round.round));
            }
            _ => {}
        }
        self.record.apply(event);
    }

    /// What was said from this round on in the speakers' own words.
    fn spoken_in(&self, round: usize) -> Vec<Spoken> {
        let speech = self.record.since(round).iter().filter(|turn| turn.is_speech());
        let mut meanings = self.record.meanings.iter().flatten().cloned();
        let spoken = |turn: &Turn| Spoken {
            seat: turn.slot.seat,
            text: content(&turn.text),
            meaning: meanings.next().unwrap_or_default(),
        };
        speech.map(spoken).collect()
    }

    fn seats(&self) -> std::ops::Range<usize> {
        0..self.setup.speakers.len()
    }

    fn phase(&self, slot: &Slot) -> Option<&'a Phase> {
        let in_round = matches!(slot.kind, Kind::Speech | Kind::Research);
        self.setup.style.phases.iter().find(|phase| in_round && phase.name == slot.phase)
    }

    /// Turns that are asked at once do not hear each other, even if a resume comes between them.
    fn hears(&self, slot: &Slot, turn: &Turn) -> bool {
        let is_beside = turn.slot.round == slot.round && turn.slot.phase == slot.phase;
        turn.is_speech() && !(is_beside && self.phase(slot).is_some_and(|phase| phase.together))
    }

    /// The calls that can be made now, those in flight included.
    fn due(&self, goal: Goal) -> Vec<Step> {
        let round_ended = self.record.rounds.len();
        let is_report_round = |every| round_ended > 0 && round_ended.is_multiple_of(every);
        match (goal, self.record.stop()) {
            (Goal::Finish, None) => {
                let is_between = self.record.since(self.record.round()).is_empty();
                let reports =
                    is_between && self.setup.style.report_every.is_some_and(is_report_round);
                let mut due = if reports { self.reports_due(Kind::Report) } else { Vec::new() };
                due.extend(self.steer_due().filter(|_| is_between));
                if due.is_empty() { self.due_in_round() } else { due }
            }
            (Goal::Finish, Some(Stop::ByHand)) | (Goal::Notify, _) => Vec::new(),
            (_, stop) => {
                let reports = stop.and(self.setup.style.report_every).is_some();
                let reports = if reports { self.reports_due(Kind::LastReport) } else { Vec::new() };
                if reports.is_empty() { self.conclusion_due() } else { reports }
            }
        }
    }

    fn due_in_round(&self) -> Vec<Step> {
        let mut due = self.setup.style.phases.iter().map(|phase| self.due_in_phase(phase));
        let embed = (self.embeds && self.record.meanings.is_none()).then_some(Step::Embed);
        due.find(|steps| !steps.is_empty()).unwrap_or_else(|| Vec::from_iter(embed))
    }

    fn due_in_phase(&self, phase: &Phase) -> Vec<Step> {
        let (round, mut due) = (self.record.round(), Vec::new());
        let kind = if phase.private { Kind::Research } else { Kind::Speech };
        for seat in phase.seats(round, self.seats().len()) {
            let slot = Slot { round, phase: phase.name.clone(), kind, seat };
            match self.record.since(round).iter().find(|turn| turn.slot == slot) {
                None => due.push(Step::Turn(slot)),
                Some(turn) => {
                    let found = &self.record.findings;
                    let is_open = |call| found.iter().all(|it| (it.seat, it.call) != (seat, call));
                    let open = turn.lookups.iter().cloned().enumerate().filter(|it| is_open(it.0));
                    due.extend(open.map(|(call, (tool, query))| Step::Lookup {
                        seat,
                        call,
                        tool,
                        query,
                    }));
                }
            }
            if !phase.together && !due.is_empty() {
                break;
            }
        }
        due
    }

    fn reports_due(&self, kind: Kind) -> Vec<Step> {
        let serves = |made: Kind| made == kind || made == Kind::LastReport;
        let made = self.record.after_speech();
        let lacks =
            |seat: &usize| !made.iter().any(|it| it.slot.seat == *seat && serves(it.slot.kind));
        let phase = if kind == Kind::Report { "report" } else { "last report" };
        self.seats().filter(lacks).filter_map(|seat| self.closing(phase, kind, seat)).collect()
    }

    fn steer_due(&self) -> Option<Step> {
        let seat = self.setup.moderators_seat().filter(|_| self.record.steer().is_none())?;
        self.closing("steer", Kind::Steer, seat)
    }

    fn conclusion_due(&self) -> Vec<Step> {
        let seat = self.setup.moderators_seat().unwrap_or(0);
        let step = self.closing("conclusion", Kind::Conclusion, seat);
        Vec::from_iter(step.filter(|_| self.record.conclusion().is_none()))
    }

    /// A turn that looks back on what was said, if anything was.
    fn closing(&self, phase: &str, kind: Kind, seat: usize) -> Option<Step> {
        let round = self.record.speech().next_back().and(self.record.turns.last())?.slot.round;
        Some(Step::Turn(Slot { round, phase: phase.to_owned(), kind, seat }))
    }

    /// The event that ends the round, once all its turns are in.
    fn round_end(&self) -> Option<Event> {
        let has_begun = !self.record.since(self.record.round()).is_empty();
        (has_begun && self.due_in_round().is_empty()).then(|| Event::Round(self.assess()))
    }
}
