//! A job under way: its sides' marks, kept in step with the store.

use pi_eval_core::evidence::Preflight;
use pi_eval_core::{LoadError, Severity};
use pi_eval_process::Sandbox;
use pi_eval_report::{ChosenTasks, Collection, SuiteSummary};
use pi_eval_runner::{self as runner, Cell, MAX_REPS, Runner};
use pi_eval_suite::Suite;

use crate::pipeline::mark::{Marker, Sheet, whole_reps};
use crate::{DEFAULT_REPS, Error, Job};

pub(crate) struct Session<'a> {
    pub suite: &'a Suite,
    pub runner: Runner<'a>,
    pub names: Vec<String>,
    pub sheets: Vec<Sheet>,
    /// The repetitions that every side has, or will be asked for.
    pub reps: usize,
    markers: Vec<Marker>,
    unproven: usize,
    stopped: Option<String>,
    /// Whether a gate hangs on the result, so that no difference may be put down to the wrong cause.
    pub is_gated: bool,
}

/// Which of a stored run's repetitions are used.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum StoredReps {
    /// Those that are whole. Frugal mode repeats a task by its results, so what it leaves of a later
    /// repetition is no fair sample.
    Whole,
    /// All, by a command that allows for that.
    All,
}

/// Refuses to go on if grading `runs_programs`, there is no sandbox, and the user has not opted out.
pub fn require_sandbox(runs_programs: bool) -> Result<(), Error> {
    runs_programs.then(Sandbox::find).transpose().map_err(runner::Error::from)?;
    Ok(())
}

/// Refuses a suite with a faulty task, and counts the tasks that nothing proves.
pub(crate) fn prove(suite: &Suite) -> Result<usize, Error> {
    require_sandbox(suite.runs_programs())?;
    let (faults, unproven): (Vec<_>, Vec<_>) = pi_eval_suite::prove(suite)
        .into_iter()
        .partition(|problem| problem.severity == Severity::Error);
    if !faults.is_empty() {
        return Err(Error::FaultyTasks(LoadError { problems: faults }));
    }
    Ok(unproven.chunk_by(|a, b| a.task == b.task).count())
}

pub(crate) fn describe(suite: &Suite) -> SuiteSummary {
    SuiteSummary {
        name: suite.name.clone(),
        fingerprint: suite.fingerprint(),
        tasks: suite.tasks.len(),
        chosen: suite.chosen.as_ref().map(|it| ChosenTasks { from: it.from, by: it.by.clone() }),
        unproven: 0,
        unsandboxed: Sandbox::is_opted_out() && suite.runs_programs(),
        scored_by: None,
    }
}

impl<'a> Session<'a> {
    /// Proves the suite, then reads and grades the replies that exist.
    pub fn open(job: Job<'a>) -> Result<Self, Error> {
        Self::open_using(job, StoredReps::Whole)
    }

    pub fn open_using(job: Job<'a>, stored: StoredReps) -> Result<Self, Error> {
        // Where logs bring their own scores, the suite's graders are not used.
        if job.sides.iter().any(|side| Marker::of(side).harness().is_some()) {
            return Self::read_sides(job, stored);
        }
        Ok(Self { unproven: prove(job.suite)?, ..Self::read_sides(job, stored)? })
    }

    pub fn open_unproven(job: Job<'a>) -> Result<Self, Error> {
        Self::read_sides(job, StoredReps::Whole)
    }

    fn read_sides(job: Job<'a>, stored: StoredReps) -> Result<Self, Error> {
        let Job { suite, sides, reps: asked, mut options, listener } = job;
        require_sandbox(suite.runs_programs())?;
        options.hidden.extend_from_slice(&suite.files);
        if sides.is_empty() {
            return Err(Error::usage("there is no config", "name one"));
        }
        if asked.is_some_and(|reps| !(1..=MAX_REPS).contains(&reps)) {
            return Err(Error::usage("--reps is out of range", format!("give 1 to {MAX_REPS}")));
        }
        let markers = Vec::from_iter(sides.iter().map(Marker::of));
        if markers.windows(2).any(|pair| pair[0].harness() != pair[1].harness()) {
            let remedy = "grade every side with one suite";
            return Err(Error::usage("only some sides bring scores of their own", remedy));
        }
        for side in &sides {
            if let runner::Source::Config(config) = side {
                runner::check_left_columns(config, suite)?;
            }
        }
        let sides = crate::pipeline::composite::sides(sides, &suite.tasks, &options)?;
        let runner = Runner::open(&suite.tasks, sides, options, listener)?;
        let names = runner.names();
        let sheets = names.iter().map(|_| Sheet::new(suite.tasks.len())).collect();
        let mut session = Self {
            suite,
            runner,
            names,
            sheets,
            reps: 0,
            markers,
            unproven: 0,
            stopped: None,
            is_gated: false,
        };

        let (live, saved): (Vec<_>, Vec<_>) =
            (0..session.names.len()).partition(|&side| session.runner.is_live(side));
        session.reps = asked.unwrap_or(MAX_REPS);
        session.read(&saved)?;
        let recorded = saved.iter().map(|&side| session.sheets[side].reps());
        let wanted = asked.or((!live.is_empty()).then_some(DEFAULT_REPS));
        session.reps = recorded.chain(wanted).min().unwrap_or(DEFAULT_REPS).max(1);
        let whole = saved.iter().map(|&side| session.fair_reps(side)).min();
        if let Some(whole) = whole.filter(|it| *it < session.reps && stored == StoredReps::Whole) {
            session.reps = whole;
            listener(runner::Event::Notice(&format!(
                "the stored replies are whole only up to repetition {whole}, so no later one is \
                 used; --frugal compares runs that it left so"
            )));
        } else if asked.is_some_and(|asked| asked > session.reps) {
            let notice =
                format!("only {} repetitions are recorded, so no more are used", session.reps);
            listener(runner::Event::Notice(&notice));
        }
        session.read(&live)?;
        Ok(session)
    }

    /// How many of this side's repetitions, from the first, were asked of all the same tasks.
    pub fn fair_reps(&self, side: usize) -> usize {
        match self.runner.is_stored(side) {
            true => whole_reps(&self.sheets[side], self.suite.tasks.len(), self.reps),
            false => self.reps,
        }
    }

    /// Every reply that a live side still lacks. The sides take turns, and each repetition is done
    /// before the next begins, so that drift and outages fall on all alike.
    pub fn open_cells(&self) -> Vec<Cell> {
        let (tasks, sides) = (self.suite.tasks.len(), self.sheets.len());
        (0..self.reps)
            .flat_map(|rep| (0..tasks).map(move |task| (task, rep)))
            .flat_map(|(task, rep)| (0..sides).map(move |side| Cell { side, task, rep }))
            .filter(|cell| self.is_open(*cell))
            .collect()
    }

    pub fn is_open(&self, Cell { side, task, rep }: Cell) -> bool {
        self.runner.is_live(side) && self.sheets[side].is_open(task, rep) && self.runner.holds(task)
    }

    /// Probes the sides of these cells. Returns whether that showed any stored replies to be another
    /// model's, so that more cells are now open.
    pub fn renew(&mut self, cells: &[Cell]) -> Result<bool, Error> {
        let renewed = self.runner.renew(|side| cells.iter().any(|cell| cell.side == side))?;
        renewed.iter().for_each(|&side| self.sheets[side] = Sheet::new(self.suite.tasks.len()));
        self.read(&renewed)?;
        Ok(!renewed.is_empty())
    }

    /// Gets and grades every reply that is lacking.
    pub fn collect_all(&mut self) -> Result<(), Error> {
        while self.renew(&self.open_cells())? {}
        self.collect(&self.open_cells())
    }

    /// Gets and grades these replies. A budget, an outage or Ctrl-C is no error once tasks have been
    /// sent: what arrived is still reported.
    pub fn collect(&mut self, cells: &[Cell]) -> Result<(), Error> {
        let preflight = self.runner.preflight(|side| cells.iter().any(|cell| cell.side == side))?;
        self.hold_to_gates(&preflight)?;
        match self.runner.collect(cells) {
            Err(stop) if stop.is_a_stop() => self.stopped = Some(stop.to_string()),
            other => other?,
        }
        self.read(&Vec::from_iter((0..self.sheets.len()).filter(|&side| self.runner.is_live(side))))
    }

    /// False where logs bring their own scores.
    pub fn is_graded_by_the_suite(&self) -> bool {
        self.markers[0].harness().is_none()
    }

    pub fn forget_stop(&mut self) {
        self.stopped = None;
    }

    pub fn has_stopped(&self) -> bool {
        self.stopped.is_some()
    }

    /// Checks every side against all its replies, once no more are wanted.
    pub fn finish(&mut self) -> Result<Collection, Error> {
        let preflight = self.runner.verify()?;
        self.hold_to_gates(&preflight)?;
        for (side, sheet) in self.sheets.iter().enumerate().filter(|_| !self.has_stopped()) {
            self.runner.close(side, sheet.has_failures())?;
        }
        let suite = SuiteSummary {
            unproven: self.unproven,
            scored_by: self.markers[0].harness().map(Into::into),
            ..describe(self.suite)
        };
        Ok(Collection {
            suite,
            preflight,
            spend: self.runner.spend(),
            stopped: self.stopped.clone(),
        })
    }

    fn hold_to_gates(&self, preflight: &Preflight) -> Result<(), runner::Error> {
        Ok(if self.is_gated {
            runner::preflight::require_the_models_asked_for(preflight)
        } else {
            Ok(())
        }?)
    }

    fn read(&mut self, sides: &[usize]) -> Result<(), Error> {
        for &side in sides {
            let sheet = &mut self.sheets[side];
            self.markers[side].read((&mut self.runner, side), self.suite, self.reps, sheet)?;
        }
        Ok(())
    }
}
