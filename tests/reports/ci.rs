//! Runs the shell lines of the action and of each CI example against a scripted server.

use std::path::Path;
use std::process::Command;
use std::sync::Arc;
use std::sync::atomic::{AtomicU8, Ordering::Relaxed};

use serde_json::{Value, json};

use crate::read::junit_names;
use crate::support::chat::{self, Chat};
use crate::support::server::Server;
use crate::support::{Ran, Scratch, sums};

const TASKS: usize = 120;
const WORSE: u8 = 1;
const REASONING: u8 = 2;

/// The examples' project, with its baseline recorded.
struct Ci {
    scratch: Scratch,
    server: Server,
    /// 0, or how the model has changed since.
    change: Arc<AtomicU8>,
}

fn source(path: &str) -> String {
    std::fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join(path)).unwrap()
}

fn yaml(path: &str) -> Value {
    serde_saphyr::from_str(&source(path)).unwrap()
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap()
}

impl Ci {
    fn new() -> Self {
        let change = Arc::new(AtomicU8::new(0));
        let now = change.clone();
        let server = chat::serve(move |request| {
            let mut chat = Chat::right(request);
            match (now.load(Relaxed), request.sum()) {
                (WORSE, Some((task, _))) if task % 2 == 0 => chat.text = "7".to_owned(),
                (REASONING, _) => chat.reasoning_tokens = Some(80),
                _ => {}
            }
            chat.stream()
        });
        let scratch = Scratch::new().env("MODEL_API_KEY", "dummy-key");
        let project = source("examples/ci/pi-eval.toml");
        let project = project.replace("http://127.0.0.1:8080", &server.url);
        scratch.write("pi-eval.toml", &project).write("suite.jsonl", &sums(TASKS));
        scratch.run("run candidate --record baseline --store elsewhere").exits(0);
        Self { scratch, server, change }
    }

    /// The next job starts with no store, and meets this model.
    fn after(&self, change: u8) -> &Self {
        let _ = std::fs::remove_dir_all(self.scratch.path(".pi-eval"));
        self.change.store(change, Relaxed);
        self
    }

    fn execute(&self, argv: &[&str], env: &[(String, String)]) -> Ran {
        let binaries = Path::new(env!("CARGO_BIN_EXE_pi-eval")).parent().unwrap().display();
        let mut command = Command::new(argv[0]);
        command.args(&argv[1..]).current_dir(self.scratch.path("")).env_clear();
        command.env("PATH", format!("{binaries}:{}", std::env::var("PATH").unwrap()));
        command.env("HOME", self.scratch.path("home")).env("MODEL_API_KEY", "dummy-key");
        command.env("GITHUB_OUTPUT", "outputs").env("GITHUB_STEP_SUMMARY", "summary");
        command.envs(env.iter().cloned()).output().unwrap().into()
    }

    fn bash(&self, script: &str, env: &[(String, String)]) -> Ran {
        self.execute(&["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", script], env)
    }

    fn action(&self, with: &Value) -> Ran {
        let action = yaml("action.yml");
        assert!(with.as_object().unwrap().keys().all(|name| action["inputs"].get(name).is_some()));
        let step = action["runs"]["steps"].as_array().unwrap().last().unwrap();
        let env = variables(&step["env"], |expression| {
            let name = expression.strip_prefix("inputs.").unwrap();
            text(with.get(name).unwrap_or(&action["inputs"][name]["default"])).to_owned()
        });
        self.bash(text(&step["run"]), &env)
    }

    /// Runs a job's steps that call pi-eval, up to the first that fails.
    fn github(&self, workflow: &str, job: &str, shard: &Value) -> Ran {
        let workflow = yaml(&format!("examples/ci/github/{workflow}.yml"));
        let value = |expression: &str| match expression {
            "matrix.shard" => shard.to_string(),
            _ => "dummy-key".to_owned(),
        };
        let steps = workflow["jobs"][job]["steps"].as_array().unwrap().iter();
        until_failure(steps.filter_map(|step| match step["run"].as_str() {
            Some(line) if line.starts_with("pi-eval") => {
                Some(self.bash(line, &variables(&step["env"], value)))
            }
            _ => step["with"].get("command").map(|_| self.action(&step["with"])),
        }))
    }

    fn gitlab(&self, job: &str) -> Ran {
        let pipeline = yaml("examples/ci/gitlab-ci.yml");
        until_failure(
            pipeline[job]["script"]
                .as_array()
                .unwrap()
                .iter()
                .map(|line| self.bash(text(line), &[])),
        )
    }

    fn pod(&self, job: &Value, env: &[(String, String)]) -> Ran {
        let container = &job["spec"]["template"]["spec"]["containers"][0];
        let words = ["command", "args"].map(|key| container[key].as_array().unwrap());
        self.execute(&Vec::from_iter(words.into_iter().flatten().map(text)), env)
    }

    /// The shards bought each reply once, and the last job bought none.
    fn assert_shards_decide(&self, decide: impl FnOnce() -> Ran) {
        assert_eq!(self.server.task_calls(), 2 * 3 * TASKS);
        decide().exits(1).says("won 60, lost 0, 60 tied");
        assert_eq!(self.server.task_calls(), 2 * 3 * TASKS);
        assert!(self.scratch.read("pi-eval-report/report.html").contains("Gate failed"));
    }
}

fn variables(env: &Value, value: impl Fn(&str) -> String) -> Vec<(String, String)> {
    let evaluate = |written| value(text(written).trim_matches(['$', '{', '}', ' ']));
    env.as_object()
        .into_iter()
        .flatten()
        .map(|(name, written)| (name.clone(), evaluate(written)))
        .collect()
}

fn until_failure(steps: impl Iterator<Item = Ran>) -> Ran {
    let mut last = None;
    for step in steps {
        if last.insert(step).code != 0 {
            break;
        }
    }
    last.unwrap()
}

#[test]
fn github_fails_on_a_preflight_mismatch() {
    let ci = Ci::new();
    ci.github("preflight", "preflight", &Value::Null).exits(0).says("runs as labelled");
    let ran = ci.after(REASONING).github("preflight", "preflight", &Value::Null);
    ran.exits(3).says("::error title=refused");
    assert!(ci.scratch.read("summary").contains("the model reasoned"));
    assert!(ci.scratch.read("outputs").ends_with("exit-code=3\n"));
}

#[test]
fn github_gates_on_the_baseline() {
    let ci = Ci::new();
    ci.github("gate", "gate", &Value::Null).exits(0).says("Gate passed");
    ci.after(WORSE).github("gate", "gate", &Value::Null).exits(1).says("::error title=pi-eval::");
    assert!(ci.scratch.read("pi-eval-report/report.md").contains("**Gate failed"));
    ci.scratch.write("suite.jsonl", &sums(TASKS).replacen("What is", "Tell me: What is", 1));
    ci.after(0).github("gate", "gate", &Value::Null).exits(3).says("baseline");
}

#[test]
fn the_action_holds_a_run_to_a_pass_rate() {
    let (ci, with) =
        (Ci::new(), json!({"command": "run", "configs": "candidate", "min-pass-rate": "0.9"}));
    ci.action(&with).exits(0).says("Gate passed");
    ci.after(WORSE).action(&with).exits(1).says("below the required 90.0%");
}

#[test]
fn the_action_runs_no_input_as_code() {
    let action = yaml("action.yml");
    for step in action["runs"]["steps"].as_array().unwrap() {
        assert!(!step["run"].as_str().unwrap_or_default().contains("${{"));
    }
    let (ci, code) = (Ci::new(), "$(touch hit); touch hit `touch hit` *\"\ntouch hit");
    for input in action["inputs"].as_object().unwrap().keys() {
        let mut with = json!({"command": "compare", "configs": "none other"});
        with[input] = code.into();
        ci.action(&with).exits(2);
        assert!(!ci.scratch.path("hit").exists(), "{input}");
    }
}

#[test]
fn gitlab_does_both_jobs() {
    let ci = Ci::new();
    ci.gitlab("preflight").exits(0);
    ci.gitlab("gate").exits(0);
    ci.after(WORSE).gitlab("gate").exits(1);
    assert_eq!(junit_names(&ci.scratch.read("pi-eval-report/report.xml"), "failure").len(), 2);
    ci.after(REASONING).gitlab("preflight").exits(3);
    assert!(ci.scratch.read("pi-eval-report/preflight.xml").contains("the model reasoned"));
}

#[test]
fn a_github_matrix_is_one_run() {
    let ci = Ci::new();
    let workflow = yaml("examples/ci/github/shards.yml");
    for shard in workflow["jobs"]["collect"]["strategy"]["matrix"]["shard"].as_array().unwrap() {
        ci.after(WORSE).github("shards", "collect", shard).exits(0);
    }
    ci.assert_shards_decide(|| ci.github("shards", "decide", &Value::Null));
}

#[test]
fn a_kubernetes_indexed_job_is_one_run() {
    let (ci, job) = (Ci::new(), yaml("examples/ci/kubernetes/collect.yml"));
    for index in 0..job["spec"]["completions"].as_u64().unwrap() {
        ci.after(WORSE).pod(&job, &[("JOB_COMPLETION_INDEX".into(), index.to_string())]).exits(0);
    }
    ci.assert_shards_decide(|| ci.pod(&yaml("examples/ci/kubernetes/decide.yml"), &[]));
}

#[test]
fn a_slurm_array_is_one_run() {
    let (ci, script) = (Ci::new(), source("examples/ci/slurm/collect.sbatch"));
    let last = script.lines().find_map(|line| line.strip_prefix("#SBATCH --array=1-")).unwrap();
    for id in 1..=last.parse().unwrap() {
        let env = [("SLURM_ARRAY_TASK_ID".into(), u8::to_string(&id))];
        ci.after(WORSE).execute(&["sh", "-c", &script], &env).exits(0);
    }
    ci.assert_shards_decide(|| {
        ci.execute(&["sh", "-c", &source("examples/ci/slurm/decide.sbatch")], &[])
    });
}
