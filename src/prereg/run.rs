//! `run` and `check`: the first draws replies until there is a judgement, and both then replay it.

use std::cell::OnceCell;
use std::path::{Path, PathBuf};

use pi_eval_report::{CompareReport, Status};
use pi_eval_runner::{Event, Listener, Options};

use super::analysis::Analysis;
use super::drift::Drift;
use super::git::Commit;
use super::judge::{self, Finding};
use super::lock::{AMEND, Lock};
use super::log::{Attempt, End, Log, Step, Writer};
use super::place::Place;
use super::prediction::Judged;
use super::replies::Replies;
use super::report::{AttemptSummary, StudyReport, tally};
use super::study::Study;
use super::{PI_EVAL, refuse};
use crate::Error;
use crate::pipeline::session::Session;

/// Runs a locked plan, or goes on with it, and logs the attempt. Once the predictions are judged, no
/// more replies are collected.
///
/// `store` defaults to the one that earlier attempts used, or else to the project's. Of `options`,
/// only the concurrency, the budget and the interrupt are used.
pub fn run(
    plan: &Path,
    store: Option<&Path>,
    options: Options,
    listener: Listener,
) -> Result<StudyReport, Error> {
    let place = Place::of(plan)?;
    let lock = Lock::read(&place)?;
    let (writer, log) = Writer::open(&place, listener)?;
    writer.write(Step::Started { lock: lock.id.clone(), pi_eval: PI_EVAL.to_owned() })?;

    let mut end = End { outcome: String::new(), seal: None, finding: None };
    let result = Lock::commit(&place).and_then(|commit| {
        let verified = Verified::open(&place, &lock, &log, store, Some(commit))?;
        let Some(mut report) = verified.replay(true)? else {
            return verified.draw(options, &writer, listener, &mut end);
        };
        end.outcome = "showed the judgement again, with no call".to_owned();
        report.status = report.status_of_run();
        Ok(report)
    });
    if let Err(error) = &result {
        end.outcome = outcome_of(error);
    }
    writer.write(Step::Ended(Box::new(end)))?;
    drop(writer);
    Ok(StudyReport { attempts: AttemptSummary::list(&Log::read(&place)?), ..result? })
}

/// Verifies a plan's lock, log and replies, and works its result out again. It calls no model and
/// writes nothing. It runs the suite's grader programs, and the analysis script if `analyse` is set.
pub fn check(plan: &Path, store: Option<&Path>, analyse: bool) -> Result<StudyReport, Error> {
    let place = Place::of(plan)?;
    let (lock, log) = (Lock::read(&place)?, Log::read(&place)?);
    // A copy with no history can still be checked against itself.
    let commit = place.root.as_ref().map(|_| Lock::commit(&place)).transpose()?;
    let verified = Verified::open(&place, &lock, &log, store, commit)?;
    let report = verified.replay(analyse)?.unwrap_or_else(|| verified.unjudged());
    let status = report.status_of_check();
    Ok(StudyReport { attempts: AttemptSummary::list(&log), verified: true, status, ..report })
}

/// For the log, which is committed, and so takes no paths or server messages.
fn outcome_of(error: &Error) -> String {
    match error {
        Error::Refused(refusal) => {
            let parts = Vec::from_iter(refusal.failed.iter().map(|(_, check)| &*check.setting));
            format!("refused over its {}", parts.join(" and "))
        }
        error if error.status() == Status::Refused => "refused over its tasks".to_owned(),
        _ => "stopped by an error".to_owned(),
    }
}

/// A study whose files match its lock, and whose store matches its log.
struct Verified<'a> {
    place: &'a Place,
    lock: &'a Lock,
    commit: Option<Commit>,
    study: Study,
    /// The earlier attempts under this lock.
    attempts: Vec<&'a Attempt>,
    store: PathBuf,
}

impl<'a> Verified<'a> {
    fn open(
        place: &'a Place,
        lock: &'a Lock,
        log: &'a Log,
        store: Option<&Path>,
        commit: Option<Commit>,
    ) -> Result<Self, Error> {
        let (study, attempts) = (lock.verify(place)?, log.under(&lock.id));
        let logged =
            || Some(place.dir.join(log.attempts.iter().rfind(|a| a.drew)?.store.as_ref()?));
        let store =
            store.map(Path::to_owned).or_else(logged).unwrap_or_else(|| place.usual_store());
        Replies::find(&store, lock)?.verify(place, &attempts)?;
        Ok(Self { place, lock, commit, study, attempts, store })
    }

    /// Collects what is missing and judges, and notes in `end` how far it got.
    fn draw(
        &self,
        options: Options,
        writer: &Writer,
        listener: Listener,
        end: &mut End,
    ) -> Result<StudyReport, Error> {
        let Options { concurrency, budget, interrupt, .. } = options;
        let options = Options { concurrency, budget, interrupt, ..self.options() };
        self.require_same_sides()?;
        let drawing = OnceCell::new();
        let hear = |event: Event| {
            if matches!(event, Event::Replied { outcome, .. } if outcome.is_final()) {
                drawing.get_or_init(|| writer.write(Step::Drawing { store: self.store_name() }));
            }
            listener(event);
        };
        let job = self.study.job(self.study.live(), &options, &hear);
        let comparison = crate::compare(job, &self.study.criteria);
        end.seal = Some(self.replies()?.seal()?);
        drawing.into_inner().transpose()?;
        let comparison = comparison?;

        let mut finding = self.find(&comparison)?;
        let mut report = self.unjudged();
        end.outcome = "no judgement: replies were missing".to_owned();
        if finding.is_judged() {
            report.predictions.clone_from(&finding.predictions);
            report.analysis = self.analyse(&comparison);
            finding.analysis = report.analysis.as_ref().and_then(Analysis::digest);
            end.outcome = format!("judged: {}", tally(&finding.predictions));
            end.finding = Some(finding);
        }
        Ok(StudyReport { comparison: Some(comparison), status: report.status_of_run(), ..report })
    }

    /// The logged judgement beside what the replies come to today. `None` if there is no judgement.
    fn replay(&self, analyse: bool) -> Result<Option<StudyReport>, Error> {
        let judged = self.attempts.iter().find_map(|attempt| Some((attempt, attempt.finding()?)));
        let Some((attempt, then)) = judged else { return Ok(None) };
        let mut report = StudyReport { predictions: then.predictions.clone(), ..self.unjudged() };
        let drift = match crate::compare(self.offline_job()?, &self.study.criteria) {
            Ok(comparison) => {
                let now = self.find(&comparison)?;
                report.analysis = analyse.then(|| self.analyse(&comparison)).flatten();
                report.comparison = Some(comparison);
                Drift::between(&self.study, then, &now)
            }
            // A later grader may fail a proof that an earlier one passed.
            Err(error) if error.status() == Status::Refused => {
                Some(Drift { error: Some(error.to_string()), ..Drift::default() })
            }
            Err(error) => return Err(error),
        };
        report.drift = drift.map(|drift| Drift { judged_by: attempt.pi_eval.clone(), ..drift });
        if let Some(analysis) = &mut report.analysis {
            let both = analysis.digest().zip(then.analysis.as_ref());
            analysis.same_as_logged = both.map(|(now, then)| now == *then);
        }
        Ok(Some(report))
    }

    /// A config can resolve to other settings with no locked file changed, and its side would then
    /// start again from nothing.
    fn require_same_sides(&self) -> Result<(), Error> {
        if !self.attempts.iter().any(|attempt| attempt.drew) {
            return Ok(());
        }
        let replies = self.replies()?;
        let found = crate::dry_run(self.study.job(self.study.live(), &self.options(), &|_| {}))?;
        for (config, side) in self.study.configs.iter().zip(found.sides) {
            if side.stored == 0 && replies.has_any(config)? {
                let found =
                    format!("`{}` now resolves to other settings than its replies had", side.name);
                let remedy =
                    format!("go on in the checkout and with the pi-eval that began it, or {AMEND}");
                return Err(refuse(
                    self.place,
                    "configs",
                    "the sides that began the study",
                    found,
                    remedy,
                ));
            }
        }
        Ok(())
    }

    fn find(&self, comparison: &CompareReport) -> Result<Finding, Error> {
        judge::find(&self.study, &Session::open_unproven(self.offline_job()?)?, comparison)
    }

    fn analyse(&self, comparison: &CompareReport) -> Option<Analysis> {
        let command = self.study.plan.written.analysis.as_ref()?;
        Analysis::run(&self.place.dir, command.get_ref(), comparison)
    }

    fn unjudged(&self) -> StudyReport {
        StudyReport {
            question: self.lock.question.clone(),
            status: Status::Incomplete,
            verified: false,
            predictions: self.study.plan.predictions().into_iter().map(Judged::open).collect(),
            comparison: None,
            analysis: None,
            drift: None,
            attempts: Vec::new(),
            commit: self.commit.clone(),
            lock: self.lock.clone(),
        }
    }

    fn offline_job(&self) -> Result<crate::Job<'_>, Error> {
        let sides = self.replies()?.offline(&self.study.configs)?;
        Ok(self.study.job(sides, &self.options(), &|_| {}).read_only())
    }

    fn options(&self) -> Options {
        let purpose = Some(self.lock.purpose());
        Options { store: self.store.clone(), purpose, ..Options::default() }
    }

    fn replies(&self) -> Result<Replies, Error> {
        Replies::find(&self.store, self.lock)
    }

    fn store_name(&self) -> Option<String> {
        let store = self.store.canonicalize().ok().filter(|store| self.place.travels(store))?;
        self.place.name_of(&store).ok()
    }
}
