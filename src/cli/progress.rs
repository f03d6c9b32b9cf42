//! Shows a run's progress on standard error.

use std::cell::{Cell, OnceCell, RefCell};
use std::collections::VecDeque;
use std::io::IsTerminal;
use std::time::{Duration, Instant};

use indicatif::{HumanDuration, ProgressBar, ProgressStyle};
use pi_eval::runner::{Event, Spend};
use pi_eval_core::text::inert;

use crate::output::tell;

/// A log gets a line this often, so that a CI job is seen to be alive.
const LOG_EVERY: Duration = Duration::from_secs(30);
/// The rate is taken over at least so many marks, a second or more apart.
const MARKS: usize = 20;
const BAR: &str = "{bar:30} {pos}/{len} replies{msg}";

pub struct Progress {
    bar: OnceCell<Option<ProgressBar>>,
    done: Cell<u64>,
    failed: Cell<u64>,
    planned: Cell<u64>,
    logged: Cell<Instant>,
    /// Recent times, each with the replies done by then.
    marks: RefCell<VecDeque<(Instant, u64)>>,
}

impl Progress {
    pub fn new() -> Self {
        let [done, failed, planned] = Default::default();
        let (logged, marks) = (Cell::new(Instant::now()), RefCell::default());
        Self { bar: OnceCell::new(), done, failed, planned, logged, marks }
    }

    pub fn hear(&self, event: Event) {
        match event {
            Event::Notice(notice) => {
                let note = || tell(&format!("note: {notice}"));
                self.bar.get().and_then(Option::as_ref).map_or_else(note, |bar| bar.suspend(note));
            }
            Event::Probing(side) => {
                self.show("{spinner} {msg}", format!("checking {}", inert(side)))
            }
            Event::Planned(calls) => {
                self.planned.update(|planned| planned + calls as u64);
                self.mark();
                self.show(BAR, String::new());
            }
            Event::Replied { outcome, spend } => {
                self.done.update(|done| done + 1);
                self.failed.update(|failed| failed + u64::from(!outcome.is_final()));
                self.mark();
                self.advance(&spend);
            }
            _ => {}
        }
    }

    fn bar(&self) -> Option<&ProgressBar> {
        let start = || {
            let bar = ProgressBar::no_length();
            bar.enable_steady_tick(Duration::from_millis(200));
            bar
        };
        self.bar.get_or_init(|| std::io::stderr().is_terminal().then(start)).as_ref()
    }

    fn show(&self, template: &str, message: String) {
        if let (Some(bar), Ok(style)) = (self.bar(), ProgressStyle::with_template(template)) {
            bar.set_style(style);
            bar.set_length(self.planned.get());
            bar.set_message(message);
        }
    }

    fn mark(&self) {
        let mut marks = self.marks.borrow_mut();
        if marks.front().is_none_or(|(time, _)| time.elapsed() >= Duration::from_secs(1)) {
            marks.truncate(MARKS);
            marks.push_front((Instant::now(), self.done.get()));
        }
    }

    fn rate_and_time_left(&self) -> Option<String> {
        let (since, done_then) = *self.marks.borrow().back()?;
        let rate = (self.done.get() - done_then) as f64 / since.elapsed().as_secs_f64();
        let to_do = self.planned.get().saturating_sub(self.done.get());
        let left = HumanDuration(Duration::try_from_secs_f64(to_do as f64 / rate).ok()?);
        let (rate, unit) = if rate < 1.0 { (60.0 * rate, "minute") } else { (rate, "second") };
        Some(format!(", {rate:.1} a {unit}, {left} left"))
    }

    fn advance(&self, spend: &Spend) {
        let detail = || {
            let spent = spend.usd.map(|usd| format!(", ${usd:.4} spent"));
            let failed = (self.failed.get() > 0).then(|| format!(", {} failed", self.failed.get()));
            [self.rate_and_time_left(), spent, failed].into_iter().flatten().collect::<String>()
        };
        if let Some(bar) = self.bar() {
            bar.set_position(self.done.get());
            bar.set_message(detail());
        } else if self.logged.get().elapsed() > LOG_EVERY {
            self.logged.set(Instant::now());
            tell(&format!("{}/{} replies{}", self.done.get(), self.planned.get(), detail()));
        }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.bar.get().into_iter().flatten().for_each(ProgressBar::finish_and_clear);
    }
}

pub fn with_progress<R>(work: impl FnOnce(pi_eval::runner::Listener) -> R) -> R {
    let progress = Progress::new();
    work(&|event| progress.hear(event))
}
