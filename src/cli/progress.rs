//! Shows a run's progress on standard error.

use std::cell::{Cell, OnceCell};
use std::io::IsTerminal;
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};
use pi_eval::runner::{Event, Spend};
use pi_eval::suite::inert;

use crate::output::tell;

/// A log gets a line this often, so that a CI job is seen to be alive.
const LOG_EVERY: Duration = Duration::from_secs(30);
const BAR: &str = "{bar:30} {pos}/{len} replies, {eta} left{msg}";

pub struct Progress {
    bar: OnceCell<Option<ProgressBar>>,
    done: Cell<u64>,
    failed: Cell<u64>,
    planned: Cell<u64>,
    logged: Cell<Instant>,
}

impl Progress {
    pub fn new() -> Self {
        let [done, failed, planned] = Default::default();
        Self { bar: OnceCell::new(), done, failed, planned, logged: Cell::new(Instant::now()) }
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
                self.show(BAR, String::new());
            }
            Event::Replied { outcome, spend } => {
                self.done.update(|done| done + 1);
                self.failed.update(|failed| failed + u64::from(!outcome.is_final()));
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

    fn advance(&self, spend: &Spend) {
        let detail = || {
            let spent = spend.usd.map(|usd| format!(", ${usd:.4} spent"));
            let failed = (self.failed.get() > 0).then(|| format!(", {} failed", self.failed.get()));
            spent.unwrap_or_default() + &failed.unwrap_or_default()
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
