//! The pinned agent CLIs against a loopback server, each with a scratch home and a dummy key.
//! Run these through `scripts/agent-clis.sh`.

macro_rules! for_each_cli {
    ($($check:ident),*) => {$(
        mod $check {
            for_each_cli!(@ $check: pi PI, claude CLAUDE, codex CODEX, gemini GEMINI);
        }
    )*};
    (@ $check:ident: $($name:ident $cli:ident),*) => {$(
        #[test]
        #[ignore = "needs the agent CLIs"]
        fn $name() {
            super::$check(&super::$cli);
        }
    )*};
}

mod every;
mod kits;
mod pi;
mod silent_changes;

use std::fs;

use crate::support::hosts::{CLAUDE, CODEX, Cli, GEMINI, KEY, PI};
use crate::support::server::{Request, Server};
use crate::support::{Scratch, vendors};

impl Cli {
    /// A project of sums in which the config `it` is this CLI.
    fn project(&self, server: &Server, tasks: usize, more: &str) -> Scratch {
        let scratch = project(tasks);
        scratch.config("it", &self.at(server, self.model, more));
        scratch
    }
}

/// Temporary files go below the scratch home, where files that are planted lie above them.
fn project(tasks: usize) -> Scratch {
    let scratch = Scratch::with_sums(tasks).env("DUMMY", KEY);
    let temporary = scratch.path("home/tmp");
    fs::create_dir_all(&temporary).unwrap();
    // Ours goes elsewhere, so that whatever appears in the home is the CLI's doing.
    let cache = scratch.path("cache");
    scratch
        .env("TMPDIR", temporary.to_str().unwrap())
        .env("XDG_CACHE_HOME", cache.to_str().unwrap())
}

fn task_requests(server: &Server) -> Vec<Request> {
    server.requests().into_iter().filter(|request| request.sum().is_some()).collect()
}

fn carries(request: &Request, key: &str) -> bool {
    request.headers.values().any(|value| value.contains(key))
}
