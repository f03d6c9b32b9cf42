//! Asks the person at the terminal.

use std::fs::File;
use std::io::{BufRead, BufReader, Write};
use std::sync::mpsc;
use std::time::Duration;

use pi_eval_hooks::Host;

use crate::phrase::Grant;

const TIMEOUT: Duration = Duration::from_secs(60);

/// Whether a person says yes. Under an agent, or with no terminal, nobody is asked.
pub fn confirms(question: &str) -> bool {
    ask(question).is_some_and(|answer| {
        ["y", "yes"].contains(&answer.trim().to_lowercase().as_str())
            || Grant::given_by(&answer).is_some()
    })
}

fn ask(question: &str) -> Option<String> {
    if Host::of_this_shell().is_some() {
        return None;
    }
    let mut terminal = File::options().read(true).write(true).open("/dev/tty").ok()?;
    // Reading would suspend a background job for good.
    #[cfg(unix)]
    if rustix::termios::tcgetpgrp(&terminal).ok()? != rustix::process::getpgrp() {
        return None;
    }
    write!(terminal, "pi-eval: {question} [y/N] ").ok()?;
    let (sender, receiver) = mpsc::channel();
    std::thread::spawn(move || sender.send(BufReader::new(terminal).lines().next()));
    receiver.recv_timeout(TIMEOUT).ok()??.ok()
}
