//! Proves that each task's grader passes right answers and fails wrong ones.

use std::collections::HashMap;

use pi_eval_core::text::excerpt;
use pi_eval_core::{Diagnostic, Passage, Severity};
use pi_eval_grader::{Example, Examples, Grade, Response};
use rayon::prelude::*;

use crate::expr;
use crate::pool::sharing;
use crate::programs::oracle::HiddenTests;
use crate::suite::Suite;
use crate::task::Task;

/// Every error, unproven task and warning, in file order.
pub fn validate(suite: &Suite) -> Vec<Diagnostic> {
    let mut problems = suite.warnings.clone();
    problems.extend(each_task(suite, true));
    problems.extend(duplicate_ids(&suite.tasks));
    problems.extend(duplicate_prompts(&suite.tasks));
    in_file_order(suite, problems)
}

/// Only the errors and the unproven tasks, which takes a fraction of the work.
pub fn prove(suite: &Suite) -> Vec<Diagnostic> {
    let mut problems = each_task(suite, false);
    problems.extend(duplicate_ids(&suite.tasks));
    in_file_order(suite, problems)
}

fn each_task(suite: &Suite, with_probes: bool) -> Vec<Diagnostic> {
    let check = |task| {
        let mut checker = Checker { task, faults: Vec::new() };
        checker.run(with_probes);
        checker.faults.into_iter().map(|fault| task.problem(fault))
    };
    suite.tasks.par_iter().flat_map_iter(check).collect()
}

fn in_file_order(suite: &Suite, mut problems: Vec<Diagnostic>) -> Vec<Diagnostic> {
    let mut ranks: HashMap<&str, usize> = HashMap::new();
    for (rank, run) in suite.tasks.chunk_by(|left, right| left.file == right.file).enumerate() {
        ranks.entry(&run[0].file).or_insert(rank);
    }
    problems.sort_by_cached_key(|problem| {
        (
            problem.file.as_deref().and_then(|file| ranks.get(file).copied()),
            problem.line,
            problem.severity,
        )
    });
    problems
}

/// A problem for each task but the first in each group.
fn repeats(
    tasks: &[Task],
    groups: Vec<Vec<usize>>,
    fault: impl Fn(&Task) -> Diagnostic,
) -> Vec<Diagnostic> {
    let pairs = groups
        .iter()
        .flat_map(|group| group[1..].iter().map(|&later| (&tasks[group[0]], &tasks[later])));
    pairs.map(|(first, later)| later.problem(fault(first))).collect()
}

fn duplicate_ids(tasks: &[Task]) -> Vec<Diagnostic> {
    repeats(tasks, sharing(tasks, |task| task.id.as_str()), |first| {
        Diagnostic::new(
            "duplicate-id",
            format!("a different task at {} has the same id", first.place()),
            "give each its own id, or pass --column meta=id if that column is something else; if one file is reached twice, read it under the same `defaults` each time",
        )
    })
}

fn duplicate_prompts(tasks: &[Task]) -> Vec<Diagnostic> {
    repeats(tasks, sharing(tasks, Task::prompt_digest), |first| {
        let message = format!(
            "the prompt is the same as that of `{}` at {}",
            excerpt(&first.id),
            first.place()
        );
        Diagnostic::new(
            "duplicate-prompt",
            message,
            "delete one: it would count as independent evidence",
        )
        .warning()
    })
}

struct Checker<'a> {
    task: &'a Task,
    faults: Vec<Diagnostic>,
}

impl Checker<'_> {
    fn run(&mut self, with_probes: bool) {
        if self.task.required_uses.stand_alone(&self.task.grader) {
            return;
        }
        if self.task.workspace().is_some() {
            let outcome = self.patches(with_probes);
            return self.faults.extend(outcome.err());
        }
        let is_written = !self.task.gold.is_empty() && !self.task.decoys.is_empty();
        let made = if is_written && !with_probes {
            Examples::default()
        } else {
            self.task.grader.examples()
        };
        if let Err(fault) = self.proof(&made).and_then(|()| self.derivation()) {
            self.faults.push(fault);
        } else if with_probes && let Err(fault) = self.probes(&made) {
            self.faults.push(fault.warning());
        }
    }

    fn grade(&self, reply: &Response) -> Result<Grade, Diagnostic> {
        let lacks_passages = reply.passages.is_none() && self.task.grader.needs_passages();
        let found = lacks_passages.then(|| self.right_passages());
        let reply = &Response { passages: reply.passages.or(found.as_deref()), ..*reply };
        self.task.grader.grade(reply).map_err(|error| {
            let message = format!("the grader itself fails on {}: {error}", shown(reply));
            Diagnostic::new("grader", message, "fix the grader's settings")
        })
    }

    /// What an application that does its job would retrieve, for written replies that are only text.
    fn right_passages(&self) -> Vec<Passage> {
        let made = self.task.grader.examples().gold.map(|gold| gold.passages);
        let written = self.task.gold.iter().map(|gold| Passage::saying(&gold.text));
        made.into_iter().flatten().chain(written).collect()
    }

    fn first_passing<'e>(
        &self,
        examples: &'e [Example],
    ) -> Result<Option<Response<'e>>, Diagnostic> {
        for example in examples {
            if self.grade(&example.response())?.passed {
                return Ok(Some(example.response()));
            }
        }
        Ok(None)
    }

    fn proof(&mut self, made: &Examples) -> Result<(), Diagnostic> {
        let task = self.task;
        let made_gold = made.gold.iter().filter(|_| task.gold.is_empty()).map(Example::response);
        for gold in task.gold.iter().map(|gold| gold.response()).chain(made_gold) {
            let grade = self.grade(&gold)?;
            if !grade.passed {
                let message = format!("the gold answer {} fails: {}", shown(&gold), grade.detail);
                self.faults.push(Diagnostic::new(
                    "gold",
                    message,
                    "correct the key, the grader or the gold answer",
                ));
            }
        }
        for decoy in task.decoys.iter().map(|decoy| decoy.response()) {
            if self.grade(&decoy)?.passed {
                let message = format!("the decoy {} passes", shown(&decoy));
                self.faults.push(Diagnostic::new(
                    "decoy",
                    message,
                    "tighten the grader, or remove the decoy if it is right",
                ));
            }
        }
        let mut has_decoy = !task.decoys.is_empty();
        for decoy in &made.decoys {
            has_decoy = has_decoy || !self.grade(&decoy.response())?.passed;
        }
        self.faults.extend(unproven(!task.gold.is_empty() || made.gold.is_some(), has_decoy));
        Ok(())
    }

    /// The proof of a workspace task, for which the untouched folder is always a decoy.
    fn patches(&mut self, with_probes: bool) -> Result<(), Diagnostic> {
        let task = self.task;
        let remedy = "correct the patch, the oracle or `command`";
        let grade = |check, patch: &str| {
            let grade = task.grader.grade(&Response::text(patch));
            grade.map_err(|error| Diagnostic::new(check, error.message, remedy))
        };
        if let Some(workspace) = task.workspace() {
            workspace.start.prepared().map_err(|error| {
                let remedy =
                    "correct it; it runs in the sandbox, with the network and an empty home";
                Diagnostic::new("setup", error.to_string(), remedy)
            })?;
        }
        HiddenTests::of(&task.grader).filter(|_| with_probes).inspect(|tests| tests.run_afresh());
        for gold in &task.gold {
            let Grade { passed, detail, .. } = grade("gold", &gold.text)?;
            if !passed {
                return Err(Diagnostic::new(
                    "gold",
                    format!("the gold patch fails: {detail}"),
                    remedy,
                ));
            }
        }
        if grade("grader", "")?.passed {
            let remedy = "add a test that the bug fails";
            return Err(Diagnostic::new("untouched", "the untouched folder passes", remedy));
        }
        for (number, decoy) in (1..).zip(&task.decoys) {
            let (fault, remedy) = match grade("grader", &decoy.text)? {
                Grade { passed: true, .. } => (
                    "it passes".to_owned(),
                    "add a test that it fails, or remove it if it is right",
                ),
                Grade { no_answer: true, detail, .. } => (detail, "correct it: it proves nothing"),
                _ => continue,
            };
            self.faults.push(Diagnostic::new(
                "decoy",
                format!("decoy patch {number}: {fault}"),
                remedy,
            ));
        }
        self.faults.extend(unproven(!task.gold.is_empty(), true));
        if with_probes && self.first_passing(&task.grader.examples().decoys)?.is_some() {
            let message = "code that exits with 0 as soon as it is loaded passes";
            let remedy =
                "have the oracle print a line after its last test, and name it in `finished`";
            self.faults.push(Diagnostic::new("early-exit", message, remedy).warning());
        }
        Ok(())
    }

    fn derivation(&mut self) -> Result<(), Diagnostic> {
        let Some(source) = &self.task.derive else { return Ok(()) };
        let derived = expr::evaluate(source).map(|value| value.to_string()).map_err(|error| {
            Diagnostic::new(
                "derive",
                format!("`derive` cannot be computed: {error}"),
                "correct the expression",
            )
        })?;
        let grader = &self.task.grader;
        let agrees = match grader.key_equals(&derived) {
            Some(agrees) => agrees,
            None => self.grade(&Response::text(&derived))?.passed,
        };
        if !agrees {
            let message = match grader.spec().expected() {
                Some(key) => {
                    format!("`derive` gives {}, but the key is {}", excerpt(&derived), excerpt(key))
                }
                None => format!("`derive` gives {}, which the grader fails", excerpt(&derived)),
            };
            let remedy = "correct the key or the expression; if the key is rounded, use round(value, places)";
            self.faults.push(Diagnostic::new("derive", message, remedy));
        }
        Ok(())
    }

    fn probes(&mut self, made: &Examples) -> Result<(), Diagnostic> {
        let mut warnings = Vec::new();
        if let Some(neighbour) = self.first_passing(&made.neighbours)? {
            let message =
                format!("the tolerance admits the neighbouring value {}", excerpt(neighbour.text));
            warnings.push(Diagnostic::new(
                "tolerance",
                message,
                "use less than one unit of the key's last digit, or none",
            ));
        }
        if let Some(decoy) = self.first_passing(&made.decoys)? {
            let message = format!("the wrong answer {} passes", shown(&decoy));
            warnings.push(Diagnostic::new("loose", message, "tighten the grader"));
        }
        if let Some(narrated) = &made.narrated
            && !self.grade(&narrated.response())?.passed
        {
            let message =
                "a right answer fails when working comes before it, so a wordier model looks worse";
            warnings.push(Diagnostic::new(
                "narrated",
                message,
                "remove `scope` and `which`, unless the format is under test",
            ));
        }
        let saying = |text: &str| [Example::saying(text)];
        if self.first_passing(&saying(""))?.is_some() {
            warnings.push(Diagnostic::new(
                "empty-reply",
                "an empty reply passes",
                "also require something that a right reply has",
            ));
        } else if self.first_passing(&saying(self.task.prompt()))?.is_some() {
            let remedy = "require something that the prompt does not contain, or reword the prompt";
            warnings.push(Diagnostic::new(
                "echo",
                "a reply that repeats the prompt passes",
                remedy,
            ));
        }
        self.faults.extend(warnings.into_iter().map(Diagnostic::warning));
        Ok(())
    }
}

fn unproven(has_gold: bool, has_decoy: bool) -> Option<Diagnostic> {
    let (lack, remedy) = match (has_gold, has_decoy) {
        (true, true) => return None,
        (false, true) => ("no gold answer", "add `gold`, a reply that must pass"),
        (true, false) => ("no decoy", "add `decoys`, replies that must fail"),
        (false, false) => (
            "no gold answer and no decoy",
            "add `gold`, a reply that must pass, and `decoys`, replies that must fail",
        ),
    };
    let message = format!("the task has {lack}, and none can be made from its grader");
    Some(Diagnostic::new("proof", message, remedy).severity(Severity::Unproven))
}

fn shown(reply: &Response) -> String {
    match reply.tool_calls {
        Some([first, ..]) => format!("that calls `{}`", excerpt(&first.name)),
        _ => format!("\"{}\"", excerpt(reply.text)),
    }
}
