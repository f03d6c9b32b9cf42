//! Asks the person at the terminal.

use std::fs::File;
use std::io::{BufRead, BufReader, Write};
use std::sync::mpsc;
use std::time::Duration;

use crate::phrase::Grant;

const TIMEOUT: Duration = Duration::from_secs(60);

/// Whether a person says yes. With no terminal, nobody is asked.
pub fn confirms(question: &str) -> bool {
    ask(question).is_some_and(|answer| {
        ["y", "yes"].contains(&answer.trim().to_lowercase().as_str())
            || Grant::given_by(&answer).is_some()
    })
}

/// Whether there is a terminal to ask at. A full-screen program, such as an editor, reads its keys
/// one by one, and would take the answer.
pub fn is_at_hand() -> bool {
    #[cfg(unix)]
    return (open().and_then(|terminal| rustix::termios::tcgetattr(terminal).ok()))
        .is_some_and(|modes| modes.local_modes.contains(rustix::termios::LocalModes::ICANON));
    #[cfg(not(unix))]
    open().is_some()
}

fn open() -> Option<File> {
    let terminal = File::options().read(true).write(true).open("/dev/tty").ok()?;
    // Reading would suspend a background job for good.
    #[cfg(unix)]
    if rustix::termios::tcgetpgrp(&terminal).ok()? != rustix::process::getpgrp() {
        return None;
    }
    Some(terminal)
}

fn ask(question: &str) -> Option<String> {
    let mut terminal = open()?;
    write!(terminal, "pi-eval: {question} [y/N] ").ok()?;
    let (sender, receiver) = mpsc::channel();
    std::thread::spawn(move || sender.send(BufReader::new(terminal).lines().next()));
    receiver.recv_timeout(TIMEOUT).ok()??.ok()
}
