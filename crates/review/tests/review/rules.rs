//! One test for each rule of the loop.

use pi_eval_review::Decision::*;
use pi_eval_review::{
    Decision, Entry, Input, Kind, Machine, Response, Rules, Shape, Standing, Step,
};

use crate::{entry, large};

fn bug(title: &str) -> Entry {
    entry(Kind::Mechanical, &format!("{title}.rs"), title)
}

fn choice(title: &str) -> Entry {
    Entry { kind: Kind::Design, ..bug(title) }
}

struct Loop(Machine);

impl Loop {
    fn new() -> Self {
        Self(Machine::new(Rules::default(), Vec::new()))
    }

    /// Stops with this change, and passes the checks.
    fn stop_with(&mut self, change: Shape) -> Step {
        match self.0.hear(Input::Stop(change.clone())) {
            Step::Check => self.0.hear(Input::ChecksPassed(change)),
            step => step,
        }
    }

    fn stop(&mut self) -> Step {
        self.stop_with(large())
    }

    #[track_caller]
    fn round(&mut self, entries: &[Entry]) -> Step {
        assert_eq!(self.stop(), Step::Review);
        self.0.hear(Input::Reviewed(entries.to_vec()))
    }

    fn answer_all(&mut self, response: fn(String) -> Response) {
        for id in Vec::from_iter(self.0.open().map(|it| it.entry.id.clone())) {
            self.0.respond(&id, response("because".into())).unwrap();
        }
    }

    #[track_caller]
    fn answered_round(&mut self, entries: &[Entry], response: fn(String) -> Response) {
        assert_eq!(self.round(entries), is(Findings));
        self.answer_all(response);
    }

    /// Raises and rejects the entries two rounds running.
    fn stalemate(entries: &[Entry]) -> Self {
        let mut it = Self::new();
        it.answered_round(entries, Response::Rejected);
        it.answered_round(entries, Response::Rejected);
        it
    }

    fn after_productive(rounds: usize) -> Self {
        let mut it = Self::new();
        (0..rounds).for_each(|n| it.answered_round(&[bug(&format!("bug{n}"))], Response::Fixed));
        it
    }
}

fn is(decision: Decision) -> Step {
    Step::Decided(decision)
}

fn is_not_converged(step: &Step) -> bool {
    matches!(step, Step::Decided(NotConverged(_)))
}

#[test]
fn only_a_small_safe_change_is_skipped_and_the_loop_stays_armed() {
    let small = Shape { lines: 10, paths: 2, ..Shape::default() };
    for change in [
        Shape { lines: 11, ..small.clone() },
        Shape { paths: 3, ..small.clone() },
        Shape { risky: true, ..small.clone() },
        Shape { uncounted: true, ..small.clone() },
    ] {
        let mut it = Loop::new();
        assert_eq!(it.stop_with(small.clone()), is(Skipped));
        assert_eq!((it.0.skips(), it.0.has_ended()), (1, false));
        assert_eq!(it.stop_with(change), Step::Review);
    }
}

#[test]
fn shrinking_or_undoing_a_change_sheds_no_finding() {
    let mut it = Loop::new();
    it.round(&[bug("a")]);
    assert_eq!(it.stop_with(Shape::default()), is(Findings));
    it.answer_all(Response::Rejected);
    assert_eq!(it.stop_with(Shape::default()), is(Skipped));
    assert_eq!(it.stop_with(Shape { lines: 1, ..large() }), Step::Review);
}

#[test]
fn a_clean_first_review_converges_with_no_sweep() {
    let mut it = Loop::new();
    assert_eq!(it.round(&[]), is(Converged));
    assert_eq!(it.stop(), is(Converged));
}

#[test]
fn the_stop_is_blocked_until_each_finding_is_answered() {
    let mut it = Loop::new();
    it.round(&[bug("a"), bug("b")]);
    it.0.respond("F1-1", Response::Fixed("done".into())).unwrap();
    assert_eq!(it.stop(), is(Findings));
    let error = it.0.respond("F9-9", Response::Fixed("done".into())).unwrap_err();
    assert!(error.to_string().contains("F1-2"), "{error}");
    it.0.respond("f1-2", Response::Rejected("no".into())).unwrap();
    assert_eq!(it.round(&[]), is(Converged));
}

#[test]
fn an_id_that_the_reviewer_reuses_is_renumbered_and_still_understood() {
    let named = |title| Entry { id: "F1-2".into(), ..bug(title) };
    let mut it = Loop::new();
    it.round(&[named("a")]);
    assert_eq!(it.0.respond("F1-2", Response::Fixed("x".into())).unwrap().entry.id, "F1-2");
    it.round(&[named("b")]);
    assert_eq!(it.0.respond("F1-2", Response::Fixed("x".into())).unwrap().entry.id, "F2-1");
}

#[test]
fn an_author_that_never_answers_is_let_go_as_not_converged() {
    let mut it = Loop::new();
    it.round(&[bug("a")]);
    (0..Rules::default().reminders).for_each(|_| assert_eq!(it.stop(), is(Findings)));
    assert!(is_not_converged(&it.stop()));
}

#[test]
fn failing_checks_block_before_any_review_and_not_for_ever() {
    let mut it = Loop::new();
    let mut fail = || {
        assert_eq!(it.0.hear(Input::Stop(large())), Step::Check);
        it.0.hear(Input::ChecksFailed("red".into()))
    };
    (0..Rules::default().reminders)
        .for_each(|_| assert_eq!(fail(), is(ChecksFailed("red".into()))));
    assert!(is_not_converged(&fail()));
    assert!(it.0.rounds().is_empty());
}

#[test]
fn a_finding_is_tracked_by_file_and_normalised_title() {
    let mut it = Loop::new();
    it.answered_round(
        &[entry(Kind::Mechanical, "src/x.rs:3", "Off-by-one in `sum`")],
        Response::Fixed,
    );
    let same = entry(Kind::Mechanical, "`./src/x.rs` (line 9)", "An off by one in SUM.");
    assert_eq!(it.round(&[same.clone(), Entry { file: "y.rs".into(), ..same }]), is(Findings));
    let rounds = Vec::from_iter(it.0.findings().iter().map(|it| it.rounds.clone()));
    assert_eq!(rounds, [vec![1, 2], vec![2]]);
}

#[test]
fn the_matcher_is_asked_once_and_joins_only_rewordings() {
    let worded = |title| entry(Kind::Mechanical, "x.rs", title);
    for (earlier, findings) in [("F1-1", 2), ("F7-7", 3)] {
        let mut it = Loop::new();
        it.answered_round(&[worded("Off by one")], Response::Rejected);
        let step = it.round(&[worded("Loop runs too far"), worded("Leak")]);
        assert!(
            matches!(&step, Step::Match { new, earlier } if (new.len(), earlier.len()) == (2, 1))
        );
        // Two findings of one round cannot both be the earlier one.
        let pairs = ["F2-1", "F2-2"].map(|new| (new.to_owned(), earlier.to_owned()));
        assert_eq!(it.0.hear(Input::Matched(pairs.into())), is(Findings));
        assert_eq!((it.0.findings().len(), it.0.open().count()), (findings, 2));
        it.answer_all(Response::Rejected);
        assert_eq!(matches!(it.stop(), Step::Judge(_)), findings == 2);
    }
}

#[test]
fn a_stalemate_takes_two_rejections_in_rounds_that_follow_each_other() {
    let mut it = Loop::new();
    it.answered_round(&[bug("a")], Response::Fixed);
    it.answered_round(&[bug("a")], Response::Rejected);
    it.answered_round(&[bug("b")], Response::Fixed);
    it.answered_round(&[bug("a")], Response::Rejected);
    assert_eq!(it.stop(), Step::Review);
}

#[test]
fn an_upheld_finding_must_be_fixed() {
    let mut it = Loop::stalemate(&[bug("a")]);
    assert!(matches!(it.stop(), Step::Judge(entry) if entry.title == "a"));
    assert_eq!(it.0.hear(Input::Ruled(true)), is(Findings));
    assert!(it.0.respond("F2-1", Response::Rejected("no".into())).is_err());
    it.answer_all(Response::Fixed);
    assert_eq!(it.stop(), Step::Review);
}

#[test]
fn a_dismissal_goes_in_the_ledger_and_is_no_convergence() {
    let mut it = Loop::stalemate(&[bug("a")]);
    it.stop();
    assert_eq!(it.0.hear(Input::Ruled(false)), Step::Review);
    assert_eq!(it.0.ledger()[0].title, "a");
    assert_eq!(it.0.hear(Input::Reviewed(vec![bug("a")])), Step::Review);
    assert_eq!(it.0.hear(Input::Reviewed(vec![bug("a")])), Step::Review);
    assert!(is_not_converged(&it.0.hear(Input::Reviewed(vec![bug("a")]))));
}

#[test]
fn design_questions_are_gathered_and_put_to_the_user_once() {
    let mut it = Loop::new();
    it.answered_round(&[choice("a")], Response::Rejected);
    it.answered_round(&[choice("a"), choice("b")], Response::Rejected);
    it.answered_round(&[choice("a"), choice("b")], Response::Rejected);
    assert_eq!(it.stop(), is(Ask));
    assert_eq!(it.0.questions().count(), 2);
    it.0.answer("F2-1", "keep it".into()).unwrap();
    assert_eq!(it.stop(), is(Waiting));
    it.0.answer("F3-2", "change it".into()).unwrap();
    assert_eq!(it.0.ledger()[1].answer.as_deref(), Some("change it"));
    it.answered_round(&[choice("b")], Response::Rejected);
    it.answered_round(&[choice("b")], Response::Rejected);
    assert!(is_not_converged(&it.stop()));
}

#[test]
fn a_pending_question_holds_back_convergence() {
    let mut it = Loop::new();
    it.answered_round(&[choice("a")], Response::Rejected);
    it.answered_round(&[choice("a"), bug("b")], Response::Rejected);
    assert!(it.0.answer("F2-1", "early".into()).is_err());
    assert_eq!(it.round(&[]), is(Ask));
}

#[test]
fn productive_rounds_extend_the_cap_to_ten_and_no_further() {
    assert!(is_not_converged(&Loop::after_productive(10).stop()));
    let mut it = Loop::after_productive(9);
    assert_eq!(it.round(&[]), Step::Sweep);
    assert_eq!(it.0.hear(Input::Swept(Vec::new())), is(Converged));
}

#[test]
fn a_rejection_a_repeat_or_a_pending_question_ends_the_extension() {
    for before in [4, 6] {
        let mut rejecting = Loop::after_productive(before);
        rejecting.answered_round(&[bug("new")], Response::Rejected);
        assert!(is_not_converged(&rejecting.stop()));

        let mut repeating = Loop::after_productive(before);
        repeating.answered_round(&[bug("bug0")], Response::Fixed);
        assert!(is_not_converged(&repeating.stop()));
    }
    let mut pending = Loop::after_productive(2);
    pending.answered_round(&[choice("a")], Response::Rejected);
    pending.answered_round(&[choice("a"), bug("b")], Response::Rejected);
    pending.answered_round(&[bug("c")], Response::Fixed);
    assert_eq!(pending.stop(), is(Ask));
}

#[test]
fn a_risky_path_three_rounds_or_a_design_finding_calls_for_a_sweep() {
    let mut risky = Loop::new();
    risky.stop_with(Shape { risky: true, ..large() });
    assert_eq!(risky.0.hear(Input::Reviewed(Vec::new())), Step::Sweep);
    assert_eq!(Loop::after_productive(1).round(&[]), is(Converged));
    assert_eq!(Loop::after_productive(2).round(&[]), Step::Sweep);
    let mut designed = Loop::new();
    designed.answered_round(&[choice("a")], Response::Fixed);
    assert_eq!(designed.round(&[]), Step::Sweep);
}

#[test]
fn a_sweeps_findings_block_like_any_other() {
    let mut it = Loop::after_productive(2);
    it.round(&[]);
    assert_eq!(it.0.hear(Input::Swept(vec![bug("late")])), is(Findings));
    it.answer_all(Response::Fixed);
    assert_eq!(it.round(&[]), Step::Sweep);
}

#[test]
fn a_sweep_cannot_reopen_what_the_user_settled() {
    let mut it = Loop::stalemate(&[choice("a")]);
    assert_eq!(it.stop(), is(Ask));
    it.0.answer("F2-1", "keep it".into()).unwrap();
    it.round(&[]);
    assert_eq!(it.0.hear(Input::Swept(vec![choice("a")])), is(Converged));
    assert_eq!(it.0.findings()[0].standing, Standing::Answered);
}

#[test]
fn a_failed_step_is_not_reviewed_and_is_tried_at_three_stops() {
    let mut it = Loop::after_productive(2);
    for has_ended in [false, false, true] {
        assert_eq!(it.round(&[]), Step::Sweep);
        assert_eq!(it.0.hear(Input::Broke("down".into())), is(NotReviewed("down".into())));
        assert_eq!(it.0.has_ended(), has_ended);
    }
}

#[test]
fn a_verdict_that_nobody_asked_for_is_no_convergence() {
    for input in [Input::Reviewed(Vec::new()), Input::Swept(Vec::new())] {
        assert!(matches!(Loop::new().0.hear(input), Step::Decided(NotReviewed(_))));
    }
}
