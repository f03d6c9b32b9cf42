//! Whatever the author, the user and the models do, the loop ends and tells the truth.

use pi_eval_review::{Decision, Entry, Input, Kind, Machine, Response, Rules, Shape, Step};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use crate::{entry, large};

/// Choices that repeat, so that a party can be stubborn for ever.
struct Dice(std::iter::Cycle<std::vec::IntoIter<u8>>);

impl Dice {
    fn below(&mut self, bound: u8) -> u8 {
        self.0.next().unwrap() % bound
    }

    fn entries(&mut self, round: usize) -> Vec<Entry> {
        let one = |dice: &mut Self| {
            let kind = if dice.below(3) == 0 { Kind::Design } else { Kind::Mechanical };
            let title = match dice.below(4) {
                0 => format!("fresh {round}"),
                old => format!("old {old}"),
            };
            entry(kind, "x.rs", &title)
        };
        (0..self.below(4)).map(|_| one(self)).collect()
    }

    fn input_for(&mut self, step: &Step, change: &Shape, round: usize) -> Input {
        match step {
            _ if self.below(23) == 1 => Input::Broke("down".into()),
            Step::Check if self.below(7) == 1 => Input::ChecksFailed("red".into()),
            Step::Check => Input::ChecksPassed(change.clone()),
            Step::Review => Input::Reviewed(self.entries(round)),
            Step::Sweep => Input::Swept(self.entries(round)),
            Step::Judge(_) => Input::Ruled(self.below(2) == 0),
            Step::Match { new, earlier } => {
                let pairs = new.iter().zip(earlier).filter(|_| self.below(2) == 0);
                Input::Matched(pairs.map(|(new, old)| (new.id.clone(), old.id.clone())).collect())
            }
            Step::Decided(_) => unreachable!(),
        }
    }

    fn act(&mut self, machine: &mut Machine) {
        for id in Vec::from_iter(machine.findings().iter().map(|it| it.entry.id.clone())) {
            let _ = match self.below(5) {
                0 => continue,
                1 | 2 => machine.respond(&id, Response::Fixed("done".into())),
                _ => machine.respond(&id, Response::Rejected("no".into())),
            };
        }
    }
}

/// Takes one stop to its decision, and returns all that the machine heard.
fn stop(machine: &mut Machine, dice: &mut Dice) -> (Decision, Vec<Input>) {
    let change = Shape { risky: dice.below(9) == 1, ..large() };
    let (mut step, mut heard) = (machine.hear(Input::Stop(change.clone())), Vec::new());
    loop {
        if let Step::Decided(decision) = step {
            return (decision, heard);
        }
        assert!(heard.len() < 100, "a stop never ends");
        heard.push(dice.input_for(&step, &change, machine.rounds().len()));
        step = machine.hear(heard.last().unwrap().clone());
    }
}

proptest! {
    #![proptest_config(Config { cases: 1500, rng_seed: RngSeed::Fixed(9), failure_persistence: None, ..Config::default() })]

    #[test]
    fn it_ends_and_converges_only_on_a_reviewers_word(dice in prop::collection::vec(any::<u8>(), 1..120)) {
        let mut dice = Dice(dice.into_iter().cycle());
        let mut machine = Machine::new(Rules::default(), Vec::new());
        let (mut stops, mut asked, mut matches) = (0, Vec::new(), 0);
        while !machine.has_ended() {
            stops += 1;
            prop_assert!(stops < 1000, "the loop never ends");
            let was_open = machine.open().count();
            let (decision, heard) = stop(&mut machine, &mut dice);
            prop_assert!(was_open == 0 || heard.is_empty(), "a model was asked with findings open");
            matches += heard.iter().filter(|it| matches!(it, Input::Matched(_))).count();
            prop_assert!(matches <= machine.rounds().len() && machine.rounds().len() <= 10);
            if decision == Decision::Converged {
                let at = heard.iter().rposition(|it| matches!(it, Input::Reviewed(_))).unwrap();
                prop_assert!(matches!(&heard[at], Input::Reviewed(entries) if entries.is_empty()));
                prop_assert!(machine.open().count() == 0);
                prop_assert!(!machine.findings().iter().any(|it| it.is_pending()));
                let is_swept = heard[at..].iter().any(|it| matches!(it, Input::Swept(_)));
                prop_assert!(is_swept || machine.rounds().len() < 3 && !machine.change().risky);
            }
            for id in Vec::from_iter(machine.questions().map(|it| it.entry.id.clone())) {
                let index = machine.findings().iter().position(|it| it.entry.id == id);
                prop_assert!(!asked.contains(&index), "a question was put twice");
                asked.push(index);
                machine.answer(&id, "so".into()).unwrap();
            }
            dice.act(&mut machine);
            // Each stop is a new process.
            machine = serde_json::from_value(serde_json::to_value(&machine).unwrap()).unwrap();
        }
    }
}
