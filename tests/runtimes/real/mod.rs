//! The pinned agent CLIs against a loopback server, each with a scratch home and a dummy key.
//! Run these through `scripts/agent-clis.sh`.

mod every;
mod pi;
mod silent_changes;
mod vendors;

use std::fs;

use crate::support::Scratch;
use crate::support::server::{Request, Server};

const KEY: &str = "dummy-0123456789abcdef";

pub struct Cli {
    backend: &'static str,
    program: &'static str,
    model: &'static str,
    /// What its `base_url` has after the port.
    route: &'static str,
}

const PI: Cli = Cli { backend: "pi", program: "pi", model: "small", route: "/v1" };
const CLAUDE: Cli =
    Cli { backend: "claude-code", program: "claude", model: "claude-sonnet-4-6", route: "" };
const CODEX: Cli = Cli { backend: "codex", program: "codex", model: "gpt-6.3-astra", route: "/v1" };
const GEMINI: Cli =
    Cli { backend: "gemini-cli", program: "gemini", model: "gemini-3.8-flash", route: "" };

impl Cli {
    /// The lines of a config that runs the pinned copy, and no other on this machine.
    fn pinned(&self, model: &str) -> String {
        let folder = std::env::var("PI_EVAL_AGENTS").expect("run through scripts/agent-clis.sh");
        let Self { backend, program, .. } = self;
        format!("backend = '{backend}'\ncommand = ['{folder}/{program}']\nmodel = '{model}'\n")
    }

    fn at(&self, server: &Server, model: &str, more: &str) -> String {
        let url = format!("{}{}", server.url, self.route);
        format!("{}base_url = '{url}'\napi_key_env = 'DUMMY'\n{more}", self.pinned(model))
    }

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
    scratch.env("TMPDIR", temporary.to_str().unwrap())
}

fn task_requests(server: &Server) -> Vec<Request> {
    server.requests().into_iter().filter(|request| request.sum().is_some()).collect()
}

fn carries(request: &Request, key: &str) -> bool {
    request.headers.values().any(|value| value.contains(key))
}
