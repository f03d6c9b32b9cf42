//! A program in a terminal of its own, on a private tmux server.

use std::process::Command;
use std::time::{Duration, Instant};

use crate::support::{Ran, Scratch};

const PATIENCE: Duration = Duration::from_secs(120);

pub struct Tui<'a>(&'a Scratch);

impl<'a> Tui<'a> {
    pub fn start(scratch: &'a Scratch, program: &Command) -> Self {
        let tui = Self(scratch);
        let mut tmux = tui.tmux(&["new-session", "-d", "-x", "200", "-y", "100"]);
        tmux.envs(program.get_envs().filter_map(|(name, value)| Some((name, value?))));
        tmux.arg(program.get_program()).args(program.get_args()).current_dir(scratch.path("repo"));
        Ran::from(tmux.output().unwrap()).exits(0);
        tui
    }

    fn tmux(&self, args: &[&str]) -> Command {
        let socket = self.0.path("tmux");
        let mut tmux =
            self.0.program("tmux", &["-u", "-f", "/dev/null", "-S", socket.to_str().unwrap()]);
        tmux.args(args);
        tmux
    }

    pub fn screen(&self) -> String {
        Ran::from(self.tmux(&["capture-pane", "-pJ", "-S", "-500"]).output().unwrap()).stdout
    }

    pub fn press(&self, key: &str) {
        Ran::from(self.tmux(&["send-keys", key]).output().unwrap()).exits(0);
    }

    /// Types a line. The TUIs take a quick Enter for part of a paste, so it is pressed until `is_sent`.
    pub fn enter(&self, line: &str, is_sent: impl Fn() -> bool) {
        let before = self.screen().matches(line).count();
        Ran::from(self.tmux(&["send-keys", "-l", line]).output().unwrap()).exits(0);
        self.wait(line, || self.screen().matches(line).count() > before);
        self.wait("the prompt to be sent", || {
            std::thread::sleep(Duration::from_millis(400));
            is_sent() || {
                self.press("Enter");
                false
            }
        });
    }

    #[track_caller]
    pub fn shows(&self, text: &str) {
        self.wait(text, || self.screen().contains(text));
    }

    #[track_caller]
    pub fn wait(&self, what: &str, is_so: impl Fn() -> bool) {
        let started = Instant::now();
        while !is_so() {
            assert!(started.elapsed() < PATIENCE, "waited for {what}:\n{}", self.screen().trim());
            std::thread::sleep(Duration::from_millis(100));
        }
    }
}

impl Drop for Tui<'_> {
    fn drop(&mut self) {
        let _ = self.tmux(&["kill-server"]).output();
    }
}
