//! What a speaker is shown. Private findings enter in one place, `notes`, and only for their owner.

use pi_eval_core::text::shorten;

use super::Debate;
use super::check::MOST_LOOKUPS;
use crate::language::Language;
use crate::persona::{Trait, fittest};
use crate::record::{Kind, Slot, Turn};
use crate::style::{Closing, Phase, for_seat};
use crate::text::circling::Repetition;
use crate::text::reading::Tool;

/// A speaker sees the last round's worth of turns, and at least this many.
const FEWEST_TURNS: usize = 4;
/// Points from before those turns: how many, and from how many turns.
const POINTS: usize = 4;
const TURNS_FOR_POINTS: usize = 40;
const POINT_CHARS: usize = 160;
/// The user's last few remarks stay in view, and all from the last two rounds up to a limit.
const STANDING_REMARKS: usize = 3;
const MOST_REMARKS: usize = 20;
const STEER_CHARS: usize = 4_000;

const REPORT: &str =
    "Write a short report on these rounds alone: what was learnt, and what is open.";
const LAST_REPORT: &str = "Write your last report, on these rounds alone. End with:\n\
    AGREED: <what was agreed>\nUNRESOLVED: <what stayed unresolved>\nGAVE WAY: <where you gave way>";
const STEER: &str = "You take no side. In under 100 words, direct the next round: name the point that \
    most needs an answer, who has dodged it, and what is settled and should be left.";
const NOTHING_NEW: &str = "The last round repeated earlier ones, so give them a new angle.";
const CONCLUSION: &str = "Write a fair conclusion, and name no winner. End with:\n\
    AGREED: <what all accept>\nUNRESOLVED: <the real disagreement>\nOPEN: <an open question>";
const ANSWER: &str =
    "The debate is over. Give only the final answer to this, in the form it asks for:";

impl Debate<'_> {
    pub(super) fn prompt(&self, slot: &Slot) -> String {
        let mut parts = vec![self.opening(slot)];
        match (self.phase(slot), slot.kind) {
            (Some(phase), _) => parts.extend(self.in_round(slot, phase)),
            (None, Kind::Conclusion) => parts.extend(self.looking_back(self.ask_to_conclude())),
            (None, Kind::Steer) => parts.extend(self.looking_back(self.ask_to_steer())),
            (None, kind) => {
                let first = self.setup.style.first_reported(slot.round);
                let turns = self.record.since(first).iter().filter(|turn| turn.is_speech());
                parts.push(self.show(&Vec::from_iter(turns), 2 * self.setup.style.context_chars));
                parts.push(if kind == Kind::Report { REPORT } else { LAST_REPORT }.to_owned());
            }
        }
        if slot.kind != Kind::Research {
            // It stands before the instruction, which ends with the lines to close on.
            parts.insert(parts.len() - 1, self.language());
        }
        parts.retain(|part| !part.is_empty());
        parts.join("\n\n")
    }

    fn opening(&self, Slot { round, phase, seat, .. }: &Slot) -> String {
        let others = self.seats().filter(|other| other != seat);
        let others =
            Vec::from_iter(others.map(|other| &*self.setup.speakers[other].name)).join(", ");
        let (name, limit) = (self.setup.name(*seat), self.record.limit);
        let part = if self.seats().contains(seat) { "debating with" } else { "moderating" };
        let place = format!("Round {round} of {limit}, turn: {phase}.");
        format!("You are {name}, {part} {others}. {place}\nTopic: {}", self.setup.topic)
    }

    /// A task says for itself how it is to be answered.
    fn language(&self) -> String {
        let name = self.setup.language.as_ref().map_or("the topic's language", Language::name);
        let line = format!("Write in {name}. Leave quotations and labels in capitals as they are.");
        if self.setup.is_task { String::new() } else { line }
    }

    fn in_round(&self, slot: &Slot, phase: &Phase) -> [String; 8] {
        let style = &self.setup.style;
        let speaks = style.phases.iter().filter(|phase| !phase.private);
        let a_round: usize =
            speaks.map(|phase| phase.seats(slot.round, self.seats().len()).count()).sum();
        let mut earlier = self.record.speech().rev().filter(|turn| self.hears(slot, turn));
        let mut recent = Vec::from_iter(earlier.by_ref().take(a_round.max(FEWEST_TURNS)));
        recent.reverse();
        let persona =
            self.setup.speakers[slot.seat].persona.as_ref().map(|persona| persona.brief());
        let role = for_seat(&style.roles, slot.seat).cloned();
        [
            Vec::from_iter(role.into_iter().chain(persona)).join("\n"),
            self.passages(&recent),
            self.notes(slot.seat),
            points(earlier),
            self.show(&recent, style.context_chars),
            self.steer(),
            self.remarks(),
            self.instruction(slot, phase),
        ]
    }

    fn looking_back(&self, ask: String) -> [String; 4] {
        let mut earlier =
            self.record.turns.iter().rev().filter(|it| it.is_speech() || it.is_report());
        let mut recent = Vec::from_iter(earlier.by_ref().take(FEWEST_TURNS * self.seats().len()));
        recent.reverse();
        [points(earlier), self.show(&recent, self.setup.style.context_chars), self.remarks(), ask]
    }

    fn ask_to_conclude(&self) -> String {
        match (self.setup.is_task, &self.setup.moderator) {
            (true, _) => format!("{ANSWER}\n{}", self.setup.topic),
            (false, Some(_)) => CONCLUSION.to_owned(),
            (false, None) => format!("Leave your side. {CONCLUSION}"),
        }
    }

    fn ask_to_steer(&self) -> String {
        match self.record.rounds.last().map(|round| round.repetition) {
            Some(Repetition::Plain) => format!("{NOTHING_NEW} {STEER}"),
            _ => STEER.to_owned(),
        }
    }

    fn passages(&self, recent: &[&Turn]) -> String {
        if self.library.is_empty() {
            return String::new();
        }
        let query = format!("{} {}", self.setup.topic, recent.last().map_or("", |turn| &turn.text));
        let (style, part) = (&self.setup.style, self.part_to_read());
        let Some(all) = self.setup.passages.filter(|_| !part.is_empty() && !self.sources_fit())
        else {
            return section("Sources:", &self.library.extract(&query, style.source_room()));
        };
        let (first, last) = (part.start + 1, part.end);
        let heading =
            format!("Sources, the part to take up now (passages {first} to {last} of {all}):");
        let own = section(&heading, &self.library.text_of(part.clone()));
        match self.library.search(&query, part, style.related_room()) {
            related if related.is_empty() => own,
            related => format!("{own}\n{}", section("From elsewhere in them:", &related)),
        }
    }

    fn notes(&self, seat: usize) -> String {
        let mut own = Vec::from_iter(self.record.findings.iter().filter(|it| it.seat == seat));
        own.sort_by_key(|finding| finding.call);
        let notes = own.iter().map(|finding| {
            let text = if finding.text.is_empty() { "(nothing)" } else { &finding.text };
            section(&format!("Your private notes on {}:", finding.query), text)
        });
        Vec::from_iter(notes).join("\n")
    }

    fn steer(&self) -> String {
        let shown = |turn: &Turn| {
            let heading = format!("The moderator, {}, asks of this round:", turn.speaker);
            section(&heading, &shorten(&turn.text, STEER_CHARS)) + &flag(turn)
        };
        self.record.steer().map(shown).unwrap_or_default()
    }

    fn remarks(&self) -> String {
        let latest = self.record.remarks.iter().rev().take(MOST_REMARKS).enumerate();
        let shown = latest.filter(|(age, (round, _))| {
            *age < STANDING_REMARKS || round + 1 >= self.record.round()
        });
        let lines =
            shown.rev().map(|(_, (round, text))| format!("Moderator, round {round}: {text}"));
        Vec::from_iter(lines).join("\n")
    }

    fn instruction(&self, slot: &Slot, phase: &Phase) -> String {
        let mut lines = vec![phase.instruction.trim().to_owned()];
        if phase.private {
            lines.push(format!("Reply with up to {MOST_LOOKUPS} lines like these, or with NONE:"));
            lines.extend(self.tools(slot.seat).map(|tool| tool_line(tool).to_owned()));
            return lines.join("\n");
        }
        if !self.library.is_empty() {
            lines.push(
                "Quote the sources word for word, in double quotes. Quotations are checked.".into(),
            );
        }
        if phase.ends_with.iter().any(|closing| *closing != Closing::Settled) {
            lines.push("End with:".into());
        }
        lines.extend(phase.ends_with.iter().map(|closing| closing_line(*closing).to_owned()));
        lines.join("\n")
    }

    /// The turns in `room` characters. Short ones leave their share to long ones.
    fn show(&self, turns: &[&Turn], mut room: usize) -> String {
        let mut lengths = Vec::from_iter(turns.iter().map(|turn| turn.text.chars().count()));
        lengths.sort_unstable();
        let mut most = usize::MAX;
        for (done, length) in lengths.iter().enumerate() {
            let share = room / (lengths.len() - done);
            if *length > share {
                most = share;
                break;
            }
            room -= length;
        }
        let shown = turns.iter().map(|turn| {
            let heading = format!("{}, round {}:", turn.speaker, turn.slot.round);
            section(&heading, &shorten(&turn.text, most)) + &flag(turn)
        });
        Vec::from_iter(shown).join("\n")
    }

    /// A colleague is given the question, and nothing else that its asker knows.
    pub(super) fn colleague_prompt(&self, question: &str) -> String {
        let colleagues = &self.setup.colleagues;
        let named = colleagues.iter().find(|it| question.to_lowercase().contains(&it.name));
        let fit = || colleagues.get(fittest(colleagues, question, Trait::Any, &[])?);
        let brief = named.or_else(fit).map(|persona| persona.brief()).unwrap_or_default();
        let topic = &self.setup.topic;
        format!(
            "You are a colleague, asked in private.\nTopic: {topic}\n\n{brief}\n\nAnswer briefly: {question}"
        )
    }
}

/// Each line is marked, so that no text can pass for another turn or for the moderator.
fn section(heading: &str, text: &str) -> String {
    let lines = text.split(['\n', '\r', '\u{2028}']).filter(|line| !line.trim().is_empty());
    lines.fold(heading.to_owned(), |shown, line| shown + "\n> " + line)
}

fn flag(turn: &Turn) -> String {
    let invented = turn.invented().take(POINTS).map(|quote| shorten(&quote.text, POINT_CHARS));
    let flags =
        invented.map(|text| format!("\n(Checked: this quotation is not in the sources: {text})"));
    flags
        .chain(turn.unquoted.then(|| "\n(Checked: it does not quote the sources.)".into()))
        .collect()
}

/// The latest concessions and open issues in these turns, which come newest first.
fn points<'t>(earlier: impl Iterator<Item = &'t Turn>) -> String {
    let point = |turn: &Turn| {
        let conceded = turn.stated.concedes.as_ref().map(|text| ("conceded", text));
        let (verb, text) =
            conceded.or(turn.stated.open.as_ref().map(|text| ("left open", text)))?;
        Some(format!("{} {verb}: {}", turn.speaker, shorten(text, POINT_CHARS)))
    };
    let mut points = Vec::from_iter(earlier.take(TURNS_FOR_POINTS).filter_map(point).take(POINTS));
    points.reverse();
    if points.is_empty() { String::new() } else { section("Earlier:", &points.join("\n")) }
}

/// None of these reads as a statement if a speaker copies it.
fn closing_line(closing: Closing) -> &'static str {
    match closing {
        Closing::Stance => "Then the line AGREE, or else the line DISAGREE: <your reason>",
        Closing::Settled => {
            "Add the line AGREE only if you all agree and nothing is left to settle."
        }
        Closing::Open => "OPEN: <the issue that stays open>",
        Closing::Concede => "CONCEDE: <the strongest opposing point>",
        Closing::Confidence => "CONFIDENCE: <0 to 1>",
        Closing::Change => "CHANGE: <what would change your mind>",
    }
}

fn tool_line(tool: Tool) -> &'static str {
    match tool {
        Tool::Sources => "SOURCES: <words to find in the sources>",
        Tool::Search => "SEARCH: <a query>",
        Tool::Colleague => "COLLEAGUE: <a question for a colleague>",
        Tool::Memory => "MEMORY: <what to recall from your earlier debates>",
    }
}
